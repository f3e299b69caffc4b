"""Made-up profiles of a given size, laid out as their producers write them.

Each writer returns how many records its file holds: spans, samples, layers, or the rows of Nsight Compute.
"""

import json
import random
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count, islice
from pathlib import Path

from tile import varint

KERNELS = [
    f"void at::native::vectorized_elementwise_kernel<4, at::native::Functor{n}<float>, "
    f"std::array<char*, 3ul> >(int, at::native::Functor{n}<float>, std::array<char*, 3ul>)"
    for n in range(60)
]
EPOCH_NS = 7 * 10**14
DISTINCT_STACKS = 20_000

Writer = Callable[[Path, int], int]


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fill(path: Path, size: int, head: bytes, records: Iterator[bytes], tail: bytes = b"") -> int:
    with path.open("wb") as file:
        written, total = file.write(head), 0
        while written < size:
            written += file.write(next(records))
            total += 1
        file.write(tail)
    return total


def launches() -> Iterator[tuple[int, int, int]]:
    """The number of each, and its kernel's start and end. Its call ends 5 us before the start."""
    for n in count(1):
        start = EPOCH_NS + n * 50_000
        yield n, start, start + 10_000 + n * 7919 % 30_000


def rocprof_csv(path: Path, size: int) -> int:
    head = (
        "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id "
        "Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count "
        "Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z"
    )
    rows = (
        f'"KERNEL_DISPATCH","Agent 2",1,0,4141,{n},{n % 60},"{KERNELS[n % 60]}",{n},{start},{end},'
        f"0,0,12,4,32,256,1,1,65536,1,1\n".encode()
        for n, start, end in launches()
    )
    return fill(path, size, ('"' + head.replace(" ", '","') + '"\n').encode(), rows)


def rocprof_json(path: Path, size: int) -> int:
    symbols = json.dumps([{"kernel_id": n, "formatted_kernel_name": name} for n, name in enumerate(KERNELS)])
    head = f'{{"rocprofiler-sdk-tool":[{{"kernel_symbols":{symbols},"buffer_records":{{"kernel_dispatch":['
    records = (
        f'{"," * (n > 1)}{{"size":184,"kind":11,"operation":2,"thread_id":4141,'
        f'"correlation_id":{{"internal":{n},"external":0}},"start_timestamp":{start},"end_timestamp":{end},'
        '"dispatch_info":{"size":72,"agent_id":{"handle":9},"queue_id":{"handle":1},'
        f'"kernel_id":{n % 60},"dispatch_id":{n},"private_segment_size":0,"group_segment_size":0,'
        '"workgroup_size":{"x":256,"y":1,"z":1},"grid_size":{"x":65536,"y":1,"z":1}},'
        '"stream_id":{"handle":0}}'.encode()
        for n, start, end in launches()
    )
    return fill(path, size, head.encode(), records, b"]}}]}")


def rocprof_perfetto(path: Path, size: int) -> int:
    notes = [b"begin_ns", b"end_ns", b"delta_ns", b"kind", b"corr_id", b"agent", b"queue", b"tid"]
    tables = {
        1: [b"hip_api", b"kernel_dispatch"],
        2: [b"hipLaunchKernel", *map(str.encode, KERNELS)],
        3: notes,
    }
    interned = b"".join(
        field(table, field(1, n) + field(2, text))
        for table, texts in tables.items()
        for n, text in enumerate(texts, 1)
    )
    sequence = field(10, 2) + field(13, 2)
    constant = b"".join(
        field(4, field(1, n) + field(3, value)) for n, value in ((4, 11), (6, 2), (7, 1), (8, 41))
    )

    def one(track: int, name: int, n: int, start: int, end: int) -> bytes:
        values = (1, start), (2, end), (3, end - start), (5, n)
        varying = b"".join(field(4, field(1, key) + field(3, value)) for key, value in values)
        begin = field(9, 1) + field(11, track) + field(3, track) + field(10, name) + varying + constant
        finish = field(9, 2) + field(11, track)
        return field(1, field(8, start) + field(11, begin) + sequence) + field(
            1, field(8, end) + field(11, finish) + sequence
        )

    pairs = (
        one(1, 1, n, start - 9000, start - 5000) + one(2, 2 + n % 60, n, start, end)
        for n, start, end in launches()
    )
    return 2 * fill(path, size, field(1, field(10, 2) + field(13, 1) + field(12, interned)), pairs)


