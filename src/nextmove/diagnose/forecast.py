"""What more rows would gain, from the learning curve.

The odds of the loss (its size over what is left of the scale) follow floor + a * rows ** -b. On the odds a
curve that starts near guessing bends no differently from one that starts near perfect. Every floor and
exponent on a grid is weighted by its fit and a prior, so a short or noisy curve gives a wide interval.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextmove.base.arrays import Bools, Doubles
from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.trend import find_trend
from nextmove.metrics.estimate import Gain, Z
from nextmove.metrics.goal import Metric
from nextmove.metrics.scorecard import Scorecard

FACTORS = (2, 4)
FARTHEST, LONG_RUN = 16, 100  # times the rows: for the rows needed, and for what rows can ever do
FEWEST_POINTS, FEWEST_ROWS, FEWEST_POSITIVES = 4, 50, 10
NEAR_GUESS = 0.85  # of its loss
ERRATIC = 14.0  # squared standard errors between the points and the best power law

EXPONENTS = np.geomspace(0.08, 1.5, 20)[:, None, None]
REDUCIBLE = np.geomspace(1, 0.002, 36)[:, None]  # the share of the last point's odds above the floor
USUAL_EXPONENT, EXPONENT_SPREAD, REDUCIBLE_POWER = 0.3, 0.33, 1.3  # the prior
# The points share their validation rows, so only part of each one's standard error bends the curve.
OWN_NOISE = 0.55
DRIFT = 0.04  # from a power law, in log odds, one halving back; it grows as halvings ** 1.5
# A curve whose log odds fall by less than SLOPING a halving has less room to drift, down to FLAT_DRIFT of it.
SLOPING, FLAT_DRIFT = 0.06, 0.3
# What the fit cannot see, as shares of the gain and of the headline's standard error.
GAIN_DOUBT, LEVEL_DOUBT = 0.2, 0.3
WORTH_HAVING, WORTH_OF_ROOM = 0.002, 0.03  # the smaller of the two counts


@dataclass(frozen=True)
class Growth:
    factor: int
    rows: int
    gain: Gain  # over a model fitted on all of today's rows


@dataclass(frozen=True)
class RowsNeeded:
    """In all, for the target. None stands for more than FARTHEST times today's rows."""

    value: int | None
    low: int | None
    high: int | None


@dataclass(frozen=True)
class Forecast:
    steps: tuple[Growth, ...]
    needed: RowsNeeded | None  # None with no target, with one that is met, or where it is masked
    utmost: float  # the most by which LONG_RUN times the rows could beat the out-of-fold headline
    is_masked: bool  # the headline has hardly left guessing, although the model may be learning
    on_average: Gain  # of the last step, without the luck of the particular rows that are added

    @property
    def gain(self) -> Gain:
        return self.steps[-1].gain


def is_worth_having(gain: Gain, room: float) -> bool:
    """All of its interval. `room` is what the metric has left to gain."""
    return gain.low > 0 and gain.low >= min(WORTH_HAVING, WORTH_OF_ROOM * room)


