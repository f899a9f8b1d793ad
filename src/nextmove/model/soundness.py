"""Kernels do not check their indexes, so a model from a file is checked once, before any of them runs."""

import numpy as np

from nextmove.data.dataset import Kind
from nextmove.features.blocks import EmbeddingBlock, blocks_of
from nextmove.features.extract import extract_known
from nextmove.features.table import Features
from nextmove.learners.binning import MOST_EDGES, Binning
from nextmove.learners.forest import LEAF, Forest
from nextmove.learners.kernel import KernelMember
from nextmove.learners.members import BoostedMember, LinearMember
from nextmove.learners.network import NetworkMember
from nextmove.learners.sparse import padded_width
from nextmove.learners.weighting import Weighting
from nextmove.metrics.decision import Threshold
from nextmove.model.parts import Parts


def check_sound(parts: Parts) -> None:
    """Raise ValueError where the parts do not fit together."""
    classes, ensemble, decision = len(parts.schema.classes), parts.ensemble, parts.decision
    for keys in (*parts.space.terms.values(), parts.space.levels):
        _shaped(keys, np.uint64, len(keys))
    if lexicon := parts.space.lexicon:
        for keys in (lexicon.keys, lexicon.targets):
            _shaped(keys, np.uint64, len(lexicon.keys))
    features = extract_known(parts.no_rows(), parts.recipe, parts.space)
    # A block with no terms of its own would number new ones, past the end of its weights.
    _require(parts.space.terms.keys() == features.bags.keys())
    _shaped(parts.calibration.weights, np.float64, len(ensemble.members))
    _shaped(parts.calibration.offsets, np.float64, classes)
    _require(ensemble.classes == classes >= 2)
    _require(
        decision.positive in (0, 1) if isinstance(decision, Threshold) else len(decision.weights) == classes
    )
    outputs = 1 if classes == 2 else classes
    for member in ensemble.members:
        if isinstance(member, LinearMember):
            size = _vector_size(ensemble.weighting, features)
            _shaped(member.weights, np.float32, size, padded_width(outputs))
        elif isinstance(member, BoostedMember):
            _shaped(member.start, np.float64, outputs)
            _check_forest(member.forest, _bin_count(ensemble.binning, features), outputs)
        elif isinstance(member, KernelMember):
            _shaped(
                member.landmarks, np.float32, len(member.weights), _coordinates(ensemble.weighting, features)
            )
        elif not isinstance(member, NetworkMember):
            _check_forest(member.forest, _bin_count(ensemble.binning, features), classes)
        if isinstance(member, KernelMember | NetworkMember):
            _shaped(member.weights, np.float32, len(member.weights), classes)
            _shaped(member.offsets, np.float32, classes)
    _require(parts.space.bodies.keys() == blocks_of(parts.recipe.features, EmbeddingBlock).keys())
    for body in parts.bodies:
        _require(body.reads in ("text", "image") and features.has(Kind(body.reads)))
    _require(not ensemble.weighting or _vector_size(ensemble.weighting, features))
    _require(not ensemble.binning or _bin_count(ensemble.binning, features))


def _vector_size(weighting: Weighting | None, features: Features) -> int:
    if weighting is None:
        raise ValueError("a linear member has no weighting")
    _require(weighting.term_scales.keys() == weighting.term_shares.keys() == features.bags.keys())
    for name, bag in features.bags.items():
        _shaped(weighting.term_scales[name], np.float32, bag.size)
    _shaped(weighting.number_ranges, np.float64, 4, features.numbers.shape[1])
    _shaped(weighting.level_shares, np.float64, len(features.space.levels))
    _shaped(weighting.dense_means, np.float32, sum(features.space.widths.values()))
    return weighting.size


def _coordinates(weighting: Weighting | None, features: Features) -> int:
    _require(_vector_size(weighting, features))
    return weighting.coordinates(features, np.arange(0)).shape[1] if weighting else 0


def _bin_count(binning: Binning | None, features: Features) -> int:
    if binning is None:
        raise ValueError("a forest has no binning")
    count, axes = len(binning.inputs), binning.level_values.shape[1]
    _shaped(binning.level_values, np.float64, len(features.space.levels) + 1, axes)
    _shaped(binning.inputs, np.int32, count)
    _shaped(binning.edges, np.float64, count, MOST_EDGES + 2)
    _shaped(binning.missing_bins, np.uint8, count)
    _require(
        (binning.inputs >= 0) & (binning.inputs < features.numbers.shape[1] + axes * features.levels.shape[1])
    )
    return count


def _check_forest(forest: Forest, columns: int, outputs: int) -> None:
    count, entries = len(forest.nodes), len(forest.outputs)
    _shaped(forest.roots, np.int32, len(forest.roots))
    _shaped(forest.nodes, np.int32, count, 4)
    _shaped(forest.outputs, np.int32, entries)
    _shaped(forest.amounts, np.float32, entries)
    column, cut, left, _ = forest.nodes.T
    # Small trees are scored by another kernel, which takes a tree to be the nodes up to the next root.
    sizes = np.diff(forest.roots, append=count)
    _require((sizes > 0).all() and sizes.sum() == count)
    tree_ends = np.repeat(forest.roots + sizes, sizes)
    has_children = (left > np.arange(count)) & (left < tree_ends - 1)
    is_split = (column >= 0) & (column < columns) & (cut <= np.iinfo(np.uint8).max) & has_children
    _require((cut >= 0) & (is_split | ((column == LEAF) & (left <= entries))))
    _require((forest.outputs >= 0) & (forest.outputs < outputs))


def _shaped(array: np.ndarray, dtype: type, *shape: int) -> None:
    _require(array.dtype == dtype and array.shape == shape)


def _require(conditions: object) -> None:
    if not np.all(np.asarray(conditions)):
        raise ValueError("its arrays do not fit together")
