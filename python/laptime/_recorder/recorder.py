"""Decides when one framework's profiler runs in this process.

An adapter calls `enter` and `leave` around each call that could be a step. By default:

    steps 0-2   recorded as a fallback, which is reported only if the program ends before step 5 does
    steps 3-4   timed with the profiler off
    steps 5-    recorded
    then        a few more are timed, and all is done

If better steps turn up later, as when training follows an evaluation, they are recorded in their turn.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from time import perf_counter_ns
from typing import Any, TypeVar, cast

from . import exits
from .job import DEFAULT_SKIP, Job, Status, cost_path, write_cost
from .session import Profiler, Session, move
from .sources import COLD_CALLS, WEIGHED_CALLS, Election, Kind, Source

FALLBACK_STEPS = 3
MOST_RECORDINGS = 4
# After a recording, steps are timed until there are this many, or the least have taken this long.
TIMED_STEPS, LEAST_TIMED_STEPS, TIMING_NS = 20, 3, 2_000_000_000
# A profiler's memory grows with all that it sees, so it stops when the steps have.
STALL_NS = 60_000_000_000
DRAIN_SECONDS = 1.0
# How often --on-signal looks for a request.
POLL_NS = 100_000_000

Method = TypeVar("Method", bound=Callable[..., Any])


def harmless(method: Method) -> Method:
    """One thread at a time; and a failure ends the recording with a warning, but not the program."""

    @functools.wraps(method)
    def run(self: Recorder, *arguments: Any) -> Any:
        with self.lock:
            try:
                return method(self, *arguments)
            except Exception as error:
                self.give_up(f"the recording of {self.profiler.framework} failed: {error!r}")

    return cast(Method, run)


class Recorder:
    def __init__(self, profiler: Profiler, job: Job, after_block: Callable[[], None] | None = None) -> None:
        self.profiler, self.job, self.after_block = profiler, job, after_block
        self.is_on = True  # adapters call nothing while it is not
        self.expects_updates = False  # the program has made an optimizer
        self.reset()
        if not job.is_block:
            os.register_at_fork(after_in_child=self.after_fork)
            atexit.register(self.report_last_step)
            self.status.say("loaded", rank=os.environ.get("RANK"))

    def reset(self) -> None:
        self.lock = threading.RLock()
        self.has_stopped = threading.Condition(self.lock)
        self.status = Status(self.job, self.profiler.framework)
        self.election = Election()
        self.session: Session | None = None
        self.recorded: Session | None = None  # while the steps after it are timed
        self.trace: Path | None = None
        self.step_starts: dict[int, int] = {}  # by thread
        self.calls_in_flight = 0
        self.has_begun = self.has_profiled = False
        self.recordings = 0
        self.request = self.next_poll_ns = 0
        self.timed_steps = self.timing_start_ns = 0
        self.first: int | None = None  # the step at which the next recording starts
        self.plan()

    def plan(self) -> None:
        if not self.job.on_signal and self.recordings < MOST_RECORDINGS:
            self.first = DEFAULT_SKIP if self.job.skip is None else self.job.skip

    def after_fork(self) -> None:
        """A child of a process that has recorded has a profiler whose threads are gone."""
        self.is_on = self.is_on and not self.has_profiled
        if self.session:
            self.profiler.leave_to_parent()
        self.reset()

    @property
    def step(self) -> int:
        return self.election.leader.calls if self.election.leader else 0

    @property
    def is_watching(self) -> bool:
        """Whether the times of steps matter now."""
        return self.first is not None or bool(self.session or self.recorded)

    # What adapters call.

    def is_between_polls(self, source: Source) -> bool:
        """Whether its step can only be counted and timed, since no request will be looked for.

        A step leaves the caches cold, and then `enter` and `leave` take tens of microseconds.
        """
        is_known = source is self.election.leader and source.calls > WEIGHED_CALLS
        return is_known and perf_counter_ns() < self.next_poll_ns

    def count_between_polls(self, source: Source, start_ns: int | None) -> None:
        """In place of `enter` and `leave`. A loop's step began where its last one ended."""
        end_ns = source.last_ns = perf_counter_ns()
        source.calls += 1
        if source.is_loop:
            thread = threading.get_ident()
            start_ns, self.step_starts[thread] = self.step_starts.get(thread), end_ns
        if start_ns is not None:
            source.unprofiled_ns.append(end_ns - start_ns)

    @harmless
    def begin(self, is_cold: bool = False) -> None:
        """The program has begun its first step. A cold one is too heavy to record, as it compiles."""
        if self.has_begun or (is_cold and self.first and self.step == 0):
            return
        self.has_begun = True
        if self.first == 0:
            self.start(self.job.steps)
        # A distributed job gets one session only, as each stop risks a collective that is still ending.
        elif self.job.skip is None and not self.job.on_signal and self.profiler.rank() is None:
            self.start(FALLBACK_STEPS - self.step, is_fallback=True)

    @harmless
    def begin_first_update(self) -> None:
        """The work has begun that an optimizer's first update will end."""
        if self.election.leader is None:
            self.begin_step()

    @harmless
    def enter(self, source: Source, stage: str = "") -> int:
        """Returns what `leave` takes."""
        if self.session and self.session.is_full and self.profiler.sees_all_threads:
            self.has_stopped.wait_for(lambda: not self.session, DRAIN_SECONDS)
        self.calls_in_flight += 1
        if self.election.leader is None:
            self.election.leader = source
        is_first_call = source.calls == 0 and source.kind < Kind.UPDATE
        if source is self.election.leader and (is_first_call or not source.is_loop):
            self.next_step(stage)
        return perf_counter_ns()

    @harmless
    def leave(self, source: Source, start_ns: int | None) -> None:
        end_ns = perf_counter_ns()
        self.calls_in_flight -= 1
        source.count(start_ns or end_ns, end_ns)
        if source is self.election.leader:
            self.end_step(source, end_ns)
        elif self.election.beats_leader(source):
            self.change_leader(source, end_ns)
        if self.session:
            self.stop_if_due(self.session, end_ns)
        if source is self.election.leader and source.is_loop:
            self.next_step()

    @harmless
    def step_aside(self) -> None:
        """The program starts a profiler of its own, and a process can run only one."""
        if self.is_on:
            self.finish()
            self.is_on = False
            if not self.trace:
                self.status.warn(
                    f"the program runs {self.profiler.framework}'s profiler, so laptime's stopped"
                )
            self.status.say("done" if self.trace else "aside")

    @harmless
    def adopt(self, trace: Path) -> None:
        """The program's own profiler wrote this. It is reported unless laptime has a whole recording."""
        if self.recordings == 0:
            scratch = self.job.scratch_path()
            shutil.copyfile(trace, scratch)
            self.trace = self.job.trace_path(self.trace_name(), self.request)
            move(scratch, self.trace)
            cost_path(self.trace).unlink(missing_ok=True)
            self.status.warnings[:] = ["the program runs a profiler of its own, and this is that one's trace"]
            self.status.say("done")

    @harmless
    def finish(self) -> None:
        """The process, or the block, is ending. What has been recorded is written."""
        session = self.session
        if session and (self.profiler.sees_all_threads or session.thread == threading.get_ident()):
            self.stop(session)
        if self.recorded:
            self.end_timing(self.recorded)

    @harmless
    def begin_block(self) -> None:
        """laptime.profile() records from here on, whether or not the block has steps."""
        if self.profiler.is_in_use():
            self.begin()

    def end_block(self) -> None:
        self.finish()
        self.is_on = False
        if self.recordings and self.step > self.job.steps + (self.job.skip or 0):
            self.status.warn(
                f"{self.job.steps} of the block's {self.step} steps were recorded; steps= sets that"
            )
        if self.after_block:
            self.after_block()

    # Steps.

    def next_step(self, stage: str = "") -> None:
        if perf_counter_ns() >= self.next_poll_ns:
            self.poll()
            self.start_if_due()
        self.begin_step(stage)

    def begin_step(self, stage: str = "") -> None:
        if self.session:
            self.session.begin_step(stage)
        self.step_starts.setdefault(threading.get_ident(), perf_counter_ns())

    def end_step(self, source: Source, end_ns: int) -> None:
        start_ns = self.step_starts.pop(threading.get_ident(), None)
        if self.session:
            self.session.end_step(source, start_ns, end_ns)
        elif start_ns is not None and source.calls > COLD_CALLS:
            source.unprofiled_ns.append(end_ns - start_ns)
            self.timed_steps += 1
        if source.calls == WEIGHED_CALLS:
            source.is_loop = source.is_loop or self.election.is_only_a_part(source)
        if self.recorded and self.has_timed_enough(end_ns):
            self.end_timing(self.recorded)

    def change_leader(self, source: Source, end_ns: int) -> None:
        old, session = self.election.leader, self.session
        is_planned = session and session.first > 0 and not session.is_fallback
        if is_planned and old and old.kind == source.kind:
            return
        if self.recorded:
            self.end_timing(self.recorded)
        self.election.leader = source
        source.is_loop = source.is_loop or (
            source.calls > COLD_CALLS and self.election.is_only_a_part(source)
        )
        self.step_starts.clear()
        if session and is_planned:
            session.steps, session.is_fallback = 0, True  # it stops at once
        elif session:
            session.void_steps()
            session.void_open_step()
        if is_planned or not session or session.is_fallback:
            self.plan()
        if self.first is not None:
            self.report("waiting")

    # Sessions.

    def poll(self) -> None:
        if self.job.on_signal and not self.is_watching:
            if self.job.requests() > self.request:
                self.take_request()
                self.report("waiting")
            else:
                self.next_poll_ns = perf_counter_ns() + POLL_NS
        if not self.status.is_due() or not (self.is_watching or self.job.on_signal):
            return
        if self.session and not self.session.is_fallback:
            self.report("recording")
        elif self.is_watching:
            self.report("timing" if self.recorded else "waiting")
        else:
            self.report("done" if self.request else "armed")

    def take_request(self) -> None:
        self.request = self.job.requests()
        self.first = self.step + (self.job.skip or 0)
        if self.profiler.rank() is not None and self.election.leader:
            step_ns = min(self.election.leader.unprofiled_ns, default=POLL_NS)
            self.first = self.job.agree_on_step(self.request, self.first + 2 + 2 * POLL_NS // (step_ns + 1))

    def start_if_due(self) -> None:
        if not self.session and self.first is not None and self.step >= self.first:
            self.start(self.job.steps)

    def start(self, steps: int, is_fallback: bool = False) -> None:
        with exits.uninterrupted():
            exits.protect(self.finish)
            self.has_profiled = True
            self.session = Session(self.profiler, self.job, self.step, steps, is_fallback)
        self.step_starts.clear()
        if not is_fallback:
            self.first = None
            self.report("recording", first=self.step, last=self.step + steps - 1)

    def stop_if_due(self, session: Session, now_ns: int) -> None:
        has_stalled = now_ns - session.last_step_ns > max(
            [STALL_NS, *(20 * ns for ns in session.profiled_ns)]
        )
        is_over = session.is_full or (session.is_fallback and self.step >= FALLBACK_STEPS)
        if not is_over and not (has_stalled and (session.ended or session.is_fallback)):
            return
        # Stopping frees what another thread may be writing to.
        if (
            self.calls_in_flight == 0
            if self.profiler.sees_all_threads
            else session.thread == threading.get_ident()
        ):
            self.stop(session)

    def stop(self, session: Session) -> None:
        is_fallback = session.is_fallback or not session.ended
        self.report("waiting" if is_fallback else "writing")
        path = self.job.trace_path(self.trace_name(), self.request, is_fallback)
        with exits.uninterrupted():
            self.session = None
            # A fallback of whole steps is better than a later one of none.
            is_written = session.stop(path if session.ended or not path.exists() else None)
            self.has_stopped.notify_all()
            self.step_starts.clear()
            if is_written and not is_fallback:
                self.trace, self.recorded = path, session
                self.recordings += session.is_full
                self.timed_steps, self.timing_start_ns = 0, perf_counter_ns()
                self.write_cost(session)
                self.report("timing", last=session.ended[-1])
            else:
                exits.release(self.finish)
        # The steps before a request were timed, and a server may get no more.
        if self.recorded and self.job.on_signal:
            self.end_timing(self.recorded)

    def has_timed_enough(self, now_ns: int) -> bool:
        is_long = self.timed_steps >= LEAST_TIMED_STEPS and now_ns - self.timing_start_ns > TIMING_NS
        return (self.timed_steps >= TIMED_STEPS or is_long) and not self.election.is_contested(now_ns)

    def end_timing(self, session: Session) -> None:
        self.recorded = None
        self.write_cost(session)
        exits.release(self.finish)
        is_before_training = self.expects_updates and session.source and session.source.kind < Kind.UPDATE
        self.report("waiting" if is_before_training and not self.job.on_signal else "done")

    def write_cost(self, session: Session) -> None:
        if self.trace and session.source:
            write_cost(self.trace, session.profiled_ns, list(session.source.unprofiled_ns))

    def give_up(self, reason: str) -> None:
        session, self.session, self.recorded, self.is_on = self.session, None, None, False
        if session:
            with contextlib.suppress(Exception):
                session.stop(None)
        exits.release(self.finish)
        self.status.warn(reason)
        self.status.say("failed")

    def report(self, state: str, **fields: object) -> None:
        leader = self.election.leader
        if state == "waiting":
            fields["first"] = self.first or 0
        fields["rank"] = os.environ.get("RANK")
        self.status.say(state, step=self.step, source=leader and leader.name, request=self.request, **fields)

    def report_last_step(self) -> None:
        if self.is_on and self.first is not None and self.step:
            self.report("waiting")

    def trace_name(self) -> str:
        rank = self.profiler.rank()
        return f"{'process' if rank is None else f'rank{rank}'}-{os.getpid()}{self.profiler.suffix}"
