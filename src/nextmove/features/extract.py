"""Turn a dataset into Features: in a new space for training, or in a model's space for scoring."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from itertools import combinations
from types import MappingProxyType
from typing import TypeVar

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes, Keys, Singles
from nextmove.base.cache import NO_CACHE, Cache
from nextmove.base.errors import InputError
from nextmove.base.workers import IN_PLACE
from nextmove.data.copies import NO_COPIES, Copies
from nextmove.data.dataset import Column, Dataset, Kind
from nextmove.data.slicing import part_of
from nextmove.features.bags import Bag
from nextmove.features.blocks import BLOCKS, BagBlock, Block, MeasureBlock, PairBlock, blocks_of, settings_of
from nextmove.features.counting import known_bags, new_bags, new_lexicon
from nextmove.features.dense import dense_blocks
from nextmove.features.hashing import START, chain, hash_strings
from nextmove.features.table import Features, Space
from nextmove.features.vocabulary import Vocabulary
from nextmove.networks.body import Body
from nextmove.recipe.recipe import Recipe

Made = TypeVar("Made")
MOST_CROSSED = 6  # columns, where the recipe names none


def extract_training(
    data: Dataset,
    recipe: Recipe,
    executor: Executor = IN_PLACE,
    *,
    copies: Copies = NO_COPIES,
    bodies: Mapping[str, Body] = MappingProxyType({}),
    cache: Cache = NO_CACHE,
    like: Features | None = None,
) -> Features:
    """`like` has features of the same rows. Its blocks are taken over wherever their settings agree."""
    same = [
        one for one in recipe.features if like and settings_of(one, recipe) == settings_of(one, like.recipe)
    ]
    bags, terms = (_only(same, like.bags), _only(same, like.space.terms)) if like else ({}, {})
    dense = _only(same, like.dense) if like else {}
    lexicon = like.space.lexicon if like and "disguises" in same else None
    if "disguises" in recipe.features and lexicon is None:
        lexicon = new_lexicon(part_of(data, slice(copies.first)), recipe)
    lacking = tuple(name for name in recipe.features if name not in bags | dense)
    if blocks_of(lacking, BagBlock):
        made = new_bags(data, replace(recipe, features=lacking), executor, lexicon, copies.most)
        bags, terms = bags | made[0], terms | made[1]
    dense |= dense_blocks(data, lacking, dict(bodies), executor, cache)
    bags, terms = _only(recipe.features, bags), _only(recipe.features, terms)
    dense = _only(recipe.features, dense)
    keys = _level_keys(data, recipe)
    vocabulary = Vocabulary()
    levels = vocabulary.add(keys.ravel()).reshape(keys.shape)
    slots = np.empty(len(vocabulary), np.int32)
    slots[levels] = np.arange(len(keys))[:, None]
    widths = {name: own.shape[1] for name, own in dense.items()}
    space = Space(terms, vocabulary.keys, slots, lexicon, dict(bodies), widths)
    return _assemble(data, recipe, space, bags, levels, dense, copies)


def extract_known(data: Dataset, recipe: Recipe, space: Space) -> Features:
    keys = _level_keys(data, recipe)
    levels = space.level_ids.find(keys.ravel()).reshape(keys.shape)
    dense = {name: np.empty((0, width), np.float32) for name, width in space.widths.items()}
    if len(data):
        dense |= dense_blocks(data, space.widths, space.bodies, IN_PLACE, NO_CACHE)
    if any(own.shape != (len(data), space.widths[name]) for name, own in dense.items()):
        raise InputError("The model is damaged: its parts do not fit together. Export it again.")
    return _assemble(data, recipe, space, known_bags(data, recipe, space), levels, dense, NO_COPIES)


def _only(names: Iterable[str], blocks: dict[str, Made]) -> dict[str, Made]:
    """In the order of `names`."""
    return {name: blocks[name] for name in names if name in blocks}


def _category_columns(data: Dataset, recipe: Recipe) -> list[Column]:
    plain = [BLOCKS[name] for name in recipe.features if type(BLOCKS[name]) is Block]
    return [column for block in plain for column in block.columns(data.schema)]


def _level_keys(data: Dataset, recipe: Recipe) -> Keys:
    """Category columns by rows."""
    columns = _category_columns(data, recipe)
    if not columns:
        return np.empty((0, len(data)), np.uint64)
    cells = pl.concat([data.frame.get_column(column.name) for column in columns])
    keys = hash_strings(cells).reshape(len(columns), len(data))
    salts = chain(START, np.arange(len(columns), dtype=np.uint64))
    return np.asarray(chain(salts[:, None], keys))


def _measures(data: Dataset, recipe: Recipe) -> Iterator[tuple[Column, pl.Series]]:
    """A measure of two columns is the first one's."""
    cells = data.frame.to_dict()
    for block in (BLOCKS[name] for name in recipe.features):
        columns = block.columns(data.schema)
        if isinstance(block, MeasureBlock):
            yield from ((one, values) for one in columns for values in block.measure(cells[one.name]))
        elif isinstance(block, PairBlock):
            named = [one for one in columns if one.name in recipe.crossed]
            for one, other in combinations(named or columns[:MOST_CROSSED], 2):
                yield from ((one, values) for values in block.measure(cells[one.name], cells[other.name]))


def _assemble(
    data: Dataset,
    recipe: Recipe,
    space: Space,
    bags: dict[str, Bag],
    levels: Codes,
    dense: dict[str, Singles],
    copies: Copies,
) -> Features:
    measures = list(_measures(data, recipe))
    numbers = np.empty((len(data), len(measures)))
    for at, (_, values) in enumerate(measures):
        numbers[:, at] = values.to_numpy()
    places = {column: place for place, column in enumerate(data.schema.columns)}
    read = [*(column for column, _ in measures), *_category_columns(data, recipe)]
    sources = np.array([places[column] for column in read], np.int32)
    has_table = any(column.kind is not Kind.TEXT and column.role is None for column in read)
    return Features(
        space, bags, numbers, np.ascontiguousarray(levels.T), sources, has_table, dense, data, recipe, copies
    )
