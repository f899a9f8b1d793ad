"""Trees as plain arrays: one form, and one way to score, for boosting and extra trees."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bytes, Codes, Doubles, Keys, Singles
from nextmove.base.compiled import inlined, kernel
from nextmove.features.hashing import MULTIPLIER, START, extend

# A node is four integers. A split sends bins up to CUT to LEFT and the others to LEFT + 1.
# A leaf has a negative COLUMN and owns the entries from CUT up to LEFT. Children come after their parent.
COLUMN, CUT, LEFT, ROWS = range(4)
LEAF = -1
ROWS_A_BLOCK = 8192  # scored tree by tree, so that both the tree and the rows stay in the cache
FEWEST_SWEPT, MOST_SWEPT_NODES = 256, 256  # rows; nodes of a tree, whose numbers must fit a byte


@dataclass(frozen=True, eq=False)
class Forest:
    """Each leaf adds `amounts` to some `outputs`: a pure leaf needs one entry, however many classes."""

    roots: Codes
    nodes: Codes
    outputs: Codes
    amounts: Singles

    def totals(self, bins: Bytes, width: int) -> Doubles:
        totals = np.zeros((len(bins), width))
        scratch = np.empty((5, min(len(bins), ROWS_A_BLOCK) + 1), np.int32)
        trees = self.roots, self.nodes, self.outputs, self.amounts
        for start in range(0, len(bins), ROWS_A_BLOCK):
            block = slice(start, start + ROWS_A_BLOCK)
            by_column, count = np.ascontiguousarray(bins[block].T), len(totals[block])
            if count >= FEWEST_SWEPT and self._has_small_trees:
                leaves = np.zeros((MOST_SWEPT_NODES, width))
                _sweep(*trees, by_column, np.empty(count, np.uint8), leaves, totals[block])
            else:
                _add_leaves(*trees, by_column, scratch, totals[block])
        return totals

    @property
    def _has_small_trees(self) -> bool:
        sizes = np.diff(self.roots, append=len(self.nodes))
        return bool(sizes.max(initial=0) <= MOST_SWEPT_NODES)

    def credits(self, bins: Bytes, output: int) -> Doubles:
        """How far the splits on each column moved each row's total from the average row's (Saabas)."""
        credits = np.zeros(bins.shape)
        means = np.zeros(len(self.nodes))
        _credit(self.roots, self.nodes, self.outputs, self.amounts, bins, output, means, credits)
        return credits


def joined(forests: list[Forest]) -> Forest:
    node_starts = np.cumsum([0, *(len(forest.nodes) for forest in forests)])
    entry_starts = np.cumsum([0, *(len(forest.outputs) for forest in forests)])
    nodes = np.concatenate([forest.nodes for forest in forests])
    for at in range(len(forests)):
        own = nodes[node_starts[at] : node_starts[at + 1]]
        is_leaf = own[:, COLUMN] == LEAF
        own[:, CUT] += is_leaf * entry_starts[at]
        own[:, LEFT] += np.where(is_leaf, entry_starts[at], node_starts[at])
    return Forest(
        np.concatenate(
            [f.roots + start for f, start in zip(forests, node_starts, strict=False)], dtype=np.int32
        ),
        nodes,
        np.concatenate([forest.outputs for forest in forests]),
        np.concatenate([forest.amounts for forest in forests]),
    )


@inlined
def partition(rows: Codes, column: Bytes, cut: int, spare: Codes) -> int:
    """Move the rows that go left to the front, in order, and count them. No branch to mispredict."""
    left = right = np.uint64(0)
    for row in rows:
        goes_right = np.uint64(column[np.uint32(row)] > cut)
        rows[left], spare[right] = row, row
        left += np.uint64(1) - goes_right
        right += goes_right
    for at in range(right):
        rows[left + np.uint64(at)] = spare[at]
    return np.int64(left)  # type: ignore[return-value]


@inlined
def uniform(state: Keys) -> float:
    """The next number in [0, 1) of a stream whose state is one integer."""
    state[0] += MULTIPLIER
    return float(extend(START, extend(START, state[0])) >> np.uint64(11)) * 2.0**-53


@inlined
def draw(items: Codes, place: int, state: Keys) -> int:
    """Swap a random one of `items[place:]` into `place`, and return it."""
    other = place + int(uniform(state) * (len(items) - place))
    items[place], items[other] = items[other], items[place]
    return items[place]  # type: ignore[no-any-return]


@kernel
def _add_leaves(
    roots: Codes,
    nodes: Codes,
    outputs: Codes,
    amounts: Singles,
    by_column: Bytes,
    scratch: Codes,
    totals: Doubles,
) -> None:
    """Send all rows down each tree together. Walking them one by one would mispredict at every leaf."""
    order, spare, waiting, firsts, stops = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for root in roots:
        for row in range(len(totals)):
            order[row] = row
        waiting[0], firsts[0], stops[0], top = root, 0, len(totals), 1
        while top:
            top -= 1
            node, first, stop = nodes[waiting[top]], firsts[top], stops[top]
            if node[COLUMN] == LEAF:
                for entry in range(node[CUT], node[LEFT]):
                    output, amount = np.uint32(outputs[entry]), amounts[entry]
                    for row in order[first:stop]:
                        totals[np.uint32(row), output] += amount
                continue
            middle = first + partition(order[first:stop], by_column[node[COLUMN]], node[CUT], spare)
            waiting[top], firsts[top], stops[top] = node[LEFT], first, middle
            top += middle > first
            waiting[top], firsts[top], stops[top] = node[LEFT] + 1, middle, stop
            top += stop > middle


@kernel
def _sweep(
    roots: Codes,
    nodes: Codes,
    outputs: Codes,
    amounts: Singles,
    by_column: Bytes,
    places: Bytes,
    leaves: Doubles,
    totals: Doubles,
) -> None:
    """Put each split to every row. That is more work than `_add_leaves`, but a vector holds many bytes."""
    for tree, root in enumerate(roots):
        for row in range(len(places)):
            places[row] = 0
        for at in range((roots[tree + 1] if tree + 1 < len(roots) else len(nodes)) - root):
            node = nodes[root + at]
            if node[COLUMN] == LEAF:
                for output in range(leaves.shape[1]):
                    leaves[at, output] = 0
                for entry in range(node[CUT], node[LEFT]):
                    leaves[at, outputs[entry]] += amounts[entry]
                continue
            column, own, cut = by_column[node[COLUMN]], np.uint8(at), np.uint8(node[CUT])
            left, right = np.uint8(node[LEFT] - root), np.uint8(node[LEFT] - root + 1)
            for row in range(len(places)):
                child, place = right if column[row] > cut else left, places[row]
                places[row] = child if place == own else place
        if totals.shape[1] == 1:
            for row in range(len(places)):
                totals[row, 0] += leaves[places[row], 0]
        else:
            for row in range(len(places)):
                for output in range(totals.shape[1]):
                    totals[row, output] += leaves[places[row], output]


@kernel
def _credit(
    roots: Codes,
    nodes: Codes,
    outputs: Codes,
    amounts: Singles,
    bins: Bytes,
    output: int,
    means: Doubles,
    credits: Doubles,
) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        left = nodes[node, LEFT]
        if nodes[node, COLUMN] == LEAF:
            for entry in range(nodes[node, CUT], left):
                means[node] += amounts[entry] * (outputs[entry] == output)
        else:
            left_share = nodes[left, ROWS] / nodes[node, ROWS]
            means[node] = left_share * means[left] + (1 - left_share) * means[left + 1]
    for root in roots:
        for row in range(len(bins)):
            node = root
            while nodes[node, COLUMN] != LEAF:
                column = nodes[node, COLUMN]
                child = nodes[node, LEFT] + (bins[row, column] > nodes[node, CUT])
                credits[row, column] += means[child] - means[node]
                node = child
