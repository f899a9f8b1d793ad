"""Choose the learners, measure them on the folds, and fit the model that ships."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from nextmove.base import progress
from nextmove.base.arrays import Rows
from nextmove.base.choices import Choice
from nextmove.base.names import Location
from nextmove.data.dataset import Dataset
from nextmove.diagnose.curve import CurvePoint, curve_point, curve_sizes
from nextmove.features.blocks import applicable
from nextmove.features.extract import extract_training
from nextmove.metrics.decision import Goal
from nextmove.model.model import Model
from nextmove.model.parts import Parts
from nextmove.recipe.forms import learner_named, read_recipe
from nextmove.recipe.recipe import Recipe
from nextmove.trials.assessment import Assessment, Verdicts, assess
from nextmove.trials.cache import digest
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Method, Runner, Trial
from nextmove.trials.screening import GENTLE, Screening, candidates, check_usable, screen
from nextmove.trials.splits import Split, SplitOptions, split_rows
from nextmove.trials.units import find_units

Shipped = TypeVar("Shipped")


@dataclass(frozen=True, eq=False)
class Outcome:
    assessment: Assessment
    curve: tuple[CurvePoint, ...]
    sealed: Verdicts | None
    choices: tuple[Choice, ...] = ()


def planned(recipe: Recipe | Location | None, kinds: tuple[str, ...]) -> Recipe:
    """The recipe to start from. Named `kinds` of learner are screened in place of the recipe's own."""
    for kind in kinds:
        learner_named(kind)
    plan = Recipe() if recipe is None else recipe if isinstance(recipe, Recipe) else read_recipe(Path(recipe))
    return replace(plan, learners=()) if kinds else plan


def prepare(
    data: Dataset,
    own_rows: int,
    recipe: Recipe,
    options: SplitOptions,
    kinds: tuple[str, ...],
    executor: Executor,
) -> tuple[Split, RecipeMethod]:
    """Splits and features: the last step that can refuse the input."""
    recipe = replace(recipe, features=applicable(recipe.features, data.schema))
    splitting = executor.submit(lambda: split_rows(data, find_units(data), own_rows, options))
    features = extract_training(data, recipe, executor)
    check_usable((*kinds, *(learner.kind for learner in recipe.learners)), features)
    split = splitting.result()
    name = digest(data.schema, split.units.row_keys, data.truth)
    return split, RecipeMethod(recipe, features, data.truth, len(data.schema.classes), options.seed, name)


def measure_recipe(
    runner: Runner,
    data: Dataset,
    split: Split,
    method: RecipeMethod,
    goal: Goal,
    kinds: tuple[str, ...],
    *,
    curve: bool = True,
) -> tuple[Outcome, Model]:
    screening = None
    if not method.recipe.learners:
        screening = screen(runner, method, split.folds, candidates(data.schema, method.features, kinds))
        method = method.with_learners(screening.kept)
    outcome, ensemble = measure(runner, split, method, goal, method.trainer().fit, curve)
    full, recipe = outcome.assessment, method.recipe
    parts = Parts(
        data.schema, recipe, method.features.space, ensemble, full.blend.calibration, goal, full.decision
    )
    return replace(outcome, choices=_model_choices(recipe, screening, full, len(data))), Model(parts)


def measure(
    runner: Runner,
    split: Split,
    method: Method,
    goal: Goal,
    ship: Callable[[Rows], Shipped],
    curve: bool = True,
) -> tuple[Outcome, Shipped]:
    """Run the curve (its last point is the out-of-fold trial), the sealed test, and `ship` on all rows."""
    sizes = [own if curve else own[-1:] for own in curve_sizes(split.folds, runner.classes)]
    sealed_sizes = [[len(split.sealed.training)]] if split.sealed else []
    units = split.units.numbers

    def judge(trial: Trial) -> tuple[Assessment, CurvePoint]:
        assessment = assess(trial.validation, runner.labels, units, goal)
        training = assessment.apply(trial.training, runner.labels, units)
        return assessment, curve_point(trial.training_rows, training.card, assessment.verdicts.card)

    with progress.stage("Training", sum(map(sum, sizes + sealed_sizes)) + len(units)) as advance:
        # All are queued at once, longest first, so that no core waits for a phase to end.
        collect = runner.submit(method, split.folds, sizes, advance)
        final = runner.executor.submit(ship, split.everything)
        final.add_done_callback(lambda _: advance(len(units)))
        collect_sealed = split.sealed and runner.submit(method, [split.sealed], sealed_sizes, advance)
        assessments, points = zip(*runner.executor.map(judge, collect()), strict=True)
        full: Assessment = assessments[-1]
        sealed = full.apply(collect_sealed()[0].validation, runner.labels, units) if collect_sealed else None
        return Outcome(full, points, sealed), final.result()


def _model_choices(
    recipe: Recipe, screening: Screening | None, assessment: Assessment, rows: int
) -> tuple[Choice, ...]:
    names = [f"shallow {learner.kind}" if learner == GENTLE else learner.kind for learner in recipe.learners]
    if len(names) > 1:
        names = [f"{name} {share:.0%}" for name, share in zip(names, assessment.blend.influence, strict=True)]
    how = f"best of {len(screening.tried)} on {screening.rows:,} rows" if screening else "as in the recipe"
    return (
        Choice("features", ", ".join(recipe.features), "--recipe FILE"),
        Choice(
            "model", f"{' + '.join(names)} ({how}), calibrated, fitted on all {rows:,} rows", "--learner KIND"
        ),
    )
