"""Traits of a number or a time: ranges between round values."""

import math
from collections.abc import Callable
from itertools import combinations, pairwise

import numpy as np

from nextmove.base.arrays import Doubles
from nextmove.diagnose.groups.family import Coded

MOST_VALUES = 20_000  # from which the cuts are taken
FINE = np.array([0.01, *np.arange(1, 40) / 40, 0.99])  # quantiles
COARSE = np.array([0.03, *np.arange(1, 10) / 10, 0.97])
SLACK = 0.005  # of the rows, by which a cut may move to be round


def plain_number(value: float) -> str:
    return f"{value + 0.0:.10g}"


def ranges(
    name: str, values: Doubles, column: str | None = None, spell: Callable[[float], str] = plain_number
) -> Coded:
    """`values` is NaN where missing."""
    missing = np.isnan(values)
    present = values[~missing]
    ordered = np.sort(np.random.default_rng(0).choice(present, min(len(present), MOST_VALUES), replace=False))
    cuts = _cuts(ordered) if len(ordered) else np.empty(0)
    codes = np.where(missing, 0, np.searchsorted(cuts, values, side="right") + 1).astype(np.uint8)
    top, coarse = len(cuts) + 1, np.arange(len(cuts))
    if len(cuts) > len(COARSE):
        shares = np.searchsorted(ordered, cuts) / len(ordered)
        coarse = np.unique(np.abs(shares - COARSE[:, None]).argmin(axis=1))
    runs = [(first, stop - 1) for first, stop in combinations([1, *(coarse + 2).tolist(), top + 1], 2)]

    def describe(first: int, last: int) -> str:
        if first == 0 or (first, last) == (1, top):
            return f"{name} is {'empty' if first == 0 else 'filled in'}"
        inside = values[(codes >= first) & (codes <= last)]
        if inside.min() == inside.max():
            return f"{name} = {spell(inside[0])}"
        if last == top:
            return f"{name} ≥ {spell(cuts[first - 2])}"
        return f"{spell(cuts[first - 2])} ≤ " * (first > 1) + f"{name} < {spell(cuts[last - 1])}"

    return Coded(column, codes, runs + [(0, 0)] * bool(missing.any()), describe, is_ordered=True)


def _cuts(ordered: Doubles) -> Doubles:
    """A row at a cut lies above it. A common value gets a cut on either side."""
    distinct = np.unique(ordered)
    if len(distinct) <= len(FINE):
        return distinct[1:]
    last, gaps = len(ordered) - 1, []
    for low, high in ordered[np.round((FINE[:, None] + [-SLACK, SLACK]) * last).astype(np.int64)]:
        at = int(np.searchsorted(distinct, low))
        around = distinct[max(at - 1, 0) : at + 2]
        gaps += [(low, high)] if low < high else list(pairwise(around))
    return np.unique([_roundest(float(low), float(high)) for low, high in gaps])


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    widest = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(min(widest, 300), max(widest - 10, -300), -1):
        if low < (value := float(f"{math.floor(high / 10.0**power)}e{power}")) <= high:
            return value
    return high
