"""Sees the outermost calls of PyTorch's modules, by a wrapper of Module.__call__.

Every layer comes through it, and 100 ns is 3% of a tiny one. So whenever nothing is to be seen, the wrapper
is given the very code of PyTorch's method. That is cheap, where setting the class's attribute would empty
Python's caches for every subclass.

The profiler's tracer of Python knows a module's frame by the code of the Module.__call__ that it first saw,
and takes that frame's `self` for the module. So the wrappers call it `self`, and are awake while any profiler
runs.
"""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any


class Thread(threading.local):
    is_in_call = False


# Globals, since a function with a closure could not take the code of one without.
thread = Thread()
is_tracing: Callable[[], bool]
original: Callable[..., Any]
call_outermost: Callable[[Any, Callable[..., Any], Any, Any], Any]


def call_around(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    if is_tracing() or thread.is_in_call:
        return original(self, *args, **kwargs)
    return call_outermost(self, original, (self, *args), kwargs)


def call_in_place(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It does the work of `original` itself, which saves each layer a call."""
    if is_tracing():
        return original(self, *args, **kwargs)
    if not thread.is_in_call:
        return call_outermost(self, original, (self, *args), kwargs)
    if self._compiled_call_impl is None:
        return self._call_impl(*args, **kwargs)
    return self._compiled_call_impl(*args, **kwargs)


def has_compiled_code() -> bool:
    """It may be guarded on the method that it found, and on that method's code."""
    frames = sys.modules.get("torch._dynamo.convert_frame")
    return bool(getattr(getattr(frames, "input_codes", None), "seen", None))


class ModuleCalls:
    """There is one in a process. `is_first` says that no profiler can have seen PyTorch's own method."""

    def __init__(self, module: Any, tracing: Callable[[], bool], outermost: Any, is_first: bool) -> None:
        global is_tracing, original, call_outermost
        is_tracing, original, call_outermost = tracing, module.__call__, outermost
        self.module = module
        self.may_rest = is_first and original.__code__.co_names == ("_compiled_call_impl", "_call_impl")
        wrapper = call_in_place if self.may_rest else call_around
        self.code = wrapper.__code__
        self.wrapper: Any = functools.update_wrapper(wrapper, original)
        self.must_stay = False

    def install(self) -> None:
        if self.module.__call__ is original and not has_compiled_code():
            self.module.__call__ = self.wrapper

    def remove(self) -> None:
        if self.module.__call__ is self.wrapper and not self.must_stay and not has_compiled_code():
            self.module.__call__ = original

    def rest(self) -> bool:
        """Returns whether it could."""
        rests = self.may_rest and not self.must_stay and not has_compiled_code()
        if rests:
            self.wrapper.__code__ = original.__code__
        return rests

    def wake(self) -> None:
        if self.wrapper.__code__ is not self.code:
            self.wrapper.__code__ = self.code

    def stay_awake(self) -> None:
        """A compiler or a profiler is about to see the wrapper, and will rely on it."""
        self.must_stay = True
        self.wake()
