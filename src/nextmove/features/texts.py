"""The text columns of a dataset, walked run by run."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from nextmove.base.arrays import Keys, Rows
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.hashing import chunks, hash_strings
from nextmove.features.terms import Passage, Terms

# A word means the same in these, and sharing its weight lets each learn from the other.
PROSE_ROLES = ("subject", "body")


class Texts:
    def __init__(self, data: Dataset) -> None:
        columns = [column for column in data.schema.columns if column.kind is Kind.TEXT]
        self.names = [column.name for column in columns]
        self._frame = data.frame[self.names]
        salts = ["" if column.role in PROSE_ROLES else column.name for column in columns]
        self._salts = hash_strings(pl.Series(salts, dtype=pl.String)) if len(set(salts)) > 1 else None

    def runs(self) -> list[slice]:
        return chunks(self._frame) if self.names else []

    def passages(self, runs: list[slice]) -> Iterator[tuple[slice, Passage]]:
        return ((rows, Passage(self._frame[rows])) for rows in runs)

    def keys(self, terms: Terms) -> Keys:
        """The terms' keys, told apart by the column that they stand in."""
        if self._salts is None:
            return terms.keys
        lengths = np.diff(terms.offsets)
        return terms.keys ^ np.repeat(np.resize(self._salts, len(lengths)), lengths)

    def row_offsets(self, terms: Terms) -> Rows:
        """Where each row's terms begin, its columns taken together."""
        return terms.offsets[:: len(self.names)].copy()
