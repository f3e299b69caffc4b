"""Small MediaPipe logs, XPlanes and Nsight Systems exports for tests."""

import sqlite3

from protobuf import field, message

PROCESS, GPU_TASK, PACKET_QUEUED = 2, 11, 15


def call(node, start, finish, inputs=(), outputs=(), timestamp=0, thread=1, event=PROCESS):
    """Times are microseconds. A packet is its stream, or a stream and a timestamp."""

    def packets(streams):
        pairs = [stream if isinstance(stream, tuple) else (stream, timestamp) for stream in streams]
        return [message(None, None, when, stream) for stream, when in pairs]

    return message(node, timestamp, event, start, finish, packets(inputs), packets(outputs), thread)


def interval(*calls, names=(), base=0):
    return field(1, message(base, 0, list(names), None, list(calls)))


def histograms(name, total, counts, bucket=None, opened=None, latency=None):
    latencies = None if latency is None else message(latency, None, None, sum(counts))
    return field(2, message(name, opened, None, message(total, bucket, len(counts), counts), latencies))


def config(*nodes):
    return field(3, message([message(name, calculator) for name, calculator in nodes]))


def event(name, start_ns, dur_ns, display=None, shared=None, occurrences=None, **stats):
    """`shared` stats sit on the event's metadata."""
    return name, round(start_ns * 1000), round(dur_ns * 1000), display, shared or {}, occurrences, stats


def line(name, *events, id=None, timestamp_ns=0):
    return name, events, id, timestamp_ns


def plane(name, *lines, **plane_stats):
    """Text that starts with @ is written as a reference."""
    stat_ids, event_ids, metadata = {}, {}, []

    def stat_id(name):
        return stat_ids.setdefault(name, len(stat_ids) + 1)

    def stats_of(stats):
        def value_of(value):
            if isinstance(value, str):
                return field(7, stat_id(value[1:])) if value.startswith("@") else field(5, value)
            return field(2 if isinstance(value, float) else 4, value)

        return [field(1, stat_id(key)) + value_of(value) for key, value in stats.items()]

    def event_of(name, offset, duration, display, shared, occurrences, stats):
        key = name, str(shared)
        if key not in event_ids:
            number = event_ids[key] = len(event_ids) + 1
            metadata.append(message(number, message(number, name, None, display, stats_of(shared))))
        return message(
            event_ids[key], None if occurrences else offset, duration, stats_of(stats), occurrences
        )

    encoded = [
        message(index if id is None else id, title, timestamp, [event_of(*each) for each in events])
        for index, (title, events, id, timestamp) in enumerate(lines)
    ]
    own = stats_of(plane_stats)
    names = [message(number, message(number, text)) for text, number in stat_ids.items()]
    return field(1, message(1, name, encoded, metadata, names, own))


def global_id(process, thread=0):
    return 1 << 48 | process << 24 | thread


def nsys_export(path, **tables):
    """Each table is a list of rows. Text in a column of ids goes to StringIds."""
    prefixes = {"KERNEL", "MEMCPY", "MEMSET", "RUNTIME", "GRAPH_TRACE"}
    strings = {}

    def stored(column, value):
        is_id = isinstance(value, str) and column.endswith(("Name", "Id"))
        return strings.setdefault(value, 7 * len(strings) + 3) if is_id else value

    database = sqlite3.connect(path)
    for name, rows in tables.items():
        name = f"CUPTI_ACTIVITY_KIND_{name}" if name in prefixes else name
        columns = list(dict.fromkeys(column for row in rows for column in row))
        database.execute(f"CREATE TABLE {name} ({', '.join(f'[{column}]' for column in columns)})")
        values = ([stored(column, row.get(column)) for column in columns] for row in rows)
        database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", values)
    database.execute("CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT)")
    database.executemany("INSERT INTO StringIds VALUES (?, ?)", [(id, text) for text, id in strings.items()])
    database.commit()
    database.close()
    return path


def gpu_work(start, end, correlation, process=1, device=0, stream=7, **columns):
    place = {"deviceId": device, "streamId": stream, "globalPid": global_id(process)}
    return {"start": start, "end": end, "correlationId": correlation, **place, **columns}


def api_call(name, start, end, correlation=None, process=1, thread=1, kind=0):
    place = {"globalTid": global_id(process, thread), "eventClass": kind}
    return {"start": start, "end": end, "nameId": name, "correlationId": correlation, **place}


def nvtx(text, start, end, kind=59, process=1, thread=1, domain=0, **columns):
    place = {"globalTid": global_id(process, thread), "domainId": domain}
    return {"start": start, "end": end, "eventType": kind, "text": text, **place, **columns}
