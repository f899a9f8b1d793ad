"""A dataset's features, before anything is learned from its labels."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Keys, Rows, Singles
from nextmove.data.copies import Copies
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.bags import Bag
from nextmove.features.lexicon import Lexicon
from nextmove.features.vocabulary import Vocabulary
from nextmove.networks.body import Body
from nextmove.recipe.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Space:
    """Which term and category each id stands for. A model stores it, to number new rows alike."""

    terms: dict[str, Keys]  # by block
    levels: Keys  # the values of all category columns, missing included
    level_slots: Codes  # for each level, its column in Features.levels
    lexicon: Lexicon | None = None  # there if disguised words are repaired
    bodies: dict[str, Body] = field(default_factory=dict)  # by embedding block
    widths: dict[str, int] = field(default_factory=dict)  # of the dense blocks

    @cached_property
    def term_ids(self) -> dict[str, Vocabulary]:
        return {block: Vocabulary(keys) for block, keys in self.terms.items()}

    @cached_property
    def level_ids(self) -> Vocabulary:
        return Vocabulary(self.levels)


@dataclass(frozen=True, eq=False)
class Features:
    space: Space
    bags: dict[str, Bag]  # by block
    numbers: Doubles  # rows by measures; NaN where missing
    levels: Codes  # rows by category columns; UNKNOWN where the space lacks the value
    sources: Codes  # for each measure and then each category column, its place in the schema
    has_table: bool  # some of those are not just measures of a text
    dense: dict[str, Singles]  # by block; rows by its width
    data: Dataset  # the rows themselves, which networks read
    recipe: Recipe
    copies: Copies

    @property
    def entries_a_row(self) -> int:
        """The terms, columns and dense values of an average row."""
        terms = sum(len(bag.ids) for bag in self.bags.values()) // max(len(self.numbers), 1)
        return 1 + terms + len(self.sources) + sum(own.shape[1] for own in self.dense.values())

    def dense_rows(self, rows: Rows) -> Singles:
        return np.hstack([np.empty((len(rows), 0), np.float32), *(own[rows] for own in self.dense.values())])

    def has(self, kind: Kind) -> bool:
        return any(column.kind is kind for column in self.data.schema.columns)

    def level_counts(self, rows: Rows, labels: Codes, classes: int) -> Doubles:
        """How many of `rows` have each level, by class."""
        cells = self.levels[rows].astype(np.int64) * classes + labels[:, None]
        counts = np.bincount(cells.ravel(), minlength=len(self.space.levels) * classes)
        return counts.reshape(-1, classes).astype(np.float64)
