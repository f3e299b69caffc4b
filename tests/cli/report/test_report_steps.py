"""The step time, and the rules that find steps where the profiler marked none."""

import re

import pytest
from jobs import Job, collective, healthy, simulate
from traces import kernel, launch, span, step, trace


def report(laptime, content, *options):
    return laptime.report(laptime.write("t.json", content), *options)


def screen(laptime, content, *options):
    return " ".join(laptime.run("report", laptime.write("t.json", content), *options).stdout.split())


def times_us(tables):
    return [row["step_ns"] and row["step_ns"] / 1000 for row in tables.get("steps", [])]


def loop(body, count):
    job = Job()
    for number in range(count):
        body(job, number)
    return job


def prefetching(job):
    """The upload runs at once on its own stream, so each step's work starts before the last has ended."""
    job.events += [
        launch(job.host, f := 10**6 + job.steps),
        kernel("upload", job.host + 5, 1, 20, correlation=f),
    ]
    job.host += 10
    healthy(job)


def test_steps_that_overlap_on_the_device_take_their_period(laptime):
    tables = report(laptime, simulate(prefetching))
    assert times_us(tables) == [4020] + [4000] * 5
    assert tables["steps"][-1]["device_ns"] > 20_000_000


def test_chosen_steps_keep_their_time_and_leave_out_the_others(laptime):
    assert times_us(report(laptime, simulate(prefetching), "--steps=2,4")) == [4000, 4000]
    assert "0 ns 0.0%" in screen(laptime, simulate(healthy), "--steps=2,4")


@pytest.mark.parametrize("is_recorded", [True, False])
def test_the_backlog_is_in_no_step(laptime, is_recorded):
    job = Job()
    job.device = 90_000
    job.work("aten::empty", 1)
    healthy(job)
    job.end_step()
    backlog = [kernel("earlier", 1, 89_999, correlation=0)] * is_recorded
    content = trace(*job.events, *backlog)
    assert times_us(report(laptime, content)) == [4000]
    assert "90.0 ms in which the first step waited behind a backlog" in screen(laptime, content)
    assert "findings" not in report(laptime, content)


def test_a_stub_keeps_its_row_and_is_in_no_statistic(laptime):
    content = trace(step(1, 0, 1000), step(2, 1000, 1000), step(3, 2000, 20), span("aten::mm", 1, 900))
    assert times_us(report(laptime, content)) == [1000, 1000, None]
    assert "2 steps: median 1.00 ms" in screen(laptime, content)
    assert laptime.tables("compare", "t.json", "t.json")["comparisons"][0]["ref"] == 0.001


def test_concurrent_requests_each_keep_their_time(laptime):
    content = trace(*(step(n, 100 * n, 1000, tid=n) for n in range(3)))
    assert times_us(report(laptime, content)) == [1000] * 3


def test_stalls_in_bursts_show_in_the_mean(laptime):
    content = simulate(lambda job: job.work("aten::mm", 5000 if job.steps in (3, 4) else 1000))
    assert "median 1.00 ms but mean 2.33 ms" in screen(laptime, content)


@pytest.mark.parametrize(
    ("names", "stages"),
    [
        (["execute_context_2(9)_generation_0(0)"], ["prefill"]),
        (
            ["execute_8_context_0(sq0)_generation_8(sq8)", "execute_context_1(9)_generation_3(3)"],
            ["decode", "mixed"],
        ),
        (["step[EXTEND bs=1]", "step[DECODE bs=8]", "step[MIXED bs=9]"], ["prefill", "decode", "mixed"]),
        (["[Executor] _forward_step 4: 0 ctx reqs, 10 gen reqs"], ["decode"]),
        (["batch_8", "batch_9", "batch_10"], [None] * 3),
        (["layers.0", "layers.1", "layers.2"], []),
        (["conv1", "conv2", "conv3"], []),
        (["DecoderBlock"] * 4, []),
        (["warmup 1", "warmup 2", "warmup 3"], []),
        (["nccl:all_reduce"] * 4, [None] * 3),  # the loop's, between its four waits
    ],
)
def test_annotations_as_steps(laptime, names, stages):
    def body(job, number):
        with job.within(names[number]):
            healthy(job)
            job.sync()

    tables = report(laptime, loop(body, len(names)).trace())
    assert [row["stage"] for row in tables.get("steps", [])] == stages


def test_an_engines_marks_give_the_profilers_steps_their_stage(laptime):
    def body(job):
        with job.within("step[DECODE bs=1]" if job.steps else "step[EXTEND bs=1]"):
            healthy(job, 1 if job.steps else 9)

    assert "1 prefill step: 36.0 ms" in screen(laptime, simulate(body))
    assert "5 decode steps: median 4.00 ms" in screen(laptime, simulate(body))
    assert "findings" not in report(laptime, simulate(body))


def test_the_last_optimizer_ends_a_step_and_the_first_iteration_is_left_out(laptime):
    def body(job, number):
        job.work("aten::mm", 1000 if number else 50_000)
        for name in "Adam", "SGD":
            job.work(f"Optimizer.step#{name}.step", 10, cat="user_annotation")

    content = loop(body, 5).trace()
    assert times_us(report(laptime, content)) == [1020] * 4
    assert "(ending in Optimizer.step#SGD.step)" in screen(laptime, content)
    assert "It is warm-up: 50.0 ms, against 1.02 ms" in screen(laptime, content)


