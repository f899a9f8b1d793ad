"""What is kept of comparing the learners."""

from dataclasses import dataclass

from nextmove.metrics.goal import Metric
from nextmove.metrics.predictions import Predictions


@dataclass(frozen=True)
class LearnerCurve:
    learner: str
    figures: tuple[float | None, ...]  # one a size


@dataclass(frozen=True)
class Comparison:
    metric: Metric
    sizes: tuple[int, ...]
    validation_rows: int
    curves: tuple[LearnerCurve, ...]


@dataclass(frozen=True, eq=False)
class Contest:
    """The model, and on the same rows its blend with the learners that it lacks."""

    own: Predictions
    stronger: Predictions
    added: tuple[str, ...]
