"""What a run found out. Every report is a rendering of this."""

from dataclasses import dataclass

from nextmove.base.choices import Choice
from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.findings import Finding
from nextmove.metrics.decision import Decision
from nextmove.metrics.scorecard import Scorecard
from nextmove.recipe.recipe import Recipe


@dataclass(frozen=True)
class Measurement:
    """Figures for some labelled rows."""

    source: str  # "table", "mail" or "text"
    classes: tuple[str, ...]
    class_rows: tuple[int, ...]
    unlabelled: int
    card: Scorecard
    decision: Decision
    choices: tuple[Choice, ...]

    @property
    def rows(self) -> int:
        return sum(self.class_rows)


@dataclass(frozen=True)
class Diagnosis(Measurement):
    """Here `card` is out of fold."""

    test: Scorecard | None
    test_is_sealed: bool
    by_time: bool
    curve: tuple[CurvePoint, ...]
    findings: tuple[Finding, ...]
    recipe: Recipe | None  # None for a user's own estimator
