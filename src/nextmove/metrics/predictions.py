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


def clumping(wrong: Bools, units: Rows) -> float:
    """The design effect: by how much rows that err together widen the variance of an error rate."""
    if wrong.all() or not wrong.any():
        # With nothing to measure it on, a unit counts as one row.
        return len(units) / max(len(np.unique(units)), 1) or 1.0
    surprises = wrong - wrong.mean()
    return max(round(float(np.sum(np.bincount(units, surprises) ** 2) / np.sum(surprises**2)), 9), 1.0)
