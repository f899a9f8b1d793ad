"""Features as sparse vectors, for linear models. Learned from training rows alone."""

import math
from dataclasses import dataclass, field

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows, Singles
from nextmove.base.compiled import kernel
from nextmove.base.memory import memory_bytes
from nextmove.features.bags import FEWEST_ROWS, TermIds
from nextmove.features.blocks import BagBlock, blocks_of
from nextmove.features.table import Features
from nextmove.learners.lanes import AHEAD, prefetch
from nextmove.learners.sparse import Remade, SparseRows, Vectors, empty_rows
from nextmove.recipe.recipe import Recipe

CONSTANT = 0.5  # carries the intercept; at 1 it would double each row's length and halve the solver's steps
PSEUDO_ROWS = 1.0  # shared among the classes, in a term's naive Bayes ratio
TAIL = 0.005  # of a number's values, at each end, are pulled in: one typing slip must not set its scale
COMMON_LEVEL = 0.01  # of the rows
MOST_FOR_MEANS, MOST_FOR_RANGES = 4000, 100_000  # rows
MOST_KEPT, ENTRIES_A_PART = 40_000_000, 500_000  # entries of vectors, at 8 bytes each
MEMORY_AN_ENTRY = 128  # bytes; so one of several fits at once keeps no more than a sixteenth
FEWEST_SHARES = 12  # the table's columns share a length of one, but a lone column does not get it all


