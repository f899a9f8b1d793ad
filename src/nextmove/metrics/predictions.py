"""Scores beside true labels: all that any figure is computed from, whoever's model gave them."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from nextmove.base.arrays import Bools, Codes, Doubles, Rows


class Scale(StrEnum):
    CALIBRATED = "calibrated"
    PROBABILITY = "probability"  # from 0 to 1, but perhaps not calibrated
    SCORE = "score"  # any number; higher is more positive
    LABEL = "label"  # 1 for the predicted class, else 0


@dataclass(frozen=True, eq=False)
class Predictions:
    truth: Codes
    scores: Doubles  # rows by classes
    units: Rows  # equal for rows that are not independent, such as copies or one patient's
    folds: Rows  # whatever is tuned on these rows is tuned for each fold on the others
    scale: Scale = Scale.CALIBRATED
    stand_in: bool = False  # the folds' models gave these scores, and another model will be used
    over_time: bool = False  # each fold is later than the rows that its model learned from

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def classes(self) -> int:
        return len(self.scores[0])

    def only(self, chosen: Bools) -> "Predictions":
        return replace(
            self,
            truth=self.truth[chosen],
            scores=self.scores[chosen],
            units=self.units[chosen],
            folds=self.folds[chosen],
        )


def clumping(values: Bools | Doubles, units: Rows) -> float:
    """The design effect: by how much a unit's rows being alike widens the variance of the values' mean.

    It errs on the high side where units are few. Where it cannot be measured, a unit counts as one row.
    """
    sizes = np.bincount(units)
    count, most = np.count_nonzero(sizes), float(sizes @ sizes / max(len(units), 1))
    if most <= 1:
        return 1.0
    surprises = values - values.mean()
    if count <= 3 or not surprises.any():
        return most
    measured = float(np.sum(np.bincount(units, surprises) ** 2) / np.sum(surprises**2))
    return min(max(measured, 1.0) * count / (count - 3), most)


def score_clumping(scores: Doubles, units: Rows) -> float:
    """Of the scores' ranks. It is steadier than that of a few mistakes, and seldom lower."""
    if np.bincount(units).max() == 1:
        return 1.0
    return clumping(np.searchsorted(np.sort(scores), scores).astype(np.float64), units)
