"""The feature blocks that a recipe can name. Stored models rely on each: add a block, never alter one."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from nextmove.base.errors import InputError, unknown
from nextmove.data.dataset import Column, Kind, Schema
from nextmove.features.terms import Passage, Terms
from nextmove.recipe.recipe import Recipe


@dataclass(frozen=True)
class Block:
    """Reads the columns of one kind. Without anything more, it takes them as categories."""

    reads: Kind

    def columns(self, schema: Schema) -> list[Column]:
        return [column for column in schema.columns if column.kind is self.reads]


@dataclass(frozen=True)
class TermBlock(Block):
    cut: Callable[[Passage, Recipe], Terms]
    share: float  # the length of its part of a row's vector, relative to the other term blocks


@dataclass(frozen=True)
class MeasureBlock(Block):
    measure: Callable[[pl.Series], list[pl.Series]]


def _time_parts(times: pl.Series) -> list[pl.Series]:
    hours = times.dt.hour() + times.dt.minute() / 60
    return [times.dt.epoch("s"), times.dt.month(), times.dt.day(), times.dt.weekday(), hours]


BLOCKS: dict[str, Block] = {
    "words": TermBlock(Kind.TEXT, lambda passage, _: passage.words, share=0.85),
    "pairs": TermBlock(Kind.TEXT, lambda passage, _: passage.pairs, share=0.65),
    "characters": TermBlock(Kind.TEXT, lambda passage, recipe: passage.characters(recipe.opening), share=1.0),
    "lengths": MeasureBlock(Kind.TEXT, lambda texts: [texts.str.len_chars().log1p()]),
    "numbers": MeasureBlock(Kind.NUMBER, lambda numbers: [numbers]),
    "times": MeasureBlock(Kind.TIME, _time_parts),
    "categories": Block(Kind.CATEGORY),
}


def applicable(names: tuple[str, ...], schema: Schema) -> tuple[str, ...]:
    """Those of the named blocks that find a column to read."""
    for name in names:
        if name not in BLOCKS:
            raise unknown("feature block", name, BLOCKS)
    useful = tuple(name for name in names if BLOCKS[name].columns(schema))
    if not useful:
        fitting = ", ".join(name for name, block in BLOCKS.items() if block.columns(schema))
        raise InputError(f"None of the recipe's features reads a column of this data. These do: {fitting}.")
    return useful


def term_blocks(names: tuple[str, ...]) -> dict[str, TermBlock]:
    return {name: block for name in names if isinstance(block := BLOCKS[name], TermBlock)}
