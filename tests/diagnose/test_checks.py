"""Each check fires on a planted fault, names its column, and stays quiet on clean data."""

import numpy as np
import polars as pl
import pytest
from samples import messages, patients, tickets
from sklearn.datasets import load_breast_cancer

import nextmove

SICK = pl.col("label") == "sick"
ROW = pl.int_range(pl.len())


def run(frame, **options):
    return nextmove.run(frame, **{"workspace": None, "learner": "linear"} | options)


def found(result, *codes):
    return [
        (finding.code, finding.column) for finding in result.findings if not codes or finding.code in codes
    ]


def even_table(count=1000, seed=0):
    """Six columns that each tell a little."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 6)).round(4)
    return pl.DataFrame(x, list("abcdef")).with_columns(
        label=np.where(x.sum(axis=1) + random.logistic(size=count) > 1, "sick", "well")
    )


@pytest.mark.parametrize("seed", range(4))
def test_clean_data_has_no_findings(seed):
    for frame in (even_table(seed=seed), tickets(600, seed).drop("amount"), messages(seed=seed)):
        assert found(run(frame)) == []


@pytest.mark.parametrize(
    "planted",
    [
        pl.when(SICK ^ (ROW % 50 == 0)).then(pl.lit("admitted")).otherwise(pl.lit("sent home")),
        SICK * 10 + pl.col("a"),
        pl.when(SICK).then(pl.col("a")),
        pl.when(SICK & (ROW % 4 == 0)).then(pl.col("a")),
        pl.when(~SICK & (ROW % 8 == 0)).then(pl.col("a")),
        pl.when(~SICK | (ROW % 3 > 0)).then(pl.col("a")),
        pl.when(SICK & (ROW % 3 > 0)).then(pl.lit("closed")).otherwise(pl.lit("open")),
        (SICK & (ROW % 3 > 0)) * 1,
        (SICK & (ROW % 3 > 0)) * pl.col("a").abs(),
        pl.when(SICK & (ROW % 3 > 0)).then(pl.format("reason {}", ROW % 4)).otherwise(pl.lit("none given")),
        pl.when(SICK).then(pl.format("told the family about the result on visit {}", ROW)),
    ],
)
def test_a_leak_is_named_and_the_score_is_given_without_it(planted):
    result = run(even_table().with_columns(after=planted), test_share=0)
    assert found(result, "leak") == [("leak", "after")]
    assert result.to_dict()["without_leaks"]["value"] == pytest.approx(
        run(even_table(), test_share=0).metric.value, abs=0.02
    )
    assert (
        str(result).index("SUSPECTED LEAK")
        < str(result).index("Without 'after'")
        < str(result).index("precision")
    )


def test_a_leak_is_found_in_a_class_of_one_in_two_hundred():
    frame = even_table(5000).with_columns(label=ROW % 200 == 0)
    assert found(run(frame.with_columns(bill=pl.col("label") * 9 + pl.col("a"))), "leak") == [
        ("leak", "bill")
    ]


def test_strong_honest_columns_are_no_leak():
    cancer = load_breast_cancer()
    untested_when_well = even_table().with_columns(
        test=pl.when(SICK | (ROW % 3 > 0)).then(pl.col("a") + SICK)
    )
    for frame in (pl.DataFrame(cancer.data).with_columns(label=cancer.target), untested_when_well):
        assert found(run(frame), "leak") == []


def test_a_leak_stays_with_the_model_until_it_is_settled(cli):
    even_table().with_columns(after=SICK).write_csv("train.csv")
    assert cli("run", "train.csv", "--json").json["unsettled_leaks"] == ["after"]
    assert cli("threshold", "--min-recall", 0.9, "--json").json["without_leaks"]["name"] == "precision"
    assert "suspected leak, 'after'" in cli("export", "m").err
    assert nextmove.load("m").parts.leaks == ("after",)
    for flag in ("--keep", "--ignore"):
        result = cli("run", "train.csv", flag, "After", "--json").json
        assert (result["unsettled_leaks"], result["findings"]) == ([], [])
        assert (result["metric"]["value"] == 1) == (flag == "--keep")


def test_a_dominant_column_is_named_with_its_effect():
    frame = even_table(2000)
    frame = frame.with_columns(
        minutes=np.random.default_rng(1).normal(size=2000) + 2.6 * (frame["label"] == "sick").to_numpy()
    )
    (finding,) = run(frame.with_columns(pl.col("a", "b", "c").shuffle(0))).findings
    assert (finding.code, finding.column) == ("dominant", "minutes")
    assert finding.effect["with"] > finding.effect["without"] + 0.15


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", ROW),
        ("customerID", pl.format("C-{}", ROW)),
        ("order_no", ROW * 7919 % 1_000_003),
        ("unnamed", pl.format("k{}", ROW)),
        ("serial", (ROW * 3).shuffle(0)),
    ],
)
def test_an_identifier_is_left_out_unless_it_is_kept(name, values):
    frame = even_table().sort("label").with_columns(values.alias(name))
    result = run(frame)
    assert found(result) == [("identifier", name)]
    assert len(result.model.predict(even_table(3))) == 3
    kept = run(frame, keep=name)
    assert found(kept, "identifier") == [] and name in [
        column.name for column in kept.model.parts.schema.columns
    ]


def test_amounts_counts_and_codes_are_no_identifiers():
    random = np.random.default_rng(0)
    frame = even_table().with_columns(
        cents=random.permutation(10**7)[:1000],
        paid=random.integers(0, 900, 1000),
        store_id=ROW % 25,
        followers_num=ROW * 37 % 400,
    )
    assert found(run(frame), "identifier") == []


def visits(name):
    """Each person's rows look alike, and their label is random."""
    random = np.random.default_rng(0)
    person = random.integers(0, 150, 900)
    x = random.normal(size=(150, 5))[person] + random.normal(0, 0.05, (900, 5))
    return pl.DataFrame(x).with_columns(
        pl.Series(name, [f"p{one}" for one in person]), label=random.integers(0, 2, 150)[person]
    )


