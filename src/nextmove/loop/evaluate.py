"""`evaluate`: a model's figures on labelled data."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nextmove.base import progress
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.data.dataset import Dataset
from nextmove.data.read import ReadOptions, Source, read_labelled
from nextmove.diagnose.diagnosis import Evidence, Facts, diagnose
from nextmove.diagnose.groups.groups import error_groups
from nextmove.loop.goals import metric_named, with_metric
from nextmove.loop.results import Result
from nextmove.loop.stored import find_model
from nextmove.metrics.predictions import Predictions
from nextmove.model.model import Model
from nextmove.trials.units import find_units


def evaluate(
    data: Source,
    model: Model | Location | None = None,
    *,
    label: str | None = None,
    metric: str | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    jobs: int | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Result:
    """Measure `model` (by default the latest run's) at its stored threshold, and group its mistakes."""
    found = find_model(model, workspace, run)
    found.announce()
    parts = found.model.parts
    schema = parts.schema
    goal = with_metric(parts.goal, metric_named(metric), len(schema.classes))
    rows = read_labelled(
        data, schema, ReadOptions(label, kinds=types or {}, encoding=encoding, sheet=sheet), jobs
    )
    facts = Facts(schema.source, schema.label, schema.classes, rows.class_rows, rows.unlabelled, rows.choices)
    predictions = model_predictions(found.model, rows, jobs)
    diagnosis = diagnose(facts, Evidence(predictions), goal, parts.decision)
    return Result(
        replace(diagnosis, groups=error_groups(rows, np.arange(len(rows)), predictions, diagnosis.main))
    )


def model_predictions(model: Model, data: Dataset, jobs: int | None) -> Predictions:
    probabilities = []
    with progress.stage("Scoring", len(data)) as advance:
        for scored in model.stream([data], jobs=jobs):
            probabilities.append(scored.probabilities)
            advance(len(scored.data))
    return Predictions(
        data.truth, np.concatenate(probabilities), find_units(data).numbers, np.zeros(len(data), np.int64)
    )
