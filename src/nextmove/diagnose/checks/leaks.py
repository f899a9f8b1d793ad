"""Columns that give the label away. Only the user knows whether one is a leak, so these are suspicions."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from nextmove.base.arrays import Bools, Doubles
from nextmove.base.phrases import percent
from nextmove.data.dataset import Kind
from nextmove.diagnose.checks.solo import Solo, Survey
from nextmove.diagnose.findings import Finding
from nextmove.metrics.ranking import sweep

MISTAKES_LEFT = 0.15  # of the majority guess's; a strong honest column, such as a lab test, leaves more
FEWEST_MINORITY = 10  # independent rows
PURE = 0.99
LUCK = 1e-6  # the chance, over all columns, of so pure a set of rows
LARGE_PART = 0.5  # of a class, for one value to be suspected of marking it

Evidence = tuple[str, dict[str, float | None]]


def suspected_leaks(survey: Survey, kept: Collection[str]) -> Iterator[Finding]:
    for column in survey.columns:
        if column.name not in kept and (
            found := tells_all(survey, column) or _marks_one_class(survey, column)
        ):
            yield Finding("leak", column.name, *found)


def tells_all(survey: Survey, column: Solo, gap: str = "empty") -> Evidence | None:
    truth = survey.data.truth
    counts = np.bincount(truth)
    guess_error, error = 1 - counts.max() / len(truth), column.error
    if column.numbers is not None and len(counts) == 2 and column.skill > 0:
        # Bins are too coarse for a class that is a thin tail.
        error = min(error, _best_cut_error(column.numbers, truth == 1))
    if (
        error > MISTAKES_LEFT * guess_error
        or _independent(survey, truth != counts.argmax()) < FEWEST_MINORITY
    ):
        return None
    subject = f"{column.name!r} alone"
    if (by_gaps := error_by_gaps(survey, column)) is not None:
        subject, error = f"Whether {column.name!r} is {gap}", by_gaps
    message = (
        f"{subject} gives the label in {percent(1 - error)} of rows; guessing gets "
        f"{percent(1 - guess_error)}."
    )
    return message, {"error": float(error), "majority_error": float(guess_error)}


def error_by_gaps(survey: Survey, column: Solo) -> float | None:
    """Of going only by whether the column is empty; None unless that gives the label away."""
    truth = survey.data.truth
    right = sum(np.bincount(truth[side], minlength=1).max() for side in (column.empty, ~column.empty))
    error = 1 - right / len(truth)
    return float(error) if error <= MISTAKES_LEFT * (1 - np.bincount(truth).max() / len(truth)) else None


def _best_cut_error(numbers: Doubles, is_second: Bools) -> float:
    fewest = len(numbers)
    for filler in (-np.inf, np.inf) if np.isnan(numbers).any() else (0.0,):
        swept = sweep(is_second, np.where(np.isnan(numbers), filler, numbers))
        mistakes = swept.flagged + swept.positives - 2 * swept.hits
        fewest = min(fewest, mistakes.min(), len(numbers) - mistakes.max())
    return fewest / len(numbers)


def _marks_one_class(survey: Survey, column: Solo) -> Evidence | None:
    """Rows that are all of one class, by what is or is not recorded for them."""
    truth, classes = survey.data.truth, survey.data.schema.classes
    counts = np.bincount(truth)
    for rows, how, may_be_commonest, least_part in _suspect_sets(survey, column):
        own = np.bincount(truth[rows], minlength=len(counts))
        label, share = int(own.argmax()), counts[own.argmax()] / len(truth)
        if own[label] < max(PURE * own.sum(), least_part * counts[label], FEWEST_MINORITY):
            continue
        # Were the rows picked at random, this is about the chance of so few strays among them.
        count = _independent(survey, rows)
        strays = round(count * (1 - own[label] / own.sum()))
        log_luck = (count - strays) * math.log(share) + strays * math.log(count * (1 - share) + 1)
        if (may_be_commonest or label != counts.argmax()) and log_luck < math.log(LUCK / len(survey.columns)):
            message = (
                f"Of the {own.sum():,} rows checked where {column.name!r} {how}, "
                f"{percent(own[label] / own.sum())} are {classes[label]!r}, against {percent(share)} of all "
                "rows."
            )
            return message, {
                "rows": int(own.sum()),
                "share": float(own[label] / own.sum()),
                "usual_share": float(share),
            }
    return None


def _suspect_sets(survey: Survey, column: Solo) -> Iterator[tuple[Bools, str, bool, float]]:
    """Rows; their description; whether the commonest class counts; the least part of the class they must be.

    A value recorded for one class only was probably recorded after the outcome. A value that is lacking only
    in the commonest class is innocent: a test that is not ordered for people who look well.
    """
    empty = column.empty
    if empty.any() and not empty.all():
        yield ~empty, "is filled in", bool(empty.mean() >= 0.5), 0.0
        yield empty, "is empty", False, 0.0
    values, truth = survey.data.frame[column.name], survey.data.truth
    if len(survey.data.schema.classes) > 2 or column.kind is Kind.TEXT or empty.all():
        return
    is_rarer = truth == np.bincount(truth, minlength=2).argmin()
    for among, is_usual in ((is_rarer, False), (~is_rarer, True)):
        # The rarer class's favourite value; then anything but the other's, such as a refund that is not 0.
        if len(favourites := values.filter(among).drop_nulls().mode().sort()):
            marked = (values != favourites[0]) if is_usual else (values == favourites[0])
            rows = marked.fill_null(False).to_numpy()
            value = f"{favourites[0]:g}" if column.kind is Kind.NUMBER else repr(str(favourites[0]))
            yield rows, f"is {'not ' * is_usual}{value}", False, LARGE_PART


def _independent(survey: Survey, rows: Bools) -> int:
    return len(np.unique(survey.units[rows]))
