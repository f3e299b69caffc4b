"""Fresh traces from real PyTorch, ONNX Runtime, JAX and MediaPipe."""

import json
import subprocess
from pathlib import Path

import pytest
from doc_examples import blocks

HERE = Path(__file__).parent


def record(laptime, environment, script, *arguments):
    return subprocess.check_output(
        [environment / "bin/python", script, *arguments], cwd=laptime.folder, text=True
    )


def test_pytorch_agrees_with_key_averages(laptime, cache):
    theirs = json.loads(record(laptime, cache / "conda", HERE / "record/pytorch.py"))
    tables = laptime.report("trace.json")
    ours = {row["name"]: row for row in tables["ops"] if row["layer"] == "host"}
    assert 'load "train" split' in ours
    assert {name: row["self_ns"] for name, row in ours.items()} == {name: theirs[name][1] for name in ours}
    assert ours["aten::convolution"]["count"] == theirs["aten::convolution"][0] == len(tables["steps"]) == 6

    screen = laptime.run("report", "trace.json").stdout
    assert "1 idle thread" in screen
    assert "threading.py" not in screen


def test_the_example_can_be_recorded_again(laptime, cache, example):
    record(laptime, cache / "conda", example.with_name("record_transformer.py"), "again.json.gz")
    assert len(laptime.report("again.json.gz")["steps"]) == len(laptime.report(example)["steps"]) == 10


def test_the_recipe_for_pytorch(laptime, cache):
    prelude = "import torch\nloader, step = [torch.ones(8, 8)] * 12, torch.nn.Linear(8, 8)\n"
    record(laptime, cache / "conda", "-c", prelude + blocks("docs/recipes.md", "python")[0])
    assert len(laptime.report("trace.json.gz")["steps"]) == 8


def test_the_recipe_for_onnx_runtime(laptime, cache):
    prelude = (HERE / "record/onnx_runtime.py").read_text().partition("\noptions =")[0]
    prelude += "open('model.onnx', 'wb').write(model.SerializeToString())\n"
    prelude += "inputs = {'x': np.ones((256, 256), np.float32)}\n"
    path = record(laptime, cache / "conda", "-c", prelude + blocks("docs/recipes.md", "python")[1])
    assert len(laptime.report(path.strip())["steps"]) == 8


def test_the_recipe_for_jax(laptime, cache):
    prelude = "import jax\nbatch, step = jax.numpy.ones((8, 8)), jax.jit(lambda x: x @ x)\n"
    record(laptime, cache / "pypi", "-c", prelude + blocks("docs/profilers.md", "python")[0])
    assert len(laptime.report("logs")["steps"]) == 8


def test_onnx_runtime(laptime, cache):
    tables = laptime.report(record(laptime, cache / "conda", HERE / "record/onnx_runtime.py").strip())
    assert {row["name"]: row["count"] for row in tables["op_types"]} == {"MatMul": 10, "Relu": 5}
    assert [row["step"] for row in tables["steps"]] == [0, 1, 2, 3, 4]
    assert tables["warnings"] == []


def test_jax_log_folder(laptime, cache):
    record(laptime, cache / "pypi", HERE / "record/jax_steps.py")
    tables = laptime.report("logs")
    assert [row["step"] for row in tables["steps"]] == [10, 11, 12, 13]
    assert len(tables["inputs"]) == 1
    assert (tables["inputs"][0]["format"], tables["warnings"]) == ("xplane", [])

    (twin,) = laptime.folder.glob("logs/**/*.trace.json.gz")
    assert [row["duration_ns"] for row in tables["steps"]] == pytest.approx(
        [row["duration_ns"] for row in laptime.report(twin)["steps"]], abs=1
    )
    products = [row for row in tables["ops"] if row["category"] == "jit__lambda" and row["count"] == 4]
    assert products


def test_mediapipe_log_folder(laptime, cache):
    record(laptime, cache / "mediapipe", HERE / "record/mediapipe_graph.py", laptime.folder, "30")
    tables = laptime.report(".")
    assert {row["calculator"]: row["completed"] for row in tables["calculators"]} == {
        "first": 30,
        "scale": 30,
    }
    assert [row["calculator"] for row in tables["chain"]] == ["first", "scale"]
    assert tables["nodes"][0]["calculator"] == "scale"
    assert tables["warnings"] == []


def test_names_the_slow_rank_of_a_gloo_job(laptime, cache):
    record(laptime, cache / "conda", HERE / "record/gloo_job.py")
    tables = laptime.report("traces")
    assert [row["rank"] for row in tables["ranks"]] == [0, 1, 2, 3]
    screen = " ".join(laptime.run("report", "traces").stdout.split())
    assert [row["kind"] for row in tables["findings"]].count("straggler") == 1
    assert "ProfilerStep*" not in [row["subject"] for row in tables["findings"]]
    assert "Rank 2" in screen and "aten::lgamma" in screen


def test_names_what_was_planted_in_a_real_model(laptime, cache):
    record(laptime, cache / "conda", HERE / "record/hugging_face.py")

    def first_finding(name):
        return laptime.report(f"{name}.json")["findings"][0]

    assert first_finding("slow_loader")["kind"] == "input_bound"
    for plain, slow, planted in [
        ("plain", "slow_operator", "aten::lgamma"),
        ("onnx_plain", "onnx_slow_operator", "Asinh"),
    ]:
        assert planted in laptime.run("report", f"{slow}.json").stdout.split("Top host operations")[0]
        assert (
            planted
            in laptime.tables("compare", f"{plain}.json", f"{slow}.json", status=1)["causes"][0]["name"]
        )
