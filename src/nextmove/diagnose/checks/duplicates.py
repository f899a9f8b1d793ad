"""Copies of rows, and copies whose labels disagree."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from nextmove.base.phrases import counted, listing, percent
from nextmove.data.dataset import Dataset
from nextmove.diagnose.findings import Finding
from nextmove.trials.units import Units

MANY_COPIES = 0.05
IDS_SHOWN = 2


def duplicates(data: Dataset, units: Units) -> Iterator[Finding]:
    """Rows that are equal by chance, or a common value, are not copies, and do not count."""
    rows = pl.DataFrame({"unit": units.copies, "key": units.row_keys, "label": data.truth})
    rows = rows.with_row_index("row")
    by_label = rows.group_by("unit", "key", "label").agg(pl.len(), pl.col("row").min())
    sets = by_label.group_by("unit", "key").agg(
        "row", first=pl.col("row").min(), size=pl.col("len").sum(), agreeing=pl.col("len").max()
    )
    copies, torn = len(data) - len(sets), sets.filter(pl.col("size") > pl.col("agreeing")).sort("first")
    involved, doomed = int(torn["size"].sum()), int((torn["size"] - torn["agreeing"]).sum())
    effect: dict[str, float | None] = {
        "copies": copies,
        "conflicting": involved,
        "unavoidable_mistakes": doomed,
    }
    if doomed:
        ids = data.ids.gather(np.sort(torn["row"][0].to_numpy())[:IDS_SHOWN])
        message = (
            f"{involved:,} rows have equal inputs but conflicting labels (such as ids {listing(ids)}). Any "
            f"model must make {counted(doomed, 'mistake')} on them, {percent(doomed / len(data))} of all "
            "rows."
        )
        yield Finding("duplicates", data.schema.label, message, effect)
    elif copies >= MANY_COPIES * len(data):
        message = (
            f"{copies:,} rows ({percent(copies / len(data))}) are copies of others. They stay on one side of "
            "each split, so they do not flatter the score, but they teach nothing new."
        )
        yield Finding("duplicates", data.schema.label, message, effect)
