"""A stored run's held-out rows."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from nextmove.base.errors import InputError
from nextmove.workspace.workspace import HELD_OUT, StoredRun


@contextmanager
def held_out(stored: StoredRun) -> Iterator[pl.DataFrame]:
    """A column or row that the block finds missing is damage too."""
    try:
        yield pl.read_parquet(stored.folder / HELD_OUT, glob=False)
    except (pl.exceptions.PolarsError, FileNotFoundError) as error:
        raise InputError(
            f"{stored.folder / HELD_OUT} is damaged or missing. Make a new run with `nextmove run`."
        ) from error


def held_part(stored: StoredRun, part: str) -> pl.DataFrame:
    """`part` is "validation", or "test" for the sealed rows."""
    with held_out(stored) as rows:
        return rows.filter(part=part)
