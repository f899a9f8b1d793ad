"""Limits on an HTTP connection. uvicorn would wait for ever for a request, and keep headers of any size."""

import asyncio
import json
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nextmove.serving.limits import MOST_HEAD_BYTES, Refusal
from nextmove.serving.service import Service

TOO_LONG = f"The headers are over the limit of {MOST_HEAD_BYTES:,} bytes."


class LimitedProtocol(HttpToolsProtocol):
    service: Service
    _timer: asyncio.TimerHandle | None = None
    _head_bytes: int | None = 0  # None once the headers are over

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._await_request()
        before = self._head_bytes
        super().data_received(data)
        if self._head_bytes is not None and before is not None and self._timer:
            self._head_bytes += len(data)
            if self._head_bytes > MOST_HEAD_BYTES:
                self._refuse(431, TOO_LONG)

    def on_headers_complete(self) -> None:
        # `data_received` counts only the reads that leave the headers unfinished.
        if len(self.url) + sum(len(name) + len(value) + 4 for name, value in self.headers) > MOST_HEAD_BYTES:
            self._refuse(431, TOO_LONG)
            raise Refusal(431, TOO_LONG)  # Only an exception stops the parser.
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_begin(self) -> None:
        self._await_request()
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        self._stop_waiting()
        super().on_message_complete()
        if self.cycle.response_complete and self.timeout_keep_alive_task is None:
            # It was refused before its end, and uvicorn has since dropped its own timer.
            self._await_request()

    def timeout_keep_alive_handler(self) -> None:
        """Closing would wait for a client that never reads its reply."""
        self.transport.abort()

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, msg)

    def _await_request(self) -> None:
        if self._timer is None:
            self._timer = self.loop.call_later(self.service.settings.timeout, self._give_up)

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _give_up(self) -> None:
        self._refuse(408, f"The request did not arrive within {self.service.settings.timeout:g} seconds.")
        self.transport.abort()

    def _refuse(self, status: int, message: str) -> None:
        is_answered = self._head_bytes is None and self.cycle and self.cycle.response_started
        if not is_answered and not self.transport.is_closing():
            body = json.dumps({"error": message})
            head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json"
            reply = f"{head}\r\ncontent-length: {len(body)}\r\nconnection: close\r\n\r\n{body}"
            self.transport.write(reply.encode())
            self.service.counters.request("http", status, 0)
        self.transport.close()


def limited_protocol(service: Service) -> type[asyncio.Protocol]:
    return type("Protocol", (LimitedProtocol,), {"service": service})
