import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from samples import messages, patients, tickets
from scipy.stats import binom
from sklearn.metrics import f1_score

import nextmove
from nextmove.data import limits
from nextmove.data.read import stream_inputs
from nextmove.loop.monitor import monitor
from nextmove.loop.promote import promote
from nextmove.monitoring.shifts import Sieve
from nextmove.monitoring.summary import Summary, summarise
from nextmove.workspace import traffic
from nextmove.workspace.workspace import Workspace

DOSE, HEIGHT = pl.col("dose"), pl.col("height")


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("ward") / "w"
    return workspace, nextmove.run(patients(4000), workspace=workspace, learner="linear").model


def alarms(model, rows, **options):
    return [(alarm.kind, alarm.column) for alarm in monitor(rows, model, **options).alarms]


def summary_of(model, rows):
    scored = model.score(next(stream_inputs(rows, model.parts.schema)))
    return summarise(model.parts, scored.data, scored.probabilities, scored.predicted)


@pytest.mark.parametrize(("rows", "looks"), [(100, 100), (3000, 5), (100_000, 1)])
def test_undrifted_batches_raise_no_alarm_however_large_and_however_often(ward, rows, looks):
    assert not any(alarms(ward[1], patients(rows, seed)) for seed in range(1, looks + 1))


@pytest.mark.parametrize("share", [0.002, 0.05, 0.5])
@pytest.mark.parametrize(("old", "new"), [(30, 30), (300, 20), (60, 400)])
def test_the_exact_chance_of_a_false_alarm_is_within_its_bound(share, old, new):
    sieve, chance = Sieve(1, 1, 1.0), 0.0
    before, after = binom.pmf(np.arange(old + 1), old, share), binom.pmf(np.arange(new + 1), new, share)
    for one, other in np.argwhere(np.outer(before, after) > 1e-7):
        chance += before[one] * after[other] * bool(sieve.largest((one, old), (other, new), smallest=0))
    assert chance <= 0.05


def test_a_shift_must_be_both_real_and_large(ward):
    assert alarms(ward[1], patients(200_000, 1).with_columns(DOSE + 0.02).drop("label")) == []
    for seed in range(1, 11):
        assert alarms(ward[1], patients(200, seed).with_columns(HEIGHT + 10)) == [("feature", "height")]


def test_alarms_are_ranked_by_their_effect_on_the_model_and_count_rightly(ward):
    rows = patients(1000, 1).drop("label").with_columns(DOSE + 0.8, HEIGHT + 30)
    found = monitor(rows, ward[1]).alarms
    assert {alarm.kind for alarm in found} == {"feature", "score", "class_share"}
    dose, height = (alarm for alarm in found if alarm.kind == "feature")
    assert (dose.column, height.column) == ("dose", "height") and dose.effect > 5 * height.effect
    mark = float(dose.message.split("above ")[1].split(",")[0])
    assert dose.after == pytest.approx((rows["dose"] > mark).mean(), abs=0.002)
    assert dose.before == pytest.approx((patients(4000)["dose"] > mark).mean(), abs=0.002)


@pytest.mark.parametrize(
    ("change", "kind", "column", "words"),
    [
        (lambda rows: rows.drop("height"), "schema", "height", "500 rows came without"),
        (
            lambda rows: rows.with_columns(height=pl.when(DOSE > 1).then(pl.lit("tall")).otherwise(HEIGHT)),
            "schema",
            None,
            "could not be read",
        ),
        (
            lambda rows: rows.with_columns(height=pl.when(DOSE > 0).then(HEIGHT)),
            "missing",
            "height",
            "no value",
        ),
        (
            lambda rows: rows.with_columns(
                ward=pl.when(HEIGHT > 185).then(pl.lit("annex")).otherwise("ward")
            ),
            "new_category",
            "ward",
            "'annex'",
        ),
        (
            lambda rows: rows.with_columns(pl.col("ward").replace("west", "north")),
            "feature",
            "ward",
            "'ward' = ",
        ),
        (lambda rows: rows.with_columns(pl.col("label").shuffle(0)), "performance", None, "wrong label"),
    ],
)
def test_each_kind_of_change_is_named(ward, change, kind, column, words):
    found = monitor(change(patients(500, 1)), ward[1]).alarms
    assert any((one.kind, one.column) == (kind, column) and words in one.message for one in found)
    assert {one.column for one in found} <= {None, column, "dose"}


