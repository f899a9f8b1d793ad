"""Get the pretrained networks that a move needs, and say where one may have seen the rows."""

from pathlib import Path

from nextmove.base import progress
from nextmove.base.phrases import listing
from nextmove.data.dataset import Schema
from nextmove.model.file import read_parts
from nextmove.networks.body import has_torch, require_torch
from nextmove.networks.hub import download, is_at_hand
from nextmove.recipe.recipe import Recipe
from nextmove.trials.bodies import find_body, needs, needs_torch


def make_ready(recipe: Recipe, schema: Schema, offline: bool) -> None:
    """Download the networks that a recipe starts from, saying so first."""
    if needs_torch(recipe, schema):
        require_torch("That move")
    for need in needs(recipe, schema):
        if not offline and not is_at_hand(*need):
            download(*need)
        find_body(need)


def can_be_ready(recipe: Recipe, schema: Schema, offline: bool) -> bool:
    has_models = not offline or all(is_at_hand(*need) for need in needs(recipe, schema))
    return has_models and (has_torch() or not needs_torch(recipe, schema))


def warn_if_related(pretrained: str | None, schema: Schema) -> None:
    """A model file holds no rows, so shared classes are the only sign that it was trained on these."""
    if pretrained and Path(pretrained).is_file():
        shared = sorted(set(read_parts(Path(pretrained)).schema.classes) & set(schema.classes))
        if len(shared) > 1:
            progress.notice(
                f"Warning: {pretrained} has the classes {listing(shared)} too. If its network learned from "
                "any of these rows, the gain is false. Check it with `nextmove evaluate` on new rows."
            )
