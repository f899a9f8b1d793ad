"""Rows that were made, not read. They follow the real rows, and only ever train."""

from dataclasses import dataclass, field

import numpy as np

from nextmove.base.arrays import Rows


@dataclass(frozen=True, eq=False)
class Copies:
    """Real row `i` has the altered copies `offsets[i]:offsets[i + 1]`. Synthetic rows belong to none."""

    offsets: Rows | None = None
    synthetic: Rows = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def most(self) -> int:
        """Of any one row."""
        return 0 if self.offsets is None else int(np.diff(self.offsets).max())

    @property
    def first(self) -> int | None:
        """The first row that is a copy."""
        return None if self.offsets is None else int(self.offsets[0])

    def with_copies(self, rows: Rows) -> tuple[Rows, Rows]:
        """The synthetic rows, then each row and its copies: so for more rows the result only grows longer.

        Beside each is the place in `rows` of the one that it comes from, or -1.
        """
        places = np.arange(len(rows))
        if self.offsets is not None:
            counts = self.offsets[rows + 1] - self.offsets[rows] + 1
            places = np.repeat(places, counts)
            ranks = np.arange(len(places)) - (np.cumsum(counts) - counts)[places]
            rows = np.where(ranks == 0, rows[places], self.offsets[rows[places]] + ranks - 1)
        no_places = np.full(len(self.synthetic), -1)
        return np.concatenate([self.synthetic, rows]), np.concatenate([no_places, places])


NO_COPIES = Copies()
