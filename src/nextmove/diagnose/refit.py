"""The stored model learns from all rows, so it is usually a little better than the folds' models show."""

from dataclasses import replace

from nextmove.metrics.confusion import ClassFigures
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.goal import Metric
from nextmove.metrics.scorecard import Scorecard


def extrapolated(card: Scorecard, earlier: Scorecard, steps: float) -> float | None:
    """The headline once its distance from perfect has shrunk `steps` more times as since `earlier`."""
    if card.metric.value is None or earlier.metric.value is None:
        return None
    perfect = 0.0 if card.goal.metric is Metric.COST else 1.0
    now, before = card.metric.value - perfect, earlier.metric.value - perfect
    return perfect + now * (min(now / before, 1.0) ** steps if before else 1.0)


def allowing_for_gain(card: Scorecard, earlier: Scorecard, steps: float) -> Scorecard:
    """Stretch the intervals to take in `steps` more of the gain that was made since `earlier`."""

    def gain(now: Estimate, before: Estimate) -> float:
        return 0.0 if now.value is None or before.value is None else steps * (now.value - before.value)

    def raised(now: Estimate, before: Estimate, at_least: float = 0.0) -> Estimate:
        return (
            now
            if now.high is None
            else replace(now, high=min(now.high + max(gain(now, before), at_least, 0.0), 1.0))
        )

    def raised_class(now: ClassFigures, before: ClassFigures) -> ClassFigures:
        # How a gain in F1 divides between precision and recall is up to the threshold.
        either = gain(now.f1, before.f1)
        precision, recall = (
            raised(now.precision, before.precision, either),
            raised(now.recall, before.recall, either),
        )
        return ClassFigures(now.rows, precision, recall, raised(now.f1, before.f1))

    by_class = tuple(map(raised_class, card.by_class, earlier.by_class))
    metric, goal = card.metric, card.goal
    if goal.metric is Metric.COST:
        metric = replace(
            metric, low=metric.low and max(metric.low + min(gain(metric, earlier.metric), 0.0), 0.0)
        )
    elif goal.positive is not None and metric == getattr(card.positive, goal.metric, None):
        metric = getattr(by_class[goal.positive], goal.metric)
    else:
        metric = raised(metric, earlier.metric)
    accuracy, macro_f1 = raised(card.accuracy, earlier.accuracy), raised(card.macro_f1, earlier.macro_f1)
    return replace(card, metric=metric, accuracy=accuracy, macro_f1=macro_f1, by_class=by_class)
