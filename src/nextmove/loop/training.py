"""Choose the learners, measure them on the folds, and fit the model that ships."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from nextmove.base import progress
from nextmove.base.arrays import Doubles, Rows
from nextmove.base.cache import NO_CACHE, Cache
from nextmove.base.choices import Choice
from nextmove.base.names import Location
from nextmove.data.dataset import Dataset
from nextmove.data.memory import check_training
from nextmove.diagnose.comparison import Comparison
from nextmove.diagnose.curve import Step
from nextmove.diagnose.diagnosis import Evidence
from nextmove.diagnose.findings import Finding
from nextmove.diagnose.rivals import Rivals
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.suspects import Suspects
from nextmove.metrics.goal import Goal
from nextmove.metrics.judgement import decide
from nextmove.model.calibration import Blend, Calibration
from nextmove.model.model import Model
from nextmove.model.parts import Parts
from nextmove.recipe.forms import learner_named, read_recipe
from nextmove.recipe.recipe import Convnet, FineTune, Recipe
from nextmove.trials.assessment import assess, calibrated, for_refit
from nextmove.trials.methods import RecipeMethod, recipe_method
from nextmove.trials.runner import Method, Runner, Trial
from nextmove.trials.screening import Screening, check_usable, enough_folds, learner_name, screen
from nextmove.trials.sizes import SIZES, curve_sizes
from nextmove.trials.splits import Split, SplitOptions, split_rows, with_fewer_folds
from nextmove.trials.units import find_units

Shipped = TypeVar("Shipped")
PLENTY_VALIDATED, PLENTY_MINORITY = 80_000, 3000  # rows; with these, further folds are left out


@dataclass(frozen=True, eq=False)
class Outcome:
    evidence: Evidence
    calibration: Calibration  # for a model fitted on all rows
    influence: Doubles  # each learner's share of the blend
    trials: list[Trial]  # of the curve
    choices: tuple[Choice, ...] = ()
    findings: tuple[Finding, ...] = ()
    comparison: Comparison | None = None
    suspects: Suspects | Skip | None = None
    rivals: Rivals | None = None


def planned(recipe: Recipe | Location | None, kinds: tuple[str, ...]) -> Recipe:
    """The recipe to start from. Named `kinds` of learner are screened in place of the recipe's own."""
    for kind in kinds:
        learner_named(kind)
    plan = Recipe() if recipe is None else recipe if isinstance(recipe, Recipe) else read_recipe(Path(recipe))
    if set(kinds) & {Convnet.kind, FineTune.kind}:
        # Screening a network would cost as much as training it.
        return replace(plan, learners=tuple(learner_named(kind)() for kind in dict.fromkeys(kinds)))
    return replace(plan, learners=()) if kinds else plan


def prepare(
    data: Dataset,
    own_rows: int,
    recipe: Recipe,
    options: SplitOptions,
    kinds: tuple[str, ...],
    executor: Executor,
    cache: Cache = NO_CACHE,
) -> tuple[Split, RecipeMethod]:
    """Splits and features: the last step that can refuse the input."""
    check_training(data)
    splitting = executor.submit(lambda: split_rows(data, find_units(data), own_rows, options))
    method = replace(recipe_method(data, recipe, options.seed, executor, cache), own_rows=own_rows)
    check_usable((*kinds, *(learner.kind for learner in recipe.learners)), method.features)
    # A network that is not at hand is refused here too.
    _ = method.starts
    return with_folds_for(recipe, splitting.result(), data), method


def with_folds_for(recipe: Recipe, split: Split, data: Dataset) -> Split:
    if recipe.trains_networks:
        return with_fewer_folds(split, enough_folds(split.folds, data.truth), "networks are slow to train")
    folds = enough_folds(split.folds, data.truth, PLENTY_VALIDATED, PLENTY_MINORITY)
    if len(folds) == len(split.folds):
        return split
    split = with_fewer_folds(split, folds, "they hold plenty of rows")
    sample = Choice("sample", f"measured and diagnosed on a sample of {len(split.validated):,} rows")
    return replace(split, choices=(*split.choices, sample))


