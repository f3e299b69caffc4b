"""laptime compare on traces."""

import random

import pytest
from jobs import healthy, simulate
from traces import kernel, launch, span, trace

OPERATORS = {"aten::mm": 400, "aten::conv": 300, "aten::add": 100, "aten::lgamma": 150, "aten::sum": 50}


def on_cpu(seed, speed=1.0, steps=20, calls=1, **changed):
    draw = random.Random(seed)

    def body(job):
        start = job.host
        for name, dur in (OPERATORS | {f"aten::{name}": dur for name, dur in changed.items()}).items():
            for _ in range(calls if name == "aten::lgamma" else 1):
                job.work(name, round(dur * speed * draw.uniform(1, 1.02), 3))
        job.events.append(span("forward", start, job.host - start, cat="user_annotation"))

    return simulate(body, steps)


def compare(laptime, ref, cmp, *options):
    return laptime.tables(
        "compare", laptime.write("ref", ref), laptime.write("cmp", cmp), *options, status=(0, 1)
    )


def verdicts(tables):
    blamed = [
        (row["name"], row["verdict"], row["how"])
        for row in tables["causes"]
        if row["verdict"] not in ("SAME", "UNSURE")
    ]
    return tables["comparisons"][0]["verdict"], blamed


@pytest.mark.parametrize(
    ("cmp", "expected"),
    [
        (on_cpu(2), ("SAME", [])),
        (on_cpu(2, steps=7), ("SAME", [])),
        (on_cpu(2, speed=1.3), ("UNSURE", [])),
        (on_cpu(2, lgamma=300), ("SLOW", [("aten::lgamma", "SLOW", "slower calls")])),
        (on_cpu(2, calls=2), ("SLOW", [("aten::lgamma", "SLOW", "more calls")])),
        (on_cpu(2, lgamma=50), ("FAST", [("aten::lgamma", "FAST", "faster calls")])),
        (on_cpu(2, sort=200), ("SLOW", [("aten::sort", "ADDED", None)])),
    ],
)
def test_the_operation_is_blamed_and_not_its_parents(laptime, cmp, expected):
    tables = compare(laptime, on_cpu(1), cmp)
    assert verdicts(tables) == expected
    assert sum(row["delta_ns"] for row in tables["causes"]) == pytest.approx(
        tables["comparisons"][0]["difference"] * 1e9, abs=10
    )


def test_the_headline_and_the_gate(laptime):
    done = laptime.run(
        "compare", laptime.write("a", on_cpu(1)), laptime.write("b", on_cpu(1, lgamma=300, sum=100)), status=1
    )
    assert done.stdout.startswith("Steps take 20.1% more time, and 74% of that is aten::lgamma.")


def test_scattered_operations_blame_nobody(laptime):
    assert verdicts(compare(laptime, on_cpu(1), on_cpu(2, mm=480, conv=260, add=125, sum=40))) == (
        "UNSURE",
        [],
    )


def with_python(loop=1, optimizer=1, kernels=1):
    """`kernels` scales the operators that depend on the cache. Without `optimizer` it is inference."""

    def body(job):
        for name, dur in OPERATORS.items():
            job.work(name, dur * (kernels if name in ("aten::mm", "aten::sum") else 1))
        job.host += 150 * loop
        if optimizer:
            job.work("Optimizer.step#SGD.step", 50 * optimizer, cat="user_annotation")

    return simulate(body, 20)


