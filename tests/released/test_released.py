"""Workspaces and models stored by a release open, whole, in every later build. Never regenerate them."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from released.make import with_scripts
from samples import patients, tickets

import nextmove
from nextmove.workspace.live import promoted
from nextmove.workspace.workspace import Workspace


@pytest.fixture(params=["format-1", "format-2", "format-3"])
def released(request, tmp_path, monkeypatch):
    folder = Path(__file__).parent / request.param
    # Images to score are named from there.
    monkeypatch.chdir(folder)
    return shutil.copytree(folder / "workspace", tmp_path / "w"), json.loads(
        (folder / "expected.json").read_bytes()
    )


def tolerance(run):
    """Image features go through BLAS and Pillow, whose rounding differs between machines."""
    return {"abs_tol": 1e-3} if str(run["rows"][0]).endswith(".png") else {"rel_tol": 1e-6}


def test_every_model_gives_the_scores_that_it_gave(released, tmp_path):
    workspace, expected = released
    for run in expected:
        nextmove.export(tmp_path / "exported", workspace=workspace, run=run["run"])
        for path in (workspace / f"runs/{run['run']}/model.nextmove", tmp_path / "exported"):
            said, before = nextmove.load(path).predictions(run["rows"]), pl.DataFrame(run["said"])
            assert_frame_equal(said[before.columns], before, check_dtypes=False, **tolerance(run))


def test_the_history_is_whole_and_the_workspace_goes_on(released):
    workspace, expected = released
    history = nextmove.runs(workspace)
    assert [(run["run"], run["metric"]["value"]) for run in history] == [
        (run["run"], run["metric"]) for run in expected
    ]
    changed = nextmove.threshold(workspace=workspace, run=4, min_recall=0.8)
    assert changed.met and changed.to_dict()["unsettled_leaks"] == ["after"]
    assert (
        nextmove.run(patients(), recipe=workspace / "runs/4/recipe.toml", workspace=workspace).number
        == len(expected) + 2
    )


@pytest.mark.parametrize("released", ["format-2", "format-3"], indirect=True)
def test_notes_feedback_and_promotions_still_find_their_rows(released):
    workspace, _ = released
    notes = nextmove.notes(workspace)
    assert notes["categories"].to_list() == ["Žluťoučký", None]
    learned = nextmove.learn(with_scripts(tickets(12, 2, 2)), workspace=workspace)
    assert (learned.new, learned.repeated) == (0, 12)
    candidate = nextmove.retrain(data=with_scripts(tickets(60, 0, 2)), workspace=workspace)
    assert 60 < candidate.rows <= 72
    assert [(own["name"], own["scored"]) for own in candidate.to_dict()["categories"]] == [("Žluťoučký", 1)]
    assert candidate.held_out.filter(id=notes[1, "id"])["truth"].item() == notes[1, "corrected"]
    assert promoted(Workspace(workspace)) == [1, 2]
