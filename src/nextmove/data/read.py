"""The three ways to read data: to train on, to measure a model with, and to score."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import groupby
from typing import cast

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.workers import shared_out
from nextmove.data.cells import Cells, Request, fold
from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.data.documents import Batch, joined, while_they_fit
from nextmove.data.labels import match_class
from nextmove.data.matching import match_inputs, match_labelled
from nextmove.data.memory import check_scores
from nextmove.data.message import takes_text
from nextmove.data.options import ReadOptions
from nextmove.data.roles import LABEL_NAMES
from nextmove.data.sources import Source, is_folder, read_cells
from nextmove.data.training import from_folder, from_table

__all__ = ["ReadOptions", "Source", "match_class", "read_labelled", "read_training", "stream_inputs"]

DEFAULTS = ReadOptions()
Unparsed = Callable[[], Dataset]


def read_training(source: Source, options: ReadOptions = DEFAULTS, jobs: int | None = None) -> Dataset:
    """Labelled rows of two classes or more, with the Schema inferred from them."""
    request = request_for(options, None, jobs, labelled=True)
    with _reading(source):
        cells = _labelled_cells(source, request)
        if cells.labels is None:
            return from_table(cells, options, request)
        return from_folder(cells, cells.labels, options)


def read_labelled(
    source: Source, schema: Schema, options: ReadOptions = DEFAULTS, jobs: int | None = None
) -> Dataset:
    """Labelled rows with the columns and classes of `schema`."""
    request = request_for(options, schema, jobs, labelled=True)
    with _reading(source):
        data = match_labelled(_labelled_cells(source, request), schema, options, request)
    check_scores(data)
    return data


def stream_inputs(source: Source, schema: Schema, options: ReadOptions = DEFAULTS) -> Iterator[Dataset]:
    """Batches with one row an input, in order. An unreadable input keeps its row, with `errors` set."""
    return (part if isinstance(part, Dataset) else part() for part in input_parts(source, schema, options))


def input_parts(
    source: Source, schema: Schema, options: ReadOptions, loaded: bool = False
) -> Iterator[Dataset | Unparsed]:
    """A table's batches build on each other. Those of files do not, so they are left for any process.

    If `loaded`, that process need not see the files.
    """
    request = request_for(options, schema, 1, labelled=False)
    for is_table, parts in groupby(read_cells(source, request), lambda part: isinstance(part, Cells)):
        if is_table:
            yield from match_inputs(cast(Iterator[Cells], parts), schema, options, request)
        else:
            for batch in cast(Iterator[Batch], parts):
                yield partial(_parsed, batch.loaded() if loaded else batch, schema, options, request)


def raw_parts(source: Source, schema: Schema, options: ReadOptions, unwrap: bool) -> Iterator[Cells]:
    """The batches of `stream_inputs` before they are typed, for `typed`. Labels may be among them."""
    request = request_for(options, schema, 1, labelled=False)
    return (part if isinstance(part, Cells) else part.cells(unwrap) for part in read_cells(source, request))


def typed(batches: Iterable[Cells], schema: Schema, options: ReadOptions = DEFAULTS) -> Iterator[Dataset]:
    return match_inputs(batches, schema, options, Request(labelled=False))


def _parsed(batch: Batch, schema: Schema, options: ReadOptions, request: Request) -> Dataset:
    return next(match_inputs([batch.cells()], schema, options, request))


def _reading(source: Source) -> AbstractContextManager[object]:
    """A folder counts its files on a bar of its own."""
    return nullcontext() if is_folder(source) else progress.stage("Reading")


def request_for(options: ReadOptions, schema: Schema | None, jobs: int | None, labelled: bool) -> Request:
    names = [options.label, options.id, options.group, options.time]
    names += [*options.ignore, *options.keep, *options.outputs]
    if labelled and options.label is None:
        names += LABEL_NAMES
    if schema is not None:
        names += [schema.label, schema.id, *(column.name for column in schema.columns)]
        names += ["text"] if schema.source == "mail" else []
    return Request(
        labelled,
        expected=frozenset(fold(name) for name in names if name),
        takes_text=schema is not None and takes_text(schema),
        takes_mail=schema is not None and schema.source == "mail",
        takes_images=schema is not None and schema.is_one(Kind.IMAGE),
        encoding=options.encoding,
        sheet=options.sheet,
        jobs=jobs,
    )


def _labelled_cells(source: Source, request: Request) -> Cells:
    if is_folder(source):
        return _folder_cells(cast(Iterator[Batch], read_cells(source, request)), request.jobs)
    batches = list(cast(Iterator[Cells], read_cells(source, request)))
    if not batches or batches[0].frame.is_empty():
        raise InputError("The data has no rows. Give a header, then one row an example.")
    (cells,) = batches
    if cells.source == "table" and cells.errors is not None:
        row = int(cells.errors.is_not_null().arg_true()[0])
        raise InputError(f"{cells.place(row).capitalize()} is {cells.errors[row]}. Mend it or remove it.")
    return cells


def _folder_cells(batches: Iterator[Batch], jobs: int | None) -> Cells:
    parts = []
    with progress.stage("Reading") as advance:
        for cells in while_they_fit(shared_out(partial(Batch.cells, unwrap=True), batches, jobs)):
            parts.append(cells)
            advance(cells.frame.height)
    return joined(parts)
