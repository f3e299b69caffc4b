"""laptime report on many ranks: linear time, bounded memory, and workers as fast as processes.

Usage: ranks.py LAPTIME

LAPTIME_BENCH_JOB can name a folder of 1,024 ranks to use in place of the simulated one.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from enlarge import enlarge
from measure import Command, at_most, interleave

ROOT = Path(__file__).parent.parent
# A run on the small files takes a sixth of a second, so the median needs more of them.
SMALL_ROUNDS, LARGE_ROUNDS = 61, 7
SIMULATE = """
import json, pathlib, sys
import jobs
for rank, trace in enumerate(jobs.ranks(1024, slow=700, steps=20)):
    pathlib.Path(sys.argv[1], f"{rank}.json").write_text(json.dumps(trace))
"""


def simulated(folder: Path) -> list[Path]:
    if given := os.environ.get("LAPTIME_BENCH_JOB"):
        return sorted(Path(given).iterdir())
    subprocess.run([sys.executable, "-B", "-c", SIMULATE, folder], cwd=ROOT / "tests/cli", check=True)
    return sorted(folder.glob("*.json"))


def large(folder: Path) -> list[Path]:
    enlarge(ROOT / "examples/transformer.json.gz", folder / "seed", 100)
    body = (folder / "seed").read_bytes().lstrip()[1:]
    paths = [folder / f"large{rank}" for rank in range(32)]
    for rank, path in enumerate(paths):
        path.write_bytes(b'{"distributedInfo": {"rank": %d, "world_size": 32},' % rank + body)
    return paths


def measure(laptime: str, files: list[Path], folder: Path, rounds: int) -> list[bool]:
    def report(jobs: int, part: list[Path]) -> list[str]:
        return [laptime, "report", f"--jobs={jobs}", *map(str, part)]

    half = len(files) // 2
    script = folder / "two.sh"
    script.write_text(
        f"{shlex.join(report(1, files[:half]))} &\n{shlex.join(report(1, files[half:]))}\nwait\n"
    )
    commands: dict[str, Command] = {
        "a quarter, one worker": report(1, files[: half // 2]),
        "all, one worker": report(1, files),
        "all, two workers": report(2, files),
        "all, two processes": ["sh", script],
    }
    subprocess.run([*report(2, files), "--save", folder / "saved"], check=True, capture_output=True)
    size = sum(path.stat().st_size for path in files)
    print(f"\n{len(files)} ranks, {size:,} bytes; the summary has {(folder / 'saved').stat().st_size:,}")
    commands["the saved summary"] = [laptime, "report", folder / "saved"]
    quarter, one, two, processes, _ = interleave(commands, rounds).values()
    return [
        at_most("CPU time for all over four times that for a quarter", one.cpu_s / quarter.cpu_s / 4, 1.15),
        at_most("memory over 200 MB", two.peak_mib * 2**20 / 200e6, 1),
        at_most("wall time of two workers over that of two processes", two.wall_s / processes.wall_s, 1.15),
    ]


def main(laptime: str) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        met = measure(laptime, simulated(folder), folder, SMALL_ROUNDS)
        return all(met + measure(laptime, large(folder), folder, LARGE_ROUNDS))


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
