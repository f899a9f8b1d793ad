"""How often labelled rows got their label, as counts that can be added up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextmove.base.arrays import Codes, Rows


@dataclass(frozen=True, eq=False)
class Marks:
    """Both are by true class."""

    right: Rows
    rows: Rows

    @classmethod
    def of(cls, truth: Codes, said: Codes, classes: int) -> Self:
        return cls(*(np.bincount(own, minlength=classes) for own in (truth[truth == said], truth)))

    def __add__(self, other: "Marks") -> "Marks":
        return Marks(self.right + other.right, self.rows + other.rows)

    @property
    def is_below_guessing(self) -> bool:
        """Drift can bring a model down to guessing. To do worse than that, the rows must have been picked."""
        seen = self.rows > 0
        return bool(np.mean(self.right[seen] / self.rows[seen]) < 1 / len(self.rows))