@pytest.mark.parametrize(
    ("ref", "cmp", "blamed"),
    [
        (with_python(), with_python(loop=1.5, optimizer=1.6, kernels=1.12), []),
        (with_python(optimizer=0), with_python(loop=1.5, optimizer=0, kernels=1.12), []),
        (with_python(), with_python(loop=1.5, kernels=1.12), ["ProfilerStep*"]),
        (with_python(optimizer=0), with_python(loop=1.5, optimizer=0), ["ProfilerStep*"]),
        (with_python(), with_python(loop=1.5, optimizer=1.6), ["ProfilerStep*"]),
        (with_python(optimizer=0), with_python(loop=4, optimizer=0, kernels=1.12), ["ProfilerStep*"]),
    ],
    ids=["busy", "busy inference", "busy, and the loop", "quiet inference", "quiet, all of it", "too far"],
)
def test_a_busy_machine_slows_python_more_than_kernels(laptime, ref, cmp, blamed):
    verdict, causes = verdicts(compare(laptime, ref, cmp))
    assert (verdict, [name for name, *_ in causes]) == ("SLOW" if blamed else "UNSURE", blamed)


@pytest.mark.parametrize(("quick_steps", "expected"), [(4, "UNSURE"), (20, "FAST")])
def test_a_few_quick_calls_do_not_make_an_operation_faster(laptime, quick_steps, expected):
    def run(quick_steps):
        def body(job):
            for name, dur in OPERATORS.items():
                job.work(name, dur)
            job.work("aten::batch_norm", 100 if job.steps < quick_steps else 400)

        return simulate(body, 20)

    sides = [
        f"--{side}={laptime.write(f'{side}{i}', run(count) | {'run': i})}"
        for side, count in (("ref", 0), ("cmp", quick_steps))
        for i in range(3)
    ]
    (cause,) = (row for row in laptime.tables("compare", *sides)["causes"] if "batch_norm" in row["name"])
    assert cause["verdict"] == expected


def test_renumbered_xla_operations_are_one(laptime):
    ref, cmp = on_cpu(1, **{"dot.1": 200}), on_cpu(2, **{"dot.7": 200})
    tables = compare(laptime, ref, cmp)
    assert verdicts(tables) == ("SAME", [])
    assert "aten::dot.*" in [row["name"] for row in tables["causes"]]


def test_on_a_device_the_parts_add_up_though_kernels_are_renamed(laptime):
    def before(job):
        healthy(job)
        job.run("aten::mul", 500, "mul_kernel")
        job.run("aten::add", 500, "add_kernel")

    def after(job):
        for operator in "mm", "convolution", "softmax", "layer_norm":
            job.run(f"aten::{operator}", 1000, f"new_{operator}")
        job.run("triton_poi_fused_add_mul", 400, "triton_poi_fused_add_mul")
        job.run("record_param_comms", 1500, "ncclKernel")
        job.sync()
        job.work("aten::nonzero", 700)

    tables = compare(laptime, simulate(before, 12), simulate(after, 12))
    parts = {
        row["name"]: row["delta_ns"]
        for row in tables["causes"]
        if row["layer"] == "device" and abs(row["delta_ns"]) > 1000
    }
    assert parts == {
        "(exposed communication)": 1_500_000,
        "(idle)": pytest.approx(710_000, abs=1000),
        "(replaced elementwise kernels)": -600_000,
    }
    assert [name for name, _, _ in verdicts(tables)[1]][:2] == ["(exposed communication)", "(idle)"]
    assert tables["comparisons"][0]["verdict"] == "SLOW"
    assert tables["comparisons"][0]["difference"] == pytest.approx(1610e-6)
    assert tables["causes"][-1]["name"] == "cudaDeviceSynchronize"
    assert sum(row["delta_ns"] for row in tables["kinds"]) == 1_610_000


def stepless(counts, **durations):
    names = [name for name, count in counts.items() for _ in range(count)]
    return trace(*(span(name, 1000 * n, durations.get(name, 100)) for n, name in enumerate(names)))


