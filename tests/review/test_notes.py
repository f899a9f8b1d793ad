"""Tags, corrections and blind answers, from the desk to the next run."""

import csv
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from released.make import with_scripts
from samples import messages, patients, tickets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import nextmove
from nextmove.diagnose.human import human_level
from nextmove.loop.bench import reopened
from nextmove.loop.compare import compare
from nextmove.loop.pick import pick
from nextmove.metrics.goal import Goal, Metric
from nextmove.review.sitting import open_desk
from nextmove.workspace.feedback import all_lessons
from nextmove.workspace.workspace import Workspace

OTHER = {"sick": "well", "well": "sick"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Measuring moves takes most of a small run's time, and no test here reads them.
    monkeypatch.setattr("nextmove.loop.concluding.next_moves", lambda *_: ())


def run(frame, **options):
    frame.write_csv("train.csv")
    return nextmove.run("train.csv", **{"learner": "linear", "test_share": 0} | options)


def cards(desk):
    return [desk.card(place) for place in range(desk.about()["cards"])]


def correct(desk, places):
    """Accept the model's label, and return the rows' numbers from 0."""
    for place in places:
        desk.change(place, "label", desk.card(place)["said"], "tab")
    return [int(desk.card(place)["id"]) - 1 for place in places]


def labels_used(result):
    return result.held_out.sort(pl.col("id").cast(int))["truth"].to_list()


def flipped(frame, rows):
    label = pl.col("label")
    return frame.with_columns(
        label=pl.when(pl.int_range(pl.len()).is_in(rows)).then(label.replace(OTHER)).otherwise(label)
    )


@pytest.mark.parametrize(
    ("changed", "options"),
    [
        (lambda frame: frame, {}),
        (lambda frame: frame.sample(fraction=1, shuffle=True, seed=1)[::-1, ::-1], {}),
        (lambda frame: frame.reverse(), {"ignore": "height"}),
        (lambda frame: frame.with_columns(squared=pl.col("dose") ** 2).reverse(), {}),
    ],
    ids=["same", "shuffled", "column dropped", "column added"],
)
def test_the_next_run_uses_a_correction_wherever_its_row_has_gone(changed, options):
    run(frame := patients())
    expected = changed(flipped(frame, correct(open_desk(), [0, 3, 7])))
    after = run(changed(frame), **options)
    assert labels_used(after) == expected["label"].to_list()
    assert "3 labels as corrected" in str(after)
    assert pl.read_csv("train.csv").equals(changed(frame))


def test_a_correction_changes_one_of_many_equal_rows():
    frame = patients().select("ward", pl.col("dose").round().clip(-1, 1), "label")
    run(frame)
    rows = correct(open_desk(), range(6))
    assert labels_used(run(frame)) == flipped(frame, rows)["label"].to_list()
    used = frame.reverse().with_columns(label=pl.Series(labels_used(run(frame.reverse()))))
    assert used.sort(pl.all()).equals(flipped(frame, rows).sort(pl.all()))
    assert compare(1, 2).relabelled == 6


def test_a_correction_made_in_the_file_too_is_not_made_twice_and_a_lost_one_is_told():
    run(frame := patients())
    mended, gone = correct(open_desk(), [0, 1])
    frame = flipped(frame, [mended]).filter(pl.int_range(pl.len()) != gone)
    after = run(frame)
    assert labels_used(after) == frame["label"].to_list()
    assert "1 correction left out" in str(after)


def test_a_correction_follows_its_row_into_the_test_file():
    run(frame := patients())
    (row,) = correct(open_desk(), [0])
    is_moved = (pl.int_range(pl.len()) == row) | (pl.int_range(pl.len()) < 50)
    after = run(frame.filter(~is_moved), test=frame.filter(is_moved), test_share=None)
    sick = flipped(frame, [row]).filter(is_moved, label="sick").height
    assert after.to_dict()["test"]["by_class"]["sick"]["rows"] == sick


def test_corrections_that_empty_a_class_are_refused():
    label = pl.when(pl.int_range(pl.len()) < 2).then(pl.lit("odd")).otherwise("label")
    run(frame := patients().with_columns(label=label))
    desk = open_desk(count=400)
    correct(desk, [place for place, card in enumerate(cards(desk)) if card["given"] == "odd"])
    with pytest.raises(nextmove.InputError, match="no row of 'odd'"):
        run(frame)


def test_a_mail_program_may_add_headers_and_rename_files():
    def write(header, name):
        shutil.rmtree("mail", ignore_errors=True)
        for number, (text, label) in enumerate(messages(80).rows()):
            (folder := Path("mail", "ham" if number == 0 else label)).mkdir(parents=True, exist_ok=True)
            (folder / f"{name}{number}.eml").write_text(f"From: a@example.com\n{header}Subject: hi\n\n{text}")
        return nextmove.run("mail").to_dict()["class_rows"]

    assert write("", "new") == {"ham": 61, "spam": 19}
    desk = open_desk(suspects=True)
    assert desk.card(0)["id"] == "ham/new0.eml"
    desk.change(0, "label", "spam", "tab")
    assert write("Status: RO\n", "read") == {"ham": 60, "spam": 20}


def test_a_review_deals_the_runs_mistakes_even_after_the_file_is_reordered():
    result = run(frame := patients())
    wrong = result.held_out.filter(pl.col("truth") != pl.col("label"))["id"].cast(int) - 1
    before = [card["view"] for card in cards(open_desk())]
    assert sorted(float(view["values"][0][1]) for view in before) == sorted(frame["dose"].gather(wrong))
    frame.reverse().write_csv("train.csv")
    assert [card["view"] for card in cards(open_desk())] == before
    assert [card["view"] for card in cards(open_desk(seed=1))] != before
    assert all(card["given"] != card["said"] for card in cards(open_desk(suspects=True)))


def test_the_next_run_counts_a_category_again_and_pick_aims_at_it():
    frame = patients(800).with_columns(flag=(pl.int_range(pl.len()) % 10 == 0).cast(int))
    frame = frame.with_columns(label=pl.when(flag=1).then(pl.lit("sick")).otherwise("label"))
    run(frame, ignore="flag")
    desk = open_desk(count=800)
    tagged = {place: card["id"] for place, card in enumerate(cards(desk)) if int(card["id"]) % 10 == 1}
    for place in tagged:
        desk.change(place, "tag", "Flagged" if place == min(tagged) else " flagged ", "tab")
    after = run(frame)
    still = after.held_out.filter(pl.col("id").is_in(tagged.values()), pl.col("truth") != pl.col("label"))
    (count,) = after.to_dict()["categories"]
    assert (count["name"], count["before"], count["after"]) == ("Flagged", len(tagged), len(still))
    assert len(tagged) > 30 > 5 > len(still)
    assert f"Flagged  {len(tagged)}  →  {len(still)}" in str(after) and "Flagged" in after.report.read_text()
    pool = patients(500, seed=3).with_columns(flag=(pl.int_range(pl.len()) % 10 == 0).cast(int))
    picked = pick(pool.drop("label"), 10, category="flagged")
    assert picked["reason"].str.contains("tagged “flagged”").sum() >= 5
    assert len(cards(open_desk(category="FLAGGED"))) == len(tagged)


def test_a_comparison_across_a_correction_uses_the_same_labels_on_both_sides():
    before = run(frame := patients())
    truth = flipped(frame, correct(open_desk(), range(10)))["label"]
    after = run(frame)
    contrast = compare(1, 2)
    for result, figure in ((before, contrast.before), (after, contrast.after)):
        said = result.held_out.sort(pl.col("id").cast(int))["label"]
        assert figure.value == pytest.approx(f1_score(truth, said, pos_label="sick"))
    assert contrast.before.value > before.metric.value + 0.03


def test_the_tally_gives_the_gain_of_fixing_a_category_and_a_sample_comes_near_it():
    result = run(frame := patients(1500))
    held = result.held_out.with_columns(ward=frame["ward"].gather(result.held_out["id"].cast(int) - 1))
    fixed = held.select(pl.when(ward="east").then("truth").otherwise("label"))
    gain = f1_score(held["truth"], fixed, pos_label="sick") - result.metric.value
    share = (held.filter(pl.col("truth") != pl.col("label"))["ward"] == "east").mean()
    for count, tolerance in ((100, 0.2), (1500, 1e-9)):
        desk = open_desk(count=count)
        for place, card in enumerate(cards(desk)):
            if count == 100 or place >= 100:
                desk.change(place, "tag" if card["view"]["values"][1][1] == "east" else "read", "east", "tab")
        (east,) = desk.tally()["categories"]
        assert east["share"]["low"] < share < east["share"]["high"]
        assert east["most_gain"] == pytest.approx(gain, rel=tolerance)


def test_undo_takes_back_the_tabs_own_changes_in_turn():
    run(patients())
    desk = open_desk()
    desk.change(0, "tag", "odd", "first")
    correct(desk, [1])
    desk.change(0, "untag", "odd", "tab")
    assert desk.undo("tab")["cards"][0]["tags"] == ["odd"]
    assert desk.undo("tab")["undone"]["place"] == 1
    assert desk.undo("tab") == {"undone": None}
    first, second = open_desk().state()["cards"][:2]
    assert (first["tags"], second) == (["odd"], {"tags": [], "label": None, "read": False})


def test_blind_mode_shows_only_inputs_and_its_level_feeds_the_verdict():
    before = run(frame := patients(1500))
    desk, truth = open_desk(blind=True, count=120), frame["label"]
    rows = [card.row for card in desk.deck.cards]
    assert not any(word in str(cards(desk)) for word in ("sick", "well", "'id'"))
    answers = [OTHER[truth[row]] if place % 40 == 0 else truth[row] for place, row in enumerate(rows)]
    for place, answer in enumerate(answers):
        desk.change(place, "answer", answer, "tab")
        assert place > 10 or (desk.tally()["human"] is None) == (place < 9)
    after, level = run(frame).to_dict(), f1_score(truth.gather(rows), answers, pos_label="sick")
    assert after["blind"]["level"]["low"] < after["blind"]["level"]["value"] == pytest.approx(level)
    assert after["blind"]["predictable"] and after["human_level"] == round(level, 3)
    assert "human level" in after["verdict_message"] and "human" not in before.to_dict()["verdict_message"]
    assert after["class_rows"] == before.to_dict()["class_rows"]
    assert run(frame, human_level=0.5).to_dict()["human_level"] == 0.5


def test_human_level_covers_the_truth_and_seldom_takes_guessing_for_skill():
    random, goal = np.random.default_rng(0), Goal(Metric.F1, 1)
    covered, fooled, dismissed = 0, 0, 0
    for _ in range(200):
        truth = (random.random(200) < 0.3).astype(np.int32)
        skilled = human_level(goal, 2, truth, truth ^ (random.random(200) < 0.1))
        guessing = human_level(goal, 2, truth, (random.random(200) < 0.3).astype(np.int32))
        covered += (
            skilled.level.low < 2 * 0.27 / (2 * 0.27 + 0.1) < skilled.level.high and skilled.predictable
        )
        fooled, dismissed = fooled + bool(guessing.predictable), dismissed + (guessing.predictable is False)
    assert covered >= 184 and fooled <= 10 and dismissed >= 160
    assert not human_level(goal, 2, truth[:20], truth[:20]).is_usable
    assert not human_level(Goal(Metric.AVERAGE_PRECISION, 1), 2, truth, truth).is_usable


def test_picked_rows_are_labelled_exported_and_trained_on(cli):
    run(patients())
    picked = pick(patients(300, seed=5).drop("label"), 4, "picked.csv")
    desk, before = open_desk(rows="picked.csv"), Path("picked.csv").read_bytes()
    assert [(card["id"], card["said"], card["why"]) for card in cards(desk)] == picked[
        "id", "guess", "reason"
    ].rows()
    for place, label in ((0, "sick"), (2, "well"), (3, "sick")):
        desk.change(place, "label", label, "tab")
    assert cli("review", "--rows", "picked.csv", "--export", "done.csv", "--json").json["rows"] == 4
    assert pl.read_csv("done.csv")["label"].to_list() == ["sick", None, "well", "sick"]
    assert Path("picked.csv").read_bytes() == before
    Path("nextmove-work/notes.sqlite").unlink()
    typed = open_desk(rows="done.csv")
    assert [card["label"] for card in typed.state()["cards"]] == ["sick", None, "well", "sick"]
    typed.change(0, "label", "well", "tab")
    assert typed.table()["label"].fill_null("").to_list() == ["well", "", "well", "sick"]
    after = cli("run", "train.csv", "--add", "done.csv", "--json").json
    assert after["rows"] == 403 and "corrections" not in str(after["choices"])


def test_picked_rows_that_are_tagged_before_they_are_labelled_count_as_read():
    run(patients())
    pick(patients(300, seed=5).drop("label"), 4, "picked.csv")
    desk = open_desk(rows="picked.csv")
    for place, act, value in ((0, "label", "sick"), (1, "tag", "odd"), (2, "tag", "odd")):
        desk.change(place, act, value, "tab")
    tally = desk.tally()
    assert (tally["read"], tally["categories"][0]["share"]["value"]) == (3, 2 / 3)


def test_an_export_holds_the_notes_and_no_formula(cli):
    frame = messages().with_columns(
        id=pl.format("@{}", pl.int_range(pl.len())), text="=1+1 " + pl.col("text")
    )
    run(frame.with_columns(frame["label"].scatter(0, "ham").replace("spam", "+spam")))
    desk = open_desk(suspects=True)
    for act, value in (("tag", "=HYPERLINK(1)"), ("tag", "two"), ("label", "+spam")):
        desk.change(0, act, value, "tab")
    assert cli("review", "--export", "notes.csv").code == 0
    (line,) = csv.DictReader(Path("notes.csv").read_text().splitlines())
    assert (line["id"], line["given"], line["corrected"]) == ("'@0", "ham", "'+spam")
    assert line["categories"] == "'=HYPERLINK(1); two" and line["excerpt"].startswith("'=1+1")


def test_coin_flips_give_no_human_level():
    truth, answers = np.tile(np.int32([0, 0, 1, 1]), 50), np.tile(np.int32([0, 1]), 100)
    human = human_level(Goal(Metric.F1, 1), 2, truth, answers)
    assert (human.level.value, human.predictable, human.is_usable) == (0.5, False, False)
    assert "does not use it: that takes answers clearly better than guessing" in human.message


def test_a_comparison_does_not_spread_a_correction_over_rows_that_became_equal():
    run(frame := patients().select("ward", "dose", "label"))
    correct(open_desk(), [0])
    assert "1 label as corrected" in str(run(frame, ignore="dose"))
    nextmove.threshold(threshold=0.4)
    assert compare(2, 3).relabelled == 0


def test_a_comparison_corrects_only_the_label_that_the_correction_was_made_on():
    frame = patients().with_columns(label=pl.when(ward="east").then(pl.lit("odd")).otherwise("label"))
    run(frame)
    desk = open_desk()
    card = next(card | {"place": at} for at, card in enumerate(cards(desk)) if card["given"] != "odd")
    desk.change(card["place"], "label", OTHER[card["given"]], "tab")
    assert compare(1, 1).relabelled == 1
    run(frame.with_columns(frame["label"].scatter(card["row"], "odd")))
    assert compare(2, 2).relabelled == 0


@pytest.mark.parametrize("mended", [1, 2, 3])
def test_a_correction_made_in_the_file_does_not_move_on_to_an_equal_row(mended):
    run(frame := patients().select("ward", pl.col("dose").round().clip(-1, 1), "label"))
    desk = open_desk(count=400)
    contents = [frame.row(card.row) for card in desk.deck.cards]
    commonest = max(contents, key=contents.count)
    rows = correct(desk, [place for place, own in enumerate(contents) if own == commonest][:3])
    assert contents.count(commonest) > 3
    after = run(flipped(frame, rows[:mended]).sort(pl.all()))
    assert after.to_dict()["class_rows"] == dict(flipped(frame, rows)["label"].value_counts().rows())
    assert "left out" not in str(after)


def test_suspects_on_sealed_rows_are_not_dealt():
    frame = messages(400)
    frame = frame.with_columns(frame["label"].scatter(range(0, 400, 7), "spam"))
    result = run(frame, test_share=0.3)
    suspects, sealed = result.to_dict()["suspect_labels"], set(result.held_out.filter(part="test")["id"])
    assert sealed & set(suspects)
    dealt = [card["id"] for card in cards(open_desk(suspects=True, count=400))]
    assert dealt == [own for own in suspects if own not in sealed]


def test_a_retrained_runs_feedback_is_reviewed_and_corrected():
    run(frame := patients())
    nextmove.learn(patients(200, seed=4))
    retrained = nextmove.retrain()
    nextmove.learn(frame.head(30))
    lessons = all_lessons(store := Workspace(Path("nextmove-work")))
    desk = open_desk(count=600)
    assert len(cards(desk)) == retrained.details.card.mistakes and all_lessons(store) == lessons
    place, card = next(own for own in enumerate(cards(desk)) if own[1]["id"].startswith("feedback"))
    desk.change(place, "label", card["said"], "tab")
    assert nextmove.retrain().held_out.filter(id=card["id"])["truth"].item() == card["said"]


def test_a_category_keeps_its_digit_when_its_last_tag_goes():
    run(patients())
    desk = open_desk()
    for act, name in (("tag", "one"), ("tag", "two"), ("untag", "one"), ("tag", "three")):
        state = desk.change(0, act, name, "tab")
    assert state["categories"] == ("one", "two", "three")
    assert open_desk().state()["categories"] == ("two", "three")


def test_an_export_keeps_one_category_and_refuses_the_flags_of_a_deck(cli):
    run(patients())
    desk = open_desk()
    desk.change(0, "tag", "one", "tab")
    desk.change(1, "tag", "two", "tab")
    assert cli("review", "--export", "two.csv", "--category", "TWO").code == 0
    assert pl.read_csv("two.csv", infer_schema=False)["id"].to_list() == [desk.card(1)["id"]]
    for flags in (
        "--run 1",
        "-n 100",
        "--seed 0",
        "--group 1",
        "--suspects",
        "--noted",
        "--blind",
        "--data x",
    ):
        finished = cli("review", "--export", "all.csv", *flags.split())
        assert finished.code == 2 and f"{flags.split()[0]} has no effect" in finished.err
    assert not Path("all.csv").exists()


def test_threshold_counts_the_notes_again_and_saves_no_blind_level():
    run(frame := patients(600))
    desk, blind = open_desk(count=20), open_desk(blind=True, count=150)
    for place in range(20):
        desk.change(place, "tag", "odd", "tab")
    truth = frame["label"].gather([card.row for card in blind.deck.cards]).to_list()
    for place, answer in enumerate(truth):
        blind.change(place, "answer", answer, "tab")
    assert run(frame).to_dict()["human_level"] == 1
    after = nextmove.threshold(threshold=0.05)
    tagged = after.held_out.filter(pl.col("id").is_in([card["id"] for card in cards(desk)]))
    (count,), wrong = after.to_dict()["categories"], (tagged["truth"] != tagged["label"]).sum()
    assert (count["scored"], count["before"], count["after"]) == (20, 20, wrong) and wrong < 20
    assert after.to_dict()["blind"]["rows"] == 150 and after.to_dict()["human_level"] == 1
    assert after.model.parts.goal.human_level is None
    answers = [OTHER[own] for own in truth[:3]] + truth[3:]
    for place in range(3):
        blind.change(place, "answer", answers[place], "tab")
    level = round(f1_score(truth, answers, pos_label="sick"), 3)
    assert nextmove.retrain().to_dict()["human_level"] == level < 1
    nextmove.threshold(human_level=level)
    assert nextmove.threshold(threshold=0.3).model.parts.goal.human_level == level


@pytest.mark.parametrize(("name", "separator"), [("picked.csv", ","), ("picked.tsv", "\t")])
def test_a_column_named_like_a_formula_is_escaped_and_read_back(cli, name, separator):
    names = {"dose": "=1+1", "height": "-1"}
    run(patients().rename(names))
    picked = pick(patients(100, seed=5).rename(names).drop("label"), 4, name)
    header = Path(name).read_text().splitlines()[0].split(separator)
    assert header == ["'=1+1" if own == "=1+1" else own for own in picked.columns] and "-1" in header
    desk = open_desk(rows=name)
    for place in range(4):
        desk.change(place, "label", "sick", "tab")
    assert cli("review", "--rows", name, "--export", "done.csv").code == 0
    assert ",'=1+1," in Path("done.csv").read_text()
    run(patients().rename(names), add="done.csv")
    with reopened("nextmove-work", None) as (bench, _):
        assert bench.inputs.rows.frame["=1+1"][400:].to_list() == pytest.approx(
            picked["=1+1"].cast(float).to_list()
        )
    assert nextmove.learn("done.csv").new == 4


def test_a_run_of_ones_own_estimator_on_a_frame_is_reviewed_with_its_data():
    frame = patients().select("dose", "label")
    result = nextmove.run(frame, estimator=LogisticRegression())
    with pytest.raises(nextmove.InputError, match="--data DATA"):
        open_desk()
    assert len(cards(open_desk(data=frame))) == result.details.card.mistakes


def test_a_run_of_the_first_release_is_reviewed_by_its_ids():
    shutil.copytree(Path(__file__).parents[1] / "released/format-1/workspace", "nextmove-work")
    held = pl.read_parquet("nextmove-work/runs/2/held-out.parquet").filter(part="validation")
    wrong, data = held.filter(pl.col("truth") != pl.col("label")), with_scripts(tickets(60, 0, 2))
    dealt = {(card["id"], card["given"], card["said"]) for card in cards(open_desk(run=2, data=data))}
    assert "key" not in held and dealt == set(wrong["id", "truth", "label"].rows())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--blind --suspects", "Give one of them"),
        ("-n 0", "1 or more"),
        ("--group 0", "error group"),
        ("--noted", "such a note"),
        ("--category odd", "No row has a category"),
        ("--rows absent.csv", "absent.csv"),
        ("--rows other.csv", "lacks the column"),
        ("--data other.csv", "classes"),
        ("--data fresh.csv", "None of run 1's rows"),
        ("--port 99999", "--port"),
        ("--run 9", "no run 9"),
        ("--export train.csv", "is an input"),
        ("--export nextmove-work/notes.sqlite", "own files"),
        ("--export notes.xlsx", "End --export in .csv"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, arguments, words):
    run(patients(120))
    messages().write_csv("other.csv")
    patients(seed=9).write_csv("fresh.csv")
    finished = cli("review", *arguments.split())
    assert (finished.code, finished.out) == (2, "") and words in finished.err
