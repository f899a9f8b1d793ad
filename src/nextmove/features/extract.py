"""Turn a dataset into Features: in a new space for training, or in a model's space for scoring."""

from concurrent.futures import Executor

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes, Keys
from nextmove.base.workers import IN_PLACE
from nextmove.data.dataset import Column, Dataset, Kind
from nextmove.features.bags import Bag
from nextmove.features.blocks import BLOCKS, BagBlock, MeasureBlock
from nextmove.features.counting import known_bags, new_bags
from nextmove.features.hashing import START, chain, hash_strings
from nextmove.features.table import Features, Space
from nextmove.features.vocabulary import Vocabulary
from nextmove.recipe.recipe import Recipe


def extract_training(data: Dataset, recipe: Recipe, executor: Executor = IN_PLACE) -> Features:
    bags, terms, lexicon = new_bags(data, recipe, executor)
    keys = _level_keys(data, recipe)
    vocabulary = Vocabulary()
    levels = vocabulary.add(keys.ravel()).reshape(keys.shape)
    slots = np.empty(len(vocabulary), np.int32)
    slots[levels] = np.arange(len(keys))[:, None]
    return _assemble(data, recipe, Space(terms, vocabulary.keys, slots, lexicon), bags, levels)


def extract_known(data: Dataset, recipe: Recipe, space: Space) -> Features:
    keys = _level_keys(data, recipe)
    levels = space.level_ids.find(keys.ravel()).reshape(keys.shape)
    return _assemble(data, recipe, space, known_bags(data, recipe, space), levels)


def _category_columns(data: Dataset, recipe: Recipe) -> list[Column]:
    blocks = [BLOCKS[name] for name in recipe.features]
    plain = [block for block in blocks if not isinstance(block, BagBlock | MeasureBlock)]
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