@pytest.mark.parametrize(
    ("values", "later", "words"),
    [
        ([0, 1, 2], -1, "0% of rows have 'x' of at least 0, against 100%"),
        ([7, 8, 9], -1, "0% of rows have 'x' of at least 7, against 100%"),
        ([-2, -1, 0], 1, "100% of rows have 'x' above 0, against 0%"),
        ([2023, 2023, 2023, 2024], 2024, "'x' above 2023.5,"),
        ([100_000, 100_000, 100_000, 300_000], 300_000, "'x' above 200000,"),
    ],
)
def test_an_alarm_states_its_mark_truly(values, later, words):
    frame = patients(240).with_columns(x=np.resize(values, 240))
    model = nextmove.run(frame, workspace=None, learner="linear", types={"x": "number"}).model
    found = monitor(frame.with_columns(x=later), model).alarms
    assert words in next(alarm.message for alarm in found if alarm.column == "x")


def test_new_words_are_named_and_later_times_are_no_drift():
    model = nextmove.run(tickets(900), workspace=None, learner="linear").model
    later = tickets(600, 1).with_columns(pl.col("opened") + pl.duration(days=900))
    assert ("feature", "opened") not in alarms(model, later) and alarms(model, tickets(600, 1)) == []
    found = monitor(later.with_columns(pl.col("text") + " blockchain"), model).alarms
    assert any(one.kind == "new_words" and "'blockchain'" in one.message for one in found)


