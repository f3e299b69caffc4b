"""Run commands in turn, and judge ratios between them."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, wait4, waitstatus_to_exitcode

Command = Sequence[str | PathLike[str]]


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mib: float


def run_once(command: Command, statuses: Sequence[int] = (0,)) -> Cost:
    # A child inherits this process's peak memory, so GNU time, which is tiny, stands between.
    with tempfile.NamedTemporaryFile() as peak:
        start = time.perf_counter()
        child = subprocess.Popen(
            ["time", "-q", "-f", "%M", "-o", peak.name, *command],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = wait4(child.pid, 0)
        wall_s = time.perf_counter() - start
        child.returncode = waitstatus_to_exitcode(status)
        if child.returncode not in statuses:
            raise subprocess.CalledProcessError(child.returncode, command)
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, int(peak.read()) / 1024)


def bare_wall_s(command: Command) -> float:
    """For a command so short that the start of GNU time would be a large part of it."""
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def interleave(
    commands: Mapping[str, Command], rounds: int, statuses: Sequence[int] = (0,), least: bool = False
) -> dict[str, Cost]:
    """The median cost of each command, or its least times. They take turns, so a slow spell falls on all.

    The least suits commands that a busy machine slows by unlike factors, as when only one fills fresh memory.
    """
    pick = min if least else statistics.median
    runs = [{name: run_once(command, statuses) for name, command in commands.items()} for _ in range(rounds)]
    costs = {
        name: Cost(
            pick(run[name].cpu_s for run in runs),
            pick(run[name].wall_s for run in runs),
            statistics.median(run[name].peak_mib for run in runs),
        )
        for name in commands
    }
    heading = f"{'least' if least else 'median'} of {rounds}"
    print(f"{heading:<34}{'CPU s':>9}{'wall s':>9}{'peak MiB':>10}")
    for name, cost in costs.items():
        print(f"{name:<34}{cost.cpu_s:>9.3f}{cost.wall_s:>9.3f}{cost.peak_mib:>10.1f}")
    return costs


def show(value: float) -> str:
    return f"1/{1 / value:.1f}" if 0 < value < 0.5 else f"{value:.2f}"


def beside(what: str, ratio: float) -> None:
    """A ratio that has no goal."""
    print(f"       {what}: {show(ratio)}")


def at_most(what: str, ratio: float, goal: float) -> bool:
    print(f"{'met   ' if ratio <= goal else 'MISSED'} {what}: {show(ratio)} (goal: at most {show(goal)})")
    return ratio <= goal
