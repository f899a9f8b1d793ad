"""Choose the learners, measure them on the folds, and fit the model that ships."""

from concurrent.futures import Executor
from dataclasses import dataclass

from nextmove.base import progress
from nextmove.base.choices import Choice
from nextmove.data.dataset import Dataset
from nextmove.diagnose.curve import CurvePoint, curve_point, curve_sizes
from nextmove.features.extract import extract_training
from nextmove.metrics.decision import Goal
from nextmove.model.model import Model
from nextmove.model.parts import Parts
from nextmove.recipe.recipe import Learner, Recipe
from nextmove.trials.assessment import Assessment, Verdicts, assess
from nextmove.trials.cache import digest
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Method, Runner, Trial
from nextmove.trials.screening import GENTLE, Screening, candidates, check_usable, screen
from nextmove.trials.splits import Split, SplitOptions, split_rows
from nextmove.trials.units import find_units


@dataclass(frozen=True, eq=False)
class Outcome:
    assessment: Assessment
    curve: tuple[CurvePoint, ...]
    sealed: Verdicts | None
    model: Model | None


def prepare(
    data: Dataset,
    own_rows: int,
    recipe: Recipe,
    options: SplitOptions,
    kinds: tuple[str, ...],
    executor: Executor,
) -> tuple[Split, RecipeMethod]:
    split = executor.submit(lambda: split_rows(data, find_units(data), own_rows, options))
    features = extract_training(data, recipe, executor)
    check_usable((*kinds, *(learner.kind for learner in recipe.learners)), features)
    name = digest(data.schema, split.result().units.row_keys, data.labels)
    return split.result(), RecipeMethod(
        recipe, features, data.labels, len(data.schema.classes), options.seed, name
    )


def choose_learners(
    runner: Runner, data: Dataset, split: Split, method: RecipeMethod, kinds: tuple[str, ...]
) -> tuple[RecipeMethod, Screening | None]:
    if method.recipe.learners:
        return method, None
    screening = screen(runner, method, split.folds, candidates(data.schema, method.features, kinds))
    return method.with_learners(screening.kept), screening


def measure(
    runner: Runner, data: Dataset, split: Split, method: Method, goal: Goal, *, curve: bool = True
) -> Outcome:
    sizes = [own if curve else own[-1:] for own in curve_sizes(split.folds, runner.classes)]
    sealed_sizes = [[len(split.sealed.training)]] if split.sealed else []
    ships = isinstance(method, RecipeMethod)
    units = split.units.numbers
    work = sum(map(sum, sizes + sealed_sizes)) + ships * len(data)
    with progress.stage("Training", work) as advance:
        # All are queued at once, longest first, so that no core waits for a phase to end.
        collect = runner.submit(method, split.folds, sizes, advance)
        if isinstance(method, RecipeMethod):
            final = runner.executor.submit(method.trainer().fit, split.everything)
            final.add_done_callback(lambda _: advance(len(data)))
        collect_sealed = (
            runner.submit(method, [split.sealed], sealed_sizes, advance) if split.sealed else None
        )

        def judge(trial: Trial) -> tuple[Assessment, CurvePoint]:
            assessment = assess(trial.validation, runner.labels, units, goal)
            training = assessment.apply(trial.training, runner.labels, units)
            return assessment, curve_point(trial.training_rows, training.card, assessment.verdicts.card)

        assessments, points = zip(*runner.executor.map(judge, collect()), strict=True)
        full: Assessment = assessments[-1]
        sealed = full.apply(collect_sealed()[0].validation, runner.labels, units) if collect_sealed else None
        model = None
        if isinstance(method, RecipeMethod):
            space, calibration = method.features.space, full.blend.calibration
            model = Model(
                Parts(data.schema, method.recipe, space, final.result(), calibration, goal, full.decision)
            )
    return Outcome(full, points, sealed, model)


def model_choices(
    recipe: Recipe, screening: Screening | None, assessment: Assessment, rows: int
) -> list[Choice]:
    shares = assessment.blend.influence
    blend = " + ".join(
        _described(learner) + (f" {share:.0%}" if len(shares) > 1 else "")
        for learner, share in zip(recipe.learners, shares, strict=True)
    )
    if screening:
        blend += f", from {len(screening.tried)} tried on {screening.rows:,} rows"
    return [
        Choice("features", ", ".join(recipe.features), "--recipe FILE"),
        Choice("model", f"{blend}; calibrated, then fitted on all {rows:,}", "--learner KIND"),
    ]


def _described(learner: Learner) -> str:
    return f"shallow {learner.kind}" if learner == GENTLE else learner.kind
