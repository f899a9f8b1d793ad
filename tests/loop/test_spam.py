import base64
import mailbox
import quopri
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import numpy as np
import polars as pl
import pytest
from samples import messages, patients

import nextmove
from nextmove.data.read import read_training
from nextmove.recipe.recipe import Linear, Recipe

START = datetime(2026, 1, 1, tzinfo=UTC)


def write_mail(folder, count=300, header=lambda number, label: "", body=lambda number, label, text: text):
    for number, (text, label) in enumerate(messages(count).rows()):
        (folder / label).mkdir(parents=True, exist_ok=True)
        date = format_datetime(START + timedelta(hours=number))
        head = f"{header(number, label)}From: a@example.com\nDate: {date}\nSubject: note\n"
        (folder / label / f"{number}.eml").write_text(f"{head}\n{body(number, label, text)}\n")
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return nextmove.run(write_mail(tmp_path_factory.mktemp("mail")), workspace=None).model


def test_disguises_that_training_never_saw_do_not_hide_spam(model, tmp_path):
    model.save(tmp_path / "m")
    ways = ["jackpot", "j4ckp0t", "j a c k p o t", "jасkроt", "jack\u200bpot", "jakcpot", "lunch"]
    mails = [
        f"Subject: note\nContent-Type: text/plain; charset=utf-8\n\nbaken {way} lomir".encode()
        for way in ways
    ]
    assert nextmove.load(tmp_path / "m").predict(mails).tolist() == ["spam"] * 6 + ["ham"]
    assert model.predictions(mails, explain=True)["why"][1].startswith("“j4ckp0t”")


def test_one_message_has_one_score_however_it_is_stored(model, tmp_path):
    text = "<p>Příliš jackpot</p>\nFrom here <a href='http://example.com/a'>on</a>\n".encode()
    head = b"Received: from a.example.net ([203.0.113.9])\n\tby b; 5 Jan 2027 10:00 +0000\nSubject: note\n"
    head += b"Content-Type: text/html; charset=utf-8\n"
    encodings = {
        "8bit": text,
        "base64": base64.encodebytes(text),
        "quoted-printable": quopri.encodestring(text),
    }
    forms = [
        (head + f"Content-Transfer-Encoding: {name}\n\n".encode() + body)
        .replace(b"\n", end)
        for name, body in encodings.items()
        for end in (b"\n", b"\r\n")
    ]  # fmt: skip
    for box in (mailbox.mbox(tmp_path / "a.mbox"), mailbox.Maildir(tmp_path / "maildir")):
        for raw in forms[::2]:
            box.add(raw)
        box.close()
    scores = np.concatenate([model.predict_proba(forms), model.predict_proba(tmp_path)])
    assert len(scores) == 12 and len(np.unique(scores[:, 1])) == 1


def test_a_message_nested_past_the_limit_is_scored_from_its_raw_text(model):
    deep = "".join(f"Content-Type: multipart/mixed; boundary=b{at}\n\n--b{at}\n" for at in range(3000))
    assert model.predictions([f"Subject: note\n{deep}\njackpot".encode()])["error"].to_list() == [None]


def test_a_filters_headers_are_not_learned_from(tmp_path):
    folder = write_mail(
        tmp_path, header=lambda _, label: f"X-Spam-Flag: {label}\n", body=lambda *own: own[2][:40]
    )
    result = nextmove.run(folder, workspace=None)
    assert not result.details.card.beats_guessing and not result.details.facts.leaks


def test_a_header_that_gives_the_label_away_is_named_and_can_be_settled(tmp_path):
    def header(_, label):
        return f"Delivered-To: {label}@example.org\n" + "Organization: 1\nX-Trap: 1\n" * (label == "spam")

    folder = write_mail(tmp_path, header=header, body=lambda *own: own[2][:40])
    assert not nextmove.run(folder, workspace=None).details.facts.leaks
    routed = {"recipe": Recipe(("words", "routing")), "workspace": None}
    result = nextmove.run(folder, **routed)
    assert {(one.code, one.column) for one in result.findings} >= {
        ("leak", "Organization"),
        ("telling_header", "Delivered-To"),
        ("telling_header", "X-Trap"),
    }
    assert result.metric.value > 0.95 and result.details.without_leaks.value < 0.6
    assert result.model.predictions([b"Organization: 1\nSubject: note\n\nx"], explain=True)["why"][
        0
    ].startswith("has header organization")
    ignored, kept = (nextmove.run(folder, **routed, **{how: "organization"}) for how in ("ignore", "keep"))
    assert (
        ignored.metric.value < 0.6 < kept.metric.value
        and not kept.details.facts.leaks + ignored.details.facts.leaks
    )
    with pytest.raises(nextmove.InputError, match="Organisation"):
        nextmove.run(folder, workspace=None, ignore="Organisation")


