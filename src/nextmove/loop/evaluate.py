"""`evaluate`: a model's figures on labelled data."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nextmove.base import progress
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.data.dataset import Dataset
from nextmove.data.read import ReadOptions, Source, read_labelled
from nextmove.diagnose.diagnosis import Measurement
from nextmove.loop.goals import check_metric, decision_choice, metric_named
from nextmove.loop.results import Evaluation
from nextmove.loop.stored import find_model
from nextmove.metrics.decision import Goal
from nextmove.metrics.scorecard import Scorecard, score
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
) -> Evaluation:
    """Measure `model` (by default the latest run's) at its stored threshold."""
    found = find_model(model, workspace, run)
    progress.notice(f"Using {found.origin}.")
    parts = found.model.parts
    classes = parts.schema.classes
    goal = replace(parts.goal, metric=metric_named(metric) or parts.goal.metric)
    check_metric(goal, len(classes))
    rows = read_labelled(
        data, parts.schema, ReadOptions(label, kinds=types or {}, encoding=encoding, sheet=sheet)
    )
    class_rows = tuple(np.bincount(rows.truth, minlength=len(classes)).tolist())
    choices = (*rows.choices, replace(decision_choice(parts.goal, parts.decision, classes), flag=None))
    card = judge_model(found.model, rows, goal, jobs)
    return Evaluation(
        Measurement(parts.schema.source, classes, class_rows, rows.unlabelled, card, parts.decision, choices)
    )


def judge_model(model: Model, data: Dataset, goal: Goal, jobs: int | None) -> Scorecard:
    predicted, probabilities = [], []
    with progress.stage("Scoring", len(data)) as advance:
        for scored in model.stream([data], jobs=jobs):
            predicted.append(scored.predicted)
            probabilities.append(scored.probabilities)
            advance(len(scored.data))
    return score(
        goal, data.truth, np.concatenate(predicted), np.concatenate(probabilities), find_units(data).numbers
    )
