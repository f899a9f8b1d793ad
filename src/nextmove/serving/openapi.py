"""The OpenAPI document, with the live model's own columns and classes."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from nextmove.data.dataset import Kind
from nextmove.data.message import takes_text
from nextmove.serving.served import Served
from nextmove.serving.settings import Settings
from nextmove.serving.tensors import DATATYPES

Json = dict[str, Any]
_TEXT, _COUNT = {"type": "string"}, {"type": "integer", "minimum": 0}
_CELLS = {
    Kind.NUMBER: {"type": ["number", "string", "null"]},
    Kind.CATEGORY: {"type": ["string", "number", "boolean", "null"]},
    Kind.TIME: {"type": ["string", "null"], "examples": ["2026-01-31 14:05:00"]},
    Kind.IMAGE: {"type": "string", "contentEncoding": "base64"},
}


def openapi_document(routes: Iterable[tuple[str, str, str]], served: Served, settings: Settings) -> Json:
    bodies, paths = _bodies(served), {}
    for method, path, summary in routes:
        given, returned = bodies.get(path.rpartition("/")[2], (None, {"type": "object"}))
        content = {"text/plain": {"schema": _TEXT}} if path == "/metrics" else _json(returned)
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": _TEXT, "example": example}
            for name, example in (("name", settings.name), ("version", str(served.run)))
            if name in re.findall(r"{(\w+)}", path)
        ]
        parameters += [{"name": "label", "in": "query", "schema": _TEXT}] * (path == "/feedback")
        refusal = {"description": "Refused", "content": _json(_object({"error": _TEXT}))}
        operation = {
            "summary": summary,
            "parameters": parameters,
            **({"requestBody": {"required": True, "content": given}} if given else {}),
            **({"security": [{"token": []}]} if settings.token and "/health" not in path else {}),
            "responses": {"200": {"description": "Done", "content": content}, "default": refusal},
        }
        paths[path] = {method.lower(): operation}
    return {
        "openapi": "3.1.0",
        "info": {"title": "nextmove", "version": version("nextmove")},
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _bodies(served: Served) -> dict[str, tuple[Json, Json]]:
    """What is sent and what comes back, by the last part of the path."""
    schema = served.schema
    cells = {column.name: _CELLS.get(column.kind, {"type": ["string", "null"]}) for column in schema.columns}
    row = _object(cells, ["body"] if schema.source == "mail" else None)
    rows = _list(row) | {"maxItems": served.most_rows}
    label = {"type": "string", "enum": list(schema.classes)}
    raw: Json = {kind: {} for kind in ("message/rfc822", "text/plain") if takes_text(schema)}
    raw |= {"image/*": {}} if [column.kind for column in schema.columns] == [Kind.IMAGE] else {}
    chances = _object({name: {"type": "number"} for name in schema.classes})
    prediction = _object(
        {"label": label, "probabilities": chances, "unsure": {"type": "boolean"}, "note": _TEXT},
        ["label", "probabilities"],
    )
    tensors = _list(
        _object({"name": _TEXT, "shape": _list(_COUNT), "datatype": {"enum": DATATYPES}, "data": _list({})})
    )
    asked = {"id": _TEXT, "inputs": tensors, "outputs": _list(_object({"name": _TEXT}))}
    answered = {"model_name": _TEXT, "model_version": _TEXT, "id": _TEXT, "outputs": tensors}
    return {
        "predict": (
            _json(_object({"rows": rows})) | raw,
            _object({"predictions": _list(prediction), "run": {"type": ["integer", "null"]}}),
        ),
        "feedback": (
            _json(_object({"rows": rows, "labels": _list(label)}, ["rows"])) | raw,
            _object(dict.fromkeys(("new", "repeated", "corrected", "total"), _COUNT)),
        ),
        "infer": (_json(_object(asked, ["inputs"])), _object(answered, ["model_name", "outputs"])),
    }


def _object(properties: Json, required: list[str] | None = None) -> Json:
    return {"type": "object", "properties": properties, "required": required or list(properties)}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
