"""The feature blocks that a recipe can name. Stored models rely on each: add a block, never alter one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import polars as pl

from nextmove.base.errors import InputError, unknown
from nextmove.data.dataset import Column, Dataset, Kind, Schema
from nextmove.features.body import body_facts
from nextmove.features.routing import routing_facts
from nextmove.features.stems import stems
from nextmove.features.terms import Passage, Terms
from nextmove.recipe.recipe import Recipe


@dataclass(frozen=True)
class Block:
    """Reads the columns of one kind. Without anything more, it takes them as categories."""

    reads: Kind

    def columns(self, schema: Schema) -> list[Column]:
        return [column for column in schema.columns if column.kind is self.reads]


@dataclass(frozen=True)
class BagBlock(Block):
    """Gives each row a set of terms. Without anything more, they are the disguises that its words wore."""

    share: float  # the length of its part of a row's vector, relative to the other such blocks


@dataclass(frozen=True)
class TermBlock(BagBlock):
    cut: Callable[[Passage, Recipe], Terms]


@dataclass(frozen=True)
class FactBlock(BagBlock):
    facts: Callable[[Dataset], Iterator[pl.DataFrame]]
    role: str | None = None  # that it needs

    def columns(self, schema: Schema) -> list[Column]:
        return [column for column in super().columns(schema) if self.role in (None, column.role)]


@dataclass(frozen=True)
class MeasureBlock(Block):
    measure: Callable[[pl.Series], list[pl.Series]]


def _time_parts(times: pl.Series) -> list[pl.Series]:
    hours = times.dt.hour() + times.dt.minute() / 60
    return [times.dt.epoch("s"), times.dt.month(), times.dt.day(), times.dt.weekday(), hours]


Found = TypeVar("Found", bound=Block)

BLOCKS: dict[str, Block] = {
    "words": TermBlock(Kind.TEXT, 0.85, lambda passage, _: passage.words),
    "stems": TermBlock(Kind.TEXT, 0.85, lambda passage, recipe: stems(passage, recipe.stemmer)),
    "pairs": TermBlock(Kind.TEXT, 0.65, lambda passage, _: passage.pairs),
    "characters": TermBlock(Kind.TEXT, 1.0, lambda passage, recipe: passage.characters(recipe.settled()[0])),
    "disguises": BagBlock(Kind.TEXT, 0.1),
    "body": FactBlock(Kind.TEXT, 0.25, body_facts),
    "routing": FactBlock(Kind.SOURCE, 0.3, lambda data: routing_facts(data.frame["headers"]), "headers"),
    "lengths": MeasureBlock(Kind.TEXT, lambda texts: [texts.str.len_chars().log1p()]),
    "numbers": MeasureBlock(Kind.NUMBER, lambda numbers: [numbers]),
    "times": MeasureBlock(Kind.TIME, _time_parts),
    "categories": Block(Kind.CATEGORY),
}
USUAL = ("words", "pairs", "characters", "lengths", "numbers", "categories", "times")
USUAL_FOR_MAIL = ("words", "pairs", "characters", "disguises", "lengths", "categories")
MAIL_OPENING, MAIL_IDF_POWER, MAIL_REACH = 100, 1.2, 2500


def fitted_to(recipe: Recipe, schema: Schema) -> Recipe:
    """With those of its blocks, or of the usual ones, that find a column to read."""
    for name in recipe.features:
        if name not in BLOCKS:
            raise unknown("feature block", name, BLOCKS)
    if recipe.stemmer != Recipe.stemmer and "stems" not in recipe.features:
        raise InputError('The recipe names a stemmer, but makes no stems. Add "stems" to its features.')
    is_mail = schema.source == "mail"
    names = recipe.features or (USUAL_FOR_MAIL if is_mail else USUAL)
    opening, idf_power = recipe.settled(MAIL_OPENING, MAIL_IDF_POWER) if is_mail else recipe.settled()
    useful = tuple(name for name in names if BLOCKS[name].columns(schema))
    if not useful:
        fitting = ", ".join(name for name, block in BLOCKS.items() if block.columns(schema))
        raise InputError(f"None of the recipe's features reads a column of this data. These do: {fitting}.")
    reach = MAIL_REACH if is_mail and recipe.reach is None else recipe.reach
    return replace(recipe, features=useful, opening=opening, idf_power=idf_power, reach=reach)


def blocks_of(names: tuple[str, ...], kind: type[Found]) -> dict[str, Found]:
    return {name: block for name in names if isinstance(block := BLOCKS[name], kind)}
