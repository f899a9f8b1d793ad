"""The stored model learns from all rows, so it is usually a little better than the folds' models show."""

from dataclasses import dataclass, replace

from nextmove.metrics.confusion import ClassFigures
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.scorecard import Scorecard


@dataclass(frozen=True)
class Outlook:
    """Each figure's distance from perfect shrinks `steps` more times as it has since `earlier`."""

    card: Scorecard
    earlier: Scorecard
    steps: float

    @property
    def expected(self) -> float | None:
        value = self.card.metric.value
        return None if value is None else value + self._headline_gain

    def stretched(self) -> Scorecard:
        """The card, with the better end of each interval moved by the gain."""
        card, earlier, goal = self.card, self.earlier, self.card.goal
        by_class = tuple(map(self._stretched_class, card.by_class, earlier.by_class))
        metric = _stretched(card.metric, self._headline_gain)
        if goal.positive is not None and card.metric == getattr(card.positive, goal.metric, None):
            metric = getattr(by_class[goal.positive], goal.metric)
        return replace(
            card,
            metric=metric,
            accuracy=_stretched(card.accuracy, self._gain(card.accuracy, earlier.accuracy)),
            macro_f1=_stretched(card.macro_f1, self._gain(card.macro_f1, earlier.macro_f1)),
            by_class=by_class,
        )

    @property
    def _headline_gain(self) -> float:
        return self._gain(self.card.metric, self.earlier.metric, self.card.goal.metric.perfect)

    def _gain(self, now: Estimate, before: Estimate, perfect: float = 1.0) -> float:
        if now.value is None or before.value is None or before.value == perfect:
            return 0.0
        kept = min((perfect - now.value) / (perfect - before.value), 1.0)
        return float((perfect - now.value) * (1 - kept**self.steps))

    def _stretched_class(self, now: ClassFigures, before: ClassFigures) -> ClassFigures:
        # How a gain in F1 divides between precision and recall is up to the threshold.
        either = self._gain(now.f1, before.f1)
        precision, recall = (
            _stretched(own, max(self._gain(own, earlier), either))
            for own, earlier in ((now.precision, before.precision), (now.recall, before.recall))
        )
        return ClassFigures(now.rows, precision, recall, _stretched(now.f1, either))


def _stretched(estimate: Estimate, gain: float) -> Estimate:
    if estimate.low is None or estimate.high is None or gain == 0:
        return estimate
    if gain < 0:
        return replace(estimate, low=max(estimate.low + gain, 0.0))
    return replace(estimate, high=min(estimate.high + gain, 1.0))
