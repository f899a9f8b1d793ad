"""Thresholds that keep a promise on new rows with a stated confidence, not just on the rows at hand.

Recall and false-positive rate use a binomial order statistic (Tong, Feng and Li, 2018). Precision need
not rise with the threshold, so it uses Learn-then-Test (Angelopoulos et al., 2021).
"""

import math
from itertools import pairwise

import numpy as np
from scipy.special import betainc

from nextmove.base.arrays import Bools, Doubles, Rows
from nextmove.metrics.decision import Shortfall, Threshold
from nextmove.metrics.estimate import Z
from nextmove.metrics.goal import Aim, Goal, shifted
from nextmove.metrics.predictions import Predictions, clumping
from nextmove.metrics.ranking import Sweep, sweep

FEWEST_FLAGGED = 10  # below this, a high precision among the top rows says nothing
HOPELESS = 100  # times the rows at hand


def promised_threshold(goal: Goal, positive: int, predictions: Predictions) -> Threshold:
    """Where the promise cannot be made, the threshold that comes nearest, with the shortfall."""
    risk = 1 - goal.confidence
    # The model that ships is not one of those that gave stand-in scores. Where the rows allow it, half the
    # risk is kept back for the difference.
    if predictions.stand_in and not (careful := _promise(goal, positive, predictions, risk / 2)).shortfall:
        return careful
    return _promise(goal, positive, predictions, risk)


def _promise(goal: Goal, positive: int, predictions: Predictions, risk: float) -> Threshold:
    is_positive, scores, units = (
        predictions.truth == positive,
        predictions.scores[:, positive],
        predictions.units,
    )
    if goal.aim is Aim.MIN_PRECISION:
        wanted = shifted(goal.level, 1 / goal.odds_shift(float(is_positive.mean())))
        return _for_precision(positive, is_positive, scores, units, wanted, risk)
    if goal.aim is Aim.MIN_RECALL:
        label, count = positive, int(is_positive.sum())
        value, needed = _safe_floor(scores[is_positive], units[is_positive], 1 - goal.level, risk)
    else:
        label, count = 1 - positive, int((~is_positive).sum())
        floor, needed = _safe_floor(-scores[~is_positive], units[~is_positive], goal.level, risk)
        value = float(np.nextafter(-floor, np.inf))
    return Threshold(positive, value, None if needed is None else Shortfall(label, count, needed))


def rows_to_promise(rate: float, risk: float) -> int:
    """How many rows without one mistake show that the mistake rate is below `rate`."""
    return math.ceil(math.log(risk) / math.log1p(-rate))


def _chance_of_so_few(mistakes: Doubles, rows: Doubles | float, rate: float) -> Doubles:
    """The binomial chance of at most this many mistakes at `rate`. Counts need not be whole."""
    return np.asarray(betainc(np.maximum(rows - mistakes, 1e-12), mistakes + 1, 1 - rate))


def _safe_floor(scores: Doubles, units: Rows, rate: float, risk: float) -> tuple[float, int | None]:
    """The highest score below which at most `rate` of new rows fall; else the lowest, and the rows needed."""
    order = np.argsort(scores, kind="stable")
    allowed = int(rate * len(scores))
    clumped = clumping(np.arange(len(scores)) < allowed, units[order])
    chances = _chance_of_so_few(np.arange(allowed + 1) / clumped, len(scores) / clumped, rate)
    safe = int(np.count_nonzero(chances <= risk))
    needed = None if safe else max(math.ceil(rows_to_promise(rate, risk) * clumped), len(scores) + 1)
    return float(scores[order[max(safe - 1, 0)]]), needed


def _for_precision(
    positive: int, is_positive: Bools, scores: Doubles, units: Rows, wanted: float, risk: float
) -> Threshold:
    swept = sweep(is_positive, scores)
    precisions = swept.hits / swept.flagged
    reached = np.flatnonzero(precisions >= wanted)
    flagged = scores >= swept.scores[reached[-1] if len(reached) else 0]
    clumped = clumping(~is_positive[flagged], units[flagged])
    chances = _chance_of_so_few((swept.flagged - swept.hits) / clumped, swept.flagged / clumped, 1 - wanted)
    proven = _test_in_sequence(swept.flagged / clumped, chances, swept.positives / clumped, wanted, risk)
    if proven is not None:
        return Threshold(positive, float(swept.scores[proven]))
    return _nearest_precision(positive, swept, chances, clumped, wanted, risk)


def _test_in_sequence(
    flagged: Doubles, chances: Doubles, positives: float, wanted: float, risk: float
) -> int | None:
    """The lowest threshold whose precision is proven, walking down from the top (Wiens's fallback procedure).

    A walk ends at its first failure, and one unlucky row near the top would end it early. So walks start at
    doubling depths, each with a share of the risk, which it hands on when it reaches the next.
    """
    deepest, walks = positives / wanted, 1
    while rows_to_promise(1 - wanted, risk / (walks + 1)) * 2**walks <= deepest:
        walks += 1
    depths = rows_to_promise(1 - wanted, risk / walks) * 2 ** np.arange(walks)
    edges = [*np.searchsorted(flagged, depths).tolist(), len(flagged)]
    proven, allowance = None, 0.0
    for start, stop in pairwise(edges):
        allowance += risk / walks
        failures = np.flatnonzero(chances[start:stop] > allowance)
        end = start + int(failures[0]) if len(failures) else stop
        proven = end - 1 if end > start else proven
        allowance *= not len(failures)
    return proven


def _nearest_precision(
    positive: int, swept: Sweep, chances: Doubles, clumped: float, wanted: float, risk: float
) -> Threshold:
    precisions = swept.hits / swept.flagged
    telling = swept.flagged >= min(FEWEST_FLAGGED, swept.positives)
    promising = np.flatnonzero(telling & (precisions > wanted))
    if len(promising) == 0:
        # The most precise threshold that luck does not explain: by Wilson's lower bound.
        spread = Z * np.sqrt(swept.hits * (1 - precisions) + Z * Z / 4)
        best = int(np.argmax(telling * (swept.hits + Z * Z / 2 - spread) / (swept.flagged + Z * Z)))
        needed = None
    else:
        best = int(promising[np.argmin(chances[promising])])
        # How much more data would prove this precision, if it held, at the risk that a few walks leave.
        factors = np.geomspace(1.1, HOPELESS, 200)
        rows = factors * swept.flagged[best] / clumped
        enough = factors[_chance_of_so_few(rows * (1 - precisions[best]), rows, 1 - wanted) <= risk / 3]
        needed = math.ceil(swept.positives * enough[0]) if len(enough) else None
    return Threshold(
        positive,
        float(swept.scores[best]),
        Shortfall(positive, swept.positives, needed, float(precisions[best])),
    )
