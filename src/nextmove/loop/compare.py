"""`compare`: two runs on the rows that both validated, and on the same labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.phrases import listing
from nextmove.loop.notes import corrected_labels
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.paired import paired_gain
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import score
from nextmove.report.contrast import Contrast
from nextmove.workspace.held_out import held_part
from nextmove.workspace.workspace import Workspace

FEWEST_ROWS = 20


def compare(before: int, after: int, *, workspace: Location = DEFAULT_WORKSPACE) -> Contrast:
    """By the later run's metric and labels, with any corrections. The sealed rows stay out of it."""
    store = Workspace(Path(workspace))
    runs = store.run(before), store.run(after)
    old, new = (one.summary() for one in runs)
    if old["classes"] != new["classes"]:
        raise InputError(
            f"Run {before} has the classes {listing(old['classes'])}, and run {after} has "
            f"{listing(new['classes'])}. Compare runs on the same data."
        )
    held_before, held_after = (held_part(one, "validation") for one in runs)
    classes, rows = new["classes"], _shared(held_before, held_after, _is_one_table(old, new))
    if len(rows) < FEWEST_ROWS:
        remedy = "`promote` compares by withheld feedback" if "feedback" in new else "Give both the same data"
        raise InputError(
            f"Runs {before} and {after} validated only {len(rows)} of the same rows, and comparing takes "
            f"{FEWEST_ROWS}. {remedy}; or `evaluate` each on the same test rows."
        )
    truth = rows["truth" if after > before else "truth before"]
    if "key" in rows:
        truth = corrected_labels(store, rows["key"], truth, classes)

    def codes(labels: pl.Series) -> Codes:
        return labels.cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int32)

    units = rows["unit"].to_numpy() if "unit" in rows else np.arange(len(rows))
    goal, sides, said = _goal(new), [], []
    for suffix in (" before", ""):
        chances = rows[[f"p_{name}{suffix}" for name in classes]].to_numpy()
        sides.append(Predictions(codes(truth), chances, units, np.zeros(len(rows), np.int64), stand_in=True))
        said.append(codes(rows[f"label{suffix}"]))
    was_right, is_right = (own == sides[0].truth for own in said)
    return Contrast(
        (before, after),
        goal.metric,
        len(rows),
        score(goal, sides[0], said[0]).metric,
        score(goal, sides[1], said[1]).metric,
        gain=paired_gain(goal, sides[0], sides[1], (said[0], said[1])),
        fixed=tuple(rows["id"].filter(is_right & ~was_right)),
        new=tuple(rows["id"].filter(was_right & ~is_right)),
        still_wrong=int(np.sum(~was_right & ~is_right)),
        relabelled=int(((truth != rows["truth"]) | (truth != rows["truth before"])).sum()),
    )


def _is_one_table(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Whether the runs read the same rows in different ways."""
    is_same = (
        old["inputs"].get("data") == new["inputs"].get("data") and old["class_rows"] == new["class_rows"]
    )
    return bool(is_same and old["reading"] != new["reading"])


def _shared(old: pl.DataFrame, new: pl.DataFrame, is_one_table: bool) -> pl.DataFrame:
    """By content. Where the runs read different columns of one file, by id."""
    found = [new.head(0)]
    for name in ["key"] * ("key" in old and "key" in new) + ["id"] * is_one_table:
        one, other = (own.with_columns(turn=pl.int_range(pl.len()).over(name)) for own in (new, old))
        found.append(one.join(other, [name, "turn"], suffix=" before", maintain_order="left"))
        if len(found[-1]) >= FEWEST_ROWS:
            # Ids that are row numbers pair anything with anything.
            is_sound = name == "key" or found[-1]["truth"].equals(found[-1]["truth before"])
            return found[-1 if is_sound else 0]
    return found[-1]


def _goal(summary: dict[str, Any]) -> Goal:
    positive, wanted = summary["positive"], summary.get("threshold", {}).get("goal", {})
    goal = Goal(
        Metric(summary["metric"]["name"]), None if positive is None else summary["classes"].index(positive)
    )
    prevalence = summary.get("precision_at_prevalence", {}).get("prevalence")
    return replace(
        goal, costs=(wanted.get("cost_fp", 1.0), wanted.get("cost_fn", 1.0)), prevalence=prevalence
    )