@dataclass(frozen=True, eq=False)
class Weighting:
    """A vector is: a constant, each number and its being missing, the levels, dense blocks, then terms."""

    term_scales: dict[str, Singles]
    term_shares: dict[str, float]
    number_ranges: Doubles  # four rows: low, high, mean and deviation
    level_shares: Doubles  # of the training rows
    column_scale: float
    dense_means: Singles = field(default_factory=lambda: np.empty(0, np.float32))

    @property
    def first_level(self) -> int:
        return 1 + 2 * len(self.number_ranges[0])

    @property
    def first_dense(self) -> int:
        return self.first_level + len(self.level_shares)

    @property
    def first_term(self) -> int:
        return self.first_dense + len(self.dense_means)

    @property
    def size(self) -> int:
        return self.first_term + sum(map(len, self.term_scales.values()))

    def term_starts(self) -> dict[str, int]:
        starts = self.first_term + np.cumsum([0, *map(len, self.term_scales.values())])
        return dict(zip(self.term_scales, starts.tolist(), strict=False))

    def table_part(self, features: Features, rows: Rows) -> tuple[TermIds, Singles]:
        """Ids and values, one a row for each measure and category column."""
        low, high, mean, deviation = self.number_ranges
        numbers, levels = features.numbers[rows], features.levels[rows]
        missing = np.isnan(numbers)
        standard = np.where(missing, 1, (np.clip(numbers, low, high) - mean) / deviation)
        number_ids = 1 + np.arange(len(mean)) + missing * len(mean)
        ids = np.concatenate([number_ids, self.first_level + np.maximum(levels, 0)], axis=1)
        values = np.concatenate([standard, levels >= 0], axis=1) * self.column_scale
        return ids.astype(np.uint32, order="C"), values.astype(np.float32, order="C")

    def dense_part(self, features: Features, rows: Rows) -> Singles:
        values = features.dense_rows(rows)
        values -= self.dense_means
        return values

    def coordinates(self, features: Features, rows: Rows) -> Singles:
        """For distances between rows: the dense blocks, the numbers, and the levels that are not rare."""
        if not features.has_table:
            return self.dense_part(features, rows)
        (ids, values), count = self.table_part(features, rows), features.numbers.shape[1]
        numbers = np.where(ids[:, :count] > count, 0, values[:, :count])
        common = np.flatnonzero(self.level_shares >= COMMON_LEVEL)
        holds = features.levels[rows][:, features.space.level_slots[common]] == common
        levels = (holds - self.level_shares[common]) * self.column_scale
        return np.hstack([self.dense_part(features, rows), numbers, levels], dtype=np.float32)

    def vectors(self, features: Features, rows: Rows) -> SparseRows:
        ids, values = self.table_part(features, rows)
        if len(self.dense_means):
            dense_ids = np.arange(self.first_dense, self.first_term, dtype=np.uint32)
            ids = np.hstack([ids, np.tile(dense_ids, (len(rows), 1))])
            values = np.hstack([values, self.dense_part(features, rows)])
        room = np.full(len(rows), 1 + ids.shape[1])
        for bag in features.bags.values():
            room += bag.offsets[rows + 1] - bag.offsets[rows]
        vectors = empty_rows(room)
        _begin(*vectors, ids, values)
        for name, start in self.term_starts().items():
            bag, scales = features.bags[name], self.term_scales[name]
            _append_terms(*vectors[1:], bag.offsets, bag.ids, rows, scales, start, self.term_shares[name])
        return vectors

    def training_vectors(self, features: Features, rows: Rows) -> Vectors:
        each = features.entries_a_row
        if each * len(rows) <= min(MOST_KEPT, memory_bytes() / MEMORY_AN_ENTRY):
            return self.vectors(features, rows)
        return Remade(lambda own: self.vectors(features, rows[own]), ENTRIES_A_PART // each + 1)


def learn_weighting(features: Features, rows: Rows, labels: Codes, classes: int, recipe: Recipe) -> Weighting:
    blocks = blocks_of(recipe.features, BagBlock)
    length = math.hypot(*(block.share for block in blocks.values()))
    return Weighting(
        {
            name: _term_scales(bag.rows_holding(rows, labels, classes), len(rows), recipe)
            for name, bag in features.bags.items()
        },
        {name: block.share / length for name, block in blocks.items()},
        _ranges(features.numbers[rows[:MOST_FOR_RANGES]]),
        features.level_counts(rows, labels, classes).sum(axis=1) / len(rows),
        max(len(features.sources), FEWEST_SHARES) ** -0.5,
        features.dense_rows(rows[:: len(rows) // MOST_FOR_MEANS + 1]).mean(axis=0),
    )


def _ranges(numbers: Doubles) -> Doubles:
    ordered = np.nan_to_num(np.sort(numbers.T, axis=1))
    present = ~np.isnan(numbers)
    counts = np.maximum(present.sum(axis=0), 1)
    columns, tail = np.arange(len(ordered)), (TAIL * counts).astype(np.int64)
    # A column that is constant but for its tails, such as a rare flag, keeps them.
    tail *= ordered[columns, tail] < ordered[columns, counts - 1 - tail]
    low, high = ordered[columns, tail], ordered[columns, counts - 1 - tail]
    # In units of the range, so that squares of huge numbers do not overflow.
    span = np.where(high > low, high / 2 - low / 2, 1)
    unit = np.clip(numbers, low, high) / span - low / span
    mean = np.sum(unit, axis=0, where=present) / counts
    deviation = np.sqrt(np.sum((unit - mean) ** 2, axis=0, where=present) / counts)
    return np.stack([low, high, low + mean * span, np.maximum(deviation, 0.2) * span])


def _term_scales(holding: Codes, rows: int, recipe: Recipe) -> Singles:
    """Rare terms weigh more (idf), and so do those that lean to one class (Wang and Manning, 2012)."""
    totals, ratios = np.empty(len(holding), np.int32), np.empty(len(holding), np.float32)
    _lean(holding, np.ones(holding.shape[1]), totals, ratios)
    idf = (np.log((1 + rows) / np.arange(1, rows + 2)) + 1) ** recipe.settled()[1]
    used = np.flatnonzero(totals >= FEWEST_ROWS)
    scales = np.zeros(len(holding), np.float32)
    scales[used] = idf[totals[used]] * np.log(ratios[used]) ** np.float32(recipe.bayes_power)
    return scales


@kernel
def _lean(holding: Codes, shares: Doubles, totals: Codes, ratios: Singles) -> None:
    """How many rows hold each term, and by what factor it is commoner in one class than in the rest."""
    terms, classes = holding.shape
    everything = 0.0
    for term in range(terms):
        total = 0
        for label in range(classes):
            shares[label] += holding[term, label]
            total += holding[term, label]
        totals[term] = total
    for share in shares:
        everything += share
    for term in range(terms):
        ratio = 1.0
        for label in range(classes):
            count = holding[term, label]
            if count > 0:
                own, rest = shares[label] / everything, 1 - shares[label] / everything
                ratio = max(
                    ratio,
                    (count + PSEUDO_ROWS * own) * rest / ((totals[term] - count + PSEUDO_ROWS * rest) * own),
                )
        ratios[term] = ratio


@kernel
def _begin(
    starts: Rows, ends: Rows, ids: TermIds, values: Singles, table_ids: TermIds, table_values: Singles
) -> None:
    for row in range(len(starts)):
        ids[starts[row]], values[starts[row]] = 0, CONSTANT
        for at in range(table_ids.shape[1]):
            ids[starts[row] + 1 + at], values[starts[row] + 1 + at] = (
                table_ids[row, at],
                table_values[row, at],
            )
        ends[row] = starts[row] + 1 + table_ids.shape[1]


@kernel
def _append_terms(
    ends: Rows,
    ids: TermIds,
    values: Singles,
    offsets: Rows,
    terms: TermIds,
    rows: Rows,
    scales: Singles,
    first_id: int,
    share: float,
) -> None:
    for at in range(len(rows)):
        ahead = offsets[rows[min(at + AHEAD, len(rows) - 1)]]
        prefetch(terms, ahead)
        prefetch(terms, ahead + 16)
        end, squares = np.uint64(ends[at]), 0.0
        for term in terms[offsets[rows[at]] : offsets[rows[at] + 1]]:
            scale = scales[term]
            ids[end], values[end] = first_id + term, scale
            end += np.uint64(scale > 0)
            squares += scale * scale
        own, factor = values[ends[at] : np.int64(end)], np.float32(share / math.sqrt(squares))
        for place in range(len(own)):
            own[place] *= factor
        ends[at] = end
