"""New data for a model, of which any part may have labels: a label column, or folders named for classes."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes
from nextmove.base.errors import InputError
from nextmove.base.phrases import listing
from nextmove.data.cells import Cells, Names, as_text, fold
from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.data.labels import NO_LABEL, match_labels
from nextmove.data.matching import label_column
from nextmove.data.message import fit_to_model
from nextmove.data.read import ReadOptions, Source, raw_parts, typed
from nextmove.data.sources import is_folder


@dataclass(frozen=True, eq=False)
class Arrival:
    data: Dataset
    labels: Codes  # NO_LABEL where a row has none
    lacking: tuple[str, ...]  # columns that were read as empty


def arrivals(
    source: Source,
    schema: Schema,
    options: ReadOptions,
    *,
    labels: bool = True,
    fill: bool = False,
    to_learn: bool = False,
) -> Iterator[Arrival]:
    """In batches. With `fill`, a lacking column is no error as long as some are there.

    Rows `to_learn` are read as training data is: reports are unwrapped, and each folder must be a class.
    """
    waiting: deque[tuple[Codes, tuple[str, ...]]] = deque()

    def batches() -> Iterator[Cells]:
        for cells in raw_parts(source, schema, options, unwrap=to_learn):
            codes = _labels(cells, schema, options, is_folder(source), to_learn) if labels else None
            lacking = _lacking(cells, schema) if fill and cells.source == "table" else ()
            if height := cells.frame.height:
                waiting.append((np.full(height, NO_LABEL, np.int32) if codes is None else codes, lacking))
            empty = (pl.lit(None, pl.String).alias(name) for name in lacking)
            yield replace(cells, frame=cells.frame.with_columns(empty))

    for data in typed(batches(), schema, options):
        codes, lacking = waiting.popleft()
        if len(codes) > len(data):
            waiting.appendleft((codes[len(data) :], lacking))
        yield Arrival(data, codes[: len(data)], lacking)


def _lacking(cells: Cells, schema: Schema) -> tuple[str, ...]:
    names = Names(fit_to_model(cells, schema).frame.columns)
    lacking = [column for column in schema.columns if not names.find(column.name)]
    is_usable = len(lacking) < len(schema.columns) and all(one.kind is not Kind.IMAGE for one in lacking)
    return tuple(column.name for column in lacking) if is_usable else ()


def _labels(
    cells: Cells, schema: Schema, options: ReadOptions, in_folder: bool, to_learn: bool
) -> Codes | None:
    if cells.ids is None:
        column = label_column(Names(cells.frame.columns), schema, options)
        if column is None:
            return None
        return match_labels(as_text(cells.frame[column]), schema.classes, cells.place).codes
    if not in_folder:
        return None
    # The entry that holds the file or the message: spam/1.eml, or spam.mbox#1.
    entries = cells.ids.str.extract(r"^([^/]+)/").fill_null(cells.ids.str.extract(r"^([^/.]+)[^/]*#\d+$"))
    codes = {fold(name): code for code, name in enumerate(schema.classes)}
    unknown = [one for one in entries.drop_nulls().unique(maintain_order=True) if fold(one) not in codes]
    if to_learn and unknown:
        raise InputError(
            f"The model has no class {listing(unknown)}, only {listing(schema.classes)}, so nothing was "
            "learned. Rename or remove that entry, or say what all the rows are with --as CLASS."
        )
    return np.array([codes.get(fold(entry or "/"), NO_LABEL) for entry in entries], np.int32)
