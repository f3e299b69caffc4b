"""MediaPipe logs. Times in the logs are microseconds."""

import pytest
from profiles import GPU_TASK, PACKET_QUEUED, call, config, histograms, interval

NAMES = ["A", "B"]
FED = call(-1, None, 1000, outputs=[1])
WHOLE = interval(FED, call(0, 1100, 1500, [1], [2]), call(1, 1600, 1700, [2]), names=NAMES)
HALVES = (
    interval(FED, call(0, 1100, None, [1]), names=NAMES),
    interval(call(0, None, 1500, outputs=[2]), call(1, 1600, 1700, [2])),
)


def calculators(laptime, *logs, columns=("completed", "counter", "time_total", "input_latency_total")):
    files = [laptime.write(f"{index}.binarypb", log) for index, log in enumerate(logs)]
    rows = laptime.report(*files).get("calculators", [])
    return {row["calculator"]: tuple(row[column] for column in columns) for row in rows}


@pytest.mark.parametrize("logs", [[WHOLE], [b"".join(HALVES)], HALVES, HALVES[::-1]])
def test_a_call_may_be_split_across_intervals_and_files(laptime, logs):
    assert calculators(laptime, *logs) == {"A": (1, 1, 400, 100), "B": (1, 1, 100, 600)}


def test_every_column(laptime):
    calls = [call(0, 100 * n, 100 * n + 10 * n, [1], timestamp=n, thread=n % 2) for n in (1, 2, 3)]
    feeds = [call(-1, None, 100 * n - n, outputs=[1], timestamp=n) for n in (1, 2, 3)]
    log = interval(*feeds, *calls, call(0, 400, None, timestamp=4), call(1, 130, 150), names=NAMES)
    assert laptime.report(laptime.write("log", log))["calculators"][0] == pytest.approx(
        {
            "calculator": "A",
            "completed": 3,
            "counter": 4,
            "dropped": 1,
            "fps": 1e6 / 22,
            "frequency": 3e6 / 230,
            "input_latency_mean": 2,
            "input_latency_stddev": 1,
            "input_latency_total": 6,
            "processing_rate": 5e4,
            "thread_count": 2,
            "time_mean": 20,
            "time_percent": 75,
            "time_stddev": 10,
            "time_total": 60,
        }
    )


def test_one_record_for_each_packet_is_one_call(laptime):
    records = [call(0, 100, None, [n]) for n in (1, 2)] + [call(0, None, 150, outputs=[n]) for n in (3, 4)]
    assert calculators(laptime, interval(*records, names=NAMES)) == {"A": (1, 1, 50, 0)}


def test_a_finish_belongs_to_an_earlier_start(laptime):
    log = interval(call(0, 100, None), names=NAMES) + interval(call(0, 900, 150))
    assert calculators(laptime, log) == {"A": (1, 2, 50, 0)}


@pytest.mark.parametrize("order", [1, -1])
def test_latency_does_not_depend_on_the_order_of_inputs(laptime, order):
    producers = [call(0, 100 * n, 100 * n + 5, outputs=[1], timestamp=n) for n in (1, 2)]
    log = interval(*producers, call(1, 1300, 1310, [(1, 1), (1, 2)][::order]), names=NAMES)
    assert calculators(laptime, log)["B"] == (1, 1, 10, 1200)


def test_runs_keep_their_own_names_and_windows(laptime):
    log = interval(call(0, 0, 500), names=["A"]) + interval(call(0, 0, 500), names=["B"], base=10**12)
    assert calculators(laptime, log, columns=("completed", "frequency")) == {"A": (1, 1000), "B": (1, 1000)}


def test_names_come_from_the_config_or_the_id(laptime):
    log = interval(*(call(node, 0, 1) for node in (0, 1, 2, 7))) + config(
        (None, "X"), ("own", "X"), (None, "X")
    )
    assert list(calculators(laptime, log)) == ["X_1", "X_2", "node_7", "own"]


