import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import calibrated, predictions
from scipy.stats import binomtest, norm
from sklearn import metrics as oracle

from nextmove.metrics import confusion
from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.judgement import decide, judge
from nextmove.metrics.ranking import average_precision, roc_auc, sweep
from nextmove.metrics.rates import rates
from nextmove.metrics.scorecard import score

pairs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40)


@given(pairs)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_confusion_figures_equal_scikit_learns(rows):
    truth, predicted = np.array(rows, np.int32).T
    matrix = confusion.confusion_matrix(truth, predicted, 4)
    assert np.array_equal(matrix, oracle.confusion_matrix(truth, predicted, labels=range(4)))
    assert confusion.accuracy(matrix).value == pytest.approx(oracle.accuracy_score(truth, predicted))
    assert confusion.macro_f1(matrix).value == pytest.approx(
        oracle.f1_score(truth, predicted, average="macro")
    )
    expected = oracle.precision_recall_fscore_support(truth, predicted, labels=range(4), zero_division=np.nan)
    for label in range(4):
        ours = confusion.class_figures(matrix, label)
        values = np.array([ours.precision.value, ours.recall.value, ours.f1.value], float)
        assert values == pytest.approx([own[label] for own in expected[:3]], nan_ok=True)


@given(pairs.filter(lambda rows: any(truth == 0 for truth, _ in rows)))
def test_average_precision_equals_scikit_learns_with_ties(rows):
    truth, scores = np.array(rows).T
    ours = average_precision(sweep(truth == 0, scores / 3))
    assert ours.value == pytest.approx(oracle.average_precision_score(truth == 0, scores))


@given(st.integers(0, 50), st.integers(1, 50))
def test_proportions_have_wilsons_interval(hits, misses):
    ours, theirs = (
        proportion(hits, hits + misses),
        binomtest(hits, hits + misses).proportion_ci(method="wilson"),
    )
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs))


def test_precision_is_undefined_where_nothing_is_flagged():
    figures = confusion.class_figures(np.array([[9, 0], [3, 0]]), 1)
    assert (figures.precision, figures.recall.value, figures.f1.value) == (Estimate(), 0, 0)


@pytest.mark.parametrize("rows", [150, 5000])
def test_f1_and_macro_f1_intervals_cover_the_truth(rows):
    cells = np.array([[60, 4, 2], [5, 15, 1], [3, 2, 8]])
    draws = np.random.default_rng(0).multinomial(rows, cells.ravel() / 100, 400).reshape(-1, 3, 3)
    for figure in (confusion.macro_f1, lambda matrix: confusion.class_figures(matrix, 2).f1):
        estimates = [figure(matrix) for matrix in draws]
        assert 0.92 <= np.mean([one.low <= figure(cells).value <= one.high for one in estimates]) <= 0.985


def test_copies_of_rows_do_not_narrow_an_interval():
    truth, chances = calibrated(300)
    predicted, goal = (chances[:, 1] > 0.4).astype(np.int32), Goal(Metric.F1, 1)
    rows = np.repeat(np.arange(300), 5)
    copied = score(goal, predictions(truth[rows], chances[rows], rows), predicted[rows]).metric
    assert copied.low == pytest.approx(score(goal, predictions(truth, chances), predicted).metric.low)


def test_guesses_score_what_constant_answers_would():
    truth, chances = calibrated(500)
    card = score(Goal(Metric.F1, 1), predictions(truth, chances), truth)
    assert (card.guesses[0].label, card.guesses[0].metric, card.guesses[0].accuracy) == (
        0,
        0,
        pytest.approx(1 - truth.mean()),
    )
    assert card.guesses[1].metric == pytest.approx(oracle.f1_score(truth, np.ones(500)))


def test_the_threshold_reaches_the_best_f1_and_the_best_accuracy():
    truth, chances = calibrated(50_000)
    precision, recall, _ = oracle.precision_recall_curve(truth, chances[:, 1])
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    labels = decide(Goal(Metric.F1, 1), predictions(truth, chances)).labels(chances)
    assert oracle.f1_score(truth, labels) == pytest.approx(best, abs=0.002)
    assert decide(Goal(Metric.ACCURACY, 1), predictions(truth, chances)).value == pytest.approx(0.5, abs=0.04)


def test_with_few_positives_the_threshold_beats_the_exact_peak_on_fresh_rows():
    fresh_truth, fresh = calibrated(20_000)
    gains = []
    for seed in range(1, 60):
        truth, chances = calibrated(200, seed)
        precision, recall, cuts = oracle.precision_recall_curve(truth, chances[:, 1])
        peak = cuts[np.argmax(precision * recall / np.maximum(precision + recall, 1e-9))]
        ours = decide(Goal(Metric.F1, 1), predictions(truth, chances)).labels(fresh)
        gains.append(oracle.f1_score(fresh_truth, ours) - oracle.f1_score(fresh_truth, fresh[:, 1] >= peak))
    assert np.mean(gains) > 0.005


