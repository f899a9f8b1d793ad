import gzip

import pytest

from nextmove.base.errors import InputError
from nextmove.data import limits
from nextmove.data.combine import concat
from nextmove.data.read import ReadOptions, read_labelled, read_training, stream_inputs

ENVELOPE = b"From a@example.com Mon Jan  1 00:00:00 2024\n"
MAIL = b"From: a@example.com\nSubject: Hi\n\nFirst line\n\nFrom now on\n"
ROW = ("Hi", "First line\n\nFrom now on", "a@example.com", "no", "\nfrom: a@example.com\n", "", "")
MBOX = ENVELOPE + MAIL.replace(b"\nFrom now", b"\n>From now") + b"\n" + ENVELOPE + MAIL
NOTE = b"From: ann@example.com\nSubject: minutes\n\nWe met."


def make(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


@pytest.fixture
def mail(tmp_path):
    return read_training(make(tmp_path / "mail", {"ham/1.eml": MAIL, "spam/1.eml": MAIL})).schema


@pytest.fixture
def table():
    return read_training({"words": ["see you soon", "win it now"], "label": ["ham", "spam"]}).schema


def test_each_kind_of_class_entry_gives_the_same_rows(tmp_path):
    files = {
        "a/1.eml": MAIL,
        "a/deeper/2": ENVELOPE + MAIL,
        "a/.DS_Store": b"\0",
        "a/Thumbs.db": b"\0",
        "b/cur/1:2,S": MAIL,
        "b/new/2": MAIL.replace(b"\n", b"\r\n"),
        "b/tmp/3": MAIL,
        "c.mbox": MBOX.replace(b"\n", b"\r\n"),
        "d.gz": gzip.compress(MBOX),
        "README.md": b"Our mail",
    }
    data = read_training(make(tmp_path, files))
    ids = ["a/1.eml", "a/deeper/2", "b/cur/1:2,S", "b/new/2", "c.mbox#1", "c.mbox#2", "d.gz#1", "d.gz#2"]
    assert (data.schema.source, data.schema.classes) == ("mail", ("a", "b", "c", "d"))
    assert (data.ids.to_list(), data.labels.tolist()) == (ids, [0, 0, 1, 1, 2, 2, 3, 3])
    assert data.frame.rows() == [ROW] * 8
    assert data.choices[0].message.startswith("ignored 3 stray files")
    assert read_labelled(tmp_path, data.schema).labels.tolist() == data.labels.tolist()
    inputs = concat(*stream_inputs(tmp_path, data.schema))
    assert (inputs.ids.to_list(), inputs.frame.rows()) == (ids, [ROW] * 8)


def test_notes_with_header_like_lines_stay_text(tmp_path):
    files = {
        "a/1.txt": NOTE,
        "a/2.txt": "Grüße aus Köln".encode("utf-16"),
        "b/1.txt": b"",
        "b/2.bin": b"\0" * 99,
    }
    data = read_training(make(tmp_path, files))
    assert data.schema.source == "text"
    assert data.frame["text"].to_list() == [NOTE.decode(), "Grüße aus Köln", ""]
    assert "left out 1 unreadable file: b/2.bin (not text)" in data.choices[0].message


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cur/1": MAIL, "new/2": MAIL, "tmp/3": MAIL}, "one Maildir"),
        ({"1.eml": MAIL, "2.eml": MAIL}, "no classes"),
        ({"ham/1.eml": MAIL, "spam/.keep": b""}, "only one class"),
        (
            {"a/1.png": b"\x89PNG", "b/1.png": b"words"},
            "No file can be read. The first, a/1.png, is not a PNG",
        ),
        (dict.fromkeys(["train/a/1", "train/b/1", "test/a/1", "test/b/1"], b"x"), "sides of a split"),
    ],
)
def test_folders_that_cannot_train(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_training(make(tmp_path, files))


def test_mail_columns_can_be_ignored_or_grouped_by(mail, tmp_path):
    data = read_training(tmp_path / "mail", ReadOptions(ignore=("html",), group="sender"))
    assert data.frame.columns == ["subject", "body", "malformed", "headers", "attachments"]
    assert data.groups.to_list() == ["a@example.com"] * 2
    assert next(stream_inputs([MAIL], data.schema)).frame.columns == data.frame.columns


def test_single_files_are_named_by_their_name(mail, tmp_path):
    make(tmp_path, {"one": ENVELOPE + MAIL, "box": MBOX})
    assert next(stream_inputs(tmp_path / "one", mail)).ids.to_list() == ["one"]
    assert next(stream_inputs(tmp_path / "box", mail)).ids.to_list() == ["box#1", "box#2"]


def test_a_large_mbox_streams(mail, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 777)
    count = limits.BATCH_MESSAGES + 2
    batches = list(stream_inputs(make(tmp_path, {"a.mbox": MBOX * (count // 2)}) / "a.mbox", mail))
    assert [len(batch) for batch in batches] == [limits.BATCH_MESSAGES, 2]
    assert concat(*batches).frame.rows() == [ROW] * count


def test_an_unreadable_file_keeps_its_row_and_a_loop_of_links_ends(mail, tmp_path):
    folder = make(tmp_path / "new", {"1.eml": MAIL, "3.eml.gz": b"\x1f\x8b damaged"})
    (folder / "2.eml").symlink_to(tmp_path / "gone")
    (folder / "loop").symlink_to(folder)
    (batch,) = stream_inputs(folder, mail)
    assert batch.ids.to_list() == ["1.eml", "2.eml", "3.eml.gz"]
    assert batch.errors.is_null().to_list() == [True, False, False]


def test_a_one_text_model_scores_texts_files_and_mail(table, tmp_path):
    def texts(source):
        return concat(*stream_inputs(source, table)).frame["words"].to_list()

    assert texts([" one ", None, MAIL.decode()]) == ["one", "", MAIL.decode().strip()]
    assert texts([MAIL]) == ["Hi\nFirst line\n\nFrom now on"]
    assert texts(make(tmp_path, {"a.txt": b"one, two\nthree, four"}) / "a.txt") == ["one, two\nthree, four"]
    assert texts(make(tmp_path, {"b.txt": b"words\none\ntwo"}) / "b.txt") == ["one", "two"]


def test_a_mail_model_scores_texts_and_tables(mail):
    assert next(stream_inputs(["win", MAIL.decode()], mail)).frame.rows() == [
        ("", "win", "", "no", "\n", "", ""),
        ROW,
    ]
    assert next(stream_inputs({"Subject": "a", "text": "b"}, mail)).frame.rows() == [
        ("a", "b", "", "no", "", "", "")
    ]


def test_a_model_of_many_columns_refuses_bare_texts():
    schema = read_training({"a": [1, 2], "b": [3, 4], "label": ["x", "y"]}).schema
    with pytest.raises(InputError, match="needs a table with the columns 'a', 'b'"):
        list(stream_inputs(["hello"], schema))
