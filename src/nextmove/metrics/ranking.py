"""What every threshold on a score would flag."""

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
    def negatives(self) -> int:
        return self.rows - self.positives

    def at(self, threshold: float) -> tuple[int, int]:
        """The hits and the false alarms at or above `threshold`."""
        count = len(self.scores) - int(np.searchsorted(self.scores[::-1], threshold))
        if not count:
            return 0, 0
        return int(self.hits[count - 1]), int(self.flagged[count - 1] - self.hits[count - 1])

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
        float(np.sum(np.diff(swept.hits, prepend=0) * swept.hits / swept.flagged)), swept.positives, clumped
    )


def roc_auc(swept: Sweep, clumped: float = 1.0) -> Estimate:
    """With Wilson's interval on as many rows as give the variance of Hanley and McNeil (1982)."""
    positives, negatives = swept.positives, swept.negatives
    if not positives or not negatives:
        return Estimate()
    hits_here, alarms_here = np.diff(swept.hits, prepend=0), np.diff(swept.flagged - swept.hits, prepend=0)
    area = float(np.sum(alarms_here * (swept.hits - hits_here / 2)) / positives / negatives)
    overlap = 1 + (positives - 1) * (1 - area) / (2 - area) + (negatives - 1) * area / (1 + area)
    rows = positives * negatives / overlap
    return proportion(area * rows, rows, clumped)
