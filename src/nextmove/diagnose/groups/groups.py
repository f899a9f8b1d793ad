"""From patterns in a sample to groups that are measured on every row, merged and ranked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nextmove.base.arrays import Bools, Rows
from nextmove.base.phrases import counted, shortened
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.slicing import part_of
from nextmove.diagnose.excerpts import excerpt
from nextmove.diagnose.groups.family import Family
from nextmove.diagnose.groups.sample import draw_sample, independent_rows
from nextmove.diagnose.groups.search import Pattern, search
from nextmove.diagnose.groups.traits import column_families
from nextmove.diagnose.skip import Skip
from nextmove.metrics.confusion import confusion_matrix
from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.goal import PROMISES, Metric
from nextmove.metrics.judgement import Judgement, judge
from nextmove.metrics.predictions import Predictions, clumping
from nextmove.metrics.scorecard import headline

if TYPE_CHECKING:
    from nextmove.features.table import Features

FEWEST_MISTAKES = 10
MOST_GROUPS, EXAMPLES = 10, 3
OVERLAP = 0.5  # of a group's mistakes, for it to be merged into a worse group that has them too


@dataclass(frozen=True)
class Example:
    id: str
    label: str
    said: str
    shows: str


@dataclass(frozen=True)
class ErrorGroup:
    description: str
    label: str | None  # the true class; None where the group cuts across the classes
    kind: str | None  # "false_positive" or "false_negative", of two classes
    traits: tuple[str, ...]
    rows: int  # right and wrong
    ids: tuple[str, ...]  # of its mistakes
    share: float  # of all mistakes
    rate: Estimate
    usual_rate: float  # of its class
    most_gain: float | None  # in the headline metric, if all its mistakes were fixed
    examples: tuple[Example, ...]
    merged: tuple[str, ...] = ()  # other descriptions of much the same mistakes

    @property
    def lift(self) -> float:
        return len(self.ids) / self.rows / self.usual_rate


@dataclass(frozen=True, eq=False)
class _Found:
    pattern: Pattern
    members: Rows
    mistakes: Rows
    usual: float  # mistakes among as many rows of the same classes


def error_groups(
    data: Dataset, rows: Rows, predictions: Predictions, judged: Judgement, features: Features | None = None
) -> tuple[ErrorGroup, ...] | Skip:
    """Worst first, by mistakes beyond the class's rate. `predictions` are for these `rows` of the data."""
    truth, wrong = predictions.truth, judged.predicted != predictions.truth
    if (count := int(wrong.sum())) < FEWEST_MISTAKES:
        return Skip(f"A pattern needs at least {FEWEST_MISTAKES} mistakes to show, not {count}.")
    part = part_of(data, rows)
    families: list[Family] = [one for one in column_families(part) if one.runs and np.ptp(one.codes)]
    if any(column.kind is Kind.TEXT for column in data.schema.columns):
        # Imported here, so that a table is searched without loading the compiler.
        from nextmove.diagnose.groups.words import word_families

        families += word_families(data, rows, features)
    if images := [column.name for column in data.schema.columns if column.kind is Kind.IMAGE]:
        from nextmove.diagnose.groups.looks import image_families

        vectors = features.dense_rows(rows) if features and features.dense and len(images) == 1 else None
        for name in images:
            looks = image_families(part.frame[name], part.ids, vectors, len(images) > 1)
            families += [one for one in looks if one.runs and np.ptp(one.codes)]
    if not families:
        return Skip(
            f"No column tells the {counted(count, 'mistake')} from other rows. Add the model's inputs."
        )
    rates = np.bincount(truth, wrong) / np.maximum(np.bincount(truth), 1)
    found = []
    sample = draw_sample(truth, wrong, independent_rows(part, predictions.units))
    for pattern in search(families, sample, predictions.classes > 2):
        holds = [family.holds(trait) for family, trait in pattern.traits]
        members = np.flatnonzero(
            np.all(holds + [truth == pattern.label] * (pattern.label is not None), axis=0)
        )
        found.append(_Found(pattern, members, members[wrong[members]], float(rates[truth[members]].sum())))
    return tuple(
        _measured(one, merged, part, predictions, judged, wrong)
        for one, merged in _merge(found)[:MOST_GROUPS]
    )


