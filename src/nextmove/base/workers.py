"""Executors. Work is cut up and seeded the same way for any of them, so results do not depend on which."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from nextmove.base.errors import InputError, lacking_extra

if TYPE_CHECKING:
    from nextmove.base.cluster import Cluster

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
MANY_ITEMS = 6  # of a quarter of a second each; from here on, other processes repay their start


class InPlace(Executor):
    """Runs each call at once, in the caller's thread."""

    def submit(
        self, function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*args, **kwargs))
        return future


IN_PLACE = InPlace()


class _Threads(ThreadPoolExecutor):
    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.count = count


def width_of(executor: Executor) -> int:
    """How many tasks it runs at once on this machine."""
    return executor.count if isinstance(executor, _Threads) else 1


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
    pool = _Threads(thread_count(jobs))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def cluster_at(address: str | None) -> AbstractContextManager["Cluster | None"]:
    """Dask is imported only if there is an address."""
    if address is None:
        return nullcontext()
    if not find_spec("distributed"):
        raise lacking_extra("--cluster", "dask")
    from nextmove.base.cluster import connected

    return connected(address)


def then(future: Future[Result], step: Callable[[Result], object]) -> Future[Result]:
    """The same result, once `step` has had it in the thread that finished the work."""
    later: Future[Result] = Future()

    def finish(done: Future[Result]) -> None:
        try:
            step(done.result())
        except BaseException as error:
            later.set_exception(error)
        else:
            later.set_result(done.result())

    future.add_done_callback(finish)
    return later


def in_order(futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """The results of lazily submitted work, with at most `ahead` tasks waiting."""
    waiting: deque[Future[Result]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def are_many(items: Iterable[Result]) -> tuple[bool, Iterator[Result]]:
    """Whether they are worth `shared_out`, and all of them still."""
    items = iter(items)
    first = list(islice(items, MANY_ITEMS))
    return len(first) == MANY_ITEMS, chain(first, items)


def shared_out(function: Callable[[Any], Result], items: Iterable[Any], jobs: int | None) -> Iterator[Result]:
    """`map` in this process and others, for work that holds the GIL. The function is sent to each once."""
    many, items = are_many(items)
    if not many or not (helpers := thread_count(jobs) - 1) or _is_a_worker():
        yield from map(function, items)
        return
    # Unlike the standard library's, these workers do not run the calling script again.
    from loky import ProcessPoolExecutor

    # Without a safe path, a new interpreter would import from the current folder, which may be the data's.
    settings = {"PYTHONSAFEPATH": "1", "POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with environment(settings):
        pool = ProcessPoolExecutor(helpers, initializer=_install, initargs=(function, os.getpid()))
        pool.submit(int)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            has_room = sum(not future.done() for future in waiting) < 2 * helpers
            waiting.append(pool.submit(_call, item) if has_room else IN_PLACE.submit(function, item))
            while waiting and (waiting[0].done() or len(waiting) > 8 * helpers):
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _is_a_worker() -> bool:
    """One of a multiprocessing pool's may have no children."""
    from multiprocessing import current_process

    return current_process().daemon


_installed: list[Callable[[Any], Any]] = []


def _install(function: Callable[[Any], Any], parent: int) -> None:
    # The process that started this one answers an interruption.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    gc.freeze()
    _installed.append(function)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers, and they would hold its output open for ever."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _call(item: Any) -> Any:
    return _installed[0](item)
