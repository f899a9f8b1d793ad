"""Train a first classifier in seconds, see how good it is, and learn what to do next."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nextmove.base.errors import InputError
    from nextmove.estimator import Classifier
    from nextmove.loop.audit import audit
    from nextmove.loop.compare import compare
    from nextmove.loop.evaluate import evaluate
    from nextmove.loop.examples import augment, synthesize
    from nextmove.loop.history import runs
    from nextmove.loop.improve import improve
    from nextmove.loop.learn import learn
    from nextmove.loop.monitor import monitor
    from nextmove.loop.noted import notes
    from nextmove.loop.pick import pick
    from nextmove.loop.predict import predict
    from nextmove.loop.promote import promote
    from nextmove.loop.results import Result
    from nextmove.loop.retrain import retrain
    from nextmove.loop.rollback import rollback
    from nextmove.loop.run import run
    from nextmove.loop.run_result import Run
    from nextmove.loop.stored import export
    from nextmove.loop.threshold import threshold
    from nextmove.loop.trying import apply, try_moves
    from nextmove.model.model import Model, load

__all__ = [
    "Classifier",
    "InputError",
    "Model",
    "Result",
    "Run",
    "apply",
    "audit",
    "augment",
    "compare",
    "evaluate",
    "export",
    "improve",
    "learn",
    "load",
    "monitor",
    "notes",
    "pick",
    "predict",
    "promote",
    "retrain",
    "rollback",
    "run",
    "runs",
    "synthesize",
    "threshold",
    "try_moves",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "notes": "loop.noted",
    "try_moves": "loop.trying",
    "synthesize": "loop.examples",
    "pick": "loop.pick",
    "improve": "loop.improve",
    "compare": "loop.compare",
    "apply": "loop.trying",
    "augment": "loop.examples",
    "Classifier": "estimator",
    "Result": "loop.results",
    "InputError": "base.errors",
    "Model": "model.model",
    "Run": "loop.run_result",
    "audit": "loop.audit",
    "threshold": "loop.threshold",
    "evaluate": "loop.evaluate",
    "export": "loop.stored",
    "learn": "loop.learn",
    "monitor": "loop.monitor",
    "promote": "loop.promote",
    "retrain": "loop.retrain",
    "rollback": "loop.rollback",
    "load": "model.model",
    "predict": "loop.predict",
    "run": "loop.run",
    "runs": "loop.history",
}


# Hidden from type checkers, which would otherwise take a misspelt name for Any.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'nextmove' has no attribute {name!r}")
        return getattr(import_module(f"nextmove.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
