import numpy as np
import polars as pl
import pytest
from samples import calibrated, patients, predictions
from sklearn.metrics import accuracy_score
from sklearn.tree import DecisionTreeClassifier

import nextmove
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.judgement import judge
from nextmove.metrics.paired import paired_gain

RANDOM = np.random.default_rng(0)
INPUTS, NOISE, WIDE = (
    RANDOM.normal(size=(4000, 6)),
    RANDOM.logistic(size=4000),
    RANDOM.normal(size=(400, 150)),
)
SLOPE, CROSSED = INPUTS[:, :4].sum(axis=1), INPUTS[:, 0] * INPUTS[:, 1]


def run(inputs, labels, **options):
    return nextmove.run(pl.DataFrame(inputs).with_columns(label=labels), **({"workspace": None} | options))


def test_weak_inputs_are_high_bias_and_more_rows_a_waste():
    result = run(INPUTS, SLOPE / 3 + NOISE > 0, target=0.9)
    assert result.verdict == "high_bias" and "do not seem to hold enough" in result.details.verdict.message
    assert result.to_dict()["rows_for_target"]["low"] is None


def test_where_people_do_better_the_inputs_are_not_blamed():
    result = run(INPUTS, SLOPE / 3 + NOISE > 0, human_level=0.95)
    assert result.verdict == "high_bias" and "what people see" in result.details.verdict.message


def test_a_learner_that_is_too_simple_is_high_bias_without_a_target():
    result = run(INPUTS, 9 * CROSSED + NOISE > 0, learner="linear")
    curves = {one["learner"]: one["values"] for one in result.to_dict()["learner_curves"]["curves"]}
    assert result.verdict == "high_bias" and curves["boosting"][-1] > curves["linear"][-1] + 0.1
    assert "a linear, b boosting, c extra-trees" in " ".join(result.to_text(details=True).split())


def test_many_columns_and_few_rows_are_high_variance():
    result = run(WIDE, WIDE.sum(axis=1) > 0, target=0.9)
    assert result.verdict == "high_variance" and [step.factor for step in result.forecasts] == [2, 4]


def test_a_steep_curve_under_a_target_that_it_cannot_reach_is_both():
    inputs = np.random.default_rng(1).normal(size=(1500, 400))
    assert (
        run(
            inputs, inputs.sum(axis=1) / 6 + NOISE[:1500] > 0, target=1, learner="linear", metric="accuracy"
        ).verdict
        == "both"
    )


@pytest.mark.parametrize(("depth", "verdict"), [(1, "high_bias"), (None, "high_variance")])
def test_your_own_estimator_gets_the_whole_diagnosis(depth, verdict):
    result = run(INPUTS, SLOPE + NOISE > 0, estimator=DecisionTreeClassifier(max_depth=depth, random_state=0))
    fields = result.to_dict()
    assert result.verdict == verdict and fields["learner_curves"]["curves"][0]["learner"] == "yours"
    assert result.error_groups and "error_groups" not in fields["skipped"]


def test_rivals_of_your_estimator_do_not_read_a_leak():
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(make_column_transformer(("passthrough", ["dose"])), LogisticRegression())
    rows = patients(600).with_columns(after=pl.col("label") == "sick")
    curves = nextmove.run(rows, estimator=pipeline, workspace=None).details.facts.comparison.curves
    assert len(curves) == 4 and max(curve.figures[-1] for curve in curves) < 0.9


def test_a_target_is_met_only_by_the_whole_interval_and_carries_over(tmp_path):
    first = run(INPUTS, 2 * SLOPE + NOISE > 0, target=0.8, workspace=tmp_path)
    assert first.verdict == "good_enough"
    assert nextmove.threshold(workspace=tmp_path, unsure=0.1).verdict == "good_enough"
    assert nextmove.threshold(workspace=tmp_path, target=first.metric.value - 0.001).verdict == "unclear"
    promised = nextmove.threshold(workspace=tmp_path, min_recall=0.9)
    assert promised.to_dict()["target"] is None and promised.suspect_labels.equals(first.suspect_labels)
    assert nextmove.threshold(workspace=tmp_path, target=0.5).to_dict()["metric"]["name"] == "precision"


def test_for_a_cost_a_lower_figure_meets_the_target():
    costly = {"cost_fp": 10, "cost_fn": 50}
    low, high = (run(INPUTS, SLOPE / 3 + NOISE > 0, target=cost, **costly) for cost in (0.5, 20))
    assert (low.verdict, high.verdict) == ("high_bias", "good_enough")


