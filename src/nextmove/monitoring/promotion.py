"""What `promote` decided, and on what grounds."""

from dataclasses import dataclass

from nextmove.metrics.estimate import Estimate
from nextmove.metrics.goal import Metric
from nextmove.monitoring.challenge import Challenge, Objection


@dataclass(frozen=True)
class Promotion:
    run: int
    previous: int | None  # the run that was live
    promoted: bool
    objections: tuple[Objection, ...]  # with `promoted`, they were overridden
    metric: Metric
    held_out: Estimate  # that metric, out of fold
    positive: str | None
    false_positive_rate: Estimate | None  # out of fold, at the threshold that goes live
    recall: Estimate | None
    comparison: Challenge | None  # on withheld feedback