def _merge(found: list[_Found]) -> list[tuple[_Found, list[_Found]]]:
    kept: list[tuple[_Found, list[_Found]]] = []
    for one in sorted(found, key=lambda one: one.usual - len(one.mistakes)):
        # A pattern in what the earlier groups left need not be one against the whole class.
        if len(one.mistakes) < min(1.2 * one.usual, (len(one.members) + one.usual) / 2):
            continue
        for worse, merged in kept:
            if np.isin(one.mistakes, worse.mistakes, kind="table").mean() >= OVERLAP:
                merged.append(one)
                break
        else:
            kept.append((one, []))
    return kept


def _measured(
    found: _Found,
    merged: list[_Found],
    data: Dataset,
    predictions: Predictions,
    judged: Judgement,
    wrong: Bools,
) -> ErrorGroup:
    classes, pattern, members, mistakes = data.schema.classes, found.pattern, found.members, found.mistakes
    positive, truth = judged.card.goal.positive, predictions.truth
    columns = [family.column for family, _ in pattern.traits if family.column]
    surest = mistakes[np.argsort(predictions.scores[mistakes, truth[mistakes]], kind="stable")]
    # The surest mistakes are often wrong labels, so the examples are spread over the group.
    shown = np.unique(np.linspace(0, len(surest) - 1, 2 * EXAMPLES + 1)[1::2].astype(np.int64))
    description, traits = _described(pattern, classes)
    return ErrorGroup(
        description,
        None if pattern.label is None else classes[pattern.label],
        None if positive is None else "false_negative" if pattern.label == positive else "false_positive",
        traits,
        len(members),
        tuple(data.ids.gather(mistakes).to_list()),
        len(mistakes) / int(wrong.sum()),
        proportion(len(mistakes), len(members), clumping(wrong[members], predictions.units[members])),
        found.usual / len(members),
        gain_if_fixed(mistakes, predictions, judged),
        tuple(
            Example(
                data.ids[row],
                classes[truth[row]],
                classes[judged.predicted[row]],
                excerpt(data, row, columns),
            )
            for row in surest[shown].tolist()
        ),
        tuple(_described(one.pattern, classes)[0] for one in merged),
    )


def _described(pattern: Pattern, classes: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    traits = tuple(family.describe(trait) for family, trait in pattern.traits)
    label = "any class" if pattern.label is None else shortened(classes[pattern.label])
    others = dict.fromkeys(family.describe(trait) for family, trait in pattern.companions)
    also = ", ".join(one for one in others if one not in traits)
    return ", ".join([label, *traits]) + f" (mostly also: {also})" * bool(also), traits


def gain_if_fixed(mistakes: Rows, predictions: Predictions, judged: Judgement) -> float | None:
    card, truth = judged.card, predictions.truth[mistakes]
    goal = card.goal
    if goal.aim in PROMISES or goal.metric is Metric.AVERAGE_PRECISION:
        scores = predictions.scores.copy()
        scores[mistakes] = np.where(truth[:, None] == np.arange(2), scores.max(axis=0), scores.min(axis=0))
        predictions = replace(predictions, scores=scores)
    if goal.aim in PROMISES:
        # What a promise leaves free gains by the threshold moving.
        after = judge(goal, predictions).card.metric.value
    else:
        moved = confusion_matrix(truth, judged.predicted[mistakes], predictions.classes)
        after = headline(goal, card.confusion - moved + np.diag(moved.sum(axis=1)), predictions, 1.0).value
    if after is None or card.metric.value is None:
        return None
    return max(goal.metric.sign * (after - card.metric.value), 0.0)
