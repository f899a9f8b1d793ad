"""What `monitor` found: for the rows as a whole, and window by window."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextmove.metrics.estimate import Estimate
from nextmove.metrics.goal import Metric
from nextmove.model.parts import Parts
from nextmove.monitoring.alarms import Alarm, find_alarms
from nextmove.monitoring.estimation import estimated, measured, watched_goal
from nextmove.monitoring.marks import Marks
from nextmove.monitoring.naming import Examples
from nextmove.monitoring.summary import Summary, reference_of


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive rows."""

    first: str  # a row's number, or a time
    last: str
    summary: Summary
    marks: Marks  # of those that have labels

    def __add__(self, later: "Stretch") -> "Stretch":
        return Stretch(self.first, later.last, self.summary + later.summary, self.marks + later.marks)


@dataclass(frozen=True)
class Window:
    first: str
    last: str
    rows: int
    unreadable: int
    labelled: int
    labels: dict[str, int]  # as predicted
    estimated: Estimate
    measured: Estimate | None
    alarms: list[Alarm]


@dataclass(frozen=True)
class Checkup:
    model: str
    source: str  # "batch" or "log"
    metric: Metric
    positive: str | None
    expected: Estimate  # on held-out training rows
    expected_labels: dict[str, float]
    looks: int
    now: Window
    timeline: list[Window]
    notes: list[str]


def check_up(
    parts: Parts,
    origin: tuple[str, str],
    now: Stretch,
    timeline: Sequence[Stretch],
    examples: Examples,
    looks: int,
    notes: Sequence[str] = (),
) -> Checkup:
    reference, goal, classes = reference_of(parts), watched_goal(parts), parts.schema.classes

    def window(stretch: Stretch, examples: Examples | None = None) -> Window:
        summary, marks = stretch.summary, stretch.marks
        return Window(
            stretch.first,
            stretch.last,
            summary.rows,
            summary.unreadable,
            int(marks.rows.sum()),
            dict(zip(classes, summary.said.tolist(), strict=True)),
            estimated(parts, summary),
            measured(goal, marks) if marks.rows.any() else None,
            find_alarms(parts, summary, marks, examples, looks),
        )

    said = reference.labels(parts.decision)
    return Checkup(
        *origin,
        goal.metric,
        None if goal.positive is None else classes[goal.positive],
        measured(goal, Marks.of(reference.truth, said, len(classes))),
        dict(zip(classes, (np.bincount(said, minlength=len(classes)) / len(said)).tolist(), strict=True)),
        looks,
        window(now, examples),
        [window(stretch) for stretch in timeline],
        list(notes),
    )
