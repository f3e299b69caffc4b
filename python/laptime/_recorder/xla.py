"""Records JAX. A step runs from the end of one call of a jitted function to the end of the next."""

from __future__ import annotations

import contextlib
import functools
import operator
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import MethodType
from typing import Any

from .job import Job
from .recorder import Recorder
from .session import overwrite
from .sources import WEIGHED_CALLS, Kind, Source

hooks: Hooks | None = None


def attach(jax: Any, job: Job) -> Recorder:
    global hooks
    hooks = hooks or Hooks(jax)
    hooks.recorder = Recorder(hooks.profiler, job, wrap_globals() if job.is_block else None)
    return hooks.recorder


def wrap_globals() -> Callable[[], None]:
    """A notebook's functions were jitted before its block. Returns what puts them back."""
    names = vars(sys.modules["__main__"])
    wrapped = {name: Jitted(value) for name, value in names.items() if type(value).__name__ == "PjitFunction"}
    names.update(wrapped)
    return lambda: names.update(
        {name: value._laptime_function for name, value in wrapped.items() if names.get(name) is value}
    )


class JaxProfiler:
    framework = "JAX"
    suffix = ".xplane.pb"
    sees_all_threads = True

    def __init__(self, jax: Any) -> None:
        self.jax = jax
        self.start_trace, self.stop_trace = jax.profiler.start_trace, jax.profiler.stop_trace
        self.folder, self.is_block = Path(), False
        self.unfinished: Any = None  # a result that the device may still be working on
        self.dropped_marks: list[object] = []

    def rank(self) -> int | None:
        is_distributed = getattr(self.jax.distributed, "is_initialized", bool)()
        return self.jax.process_index() if is_distributed else None

    def is_in_use(self) -> bool:
        """Other libraries import JAX, and starting its backend takes most of a GPU's memory."""
        return bool(sys.modules["jax._src.xla_bridge"].backends_are_initialized())

    def wait(self) -> None:
        result, self.unfinished = self.unfinished, None
        # It may have been donated since. If its computation failed, the program finds out when it looks.
        with contextlib.suppress(Exception):
            if result is not None:
                with self.jax.profiler.TraceAnnotation("block_until_ready"):
                    result.block_until_ready()

    def wait_for_all(self) -> None:
        self.wait()
        for array in self.jax.live_arrays():
            with contextlib.suppress(Exception):
                array.block_until_ready()

    def start(self, job: Job) -> None:
        # A function that has only just become the step was not waited for, and may still be running.
        self.wait_for_all()
        self.folder, self.is_block = job.scratch_path(), job.is_block
        if not hasattr(self.jax.profiler, "ProfileOptions"):
            self.start_trace(str(self.folder))
            return
        options = self.jax.profiler.ProfileOptions()
        options.python_tracer_level = int(job.stacks)
        self.start_trace(str(self.folder), profiler_options=options)

    def stop(self, path: Path | None) -> None:
        self.wait()
        # A block's last work may have come from a function that is not wrapped.
        if self.is_block:
            self.wait_for_all()
        self.stop_trace()
        self.dropped_marks.clear()
        if path:
            newest_plane(self.folder).replace(path)
        shutil.rmtree(self.folder)

    def begin_mark(self, number: int, stage: str) -> object:
        mark = self.jax.profiler.StepTraceAnnotation("step", step_num=number)
        mark.__enter__()
        return mark

    def end_mark(self, mark: Any) -> None:
        mark.__exit__(None, None, None)

    def drop_mark(self, mark: object) -> bool:
        """A mark is recorded when it ends, so one that outlives the profiler is not."""
        self.dropped_marks.append(mark)
        return False

    def unmark(self, path: Path, numbers: list[int]) -> None:
        """The marks share one name for their number, so it is all of them or none."""
        overwrite(path, b"step_num", b"call_num")

    def leave_to_parent(self) -> None:
        pass


def newest_plane(folder: Path) -> Path:
    return max(folder.rglob("*.xplane.pb"), key=lambda path: path.stat().st_mtime_ns)


