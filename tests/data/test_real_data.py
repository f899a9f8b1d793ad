"""Public data sets, which are not part of the project. Set NEXTMOVE_DATA to their folder to run these."""

import json
import os
import re
from pathlib import Path

import pytest

from nextmove.base.errors import InputError
from nextmove.data.combine import concat
from nextmove.data.dataset import Kind
from nextmove.data.mail import read_message
from nextmove.data.read import ReadOptions, read_training, stream_inputs

DATA = Path(os.environ.get("NEXTMOVE_DATA", ""))
pytestmark = pytest.mark.skipif("NEXTMOVE_DATA" not in os.environ, reason="NEXTMOVE_DATA is not set")


@pytest.mark.parametrize(
    ("name", "label", "rows", "column", "kind"),
    [
        ("as-published/spam.csv", None, 5572, "v2", Kind.TEXT),
        ("as-published/bank-additional-full.csv", None, 41188, "euribor3m", Kind.NUMBER),
        ("as-published/titanic3.csv", "survived", 1309, "ticket", Kind.CATEGORY),
        ("as-published/Telco-Customer-Churn.csv", "churn", 7043, "TotalCharges", Kind.NUMBER),
        ("as-published/healthcare-dataset-stroke-data.csv", "stroke", 5110, "bmi", Kind.NUMBER),
        ("diabetes_readmission/train.csv", None, 75993, "diag_1", Kind.CATEGORY),
        ("waimai/train.csv", None, 9059, "text", Kind.TEXT),
        ("spamassassin/train", None, 4534, "body", Kind.TEXT),
    ],
)
def test_published_data(name, label, rows, column, kind):
    data = read_training(DATA / name, ReadOptions(label=label))
    assert len(data) == rows
    assert {each.name: each.kind for each in data.schema.columns}[column] is kind


def test_the_windows_file_keeps_its_pound_signs():
    assert read_training(DATA / "as-published/spam.csv").frame["v2"].str.contains("£").sum() > 200


def test_the_file_without_a_header_says_so():
    with pytest.raises(InputError, match="no header"):
        read_training(DATA / "as-published/adult-test.csv")


def test_every_mail_fixture_gives_a_row():
    messages = [path.read_bytes() for path in (DATA / "mail-fixtures").rglob("*.eml")]
    data = concat(*stream_inputs(messages, read_training(DATA / "spamassassin/test").schema))
    assert (len(data), data.errors) == (len(messages), None)


def test_subjects_and_texts_agree_with_the_fixtures():
    """Where a fixture expects U+FFFD, for a byte that it cannot decode, any reading of the byte will do."""
    paths = sorted((DATA / "mail-fixtures/stalwart").rglob("*.eml"))
    assert len(paths) > 80
    for path in paths:
        expected, message = (
            json.loads(path.with_suffix(".json").read_bytes()),
            read_message(path.read_bytes()),
        )
        parts = expected["parts"]
        subjects = [one["value"] for one in parts[0]["headers"] if one["name"] == "subject"][-1:]
        bodies = [parts[at]["body"] for at in expected["text_body"]]
        for found, values in ((message.subject, subjects), (message.body, bodies)):
            for text in (value["Text"] for value in values if "Text" in value):
                pattern = ".*?".join(map(re.escape, "".join(text.split()).split("\ufffd")))
                assert re.search(pattern, "".join(found.split())), path
