"""The labels that held-out scores speak against."""

from dataclasses import astuple, dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.data.dataset import Dataset
from nextmove.diagnose.excerpts import excerpt
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.slips import find_slips
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.predictions import Scale

FEWEST_ROWS = 50
LEAST_CHANCE, MOST_LISTED, EXCERPTS = 0.01, 50_000, 10


@dataclass(frozen=True, eq=False)
class Suspects:
    """Most suspect first."""

    checked: int  # rows
    wrong: Estimate  # how many of those have a wrong label
    ids: tuple[str, ...]
    given: Codes
    suggested: Codes
    chances: Doubles  # that the given label is wrong
    excerpts: tuple[str, ...]  # of the first few


def suspect_labels(data: Dataset, rows: Rows, scores: Doubles, scale: Scale) -> Suspects | Skip:
    """`scores` are for these `rows` of the data, from models that did not train on them."""
    if scale is Scale.LABEL:
        return Skip("That takes scores: give --score COL, or add a column p_<class> for each class.")
    if not (filled := ~np.isnan(scores).any(axis=1)).all():
        rows, scores = rows[filled], scores[filled]
    if len(rows) < FEWEST_ROWS:
        return Skip(f"That takes at least {FEWEST_ROWS} rows, not {len(rows)}.")
    given = data.truth[rows]
    if (slips := find_slips(given, scores, scale)) is None:
        return Skip("The model is too unsure to tell a wrong label from a hard row.")
    # Where no slip shows, the rows that could be some are still worth a look.
    listed = np.flatnonzero(slips.utmost >= LEAST_CHANCE)
    own = (slips.beliefs if scale is Scale.SCORE else scores)[listed, given[listed]]
    listed = listed[np.argsort(own, kind="stable")][:MOST_LISTED]
    others = slips.beliefs[listed]
    others[np.arange(len(listed)), given[listed]] = -1
    return Suspects(
        len(rows),
        Estimate(*(round(share * len(rows)) for share in astuple(slips.share))),
        tuple(data.ids.gather(rows[listed]).to_list()),
        given[listed],
        others.argmax(axis=1).astype(np.int32),
        slips.chances[listed],
        tuple(excerpt(data, row) for row in rows[listed[:EXCERPTS]].tolist()),
    )
