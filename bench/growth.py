"""Every feature at one size and at ten times that. Time and memory must grow no faster than the job.

Usage: growth.py LAPTIME LIBRARY_GROWTH STREAM_SERVER [WORD...]

Only the rows whose input or command has one of the words are run. LAPTIME_BENCH_SEED changes the noise.
"""

import os
import random
import runpy
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import growth_inputs as inputs
import made_up
import trivial_server
from growth_inputs import Training
from measure import Cost, at_most, run_once

ROOT = Path(__file__).parent.parent
SCALE = 10
# Sorting, and data that leaves the processor's caches, cost the difference.
MOST_GROWTH = 15
# A busy machine only adds time, so the least of the runs counts. More are made only while a row fails.
MOST_RUNS = 4

TRAIN = """
import sys, torch, laptime
model = torch.nn.Module(children=[torch.nn.Module("aten::relu")])
optimizer, steps = torch.optim.SGD(), int(sys.argv[1])
def train():
    for _ in range(steps):
        model()
        optimizer.step()
if sys.argv[2:]:
    with laptime.profile(steps=steps) as recording:
        train()
    assert recording.report["ops"]
else:
    train()
"""


@dataclass(frozen=True)
class Job:
    """In a command, A and B are two inputs, N is the size, and other words in capitals are in `words`."""

    name: str
    write: inputs.Writer | None
    size: int
    commands: tuple[str, ...]


def each(verb: str, *endings: str) -> tuple[str, ...]:
    return tuple(f"{verb} {ending}".strip() for ending in endings)


def by_megabytes(write: made_up.Writer) -> Job:
    name = f"MB of {write.__name__}"
    return Job(name, lambda path, size, _: write(path, size * 10**6), 2, ("report A",))


