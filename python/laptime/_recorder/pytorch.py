"""Finds the steps of a PyTorch program: updates, generate()'s tokens, CUDA graphs and outermost calls.

torch.compile must compile what it would without laptime. PyTorch's own global hooks change its guards, so
they are not used. The wrappers here instead keep three rules:

- While Dynamo traces one, it only calls what it wraps, and reads no state that could change.
- Dynamo is told not to compile a wrapper's own frame.
- The recorder is called through `unseen`, with Dynamo's hook for new frames off.
"""

from __future__ import annotations

import functools
import sys
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from time import perf_counter_ns
from types import FunctionType
from typing import Any

from . import imports
from .job import Job
from .pytorch_modules import ModuleCalls
from .pytorch_modules import thread as calls
from .pytorch_profiler import TorchProfiler
from .recorder import Recorder
from .sources import Kind, Source

Function = Callable[..., Any]

# Where there is an optimizer, calls are taken for parts of its step until this many have gone without one.
MOST_CALLS_IN_UPDATE = 256
CALLS_OF_ONE_THREAD = 20

hooks: Hooks | None = None


def attach(torch: Any, job: Job) -> Recorder:
    global hooks
    if hooks:
        hooks.serve(job)
    else:
        hooks = Hooks(torch, job)
    return hooks.recorder


def has_parameters(callee: Any) -> bool:
    return hasattr(callee, "parameters") and next(callee.parameters(), None) is not None


class Thread(threading.local):
    """What a thread is inside of."""

    is_in_update = False
    captured_graph: object = None
    generation: Generation | None = None


class Generation:
    """One call of generate(). A token's step runs from one call of the model to the next."""

    def __init__(self, model: object) -> None:
        self.model = model
        self.token: tuple[Source, int] | None = None  # the one under way


