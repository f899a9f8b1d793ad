"""Reads new data as a Schema says that its training data was read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.base.phrases import listing
from nextmove.data.assemble import (
    cells_at,
    labelled_rows,
    row_errors,
    row_groups,
    row_ids,
    row_times,
    time_cells,
    unread_choices,
)
from nextmove.data.cells import Cells, Names, Request, as_text
from nextmove.data.convert import Converted, convert, stated_types
from nextmove.data.dataset import Column, Dataset, Kind, Schema
from nextmove.data.labels import match_labels
from nextmove.data.limits import BATCH_MESSAGES
from nextmove.data.message import fit_to_model
from nextmove.data.options import ReadOptions
from nextmove.data.paths import with_images
from nextmove.data.roles import LABEL_NAMES


def match_labelled(cells: Cells, schema: Schema, options: ReadOptions, request: Request) -> Dataset:
    cells = fit_to_model(cells, schema)
    names = Names(cells.frame.columns)
    _require_columns(cells, schema)
    written = cells.labels
    if written is None:
        written = as_text(cells.frame[_label_column(names, schema, options)])
    labels = match_labels(written, schema.classes, cells.place)
    cells = _with_files(cells, schema, request)
    unopened = 0 if cells.errors is None else cells.errors.count()
    cells, positions, unlabelled = labelled_rows(cells, labels)
    stated = _stated(names, options)
    converted = _convert(cells, schema.columns, stated)
    time = names.find(options.time) or names.find(schema.time)
    return Dataset(
        schema,
        _frame(converted),
        row_ids(cells, _id_column(cells, schema, options), positions),
        positions,
        labels.codes[positions],
        row_groups(cells, names.find(options.group) or names.find(schema.group)),
        row_times(cells, time, stated, schema.time_spelling)[0],
        choices=(*cells.choices, *unread_choices(cells, converted), *_respelt(schema.columns, converted)),
        unlabelled=unlabelled,
        unreadable=unopened + converted.unread["row"].n_unique(),
    )


def match_inputs(
    batches: Iterable[Cells], schema: Schema, options: ReadOptions, request: Request
) -> Iterator[Dataset]:
    columns, spelling, start = list(schema.columns), schema.time_spelling, 0
    for number, cells in enumerate(batches):
        cells = fit_to_model(cells, schema)
        if number == 0:
            _require_columns(cells, schema)
            id_column = _id_column(cells, schema, options)
        for part in _in_parts(cells, schema):
            part = _with_files(part, schema, request)
            names = Names(part.frame.columns)
            positions = np.arange(start, start + part.frame.height)
            stated = _stated(names, options)
            converted = _convert(part, columns, stated)
            group, time = names.find(schema.group), names.find(schema.time)
            times, spelling = time_cells(part, time, stated, spelling) if time else (None, spelling)
            yield Dataset(
                schema,
                _frame(converted),
                row_ids(part, names.find(id_column), positions),
                positions,
                errors=row_errors(part, converted),
                choices=(*part.choices, *_respelt(columns, converted)),
                group_cells=as_text(part.frame[group]) if group else None,
                time_cells=times,
            )
            # A spelling that one batch shows holds for the rest of the file.
            columns, start = converted.columns, start + len(positions)


def _in_parts(cells: Cells, schema: Schema) -> Iterator[Cells]:
    """A batch of paths is small, and its images are not."""
    if not _path_columns(cells, schema):
        yield from [cells] * bool(cells.frame.height)
        return
    for start in range(0, cells.frame.height, BATCH_MESSAGES):
        yield cells_at(cells, np.arange(start, min(start + BATCH_MESSAGES, cells.frame.height)))


def _path_columns(cells: Cells, schema: Schema) -> list[str]:
    images = [
        column.name for column in schema.columns if column.kind is Kind.IMAGE and cells.source == "table"
    ]
    return [Names(cells.frame.columns).find(name) or name for name in images]


def _with_files(cells: Cells, schema: Schema, request: Request) -> Cells:
    if not (names := _path_columns(cells, schema)):
        return cells
    absent = [pl.lit(None, pl.String).alias(name) for name in names if name not in cells.frame]
    return with_images(replace(cells, frame=cells.frame.with_columns(absent)), names, request)


def _require_columns(cells: Cells, schema: Schema) -> None:
    names = Names(cells.frame.columns)
    missing = [column.name for column in schema.columns if names.find(column.name) is None]
    if missing:
        plural = "s" if len(missing) > 1 else ""
        raise InputError(
            f"The data lacks the column{plural} {listing(missing)}, which the model needs. "
            f"It has {listing(cells.frame.columns) or 'none'}. Add or rename the column{plural}."
        )


def label_column(names: Names, schema: Schema, options: ReadOptions) -> str | None:
    if options.label is not None:
        return names.require(options.label)
    inputs = Names(column.name for column in schema.columns)
    usual = [name for name in map(names.find, sorted(LABEL_NAMES)) if name and not inputs.find(name)]
    return names.find(schema.label) or (usual[0] if len(usual) == 1 else None)


def _label_column(names: Names, schema: Schema, options: ReadOptions) -> str:
    if found := label_column(names, schema, options):
        return found
    raise InputError(
        f"The data has no label column {schema.label or 'label'!r}. Name its label column with --label COL."
    )


def _id_column(cells: Cells, schema: Schema, options: ReadOptions) -> str | None:
    names = Names(cells.frame.columns)
    if options.id is not None and cells.ids is None and names.find(options.id) is None:
        raise unknown("column", options.id, cells.frame.columns)
    return names.find(options.id) or names.find(schema.id) or names.find("id")


def _stated(names: Names, options: ReadOptions) -> dict[str, Column]:
    """The same --type flags serve for training and test data, which need not have every column they name."""
    return stated_types({name: kind for name, kind in options.kinds.items() if names.find(name)}, names)


def _convert(cells: Cells, columns: Iterable[Column], stated: dict[str, Column]) -> Converted:
    names, columns = Names(cells.frame.columns), list(columns)
    found = {column.name: names.find(column.name) for column in columns}
    # In JSON Lines a key can be absent from a whole batch.
    absent = pl.Series(dtype=pl.String).extend_constant(None, cells.frame.height)
    given = cells.frame.to_dict()
    series = {name: absent if source is None else given[source] for name, source in found.items()}
    renamed = {name: replace(stated[source], name=name) for name, source in found.items() if source in stated}
    stored = {} if cells.is_file else {column.name: column for column in columns if column.spelling}
    spelt = stored | {name: own for name, own in renamed.items() if own.spelling}
    # Any fraction would have given the column a spelling.
    whole = {column.name for column in columns if column.kind is Kind.NUMBER and column.spelling is None}
    return convert(series, columns, spelt, whole)


def _respelt(before: Iterable[Column], converted: Converted) -> list[Choice]:
    return [
        Choice(
            "spelling",
            f"read {new.name!r} as {new.spelling}; training had it {old.spelling}",
            "--type COL=KIND",
        )
        for old, new in zip(before, converted.columns, strict=True)
        if old.spelling not in (None, new.spelling)
    ]


def _frame(converted: Converted) -> pl.DataFrame:
    return pl.DataFrame([converted.values[column.name] for column in converted.columns])
