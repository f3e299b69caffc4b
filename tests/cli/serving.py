"""A scripted KServe model, and an HTTP server for it. Both record what they receive."""

import contextlib
import json
import socket
import ssl
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

# What the statistics charge each request, in microseconds.
STAGES = {"success": 4000, "queue": 1000, "compute_input": 200, "compute_infer": 2000, "compute_output": 300}
METRICS = """# TYPE nv_gpu_utilization gauge
nv_gpu_utilization{gpu_uuid="GPU-b",extra="x,}"} 0.25
nv_gpu_utilization{gpu_uuid="GPU-a"} 0.5
nv_gpu_power_usage{gpu_uuid="GPU-a"} 32.09
nv_gpu_memory_used_bytes{gpu_uuid="GPU-a"} 1.6e+10
nv_gpu_memory_total_bytes{gpu_uuid="GPU-a"} 16944988160.000000
"""


class Model:
    """Returns each INPUTn as OUTPUTn. `script` turns a request into a delay in seconds, or a fault."""

    def __init__(self, inputs=None, script=lambda request: 0, config=None, is_triton=True, steps=()):
        self.inputs = {"INPUT0": ("INT32", [-1, 2])} if inputs is None else inputs
        self.script, self.is_triton, self.steps = script, is_triton, steps
        self.config = {"max_batch_size": 8} | (config or {})
        self.extensions = ["statistics", "binary_tensor_data"] if is_triton else []
        self.requests, self.regions = [], {}
        self.successes = self.in_flight = self.most_in_flight = 0
        self.lock, self.ended = threading.Lock(), threading.Event()

    def tensors(self, prefix):
        return [
            {"name": name.replace("INPUT", prefix), "datatype": datatype, "shape": shape}
            for name, (datatype, shape) in self.inputs.items()
        ]

    def config_of(self, name):
        if name != "m":
            return {}
        steps = [{"model_name": step, "model_version": -1} for step in self.steps]
        return self.config | ({"ensemble_scheduling": {"step": steps}} if steps else {})

    def statistics(self):
        def entry(name, count):
            stages = {stage: {"count": count, "ns": count * us * 1000} for stage, us in STAGES.items()}
            if "response_cache" in self.config:
                stages["cache_hit"] = {"count": count, "ns": count * 7000}
            return {
                "name": name,
                "version": "3",
                "inference_count": count,
                "execution_count": count,
                "inference_stats": stages,
            }

        count = self.successes + 1000
        return [entry("m", count), entry("first", count), entry("second", 2 * count)]

    def take(self, **fields):
        """Records the request and waits as the script says. Returns a fault's name, or None."""
        with self.lock:
            request = SimpleNamespace(number=len(self.requests) + 1, at=time.monotonic(), **fields)
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            request.in_flight = self.in_flight
        action = self.script(request)
        if action == "hang" or not isinstance(action, str):
            self.ended.wait(None if action == "hang" else action)
        with self.lock:
            self.in_flight -= 1
            self.successes += not isinstance(action, str)
        return action if isinstance(action, str) else None

    def wait_for(self, count):
        deadline = time.monotonic() + 60
        while len(self.requests) < count:
            assert time.monotonic() < deadline
            time.sleep(0.01)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, body, status=200, binary=None):
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
        head = f"HTTP/1.1 {status} X\r\nContent-Length: {len(body) + len(binary or b'')}\r\n"
        head += "Connection: close\r\n" if self.close_connection else ""
        head += f"Inference-Header-Content-Length: {len(body)}\r\n" if binary is not None else ""
        self.wfile.write(head.encode() + b"\r\n" + body + (binary or b""))

    def do_GET(self):
        model, words = self.server.model, self.path.split("/")
        if self.path == "/metrics":
            self.reply(METRICS)
        elif self.path == "/v2":
            self.reply({"extensions": model.extensions})
        elif words[-1] == "stats" and model.is_triton:
            self.reply({"model_stats": model.statistics()})
        elif words[-1] == "config" and model.is_triton:
            self.reply({"name": words[3]} | model.config_of(words[3]))
        elif words[3:4] == ["m"] and words[-1] != "config":
            self.reply({"name": "m", "inputs": model.tensors("INPUT"), "outputs": model.tensors("OUTPUT")})
        else:
            self.reply({"error": "no such thing"}, 404)

    def do_POST(self):
        model, body = self.server.model, self.rfile.read(int(self.headers["Content-Length"]))
        size = int(self.headers.get("Inference-Header-Content-Length", len(body)))
        if size < len(body) and not model.is_triton:
            self.reply({"error": "not JSON"}, 422)
            return
        request, binary, inputs = json.loads(body[:size]), body[size:], {}
        for tensor in request["inputs"]:
            size = tensor.get("parameters", {}).get("binary_data_size", 0)
            inputs[tensor["name"]] = (tensor["datatype"], tensor["shape"], tensor.get("data", binary[:size]))
            binary = binary[size:]
        assert not binary
        fault = model.take(
            inputs=inputs,
            parameters=request.get("parameters", {}),
            path=self.path,
            headers={name.lower(): value for name, value in self.headers.items()},
        )
        if fault:
            self.fail(fault)
            return
        outputs = [
            {"name": name.replace("IN", "OUT"), "datatype": datatype, "shape": shape}
            | ({"data": data} if isinstance(data, list) else {"parameters": {"binary_data_size": len(data)}})
            for name, (datatype, shape, data) in inputs.items()
        ]
        raw = [data for _, _, data in inputs.values() if isinstance(data, bytes)]
        self.reply({"outputs": outputs}, binary=b"".join(raw) if raw else None)

    def fail(self, fault):
        if fault == "error":
            self.reply({"error": f"busy \x1b[31m {self.headers.get('token', '')}"}, 503)
            return
        if fault == "escaped":
            self.reply(json.dumps({"message": self.headers["token"]}).replace("/", "\\/"), 401)
            return
        self.close_connection = True
        if fault == "malformed":
            self.wfile.write(b"what is this\r\n\r\n")
        elif fault == "excuse":
            self.reply({"error": "model failed"})
        elif fault == "short":
            self.reply(
                {"outputs": [{"name": "OUTPUT0", "parameters": {"binary_data_size": 8}}]}, binary=b"1234"
            )
        elif fault == "page":
            self.reply("<html>Please log in</html>")
        elif fault == "endless":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            while not self.server.model.ended.wait(0.001):
                self.wfile.write(b"10000\r\n" + b" " * 0x10000 + b"\r\n")
        elif fault == "huge":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n{")
        else:
            if fault == "die":
                with contextlib.suppress(OSError):
                    self.server.socket.shutdown(socket.SHUT_RDWR)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *_):
        """A client that hangs up is part of most scripts."""


@contextlib.contextmanager
def serve_http(model, certificates=None, wants_client=False):
    """Gives the arguments that lead laptime to the model."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.model = model
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
            if wants_client:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(certificates / "client.pem")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield ["-m", "m", "-u", f"{'https://' if certificates else ''}127.0.0.1:{server.server_port}"]
        finally:
            model.ended.set()
            server.shutdown()
