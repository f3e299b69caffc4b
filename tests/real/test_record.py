"""laptime record and laptime.profile() on real frameworks, in programs that know nothing of laptime."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from recording import calls, steps

ROOT = Path(__file__).parent.parent.parent
PROGRAMS = Path(__file__).with_name("programs")
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo",
    "PYTHONDONTWRITEBYTECODE": "1",
}
# A crash between a collective and the profiler comes only now and then.
DISTRIBUTED_RUNS = int(os.environ.get("DISTRIBUTED_RUNS", 30))


@pytest.fixture
def python(cache):
    return cache / "trainers/bin/python"


def record(laptime, *arguments):
    """Returns the tables, and the program's last line."""
    done = laptime.run("record", "-o", "report.json", *arguments, env=ENVIRONMENT, timeout=600)
    tables = json.loads((laptime.folder / "report.json").read_text())
    (laptime.folder / "report.json").unlink()
    # On a busy machine one of gloo's workers can start its collective late, or after the recording.
    assert [text for text in tables["warnings"] if "the same collectives" not in text] == []
    return tables, done.stdout.splitlines()[-1:]


def record_unharmed(laptime, *command, options=()):
    alone = subprocess.check_output(command, cwd=laptime.folder, env=ENVIRONMENT, text=True)
    tables, result = record(laptime, *options, "--", *command)
    assert result == alone.splitlines()[-1:]
    assert len(steps(tables)) == 10 * len(tables["inputs"]) == 10 * len(tables["overhead"])
    return tables


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def torchrun(python, *arguments):
    place = ["--master-addr", "127.0.0.1", "--master-port", free_port(), "--nproc-per-node", "2"]
    return [python, "-m", "torch.distributed.run", *place, PROGRAMS / "distributed.py", *arguments]


@pytest.mark.parametrize(
    "variant",
    [
        "workers accumulate",
        "evaluate-first",
        "compile-model",
        "compile-model graph-break hook",
        "compile-blocks",
        "compile-step",
        "compile-step graph-break",
    ],
)
def test_a_loop_keeps_its_results_and_its_graphs(laptime, python, variant):
    tables = record_unharmed(laptime, python, PROGRAMS / "training.py", *variant.split())
    assert calls(tables, "aten::addmm") == (60 if "accumulate" in variant else 30)


def test_trainer(laptime, python):
    tables = record_unharmed(laptime, python, PROGRAMS / "hugging_face.py", "train")
    assert (calls(tables, "Optimizer.step#AdamW.step"), calls(tables, "aten::embedding")) == (10, 20)


def test_generate(laptime, python):
    tables = record_unharmed(laptime, python, PROGRAMS / "hugging_face.py", "generate")
    assert [row["stage"] for row in tables["steps"]] == ["decode"] * 3 + ["prefill"] + ["decode"] * 6


def test_lightning_with_stacks(laptime, python):
    tables = record_unharmed(
        laptime, python, PROGRAMS / "lightning_module.py", options=["--stacks", "--memory"]
    )
    assert "Linear" in [row["name"] for row in tables["modules"]]


def test_a_server_with_a_thread_for_each_request(laptime, python):
    tables, _ = record(laptime, python, PROGRAMS / "threaded_server.py")
    assert len(steps(tables)) == 10 and calls(tables, "aten::addmm") >= 20


@pytest.mark.parametrize("mode", ["train", "infer"])
def test_a_signal_records_steps_under_their_own_numbers(laptime, python, mode):
    tables, _ = record(laptime, "--on-signal", "--stop", python, PROGRAMS / "long_job.py", mode)
    first = steps(tables)[0]
    assert first >= 2000 and steps(tables) == [*range(first, first + 10)]
    assert [calls(tables, f"number {number}") for number in steps(tables)] == [1] * 10
    assert calls(tables, "aten::addmm") == 20


def test_the_programs_own_profiler_sees_its_modules(laptime, python):
    done = laptime.run(
        "record", "--format=json", python, ROOT / "tests/real/record/pytorch.py", env=ENVIRONMENT
    )
    tables = json.loads(done.stdout)
    assert tables["ops"] == laptime.report("trace.json")["ops"] and tables["modules"]


def test_torchrun_many_times(laptime, python):
    for _ in range(DISTRIBUTED_RUNS):
        tables, _ = record(laptime, *torchrun(python))
        assert [row["rank"] for row in tables["inputs"]] == [0, 1]
        assert steps(tables) == [*range(5, 15)] * 2


def test_stop_ends_torchrun_without_a_traceback(laptime, python):
    done = laptime.run("record", "--stop", *torchrun(python, "forever"), env=ENVIRONMENT)
    assert "10 steps on each of 2 ranks" in done.stdout and "Traceback" not in done.stderr


def test_accelerate(laptime, python):
    laptime.write(
        "launch.yaml", "compute_environment: LOCAL_MACHINE\ndistributed_type: 'NO'\nuse_cpu: true\n"
    )
    launch = [python.with_name("accelerate"), "launch", "--config_file", "launch.yaml", "--no_python"]
    tables, _ = record(laptime, *launch, *torchrun(python, "accelerate"))
    assert [row["rank"] for row in tables["inputs"]] == [0, 1]


def test_onnx_runtime(laptime, python):
    tables = record_unharmed(laptime, python, PROGRAMS / "onnx_sessions.py")
    assert [(row["name"], row["count"]) for row in tables["op_types"]] == [("Sigmoid", 10)]
    assert not list(laptime.folder.glob("onnxruntime_profile*"))


def test_jax(laptime, cache):
    tables = record_unharmed(laptime, cache / "pypi/bin/python", PROGRAMS / "jax_training.py")
    assert sum(row["count"] for row in tables["ops"] if row["name"] == "dot") == 10


def test_a_notebook(laptime, python):
    cells = [
        "import laptime, torch",
        "model = torch.nn.Linear(64, 64)\noptimizer = torch.optim.SGD(model.parameters())",
        "def step():\n    model(torch.ones(8, 64)).sum().backward()\n    optimizer.step()\nstep()",
        "with laptime.profile(stacks=True) as recording:\n    for _ in range(6): step()\nrecording.report",
        "print(len(recording.report.to_pandas('steps')), recording.report['modules'][0]['name'])",
    ]
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}}
    laptime.write("in.ipynb", notebook | {"cells": [blank | {"source": cell} for cell in cells]})
    path = f"{python.parent}:{laptime.program.parent}:{os.environ['PATH']}"
    subprocess.run(
        [python, "-m", "nbconvert", "--to", "notebook", "--execute", "in.ipynb", "--output", "out"],
        cwd=laptime.folder,
        env=ENVIRONMENT | {"PYTHONPATH": str(ROOT / "python"), "PATH": path},
        check=True,
    )
    *_, (page,), (text,) = (
        cell["outputs"] for cell in json.loads((laptime.folder / "out.ipynb").read_text())["cells"]
    )
    assert "aten::addmm" in "".join(page["data"]["text/html"])
    assert text["text"] == ["6 Linear\n"]


def test_a_block_of_jax(laptime, cache):
    script = """
import jax, laptime
square = original = jax.jit(lambda x: x @ x)
x = square(jax.numpy.ones((64, 64)))
with laptime.profile() as recording:
    for _ in range(8):
        square(x)
assert square is original and len(recording.report["steps"]) == 8
"""
    paths = {"PYTHONPATH": str(ROOT / "python"), "PATH": str(laptime.program.parent)}
    subprocess.run([cache / "pypi/bin/python", "-c", script], env=ENVIRONMENT | paths, check=True)
