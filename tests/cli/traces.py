"""Small traces for tests. Times are microseconds, as in the files."""


def span(name, ts, dur, cat="cpu_op", pid=1, tid=1, **args):
    return {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args}


def kernel(name, ts, dur, stream=7, **args):
    return span(name, ts, dur, cat="kernel", pid=0, tid=stream, **args)


def launch(ts, correlation, **place):
    return span("cudaLaunchKernel", ts, 2, cat="cuda_runtime", correlation=correlation, **place)


def step(number, ts, dur, **place):
    return span(f"ProfilerStep#{number}", ts, dur, cat="user_annotation", **place)


def label(kind, name, pid, tid=0):
    return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}


def trace(*events, **members):
    return {"traceEvents": list(events), **members}


def figures(tables):
    """Each name's count, total and self time."""
    rows = tables.get("ops", [])
    return {row["name"]: (row["count"], row["total_ns"] / 1000, row["self_ns"] / 1000) for row in rows}