def test_a_named_entity_is_kept_on_one_side_by_default():
    result = run(visits("patient_id"), learner="extra-trees", metric="accuracy")
    assert found(result, "repeated_entity", "identifier") == [
        ("repeated_entity", "patient_id"),
        ("identifier", "patient_id"),
    ]
    assert result.metric.value < 0.62
    effect = result.findings[0].effect
    assert effect["mixed"] > 0.95 > 0.75 > effect["apart"]


def test_an_entity_with_no_telling_name_is_found_by_its_effect():
    assert found(run(visits("tag")), "repeated_entity") == [("repeated_entity", "tag")]
    assert found(run(visits("tag"), group="tag"), "repeated_entity") == []


def test_copies_with_conflicting_labels_are_counted():
    frame = even_table()
    flipped = frame.head(30).with_columns(pl.col("label").replace({"sick": "well", "well": "sick"}))
    (finding,) = run(pl.concat([frame, flipped, frame.tail(10)])).findings
    assert (finding.code, finding.effect) == (
        "duplicates",
        {"copies": 40, "conflicting": 60, "unavoidable_mistakes": 30},
    )


def drifting():
    """What `a` means turns over with time."""
    frame = even_table(2000)
    return frame.with_columns(
        label=pl.col("a") * pl.when(ROW < 1300).then(1).otherwise(-1) + 0.3 * pl.col("b") > 0
    )


def test_random_folds_on_drifting_rows_are_called_out():
    dated = (
        drifting()
        .with_columns(day=pl.datetime(2026, 1, 1) + pl.duration(hours=ROW))
        .sample(fraction=1, shuffle=True, seed=0)
    )
    assert found(run(dated, learner="boosting"), "time_order") == [("time_order", "day")]
    assert found(run(dated, time="day"), "time_order") == []
    assert found(run(drifting()), "time_order") == [("time_order", None)]
    assert found(run(even_table().sort("label")), "time_order") == []


def test_accuracy_is_called_misleading_where_guessing_does_as_well():
    result = run(patients(4000).with_columns(label=ROW % 200 == 0))
    (finding,) = [one for one in result.findings if one.code == "misleading_accuracy"]
    assert finding.effect["majority_error"] == pytest.approx(0.005) and "0.5%" in finding.message


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("visit_no", (pl.col("a") * 5).round().cast(pl.Int64) + 20),
        ("class_rank", pl.col("a").rank("ordinal")),
        ("customer $", (pl.col("a") * 100).round()),
        ("client", pl.format("browser{}", (pl.col("a") * 5).round().cast(pl.Int64))),
        (
            "url",
            pl.format(
                "http://h{}.example/{}",
                ROW,
                pl.when(pl.col("a") > 0).then(pl.lit("login")).otherwise(pl.lit("home")),
            ),
        ),
    ],
)
def test_a_telling_column_that_looks_like_an_identifier_stays(name, values):
    frame = (
        even_table(600)
        .with_columns(label=pl.col("a") + pl.col("b") > 0)
        .select(values.alias(name), "c", "d", "label")
    )
    result = run(frame)
    assert found(result, "identifier", "repeated_entity") == [] and result.details.card.beats_guessing


def test_an_ignored_or_oddly_named_entity_is_not_missed():
    ignored = run(visits("patient_id"), ignore="patient_id", learner="extra-trees", metric="accuracy")
    assert found(ignored, "repeated_entity", "identifier") == [("repeated_entity", "patient_id")]
    assert ignored.metric.value < 0.62
    numbered = visits("mrn").with_columns(pl.col("mrn").str.slice(1).cast(pl.Int64) * 7919 % 10007)
    assert found(run(numbered, learner="extra-trees"), "repeated_entity") == [("repeated_entity", "mrn")]


def test_a_leak_is_named_when_it_is_the_only_input():
    assert found(run(even_table().select("label", status=SICK)), "leak") == [("leak", "status")]