REPORT, PAGE, COMPARE = "report A", "report A --format=html", "compare A B"
TRACE_JOBS = [
    Job(
        "calls",
        Training(),
        5000,
        each(REPORT, "", "--format=json", "--format=html", "--steps=2-", "--view=critical_path")
        + each(REPORT, "--what-if=host=0", "--view=roofline,mfu")
        + each("export A -o", "out.json", "out.sqlite", "out.csv", "out.pftrace")
        + (COMPARE, "python laptime.report(A)['ops']", "python laptime.compare(A,B).passed"),
    ),
    Job("calls, in gzip", inputs.gzipped, 5000, (REPORT,)),
    Job("calls out of order", Training("order"), 5000, (REPORT,)),
    Job("calls, two a step", Training(calls_per_step=2), 5000, (REPORT, PAGE, COMPARE)),
    Job("calls, on new threads", Training("threads"), 4000, (REPORT, PAGE)),
    Job("calls, on new streams", Training("streams"), 4000, (REPORT, PAGE)),
    Job(
        "operators",
        Training("operators", calls_per_step=100),
        4000,
        each(REPORT, "", "--format=html", "--format=csv", "--save=summary")
        + ("report summary", COMPARE, "python str(laptime.report(A))"),
    ),
    Job("kernels", Training("kernels"), 4000, each(REPORT, "", "--view=kernels")),
    Job("shapes", Training("shapes"), 4000, each(REPORT, "--view=shapes", "--view=roofline")),
    Job("live blocks", Training("blocks"), 4000, (REPORT, "report A --view=memory_peak,memory_growth")),
    Job("Python stacks", Training(frames=60), 300, each(REPORT, "--view=tree", "--format=folded") + (PAGE,)),
    Job("ranks", inputs.ranks, 30, (REPORT, PAGE, "report A --view=ranks,collectives", COMPARE)),
    Job("ranks under MPI", inputs.ranks, 30, ("MPIEXEC -n 2 LAPTIME report --enable-mpi A",)),
    Job("ranks in a zip", inputs.archived("zip"), 20, (REPORT,)),
    Job("ranks in a tar", inputs.archived("tar"), 20, (REPORT,)),
    Job("MB of Nsight Systems", inputs.nsight, 4, (REPORT,)),
    Job("events of an XPlane", inputs.xplane, 30_000, (REPORT, "report A --format=xla", COMPARE)),
    Job("frames of MediaPipe", inputs.mediapipe, 1000, (REPORT, "report A --format=mediapipe")),
    *map(by_megabytes, made_up.WRITERS),
]
OTHER_JOBS = [
    Job("entries", inputs.entries, 10_000, ("report A --format=xla",)),
    Job("scrapes with new series", inputs.churning_scrapes, 200, (REPORT,)),
    Job("series in two scrapes", inputs.wide_scrapes, 3000, (REPORT, "report A --format=json")),
    Job("samples", inputs.samples(benchmarks=8, runs=3), 30_000, (COMPARE, REPORT)),
    Job("samples, in new runs", inputs.samples(benchmarks=8), 10_000, (COMPARE,)),
    Job("samples of new names", inputs.samples(runs=2), 10_000, (COMPARE,)),
    Job("Google benchmarks", inputs.suite, 1000, each(COMPARE, "", "--format=html", "--format=markdown")),
    Job("benchmarks of a command", inputs.suite, 200, ("compare --run --max-pairs=6 PRINT_A PRINT_A",)),
    Job("pytest benchmarks", inputs.pytest_suite, 500, (COMPARE,)),
    Job("Go benchmarks", inputs.go_suite, 1000, (COMPARE,)),
    Job(
        "commits",
        inputs.history(benchmarks=16),
        100,
        ("history A", "history A --format=html", "python laptime.history(A).tables"),
    ),
    Job("benchmarks in 40 commits", inputs.history(commits=40), 50, ("history A",)),
    Job(
        "safetensors",
        inputs.safetensors,
        10_000,
        ("model A --verify", "model A B", "python laptime.model(A)['tensors']"),
    ),
    Job("GGUF tensors", inputs.gguf, 10_000, ("model A --verify",)),
    Job("SavedModel nodes", inputs.saved_model, 10_000, ("model A",)),
    Job(
        "requests",
        None,
        2000,
        each("load -m m --shape x:16 --concurrency-range 8 --request-count N", "-u HTTP", "-i grpc -u GRPC")
        + ("python laptime.load(m='m',shape='x:16',u=HTTP,request_count=N).tables",),
    ),
    Job(
        "prompts",
        inputs.prompts,
        500,
        ("load --service-kind=openai -m m -u LLM --prompts A --concurrency-range 200 --request-count N",),
    ),
    Job("steps", None, 50, ("record --skip 0 --steps N -- PYTHON TRAIN N", "PYTHON TRAIN N profile")),
    Job("steps of two programs", None, 50, ("compare --record --max-pairs=2 --steps N TRAINING TRAINING",)),
    Job(
        "things", None, 10_000, each("LIBRARY N", "families", "label_sets", "spans", "span_names", "entries")
    ),
    Job("threads", None, 200, ("LIBRARY N threads",)),
]


def expand(command: str, words: dict[str, str]) -> list[str]:
    first, _, rest = command.partition(" ")
    if first == "python":
        names = "".join(f"{name} = {value!r}; " for name, value in words.items())
        return [sys.executable, "-c", f"import laptime; {names}{rest}"]
    return ([] if first in words else [words["LAPTIME"]]) + [
        words.get(word, word) for word in command.split()
    ]


def least(runs: list[Cost]) -> Cost:
    return Cost(min(run.cpu_s for run in runs), 0, min(run.peak_mib for run in runs))


def measure(command: str, sizes: dict[Path, dict[str, str]]) -> tuple[Cost, Cost, bool]:
    """`sizes` has the folder of each size, and what the words stand for there."""
    runs: dict[Path, list[Cost]] = {folder: [] for folder in sizes}
    for _ in range(MOST_RUNS):
        for folder, words in sizes.items():
            os.chdir(folder)
            runs[folder].append(
                run_once(expand(command, words), statuses=(0, 1) if command.startswith("compare") else (0,))
            )
        small, large = map(least, runs.values())
        is_met = large.cpu_s <= MOST_GROWTH * small.cpu_s and large.peak_mib <= MOST_GROWTH * small.peak_mib
        if is_met:
            break
    os.chdir(ROOT)
    return small, large, is_met


