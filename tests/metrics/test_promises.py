"""Scores are normal, so the true rates of any threshold are known exactly."""

import numpy as np
import pytest
from samples import predictions
from scipy.stats import binom, norm

from nextmove.metrics.goal import Aim, Goal, Metric
from nextmove.metrics.judgement import decide
from nextmove.metrics.predictions import Scale

APART = 2.5


def drawn(positives, negatives, seed=0, apart=APART, copies=1):
    random = np.random.default_rng(seed)
    truth = (random.random(positives + negatives) < positives / (positives + negatives)).astype(np.int32)
    scores, rows = random.normal(apart * truth), np.repeat(np.arange(len(truth)), copies)
    return predictions(truth[rows], np.stack([-scores, scores], axis=1)[rows], rows, scale=Scale.SCORE)


def exactly(positives, negatives):
    truth = np.repeat(np.int32([1, 0]), [positives, negatives])
    scores = np.random.default_rng(0).normal(APART * truth)
    return predictions(truth, np.stack([-scores, scores], axis=1), scale=Scale.SCORE)


def rule_for(aim, level, rows, **more):
    return decide(Goal(Metric.F1, 1, aim, level, **more), rows)


def is_kept(aim, level, threshold, share):
    recall, alarms = norm.sf(threshold - APART), norm.sf(threshold)
    precision = share * recall / (share * recall + (1 - share) * alarms)
    return {
        Aim.MIN_RECALL: recall >= level,
        Aim.MAX_FPR: alarms <= level,
        Aim.MIN_PRECISION: precision >= level,
    }[aim]


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize(
    ("aim", "level"), [(Aim.MIN_RECALL, 0.9), (Aim.MAX_FPR, 0.02), (Aim.MIN_PRECISION, 0.7)]
)
def test_promises_are_missed_in_at_most_one_of_twenty_and_are_not_idle(aim, level, copies):
    rules = [rule_for(aim, level, drawn(150, 1350, seed, copies=copies)) for seed in range(500)]
    made = [rule.value for rule in rules if rule.shortfall is None]
    missed = sum(not is_kept(aim, level, value, 0.1) for value in made)
    assert len(made) > 480
    assert 3 <= missed <= binom.ppf(0.99, 500, 0.05)


def test_precision_is_promised_at_the_prevalence_in_use():
    rules = [
        rule_for(Aim.MIN_PRECISION, 0.3, drawn(1000, 1000, seed), prevalence=0.01) for seed in range(200)
    ]
    assert np.mean([rule.shortfall is None for rule in rules]) > 0.8
    assert (
        np.mean(
            [not rule.shortfall and not is_kept(Aim.MIN_PRECISION, 0.3, rule.value, 0.01) for rule in rules]
        )
        <= 0.05
    )


def test_recall_uses_the_binomial_order_statistic():
    rows = exactly(200, 50)
    rank = max(k for k in range(1, 200) if binom.cdf(k - 1, 200, 0.1) <= 0.05)
    expected = rows.scores[:, 1] >= np.sort(rows.scores[:200, 1])[rank - 1]
    assert np.array_equal(rule_for(Aim.MIN_RECALL, 0.9, rows).labels(rows.scores), expected)


@pytest.mark.parametrize(
    ("level", "confidence", "needed"), [(0.01, 0.95, 299), (0.001, 0.95, 2995), (0.01, 0.99, 459)]
)
def test_the_rows_that_a_promise_takes(level, confidence, needed):
    short = rule_for(Aim.MAX_FPR, level, exactly(50, needed - 1), confidence=confidence).shortfall
    assert (short.label, short.have, short.needed) == (0, needed - 1, needed)
    rows = exactly(50, needed)
    rule = rule_for(Aim.MAX_FPR, level, rows, confidence=confidence)
    assert rule.shortfall is None and not rule.labels(rows.scores)[50:].any()


def test_tied_scores_do_not_break_a_promise():
    rows = drawn(400, 2000)
    rows = predictions(rows.truth, rows.scores.round(), scale=Scale.SCORE)
    assert rule_for(Aim.MAX_FPR, 0.05, rows).labels(rows.scores)[rows.truth == 0].mean() <= 0.05
    assert rule_for(Aim.MIN_RECALL, 0.9, rows).labels(rows.scores)[rows.truth == 1].mean() >= 0.9


def test_a_useless_model_cannot_reach_a_high_precision_and_is_not_made_constant():
    rows = drawn(100, 900, apart=0)
    rule = rule_for(Aim.MIN_PRECISION, 0.99, rows)
    assert rule.shortfall.needed is None and rule.shortfall.best < 0.4
    assert 0 < rule.labels(rows.scores).mean() < 1


def test_the_rows_asked_for_usually_prove_the_precision():
    short = rule_for(Aim.MIN_PRECISION, 0.9, drawn(20, 180, apart=5)).shortfall
    assert short.label == 1 and short.have < short.needed < 100
    again = [
        rule_for(Aim.MIN_PRECISION, 0.9, drawn(short.needed, 9 * short.needed, seed, apart=5))
        for seed in range(40)
    ]
    assert np.mean([rule.shortfall is None for rule in again]) > 0.5


def test_costs_give_bayes_threshold_and_find_it_for_raw_scores():
    goal, rows = Goal(Metric.COST, 1, Aim.COSTS, costs=(1, 5)), drawn(20_000, 80_000)
    assert decide(goal, predictions(rows.truth, rows.scores)).value == pytest.approx(1 / 6)
    assert decide(goal, rows).value == pytest.approx(APART / 2 + np.log(0.8 / (5 * 0.2)) / APART, abs=0.05)


@pytest.mark.parametrize(
    ("groups", "size", "level"), [(1, 100, 0.9), (5, 50, 0.9), (10, 20, 0.9), (60, 10, 0.9), (400, 10, 0.99)]
)
def test_a_promise_allows_for_few_and_correlated_groups(groups, size, level):
    units = np.append(np.repeat(np.arange(groups), size), groups)
    truth, missed = (units < groups).astype(np.int32), 0
    for seed in range(200):
        random = np.random.default_rng(seed)
        scores = APART + (random.normal(size=groups + 1)[units] + random.normal(size=len(units))) / 2**0.5
        rule = rule_for(
            Aim.MIN_RECALL,
            level,
            predictions(truth, np.stack([-scores, scores], axis=1), units, scale=Scale.SCORE),
        )
        missed += rule.shortfall is None and not is_kept(Aim.MIN_RECALL, level, rule.value, 0.5)
    assert missed <= binom.ppf(0.99, 200, 0.05)


def test_a_precision_that_few_rows_cannot_rule_out_is_not_called_unreachable():
    shortfalls = [rule_for(Aim.MIN_PRECISION, 0.7, drawn(20, 3980, seed)).shortfall for seed in range(50)]
    assert np.mean([short.needed is not None for short in shortfalls]) > 0.8


@pytest.mark.parametrize(
    ("scores", "value"), [([0.0, 1.0], 1.01), ([-1.0, 0.0], 1e-9), ([0.1, 0.999987654], 0.9999877)]
)
def test_a_promised_threshold_is_a_short_decimal_on_the_safe_side(scores, value):
    own = np.tile(scores, 400)
    rows = predictions(np.int32(np.arange(800) < 10), np.stack([-own, own], axis=1))
    assert rule_for(Aim.MAX_FPR, 0.01, rows).value == value
