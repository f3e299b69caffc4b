"""laptime report on 100 MB of each profiler's format, beside JSON and beside its peers.

Usage: formats.py LAPTIME CACHE

The seeds are fresh recordings of JAX and MediaPipe, and a made-up export. LAPTIME_BENCH_SEEDS can name more,
separated by colons. LAPTIME_BENCH_FORMATS can name the only formats to measure, from made_up.py, "export" and
"archives".
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import made_up
from enlarge import enlarge
from measure import Command, at_most, beside, interleave
from tile import tile

ROOT = Path(__file__).parent.parent
MEGABYTES = 100
ROUNDS = 9
XPROF = """
import sys
from xprof.convert import raw_to_tool_data
options = {"use_saved_result": False}
table, _ = raw_to_tool_data.xspace_to_tool_data([sys.argv[1]], "framework_op_stats", options)
assert table
"""
# The least that any reader of the spans pays: SQLite decodes their columns, and nothing is done with them.
SQLITE_ALONE = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA mmap_size = 2147418112")
for table, columns in {
    "CUPTI_ACTIVITY_KIND_KERNEL": "deviceId, streamId, correlationId, globalPid, demangledName",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "globalTid, nameId, eventClass, correlationId",
    "NVTX_EVENTS": "eventType, text, textId, globalTid, domainId",
}.items():
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        database.execute(f"SELECT count(max(NULL, start, end, {columns})) FROM {table}").fetchone()
"""
# As PyTorch leaves it under emit_nvtx: for each kernel two API calls and five ranges.
NSYS_SEED = """
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start INT, end INT, deviceId INT, contextId INT, streamId INT,
    correlationId INT, globalPid INT, demangledName INT, shortName INT, mangledName INT, registersPerThread
    INT, gridX INT, gridY INT, gridZ INT, blockX INT, blockY INT, blockZ INT, staticSharedMemory INT,
    dynamicSharedMemory INT, padding BLOB);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INT, end INT, eventClass INT, globalTid INT, correlationId
    INT, nameId INT);
CREATE TABLE NVTX_EVENTS (start INT, end INT, eventType INT, text TEXT, globalTid INT, textId INT, domainId
    INT);
CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c LIMIT 20000) SELECT i
    FROM c;
INSERT INTO StringIds SELECT i, 'void at::native::kernel_' || i || '<float>(float*)' FROM n LIMIT 60;
INSERT INTO StringIds VALUES (60, 'cudaLaunchKernel_v7000'), (61, 'cudaGetDevice_v3020');
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT 1e9 + i * 5e4 + 2e4, 1e9 + i * 5e4 + 3e4 + i * 7919 % 3e4, 0,
    1, 7, 2 * i, 281477392629760, i % 60, i % 60, i % 60, 32, 1024, 1, 1, 128, 1, 1, 0, 0, zeroblob(30) FROM
    n LIMIT 4000;
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT 1e9 + i / 2 * 5e4 + 6e3 + i % 2 * 6e3, 1e9 + i / 2 * 5e4 +
    11e3 + i % 2 * 6e3, 0, 281477392629904, i, 60 + i % 2 FROM n LIMIT 8000;
INSERT INTO NVTX_EVENTS SELECT 1e9 + i / 5 * 5e4 + i % 5 * 1e3, 1e9 + i / 5 * 5e4 + 4e4 - i % 5 * 1e3, 59,
    'aten::operator_' || (i % 45) || ', op_id = ' || (990000 + i), 281477392629904, NULL, 0 FROM n;
"""


