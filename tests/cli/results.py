"""Small result files for tests."""


def gbench(benchmarks, **context):
    """Each benchmark is a list of times in ns, or of (wall, CPU) pairs, or the members of one row."""
    rows = []
    for name, times in benchmarks.items():
        row = {"name": name, "run_name": name, "run_type": "iteration", "iterations": 9, "time_unit": "ns"}
        if isinstance(times, dict):
            rows.append(row | times)
            continue
        for time in times:
            wall, cpu = time if isinstance(time, tuple) else (time, time)
            rows.append(row | {"real_time": wall, "cpu_time": cpu})
    return {"context": {"num_cpus": 2} | context, "benchmarks": rows}


def runs_csv(benchmarks):
    """Each benchmark is a list of runs, and each run a list of times in ms."""
    rows = (
        f"{name},{value},ms,{run}\n"
        for name, runs in benchmarks.items()
        for run, values in enumerate(runs)
        for value in values
    )
    return "name,value,unit,run\n" + "".join(rows)


def nvbench_state(device, axes, mean=None, noise="0.01", **extra):
    figures = {
        "nv/cold/time/gpu/mean": mean,
        "nv/cold/time/gpu/stdev/relative": noise,
        "nv/cold/sample_size": 100,
    } | extra
    return {
        "device": device,
        "axis_values": [
            {"name": name, "type": "int64" if isinstance(value, int) else "string", "value": str(value)}
            for name, value in axes.items()
        ],
        "summaries": [
            {"tag": tag, "data": [{"name": "value", "value": str(value)}]} for tag, value in figures.items()
        ],
        "is_skipped": False,
    }


def nvbench(states, gpu="GPU A"):
    ids = sorted({state["device"] for state in states})
    benchmark = {
        "name": "base",
        "devices": ids,
        "axes": [{"name": "Elements", "flags": "pow2"}],
        "states": states,
    }
    return {"devices": [{"id": number, "name": gpu} for number in ids], "benchmarks": [benchmark]}


def compare(laptime, ref, cmp, *options, status=(0, 1)):
    return laptime.tables(
        "compare", laptime.write("ref", ref), laptime.write("cmp", cmp), *options, status=status
    )


def verdicts(tables):
    return {row["name"]: row["verdict"] for row in tables["comparisons"]}
