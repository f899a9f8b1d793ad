"""Which terms each row holds. Counting repeats as well gained nothing on any benchmark set."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nextmove.base.arrays import Codes, Keys, Rows
from nextmove.base.compiled import kernel
from nextmove.features.vocabulary import UNKNOWN, Vocabulary

# Unsigned, so that kernels index with them without testing for a negative.
TermIds = NDArray[np.uint32]

FEWEST_ROWS = 2  # a term of one row predicts nothing, and would single that row out in the model file


@dataclass(frozen=True, eq=False)
class Bag:
    """Row `i` holds the distinct terms `ids[offsets[i]:offsets[i + 1]]`."""

    offsets: Rows
    ids: TermIds
    size: int  # of the vocabulary

    def rows_holding(self, rows: Rows, labels: Codes, classes: int) -> Codes:
        """For each term, how many of `rows` hold it, by class."""
        totals = np.zeros((self.size, classes), np.int32)
        _count_rows(self.offsets, self.ids, rows, labels, totals)
        return totals


class BagBuilder:
    """Takes run after run of rows, against a model's vocabulary or into a new one."""

    def __init__(self, vocabulary: Vocabulary | None) -> None:
        self.vocabulary = Vocabulary() if vocabulary is None else vocabulary
        self._number = self.vocabulary.add if vocabulary is None else self.vocabulary.find
        self._places = np.zeros(0, np.int32)
        self._lengths: list[Rows] = []
        self._ids, self._count = np.empty(0, np.uint32), 0

    def take(self, keys: Keys, offsets: Rows) -> None:
        found = self._number(keys)
        if len(self._places) < len(self.vocabulary):
            self._places = np.zeros(2 * len(self.vocabulary), np.int32)
        self._lengths.append(lengths := np.empty(len(offsets) - 1, np.int64))
        self._count += _keep_first(found, offsets, self._places, lengths, self._room(len(found)))

    def absorb(self, later: "BagBuilder") -> None:
        """Append the rows of a builder that worked on its own."""
        new_ids = self.vocabulary.add(later.vocabulary.keys).view(np.uint32)
        _translate(later._ids[: later._count], new_ids, self._room(later._count))
        self._lengths += later._lengths
        self._count += later._count

    def _room(self, size: int) -> TermIds:
        if (needed := self._count + size) > len(self._ids):
            # In place: the system moves pages, so a billion ids are never held twice.
            self._ids.resize(needed + needed // 8, refcheck=False)
        return self._ids[self._count : needed]

    def finish(self) -> Bag:
        offsets = np.cumsum(np.concatenate([[0], *self._lengths]))
        return Bag(offsets, self._ids[: self._count], len(self.vocabulary))

    def finish_common(self, most: int, copies: int = 0) -> tuple[Bag, Keys]:
        """Keep at most the `most` commonest terms, commonest first: their weights then share cache lines.

        A row may have this many `copies`, which do not make its own terms common.
        """
        bag = self.finish()
        rows = np.arange(len(bag.offsets) - 1)
        holding = bag.rows_holding(rows, np.zeros(len(rows), np.int32), 1)[:, 0]
        common = np.flatnonzero(holding >= FEWEST_ROWS + copies)
        # On 16 bits NumPy's stable sort is a radix sort.
        rarity = (0xFFFF - np.minimum(holding[common], 0xFFFF)).astype(np.uint16)
        kept = common[np.argsort(rarity, kind="stable")][:most]
        new_ids = np.full(bag.size, UNKNOWN, np.int32)
        new_ids[kept] = np.arange(len(kept))
        total = _renumber(bag.offsets, bag.ids, new_ids)
        return Bag(bag.offsets, bag.ids[:total], len(kept)), self.vocabulary.keys[kept]


@kernel
def _keep_first(found: Codes, offsets: Rows, places: Codes, lengths: Rows, ids: TermIds) -> int:
    total = 0
    for row in range(len(lengths)):
        first = total
        for known in found[offsets[row] : offsets[row + 1]]:
            if known == UNKNOWN:
                continue
            # A term's last place is trusted only if it points back at the term, so nothing is ever cleared.
            term = np.uint32(known)
            place = places[term]
            if not (first <= place < total and ids[np.uint32(place)] == term):
                places[term], ids[total] = total, term
                total += 1
        lengths[row] = total - first
    return total


@kernel
def _translate(ids: TermIds, new_ids: TermIds, translated: TermIds) -> None:
    for at in range(len(ids)):
        translated[at] = new_ids[ids[at]]


@kernel
def _count_rows(offsets: Rows, ids: TermIds, rows: Rows, labels: Codes, totals: Codes) -> None:
    for at in range(len(rows)):
        label = np.uint32(labels[at])
        for term in ids[offsets[rows[at]] : offsets[rows[at] + 1]]:
            totals[term, label] += 1


@kernel
def _renumber(offsets: Rows, ids: TermIds, new_ids: Codes) -> int:
    total = start = 0
    for row in range(len(offsets) - 1):
        for term in ids[start : offsets[row + 1]]:
            new_id = new_ids[term]
            ids[total] = new_id
            total += new_id != UNKNOWN
        start, offsets[row + 1] = offsets[row + 1], total
    return total
