"""One process of a server: both protocols on one event loop, with one model."""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

import uvicorn
from starlette.applications import Starlette

from nextmove.serving.connections import limited_protocol
from nextmove.serving.http import application
from nextmove.serving.limits import BACKLOG, IDLE_SECONDS, MOST_CONNECTIONS, MOST_HEAD_BYTES
from nextmove.serving.service import Service
from nextmove.serving.spamd import Spamd

GRACE_SECONDS = 30


class Sockets(NamedTuple):
    http: socket.socket
    spamd: socket.socket | None


def work(service: Service, sockets: Sockets, on_ready: Callable[[], None], parent: int | None = None) -> None:
    """Until SIGTERM, SIGINT or the end of process `parent`. Requests under way are answered first."""

    async def stop_with_parent() -> None:
        while parent:
            await asyncio.sleep(0.5)
            server.should_exit |= os.getppid() != parent

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        spamd = Spamd(service)
        listening = sockets.spamd and await asyncio.start_server(
            spamd.converse, sock=sockets.spamd, limit=MOST_HEAD_BYTES, backlog=BACKLOG
        )
        chores = list(map(asyncio.create_task, (service.follow(), service.keep_log(), stop_with_parent())))
        # Collections would otherwise walk through all of Numba, in the middle of requests.
        gc.freeze()
        on_ready()
        yield
        if listening:
            listening.close()
        if spamd.tasks:
            await asyncio.wait(spamd.tasks, timeout=GRACE_SECONDS)
        for chore in chores:
            chore.cancel()
        await service.write_log()

    config = uvicorn.Config(
        application(service, lifespan),
        http=limited_protocol(service),
        ws="none",
        lifespan="on",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn passes the signal on once it has stopped, which would make a clean stop look like a kill.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    server.run([sockets.http])
