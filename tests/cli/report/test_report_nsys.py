"""SQLite exports of Nsight Systems."""

import gzip
import sqlite3
from contextlib import closing

import pytest
from profiles import api_call, global_id, gpu_work, nsys_export, nvtx


def report(laptime, **tables):
    return laptime.report(nsys_export(laptime.folder / "run.sqlite", **tables))


def ops(tables):
    return {
        row["name"]: (row["layer"], row["count"], row["total_ns"], row["self_ns"]) for row in tables["ops"]
    }


def test_each_table(laptime):
    tables = report(
        laptime,
        KERNEL=[gpu_work(100, 150, 1, demangledName='void k<"a", b>()')],
        MEMCPY=[gpu_work(200, 230, 2, copyKind=1, bytes=64)],
        MEMSET=[gpu_work(300, 305, 3)],
        RUNTIME=[api_call("cudaLaunchKernel_v7000", 10, 20, 1), api_call("cuMemAlloc_v2", 20, 24, 5, kind=1)],
        OSRT_API=[api_call("poll", 12, 15, kind=27), api_call("backtrace", 0, 9, kind=28)],
        NVTX_EVENTS=[nvtx(f"aten::mm, seq = {n}, op_id = 9{n}", 40 * n, 40 * n + 30) for n in (0, 1)],
    )
    assert ops(tables) == {
        'void k<"a", b>()': ("device", 1, 50, 50),
        "[CUDA memcpy Host-to-Device]": ("device", 1, 30, 30),
        "[CUDA memset]": ("device", 1, 5, 5),
        "aten::mm": ("host", 2, 60, 46),
        "cudaLaunchKernel": ("host", 1, 10, 7),
        "cuMemAlloc_v2": ("host", 1, 4, 4),
        "poll": ("host", 1, 3, 3),
    }
    assert tables["warnings"] == []


