"""What every threshold on a score would flag."""

import math
from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bools, Doubles, Rows
from nextmove.metrics.estimate import Estimate, proportion


@dataclass(frozen=True, eq=False)
class Sweep:
    """For each distinct score, highest first: the rows at or above it, and the positives among them."""

    scores: Doubles
    flagged: Rows
    hits: Rows

    @property
    def positives(self) -> int:
        return int(self.hits[-1])

    @property
    def rows(self) -> int:
        return int(self.flagged[-1])


def sweep(is_positive: Bools, scores: Doubles) -> Sweep:
    # Two sorts of values are several times faster than one sort of indexes.
    ordered, positives = np.sort(scores), np.sort(scores[is_positive])
    firsts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    distinct = ordered[firsts]
    hits_at = np.bincount(np.searchsorted(distinct, positives), minlength=len(distinct))
    return Sweep(distinct[::-1], len(scores) - firsts[::-1], np.cumsum(hits_at[::-1]))


def average_precision(swept: Sweep, clumped: float = 1.0) -> Estimate:
    """With a binomial interval on the number of positives (Boyd, Eng and Page, 2013)."""
    return proportion(
        math.fsum(np.diff(swept.hits, prepend=0) * swept.hits / swept.flagged), swept.positives, clumped
    )
