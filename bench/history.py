"""laptime history beside Apache Otava, on recorded noise. Run it with a Python that has Otava.

Usage: history.py LAPTIME RECORDING

Otava has its default settings. Both judge the wall time of each commit's fastest repetition. CPU
time is that of the two commands on the same figures. Otava's is nearly all start-up, so its search is timed
too, as is laptime on the harness's whole files.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import datetime, timedelta, timezone
from pathlib import Path

from measure import Command, at_most, interleave
from noisy_runs import Run, load, write_commits
from otava.analysis import compute_change_points  # type: ignore[import-not-found]

COMMITS, DRAWS, PLANTED, ROUNDS = 60, 100, 2, 5
NEARBY = 5  # a step is found if one in its direction is reported within this many commits
FINDS_OVER_OTAVA = 1.5
ENOUGH_FOUND = 0.95  # of the planted steps
Steps = list[tuple[str, int, bool]]  # benchmark, commit, and whether it is slower
Scales = list[dict[str, float]]  # by commit


def ask_laptime(laptime: str, runs: list[Run], scales: Scales) -> Steps:
    with tempfile.TemporaryDirectory() as folder:
        write_commits(Path(folder), [run.document(scale) for run, scale in zip(runs, scales, strict=True)])
        tables = json.loads(
            subprocess.check_output([laptime, "history", "--metric=real_time", "--format=json", folder])
        )
    return [(row["name"], row["index"], row["verdict"] == "SLOW") for row in tables.get("changes", [])]


def ask_otava(runs: list[Run], scales: Scales) -> Steps:
    steps: Steps = []
    for name in runs[0].times:
        values = [
            min(run.times[name])[0] * scale.get(name, 1) for run, scale in zip(runs, scales, strict=True)
        ]
        points = compute_change_points(values)[0]
        steps += [(name, point.index, point.stats.mean_2 > point.stats.mean_1) for point in points]
    return steps


def write_for_otava(folder: Path, runs: list[Run]) -> Path:
    names = list(runs[0].times)
    lines = [",".join(["time", "commit", *names])]
    for index, run in enumerate(runs):
        date = datetime.now(timezone.utc) - timedelta(hours=len(runs) - index)
        lines.append(
            ",".join([date.isoformat(), str(index), *(str(min(run.times[name])[0]) for name in names)])
        )
    Path(folder, "results.csv").write_text("\n".join(lines) + "\n")
    test = {
        "type": "csv",
        "file": f"{folder}/results.csv",
        "time_column": "time",
        "attributes": ["commit"],
        "metrics": names,
    }
    Path(folder, "otava.yaml").write_text(json.dumps({"tests": {"noise": test}}))
    return folder / "otava.yaml"


def share_of_cpu_time(laptime: str, runs: list[Run]) -> float:
    fastest = [Run(0, 1, {name: [min(times)] for name, times in run.times.items()}) for run in runs]
    with tempfile.TemporaryDirectory() as folder:
        same, whole = (
            write_commits(Path(folder, name), [run.document() for run in commits])
            for name, commits in (("same", fastest), ("whole", runs))
        )
        otava, config = Path(sys.executable).with_name("otava"), write_for_otava(Path(folder), runs)
        commands: dict[str, Command] = {
            "laptime": [laptime, "history", same],
            "laptime, whole files": [laptime, "history", whole],
            "Otava": [otava, "analyze", "--config-file", config, "noise"],
        }
        costs = interleave(commands, ROUNDS)
    before = time.process_time()
    ask_otava(runs, [{}] * len(runs))
    print(f"{'Otava, its search alone':<34}{time.process_time() - before:>9.3f}")
    return costs["laptime"].cpu_s / costs["Otava"].cpu_s


def measure(laptime: str, unchanged: list[Run], is_in_order: bool) -> dict[str, Counter[str]]:
    """For each tool, counts of false steps and of finds."""
    draw = random.Random(1)
    totals: dict[str, Counter[str]] = {"laptime": Counter(), "Otava": Counter()}
    for _ in range(DRAWS):
        runs = draw.sample(unchanged, COMMITS)
        if is_in_order:
            runs = unchanged[draw.randrange(len(unchanged) - 3 * COMMITS) :: 3][:COMMITS]
        for case, factor in ("false", 1), ("+5%", 1.05), ("+10%", 1.1):
            places = {name: draw.randint(15, 45) for name in draw.sample(list(runs[0].times), PLANTED)}
            scales = [
                {name: factor for name, at in places.items() if index >= at} for index in range(COMMITS)
            ]
            answers = {"laptime": ask_laptime(laptime, runs, scales), "Otava": ask_otava(runs, scales)}
            for tool, steps in answers.items():
                found = {
                    name
                    for name, at, slower in steps
                    if slower and abs(at - places.get(name, -COMMITS)) <= NEARBY
                }
                totals[tool][case] += len(steps) if factor == 1 else len(found)
    return totals


def finds_enough(ours: int, theirs: int) -> bool:
    """On a quiet machine Otava finds nearly every step, so no ratio to its finds can be asked for."""
    planted = DRAWS * PLANTED
    if FINDS_OVER_OTAVA * theirs > ENOUGH_FOUND * planted:
        return at_most("share of steps missed at +10%", 1 - ours / planted, 1 - ENOUGH_FOUND)
    return at_most("Otava's finds at +10% over laptime's", theirs / max(ours, 1), 1 / FINDS_OVER_OTAVA)


def main(laptime: str, recording: Path) -> bool:
    unchanged = [run for run in load(recording) if run.factor == 1]
    results = {order: measure(laptime, unchanged, order == "in order") for order in ("shuffled", "in order")}
    print(f"{'':<20}{'false steps per 100 series':>28}{'+5% found':>11}{'+10%':>7}")
    for order, totals in results.items():
        for tool, total in totals.items():
            false = 100 * total["false"] / DRAWS / len(unchanged[0].times)
            five, ten = (total[case] / DRAWS / PLANTED for case in ("+5%", "+10%"))
            print(f"{f'{tool}, {order}':<20}{false:>28.1f}{five:>11.0%}{ten:>7.0%}")
    cpu_share = share_of_cpu_time(laptime, unchanged[:COMMITS])
    ours, theirs = results["shuffled"].values()
    return all(
        [
            at_most("false steps over Otava's", ours["false"] / max(theirs["false"], 1), 1 / 10),
            finds_enough(ours["+10%"], theirs["+10%"]),
            at_most("CPU time over Otava's", cpu_share, 1 / 50),
        ]
    )


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1], Path(sys.argv[2])) else 1)
