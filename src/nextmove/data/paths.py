"""A table's columns that name image files."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from nextmove.base.workers import shared_out
from nextmove.data.cells import Cells, Request, as_text, error_column
from nextmove.data.documents import Batch, Document, in_batches, while_they_fit
from nextmove.data.files import suffix_of
from nextmove.data.images import IMAGE_SUFFIXES

SAMPLED = 25


def image_names(values: pl.Series) -> list[str]:
    """A sample of a column's values, if most of them end as image files do."""
    if (values := values.drop_nulls()).dtype != pl.String:
        return []
    sample = values.gather_every(len(values) // SAMPLED + 1).str.strip_chars()
    paths = [value for value in sample if suffix_of(value) in IMAGE_SUFFIXES]
    return paths if 2 * len(paths) > len(sample) else []


def names_images(cells: Cells, name: str) -> bool:
    values = cells.frame[name]
    return values.dtype == pl.Binary or any(located(path, cells.folders) for path in image_names(values))


def folders_for(table: str) -> tuple[str, ...]:
    """Where a table's images may lie: beside it, in the current folder, or in one that is named for them."""
    beside, stem = Path(table).parent, Path(table).name.partition(".")[0]
    return str(beside), ".", *(str(beside / name) for name in (stem, f"{stem}_images", "images"))


def with_images(cells: Cells, names: Iterable[str], request: Request) -> Cells:
    """Read the files that these columns name. A row with one that cannot be read gets an error."""
    for name in names:
        batches = in_batches(_documents(cells.frame[name], cells.folders))
        jobs = request.jobs if request.labelled else 1
        parts = list(while_they_fit(shared_out(Batch.cells, batches, jobs)))
        if not parts:
            continue
        found = [why and f"{one.place(row)} {why}" for one in parts for row, why in enumerate(one.reasons())]
        cells = replace(
            cells,
            frame=cells.frame.with_columns(pl.concat([one.frame.to_series() for one in parts]).alias(name)),
            errors=error_column(old or new for old, new in zip(cells.reasons(), found, strict=True)),
        )
    return cells


def image_document(name: str, path: str, folders: tuple[str, ...]) -> Document:
    if (found := located(path, folders)) is None:
        return Document(name, "image", error="no such file")
    return Document(name, "image", path=str(found), size=found.stat().st_size)


def _documents(values: pl.Series, folders: tuple[str, ...]) -> Iterator[Document]:
    for value in values if values.dtype == pl.Binary else as_text(values).str.strip_chars():
        if not value:
            yield Document(f"column {values.name!r}", "image", error="is empty")
        elif isinstance(value, bytes):
            yield Document(f"column {values.name!r}:", "image", value)
        else:
            yield image_document(f"{value}:", value, folders)


def located(path: str, folders: tuple[str, ...]) -> Path | None:
    """A table that was made on Windows has backslashes."""
    places = (Path(folder, own).absolute() for folder in folders for own in (path, path.replace("\\", "/")))
    return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113
