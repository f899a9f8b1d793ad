"""Cut dated rows into an opening that only trains, blocks that validate in turn, and a sealed end."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bools, Codes, Doubles, Rows
from nextmove.metrics.confusion import confusion_matrix

OPENING = 0.4  # of the unsealed rows, so that even the first fold has a fair amount to learn from
SWING = 0.25  # Cramér's V of class against block


@dataclass(frozen=True, eq=False)
class Timeline:
    parts: Rows  # -1 for the opening and for undated rows, then each block in turn, then the sealed end
    mostly_dated: bool
    caveats: str


def cut_by_time(
    times: Doubles, own: Bools, labels: Codes, is_html: Bools | None, blocks: int, test_share: float
) -> Timeline:
    """The cuts follow the `own` rows. An added row falls in the block of its time, and trains later ones."""
    dated = np.flatnonzero(~np.isnan(times))
    edges = np.linspace(OPENING, 1, blocks + 1) * (1 - test_share)

    def cut(rows: Rows) -> Rows:
        # Rows of one moment share a rank, so they never fall on both sides.
        earlier = np.searchsorted(np.sort(times[rows[own[rows]]]), times[rows]) / max(own[rows].sum(), 1)
        return np.searchsorted(edges, earlier, side="right") - 1

    parts = np.full(len(times), -1)
    parts[dated] = cut(dated)
    caveats = ""
    mine = dated[own[dated]]
    streams = {"class because class shares swing with time": labels}
    if is_html is not None:
        # Newsletters that were all saved early would only train, and they are the ham that gets flagged.
        by_html = (2 * labels + is_html).astype(np.int32)
        streams["class, HTML apart, because their shares swing with time"] = by_html
    for why, stream in streams.items():
        if len(mine) and _swings(stream[mine], parts[mine] + 1):
            for kind in np.unique(stream[dated]):
                rows = dated[stream[dated] == kind]
                parts[rows] = cut(rows)
            caveats = f", cut within each {why}"
    if undated := len(times) - len(dated):
        caveats += f"; {undated:,} undated rows only train"
    return Timeline(parts, 2 * len(mine) >= int(own.sum()), caveats)


def _swings(labels: Codes, blocks: Rows) -> bool:
    table = confusion_matrix(labels, blocks.astype(np.int32), int(max(labels.max(), blocks.max())) + 1)
    sizes = table.sum(axis=1)
    if np.any((sizes >= 5) & ((table[:, 0] < sizes / 10) | (table[:, 0] > 0.8 * sizes))):
        return True
    table = table[np.ix_(sizes > 0, table.sum(axis=0) > 0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(labels)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    excess = np.sum((table - expected) ** 2 / expected) - freedom - 2 * np.sqrt(2 * freedom)
    return bool(excess > SWING**2 * len(labels) * (min(table.shape) - 1))