@pytest.mark.parametrize("has_device", [False, True])
def test_the_overview_does_not_rank_what_the_host_did_before_the_steps(laptime, has_device):
    def body(job, number):
        if number == 0:
            job.work("load_library", 90_000)
        job.work("aten::relu", 100 if number else 50_000)
        job.work("aten::mm", 890)
        if has_device:
            job.run("aten::add", 1, "add_kernel")
        job.work("Optimizer.step#SGD.step", 10, cat="user_annotation")

    content = loop(body, 5).trace()
    tables, notes = screen(laptime, content).split("Left out:")
    assert "load_library" not in tables
    assert re.search(r"aten::mm 3.56 ms \S+ \S+ \S+ 4 3.56 ms aten::relu 400 us \S+ \S+ \S+ 4 400 us", tables)
    assert "141 ms on the host outside the steps (load_library 90.0 ms)" in notes

    assert "load_library 90.0 ms" in screen(laptime, content, "--all").split("Top host operations")[1]
    assert {row["name"]: row["self_ns"] for row in report(laptime, content)["ops"]}[
        "aten::relu"
    ] == 50_400_000
    laptime.run("report", "t.json", "--save", "t.summary")
    assert notes in " ".join(laptime.run("report", "t.summary").stdout.split())


def test_python_before_the_steps_is_left_out_too(laptime):
    def body(job, number):
        if number == 0:
            job.work("model.py(3): load", 90_000, "python_function")
        with job.within("model.py(9): train", "python_function"):
            job.work("aten::mm", 990)
            job.work("Optimizer.step#SGD.step", 10, cat="user_annotation")

    tables, notes = screen(laptime, loop(body, 5).trace()).split("Left out:")
    assert "train" in tables and "load" not in tables
    assert "in Python outside the steps (model.py(3): load 90.0 ms)" in notes


def test_the_host_s_work_behind_a_backlog_is_within_the_steps(laptime):
    def body(job, number):
        if number == 0:
            job.run("aten::conv2d", 50_000, "earlier_kernel")
        with job.within(f"ProfilerStep#{number}", "user_annotation"):
            job.work("aten::relu", 100)
            job.run("aten::mm", 1000, "gemm")

    assert re.search(r"aten::relu 400 us \S+ \S+ \S+ 4 ", screen(laptime, loop(body, 4).trace()))


@pytest.mark.parametrize(
    ("bare_us", "subject"), [(1, "operator"), (100, "operator or kernel"), (5000, "kernel")]
)
def test_the_heading_says_what_the_rows_of_device_work_name(laptime, bare_us, subject):
    events = [
        span("aten::mm", 0, 10, cat="cpu_op"),
        launch(1, 1),
        kernel("gemm", 20, 100, correlation=1),
        launch(30, 2),
        kernel("bare", 200, bare_us, correlation=2),
    ]
    assert f"GPU time by {subject} time" in screen(laptime, trace(*events))


def test_each_call_of_generate_starts_with_a_prefill(laptime):
    def body(job, _):
        with job.within("generation/utils.py(9): generate", "python_function"):
            for _ in range(3):
                with job.within("nn.Module: Llama_0", "python_function"):
                    healthy(job)

    tables = report(laptime, loop(body, 2).trace())
    assert [row["stage"] for row in tables["steps"]] == ["prefill", "decode", "decode"] * 2


def test_layers_that_no_module_holds_are_no_steps(laptime):
    def body(job, number):
        with job.within(f"nn.Module: Mixer_{number % 4}", "python_function"):
            healthy(job)

    assert "steps" not in report(laptime, loop(body, 12).trace())


@pytest.mark.parametrize(("before", "count"), [(0, 5), (40, 0)])
def test_a_loop_without_marks_counts_only_if_it_is_the_program(laptime, before, count):
    def body(job, number):
        for _ in range(before * (number == 0)):
            job.run("aten::relu", 1)
        healthy(job)
        job.run("aten::argmax", 1)

    assert times_us(report(laptime, loop(body, 6).trace())) == [4001] * count


def test_a_numbered_name_stands_for_its_kin_unless_it_repeats(laptime):
    content = trace(
        *(span(name, 10 * n, 9) for n, name in enumerate(["a_1", "a_2", "a_3", "b_1", "b_1", "b_2"]))
    )
    assert len(report(laptime, content, "--step-name=a_2")["steps"]) == 3
    assert len(report(laptime, content, "--step-name=b_1")["steps"]) == 2


def merged(slow):
    """Four ranks in one file, as tools that merge traces leave them: with the same correlations."""
    jobs = [Job() for _ in range(4)]
    for _ in range(3):
        for rank, job in enumerate(jobs):
            healthy(job, 1.5 if rank == slow else 1)
        collective(jobs, "0", 100)
        for job in jobs:
            job.end_step()
    return [
        event | {"pid": f"[TP{rank:02}] {event['pid']}"}
        for rank, job in enumerate(jobs)
        for event in job.events
    ]


def test_processes_in_one_file_are_ranks(laptime):
    tables = report(laptime, trace(*merged(slow=2)))
    assert times_us(tables) == [6110, 6100, 6100]
    assert [row["wait_ns"] for row in tables["ranks"]] == [6_000_000, 6_000_000, 0, 6_000_000]
    straggler = next(row for row in tables["findings"] if row["kind"] == "straggler")
    assert (straggler["subject"], straggler["step_ns"]) == ("rank 2", 2_000_000)
    assert "computes 2.00 ms longer a step" in straggler["text"]


def test_work_is_not_given_to_a_process_by_guess(laptime):
    events = [event | {"pid": 0} if event["cat"] == "kernel" else event for event in merged(slow=None)]
    tables = report(laptime, trace(*events))
    assert tables["gpu"][0]["no_launch"] == 60
    assert "4 processes use the same correlations for 1 device" in tables["warnings"][-1]
