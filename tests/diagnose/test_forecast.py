from dataclasses import replace

import numpy as np
import pytest
from samples import calibrated, predictions

from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.forecast import find_forecast
from nextmove.diagnose.skip import Skip
from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.judgement import judge

SIZES = 250 * 2 ** np.arange(6)
ROWS = 10_000


def forecast(errors, target=None, validated=ROWS, rows=2000):
    card = judge(Goal(Metric.ACCURACY, 1), predictions(*calibrated(rows))).card
    curve = [
        CurvePoint(size, 0, Estimate(), proportion((1 - error) * validated, validated))
        for size, error in zip(SIZES, errors, strict=False)
    ]
    return find_forecast(curve, replace(card, goal=replace(card.goal, target=target)), ROWS)


def law(floor, scale, exponent):
    return lambda rows: floor + scale * (rows / 250) ** -exponent


@pytest.mark.parametrize(
    "error", [law(0, 0.5, 0.35), law(0.1, 0.2, 0.5), law(0.02, 0.1, 0.4), law(0.2, 0, 1)]
)
def test_the_gain_of_a_known_curve_is_inside_a_narrow_interval(error):
    for step in forecast(error(SIZES)).steps:
        true = error(ROWS) - error(step.factor * ROWS)
        assert step.gain.low <= true <= step.gain.high < step.gain.low + 0.06
        assert step.gain.value == pytest.approx(true, abs=0.01)


def test_the_rows_needed_bracket_the_true_number():
    error = law(0.02, 0.4, 0.4)
    needed = forecast(error(SIZES), target=1 - error(3 * ROWS)).needed
    assert ROWS < needed.low < 3 * ROWS < (needed.high or np.inf) and needed.low < needed.value
    assert forecast(error(SIZES), target=0.999).needed.low is None
    assert forecast(error(SIZES), target=0.5).needed is None


def test_fewer_validated_rows_widen_the_interval():
    wide, narrow = (forecast(law(0.1, 0.2, 0.5)(SIZES), validated=count).gain for count in (200, ROWS))
    assert wide.high - wide.low > 1.4 * (narrow.high - narrow.low)


@pytest.mark.parametrize("errors", [[0.3, 0.2, 0.15, 0.3, 0.12, 0.25], [0.1, 0.12, 0.14, 0.17, 0.2, 0.24]])
def test_an_erratic_or_worsening_curve_gets_no_forecast(errors):
    assert "erratic" in forecast(errors).reason


def test_too_little_says_what_is_missing():
    assert forecast([0.3] * 6, rows=30) == Skip("That takes at least 50 validated rows, not 30.")
    assert "4 training sizes" in forecast([0.3, 0.2]).reason


def test_a_perfect_model_has_nothing_to_gain():
    assert forecast([0.0] * 6).gain.value == 0
