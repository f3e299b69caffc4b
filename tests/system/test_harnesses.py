"""Real Google Benchmark, hyperfine and pytest-benchmark."""

import json
import statistics
import subprocess
import sys

import pytest

SOURCE = """
#include <benchmark/benchmark.h>
#include <cstdlib>

static void Spin(benchmark::State &state, int rounds) {
    for (auto _ : state)
        for (unsigned i = 0, x = 1; i < rounds * 2000u; i++)
            benchmark::DoNotOptimize(x = x * 31 + (x >> 3));
}
BENCHMARK_CAPTURE(Spin, first, 1)->Iterations(300);
BENCHMARK_CAPTURE(Spin, changed, std::atoi(std::getenv("WORK")))->Iterations(300);
BENCHMARK_CAPTURE(Spin, last, 2)->Iterations(300);
BENCHMARK_MAIN();
"""


def test_run_names_the_benchmark_that_does_three_times_the_work(laptime):
    # One build serves both sides: a loop that another moves across a cache line can be 45% slower.
    command = ["c++", "-O2", laptime.write("bench.cc", SOURCE), "-o", "bench", "-lbenchmark", "-pthread"]
    subprocess.run(command, cwd=laptime.folder, check=True)
    commands = (f"WORK={work} ./bench --benchmark_repetitions=5 --benchmark_out=out.json" for work in (1, 3))
    tables = laptime.tables(
        "compare", "--run", *commands, "--metric=cpu_time", "--threshold=30%", "--max-pairs=40", status=1
    )
    assert [row["name"] for row in tables["comparisons"] if row["verdict"] == "SLOW"] == [
        "Spin/changed/iterations:300"
    ]


def test_hyperfine(laptime):
    subprocess.run(
        ["hyperfine", "-r3", "-i", "--export-json=out", "sleep 0.01", "false"], cwd=laptime.folder, check=True
    )
    times = json.loads((laptime.folder / "out").read_text())["results"][0]["times"]
    rows = {(row["name"], row["metric"]): row for row in laptime.report("out")["benchmarks"]}
    assert rows["sleep 0.01", "time"]["median"] == statistics.median(times)
    assert rows["false", None]["note"] == "failed: exit status 1"


def test_pytest_benchmark(laptime):
    test = laptime.write("test_it.py", "def test_sum(benchmark):\n    benchmark(sum, range(100))\n")
    command = [sys.executable, "-m", "pytest", test, "--benchmark-json=out", "--benchmark-max-time=0.05"]
    subprocess.run(command, cwd=laptime.folder, check=True)
    stats = json.loads((laptime.folder / "out").read_text())["benchmarks"][0]["stats"]
    (row,) = laptime.report("out")["benchmarks"]
    assert (row["name"], row["samples"], row["mean"]) == (
        "test_it.py::test_sum",
        stats["rounds"],
        pytest.approx(stats["mean"]),
    )
