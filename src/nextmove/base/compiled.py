"""Numba kernels: compiled once a machine, run without the GIL, and announced when they compile."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from nextmove.base import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math, so that a stored model scores alike on every processor. No Numba runtime, so that a slice
# costs no atomic reference count: kernels cannot allocate, and their callers hand them room instead.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports its whole compiler, and SciPy, which is a third of a short command."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile on first call. Indexes are not checked."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _announcer.message = "Compiling kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A helper that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    message: str | None = "Compiling kernels for this machine. That happens once and takes some seconds."

    def on_start(self, _event: object) -> None:
        message, self.message = self.message, None
        if message:
            progress.notice(message)

    def on_end(self, _event: object) -> None:
        pass


_announcer = _Announcer()
event.register("numba:compile", _announcer)
