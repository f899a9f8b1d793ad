"""The three ways to read data: to train on, to measure a model with, and to score."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.data.cells import Cells, Request, fold
from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.data.labels import match_class
from nextmove.data.matching import match_inputs, match_labelled
from nextmove.data.options import ReadOptions
from nextmove.data.roles import LABEL_NAMES
from nextmove.data.sources import Source, read_cells
from nextmove.data.training import from_folder, from_table

__all__ = ["ReadOptions", "Source", "match_class", "read_labelled", "read_training", "stream_inputs"]

DEFAULTS = ReadOptions()


def read_training(source: Source, options: ReadOptions = DEFAULTS) -> Dataset:
    """Labelled rows of two classes or more, with the Schema inferred from them."""
    with _reading(source):
        cells = _labelled_cells(source, _request(options, None, labelled=True))
        return (
            from_table(cells, options) if cells.labels is None else from_folder(cells, cells.labels, options)
        )


def read_labelled(source: Source, schema: Schema, options: ReadOptions = DEFAULTS) -> Dataset:
    """Labelled rows with the columns and classes of `schema`."""
    with _reading(source):
        return match_labelled(
            _labelled_cells(source, _request(options, schema, labelled=True)), schema, options
        )


def stream_inputs(source: Source, schema: Schema, options: ReadOptions = DEFAULTS) -> Iterator[Dataset]:
    """Batches with one row an input, in order. An unreadable input keeps its row, with `errors` set."""
    return match_inputs(read_cells(source, _request(options, schema, labelled=False)), schema, options)


def _reading(source: Source) -> AbstractContextManager[object]:
    """A folder counts its files on a bar of its own."""
    is_folder = isinstance(source, str | PathLike) and Path(source).is_dir()
    return nullcontext() if is_folder else progress.stage("Reading")


def _request(options: ReadOptions, schema: Schema | None, labelled: bool) -> Request:
    names = [
        options.label,
        options.id,
        options.group,
        options.time,
        *options.ignore,
        *options.keep,
        *options.outputs,
    ]
    if labelled and options.label is None:
        names += LABEL_NAMES
    takes_text = takes_mail = False
    if schema is not None:
        names += [schema.label, schema.id, *(column.name for column in schema.columns)]
        takes_text = schema.source != "table" or [column.kind for column in schema.columns] == [Kind.TEXT]
        takes_mail = schema.source == "mail"
        names += ["text"] if takes_mail else []
    expected = frozenset(fold(name) for name in names if name)
    return Request(labelled, expected, takes_text, takes_mail, options.encoding, options.sheet)


def _labelled_cells(source: Source, request: Request) -> Cells:
    batches = list(read_cells(source, request))
    if not batches or batches[0].frame.is_empty():
        raise InputError("The data has no rows. Give a header, then one row an example.")
    (cells,) = batches
    if cells.source == "table" and cells.errors is not None:
        row = int(cells.errors.is_not_null().arg_true()[0])
        raise InputError(f"{cells.place(row).capitalize()} is {cells.errors[row]}. Mend it or remove it.")
    return cells
