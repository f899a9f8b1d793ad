"""One patient, customer or device on both sides of a split."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes, Rows
from nextmove.base.phrases import flag, percent
from nextmove.data.cells import as_text
from nextmove.data.dataset import Kind
from nextmove.diagnose.checks.agreement import agreement
from nextmove.diagnose.checks.identifiers import FEWEST_VALUES, is_named_identifier
from nextmove.diagnose.checks.probe import MOST_ROWS, Probe, flatters
from nextmove.diagnose.findings import Finding
from nextmove.features.hashing import hash_strings
from nextmove.recipe.recipe import ExtraTrees, Linear

MOST_ROWS_A_VALUE = 50
LEAST_EXCESS = 0.25  # of agreement, for a plain number: most of them agree a little
MOST_TRIED = 2
STANDARD_ERRORS = 4


def repeated_entities(probe: Probe, grouped_by_user: bool) -> Iterator[Finding]:
    data = probe.data
    if probe.split.by_time or grouped_by_user:
        return
    if data.groups is not None:
        yield from _measured(probe, data.groups.alias(data.schema.group or ""), handled=True)
        return
    for values in _candidates(probe)[:MOST_TRIED]:
        if _shows_in_other_columns(probe, values) and (
            finding := next(_measured(probe, values, False), None)
        ):
            yield finding
            return


def _shows_in_other_columns(probe: Probe, values: pl.Series) -> bool:
    """Any telling category scores worse on values never seen. An entity is known without its name too."""
    if (others := probe.without([values.name])) is None:
        return False
    # Deep trees remember rows best.
    memory = others.with_learners([ExtraTrees(trees=20) if others.features.has_table else Linear()])
    return any(_measured(replace(probe, method=memory), values, False))


def _candidates(probe: Probe) -> list[pl.Series]:
    """Columns of many values whose rows agree on the label more than by chance, likeliest first."""
    data, rows = probe.data, probe.split.unsealed
    # One row of each set of copies, since those are kept together already.
    rows = rows[np.unique(probe.split.units.copies[rows], return_index=True)[1]]
    found = []
    for column in data.schema.columns:
        values = data.frame[column.name]
        is_whole = column.kind is Kind.NUMBER and not (values.drop_nulls().to_numpy() % 1).any()
        named = is_named_identifier(column.name)
        fewest = max(FEWEST_VALUES, 0 if named else len(data) / MOST_ROWS_A_VALUE)
        if (is_whole or column.kind is Kind.CATEGORY) and values.n_unique() >= fewest:
            codes = values.rank("dense").fill_null(0).to_numpy()[rows].astype(np.int64)
            excess, strength = _agreement_within(codes, data.truth[rows])
            if excess >= (LEAST_EXCESS if is_whole and not named else 0):
                found.append((strength, as_text(values)))
    return [
        values for strength, values in sorted(found, key=lambda one: -one[0]) if strength > STANDARD_ERRORS
    ]


def _agreement_within(codes: Rows, truth: Codes) -> tuple[float, float]:
    order = np.argsort(codes, kind="stable")
    same = np.flatnonzero((np.diff(codes[order]) == 0) & (codes[order][1:] != 0))
    return agreement(truth[order[same]], truth[order[same + 1]], truth)


def _measured(probe: Probe, values: pl.Series, handled: bool) -> Iterator[Finding]:
    """Score the same rows in random folds, and in folds that keep each value on one side."""
    rows = probe.split.unsealed
    # Whole entities, or a sample would seldom hold two rows of one.
    draws = np.where(values.is_null().to_numpy(), probe.split.units.keys, hash_strings(values))[rows]
    rows = rows[np.argsort(draws, kind="stable")[: MOST_ROWS * 5 // 4]]
    mixed, apart = probe.refolded(rows, None, None), probe.refolded(rows, values[rows], None)
    if mixed is None or apart is None or not (handled or flatters(mixed, apart)):
        return
    name, share = values.name, float((values.is_duplicated() & values.is_not_null()).sum() / len(values))
    scores = (
        f"{probe.metric.words} is {mixed.metric.value:.3f} with an entity's rows on both sides, and "
        f"{apart.metric.value:.3f} apart"
    )
    advice = (
        f"They were kept apart, as for new entities. To mix them: {flag('--keep', name)}."
        if handled
        else f"They were mixed. If the model will meet new ones, use {flag('--group', name)}."
    )
    message = f"{percent(share)} of rows share their {name!r} with another. On a sample, {scores}. {advice}"
    yield Finding(
        "repeated_entity",
        name,
        message,
        {"share": share, "mixed": mixed.metric.value, "apart": apart.metric.value},
    )
