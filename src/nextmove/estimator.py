"""nextmove's first model as a scikit-learn classifier."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from nextmove.base.arrays import Doubles
from nextmove.base.errors import InputError, unknown
from nextmove.base.names import Location
from nextmove.base.workers import thread_count
from nextmove.data.frames import from_mapping, from_pandas, from_polars, is_pandas
from nextmove.data.options import Listed, names_of
from nextmove.loop.fit import fit_model
from nextmove.loop.training import planned
from nextmove.recipe.forms import from_plain
from nextmove.recipe.recipe import Recipe

_LABEL = "nextmove label"


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits as `nextmove.run` does, without a learning curve, a sealed part or a workspace.

    `X` is a frame, a 2-D array or a list of texts, and every column is an input. `predict` follows the
    threshold that is best for `metric`, so it need not be the likeliest class; `positive` is the class that
    F1 is about (by default the rarer of two). `recipe` is a file, or its settings as a dict; `learner` and
    `features` replace those parts of it. The fitted `model_` scores with labels as strings.
    """

    def __init__(
        self,
        *,
        metric: str | None = None,
        positive: Any = None,
        learner: Listed | None = None,
        features: Listed | None = None,
        recipe: Recipe | Mapping[str, Any] | Location | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.metric = metric
        self.positive = positive
        self.learner = learner
        self.features = features
        self.recipe = recipe
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        frame, y = self._frame(X, fitting=True), column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        check_classification_targets(check_array(y, dtype=None, ensure_2d=False, input_name="y"))
        classes, codes = np.unique(y, return_inverse=True)
        names = [str(name) for name in classes]
        if len({name.strip() for name in names}) < len(names):
            raise InputError("Some labels differ only in the spaces around them. Strip them, or rename them.")
        if self.positive is not None and self.positive not in classes.tolist():
            raise unknown("class", str(self.positive), names)
        model = fit_model(
            frame.with_columns(pl.Series(_LABEL, names).gather(codes)),
            label=_LABEL,
            positive=None if self.positive is None else names[classes.tolist().index(self.positive)],
            metric=self.metric,
            recipe=self._recipe(),
            kinds=names_of(self.learner),
            seed=int(check_random_state(self.random_state).randint(2**31)),
            jobs=_jobs(self.n_jobs),
        )
        stored = {name: place for place, name in enumerate(model.classes)}
        if lost := [name for name in names if name.strip() not in stored]:
            raise InputError(
                f"The label {lost[0]!r} stands for a missing one. Leave its rows out, or rename it."
            )
        self._inputs, self._places = frame.columns, [stored[name.strip()] for name in names]
        self.model_, self.classes_ = model, classes
        return self

    def predict_proba(self, X: Any) -> Doubles:
        """Calibrated probabilities, rows by `classes_`."""
        return self._chances(X)[:, self._places]

    def predict(self, X: Any) -> NDArray[Any]:
        chances = self._chances(X)
        return np.take(self.classes_, np.argsort(self._places)[self.model_.parts.decision.labels(chances)])

    def _chances(self, X: Any) -> Doubles:
        check_is_fitted(self, "model_")
        frame = self._frame(X, fitting=False)
        # scikit-learn has checked the names where both sides have some; otherwise columns go by position.
        return self.model_.predict_proba(frame.rename(dict(zip(frame.columns, self._inputs, strict=True))))

    def _frame(self, X: Any, fitting: bool) -> pl.DataFrame:
        is_frame = isinstance(X, pl.DataFrame) or is_pandas(X, "DataFrame")
        X = X if is_frame else _as_array(X)
        validate_data(self, X, reset=fitting, skip_check_array=True)
        if is_frame:
            return from_polars(X) if isinstance(X, pl.DataFrame) else from_pandas(X)
        names = ["text"] if X.shape[1] == 1 and _has_texts(X[:, 0]) else map("x{}".format, range(X.shape[1]))
        return from_mapping(dict(zip(names, X.T, strict=True)))

    def _recipe(self) -> Recipe:
        given = self.recipe
        recipe = from_plain(dict(given)) if isinstance(given, Mapping) else planned(given, ())
        return replace(recipe, features=names_of(self.features) or recipe.features)


def _as_array(X: Any) -> NDArray[Any]:
    """Two-dimensional, with a list of texts as one column."""
    if hasattr(X, "toarray"):
        raise InputError("Sparse input is not supported. Give Classifier the texts or the table itself.")
    # As objects, or NumPy would pad every text to the longest and spell numbers among them.
    array = X if isinstance(X, np.ndarray) else np.array(X, object)
    if array.ndim == 1 and _has_texts(array):
        array = array[:, None]
    return np.asarray(check_array(array, dtype=None, ensure_all_finite=False, input_name="X"))


def _has_texts(values: NDArray[Any]) -> bool:
    return any(isinstance(value, str) for value in values)


def _jobs(n_jobs: int | None) -> int | None:
    """In scikit-learn, -1 is every core and -2 all but one."""
    return max(thread_count(None) + 1 + n_jobs, 1) if n_jobs and n_jobs < 0 else n_jobs