def database(path: Path, tables: dict[str, tuple[str, str]], rows: int) -> None:
    """Each table is its columns, and a query of their values from the launches n(i, a, b)."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TEMP TABLE n (i, a, b)")
        connection.executemany("INSERT INTO n VALUES (?, ?, ?)", islice(launches(), rows))
        connection.execute("CREATE TEMP TABLE names (name)")
        connection.executemany(
            "INSERT INTO names VALUES (?)", [(name,) for name in ["hipLaunchKernel", *KERNELS]]
        )
        for name, (columns, query) in tables.items():
            connection.execute(f"CREATE TABLE rocpd_{name} (id INTEGER PRIMARY KEY, {columns})")
            connection.execute(f"INSERT INTO rocpd_{name} ({columns}) SELECT {query}")
        connection.commit()


def rocpd(path: Path, size: int) -> int:
    rows, guid = size // 320, "'0000a1b2-c3d4-75e6-8f70-0123456789ab'"
    tables = {
        "metadata": ("tag, value", "'schema_version', '3'"),
        "string": (
            "string",
            "'hipLaunchKernel' UNION ALL VALUES ('HIP_RUNTIME_API_EXT'), ('KERNEL_DISPATCH')",
        ),
        "info_kernel_symbol": ("display_name", "name FROM names LIMIT 60 OFFSET 1"),
        "event": (
            "guid, category_id, stack_id, parent_stack_id, correlation_id, call_stack, line_info, extdata",
            f"{guid}, 2 + column1, i, 0, 0, '{{}}', '{{}}', '{{}}' FROM (VALUES (0), (1)) CROSS JOIN n",
        ),
        "region": (
            "guid, nid, pid, tid, start, end, name_id, event_id, extdata",
            f"{guid}, 123456789, 4140, 4141, a - 9000, a - 5000, 1, i, '{{}}' FROM n",
        ),
        "kernel_dispatch": (
            "guid, nid, pid, tid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, end, "
            "workgroup_size_x, grid_size_x, event_id, extdata",
            f"{guid}, 123456789, 4140, 4141, 2, 1 + i % 60, i, 1, 0, a, b, 256, 65536, "
            f"{rows} + i, '{{}}' FROM n",
        ),
    }
    database(path, tables, rows)
    return 2 * rows


def rpd(path: Path, size: int) -> int:
    rows = size // 125
    tables = {
        "string": ("string", "name FROM names"),
        "api": ("pid, tid, start, end, apiName_id, args_id", "4140, 4141, a - 9000, a - 5000, 1, 0 FROM n"),
        "op": (
            "gpuId, queueId, sequenceId, completionSignal, start, end, description_id, opType_id",
            "2, 0, 0, '', a, b, 2 + i % 60, 1 FROM n",
        ),
        "api_ops": ("api_id, op_id", "i, i FROM n"),
        "kernelapi": (
            "stream, gridX, workgroupX, kernelName_id",
            "'0x55d0c8a4f2a0', 65536, 256, 2 + i % 60 FROM n",
        ),
    }
    database(path, tables, rows)
    return 2 * rows


def ncu(path: Path, size: int) -> int:
    head = "ID,Process ID,Process Name,Host Name,Kernel Name,Context,Stream,Section Name,"
    head += "Metric Name,Metric Unit,Metric Value"
    rows = (
        f'"{n}","4140","python","127.0.0.1","{KERNELS[n % 60]}","1","7","Command line profiler metrics",'
        f'"gpu__time_duration.sum","ns","{end - start:,}"\n'.encode()
        for n, start, end in launches()
    )
    return fill(path, size, ('"' + head.replace(",", '","') + '"\n').encode(), rows)


def trtexec(path: Path, size: int) -> int:
    """No engine has so many layers, so this is one of 2,000, profiled again and again."""
    draw = random.Random(0).random
    names = [f"/model/layer.{n}/conv/Conv + PWN(/model/layer.{n}/act/Sigmoid, Mul)" for n in range(2000)]

    def profile() -> bytes:
        rows = "".join(
            f', {{ "name" : "{name}", "timeMs" : {ms * 500:g}, "averageMs" : {ms:g}, '
            f'"medianMs" : {ms * 0.99:g}, "percentage" : {ms:g} }}\n'
            for name in names
            for ms in [draw() / 10]
        )
        return f'[\n  {{ "count" : 500 }}\n{rows}]\n'.encode()

    return len(names) * fill(path, size, b"", (profile() for _ in count()))


def stacks() -> list[list[int]]:
    """Of 2,000 functions, outermost first and 10 to 30 deep. Each shares a start with an earlier one."""
    draw = random.Random(1)
    found = [list(range(10))]
    while len(found) < DISTINCT_STACKS:
        start = draw.choice(found)[: draw.randrange(9, 28)]
        found.append(start + [draw.randrange(2000) for _ in range(draw.randrange(1, 4))])
    return found


def samples(encode: Callable[[list[int]], bytes]) -> Iterator[bytes]:
    draw, encoded = random.Random(2), [encode(stack) for stack in stacks()]
    while True:
        yield from draw.choices(encoded, k=1000)


def folded(path: Path, size: int) -> int:
    def line(stack: list[int]) -> bytes:
        return (";".join(f"function_{n} (package/module_{n % 90}.py:{n})" for n in stack) + " 1\n").encode()

    return fill(path, size, b"", samples(line))


def speedscope(path: Path, size: int) -> int:
    head = b'{"$schema":"https://www.speedscope.app/file-format-schema.json","profiles":[{"unit":"seconds","samples":[[]'
    total = 1 + fill(
        path, size * 14 // 15, head, samples(lambda stack: f",{stack}".replace(" ", "").encode())
    )
    frames = json.dumps([{"name": f"function_{n}", "file": f"module_{n % 90}.py"} for n in range(2000)])
    with path.open("a") as file:
        file.write(f'],"weights":[{",".join(["0.01"] * total)}]}}],"shared":{{"frames":{frames}}}}}')
    return total


def pprof(path: Path, size: int) -> int:
    def sample(stack: list[int]) -> bytes:
        return field(2, field(1, b"".join(varint(n + 1) for n in reversed(stack))) + field(2, 10**7))

    tail = b"".join(
        field(4, field(1, n) + field(4, field(1, n))) + field(5, field(1, n) + field(2, n + 2))
        for n in range(1, 2001)
    )
    texts = ["", "cpu", "nanoseconds", *(f"function_{n}" for n in range(2000))]
    tail += b"".join(field(6, text.encode()) for text in texts)
    return fill(path, size, field(1, field(1, 1) + field(2, 2)), samples(sample), tail)


WRITERS: list[Writer] = [
    rocprof_csv,
    rocprof_json,
    rocprof_perfetto,
    rocpd,
    rpd,
    ncu,
    trtexec,
    folded,
    speedscope,
    pprof,
]
