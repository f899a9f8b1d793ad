"""What each HTTP path does. A handler gets the whole body, and returns plain values or raises."""

import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from nextmove.base.errors import InputError
from nextmove.data.decoding import decode
from nextmove.data.frames import cell_text
from nextmove.data.images import looks_like_image
from nextmove.data.received import Received, documents
from nextmove.serving import tensors
from nextmove.serving.limits import Refusal
from nextmove.serving.openapi import openapi_document
from nextmove.serving.served import Served
from nextmove.serving.service import Service

Handler = Callable[[Service, Request, bytes], Awaitable[dict[str, Any] | Response]]
# curl calls whatever it is given a form.
JSON_TYPES = ("", "application/json", "application/x-www-form-urlencoded")


async def predict(service: Service, request: Request, body: bytes) -> dict[str, Any]:
    served = service.served
    answer = await service.score(served, _inputs(served, request, body)[0], len(body))
    classes, predictions = served.schema.classes, []
    for at, (label, chances) in enumerate(zip(answer.labels, answer.probabilities, strict=True)):
        one: dict[str, Any] = {
            "label": classes[label],
            "probabilities": dict(zip(classes, chances, strict=True)),
        }
        if answer.unsure:
            one["unsure"] = answer.unsure[at]
        if answer.notes[at]:
            one["note"] = answer.notes[at]
        predictions.append(one)
    return {"predictions": predictions, "run": served.run}


async def feedback(service: Service, request: Request, body: bytes) -> dict[str, Any]:
    service.check_learns()
    served = service.served
    inputs, document = _inputs(served, request, body)
    label = request.query_params.get("label")
    labels = document.get("labels", None if label is None else [label] * len(inputs.items))
    if not isinstance(labels, list) or len(labels) != len(inputs.items):
        raise InputError('Say what the inputs are: "labels" with one for each row, or ?label=CLASS for all.')
    return vars(await service.learn(served, inputs, [cell_text(one) or "" for one in labels]))


def _inputs(served: Served, request: Request, body: bytes) -> tuple[Received, dict[str, Any]]:
    kind, _, details = request.headers.get("content-type", "").lower().partition(";")
    if (kind := kind.strip()) in JSON_TYPES:
        document = _object(body)
        if isinstance(rows := document.get("rows"), list):
            served.check_size(len(rows))
        return served.receiver.rows(rows), document
    is_bytes = kind == "application/octet-stream"
    if kind.startswith("image/") or (is_bytes and looks_like_image(body)):
        source = "image"
    elif kind == "message/rfc822" or is_bytes:
        source = "mail"
    elif kind == "text/plain":
        source, body = "text", _as_utf8(body, details.partition("charset=")[2].split(";")[0].strip('" '))
    else:
        raise Refusal(415, "Send application/json, message/rfc822, text/plain or an image type.")
    if not body:
        raise InputError("The request has no body. Send the message, text or image in it.")
    return documents([body], source, served.schema), {}


def _as_utf8(body: bytes, charset: str) -> bytes:
    try:
        return decode(body, charset).encode() if charset else body
    except (LookupError, ValueError) as error:
        raise InputError(f"The text is not in the charset {charset[:40]!r}. Send UTF-8.") from error


def _object(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON ({error}). For anything else, set Content-Type.") from error
    if not isinstance(document, dict):
        raise InputError('The body must be a JSON object, such as {"rows": [{"column": "value"}]}.')
    return document


async def infer(service: Service, request: Request, body: bytes) -> dict[str, Any]:
    served = _named(service, request)
    if "inference-header-content-length" in request.headers:
        raise InputError(
            "Binary tensors are not supported. Send JSON: in Triton's client, binary_data=False."
        )
    document = _object(body)
    if not isinstance(given := document.get("id"), str | None):
        raise InputError('"id" must be a string.')
    wanted = tensors.wanted_outputs(document)
    answer = await service.score(served, tensors.received(served, document), len(body))
    return {
        "model_name": service.settings.name,
        **({"model_version": str(served.run)} if served.run else {}),
        **({} if given is None else {"id": given}),
        "outputs": [tensors.output(name, answer, served.schema.classes) for name in wanted],
    }


def _named(service: Service, request: Request) -> Served:
    served, name = service.served, service.settings.name
    if request.path_params["name"] != name:
        raise Refusal(404, f"There is no such model. This server has {name!r}.")
    if request.path_params.get("version", str(served.run)) != str(served.run):
        raise Refusal(404, "That version is not live. Leave the version out to get the one that is.")
    return served


async def model_metadata(service: Service, request: Request, _body: bytes) -> dict[str, Any]:
    return {"name": service.settings.name, **tensors.metadata(_named(service, request))}


async def model_ready(service: Service, request: Request, _body: bytes) -> dict[str, Any]:
    _named(service, request)
    return {"name": service.settings.name, "ready": True}


async def server_metadata(_service: Service, _request: Request, _body: bytes) -> dict[str, Any]:
    return {"name": "nextmove", "version": version("nextmove"), "extensions": []}


async def health(_service: Service, _request: Request, _body: bytes) -> dict[str, Any]:
    """A worker takes no connection before its model is ready."""
    return {"live": True, "ready": True}


async def metrics(service: Service, _request: Request, _body: bytes) -> Response:
    return Response(service.counters.text(), media_type="text/plain; version=0.0.4")


async def openapi(service: Service, _request: Request, _body: bytes) -> dict[str, Any]:
    described = [(method, path, summary) for method, path, _, summary in ROUTES]
    return openapi_document(described, service.served, service.settings)


_MODELS = ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")
ROUTES: list[tuple[str, str, Handler, str]] = [
    ("POST", "/predict", predict, "Score rows, a raw message, a text or an image"),
    *(("POST", f"{path}/infer", infer, "Score tensors") for path in _MODELS),
    ("POST", "/feedback", feedback, "Store labelled inputs for retraining"),
    *(
        ("GET", path, health, "Whether it answers")
        for path in ("/health", "/v2/health/live", "/v2/health/ready")
    ),
    *(("GET", path, server_metadata, "The server's name and version") for path in ("/v2", "/v2/")),
    *(("GET", path, model_metadata, "The model's inputs, outputs and classes") for path in _MODELS),
    *(("GET", f"{path}/ready", model_ready, "Whether the model answers") for path in _MODELS),
    ("GET", "/metrics", metrics, "Prometheus metrics"),
    ("GET", "/openapi.json", openapi, "This document"),
]
