"""From scores to labels. A model stores one of these rules."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bools, Codes, Doubles


@dataclass(frozen=True)
class Shortfall:
    """Why a promise cannot be made."""

    label: int  # the class of which there are too few rows
    have: int  # held-out rows of it
    needed: int | None  # None where more rows alone would not do
    best: float | None = None  # for precision: what the threshold reached on held-out rows


@dataclass(frozen=True)
class Threshold:
    """Two classes: positive at or above `value`."""

    positive: int
    value: float
    shortfall: Shortfall | None = None
    band: tuple[float, float] | None = None  # scores strictly between these are unsure

    def labels(self, scores: Doubles) -> Codes:
        flagged = scores[:, self.positive] >= self.value
        return np.where(flagged, self.positive, 1 - self.positive).astype(np.int32)

    def unsure(self, scores: Doubles) -> Bools | None:
        own = scores[:, self.positive]
        return None if self.band is None else (self.band[0] < own) & (own < self.band[1])


@dataclass(frozen=True)
class Likeliest:
    """The class with the highest score after weighting."""

    weights: tuple[float, ...]
    doubt: float | None = None  # a label with a lower probability than this is unsure

    def labels(self, scores: Doubles) -> Codes:
        return np.asarray(np.argmax(scores * self.weights, axis=1), np.int32)

    def certainty(self, scores: Doubles) -> Doubles:
        return np.asarray(scores[np.arange(len(scores)), self.labels(scores)])

    def unsure(self, scores: Doubles) -> Bools | None:
        return None if self.doubt is None else self.certainty(scores) < self.doubt


Decision = Threshold | Likeliest