def measure_job(job: Job, commands: list[str], words: dict[str, str], noise: random.Random) -> bool:
    with tempfile.TemporaryDirectory() as name:
        sizes = {}
        for size in job.size, SCALE * job.size:
            (folder := Path(name, str(size))).mkdir()
            sizes[folder] = words | {"N": str(size), "A": "a", "B": "b"}
            for side in "AB":
                if job.write and any(side in command for command in commands):
                    job.write(folder / side.lower(), size, noise)
        print(f"\n{job.size:,} and {SCALE * job.size:,} {job.name}")
        met = []
        for command in commands:
            small, large, is_met = measure(command, sizes)
            figures = f"{small.cpu_s:6.3f} {large.cpu_s:6.3f} s {large.cpu_s / small.cpu_s:5.1f}x"
            figures += (
                f" {small.peak_mib:5.0f} {large.peak_mib:4.0f} MiB {large.peak_mib / small.peak_mib:4.1f}x"
            )
            print(f"{'met   ' if is_met else 'MISSED'} {figures}  {command}", flush=True)
            met.append(is_met)
    return all(met)


def measure_names(laptime: Path) -> bool:
    """What a name costs beyond its span."""
    spans = 500_000
    with tempfile.TemporaryDirectory() as folder:
        inputs.names(few := Path(folder, "few"), spans, 5)
        inputs.names(many := Path(folder, "many"), spans, spans)

        def bytes_for_each(*options: str) -> float:
            low, high = (run_once([laptime, "report", *options, path]).peak_mib for path in (few, many))
            return (high - low) * 2**20 / spans

        print(f"\n{spans:,} distinct names")
        return all(
            [
                at_most("bytes for each, on all cores", bytes_for_each(), 400),
                at_most("bytes for each, on one core", bytes_for_each("--jobs=1"), 400),
            ]
        )


def main(laptime: str, library: str, stream_server: str, *wanted: str) -> bool:
    program = Path(laptime).resolve()
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    os.environ["PYTHONPATH"] = f"{ROOT / 'python'}:{ROOT / 'tests/cli/stand_ins'}"
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ.update(runpy.run_path(str(ROOT / "tests/cli/open_mpi.py"))["SETTINGS"])
    noise = random.Random(os.environ.get("LAPTIME_BENCH_SEED", "1"))
    print(f"CPU time and peak memory at two sizes (goal: each grows at most {MOST_GROWTH}x)")
    with (
        tempfile.TemporaryDirectory() as name,
        trivial_server.serve(Path(name)) as addresses,
        subprocess.Popen(
            [stream_server], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as streams,
    ):
        assert streams.stdout
        Path(name, "train.py").write_text(TRAIN)
        words = {
            "LAPTIME": str(program),
            "LIBRARY": str(Path(library).resolve()),
            "PYTHON": sys.executable,
            "TRAIN": f"{name}/train.py",
            "TRAINING": shlex.join([sys.executable, f"{name}/train.py", "600"]),
            "PRINT_A": "cat a",
            "MPIEXEC": "mpiexec",
            "HTTP": addresses["http"],
            "GRPC": addresses["grpc"],
            "LLM": f"127.0.0.1:{int(streams.stdout.readline())}",
        }
        met = []
        for job in TRACE_JOBS + OTHER_JOBS:
            chosen = [c for c in job.commands if not wanted or any(w in f"{job.name} {c}" for w in wanted)]
            if chosen:
                met.append(measure_job(job, chosen, words, noise))
    if not wanted or "names" in wanted:
        met.append(measure_names(program))
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
