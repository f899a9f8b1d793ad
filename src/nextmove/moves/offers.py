"""Every change that can be made to a recipe. A new kind of move is one file, and one line here."""

from collections.abc import Callable, Iterable, Iterator

from nextmove.base.errors import InputError, unknown
from nextmove.features.table import Features
from nextmove.moves.augmentation import augmentation_moves
from nextmove.moves.blocks import block_moves, word_moves
from nextmove.moves.learners import learner_moves, regularisation_moves
from nextmove.moves.move import Move
from nextmove.moves.transfer import transfer_moves
from nextmove.recipe.recipe import Recipe

OFFERS: tuple[Callable[[Recipe, Features], Iterator[Move]], ...] = (
    block_moves,
    word_moves,
    regularisation_moves,
    learner_moves,
    augmentation_moves,
)
BY_HAND = {
    "more-data": "label more rows, and run again",
    "more-of-class": "nextmove pick POOL -o FILE --class CLASS",
    "more-of-group": "nextmove pick POOL -o FILE --group 1",
    "review-labels": "nextmove review",
    "threshold": "nextmove threshold",
}


def offered(recipe: Recipe, features: Features, model: str | None = None) -> list[Move]:
    """`features` are of the same data. `model` is the pretrained one to transfer from, if not the usual.

    The most promising come first.
    """
    moves = [move for offer in OFFERS for move in offer(recipe, features)]
    moves += transfer_moves(recipe, features, model)
    return sorted((move for move in moves if move.recipe != recipe), key=lambda move: -move.promise)


def named(name: str, recipe: Recipe, features: Features, model: str | None = None) -> Move:
    moves = {move.id: move for move in offered(recipe, features, model)}
    if name in BY_HAND:
        raise InputError(
            f"{name} is no change to the recipe, so it cannot be tried or applied. Do this: {BY_HAND[name]}"
        )
    if (name := name.replace("regularization", "regularisation")) not in moves:
        raise unknown("move left for this run called", name, moves)
    return moves[name]


def combined(names: Iterable[str], recipe: Recipe, features: Features, model: str | None = None) -> Recipe:
    # First, since it starts the images' features afresh, without the copies that were made for the old ones.
    for name in sorted(names, key=lambda name: name != "transfer"):
        recipe = named(name, recipe, features, model).recipe
    return recipe
