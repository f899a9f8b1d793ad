"""The exact counts at a few hundred thresholds that are short to type: the stops of the report's slider."""

import math
from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Doubles
from nextmove.metrics.decision import Threshold
from nextmove.metrics.predictions import Predictions, Scale
from nextmove.metrics.ranking import sweep

_TAIL = np.outer([1e-4, 1e-3], [1, 2, 3, 5, 7]).ravel()
_PROBABILITIES = np.concatenate([_TAIL, np.arange(101) / 100, 1 - _TAIL]).round(4)


@dataclass(frozen=True)
class Counts:
    positives: int
    negatives: int
    hits: tuple[int, ...]  # one a stop
    alarms: tuple[int, ...]


@dataclass(frozen=True)
class Stops:
    thresholds: tuple[float, ...]  # ascending
    chosen: int
    main: Counts
    test: Counts | None


def find_stops(rule: Threshold, main: Predictions, test: Predictions | None) -> Stops:
    scores = main.scores[:, rule.positive]
    own = scores[main.truth == rule.positive]
    thresholds = tuple(sorted({*_round_values(scores, own if len(own) else scores, main.scale), rule.value}))

    def counts(rows: Predictions) -> Counts:
        swept = sweep(rows.truth == rule.positive, rows.scores[:, rule.positive])
        hits, alarms = zip(*map(swept.at, thresholds), strict=True)
        return Counts(swept.positives, swept.negatives, hits, alarms)

    return Stops(thresholds, thresholds.index(rule.value), counts(main), counts(test) if test else None)


def _round_values(scores: Doubles, positives: Doubles, scale: Scale) -> list[float]:
    """They follow the positives, wherever a model has put its scores."""
    if scale is not Scale.SCORE:
        found = np.quantile(positives, np.linspace(0, 1, 21))
        return [*_PROBABILITIES.tolist(), *(float(f"{value:.2g}") for value in found)]
    found = np.concatenate([np.quantile(own, np.linspace(0, 1, 81)) for own in (scores, positives)])
    spread = float(np.subtract(*np.quantile(found, [0.75, 0.25]))) or float(np.ptp(found)) or 1.0
    return [round(value, 2 - math.floor(math.log10(spread))) for value in found.tolist()]
