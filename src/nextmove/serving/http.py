"""The HTTP application: who may ask, how much they may send, and how errors are told."""

import hmac
import json
from time import perf_counter
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Lifespan, Receive, Scope, Send

from nextmove.serving.limits import Refusal
from nextmove.serving.routes import ROUTES, Handler, health
from nextmove.serving.service import Service


def application(service: Service, lifespan: Lifespan[Starlette]) -> Starlette:
    async def unrouted(_request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        service.counters.request("http", error.status_code, 0)
        message = f"{error.detail}. /openapi.json lists the paths."
        return _json({"error": message}, error.status_code, dict(error.headers or {}))

    routes = [
        Route(path, _Endpoint(service, handler), methods=[method]) for method, path, handler, _ in ROUTES
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: unrouted}, lifespan=lifespan)


def _json(fields: dict[str, Any], status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(fields), status, headers, "application/json")


class _Endpoint:
    def __init__(self, service: Service, handler: Handler) -> None:
        self._service, self._handler = service, handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service, request, start = self._service, Request(scope, receive), perf_counter()
        chunks, size = [], 0
        try:
            if self._handler is not health:
                self._admit(request)
            service.check_length(int(request.headers.get("content-length", 0)))
            async for chunk in request.stream():
                size += len(chunk)
                service.hold(len(chunk))
                service.check_length(size)
                chunks.append(chunk)
            result = await self._handler(service, request, b"".join(chunks))
            response = result if isinstance(result, Response) else _json(result)
        except ClientDisconnect:
            return
        except Exception as error:
            refusal = service.refusal(error)
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            response = _json({"error": str(refusal)}, refusal.status, challenge)
        finally:
            service.let_go(size)
        service.counters.request("http", response.status_code, perf_counter() - start)
        await response(scope, receive, send)

    def _admit(self, request: Request) -> None:
        if token := self._service.settings.token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode("latin-1"), token.encode()):
                raise Refusal(401, "Send the server's token: Authorization: Bearer TOKEN.")
        elif "origin" in request.headers:
            # Any page that is open in a browser on this machine can post to 127.0.0.1.
            raise Refusal(403, "A web page may call this server only with a token. Start it with one.")
        if request.headers.get("content-encoding", "identity") != "identity":
            raise Refusal(415, "Compressed requests are not supported. Send the body as it is.")