def test_only_process_records_are_calls(laptime):
    log = interval(
        call(0, 0, 7), call(0, 5, 105, event=GPU_TASK), call(1, 1, 2, event=PACKET_QUEUED), names=NAMES
    )
    assert calculators(laptime, log) == {"A": (1, 1, 7, 0)}
    ops = laptime.report("0.binarypb")["ops"]
    assert [(row["layer"], row["total_ns"]) for row in ops] == [("device", 100_000), ("host", 7_000)]


def test_a_chain_of_100000_calls(laptime):
    count = 100_000
    calls = [call(n, 2 * n, 2 * n + 1, [n], [n + 1]) for n in reversed(range(count))]
    tables = laptime.report(
        laptime.write("log", interval(*calls)), "--view=calculators,chain", "--filter=node_99999"
    )
    assert tables["calculators"][0]["input_latency_total"] == 2 * (count - 1)
    assert tables["chain"][0]["position"] == count


def test_calls_that_feed_each_other_at_one_instant(laptime):
    log = interval(call(0, 5, 5, [1], [2]), call(1, 5, 5, [2], [1]), names=NAMES)
    assert calculators(laptime, log) == {"A": (1, 1, 0, 0), "B": (1, 1, 0, 0)}


def test_histograms_time_what_the_trace_cannot(laptime):
    trace = interval(call(0, None, 10, outputs=[1]), call(1, 20, 50, [1]), names=NAMES)
    log = trace + histograms("A", 900, [1, 2, 0], 500, opened=7) + histograms("B", 30, [1])
    tables = laptime.report(laptime.write("log", log + histograms("A", 100, [1, 0, 0], 500, opened=7)))
    assert [(row["name"], row["count"], row["total_ns"], row["p50_ns"]) for row in tables["ops"]] == [
        ("A", 4, 1_000_000, None),
        ("B", 1, 30_000, 30_000),
    ]
    source = tables["nodes"][0]
    assert (source["source"], source["p50_ns"], source["p99_ns"], source["open_ns"]) == (
        "histogram",
        5e5,
        1e6,
        7000,
    )
    assert [row["time_total"] for row in tables["calculators"]] == [0, 30]


def test_the_chain_follows_the_input_that_came_last_and_not_a_back_edge(laptime):
    calls = []
    for frame in range(3):
        at = {"timestamp": frame}
        t = 1000 * frame
        calls += [
            call(-1, None, t, outputs=[1], **at),
            call(0, t + 10, t + 20, [1], [2], **at),
            call(1, t + 25, t + 50, [2], [3], **at),
            call(2, t + 30, t + 330, [2], [4], thread=2, **at),
            call(3, t + 400, t + 500, [3, 4], [5], **at),
            call(0, t + 510, None, [5], thread=3, **at),
        ]
    name = laptime.write("log", interval(*calls, names=["limiter", "quick", "slow", "join"]))
    chain = [(row["calculator"], row["wait_ns"], row["time_ns"]) for row in laptime.report(name)["chain"]]
    assert chain == [("limiter", 10_000, 10_000), ("slow", 10_000, 300_000), ("join", 70_000, 100_000)]
    assert "End to end, 3 frames: median 500 us" in laptime.run("report", name).stdout


def test_a_wait_for_a_branch_that_sent_nothing_is_put_down_to_that_branch(laptime):
    calls = [call(0, 0, 10, outputs=[1]), call(1, 20, 9000, [1], [2]), call(2, 9010, 9100, [1])]
    tables = laptime.report(laptime.write("log", interval(*calls, names=["source", "detector", "overlay"])))
    assert [(row["calculator"], row["wait_ns"]) for row in tables["chain"]] == [
        ("source", 0),
        ("detector", 10_000),
        ("overlay", 10_000),
    ]