class Jitted:
    """Stands for a jitted function, whose type is written in C++ and takes no hook."""

    def __init__(self, function: Any) -> None:
        vars(self).update(getattr(function, "__dict__", {}))
        # jax.stages.Wrapped looks for these without asking __getattr__.
        vars(self).update(
            {name: getattr(function, name) for name in ("lower", "trace") if hasattr(function, name)}
        )
        self._laptime_function = function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        assert hooks
        return hooks.call(self._laptime_function, self._laptime_function, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._laptime_function, name)

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce_ex__(self, protocol: object) -> Any:
        return operator.getitem, ((self._laptime_function,), 0)

    def __repr__(self) -> str:
        return repr(self._laptime_function)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._laptime_function)


class Hooks:
    recorder: Recorder

    def __init__(self, jax: Any) -> None:
        self.jax = jax
        self.profiler = JaxProfiler(jax)
        self.thread = threading.local()
        jax.jit, jax.pmap = self.wrap_transform(jax.jit), self.wrap_transform(jax.pmap)
        compiled_call = jax.stages.Compiled.__call__
        jax.stages.Compiled.__call__ = lambda compiled, /, *args, **kwargs: self.call(
            compiled, compiled_call, (compiled, *args), kwargs
        )
        self.hook_own_profiler()

    def wrap_transform(self, original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def transform(*args: Any, **kwargs: Any) -> Any:
            if not args and "fun" not in kwargs:
                original(**kwargs)  # it may refuse to be a decorator
                return lambda function: transform(function, **kwargs)
            function = original(*args, **kwargs)
            # JAX's own modules that are imported late, such as jax.scipy, jit their functions too.
            is_jaxs_own = str(getattr(function, "__module__", "")).startswith("jax._src.") and not (
                hasattr(getattr(function, "__wrapped__", None), "__wrapped__")
            )
            return function if is_jaxs_own or not self.recorder.is_on else Jitted(function)

        return transform

    def call(self, callee: Any, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        recorder = self.recorder
        if not recorder.is_on or getattr(self.thread, "is_in_call", False):
            return function(*args, **kwargs)
        source = recorder.election.sources.get(id(callee))
        if not source:
            name = f"a call of {getattr(callee, '__name__', 'a compiled function')}"
            source = recorder.election.add(
                id(callee), Source(Kind.CALL, name, is_loop=not recorder.job.on_signal)
            )
        recorder.begin()
        start_ns = recorder.enter(source)
        self.thread.is_in_call = True
        try:
            result = function(*args, **kwargs)
            if source.calls < WEIGHED_CALLS or (recorder.is_watching and source is recorder.election.leader):
                self.keep_pace(result, source)
            return result
        finally:
            self.thread.is_in_call = False
            if recorder.is_on:
                recorder.leave(source, start_ns)

    def keep_pace(self, result: object, source: Source) -> None:
        """A call returns before its work is done, so without a wait the steps would be those of the dispatch.

        An accelerator is left one call ahead, so that the host's work still overlaps it as it did.
        """
        jax, profiler = self.jax, self.profiler
        with contextlib.suppress(Exception):
            leaves = jax.tree_util.tree_leaves(result)
            arrays = [
                each
                for each in leaves
                if isinstance(each, jax.Array) and not isinstance(each, jax.core.Tracer)
            ]
            profiler.wait()
            # A call's results are ready together. The smallest is cheap to keep, and is seldom donated.
            profiler.unfinished = min(arrays, key=lambda array: array.size, default=None)
            if source.calls < WEIGHED_CALLS or not source.is_loop or jax.default_backend() == "cpu":
                profiler.wait()

    def hook_own_profiler(self) -> None:
        folders: list[Path] = []

        @functools.wraps(self.profiler.start_trace)
        def start_trace(log_dir: Any, *args: Any, **kwargs: Any) -> None:
            self.recorder.step_aside()
            self.profiler.start_trace(log_dir, *args, **kwargs)
            folders[:] = [Path(log_dir)]

        @functools.wraps(self.profiler.stop_trace)
        def stop_trace() -> None:
            self.profiler.stop_trace()
            with contextlib.suppress(IndexError, OSError, ValueError):  # the folder may be in a cloud
                if not self.recorder.job.is_block:
                    self.recorder.adopt(newest_plane(folders[0]))

        # jax.profiler.trace finds them in the module that defines them.
        for module in (self.jax.profiler, sys.modules[self.profiler.start_trace.__module__]):
            vars(module).update(start_trace=start_trace, stop_trace=stop_trace)