def test_rare_classes_are_weighted_up_for_macro_f1_but_not_for_accuracy():
    random = np.random.default_rng(0)
    chances = random.dirichlet([6, 1, 1], 5000)
    truth = (random.random((5000, 1)) > chances.cumsum(axis=1)).sum(axis=1).astype(np.int32)
    lifted = decide(Goal(Metric.MACRO_F1, None), predictions(truth, chances)).labels(chances)
    plain = decide(Goal(Metric.ACCURACY, None), predictions(truth, chances)).labels(chances)
    assert np.array_equal(plain, chances.argmax(axis=1))
    assert (
        oracle.f1_score(truth, lifted, average="macro")
        > oracle.f1_score(truth, plain, average="macro") + 0.05
    )


@given(pairs.filter(lambda rows: len({truth == 0 for truth, _ in rows}) == 2))
def test_the_sweep_and_roc_auc_equal_scikit_learns_with_ties(rows):
    truth, scores = np.array(rows).T
    swept = sweep(truth == 0, scores - 1.5)
    precision, recall, thresholds = oracle.precision_recall_curve(truth == 0, scores - 1.5)
    assert swept.scores[::-1].tolist() == thresholds.tolist()
    assert (swept.hits / swept.flagged)[::-1] == pytest.approx(precision[:-1])
    assert (swept.hits / swept.positives)[::-1] == pytest.approx(recall[:-1])
    assert roc_auc(swept).value == pytest.approx(oracle.roc_auc_score(truth == 0, scores))
    for cut in (-2, -0.5, 0, 9):
        flagged = scores - 1.5 >= cut
        assert swept.at(cut) == (np.sum(flagged & (truth == 0)), np.sum(flagged & (truth != 0)))


def test_best_f1_is_not_flattered_by_tuning_on_few_positives():
    fresh_truth, fresh = calibrated(20_000)
    gaps = []
    for seed in range(1, 300):
        judged = judge(Goal(Metric.F1, 1), predictions(*calibrated(150, seed)))
        gaps.append(judged.card.metric.value - oracle.f1_score(fresh_truth, judged.decision.labels(fresh)))
    assert abs(np.mean(gaps)) < 0.02


def test_restated_precision_and_cost_follow_bayes_and_their_intervals_cover():
    draws = np.random.default_rng(0).binomial([60, 900], [0.8, 0.02], (400, 2))
    found = [rates(np.array([[900 - alarms, alarms], [60 - hits, hits]]), 1) for hits, alarms in draws]
    precision, cost = 0.8 * 0.005 / (0.8 * 0.005 + 0.02 * 0.995), 0.995 * 0.02 + 50 * 0.005 * 0.2
    exact = rates(np.array([[882, 18], [12, 48]]), 1)
    assert (exact.precision_at(0.005).value, exact.cost_at(0.005, (1, 50)).value) == pytest.approx(
        (precision, cost)
    )
    for truth, figure in (
        (precision, lambda one: one.precision_at(0.005)),
        (cost, lambda one: one.cost_at(0.005, (1, 50))),
    ):
        assert 0.92 <= np.mean([figure(one).low <= truth <= figure(one).high for one in found]) <= 0.985


def test_the_best_f1_threshold_flags_something_when_every_probability_is_tiny():
    truth = np.int32(np.arange(10_000) < 50)
    for seed in range(10):
        raw = np.random.default_rng(seed).normal(truth)
        as_chance = 1 / (1 + np.exp(5.8 - raw))
        both = [np.stack([-own, own], axis=1) for own in (raw, as_chance)]
        first, second = (decide(Goal(Metric.F1, 1), predictions(truth, own)).labels(own) for own in both)
        assert np.array_equal(first, second) and 0 < first.sum() < 1000


def test_recall_intervals_cover_where_only_the_rare_class_comes_in_groups():
    units = np.append(np.repeat(np.arange(40), 10), np.arange(40, 4040))
    truth, covered = np.int32(units < 40), []
    for seed in range(200):
        random = np.random.default_rng(seed)
        scores = 2 * truth + 0.9**0.5 * random.normal(size=4040)[units] + 0.1**0.5 * random.normal(size=4400)
        rows = predictions(truth, np.stack([-scores, scores], axis=1), units)
        recall = score(Goal(Metric.F1, 1), rows, np.int32(scores > 1.2)).positive.recall
        covered.append(recall.low <= norm.sf(-0.8) <= recall.high)
    assert np.mean(covered) >= 0.9
