"""Executors. Work is cut up and seeded the same way for any of them, so results do not depend on which."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from nextmove.base.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class InPlace(Executor):
    """Runs each call at once, in the caller's thread."""

    def submit(
        self, function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*args, **kwargs))
        return future


IN_PLACE = InPlace()


def thread_count(jobs: int | None) -> int:
    """`jobs`, or one thread for each core that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
    return jobs


@contextmanager
def threads(jobs: int | None) -> Iterator[Executor]:
    """A pool that drops its waiting work when the block fails or is interrupted."""
    pool = ThreadPoolExecutor(thread_count(jobs))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
