"""Sends each kind of source to its reader."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from nextmove.base.errors import InputError
from nextmove.data import frames
from nextmove.data.cells import Cells, Request, fold, numbered
from nextmove.data.decoding import check_encoding, decode
from nextmove.data.delimited import read_delimited
from nextmove.data.documents import Document, in_batches, read_document, read_file
from nextmove.data.files import Stream
from nextmove.data.folders import (
    IMAGE_SUFFIXES,
    ONE_ENTRY_A_CLASS,
    TABLE_SUFFIXES,
    images_refused,
    read_folder,
)
from nextmove.data.mailboxes import looks_like_mail
from nextmove.data.message import Message
from nextmove.data.tables import read_json_lines, read_parquet

# Any stands for a pandas frame, since pandas need not be installed.
Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | Mapping[str, Any] | Iterable[Any] | Any

WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}


def read_cells(source: Source, request: Request) -> Iterator[Cells]:
    if request.encoding is not None:
        check_encoding(request.encoding)
    if not isinstance(source, str | os.PathLike):
        yield from _read_object(source, request)
    elif (path := os.fspath(source)) != "-" and os.path.isdir(path):  # noqa: PTH112
        yield from read_folder(Path(path), request)
    else:
        with Stream(path) as stream:
            yield from _read_stream(stream, request)


def _read_stream(stream: Stream, request: Request) -> Iterator[Cells]:
    head, suffix = stream.head, stream.suffix
    if suffix in IMAGE_SUFFIXES:
        raise images_refused(stream.name)
    if not head:
        raise InputError(f"{stream.name} is empty. Check the step that wrote it.")
    if head.startswith(b"PAR1") and (suffix == ".parquet" or b"\x15" in head[:8] or b"\0" in head):
        return read_parquet(stream, request)
    if head.startswith(WORKBOOK_MAGIC):
        from nextmove.data.workbook import read_workbook

        return read_workbook(stream, request)
    if suffix in (".parquet", ".xlsx"):
        raise InputError(f"{stream.name} is damaged, or not the format that its name says. Export it again.")
    start = head.lstrip(b"\xef\xbb\xbf \t\r\n")[:40].translate(None, b" \t\r\n")
    if suffix in JSON_SUFFIXES or start.startswith((b'{"', b'[{"')):
        return read_json_lines(stream, request)
    if suffix in TABLE_SUFFIXES:
        return read_delimited(stream, request)
    is_mail = looks_like_mail(suffix, head)
    if is_mail and request.labelled:
        raise InputError(f"{stream.name} is mail with no labels. {ONE_ENTRY_A_CLASS}")
    if is_mail or _is_one_text(stream, request):
        name = "-" if stream.is_standard_input else Path(stream.name).name
        return in_batches(read_file(stream, name, is_mail, request.encoding))
    return read_delimited(stream, request)


def _is_one_text(stream: Stream, request: Request) -> bool:
    """A file with no telling name is a table if it starts with a column that the model knows."""
    if request.labelled or not request.takes_text:
        return False
    first_line, *more = decode(stream.head, request.encoding).strip().splitlines() or [""]
    if more and stream.is_standard_input:
        # A piped table with a misspelt column must be refused, not scored as one text.
        return False
    if more and "\t" in first_line.strip() and more[0].count("\t") == first_line.count("\t"):
        # Excel saves tab-separated tables as .txt.
        return False
    return request.expected.isdisjoint(fold(cell.strip(' "')) for cell in re.split("[,;\t|]", first_line))


def _read_object(source: Any, request: Request) -> Iterator[Cells]:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        frame = frames.from_polars(source)
    elif frames.is_pandas(source, "DataFrame"):
        frame = frames.from_pandas(source)
    elif frames.is_pandas(source, "Series") and request.expected & {
        fold(str(name)) for name in source.index[:100]
    }:
        frame = frames.from_rows([source.to_dict()])
    elif isinstance(source, Mapping):
        frame = frames.from_mapping(source)
    else:
        items: list[Any] = (
            [source] if isinstance(source, bytes) or not isinstance(source, Iterable) else list(source)
        )
        if not all(isinstance(item, Mapping) for item in items):
            yield from _read_texts(items, request)
            return
        if not items and not request.labelled:
            return
        frame = frames.from_rows(items)
    yield Cells(frame, numbered("row"), is_file=False)


def _read_texts(items: list[Any], request: Request) -> Iterator[Cells]:
    if request.labelled:
        raise InputError(
            "This data has no labels. Give a path, a frame or a list of dicts with a label column."
        )
    yield from in_batches(_document(str(number), item, request) for number, item in enumerate(items, 1))


def _document(name: str, item: object, request: Request) -> Document:
    if isinstance(item, bytes):
        return read_document(name, item, is_mail=True)
    text = frames.cell_text(item)
    if text is not None and not isinstance(item, str):
        raise InputError(
            f"Cannot read {type(item).__name__} values as rows. "
            "Give a path, a frame, or a list of dicts, of texts or of raw messages."
        )
    if text and request.takes_mail and looks_like_mail("", data := text.encode()):
        return read_document(name, data, is_mail=True)
    return Document(name, Message(body=text or ""), is_mail=False)
