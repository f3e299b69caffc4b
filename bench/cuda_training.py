"""A small transformer that trains on a GPU, with the usual faults and their cures as options.

It is behind tests/cli/fixtures/cuda, examples/h100*.json.gz and what_if_gpu.py. It prints a step's ns.
"""

import argparse
import time
from collections.abc import Callable, Iterator

import torch
from torch import nn
from torch.nn import functional

HEAD, VOCABULARY, WARM_UPS = 64, 1024, 3


def parse_options(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, value in {"layers": 2, "width": 256, "tokens": 128, "batch": 8, "steps": 60}.items():
        parser.add_argument(f"--{name}", type=int, default=value)
    parser.add_argument("--mode", choices=["eager", "graph", "compiled", "reduce-overhead"], default="eager")
    parser.add_argument("--precision", choices=["float32", "bfloat16"], default="bfloat16")
    parser.add_argument("--load-ms", type=float, default=0, help="the loader's work for a batch")
    parser.add_argument("--item", action="store_true", help="read the loss in every step")
    parser.add_argument("--checks", action="store_true", help="look for NaN after every layer")
    parser.add_argument("--plain-attention", action="store_true")
    parser.add_argument(
        "--pageable-mb", type=int, default=0, help="copy this much to the device in every step"
    )
    parser.add_argument("--device", default="cuda")
    return parser.parse_args(words)


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__()
        self.options, width = options, options.width
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.norm1(x)).unflatten(-1, (3, -1, HEAD)).permute(2, 0, 3, 1, 4)
        if self.options.plain_attention:
            mixed = (q @ k.transpose(-1, -2) * HEAD**-0.5).softmax(-1) @ v
        else:
            mixed = functional.scaled_dot_product_attention(q, k, v)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        x = x + self.mlp(self.norm2(x))
        if self.options.checks and x.isnan().any():
            raise FloatingPointError
        return x


def batches(options: argparse.Namespace) -> Iterator[torch.Tensor]:
    tokens = torch.randint(VOCABULARY, (options.batch, options.tokens))
    tokens = tokens.pin_memory() if options.device == "cuda" else tokens

    def load(_indices: list[int]) -> torch.Tensor:
        end = time.perf_counter() + options.load_ms / 1000
        while time.perf_counter() < end:
            pass
        return tokens

    return iter(torch.utils.data.DataLoader(range(10**9), collate_fn=load))


def capture(update: Callable[[], torch.Tensor]) -> Callable[[], torch.Tensor]:
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(WARM_UPS):
            update()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph):
        loss = update()

    def replay() -> torch.Tensor:
        graph.replay()
        return loss

    return replay


def make_step(options: argparse.Namespace) -> Callable[[], None]:
    torch.manual_seed(0)
    layers = [Layer(options) for _ in range(options.layers)]
    model = nn.Sequential(
        nn.Embedding(VOCABULARY, options.width), *layers, nn.Linear(options.width, VOCABULARY)
    )
    model.to(options.device, getattr(torch, options.precision))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True, capturable=options.mode == "graph")
    if options.mode in ("compiled", "reduce-overhead"):
        model = torch.compile(model, mode=options.mode.replace("compiled", "default"))
    tokens = torch.zeros(options.batch, options.tokens, dtype=torch.long, device=options.device)
    features, loader = torch.ones(options.pageable_mb << 20, dtype=torch.uint8), batches(options)

    def eager_update() -> torch.Tensor:
        optimizer.zero_grad()
        loss = functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        loss.backward()
        optimizer.step()
        return loss.detach()

    update = capture(eager_update) if options.mode == "graph" else eager_update

    def step() -> None:
        tokens.copy_(next(loader), non_blocking=True)
        if options.pageable_mb:
            features.to(options.device)
        loss = update()
        if options.item:
            loss.item()

    return step


def time_steps(step: Callable[[], None], count: int) -> int:
    wait = torch.cuda.synchronize if torch.cuda.is_initialized() else bool
    wait()
    start = time.perf_counter_ns()
    for _ in range(count):
        step()
    wait()
    return (time.perf_counter_ns() - start) // count


if __name__ == "__main__":
    chosen = parse_options()
    run = make_step(chosen)
    time_steps(run, chosen.steps)
    print(time_steps(run, chosen.steps))
