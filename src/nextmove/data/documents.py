"""Messages and text files to rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from nextmove.base.errors import InputError
from nextmove.data.cells import Cells
from nextmove.data.decoding import decode
from nextmove.data.files import Stream
from nextmove.data.headers import learnable, untagged
from nextmove.data.limits import BATCH_BYTES, BATCH_MESSAGES, MOST_MESSAGE_BYTES
from nextmove.data.mailboxes import MBOX_SUFFIXES, split_mbox, starts_like_mbox, too_large
from nextmove.data.message import MAIL_COLUMNS, Message


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    message: Message
    is_mail: bool
    error: str | None = None
    label: str | None = None


def read_document(
    name: str, data: bytes, is_mail: bool, encoding: str | None = None, label: str | None = None
) -> Document:
    if is_mail:
        from nextmove.data.mail import read_message

        return Document(name, read_message(data), True, label=label)
    text = decode(data, encoding)
    if text.count("\0", 0, 1024) > 4:
        return Document(name, Message(), False, "not text", label)
    return Document(name, Message(body=text), False, label=label)


def read_file(
    stream: Stream,
    name: str,
    is_mail: bool,
    encoding: str | None,
    label: str | None = None,
    mbox: bool = False,
) -> Iterator[Document]:
    """One document, or each message of an mbox. Single messages often start with a `From ` line too."""
    mbox = mbox or stream.suffix in MBOX_SUFFIXES
    if mbox or (stream.suffix != ".eml" and starts_like_mbox(stream.head)):
        messages = split_mbox(stream.name, stream.blocks())
        first = list(islice(messages, 2))
        for number, raw in enumerate(chain(first, messages), 1):
            yield read_document(
                f"{name}#{number}" if mbox or len(first) > 1 else name, raw, True, label=label
            )
        return
    data = b""
    for block in stream.blocks():
        if len(data := data + block) > MOST_MESSAGE_BYTES:
            raise too_large(stream.name)
    yield read_document(name, data, is_mail or stream.suffix == ".eml", encoding, label)


def to_cells(documents: list[Document]) -> Cells:
    if not documents:
        raise InputError("There are no messages or texts to read. Check the path.")
    fields = dict(zip(Message._fields, zip(*(item.message for item in documents), strict=True), strict=True))
    errors = pl.Series([item.error for item in documents], dtype=pl.String)
    is_mail = 2 * sum(item.is_mail for item in documents) >= len(documents)
    is_labelled = documents[0].label is not None
    # A file's name need not be valid in any encoding.
    ids = pl.Series([item.id.encode(errors="backslashreplace").decode() for item in documents])
    frame = pl.DataFrame([pl.Series(column.name, fields[column.name], pl.String) for column in MAIL_COLUMNS])
    return Cells(
        frame.with_columns(headers=learnable(frame["headers"]), subject=untagged(frame["subject"])),
        ids.__getitem__,
        source="mail" if is_mail else "text",
        ids=ids,
        labels=pl.Series([item.label for item in documents]) if is_labelled else None,
        times=np.array([item.message.time for item in documents]) if is_mail and is_labelled else None,
        errors=errors if errors.count() else None,
    )


def in_batches(documents: Iterable[Document]) -> Iterator[Cells]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.message.body) + len(document.message.html)
        if len(batch) >= BATCH_MESSAGES or size >= BATCH_BYTES:
            yield to_cells(batch)
            batch, size = [], 0
    if batch:
        yield to_cells(batch)
