"""`learn`, `retrain`, `promote` and `rollback`."""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import polars as pl
import pytest
from PIL import Image
from samples import messages, patients, tickets
from servers import NEXTMOVE, message
from sklearn.metrics import f1_score

import nextmove
from nextmove.data.read import read_labelled
from nextmove.loop.feedback import lesson_rows
from nextmove.loop.learn import learn
from nextmove.loop.monitor import monitor
from nextmove.loop.promote import promote
from nextmove.loop.retrain import retrain
from nextmove.loop.rollback import rollback
from nextmove.workspace.feedback import all_lessons
from nextmove.workspace.live import promoted
from nextmove.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    patients(800).write_csv(folder / "patients.csv")
    nextmove.run(folder / "patients.csv", workspace=folder / "w", learner="linear")
    assert promote(workspace=folder / "w").promoted
    return folder


@pytest.fixture
def work(first, tmp_path):
    return shutil.copytree(first / "w", tmp_path / "nextmove-work")


def lessons(workspace):
    return all_lessons(Workspace(workspace))


def withheld(workspace):
    return pl.DataFrame(
        [json.loads(one.row) | {"label": one.label} for one in lessons(workspace) if one.withheld]
    )


def drifted(count, seed):
    """The scale was changed: the same patients now show a higher dose."""
    return patients(count, seed).with_columns(pl.col("dose") + 1.5)


def codes(result):
    return [objection.code for objection in result.objections]


def test_a_row_counts_once_and_its_latest_label_stands(work, cli):
    rows = patients(50, 1)
    rows.write_csv("new.csv")
    assert cli("learn", "new.csv", "--json").json["new"] == 50
    again = learn(rows.reverse().select(reversed(rows.columns)), workspace=work)
    assert (again.new, again.repeated, again.total) == (0, 50, 50)
    assert (
        cli("learn", "new.csv", "--as", "SICK", "--json").json["corrected"] == (rows["label"] == "well").sum()
    )
    assert {lesson.label for lesson in lessons(work)} == {"sick"}
    assert learn(rows.head(20), forget=True, workspace=work).total == 30


@pytest.mark.parametrize(
    ("last", "flags", "words"),
    [
        ("2,east,170,ill", [], "no class 'ill'"),
        ("much,east,170,sick", [], "nothing was learned"),
        ("2,east,170,sick", ["--as", "sock"], "Did you mean 'sick'"),
        ("2,east,170,sick", ["--as", "sick", "--forget"], "Give one"),
    ],
)
def test_one_bad_row_and_nothing_is_learned(work, cli, tmp_path, last, flags, words):
    (tmp_path / "new.csv").write_text(f"dose,ward,height,label\n1,east,160,well\n{last}\n")
    finished = cli("learn", "new.csv", *flags)
    assert finished.code == 2 and words in finished.err and lessons(work) == []


def test_feedback_reads_back_as_it_was_read(tmp_path):
    rows = tickets(60, 1).with_columns(pl.col("text") + ' "\u2028\n\\ é', pl.col("amount") / 3)
    schema = nextmove.run(tickets(), workspace=tmp_path / "w", learner="linear").model.parts.schema
    learn(rows, workspace=tmp_path / "w")
    back, direct = lesson_rows(lessons(tmp_path / "w"), schema)[1], read_labelled(rows, schema)
    assert back.frame.equals(direct.frame) and np.array_equal(back.truth, direct.truth)


@pytest.mark.parametrize("kind", ["mail", "images"])
def test_folders_are_learned_by_their_classes_and_train_after_they_are_deleted(tmp_path, kind):
    def folder(name, count, seed):
        random = np.random.default_rng(seed)
        for at, (text, label) in enumerate(messages(count, seed).rows()):
            (own := tmp_path / name / label).mkdir(parents=True, exist_ok=True)
            if kind == "mail":
                (own / f"{at}.eml").write_bytes(message(text))
            else:
                Image.fromarray(random.integers(0, 40 * len(label), (8, 8), np.uint8)).save(own / f"{at}.png")
        return tmp_path / name

    place = {"workspace": tmp_path / "w"}
    nextmove.run(folder("old", 60, 0), learner="linear", **place)
    with pytest.raises(nextmove.InputError, match="--as CLASS"):
        learn(folder("new", 40, 1) / "spam", **place)
    assert learn(tmp_path / "new", **place).new == 40
    shutil.rmtree(tmp_path / "new")
    trains = [one.label for one in lessons(tmp_path / "w") if not one.withheld]
    assert retrain(**place).to_dict()["class_rows"] == {
        "ham": 45 + trains.count("ham"),
        "spam": 15 + trains.count("spam"),
    }


