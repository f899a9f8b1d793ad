"""Messages, text files and images to rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.data.cells import Cells, error_column
from nextmove.data.decoding import decode
from nextmove.data.files import Stream
from nextmove.data.headers import learnable, untagged
from nextmove.data.images import BLANK, read_image
from nextmove.data.limits import BATCH_BYTES, BATCH_MESSAGES, MOST_MESSAGE_BYTES
from nextmove.data.mailboxes import MBOX_SUFFIXES, split_mbox, starts_like_mbox
from nextmove.data.memory import READ_COPIES, check_fits
from nextmove.data.message import IMAGE_COLUMN, MAIL_COLUMNS, Message

SMALL_FILE = 1 << 20  # bytes
TOO_LARGE = f"over the limit of {MOST_MESSAGE_BYTES >> 20} MB"


class Document(NamedTuple):
    """One input, not yet parsed."""

    id: str
    source: str  # "mail", "text" or "image"
    content: Any = b""  # a file's bytes; or a text or an image that was given in memory
    label: str | None = None
    error: str | None = None
    path: str | None = None  # of a small file that is yet to be read
    size: int = 0


class Batch(NamedTuple):
    """Documents that any process can parse. They are all images, or none is."""

    documents: list[Document]
    encoding: str | None
    choices: tuple[Choice, ...] = ()

    def loaded(self) -> "Batch":
        """With every file read, so that another machine can parse it too."""
        documents = [own for one in self.documents for own in (_opened(one) if one.path else [one])]
        return self._replace(documents=documents)

    def cells(self, unwrap: bool = False) -> Cells:
        return replace(_to_cells(self.loaded().documents, self.encoding, unwrap), choices=self.choices)


def from_file(path: str, size: int, document: Document, mbox: bool = False) -> Iterable[Document]:
    """Only a file that may hold a great many messages is read now."""
    document = document._replace(path=path, size=size)
    is_small = size <= SMALL_FILE and not mbox and not path.lower().endswith((".gz", *MBOX_SUFFIXES))
    return [document] if is_small or document.source == "image" else _opened(document, mbox)


def _opened(document: Document, mbox: bool = False) -> Iterator[Document]:
    try:
        with Stream(document.path or "") as stream:
            yield from read_file(stream, document.id, document.source, document.label, mbox)
    except InputError as error:
        yield document._replace(path=None, error=str(error))


def read_file(
    stream: Stream, name: str, source: str, label: str | None = None, mbox: bool = False
) -> Iterator[Document]:
    """One document, or each message of an mbox. Single messages often start with a `From ` line too."""
    mbox = mbox or stream.suffix in MBOX_SUFFIXES
    if source != "image" and (mbox or (stream.suffix != ".eml" and starts_like_mbox(stream.head))):
        messages = split_mbox(stream.blocks())
        first = list(islice(messages, 2))
        for number, raw in enumerate(chain(first, messages), 1):
            error = TOO_LARGE if raw is None else None
            yield Document(
                f"{name}#{number}" if mbox or len(first) > 1 else name, "mail", raw or b"", label, error
            )
        return
    blocks = []
    for block in stream.blocks():
        blocks.append(block)
        if sum(map(len, blocks)) > MOST_MESSAGE_BYTES:
            raise InputError(f"{stream.name} is {TOO_LARGE}. Shorten it or remove it.")
    data = b"".join(blocks)
    yield Document(name, "mail" if stream.suffix == ".eml" and source == "text" else source, data, label)


def in_batches(documents: Iterable[Document], encoding: str | None = None) -> Iterator[Batch]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        is_other_kind = batch and (batch[0].source == "image") != (document.source == "image")
        if len(batch) >= BATCH_MESSAGES or size >= BATCH_BYTES or is_other_kind:
            yield Batch(batch, encoding)
            batch, size = [], 0
        batch.append(document)
        size += document.size or length_hint(document.content)
    if batch:
        yield Batch(batch, encoding)


def _to_cells(documents: list[Document], encoding: str | None, unwrap: bool) -> Cells:
    # A file's name need not be valid in any encoding.
    ids = pl.Series([item.id.encode(errors="backslashreplace").decode() for item in documents])
    labels = None if documents[0].label is None else pl.Series([item.label for item in documents])
    if documents[0].source == "image":
        images, errors = _images(documents)
        return Cells(images.to_frame(), ids.__getitem__, "image", ids, labels, errors=errors)
    messages, reasons = zip(*(_message(item, encoding, unwrap) for item in documents), strict=True)
    fields = dict(zip(Message._fields, zip(*messages, strict=True), strict=True))
    frame = pl.DataFrame([pl.Series(column.name, fields[column.name], pl.String) for column in MAIL_COLUMNS])
    return Cells(
        frame.with_columns(headers=learnable(frame["headers"]), subject=untagged(frame["subject"])),
        ids.__getitem__,
        "mail" if 2 * sum(item.source == "mail" for item in documents) >= len(documents) else "text",
        ids,
        labels,
        None if labels is None else np.array([message.time for message in messages]),
        error_column(reasons),
    )


def while_they_fit(parts: Iterable[Cells]) -> Iterator[Cells]:
    """For batches that will all be held. What a file becomes is not known until it is read."""
    files, size = 0, 0.0
    for cells in parts:
        files, size = files + cells.frame.height, size + cells.frame.estimated_size()
        check_fits(f"The first {files:,} files", size * READ_COPIES, "Give a sample of the files")
        yield cells


def joined(parts: list[Cells]) -> Cells:
    """The batches of a labelled folder as one."""
    rows = {
        source: sum(len(one.frame) for one in parts if one.source == source) for source in ("mail", "text")
    }
    ids = pl.concat([one.ids for one in parts if one.ids is not None], rechunk=True)
    source = "image" if parts[0].source == "image" else max(rows, key=rows.__getitem__)
    times = [one.times for one in parts if one.times is not None]
    return replace(
        parts[0],
        frame=pl.concat([one.frame for one in parts], rechunk=source != "image"),
        place=ids.__getitem__,
        source=source,
        ids=ids,
        labels=pl.concat([one.labels for one in parts if one.labels is not None], rechunk=True),
        times=np.concatenate(times) if source == "mail" else None,
        choices=tuple(choice for one in parts for choice in one.choices),
        errors=error_column([why for one in parts for why in one.reasons()]),
    )


def _images(documents: Iterable[Document]) -> tuple[pl.Series, pl.Series | None]:
    """Each one's cell, and why it could not be read."""
    cells, reasons = [], []
    for document in documents:
        cell, reason = BLANK, document.error
        try:
            cell = BLANK if reason else read_image(document.content)
        except InputError as error:
            reason = str(error)
        cells.append(cell)
        reasons.append(reason)
    return pl.Series(IMAGE_COLUMN.name, cells, pl.Binary), error_column(reasons)


def _message(document: Document, encoding: str | None, unwrap: bool) -> tuple[Message, str | None]:
    if document.error or isinstance(document.content, str):
        return Message(body=document.content or ""), document.error
    if document.source == "mail":
        from nextmove.data.mail import read_message

        return read_message(document.content, unwrap), None
    text = decode(document.content, encoding)
    return (Message(), "not text") if text.count("\0", 0, 1024) > 4 else (Message(body=text), None)
