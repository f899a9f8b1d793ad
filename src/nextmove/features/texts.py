"""The text columns of a dataset, walked run by run."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from nextmove.base.arrays import Keys, Rows
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.hashing import chunks, hash_strings
from nextmove.features.lexicon import Lexicon
from nextmove.features.repair import DISGUISES, repaired
from nextmove.features.terms import Passage, Terms

# A word means the same in these, and sharing its weight lets each learn from the other.
PROSE_ROLES = ("subject", "body")


class Texts:
    def __init__(self, data: Dataset, lexicon: Lexicon | None = None, reach: int | None = None) -> None:
        self._repair = partial(repaired, lexicon=lexicon) if lexicon else None
        columns = [column for column in data.schema.columns if column.kind is Kind.TEXT]
        self.names = [column.name for column in columns]
        self._frame = data.frame[self.names]
        if reach:
            self._frame = self._frame.select(pl.all().str.head(reach))
        salts = ["" if column.role in PROSE_ROLES else column.name for column in columns]
        self._salts = hash_strings(pl.Series(salts, dtype=pl.String)) if len(set(salts)) > 1 else None

    def runs(self) -> list[slice]:
        return chunks(self._frame) if self.names else []

    def passages(self, runs: list[slice]) -> Iterator[tuple[slice, Passage]]:
        return ((rows, Passage(self._frame[rows], self._repair)) for rows in runs)

    def keys(self, terms: Terms) -> Keys:
        """The terms' keys, told apart by the column that they stand in."""
        if self._salts is None:
            return terms.keys
        lengths = np.diff(terms.offsets)
        return terms.keys ^ np.repeat(np.resize(self._salts, len(lengths)), lengths)

    def row_offsets(self, terms: Terms) -> Rows:
        """Where each row's terms begin, its columns taken together."""
        return terms.offsets[:: len(self.names)].copy()

    def disguises(self, passage: Passage) -> tuple[Rows, Rows]:
        """For each disguise that a word wore, in order: the row, and the disguise's place in DISGUISES."""
        words, worn = passage.words, passage.worn
        wearing = np.flatnonzero(worn)
        word, kinds = np.nonzero(worn[wearing, None] & np.array(list(DISGUISES), np.uint8))
        return np.searchsorted(self.row_offsets(words), wearing[word], side="right") - 1, kinds
