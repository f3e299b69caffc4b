"""laptime record leaves the program as it is: its streams, signals, status and files."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from recording import ENVIRONMENT, TRAINING, calls, program, record, steps
from terminal import read_screen, start_on_terminal

FOREVER = TRAINING + "print(os.getpid(), flush=True)\nwhile True:\n    train(1)\n    time.sleep(0.01)"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def start(laptime):
    children = []

    def start(body, *options):
        command = [laptime.program, "record", "--traces", "t", *map(str, options), *program(laptime, body)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        children.append(subprocess.Popen(command, cwd=laptime.folder, env=ENVIRONMENT, text=True, **pipes))
        return children[-1]

    yield start
    for child in children:
        child.terminate()
        child.wait(timeout=60)


def test_streams_and_arguments_are_the_programs(laptime):
    command = [*program(laptime, TRAINING + "train(20)\nprint(input(), sys.argv[1:])"), "--steps", "-o"]
    done = laptime.run("record", *command, input=b"typed\n", env=ENVIRONMENT)
    assert done.stdout.startswith("typed ['--steps', '-o']\n")
    (folder,) = laptime.folder.glob("laptime-traces/2*")
    assert done.stdout.endswith(f"A step is an update by SGD. Saved in laptime-traces/{folder.name}.\n")
    assert [path.name.lstrip(".").split("-")[0] for path in folder.iterdir()] == ["process"] * 2

    done = laptime.run("record", "--format", "json", *command, input=b"typed\n", env=ENVIRONMENT)
    assert "typed" in done.stderr and len(json.loads(done.stdout)["steps"]) == 10


@pytest.mark.parametrize(
    "ending, status",
    [
        ("sys.exit(7)", 7),
        ("raise ValueError", 1),
        ("os._exit(3)", 3),
        ("os.kill(os.getpid(), signal.SIGTERM); time.sleep(30)", 128 + signal.SIGTERM),
        ("raise KeyboardInterrupt", 128 + signal.SIGINT),
    ],
)
def test_any_ending_keeps_its_status_and_leaves_the_steps_so_far(laptime, ending, status):
    assert steps(record(laptime, TRAINING + "train(8)\n" + ending, status=status)) == [5, 6, 7]


def test_the_programs_handlers_stay_and_none_is_left_behind(laptime):
    body = """
signal.signal(signal.SIGHUP, print)
train(8)
assert signal.getsignal(signal.SIGHUP) is print
train(50)
assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL and "laptime" not in "".join(sys.path[2:])
"""
    record(laptime, TRAINING + body)


@pytest.mark.parametrize("fault, cause", [("start", "no profiler today"), ("export", "the disk is full")])
def test_a_failure_of_the_recorder_is_a_warning(laptime, fault, cause):
    command = program(laptime, TRAINING + "train(20)\nprint('finished')")
    done = laptime.run("record", *command, env=ENVIRONMENT | {"FAULT": fault}, status=2)
    assert done.stdout == "finished\n"
    assert "warning: the recording of PyTorch failed" in done.stderr and cause in done.stderr


def test_the_programs_own_profiler_wins(laptime):
    body = """
train(7)
own = torch.profiler.profile()
own.start()
train(4)
own.stop()
own.export_chrome_trace("own.json")
train(20)
"""
    tables = record(laptime, TRAINING + body)
    assert calls(tables, "aten::addmm") == calls(laptime.report("own.json"), "aten::addmm") == 4
    assert "profiler of its own" in tables["warnings"][0]


def test_the_hidden_sitecustomize_runs(laptime):
    laptime.write("site/sitecustomize.py", "ran = True")
    path = f"{laptime.folder / 'site'}:{ENVIRONMENT['PYTHONPATH']}"
    record(
        laptime,
        TRAINING + "import sitecustomize\nassert sitecustomize.ran\ntrain(9)",
        env={"PYTHONPATH": path},
    )


@pytest.mark.parametrize(
    "command, status, message",
    [
        ([sys.executable, "-c", "pass"], 2, "did not import PyTorch, ONNX Runtime or JAX"),
        ([sys.executable, "-I", "-c", "pass"], 2, "python -I, -E and -S ignore it"),
        ([sys.executable, "-c", "import torch"], 2, "loaded PyTorch, but took no step"),
        (["--skip=9", sys.executable, "-c", "import torch; torch.nn.Module()()"], 2, "ended after 1 step;"),
        (["sh", "-c", "exit 5"], 5, "failed with status 5"),
        (["train.py"], 127, 'did you mean "python train.py"?'),
        ([], 2, "needs a command"),
        (["--view=nope", "touch", "ran"], 2, 'no view "nope"'),
        (["-o", "notes.txt", "cp", "notes.txt", "ran"], 2, "named in the command"),
    ],
)
def test_nothing_to_record_says_why(laptime, command, status, message):
    laptime.write("notes.txt", "kept")
    assert message in laptime.run("record", *command, env=ENVIRONMENT, status=status).stderr
    assert not list(laptime.folder.glob("laptime-traces/2*")) and not (laptime.folder / "ran").exists()


def test_an_earlier_recording_is_kept_apart(laptime):
    for count in (3, 4):
        assert len(steps(record(laptime, TRAINING + "train(20)", "--steps", count))) == count
    first = min(laptime.folder.glob("laptime-traces/2*"))
    assert "is not empty" in laptime.run("record", "--traces", first, "true", status=2).stderr
    assert len(steps(laptime.report(first))) == 3


def test_a_folder_whose_name_pythonpath_cannot_hold(laptime):
    assert len(steps(record(laptime, TRAINING + "os.chdir('/')\ntrain(20)", "--traces", "new/12:30 é"))) == 10


def test_stop_ends_the_program_and_what_it_started(laptime):
    script = " ".join(program(laptime, FOREVER)) + "; touch went-on"
    done = laptime.run("record", "--stop", "--", "sh", "-c", script, env=ENVIRONMENT)
    assert "10 steps" in done.stdout and not (laptime.folder / "went-on").exists()
    state = subprocess.run(["cat", f"/proc/{done.stdout.split()[0]}/stat"], capture_output=True).stdout
    assert not state or b") Z" in state


def test_a_signal_to_laptime_reaches_the_program(laptime, start):
    child = start(FOREVER)
    wait_for(lambda: list(laptime.folder.glob("t/*.json")))
    child.terminate()
    assert "10 steps" in child.communicate(timeout=60)[0]
    assert child.returncode == 128 + signal.SIGTERM


def test_each_signal_gets_a_recording_while_the_program_runs(laptime, start):
    child = start(FOREVER, "--on-signal", "--steps", 4)
    assert child.stderr.readline() == f"laptime: to record, run: kill -USR1 {child.pid}\n"
    for request in "12":
        assert not list(laptime.folder.glob(f"t/{request}"))
        child.send_signal(signal.SIGUSR1)
        assert next(line for line in child.stdout if "Saved in" in line).endswith(f"t/{request}.\n")
    first, second = steps(laptime.report("t/1")), steps(laptime.report("t/2"))
    assert len(first) == len(second) == 4 and first[-1] < second[0]
    assert child.poll() is None


@pytest.mark.parametrize("body", [TRAINING + "step = optimizer.step", "model.training = False\nstep = int"])
def test_steps_before_a_signal_are_all_counted_and_timed_one_by_one(laptime, body):
    body += """