class Hooks:
    """The wrappers, which are put in place once in a process. They call the latest recorder."""

    def __init__(self, torch: Any, job: Job) -> None:
        self.torch = torch
        self.thread = Thread()
        self.is_tracing = getattr(getattr(torch, "compiler", None), "is_dynamo_compiling", None) or bool
        self.set_eval_frame = torch._C._dynamo.eval_frame.set_eval_frame
        self.has_compiled = self.has_optimizer = self.has_generated = False
        self.modules = ModuleCalls(torch.nn.Module, self.is_tracing, self.call_outermost, not job.is_block)
        self.graphs_with_update: weakref.WeakSet[object] = weakref.WeakSet()
        self.serve(job)
        self.hook_graphs(torch.cuda.CUDAGraph)
        self.hook_optimizers(torch.optim.Optimizer)
        self.hook_compile()
        self.hook_own_profilers(torch.autograd)
        imports.after("torch._dynamo.eval_frame", self.hide_from_dynamo)
        imports.after("transformers.generation.utils", self.hook_generate)

    def serve(self, job: Job) -> None:
        self.profiler = TorchProfiler(self.torch, self.modules.wake, lambda: self.has_optimizer)
        self.recorder = Recorder(self.profiler, job, self.modules.remove)
        self.calls_since_update = self.calls_on_thread = self.last_thread = 0
        self.modules.install()
        if job.is_block and job.stacks:
            self.modules.stay_awake()

    def hide_from_dynamo(self, eval_frame: Any) -> None:
        samples = [wrap(len) for wrap in (self.wrap_step, self.wrap_compiled, self.wrap_generate)]
        for function in (*samples, Hooks.unseen, Hooks.call_outermost):
            eval_frame.skip_code(function.__code__)
        eval_frame.skip_code(self.modules.code)

    def unseen(self, method: Function, *arguments: Any) -> Any:
        callback = self.set_eval_frame(None)
        try:
            return method(*arguments)
        except Exception as error:
            self.recorder.give_up(f"the recording of PyTorch failed: {error!r}")
        finally:
            self.set_eval_frame(callback)

    # Modules and compiled functions.

    def wrap_compiled(self, compiled: Function) -> Function:
        @functools.wraps(compiled)
        def call(*args: Any, **kwargs: Any) -> Any:
            if self.is_tracing() or calls.is_in_call:
                return compiled(*args, **kwargs)
            return self.call_outermost(compiled, compiled, args, kwargs)

        return call

    def hook_compile(self) -> None:
        original = self.torch.compile

        @functools.wraps(original)
        def compile(*args: Any, **kwargs: Any) -> Any:
            self.has_compiled = True
            self.modules.stay_awake()
            compiled = original(*args, **kwargs)
            # Without a function it returns a decorator, which comes back here.
            is_function = isinstance(compiled, FunctionType) and (args[:1] or (kwargs.get("model"),))[0]
            return self.wrap_compiled(compiled) if is_function else compiled

        self.torch.compile = compile

    def call_outermost(self, callee: Any, function: Function, args: Any, kwargs: Any) -> Any:
        call = self.unseen(self.enter_call, callee)
        calls.is_in_call = True
        try:
            return function(*args, **kwargs)
        finally:
            calls.is_in_call = False
            if call:
                self.unseen(*call)

    def leave_between_polls(self, source: Source, start_ns: int) -> None:
        self.modules.wake()
        self.recorder.count_between_polls(source, start_ns)

    def leave_call(self, callee: Any, source: Source, start_ns: int) -> None:
        recorder = self.recorder
        self.modules.wake()
        if recorder.is_on:
            recorder.leave(source, start_ns)
        # After a model, only an optimizer or generate() could give better steps. After a transform, a model.
        is_final = source is recorder.election.leader and not recorder.is_watching
        if is_final and not recorder.job.on_signal and has_parameters(callee):
            self.modules.rest()

    def makes_all_calls(self) -> bool:
        return self.calls_on_thread > CALLS_OF_ONE_THREAD and threading.get_ident() == self.last_thread

    def rest_during_call(self) -> None:
        """Another thread's calls would go unseen meanwhile, so it is done only while one thread makes all."""
        thread = threading.get_ident()
        self.calls_on_thread = self.calls_on_thread + 1 if thread == self.last_thread else 0
        self.last_thread = thread
        if self.makes_all_calls() and not self.recorder.is_watching:
            self.modules.rest()

    def enter_call(self, callee: Any) -> tuple[Any, ...] | None:
        """Returns the method to call afterwards, and its arguments."""
        recorder, torch = self.recorder, self.torch
        leader = recorder.election.leader
        has_better_steps = leader and leader.kind > (Kind.TOKEN if self.thread.generation else Kind.CALL)
        if not recorder.is_on or (has_better_steps and not recorder.session):
            self.modules.rest()
            return None
        source = recorder.election.sources.get(id(callee))
        is_lone_step = not (self.has_optimizer or self.thread.generation) and self.makes_all_calls()
        # While the wrapper rests, no other thread's call can start a profiler that this one would outlast.
        if source and is_lone_step and recorder.is_between_polls(source) and self.modules.rest():
            return self.leave_between_polls, source, perf_counter_ns()
        if not self.is_real_work():
            return None
        recorder.begin(self.has_compiled)
        if self.thread.generation:
            self.enter_token(self.thread.generation, callee)
            return None
        has_gradients = torch.is_grad_enabled()
        # In a notebook the optimizer may be left over from an earlier cell.
        may_train = has_gradients and (not recorder.job.is_block or getattr(callee, "training", True))
        if self.has_optimizer and (may_train or self.profiler.rank() is not None):
            self.calls_since_update += 1
            if self.calls_since_update <= MOST_CALLS_IN_UPDATE:
                recorder.begin_first_update()
                return None
        if not source:
            # Training without an optimizer goes on after the call, with the backward pass.
            is_loop = has_gradients and getattr(callee, "training", False)
            name = getattr(callee, "__name__", None) or type(getattr(callee, "_orig_mod", callee)).__name__
            source = recorder.election.add(id(callee), Source(Kind.CALL, f"a call of {name}", is_loop))
        start_ns = recorder.enter(source)
        self.rest_during_call()
        return self.leave_call, callee, source, start_ns

    def is_real_work(self) -> bool:
        """Not a data loader's worker, and not a call that builds a graph."""
        torch = self.torch
        if torch.utils.data.get_worker_info():
            self.recorder.is_on = False
            return False
        is_exporting = getattr(getattr(torch, "compiler", None), "is_compiling", bool)()
        # Stopping the profiler waits for the device, which would break a CUDA graph's capture.
        is_capturing = torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
        return not (is_exporting or is_capturing or torch._C._is_tracing())

    # Optimizers.

    def wrap_step(self, original: Function) -> Function:
        """It goes around the optimizer's own annotation, so that a step's mark can end after that."""

        @functools.wraps(original)
        def step(*args: Any, **kwargs: Any) -> Any:
            if self.is_tracing() or self.thread.is_in_update or not self.recorder.is_on:
                return original(*args, **kwargs)
            self.thread.is_in_update = True
            try:
                result = original(*args, **kwargs)
            finally:
                self.thread.is_in_update = False
            self.unseen(self.count_update, args[0])
            return result

        return step

    def hook_optimizers(self, base: Any) -> None:
        annotate, initialise = base.profile_hook_step, base.__init__

        @functools.wraps(initialise)
        def initialise_and_expect(*args: Any, **kwargs: Any) -> None:
            initialise(*args, **kwargs)
            if not self.is_tracing():
                self.has_optimizer = self.recorder.expects_updates = True

        base.__init__ = initialise_and_expect
        base.profile_hook_step = staticmethod(lambda step: self.wrap_step(annotate(step)))
        # In a notebook, some classes are in use already.
        classes = [base]
        for each in classes:
            classes += [sub for sub in each.__subclasses__() if sub not in classes]
            if getattr(vars(each).get("step"), "hooked", False):
                each.step = self.wrap_step(each.step)
                self.has_optimizer = True

    def count_update(self, optimizer: object) -> None:
        recorder = self.recorder
        if self.thread.captured_graph is not None:
            self.graphs_with_update.add(self.thread.captured_graph)
        source = recorder.election.sources.get(id(optimizer))
        if (
            source
            and source is recorder.election.leader
            and not (recorder.is_watching or recorder.job.on_signal)
        ):
            source.calls += 1
            return
        if source and recorder.is_between_polls(source):
            recorder.count_between_polls(source, None)
            return
        if not recorder.is_on or not self.is_real_work():
            return
        self.calls_since_update = 0
        if not source or source.kind is not Kind.UPDATE:
            name = f"an update by {type(optimizer).__name__}"
            source = recorder.election.add(id(optimizer), Source(Kind.UPDATE, name, is_loop=True))
        recorder.leave(source, recorder.enter(source))
        if not recorder.has_begun:
            recorder.begin()
            recorder.begin_step()

    # CUDA graphs. A loop that replays one may call no module and no optimizer.

    def hook_graphs(self, kind: Any) -> None:
        begin, end, replay = kind.capture_begin, kind.capture_end, kind.replay

        @functools.wraps(begin)
        def capture_begin(graph: object, *args: Any, **kwargs: Any) -> None:
            begin(graph, *args, **kwargs)
            self.thread.captured_graph = graph

        @functools.wraps(end)
        def capture_end(graph: object) -> None:
            self.thread.captured_graph = None
            end(graph)

        @functools.wraps(replay)
        def replay_and_count(graph: object) -> None:
            # torch.compile and make_graphed_callables replay parts of a step.
            is_part = sys._getframe(1).f_globals.get("__name__", "").startswith("torch.")
            call = None if is_part else self.unseen(self.enter_replay, graph)
            try:
                replay(graph)
            finally:
                if call and self.recorder.is_on:
                    self.unseen(self.recorder.leave, *call)

        kind.capture_begin, kind.capture_end, kind.replay = capture_begin, capture_end, replay_and_count

    def enter_replay(self, graph: object) -> tuple[Source, int] | None:
        recorder = self.recorder
        if not recorder.is_on or calls.is_in_call or self.thread.generation:
            return None
        kind = Kind.REPLAYED_UPDATE if graph in self.graphs_with_update else Kind.REPLAY
        election, key = recorder.election, (kind, id(graph))
        is_loop = kind is Kind.REPLAYED_UPDATE or not recorder.job.on_signal
        source = election.sources.get(key) or election.add(
            key, Source(kind, "a replay of a CUDA graph", is_loop)
        )
        recorder.begin()
        return source, recorder.enter(source)

    # Hugging Face's generate().

    def wrap_generate(self, original: Function) -> Function:
        @functools.wraps(original)
        def generate(model: Any, /, *args: Any, **kwargs: Any) -> Any:
            if self.is_tracing() or calls.is_in_call or self.thread.generation:
                return original(model, *args, **kwargs)
            self.thread.generation = generation = self.unseen(self.begin_generation, model)
            try:
                return original(model, *args, **kwargs)
            finally:
                self.thread.generation = None
                self.unseen(self.leave_token, generation)

        return generate

    def begin_generation(self, model: object) -> Generation:
        if self.recorder.is_watching or self.recorder.job.on_signal or not self.has_generated:
            self.modules.wake()
        self.has_generated = True
        return Generation(model)

    def hook_generate(self, module: Any) -> None:
        module.GenerationMixin.generate = self.wrap_generate(module.GenerationMixin.generate)

    def enter_token(self, generation: Generation, callee: Any) -> None:
        # With a static cache, generate() may call a compiled form of the model's __call__.
        owner = getattr(getattr(callee, "_torchdynamo_orig_callable", None), "__self__", callee)
        if owner is not generation.model:
            return
        stage = "decode" if generation.token else "prefill"
        self.leave_token(generation)
        election, key = self.recorder.election, (Kind.TOKEN, id(owner))
        source = election.sources.get(key) or election.add(key, Source(Kind.TOKEN, "a token", is_loop=False))
        generation.token = source, self.recorder.enter(source, stage)
        if not self.recorder.is_watching and not self.recorder.job.on_signal and source.calls > 1:
            self.modules.rest()

    def leave_token(self, generation: Generation) -> None:
        if generation.token and self.recorder.is_on:
            self.recorder.leave(*generation.token)

    # The program's own profilers.

    def hook_own_profilers(self, autograd: Any) -> None:
        profile = autograd.profiler.profile
        starts = [(profile, "_prepare_trace"), (autograd.profiler.emit_nvtx, "__enter__")]
        for owner, name in starts + [(getattr(autograd.profiler, "emit_itt", None), "__enter__")]:
            if hasattr(owner, name):
                setattr(owner, name, self.wrap_profiler_start(getattr(owner, name)))
        export = profile.export_chrome_trace

        @functools.wraps(export)
        def export_and_adopt(profiler: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
            result = export(profiler, path, *args, **kwargs)
            if not self.profiler.is_calling and not self.recorder.job.is_block:
                self.recorder.adopt(Path(path))
            return result

        profile.export_chrome_trace = export_and_adopt

    def wrap_profiler_start(self, original: Function) -> Function:
        @functools.wraps(original)
        def start(profiler: Any) -> Any:
            if getattr(profiler, "enabled", True) and not self.profiler.is_calling:
                self.modules.stay_awake()
                self.recorder.step_aside()
            return original(profiler)

        return start
