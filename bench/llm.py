"""1,000 streams of 50 events a second from a scripted server, and client CPU per token beside aiperf.

Usage: llm.py LAPTIME STREAM_SERVER AIPERF

A run with few tokens is subtracted from one with many, which leaves out the cost of starting.
"""

import contextlib
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Command, at_most, run_once

GAP_NS = 20e6
STREAMS, FEW_TOKENS, MANY_TOKENS = 1000, 20, 520
SET_CHILD_SUBREAPER = 36


def cpu_s_with_descendants(command: Command) -> float:
    """aiperf does not wait for its workers, so a process in between adopts them."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    if (adopter := os.fork()) == 0:
        ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1)
        status = subprocess.call(command, stdout=subprocess.DEVNULL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        os._exit(status)
    if os.waitpid(adopter, 0)[1]:
        raise SystemExit(f"{command[0]} failed")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(laptime: str, address: str, aiperf: str, folder: Path) -> bool:
    def ours(streams: int, tokens: int) -> Command:
        options = f"--concurrency-range {streams} --request-count {streams} "
        options += f"--output-tokens {tokens} --input-tokens 32"
        return [
            laptime,
            "load",
            "--service-kind=openai",
            "-m",
            "m",
            "-u",
            address,
            *options.split(),
            "-o",
            folder / "ours.json",
        ]

    def theirs(streams: int, tokens: int) -> Command:
        options = (
            f"profile -m m --url {address} --endpoint-type chat --streaming "
            f"--concurrency {streams} --request-count {streams} "
            f"--osl {tokens} --isl 32 --tokenizer openai-community/gpt2 --use-server-token-count --ui none "
            "--no-gpu-telemetry --no-server-metrics"
        )
        return [aiperf, *options.split(), "--artifact-dir", folder / "theirs"]

    cost = run_once(ours(STREAMS, 500))
    (level,) = json.loads((folder / "ours.json").read_text())["levels"]
    if level["output_tokens"] != STREAMS * 500:
        raise SystemExit(f"{level['output_tokens']} tokens came")
    print(
        f"{STREAMS} streams: {level['output_throughput']:,.0f} tokens/s, "
        f"median gap {level['gap_p50_ns'] / 1e6:.2f} ms, {cost.peak_mib:.1f} MiB"
    )

    per_token_us = []
    for command in (ours, theirs):
        few, many = (cpu_s_with_descendants(command(STREAMS, tokens)) for tokens in (FEW_TOKENS, MANY_TOKENS))
        per_token_us.append((many - few) * 1e6 / (STREAMS * (MANY_TOKENS - FEW_TOKENS)))
    print("CPU per token: laptime {:.1f} us, aiperf {:.1f} us".format(*per_token_us))
    return all(
        [
            at_most("cores", cost.cpu_s / cost.wall_s, 1),
            at_most("memory over 50 MB", cost.peak_mib * 2**20 / 50e6, 1),
            at_most("the median gap's error, in percent", 100 * abs(level["gap_p50_ns"] / GAP_NS - 1), 5),
            at_most("CPU per token over aiperf's", per_token_us[0] / per_token_us[1], 1 / 10),
        ]
    )


if __name__ == "__main__":
    with (
        subprocess.Popen([sys.argv[2]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as scratch,
    ):
        assert server.stdout
        is_met = main(sys.argv[1], f"127.0.0.1:{int(server.stdout.readline())}", sys.argv[3], Path(scratch))
    sys.exit(0 if is_met else 1)
