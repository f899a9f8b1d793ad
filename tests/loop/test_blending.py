"""Learners of the latest rows, and when `retrain` blends them in."""

import shutil

import numpy as np
import polars as pl
import pytest
from samples import patients

import nextmove
from nextmove.base.workers import IN_PLACE
from nextmove.data.read import ReadOptions, read_training
from nextmove.recipe.forms import from_plain, to_plain
from nextmove.recipe.recipe import Boosting, ExtraTrees, Kernel, Linear, NaiveBayes, Recipe
from nextmove.trials.methods import recipe_method

COLUMNS = 25


def readings(count, seed, tilt=0.0):
    """Most of the rule holds, and takes many rows to learn. The `tilt` is what drifts."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, COLUMNS)).round(2)
    level = values[:, 1:].sum(axis=1) / COLUMNS**0.5 + tilt * values[:, 0] + random.normal(0, 0.3, count)
    return pl.DataFrame(values).with_columns(label=pl.Series(np.where(level > 0, "high", "low")))


def accuracy(run, tilt):
    rows = readings(4000, 9, tilt)
    return np.mean(run.model.predict(rows) == rows["label"].to_numpy())


def windows(run):
    return [learner.latest for learner in run.model.parts.recipe.learners if learner.latest]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A workspace whose live run is the first to have met the drift. Added rows are from before it."""
    folder = tmp_path_factory.mktemp("first")
    readings(3000, 0).write_csv(folder / "old.csv")
    readings(600, 3).write_csv(folder / "added.csv")
    place = {"workspace": folder / "w"}
    nextmove.run(
        folder / "old.csv",
        add=folder / "added.csv",
        recipe=Recipe(learners=(Linear(),)),
        metric="accuracy",
        **place,
    )
    nextmove.promote(**place)
    nextmove.learn(readings(2000, 1, 0.6), **place)
    runs = (
        nextmove.retrain(keep_all=True, **place),
        nextmove.retrain(recent=500, **place),
        nextmove.retrain(**place),
    )
    assert nextmove.promote(**place).promoted
    return folder / "w", runs


@pytest.fixture
def work(first, tmp_path):
    return shutil.copytree(first[0], tmp_path / "nextmove-work")


def test_after_partial_drift_a_blend_beats_all_the_rows_and_the_latest(first):
    even, short, blend = first[1]
    assert windows(blend) == [500] and blend.rows == even.rows
    assert accuracy(blend, 0.6) > max(accuracy(even, 0.6), accuracy(short, 0.6)) + 0.01


def test_a_move_keeps_the_blend_and_its_folds(first, work):
    moved = nextmove.apply("stronger-regularisation", workspace=work)
    assert windows(moved) == [500] and len(moved.held_out) == len(first[1][-1].held_out)


def test_a_blend_follows_the_old_rule_back(work, cli):
    nextmove.learn(readings(3000, 2), workspace=work)
    back, even = nextmove.retrain(workspace=work), nextmove.retrain(keep_all=True, workspace=work)
    assert windows(back) == [500] and accuracy(back, 0) > accuracy(even, 0) - 0.01
    assert "blended" in cli("retrain").err


@pytest.mark.parametrize("how", [{"keep_all": True}, {"recent": 700}])
def test_a_blend_can_be_left(work, how):
    plain = nextmove.retrain(workspace=work, **how)
    assert not windows(plain) and len(plain.held_out) == plain.rows - 600


def test_a_blend_is_left_where_blocks_of_feedback_have_one_class(work):
    nextmove.learn(readings(4000, 2, 0.6).sort("label"), workspace=work)
    assert not windows(nextmove.retrain(workspace=work))


@pytest.mark.parametrize("kind", [Linear, Boosting, ExtraTrees, Kernel])
def test_a_learner_of_the_latest_rows_knows_nothing_of_the_older(kind):
    new = patients(400, 1)
    opposite = patients(1000).with_columns(pl.col("label").replace({"sick": "well", "well": "sick"}))
    data, fresh = read_training(pl.concat([opposite, new]), ReadOptions("label")), np.arange(1000, 1100)
    recipe = from_plain(to_plain(Recipe(learners=(kind(), kind(latest=300), kind(latest=5000)), balance=1)))
    method = recipe_method(data, recipe, 0, IN_PLACE)
    scores = method.start()(np.setdiff1d(np.arange(1400), fresh)[::-1])(fresh)
    of_all, of_latest, of_more_than_all = (scores.argmax(axis=2) == data.truth[fresh]).mean(axis=1)
    assert max(of_all, of_more_than_all) < 0.5 < 0.7 < of_latest


def test_a_window_of_texts_may_lack_a_class():
    rows = pl.DataFrame(
        {
            "text": [
                f"{words} number {at}"
                for words in ("win a cash prize", "see you at lunch")
                for at in range(60)
            ],
            "label": ["spam"] * 60 + ["ham"] * 60,
        }
    )
    recipe = Recipe(learners=(Linear(), Linear(latest=20), NaiveBayes(latest=20)))
    model = nextmove.run(rows, recipe=recipe, workspace=None).model
    assert list(model.predict(rows)) == rows["label"].to_list()


def test_a_few_reported_mistakes_do_not_undo_a_blend(work):
    nextmove.retrain(workspace=work)
    nextmove.promote(force=True, workspace=work)
    rows = readings(600, 5, 0.6)
    said = nextmove.load(work / "runs/5/model.nextmove").predict(rows)
    nextmove.learn(rows.filter(said != rows["label"].to_numpy()).head(50), workspace=work)
    assert windows(nextmove.retrain(workspace=work))


def test_a_blend_gets_no_forecast_from_a_curve_that_only_shows_age(first):
    blend = first[1][-1].to_dict()
    assert "more-data" not in [move["id"] for move in blend["moves"]]
    assert "4×" not in first[1][-1].to_text()


def test_a_leak_that_only_the_latest_rows_have_is_found(tmp_path):
    def with_outcome(rows, known):
        is_high = pl.col("label") == "high"
        return rows.with_columns(outcome=(is_high if known else is_high.shuffle(0)).cast(pl.Int8))

    with_outcome(readings(6000, 0), False).write_csv(tmp_path / "old.csv")
    place = {"workspace": tmp_path / "w"}
    nextmove.run(tmp_path / "old.csv", learner="linear", label="label", **place)
    nextmove.promote(**place)
    nextmove.learn(with_outcome(readings(2000, 1), True), **place)
    assert nextmove.retrain(**place).model.parts.leaks == ("outcome",)
    assert not nextmove.promote(**place).promoted
