"""The table that `pick` writes: each row with its reason, ready for a label."""

import numpy as np
import polars as pl

from nextmove.base.arrays import Doubles, Singles
from nextmove.base.phrases import percent
from nextmove.data.cells import Names
from nextmove.model.parts import Parts
from nextmove.moves.candidates import Candidates
from nextmove.moves.picking import Aim

RESEMBLES = 0.5  # the likeness from which a row is said to be like some mistakes
SURE = 0.8
LABEL_PLACE = 2  # among the table's columns
BLIND = "at random: the model is no better than guessing yet"


def picked_table(
    parts: Parts, picked: Candidates, aim: Aim, mistakes: list[str], likeness: Singles
) -> pl.DataFrame:
    """`likeness` is to each kind of `mistakes`, by row. Our columns give way to inputs of their names."""
    classes, cells, names = parts.schema.classes, picked.cells, Names(picked.cells.columns)
    reasons = [
        BLIND if aim.is_blind else _resemblance(aim, mistakes, own) + _doubt(aim, classes, chances)
        for chances, own in zip(picked.probabilities, likeness.T, strict=True)
    ]
    guesses = pl.Series(classes).gather(parts.decision.labels(picked.probabilities))
    label = names.find(parts.schema.label or "label") or parts.schema.label or "label"
    labels = cells[label] if label in cells else pl.Series([None] * len(reasons), dtype=pl.String)
    taken, id_column = Names([*cells.columns, label]), names.find("id")
    ids = cells[id_column] if id_column and id_column != label else picked.data.ids
    ours = {
        "id of the row" if label == "id" else "id": ids,
        "reason picked" if taken.find("reason") else "reason": pl.Series(reasons),
        label: labels,
        "guess of the model" if taken.find("guess") else "guess": guesses,
    }
    return pl.DataFrame(ours).hstack(cells.drop(id_column or "id", label, *_unread(parts), strict=False))


def _unread(parts: Parts) -> tuple[str, ...]:
    """A message's bulky columns, where the model reads none of them."""
    is_plain_mail = parts.schema.source == "mail" and not {"routing", "body"} & set(parts.recipe.features)
    return ("headers", "html", "attachments") if is_plain_mail else ()


def _resemblance(aim: Aim, mistakes: list[str], likeness: Singles) -> str:
    if mistakes and likeness.max() > (RESEMBLES / 2 if aim.at_mistakes else RESEMBLES):
        return f"like {mistakes[likeness.argmax()]}; "
    return ""


def _doubt(aim: Aim, classes: tuple[str, ...], chances: Doubles) -> str:
    def named(label: int) -> str:
        return f"{classes[label]} ({percent(chances[label])})"

    if aim.favoured is not None and chances[aim.favoured] < 0.5:
        return f"may be {named(aim.favoured)}"
    first, second = np.argsort(-chances, kind="stable")[:2]
    return f"{'unsure: ' if chances[first] < SURE else ''}{named(first)} or {named(second)}"
