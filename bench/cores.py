"""laptime report on one plain file of 500 MB with Python stacks, on one core and on two.

Usage: cores.py LAPTIME DUCKDB SIMDJSON

LAPTIME_BENCH_TRACE can name a real PyTorch trace to enlarge in place of the example.
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path

from enlarge import enlarge
from example_traces import with_stacks
from measure import Command, at_most, beside, interleave

from report import SIMDJSON_GOAL, check_agreement, query_of

CORES = sorted(os.sched_getaffinity(0))


def on_cores(count: int, command: Command) -> Command:
    return ["taskset", "-c", ",".join(map(str, CORES[:count])), *command]


def side_by_side(command: Command, folder: Path) -> Command:
    """Each on a core of its own. Cores that share a cache or a host slow each other, whatever they run."""
    first, second = (shlex.join(["taskset", "-c", str(core), *map(str, command)]) for core in CORES[:2])
    (folder / "two.sh").write_text(f"{first} &\n{second}\nwait\n")
    return ["sh", folder / "two.sh"]


def main(laptime: str, duckdb: str, simdjson: str) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trace, given = folder / "trace.json", os.environ.get("LAPTIME_BENCH_TRACE")
        enlarge(Path(given) if given else with_stacks(folder / "seed.json.gz"), trace, 500)
        query = query_of(duckdb, trace, folder, threads=2)
        check_agreement(laptime, query, trace)
        report: Command = [laptime, "report", trace]
        peers = {"DuckDB, two cores": on_cores(2, query), "simdjson": on_cores(1, [simdjson, trace])}
        sql, floor = interleave(peers, 3).values()
        ours = {"laptime, one core": on_cores(1, report), "laptime, two cores": on_cores(2, report)}
        ours["the same twice, side by side"] = side_by_side(report, folder)
        one, two, twice = interleave(ours, 31).values()

    busy_s = max(twice.wall_s, one.wall_s)
    # Amdahl's law, solved for the serial part.
    serial = max(2 * two.wall_s / busy_s - 1, 0)
    gain = 1 / (serial + (1 - serial) / 16)
    print(f"       the serial part is {serial:.0%}, so 16 cores could be {gain:.1f} times as fast")
    beside("CPU time over DuckDB's", one.cpu_s / sql.cpu_s)
    beside("wall time over DuckDB's, both on two cores", two.wall_s / sql.wall_s)
    beside("wall time on two cores over one", two.wall_s / one.wall_s)
    return all(
        [
            at_most("CPU time over simdjson's", one.cpu_s / floor.cpu_s, SIMDJSON_GOAL),
            at_most("the same, with the other core busy too", two.wall_s / busy_s, 0.6),
        ]
    )


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
