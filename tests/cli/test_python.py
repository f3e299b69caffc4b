"""The Python package, from the source tree, with the program on PATH."""

import importlib
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from doc_examples import FIXTURES, blocks
from recording import ENVIRONMENT, TRAINING, program
from serving import Model, serve_http
from traces import span, trace

ROOT = Path(__file__).parent.parent.parent
BEFORE, AFTER = ROOT / "examples/before.csv", ROOT / "examples/after.csv"


@pytest.fixture
def api(laptime, monkeypatch):
    """Each run of the program adds a line to the file `runs`."""
    laptime.write("bin/laptime", f'#!/bin/sh\necho >>"{laptime.folder}/runs"\nexec "{laptime.program}" "$@"')
    (laptime.folder / "bin/laptime").chmod(0o755)
    monkeypatch.setenv("PATH", f"{laptime.folder}/bin:{os.environ['PATH']}")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.chdir(laptime.folder)
    return importlib.import_module("laptime")


def python(*arguments):
    paths = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{ROOT / 'python'}:{ENVIRONMENT['PYTHONPATH']}"}
    return subprocess.run([*arguments], env=ENVIRONMENT | paths, capture_output=True, text=True, timeout=60)


def test_one_reading_gives_every_form(laptime, api, example):
    shutil.copy(example, "t.json.gz")
    report = pickle.loads(pickle.dumps(api.report(Path("t.json.gz"))))
    expected = laptime.report("t.json.gz")
    assert {name: report[name] for name in report.tables} | {"schema": 1, "warnings": []} == expected
    for view in "tree", "shapes", "gpu":
        assert report[view] == laptime.report("t.json.gz", "--view", view)[view]
    assert str(report) == laptime.run("report", "t.json.gz").stdout
    assert report._repr_html_().startswith("<iframe") and "aten::addmm" in report._repr_html_()
    assert report.to_pandas("ops")["self_ns"].sum() == sum(row["self_ns"] for row in expected["ops"])
    assert report.passed and Path("runs").read_text() == "\n"

    assert report["critical_path"] and report["critical_kinds"] and report["what_if"]
    assert Path("runs").read_text() == "\n\n"
    with pytest.raises(KeyError, match='did you mean "ops"'):
        report["opz"]


def test_options_are_flags(laptime, api, example):
    report = api.report(
        example, filter=["aten::addmm", "aten::mm"], top=None, full_names=True, all=False, steps="5-6"
    )
    assert sorted(row["name"] for row in report["ops"] if row["layer"] == "host") == [
        "aten::addmm",
        "aten::mm",
    ]
    assert api.report(example, view="steps", top=1)["steps"][0]["step"] == 2
    assert len(api.report(example, sort="p99", top=2)["ops"]) == 2
    assert api.report(example, what_if="aten::addmm=0.5x")["what_if"][1]["saved_ns"] > 0
    assert api.report(laptime.write("--odd name", trace(span("a", 0, 1))))["ops"][0]["name"] == "a"


def test_errors_carry_the_programs_message(api, example):
    with pytest.raises(api.Error, match=r"^missing\.json: No such file"):
        api.report(example, "missing.json")
    with pytest.raises(api.Error, match="did you mean --top"):
        api.report(example, tpo=3)
    with pytest.raises(api.Error, match="format= does not apply"):
        api.report(example, format="csv")


def test_compare_has_the_gate(laptime, api):
    assert api.compare(BEFORE, AFTER).passed
    worse = api.compare([AFTER], str(BEFORE), fail_on="slow")
    assert not worse.passed and "SLOW" in [row["verdict"] for row in worse["comparisons"]]
    assert "SLOW" in str(worse) and "<svg" in worse._repr_html_()


def test_commands_are_not_run_again_for_the_screen(api):
    report = api.compare("echo >>ref", "true", run=True, max_pairs=2, fail_on="none")
    assert "timed as a whole" in str(report) and report._repr_html_()
    assert Path("ref").read_text() == "\n" * 3


def test_model(laptime, api):
    folder = ROOT / "tests/cli/fixtures/saved_model"
    report = api.model(folder)
    assert report["models"][0]["fingerprint"] == "FOUND"
    assert str(report) == laptime.run("model", folder).stdout


def test_load_measures_once(api):
    with serve_http(Model()) as server:
        flags = {flag.lstrip("-"): value for flag, value in zip(server[::2], server[1::2], strict=True)}
        report = api.load(**flags, request_count=5)
    assert report.passed and report["levels"][0]["requests"] == 5
    assert "Throughput" in str(report) and "<table" in report._repr_html_()
    with pytest.raises(api.Error, match="did you mean --request-count"):
        api.load(request_cuont=5)


def test_the_package_runs_as_a_module(api):
    assert python(sys.executable, "-m", "laptime", "--version").stdout.startswith("laptime 0.")
    assert python(sys.executable, "-m", "laptime", "nope").returncode == 2


def test_profile_records_each_block_and_nothing_else(laptime, api):
    body = """
import laptime
call = torch.nn.Module.__call__
train(3)
for count in 4, 7:
    with laptime.profile(traces=f"t{count}") as recording:
        train(count)
    train(2)
    report = recording.report
    print(len(report["steps"]), [row["count"] for row in report["ops"] if "addmm" in row["name"]])
assert torch.running is None and torch.nn.Module.__call__ is call

with laptime.profile() as recording:
    torch.work("no steps")
print(recording.report["ops"][0]["name"])

try:
    with laptime.profile() as recording:
        train(2)
        raise KeyError
except KeyError:
    print(len(recording.report["steps"]))

with laptime.profile() as recording:
    pass
recording.report
"""
    done = python(*program(laptime, TRAINING + body))
    assert done.stdout == "4 [4]\n7 [7]\nno steps\n2\n", done.stderr
    assert "laptime.Error: nothing was recorded" in done.stderr
    assert len(laptime.report("t7")["steps"]) == 7


def test_the_example_of_the_docs(laptime, api):
    for name, source in ("trace.json.gz", "gpu"), ("before.json", "before"), ("after.json", "before"):
        shutil.copy(FIXTURES / f"{source}.json", name)
    (example,) = blocks("docs/python.md", "python")
    body = f"{TRAINING}loader, step = [1] * 5, train\n{example}print(set(ops['layer']))"
    done = python(*program(laptime, body))
    assert "5 steps" in done.stdout and done.stdout.endswith("{'device'}\n"), done.stderr
