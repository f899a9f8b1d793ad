"""Whether the model is still learning, by a figure that has no threshold.

F1 and accuracy can sit at what guessing scores for a long time while the ranking of the rows improves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from nextmove.diagnose.curve import CurvePoint
from nextmove.metrics.estimate import Z
from nextmove.metrics.figures import figure

STEPS = 2  # back along the curve, which is usually to a quarter of the rows
RISE = 0.035


@dataclass(frozen=True)
class Trend:
    """Of ROC AUC for two classes, else of accuracy."""

    level: float
    rise: float
    error: float  # the level's standard error
    words: str
    is_ranking: bool

    @property
    def is_flat(self) -> bool:
        return self.rise + self.error / 2 < RISE

    @property
    def is_climbing(self) -> bool:
        return self.rise > max(RISE, 1.5 * self.error)


def find_trend(curve: Sequence[CurvePoint]) -> Trend | None:
    if len(curve) <= STEPS:
        return None
    first, last = curve[-1 - STEPS], curve[-1]
    before, now = (point.roc_auc or point.validation_error for point in (first, last))
    if before.value is None or now.value is None or now.low is None or now.high is None:
        return None
    name, start, end = (
        ("ROC AUC", before.value, now.value)
        if last.roc_auc
        else ("accuracy", 1 - before.value, 1 - now.value)
    )
    words = f"{name} went from {figure(start)} to {figure(end)} between {first.rows:,} and {last.rows:,} rows"
    return Trend(end, end - start, (now.high - now.low) / (2 * Z), words, last.roc_auc is not None)
