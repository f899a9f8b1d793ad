"""What a model keeps of its training data for `monitor`: counts and held-out scores, and no rows."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from nextmove.base.arrays import Codes, Singles
from nextmove.metrics.decision import Decision, Threshold


class Reading(StrEnum):
    """What a gauge counts. Stored models name these, so none may change its meaning."""

    # Rows above each mark.
    NUMBER = "number"
    LENGTH = "length"
    BRIGHTNESS = "brightness"
    CONTRAST = "contrast"
    PIXELS = "pixels"
    NEW_WORDS = "new_words"  # the share of a row's words that the model does not know
    # Rows that hold each mark: the hash of a value, or a word's place in the vocabulary.
    CATEGORY = "category"
    WORDS = "words"
    # One count.
    NEW_CATEGORY = "new_category"  # rows with a value that is not among the marks
    MISSING = "missing"


@dataclass(frozen=True)
class Gauge:
    """One aspect of the rows, as the counts that it gave in training."""

    reading: Reading
    column: str | None  # None for the words of several text columns
    marks: tuple[float, ...] = ()
    hits: tuple[int, ...] = ()
    rows: int = 0  # that the hits are out of
    sway: float = 0.0  # how far a row's probability typically moves if this aspect is another row's

    @property
    def size(self) -> int:
        return 1 if self.reading in (Reading.NEW_CATEGORY, Reading.MISSING) else len(self.marks)


@dataclass(frozen=True, eq=False)
class Reference:
    gauges: tuple[Gauge, ...]
    clumping: float  # how many of the counted rows tell as much as one independent row
    # Of held-out rows, in order of score: of two classes the second one's probability, else the highest.
    scores: Singles
    truth: Codes
    predicted: Codes

    def labels(self, decision: Decision) -> Codes:
        """A threshold may have been set since the reference was made."""
        if not isinstance(decision, Threshold):
            return self.predicted
        return decision.labels(np.stack([1 - self.scores, self.scores], axis=1).astype(np.float64))

    def digest(self, decision: Decision) -> str:
        """Equal for models whose counts can be added up."""
        return hashlib.sha256(repr((self.gauges, decision)).encode() + self.scores.tobytes()).hexdigest()[:16]

    def is_sound(self, columns: set[str], classes: int) -> bool:
        known, labels = {None, *columns}, np.concatenate([self.truth, self.predicted])
        return (
            len(self.scores) == len(self.truth) == len(self.predicted) > 0
            and bool(labels.min() >= 0 and labels.max() < classes and self.clumping >= 1)
            and all(
                len(gauge.hits) == gauge.size
                and all(0 <= count <= gauge.rows for count in gauge.hits)
                and gauge.column in known
                for gauge in self.gauges
            )
        )