@pytest.mark.parametrize("call", ["pthread_mutex_lock", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock"])
def test_waiting_for_a_lock_is_no_work(laptime, call):
    calls = [api_call(call, 0, 9000, kind=27, thread=2), api_call("read", 0, 100, kind=27)]
    tables = report(laptime, OSRT_API=calls)
    assert {row["name"]: row["kind"] for row in tables["ops"]} == {call: "wait", "read": "system call"}
    assert not tables.get("findings")


def test_launches_are_linked_within_their_process(laptime):
    tables = report(
        laptime,
        KERNEL=[gpu_work(100, 100 + 10 * pid, 1, pid, device=pid, demangledName="k") for pid in (1, 2)],
        RUNTIME=[api_call("cudaLaunchKernel", 10 * pid, 10 * pid + 5, 1, pid) for pid in (1, 2)],
        NVTX_EVENTS=[nvtx(f"ProfilerStep#{pid}", pid, 50, process=pid) for pid in (1, 2)],
    )
    assert [(row["step"], row["device_ns"]) for row in tables["steps"]] == [(1, 10), (2, 20)]


def test_nvtx_domains_registered_strings_and_free_ranges(laptime):
    events = [
        nvtx("read", 0, 10, domain=1),
        nvtx("read", 0, 20, domain=1, process=2),
        nvtx(None, 30, 35, textId="registered"),
        nvtx("epoch", 5, 33, kind=60),
        nvtx("mark", 7, None, kind=34),
        nvtx("io", 0, None, kind=75, domain=1),
    ]
    assert ops(report(laptime, NVTX_EVENTS=events)) == {
        "io:read": ("host", 1, 10, 10),
        "read": ("host", 1, 20, 20),
        "registered": ("host", 1, 5, 5),
        "epoch": ("async", 1, 28, 28),
    }


def test_unclosed_ranges_end_with_the_last_event(laptime):
    stop = 10**12
    events = [
        nvtx("open", 10, None),
        nvtx("filled in", 20, stop, kind=60),
        nvtx("never popped", stop - 5, stop - 5),
        nvtx("empty", 40, 40),
        nvtx("whole", 50, 100),
    ]
    tables = report(laptime, NVTX_EVENTS=events, ANALYSIS_DETAILS=[{"duration": 200, "stopTime": stop}])
    totals = {name: row[2] for name, row in ops(tables).items()}
    assert totals == {"open": 90, "filled in": 80, "never popped": 0, "empty": 0, "whole": 50}
    assert tables["inputs"][0]["span_ns"] == 90
    assert "3 unclosed NVTX ranges" in tables["warnings"][0]


def test_graph_launches_without_their_kernels(laptime):
    tables = report(laptime, GRAPH_TRACE=[gpu_work(5, 50, 1)])
    assert ops(tables) == {"[CUDA graph]": ("device", 1, 45, 45)}
    assert "--cuda-graph-trace=node" in tables["warnings"][0]


def test_a_thread_by_its_name(laptime):
    names = [{"globalTid": global_id(1, 2), "nameId": "loader-0"}]
    report(laptime, NVTX_EVENTS=[nvtx("a", 0, 1), nvtx("b", 0, 1, thread=2)], ThreadNames=names)
    assert list(ops(laptime.report("run.sqlite", "--thread=loader*"))) == ["b"]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_the_file_is_only_read(laptime, journal):
    path = nsys_export(laptime.folder / "run.sqlite", NVTX_EVENTS=[nvtx("a", 0, 1)])
    database = sqlite3.connect(path)
    database.execute(f"PRAGMA journal_mode = {journal}")
    database.close()
    before = path.read_bytes()
    assert (
        list(ops(laptime.report(path)))
        == list(ops(laptime.report("-", input=gzip.compress(before))))
        == ["a"]
    )
    assert (path.read_bytes(), list(laptime.folder.iterdir())) == (before, [path])


def test_what_cannot_be_read(laptime):
    def error(name, content):
        return laptime.run("report", laptime.write(name, content), status=2).stderr

    whole = nsys_export(laptime.folder / "run.sqlite", NVTX_EVENTS=[nvtx("a", 0, 1)]).read_bytes()
    assert "cut off at byte 5000" in error("cut", whole[:5000])
    assert "damaged" in error("zeroed", whole[:4096] + bytes(len(whole) - 4096))
    assert "not from Nsight Systems" in error("other", whole.replace(b"StringIds", b"Something"))
    assert "no column eventType" in error("odd", whole.replace(b"eventType", b"eventKind"))
    assert "nsys export --type sqlite run.nsys-rep" in error(
        "run.nsys-rep", b"NVIDIA Tegra Profiler Report 2025"
    )


def test_a_view_in_place_of_a_table_is_not_run(laptime):
    path = nsys_export(laptime.folder / "run.sqlite", OSRT_API=[api_call("poll", 0, 1, kind=27)])
    with sqlite3.connect(path) as database:
        database.execute(
            "CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE c(start) AS (SELECT 1 UNION ALL SELECT 1 FROM c) "
            "SELECT start, 2 AS end, 34 AS eventType, 1 AS globalTid FROM c"
        )
    assert list(ops(laptime.report(path))) == ["poll"]


def test_the_events_of_other_tables_are_counted(laptime):
    path = nsys_export(
        laptime.folder / "run.sqlite", NVTX_EVENTS=[nvtx("a", 0, 10), nvtx("mark", 5, None, kind=34)]
    )
    with closing(sqlite3.connect(path)) as database:
        for table in "MPI_COLLECTIVES_EVENTS", "PROFILER_OVERHEAD":
            database.execute(f"CREATE TABLE {table} AS SELECT 0 AS start, 900 AS end")
    tables = laptime.report(path)
    assert tables["inputs"][0]["skipped"] == 2
    assert "1 event of a kind that laptime does not read" in tables["warnings"][0]
    assert laptime.run("report", path).stdout.startswith("Mostly events")


def test_the_screen_without_steps_says_what_its_figures_are_of(laptime):
    ms = 10**6
    starts = [900 * ms, 910 * ms]
    path = nsys_export(
        laptime.folder / "run.sqlite",
        KERNEL=[gpu_work(at + 5000, at + 5000 + ms, n, demangledName="k") for n, at in enumerate(starts, 1)],
        RUNTIME=[api_call("cudaLaunchKernel", at, at + 5000, n) for n, at in enumerate(starts, 1)],
        NVTX_EVENTS=[nvtx("load", 5000, 910 * ms + 5000)],
    )
    text = " ".join(laptime.run("report", path).stdout.split())
    assert "Try NVTX ranges or a sampling profiler" in text
    assert "the GPU's work would take about 2.00 ms, not 11.0 ms" in text
    assert "100% of the work comes from cudaLaunchKernel in load." in text
    assert "Left out: 900 ms before and after the GPU's work" in text


def test_a_migration_of_unified_memory_does_not_hold_back_a_faster_kernel(laptime):
    tables = report(
        laptime,
        RUNTIME=[
            api_call("cudaLaunchKernel", 0, 5000, 1),
            api_call("cudaDeviceSynchronize", 6000, 1_012_000, 2),
        ],
        KERNEL=[gpu_work(10_000, 1_010_000, 1, demangledName="add")],
        MEMCPY=[
            gpu_work(20_000, 25_000, None, stream=None, copyKind=11, bytes=4096),
            gpu_work(1_020_000, 1_025_000, None, stream=None, copyKind=12, bytes=4096),
        ],
    )
    (finding,) = tables["findings"]
    assert finding["subject"] == "add" and finding["predicted_ns"] == pytest.approx(515_000, abs=10)


@pytest.mark.parametrize(
    ("kernel_ns", "advice", "predicts"),
    [
        (900_000, "Try pinned memory and asynchronous copies.", True),
        (
            100_000,
            "too little other work to hide them behind. Try moving less data, and pinned memory.",
            False,
        ),
    ],
)
def test_copies_are_hidden_only_behind_enough_other_work(laptime, kernel_ns, advice, predicts):
    tables = report(
        laptime,
        RUNTIME=[
            api_call("cudaMemcpy", 0, 1_001_000, 1),
            api_call("cudaLaunchKernel", 1_002_000, 1_003_000, 2),
        ],
        MEMCPY=[gpu_work(1000, 1_000_000, 1, copyKind=1, bytes=10**6, srcKind=0, dstKind=2)],
        KERNEL=[gpu_work(1_004_000, 1_004_000 + kernel_ns, 2, demangledName="add")],
    )
    finding = tables["findings"][0]
    assert finding["text"].endswith(advice)
    assert (finding["predicted_ns"] is not None) == predicts
