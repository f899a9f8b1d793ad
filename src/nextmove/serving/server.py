"""`serve`: open the sockets, and keep the workers running."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.process import BaseProcess
from typing import Any

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.serving.counters import Counters
from nextmove.serving.limits import BACKLOG, MOST_CONNECTIONS
from nextmove.serving.service import Service, first_served, workspace_of
from nextmove.serving.settings import Settings
from nextmove.serving.worker import GRACE_SECONDS, Sockets, work
from nextmove.workspace.traffic import expire
from nextmove.workspace.workspace import Workspace


def serve(
    settings: Settings,
    on_ready: Callable[[dict[str, Any]], None],
    display: type[progress.Display] = progress.Display,
) -> None:
    """Until SIGTERM or SIGINT. `on_ready` gets the addresses; further workers report to a `display`."""
    settings.check()
    store = workspace_of(settings)
    served = first_served(settings)
    if not store and (settings.feedback or settings.log_inputs):
        raise InputError("--feedback and --log-inputs keep rows in a workspace. Name one with -w DIR.")
    if settings.log_days and not (store and served.model.parts.reference):
        why = "this model has no drift reference" if store else "there is no workspace"
        progress.notice(f"Nothing is logged for `monitor`: {why}.")
    _allow_more_files()
    with ExitStack() as stack:
        http = stack.enter_context(_listener(settings.host, settings.port, "--port"))
        spamd = None
        if settings.spamd_port is not None:
            spamd = stack.enter_context(_listener(settings.spamd_host, settings.spamd_port, "--spamd-port"))
        if store and not settings.log_days:
            _empty_log(store)
        facts = {"http": f"http://{_address(http)}", "spamd": spamd and _address(spamd), "run": served.run}
        sockets, counters = Sockets(http, spamd), Counters(settings.workers)
        if settings.workers == 1:
            work(Service(settings, served, counters), sockets, lambda: on_ready(facts))
        else:
            del served
            _supervise((settings, sockets, counters, display), lambda: on_ready(facts))


def _empty_log(store: Workspace) -> None:
    """A server that logs nothing has no journal to do the trimming."""
    try:
        expire(store, time.time(), 0)
    except InputError as error:
        progress.notice(f"Warning: the log cannot be emptied, and serving goes on. {error}")


def _listener(host: str, port: int, flag: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        raise InputError(f"Cannot listen on {host} port {port} ({error}). Choose another {flag}.") from error


def _address(listening: socket.socket) -> str:
    host, port = listening.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _allow_more_files() -> None:
    """The usual 1,024 would run out before the limits on connections are reached."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < (wanted := 4 * MOST_CONNECTIONS):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


Shared = tuple[Settings, Sockets, Counters, type[progress.Display]]


def _supervise(shared: Shared, on_ready: Callable[[], None]) -> None:
    """The sockets stay open here, so connections queue while a worker that died is replaced."""
    settings, _, counters, _ = shared
    stops: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: stops.append(received))

    def started(place: int) -> BaseProcess:
        context = multiprocessing.get_context("spawn")
        process = context.Process(target=_work, args=(shared, place, os.getpid()))
        process.start()
        return process

    workers, is_ready = [started(place) for place in range(settings.workers)], False
    try:
        while not stops:
            if not is_ready and (is_ready := all(counters.each("ready"))):
                on_ready()
            for place, process in enumerate(workers):
                if process.exitcode is None or stops:
                    continue
                if not is_ready:
                    raise InputError("A worker could not start. See the lines above, or try --workers 1.")
                progress.notice(f"Warning: worker {place} ended ({process.exitcode}). Starting another.")
                time.sleep(0.5)
                workers[place] = started(place)
            time.sleep(0.1)
    finally:
        for process in workers:
            process.terminate()
        for process in workers:
            process.join(2 * GRACE_SECONDS)
            process.kill()


def _work(shared: Shared, place: int, parent: int) -> None:
    settings, sockets, counters, display = shared
    gc.set_threshold(200_000, 50, 50)
    counters.claim(place)
    try:
        served = first_served(settings)
    except InputError as error:
        display().notice(f"Error: {error}")
        sys.exit(2)
    with progress.showing(display()):
        work(Service(settings, served, counters), sockets, lambda: counters.set("ready", 1), parent)