def choose_learners(
    runner: Runner, split: Split, method: RecipeMethod, kinds: tuple[str, ...]
) -> tuple[RecipeMethod, Screening | None]:
    if method.recipe.learners:
        return method, None
    screening = screen(runner, method, split.folds, kinds)
    return method.with_learners(screening.kept), screening


def measure_recipe(
    runner: Runner,
    data: Dataset,
    split: Split,
    method: RecipeMethod,
    goal: Goal,
    kinds: tuple[str, ...],
    *,
    curve: bool = True,
    known: Trial | None = None,
) -> tuple[Outcome, RecipeMethod, Model]:
    method, screening = choose_learners(runner, split, method, kinds)
    points = 1 if method.recipe.trains_networks else SIZES if curve else 2
    outcome, ensemble = measure(runner, split, method, method.trainer().fit, points, known)
    recipe, decision = method.recipe, decide(goal, outcome.evidence.main)
    model = Model(
        Parts(data.schema, recipe, method.features.space, ensemble, outcome.calibration, goal, decision)
    )
    choices = _model_choices(recipe, screening, outcome.influence, len(data))
    return replace(outcome, choices=choices), method, model


def measure(
    runner: Runner,
    split: Split,
    method: Method,
    ship: Callable[[Rows], Shipped],
    points: int = SIZES,
    known: Trial | None = None,
) -> tuple[Outcome, Shipped]:
    """Run the curve (its last step is the out-of-fold trial), the sealed test, and `ship` on all rows.

    With that trial `known`, time is short, and the costly step before it is left out.
    """
    sizes = [own[-points:] for own in curve_sizes(split.folds, runner.classes)]
    sizes = [own[:-2] if known else own for own in sizes]
    sealed_sizes = [[len(split.sealed.training)]] if split.sealed else []
    labels, units = runner.labels, split.units.numbers

    def assessed(trial: Trial) -> tuple[Blend, Step]:
        blend, validation = assess(trial.validation, labels, units)
        validation = replace(validation, over_time=split.by_time)
        training = calibrated(blend.calibration, trial.training, labels, units)
        return blend, Step(round(trial.training_rows), training, validation)

    with progress.stage("Training", sum(map(sum, sizes + sealed_sizes)) + len(units)) as advance:
        # All are queued at once, longest first, so that no core waits for a phase to end.
        collect = runner.submit(method, split.folds, sizes, advance)
        final = runner.fitter.submit(ship, split.everything)
        final.add_done_callback(lambda _: advance(len(units)))
        collect_sealed = split.sealed and runner.submit(method, [split.sealed], sealed_sizes, advance)
        trials = [*collect(), *filter(None, [known])]
        blends, steps = zip(*runner.executor.map(assessed, trials), strict=True)
        blend, test = blends[-1], None
        if collect_sealed:
            (sealed,) = collect_sealed()
            test = calibrated(
                for_refit(blend.calibration, trials, sealed.training_rows), sealed.validation, labels, units
            )
        evidence = Evidence(steps[-1].validation, test, steps=steps)
        calibration = for_refit(blend.calibration, trials, len(units))
        return Outcome(evidence, calibration, blend.influence, trials), final.result()


def _model_choices(
    recipe: Recipe, screening: Screening | None, influence: Doubles, rows: int
) -> tuple[Choice, ...]:
    names = list(map(learner_name, recipe.learners))
    if len(names) > 1:
        names = [f"{name} {share:.0%}" for name, share in zip(names, influence, strict=True)]
    how = f"best of {len(screening.tried)} on {screening.rows:,} rows" if screening else "as in the recipe"
    models = {"text-embeddings": recipe.text_model, "image-embeddings": recipe.image_model}
    blocks = [f"{name} by {models[name]}" if name in models else name for name in recipe.features]
    made = [f"altered copies ({', '.join(recipe.augment)})"] * bool(recipe.augment)
    made += [f"{recipe.synthetic:,} synthetic images a class"] * bool(recipe.synthetic)
    inside = f"{' and '.join(made)} join each fold's training rows; only real, unaltered rows validate"
    return (
        Choice("features", ", ".join(blocks), "--recipe FILE"),
        *[Choice("augment", inside, "--recipe FILE")] * bool(made),
        Choice(
            "model", f"{' + '.join(names)} ({how}), calibrated, fitted on all {rows:,} rows", "--learner KIND"
        ),
    )
