"""One column that the model leans on far more than on any other: the mark of a milder leak."""

from collections.abc import Collection, Iterator

import numpy as np

from nextmove.base.arrays import Doubles
from nextmove.base.phrases import flag, percent
from nextmove.diagnose.checks.probe import Probe
from nextmove.diagnose.checks.solo import Survey
from nextmove.diagnose.findings import Finding
from nextmove.metrics.predictions import Predictions
from nextmove.trials.screening import enough_folds

FEWEST_COLUMNS = 4
MOST_TRIED = 3
DOMINANT = 0.4  # of what the model knows, lost with the column
STRONG_ALONE = 0.25  # of what the model knows, for a column to be tried
STANDARD_ERRORS = 3


def dominant_columns(
    probe: Probe, survey: Survey, held_out: Predictions, kept: Collection[str]
) -> Iterator[Finding]:
    known = _gains(held_out).mean() / _surprise(held_out).mean()
    strongest = sorted(survey.columns, key=lambda column: -column.skill)[:MOST_TRIED]
    tried = [one.name for one in strongest if one.skill >= STRONG_ALONE * known > 0 and one.name not in kept]
    if len(survey.columns) < FEWEST_COLUMNS or not tried:
        return
    folds = enough_folds(probe.split.folds, probe.runner.labels)
    whole = probe.trial(probe.method, folds)
    for name in tried:
        if (method := probe.without([name])) is None or not method.recipe.learners:
            continue
        lacking = probe.trial(method, folds)
        losses, total = _gains(whole) - _gains(lacking), _gains(whole).sum()
        noise = np.sqrt(np.sum(np.bincount(whole.units, losses - losses.mean()) ** 2))
        if total > 0 and losses.sum() > max(DOMINANT * total, STANDARD_ERRORS * noise):
            share = min(float(losses.sum() / total), 1.0)
            with_it, without = probe.card(whole).metric.value, probe.card(lacking).metric.value
            message = (
                f"{name!r} is dominant: {percent(share)} of what the model knows goes with it "
                f"({probe.metric.words} {with_it:.3f} with, {without:.3f} without, on a sample). If it is "
                f"not known at the time of predicting, use {flag('--ignore', name)}."
            )
            yield Finding("dominant", name, message, {"share": share, "with": with_it, "without": without})
            return


def _surprise(predictions: Predictions) -> Doubles:
    """Each row's log loss under the class shares alone."""
    return np.asarray(-np.log(np.bincount(predictions.truth)[predictions.truth] / len(predictions)))


def _gains(predictions: Predictions) -> Doubles:
    right = predictions.scores[np.arange(len(predictions)), predictions.truth]
    return np.asarray(_surprise(predictions) + np.log(right + 1e-6))
