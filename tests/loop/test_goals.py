"""Goals through `run`, `threshold` and `audit`."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import calibrated, patients, tickets
from sklearn import metrics as oracle

import nextmove
from nextmove.learners.ensemble import Trainer

GOALS = [
    ({"min_recall": 0.9}, "precision"),
    ({"min_precision": 0.6}, "recall"),
    ({"max_fpr": 0.02}, "recall"),
    ({"cost_fp": 1, "cost_fn": 5}, "cost"),
    ({"threshold": 0.3}, "f1"),
    ({}, "f1"),
]


def scored(count=2000, seed=0):
    truth, chances = calibrated(count, seed)
    return pl.DataFrame({"truth": np.where(truth, "sick", "well"), "p": chances[:, 1]})


@pytest.mark.parametrize(("goal", "headline"), GOALS)
def test_threshold_gives_what_a_run_with_that_goal_gives_and_trains_nothing(
    goal, headline, tmp_path, monkeypatch
):
    options = {"learner": "linear", "workspace": tmp_path / "w"}
    direct = nextmove.run(patients(2000), **goal, **options)
    nextmove.run(patients(2000), min_recall=0.5, **options)
    monkeypatch.delattr(Trainer, "fit")
    changed = nextmove.threshold(workspace=tmp_path / "w", **goal)
    takes_the_data = dict.fromkeys(("run", "report", "error_groups", "skipped", "learner_curves", "moves"))
    assert changed.to_dict() | takes_the_data == direct.to_dict() | takes_the_data
    assert changed.number == 3 and "takes the data" in changed.to_dict()["skipped"]["error_groups"]
    assert changed.to_dict()["metric"]["name"] == headline
    assert changed.held_out.equals(direct.held_out)
    assert (changed.folder / "model.nextmove").read_bytes() == (direct.folder / "model.nextmove").read_bytes()


@pytest.mark.parametrize(
    ("goal", "margin"),
    [
        ({"min_recall": 0.9}, lambda sick, flagged: flagged[sick].mean() - 0.9),
        ({"min_precision": 0.7}, lambda sick, flagged: sick[flagged].mean() - 0.7),
        ({"max_fpr": 0.05}, lambda sick, flagged: 0.05 - flagged[~sick].mean()),
    ],
)
def test_the_shipped_model_keeps_its_promise_on_fresh_rows(goal, margin):
    fresh = patients(30_000, seed=999)
    runs = [nextmove.run(patients(900, seed), learner="linear", workspace=None, **goal) for seed in range(30)]
    sick = (fresh["label"] == "sick").to_numpy()
    margins = np.array([margin(sick, result.model.predict(fresh) == "sick") for result in runs if result.met])
    assert len(margins) >= 28 and np.sum(margins < 0) <= 3
    assert margins.mean() < 0.12


def test_a_promise_states_its_price_or_the_rows_that_it_lacks(cli):
    patients(300).write_csv("train.csv")
    kept = cli("run", "train.csv", "--min-recall", 0.9, "--json").json
    assert kept["threshold"]["met"] and f"flags {kept['flagged']:.0%} of rows" in kept["threshold"]["message"]
    Path("train.csv").unlink()
    short = cli("threshold", "--max-fpr", 0.01, "--json").json
    assert not short["threshold"]["met"]
    assert short["threshold"]["more_rows"] == {"class": "well", "rows": 299 - short["class_rows"]["well"]}
    assert "Cannot promise at most 1% of 'well' flagged" in cli("threshold", "--max-fpr", 0.01).out


def test_a_useless_model_is_told_that_99_percent_precision_cannot_be_reached():
    result = nextmove.run(
        patients(600).with_columns(pl.col("label").shuffle(0)), min_precision=0.99, workspace=None
    )
    assert not result.met and "cannot be reached" in " ".join(str(result).split())


@pytest.mark.parametrize("frame", [patients, tickets])
def test_the_unsure_band_holds_its_share_and_most_mistakes(frame):
    result = nextmove.run(frame(1500), unsure=0.25, learner="linear", workspace=None)
    band, fresh = result.to_dict()["unsure"], frame(5000, seed=1)
    table = result.model.predictions(fresh).with_columns(wrong=pl.col("label") != fresh["label"])
    assert band["coverage"]["value"] == pytest.approx(0.75, abs=0.002)
    assert table["unsure"].mean() == pytest.approx(0.25, abs=0.06)
    assert table.filter(~pl.col("unsure"))["wrong"].mean() == pytest.approx(band["error"]["value"], abs=0.015)
    assert table.filter("wrong")["unsure"].mean() > 0.6


def test_prevalence_and_the_band_carry_over_to_a_new_goal(tmp_path):
    nextmove.run(patients(), prevalence=0.01, unsure=0.1, workspace=tmp_path / "w")
    result = nextmove.threshold(workspace=tmp_path / "w", min_recall=0.8).to_dict()
    assert (
        result["metric"]["value"]
        == result["precision_at_prevalence"]["value"]
        < result["precision"]["value"] / 2
    )
    assert (
        "unsure" in result
        and "unsure" not in nextmove.threshold(workspace=tmp_path / "w", unsure=0).to_dict()
    )


def test_audit_equals_scikit_learn(cli):
    frame = scored().with_columns(pl.col("p").round(2), ignored=pl.lit("01/02/2024"))
    frame.write_csv("scores.csv")
    result = cli(
        "audit", "scores.csv", "--label", "truth", "--score", "p", "--threshold", 0.25, "--json"
    ).json
    sick, scores = (frame["truth"] == "sick").to_numpy(), frame["p"].to_numpy()
    assert result["metric"]["value"] == pytest.approx(oracle.f1_score(sick, scores >= 0.25))
    assert result["average_precision"]["value"] == pytest.approx(oracle.average_precision_score(sick, scores))
    assert result["roc_auc"]["value"] == pytest.approx(oracle.roc_auc_score(sick, scores))
    assert result["calibration"]["brier"] == pytest.approx(oracle.brier_score_loss(sick, scores))
    assert [point["threshold"] for point in result["tradeoff"] if not point["chosen"]] == [
        0.1,
        0.3,
        0.5,
        0.7,
        0.9,
    ]
    for point in result["tradeoff"] + result["precision_recall"][::20]:
        assert point["precision"] == pytest.approx(oracle.precision_score(sick, scores >= point["threshold"]))
        assert point["recall"] == pytest.approx(oracle.recall_score(sick, scores >= point["threshold"]))
    assert not nextmove.runs()


def test_audit_tells_calibrated_from_overconfident_scores():
    honest, bold = (
        nextmove.audit(
            scored(20_000).with_columns(p=score), label="truth", score="p"
        ).details.reliability.error
        for score in (pl.col("p"), pl.col("p").sqrt())
    )
    assert honest < 0.01 and bold > 0.1


@pytest.mark.parametrize(("goal", "headline"), GOALS)
def test_audit_takes_every_goal_on_raw_scores(goal, headline):
    frame = scored().with_columns(p=(pl.col("p") / (1 - pl.col("p"))).log())
    result = nextmove.audit(frame, label="truth", score="p", **goal)
    assert result.met and result.to_dict()["metric"]["name"] == headline
    assert -4 < result.threshold < 3 and "calibration" not in result.to_dict()
    assert max(map(len, f"{result}\n{result.to_text(details=True)}".splitlines())) <= 80


def test_with_nothing_flagged_precision_is_undefined():
    result = nextmove.audit(scored(), label="truth", score="p", threshold=1)
    assert result.to_dict()["precision"] == {"value": None, "low": None, "high": None}
    assert "precision  undefined" in result.to_text(details=True)


def test_audit_names_a_reversed_score_and_counts_missing_ones():
    frame = scored().with_columns(p=pl.when(pl.int_range(pl.len()) >= 5).then(1 - pl.col("p")))
    result = nextmove.audit(frame, label="truth", score="p")
    assert result.rows == 1995 and "left out 5 rows" in str(result)
    assert result.findings[0].code == "reversed_score"


def test_audit_of_labels_gives_per_class_figures_and_confused_pairs():
    truth = ["cat"] * 30 + ["dog"] * 30 + ["fox"] * 30
    said = ["Cat "] * 30 + ["dog"] * 20 + ["fox"] * 38 + ["ant"] * 2
    result = nextmove.audit({"label": truth, "said": said}, predicted="said").to_dict()
    assert result["classes"] == ["ant", "cat", "dog", "fox"]
    assert result["metric"]["value"] == pytest.approx(
        oracle.f1_score(truth, [one.strip().lower() for one in said], average="macro")
    )
    assert result["confused_pairs"][0] == {"is": "dog", "said": "fox", "rows": 10}
    assert result["by_class"]["dog"]["recall"]["value"] == pytest.approx(2 / 3)


def test_groups_widen_an_audits_intervals():
    frame = scored(400).with_row_index("who")
    alone = nextmove.audit(frame, label="truth", score="p", threshold=0.3).metric
    grouped = nextmove.audit(
        pl.concat([frame] * 4), label="truth", score="p", threshold=0.3, group="who"
    ).metric
    assert grouped.low == pytest.approx(alone.low)


def test_evaluate_says_when_new_rows_refute_the_promise():
    model = nextmove.run(patients(1000), min_recall=0.9, workspace=None).model
    assert nextmove.evaluate(patients(2000, seed=1), model).met
    drifted = nextmove.evaluate(patients(2000, seed=1).with_columns(pl.col("dose").shuffle(0)), model)
    assert not drifted.met and drifted.findings[0].code == "broken_promise"
    assert "Promised" not in str(drifted)


def test_a_band_or_a_prevalence_alone_keeps_the_goal(cli):
    patients().write_csv("train.csv")
    promised = cli("run", "train.csv", "--min-recall", 0.9, "--json").json["threshold"]["value"]
    for flag in ("--unsure", "--prevalence"):
        assert cli("threshold", flag, 0.1, "--json").json["threshold"]["value"] == promised
    assert "goal is dropped" in cli("threshold").err


def test_added_rows_do_not_count_towards_a_promise():
    frame = pl.concat([patients().filter(label="well"), patients().filter(label="sick").head(12)])
    result = nextmove.run(frame, add=patients(2000, seed=1), min_recall=0.9, learner="linear", workspace=None)
    assert result.to_dict()["threshold"]["more_rows"] == {"class": "sick", "rows": 17}
    assert "rare_class" in [finding.code for finding in result.findings]


def test_infinite_scores_rank_at_the_ends(tmp_path):
    (tmp_path / "s.csv").write_text("label,s\n" + "a,inf\nb,-Infinity\nb,0.5\na,2\nb,-1\n" * 4)
    for source in (tmp_path / "s.csv", {"label": list("abbab") * 4, "s": [np.inf, -np.inf, 0.5, 2, -1] * 4}):
        result = nextmove.audit(source, score="s")
        assert (result.rows, result.metric.value) == (20, 1)


@pytest.mark.parametrize("name", ["held-out.parquet", "grounds.zip", "model.nextmove", "run.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:90])])
def test_threshold_names_a_damaged_file(tmp_path, name, damage):
    damage(nextmove.run(patients(100), learner="linear", workspace=tmp_path / "w").folder / name)
    with pytest.raises(nextmove.InputError, match=f"{name} is (damaged|missing)"):
        nextmove.threshold(workspace=tmp_path / "w")
