"""Moves that make more training rows: each augmentation alone, the control, and synthesis."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nextmove.augmenting.copies import CONTROL, OVERSAMPLE, augmentations_for, can_synthesize
from nextmove.data.dataset import Kind
from nextmove.features.table import Features
from nextmove.moves.learners import is_skewed
from nextmove.moves.move import Move
from nextmove.recipe.recipe import Kernel, Linear, Recipe

TITLES = {
    "rotate": "rotated copies",
    "scale": "shrunk and enlarged copies",
    "shift": "shifted copies",
    "shear": "sheared copies",
    "elastic": "warped copies",
    "flip": "mirrored copies",
    "lighting": "copies in other lighting",
    "blur": "blurred copies",
    "typos": "copies with typos",
    "disguise": "copies with disguised words",
    "drop-words": "copies with words dropped",
    OVERSAMPLE: "oversample the rare class",
    CONTROL: "noisy copies (a control)",
}
USUALLY_HELP = ("rotate", "shift", "elastic", "flip", "scale")
SYNTHETIC_ROWS = 1000  # in all


def augmentation_moves(recipe: Recipe, features: Features) -> Iterator[Move]:
    schema, sizes = features.data.schema, np.bincount(features.data.truth[: features.copies.first])
    names = augmentations_for(schema)
    if not is_skewed(sizes):
        names = [name for name in names if name != OVERSAMPLE]
    for name in names if names != [CONTROL] else []:
        if name not in recipe.augment:
            promise = 0.05 if name in USUALLY_HELP else 0.01 if features.has(Kind.IMAGE) else 0.002
            yield Move(
                name,
                TITLES[name],
                replace(recipe, augment=(*recipe.augment, name)),
                promise,
                is_control=name == CONTROL,
            )
    if can_synthesize(schema) and not recipe.synthetic:
        count = max(SYNTHETIC_ROWS // len(schema.classes), 20)
        # A linear learner cannot fit print and handwriting at once.
        learners = tuple(one for one in recipe.learners if not isinstance(one, Linear)) or (Kernel(),)
        drawn = replace(recipe, synthetic=count, learners=learners)
        yield Move("synthesis", "characters drawn from fonts", drawn, 0.1)
