"""What the data checks must say of well-known public tables. Needs NEXTMOVE_DATA."""

import os
from pathlib import Path

import pytest

import nextmove

pytestmark = pytest.mark.skipif("NEXTMOVE_DATA" not in os.environ, reason="NEXTMOVE_DATA is not set")


@pytest.mark.parametrize(
    ("name", "leaks", "others"),
    [
        ("titanic", {"boat", "body"}, set()),
        ("bank_marketing", set(), {("dominant", "duration"), ("time_order", None)}),
        ("stroke", set(), {("identifier", "id")}),
        ("diabetes_readmission", set(), {("repeated_entity", "patient_nbr"), ("identifier", "encounter_id")}),
        ("thyroid_sick", set(), set()),
        ("adult", set(), set()),
        ("german_credit", set(), set()),
    ],
)
def test_findings(name, leaks, others):
    result = nextmove.run(Path(os.environ["NEXTMOVE_DATA"], name, "train.csv"), workspace=None)
    found = {(finding.code, finding.column) for finding in result.findings}
    assert {column for code, column in found if code == "leak"} == leaks
    assert others <= found
