import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import messages, noise_texts, patients, tickets
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import nextmove
from nextmove.learners.ensemble import Trainer


def run(data, **options):
    return nextmove.run(data, **{"workspace": None} | options)


def saved(result, path):
    result.model.save(path)
    return path.read_bytes()


def noise_columns(kind, random):
    return {
        "wide": lambda: pl.DataFrame(random.normal(size=(100, 5000)).round(3)),
        "texts": lambda: pl.DataFrame({"text": noise_texts(600, words=30)}),
        "codes": lambda: pl.DataFrame(
            {f"c{n}": [f"k{x}" for x in random.integers(0, 200, 600)] for n in range(5)}
        ),
        "mixed": lambda: tickets(600).drop("label"),
    }[kind]()


@pytest.mark.parametrize("kind", ["wide", "texts", "codes", "mixed"])
@pytest.mark.parametrize("copies", [1, 3])
def test_random_labels_score_at_chance(kind, copies):
    random = np.random.default_rng(0)
    frame = noise_columns(kind, random)
    frame = frame.with_columns(label=random.permutation(len(frame)) % 2)
    result = run(pl.concat([frame] * copies), metric="accuracy")
    spread = 3 * 0.5 / len(frame) ** 0.5
    assert result.metric.value == pytest.approx(0.5, abs=spread)
    assert roc_auc_score(result.held_out["truth"] == "1", result.held_out["p_1"]) < 0.5 + spread
    assert "not clearly better" in str(result)


@pytest.mark.parametrize("frame", [messages(1200), tickets(1200)])
def test_the_seed_fixes_the_model_whatever_the_jobs(frame, tmp_path):
    one, three, reseeded = run(frame, jobs=1), run(frame, jobs=3), run(frame, seed=1)
    assert saved(one, tmp_path / "a") == saved(three, tmp_path / "b") != saved(reseeded, tmp_path / "c")
    assert one.to_dict() == three.to_dict()


def test_the_figures_follow_from_the_held_out_rows():
    result = run(patients(1500))
    for part, figures in (("validation", result.to_dict()), ("test", result.to_dict()["test"])):
        rows = result.held_out.filter(part=part)
        assert figures["metric"]["value"] == pytest.approx(
            f1_score(rows["truth"] == "sick", rows["label"] == "sick")
        )
        assert np.sum(figures["confusion"]) == len(rows)
    assert result.curve[-1].metric.value == result.metric.value


def test_probabilities_are_calibrated_and_the_interval_holds_on_fresh_rows():
    result, fresh = run(patients(3000)), patients(20_000, seed=1)
    chances, sick = result.model.predict_proba(fresh)[:, 0], (fresh["label"] == "sick").to_numpy()
    for low in np.arange(0, 1, 0.2):
        band = (chances >= low) & (chances < low + 0.2)
        assert sick[band].mean() == pytest.approx(chances[band].mean(), abs=0.04)
    assert result.metric.low < nextmove.evaluate(fresh, result.model).metric.value < result.metric.high


def test_test_labels_choose_nothing(tmp_path):
    frame, test = patients(600), patients(300, seed=1)
    scrambled = test.with_columns(pl.col("label").shuffle(0))
    honest, other = run(frame, test=test), run(frame, test=scrambled)
    assert saved(honest, tmp_path / "a") == saved(other, tmp_path / "b")
    assert honest.details.test.card.metric.value > other.details.test.card.metric.value + 0.3


def test_sealed_labels_choose_nothing():
    frame = patients(2000)
    first = run(frame)
    sealed = (
        pl.int_range(1, pl.len() + 1)
        .cast(pl.String)
        .is_in(first.held_out.filter(part="test")["id"].to_list())
    )
    second = run(frame.with_columns(label=pl.when(sealed).then(pl.col("label").reverse()).otherwise("label")))
    assert (first.details.decision, first.metric) == (second.details.decision, second.metric)
    assert second.details.test.card.metric.value < 0.5


def test_each_kind_of_problem_gets_a_learner_that_solves_it():
    x = np.random.default_rng(0).normal(size=(800, 12))
    slanted = run(pl.DataFrame(x).with_columns(label=x.sum(axis=1) > 0))
    checkered = run(pl.DataFrame(x[:, :3]).with_columns(label=x[:, 0] * x[:, 1] > 0))
    assert [learner.kind for learner in slanted.details.facts.recipe.learners] == ["linear"]
    assert min(slanted.metric.value, checkered.metric.value) > 0.95


