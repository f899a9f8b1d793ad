"""How MLflow opens a logged model. Logged models name this module, so it must never move."""

from dataclasses import dataclass
from typing import Any

from nextmove.model.model import Model, load


@dataclass(frozen=True)
class _Pyfunc:
    model: Model

    def predict(self, model_input: Any) -> Any:
        """The table of `nextmove predict`, as a pandas frame."""
        import pandas as pd

        # A lone string would be read as a path, and it may come from a stranger through MLflow's server.
        rows = [model_input] if isinstance(model_input, str) else model_input
        # Not `to_pandas`, which needs pyarrow.
        return pd.DataFrame(self.model.predictions(rows).to_dict(as_series=False))


def _load_pyfunc(path: str) -> _Pyfunc:
    return _Pyfunc(load(path))
