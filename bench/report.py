"""laptime report beside DuckDB, simdjson and Python's json, on the example trace enlarged to 100 MB and 1 GB.
Then its start-up, and its memory on 10 GB.

Usage: report.py LAPTIME DUCKDB SIMDJSON
"""

import csv
import io
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from enlarge import enlarge
from example_traces import EXAMPLE
from measure import Command, at_most, bare_wall_s, beside, interleave

ROUNDS = 5
SIMDJSON_GOAL = 0.6

# The peers give count and total only. Naming the columns and the format makes DuckDB five times faster.
QUERY = r"""
SET threads = {threads};
SELECT e.cat, regexp_replace(e.name, '^ProfilerStep#\d+$', 'ProfilerStep*') AS op,
       count(*) AS count, sum(e.dur) AS total_us
FROM (SELECT unnest(traceEvents) AS e
      FROM read_json('{path}', format = 'unstructured', records = true, maximum_object_size = {size},
           columns = {{traceEvents: 'STRUCT(ph VARCHAR, cat VARCHAR, name VARCHAR, dur DOUBLE)[]'}}))
WHERE e.ph = 'X' AND e.cat IS DISTINCT FROM 'Trace'
GROUP BY ALL ORDER BY total_us DESC;
"""
PYTHON_PEER = """
import collections, gc, json, sys
gc.disable()  # or it takes several times as long
totals = collections.Counter()
for event in json.load(open(sys.argv[1]))["traceEvents"]:
    if event["ph"] == "X":
        totals[event["cat"], event["name"]] += event["dur"]
print(totals.most_common(10))
"""


def rows_of(command: Command) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(subprocess.check_output(command, text=True))))


def check_agreement(laptime: str, duckdb: Command, trace: Path) -> None:
    """A speed means nothing unless both did the work."""
    ours = {
        (row["category"], row["name"]): row for row in rows_of([laptime, "report", "--format=csv", trace])
    }
    theirs = {(row["cat"], row["op"]): row for row in rows_of(duckdb)}
    if ours.keys() != theirs.keys() or not all(
        row["count"] == theirs[key]["count"]
        and math.isclose(int(row["total_ns"]), float(theirs[key]["total_us"]) * 1000, rel_tol=1e-9)
        for key, row in ours.items()
    ):
        raise SystemExit(f"laptime and DuckDB disagree on {trace.name}")


def query_of(duckdb: str, trace: Path, folder: Path, threads: int = 1) -> Command:
    script = folder / f"{trace.stem}.sql"
    script.write_text(QUERY.format(path=trace, size=int(trace.stat().st_size * 1.07), threads=threads))
    return [duckdb, "-csv", "-f", script]


def commands_for(laptime: str, duckdb: str, simdjson: str, trace: Path, size: str) -> dict[str, Command]:
    query = query_of(duckdb, trace, trace.parent)
    check_agreement(laptime, query, trace)
    subprocess.run(["gzip", "--keep", trace], check=True)
    return {
        f"laptime, {size}": [laptime, "report", "--jobs=1", trace],
        f"laptime, {size} as gzip": [laptime, "report", f"{trace}.gz"],
        f"DuckDB, {size}": query,
        f"simdjson, {size}": [simdjson, trace],
        f"Python json, {size}": [sys.executable, "-c", PYTHON_PEER, trace],
    }


def starts_quickly(laptime: str) -> bool:
    with tempfile.NamedTemporaryFile("w") as trace:
        print('[{"ph": "X", "name": "a", "ts": 0, "dur": 1}]', file=trace, flush=True)
        wall_s = statistics.median(bare_wall_s([laptime, "report", trace.name]) for _ in range(201))
    return at_most("milliseconds to report one span", 1000 * wall_s, 10)


def fits_in_memory(laptime: str) -> bool:
    def spans_in(path: Path) -> int:
        return int(rows_of([laptime, "report", "--view=inputs", "--format=csv", path])[0]["spans"])

    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "10000.json")
        if enlarge(EXAMPLE, trace, 10_000) * spans_in(EXAMPLE) != spans_in(trace):
            raise SystemExit("laptime lost spans of the 10 GB trace")
        (cost,) = interleave({"laptime, 10 GB": [laptime, "report", trace]}, 1).values()
    return at_most("gigabytes of memory for 10 GB", cost.peak_mib * 2**20 / 1e9, 2)


def main(laptime: str, duckdb: str, simdjson: str) -> bool:
    sizes = {"100 MB": 100, "1 GB": 1000}
    with tempfile.TemporaryDirectory() as folder:
        commands: dict[str, Command] = {}
        for size, megabytes in sizes.items():
            trace = Path(folder, f"{megabytes}.json")
            copies = enlarge(EXAMPLE, trace, megabytes)
            print(f"{size}: {copies} copies of the example, {trace.stat().st_size:,} bytes", flush=True)
            commands |= commands_for(laptime, duckdb, simdjson, trace, size)
        costs = interleave(commands, ROUNDS)

    met = []
    for size in sizes:
        ours, theirs = costs[f"laptime, {size}"], costs[f"DuckDB, {size}"]
        beside(f"CPU time over DuckDB's, {size}", ours.cpu_s / theirs.cpu_s)
        floor = costs[f"simdjson, {size}"]
        met.append(at_most(f"CPU time over simdjson's, {size}", ours.cpu_s / floor.cpu_s, SIMDJSON_GOAL))
        met.append(at_most(f"memory over DuckDB's, {size}", ours.peak_mib / theirs.peak_mib, 1 / 10))
        zipped = costs[f"laptime, {size} as gzip"]
        met.append(at_most(f"wall time of gzip over plain, {size}", zipped.wall_s / ours.wall_s, 1.25))
    growth = costs["laptime, 1 GB"].cpu_s / costs["laptime, 100 MB"].cpu_s
    met.append(at_most("CPU time for 1 GB over that for 100 MB", growth, 12))
    return all([*met, starts_quickly(laptime), fits_in_memory(laptime)])


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
