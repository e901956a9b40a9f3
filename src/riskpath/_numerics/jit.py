"""The decorator for compiled kernels. Numba is imported when the first of them needs it."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, update_wrapper
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])

# A step takes the interpreter about a microsecond. A kernel may have as many as take a fraction
# of the time that importing Numba does, or once that is done, that compiling it does.
_STEPS_BEFORE_IMPORT, _STEPS_AFTER_IMPORT = 250_000, 50_000
_REORDERING = {"reassoc": True, "contract": True, "nsz": True}

_lock, _always_compiling = threading.Lock(), threading.Event()
_unknown_to_numba: list["_Kernel"] = []
_announcements: list[Callable[[], None]] = []


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the GIL and cache on disk. Division follows NumPy's rules.

    Each NumPy function that a kernel calls is compiled too, so it is best handed its arrays.
    """
    return cast(_Function, _Kernel(function))


def reordering_kernel(function: _Function) -> _Function:
    """A kernel whose sums may be reordered, so that they vectorise."""
    return cast(_Function, _Kernel(function, fastmath=_REORDERING))


def borrowing_kernel(function: _Function) -> _Function:
    """A kernel that makes and returns no array, and so need not count references to any.

    Nor need those that it calls, and all of them compile sooner.
    """
    return cast(_Function, _Kernel(function, _nrt=False))


def borrowing_reordering_kernel(function: _Function) -> _Function:
    """A kernel that makes and returns no array, and whose sums may be reordered."""
    return cast(_Function, _Kernel(function, _nrt=False, fastmath=_REORDERING))


def inlined_kernel(function: _Function) -> _Function:
    """A kernel so short that a call would cost as much as its work."""
    return cast(_Function, _Kernel(function, forceinline=True))


def for_steps(compiled: _Function, steps: int) -> _Function:
    """The kernel for a job of about so many steps: as plain Python, until compiling it would pay.

    Both must give the same bits, so this is only for kernels that reorder nothing and keep to
    comparisons and arithmetic, on integers and float64.
    """
    return interpreted(compiled) if is_too_little(compiled, steps) else compiled


def is_too_little(compiled: Callable[..., Any], steps: int) -> bool:
    """Whether these steps, with the kernel's earlier ones, are still not worth compiling it for."""
    own = cast(_Kernel, compiled)
    own.steps += steps
    most = _STEPS_AFTER_IMPORT if "numba" in sys.modules else _STEPS_BEFORE_IMPORT
    return own.steps <= most and not _always_compiling.is_set()


def interpreted(compiled: _Function) -> _Function:
    """The kernel, and those that it calls, as plain Python."""
    return cast(_Function, np.errstate(all="ignore")(cast(_Kernel, compiled).plain))


@contextmanager
def always_compiling() -> Iterator[None]:
    """Inside the block, even the smallest job runs compiled code."""
    _always_compiling.set()
    try:
        yield
    finally:
        _always_compiling.clear()


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once, if a kernel has to be compiled inside the block."""
    _announcements.append(announce)
    try:
        yield
    finally:
        _announcements.clear()


class _Kernel:
    def __init__(self, function: Callable[..., Any], **extra: Any) -> None:
        update_wrapper(self, function)
        self.function, self.steps = function, 0
        # Without the unused C wrapper, the first compilation is shorter.
        self.options = {"error_model": "numpy", "no_cfunc_wrapper": True, **extra}
        _unknown_to_numba.append(self)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._dispatcher(*arguments, **named)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @cached_property
    def plain(self) -> Callable[..., Any]:
        code, scope = self.function.__code__, self.function.__globals__
        called = {name: scope[name] for name in code.co_names if name in scope}
        plain = {name: each.plain for name, each in called.items() if isinstance(each, _Kernel)}
        return FunctionType(code, scope | plain)

    @cached_property
    def _dispatcher(self) -> Any:
        import numba
        from numba.extending import overload

        from riskpath._numerics.kernel_cache import KernelCache

        with _lock:
            _listen_for_compiling()
            # Called from another kernel, one needs no wrapper for Python, no cache of its own,
            # and no copy for each constant argument. An overload has none of those.
            while _unknown_to_numba:
                each = _unknown_to_numba.pop()
                overload(each, jit_options=each.options, strict=False)(_giving(each.function))
        dispatcher = numba.njit(nogil=True, **self.options)(self.function)
        dispatcher._cache = KernelCache(self)
        self.steps = sys.maxsize  # once it is compiled, no job is too little for it
        return dispatcher


def _giving(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **named: function


@cache
def _listen_for_compiling() -> None:
    from numba.core import event

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while _announcements:
                _announcements.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
