"""Chooses what counts as a step, among the things that a program calls again and again."""

from __future__ import annotations

import collections
from enum import IntEnum

# The first calls compile and fill caches, so they say little about the later ones.
COLD_CALLS = 2
# A source is weighed by the quickest of its first calls, and is known after this many.
WEIGHED_CALLS = 3
MOST_SOURCES = 1000
MOST_TIMED_STEPS = 40


class Kind(IntEnum):
    """A later kind makes better steps than an earlier one."""

    CALL = 0  # of a module or a compiled function
    REPLAY = 1  # of a CUDA graph. The calls before it were its warm-up
    TOKEN = 2
    UPDATE = 3  # by an optimizer
    REPLAYED_UPDATE = 4  # a graph that holds one


class Source:
    """One module, function, graph or optimizer.

    A step is one call of it. If `is_loop`, it is all from the end of one call to the end of the next.
    """

    def __init__(self, kind: Kind, name: str, is_loop: bool) -> None:
        self.kind, self.name, self.is_loop = kind, name, is_loop
        self.calls = 0
        self.call_ns = 0
        self.last_ns = 0  # when its last call ended
        self.unprofiled_ns: collections.deque[int] = collections.deque(maxlen=MOST_TIMED_STEPS)

    @property
    def weight(self) -> int:
        return self.calls * self.call_ns

    def count(self, start_ns: int, end_ns: int) -> None:
        if self.calls < WEIGHED_CALLS:
            self.call_ns = min(self.call_ns or end_ns - start_ns, end_ns - start_ns)
        self.calls += 1
        self.last_ns = end_ns


class Election:
    """The sources seen so far, and the `leader`, whose calls are the steps."""

    def __init__(self) -> None:
        self.sources: dict[object, Source] = {}
        self.leader: Source | None = None

    def add(self, key: object, source: Source) -> Source:
        if len(self.sources) >= MOST_SOURCES:
            # Some programs make a new module, such as a loss, in every step.
            recent = sorted(self.sources.items(), key=lambda item: item[1].last_ns)
            self.sources = dict(recent[MOST_SOURCES // 2 :])
        self.sources[key] = source
        return source

    def beats_leader(self, source: Source) -> bool:
        leader = self.leader
        if leader is None or source.kind != leader.kind:
            return leader is None or source.kind > leader.kind
        if source.kind >= Kind.UPDATE:
            # Of several optimizers any one will do, for as long as it is in use.
            return source.calls > 16 * leader.calls
        if leader.calls < WEIGHED_CALLS and source.calls >= leader.calls + 2:
            return True
        return source.calls >= min(leader.calls, WEIGHED_CALLS) and source.weight > 2 * leader.weight

    def is_only_a_part(self, source: Source) -> bool:
        """A model that is run by model.forward() or model.encode() shows only its layers."""
        peers = (other for other in self.sources.values() if other.calls >= source.calls - 1)
        return source.kind is Kind.CALL and 2 * source.weight < sum(other.weight for other in peers)

    def is_contested(self, now_ns: int) -> bool:
        """Whether something heavier than the leader has begun, which is not yet known well enough to win."""
        leader = self.leader
        if leader is None or leader.kind is not Kind.CALL:
            return False
        return any(
            source.calls < WEIGHED_CALLS
            and source.call_ns > leader.call_ns
            and now_ns - source.last_ns < 20 * source.call_ns
            for source in self.sources.values()
        )
