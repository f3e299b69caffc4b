"""Write trace.json, and print PyTorch's own count and self time in ns for each name."""

import json
import threading

import torch
from torch.profiler import ProfilerActivity, profile, record_function, schedule

model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.ReLU())
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
threading.Thread(target=threading.Event().wait, daemon=True).start()

plan = schedule(wait=0, warmup=1, active=6, repeat=1)
with profile(
    activities=[ProfilerActivity.CPU], schedule=plan, with_stack=True, record_shapes=True
) as profiler:
    for _ in range(7):
        with record_function('load "train" split'):
            batch = torch.randn(4, 3, 32, 32).clamp(max=float("inf"))
        model(batch).sum().backward()
        optimizer.step()
        profiler.step()

profiler.export_chrome_trace("trace.json")
print(
    json.dumps(
        {row.key: [row.count, round(row.self_cpu_time_total * 1000)] for row in profiler.key_averages()}
    )
)