def test_without_steps_unequal_traces_compare_by_time_per_call(laptime):
    ref = stepless({"a": 60, "b": 30, "c": 30})
    tables = compare(laptime, ref, stepless({"a": 40, "b": 25, "c": 10, "d": 20}))
    assert (tables["comparisons"][0]["change"], verdicts(tables)) == (0, ("UNSURE", []))
    assert "the other lacks" in tables["comparisons"][0]["note"]
    assert "the largest is d" in tables["warnings"][0]
    assert verdicts(compare(laptime, ref, stepless({"a": 40, "b": 25, "c": 10}, b=200))) == (
        "SLOW",
        [("b", "SLOW", "slower calls")],
    )
    assert verdicts(compare(laptime, ref, stepless({"a": 60, "b": 30, "c": 30, "d": 20}))) == (
        "SLOW",
        [("d", "ADDED", None)],
    )


def screen(laptime, ref, cmp):
    files = laptime.write("ref", ref), laptime.write("cmp", cmp)
    return laptime.run("compare", *files, "--width=300", status=(0, 1)).stdout


def test_traces_that_share_little_work_get_no_verdict_and_no_figure_in_words(laptime):
    text = screen(laptime, stepless({"a": 60, "b": 30, "d": 900}), stepless({"a": 20, "b": 25}, b=300))
    assert text.startswith("The traces share too little work") and text.endswith("1 UNSURE.\n")
    assert "take more runs" not in text


def test_without_steps_the_host_does_not_explain_the_devices_time(laptime):
    def side(host_us, speed):
        events = [span("aten::conv", 0, host_us)]
        for i in range(40):
            at = 10_000 + 1000 * i
            events += [launch(at, i + 1), kernel(f"k{i % 4}", at + 10, 100 * speed, correlation=i + 1)]
        return trace(*events)

    tables = compare(laptime, side(100, 1), side(4000, 1.5))
    assert verdicts(tables) == ("UNSURE", [("aten::conv", "SLOW", "slower calls")])


def test_a_larger_cause_without_a_verdict_is_named_too(laptime):
    text = screen(laptime, on_cpu(1), on_cpu(2, speed=3, sum=150))
    assert "of that is aten::sum" in text and "aten::mm moved more, by 80" in text


def test_causes_that_outweigh_a_quick_step_are_explained(laptime):
    def body(job):
        healthy(job)
        if job.host > 20_000:
            job.run("aten::sort", 5000, "sort_kernel")
        job.sync()

    assert "do unequal work" in screen(laptime, simulate(body, 12), simulate(body, 12))
    assert "unequal" not in screen(laptime, simulate(healthy, 12), simulate(healthy, 12))


def test_other_hardware_settings_and_shapes_are_said(laptime):
    def side(gpu, size, **members):
        shaped = span("aten::mm", 0, 5, **{"Input Dims": [[size, 8], [8, 8]]})
        return trace(shaped, deviceProperties=[{"name": gpu}], **members)

    ref, cmp = (
        side("A100", 8, cuda_runtime_version=12040),
        side("H100", 16, cuda_runtime_version=12080, with_stack=1),
    )
    warnings = " ".join(compare(laptime, ref, cmp)["warnings"])
    assert all(
        word in warnings
        for word in ("A100, then H100", "12040, then 12080", "with_stack", "2 times the FLOPs")
    )


def test_pairs_prove_a_change_that_slows_everything(laptime):
    options = ["--paired"]
    for run in range(6):
        machine = 1 + run % 3 / 4
        options += [
            f"--ref={laptime.write(f'r{9 - run}', on_cpu(run, machine))}",
            f"--cmp={laptime.write(f'c{run}', on_cpu(9 + run, 1.1 * machine))}",
        ]
    row = laptime.tables("compare", *options, status=1)["comparisons"][0]
    assert (row["verdict"], row["change"]) == ("SLOW", pytest.approx(0.1, abs=0.005))


def test_a_summary_stands_for_its_trace(laptime):
    expected = compare(laptime, on_cpu(1), on_cpu(2, lgamma=300))
    laptime.run("report", "ref", "--save=ref.summary")
    assert laptime.tables("compare", "ref.summary", "cmp", status=1) == expected


