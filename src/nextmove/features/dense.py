"""The blocks that give every row a vector: the looks of an image, and a pretrained network's embeddings."""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Singles
from nextmove.base.cache import NO_CACHE, Cache
from nextmove.base.workers import IN_PLACE
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.images import BLANK, squares
from nextmove.features.blocks import EmbeddingBlock, PictureBlock, blocks_of
from nextmove.features.hashing import hash_cells
from nextmove.features.pictures import SIDE
from nextmove.networks.body import MOST_CHARACTERS, Body

PICTURES_A_TASK, EMBEDDED_A_TASK, EMBEDDED_A_FILE = 200, 64, 512


def dense_blocks(
    data: Dataset, names: Iterable[str], bodies: dict[str, Body], executor: Executor, cache: Cache
) -> dict[str, Singles]:
    """A block's vectors for several image columns stand side by side."""
    names, found = tuple(names), {}
    if blocks := blocks_of(names, PictureBlock):
        looks = partial(_looks, blocks.values())
        tasks = [
            [
                executor.submit(looks, cells[start : start + PICTURES_A_TASK])
                for start in range(0, len(cells) or 1, PICTURES_A_TASK)
            ]
            for cells in network_inputs(data, Kind.IMAGE)
        ]
        for at, name in enumerate(blocks):
            found[name] = np.hstack([np.vstack([task.result()[at] for task in column]) for column in tasks])
    for name, block in blocks_of(names, EmbeddingBlock).items():
        columns = network_inputs(data, block.reads)
        found[name] = block.share * np.hstack(
            [embedded(bodies[name], one, executor, cache) for one in columns]
        )
    return found


def network_inputs(data: Dataset, kind: Kind) -> list[pl.Series]:
    """Each image column; or all of a row's texts as one, but for a message's sender."""
    columns = [column for column in data.schema.columns if column.kind is kind]
    if kind is Kind.IMAGE or not columns:
        return [data.frame[column.name] for column in columns]
    names = [column.name for column in columns if column.role != "sender"] or [columns[0].name]
    joined = pl.concat_str(pl.col(names).str.head(MOST_CHARACTERS), separator="\n").str.strip_chars()
    return [data.frame.select(joined).to_series()]


def embedded(
    body: Body, inputs: pl.Series, executor: Executor = IN_PLACE, cache: Cache = NO_CACHE
) -> Singles:
    """Each distinct input is embedded once, and then found in the cache by its content."""
    keys, firsts, places = np.unique(hash_cells(inputs), return_index=True, return_inverse=True)
    prefix = f"vectors-{body.digest}-" if cache.folder else ""
    parts = [
        (own[wanted], vectors[wanted])
        for own, vectors in cache.starting_with(prefix)
        if (wanted := np.isin(own, keys)).any()
    ]
    lacking = np.flatnonzero(~np.isin(keys, np.concatenate([keys[:0], *(own for own, _ in parts)])))
    with progress.stage("Embedding", len(lacking)) if cache.folder else progress.unseen() as advance:
        for start in range(0, len(lacking), EMBEDDED_A_FILE):
            rows = lacking[start : start + EMBEDDED_A_FILE]
            vectors = _in_tasks(body.embed, inputs.gather(firsts[rows]), executor, advance)
            parts.append((keys[rows], vectors))
            cache.put(prefix + hashlib.sha256(keys[rows].data).hexdigest()[:16], list(parts[-1]))
    known, vectors = (np.concatenate(own) for own in zip(*parts, strict=True))
    return vectors[np.unique(known, return_index=True)[1][places]]


def _in_tasks(
    embed: Callable[[list[object]], Singles], inputs: pl.Series, executor: Executor, advance: progress.Advance
) -> Singles:
    found = []
    for vectors in executor.map(
        embed, (part.to_series().to_list() for part in inputs.to_frame().iter_slices(EMBEDDED_A_TASK))
    ):
        found.append(vectors)
        advance(len(vectors))
    return np.vstack(found)


def _looks(blocks: Iterable[PictureBlock], cells: pl.Series) -> list[Singles]:
    pixels = squares(cells.to_list() or [BLANK], SIDE)
    return [block.looks(pixels)[: len(cells)] for block in blocks]
