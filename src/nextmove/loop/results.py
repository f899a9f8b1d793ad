"""What the steps of the loop return."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.diagnosis import Diagnosis, Evidence
from nextmove.diagnose.findings import Finding
from nextmove.metrics.decision import Threshold
from nextmove.metrics.estimate import Estimate
from nextmove.model.model import Model, verdict_columns
from nextmove.report.plain import diagnosis_fields
from nextmove.report.terminal import diagnosis_text


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Prints as the command does."""

    details: Diagnosis

    @property
    def rows(self) -> int:
        return self.details.facts.rows

    @property
    def classes(self) -> tuple[str, ...]:
        return self.details.facts.classes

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

    @property
    def threshold(self) -> float | None:
        return rule.value if isinstance(rule := self.details.decision, Threshold) else None

    @property
    def met(self) -> bool:
        """False where the goal could not be promised."""
        return self.details.met

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.details.findings

    def __repr__(self) -> str:
        return diagnosis_text(self.details)

    def to_dict(self) -> dict[str, Any]:
        return diagnosis_fields(self.details)


@dataclass(frozen=True, repr=False, eq=False)
class Run(Result):
    """Its figures are out of fold."""

    model: Model | None  # None for your own estimator
    held_out: pl.DataFrame  # id, part, truth, label and p_<class> of the validated rows, then the sealed ones
    number: int | None = None  # None where nothing was stored
    folder: Path | None = None

    @classmethod
    def of(cls, diagnosis: Diagnosis, evidence: Evidence, model: Model | None, rows: pl.DataFrame) -> Self:
        """`rows` holds the `id` and `part` of the held-out rows."""
        classes, parts = diagnosis.facts.classes, [(evidence.main, diagnosis.main)]
        if evidence.test and diagnosis.test and diagnosis.facts.test_is_sealed:
            parts.append((evidence.test, diagnosis.test))
        verdicts = pl.concat(
            verdict_columns(classes, judged.predicted, own.scores).insert_column(
                0, pl.Series("truth", classes).gather(own.truth)
            )
            for own, judged in parts
        )
        return cls(diagnosis, model, rows.hstack(verdicts))

    @property
    def curve(self) -> tuple[CurvePoint, ...]:
        return self.details.curve

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | ({"run": self.number} if self.number else {})
