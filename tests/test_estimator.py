import pickle

import numpy as np
import polars as pl
import pytest
from samples import messages, patients
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from nextmove import Classifier, InputError

pd = pytest.importorskip("pandas")


def table(kind=pd.DataFrame):
    frame = patients()
    return kind(frame.drop("label").to_dict(as_series=False)), frame["label"].to_numpy()


def texts():
    return (messages()[name].to_list() for name in ("text", "label"))


@parametrize_with_checks([Classifier()])
def test_it_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_it_keeps_to_the_rules_for_column_names():
    check_dataframe_column_names_consistency("Classifier", Classifier(learner="linear"))
    x, y = table()
    fitted = Classifier(learner="linear").fit(x, y)
    assert fitted.feature_names_in_.tolist() == ["dose", "ward", "height"]
    with pytest.warns(UserWarning, match="feature names"):
        assert np.array_equal(fitted.predict_proba(x.to_numpy()), fitted.predict_proba(x))


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_it_ends_a_pipeline(output):
    x, y = table()
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["dose", "height"]),
        (OneHotEncoder(sparse_output=False), ["ward"]),
    )
    pipeline = make_pipeline(columns.set_output(transform=output), Classifier()).fit(x[:300], y[:300])
    assert pipeline.score(x[300:], y[300:]) > 0.8
    assert np.array_equal(pickle.loads(pickle.dumps(pipeline)).predict_proba(x), pipeline.predict_proba(x))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_search_finds_the_features_that_tell(kind):
    grid = {"features": [["categories"], ["numbers", "categories"]], "learner": ["linear", "extra-trees"]}
    search = GridSearchCV(Classifier(), grid, scoring="roc_auc", cv=2, error_score="raise").fit(*table(kind))
    recipe = search.best_estimator_.model_.parts.recipe
    assert recipe.features == ("numbers", "categories") and search.best_score_ > 0.85
    assert {learner.kind for learner in recipe.learners} == {search.best_params_["learner"]}


def test_a_search_in_two_processes_equals_one_in_this():
    x, y = texts()
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), Classifier(features="words", n_jobs=-2))
    recipes = [{"learners": [{"kind": "linear", "cost": cost}]} for cost in (0.001, 1)]
    options = {"scoring": "neg_log_loss", "cv": 2, "error_score": "raise"}
    here, there = (
        GridSearchCV(pipeline, {"classifier__recipe": recipes}, n_jobs=jobs, **options).fit(x, y)
        for jobs in (None, 2)
    )
    scores = here.cv_results_["mean_test_score"]
    assert scores[0] != scores[1] and there.cv_results_["mean_test_score"] == pytest.approx(scores)
    assert there.predict(["a jackpot", "bakes"]).tolist() == ["spam", "ham"]


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series])
def test_texts_come_in_any_sequence(kind):
    x, y = texts()
    fitted = Classifier(learner="linear").fit(kind(x), kind(y))
    assert fitted.predict(kind(x[:2])).tolist() == fitted.model_.predict(x[:2]).tolist() == ["spam", "ham"]


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"learner": "liner"}, "Did you mean 'linear'"),
        ({"features": "number"}, "Did you mean 'numbers'"),
        ({"recipe": {"balanse": 1}}, "Did you mean 'balance'"),
        ({"positive": "Sick"}, "Did you mean 'sick'"),
    ],
)
def test_a_misspelt_parameter_is_named(options, hint):
    with pytest.raises(InputError, match=hint):
        Classifier(**options).fit(*table())


def test_labels_that_would_be_read_as_one_are_refused():
    with pytest.raises(InputError, match="differ only in the spaces"):
        Classifier().fit(np.arange(60.0)[:, None], ["a", " a", "b"] * 20)
