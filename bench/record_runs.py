"""Record training steps of three small models, each run in a process of its own, with and without a change.

Usage: record_runs.py FOLDER RUNS

A file is FOLDER/MODEL-CHANGE-RUN.json. The change is the share of a step that one operation gains, in
percent.
"""

import multiprocessing
import sys
import time
from pathlib import Path

import torch
from torch import nn

CHANGES = (0, 10, 25)
STEPS = 30
BASE_SHARE = 0.2


def make(name: str) -> tuple[nn.Module, torch.Tensor]:
    if name == "mlp":
        return nn.Sequential(nn.Linear(256, 512), nn.GELU(), nn.Linear(512, 64)), torch.randn(64, 256)
    if name == "cnn":
        layers = (nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 16, 3))
        return nn.Sequential(*layers), torch.randn(8, 3, 32, 32)
    return nn.TransformerEncoderLayer(64, 4, 128, batch_first=True), torch.randn(8, 32, 64)


def record(name: str, elements: int, path: Path | None) -> float:
    """Returns the time of the fastest step. `elements` sets the work of aten::lgamma."""
    torch.set_num_threads(1)
    model, batch = make(name)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    noise = torch.rand(elements) + 1
    fastest = float("inf")
    with torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=0, warmup=5, active=STEPS, repeat=1)
    ) as profiler:
        for _ in range(5 + STEPS):
            start = time.perf_counter()
            torch.lgamma(noise)
            model(batch).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            fastest = min(fastest, time.perf_counter() - start)
            profiler.step()
    if path:
        profiler.export_chrome_trace(str(path))
    return fastest


def main(folder: Path, runs: int) -> None:
    torch.optim.SGD([torch.zeros(1)])  # imports what each process would otherwise import again
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        sizes: dict[tuple[str, int], int] = {}
        for name in ("mlp", "cnn", "transformer"):
            bare, loaded = (
                min(pool.apply(record, (name, size, None)) for _ in range(3)) for size in (1, 10**6)
            )
            per_step = 10**6 * bare / (loaded - bare) / (1 - BASE_SHARE)
            sizes |= {(name, change): int(per_step * (BASE_SHARE + change / 100)) for change in CHANGES}
        for run in range(runs):
            for (name, change), elements in sizes.items():
                pool.apply(record, (name, elements, folder / f"{name}-{change}-{run}.json"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
