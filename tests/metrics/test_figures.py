import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as oracle

from nextmove.metrics import confusion
from nextmove.metrics.decision import Goal, Metric, decide
from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.ranking import average_precision, sweep
from nextmove.metrics.scorecard import score

pairs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40)


def calibrated(count, seed=0):
    random = np.random.default_rng(seed)
    chances = 1 / (1 + np.exp(3 - 2 * random.normal(size=count)))
    return (random.random(count) < chances).astype(np.int32), np.stack([1 - chances, chances], axis=1)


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
    copied = score(goal, truth[rows], predicted[rows], chances[rows], units=rows).metric
    assert copied.low == pytest.approx(score(goal, truth, predicted, chances).metric.low)


def test_guesses_score_what_constant_answers_would():
    truth, chances = calibrated(500)
    card = score(Goal(Metric.F1, 1), truth, truth, chances)
    assert (card.majority.label, card.majority.metric, card.majority.accuracy) == (
        0,
        0,
        pytest.approx(1 - truth.mean()),
    )
    assert card.flag_all.metric == pytest.approx(oracle.f1_score(truth, np.ones(500)))


def test_the_threshold_reaches_the_best_f1_and_the_best_accuracy():
    truth, chances = calibrated(50_000)
    precision, recall, _ = oracle.precision_recall_curve(truth, chances[:, 1])
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    labels = decide(Goal(Metric.F1, 1), truth, chances).labels(chances)
    assert oracle.f1_score(truth, labels) == pytest.approx(best, abs=0.002)
    assert decide(Goal(Metric.ACCURACY, 1), truth, chances).value == pytest.approx(0.5, abs=0.04)


def test_with_few_positives_the_threshold_beats_the_exact_peak_on_fresh_rows():
    fresh_truth, fresh = calibrated(20_000)
    gains = []
    for seed in range(1, 60):
        truth, chances = calibrated(200, seed)
        precision, recall, cuts = oracle.precision_recall_curve(truth, chances[:, 1])
        peak = cuts[np.argmax(precision * recall / np.maximum(precision + recall, 1e-9))]
        ours = decide(Goal(Metric.F1, 1), truth, chances).labels(fresh)
        gains.append(oracle.f1_score(fresh_truth, ours) - oracle.f1_score(fresh_truth, fresh[:, 1] >= peak))
    assert np.mean(gains) > 0.005


def test_rare_classes_are_weighted_up_for_macro_f1_but_not_for_accuracy():
    random = np.random.default_rng(0)
    chances = random.dirichlet([6, 1, 1], 5000)
    truth = (random.random((5000, 1)) > chances.cumsum(axis=1)).sum(axis=1).astype(np.int32)
    lifted = decide(Goal(Metric.MACRO_F1, None), truth, chances).labels(chances)
    plain = decide(Goal(Metric.ACCURACY, None), truth, chances).labels(chances)
    assert np.array_equal(plain, chances.argmax(axis=1))
    assert (
        oracle.f1_score(truth, lifted, average="macro")
        > oracle.f1_score(truth, plain, average="macro") + 0.05
    )
