"""When `retrain` leaves old rows out by itself, and when it must not."""

import shutil

import numpy as np
import polars as pl
import pytest
from samples import patients
from sklearn.metrics import f1_score

import nextmove

OLD = 4000


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    patients(OLD).write_csv(folder / "patients.csv")
    nextmove.run(folder / "patients.csv", workspace=folder / "w", learner="linear")
    nextmove.promote(workspace=folder / "w")
    return folder


@pytest.fixture
def work(first, tmp_path):
    return shutil.copytree(first / "w", tmp_path / "nextmove-work")


def drifted(count, seed):
    return patients(count, seed).with_columns(pl.col("dose") + 1.5)


def score(model, rows):
    return f1_score(rows["label"], model.predict(rows), pos_label="sick")


def is_plain(run):
    return run.rows > OLD and len(run.model.parts.recipe.learners) == 1


def live(work):
    return nextmove.load(work / "runs/1/model.nextmove")


def test_rows_that_have_become_wrong_are_left_out_unless_all_are_asked_for(work, cli):
    nextmove.learn(drifted(1200, 1), workspace=work)
    everything, chosen = nextmove.retrain(keep_all=True, workspace=work), nextmove.retrain(workspace=work)
    fresh, undrifted = drifted(5000, 9), score(live(work), patients(5000, 9))
    assert chosen.to_dict()["validation"]["method"] == "time"
    assert chosen.rows <= 1000 < OLD < everything.rows
    assert score(everything.model, fresh) < undrifted - 0.1 < undrifted - 0.03 < score(chosen.model, fresh)
    assert nextmove.apply("stronger-regularisation", workspace=work).rows == chosen.rows
    assert "--keep-all" in cli("retrain").err
    assert cli("retrain", "--keep-all", "--recent", "500").code == 2


@pytest.mark.parametrize("seed", range(1, 4))
def test_without_drift_every_row_stays(work, seed):
    nextmove.learn(patients(1200, seed), workspace=work)
    assert is_plain(nextmove.retrain(workspace=work))


@pytest.mark.parametrize("picked", ["mistakes", "some mistakes", "class shares", "one class after the other"])
def test_how_feedback_was_picked_is_not_taken_for_drift(work, picked):
    rows = patients(12_000, 1)
    mistakes = rows.filter(live(work).predict(rows) != rows["label"].to_numpy())
    sick, well = (rows.filter(label=name) for name in ("sick", "well"))
    feedback = {
        "mistakes": mistakes,
        "some mistakes": pl.concat([mistakes.tail(200), rows.head(1000)]).sample(1200, shuffle=True, seed=0),
        "class shares": pl.concat([sick.head(1000), well.head(250)]).sample(1250, shuffle=True, seed=0),
        "one class after the other": pl.concat([well.head(600), sick.head(600)]),
    }[picked]
    nextmove.learn(feedback, workspace=work)
    assert is_plain(nextmove.retrain(workspace=work))


def test_enough_rows_stay_for_the_goal_to_be_promised(work):
    assert nextmove.threshold(workspace=work, max_fpr=0.005).met
    nextmove.promote(force=True, workspace=work)
    nextmove.learn(drifted(1200, 1), workspace=work)
    assert nextmove.retrain(workspace=work).met


def test_the_latest_rows_go_by_time_and_added_rows_stay(tmp_path):
    place = {"workspace": tmp_path / "w"}
    patients(OLD).with_columns(day=np.arange(OLD)[::-1]).write_csv(tmp_path / "old.csv")
    drifted(40, 2).with_columns(day=0).write_csv(tmp_path / "added.csv")
    nextmove.run(tmp_path / "old.csv", add=tmp_path / "added.csv", time="day", learner="linear", **place)
    nextmove.learn(drifted(1200, 1), **place)
    candidate = nextmove.retrain(**place)
    assert candidate.rows in (540, 1040)
    assert score(candidate.model, drifted(5000, 9)) > score(live(tmp_path / "w"), patients(5000, 9)) - 0.05
