"""What a model keeps of its training data, for `monitor` to compare new data with."""

from dataclasses import replace

from nextmove.metrics.predictions import Predictions
from nextmove.model.model import Model
from nextmove.monitoring.baseline import make_reference
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.splits import Split


def with_reference(model: Model, method: RecipeMethod, split: Split, held_out: Predictions) -> Model:
    reference = make_reference(model.parts, method.data, method.features, split, held_out)
    return Model(replace(model.parts, reference=reference))
