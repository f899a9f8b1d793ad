"""A stored run beside its data, read again: which row each held-out score belongs to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Codes, Rows
from nextmove.base.errors import InputError
from nextmove.base.phrases import counted, listing
from nextmove.data.read import Source
from nextmove.loop.inputs import gather
from nextmove.loop.rereading import read_as_before, stored_setup
from nextmove.loop.teaching import with_feedback
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.predictions import Predictions
from nextmove.model.file import read_parts
from nextmove.workspace.feedback import feedback_copy
from nextmove.workspace.finding import Finder
from nextmove.workspace.grounds import GROUNDS_FILE
from nextmove.workspace.held_out import held_part
from nextmove.workspace.workspace import GROUNDS, StoredRun, Workspace

GONE = -1


@dataclass(frozen=True, eq=False)
class PastRun:
    """Every array has one entry a validated row. The sealed rows stay unread."""

    summary: dict[str, Any]
    finder: Finder  # over the data as it is now, with its own labels
    goal: Goal
    predictions: Predictions
    said: Codes
    ids: pl.Series
    rows: Rows  # in the data, or GONE
    kept_its_ids: bool  # every validated row is where it was
    sealed: frozenset[int]  # rows of the data

    @property
    def mistakes(self) -> Rows:
        return np.flatnonzero((self.said != self.predictions.truth) & (self.rows != GONE))


def past_run(store: Workspace, stored: StoredRun, data: Source | None) -> PastRun:
    summary, held = stored.summary(), held_part(stored, "validation")
    setup = stored_setup(stored, data)
    if summary["recipe"]:
        setup, inputs = read_as_before(setup, read_parts(stored.model_path).schema)
    else:
        inputs = gather(setup, all_columns=True)
    if feedback := summary.get("feedback"):
        with feedback_copy(store) as copy:
            inputs = with_feedback(inputs, copy, setup.reading.ignore, feedback["recent"])
    rows = inputs.rows
    if list(classes := rows.schema.classes) != summary["classes"]:
        raise InputError(
            f"The data now has the classes {listing(classes)}, and run {stored.number} had "
            f"{listing(summary['classes'])}. Start again with `nextmove run`."
        )
    finder = Finder(rows)
    places, sealed = np.split(_places(pl.concat([held, held_part(stored, "test")]), finder), [len(held)])
    if gone := int((places == GONE).sum()):
        if gone == len(held):
            raise InputError(
                f"None of run {stored.number}'s rows is in the data. Run again, or give --data DATA."
            )
        progress.notice(f"Left out {counted(gone, 'row')} that the data no longer has.")
    truth, said = (
        held[name].replace_strict(classes, range(len(classes)), return_dtype=pl.Int32).to_numpy()
        for name in ("truth", "label")
    )
    if (stored.folder / GROUNDS).exists():
        _, evidence, goal = GROUNDS_FILE.read(stored.folder / GROUNDS)
        predictions = evidence.main
    else:
        positive = None if summary["positive"] is None else classes.index(summary["positive"])
        goal, alone = Goal(Metric(summary["metric"]["name"]), positive), np.arange(len(held))
        chances = np.stack([held[f"p_{name}"].to_numpy() for name in classes], axis=1)
        predictions = Predictions(truth, chances, alone, alone)
    kept = not gone and rows.ids.gather(places).equals(held["id"])
    return PastRun(
        summary, finder, goal, predictions, said, held["id"], places, kept, frozenset(sealed.tolist())
    )


def _places(held: pl.DataFrame, finder: Finder) -> Rows:
    """Pair rows off by all that is known of them, then those left over by less. Early runs kept no keys."""
    data = finder.data
    truth = pl.Series(data.schema.classes).gather(data.truth)
    free = pl.DataFrame({"id": data.ids, "key": finder.keys, "truth": truth}).with_row_index("row")
    places, waiting = np.full(len(held), GONE), held.select("^(id|key|truth)$").with_row_index("at")
    ways = [["key", "id", "truth"], ["key", "truth"], ["key"]] if "key" in held else [["id", "truth"]]
    for names in ways:
        turn = pl.int_range(pl.len()).over(names).alias("turn")
        pairs = waiting.with_columns(turn).join(free.with_columns(turn), on=[*names, "turn"])
        places[pairs["at"].to_numpy()] = pairs["row"].to_numpy()
        waiting = waiting.join(pairs, on="at", how="anti", maintain_order="left")
        free = free.join(pairs, on="row", how="anti", maintain_order="left")
        if waiting.is_empty():
            break
    return places
