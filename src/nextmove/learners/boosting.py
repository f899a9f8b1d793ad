"""Histogram gradient boosting. Trees grow best leaf first, and one tree serves all classes.

With many classes, splits are sought on three random mixtures of the gradients (SketchBoost: Iosipoi and
Vakhrushev, NeurIPS 2022), so the search costs the same for any number. Leaf values use the exact ones.
"""

import math

import numpy as np
from numpy.typing import NDArray

from nextmove.base.arrays import Bytes, Codes, Doubles, Keys, Rows, Singles
from nextmove.base.compiled import inlined, kernel
from nextmove.learners.forest import COLUMN, CUT, LEAF, LEFT, ROWS, Forest, draw, partition
from nextmove.learners.lanes import AHEAD, add_four, prefetch
from nextmove.recipe.recipe import Boosting

SKETCH = 3  # a histogram cell is one vector: the curvature, then this many gradients
MOST_COLUMNS = 200  # a tree; bounds the histograms of wide tables
LEAST_CURVATURE = 0.02  # on either side of a split
LONGEST_STEP = 4.0  # in log odds, before the learning rate


def boost(
    bins: Bytes, targets: Codes, start: Doubles, leaves: int, learner: Boosting, random: np.random.Generator
) -> Forest:
    """Grow trees that improve on the log odds `start`: one for two classes, else one a class."""
    count, columns = bins.shape
    width, rounds, rate, ridge = len(start), learner.rounds, learner.rate, learner.ridge
    by_column = np.ascontiguousarray(bins.T)
    sizes = by_column.max(axis=1).astype(np.int64) + 1
    used = min(max(math.ceil(learner.column_share * columns), min(columns, 3)), MOST_COLUMNS)
    scores = np.tile(start.astype(np.float32), (count, 1))
    mixtures = np.tile(np.eye(width, SKETCH, dtype=np.float32), (rounds, 1, 1))
    if width > SKETCH:
        mixtures = np.linalg.qr(random.normal(size=(rounds, width, SKETCH)))[0].astype(np.float32, order="C")
    nodes = np.zeros((rounds * 2 * leaves, 4), np.int32)
    amounts = np.zeros(rounds * leaves * width, np.float32)
    roots = np.zeros(rounds, np.int32)
    state = random.integers(2**63, size=1).astype(np.uint64)
    slopes, curves = np.empty_like(scores), np.empty_like(scores)
    cells = np.zeros((count, SKETCH + 1), np.float32)
    order, spare = np.empty(count, np.int32), np.empty(count, np.int32)
    candidates = np.arange(columns, dtype=np.int32)
    histograms = np.empty((leaves, int(np.sort(sizes)[-used:].sum()), SKETCH + 1), np.float32)
    tips, gains = np.zeros((leaves, 5), np.int64), np.zeros(leaves)
    offsets = np.zeros(used + 1, np.int64)
    tallies = np.empty(count, np.uint16), np.empty((leaves, width, 2))
    node_count = entry_count = 0
    for turn in range(rounds):
        _differentiate(scores, targets, mixtures[turn], order, slopes, curves, cells)
        roots[turn] = node_count
        grown = _grow(
            bins, by_column, sizes, cells, order, spare, candidates, offsets, state, ridge,
            histograms, tips, gains, nodes, node_count,
        )  # fmt: skip
        _settle(
            order, slopes, curves, tips[:grown], ridge, rate, nodes, amounts, entry_count, scores, *tallies
        )
        node_count += 2 * grown - 1
        entry_count += grown * width
    outputs = np.tile(np.arange(width, dtype=np.int32), entry_count // width)
    return Forest(roots, nodes[:node_count].copy(), outputs, amounts[:entry_count].copy())


@kernel
def _differentiate(
    scores: Singles,
    targets: Codes,
    mixture: Singles,
    order: Codes,
    slopes: Singles,
    curves: Singles,
    cells: Singles,
) -> None:
    """Take the loss's derivatives at every row, and put the rows back in order."""
    count, width = scores.shape
    for row in range(count):
        order[row] = row
        # With one output the other class is there too, at a score of zero.
        highest = np.float32(0) if width == 1 else scores[row, 0]
        for output in range(1, width):
            highest = max(highest, scores[row, output])
        total = np.float32(width == 1)
        for output in range(width):
            slopes[row, output] = math.exp(min(scores[row, output] - highest, np.float32(30)))
            total += slopes[row, output]
        curvature = first = second = third = np.float32(0)
        for output in range(width):
            chance = slopes[row, output] / total
            slope, curve = np.float32(targets[row] == output) - chance, chance * (np.float32(1) - chance)
            slopes[row, output], curves[row, output] = slope, curve
            curvature += curve
            first += slope * mixture[output, 0]
            second += slope * mixture[output, 1]
            third += slope * mixture[output, 2]
        cells[row, 0], cells[row, 1], cells[row, 2], cells[row, 3] = curvature, first, second, third


# A tip is a leaf that may yet be split: its node, its span of rows, and its best split.
_NODE, _FIRST, _STOP, _COLUMN, _CUT = range(5)


@inlined
def _fill(
    histogram: Singles, bins: Bytes, cells: Singles, rows: Codes, columns: Codes, offsets: Rows
) -> None:
    for cell in histogram[: offsets[-1]]:
        cell[0] = cell[1] = cell[2] = cell[3] = 0
    for place, row in enumerate(rows):
        ahead = rows[min(place + 2 * AHEAD, len(rows) - 1)]
        prefetch(bins, ahead * bins.shape[1])
        prefetch(bins, (ahead + 1) * bins.shape[1] - 1)
        prefetch(cells, 4 * ahead)
        own = bins[np.uint32(row)]
        for at in range(len(columns)):
            add_four(histogram, 4 * (offsets[at] + own[np.uint32(columns[at])]), cells, 4 * row, 1)


@inlined
def _seek(histogram: Singles, columns: Codes, offsets: Rows, ridge: float, tip: Rows) -> float:
    """Note the tip's best split in it, and return the gain."""
    weight = first = second = third = np.float32(0)
    for cell in histogram[: offsets[1]]:
        weight, first, second, third = weight + cell[0], first + cell[1], second + cell[2], third + cell[3]
    penalty, least = np.float32(ridge), np.float32(LEAST_CURVATURE)
    unsplit = best = (first * first + second * second + third * third) / (weight + penalty)
    for at in range(len(columns)):
        own = histogram[offsets[at] : offsets[at + 1]]
        left = one = two = three = np.float32(0)
        for cut in range(len(own) - 1):
            left, one = left + own[cut, 0], one + own[cut, 1]
            two, three = two + own[cut, 2], three + own[cut, 3]
            right = weight - left
            left_pull = one * one + two * two + three * three
            right_pull = (first - one) ** 2 + (second - two) ** 2 + (third - three) ** 2
            fit = left_pull / (left + penalty) + right_pull / (right + penalty)
            if fit > best and min(left, right) >= least:
                best, tip[_COLUMN], tip[_CUT] = fit, columns[at], cut
    return float(best - unsplit)


@kernel
def _grow(
    bins: Bytes,
    by_column: Bytes,
    sizes: Rows,
    cells: Singles,
    rows: Codes,
    spare: Codes,
    candidates: Codes,
    offsets: Rows,
    state: Keys,
    ridge: float,
    histograms: Singles,
    tips: Rows,
    gains: Doubles,
    nodes: Codes,
    root: int,
) -> int:
    """Write one tree's splits from `root` on, and return how many tips it has."""
    for at in range(len(offsets) - 1):
        offsets[at + 1] = offsets[at] + sizes[draw(candidates, at, state)]
    columns = candidates[: len(offsets) - 1]
    tips[0, _NODE], tips[0, _FIRST], tips[0, _STOP] = root, 0, len(rows)
    nodes[root, ROWS] = len(rows)
    new = parent = 0
    while True:
        # Only the smaller child is counted. The larger takes over the parent's histogram, less that.
        _fill(histograms[new], bins, cells, rows[tips[new, _FIRST] : tips[new, _STOP]], columns, offsets)
        if new != parent:
            for at in range(offsets[-1]):
                add_four(histograms[parent], 4 * at, histograms[new], 4 * at, -1)
        for tip in (new, parent):
            gains[tip] = _seek(histograms[tip], columns, offsets, ridge, tips[tip])
        for tip in range(new + 1):
            parent = tip if gains[tip] > gains[parent] else parent
        new += 1
        if gains[parent] <= 1e-6:
            return new
        node, first, stop = tips[parent, _NODE], tips[parent, _FIRST], tips[parent, _STOP]
        column, cut, left = tips[parent, _COLUMN], tips[parent, _CUT], root + 2 * new - 1
        middle = first + partition(rows[first:stop], by_column[column], cut, spare)
        nodes[node, COLUMN], nodes[node, CUT], nodes[node, LEFT] = column, cut, left
        nodes[left, ROWS], nodes[left + 1, ROWS] = middle - first, stop - middle
        low, high = (new, parent) if middle - first < stop - middle else (parent, new)
        tips[low, _NODE], tips[low, _FIRST], tips[low, _STOP] = left, first, middle
        tips[high, _NODE], tips[high, _FIRST], tips[high, _STOP] = left + 1, middle, stop
        if new + 1 == len(tips):
            return new + 1


@kernel
def _settle(
    order: Codes,
    slopes: Singles,
    curves: Singles,
    tips: Rows,
    ridge: float,
    rate: float,
    nodes: Codes,
    amounts: Singles,
    entry: int,
    scores: Singles,
    places: NDArray[np.uint16],
    sums: Doubles,
) -> None:
    """Turn the tips into leaves with a Newton step each, and add the tree to every row's scores."""
    width = scores.shape[1]
    for place, tip in enumerate(tips):
        leaf = nodes[tip[_NODE]]
        leaf[COLUMN], leaf[CUT], leaf[LEFT] = LEAF, entry + place * width, entry + (place + 1) * width
        for row in order[tip[_FIRST] : tip[_STOP]]:
            places[np.uint32(row)] = place
        for output in range(width):
            sums[place, output, 0], sums[place, output, 1] = 0, ridge
    # In the rows' own order: a leaf's rows lie far apart, and each would miss the cache.
    for row in range(len(scores)):
        for output in range(width):
            sums[places[row], output, 0] += slopes[row, output]
            sums[places[row], output, 1] += curves[row, output]
    steps = amounts[entry:]
    for place in range(len(tips)):
        for output in range(width):
            step = sums[place, output, 0] / sums[place, output, 1]
            steps[place * width + output] = rate * min(max(step, -LONGEST_STEP), LONGEST_STEP)
    for row in range(len(scores)):
        first = np.uint32(places[row] * width)
        for output in range(width):
            scores[row, output] += steps[first + np.uint32(output)]
