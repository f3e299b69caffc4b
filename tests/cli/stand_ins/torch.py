"""As much of PyTorch as the recorder touches. tests/real runs the real one.

`torch.work(name)` is an operator. The environment's RANK makes it a rank, and FAULT makes its profiler fail.
"""

import contextlib
import json
import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace

running = None  # the profiler
has_gradients = True
sessions = []  # the settings of each that was started


def begin(name, category="user_annotation"):
    return running, name, category, time.perf_counter_ns()


def end(handle):
    profiler, name, category, start = handle
    if profiler and profiler is running:
        span = {"ts": start / 1000, "dur": (time.perf_counter_ns() - start) / 1000}
        place = {"pid": os.getpid(), "tid": threading.get_native_id()}
        running.events.append({"ph": "X", "cat": category, "name": name, **place, **span})


def work(name, seconds=0.0):
    handle = begin(name, "cpu_op")
    time.sleep(seconds)
    end(handle)


@contextlib.contextmanager
def no_grad():
    global has_gradients
    has_gradients = False
    yield
    has_gradients = True


def is_grad_enabled():
    return has_gradients


def compile(model):
    return lambda *args: model(*args)


class Module:
    training = True
    _compiled_call_impl = None

    def __init__(self, name="aten::addmm", seconds=0.0, children=()):
        self.name, self.seconds, self.children = name, seconds, children

    def parameters(self):
        return iter([] if self.name == "resize" else ["weight"])

    def __call__(self, *args, **kwargs):
        if self._compiled_call_impl is not None:
            return self._compiled_call_impl(*args, **kwargs)
        return self._call_impl(*args, **kwargs)

    def _call_impl(self):
        work(self.name, self.seconds)
        for child in self.children:
            child()


class Optimizer:
    def __init__(self):
        if not getattr(type(self).step, "hooked", False):
            type(self).step = self.profile_hook_step(type(self).step)
            type(self).step.hooked = True

    @staticmethod
    def profile_hook_step(step):
        return lambda optimizer: step(optimizer)


class SGD(Optimizer):
    def step(self):
        work("aten::add_")


class CUDAGraph:
    is_capturing = False

    def capture_begin(self):
        CUDAGraph.is_capturing = True

    def capture_end(self):
        CUDAGraph.is_capturing = False

    def replay(self):
        work("cudaGraphLaunch")


class Kineto:
    def __init__(self):
        self.events = []
        self.kineto_results = SimpleNamespace(events=lambda: self.events)

    def _prepare_trace(self):
        global running
        assert running is None, "two profilers at once"
        running = self

    def export_chrome_trace(self, path):
        job = {"distributedInfo": {"rank": distributed.get_rank()}} if distributed.is_initialized() else {}
        Path(path).write_text(json.dumps({"schemaVersion": 1, **job, "traceEvents": self.events}))


class Profile:
    def __init__(self, **settings):
        self.profiler, self.settings = Kineto(), settings

    def start(self):
        self.prepare_trace()

    def start_trace(self):
        pass

    def prepare_trace(self):
        if os.environ.get("FAULT") == "start":
            raise RuntimeError("no profiler today")
        sessions.append(self.settings)
        self.profiler._prepare_trace()

    def stop(self):
        global running
        running = None

    def export_chrome_trace(self, path):
        if os.environ.get("FAULT") == "export":
            raise OSError("the disk is full")
        self.profiler.export_chrome_trace(path)


nn = SimpleNamespace(Module=Module)
optim = SimpleNamespace(Optimizer=Optimizer, SGD=SGD)
utils = SimpleNamespace(data=SimpleNamespace(get_worker_info=lambda: None))
cuda = SimpleNamespace(
    is_initialized=lambda: CUDAGraph.is_capturing,
    is_available=bool,
    is_current_stream_capturing=lambda: CUDAGraph.is_capturing,
    CUDAGraph=CUDAGraph,
)
distributed = SimpleNamespace(
    is_available=lambda: True,
    is_initialized=lambda: "RANK" in os.environ,
    get_rank=lambda: int(os.environ["RANK"]),
)
profiler = SimpleNamespace(
    profile=Profile,
    ProfilerActivity=SimpleNamespace(CPU="CPU", CUDA="CUDA"),
    supported_activities=lambda: {"CPU", "CUDA"},
)
autograd = SimpleNamespace(
    profiler=SimpleNamespace(profile=Kineto, emit_nvtx=object, record_function=type("Range", (), {})),
    _profiler_enabled=lambda: running is not None,
    _record_function_with_args_enter=begin,
    _record_function_with_args_exit=end,
)
_C = SimpleNamespace(
    _dynamo=SimpleNamespace(eval_frame=SimpleNamespace(set_eval_frame=lambda callback: None)),
    _profiler=SimpleNamespace(_ExperimentalConfig=dict),
    _is_tracing=bool,
)
