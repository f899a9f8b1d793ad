"""What `run` and `evaluate` return."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import polars as pl

from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.diagnosis import Diagnosis, Measurement
from nextmove.metrics.estimate import Estimate
from nextmove.model.model import Model
from nextmove.report.plain import diagnosis_fields, measurement_fields
from nextmove.report.terminal import diagnosis_text, measurement_text

Details = TypeVar("Details", bound=Measurement)


@dataclass(frozen=True, repr=False, eq=False)
class _Result(Generic[Details]):
    details: Details

    @property
    def rows(self) -> int:
        return self.details.rows

    @property
    def classes(self) -> tuple[str, ...]:
        return self.details.classes

    @property
    def positive(self) -> str | None:
        positive = self.details.card.goal.positive
        return None if positive is None else self.classes[positive]

    @property
    def metric(self) -> Estimate:
        """The headline figure."""
        return self.details.card.metric

    @property
    def precision(self) -> Estimate | None:
        """Of the positive class; None for more than two classes."""
        return figures.precision if (figures := self.details.card.positive) else None

    @property
    def recall(self) -> Estimate | None:
        return figures.recall if (figures := self.details.card.positive) else None


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(_Result[Measurement]):
    """Prints as `nextmove evaluate` does."""

    def __repr__(self) -> str:
        return measurement_text(self.details)

    def to_dict(self) -> dict[str, Any]:
        return measurement_fields(self.details)


@dataclass(frozen=True, repr=False, eq=False)
class Run(_Result[Diagnosis]):
    """Prints as `nextmove run` does. Its figures are out of fold."""

    model: Model | None  # None for your own estimator
    held_out: pl.DataFrame  # id, part, truth, label and p_<class> of every row that was validated or sealed
    number: int | None = None  # None where nothing was stored
    folder: Path | None = None

    @property
    def curve(self) -> tuple[CurvePoint, ...]:
        return self.details.curve

    def __repr__(self) -> str:
        return diagnosis_text(self.details)

    def to_dict(self) -> dict[str, Any]:
        return diagnosis_fields(self.details) | ({"run": self.number} if self.number else {})
