"""The rows that the search reads, laid out so that any set of them is a short run of 64-bit words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nextmove.base.arrays import Bools, Codes, Doubles, Keys, Rows
from nextmove.data.dataset import Dataset

MOST_ROWS = 24_000
MOST_CLASSES = 200  # those with the most mistakes
LARGE_SHARE, LARGE_ROWS = 0.01, 50
BITS = 64


@dataclass(frozen=True, eq=False)
class Sample:
    """Class by class, the mistakes and then the right rows, each padded to whole words."""

    rows: Rows  # of the predictions, one a bit; 0 in the padding
    present: Keys  # clear in the padding
    # For each word: its rows' class, whether they are mistakes, and how many rows each stands for.
    labels: Rows
    wrong: Bools
    weights: Doubles

    def bits(self, holds: Bools) -> Keys:
        """Pack the last axis, which has an entry for each of `rows`."""
        return _packed(holds) & self.present


def draw_sample(truth: Codes, wrong: Bools, rows: Rows) -> Sample:
    """Of these shuffled `rows`. Where they are too many the common kinds are thinned, and rare ones kept."""
    mistakes = np.bincount(truth[rows], wrong[rows], truth.max() + 1)
    searched = np.zeros(len(mistakes), np.bool_)
    searched[np.argsort(-mistakes, kind="stable")[:MOST_CLASSES]] = True
    rows = rows[searched[truth[rows]]]
    cells = 2 * truth[rows].astype(np.int64) + ~wrong[rows]
    rows = rows[np.argsort(cells, kind="stable")]
    names, sizes = np.unique(cells, return_counts=True)
    taken = np.minimum(sizes, _level(sizes, MOST_ROWS))
    words = -(-taken // BITS)
    laid = np.full(words.sum() * BITS, -1)
    for source, place, count in zip(np.cumsum(sizes) - sizes, np.cumsum(words) - words, taken, strict=True):
        laid[place * BITS :][:count] = rows[source:][:count]
    return Sample(
        np.maximum(laid, 0),
        _packed(laid >= 0),
        *(np.repeat(each, words) for each in (names // 2, names % 2 == 0, sizes / taken)),
    )


def independent_rows(data: Dataset, units: Rows) -> Rows:
    """Shuffled, with one row of each unit and of each set of copies: twenty of one mistake are no pattern.

    A large group, such as a clinic, is a trait in its own right, and keeps its rows.
    """
    rows = np.random.default_rng(0).permutation(len(units))
    sizes = np.bincount(units)
    is_large = (sizes > max(LARGE_SHARE * len(units), LARGE_ROWS)) & (data.groups is not None)
    rows = rows[is_large[units[rows]] | pl.Series(units[rows]).is_first_distinct().to_numpy()]
    if data.frame.width:
        contents = data.frame.hash_rows().gather(rows)
        # Where most kinds of row recur, the columns are just too coarse to tell rows apart.
        if 2 * contents.is_unique().sum() >= contents.n_unique():
            rows = rows[contents.is_first_distinct().to_numpy()]
    return np.asarray(rows)


def _level(sizes: Rows, total: int) -> int:
    """The cap on each of `sizes` at which they add up to `total`."""
    ordered = np.sort(sizes)
    return int(np.max((total - (np.cumsum(ordered) - ordered)) // np.arange(len(sizes), 0, -1)))


def _packed(holds: Bools) -> Keys:
    return np.packbits(holds, axis=-1, bitorder="little").view(np.uint64)
