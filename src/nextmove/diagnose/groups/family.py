"""A family is the traits that one column, or one fact about it, gives: all its ranges, or all its values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nextmove.base.arrays import Bools, Bytes, Doubles, Keys, Rows
from nextmove.diagnose.groups.sample import Sample

Trait = tuple[int, int]  # what these mean is up to the family
TWO_SIDED = 0.3  # the weight of a range with two ends, beside one that is open


@dataclass(frozen=True, eq=False)
class Offer:
    """Traits to try."""

    traits: Rows  # one a line
    bits: Keys  # for each, the sample's rows that have it
    weights: Doubles  # each one's share of the chance of a false alarm, fixed before any mistake is seen


class Family(Protocol):
    @property
    def column(self) -> str | None:
        """The one to show in an example, unless it is a text."""

    def offer(self, sample: Sample) -> Offer: ...

    def finer(self, sample: Sample, trait: Trait) -> Offer | None:
        """Exacter forms of a trait that has already passed the test."""

    def holds(self, trait: Trait) -> Bools: ...

    def describe(self, trait: Trait) -> str: ...


@dataclass(frozen=True, eq=False)
class Coded:
    """Each row has a small code, and a trait is the first and the last code of a run of them."""

    column: str | None
    codes: Bytes
    runs: list[Trait]
    name: Callable[[int, int], str]
    is_ordered: bool = False  # then 0 is for missing, and any run of the other codes is a range

    def offer(self, sample: Sample) -> Offer:
        return self._offer(sample, np.array(self.runs))

    def finer(self, sample: Sample, trait: Trait) -> Offer | None:
        if not self.is_ordered or trait[0] == 0:
            return None
        return self._offer(sample, np.transpose(np.triu_indices(int(self.codes.max()))) + 1)

    def holds(self, trait: Trait) -> Bools:
        return (self.codes >= trait[0]) & (self.codes <= trait[1])

    def describe(self, trait: Trait) -> str:
        return self.name(*trait)

    def _offer(self, sample: Sample, runs: Rows) -> Offer:
        first, last = runs.T
        below = sample.bits(self.codes[sample.rows] < np.arange(last.max() + 2, dtype=np.uint8)[:, None])
        weights = np.where(self.is_ordered & (first > 1) & (last < last.max()), TWO_SIDED, 1.0)
        return Offer(runs, below[last + 1] & ~below[first], weights / weights.sum())