def test_text_and_table_columns_both_count():
    frame = tickets(900)
    alone = [run(frame, ignore=name).metric.value for name in ("text", "amount")]
    assert run(frame).metric.value > max(alone) + 0.04


def test_times_are_features():
    frame = tickets(600).select("opened", label=pl.col("opened").dt.weekday() > 5)
    assert run(frame).metric.value > 0.98


def test_hundreds_of_classes():
    codes = np.arange(2400) % 300
    texts = [f"{text} item{code}z" for text, code in zip(noise_texts(2400, words=4), codes, strict=True)]
    result = run({"text": texts, "label": codes})
    assert (len(result.classes), result.positive) == (300, None)
    assert result.metric.value > 0.97


@pytest.mark.parametrize("sizes", [(50, 50, 1), (200, 3), (5, 5)])
@pytest.mark.parametrize("make", [messages, patients])
def test_tiny_classes_are_named_and_probabilities_sum_to_one(sizes, make):
    frame = make(sum(sizes)).with_columns(label=np.repeat(list("abc")[: len(sizes)], sizes))
    result = run(frame)
    assert result.model.predict_proba(frame).sum(axis=1) == pytest.approx(1)
    (finding,) = [found for found in result.findings if found.code == "rare_class"]
    assert repr("abc"[len(sizes) - 1]) in finding.message
    assert all(np.isfinite(point.validation_error.value) for point in result.curve)


@pytest.mark.parametrize(("rare", "common"), [("fraud", "ok"), (0, 1), ("human", "bot"), ("NA", "EU")])
def test_the_rare_class_is_positive_unless_another_is_named(rare, common):
    frame = patients(500).with_columns(label=pl.Series([rare] * 10 + [common] * 490))
    assert run(frame, learner="linear").positive == str(rare)
    assert run(frame, learner="linear", positive=common).positive == str(common)


def test_constant_columns_and_texts_with_nothing_in_common_still_give_a_model():
    for inputs in ({"x": [1.5] * 40, "y": range(40)}, {"text": [chr(0x4E00 + 3 * n) * 9 for n in range(40)]}):
        frame = pl.DataFrame(inputs).with_columns(label=np.arange(40) % 2)
        assert np.isfinite(run(frame).model.predict_proba(frame)).all()


def test_a_second_run_takes_its_trials_from_the_cache(tmp_path, monkeypatch):
    fits, fit = [], Trainer.fit
    monkeypatch.setattr(Trainer, "fit", lambda self, rows: fits.append(len(rows)) or fit(self, rows))

    def counted_run(frame):
        fits.clear()
        return run(frame.drop("opened", strict=False), workspace=tmp_path / "w"), len(fits)

    (first, cold), (second, warm) = counted_run(tickets()), counted_run(tickets())
    assert (cold, warm) == (66, 1)
    assert saved(first, tmp_path / "a") == saved(second, tmp_path / "b")
    for entry in (tmp_path / "w/cache").iterdir():
        entry.write_bytes(entry.read_bytes()[:100])
    assert counted_run(tickets())[0].metric == first.metric
    assert counted_run(tickets().with_columns(pl.col("label").replace("team 2", "team 1")))[1] >= 36


def test_a_stored_recipe_reproduces_its_model(tmp_path):
    first = run(tickets(), workspace=tmp_path / "w")
    again = run(tickets(), recipe=first.folder / "recipe.toml")
    assert saved(again, tmp_path / "m") == (first.folder / "model.nextmove").read_bytes()


def test_pandas_and_polars_give_one_model(tmp_path):
    as_pandas = pd.DataFrame(tickets().to_dict(as_series=False)).astype({"channel": "category"})
    assert saved(run(as_pandas), tmp_path / "a") == saved(run(tickets()), tmp_path / "b")


def test_an_own_estimator_is_diagnosed_and_not_stored(tmp_path):
    frame = pd.DataFrame(patients().to_dict(as_series=False), index=range(900, 500, -1))
    frame.loc[frame.index[:30], "label"] = None
    result = run(frame, ignore=["ward", "height"], estimator=LogisticRegression(), workspace=tmp_path / "w")
    assert result.model is None and len(result.curve) == 6
    assert result.details.card.beats_guessing
    with pytest.raises(nextmove.InputError, match="your own estimator, so it stored no model"):
        nextmove.export(tmp_path / "m", workspace=tmp_path / "w")


