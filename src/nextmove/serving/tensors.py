"""The Open Inference Protocol's tensors (KServe V2), to rows and back."""

import math
from typing import Any

from nextmove.base.errors import InputError, unknown
from nextmove.data.dataset import Kind
from nextmove.data.message import takes_text
from nextmove.data.received import Received, decoded, documents
from nextmove.serving.served import Answer, Served

MESSAGE = "message"  # the input that holds whole raw messages
DATATYPES = (
    *("BOOL", "BYTES", "FP16", "FP32", "FP64"),
    *(f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)),
)
OUTPUTS = ("label", "probabilities")


def metadata(served: Served) -> dict[str, Any]:
    schema = served.schema
    kinds = {column.name: "FP64" if column.kind is Kind.NUMBER else "BYTES" for column in schema.columns}
    inputs = {MESSAGE: "BYTES"} if schema.source == "mail" else kinds
    return {
        "platform": "nextmove",
        **({"versions": [str(served.run)]} if served.run else {}),
        "inputs": [{"name": name, "datatype": kind, "shape": [-1]} for name, kind in inputs.items()],
        "outputs": [
            {"name": "label", "datatype": "BYTES", "shape": [-1]},
            {"name": "probabilities", "datatype": "FP64", "shape": [-1, len(schema.classes)]},
        ],
        "parameters": {f"class_{at}": name for at, name in enumerate(schema.classes)},
    }


def received(served: Served, request: dict[str, Any]) -> Received:
    """One input a column; or one matrix of all the columns, in order; or one input of raw messages."""
    inputs, names = request.get("inputs"), [column.name for column in served.schema.columns]
    if not isinstance(inputs, list) or not inputs:
        raise InputError('"inputs" must be a list of tensors, one a column.')
    tensors = {name: (width, values) for name, width, values in (_tensor(served, one) for one in inputs)}
    if len(tensors) < len(inputs):
        raise InputError("Two inputs have one name. Give each column once.")
    if len(tensors) == 1:
        ((name, (width, values)),) = tensors.items()
        if width == 1 and name == MESSAGE and name not in names and takes_text(served.schema):
            return documents(_messages(inputs[0], values), "mail", served.schema)
        if width == len(names) and name not in names:
            tensors = {own: (1, values[at::width]) for at, own in enumerate(names)}
    for name, (width, _) in tensors.items():
        if width != 1:
            raise InputError(
                f"Input {name!r} has {width} values a row. Give one, or all {len(names)} columns."
            )
    columns = [values for _, values in tensors.values()]
    if len(set(map(len, columns))) > 1:
        raise InputError("The inputs differ in length. Give each one value a row.")
    return served.receiver.rows([dict(zip(tensors, row, strict=True)) for row in zip(*columns, strict=True)])


def _tensor(served: Served, tensor: Any) -> tuple[str, int, list[Any]]:
    """Its name, its values a row, and all its values, flat."""
    try:
        name, shape, datatype, data = tensor["name"], tensor["shape"], tensor["datatype"], tensor["data"]
    except (KeyError, TypeError):
        raise InputError('Each input needs "name", "shape", "datatype" and "data".') from None
    if type(name) is not str or type(data) is not list:
        raise InputError('An input\'s "name" must be a string, and its "data" a list.')
    if datatype not in DATATYPES:
        raise unknown("datatype", str(datatype)[:40], DATATYPES)
    if (
        type(shape) is not list
        or len(shape) not in (1, 2)
        or not all(type(n) is int and n >= 0 for n in shape)
    ):
        raise InputError(f"Input {name!r} must have the shape [rows] or [rows, values].")
    served.check_size(shape[0])
    if data and type(data[0]) is list and all(type(row) is list and [len(row)] == shape[1:] for row in data):
        data = [value for row in data for value in row]
    if len(data) != math.prod(shape) or not {list, dict}.isdisjoint(map(type, data)):
        raise InputError(f"The data of input {name!r} does not fit its shape {shape}.")
    return name, math.prod(shape[1:]), data


def _messages(tensor: dict[str, Any], values: list[Any]) -> list[bytes]:
    """JSON cannot hold a message that is not UTF-8, so MLServer's mark for base64 is honoured."""
    if isinstance(given := tensor.get("parameters"), dict) and given.get("content_type") == "base64":
        return [decoded(MESSAGE, value) for value in values]
    if not all(type(value) is str for value in values):
        raise InputError(f"Input {MESSAGE!r} must hold strings, each a whole message.")
    return [value.encode(errors="replace") for value in values]


def wanted_outputs(request: dict[str, Any]) -> list[str]:
    outputs = request.get("outputs") or [{"name": name} for name in OUTPUTS]
    if not isinstance(outputs, list) or not all(isinstance(one, dict) for one in outputs):
        raise InputError('"outputs" must be a list of objects, each with a "name".')
    for one in outputs:
        if one.get("name") not in OUTPUTS:
            raise unknown("output", str(one.get("name"))[:40], OUTPUTS)
    return list(dict.fromkeys(one["name"] for one in outputs))


def output(name: str, answer: Answer, classes: tuple[str, ...]) -> dict[str, Any]:
    rows = len(answer.labels)
    if name == "label":
        return {
            "name": name,
            "datatype": "BYTES",
            "shape": [rows],
            "data": [classes[at] for at in answer.labels],
        }
    flat = [chance for row in answer.probabilities for chance in row]
    return {"name": name, "datatype": "FP64", "shape": [rows, len(classes)], "data": flat}
