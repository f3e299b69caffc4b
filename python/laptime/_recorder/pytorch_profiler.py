"""torch.profiler, as the recorder needs it."""

from __future__ import annotations

import contextlib
import gc
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .job import Job
from .session import overwrite

# gloo wakes the thread that waits for a collective, and only then tells the profiler that it has ended.
COLLECTIVE_END_SECONDS = 0.05


class TorchProfiler:
    framework = "PyTorch"
    suffix = ".pt.trace.json"

    def __init__(self, torch: Any, before_start: Callable[[], None], is_training: Callable[[], bool]) -> None:
        self.torch, self.before_start, self.is_training = torch, before_start, is_training
        self.profile: Any = None
        self.sees_all_threads = False
        self.has_marks = False
        self.is_calling = False  # so that laptime's own use of the profiler is not taken for the program's
        self.known_rank: int | None = None

    def rank(self) -> int | None:
        """It is remembered, as the last trace may be written after the process group has gone."""
        distributed = self.torch.distributed
        if distributed.is_available() and distributed.is_initialized():
            self.known_rank = distributed.get_rank()
        return self.known_rank

    def is_in_use(self) -> bool:
        return True

    def activities(self, job: Job) -> list[Any]:
        """Only of devices in use: tracing another would start its driver, and a later fork would fail."""
        activity = self.torch.profiler.ProfilerActivity
        supported = self.torch.profiler.supported_activities()
        chosen = [activity.CPU]
        for name in ("cuda", "xpu"):  # ROCm is called cuda too
            device = getattr(self.torch, name, None)
            if not device or getattr(activity, name.upper(), None) not in supported:
                continue
            if device.is_initialized() or (job.is_block and device.is_available()):
                chosen.append(getattr(activity, name.upper()))
        return chosen

    def all_threads_config(self, job: Job) -> Any:
        """A server's threads come and go, and gloo's may end a collective after the profiler has stopped.

        Both need the profiler's state to be the process's, and not a thread's. But that state gets no
        allocations, and older versions lack it.
        """
        if job.memory or (self.is_training() and self.rank() is None):
            return None
        try:
            return self.torch._C._profiler._ExperimentalConfig(profile_all_threads=True)
        except (AttributeError, TypeError):
            return None

    def start(self, job: Job) -> None:
        if self.torch.autograd._profiler_enabled():
            raise RuntimeError("another profiler is running")
        config = self.all_threads_config(job)
        self.sees_all_threads = config is not None
        self.profile = self.torch.profiler.profile(
            activities=self.activities(job),
            record_shapes=True,
            with_stack=job.stacks,
            profile_memory=job.memory,
            experimental_config=config,
        )
        self.has_marks = False
        self.before_start()
        self.call(self.profile.prepare_trace)
        if self.torch.cuda.is_initialized():
            self.touch_device()
        self.call(self.profile.start_trace)

    def touch_device(self) -> None:
        """CUPTI takes milliseconds to get a buffer at a thread's first launch. That must be in no step."""
        with contextlib.suppress(Exception), self.torch.inference_mode(False), self.torch.enable_grad():
            one = self.torch.ones((), device="cuda", requires_grad=True)
            if self.is_training():
                one.neg().backward()  # on autograd's thread

    def stop(self, path: Path | None) -> None:
        profile, self.profile = self.profile, None
        try:
            if self.rank() is not None:
                time.sleep(COLLECTIVE_END_SECONDS)
        finally:
            # A profiler that is dropped while it runs crashes the process, so Ctrl-C must not skip this.
            self.call(profile.stop)
        for record in self.open_ranges():
            self.torch.ops.profiler._record_function_exit(record)
        if path and (self.has_marks or profile.profiler.kineto_results.events()):
            self.call(profile.export_chrome_trace, str(path))

    def open_ranges(self) -> list[Any]:
        """The program's record_function ranges, which are ended with the session. Ending one twice is safe.

        One that ended during a later session would write to the memory that this session has freed.
        """
        kind = self.torch.autograd.profiler.record_function
        # Instances refer to their class, so this finds them without a hook that torch.compile would see.
        found = (each for each in gc.get_referrers(kind) if type(each) is kind)
        records = (getattr(each, "record", None) for each in found if each.run_callbacks_on_exit)
        return [record for record in records if record is not None]

    def call(self, method: Any, *arguments: object) -> None:
        self.is_calling = True
        try:
            # The profiler's advice is not for this program, which may even treat warnings as errors.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                method(*arguments)
        finally:
            self.is_calling = False

    # record_function would go through the dispatcher, and so into any graph that is being traced.
    def begin_mark(self, number: int, stage: str) -> object:
        self.has_marks = True
        begin = self.torch.autograd._record_function_with_args_enter
        mark = begin(f"ProfilerStep#{number}")
        if stage:
            self.end_mark(begin(f"generate[{stage}]"))
        return mark

    def end_mark(self, mark: object) -> None:
        self.torch.autograd._record_function_with_args_exit(mark)

    def drop_mark(self, mark: object) -> bool:
        self.end_mark(mark)
        return True

    def unmark(self, path: Path, numbers: list[int]) -> None:
        for number in numbers:
            overwrite(path, b'"ProfilerStep#%d"' % number, b'"outside steps"')

    def leave_to_parent(self) -> None:
        """Otherwise a data loader's worker would collect events for as long as it lives."""
        with contextlib.suppress(Exception):
            self.torch.autograd._enable_record_function(False)
            if self.profile.with_stack:
                sys.setprofile(None)
