"""Feedback must not flatter a candidate: by its groups, its times, or rows that also test."""

import json

import numpy as np
import polars as pl
import pytest
from samples import patients

import nextmove
from nextmove.data.received import Receiver
from nextmove.loop.bench import reopened
from nextmove.loop.feedback import lesson_rows, lessons_of
from nextmove.workspace.feedback import all_lessons
from nextmove.workspace.workspace import Workspace

pytestmark = pytest.mark.usefixtures("cli")


def visits(people, seed):
    """Six nearly equal visits a person. Nothing predicts a new person's label."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), 6)
    traits = random.normal(size=(people, 4))[person] + random.normal(0, 0.01, (len(person), 4))
    labels = random.choice(["sick", "well"], people)[person]
    return pl.DataFrame(traits).with_columns(
        person=f"p{seed}-" + pl.Series(person).cast(pl.String), label=pl.Series(labels)
    )


def dated(count, seed, first):
    return patients(count, seed).with_columns(
        day=pl.date(2020, 1, 1) + pl.duration(days=first + pl.int_range(count))
    )


def started(rows, **options):
    rows.write_csv("rows.csv")
    run = nextmove.run("rows.csv", **{"learner": "linear"} | options)
    assert nextmove.promote().promoted
    return run


def lessons(tmp_path):
    return all_lessons(Workspace(tmp_path / "nextmove-work"))


def test_a_group_of_feedback_stays_on_one_side():
    started(visits(60, 0), group="person", learner="extra-trees", metric="accuracy")
    nextmove.learn(visits(400, 1))
    assert nextmove.retrain(keep_all=True).to_dict()["accuracy"]["value"] < 0.6
    assert nextmove.promote().comparison.candidate.value < 0.62


def test_feedback_without_its_group_is_named_until_it_is_learned_with_it(cli):
    started(visits(60, 0), group="person")
    nextmove.learn(visits(20, 1).drop("person"))
    assert "'person' is missing or unclear in" in cli("retrain").err
    assert nextmove.learn(visits(20, 1)).repeated == 120
    nextmove.learn(visits(20, 1).drop("person"), as_class="sick")
    assert "is missing or unclear in" not in cli("retrain").err


@pytest.mark.parametrize("order", ["newest first", "shuffled"])
def test_the_latest_feedback_goes_by_its_time_column(order):
    started(dated(400, 0, 0), time="day")
    new = dated(600, 1, 400)
    (new.reverse() if order == "newest first" else new.sample(600, shuffle=True, seed=0)).write_csv("new.csv")
    nextmove.learn("new.csv")
    nextmove.retrain(recent=200)
    with reopened("nextmove-work", None) as (bench, _):
        rows, folds = bench.inputs.rows, bench.split.folds
    days = dict(zip(new["dose"], new["day"].dt.epoch("s"), strict=True))
    assert np.mean(rows.times == [days[dose] for dose in rows.frame["dose"]]) > 0.95
    assert rows.times.min() > new["day"].dt.epoch("s")[250]
    assert all(rows.times[fold.training].max() < rows.times[fold.validation].min() for fold in folds)


def test_a_request_keeps_the_groups_and_times_that_its_rows_have():
    rows = dated(200, 0, 0).with_columns(home=pl.format("h{}", pl.int_range(pl.len()) // 2))
    schema = started(rows, time="day", group="home").model.parts.schema
    sent = json.loads(rows.head(2).drop("label").write_json())
    del sent[1]["day"], sent[1]["home"]
    receiver = Receiver(schema)
    back = lesson_rows(lessons_of(receiver.read([receiver.rows(sent)]), ["sick"] * 2), schema)[1]
    assert back.groups.to_list() == ["h0", None]
    assert back.time_cells.to_list() == ["2020-01-01", None]


def test_test_rows_that_came_back_as_feedback_no_longer_test(tmp_path):
    patients(300, 1).write_csv("test.csv")
    started(patients(400), test="test.csv")
    nextmove.learn("test.csv")
    withheld = sum(lesson.withheld for lesson in lessons(tmp_path))
    assert nextmove.retrain().to_dict()["test"]["rows"] == withheld


@pytest.mark.parametrize(("copied", "found"), [(0, False), (150, True)])
def test_a_test_that_repeats_the_training_rows_is_a_finding(copied, found):
    test = pl.concat([patients(400).head(copied), patients(150, 1)])
    run = nextmove.run(patients(400), test=test, learner="linear", workspace=None)
    assert ("50% of the test rows equal a training row" in " ".join(run.to_text().split())) == found


def test_a_group_that_returns_does_not_judge_the_one_run_that_learned_it():
    started(visits(60, 0), group="person", learner="extra-trees", metric="accuracy")
    for half in (0, 1):
        nextmove.learn(visits(400, 1).gather_every(2, half))
        nextmove.retrain(keep_all=True)
        result = nextmove.promote(force=not half)
    assert not result.promoted and [one.code for one in result.objections] == ["evidence"]


def feedback_times():
    nextmove.retrain(keep_all=True)
    with reopened("nextmove-work", None) as (bench, _):
        rows = bench.inputs.rows
    return dict(zip(rows.frame["dose"][400:], rows.times[400:] / 86400 - 18262, strict=True))


@pytest.mark.parametrize("form", ["%Y%m%d", "%d.%m.%Y", "%Y-%m-%dT00:00:00Z", "%s"])
def test_feedback_may_spell_its_times_another_way(form):
    started(dated(400, 0, 0), time="day")
    new = dated(60, 1, 500)
    nextmove.learn(new.with_columns(pl.col("day").cast(pl.Datetime).dt.strftime(form)))
    days = dict(zip(new["dose"], range(500, 560), strict=True))
    assert feedback_times().items() <= days.items()


@pytest.mark.parametrize("day", [None, "yesterday", "03/04/2021", "1617408000000", "44300", "2021"])
def test_feedback_with_no_clear_time_is_kept_and_later_feedback_follows_it(day, cli):
    started(dated(400, 0, 0), time="day")
    vague, later = patients(30, 1).with_columns(day=pl.lit(day, pl.String)), dated(30, 2, 400)
    assert nextmove.learn(vague).new == 30 == nextmove.learn(later).new
    assert "go by the order of learning" in cli("retrain").err
    times = feedback_times()
    in_order = [times[dose] for dose in (*vague["dose"], *later["dose"]) if dose in times]
    assert len(in_order) > 30 and 399 <= in_order[0] < 400 and in_order == sorted(in_order)
    nextmove.learn(dated(30, 1, 700))
    assert min(day for dose, day in feedback_times().items() if dose in vague["dose"]) >= 700


def test_a_numbered_group_is_one_group_however_it_is_written():
    rows = patients(400).with_columns(patient_id=pl.Series([f"{10_000 + at // 4:,}" for at in range(400)]))
    started(rows, types={"patient_id": "decimal-point"})
    nextmove.learn(patients(400, 1).with_columns(rows["patient_id"]))
    nextmove.retrain()
    with reopened("nextmove-work", None) as (bench, _):
        assert bench.inputs.rows.groups.n_unique() == 100


def test_a_sample_to_label_comes_back_whole(tmp_path):
    def rows(seed):
        homes = pl.format("@h{}", pl.int_range(pl.len()) // 2)
        return dated(300, seed, 0).with_columns(pl.col("ward").replace("east", "-east"), home=homes)

    started(rows(0), time="day", group="home")
    nextmove.monitor(rows(1).drop("label"), sample=40, output="sample.csv")
    nextmove.learn("sample.csv", as_class="sick")
    assert all('"@h' in lesson.row for lesson in lessons(tmp_path))
    assert nextmove.learn(rows(1), as_class="sick").repeated == 40
    assert pl.read_csv("sample.csv").select("day", "home").null_count().row(0) == (0, 0)


def test_feedback_with_no_group_judges_only_once_it_has_one(cli):
    started(visits(60, 0), group="person", learner="extra-trees", metric="accuracy")
    nextmove.learn(visits(200, 1).drop("person"))
    nextmove.retrain(keep_all=True)
    refused = cli("promote")
    assert refused.code == 1 and "with no 'person'" in refused.err
    nextmove.learn(visits(200, 1))
    nextmove.retrain(keep_all=True)
    comparison = nextmove.promote().comparison
    assert comparison.rows > 250 and comparison.candidate.value < 0.7


def test_a_new_group_is_one_group_however_its_number_is_written():
    started(visits(60, 0), group="person", learner="extra-trees", metric="accuracy")
    for half, form in enumerate(("{}", "{:,}")):
        people = pl.Series([form.format(20_001 + at // 3) for at in range(1200)])
        nextmove.learn(visits(400, 1).gather_every(2, half).with_columns(person=people))
    assert nextmove.retrain(keep_all=True).to_dict()["accuracy"]["value"] < 0.6
    assert nextmove.promote().comparison.candidate.value < 0.62


@pytest.mark.parametrize(("count", "types"), [(11, {"day": "month-first"}), (25, {})])
def test_dates_of_feedback_are_read_as_their_own_file_or_flag_says(count, types):
    def written(rows, form):
        return rows.with_columns(pl.col("day").dt.strftime(form))

    started(written(dated(400, 0, 0), "%d/%m/%Y"), time="day")
    may, summer = dated(count, 1, 486), dated(60, 2, 520)
    written(may, "%m/%d/%Y").write_csv("may.csv")
    written(summer, "%d/%m/%Y").write_csv("summer.csv")
    nextmove.learn("may.csv", types=types)
    nextmove.learn("summer.csv")
    days = zip([*may["dose"], *summer["dose"]], [*range(486, 486 + count), *range(520, 580)], strict=True)
    assert feedback_times().items() <= set(days)


@pytest.mark.parametrize("blank", ["", " ", "N/A"])
def test_a_blank_erases_no_group_or_time(blank, tmp_path):
    def rows(seed):
        return dated(200, seed, 0).with_columns(home=pl.format("h{}", pl.int_range(pl.len()) // 2))

    started(rows(0), time="day", group="home")
    nextmove.learn(rows(1))
    before = lessons(tmp_path)
    nextmove.learn(rows(1).with_columns(day=pl.lit(blank), home=pl.lit(blank)))
    assert lessons(tmp_path) == before
