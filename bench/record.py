"""What `laptime record` costs a program outside the steps that it records. The goal is under 1% of 10 ms.

Usage: record.py LAPTIME PYTHON

Two runs of a program differ by more than 1%, so one process times steps in turn with the recorder's wrappers
in place and with PyTorch's own methods put back. The layers are tiny, which is the worst case: the cost is
per call. On a shared machine one step differs from the next by a tenth, so it takes thousands to see 1%.
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import at_most

GOAL = 0.01
PROGRAM = """
import json, sys, time, torch
from torch import nn
torch.set_num_threads(1)
is_training = sys.argv[1] == "training"
model = nn.Sequential(*(nn.Sequential(nn.Linear(32, 32), nn.ReLU()) for _ in range(int(sys.argv[2]))))
model.train(is_training)
optimizer = torch.optim.SGD(model.parameters(), lr=0) if is_training else None
batch = torch.ones(8, 32)

def step():
    start = time.thread_time_ns()
    with torch.set_grad_enabled(is_training):
        output = model(batch)
    if optimizer:
        output.sum().backward()
        optimizer.step()
    return time.thread_time_ns() - start

for _ in range(50):
    step()
wrapped = nn.Module.__call__, torch.optim.SGD.step
own = nn.Module.__call__.__wrapped__, getattr(torch.optim.SGD.step, "__wrapped__", None)
times = [], []
for turn in range(3000):
    side = (turn + turn // 2) % 2
    nn.Module.__call__, torch.optim.SGD.step = (own, wrapped)[side]
    step()  # changing a class empties Python's caches
    times[side].append(step())
json.dump(times, open("times.json", "w"))
"""
CASES = [
    ("training, after the recording", "training", 340, []),
    ("training, waiting for a signal", "training", 340, ["--on-signal"]),
    ("inference, after the recording", "inference", 1000, []),
    ("inference, waiting for a signal", "inference", 1000, ["--on-signal"]),
]


def measure(
    laptime: str, python: str, kind: str, layers: int, options: list[str]
) -> tuple[float, list[float]]:
    """The median step without the wrappers, and what they added in each pair of steps, as sorted shares."""
    with tempfile.TemporaryDirectory() as folder:
        command = [laptime, "record", *options, "--", python, "-c", PROGRAM, kind, str(layers)]
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        own, wrapped = json.loads(Path(folder, "times.json").read_text())
    return statistics.median(own), sorted(b / a - 1 for a, b in zip(own, wrapped, strict=True))


def main(laptime: str, python: str) -> bool:
    print("| Program | Calls of modules | Step | Added | 95% interval |\n|---|--:|--:|--:|--:|")
    worst = 0.0
    for name, kind, layers, options in CASES:
        step_ns, shares = measure(laptime, python, kind, layers, options)
        # The rank of the true median has a standard deviation of half the root of the count.
        middle, reach = len(shares) // 2, math.isqrt(len(shares))
        low, added, high = (shares[middle + offset] for offset in (-reach, 0, reach))
        step = f"{3 * layers + 1:,} | {step_ns / 1e6:.1f} ms"
        print(f"| {name} | {step} | {added:+.1%} | {low:+.1%} to {high:+.1%} |", flush=True)
        worst = max(worst, added)
    return at_most("the most that is added, over 1%", worst / GOAL, 1)


if __name__ == "__main__":
    sys.exit(0 if main(*(str(Path(argument).absolute()) for argument in sys.argv[1:])) else 1)