def test_the_loop_wins_back_what_drift_took(work, cli):
    def score(model, rows):
        return f1_score(rows["label"], model.predict(rows), pos_label="sick")

    live, fresh = nextmove.load(work / "runs/1/model.nextmove"), drifted(5000, 9)
    assert monitor(fresh.drop("label"), workspace=work).alarms
    learn(drifted(900, 1), workspace=work)
    judges = withheld(work)
    candidate = retrain(recent=900 - len(judges), workspace=work)
    assert 200 < len(judges) < 340 and promoted(Workspace(work)) == [1]
    result = cli("promote", "--json").json
    gain = score(candidate.model, judges) - score(live, judges)
    assert result["comparison"]["rows"] == len(judges) and result["comparison"]["gain"][
        "value"
    ] == pytest.approx(gain)
    before, after, undrifted = (
        score(live, fresh),
        score(candidate.model, fresh),
        score(live, patients(5000, 9)),
    )
    assert after - before > 0.8 * (undrifted - before) > 0.15
    assert monitor(fresh, workspace=work).alarms == []
    # What has judged once may train, and judges no more.
    assert retrain(keep_all=True, workspace=work).rows == 1700
    assert codes(promote(workspace=work)) == ["evidence"]
    assert cli("rollback", "--json").json == {"run": 1, "previous": 2}
    assert cli("rollback").code == 2 and promoted(Workspace(work)) == [1]


def test_runs_that_descend_from_a_retrained_one_keep_its_feedback(work):
    nextmove.learn(patients(200, 1), workspace=work)
    rows = nextmove.retrain(workspace=work).rows
    nextmove.threshold(workspace=work, threshold=0.4)
    assert nextmove.apply("stronger-regularisation", workspace=work).rows == rows > 900


def test_withheld_labels_never_reach_a_candidate(work):
    learn(patients(300, 1), workspace=work)
    before = retrain(workspace=work).model.predict_proba(patients(50, 2))
    assert learn(withheld(work), as_class="sick", workspace=work).corrected > 30
    assert np.array_equal(retrain(workspace=work).model.predict_proba(patients(50, 2)), before)


def test_feedback_on_a_training_row_corrects_it_and_never_judges(work):
    well = patients(800).filter(pl.col("label") == "well").head(30)
    learn(well, as_class="sick", workspace=work)
    counts = retrain(workspace=work).to_dict()["class_rows"]
    assert sum(counts.values()) == 800 and counts["sick"] == (patients(800)["label"] == "sick").sum() + 30
    assert withheld(work).is_empty()


def test_feedback_that_was_put_into_the_data_does_not_judge(work):
    learn(patients(400, 1), workspace=work)
    nextmove.run(pl.concat([patients(800), patients(400, 1)]), workspace=work, learner="linear")
    assert "has 0 rows" in promote(workspace=work).objections[0].message


def test_a_first_promotion_shows_the_false_positive_rate(cli):
    rate = nextmove.run(patients(), learner="linear").to_dict()["false_positive_rate"]["value"]
    assert cli("promote", "--json").json["false_positive_rate"]["value"] == rate
    assert "false-positive rate of" in " ".join(cli("promote").out.split())


def test_a_worse_candidate_is_refused_unless_forced(work, cli):
    nextmove.run(patients(800), ignore="dose", workspace=work, learner="linear")
    assert codes(promote(workspace=work)) == ["evidence"]
    learn(patients(600, 1), workspace=work)
    finished = cli("promote")
    assert finished.code == 1 and "It is worse" in finished.out and promoted(Workspace(work)) == [1]
    assert "forced" in cli("promote", "--force").out and promoted(Workspace(work)) == [1, 2]


def test_a_leak_or_a_goal_that_cannot_be_promised_stops_even_a_first_promotion(tmp_path):
    place = {"workspace": tmp_path / "w"}
    nextmove.run(patients().with_columns(after=pl.col("label") + "!"), learner="linear", **place)
    assert codes(promote(**place)) == ["leak"]
    nextmove.run(patients(), max_fpr=0.001, learner="linear", **place)
    assert codes(promote(**place)) == ["goal"] and promoted(Workspace(tmp_path / "w")) == []


