"""Columns of a predictions file that restate the prediction. As traits they would explain every mistake."""

import re

import numpy as np
import polars as pl

from nextmove.base.arrays import Doubles
from nextmove.data.cells import as_text, fold
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.words import clean_categories

_SCORE = "p|prob|proba|probability|score|logit"
_SAID = "pred|predicted|prediction|hat|confidence|correct|wrong|why|unsure"
_OUTPUT = f"(y|is|model)?({_SAID}|{_SCORE}){{1,2}}(label|class)?"
_ANSWERS = ["0", "1", "true", "false", "yes", "no", "right", "wrong", "tp", "fp", "tn", "fn"]
MOST_ROWS = 5000
MANY_VALUES = 20
SMOOTH = 0.05  # of the jumps that a column makes in random order, when the rows are ordered by score


def echoes(data: Dataset, scores: Doubles) -> list[str]:
    """`scores` has one number a row: its score, or its predicted class."""
    names = "|".join(_letters(name) for name in data.schema.classes)
    by_name = re.compile(rf"{_OUTPUT}|({_SCORE})({names}|[01])|({names})({_SCORE})")
    answers = [*_ANSWERS, *clean_categories(pl.Series(data.schema.classes)).drop_nulls()]
    rows = np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]
    rows = rows[np.argsort(data.truth[rows], kind="stable")]
    by_score = np.lexsort((scores[rows], data.truth[rows]))
    within = np.diff(data.truth[rows]) == 0

    def follows_score(values: pl.Series, kind: Kind) -> bool:
        # An input such as a language may decide the mistakes by itself, and that is worth finding.
        is_measure = kind is Kind.NUMBER and values.n_unique() > MANY_VALUES
        if not is_measure and not clean_categories(as_text(values)).drop_nulls().is_in(answers).all():
            return False
        ranks = values.rank().fill_null(0).to_numpy()
        ordered, shuffled = (np.abs(np.diff(own))[within].sum() for own in (ranks[by_score], ranks))
        return bool(ordered < SMOOTH * shuffled)

    return [
        column.name
        for column in data.schema.columns
        if by_name.fullmatch(_letters(column.name))
        or follows_score(data.frame[column.name][rows], column.kind)
    ]


def class_chances(data: Dataset) -> Doubles | None:
    """From the columns p_<class>, as `predict` writes them, if they are all there and filled in."""
    numbers = {fold(column.name): column.name for column in data.schema.columns if column.kind is Kind.NUMBER}
    names = [numbers.get(fold(f"p_{name}")) for name in data.schema.classes]
    if None in names or len(set(names)) < len(names):
        return None
    chances = data.frame[list(filter(None, names))].to_numpy()
    return chances if ((chances >= 0) & (chances <= 1)).all() else None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