def test_an_own_text_pipeline_scores_as_it_does_in_scikit_learn():
    pipeline, frame = (
        make_pipeline(TfidfVectorizer(), LinearSVC()),
        tickets(600, classes=2).select("text", "label"),
    )
    theirs = cross_val_score(pipeline, frame["text"].to_list(), frame["label"].to_list()).mean()
    assert run(frame, estimator=pipeline, metric="accuracy").metric.value == pytest.approx(theirs, abs=0.04)


def test_classifier_works_in_scikit_learn_and_keeps_its_labels():
    x = np.random.default_rng(0).normal(size=(300, 3))
    y = np.array([10, 2, 33])[x.argmax(axis=1)]
    fitted = clone(nextmove.Classifier(random_state=1)).fit(x, y)
    assert fitted.classes_.tolist() == [2, 10, 33]
    assert fitted.predict(5 * np.eye(3)).tolist() == [10, 2, 33]
    assert fitted.predict_proba(5 * np.eye(3)).argmax(axis=1).tolist() == [1, 0, 2]
    texts, labels = (messages()[name].to_list() for name in ("text", "label"))
    assert cross_val_score(nextmove.Classifier(), texts, labels, cv=2).min() > 0.98


def test_an_own_estimator_sees_the_users_labels_and_may_fail_on_the_smallest_sizes():
    frame = patients().select("dose", label=(pl.col("label") == "sick") + 1, empty=None)
    picker = make_column_transformer(("passthrough", ["dose"]), ("drop", ["empty"]))
    weighted = make_pipeline(picker, LogisticRegression(class_weight={2: 5, 1: 1}))
    assert run(frame, estimator=weighted).details.card.beats_guessing
    assert len(run(frame, estimator=make_pipeline(picker, KNeighborsClassifier(15))).curve) == 5
    with pytest.raises(nextmove.InputError, match=r"failed on 3\d\d training rows: Expected n_neighbors"):
        run(frame, estimator=make_pipeline(picker, KNeighborsClassifier(999)))


def test_numpy_numbers_and_numbered_columns_are_taken_as_arguments(tmp_path):
    frame = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)))
        .assign(label=[0, 1] * 50)
        .set_axis([0, 1, 2], axis=1)
    )
    result = run(
        frame, label=2, ignore=1, seed=np.int64(3), threshold=np.float32(0.25), workspace=tmp_path / "w"
    )
    assert (result.number, result.threshold) == (1, 0.25)


def test_what_the_reader_leaves_out_of_test_and_added_rows_is_reported():
    gappy = patients(100, seed=1).with_columns(label=pl.when(pl.int_range(pl.len()) >= 60).then("label"))
    choices = run(patients(), test=gappy, add=gappy).to_dict()["choices"]
    assert {one["topic"] for one in choices if "60 rows with no label" in one["message"]} == {"test", "added"}


def test_added_rows_must_bring_their_groups():
    with pytest.raises(nextmove.InputError, match="added data has no column 'who'"):
        run(patients().with_columns(who=np.arange(400) // 4), group="who", add=patients(50, seed=1))


def test_trees_are_refused_where_there_is_only_text():
    with pytest.raises(nextmove.InputError, match="no numbers or categories"):
        run(messages(), learner="boosting")


def test_with_plenty_of_rows_it_says_what_looked_at_a_sample_and_still_learns_from_all(cli, monkeypatch):
    patients(5000).write_csv("train.csv")
    assert not {"sample", "samples"} & {
        one["topic"] for one in cli("run", "train.csv", "--json").json["choices"]
    }
    monkeypatch.setattr("nextmove.loop.training.PLENTY_VALIDATED", 1000)
    monkeypatch.setattr("nextmove.loop.training.PLENTY_MINORITY", 100)
    monkeypatch.setattr("nextmove.loop.diagnosing.MOST_RESCORED", 1000)
    monkeypatch.setattr("nextmove.diagnose.groups.sample.MOST_ROWS", 1200)
    result = nextmove.run("train.csv")
    told = {one["topic"]: one["message"] for one in result.to_dict()["choices"]}
    validated = len(result.held_out.filter(part="validation"))
    assert validated == pytest.approx(5000 * 0.85 * 2 / 5, rel=0.05)
    assert f"a sample of {validated:,} rows" in str(result) and "fitted on all 5,000" in told["model"]
    assert (
        "sought in 1,200 rows" in told["samples"] and f"of {len(result.held_out):,} rows" in told["samples"]
    )
    assert nextmove.apply("larger").details.card.rows == validated