def test_darker_images_are_noticed(tmp_path):
    def images(name, shade, count):
        random = np.random.default_rng(count)
        for at in range(count):
            pixels = random.normal(shade, 20, (8, 8)) + 60 * (at % 2) * np.eye(8)
            (folder := tmp_path / name / "ab"[at % 2]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{at}.png")
        return tmp_path / name

    model = nextmove.run(images("training", 120, 100), workspace=None, learner="linear").model
    same = monitor(images("same", 120, 101), model).to_dict()
    assert same["alarms"] == [] and same["labelled"] == 101
    assert any("brightness" in one.message for one in monitor(images("dark", 70, 102), model).alarms)


def test_the_estimate_follows_a_change_of_inputs_and_only_labels_show_a_change_of_meaning(ward):
    model, rows = ward[1], patients(20_000, 1)
    covered = []
    for part in (*rows.filter(DOSE.abs() < 0.6).iter_slices(500), *rows.filter(DOSE > 1).iter_slices(300)):
        now = monitor(part, model).details.now
        true = f1_score(part["label"], model.predict(part), pos_label="sick")
        assert now.measured.value == pytest.approx(true)
        covered.append(now.estimated.low < true < now.estimated.high)
    assert sum(covered) >= binom.ppf(0.01, len(covered), 0.95)
    blind = monitor(rows.drop("label"), model)
    assert blind.details.now.measured is None and "cannot see" in " ".join(str(blind).split())


def test_the_reference_follows_a_later_threshold(ward, tmp_path):
    workspace = shutil.copytree(ward[0], tmp_path / "w")
    nextmove.threshold(workspace=workspace, threshold=0.02)
    result = monitor(patients(3000, 1), workspace=workspace)
    assert result.alarms == [] and result.details.expected_labels["sick"] > 0.45


def test_the_timeline_shows_when_it_began_and_users_text_stays_text(ward, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 10_000)
    hostile = "<script>alert(1)</script>"
    rows = pl.concat([patients(6000, 1), patients(6000, 2).with_columns(ward=pl.lit(hostile))])
    rows.write_csv(tmp_path / "batch.csv")
    result = cli("monitor", "batch.csv", "-w", ward[0], "--report", "page.html", "--json").json
    starts = np.cumsum([0] + [window["rows"] for window in result["timeline"]])
    assert starts[-1] == result["rows"] == result["labelled"] == 12_000 and 6 <= len(starts) <= 25
    for start, stop, window in zip(starts, starts[1:], result["timeline"], strict=False):
        assert bool(window["alarms"]) == (start >= 6000) or start < 6000 < stop
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "http" not in page.replace("http-equiv", "")


def test_the_command_fails_on_an_alarm_only_when_asked_and_spares_its_input(ward, cli, tmp_path):
    patients(300, 1).write_csv(tmp_path / "same.csv")
    patients(300, 1).with_columns(DOSE + 2).write_csv(tmp_path / "moved.csv")

    def code(*flags):
        return cli("monitor", "-w", ward[0], *flags).code

    assert [code("moved.csv"), code("same.csv", "--fail-on-alarm"), code("moved.csv", "--fail-on-alarm")] == [
        0,
        0,
        1,
    ]
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    refused = [
        [],
        ["other.csv"],
        ["same.csv", "--sample", 5],
        ["same.csv", "--sample", 5, "-o", "same.csv"],
        ["same.csv", "--report", "same.csv"],
        ["same.csv", "--sample", 5, "-o", "s.csv", "--report", tmp_path / "s.csv"],
        ["same.csv", "--report", ward[0] / "live.json"],
        ["same.csv", "--looks", 0],
    ]
    assert [code(*flags) for flags in refused] == [2] * len(refused)
    assert not (tmp_path / "s.csv").exists()


def test_a_sample_is_drawn_evenly_from_a_batch_that_is_read_in_parts(ward, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 10_000)
    rows = patients(6000, 1)
    rows.write_csv(tmp_path / "batch.csv")
    monitor(tmp_path / "batch.csv", ward[1], sample=400, output=tmp_path / "sample.csv")
    sample = pl.read_csv(tmp_path / "sample.csv")
    assert sample["id"].n_unique() == 400 and abs(sample["id"].mean() - 3000) < 500
    assert sample.drop("id", "label").equals(rows.drop("label")[sample["id"] - 1])


def test_a_sample_is_spread_over_the_batch_and_can_be_labelled_and_given_back(ward, tmp_path):
    rows = patients(5000, 1)
    monitor(rows, ward[1], sample=400, output=tmp_path / "sample.csv")
    sample = pl.read_csv(tmp_path / "sample.csv")
    assert sample["id"].n_unique() == 400 and abs(sample["id"].mean() - 2500) < 450
    assert sample["dose"].equals(rows["dose"].gather(sample["id"] - 1))
    half = pl.when(pl.int_range(400) < 200).then(rows["label"].gather(sample["id"] - 1))
    assert monitor(sample.with_columns(label=half), ward[1]).details.now.labelled == 200


def test_summaries_add_up_and_survive_the_log():
    model, rows = nextmove.run(messages(), workspace=None, learner="linear").model, messages(90, 1)
    first, *others = (Summary.from_json(summary_of(model, own).to_json()) for own in rows.iter_slices(25))
    parts = sum(others, first)
    for name, whole in vars(summary_of(model, rows)).items():
        assert getattr(parts, name) == pytest.approx(whole)
    assert "jackpot" not in repr(model.parts.reference.gauges) + parts.to_json()


def test_the_log_is_bounded_and_old_hours_do_not_dilute_new_drift(ward, tmp_path, monkeypatch):
    store, model = Workspace(shutil.copytree(ward[0], tmp_path / "w")), ward[1]
    monkeypatch.setattr(traffic, "MOST_SCORES", 25)
    name = model.parts.reference.digest(model.parts.decision)

    def log(day, rows, inputs=None):
        scores = traffic.Scores(["well"] * 10, [0.9] * 10, inputs)
        traffic.record(store, name, day * traffic.DAY, summary_of(model, rows), scores, keep_days=5)

    def kept():
        with traffic.transaction(store.folder / traffic.FOLDER, "") as database:
            return database.execute("SELECT count(*) FROM scores").fetchone()[0]

    for day in range(1, 10):
        log(day, patients(2000, day))
    log(10, patients(300).with_columns(DOSE + 1))
    result = monitor(workspace=store.folder)
    assert [bool(window.alarms) for window in result.details.timeline] == [False] * 5 + [True]
    assert result.details.now.rows == 300 and "Is the server running" in " ".join(str(result).split())
    assert kept() == 25
    monkeypatch.setattr(traffic, "MOST_INPUT_BYTES", 400)
    log(10, patients(10), [json.dumps("x" * 98)] * 10)
    assert kept() == 4
    traffic.expire(store, 99 * traffic.DAY, 5)
    assert kept() == 0 and traffic.logged_hours(store, name) == {}


def test_a_model_of_the_first_release_goes_live_but_has_nothing_to_compare_with(tmp_path):
    workspace = shutil.copytree(Path(__file__).parents[1] / "released/format-1/workspace", tmp_path / "w")
    assert promote(workspace=workspace, run=1).promoted
    assert not promote(workspace=workspace, run=2).promoted
    with pytest.raises(nextmove.InputError, match="nextmove retrain"):
        monitor(patients(), workspace=workspace)


def test_a_damaged_reference_is_refused_on_loading(ward, tmp_path):
    parts = ward[1].parts
    gauges = (replace(parts.reference.gauges[0], column="absent"),)
    nextmove.Model(replace(parts, reference=replace(parts.reference, gauges=gauges))).save(tmp_path / "m")
    with pytest.raises(nextmove.InputError, match="drift reference"):
        nextmove.load(tmp_path / "m")
