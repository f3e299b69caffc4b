"""Client CPU per request with 64 in flight, beside wrk, h2load and perf_analyzer on the same trivial server.

Usage: load.py LAPTIME PERF_ANALYZER
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Command, at_most
from trivial_server import SERVICE, field, framed, serve, tensor

ROUNDS, IN_FLIGHT = 7, 64
SMALL, LARGE = 16, 224 * 224 * 3


@dataclass
class Client:
    command: Command
    successes: str  # a pattern that finds their number in the output
    retries: int = 0

    def cpu_us_per_request(self) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        try:
            done = subprocess.run(self.command, capture_output=True, text=True, timeout=12)
        except subprocess.TimeoutExpired:
            if not self.retries:
                raise
            self.retries -= 1
            print(f"{Path(self.command[0]).name} hung, so that run is repeated")
            return self.cpu_us_per_request()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        found = re.search(self.successes, done.stdout)
        if done.returncode or not found or not int(found[1]) or "Non-2xx" in done.stdout:
            raise SystemExit(f"{self.command[0]} failed:\n{done.stdout}{done.stderr}")
        return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e6 / int(found[1])


def wrk(folder: Path, address: str, floats: int) -> Client:
    x = {"name": "x", "shape": [floats], "datatype": "FP32", "parameters": {"binary_data_size": 4 * floats}}
    head = json.dumps({"inputs": [x], "outputs": [{"name": "y", "parameters": {"binary_data": True}}]})
    script = folder / "post.lua"
    script.write_text(
        f'wrk.method = "POST"\nwrk.body = [==[{head}]==] .. string.rep("a", {4 * floats})\n'
        f'wrk.headers["Inference-Header-Content-Length"] = "{len(head)}"\n'
    )
    command: Command = [
        "wrk",
        "-t1",
        f"-c{IN_FLIGHT}",
        "-d2s",
        "-s",
        script,
        f"http://{address}/v2/models/m/infer",
    ]
    return Client(command, r"(\d+) requests in")


def h2load(folder: Path, address: str, floats: int) -> Client:
    body = folder / "request.bin"
    body.write_bytes(
        framed(
            field(1, b"m")
            + field(5, tensor("x", floats))
            + field(6, field(1, b"y"))
            + field(7, bytes(4 * floats))
        )
    )
    headers = ["-Hcontent-type: application/grpc", "-Hte: trailers"]
    command: Command = [
        "h2load",
        "-D2",
        "-c1",
        f"-m{IN_FLIGHT}",
        "-d",
        body,
        *headers,
        f"http://{address}/{SERVICE}/ModelInfer",
    ]
    return Client(command, r"(\d+) succeeded, 0 failed")


def analyzer(program: list[str], protocol: str, address: str, floats: int) -> Client:
    """In three windows, or by count where perf_analyzer would stall between windows."""
    length = "--request-count 1280" if floats == LARGE and protocol == "grpc" else "-p 500 -s 1e6"
    flags = f"-m m -i {protocol} -u {address} --shape x:{floats} --concurrency-range {IN_FLIGHT} {length}"
    return Client([*program, *flags.split()], r"Request count: (\d+)")


def main(laptime: str, perf_analyzer: str) -> bool:
    # Protocol, floats, then the goals beside the plain client and beside perf_analyzer.
    cases = [
        ("http", SMALL, 1.25, 1 / 3),
        ("http", LARGE, 1.25, None),
        ("grpc", SMALL, 1.25, 1 / 3),
        ("grpc", LARGE, None, 1),
    ]
    results = []
    with tempfile.TemporaryDirectory() as name, serve(Path(name)) as addresses:
        for protocol, floats, plain_goal, analyzer_goal in cases:
            address, plain = addresses[protocol], "wrk" if protocol == "http" else "h2load"
            clients = {
                "laptime": analyzer([laptime, "load"], protocol, address, floats),
                plain: wrk(Path(name), address, floats)
                if plain == "wrk"
                else h2load(Path(name), address, floats),
            }
            if analyzer_goal:
                clients["perf_analyzer"] = analyzer([perf_analyzer], protocol, address, floats)
                clients["perf_analyzer"].retries = 10
            rounds = [
                {key: client.cpu_us_per_request() for key, client in clients.items()} for _ in range(ROUNDS)
            ]
            # From one run to the next, a shared machine can treble the kernel's cost of a large request.
            costs = {key: min(each[key] for each in rounds) for key in clients}
            print(f"{protocol}, {4 * floats:,} bytes: CPU us per request, least of {ROUNDS}")
            print("".join(f"  {key:<24}{cost:>9.2f}\n" for key, cost in costs.items()), end="")
            if plain_goal:
                results.append(at_most(f"over {plain}'s", costs["laptime"] / costs[plain], plain_goal))
            if analyzer_goal:
                results.append(
                    at_most("over perf_analyzer's", costs["laptime"] / costs["perf_analyzer"], analyzer_goal)
                )
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1], sys.argv[2]) else 1)
