"""Whether a share has moved: beyond chance, and far enough to matter."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nextmove.base.arrays import Doubles

FALSE_ALARMS = 0.05  # the chance of any, over all the looks
LOOKS = 1000
# Cohen's h: 50% to 60%, 10% to 17%, 2% to 6%, or none to 1%. For a normal column, a quarter of a deviation.
SMALLEST_SHIFT = 0.2


@dataclass(frozen=True)
class Shift:
    place: int  # among the shares that were compared
    before: float
    after: float

    @property
    def size(self) -> float:
        return abs(self.after - self.before)


@dataclass(frozen=True)
class Sieve:
    """Divides the chance of a false alarm among all aspects, their shares, and all looks (Bonferroni)."""

    aspects: int
    looks: int
    clumping: float  # of the reference's rows

    def largest(
        self,
        before: tuple[ArrayLike, int],
        after: tuple[ArrayLike, int],
        *,
        only_up: bool = False,
        smallest: float = SMALLEST_SHIFT,
    ) -> Shift | None:
        """Each side is some counts and the rows that they are out of."""
        if not before[1] or not after[1]:
            return None
        old, new = (np.atleast_1d(np.asarray(hits, float)) / rows for hits, rows in (before, after))
        old_rows, new_rows = before[1] / self.clumping, after[1]
        pooled = (old * old_rows + new * new_rows) / (old_rows + new_rows)
        # Half the G statistic. As in Chernoff's bound, chance passes x with a probability under 2 exp(-x).
        surprise = old_rows * _divergence(old, pooled) + new_rows * _divergence(new, pooled)
        bar = math.log(2 * len(old) * self.aspects * self.looks / FALSE_ALARMS)
        moved = 2 * (np.arcsin(np.sqrt(new)) - np.arcsin(np.sqrt(old)))
        passes = (surprise > bar) & ((moved if only_up else np.abs(moved)) >= smallest)
        if not passes.any():
            return None
        place = int(np.argmax(np.abs(new - old) * passes))
        return Shift(place, float(old[place]), float(new[place]))


def _divergence(share: Doubles, other: Doubles) -> Doubles:
    """Kullback and Leibler's, between two coins."""
    sides = ((share, other), (1 - share, 1 - other))
    return np.asarray(
        sum(own * np.log(np.maximum(own, 1e-300) / np.maximum(to, 1e-300)) for own, to in sides)
    )
