"""Turn a dataset into Features: in a new space for training, or in a model's space for scoring."""

from concurrent.futures import Executor
from functools import partial

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Codes, Keys
from nextmove.base.workers import IN_PLACE
from nextmove.data.dataset import Column, Dataset, Kind
from nextmove.features.bags import Bag, BagBuilder
from nextmove.features.blocks import BLOCKS, MeasureBlock, TermBlock, term_blocks
from nextmove.features.hashing import START, chain, hash_strings
from nextmove.features.table import Features, Space
from nextmove.features.texts import Texts
from nextmove.features.vocabulary import Vocabulary
from nextmove.recipe.recipe import Recipe

MOST_WEIGHTS = 5_000_000  # terms of one block times classes; bounds memory and the model file
MOST_TERMS = 1_000_000
RUNS_A_SHARD = 24  # a shard is one task, with a vocabulary of its own


def extract_training(data: Dataset, recipe: Recipe, executor: Executor = IN_PLACE) -> Features:
    bags, terms = _new_bags(data, recipe, executor)
    keys = _level_keys(data, recipe)
    vocabulary = Vocabulary()
    levels = vocabulary.add(keys.ravel()).reshape(keys.shape)
    slots = np.empty(len(vocabulary), np.int32)
    slots[levels] = np.arange(len(keys))[:, None]
    return _assemble(data, recipe, Space(terms, vocabulary.keys, slots), bags, levels)


def extract_known(data: Dataset, recipe: Recipe, space: Space) -> Features:
    texts = Texts(data)
    builders = _count(texts, recipe, space.term_ids, texts.runs())
    keys = _level_keys(data, recipe)
    levels = space.level_ids.find(keys.ravel()).reshape(keys.shape)
    return _assemble(data, recipe, space, {name: one.finish() for name, one in builders.items()}, levels)


def _new_bags(data: Dataset, recipe: Recipe, executor: Executor) -> tuple[dict[str, Bag], dict[str, Keys]]:
    texts = Texts(data)
    runs = texts.runs()
    shards = [runs[start : start + RUNS_A_SHARD] for start in range(0, len(runs), RUNS_A_SHARD)]
    builders: dict[str, BagBuilder] = {}
    with progress.stage("Counting words", len(shards)) as advance:
        for shard in executor.map(partial(_count, texts, recipe, {}), shards):
            for name, builder in shard.items():
                if builders.setdefault(name, builder) is not builder:
                    builders[name].absorb(builder)
            advance(1)
    most = min(MOST_TERMS, MOST_WEIGHTS // len(data.schema.classes))
    common = dict(
        zip(builders, executor.map(lambda one: one.finish_common(most), builders.values()), strict=True)
    )
    return {name: bag for name, (bag, _) in common.items()}, {
        name: keys for name, (_, keys) in common.items()
    }


def _count(
    texts: Texts, recipe: Recipe, known: dict[str, Vocabulary], runs: list[slice]
) -> dict[str, BagBuilder]:
    blocks = term_blocks(recipe.features)
    builders = {name: BagBuilder(known.get(name)) for name in blocks}
    for _, passage in texts.passages(runs if blocks else []):
        for name, block in blocks.items():
            terms = block.cut(passage, recipe)
            builders[name].take(texts.keys(terms), texts.row_offsets(terms))
    return builders


def _category_columns(data: Dataset, recipe: Recipe) -> list[Column]:
    blocks = [BLOCKS[name] for name in recipe.features]
    plain = [block for block in blocks if not isinstance(block, TermBlock | MeasureBlock)]
    return [column for block in plain for column in block.columns(data.schema)]


def _level_keys(data: Dataset, recipe: Recipe) -> Keys:
    """Category columns by rows."""
    columns = _category_columns(data, recipe)
    if not columns:
        return np.empty((0, len(data)), np.uint64)
    keys = hash_strings(pl.concat([data.frame[column.name] for column in columns])).reshape(
        len(columns), len(data)
    )
    salts = chain(START, np.arange(len(columns), dtype=np.uint64))
    return np.asarray(chain(salts[:, None], keys))


def _assemble(data: Dataset, recipe: Recipe, space: Space, bags: dict[str, Bag], levels: Codes) -> Features:
    measures = [
        (column, values)
        for name in recipe.features
        if isinstance(block := BLOCKS[name], MeasureBlock)
        for column in block.columns(data.schema)
        for values in block.measure(data.frame[column.name])
    ]
    numbers = np.empty((len(data), len(measures)))
    for at, (_, values) in enumerate(measures):
        numbers[:, at] = values.to_numpy()
    places = {column: place for place, column in enumerate(data.schema.columns)}
    read = [*(column for column, _ in measures), *_category_columns(data, recipe)]
    sources = np.array([places[column] for column in read], np.int32)
    has_table = any(column.kind is not Kind.TEXT and column.role is None for column in read)
    return Features(space, bags, numbers, np.ascontiguousarray(levels.T), sources, has_table)
