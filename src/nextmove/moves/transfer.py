"""Moves that start from a pretrained network."""

from collections.abc import Iterator
from dataclasses import replace

from nextmove.data.dataset import Kind
from nextmove.features.blocks import BLOCKS, EmbeddingBlock, PictureBlock, blocks_of
from nextmove.features.table import Features
from nextmove.moves.blocks import with_blocks
from nextmove.moves.move import Move
from nextmove.recipe.recipe import FineTune, Linear, Recipe


def transfer_moves(recipe: Recipe, features: Features, model: str | None) -> Iterator[Move]:
    """Of images if there are any, else of texts."""
    if not (kind := next(filter(features.has, (Kind.IMAGE, Kind.TEXT)), None)):
        return
    block = f"{kind}-embeddings"
    if block not in recipe.features or model:
        # A network sees all that edges and colours show. Terms, though, know words that it does not.
        kept = [
            name for name in recipe.features if name != block and not isinstance(BLOCKS[name], PictureBlock)
        ]
        changed = with_blocks(recipe, (*kept, block))
        name = model or blocks_of((block,), EmbeddingBlock)[block].usual
        if kind is Kind.IMAGE:
            # Each altered copy would have to be embedded too.
            changed = replace(changed, image_model=name, augment=(), synthetic=0)
        else:
            changed = replace(changed, text_model=name)
        if not any(isinstance(one, Linear) for one in changed.learners):
            changed = replace(
                changed, learners=(Linear(3.0 if kind is Kind.IMAGE else 0.4), *changed.learners)
            )
        yield Move(
            "transfer", f"a pretrained {kind} model, frozen", changed, 0.5 if kind is Kind.IMAGE else 0.15
        )
    others = tuple(one for one in recipe.learners if not isinstance(one, FineTune))
    if others == recipe.learners or model:
        tuned = replace(recipe, learners=(*others, FineTune(model or "")))
        yield Move("fine-tune", f"fine-tune a pretrained {kind} model", tuned, 0.1)
