"""Columns of a predictions file that restate the prediction. As traits they would explain every mistake."""

import re

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes, Doubles
from nextmove.data.cells import as_text, fold
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.words import clean_categories

_SCORE = "p|prob|proba|probability|score|logit"
_SAID = "pred|predicted|prediction|hat|confidence|correct|wrong|why|unsure"
_OUTPUT = f"(y|is|model)?({_SAID}|{_SCORE}){{1,2}}(label|class)?"
_ANSWERS = ["0", "1", "true", "false", "yes", "no", "right", "wrong", "tp", "fp", "tn", "fn"]
MOST_ROWS = 5000
MANY_VALUES, FEWEST_LIKELY = 20, 10
SMOOTH = 0.05  # of the jumps that a column makes in random order, when the rows are ordered by score


def echoes(data: Dataset, scores: Doubles) -> list[str]:
    """`scores` has one number a row: its score, or its predicted class."""
    names = "|".join(_letters(name) for name in data.schema.classes)
    by_name = re.compile(rf"{_OUTPUT}|({_SCORE})({names}|[01])|({names})({_SCORE})")
    answers = [*_ANSWERS, *clean_categories(pl.Series(data.schema.classes)).drop_nulls()]
    rows = np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]
    truth, scores = data.truth[rows], scores[rows]

    def restates(values: pl.Series, kind: Kind) -> bool:
        ranks = values.rank().fill_null(0).to_numpy()
        if _follows(ranks, scores, np.zeros_like(truth)):
            return True
        if kind is Kind.NUMBER and values.n_unique() > MANY_VALUES:
            return _follows(ranks, scores, truth) or _is_class_score(values.to_numpy(), scores)
        # An input such as a language may decide the mistakes by itself, and that is worth finding.
        is_answer = clean_categories(as_text(values)).drop_nulls().is_in(answers).all()
        return bool(is_answer) and _follows(ranks, scores, truth)

    return [
        column.name
        for column in data.schema.columns
        if column.kind is not Kind.IMAGE
        and (by_name.fullmatch(_letters(column.name)) or restates(data.frame[column.name][rows], column.kind))
    ]


def _follows(values: Doubles, leader: Doubles, strata: Codes) -> bool:
    """Whether, within each stratum, the values hardly jump once the rows are ordered by the leader."""
    within = np.diff(np.sort(strata)) == 0
    ordered, shuffled = (
        np.abs(np.diff(values[np.lexsort(keys)]))[within].sum() for keys in ((leader, strata), (strata,))
    )
    return bool(ordered < SMOOTH * shuffled)


def _is_class_score(values: Doubles, said: Doubles) -> bool:
    """Whether a cut decides between two predictions, or a chance above a half means one class."""
    if len(np.unique(said)) == 2:
        return _follows(said, values, np.zeros(len(said), np.int32))
    likely = said[values > 0.5]
    is_chance = not ((values < 0) | (values > 1)).any()
    return (
        is_chance and len(likely) >= FEWEST_LIKELY and bool(np.mean(likely == np.median(likely)) > 1 - SMOOTH)
    )


def class_chances(data: Dataset) -> Doubles | None:
    """From the columns p_<class>, as `predict` writes them, if all are there. NaN in an empty cell."""
    numbers = {fold(column.name): column.name for column in data.schema.columns if column.kind is Kind.NUMBER}
    names = [numbers.get(fold(f"p_{name}")) for name in data.schema.classes]
    if None in names or len(set(names)) < len(names):
        return None
    chances = data.frame[list(filter(None, names))].to_numpy()
    return None if ((chances < 0) | (chances > 1)).any() else chances


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