def test_a_candidate_that_breaks_its_goal_on_the_feedback_is_refused(work):
    assert nextmove.threshold(workspace=work, max_fpr=0.1).met
    learn(drifted(600, 1).with_columns(pl.col("dose") - 0.8), workspace=work)
    assert "goal" in codes(promote(workspace=work))


def test_a_useless_model_cannot_win_on_reported_mistakes_alone(work):
    rows = patients(4000, 1)
    mistakes = rows.filter(
        nextmove.load(work / "runs/1/model.nextmove").predict(rows) != rows["label"].to_numpy()
    )
    learn(mistakes, workspace=work)
    nextmove.threshold(workspace=work, threshold=0.0)
    result = promote(workspace=work)
    assert result.comparison.gain.low > 0 and codes(result) == ["worse"]


def test_rollback_passes_over_a_run_that_was_deleted(work):
    for _ in range(2):
        nextmove.threshold(workspace=work, threshold=0.4)
        promote(force=True, workspace=work)
    shutil.rmtree(work / "runs/2")
    assert rollback(workspace=work) == (3, 1)


def test_a_new_run_never_goes_live_by_taking_the_number_of_a_deleted_one(work):
    nextmove.threshold(workspace=work, threshold=0.4)
    promote(force=True, workspace=work)
    shutil.rmtree(work / "runs/2")
    assert nextmove.threshold(workspace=work, threshold=0.9).number == 3
    assert rollback(workspace=work) == (2, 1)
    (work / "live.json").write_text("damaged")
    assert nextmove.threshold(workspace=work, threshold=0.9).number == 4


def test_feedback_that_is_learned_again_takes_the_columns_present_names(work):
    learn(rows := patients(20, 1), workspace=work)
    renamed = nextmove.run(patients(200).rename({"dose": "Dose"}), workspace=work, learner="linear")
    promote(force=True, workspace=work)
    assert learn(rows, workspace=work).repeated == 20
    assert len(lesson_rows(lessons(work), renamed.model.parts.schema)[0]) == 20


STEPS = {
    "learn": lambda work: learn(patients(3000, 2), workspace=work),
    "run": lambda work: nextmove.run(patients(200), workspace=work, learner="linear", jobs=1),
    "promote": lambda work: promote(force=True, workspace=work),
    "rollback": lambda work: rollback(workspace=work),
}


@pytest.fixture
def busy(work):
    """Runs 1 and 2 were promoted, run 3 waits, and 300 rows of feedback were acknowledged."""
    for _ in range(2):
        promote(force=True, workspace=work)
        nextmove.threshold(workspace=work, threshold=0.4)
    learn(patients(300, 1), workspace=work)
    return work


def check_whole(workspace):
    assert len(lessons(workspace)) in (300, 3300)
    assert promoted(Workspace(workspace)) in ([1], [1, 2], [1, 2, 3])
    assert all("error" not in run for run in nextmove.runs(workspace))
    assert nextmove.load(Workspace(workspace).run(None).model_path).classes == ("sick", "well")
    assert learn(patients(1, 3), workspace=workspace).new == 1


@pytest.mark.parametrize("step", STEPS)
def test_a_kill_at_any_point_leaves_a_whole_workspace(busy, tmp_path, step):
    """A kill leaves the files as they are, so they are copied after every call that changed them."""
    states = {}
    writers = {"fsync", "replace", "rename", "mkdir", "unlink", "chmod"}
    posix = os.replace.__self__

    def watch(_frame, event, function):
        if event != "c_return":
            return
        owner = getattr(function, "__self__", None)
        is_sql = isinstance(owner, sqlite3.Connection) and (
            next(calls) % 500 < 8 or function.__name__ == "close"
        )
        if (
            is_sql
            or isinstance(owner, io.BufferedWriter)
            or (owner is posix and function.__name__ in writers)
        ):
            # The cache is written by other threads, and by renaming.
            files = (path for path in busy.rglob("*") if "cache" not in path.parts)
            state = tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(files))
            if state not in states:
                copy = tmp_path / f"killed {len(states)}"
                states[state] = shutil.copytree(busy, copy, ignore=shutil.ignore_patterns("cache"))

    calls = iter(range(10**9))
    sys.setprofile(watch)
    try:
        STEPS[step](busy)
    finally:
        sys.setprofile(None)
    assert len(states) >= 3
    for copy in (*states.values(), busy):
        check_whole(copy)