def test_an_audit_can_only_be_good_enough_or_unclear():
    truth, chances = calibrated(3000)
    rows = pl.DataFrame({"label": truth, "p": chances[:, 1]})
    verdicts = [nextmove.audit(rows, score="p", target=target).verdict for target in (0.3, 0.95, None)]
    assert verdicts == ["good_enough", "unclear", "unclear"]


def test_a_tiny_run_goes_on_and_says_what_each_diagnostic_lacks():
    fields = nextmove.run(patients(24), workspace=None).to_dict()
    assert fields["verdict"] == "unclear" and fields["metric"]["value"] is not None
    assert set(fields["skipped"]) == {"forecasts", "error_groups", "suspect_labels"}
    assert fields["forecasts"] == fields["error_groups"] == fields["suspect_labels"] == []


@pytest.mark.parametrize(
    "name",
    [
        "diagnose.diagnosis.find_forecast",
        "diagnose.diagnosis.find_verdict",
        "diagnose.groups.groups.search",
        "loop.diagnosing.suspect_labels",
        "diagnose.rivals.calibrate",
    ],
)
def test_a_diagnostic_that_crashes_is_not_swallowed(monkeypatch, name):
    monkeypatch.setattr(f"nextmove.{name}", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        nextmove.run(patients(), workspace=None)


@pytest.mark.parametrize("flags", [("--target", "90"), ("--human-level", "-1"), ("--target", "nan")])
def test_a_reference_off_the_scale_is_refused_before_reading(cli, flags):
    finished = cli("run", "absent.csv", *flags)
    assert finished.code == 2 and flags[0] in finished.err


def test_a_paired_gain_is_the_difference_and_its_interval_covers_zero_between_equals():
    goal, covered = Goal(Metric.ACCURACY, 1), 0
    for seed in range(40):
        truth, chances = calibrated(1500, seed)
        blurs = np.random.default_rng(seed + 99).uniform(0.5, 1.5, (2, 1500, 1))
        before, after = (predictions(truth, chances * blur) for blur in blurs)
        gain = paired_gain(goal, before, after)
        scores = [accuracy_score(truth, judge(goal, one).predicted) for one in (before, after)]
        assert gain.value == pytest.approx(scores[1] - scores[0])
        covered += gain.low <= 0 <= gain.high
    assert covered >= 34


@pytest.mark.parametrize("target", [None, 0.8])
def test_a_model_that_is_learning_beneath_the_floor_of_f1_is_not_told_that_rows_are_wasted(target):
    random = np.random.default_rng(0)
    words = random.integers(0, 5000, (2000, 12))
    texts = [" ".join(f"w{word}" for word in own) for own in words]
    rows = pl.DataFrame({"text": texts, "label": random.normal(size=5000)[words].sum(axis=1) > 0})
    result = nextmove.run(rows, target=target, workspace=None)
    assert result.verdict == "high_variance" and "out of reach" not in result.to_text(details=True)


def test_a_curve_that_takes_off_late_is_high_variance():
    places = np.random.default_rng(0).random((2400, 2))
    assert run(places, (places * 8).astype(int).sum(axis=1) % 2 == 0).verdict == "high_variance"


def test_nothing_is_good_enough_beside_an_unmet_goal_or_a_failed_test():
    labels = 2 * SLOPE + NOISE > 0
    assert run(INPUTS[:300], labels[:300], max_fpr=0.001, target=0.05).verdict == "unclear"
    drifted = pl.DataFrame(INPUTS[:600]).with_columns(label=labels[600:1200])
    result = run(INPUTS[600:], labels[600:], test=drifted, target=0.8)
    assert result.verdict == "unclear" and "test rows" in result.details.verdict.message


def test_a_harsh_goal_is_not_blamed_on_the_inputs_and_many_slips_are_named():
    assert "hold enough" not in run(INPUTS, 2 * SLOPE + NOISE > 0, threshold=0).details.verdict.message
    flipped = (SLOPE > 0) ^ (NOISE > 2)
    assert "check the labels" in run(INPUTS, flipped, target=0.97).details.verdict.message


def test_labels_are_checked_by_a_learner_that_can_and_never_on_noise():
    flipped = (CROSSED > 0) ^ (NOISE > 3)
    assert 100 < run(INPUTS, flipped, learner="linear").details.facts.suspects.wrong.value < 300
    assert "suspect_labels" in run(INPUTS[:1500], NOISE[:1500] > 2.6).to_dict()["skipped"]
