"""How well the first screen predicts changes that are really made to a program on a GPU.

Usage: what_if_gpu.py LAPTIME, run by a Python whose PyTorch has a CUDA device
"""

import json
import statistics
import subprocess
import sys
import tempfile

import cuda_training

ROUNDS, STEPS = 9, 15
GOAL = 0.1
LARGE = "--width 2048 --tokens 1024"
# By finding, the program's options before and after the change that it advises.
CHANGES = {
    "launch_bound": ("", "--mode graph"),
    "host_sync": (f"{LARGE} --item", LARGE),
    "input_bound": (f"{LARGE} --item --load-ms 8", f"{LARGE} --item"),
    "pageable_copies": (f"{LARGE} --pageable-mb 64", LARGE),
}


def predict(laptime: str, options: str) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        command = [laptime, "record", "--stop", "--format=json", f"--traces={folder}", "--"]
        output = subprocess.check_output([*command, sys.executable, cuda_training.__file__, *options.split()])
    return {row["kind"]: row["predicted_ns"] for row in json.loads(output)["findings"]}


def measure(*variants: str) -> list[float]:
    """The variants take turns, so that a slow spell falls on all."""
    steps = [cuda_training.make_step(cuda_training.parse_options(each.split())) for each in variants]
    rounds = [[cuda_training.time_steps(step, STEPS) for step in steps] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main(laptime: str) -> bool:
    print(f"{'finding':<18}{'before':>10}{'predicted':>10}{'after':>10}{'error':>8}   (a step, in ms)")
    errors = []
    for kind, (before, after) in CHANGES.items():
        predicted = predict(laptime, before).get(kind)
        before_ns, after_ns = measure(before, after)
        if predicted is None:
            print(f"{kind:<18}{before_ns / 1e6:>10.3f}{'not found':>10}{after_ns / 1e6:>10.3f}")
            # A small gain is no finding, and then the screen implies that nothing changes.
            predicted = int(before_ns)
        else:
            times = "".join(f"{ns / 1e6:>10.3f}" for ns in (before_ns, predicted, after_ns))
            print(f"{kind:<18}{times}{predicted / after_ns - 1:>+8.1%}")
        errors.append(abs(predicted / after_ns - 1))
    mean: float = statistics.mean(errors)
    print(f"{'met   ' if mean < GOAL else 'MISSED'} mean error: {mean:.1%} (goal: under {GOAL:.0%})")
    return mean < GOAL


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1]) else 1)
