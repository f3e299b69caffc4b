"""Record a few training steps of a small transformer with PyTorch's profiler, on the CPU.

Usage: python record_transformer.py transformer.json.gz
"""

import gzip
import re
import sys
import tempfile
from pathlib import Path

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, record_function, schedule
from torch.utils.data import DataLoader, TensorDataset

VOCABULARY, WIDTH, LENGTH, BATCH = 1000, 128, 64, 8
WARM_UP_STEPS, STEPS = 2, 10


def make_model() -> nn.Module:
    layer = nn.TransformerEncoderLayer(
        WIDTH, nhead=4, dim_feedforward=4 * WIDTH, dropout=0.0, batch_first=True
    )
    return nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH),
        nn.TransformerEncoder(layer, num_layers=2),
        nn.Linear(WIDTH, VOCABULARY),
    )


def train() -> profile:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = make_model()
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(VOCABULARY, (BATCH * (WARM_UP_STEPS + STEPS), LENGTH + 1))
    loader = DataLoader(TensorDataset(tokens[:, :-1], tokens[:, 1:]), batch_size=BATCH)

    plan = schedule(wait=0, warmup=WARM_UP_STEPS, active=STEPS, repeat=1)
    with profile(activities=[ProfilerActivity.CPU], schedule=plan, record_shapes=True) as profiler:
        for inputs, targets in loader:
            with record_function("forward"):
                loss = nn.functional.cross_entropy(model(inputs).flatten(0, 1), targets.flatten())
            with record_function("backward"):
                torch.autograd.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
            profiler.step()
    return profiler


def save(profiler: profile, destination: Path) -> None:
    """Write the trace as PyTorch does, less the path and the host name that it holds."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        profiler.export_chrome_trace(str(path))
        text = re.sub(rb'("(?:traceName|host_name)": )"[^"]*"', rb'\1""', path.read_bytes())
    destination.write_bytes(gzip.compress(text, mtime=0))


if __name__ == "__main__":
    save(train(), Path(sys.argv[1]))
