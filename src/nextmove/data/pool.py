"""Unlabelled rows, each beside the cells from which it can be read again once it has a label."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from nextmove.data.cells import Cells, Names, as_text
from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.data.message import PATH_NAMES
from nextmove.data.options import ReadOptions
from nextmove.data.paths import located
from nextmove.data.read import raw_parts, typed
from nextmove.data.sources import Source


def pool_rows(source: Source, schema: Schema, options: ReadOptions) -> Iterator[tuple[Dataset, pl.DataFrame]]:
    """A table's cells are as they were written, but for the paths of images, which are made absolute."""
    waiting: list[pl.DataFrame] = []

    def noted() -> Iterator[Cells]:
        for cells in raw_parts(source, schema, options, unwrap=False):
            waiting[:] = [_written(cells, schema, source)]
            yield cells

    for data in typed(noted(), schema, options):
        own, waiting[0] = waiting[0][: len(data)], waiting[0][len(data) :]
        yield data, data.frame if own.width == 0 else own


def _written(cells: Cells, schema: Schema, source: Source) -> pl.DataFrame:
    if cells.source == "image" and cells.ids is not None:
        root = Path(source).absolute() if isinstance(source, str | Path) else None
        paths = [root and str(root / name if root.is_dir() else root) for name in cells.ids]
        return pl.Series(schema.columns[0].name, paths, pl.String).to_frame()
    if cells.source != "table":
        return pl.DataFrame()
    frame = cells.frame.select(as_text(values) for values in cells.frame if values.dtype != pl.Binary)
    wanted = [one.name for one in schema.columns if one.kind is Kind.IMAGE]
    wanted += PATH_NAMES if schema.source == "image" else ()
    for name in set(filter(None, map(Names(frame.columns).find, wanted))):
        paths = [value and str(located(value.strip(), cells.folders) or value) for value in frame[name]]
        frame = frame.with_columns(pl.Series(name, paths, pl.String))
    return frame