@pytest.mark.parametrize(
    "command", ["cp {} {{out}}", "mkdir {{out}} && cp {} {{out}}/t", "cat {}", "cp {} own.json"]
)
def test_commands_that_write_traces(laptime, command):
    sides = laptime.write("a", on_cpu(1)), laptime.write("b", on_cpu(2, lgamma=300))
    tables = laptime.tables(
        "compare", "--save=runs", "--run", *(command.format(side) for side in sides), status=1
    )
    assert verdicts(tables) == ("SLOW", [("aten::lgamma", "SLOW", "slower calls")])
    assert tables["comparisons"][0]["ref_runs"] == 10
    assert verdicts(laptime.tables("compare", "--paired", "runs/ref", "runs/cmp", status=1)) == verdicts(
        tables
    )


def test_traces_are_not_compared_with_benchmarks(laptime):
    done = laptime.run(
        "compare", laptime.write("a", on_cpu(1)), laptime.write("b.csv", "name,value\nx,1\n"), status=2
    )
    assert "cmp holds benchmark results and ref traces" in done.stderr


def overlapping(scale):
    def body(job):
        healthy(job, scale)
        link = len(job.events)
        job.events += [launch(job.host - 1, link), kernel("upload", job.host + 5, 1, 20, correlation=link)]

    return simulate(body, 12)


def test_steps_that_overlap_are_compared_by_their_period(laptime):
    serial = simulate(lambda job: (healthy(job), job.sync(), job.work("aten::nonzero", 1000)), 12)
    (row,) = compare(laptime, serial, overlapping(1))["comparisons"]
    assert (row["verdict"], row["ref"], row["cmp"]) == ("FAST", 0.00501, 0.004)


def test_each_stage_has_its_own_row(laptime):
    def serve(prefill):
        def body(job):
            with job.within("step[DECODE bs=2]" if job.steps % 4 else "step[EXTEND bs=1]"):
                healthy(job, 1 if job.steps % 4 else prefill)

        return simulate(body, 40)

    rows = compare(laptime, serve(4), serve(8))["comparisons"]
    assert {row["name"]: row["verdict"] for row in rows} == {"step": "SAME", "step/prefill": "SLOW"}


def test_a_verdict_that_a_cause_decides_has_that_tests_interval(laptime):
    def run(first):
        return simulate(lambda job: (job.run("aten::bmm", first, "gemm"), healthy(job)), 2)

    (row,) = compare(laptime, run(1000), run(1500))["comparisons"]
    assert row["verdict"] == "SLOW"
    assert 0 < row["change_low"] < row["change"] < row["change_high"]


def test_delays_that_wander_between_operations_are_not_the_rest(laptime):
    def run(seed, delay, **added):
        draw, turns = random.Random(seed), iter(range(20))

        def body(job):
            turn = next(turns) % len(OPERATORS)
            for index, (name, dur) in enumerate((OPERATORS | added).items()):
                job.work(name, round(dur * draw.uniform(1, 1.001) + delay * (index == turn), 3))

        return simulate(body, 20)

    tables = compare(laptime, run(1, 0), run(2, 550, sort=750))
    deltas = {row["name"]: row["delta_ns"] for row in tables["causes"]}
    assert deltas["(scattered delays)"] == pytest.approx(550_000, abs=2000)
    assert deltas["(the rest)"] == pytest.approx(0, abs=2000)
    assert "Without them a step goes from 1.00 ms to 1.75 ms." in " ".join(
        laptime.run("compare", "ref", "cmp", status=1).stdout.split()
    )


def test_a_wait_in_few_steps_shows_in_the_mean(laptime):
    def program(wait):
        def body(job):
            job.work("aten::mm", 1000)
            job.host += 10 + wait * (job.steps % 4 == 3)

        return simulate(body, 12)

    text = " ".join(screen(laptime, program(0), program(16_000)).split())
    assert "the mean step went from 1.01 ms to 5.01 ms" in text
    assert "mean step" not in screen(laptime, program(16_000), program(16_000))
