"""`evaluate`: a model's figures on labelled data, and whether they reach the bars that were set."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from nextmove.base import progress
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.data.dataset import Dataset
from nextmove.data.read import ReadOptions, Source, read_labelled
from nextmove.diagnose.diagnosis import Evidence, Facts, diagnose
from nextmove.diagnose.groups.groups import error_groups
from nextmove.diagnose.sampling import with_samples_told
from nextmove.loop.bars import given_bars, stored_bars
from nextmove.loop.goals import metric_named, with_metric
from nextmove.loop.results import Result
from nextmove.loop.stored import find_model
from nextmove.metrics.gate import Gate, check_bars
from nextmove.metrics.predictions import Predictions
from nextmove.model.model import Model
from nextmove.report.layout import paragraph, sections
from nextmove.trials.units import find_units


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    gate: Gate | None  # None where no bar was set

    def to_text(self, *, details: bool = False) -> str:
        verdicts = [
            line
            for check in (self.gate.checks if self.gate else ())
            for line in paragraph(check.message, "passed  " if check.passed else "FAILED  ")
        ]
        return sections([super().to_text(details=details)], verdicts)

    def to_dict(self) -> dict[str, Any]:
        if self.gate is None:
            return super().to_dict()
        checks = list(map(asdict, self.gate.checks))
        return super().to_dict() | {"gate": {"passed": self.gate.passed, "checks": checks}}


def evaluate(
    data: Source,
    model: Model | Location | None = None,
    *,
    label: str | None = None,
    metric: str | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_fpr: float | None = None,
    target: float | None = None,
    stored_goal: bool = False,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    jobs: int | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Evaluation:
    """Measure `model` (by default the latest run's) at its stored threshold, and group its mistakes.

    `min_recall`, `min_precision`, `max_fpr`, `target` and `stored_goal` set bars; they never move the
    threshold. The verdict is the result's `gate`.
    """
    found = find_model(model, workspace, run)
    found.announce()
    parts = found.model.parts
    schema = parts.schema
    goal = with_metric(parts.goal, metric_named(metric), len(schema.classes))
    bars = stored_bars(parts.goal) if stored_goal else []
    bars += given_bars(
        goal, min_recall=min_recall, min_precision=min_precision, max_fpr=max_fpr, target=target
    )
    rows = read_labelled(
        data, schema, ReadOptions(label, kinds=types or {}, encoding=encoding, sheet=sheet), jobs
    )
    facts = Facts(schema.source, schema.label, schema.classes, rows.class_rows, rows.unlabelled, rows.choices)
    predictions = model_predictions(found.model, rows, jobs)
    diagnosis = diagnose(facts, Evidence(predictions), goal, parts.decision)
    groups = error_groups(rows, np.arange(len(rows)), predictions, diagnosis.main)
    gate = check_bars(bars, diagnosis.card, predictions, rows.unreadable) if bars else None
    return Evaluation(with_samples_told(replace(diagnosis, groups=groups)), gate)


def model_predictions(model: Model, data: Dataset, jobs: int | None) -> Predictions:
    probabilities = []
    with progress.stage("Scoring", len(data)) as advance:
        for scored in model.stream([data], jobs=jobs):
            probabilities.append(scored.probabilities)
            advance(len(scored.data))
    return Predictions(
        data.truth, np.concatenate(probabilities), find_units(data).numbers, np.zeros(len(data), np.int64)
    )
