"""What `run` and `threshold` return: a result, with its model and held-out rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from nextmove.base.arrays import Rows
from nextmove.data.dataset import Dataset
from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.diagnosis import Diagnosis, Evidence
from nextmove.loop.exhibits import exhibits_of
from nextmove.loop.results import Result
from nextmove.model.model import Model, verdict_columns
from nextmove.workspace.reports import REPORT


@dataclass(frozen=True, repr=False, eq=False)
class Run(Result):
    """Its figures are out of fold."""

    model: Model | None  # None for your own estimator
    held_out: pl.DataFrame  # id, part, truth, label and p_<class> of the validated rows, then the sealed ones
    number: int | None = None  # None where nothing was stored
    folder: Path | None = None

    @classmethod
    def of(
        cls,
        diagnosis: Diagnosis,
        evidence: Evidence,
        model: Model | None,
        rows: pl.DataFrame,
        data: Dataset | None = None,
        validated: Rows | None = None,
    ) -> Self:
        """`rows` holds the `id` and `part` of the held-out rows. Examples come from the `data`."""
        classes, parts = diagnosis.facts.classes, [(evidence.main, diagnosis.main)]
        if evidence.test and diagnosis.test and diagnosis.facts.test_is_sealed:
            parts.append((evidence.test, diagnosis.test))
        verdicts = pl.concat(
            verdict_columns(classes, judged.predicted, own.scores).insert_column(
                0, pl.Series("truth", classes).gather(own.truth)
            )
            for own, judged in parts
        )
        return cls(
            diagnosis,
            model,
            rows.hstack(verdicts),
            exhibits=exhibits_of(diagnosis, evidence, data, validated),
        )

    @property
    def curve(self) -> tuple[CurvePoint, ...]:
        return self.details.curve

    @property
    def report(self) -> Path | None:
        return self.folder and self.folder / REPORT

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | ({"run": self.number, "report": str(self.report)} if self.number else {})
