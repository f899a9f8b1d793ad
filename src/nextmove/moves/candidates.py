"""From a pool of any size to the rows that `pick` chooses."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Doubles, Keys, Rows, Singles
from nextmove.base.errors import InputError
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.slicing import part_of
from nextmove.model.model import Model
from nextmove.moves.picking import Aim, Picks, directions, informative, varied
from nextmove.trials.identity import content_keys, row_keys

# Candidates that are kept from the pool: for each row wanted, at least, and how many times more with an aim.
CANDIDATES, FEWEST_CANDIDATES, MORE_IF_AIMED = 5, 3000, 4
FEWEST_LABELLED = 600  # that stand for all labelled rows; more would drown the picks' effect on each other
AIMED, LEANING = 10.0, 0.5  # the weight of resembling the mistakes, where they were asked for and where not


class Known(NamedTuple):
    keys: Keys  # `content_keys` of the rows that have labels already
    labelled: Dataset  # some of them, in a random order
    mistakes: dict[str, Dataset]  # examples of each kind to aim at, by its description


class Candidates(NamedTuple):
    data: Dataset
    cells: pl.DataFrame  # as the pool wrote them
    probabilities: Doubles

    def only(self, rows: Rows) -> "Candidates":
        return Candidates(part_of(self.data, rows), self.cells[rows], self.probabilities[rows])

    def joined(self, later: "Candidates") -> "Candidates":
        return Candidates(
            concat(self.data, later.data),
            pl.concat([self.cells, later.cells], how="diagonal"),
            np.vstack([self.probabilities, later.probabilities]),
        )


def best_candidates(
    model: Model, pool: Iterable[tuple[Dataset, pl.DataFrame]], known: Known, aim: Aim, count: int
) -> Candidates:
    """The pool streams past, and only the best distinct rows stay: enough to choose `count` from."""
    most = max(CANDIDATES * count, FEWEST_CANDIDATES) * (MORE_IF_AIMED if aim.at_mistakes else 1)
    best: Candidates | None = None
    with progress.stage("Scoring the pool") as advance:
        for data, cells in pool:
            chances = np.concatenate([scored.probabilities for scored in model.stream([data])])
            is_wanted = ~np.isin(content_keys(data), known.keys)
            if data.errors is not None:
                is_wanted &= data.errors.is_null().to_numpy()
            fresh = Candidates(data, cells, chances).only(np.flatnonzero(is_wanted))
            both = fresh if best is None else best.joined(fresh)
            keys, distinct = np.unique(row_keys(both.data), return_index=True)
            order = np.argsort(-aim.worth(both.probabilities[distinct], keys), kind="stable")
            best = both.only(distinct[order[:most]])
            advance(len(data))
    if best is None or not len(best.data):
        raise InputError("The pool has no readable row that the run does not have already. Give new rows.")
    return best


def chosen(model: Model, best: Candidates, known: Known, aim: Aim, count: int) -> tuple[Candidates, Singles]:
    """The picks, best first, and how like each kind of mistake they are: kinds by picks."""
    labelled = part_of(known.labelled, slice(max(FEWEST_LABELLED, 2 * count)))
    parts = [best.data, labelled, *known.mistakes.values()]
    ends = np.cumsum([len(part) for part in parts[:-1]])
    vectors, labelled_vectors, *mistakes = np.split(directions(model.parts, concat(*parts)), ends)
    likeness = np.array([(vectors @ own.T).max(axis=1) for own in mistakes]).reshape(-1, len(vectors))
    values = aim.worth(best.probabilities, row_keys(best.data))
    is_table = not any(column.kind in (Kind.TEXT, Kind.IMAGE) for column in best.data.schema.columns)
    picks = Picks(vectors, is_table)
    if aim.is_blind:
        return best.only(rows := varied(values, picks, count, spread=0)), likeness[:, rows]
    values *= 1 + (AIMED if aim.at_mistakes else LEANING) * likeness.max(axis=0, initial=0) ** 2
    if aim.at_mistakes or aim.insists or len(model.classes) > 2:
        rows = varied(values, picks, count)
    else:
        chances = np.concatenate([best.probabilities, model.score(labelled).probabilities])[:, 1]
        rows = informative(values, picks, labelled_vectors, chances, count)
    return best.only(rows), likeness[:, rows]
