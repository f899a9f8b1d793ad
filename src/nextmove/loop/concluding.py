"""From a recipe on a bench to a stored run: train it, check it, diagnose it."""

from dataclasses import replace
from operator import sub

import numpy as np
import polars as pl

from nextmove.diagnose.checks.probe import Probe
from nextmove.diagnose.diagnosis import Facts, diagnose
from nextmove.diagnose.groups.groups import error_groups
from nextmove.diagnose.sampling import with_samples_told
from nextmove.loop.advising import next_moves
from nextmove.loop.bench import Bench
from nextmove.loop.checking import look_first, measured_findings, scores_without
from nextmove.loop.diagnosing import with_diagnostics
from nextmove.loop.evaluate import model_predictions
from nextmove.loop.notes import with_human_level, with_notes
from nextmove.loop.run_result import Run
from nextmove.loop.storing import store_run
from nextmove.loop.training import Outcome, measure_recipe
from nextmove.loop.watching import with_reference
from nextmove.model.model import Model
from nextmove.trials.identity import content_keys
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Trial
from nextmove.trials.screening import stand_in


def concluded(
    bench: Bench,
    method: RecipeMethod,
    kinds: tuple[str, ...] = (),
    *,
    advise: bool = True,
    known: Trial | None = None,
) -> Run:
    """With no learners in the recipe, they are screened: those of the `kinds`, or else the usual ones.

    To `advise` is to measure the cheap moves. With its trial `known`, little else is fitted.
    """
    runner, inputs, split, goal = bench.runner, bench.inputs, bench.split, bench.goal
    if bench.store:
        # Only now has the input passed every check.
        bench.store.create()
    on_latest = bench.setup.splitting.newest is not None
    first = look_first(inputs.rows, split, inputs.kept, method.recipe.features, on_latest=on_latest)
    outcome, chosen, model = measure_recipe(runner, inputs.rows, split, method, goal, kinds, known=known)
    is_costly = chosen.recipe.trains_networks or known is not None
    outcome = with_diagnostics(outcome, runner, inputs.rows, split, chosen, chosen, goal, not is_costly)
    quick = chosen.with_learners(stand_in(chosen.features)) if is_costly else chosen
    probe = Probe(runner, inputs.rows, split, quick, goal.positive)
    measured = measured_findings(probe, first, outcome, bench.setup.reading.group is not None)
    without_leaks = scores_without(probe, first.leaks, None if method.recipe.learners else kinds)
    findings = (*first.leaks, *measured, *inputs.identifiers, *first.others)
    outcome = replace(
        outcome, evidence=replace(outcome.evidence, without_leaks=without_leaks), findings=findings
    )
    return reported(bench, outcome, chosen, model, advise and not is_costly)


def reported(
    bench: Bench,
    outcome: Outcome,
    method: RecipeMethod | None = None,
    model: Model | None = None,
    advise: bool = False,
) -> Run:
    """A user's own estimator has neither `method` nor `model`."""
    inputs, split, rows, store = bench.inputs, bench.split, bench.inputs.rows, bench.store
    facts = Facts(
        source=rows.schema.source,
        label=rows.schema.label,
        classes=rows.schema.classes,
        class_rows=rows.class_rows,
        unlabelled=rows.unlabelled,
        choices=(*rows.choices, *bench.goal_choices, *inputs.split_choices(split), *outcome.choices),
        findings=(*inputs.overlap(split), *outcome.findings),
        validation="time" if split.by_time else "random",
        test_is_sealed=inputs.testing is None,
        recipe=model.parts.recipe if model else None,
        added_rows=tuple(map(sub, rows.class_rows, inputs.own.class_rows)),
        suspects=outcome.suspects,
        comparison=outcome.comparison,
    )
    evidence = outcome.evidence
    if model and method:
        model = with_reference(Model(replace(model.parts, leaks=facts.leaks)), method, split, evidence.main)
        if inputs.testing:
            evidence = replace(evidence, test=model_predictions(model, inputs.testing, bench.jobs))
    diagnosis = diagnose(facts, evidence, with_human_level(bench.goal, rows, store))
    features = method.features if method and len(method.features.data) == len(rows) else None
    diagnosis = replace(
        diagnosis, groups=error_groups(rows, split.validated, evidence.main, diagnosis.main, features)
    )
    diagnosis = with_samples_told(diagnosis, len(split.folds))
    diagnosis = replace(diagnosis, moves=next_moves(bench, method, outcome, diagnosis, advise))
    result = Run.of(diagnosis, evidence, model, _held_rows(bench), rows, split.validated)
    bench.runner.cache.trim()
    if not store:
        return result
    store.create()
    origin = bench.setup.to_plain() | {"fingerprint": bench.fingerprint} | bench.lineage
    return store_run(store, with_notes(result, rows, store), evidence, origin, content_keys(rows))


def _held_rows(bench: Bench) -> pl.DataFrame:
    """`key` knows a row by its content, and `unit` is shared by rows that are not independent."""
    split, units = bench.split, bench.split.units
    parts = {"validation": split.validated} | (
        {"test": np.sort(split.sealed.validation)} if split.sealed else {}
    )
    return pl.concat(
        pl.DataFrame(
            {
                "id": bench.inputs.rows.ids.gather(rows),
                "part": part,
                "key": units.row_keys[rows],
                "unit": units.numbers[rows],
            }
        )
        for part, rows in parts.items()
    )
