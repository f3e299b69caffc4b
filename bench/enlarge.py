"""Repeat the events of a PyTorch trace, later each time, until the file has a given size.

Usage: enlarge.py TRACE.json.gz OUT.json MEGABYTES
"""

import gzip
import re
import sys
from pathlib import Path

# What must differ between copies. The rest, white space included, stays as the profiler wrote it.
COUNTER = re.compile(
    rb'("ts": |"ProfilerStep#|"(?:id|correlation|External id|Ev Idx|Sequence number|Python id)": )(\d+)'
)


def enlarge(source: Path, destination: Path, megabytes: float) -> int:
    """Returns the number of copies, by which every count and time is multiplied."""
    text = gzip.decompress(source.read_bytes())
    array = re.search(rb'"traceEvents": \[(.*?\})\s*\]\s*(?:,\s*"\w+":|\}\s*$)', text, re.DOTALL)
    if not array:
        raise SystemExit(f"{source}: not laid out as PyTorch writes a trace")
    pieces = COUNTER.split(array[1])
    keys, numbers = pieces[1::3], [int(digits) for digits in pieces[2::3]]
    template = b"%d".join(
        (fixed + key).replace(b"%", b"%%") for fixed, key in zip(pieces[::3], [*keys, b""], strict=True)
    )

    values: dict[bytes, list[int]] = {}
    for key, number in zip(keys, numbers, strict=True):
        values.setdefault(key, []).append(number)
    stride = {key: max(seen) - min(seen) + 1 for key, seen in values.items()}
    strides = [stride[key] for key in keys]

    copies = 0
    with destination.open("wb") as out:
        out.write(text[: array.start(1)])
        while copies == 0 or out.tell() < megabytes * 1e6:
            shifted = tuple(number + copies * step for number, step in zip(numbers, strides, strict=True))
            out.write((b"," if copies else b"") + template % shifted)
            copies += 1
        out.write(text[array.end(1) :])
    return copies


if __name__ == "__main__":
    print(enlarge(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3])), "copies")
