"""nginx as the cheapest KServe server there is: it reads each request whole, and answers from a file."""

import contextlib
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

SERVICE = "inference.GRPCInferenceService"
# The mirror is what makes nginx read the body before it answers.
CONFIG = """daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 1024; }}
http {{
  access_log off; keepalive_requests 2000000000; open_file_cache max=16; root .;
  client_max_body_size 4m; client_body_buffer_size 1m; http2_body_preread_size 1m;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{http}; default_type application/json;
    location / {{ mirror /sink; error_page 405 =200 /answers$uri; try_files $uri.json =404; }}
    location /answers/ {{ alias ./; }}
    location /sink {{ return 204; }}
  }}
  server {{
    listen 127.0.0.1:{grpc} http2; default_type application/grpc; add_trailer grpc-status 0 always;
    location / {{ mirror /sink; error_page 405 =200 /answers$uri; }}
    location /answers/ {{ alias ./; }}
    location /sink {{ return 204; }}
  }}
}}
"""


def varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(value)) + value


def tensor(name: str, size: int) -> bytes:
    return field(1, name.encode()) + field(2, b"FP32") + field(3, varint(size))


def framed(message: bytes) -> bytes:
    return b"\0" + len(message).to_bytes(4, "big") + message


def write_answers(folder: Path) -> None:
    """The model "m" takes any number of floats as "x", and returns one as "y"."""
    x, y = ({"name": name, "datatype": "FP32", "shape": [size]} for name, size in (("x", -1), ("y", 1)))
    documents = {
        "v2": {"name": "nginx", "version": "1", "extensions": ["binary_tensor_data"]},
        "v2/models/m": {"name": "m", "versions": ["1"], "inputs": [x], "outputs": [y]},
        "v2/models/m/config": {"name": "m", "platform": "", "max_batch_size": 0},
        "v2/models/m/infer": {"model_name": "m", "outputs": [y | {"data": [1.0]}]},
    }
    messages = {
        "ServerMetadata": field(1, b"nginx"),
        "ModelMetadata": field(1, b"m") + field(4, tensor("x", -1)) + field(5, tensor("y", 1)),
        "ModelConfig": field(1, field(1, b"m")),
        "ModelInfer": field(1, b"m") + field(5, tensor("y", 1)) + field(6, bytes(4)),
    }
    files = {f"{name}.json": json.dumps(value).encode() for name, value in documents.items()}
    for name, content in (
        files | {f"{SERVICE}/{name}": framed(value) for name, value in messages.items()}
    ).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextlib.contextmanager
def serve(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the address for each protocol."""
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = {"http": first.getsockname()[1], "grpc": second.getsockname()[1]}
    write_answers(folder)
    (folder / "nginx.conf").write_text(CONFIG.format(**ports))
    with subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as server:
        try:
            while server.poll() is None and not (folder / "nginx.pid").exists():
                time.sleep(0.05)
            yield {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        finally:
            server.terminate()