def own_seeds(folder: Path, cache: Path) -> list[Path]:
    def record(environment: str, script: str, *arguments: str) -> None:
        command: Command = [
            cache / environment / "bin/python",
            ROOT / "tests/real/record" / script,
            *arguments,
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    record("pypi", "jax_steps.py")
    record("mediapipe", "mediapipe_graph.py", str(folder), "300")
    with sqlite3.connect(folder / "made-up.sqlite") as database:
        database.executescript(NSYS_SEED)
    plane = next(folder.glob("logs/**/*.xplane.pb")).rename(folder / "jax.xplane.pb")
    return [(folder / "0.binarypb").rename(folder / "graph.binarypb"), plane, folder / "made-up.sqlite"]


def describe(laptime: str, path: Path) -> tuple[str, int]:
    tables = json.loads(subprocess.check_output([laptime, "report", "--view=inputs", "--format=json", path]))
    return tables["inputs"][0]["format"], tables["inputs"][0]["spans"]


def measure(laptime: str, cache: Path, seed: Path, folder: Path, trace: Path) -> list[bool]:
    format, spans = describe(laptime, seed)
    large = (
        folder / {"xplane": "large.xplane.pb", "mediapipe": "large.binarypb", "nsys": "large.sqlite"}[format]
    )
    copies = tile(format, seed, large, MEGABYTES)
    if describe(laptime, large) != (format, copies * spans):
        raise SystemExit(f"{copies} copies of {seed.name} do not have {copies} times its spans")
    print(
        f"\n{seed.name}: {copies} copies, {copies * spans:,} spans, {large.stat().st_size:,} bytes",
        flush=True,
    )

    commands: dict[str, Command] = {
        "laptime": [laptime, "report", large],
        "laptime on JSON": [laptime, "report", "--jobs=1", trace],
    }
    if format == "xplane":
        commands["xprof"] = [cache / "pypi/bin/python", "-c", XPROF, large]
    if format == "nsys":
        commands["nsys-ai"] = [cache / "pypi/bin/nsys-ai", "skill", "run", "top_kernels", "--no-cache", large]
        commands["SQLite alone"] = [sys.executable, "-S", "-c", SQLITE_ALONE, large]
    costs = interleave(commands, ROUNDS, least=True)
    ours = costs["laptime"]
    met = [at_most("memory over the file's size", ours.peak_mib * 2**20 / large.stat().st_size, 3)]
    for peer, goal in {"laptime on JSON": 4, "xprof": 1 / 10, "SQLite alone": 2.5}.items():
        if peer in costs and (format, peer) != ("nsys", "laptime on JSON"):
            met.append(at_most(f"CPU time over that of {peer}", ours.cpu_s / costs[peer].cpu_s, goal))
    if format == "nsys":
        beside("CPU time over that of nsys-ai", ours.cpu_s / costs["nsys-ai"].cpu_s)
        beside("that of SQLite alone over nsys-ai's", costs["SQLite alone"].cpu_s / costs["nsys-ai"].cpu_s)
    return met


def measure_records(laptime: str, path: Path, records: int, trace: Path, size: int = 0) -> list[bool]:
    """Beside what a span of JSON costs. `size` is that of what an archive holds."""
    size = size or path.stat().st_size
    print(f"\n{path.name}: {records:,} records, {size:,} bytes", flush=True)
    commands: dict[str, Command] = {
        "laptime": [laptime, "report", path],
        "laptime on JSON": [laptime, "report", "--jobs=1", trace],
    }
    ours, on_json = interleave(commands, ROUNDS, least=True).values()
    path.unlink()
    ratio = ours.cpu_s / records / (on_json.cpu_s / describe(laptime, trace)[1])
    return [
        at_most("CPU time of a record over that of a span of JSON", ratio, 3),
        at_most("memory over the file's size", ours.peak_mib * 2**20 / size, 2),
    ]


def measure_export(laptime: str, folder: Path, trace: Path) -> list[bool]:
    """A span takes about a fifth of the bytes that it does in JSON."""
    source, path = folder / "source.json", folder / "export.pftrace"
    enlarge(ROOT / "examples/transformer.json.gz", source, 5 * MEGABYTES)
    subprocess.run([laptime, "export", source, "-o", path], check=True)
    source.unlink()
    return measure_records(laptime, path, describe(laptime, path)[1], trace)


def measure_archives(laptime: str, folder: Path, trace: Path) -> list[bool]:
    with zipfile.ZipFile(folder / "trace.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(trace, trace.name)
    subprocess.run(["tar", "--zstd", "-cf", "trace.tar.zst", trace.name], cwd=folder, check=True)
    spans, size = describe(laptime, trace)[1], trace.stat().st_size
    names = "trace.zip", "trace.tar.zst"
    return [each for name in names for each in measure_records(laptime, folder / name, spans, trace, size)]


def main(laptime: str, cache: str) -> bool:
    only = os.environ.get("LAPTIME_BENCH_FORMATS", "").split()
    with tempfile.TemporaryDirectory() as name:
        folder, peers = Path(name), Path(cache).resolve()
        trace = folder / "trace.json"
        enlarge(ROOT / "examples/transformer.json.gz", trace, MEGABYTES)
        more = [Path(seed) for seed in os.environ.get("LAPTIME_BENCH_SEEDS", "").split(":") if seed]
        met = []
        for seed in [] if only else own_seeds(folder, peers) + more:
            met += measure(laptime, peers, seed, folder, trace)
        for write in made_up.WRITERS:
            if not only or write.__name__ in only:
                path = folder / write.__name__
                met += measure_records(laptime, path, write(path, MEGABYTES * 10**6), trace)
        for kind, measure_kind in {"export": measure_export, "archives": measure_archives}.items():
            if not only or kind in only:
                met += measure_kind(laptime, folder, trace)
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
