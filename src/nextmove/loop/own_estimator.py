"""Measure a user's own estimator, handing it rows and labels in the form in which the user gave them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nextmove.base.arrays import Rows
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.data.cells import fold
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.frames import is_pandas
from nextmove.data.read import ReadOptions
from nextmove.data.slicing import without_columns
from nextmove.diagnose.checks.identifiers import set_aside_identifiers
from nextmove.loop.checking import look_first
from nextmove.loop.diagnosing import with_diagnostics
from nextmove.loop.inputs import Inputs
from nextmove.loop.training import Outcome, measure
from nextmove.metrics.goal import Goal
from nextmove.recipe.recipe import Recipe
from nextmove.trials.methods import EstimatorMethod, recipe_method
from nextmove.trials.runner import Runner
from nextmove.trials.splits import Split


def measure_estimator(
    runner: Runner, method: EstimatorMethod, inputs: Inputs, split: Split, goal: Goal, seed: int
) -> Outcome:
    data = inputs.rows
    outcome, _ = measure(runner, split, method, lambda _: None)
    first = look_first(data, split, inputs.kept)
    # A rival that read an identifier or a leak would set a bar that no honest model reaches.
    fair, _ = set_aside_identifiers(data, inputs.kept, (), by_time=True)
    fair = without_columns(fair, [found.column for found in first.leaks if found.column])
    ours = recipe_method(fair, Recipe(), seed, runner.executor) if fair.schema.columns else None
    return replace(
        with_diagnostics(outcome, runner, data, split, method, ours, goal),
        choices=(Choice("model", f"your {type(method.estimator).__name__}, recalibrated; not stored"),),
        findings=(*first.leaks, *first.others),
    )


def estimator_method(estimator: Any, source: Any, reading: ReadOptions, data: Dataset) -> EstimatorMethod:
    from sklearn.base import is_regressor

    if isinstance(estimator, type):
        raise InputError(f"estimator= is a class. Pass an instance: {estimator.__name__}().")
    is_estimator = all(hasattr(estimator, name) for name in ("fit", "predict", "get_params"))
    if not is_estimator or is_regressor(estimator):
        raise InputError("estimator= must be a scikit-learn classifier, or a pipeline that ends in one.")
    if any(column.kind is Kind.IMAGE for column in data.schema.columns):
        raise InputError(
            "estimator= cannot be given images. Give `audit` a table of its predictions and their paths."
        )
    frame = source if isinstance(source, pl.DataFrame) or is_pandas(source, "DataFrame") else None
    inputs = _texts(data) if _wants_texts(estimator) else _table(frame, reading, data)
    return EstimatorMethod(estimator, inputs, data.truth, _class_values(frame, data))


def _class_values(frame: Any, data: Dataset) -> list[Any]:
    """Each class as the user's frame holds it, which is what a setting such as class_weight names."""
    for name in [] if frame is None else frame.columns:
        if fold(str(name)) == fold(data.schema.label or ""):
            labels = frame[name].to_list()
            return [labels[row] for row in data.positions[np.unique(data.truth, return_index=True)[1]]]
    return list(data.schema.classes)


def _texts(data: Dataset) -> Callable[[Rows], Any]:
    names = [column.name for column in data.schema.columns if column.kind is Kind.TEXT]
    if not names:
        raise InputError("The estimator starts with a text vectoriser, but no column is text. Use types=.")
    joined = data.frame.select(pl.concat_str(names, separator="\n")).to_series()
    return lambda rows: joined.gather(rows).to_list()


def _table(frame: Any, reading: ReadOptions, data: Dataset) -> Callable[[Rows], Any]:
    if frame is None:
        return lambda rows: data.frame[rows]
    schema = data.schema
    aside = {
        fold(name) for name in (schema.label, schema.id, schema.group, schema.time, *reading.ignore) if name
    }
    names = [name for name in frame.columns if fold(str(name)) not in aside - set(map(fold, reading.keep))]
    rows_of = frame[names] if isinstance(frame, pl.DataFrame) else frame[names].iloc
    return lambda rows: rows_of[data.positions[rows]]


def _wants_texts(estimator: Any) -> bool:
    """Whether the first step takes a list of strings, as scikit-learn's vectorisers do."""
    if steps := getattr(estimator, "steps", None) or getattr(estimator, "transformer_list", None):
        return _wants_texts(steps[0][1])
    inner = getattr(estimator, "estimator", None)
    return hasattr(estimator, "build_analyzer") or (inner is not None and _wants_texts(inner))
