"""Workspaces and models stored by a release open, whole, in every later build. Never regenerate them."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import patients

import nextmove


@pytest.fixture(params=["format-1"])
def released(request, tmp_path):
    folder = Path(__file__).parent / request.param
    return shutil.copytree(folder / "workspace", tmp_path / "w"), json.loads(
        (folder / "expected.json").read_bytes()
    )


def test_every_model_gives_the_scores_that_it_gave(released, tmp_path):
    workspace, expected = released
    for run in expected:
        nextmove.export(tmp_path / "exported", workspace=workspace, run=run["run"])
        for path in (workspace / f"runs/{run['run']}/model.nextmove", tmp_path / "exported"):
            said, before = nextmove.load(path).predictions(run["rows"]), pl.DataFrame(run["said"])
            assert_frame_equal(said[before.columns], before, check_dtypes=False, rel_tol=1e-6)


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
