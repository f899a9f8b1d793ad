"""Just the model: for callers that measure it themselves."""

import polars as pl

from nextmove.base.cache import Cache
from nextmove.base.names import Location
from nextmove.base.workers import threads
from nextmove.data.read import ReadOptions, read_training
from nextmove.loop.goals import Wish
from nextmove.loop.training import measure_recipe, planned, prepare
from nextmove.model.model import Model
from nextmove.recipe.recipe import Recipe
from nextmove.trials.runner import Runner
from nextmove.trials.splits import SplitOptions


def fit_model(
    frame: pl.DataFrame,
    *,
    label: str,
    positive: str | None,
    metric: str | None,
    recipe: Recipe | Location | None,
    kinds: tuple[str, ...] = (),
    seed: int,
    jobs: int | None,
) -> Model:
    """Every other column is an input, and labels are taken verbatim."""
    inputs = tuple(name for name in frame.columns if name != label)
    data = read_training(frame, ReadOptions(label, keep=inputs, kinds={label: "text"}))
    goal, _ = Wish({"metric": metric, "positive": positive}).for_classes(data.schema.classes, data.class_rows)
    with threads(jobs) as executor:
        split, method = prepare(
            data, len(data), planned(recipe, kinds), SplitOptions(None, 0.0, seed), kinds, executor
        )
        runner = Runner(data.truth, len(data.schema.classes), executor, Cache())
        return measure_recipe(runner, data, split, method, goal, kinds, curve=False)[2]
