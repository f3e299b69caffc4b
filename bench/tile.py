"""Repeat the events of an XPlane, a MediaPipe log or an Nsight Systems export, later each time, up to a size.

Usage: tile.py FORMAT SOURCE OUT MEGABYTES
"""

import gzip
import math
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

PLANE, LINE, EVENT, OFFSET, DURATION = 1, 3, 4, 2, 3
Field = tuple[int, int | bytes, bytes]  # number, value, and the whole field as it was


def varint(number: int) -> bytes:
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def fields(message: bytes) -> Iterator[Field]:
    at = 0

    def read_varint() -> int:
        nonlocal at
        start = at
        while message[at] & 0x80:
            at += 1
        at += 1
        return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(message[start:at]))

    while at < len(message):
        start, tag = at, read_varint()
        value: int | bytes
        if tag & 7 == 0:
            value = read_varint()
        else:
            size = read_varint() if tag & 7 == 2 else {1: 8, 5: 4}[tag & 7]
            value, at = message[at : at + size], at + size
        yield tag >> 3, value, message[start:at]


def parts(message: bytes, number: int) -> list[bytes]:
    return [value for found, value, _ in fields(message) if found == number and isinstance(value, bytes)]


def number_in(message: bytes, number: int) -> int:
    return next(
        (value for found, value, _ in fields(message) if found == number and isinstance(value, int)), 0
    )


def without(message: bytes, number: int) -> bytes:
    return b"".join(whole for found, _, whole in fields(message) if found != number)


def nested(number: int, message: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(message)) + message


def tile_xplane(space: bytes, destination: Path, size: float) -> int:
    lines = [line for plane in parts(space, PLANE) for line in parts(plane, LINE)]
    events = [event for line in lines for event in parts(line, EVENT)]
    period_ps = max(number_in(event, OFFSET) + number_in(event, DURATION) for event in events) + 10**9
    copies = math.ceil(size / sum(len(event) + 3 for event in events))

    def tile_line(line: bytes) -> bytes:
        originals = [
            (
                varint(8) + varint(number_in(event, 1)) + varint(OFFSET << 3),
                number_in(event, OFFSET),
                without(without(event, 1), OFFSET),
            )
            for event in parts(line, EVENT)
        ]
        return without(line, EVENT) + b"".join(
            nested(EVENT, head + varint(offset + copy * period_ps) + tail)
            for copy in range(copies)
            for head, offset, tail in originals
        )

    def tile_plane(plane: bytes) -> bytes:
        return b"".join(
            nested(LINE, tile_line(value)) if number == LINE and isinstance(value, bytes) else whole
            for number, value, whole in fields(plane)
        )

    planes = b"".join(nested(PLANE, tile_plane(plane)) for plane in parts(space, PLANE))
    destination.write_bytes(planes + without(space, PLANE))
    return copies


def tile_mediapipe(log: bytes, destination: Path, size: float) -> int:
    """The copies are one long run: times and timestamps move on together."""
    trace, record, times, packets, packet_times = 1, 5, (2, 4, 5), (6, 7), (1, 2, 3)
    intervals = parts(log, trace)
    records = [each for interval in intervals for each in parts(interval, record)]
    period = 1 + max(
        number_in(each, time) for each in records for time in times if number_in(each, time) < 2**62
    )

    def shift(message: list[Field], numbers: tuple[int, ...], by: int) -> bytes:
        return b"".join(
            varint(number << 3) + varint((value + by) % 2**64)
            if isinstance(value, int) and number in numbers
            else nested(number, shift(list(fields(value)), packet_times, by))
            if isinstance(value, bytes) and number in packets
            else whole
            for number, value, whole in message
        )

    parsed = [
        (without(each, record), [list(fields(one)) for one in parts(each, record)]) for each in intervals
    ]
    copies = 0
    with destination.open("wb") as out:
        while out.tell() < size:
            for head, originals in parsed:
                body = b"".join(nested(record, shift(each, times, copies * period)) for each in originals)
                out.write(nested(trace, head + body))
            out.write(without(log, trace))
            copies += 1
    return copies


def tile_nsys(export: bytes, destination: Path, size: float) -> int:
    destination.write_bytes(export)
    database = sqlite3.connect(destination, isolation_level=None)
    tables = {
        name: [row[1] for row in database.execute(f"PRAGMA table_info({name})")]
        for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        if name.startswith("CUPTI_ACTIVITY_KIND") or name in ("NVTX_EVENTS", "OSRT_API")
    }

    def largest(column: str) -> int:
        found = (
            database.execute(f"SELECT max([{column}]) FROM {name}").fetchone()[0]
            for name in tables
            if column in tables[name]
        )
        return max(filter(None, found), default=0) + 1

    strides = {"start": largest("end"), "end": largest("end"), "correlationId": largest("correlationId")}
    counts = {name: database.execute(f"SELECT max(rowid) FROM {name}").fetchone()[0] or 0 for name in tables}
    copies = 1
    while destination.stat().st_size < size:
        for name, columns in tables.items():
            shifted = (
                f"[{column}] + {copies * strides[column]}" if column in strides else f"[{column}]"
                for column in columns
            )
            database.execute(
                f"INSERT INTO {name} SELECT {', '.join(shifted)} FROM {name} WHERE rowid <= {counts[name]}"
            )
        copies += 1
    database.close()
    return copies


TILERS = {"xplane": tile_xplane, "mediapipe": tile_mediapipe, "nsys": tile_nsys}


def tile(format: str, source: Path, destination: Path, megabytes: float) -> int:
    """Returns the number of copies."""
    content = source.read_bytes()
    content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    if len(content) < megabytes * 1e6:
        return TILERS[format](content, destination, megabytes * 1e6)
    destination.write_bytes(content)
    return 1


if __name__ == "__main__":
    print(tile(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4])), "copies")
