"""`audit`: the diagnosis of any model's predictions, from a table of them."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import counted, listing
from nextmove.data.cells import Names
from nextmove.data.dataset import Dataset
from nextmove.data.labels import NO_LABEL, extend_classes
from nextmove.data.numbers import INFINITE
from nextmove.data.options import Listed, names_of
from nextmove.data.read import ReadOptions, Source, read_training
from nextmove.data.slicing import part_of, without_columns
from nextmove.diagnose.diagnosis import Evidence, Facts, diagnose
from nextmove.diagnose.echoes import class_chances, echoes
from nextmove.diagnose.findings import Finding
from nextmove.diagnose.groups.groups import error_groups
from nextmove.diagnose.sampling import with_samples_told
from nextmove.diagnose.suspects import suspect_labels
from nextmove.loop.exhibits import exhibits_of
from nextmove.loop.goals import GoalOptions, Wish
from nextmove.loop.results import Result
from nextmove.metrics.goal import Aim, Goal, Metric
from nextmove.metrics.predictions import Predictions, Scale
from nextmove.metrics.ranking import roc_auc, sweep
from nextmove.workspace.reports import title_of

FOLDS = 10


def audit(
    data: Source,
    *,
    label: str | None = None,
    score: str | None = None,
    predicted: str | None = None,
    group: str | None = None,
    id: str | None = None,
    ignore: Listed = (),
    keep: Listed = (),
    types: dict[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    **goal_options: Unpack[GoalOptions],
) -> Result:
    """Measure a `score` column (the positive class's, of two) or a `predicted` column against the labels.

    The other columns are searched for error groups. Nothing is stored. The rows must have been held out from
    training, or every figure flatters the model.
    """
    wish, column = Wish(goal_options, any_threshold=True), score or predicted
    if column is None or (score and predicted):
        raise InputError(
            "Give either --score COL (the positive class's score) or --predicted COL (the label given)."
        )
    has_goal = bool(wish.numbers.keys() - {"prevalence"})
    if not score and (has_goal or wish.metric is Metric.AVERAGE_PRECISION):
        what = "a goal or an unsure band" if has_goal else "average precision"
        raise InputError(f"--predicted has no scores, and {what} needs them. Give --score COL instead.")
    kinds = {column: "number" if score else "text"} | (types or {})
    reading = ReadOptions(
        label, id, group, None, names_of(ignore), names_of(keep), kinds, encoding, sheet, (column,)
    )
    rows = read_training(data, reading)
    find = Names(rows.frame.columns).require
    classes, values = rows.schema.classes, rows.frame[find(column)]
    if score and len(classes) > 2:
        raise InputError(
            f"--score needs two classes, and there are {len(classes)}: {listing(classes)}. Correct the "
            "labels, or use --predicted COL."
        )
    if score:
        usable, truth = values.is_not_null().to_numpy(), rows.truth
    else:
        classes, truth, given = extend_classes(classes, rows.truth, values)
        usable = given != NO_LABEL
    choices = list(rows.choices)
    rows = replace(without_columns(rows, [values.name]), labels=truth)
    rows = replace(rows, schema=replace(rows.schema, classes=classes))
    if not usable.all():
        missing = counted(int((~usable).sum()), "row")
        choices.append(Choice("missing", f"left out {missing} with no value in {values.name!r}"))
        rows, truth = part_of(rows, np.flatnonzero(usable)), truth[usable]
    class_rows = tuple(np.bincount(truth, minlength=len(classes)).tolist())
    if np.count_nonzero(class_rows) < 2:
        raise InputError(
            f"Rows of only one class have a value in {values.name!r}. Fill it in for the others."
        )
    goal, goal_choices = wish.for_classes(classes, class_rows)
    units = _units(rows)
    if score:
        predictions = _scored(goal, truth, values.drop_nulls().to_numpy(), units, _folds(truth, units, seed))
    else:
        predictions = Predictions(
            truth, np.eye(len(classes))[given[usable]], units, np.zeros_like(units), Scale.LABEL
        )
    findings = _backwards(goal, predictions, classes, values.name)
    everyone, chances = np.arange(len(rows)), None if score else class_chances(rows)
    said = predictions.scores[:, 0] if score else predictions.scores.argmax(axis=1)
    if restating := sorted(set(echoes(rows, said)) - set(map(find, reading.keep))):
        choices.append(
            Choice("columns", f"left out {listing(restating)}: outputs of the model", "--keep COL")
        )
        rows = without_columns(rows, restating)
    scored = (predictions.scores, predictions.scale) if chances is None else (chances, Scale.PROBABILITY)
    facts = Facts(
        "table",
        rows.schema.label,
        classes,
        class_rows,
        rows.unlabelled,
        (*choices, *goal_choices),
        findings,
        suspects=suspect_labels(rows, everyone, *scored),
    )
    diagnosis = diagnose(facts, Evidence(predictions), goal)
    diagnosis = with_samples_told(
        replace(diagnosis, groups=error_groups(rows, everyone, predictions, diagnosis.main))
    )
    exhibits = exhibits_of(diagnosis, Evidence(predictions), rows, everyone)
    return Result(diagnosis, exhibits=replace(exhibits, title=title_of(data)))


def _scored(goal: Goal, truth: Codes, scores: Doubles, units: Rows, folds: Rows) -> Predictions:
    if (finite := scores[np.abs(scores) < INFINITE]).size < len(scores):
        scores = np.clip(scores, finite.min(initial=0) - 1, finite.max(initial=0) + 1)
    scale = Scale.PROBABILITY if 0 <= scores.min() <= scores.max() <= 1 else Scale.SCORE
    if goal.aim is Aim.FIXED and scale is Scale.PROBABILITY and not 0 <= goal.level <= 1:
        raise InputError(
            f"--threshold is {goal.level:g}, but the scores run from 0 to 1. Give a value from 0 to 1."
        )
    both = np.stack([1 - scores, scores] if goal.positive else [scores, 1 - scores], axis=1)
    return Predictions(truth, both, units, folds, scale)


def _units(rows: Dataset) -> Rows:
    own = np.arange(len(rows))
    if rows.groups is None:
        return own
    ranks = rows.groups.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return np.where(ranks > 0, len(rows) + ranks, own)


def _folds(truth: Codes, units: Rows, seed: int) -> Rows:
    """Stratified, with each unit in the fold of its last row."""
    shuffled = np.random.default_rng(abs(seed)).permutation(len(truth))
    by_unit = np.empty(units.max() + 1, np.int64)
    by_unit[units[shuffled[np.argsort(truth[shuffled] > 0, kind="stable")]]] = np.arange(len(truth)) % FOLDS
    return by_unit[units]


def _backwards(
    goal: Goal, predictions: Predictions, classes: tuple[str, ...], column: str
) -> tuple[Finding, ...]:
    if goal.positive is None or predictions.scale is Scale.LABEL:
        return ()
    area = roc_auc(sweep(predictions.truth == goal.positive, predictions.scores[:, goal.positive]))
    if area.high is None or area.high >= 0.5:
        return ()
    other = classes[1 - goal.positive]
    message = (
        f"{column!r} is higher for {other!r} than for {classes[goal.positive]!r} (ROC AUC "
        f"{area.value:.3f}), so it is probably the other class's score. Name that class with --positive, or "
        "give another --score."
    )
    return (Finding("reversed_score", column, message, {"roc_auc": area.value}),)