@contextmanager
def no_file_beyond(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("step", "room"), [*((step, 10) for step in STEPS), ("learn", 150_000), ("run", 9000)]
)
def test_a_full_disk_is_an_error_that_changes_nothing(busy, step, room):
    with pytest.raises((OSError, nextmove.InputError)), no_file_beyond(room):
        STEPS[step](busy)
    assert len(lessons(busy)) == 300 and promoted(Workspace(busy)) == [1, 2] and len(nextmove.runs(busy)) == 3
    check_whole(busy)


def test_commands_at_once_lose_nothing(busy, tmp_path):
    patients(500, 10).write_csv(tmp_path / "more.csv")
    with (
        subprocess.Popen([*NEXTMOVE, "learn", tmp_path / "more.csv", "-w", busy]) as other,
        ThreadPoolExecutor(4) as pool,
    ):
        learned = 0
        while other.poll() is None:
            batches = [patients(5, 100 + learned + at) for at in range(2)]
            tasks = [pool.submit(learn, batch, workspace=busy) for batch in batches]
            changes = [pool.submit(STEPS[step], busy) for step in ("promote", "promote")]
            learned += sum(task.result().new for task in tasks)
            for change in changes:
                with suppress(nextmove.InputError):
                    change.result()
            assert rollback(workspace=busy) == (3, 2)
    assert other.returncode == 0 and len(lessons(busy)) == 800 + learned > 800


@pytest.mark.parametrize("trained_by", ["candidate", "threshold", "rival"])
def test_rows_that_only_trained_do_not_judge(work, tmp_path, trained_by):
    patients(300, 1).write_csv(tmp_path / "new.csv")
    nextmove.run(patients(800), add=tmp_path / "new.csv", workspace=work, learner="linear")
    if trained_by == "threshold":
        nextmove.threshold(workspace=work, threshold=0.4)
    if trained_by == "rival":
        promote(force=True, workspace=work)
    learn(patients(400, 2), workspace=work)
    unseen = len(withheld(work))
    learn(tmp_path / "new.csv", workspace=work)
    result = promote(workspace=work, run=1 if trained_by == "rival" else None)
    assert result.comparison.rows == unseen


def test_a_run_without_stored_keys_is_known_by_its_held_out_rows(work):
    (work / "runs/1/trained.parquet").unlink()
    learn(patients(400, 2), workspace=work)
    unseen = len(withheld(work))
    learn(patients(800), workspace=work)
    nextmove.threshold(workspace=work, threshold=0.4)
    assert promote(workspace=work).comparison.rows == unseen


@pytest.mark.parametrize("kind", ["table", "texts"])
def test_feedback_on_equal_rows_corrects_only_copies(tmp_path, kind):
    if kind == "table":
        rows = patients().select("ward", "label", high=pl.col("dose") > 0)
        one, said, gained = rows.filter(label="well").head(1), "sick", {"sick": 1, "well": 0}
    else:
        one, said, gained = messages().filter(label="ham").head(1), "spam", {"spam": 3, "ham": -3}
        rows = pl.concat([messages(), one, one])
    rows.write_csv(tmp_path / "rows.csv")
    place = {"workspace": tmp_path / "w"}
    before = nextmove.run(tmp_path / "rows.csv", learner="linear", **place).to_dict()["class_rows"]
    learn(one, as_class=said, **place)
    assert retrain(**place).to_dict()["class_rows"] == {name: before[name] + gained[name] for name in before}


def test_a_forced_promotion_frees_rows_too_few_to_judge(work):
    learn(patients(40, 1), workspace=work)
    assert retrain(workspace=work).rows < 840
    assert codes(promote(workspace=work)) == ["evidence"] and len(withheld(work))
    promote(force=True, workspace=work)
    assert retrain(workspace=work).rows == 840


def test_a_folder_of_an_unknown_class_stops_learn_but_not_monitor(tmp_path):
    place = {"workspace": tmp_path / "w"}
    nextmove.run(messages(), learner="linear", **place)
    for name in ("ham", "spma"):
        (tmp_path / "new" / name).mkdir(parents=True)
        (tmp_path / "new" / name / "1.eml").write_bytes(message(name))
    with pytest.raises(nextmove.InputError, match="no class 'spma'"):
        learn(tmp_path / "new", **place)
    assert lessons(tmp_path / "w") == []
    assert monitor(tmp_path / "new", **place).details.now.labelled == 1
