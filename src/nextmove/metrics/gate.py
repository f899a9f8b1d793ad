"""Hold a model's figures on given rows to bars, for a job that must fail below them."""

from dataclasses import dataclass, replace

from nextmove.base.phrases import counted
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.figures import as_given
from nextmove.metrics.goal import Aim, Metric
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import Scorecard, headline

FIGURES = {Aim.MIN_RECALL: Metric.RECALL, Aim.MIN_PRECISION: Metric.PRECISION, Aim.MAX_FPR: None}
ROUNDING = 1e-12  # an F1 of exactly 0.8 must reach 0.8


@dataclass(frozen=True)
class Bar:
    name: str  # min_recall, min_precision, max_fpr or target
    metric: Metric | None  # None for the false-positive rate
    level: float


@dataclass(frozen=True)
class Check:
    name: str
    level: float | None
    found: Estimate
    passed: bool
    message: str


@dataclass(frozen=True)
class Gate:
    checks: tuple[Check, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def check_bars(bars: list[Bar], card: Scorecard, predictions: Predictions, unreadable: int) -> Gate:
    """The measured figure decides. Rows that could not be read might all be mistakes, so any one fails."""
    checks = [_check(bar, card, predictions) for bar in bars]
    if unreadable:
        message = f"{counted(unreadable, 'row')} could not be read. Mend or remove what --details names."
        checks.append(Check("readable", None, Estimate(), False, message))
    return Gate(tuple(checks))


def _check(bar: Bar, card: Scorecard, predictions: Predictions) -> Check:
    found, words = _measured(bar.metric, card, predictions), _words(bar.metric, card)
    is_ceiling = bar.metric is None or bar.metric.sign < 0
    wanted = f"{'at most' if is_ceiling else 'at least'} {bar.level:g}"
    if found.value is None:
        message = f"{words} must be {wanted}, and these rows cannot measure it."
        return Check(bar.name, bar.level, found, False, message)
    margin = bar.level - found.value if is_ceiling else found.value - bar.level
    # With enough decimals that a near miss does not print as the bar itself.
    decimals = next((places for places in range(3, 12) if abs(margin) > 10**-places), 3)
    message = f"{words} is {found.value:.{decimals}f}, and must be {wanted}."
    passed = margin >= -ROUNDING
    if not passed and found.low is not None and found.high is not None and found.low < bar.level < found.high:
        message += f" On so few rows that may be luck ({found.low:.3f}–{found.high:.3f})."
    return Check(bar.name, bar.level, found, passed, message)


def _measured(metric: Metric | None, card: Scorecard, predictions: Predictions) -> Estimate:
    if metric is None:
        return card.rates.false_positive_rate if card.rates else Estimate()
    if card.rates and metric is not Metric.RECALL and not card.confusion.sum(axis=1).all():
        # On one class of two, a model that always says it would be perfect.
        return Estimate()
    return headline(replace(card.goal, metric=metric), card.confusion, predictions, card.clumped)


def _words(metric: Metric | None, card: Scorecard) -> str:
    if metric is Metric.PRECISION and card.goal.prevalence:
        return f"precision at {as_given(card.goal.prevalence)}"
    return metric.words if metric else "the false-positive rate"
