"""Real recordings from an H100, against what the program itself measured. See fixtures/cuda/README.md."""

import gzip
import json
import re
import statistics
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "fixtures/cuda"
EXAMPLES = FOLDER.parents[3] / "examples"
JAX = FOLDER / "jax.xplane.pb.gz"
MEASURED_NS = {
    name: 1000 * int(us)
    for name, us in re.findall(r"^\| `(\w+)` .* (\d+) \|$", (FOLDER / "README.md").read_text(), re.MULTILINE)
}
KINDS = {
    "eager": ["launch_bound"],
    "graph": [],
    "compiled": ["launch_bound"],
    "ahead": ["dominant_op"],
    "item": ["dominant_op"],
    "loader": ["input_bound"],
    "pageable": ["pageable_copies"],
    "float32": ["dominant_op"],
}


def path(name):
    return FOLDER / f"{name}.json.gz"


def predicted_step_ns(laptime, file, change):
    return laptime.report(file, "--what-if", change)["what_if"][1]["step_ns"]


@pytest.mark.parametrize("name", KINDS)
def test_the_findings_are_the_faults_that_were_put_in(laptime, name):
    tables = laptime.report(path(name))
    assert [row["kind"] for row in tables.get("findings", [])] == KINDS[name]
    assert len(tables["steps"]) == 6 and tables["warnings"] == []


@pytest.mark.parametrize("name", KINDS)
def test_device_time_is_the_files_own(laptime, name):
    events = json.loads(gzip.decompress(path(name).read_bytes()))["traceEvents"]
    work = [each["dur"] for each in events if each.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    rows = laptime.report(path(name), "--view", "kernels")["kernels"]
    assert sum(row["launches"] for row in rows) == len(work)
    assert sum(row["total_ns"] for row in rows) == pytest.approx(1000 * sum(work), abs=len(work))


@pytest.mark.parametrize("name", ["graph", "ahead", "float32"])
def test_a_step_is_the_devices_period_where_the_host_runs_ahead(laptime, name):
    steps = laptime.report(path(name))["steps"]
    assert statistics.median(row["step_ns"] for row in steps) == pytest.approx(MEASURED_NS[name], rel=0.05)
    assert statistics.median(row["duration_ns"] for row in steps) < MEASURED_NS[name] / 2


@pytest.mark.parametrize(
    "before, after, error", [("eager", "graph", 0.2), ("loader", "item", 0.06), ("pageable", "ahead", 0.06)]
)
def test_a_prediction_is_near_what_the_change_gave(laptime, before, after, error):
    (finding,) = laptime.report(path(before))["findings"]
    assert finding["predicted_ns"] == pytest.approx(MEASURED_NS[after], rel=error)


def test_a_faster_pageable_copy_lets_its_call_return_sooner(laptime):
    half_way_ns = (MEASURED_NS["pageable"] + MEASURED_NS["ahead"]) / 2
    predicted_ns = predicted_step_ns(laptime, path("pageable"), "device:Memcpy HtoD*=0.5x")
    assert predicted_ns == pytest.approx(half_way_ns, rel=0.08)


def test_a_host_that_ran_ahead_did_not_slow_the_step(laptime):
    assert "Recording did not slow the step" in laptime.run("report", path("float32")).stdout


def test_a_command_buffer_is_no_operation(laptime):
    (finding,) = laptime.report(JAX)["findings"]
    assert "gemm" in finding["subject"]


def test_jax_waits_less_for_a_faster_device(laptime):
    unchanged_ns = predicted_step_ns(laptime, JAX, "device=1x")
    assert predicted_step_ns(laptime, JAX, "device=0.5x") == pytest.approx(unchanged_ns / 2, rel=0.1)


def test_fusing_attention_ends_its_finding(laptime):
    before, after = (
        laptime.report(EXAMPLES / f"{name}.json.gz")["findings"] for name in ("h100", "h100_fused")
    )
    assert [row["kind"] for row in before] == ["unfused_attention", "input_bound"]
    assert after[0]["kind"] == "input_bound" and "unfused_attention" not in [row["kind"] for row in after]
