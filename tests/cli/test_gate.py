"""`evaluate` as a step of a CI job."""

import json
from pathlib import Path

import polars as pl
import pytest
from samples import patients, tickets, write_shapes

import nextmove


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    goals = {
        "plain": {},
        "promise": {"min_recall": 0.8, "target": 0.4},
        "costs": {"cost_fp": 1, "cost_fn": 20},
        "rare": {"prevalence": 0.001},
    }
    for name, goal in goals.items():
        nextmove.run(patients(), learner="linear", workspace=None, **goal).model.save(folder / name)
    nextmove.run(tickets(), learner="linear", workspace=None).model.save(folder / "teams")
    return folder


@pytest.fixture
def gate(cli, models):
    """Gives the exit status, and whether each check passed."""

    def call(model, *flags, rows=None):
        (patients(300, seed=1) if rows is None else rows).write_csv("new.csv")
        done = cli("evaluate", "new.csv", "--model", models / model, "--json", *flags)
        verdict = json.loads(done.out)["gate"]
        assert verdict["passed"] == (done.code == 0)
        return done.code, {check["name"]: check["passed"] for check in verdict["checks"]}

    return call


@pytest.mark.parametrize(
    ("name", "field", "harder"),
    [
        ("min_recall", "recall", 1e-6),
        ("min_precision", "precision", 1e-6),
        ("max_fpr", "false_positive_rate", -1e-6),
        ("target", "metric", 1e-6),
    ],
)
def test_a_bar_passes_at_the_figure_and_fails_just_past_it(gate, models, name, field, harder):
    result = nextmove.evaluate(patients(300, seed=1), models / "plain")
    assert result.gate is None and "gate" not in result.to_dict()
    flag, value = "--" + name.replace("_", "-"), result.to_dict()[field]["value"]
    assert gate("plain", flag, value) == (0, {name: True})
    assert gate("plain", flag, value + harder) == (1, {name: False})


def test_bars_combine_and_leave_the_threshold_alone(cli, gate, models):
    flags = ["--min-recall", 0.5, "--max-fpr", 0]
    assert gate("plain", *flags) == (1, {"min_recall": True, "max_fpr": False})
    plain, gated = (cli("evaluate", "new.csv", "--model", models / "plain", *own) for own in ([], flags))
    assert (plain.code, gated.code) == (0, 1) and gated.out.startswith(plain.out)
    assert "passed  recall is 0." in gated.out and "FAILED  the false-positive rate is 0." in gated.out
    result = nextmove.evaluate("new.csv", models / "plain", min_recall=0.5, max_fpr=0)
    assert not result.gate.passed and result.gate.checks[0].found == result.recall


def test_the_stored_goal_is_the_promise_and_the_target_in_its_own_metric(gate, models):
    plenty = patients(3000, seed=1)
    assert gate("promise", "--stored-goal", rows=plenty) == (0, {"min_recall": True, "target": True})
    shuffled = patients(300, seed=1).with_columns(pl.col("label").shuffle(0))
    assert gate("promise", "--stored-goal", rows=shuffled) == (1, {"min_recall": False, "target": False})
    result = nextmove.evaluate(shuffled, models / "promise", stored_goal=True, metric="accuracy")
    assert result.gate.checks[1].found.value == result.precision.value


def test_a_miss_within_the_interval_fails_and_says_that_it_may_be_luck(models):
    rows = patients(300, seed=1)
    recall = nextmove.evaluate(rows, models / "plain").recall
    for level, may_be_luck in (((recall.value + recall.high) / 2, True), (1, False)):
        (check,) = nextmove.evaluate(rows, models / "plain", min_recall=level).gate.checks
        assert not check.passed and ("luck" in check.message) == may_be_luck


def test_a_cost_is_a_ceiling_and_precision_is_that_in_use(gate):
    assert (gate("costs", "--target", 5)[0], gate("costs", "--target", 0.01)[0]) == (0, 1)
    assert (gate("plain", "--min-precision", 0.5)[0], gate("rare", "--min-precision", 0.5)[0]) == (0, 1)


@pytest.mark.parametrize(
    ("only", "flag", "level"),
    [("well", "--min-recall", 0), ("sick", "--max-fpr", 1), ("sick", "--min-precision", 0.5)],
)
def test_a_figure_that_the_rows_cannot_measure_fails(gate, only, flag, level):
    assert gate("plain", flag, level, rows=patients(seed=1).filter(label=only))[0] == 1


def test_an_unreadable_cell_fails_and_an_empty_one_does_not(gate):
    rows = patients(300, seed=1).with_columns(pl.col("dose").cast(pl.String))
    for cell, expected in ((None, (0, {"target": True})), ("oops", (1, {"target": True, "readable": False}))):
        rows[0, "dose"] = cell
        assert gate("plain", "--target", 0.5, rows=rows) == expected


def test_an_unreadable_file_fails_and_a_stray_one_does_not(cli):
    nextmove.run(write_shapes(Path("shapes")), learner="linear")
    Path("shapes/.DS_Store").write_text("stray")
    assert cli("evaluate", "shapes", "--target", 0.5).code == 0
    Path("shapes/ring/0.png").write_text("broken")
    done = cli("evaluate", "shapes", "--target", 0.5)
    assert done.code == 1 and "FAILED  1 row could not be read" in done.out and "ring/0.png" in done.err


@pytest.mark.parametrize(
    ("model", "flags", "hint"),
    [
        ("plain", ["--stored-goal"], "nothing to check"),
        ("plain", ["--min-recall", "90"], "from 0 to 1"),
        ("plain", ["--target", "nan"], "from 0 to 1"),
        ("teams", ["--max-fpr", "0.1"], "needs two classes"),
    ],
)
def test_a_bar_that_makes_no_sense_is_bad_input(cli, models, model, flags, hint):
    done = cli("evaluate", "not-yet-read.csv", "--model", models / model, *flags)
    assert done.code == 2 and hint in done.err
