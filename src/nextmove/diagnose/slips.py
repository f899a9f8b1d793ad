"""How many labels are slips: swapped for another class, whatever the row.

Slips put a floor under the rate at which labels disagree with a model, however sure it is. The rate among
its surest rows bounds them from above, since the model errs there too. A recalibration that allows for a
floor tends to find too few, since a model learns some of the slips. The estimate lies midway.
"""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.metrics.estimate import Estimate, wilson
from nextmove.metrics.predictions import Scale

MOST_FITTED, MOST_CELLS = 4000, 120_000  # rows; rows times classes
SHARES = np.concatenate([[0], np.geomspace(3e-4, 0.02, 10), np.geomspace(0.025, 0.35, 20)])
LEEWAY = 0.2  # taken off the low end, because no recalibration fits exactly
LEAST_TOLD = 8.0  # by the scores about the labels beyond their shares, in log likelihood
MOST_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Slips:
    share: Estimate
    beliefs: Doubles  # rows by classes: the chances of the true class, were there no slips
    chances: Doubles  # that each row's label is a slip
    utmost: Doubles  # the same, at the share's high end


def find_slips(given: Codes, scores: Doubles, scale: Scale) -> Slips | None:
    """None where the scores are too unsure to tell a slip from a hard row."""
    if scale is Scale.SCORE:
        logits = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-300)
    else:
        logits = np.log(np.maximum(scores, 1e-7))
    sizes = np.log(np.bincount(given, minlength=scores.shape[1]) + 1.0)
    lean = np.array([0.0, 1.0]) if len(sizes) == 2 else sizes - sizes.mean()
    fits, fitted, low = _profile(logits, lean, given)
    plain = _beliefs(logits, lean, fits[0])
    rate, high = _surest_rows(plain, given)
    shares = np.bincount(given)[given] / len(given)
    told = np.log(plain[np.arange(len(given)), given] / shares + 1e-300).sum()
    if fits[0][0] <= 0 or told < LEAST_TOLD or high > MOST_SHARE:
        return None
    share = min((fitted + rate) / 2, high)
    beliefs = _beliefs(logits, lean, fits[np.abs(SHARES[: len(fits)] - share).argmin()])
    own = beliefs[np.arange(len(given)), given]

    def chances(slipped: float) -> Doubles:
        odds = slipped * (1 - own) / (len(lean) - 1)
        return np.asarray(odds / (odds + (1 - slipped) * own + 1e-300))

    return Slips(
        Estimate(share, min(low, share) * (1 - LEEWAY), high), beliefs, chances(share), chances(high)
    )


def _surest_rows(beliefs: Doubles, given: Codes) -> tuple[float, float]:
    """The rate of disagreement and its upper bound, on those surest rows that make the bound lowest."""
    order, counts = np.argsort(-beliefs.max(axis=1), kind="stable"), np.arange(1, len(given) + 1)
    rates = np.cumsum(beliefs.argmax(axis=1)[order] != given[order]) / counts
    # At half the rows, to pay for choosing where to stop.
    bounds = wilson(rates, counts / 2)[1]
    return float(rates[bounds.argmin()]), float(bounds.min())


def _beliefs(logits: Doubles, lean: Doubles, fit: Doubles) -> Doubles:
    """The chances of the true classes. `fit` is a sharpness, and how far to lean."""
    odds = fit[0] * logits + fit[1] * lean
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _profile(logits: Doubles, lean: Doubles, given: Codes) -> tuple[list[Doubles], float, float]:
    """The best fit at each of SHARES, the share that fits best, and the lowest that fits about as well."""
    rows, weights = _telling_rows(logits[np.arange(len(given)), given], len(lean))
    fits, merits, fit = [], [], np.array([1.0, 0.0])
    for share in SHARES:
        fit, merit = _fit(logits[rows], lean, given[rows], weights, float(share), fit)
        fits.append(fit)
        merits.append(merit)
        if merit < max(merits) - 50:
            break
    near = np.flatnonzero(np.array(merits) > max(merits) - 2)
    return fits, float(SHARES[np.argmax(merits)]), float(SHARES[near[0]])


def _telling_rows(own: Doubles, classes: int) -> tuple[Rows, Doubles]:
    """Rows evenly spaced by rank, closer where the label is least likely, and how many each stands for."""
    count = min(len(own), MOST_FITTED, max(MOST_CELLS // classes, 500))
    edges = np.unique(np.round(np.linspace(0, 1, count + 1) ** 2 * (len(own) - count)) + np.arange(count + 1))
    middles = ((edges[:-1] + edges[1:]) // 2).astype(np.int64)
    return np.argsort(own, kind="stable")[middles], np.diff(edges)


def _fit(
    logits: Doubles, lean: Doubles, given: Codes, weights: Doubles, share: float, fit: Doubles
) -> tuple[Doubles, float]:
    """Maximum likelihood from a nearby `fit`, by steps that take the curvature from the rows' slopes."""
    each, floor = np.arange(len(given)), share / (len(lean) - 1)

    def measure(point: Doubles) -> tuple[float, Doubles]:
        beliefs = _beliefs(logits, lean, point)
        kept = (1 - share - floor) * beliefs[each, given]
        slopes = np.stack(
            [logits[each, given] - np.sum(beliefs * logits, axis=1), lean[given] - beliefs @ lean]
        )
        return float(weights @ np.log(kept + floor + 1e-300)), slopes * kept / (kept + floor + 1e-300)

    merit, slopes = measure(fit)
    for _ in range(30):
        rise = slopes @ weights
        step = np.linalg.solve((slopes * weights) @ slopes.T + 0.1 * np.eye(2), rise)
        if step @ rise < 0.1:
            break
        for shrink in 0.5 ** np.arange(8):
            if (tried := measure(fit + shrink * step))[0] > merit:
                fit, (merit, slopes) = fit + shrink * step, tried
                break
        else:
            break
    return fit, merit
