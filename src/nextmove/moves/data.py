"""Moves that take data which is not there yet, or a person's time. Their gains can only be forecast."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nextmove.base.phrases import counted, flag, shortened
from nextmove.diagnose.advice import Advice, Basis
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.forecast import Forecast, is_worth_having
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.suspects import Suspects
from nextmove.metrics.estimate import Gain
from nextmove.metrics.goal import Aim
from nextmove.metrics.judgement import judge
from nextmove.metrics.paired import paired_gain, saved_loss, survives
from nextmove.metrics.predictions import Predictions
from nextmove.moves.lab import Lab
from nextmove.moves.learners import is_skewed
from nextmove.trials.digest import digest
from nextmove.trials.identity import occurrence
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.splits import Fold

SHARE_DOUBT = 0.3  # in the part of a gain that one class's rows bring
USUAL_GAIN = 0.15  # of what is left to gain, from four times the rows
FEWEST_TO_THIN = 20
PICK = "nextmove pick POOL -o FILE"


def forecast_moves(result: Diagnosis) -> Iterator[Advice]:
    """Those that take no training."""
    if not isinstance(forecast := result.forecast, Forecast):
        if isinstance(forecast, Skip) and not result.facts.has_windows:
            # Rows that are too few for a forecast are too few for a model.
            cost, note = f"label {counted(3 * result.facts.rows, 'row')}", f"No forecast. {forecast.reason}"
            advice = Advice("more-data", "4× the data", Basis.FORECAST, None, False, cost, PICK)
            yield replace(advice, expected=USUAL_GAIN * result.card.room, note=note)
        return
    step = forecast.steps[-1]
    more = step.factor - 1
    cost = f"label {counted(more * result.facts.rows, 'row')}"
    yield _forecast(
        result, "more-data", f"{step.factor}× the data, on average", forecast.on_average, cost, PICK
    )
    if isinstance(result.groups, tuple) and result.groups:
        group = result.groups[0]
        # Some of what a group gains from more data, it gains from the rows outside it.
        gain = _part_of(forecast.on_average, 0.3 * group.share, 0.7 * group.share, 1.2 * group.share)
        cost = f"label {counted(round(more * group.rows * result.facts.rows / result.card.rows), 'row')}"
        yield _forecast(
            result, "more-of-group", f"{step.factor}× the rows of group 1", gain, cost, f"{PICK} --group 1"
        )


def threshold_move(result: Diagnosis, held_out: Predictions) -> Iterator[Advice]:
    """Any other goal has its best threshold already."""
    if (goal := result.card.goal).aim is Aim.FIXED:
        best = judge(replace(goal, aim=Aim.BEST), held_out)
        if gain := paired_gain(goal, held_out, held_out, (result.main.predicted, best.predicted)):
            is_real = survives(gain, 1) and best.card.beats_guessing
            title, command = "the best threshold", "nextmove threshold"
            yield Advice("threshold", title, Basis.MEASURED, gain, is_real, "~1 s", command, gain.value)


def class_move(lab: Lab, result: Diagnosis) -> Iterator[Advice]:
    """Taking rows of the rarest class away, beside taking rows of all, shows its part in what data gains."""
    sizes = np.array(result.facts.class_rows)
    label, forecast = int(sizes.argmin()), result.forecast
    if not isinstance(forecast, Forecast) or not is_skewed(sizes) or sizes[label] < FEWEST_TO_THIN:
        return
    step, labels = forecast.steps[-1], lab.runner.labels

    def lost(is_thinned: np.ndarray) -> float:
        folds = []
        for fold in (lab.split.folds[at] for at in lab.enough_folds):
            own = labels[fold.training].astype(np.int64)
            kept = ~is_thinned[own] | (occurrence(own) % step.factor == 0)
            folds.append(Fold(fold.training[kept], fold.validation))
        return saved_loss(
            _held_out(lab, lab.method, folds), lab.held_out(lab.method.recipe, lab.enough_folds)
        )[0]

    own, overall = lost(np.arange(len(sizes)) == label), lost(sizes > 0)
    share = float(np.clip(own / overall, 0, 0.9)) if overall > 0 else 0.0
    gain = _part_of(forecast.on_average, max(share - SHARE_DOUBT, 0), share, min(share + SHARE_DOUBT, 1))
    name = result.facts.classes[label]
    cost = f"find {counted((step.factor - 1) * int(sizes[label]), 'row')}"
    title = f"{step.factor}× the rows of {shortened(name, 16)}"
    yield _forecast(result, "more-of-class", title, gain, cost, f"{PICK} {flag('--class', name)}")


def label_move(lab: Lab, result: Diagnosis) -> Iterator[Advice]:
    """What as many more wrong labels cost the model is about what mending today's would gain it."""
    if not isinstance(suspects := result.facts.suspects, Suspects) or not suspects.wrong.low:
        return
    method, random, count = lab.method, np.random.default_rng(0), round(suspects.wrong.value or 0)
    data, real = method.features.data, len(method.data)
    # In an order that the file's does not change. A row's copies keep its label, which understates the cost.
    rows = lab.split.everything[random.permutation(real)[: round(count * real / suspects.checked)]]
    labels = data.truth.copy()
    labels[rows] = (labels[rows] + random.integers(1, lab.runner.classes, len(rows))) % lab.runner.classes
    features = replace(method.features, data=replace(data, labels=labels))
    spoilt = replace(method, features=features, data_name=digest(method.data_name, labels))
    worse = _held_out(lab, spoilt, [lab.split.folds[at] for at in lab.enough_folds])
    if gain := paired_gain(result.card.goal, worse, lab.held_out(method.recipe, lab.enough_folds)):
        cost = f"read {counted(min(2 * count, len(suspects.ids)), 'row')}"
        found = _forecast(
            result, "review-labels", "mend the suspect labels", gain, cost, "nextmove review --suspects"
        )
        note = "The figure will rise by more, since the labels that it is measured on are mended too."
        # Not every slip will be found.
        yield replace(found, note=note, expected=gain.value / 2)


def _held_out(lab: Lab, method: RecipeMethod, folds: list[Fold]) -> Predictions:
    return lab.assessed(lab.runner.trial(method, folds, "Trying moves").validation)


def _part_of(gain: Gain, least: float, share: float, most: float) -> Gain:
    return Gain(gain.value * share, min(gain.low * least, gain.low * most), gain.high * most)


def _forecast(result: Diagnosis, name: str, title: str, gain: Gain, cost: str, command: str) -> Advice:
    is_worth = is_worth_having(gain, result.card.room) and _is_learning(result)
    return Advice(name, title, Basis.FORECAST, gain, is_worth, cost, command, gain.value)


def _is_learning(result: Diagnosis) -> bool:
    """With few rows of a rare class, the ranking shows that long before F1 does."""
    area = result.tradeoff.roc_auc if result.tradeoff else None
    return (area.low or 0) > 0.5 if area else result.card.beats_guessing
