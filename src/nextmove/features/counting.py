"""Count each row's terms and facts into bags: with new vocabularies for training, or with a model's."""

from concurrent.futures import Executor

import numpy as np
import polars as pl

from nextmove.base import progress, workers
from nextmove.base.arrays import Keys
from nextmove.data.dataset import Dataset
from nextmove.features.bags import Bag, BagBuilder
from nextmove.features.blocks import BagBlock, FactBlock, TermBlock, blocks_of
from nextmove.features.facts import as_terms, in_order
from nextmove.features.hashing import hash_strings
from nextmove.features.lexicon import Lexicon, learn_lexicon
from nextmove.features.repair import DISGUISES
from nextmove.features.table import Space
from nextmove.features.texts import Texts
from nextmove.features.vocabulary import Vocabulary
from nextmove.recipe.recipe import Recipe

MOST_WEIGHTS = 5_000_000  # terms of one block times classes; bounds memory and the model file
MOST_TERMS = 1_000_000
RUNS_A_SHARD = 24  # a shard is one task, with a vocabulary of its own
SHARDS_AHEAD = 6  # beyond one a thread; more would wait in memory for their turn to be absorbed
WORDS = ("words", "stems")  # the blocks that a recipe's `vocabulary` limits
DISGUISE_FACTS = pl.Series("fact", list(DISGUISES.values()))


def new_bags(
    data: Dataset, recipe: Recipe, executor: Executor, lexicon: Lexicon | None, copies: int
) -> tuple[dict[str, Bag], dict[str, Keys]]:
    facts = executor.submit(_count_facts, data, recipe, {})
    texts = Texts(data, lexicon, recipe.reach)
    runs = texts.runs()
    shards = [runs[start : start + RUNS_A_SHARD] for start in range(0, len(runs), RUNS_A_SHARD)]
    builders: dict[str, BagBuilder] = {}
    with progress.stage("Counting words", len(shards)) as advance:
        started = (executor.submit(_count_terms, texts, recipe, {}, shard) for shard in shards)
        for shard in workers.in_order(started, workers.width_of(executor) + SHARDS_AHEAD):
            for name, builder in shard.items():
                if builders.setdefault(name, builder) is not builder:
                    builders[name].absorb(builder)
            advance(1)
    builders |= facts.result()
    most = min(MOST_TERMS, MOST_WEIGHTS // len(data.schema.classes))

    def finish(name: str) -> tuple[Bag, Keys]:
        return builders[name].finish_common(min(most, (name in WORDS and recipe.vocabulary) or most), copies)

    common = dict(zip(builders, executor.map(finish, builders), strict=True))
    return {name: own[0] for name, own in common.items()}, {name: own[1] for name, own in common.items()}


def new_lexicon(data: Dataset, recipe: Recipe) -> Lexicon:
    texts = Texts(data, None, recipe.reach)
    return learn_lexicon(passage for _, passage in texts.passages(texts.runs()))


def known_bags(data: Dataset, recipe: Recipe, space: Space) -> dict[str, Bag]:
    texts = Texts(data, space.lexicon, recipe.reach)
    builders = _count_terms(texts, recipe, space.term_ids, texts.runs())
    builders |= _count_facts(data, recipe, space.term_ids)
    return {name: builder.finish() for name, builder in builders.items()}


def named_facts(data: Dataset, name: str, lexicon: Lexicon | None) -> pl.DataFrame:
    """`row` and `fact`, in words, for a block that is not cut from the text."""
    if block := blocks_of((name,), FactBlock).get(name):
        return in_order(block.facts(data))
    texts = Texts(data, lexicon)
    found = ((run.start, *texts.disguises(passage)) for run, passage in texts.passages(texts.runs()))
    return in_order(
        pl.DataFrame([pl.Series("row", first + rows, pl.UInt32), DISGUISE_FACTS.gather(kinds)])
        for first, rows, kinds in found
    )


def fact_blocks(names: tuple[str, ...]) -> list[str]:
    return [name for name, block in blocks_of(names, BagBlock).items() if not isinstance(block, TermBlock)]


def _count_terms(
    texts: Texts, recipe: Recipe, known: dict[str, Vocabulary], runs: list[slice]
) -> dict[str, BagBuilder]:
    blocks = blocks_of(recipe.features, TermBlock)
    builders = {
        name: BagBuilder(known.get(name)) for name in recipe.features if name in (*blocks, "disguises")
    }
    disguise_keys = hash_strings(DISGUISE_FACTS) if "disguises" in builders else None
    for run, passage in texts.passages(runs if builders else []):
        for name, block in blocks.items():
            terms = block.cut(passage, recipe)
            builders[name].take(texts.keys(terms), texts.row_offsets(terms))
        if disguise_keys is not None:
            rows, kinds = texts.disguises(passage)
            builders["disguises"].take(
                disguise_keys[kinds], np.searchsorted(rows, np.arange(run.stop - run.start + 1))
            )
    return builders


def _count_facts(data: Dataset, recipe: Recipe, known: dict[str, Vocabulary]) -> dict[str, BagBuilder]:
    builders = {name: BagBuilder(known.get(name)) for name in blocks_of(recipe.features, FactBlock)}
    for name, builder in builders.items():
        builder.take(*as_terms(named_facts(data, name, None), len(data)))
    return builders
