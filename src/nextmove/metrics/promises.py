"""Thresholds that keep a promise on new rows with a stated confidence, not just on the rows at hand.

Recall and false-positive rate use a binomial order statistic (Tong, Feng and Li, 2018). Precision need
not rise with the threshold, so it uses Learn-then-Test (Angelopoulos et al., 2021).
"""

import math
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal
from itertools import pairwise, product

import numpy as np
from scipy.special import betainc

from nextmove.base.arrays import Bools, Doubles, Rows
from nextmove.metrics.decision import Shortfall, Threshold
from nextmove.metrics.estimate import wilson
from nextmove.metrics.goal import Aim, Goal, shifted
from nextmove.metrics.predictions import Predictions, clumping, score_clumping
from nextmove.metrics.ranking import Sweep, sweep

MOST_RESERVE = 0.02
FEWEST_FLAGGED = 10  # or a quarter of the positives; the precision of fewer top rows says nothing


def promised_threshold(goal: Goal, positive: int, predictions: Predictions) -> Threshold:
    """Where the promise cannot be made, the threshold that comes nearest, with the shortfall."""
    risk = 1 - goal.confidence
    goals = [goal]
    if predictions.over_time:
        # Rows that change with time go on changing after the last fold.
        allowed = goal.level if goal.aim is Aim.MAX_FPR else 1 - goal.level
        reserve = min(allowed / 2, MOST_RESERVE) * (-1 if goal.aim is Aim.MAX_FPR else 1)
        goals.insert(0, replace(goal, level=goal.level + reserve))
    # The model that ships is not one of those that gave stand-in scores: half the risk is kept for that.
    risks = [risk / 2, risk] if predictions.stand_in else [risk]
    # Each reserve is kept only where the rows allow it.
    for own, chance in product(goals, risks):
        if not (rule := _promise(own, positive, predictions, chance)).shortfall:
            break
    return rule


def _promise(goal: Goal, positive: int, predictions: Predictions, risk: float) -> Threshold:
    is_positive = predictions.truth == positive
    scores, units = predictions.scores[:, positive], predictions.units
    if goal.aim is Aim.MIN_PRECISION:
        wanted = shifted(goal.level, 1 / goal.odds_shift(float(is_positive.mean())))
        rule = _for_precision(positive, is_positive, scores, units, wanted, risk)
        return replace(rule, value=_tidy(rule.value, scores, upwards=False))
    if goal.aim is Aim.MIN_RECALL:
        label, count = positive, int(is_positive.sum())
        floor, needed = _safe_floor(scores[is_positive], units[is_positive], 1 - goal.level, risk)
        value = _tidy(floor, scores, upwards=False)
    else:
        label, count = 1 - positive, int((~is_positive).sum())
        floor, needed = _safe_floor(-scores[~is_positive], units[~is_positive], goal.level, risk)
        value = _tidy(-floor, scores, upwards=True)
    return Threshold(positive, value, None if needed is None else Shortfall(label, count, needed))


def _tidy(edge: float, scores: Doubles, upwards: bool) -> float:
    """A short decimal at or just below `edge`, or else just above it, that passes no other score.

    So the threshold that is printed is the very one that is stored, and can be copied.
    """
    fewest = 3 + (math.ceil(-math.log10(1 - edge)) - 1 if 0.9 < edge < 1 else 0)
    for digits in range(fewest, 16):
        context = Context(digits, ROUND_FLOOR)
        below = context.plus(Decimal(repr(edge)))
        value = float(context.next_plus(below) if upwards else below) or 1e-9 * upwards
        low, high = sorted((edge, value))
        if not np.any((scores >= low) & (scores < high) & (scores != edge)):
            return value
    return float(np.nextafter(edge, np.inf)) if upwards else edge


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
    clumped = max(clumping(np.arange(len(scores)) < allowed, units[order]), score_clumping(scores, units))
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
    lows, highs = wilson(precisions, swept.flagged / clumped)
    telling = swept.flagged >= min(FEWEST_FLAGGED, swept.positives / 4)
    promising, possible = (np.flatnonzero(telling & (bound > wanted)) for bound in (precisions, highs))
    # The best evidence for the goal; failing that, the highest precision that luck does not explain.
    best = int(promising[np.argmin(chances[promising])] if len(promising) else np.argmax(telling * lows))
    needed = None
    if len(possible):
        # How many rows would prove it, at the risk that a few walks leave, if it is as good as it looks,
        # or else half as much above the goal as it could be.
        at = best if len(promising) else int(possible[np.argmax(highs[possible])])
        assumed = precisions[at] if len(promising) else (highs[at] + wanted) / 2
        factors = np.geomspace(1.1, 1e4, 400)
        rows = factors * swept.flagged[at] / clumped
        enough = factors[_chance_of_so_few(rows * (1 - assumed), rows, 1 - wanted) <= risk / 3]
        needed = math.ceil(swept.positives * enough.min(initial=factors[-1]))
    return Threshold(
        positive,
        float(swept.scores[best]),
        Shortfall(positive, swept.positives, needed, float(precisions[best])),
    )
