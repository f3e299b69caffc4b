"""Trains on four ranks over gloo on loopback, with rank 2 made slow. Writes traces/RANK.json."""

import os
from pathlib import Path

import torch
import torch.distributed as distributed
from torch.profiler import profile, schedule

RANKS, SLOW_RANK = 4, 2


def train(rank):
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", f"file://{Path('meeting').resolve()}", rank=rank, world_size=RANKS)
    layers = torch.nn.Sequential(torch.nn.Linear(128, 256), torch.nn.ReLU(), torch.nn.Linear(256, 8))
    model = torch.nn.parallel.DistributedDataParallel(layers)
    optimiser = torch.optim.SGD(model.parameters(), 0.01)
    extra = torch.rand(3_000_000)
    with profile(schedule=schedule(wait=1, warmup=2, active=8, repeat=1), record_shapes=True) as profiler:
        for _ in range(11):
            if rank == SLOW_RANK:
                extra.lgamma()
            model(torch.rand(32, 128)).sum().backward()
            optimiser.step()
            profiler.step()
    profiler.export_chrome_trace(f"traces/{rank}.json")
    distributed.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    Path("traces").mkdir()
    torch.multiprocessing.spawn(train, nprocs=RANKS)
