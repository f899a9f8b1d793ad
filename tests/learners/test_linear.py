import numpy as np
import polars as pl
import pytest
from samples import dataset, messages, patients, tickets
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import nextmove
from nextmove.features.extract import extract_training
from nextmove.learners import solver
from nextmove.learners.naive_bayes import naive_bayes
from nextmove.learners.sparse import SparseRows, multiply
from nextmove.learners.weighting import learn_weighting
from nextmove.recipe.recipe import Linear, NaiveBayes, Recipe


def problem(classes, count=300, width=40):
    random = np.random.default_rng(classes)
    dense = (random.normal(size=(count, width)) * (random.random((count, width)) < 0.3) / 4).astype(
        np.float32
    )
    labels = np.argmax(
        dense @ random.normal(size=(width, classes)) + random.normal(size=(count, classes)) / 4, 1
    )
    ends = np.cumsum((dense != 0).sum(axis=1))
    rows = SparseRows(
        np.append(0, ends[:-1]), ends, np.nonzero(dense)[1].astype(np.uint32), dense[dense != 0]
    )
    return dense, rows, (labels - (classes == 2)).astype(np.int32), 1 if classes == 2 else classes


def encoded(frame, recipe, rows):
    data = dataset(frame)
    features = extract_training(data, recipe)
    weighting = learn_weighting(features, rows, data.truth[rows], len(data.schema.classes), recipe)
    vectors = weighting.vectors(features, np.arange(len(data)))
    dense = np.zeros((len(data), weighting.size))
    owners, ids, values = vectors.entries()
    dense[owners, ids] = values
    return data, weighting, vectors, dense


@pytest.mark.parametrize("classes", [2, 3, 11])
def test_solver_finds_scikit_learns_weights(classes):
    dense, rows, targets, outputs = problem(classes)
    weights, _ = solver.solve(rows, 40, targets, outputs, 0.5, np.random.default_rng(0), tolerance=1e-5)
    oracle = LinearSVC(C=0.5, fit_intercept=False, tol=1e-8).fit(dense, targets)
    assert weights[:, :outputs] == pytest.approx(oracle.coef_.T, abs=2e-3)
    assert multiply(rows, weights) == pytest.approx(dense @ weights, abs=1e-5)


def test_a_warm_start_takes_fewer_passes_to_the_same_weights(monkeypatch):
    _, rows, targets, outputs = problem(3)
    passes, descend = [], solver._descend
    monkeypatch.setattr(solver, "_descend", lambda *arguments: passes.append(1) or descend(*arguments))

    def solved(cost, start):
        passes.clear()
        return *solver.solve(rows, 40, targets, outputs, cost, np.random.default_rng(0), start, 1e-3), len(
            passes
        )

    cold, _, cold_passes = solved(1.0, None)
    warm, _, warm_passes = solved(1.0, solved(0.9, None)[1])
    assert warm == pytest.approx(cold, abs=0.01)
    assert warm_passes < cold_passes


def test_plain_idf_weights_equal_scikit_learns_fitted_on_the_training_rows():
    frame, training = messages(), np.arange(120)
    _, weighting, _, dense = encoded(frame, Recipe(("words",), idf_power=1, bayes_power=0), training)
    ours = dense[:, weighting.first_term :]
    texts = frame["text"].to_list()
    theirs = TfidfVectorizer(binary=True, min_df=2).fit(texts[:120]).transform(texts).toarray()
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=1e-5)


def test_weighting_is_blind_to_held_out_labels_and_values():
    frame, training, recipe = tickets(), np.arange(200), Recipe(("words", "numbers", "categories"))
    held = pl.int_range(pl.len()) >= 200
    changed = frame.with_columns(
        label=pl.when(held).then(pl.lit("team 0")).otherwise("label"),
        amount=pl.when(held).then(1e9).otherwise("amount"),
    )
    assert np.array_equal(
        encoded(frame, recipe, training)[3][:200], encoded(changed, recipe, training)[3][:200]
    )


def test_one_wild_value_does_not_set_a_numbers_scale():
    values = np.append(np.random.default_rng(0).normal(size=999), 1e300)
    frame = pl.DataFrame({"x": values, "label": np.arange(1000) % 2})
    dense = encoded(frame, Recipe(("numbers",)), np.arange(1000))[3]
    assert np.corrcoef(dense[:999, 1], values[:999])[0, 1] > 0.99


@pytest.mark.parametrize("classes", [2, 3])
def test_naive_bayes_follows_its_formula(classes):
    data, weighting, vectors, dense = encoded(tickets(classes=classes), Recipe(("words",)), np.arange(300))
    sums = dense[:, 1:].T @ np.eye(classes)[data.truth]
    shares = (sums.sum(axis=0) + 1) / (sums.sum() + classes)
    expected = np.log((sums / shares + 0.1) / (sums.sum(axis=1, keepdims=True) + 0.1))
    expected = expected[:, 1:] - expected[:, :1] if classes == 2 else expected
    weights = naive_bayes(vectors, weighting, data.truth, classes, 0.1)
    assert weights[1:, : expected.shape[1]] == pytest.approx(expected, abs=1e-4)


def test_a_high_cost_on_noisy_rows_still_gives_the_optimums_scores():
    data, rows = dataset(patients(6000)), np.arange(6000)
    labels = np.where(rows % 3 == 0, rows // 3 % 2, data.truth).astype(np.int32)
    features = extract_training(data, recipe := Recipe(("numbers", "categories")))
    weighting = learn_weighting(features, rows, labels, 2, recipe)
    vectors = weighting.vectors(features, rows)
    owners, ids, values = vectors.entries()
    matrix = np.zeros((6000, weighting.size))
    matrix[owners, ids] = values
    theirs = LinearSVC(C=30, fit_intercept=False, dual=False).fit(matrix, labels).decision_function(matrix)
    for seed in range(3):
        weights, _ = solver.solve(vectors, weighting.size, labels - 1, 1, 30, np.random.default_rng(seed))
        assert np.sqrt(np.mean((matrix @ weights[:, 0] - theirs) ** 2)) < 0.15


def test_vectors_that_are_made_again_on_each_pass_give_the_same_model(monkeypatch):
    def scores():
        recipe = Recipe(learners=(Linear(), NaiveBayes()))
        return nextmove.run(tickets(400), recipe=recipe, workspace=None).model.predict_proba(tickets(50, 1))

    kept = scores()
    monkeypatch.setattr("nextmove.learners.weighting.MOST_KEPT", 0)
    monkeypatch.setattr("nextmove.learners.weighting.ENTRIES_A_PART", 5000)
    assert (scores() == kept).all()
