"""Columns that name a row or an entity. They are left out, and an entity's rows are kept on one side."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.phrases import flag, percent
from nextmove.data.cells import as_text
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.slicing import without_columns
from nextmove.diagnose.checks.solo import MOST_ROWS, PARTS, solo
from nextmove.diagnose.findings import Finding

_PEOPLE = "patient|customer|client|user|person|participant|student|employee|member|household"
_THINGS = (
    "account|subject|case|record|row|order|invoice|encounter|visit|ticket|serial|device|policy|session|card"
)
_ID_NAME = re.compile(
    rf"(.* )?(id|uuid|guid)|id .*|(.* )?({_PEOPLE}|{_THINGS}) ?(id|no|nr|nbr|num|number|key|code)"
)
_PERSON_NAME = re.compile(rf"({_PEOPLE}|subject(?=.))( ?(id|no|nr|nbr|num|number|key|code|name))?")
FEWEST_VALUES = 20
FEW_ROWS_A_VALUE = 20  # beyond, a column such as `store_id` is a category worth learning from
UNIQUE = 0.95
RANGES, TELLING = 6, 0.03
REPEATING = 0.02  # of the rows, for an identifier to name an entity rather than a row
EXPECTED_TIES = 8  # whole numbers with none, where a measurement would have this many, are serial numbers


def set_aside_identifiers(
    data: Dataset, kept: Collection[str], ignored: Collection[str], by_time: bool
) -> tuple[Dataset, list[Finding]]:
    """Without times or groups, the identifier that repeats most becomes the group, even if `ignored`."""
    if data.schema.source != "table":
        return data, []
    distinct_rows = data.frame.n_unique()
    inputs = [
        (data.frame[column.name], column.kind) for column in data.schema.columns if column.name not in kept
    ]
    found = [
        (values, kind)
        for values, kind in inputs
        if values.name in ignored or _is_identifier(values, kind, data, distinct_rows)
    ]
    if len(found) == len(data.schema.columns):
        found = [(values, kind) for values, kind in found if values.name in ignored]
    if data.schema.id and data.schema.id not in (*kept, data.schema.group):
        ids = data.ids.replace("", None).alias(data.schema.id)
        numbers = ids.cast(pl.Float64, strict=False)
        found.insert(0, (numbers, Kind.NUMBER) if numbers.count() == ids.count() else (ids, Kind.CATEGORY))
    findings = [_finding(data, values, kind) for values, kind in found if values.name not in ignored]
    data = without_columns(data, [values.name for values, _ in found])
    entities = [values for values, _ in found if _repeats(values, data) >= REPEATING * len(data)]
    if entities and data.groups is None and not by_time:
        entity = min(entities, key=lambda values: values.n_unique())
        data = replace(data, schema=replace(data.schema, group=entity.name), groups=as_text(entity))
    return data, findings


def is_named_identifier(name: str) -> bool:
    return any(pattern.fullmatch(_words(name)) for pattern in (_ID_NAME, _PERSON_NAME))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[$€£%]", name)).lower()


def _repeats(values: pl.Series, data: Dataset) -> int:
    """Rows that share their value with an earlier row, and are not just copies of it."""
    present = values.is_not_null()
    count = values.drop_nulls().n_unique()
    if count == present.sum() or count < FEWEST_VALUES:
        return 0
    return data.frame.with_columns(values).filter(present).n_unique() - count


def _is_identifier(values: pl.Series, kind: Kind, data: Dataset, distinct_rows: int) -> bool:
    words, present = _words(values.name), values.drop_nulls()
    named, personal = _ID_NAME.fullmatch(words), _PERSON_NAME.fullmatch(words)
    if (
        kind in (Kind.TIME, Kind.IMAGE)
        or (kind is Kind.TEXT and not named)
        or (kind is Kind.NUMBER and (present.to_numpy() % 1).any())
    ):
        return False
    count = present.n_unique()
    if count < FEWEST_VALUES:
        return False
    has_few_rows_each = count * FEW_ROWS_A_VALUE >= len(present)
    if personal and (named or has_few_rows_each):
        return True
    if kind is not Kind.NUMBER:
        return bool(named and has_few_rows_each) or count >= UNIQUE * distinct_rows
    is_serial = count == distinct_rows and count**2 / 2 >= EXPECTED_TIES * np.ptp(present.to_numpy())
    if count == distinct_rows and (named or (is_serial and present.is_sorted())):
        return True
    # A rank or a visit's number looks much the same, but its size says something about the label.
    return bool(is_serial or (named and has_few_rows_each)) and _skill_of_size(values, data) < TELLING


def _skill_of_size(values: pl.Series, data: Dataset) -> float:
    """By coarse ranges, on values that were held out."""
    ranks = values.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return solo(pl.Series(ranks * RANGES // (ranks.max() + 1)), Kind.NUMBER, data.truth, ranks % PARTS).skill


def _finding(data: Dataset, values: pl.Series, kind: Kind) -> Finding:
    rows = np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]
    kind = Kind.CATEGORY if kind is Kind.TEXT else kind
    skill = solo(values[rows], kind, data.truth[rows], np.arange(len(rows)) % PARTS).skill
    count = values.drop_nulls().n_unique()
    message = (
        f"{values.name!r} is an identifier ({count:,} values in {len(data):,} rows), so it is left out. "
        f"Alone it explains {percent(round(skill, 3))} of the label. To learn from it: "
        f"{flag('--keep', values.name)}."
    )
    return Finding("identifier", values.name, message, {"values": count, "skill": skill})
