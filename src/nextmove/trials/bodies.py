"""The pretrained networks that a recipe names: on the hub, in a folder, or inside one of our own models."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nextmove.base.errors import InputError
from nextmove.data.dataset import Kind, Schema
from nextmove.features.blocks import EmbeddingBlock, blocks_of
from nextmove.model.file import read_parts
from nextmove.networks.body import Body
from nextmove.networks.hub import open_body
from nextmove.recipe.recipe import FineTune, Recipe

USUAL_TO_TUNE = {"text": "sentence-transformers/all-MiniLM-L6-v2", "image": "facebook/dinov2-small"}


class Need(NamedTuple):
    name: str
    reads: str
    trainable: bool


def block_needs(recipe: Recipe) -> dict[str, Need]:
    return {
        name: Need(block.model(recipe), block.reads.value, False)
        for name, block in blocks_of(recipe.features, EmbeddingBlock).items()
    }


def learner_need(learner: FineTune, schema: Schema) -> Need:
    reads = "image" if any(column.kind is Kind.IMAGE for column in schema.columns) else "text"
    return Need(learner.model or USUAL_TO_TUNE[reads], reads, True)


def needs(recipe: Recipe, schema: Schema) -> list[Need]:
    tuned = [learner_need(one, schema) for one in recipe.learners if isinstance(one, FineTune)]
    return [*block_needs(recipe).values(), *tuned]


def needs_torch(recipe: Recipe, schema: Schema) -> bool:
    """With the usual models."""
    return recipe.trains_networks or any(need.reads == "image" for need in needs(recipe, schema))


def find_body(need: Need) -> Body:
    place = Path(need.name)
    files = sorted(place.rglob("*")) if place.is_dir() else [place] * place.exists()
    return _opened(need, tuple((path.resolve(), path.stat().st_mtime_ns) for path in files))


@lru_cache(2)
def _opened(need: Need, _state: object) -> Body:
    if not Path(need.name).is_file():
        return open_body(*need)
    for body in read_parts(Path(need.name)).bodies:
        if body.reads == need.reads and (body.needs_torch or not need.trainable):
            return Body(need.name, body.reads, body.files)
    raise InputError(
        f"{need.name} holds no {need.reads} network to start from. "
        "Train one with --learner convnet, and export it."
    )
