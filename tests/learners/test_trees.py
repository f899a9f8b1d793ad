import numpy as np
import polars as pl
import pytest
from samples import dataset
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from nextmove.features.extract import extract_training
from nextmove.learners.binning import learn_binning
from nextmove.learners.boosting import boost
from nextmove.learners.ensemble import Trainer
from nextmove.learners.members import fit_boosting
from nextmove.recipe.recipe import Boosting, ExtraTrees, Recipe


def held_out_scores(frame, learner, training):
    data, recipe = dataset(frame), Recipe(("numbers", "categories"), learners=(learner,))
    features = extract_training(data, recipe)
    ensemble = Trainer(recipe, features, data.truth, len(data.schema.classes), 0).fit(np.arange(training))
    return ensemble.scores(features, np.arange(training, len(data)))[0], data.truth[training:]


def binned_problem():
    random = np.random.default_rng(0)
    bins = random.integers(0, 20, (3000, 3)).astype(np.uint8)
    chance = 1 / (1 + np.exp(-(bins[:, 0] / 5 - 2) * (bins[:, 1] > 8)))
    return bins, (random.random(3000) < chance).astype(np.int32)


def test_boosting_grows_scikit_learns_trees():
    bins, labels = binned_problem()
    start = np.log([labels.mean() / (1 - labels.mean())])
    learner = Boosting(rounds=10, rate=0.3, ridge=1, column_share=1)
    forest = boost(bins, labels - 1, start, 6, learner, np.random.default_rng(0))
    oracle = HistGradientBoostingClassifier(
        learning_rate=0.3, max_iter=10, max_leaf_nodes=6, l2_regularization=1, min_samples_leaf=1
    ).fit(bins, labels)
    assert forest.totals(bins, 1)[:, 0] + start == pytest.approx(oracle.decision_function(bins), abs=1e-4)


def test_a_rows_credits_add_up_to_its_distance_from_the_average():
    bins, labels = binned_problem()
    forest = boost(bins, labels - 1, np.zeros(1), 8, Boosting(rounds=20), np.random.default_rng(0))
    totals, credits = forest.totals(bins, 1)[:, 0], forest.credits(bins, 0)
    assert credits.sum(axis=1) == pytest.approx(totals - totals.mean(), abs=1e-6)
    assert np.abs(credits).mean(axis=0).argmin() == 2


@pytest.mark.parametrize(
    ("learner", "oracle"),
    [
        (Boosting(), HistGradientBoostingClassifier(max_iter=40, random_state=0)),
        (ExtraTrees(), ExtraTreesClassifier(random_state=0)),
    ],
)
@pytest.mark.parametrize("source", ["digits", "clusters"])
def test_trees_are_about_as_accurate_as_scikit_learns(learner, oracle, source):
    x, y = (
        load_digits(return_X_y=True)
        if source == "digits"
        else make_classification(1800, n_informative=6, random_state=0)
    )
    order = np.random.default_rng(0).permutation(len(y))
    x, y = x[order], y[order]
    scores, truth = held_out_scores(pl.DataFrame(x).with_columns(label=y), learner, 1200)
    assert (
        np.mean(scores.argmax(axis=1) == truth) > oracle.fit(x[:1200], y[:1200]).score(x[1200:], truth) - 0.02
    )


@pytest.mark.parametrize("learner", [Boosting(), ExtraTrees()])
def test_being_missing_can_side_with_either_end(learner):
    values = np.random.default_rng(0).normal(size=600)
    missing = np.arange(600) % 5 == 0
    frame = pl.DataFrame({"x": np.where(missing, np.nan, values), "label": missing | (values > 1)})
    scores, truth = held_out_scores(frame, learner, 400)
    assert np.mean(scores.argmax(axis=1) == truth) > 0.98


def test_a_crowded_category_does_not_carry_a_rows_own_label():
    random = np.random.default_rng(0)
    codes = [f"c{code}" for code in random.integers(0, 700, 2000)]
    data = dataset(
        pl.DataFrame({"code": codes, "label": random.integers(0, 2, 2000)}), kinds={"code": "category"}
    )
    _, bins = learn_binning(extract_training(data, Recipe(("categories",))), np.arange(2000), data.truth, 2)
    assert roc_auc_score(data.truth, bins[:, 0]) == pytest.approx(0.5, abs=0.05)


def test_bins_keep_order_and_tell_few_values_apart_beside_a_common_one():
    values = np.concatenate([np.zeros(1900), np.arange(1, 101)])
    data = dataset(pl.DataFrame({"x": values, "label": np.arange(2000) % 2}))
    _, bins = learn_binning(extract_training(data, Recipe(("numbers",))), np.arange(2000), data.truth, 2)
    assert np.array_equal(bins[:, 0], values + 1)


@pytest.mark.parametrize("classes", [2, 5])
def test_many_rows_at_once_score_exactly_as_each_alone(classes):
    random = np.random.default_rng(0)
    bins = random.integers(256, size=(3000, 6)).astype(np.uint8)
    labels = ((bins[:, 0] // 40 + bins[:, 1] // 90) % classes).astype(np.int32)
    member = fit_boosting(Boosting(rounds=20, growth=10), bins, labels, classes, random)
    alone = np.concatenate([member.scores(row[None], classes) for row in bins[:400]])
    assert (member.scores(bins, classes)[:400] == alone).all()
