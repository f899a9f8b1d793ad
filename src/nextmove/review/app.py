"""The review pages over HTTP. They answer only their own page, which alone knows the token."""

import io
import json
import secrets
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextmove.base.errors import InputError
from nextmove.report.predictions import writer_for
from nextmove.review.desk import Desk

MOST_BODY_BYTES = 64 << 10
OWN_NAMES = ("127.0.0.1", "localhost")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
PAGES = {
    "/": ("review/static/index.html", "text/html"),
    "/review.js": ("review/static/review.js", "text/javascript"),
    "/draw.js": ("review/static/draw.js", "text/javascript"),
    "/review.css": ("review/static/review.css", "text/css"),
    "/theme.css": ("report/templates/theme.css", "text/css"),
}


def review_app(desk: Desk, token: str) -> Starlette:
    async def change(request: Request) -> Response:
        given = await _fields(request, place=int, act=str, value=str | None, tab=str)
        return JSONResponse(await run_in_threadpool(desk.change, **given))

    async def undo(request: Request) -> Response:
        return JSONResponse(await run_in_threadpool(desk.undo, **await _fields(request, tab=str)))

    def export(_: Request) -> Response:
        writer_for(None)([desk.table()], file := io.BytesIO())
        return Response(file.getvalue(), media_type="text/csv")

    routes = [
        *(Route(path, _page(*page)) for path, page in PAGES.items()),
        Route("/api/about", lambda _: JSONResponse(desk.about())),
        Route("/api/state", lambda _: JSONResponse(desk.state())),
        Route("/api/tally", lambda _: JSONResponse(desk.tally())),
        Route("/api/cards/{place:int}", lambda request: JSONResponse(desk.card(**request.path_params))),
        Route("/api/export", export),
        Route("/api/change", change, methods=["POST"]),
        Route("/api/undo", undo, methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, token=token)],
        exception_handlers={InputError: lambda _, error: JSONResponse({"error": str(error)}, 400)},
    )


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope["path"])
        await (JSONResponse({"error": refusal}, 403) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, headers: Headers, path: str) -> str | None:
        # Any port will do, since a tunnel changes it. Any other name is another site's, pointed here.
        if (host := headers.get("host", "")).partition(":")[0] not in OWN_NAMES:
            return "Open this page at 127.0.0.1."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Other sites may not use this page."
        if path in PAGES or secrets.compare_digest(headers.get("x-token", "").encode(), self._token):
            return None
        return "Open the address that `nextmove review` printed last, with the part after the #."


def _page(name: str, kind: str) -> Callable[[Request], Awaitable[Response]]:
    content = files("nextmove").joinpath(name).read_bytes()

    async def page(_: Request) -> Response:
        return Response(content, media_type=kind)

    return page


async def _fields(request: Request, **kinds: Any) -> dict[str, Any]:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > MOST_BODY_BYTES:
            raise InputError(f"A change is at most {MOST_BODY_BYTES:,} bytes.")
    try:
        given = json.loads(body)
        fields = {name: given.get(name) for name in kinds}
        # Half a surrogate pair is valid JSON, but no text.
        json.dumps(fields, ensure_ascii=False).encode()
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"Send a JSON object with {', '.join(kinds)}.") from error
    if wrong := [name for name, kind in kinds.items() if not isinstance(fields[name], kind)]:
        raise InputError(f"The change has no usable {wrong[0]}. Reload the page.")
    return fields
