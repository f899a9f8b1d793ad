"""A named change to a recipe."""

from dataclasses import dataclass

from nextmove.recipe.recipe import Recipe


@dataclass(frozen=True)
class Move:
    id: str
    title: str
    recipe: Recipe  # with the change made
    # The share of the log loss that such a move tends to save. It only decides what is tried first.
    promise: float = 0.002
    is_safe: bool = False  # it only averages more, which seldom harms
    is_control: bool = False  # it should gain nothing, and shows what luck looks like