def test_html_ham_that_is_all_early_is_still_validated_and_becomes_a_group(tmp_path):
    def is_newsletter(number, label):
        return label == "ham" and number < 200 and number % 4 == 1

    def header(number, label):
        return "Content-Type: text/html\n" * (is_newsletter(number, label) or label == "spam")

    def body(number, label, text):
        return f"{text} jackpot" if is_newsletter(number, label) else text

    result = nextmove.run(write_mail(tmp_path, 800, header, body), workspace=None)
    group = result.error_groups[0]
    assert group.kind == "false_positive" and len(group.ids) > 15 and "HTML" in group.description


def test_a_promise_over_time_keeps_a_reserve():
    random, timed = (
        nextmove.run(patients(6000), max_fpr=0.04, split=how, workspace=None) for how in ("random", "time")
    )
    assert (
        timed.details.card.rates.false_positive_rate.value
        < 0.02
        < random.details.card.rates.false_positive_rate.value
    )


def test_the_vocabulary_keeps_the_commonest_words_and_stems_join_forms():
    small = nextmove.run(
        messages(), recipe=Recipe(("words",), vocabulary=5, learners=(Linear(),)), workspace=None
    )
    assert len(small.model.parts.space.terms["words"]) == 5 and small.metric.value == 1
    stemmed = nextmove.run(messages(), recipe=Recipe(("stems", "body", "disguises")), workspace=None).model
    assert stemmed.predict(["jackpots baken", "baken"]).tolist() == ["spam", "ham"]
    with pytest.raises(nextmove.InputError, match="german"):
        nextmove.run(messages(), recipe=Recipe(("stems",), stemmer="germna"), workspace=None)


def test_a_recipes_own_settings_stand_and_the_others_suit_mail(tmp_path):
    recipe = nextmove.run(
        write_mail(tmp_path), recipe=Recipe(("words",), opening=300), workspace=None
    ).details.facts.recipe
    assert (recipe.opening, recipe.idf_power) == (300, 1.2)


@pytest.mark.parametrize("name", ["From", "sender"])
def test_ignoring_the_sender_takes_both_the_column_and_the_header(tmp_path, name):
    model = nextmove.run(write_mail(tmp_path), ignore=[name, "X-Spam-Status"], workspace=None).model
    scores = model.predict_proba(
        [f"From: a@{host}\nSubject: note\n\nx".encode() for host in ("example.com", "b.org")]
    )
    assert scores[0, 0] == scores[1, 0]


def test_many_messages_are_shared_among_processes_and_score_alike(model, tmp_path, monkeypatch):
    folder = write_mail(tmp_path, 120)
    alone = pl.concat(model.tables(folder, jobs=1))
    monkeypatch.setattr("nextmove.data.documents.BATCH_MESSAGES", 7)
    assert pl.concat(model.tables(folder, jobs=2)).equals(alone) and len(alone) == 120
    assert read_training(folder, jobs=2).frame.equals(read_training(folder, jobs=1).frame)


def test_words_beyond_the_reach_do_not_count(model):
    mails = [f"Subject: note\n\n{'baken ' * 500}{last}".encode() for last in ("jackpot", "lomirxx")]
    near, far = model.predict_proba([b"Subject: note\n\nbaken jackpot"]), model.predict_proba(mails)
    assert far[0, 1] == far[1, 1] < near[0, 1]


def test_helper_processes_import_nothing_from_the_current_folder(model, tmp_path, monkeypatch):
    folder = write_mail(tmp_path / "mail", 60)
    (tmp_path / "random.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nextmove.data.documents.BATCH_MESSAGES", 7)
    assert len(pl.concat(model.tables(folder, jobs=2))) == 60 and not (tmp_path / "ran").exists()