def test_subgraphs_are_named_by_what_tells_them_apart(laptime):
    names = ["top__face__run__Infer", "top__hand__run__Infer", "top__hand__Draw"]
    log = laptime.write("log", interval(*(call(n, 0, 9 - n) for n in range(3)), names=names))
    lines = laptime.run("report", log, "--view=nodes").stdout.splitlines()
    assert [line.split()[0] for line in lines[2:]] == ["face/Infer", "hand/Infer", "Draw"]


def test_print_profile_layout(laptime):
    log = laptime.write("log", interval(call(0, 0, 1234), call(1, 5, None), names=["größer", "B"]))
    options = ["report", "--format=mediapipe", f"--logfiles={log}", "--cols=time_t*,f?s,counter,fps"]
    assert laptime.run(*options).stdout.split("\n") == [
        "calculator time_total fps    counter ",
        "B          0          0.00   1       ",
        "größer   1234       810.37 1       ",
        "",
    ]
    assert laptime.run(*options, "--compact").stdout.splitlines()[1] == "B 0 0.00 1 "


def test_histograms_alone(laptime):
    log = laptime.write("log", histograms("A", 30, [2, 1], latency=60) + histograms("B", 10, [1]))
    output = laptime.run("report", "--format=mediapipe", "--compact", "--cols=co*,fps,time_p*", log).stdout
    assert output.splitlines()[1:] == ["A - 3 33333.33 75.00 ", "B - 1 - 25.00 "]


@pytest.mark.parametrize("pattern", ["FPS", "time", "f[p]s", "fps,,counter"])
def test_a_bad_pattern_is_an_error(laptime, pattern):
    done = laptime.run(
        "report", "--format=mediapipe", f"--cols={pattern}", laptime.write("log", WHOLE), status=2
    )
    assert pattern in done.stderr
    assert done.stdout == ""


def test_a_cut_log_gives_its_whole_intervals(laptime):
    tables = laptime.report(laptime.write("cut", WHOLE + WHOLE[:-3]))
    assert [row["completed"] for row in tables["calculators"]] == [1, 1]
    assert f"cut is cut off or damaged at byte {len(WHOLE)}" in tables["warnings"][0]
    assert "first interval" in laptime.run("report", laptime.write("early", WHOLE[:-3]), status=2).stderr


def test_a_copy_of_a_log_is_read_once(laptime):
    assert calculators(laptime, WHOLE, WHOLE) == calculators(laptime, WHOLE)
    assert "same bytes as 0.binarypb" in laptime.run("report", "0.binarypb", "1.binarypb").stderr


@pytest.mark.parametrize("opener", "{[")
def test_a_log_that_starts_like_json(laptime, opener):
    logs = (interval(call(0, 0, 1), names=["A" * size]) for size in range(1, 120))
    log = next(log for log in logs if log[1] == ord(opener))
    assert laptime.report(laptime.write("log", log))["inputs"][0]["format"] == "mediapipe"


def test_records_that_give_nothing_are_counted_without_alarm(laptime):
    queued = [call(0, 10, None, event=PACKET_QUEUED)] * 20
    task = [call(0, 1200, None, event=GPU_TASK), call(0, None, 1300, event=GPU_TASK)]
    unused = [call(1, 1650, None, event=GPU_TASK), call(1, None, None, timestamp=9)]
    sink = call(1, 1800, None, [2], timestamp=1)
    tables = laptime.report(laptime.write("log", b"".join(HALVES) + interval(*queued, *task, *unused, sink)))
    assert [(row["spans"], row["skipped"]) for row in tables["inputs"]] == [(3, 22)]
    assert tables["warnings"] == []
    assert "does not read" not in laptime.run("report", "log").stdout


@pytest.mark.parametrize(("finish", "is_most"), [(1200, False), (9000, True)])
def test_a_record_of_an_unknown_type_is_not_lost_in_silence(laptime, finish, is_most):
    done = laptime.run("report", laptime.write("log", WHOLE + interval(call(0, 1100, finish, event=99))))
    assert "1 event of a kind that laptime does not read" in done.stderr
    assert done.stdout.startswith("Mostly events that laptime does not read!") == is_most
