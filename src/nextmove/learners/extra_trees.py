"""Extremely randomised trees (Geurts et al., 2006) on binned columns."""

import math
from collections.abc import Iterator
from itertools import islice, repeat

import numpy as np

from nextmove.base.arrays import Bytes, Codes, Keys, Singles
from nextmove.base.compiled import inlined, kernel
from nextmove.learners.forest import COLUMN, CUT, LEAF, LEFT, ROWS, Forest, draw, joined, partition, uniform
from nextmove.recipe.recipe import ExtraTrees

TRIES = 1.5  # columns tried at a split, times the square root of their number
MOST_ROWS = 30_000  # a tree; past that each takes a sample, which bounds the model's size


def grow_extra_trees(
    bins: Bytes, labels: Codes, classes: int, learner: ExtraTrees, random: np.random.Generator
) -> Forest:
    """Trees whose totals are the mean share of each class in the leaves that a row reaches."""
    count = min(len(bins), MOST_ROWS)
    columns = np.arange(bins.shape[1], dtype=np.int32)
    tried = math.ceil(TRIES * math.sqrt(len(columns)))
    state = random.integers(2**63, size=1).astype(np.uint64)
    nodes = np.empty((2 * count, 4), np.int32)
    outputs, amounts = np.empty(count, np.int32), np.empty(count, np.float32)
    scratch, tallies = np.empty((3, count), np.int32), np.zeros((3, classes), np.int32)
    forests = []
    for by_column, own_labels in islice(_samples(bins, labels, random), learner.trees):
        node_count, entries = _grow(
            by_column, own_labels, np.arange(count, dtype=np.int32), columns, tried, learner.leaf_rows, state,
            scratch, tallies, nodes, outputs, amounts,
        )  # fmt: skip
        root = np.zeros(1, np.int32)
        forests.append(
            Forest(
                root,
                nodes[:node_count].copy(),
                outputs[:entries].copy(),
                np.divide(amounts[:entries], learner.trees, dtype=np.float32),
            )
        )
    return joined(forests)


def _samples(bins: Bytes, labels: Codes, random: np.random.Generator) -> Iterator[tuple[Bytes, Codes]]:
    """For tree after tree: its bins by column, and its labels."""
    if len(bins) <= MOST_ROWS:
        yield from repeat((np.ascontiguousarray(bins.T), labels))
    while True:
        # Side by side, the sample's rows stay in the cache.
        sample = np.sort(random.choice(len(bins), MOST_ROWS, False))
        yield np.ascontiguousarray(bins.take(sample, axis=0).T), labels[sample]


@inlined
def _count_left(values: Codes, cut: int, labels: Codes, present: Codes, lefts: Codes) -> int:
    """How many rows go left: in all, and of each class into `lefts`."""
    size = firsts = 0
    if len(present) == 2:
        # Plain sums run as vectors, where a tally waits for its last addition.
        first = present[0]
        for at in range(len(values)):
            size += values[at] <= cut
            firsts += (values[at] <= cut) & (labels[at] == first)
        lefts[first], lefts[present[1]] = firsts, size - firsts
        return size
    for at in range(len(values)):
        lefts[np.uint32(labels[at])] += values[at] <= cut
        size += values[at] <= cut
    return size


@kernel
def _grow(
    by_column: Bytes,
    labels: Codes,
    all_rows: Codes,
    columns: Codes,
    tried: int,
    leaf_rows: int,
    state: Keys,
    scratch: Codes,
    tallies: Codes,
    nodes: Codes,
    outputs: Codes,
    amounts: Singles,
) -> tuple[int, int]:
    """Grow one tree, level by level. Until its turn comes, a node's CUT holds where its rows begin."""
    spare, own_labels, values = scratch[0], scratch[1], scratch[2]
    totals, lefts, present = tallies[0], tallies[1], tallies[2]
    nodes[0, CUT], nodes[0, ROWS] = 0, len(all_rows)
    node, node_count, entries = 0, 1, 0
    while node < node_count:
        first, size = nodes[node, CUT], nodes[node, ROWS]
        rows = all_rows[first : first + size]
        kinds = 0
        for at in range(size):
            own_labels[at] = label = labels[np.uint32(rows[at])]
            if totals[np.uint32(label)] == 0:
                present[kinds] = label
                kinds += 1
            totals[np.uint32(label)] += 1
        best, best_column, best_cut, usable = 0.0, LEAF, 0, 0
        for place in range(len(columns) if kinds > 1 and size >= 2 * leaf_rows else 0):
            column = draw(columns, place, state)
            source, low, high = by_column[column], 255, 0
            for at in range(size):
                values[at] = value = source[np.uint32(rows[at])]
                low, high = min(low, value), max(high, value)
            if low == high:
                continue
            cut = low + int(uniform(state) * (high - low))
            left_size = _count_left(values[:size], cut, own_labels, present[:kinds], lefts)
            left_purity = right_purity = 0.0
            for label in present[:kinds]:
                left_purity += float(lefts[label]) ** 2
                right_purity += float(totals[label] - lefts[label]) ** 2
                lefts[label] = 0
            purity = left_purity / left_size + right_purity / (size - left_size)
            if purity > best and min(left_size, size - left_size) >= leaf_rows:
                best, best_column, best_cut = purity, column, cut
            usable += 1
            if usable >= tried and (best_column != LEAF or usable >= 2 * tried):
                break
        nodes[node, COLUMN] = best_column
        if best_column == LEAF:
            nodes[node, CUT], nodes[node, LEFT] = entries, entries + kinds
            for label in present[:kinds]:
                outputs[entries], amounts[entries] = label, totals[label] / size
                entries += 1
        else:
            left_size = partition(rows, by_column[best_column], best_cut, spare)
            nodes[node, CUT], nodes[node, LEFT] = best_cut, node_count
            nodes[node_count, CUT], nodes[node_count, ROWS] = first, left_size
            nodes[node_count + 1, CUT], nodes[node_count + 1, ROWS] = first + left_size, size - left_size
            node_count += 2
        for label in present[:kinds]:
            totals[label] = 0
        node += 1
    return node_count, entries
