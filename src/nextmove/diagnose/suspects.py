"""Labels that the held-out scores speak against, and how many labels are wrong.

The count assumes slips: a share of the labels has been swapped for another class, whatever the row. Slips
show as a floor under the rate of disagreement, which remains however sure the model is. The scores are
recalibrated with that floor, since a model that learned from slips is less sure than it should be.
"""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.data.dataset import Dataset
from nextmove.diagnose.excerpts import excerpt
from nextmove.diagnose.skip import Skip
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.predictions import Scale

FEWEST_ROWS = 50
MOST_FITTED, MOST_CELLS = 4000, 120_000  # rows; rows times classes
SLIP_SHARES = np.concatenate([[0], np.geomspace(3e-4, 0.02, 10), np.geomspace(0.025, 0.35, 20)])
LEEWAY = 0.3  # added to the count's interval, as a share of the count, because real slips are not so even
LEAST_CHANCE, MOST_LISTED, EXCERPTS = 0.01, 50_000, 10


@dataclass(frozen=True, eq=False)
class Suspects:
    """Most suspect first."""

    checked: int  # rows
    wrong: Estimate  # how many of those have a wrong label
    ids: tuple[str, ...]
    given: Codes
    suggested: Codes
    chances: Doubles  # that the given label is wrong
    excerpts: tuple[str, ...]  # of the first few


def suspect_labels(data: Dataset, rows: Rows, scores: Doubles, scale: Scale) -> Suspects | Skip:
    """`scores` are for these `rows` of the data, from models that did not train on them."""
    if scale is Scale.LABEL:
        return Skip("That takes scores: give --score COL, or add a column p_<class> for each class.")
    if len(rows) < FEWEST_ROWS:
        return Skip(f"That takes at least {FEWEST_ROWS} rows, not {len(rows)}.")
    given, each = data.truth[rows], np.arange(len(rows))
    logits = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-300) if scale is Scale.SCORE else None
    logits = np.log(np.maximum(scores, 1e-7)) if logits is None else logits
    shares = np.log(np.bincount(given, minlength=scores.shape[1]) + 1.0)
    lean = np.array([0.0, 1.0]) if len(shares) == 2 else shares - shares.mean()
    fits, (low, high), best = _profile(logits, lean, given)
    if fits[0][0] < 0.05 or high > 0.3:
        return Skip("The model is too unsure to tell a wrong label from a hard row.")
    beliefs = _beliefs(logits, lean, fits[best])
    own = beliefs[each, given]
    # Where no slip shows, the rows that could be some are still worth a look.
    listed = np.flatnonzero(_chance_of_slip(own, high, len(lean)) >= LEAST_CHANCE)
    listed = listed[np.argsort(own[listed], kind="stable")][:MOST_LISTED]
    others = beliefs[listed]
    others[np.arange(len(listed)), given[listed]] = -1
    share = float(SLIP_SHARES[best])
    ends = (share, max(low - LEEWAY * share, 0), high + LEEWAY * share)
    return Suspects(
        len(rows),
        Estimate(*(round(end * len(rows)) for end in ends)),
        tuple(data.ids.gather(rows[listed]).to_list()),
        given[listed],
        others.argmax(axis=1).astype(np.int32),
        _chance_of_slip(own[listed], share, len(lean)),
        tuple(excerpt(data, row) for row in rows[listed[:EXCERPTS]].tolist()),
    )


def _beliefs(logits: Doubles, lean: Doubles, fit: Doubles) -> Doubles:
    """The chances of the true classes. `fit` is a sharpness, and how far to lean."""
    odds = fit[0] * logits + fit[1] * lean
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _chance_of_slip(own: Doubles, share: float, classes: int) -> Doubles:
    slipped = share * (1 - own) / (classes - 1)
    return slipped / (slipped + (1 - share) * own + 1e-300)


def _profile(logits: Doubles, lean: Doubles, given: Codes) -> tuple[list[Doubles], tuple[float, float], int]:
    """The best fit at each of SLIP_SHARES, the range of those that fit well, and the best's place."""
    rows, weights = _telling_rows(logits[np.arange(len(given)), given], len(lean))
    fits, merits, fit = [], [], np.array([1.0, 0.0])
    for share in SLIP_SHARES:
        fit, merit = _fit(logits[rows], lean, given[rows], weights, float(share), fit)
        fits.append(fit)
        merits.append(merit)
        if merit < max(merits) - 50:
            break
    best = int(np.argmax(merits))
    near = np.flatnonzero(np.array(merits) > merits[best] - 2)
    # The range ends halfway to the shares that were ruled out.
    low, high = np.interp([near[0] - 0.5, near[-1] + 0.5], np.arange(len(SLIP_SHARES)), SLIP_SHARES)
    return fits, (float(low), float(high)), best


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
