"""What the steps of the loop return."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from nextmove.diagnose.advice import Advice
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.findings import Finding
from nextmove.diagnose.forecast import Forecast, Growth
from nextmove.diagnose.groups.groups import ErrorGroup
from nextmove.diagnose.reviewed import Reviewed
from nextmove.diagnose.suspects import Suspects
from nextmove.metrics.decision import Threshold
from nextmove.metrics.estimate import Estimate
from nextmove.report.exhibits import Exhibits
from nextmove.report.plain import diagnosis_fields, reviewed_fields
from nextmove.report.summary import summary_text
from nextmove.report.terminal import diagnosis_text


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Prints as the command does, and shows its report in a notebook."""

    details: Diagnosis
    exhibits: Exhibits = field(default=Exhibits(), kw_only=True)
    reviewed: Reviewed | None = field(default=None, kw_only=True)  # where rows have notes from `review`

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

    @property
    def verdict(self) -> str | None:
        """high_variance, high_bias, both, good_enough or unclear. None from `evaluate`."""
        return self.details.verdict.code.value if self.details.verdict else None

    @property
    def forecasts(self) -> tuple[Growth, ...]:
        return forecast.steps if isinstance(forecast := self.details.forecast, Forecast) else ()

    @property
    def error_groups(self) -> tuple[ErrorGroup, ...]:
        return groups if isinstance(groups := self.details.groups, tuple) else ()

    @property
    def moves(self) -> tuple[Advice, ...]:
        """Best first."""
        return self.details.moves

    @property
    def suspect_labels(self) -> pl.DataFrame:
        """id, given, suggested and the chance that the given label is wrong, most suspect first."""
        classes, found = pl.Series(self.classes), self.details.facts.suspects
        schema = {"id": pl.String(), "given": pl.String(), "suggested": pl.String(), "chance": pl.Float64()}
        if not isinstance(found, Suspects):
            return pl.DataFrame(schema=schema)
        columns = found.ids, classes.gather(found.given), classes.gather(found.suggested), found.chances
        return pl.DataFrame(dict(zip(schema, columns, strict=True)), schema)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from nextmove.report.html import framed

        return framed(self.to_html())

    def to_text(self, *, details: bool = False) -> str:
        """One screen, or with `details` everything."""
        return (diagnosis_text if details else summary_text)(self.details, self.reviewed)

    def to_dict(self) -> dict[str, Any]:
        return diagnosis_fields(self.details) | (reviewed_fields(self.reviewed) if self.reviewed else {})

    def to_html(self, *, examples: bool = True) -> str:
        """The report. Without `examples` it holds no rows of the data."""
        from nextmove.report.html import report_html

        return report_html(self.to_dict(), self.exhibits, examples)
