"""Real inference servers on loopback, from the environments that ./dev test real installs."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path
from types import SimpleNamespace

MODELS = Path(__file__).parent / "models"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def fetch(address, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://{address}{path}", timeout=10
    ) as reply:
        return reply.read()


@contextlib.contextmanager
def serving(command, folder, ports, ready_path, **environment):
    addresses = SimpleNamespace(
        **{name: f"127.0.0.1:{port}" for name, port in zip(("http", "grpc", "metrics"), ports, strict=True)}
    )
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 120
        while True:
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            with contextlib.suppress(OSError):
                fetch(addresses.http, ready_path)
                break
            time.sleep(0.2)
        yield addresses
    finally:
        # Given time, Triton removes its shared memory.
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(timeout=20)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def triton(environment, folder):
    (packages,) = environment.glob("lib/python3*/site-packages")
    home = packages / "pytriton/tritonserver"
    backend = home / "backends/python"
    stub = backend / "triton_python_backend_stub"
    if not stub.exists():
        shutil.copy(
            home / "python_backend_stubs" / packages.parent.name.removeprefix("python") / stub.name, stub
        )
    for config in MODELS.glob("*/config.pbtxt"):
        model = folder / "models" / config.parent.name
        (model / "1").mkdir(parents=True)
        shutil.copy(config, model)
        code = config.with_name("model.py")
        shutil.copy(code if code.exists() else MODELS / "echo.py", model / "1/model.py")

    ports = free_ports(3)
    command = [
        home / "bin/tritonserver",
        "--model-repository=models",
        f"--backend-directory={home / 'backends'}",
        f"--cache-directory={home / 'caches'}",
        "--cache-config=local,size=1048576",
        "--exit-timeout-secs=1",
        "--model-control-mode=explicit",
        "--load-model=*",
    ]
    for name, port in zip(("http", "grpc", "metrics"), ports, strict=True):
        command += [f"--{name}-address=127.0.0.1", f"--{name}-port={port}"]
    return serving(
        command,
        folder,
        ports,
        "/v2/health/ready",
        PYTHONPATH=str(packages),
        PATH=f"{environment / 'bin'}:{os.environ['PATH']}",
    )


def mlserver(environment, folder):
    ports = free_ports(3)
    settings = dict(zip(("http_port", "grpc_port", "metrics_port"), ports, strict=True))
    (folder / "settings.json").write_text(
        json.dumps(settings | {"host": "127.0.0.1", "parallel_workers": 0, "debug": False})
    )
    for name, inputs in ("described", [{"name": "x", "datatype": "FP32", "shape": [-1, 4]}]), ("bare", []):
        (folder / name).mkdir()
        shutil.copy(MODELS / "mlserver_echo.py", folder / name)
        model = {"name": name, "implementation": "mlserver_echo.Echo", "inputs": inputs}
        (folder / name / "model-settings.json").write_text(json.dumps(model))
    return serving([environment / "bin/mlserver", "start", "."], folder, ports, "/v2/models/described/ready")
