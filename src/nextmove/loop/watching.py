"""What a model keeps of its training data, for `monitor` to compare new data with."""

from nextmove.metrics.predictions import Predictions
from nextmove.model.model import Model
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.splits import Split


def with_reference(model: Model, method: RecipeMethod, split: Split, held_out: Predictions) -> Model:
    return model
