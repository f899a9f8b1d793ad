"""Everything that a model consists of: plain values and arrays, and no training rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.features.table import Space
from nextmove.learners.ensemble import Ensemble
from nextmove.learners.network import NetworkMember
from nextmove.metrics.decision import Decision
from nextmove.metrics.goal import Goal
from nextmove.model.calibration import Calibration
from nextmove.model.reference import Reference
from nextmove.networks.body import Body
from nextmove.recipe.recipe import Recipe

_TYPES = {Kind.NUMBER: pl.Float64(), Kind.TIME: pl.Datetime("us"), Kind.IMAGE: pl.Binary()}


@dataclass(frozen=True, eq=False)
class Parts:
    schema: Schema
    recipe: Recipe
    space: Space
    ensemble: Ensemble
    calibration: Calibration
    goal: Goal
    decision: Decision
    leaks: tuple[str, ...] = ()  # columns suspected of giving the label away, which the user has not settled
    reference: Reference | None = None  # for `monitor`

    @property
    def bodies(self) -> list[Body]:
        """Its networks: first those that it trained."""
        trained = [member.body for member in self.ensemble.members if isinstance(member, NetworkMember)]
        return [*trained, *self.space.bodies.values()]

    @property
    def is_slow(self) -> bool:
        """Whether it reads images or runs a network."""
        return bool(self.bodies or self.space.widths)

    def no_rows(self) -> Dataset:
        types = {column.name: _TYPES.get(column.kind, pl.String()) for column in self.schema.columns}
        return Dataset(
            self.schema, pl.DataFrame(schema=types), pl.Series(dtype=pl.String), np.empty(0, np.int64)
        )
