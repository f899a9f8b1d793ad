"""Numba kernels: compiled once a machine, run without the GIL, and announced when they compile."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from nextmove.base import progress

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call. No fast-math: a stored model must score alike on every processor."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _announcer.message = "Compiling kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A helper that only kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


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
