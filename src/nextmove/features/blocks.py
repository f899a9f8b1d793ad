"""The feature blocks that a recipe can name. Stored models rely on each: add a block, never alter one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import polars as pl

from nextmove.base.arrays import Bytes, Singles
from nextmove.base.errors import InputError, unknown
from nextmove.data.dataset import Column, Dataset, Kind, Schema
from nextmove.features.body import body_facts
from nextmove.features.pictures import colours, gradients, grey_pixels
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


@dataclass(frozen=True)
class PairBlock(Block):
    measure: Callable[[pl.Series, pl.Series], list[pl.Series]]

    def columns(self, schema: Schema) -> list[Column]:
        return own if len(own := super().columns(schema)) > 1 else []


@dataclass(frozen=True)
class PictureBlock(Block):
    looks: Callable[[Bytes], Singles]


@dataclass(frozen=True)
class EmbeddingBlock(Block):
    share: float  # the length of its part of a row's vector; the terms together have 1
    usual: str

    def model(self, recipe: Recipe) -> str:
        return (recipe.text_model if self.reads is Kind.TEXT else recipe.image_model) or self.usual


def _interactions(one: pl.Series, other: pl.Series) -> list[pl.Series]:
    """The difference, the product, and a ratio that stays finite."""
    one, other = (own.clip(-1e100, 1e100) for own in (one, other))
    return [one - other, one * other, one / (one.abs() + other.abs() + 1e-100)]


def _calendar(times: pl.Series) -> list[pl.Series]:
    """For a linear learner, to which December is not beside January unless it is told."""
    turns = times.dt.ordinal_day() / 365.25, (times.dt.hour() + times.dt.minute() / 60) / 24
    waves = [
        wave(turn * (math.tau * beats))
        for turn in turns
        for beats in (1, 2)
        for wave in (pl.Series.sin, pl.Series.cos)
    ]
    flags = [*(times.dt.weekday() == day for day in range(1, 8)), times.dt.weekday() > 5]
    return [*waves, *(flag.cast(pl.Float64) for flag in flags), times.dt.days_in_month() - times.dt.day()]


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
    "interactions": PairBlock(Kind.NUMBER, _interactions),
    "calendar": MeasureBlock(Kind.TIME, _calendar),
    "spans": PairBlock(Kind.TIME, lambda one, other: [(one - other).dt.total_seconds()]),
    "gradients": PictureBlock(Kind.IMAGE, gradients),
    "colours": PictureBlock(Kind.IMAGE, colours),
    "pixels": PictureBlock(Kind.IMAGE, grey_pixels),
    "text-embeddings": EmbeddingBlock(Kind.TEXT, 1.0, "Xenova/all-MiniLM-L6-v2"),
    "image-embeddings": EmbeddingBlock(Kind.IMAGE, 1.0, "facebook/dinov2-small"),
}
USUAL = ("words", "pairs", "characters", "lengths", "numbers", "categories", "times", "gradients", "colours")
USUAL_FOR_MAIL = ("words", "pairs", "characters", "disguises", "lengths", "categories")
MAIL_OPENING, MAIL_IDF_POWER, MAIL_REACH = 100, 1.2, 2500


def fitted_to(recipe: Recipe, schema: Schema) -> Recipe:
    """With those of its blocks, or of the usual ones, that find a column to read."""
    for name in recipe.features:
        if name not in BLOCKS:
            raise unknown("feature block", name, BLOCKS)
    if recipe.stemmer != Recipe.stemmer and "stems" not in recipe.features:
        raise InputError('The recipe names a stemmer, but makes no stems. Add "stems" to its features.')
    for model, block in ((recipe.text_model, "text-embeddings"), (recipe.image_model, "image-embeddings")):
        if model and block not in recipe.features:
            raise InputError(
                f'The recipe names {model!r}, but does not read with it. Add "{block}" to its features.'
            )
    is_mail = schema.source == "mail"
    names = recipe.features or (USUAL_FOR_MAIL if is_mail else USUAL)
    opening, idf_power = recipe.settled(MAIL_OPENING, MAIL_IDF_POWER) if is_mail else recipe.settled()
    numbers = [column.name for column in BLOCKS["numbers"].columns(schema)]
    if strangers := [name for name in recipe.crossed if name not in numbers]:
        raise unknown("column of numbers", strangers[0], numbers)
    useful = tuple(name for name in names if BLOCKS[name].columns(schema))
    if not useful:
        fitting = ", ".join(name for name, block in BLOCKS.items() if block.columns(schema))
        raise InputError(f"None of the recipe's features reads a column of this data. These do: {fitting}.")
    reach = MAIL_REACH if is_mail and recipe.reach is None else recipe.reach
    models = {f"{own.reads}_model": own.model(recipe) for own in blocks_of(useful, EmbeddingBlock).values()}
    return replace(
        recipe,
        features=useful,
        opening=opening,
        idf_power=idf_power,
        reach=reach,
        text_model=models.get("text_model", ""),
        image_model=models.get("image_model", ""),
    )


def settings_of(name: str, recipe: Recipe) -> object:
    """All of a recipe that what a block makes depends on; None where the recipe lacks the block."""
    if name not in recipe.features:
        return None
    if isinstance(block := BLOCKS[name], EmbeddingBlock):
        return block.model(recipe)
    if isinstance(block, FactBlock | PictureBlock):
        return ()
    own = {
        "characters": recipe.opening,
        "words": recipe.vocabulary,
        "stems": (recipe.vocabulary, recipe.stemmer),
    }
    return own.get(name), recipe.reach, "disguises" in recipe.features and name not in ("characters", "stems")


def blocks_of(names: tuple[str, ...], kind: type[Found]) -> dict[str, Found]:
    return {name: block for name in names if isinstance(block := BLOCKS[name], kind)}
