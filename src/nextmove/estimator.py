"""nextmove's first model as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from nextmove.base.arrays import Doubles
from nextmove.base.errors import InputError, unknown
from nextmove.data.frames import from_mapping, from_pandas, from_polars, is_pandas
from nextmove.loop.fit import fit_model
from nextmove.recipe.recipe import Recipe

_LABEL = "nextmove label"


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits as `nextmove.run` does, without a learning curve, a sealed part or a workspace.

    `X` is a frame, a 2-D array or a list of texts, and every column is an input. `predict` follows the
    threshold that is best for `metric`, so it need not be the likeliest class; `positive` is the class that
    F1 is about (by default the rarer of two). The fitted `model_` scores with labels as strings.
    """

    def __init__(
        self,
        *,
        metric: str | None = None,
        positive: Any = None,
        recipe: Recipe | str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.metric = metric
        self.positive = positive
        self.recipe = recipe
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        frame, y = _as_frame(X), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        names = [str(name) for name in classes]
        if self.positive is not None and self.positive not in classes.tolist():
            raise unknown("class", str(self.positive), names)
        self.model_ = fit_model(
            frame.with_columns(pl.Series(_LABEL, names).gather(codes)),
            label=_LABEL,
            positive=None if self.positive is None else names[classes.tolist().index(self.positive)],
            metric=self.metric,
            recipe=self.recipe,
            seed=int(check_random_state(self.random_state).randint(2**31)),
            jobs=None if self.n_jobs == -1 else self.n_jobs,
        )
        stored = {name: place for place, name in enumerate(self.model_.classes)}
        if lost := [name for name in names if name.strip() not in stored]:
            raise InputError(
                f"The label {lost[0]!r} stands for a missing one. Leave its rows out, or rename it."
            )
        self._columns = [stored[name.strip()] for name in names]
        self.classes_, self.n_features_in_ = classes, frame.width
        return self

    def predict_proba(self, X: Any) -> Doubles:
        check_is_fitted(self)
        return self.model_.predict_proba(self._checked(X))[:, self._columns]

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        codes = self.model_.parts.decision.labels(self.model_.predict_proba(self._checked(X)))
        return self.classes_[np.argsort(self._columns)[codes]]

    def _checked(self, X: Any) -> pl.DataFrame:
        frame = _as_frame(X)
        if frame.width != self.n_features_in_:
            raise InputError(
                f"X has {frame.width} features, but Classifier is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame


def _as_frame(X: Any) -> pl.DataFrame:
    if isinstance(X, pl.DataFrame):
        return from_polars(X)
    if is_pandas(X, "DataFrame"):
        return from_pandas(X)
    if hasattr(X, "toarray"):
        raise InputError("Sparse input is not supported. Give Classifier the texts or the table itself.")
    array = X if isinstance(X, np.ndarray) else np.array(X, object)
    if array.ndim == 1 and any(isinstance(item, str) for item in array):
        return from_mapping({"text": array.tolist()})
    if array.ndim != 2:
        raise InputError("X must be a frame, a 2-D array or a list of texts. Reshape your data.")
    return from_mapping({f"x{place}": column for place, column in enumerate(array.T)})
