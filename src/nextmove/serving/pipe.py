"""`filter`: one message in, and the same message with a verdict out."""

from nextmove.base.errors import InputError
from nextmove.data.limits import MOST_MESSAGE_BYTES
from nextmove.data.received import Receiver, documents
from nextmove.model.model import Model
from nextmove.serving.stamping import Scale, stamped


def filtered(message: bytes, model: Model, spam: str | None = None) -> bytes:
    """A message past the readers' limit is judged by its beginning, since retrying would never help."""
    if not message:
        raise InputError("There is no message on standard input. Pipe one in: nextmove filter < message.eml")
    schema, scale = model.parts.schema, Scale(model.parts, spam)
    scored = model.score(Receiver(schema).read([documents([message[:MOST_MESSAGE_BYTES]], "mail", schema)]))
    verdict = scale.verdict(int(scored.predicted[0]), scored.probabilities[0].tolist())
    return b"".join(stamped(message, verdict))
