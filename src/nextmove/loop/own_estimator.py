"""Measure a user's own estimator, handing it rows in the form in which the user gave them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from nextmove.base.arrays import Rows
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.read import Source
from nextmove.loop.training import Outcome, measure
from nextmove.trials.methods import EstimatorMethod
from nextmove.trials.runner import Runner
from nextmove.trials.splits import Split


def measure_estimator(runner: Runner, estimator: Any, source: Source, data: Dataset, split: Split) -> Outcome:
    if isinstance(estimator, type):
        raise InputError(f"estimator= is a class. Pass an instance: {estimator.__name__}().")
    if not all(hasattr(estimator, name) for name in ("fit", "predict", "get_params")):
        raise InputError("estimator= must be a scikit-learn classifier or pipeline, with fit and predict.")
    method = EstimatorMethod(
        estimator, _inputs(estimator, source, data), data.truth, len(data.schema.classes)
    )
    outcome, _ = measure(runner, split, method, ship=lambda _rows: None)
    return replace(
        outcome, choices=(Choice("model", f"your {type(estimator).__name__}, recalibrated; not stored"),)
    )


def _inputs(estimator: Any, source: Any, data: Dataset) -> Callable[[Rows], Any]:
    names = [column.name for column in data.schema.columns]
    if _wants_texts(estimator):
        texts = [column.name for column in data.schema.columns if column.kind is Kind.TEXT]
        if not texts:
            raise InputError(
                "The estimator starts with a text vectoriser, but no column is text. Use types=."
            )
        joined = data.frame.select(pl.concat_str(texts, separator="\n")).to_series()
        return lambda rows: joined.gather(rows).to_list()
    if hasattr(source, "iloc"):
        frame = source.loc[:, [str(name).strip() in names for name in source.columns]]
        return lambda rows: frame.iloc[data.positions[rows]]
    if isinstance(source, pl.DataFrame):
        frame = source[[name for name in source.columns if name.strip() in names]]
        return lambda rows: frame[data.positions[rows]]
    return lambda rows: data.frame[rows]


def _wants_texts(estimator: Any) -> bool:
    """Whether the first step takes a list of strings, as scikit-learn's vectorisers do."""
    steps = getattr(estimator, "steps", None) or getattr(estimator, "transformer_list", None)
    return _wants_texts(steps[0][1]) if steps else hasattr(estimator, "build_analyzer")
