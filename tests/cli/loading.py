"""What the tests of `laptime load` share."""

import csv
import struct
import subprocess

import pytest
from serving import serve_http
from serving_grpc import serve_grpc

MS = 1_000_000
QUICK = ("-p", "100", "-s", "1e9")
SEQUENCES = {"sequence_batching": {}}

on_both = pytest.mark.parametrize("serve", [serve_http, serve_grpc], ids=["http", "grpc"])


def load(laptime, model, *arguments, serve=serve_http, **options):
    with serve(model) as server:
        return laptime.run("load", *server, *arguments, **options)


def levels(laptime, model, *arguments, serve=serve_http, **options):
    with serve(model) as server:
        return laptime.tables("load", *server, *arguments, **options)["levels"]


def start(laptime, *arguments):
    command = [laptime.program, "load", *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=laptime.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def int32(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def strings(*texts):
    return b"".join(struct.pack("<I", len(text)) + text for text in texts)