def find_forecast(curve: Sequence[CurvePoint], card: Scorecard, rows: int) -> Forecast | Skip:
    goal = card.goal
    if card.rows < FEWEST_ROWS:
        return Skip(f"That takes at least {FEWEST_ROWS} validated rows, not {card.rows}.")
    if (rarer := min(one.rows for one in card.by_class)) < FEWEST_POSITIVES and card.positive:
        return Skip(f"That takes at least {FEWEST_POSITIVES} validated rows of each class, not {rarer}.")
    points = [point for point in curve if point.metric.value is not None]
    if len(points) < FEWEST_POINTS or points[-1] is not curve[-1]:
        return Skip(
            f"That takes {goal.metric.words} at {FEWEST_POINTS} training sizes, the largest included."
        )
    value, low, high = np.array([[one.metric.value, one.metric.low, one.metric.high] for one in points]).T
    worst = max(guess.metric or 0 for guess in card.guesses) if goal.metric is Metric.COST else 1.0
    sizes = np.array([point.rows for point in points])
    losses, errors, trend = np.abs(goal.metric.perfect - value), (high - low) / (2 * Z), find_trend(curve)
    laws = _PowerLaws(sizes, losses, errors, worst)
    if laws.misfit > ERRATIC and (np.diff(losses) < errors[1:]).all():
        # A model that takes off late is judged by its last sizes.
        laws = _PowerLaws(sizes[-3:], losses[-3:], errors[-3:], worst)
    if laws.misfit > ERRATIC:
        return Skip("The learning curve is erratic: no power law fits it.")
    guess = min(abs(goal.metric.perfect - (one.metric or 0)) for one in card.guesses)
    is_masked = bool(card.positive and trend and not trend.is_flat and losses[-3] > NEAR_GUESS * guess)
    hidden = trend.rise * worst if trend and is_masked else 0.0  # what four times the rows may gain unseen

    def growth(factor: int, luck: float = LEVEL_DOUBT) -> Growth:
        (gain,), (spread,) = laws.gains(rows, np.array([factor * rows]), luck)
        gain = min(gain, laws.loss)
        ends = gain, gain - Z * spread, gain + max(Z * spread, hidden * math.log(factor, 4))
        return Growth(factor, factor * rows, Gain(*map(float, ends)))

    needed = None
    if goal.target is not None and (shortfall := goal.metric.sign * (goal.target - value[-1])) > 0:
        totals = rows * np.geomspace(1, FARTHEST, 97)
        gains, spreads = laws.gains(sizes[-1], totals, 1.0)
        needed = RowsNeeded(*(_first(totals, gains + side * spreads >= shortfall) for side in (0, Z, -Z)))
    (gain,), (spread,) = laws.gains(sizes[-1], np.array([LONG_RUN * rows]), 1.0)
    utmost = float(max(gain + Z * spread, hidden * math.log(LONG_RUN, 4)))
    usual = growth(FACTORS[-1], 0).gain
    on_average = replace(usual, low=min(laws.least_gain(rows, FACTORS[-1] * rows), usual.value))
    return Forecast(tuple(map(growth, FACTORS)), None if is_masked else needed, utmost, is_masked, on_average)


class _PowerLaws:
    def __init__(self, sizes: Doubles, losses: Doubles, errors: Doubles, worst: float) -> None:
        self.loss, self._error, self._size = float(losses[-1]), errors[-1], sizes[-1]
        losses = np.maximum(losses, errors)
        self._top = max(worst, losses.max() + 2 * errors.max())
        left = 1 - losses / self._top
        odds, halvings = losses / left, np.log2(sizes[-1] / sizes)
        drift = DRIFT * np.clip(np.log(odds[0] / odds[-1]) / halvings[0] / SLOPING, FLAT_DRIFT, 1)
        weights = 1 / ((OWN_NOISE * errors / losses / left) ** 2 + drift**2 * halvings**3)
        gaps = np.log(odds / self._shapes(sizes))
        levels = gaps @ weights / weights.sum()
        misfits = (gaps - levels[..., None]) ** 2 @ weights
        priors = REDUCIBLE**REDUCIBLE_POWER * np.exp(
            -((np.log(EXPONENTS / USUAL_EXPONENT) / EXPONENT_SPREAD) ** 2) / 2
        )
        chances = priors * np.exp((misfits.min() - misfits[..., None]) / 2)
        self.misfit = misfits.min()
        self._chances, self._levels = chances / chances.sum(), np.exp(levels[..., None])

    def gains(self, start: float, totals: Doubles, level_doubt: float) -> tuple[Doubles, Doubles]:
        """The mean and the standard deviation of the gain from `start` rows to each of `totals`."""
        gains = self._each_gain(start, totals)
        means = np.sum(self._chances * gains, axis=(0, 1))
        variances = np.sum(self._chances * (gains - means) ** 2, axis=(0, 1))
        return means, np.sqrt(variances + (GAIN_DOUBT * means) ** 2 + (level_doubt * self._error) ** 2)

    def least_gain(self, start: float, total: float) -> float:
        """The 2.5% point. No law loses by more rows, so gains are skewed, and a deviation would mislead."""
        gains = self._each_gain(start, np.array([total])).ravel()
        point = np.quantile(gains, 0.025, weights=self._chances.ravel(), method="inverted_cdf")
        return float(point * (1 - GAIN_DOUBT))

    def _each_gain(self, start: float, totals: Doubles) -> Doubles:
        losses = 1 / (1 / (self._levels * self._shapes(np.append(start, totals))) + 1 / self._top)
        return np.asarray(losses[..., :1] - losses[..., 1:])

    def _shapes(self, sizes: Doubles) -> Doubles:
        """Exponents by floors by sizes."""
        return np.asarray(1 - REDUCIBLE + REDUCIBLE * (sizes / self._size) ** -EXPONENTS)


def _first(totals: Doubles, enough: Bools) -> int | None:
    """To two digits, which is more than a forecast knows."""
    return max(int(float(f"{totals[enough][0]:.2g}")), round(totals[0])) if enough.any() else None
