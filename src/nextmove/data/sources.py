"""Sends each kind of source to its reader."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from nextmove.base.errors import InputError
from nextmove.data import frames
from nextmove.data.cells import Cells, Request, fold, numbered
from nextmove.data.decoding import check_encoding, decode
from nextmove.data.delimited import read_delimited
from nextmove.data.documents import Batch, Document, in_batches, read_file
from nextmove.data.files import Stream
from nextmove.data.folders import ONE_ENTRY_A_CLASS, TABLE_SUFFIXES, read_folder
from nextmove.data.images import IMAGE_SUFFIXES, is_image_object, looks_like_image
from nextmove.data.limits import MOST_CELL_BYTES
from nextmove.data.mailboxes import looks_like_mail
from nextmove.data.paths import folders_for, image_document
from nextmove.data.tables import read_json_lines, read_parquet

# Any stands for a pandas frame, since pandas need not be installed.
Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | Mapping[str, Any] | Iterable[Any] | Any

WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}


def read_cells(source: Source, request: Request) -> Iterator[Cells | Batch]:
    if request.encoding is not None:
        check_encoding(request.encoding)
    if not isinstance(source, str | os.PathLike):
        yield from _read_object(source, request)
    elif is_folder(source):
        yield from read_folder(Path(source), request)
    else:
        with Stream(path := os.fspath(source)) as stream:
            folders = folders_for(path)
            for part in _read_stream(stream, request):
                if isinstance(part, Cells):
                    _check_cell_sizes(stream.name, part)
                    part = replace(part, folders=folders)
                yield part


def is_folder(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source) != "-" and os.path.isdir(source)  # noqa: PTH112


def _check_cell_sizes(name: str, cells: Cells) -> None:
    if cells.frame.estimated_size() <= MOST_CELL_BYTES:
        return
    for column in cells.frame.select(pl.col(pl.String).str.len_bytes()):
        if len(rows := (column > MOST_CELL_BYTES).arg_true()):
            raise InputError(
                f"{name}, {cells.place(rows[0])}: a cell of {column.name!r} is over the limit of "
                f"{MOST_CELL_BYTES >> 20} MB. Shorten it, or remove its row."
            )


def _read_stream(stream: Stream, request: Request) -> Iterator[Cells | Batch]:
    head, suffix = stream.head, stream.suffix
    name = "-" if stream.is_standard_input else Path(stream.name).name
    if suffix in IMAGE_SUFFIXES or looks_like_image(head):
        if request.labelled:
            raise InputError(f"{stream.name} is one image, with no label. {ONE_ENTRY_A_CLASS}")
        return in_batches(read_file(stream, name, "image"))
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
        return in_batches(read_file(stream, name, "mail" if is_mail else "text"), request.encoding)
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


def _read_object(source: Any, request: Request) -> Iterator[Cells | Batch]:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        frame = frames.from_polars(source)
    elif frames.is_pandas(source, "DataFrame"):
        frame = frames.from_pandas(source)
    elif _is_pandas_row(source, request):
        frame = frames.from_rows([source.to_dict()])
    elif isinstance(source, Mapping):
        frame = frames.from_mapping(source)
    else:
        is_one = (
            isinstance(source, bytes) or not isinstance(source, Iterable) or _is_one_image(source, request)
        )
        items: list[Any] = [source] if is_one else list(source)
        if not all(isinstance(item, Mapping) for item in items):
            yield from _read_texts(items, request)
            return
        if not items and not request.labelled:
            return
        frame = frames.from_rows(items)
    yield Cells(frame, numbered("row"), is_file=False)


def _is_pandas_row(source: Any, request: Request) -> bool:
    is_series = frames.is_pandas(source, "Series")
    return is_series and any(fold(str(name)) in request.expected for name in source.index[:100])


def _is_one_image(source: object, request: Request) -> bool:
    """Three axes are a stack of grey images, unless the last is as short as the channels are."""
    is_array = request.takes_images and isinstance(source, np.ndarray)
    shape: tuple[int, ...] = getattr(source, "shape", ())
    if is_array and len(shape) == 2 and shape[1] > 20 * shape[0]:
        raise InputError(
            f"An array of shape {shape} looks like flattened images. Give each its height and width."
        )
    return is_array and (len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4))


def _read_texts(items: list[Any], request: Request) -> Iterator[Cells | Batch]:
    if request.labelled:
        raise InputError(
            "This data has no labels. Give a path, a frame or a list of dicts with a label column."
        )
    yield from in_batches((_document(str(number), item, request) for number, item in enumerate(items, 1)))


def _document(name: str, item: object, request: Request) -> Document:
    if request.takes_images and isinstance(item, str | os.PathLike):
        return image_document(name, os.fspath(item), (".",))
    if is_image_object(item) or (
        isinstance(item, bytes) and (request.takes_images or looks_like_image(item))
    ):
        return Document(name, "image", item)
    if isinstance(item, bytes):
        return Document(name, "mail", item)
    text = frames.cell_text(item)
    if text is not None and not isinstance(item, str):
        raise InputError(
            f"Cannot read {type(item).__name__} values as rows. "
            "Give a path, a frame, or a list of dicts, of texts, of raw messages or of images."
        )
    if text and request.takes_mail and looks_like_mail("", data := text.encode()):
        return Document(name, "mail", data)
    return Document(name, "text", text or "")
