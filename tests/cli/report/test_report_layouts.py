"""Chrome JSON from producers whose categories say nothing, async spans, and events that make no span."""

import pytest
from traces import label, span, trace


def by_layer(laptime, *events, **members):
    tables = laptime.report(laptime.write("trace.json", trace(*events, **members)))
    return tables, {
        (row["layer"], row["name"]): (row["count"], row["total_ns"] / 1000) for row in tables.get("ops", [])
    }


def mark(phase, ts, name="job", **more):
    return {"ph": phase, "cat": "c", "name": name, "pid": 1, "tid": 1, "ts": ts, **more}


@pytest.mark.parametrize(
    ("events", "longest"),
    [
        ([mark("b", 0, id=1), mark("b", 10, id=2), mark("e", 30, id=1), mark("e", 50, id=2, tid=2)], 40),
        ([mark("b", 10, id=0), mark("e", 20, id=0), mark("b", 0, id=0), mark("e", 60, id=0)], 60),
        (
            [mark("S", 0, id=1), mark("S", 10, id=1, pid=2), mark("F", 30, id=1), mark("F", 50, id=1, pid=2)],
            40,
        ),
        (
            [
                mark(phase, ts, id2={"global": name}, pid=ts)
                for phase, ts, name in zip("bbee", (0, 10, 30, 50), "xyxy", strict=True)
            ],
            40,
        ),
    ],
)
def test_async_spans_pair_by_id_and_process(laptime, events, longest):
    tables, ops = by_layer(laptime, *events)
    assert ops == {("async", "job"): (2, 70)}
    assert (tables["ops"][0]["max_ns"], tables["warnings"]) == (longest * 1000, [])


def test_async_events_without_a_partner_are_counted(laptime):
    tables, ops = by_layer(laptime, span("a", 0, 9), mark("b", 0, "x", id=1), mark("e", 5, "y", id=1))
    assert ops == {("host", "a"): (1, 9)}
    assert "2 begin or end events with no partner" in tables["warnings"][0]


def timeline(*processes):
    for pid, (name, op, dur) in enumerate(processes, 1):
        yield label("process", f"{name} Compute", pid)
        yield span(op, 100 * pid, dur, "Op", pid, 0)


@pytest.mark.parametrize("gpu", ["/device:GPU:0", "/gpu:0"])
def test_a_tensorflow_timeline_counts_gpu_work_once(laptime, gpu):
    host = (f"/job:localhost/replica:0/task:0{gpu}", "MatMul", 5)
    repeats = (f"{gpu}/stream:all", "MatMul", 80), (f"{gpu}/memcpy", "MEMCPYHtoD", 7)
    streams = (f"{gpu}/stream:12", "MatMul", 80), (f"{gpu}/stream:13", "MEMCPYHtoD", 7)
    for processes in (repeats + streams, repeats):
        tables, ops = by_layer(laptime, *timeline(host, *processes))
        assert (ops["host", "MatMul"], ops["device", "MatMul"]) == ((1, 5), (1, 80))
        assert [(row["device"], row["compute_ns"], row["exposed_memcpy_ns"]) for row in tables["gpu"]] == [
            ("0", 80_000, 7000)
        ]
    assert "TensorFlow trace" in laptime.run("report", "trace.json").stdout


def ascend():
    processes = {1: "Python", 2: "CANN", 800: "Ascend Hardware", 4: "Overlap Analysis", 5: "HCCL"}
    flow = {"cat": "async_npu", "name": "torch_to_npu", "id": 9}
    return [
        span("aten::mm", 0, 20),
        span("Enqueue", 5, 4, "enqueue", correlation_id=3),
        span("AscendCL@aclnnMmGetWorkspaceSize", 1, 3, "", 2),
        span("MatMul", 30, 40, "", 800, 3),
        span("EVENT_WAIT", 70, 30, "", 800, 3),
        span("Computing", 30, 40, "", 4),
        span("hcom_allReduce__12_0_1", 60, 40, "", 5, 0),
        span("Notify_Wait", 60, 30, "", 5, 1),
        {"ph": "s", "pid": 1, "tid": 1, "ts": 0, **flow},
        {"ph": "f", "pid": 800, "tid": 3, "ts": 30, **flow},
        *(label("process", name, pid) for pid, name in processes.items()),
    ]


def test_ascend_has_a_device_whose_work_belongs_to_operators(laptime):
    tables, ops = by_layer(laptime, *ascend())
    assert {name for layer, name in ops if layer == "device"} == {"MatMul", "hcom_allReduce"}
    assert {name for layer, name in ops if layer == "device_annotation"} == {
        "Computing",
        "Notify_Wait",
        "EVENT_WAIT",
    }
    assert [(row["compute_ns"], row["comm_ns"], row["exposed_comm_ns"]) for row in tables["gpu"]] == [
        (40_000, 40_000, 30_000)
    ]
    assert {row["name"]: row["gpu_self_ns"] for row in tables["gpu_ops"]}["aten::mm"] == 40_000
    assert {row["name"]: row["self_ns"] for row in tables["ops"]}["aten::mm"] == 13_000


@pytest.mark.parametrize("has_collective", [True, False])
def test_the_tasks_of_an_ascend_collective_count_once(laptime, has_collective):
    hardware, hccl, overlap = (3016830 << 10 | part << 5 | 3 for part in (13, 15, 23))
    processes = {hardware: "Ascend Hardware", hccl: "HCCL", overlap: "Overlap Analysis"}
    tables, _ = by_layer(
        laptime,
        span("MatMul", 0, 40, "", hardware, 2),
        span("Computing", 0, 40, "", overlap),
        span("Notify Wait", 30, 50, "", hardware, 4),
        span("Write Value", 80, 1, "", hardware, 4),
        span("SDMA", 81, 19, "", hardware, 4),
        *[span("hcom_allReduce__8_0_1", 30, 70, "", hccl)] * has_collective,
        *(label("process", name, pid) for pid, name in processes.items()),
    )
    (npu,) = tables["gpu"]
    assert (str(npu["device"]), npu["compute_ns"]) == ("3", 40_000)
    assert (npu["exposed_comm_ns"], npu["exposed_memcpy_ns"]) == (
        (60_000, 0) if has_collective else (0, 19_000)
    )


def test_events_with_no_length_are_counted_without_a_warning(laptime):
    tables, _ = by_layer(laptime, span("a", 0, 9), *(mark(phase, 1) for phase in "iCsfN"))
    assert (tables["inputs"][0]["skipped"], tables["warnings"]) == (5, [])


@pytest.mark.parametrize(
    ("events", "members", "is_most"),
    [
        ([mark("Z", 0, dur=900)], {}, True),
        ([mark("Z", 0, dur=1)] * 3, {}, False),
        ([mark("P", 0)] * 3, {}, True),
        ([], {"samples": [{"sf": 1}] * 3}, True),
    ],
)
def test_the_first_line_says_when_most_was_not_understood(laptime, events, members, is_most):
    done = laptime.run("report", laptime.write("trace.json", trace(span("a", 0, 9), *events, **members)))
    assert "of a kind that laptime does not read" in done.stderr
    assert done.stdout.startswith("Mostly events that laptime does not read") == is_most


def test_a_device_with_no_known_line_is_said_on_the_first_line(laptime):
    names = label("process", "/device:XPU:0", 2), label("thread", "Engine", 2, 1)
    screen = laptime.run(
        "report", laptime.write("t.json", trace(*names, span("a", 0, 9), span("k", 0, 90, "", 2)))
    ).stdout
    assert screen.startswith("Mostly events that laptime does not read")
