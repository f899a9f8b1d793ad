"""An executor on Dask distributed. Open one with `workers.cluster_at`."""

import hashlib
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.config
from distributed import Client, KilledWorker, get_worker

from nextmove.base.errors import InputError
from nextmove.base.parcels import Parcel, taken_apart, whole
from nextmove.base.progress import Advance
from nextmove.base.workers import Arguments, Result

PATIENCE = 5  # seconds, for the scheduler to answer and for a first worker
RESTART_PATIENCE = 60  # seconds, for a worker to come back when all are gone
MOST_WAITING = 512  # tasks that are with the scheduler at a time
TOPIC = "nextmove-progress"
SAME_RELEASE = "Install the same nextmove on the scheduler and every worker, and start them again."


class Cluster(Executor):
    """A function and what it holds go to each worker once. Its arguments travel with the call."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._waiters, self._lock = ThreadPoolExecutor(MOST_WAITING), threading.Lock()
        self._sent: dict[int, Any] = {}  # by the id of a value, while that lives
        self._busy: Counter[str] = Counter()
        self._bars: dict[str, Advance] = {}
        client.subscribe_topic(TOPIC, self._advance)

    @property
    def threads(self) -> int:
        with self._reaching():
            return sum(self._workers().values())

    def submit(
        self, function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        return self._waiters.submit(self._call, function, whole((args, kwargs)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._waiters.shutdown(wait, cancel_futures=cancel_futures)

    def relayed(self, advance: Advance) -> Advance:
        """For a worker to call."""
        self._bars[bar := uuid4().hex] = advance
        return partial(_report, bar)

    def _advance(self, event: tuple[float, tuple[str, int]]) -> None:
        bar, steps = event[1]
        # Other callers share the topic.
        if bar in self._bars:
            self._bars[bar](steps)

    def _call(self, function: Callable[..., Any], arguments: Parcel) -> Any:
        with self._reaching(), self._lock:
            workers = self._workers()
            parcels, _pins = self._once(function, partial(self._send_function, len(workers)))
            # Left to itself, Dask would pile the tasks on the workers that have the data already.
            worker = min(workers, key=lambda one: self._busy[one] / workers[one])
            task = self._task(
                _perform, release(), arguments, *parcels, workers=[worker], allow_other_workers=True
            )
            self._busy[worker] += 1
        with self._reaching():
            error = self._error_of(task)
            with self._lock:
                self._busy[worker] -= 1
            if error is None:
                return task.result().opened()
        raise _explained(error)

    def _error_of(self, task: Any) -> Any:
        """Waits for it, but not for ever on a cluster that has lost all its workers."""
        while True:
            with suppress(TimeoutError):
                error = task.exception(PATIENCE)
                if task.cancelled():
                    raise CancelledError
                return error
            self._workers()

    def _once(self, value: object, send: Callable[[Any], Any]) -> Any:
        if id(value) not in self._sent:
            self._sent[id(value)] = send(value)
            weakref.finalize(value, self._sent.pop, id(value), None)
        return self._sent[id(value)]

    def _send_function(self, workers: int, function: Callable[..., Any]) -> tuple[list[Any], list[Any]]:
        """The futures of its parcels, and those that keep them on the workers."""
        rest, parts = taken_apart(function)
        # As tasks, and not scattered, so that the scheduler can replace what a lost worker held.
        sent = [self._once(part, lambda one: self._pinned(whole(one), workers)) for part in parts]
        parcels, pins = zip(self._pinned(rest, workers), *sent, strict=True)
        return list(parcels), list(pins)

    def _pinned(self, parcel: Parcel, workers: int) -> tuple[Any, list[Any]]:
        held = self._task(_hold, parcel)
        # Dask keeps only as many copies as there are tasks that wait for them. These wait for ever.
        return held, [self._task(_pin, held, resources={"nextmove-never": 1}) for _ in range(workers)]

    def _task(self, function: Callable[..., Any], *arguments: object, **placing: object) -> Any:
        key = f"nextmove{function.__name__}-{uuid4().hex}"
        return self._client.submit(function, *arguments, key=key, **placing)

    def _workers(self) -> dict[str, int]:
        """The threads of each."""
        while not (workers := self._client.nthreads()):
            _wait_for_a_worker(self._client, self._address, RESTART_PATIENCE)
        return dict(workers)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise InputError(
                f"Lost the scheduler at {self._address}. Start it again and repeat the command."
            ) from error


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """On leaving, the scheduler cancels this caller's waiting tasks and forgets its data."""
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False, name="nextmove")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({str(error).rstrip('.')}). "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        _wait_for_a_worker(client, address, PATIENCE)
        _check_releases(client)
        cluster = Cluster(client, address)
        try:
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
                yield cluster
        finally:
            cluster.shutdown(wait=False, cancel_futures=True)
    finally:
        client.close()


@cache
def release() -> str:
    """With a digest of the source, since two checkouts may differ under one version."""
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    digest = hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode())
    return f"{version('nextmove')} (source {digest.hexdigest()[:8]})"


def _wait_for_a_worker(client: Any, address: str, seconds: float) -> None:
    try:
        client.wait_for_workers(1, seconds)
    except TimeoutError as error:
        raise InputError(
            f"The scheduler at {address} has no workers. Start one with `dask worker {address}`."
        ) from error


def _check_releases(client: Any) -> None:
    try:
        _check_release("The scheduler", client.run_on_scheduler(release), release())
    except ImportError as error:
        _check_release("The scheduler", error, release())
    for worker, found in client.run(release, on_error="return").items():
        # One that has just died is no reason to stop.
        if not isinstance(found, OSError):
            _check_release(f"The worker {worker}", found, release())


def _check_release(place: str, found: str | Exception, wanted: str) -> None:
    if isinstance(found, Exception):
        raise InputError(f"{place} cannot import nextmove ({found}). {SAME_RELEASE}")
    if found != wanted:
        raise InputError(f"{place} has nextmove {found}, and this is {wanted}. {SAME_RELEASE}")


def _explained(error: BaseException) -> BaseException:
    if isinstance(error, KilledWorker):
        return InputError(
            "One task killed every worker that tried it, most likely for lack of memory. "
            "Give each worker more, or leave out --cluster."
        )
    if isinstance(error, ImportError):
        return InputError(f"A worker lacks a package ({error}). Install it on every worker.")
    return error


def _perform(wanted: str, arguments: Parcel, function: Parcel, *parts: Parcel) -> Parcel:
    # It may have joined after the others were checked.
    _check_release(f"The worker {get_worker().address}", release(), wanted)
    args, kwargs = arguments.opened()
    return whole(function.opened(parts)(*args, **kwargs))


def _hold(parcel: Parcel) -> Parcel:
    return parcel


def _pin(_parcel: Parcel) -> None:
    pass


def _report(bar: str, steps: int) -> None:
    get_worker().log_event(TOPIC, (bar, int(steps)))