model.seconds, count, start = 0.001, 0, time.perf_counter_ns()
while not torch.running:
    if count == 100:
        os.kill(os.getppid(), signal.SIGUSR1)
    model(), step()
    count += 1
open("waited", "w").write(f"{count} {time.perf_counter_ns() - start}")
for _ in range(20):
    model(), step()
"""
    recorded = steps(record(laptime, body, "--on-signal", "--traces", "t"))
    count, waited_ns = map(int, (laptime.folder / "waited").read_text().split())
    # A call starts the profiler as it begins, and an update as it ends.
    assert recorded[0] == count - ("optimizer" not in body)
    (cost,) = laptime.folder.glob("t/1/.*.cost")
    times = json.loads(cost.read_text())["unprofiled_ns"]
    assert len(times) == 40 and min(times) >= 1_000_000 and sum(times) < waited_ns


def test_a_terminal_shows_the_step_and_takes_enter(laptime):
    keys, keyboard = os.openpty()
    arguments = ["record", "--on-signal", "--stop", *program(laptime, FOREVER)]
    child, screen = start_on_terminal(
        laptime, *arguments, environment=ENVIRONMENT | {"TERM": "xterm"}, stdin=keyboard
    )
    try:
        shown = b""
        while b"; to record, press Enter" not in shown:
            shown += os.read(screen, 4096)
        os.write(keys, b"\n")
        rest = read_screen(child, screen)
    finally:
        child.terminate()
        os.close(keys)
        os.close(keyboard)
    assert b"\x1b[1;49r" in shown and b" s: step " in shown
    # The whole terminal scrolls again before the report.
    assert rest.rindex("\x1b[1;49r" if "\x1b[1;49r" in rest else "\x1b7") < rest.index("10 steps")
    assert "\x1b[r" in rest and child.returncode == 0


def test_compare_records_both_and_names_the_cause(laptime):
    body = TRAINING + "model.seconds = float(sys.argv[1])\nwhile True: train(1)"
    command = " ".join(program(laptime, body))
    arguments = [
        "--record",
        f"{command} 0.001",
        f"{command} 0.02",
        "--steps",
        6,
        "--skip",
        2,
        "--save",
        "runs",
    ]
    tables = laptime.tables("compare", *arguments, "--max-pairs", 5, env=ENVIRONMENT, status=(0, 1))
    assert [(row["name"], row["ref_runs"]) for row in tables["comparisons"]] == [("step", 5)]
    assert tables["causes"][0]["name"] == "aten::addmm"
    assert steps(laptime.report("runs/cmp/run001")) == [2, 3, 4, 5, 6, 7]

    failed = laptime.run("compare", "--record", "true", "true", status=1).stdout
    assert "FAILED" in failed and "nothing was recorded" in failed


def test_a_range_of_steps_means_what_it_does_in_report(laptime):
    command = program(laptime, TRAINING + "train(20)")
    assert steps(laptime.tables("record", "--steps=7-9", *command, env=ENVIRONMENT)) == [7, 8, 9]


@pytest.mark.parametrize("verb", [["record"], ["compare", "--record"]])
@pytest.mark.parametrize(
    "options", ["--steps=0", "--steps=5-", "--steps=-5", "--steps=9-5", "--steps=5-9 --skip=1"]
)
def test_steps_that_cannot_be_recorded_are_refused_at_once(laptime, verb, options):
    assert "--steps" in laptime.run(*verb, *options.split(), "true", "true", status=2).stderr


def test_a_folder_for_the_summary_is_refused_at_once(laptime):
    assert "--traces" in laptime.run("record", "--save=runs/", "--", "touch", "ran", status=2).stderr
    assert not (laptime.folder / "ran").exists()
