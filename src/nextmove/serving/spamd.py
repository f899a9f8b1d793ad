"""spamd's connections: who may ask, how much they may send, and one request each."""

import asyncio
import ipaddress
import re
import zlib
from contextlib import suppress
from time import perf_counter
from typing import Any

from nextmove.data.received import documents
from nextmove.serving.limits import MOST_CONNECTIONS, Refusal
from nextmove.serving.service import Service
from nextmove.serving.spamd_wire import (
    OK,
    Request,
    error_reply,
    read_request,
    reply_head,
    scan_reply,
    told_label,
)

_CHUNK = 1 << 18


class Spamd:
    def __init__(self, service: Service) -> None:
        self._service, self._networks = service, service.settings.networks
        self.tasks: set[asyncio.Task[Any]] = set()

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        service, start, status = self._service, perf_counter(), 200
        message, timeout = bytearray(), service.settings.timeout
        task = asyncio.current_task()
        assert task
        self.tasks.add(task)
        try:
            try:
                self._admit(writer)
                async with asyncio.timeout(timeout):
                    request = await read_request(reader)
                    if request.verb not in ("PING", "SKIP"):
                        await self._read(reader, request, message)
                        if "compress" in request.headers:
                            self._expand(message)
                reply = await self._reply(request, bytes(message))
            except TimeoutError:
                status, reply = (
                    408,
                    error_reply(Refusal(408, f"No whole request within {timeout:g} seconds.")),
                )
            except ConnectionError:
                return
            except Exception as error:
                refusal = service.refusal(error)
                status, reply = refusal.status, error_reply(refusal)
            service.counters.request("spamd", status, perf_counter() - start)
            with suppress(OSError, RuntimeError):
                writer.write(reply)
                if status != 200 or writer.transport.get_write_buffer_size():
                    await _finish(reader, writer, timeout if status == 200 else 1)
        finally:
            service.let_go(len(message))
            self.tasks.discard(task)
            if writer.transport.get_write_buffer_size():
                writer.transport.abort()
            else:
                writer.close()

    def _admit(self, writer: asyncio.StreamWriter) -> None:
        if len(self.tasks) > MOST_CONNECTIONS:
            raise Refusal(503, "The server is busy.")
        if self._networks:
            peer = writer.get_extra_info("peername")
            if not peer or not any(ipaddress.ip_address(peer[0]) in network for network in self._networks):
                raise Refusal(403, "This address is not among those of --allow.")

    async def _read(self, reader: asyncio.StreamReader, request: Request, message: bytearray) -> None:
        """Without a length, the message lasts until the client closes its side."""
        stated = request.headers.get("content-length")
        if stated is not None and not re.fullmatch(r"[0-9]{1,18}", stated):
            raise Refusal(400, "Content-length is not a number.")
        length = None if stated is None else int(stated)
        self._service.check_length(length or 0)
        while len(message) != length:
            chunk = await reader.read(_CHUNK if length is None else min(_CHUNK, length - len(message)))
            if not chunk and length is None:
                return
            if not chunk:
                raise Refusal(400, f"The message ended after {len(message):,} of {length:,} bytes.")
            message += chunk
            self._service.hold(len(chunk))
            self._service.check_length(len(message))

    async def _reply(self, request: Request, message: bytes) -> bytes:
        if request.verb in ("PING", "SKIP"):
            return b"SPAMD/1.5 0 PONG\r\n" if request.verb == "PING" else b""
        service, served = self._service, self._service.served
        assert served.scale
        if not message:
            raise Refusal(400, "The message is empty.")
        inputs = documents([message], "mail", served.schema)
        if request.verb == "TELL":
            label, done = told_label(request.headers, served.scale.classes, served.scale.spam)
            tally = await service.learn(served, inputs, [label])
            # spamc says "already learned" when the header is absent.
            return reply_head(OK, *[done] * bool(tally.new + tally.corrected + tally.forgotten))
        answer = await service.score(served, inputs, len(message))
        return scan_reply(request, message, served.scale.verdict(answer.labels[0], answer.probabilities[0]))

    def _expand(self, message: bytearray) -> None:
        """In place, so that it counts against the worker's memory at its full size."""
        with suppress(zlib.error):
            stream = zlib.decompressobj()
            whole = stream.decompress(message, self._service.settings.max_bytes + 1)
            self._service.check_length(len(whole))
            if stream.eof:
                self._service.let_go(len(message))
                message[:] = whole
                self._service.hold(len(message))
                return
        raise Refusal(400, "The message is not compressed with zlib.")


async def _finish(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, seconds: float) -> None:
    """Closing with input unread would reset the connection, and the client might lose the reply."""
    async with asyncio.timeout(seconds):
        writer.transport.set_write_buffer_limits(0)
        await writer.drain()
        writer.write_eof()
        while await reader.read(_CHUNK):
            pass
