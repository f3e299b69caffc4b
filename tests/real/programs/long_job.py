"""Trains or infers until it is stopped, and signals its parent on the way. Each step names its number."""

import os
import signal
import sys

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, x, number):
        with torch.profiler.record_function(f"number {number}"):
            return self.layers(x)


model = Model().train("train" in sys.argv).requires_grad_("train" in sys.argv)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01) if model.training else None
for number in range(1_000_000):
    if number == 2000:
        os.kill(os.getppid(), signal.SIGUSR1)
    loss = model(torch.ones(16, 64), number).square().mean()
    if optimizer:
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
