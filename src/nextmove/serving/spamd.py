"""SpamAssassin's spamd protocol, as spamc and Exim speak it: one request a connection."""

import asyncio
import ipaddress
import re
import zlib
from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

from nextmove.data.received import documents
from nextmove.serving.service import Service
from nextmove.serving.settings import MOST_CONNECTIONS, MOST_HEAD_BYTES, Refusal
from nextmove.serving.stamping import REQUIRED, RULE, Verdict, stamped

SCANS = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS")
_FIRST_LINE = re.compile(rb"([A-Z_]+) SPAMC/(\d{1,3})\.(\d{1,3})\r?\n")
_SYSEXITS = {403: 77, 413: 65, 500: 70, 503: 75}  # by HTTP status; any other is a protocol fault, 76
_OK = "SPAMD/1.1 0 EX_OK"
_CHUNK = 1 << 18


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]


class Spamd:
    def __init__(self, service: Service) -> None:
        self._service, self._networks = service, service.settings.networks
        self.tasks: set[asyncio.Task[object] | None] = set()

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        service, start, status = self._service, perf_counter(), 200
        message, timeout = bytearray(), service.settings.timeout
        self.tasks.add(task := asyncio.current_task())
        try:
            try:
                self._admit(writer)
                async with asyncio.timeout(timeout):
                    request = await _request(reader)
                    if request.verb not in ("PING", "SKIP"):
                        await self._read(reader, request, message)
                reply = await self._reply(request, bytes(message))
            except TimeoutError:
                status, reply = 408, _error(Refusal(408, f"No whole request within {timeout:g} seconds."))
            except ConnectionError:
                return
            except Exception as error:
                refusal = service.refusal(error)
                status, reply = refusal.status, _error(refusal)
            service.counters.request("spamd", status, perf_counter() - start)
            with suppress(OSError, RuntimeError):
                writer.write(reply)
                if status != 200 or writer.transport.get_write_buffer_size():
                    await _finish(reader, writer, timeout if status == 200 else 1)
        finally:
            service.let_go(len(message))
            self.tasks.discard(task)
            writer.transport.abort() if writer.transport.get_write_buffer_size() else writer.close()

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
        if "compress" in request.headers:
            message = self._expanded(message)
        if not message:
            raise Refusal(400, "The message is empty.")
        inputs = documents([message], "mail", served.schema)
        if request.verb == "TELL":
            label, done = _told(request.headers, served.scale.classes, served.scale.spam)
            tally = await service.learn(served, inputs, [label])
            # spamc says "already learned" when the header is absent.
            return _lines(_OK, *[done] * bool(tally.new + tally.corrected + tally.forgotten))
        answer = await service.score(served, inputs, len(message))
        return _scanned(request, message, served.scale.verdict(answer.labels[0], answer.probabilities[0]))

    def _expanded(self, packed: bytes) -> bytes:
        with suppress(zlib.error):
            stream = zlib.decompressobj()
            message = stream.decompress(packed, self._service.settings.max_bytes + 1)
            self._service.check_length(len(message))
            if stream.eof:
                return message
        raise Refusal(400, "The message is not compressed with zlib.")


async def _request(reader: asyncio.StreamReader) -> Request:
    try:
        first = _FIRST_LINE.fullmatch(await reader.readline())
        if not first or (verb := first[1].decode()) not in (*SCANS, "PING", "SKIP", "TELL"):
            raise Refusal(400, "The first line is not a spamc request, such as CHECK SPAMC/1.5.")
        headers, size = {}, 0
        while line := (await reader.readline()).rstrip(b"\r\n"):
            name, colon, value = line.decode("latin-1").partition(":")
            if not colon or (size := size + len(line)) > MOST_HEAD_BYTES:
                raise ValueError
            headers[name.lower()] = value.strip()
    except ValueError:
        raise Refusal(400, "A header line is malformed, or the headers are too long.") from None
    return Request(verb, (int(first[2]), int(first[3])), headers)


def _told(headers: dict[str, str], classes: tuple[str, ...], spam: int) -> tuple[str | None, str]:
    """The label, None to forget, and the header that acknowledges it."""
    kind, sets, removes = (headers.get(name, "").lower() for name in ("message-class", "set", "remove"))
    if "local" in removes and "local" not in sets:
        return None, "DidRemove: local"
    if "local" in removes or "local" not in sets or kind not in ("spam", "ham"):
        raise Refusal(400, "TELL takes Remove: local, or Set: local with a Message-class of spam or ham.")
    if kind == "ham" and len(classes) > 2:
        raise Refusal(400, "The model has several classes that are not spam. Use nextmove learn --as CLASS.")
    return classes[spam if kind == "spam" else 1 - spam], "DidSet: local"


def _scanned(request: Request, message: bytes, verdict: Verdict) -> bytes:
    header = f"Spam: {verdict.is_spam} ; {verdict.points:.1f} / {REQUIRED:.1f}"
    if request.verb == "CHECK":
        return _lines(_OK, header)
    is_old = request.version < (1, 3)
    if request.verb in ("PROCESS", "HEADERS"):
        head, rest = stamped(message, verdict)
        body = head + rest if request.verb == "PROCESS" else head
        return _lines(_OK, f"Content-length: {len(body)}", header) + body
    if request.verb == "SYMBOLS":
        body = (RULE + "\r\n" * is_old).encode()
    else:
        report = f"nextmove: {verdict.points:.1f} points, {REQUIRED:.1f} required, "
        report += f"probability={verdict.probability:.6f}\n"
        body = report.encode() if verdict.is_spam or request.verb == "REPORT" else b""
    # Exim, which speaks 1.2, cannot parse a reply with a length.
    return _lines(_OK, *[f"Content-length: {len(body)}"] * (not is_old), header) + body


def _lines(*lines: str) -> bytes:
    return "\r\n".join((*lines, "", "")).encode()


def _error(refusal: Refusal) -> bytes:
    reason = " ".join(str(refusal).split())[:200]
    return f"SPAMD/1.0 {_SYSEXITS.get(refusal.status, 76)} {reason}\r\n".encode("ascii", "replace")


async def _finish(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, seconds: float) -> None:
    """Closing with input unread would reset the connection, and the client might lose the reply."""
    async with asyncio.timeout(seconds):
        writer.transport.set_write_buffer_limits(0)
        await writer.drain()
        writer.write_eof()
        while await reader.read(_CHUNK):
            pass
