import math

import numpy as np
import polars as pl
import pytest
from samples import WORDS, noise_texts
from scipy.stats import chi2_contingency
from sklearn.metrics import average_precision_score, f1_score

import nextmove
from nextmove.diagnose.groups import search
from nextmove.diagnose.groups.ranges import ranges
from nextmove.diagnose.groups.sample import draw_sample

ROWS = 6000


def table(seed=0, count=ROWS):
    random = np.random.default_rng(seed)
    days = random.integers(0, 700, count) * np.timedelta64(1, "D")
    return pl.DataFrame(
        {
            "age": random.integers(18, 90, count),
            "income": np.where(random.random(count) < 0.15, np.nan, random.lognormal(10, 1, count)),
            "region": random.choice(["north", "south", "east", "west", "isles"], count),
            "joined": np.datetime64("2024-01-01") + days,
            "truth": random.choice(["sick", "well"], count, p=[0.4, 0.6]),
        }
    ).fill_nan(None)


def texts(seed=0):
    return table(seed).select("truth", text=pl.Series(noise_texts(ROWS, seed, 8)))


def mistaken(rows, group=None, seed=0, usual=0.08, inside=0.6):
    """The rows with a column `said`, and the ids of the mistakes in the group."""
    holds = rows.with_columns(holds=pl.lit(False) if group is None else group)["holds"].fill_null(False)
    wrong = np.random.default_rng(seed + 1000).random(len(rows)) < np.where(holds, inside, usual)
    said = np.where(wrong ^ (rows["truth"] == "sick").to_numpy(), "sick", "well")
    return rows.with_columns(said=said), {str(row + 1) for row in np.flatnonzero(wrong & holds.to_numpy())}


def audit(rows, **options):
    return nextmove.audit(rows, label="truth", **({"predicted": "said"} | options))


SICK, WELL = pl.col("truth") == "sick", pl.col("truth") == "well"


@pytest.mark.parametrize(
    ("group", "traits"),
    [
        (SICK & (pl.col("age") >= 70) & (pl.col("region") == "east"), {"region = east", "age ≥ 70"}),
        (
            WELL & pl.col("income").is_null() & (pl.col("region") == "isles"),
            {"income is empty", "region = isles"},
        ),
        (WELL & (pl.col("joined").dt.weekday() == 1), {"weekday of joined = Monday"}),
    ],
)
def test_a_planted_group_comes_first_under_its_own_name(group, traits):
    rows, ids = mistaken(table(), group)
    (found,) = audit(rows).error_groups
    assert set(found.traits) == traits and set(found.ids) == ids


def test_a_groups_figures_are_plain_counts():
    group = SICK & (pl.col("region") == "east")
    rows, ids = mistaken(table(), group)
    (found,) = audit(rows).error_groups
    wrong = pl.col("truth") != pl.col("said")
    fixed = rows.select(pl.when(group).then("truth").otherwise("said")).to_series()
    before, after = (f1_score(rows["truth"], said, pos_label="sick") for said in (rows["said"], fixed))
    assert (found.label, found.kind, found.rows) == ("sick", "false_negative", len(rows.filter(group)))
    assert found.share == len(ids) / len(rows.filter(wrong))
    assert found.usual_rate == pytest.approx(rows.filter(SICK).select(wrong.mean()).item())
    assert found.most_gain == pytest.approx(after - before)
    assert all(one.id in ids and one.shows.startswith("region = east") for one in found.examples)


def test_false_positives_and_negatives_are_apart_and_ranked_by_excess():
    rows, _ = mistaken(table(), pl.col("region") == "east")
    assert [group.kind for group in audit(rows).error_groups] == ["false_positive", "false_negative"]


def test_a_harder_class_is_no_group():
    rows = table().with_columns(age=pl.col("age") + 40 * SICK)
    result = audit(mistaken(rows, SICK, inside=0.5)[0])
    assert result.error_groups == () and "No pattern" in repr(result)


@pytest.mark.parametrize("make", [table, texts])
def test_noise_seldom_gives_a_group(make):
    assert sum(bool(audit(mistaken(make(seed), seed=seed)[0]).error_groups) for seed in range(20)) <= 1


def test_copies_of_one_mistake_are_no_pattern():
    rows = mistaken(table())[0].with_row_index("person")
    rows = pl.concat(
        [rows, *[rows.filter(pl.col("truth") != pl.col("said"), pl.col("income") > 2e5).head(1)] * 45]
    )
    assert not audit(rows, ignore="person").error_groups
    visits = rows.with_columns(pl.col("income") + pl.int_range(len(rows)) / 1000)
    assert audit(visits, ignore="person").error_groups and not audit(visits, group="person").error_groups


def test_a_pair_of_words_is_found():
    random = np.random.default_rng(1)
    extra = [np.where(random.random(ROWS) < 0.25, word, "") for word in (" Refund", " café")]
    rows = texts().with_columns(pl.col("text").str.tail(pl.int_range(ROWS) % 40 + 8))
    rows = rows.with_columns(pl.col("text") + pl.Series(extra[0]) + pl.Series(extra[1]))
    rows, ids = mistaken(rows, WELL & pl.col("text").str.contains("Refund caf"))
    (found,) = audit(rows).error_groups
    assert set(found.ids) == ids and "has “refund”" in found.traits


def test_script_and_length_are_traits():
    letters = pl.col("text").str.replace_many(list("aeiou"), list("аеиоу"))
    rows = texts().with_columns(text=pl.when(pl.int_range(ROWS) % 20 == 0).then(letters).otherwise("text"))
    found = audit(mistaken(rows, WELL & (pl.int_range(ROWS) % 20 == 0))[0]).error_groups
    assert found[0].traits == ("text has Cyrillic script",)
    rows = texts().with_columns(pl.col("text").str.head(pl.int_range(ROWS) % 40 + 8) + ".")
    found = audit(mistaken(rows, WELL & (pl.col("text").str.len_chars() < 12))[0]).error_groups
    assert found[0].traits == ("characters in text < 12",)


def test_a_topic_with_no_one_telling_word_is_named_by_its_words():
    random, topics = np.random.default_rng(0), np.arange(ROWS) % 8
    written = [" ".join(random.choice(WORDS[50 * topic :][:50], 6)) for topic in topics]
    rows, ids = mistaken(
        texts().with_columns(text=pl.Series(written)), WELL & (pl.lit(pl.Series(topics)) == 3)
    )
    found = audit(rows).error_groups[0]
    assert set(found.ids) <= ids and found.traits[0].startswith("texts about")
    assert all(word.strip("“”") in WORDS[150:200] for word in found.traits[0].split()[2:])


def test_a_trait_that_is_hard_in_every_class_is_one_group():
    random = np.random.default_rng(0)
    rows, truth = table(), random.integers(0, 40, ROWS)
    wrong = random.random(ROWS) < np.where(rows["region"] == "isles", 0.3, 0.08)
    found = audit(rows.with_columns(truth=truth, said=(truth + wrong) % 40)).error_groups[0]
    assert (found.description, found.label, found.kind) == ("any class, region = isles", None, None)


def test_a_large_table_is_searched_on_a_sample_and_measured_whole():
    rows, ids = mistaken(
        table(count=150_000), SICK & (pl.col("region") == "east") & pl.col("income").is_null()
    )
    assert set(audit(rows).error_groups[0].ids) == ids


def test_evidence_is_half_the_g_statistic():
    random = np.random.default_rng(0)
    holds = random.random(1000) < 0.2
    wrong = random.random(1000) < 0.1 + 0.3 * holds
    sample = draw_sample(np.zeros(1000, np.int32), wrong, np.arange(1000))
    (evidence,) = search._Tally(sample, slice(None), sample.present).evidence(
        sample.bits(holds[sample.rows])[None]
    )
    counts = np.bincount(2 * holds + wrong).reshape(2, 2)
    assert evidence == pytest.approx(chi2_contingency(counts, False, "log-likelihood").statistic / 2, 1e-4)


@pytest.mark.parametrize("scale", [1e-7, 1, 3e8, -1])
def test_a_range_holds_exactly_the_rows_that_it_names(scale):
    random = np.random.default_rng(0)
    values = scale * np.where(random.random(3000) < 0.4, 2.5, random.normal(3, 2, 3000))
    family = ranges("x", values)
    for trait in family.runs:
        rule = family.describe(trait).replace("≤", "<=").replace("≥", ">=").replace(" = ", " == ")
        rule = compile(rule.replace("x is filled in", "True"), "rule", "eval")
        named = [eval(rule, {"x": float(f"{value:.10g}")}) for value in values[:300]]
        assert named == family.holds(trait)[:300].tolist()


def scored(group):
    rows, ids = mistaken(table(), group)
    nudge = np.random.default_rng(3).uniform(0.02, 0.48, ROWS)
    return rows.with_columns(p=0.5 + pl.when(pl.col("said") == "sick").then(nudge).otherwise(-nudge)), ids


def test_columns_that_restate_the_prediction_are_left_out():
    rows = scored(SICK & (pl.col("region") == "east"))[0].with_columns(
        other=1 - pl.col("p"), sure=(pl.col("p") - 0.5).abs().round(3), ok=pl.col("truth") == pl.col("said")
    )
    result = audit(rows, predicted=None, score="p", threshold=0.5)
    assert [group.traits for group in result.error_groups] == [("region = east",)]
    assert "'ok', 'other', 'said', 'sure'" in result.to_text(details=True)
    assert audit(rows, predicted=None, score="p", threshold=0.5, keep="ok").error_groups[0].share > 0.3


def test_an_input_that_alone_decides_the_mistakes_is_not_taken_for_an_output():
    rows, _ = mistaken(table(), pl.col("region") == "east", usual=0, inside=1)
    assert {group.traits for group in audit(rows).error_groups} == {("region = east",)}


def test_the_gain_in_average_precision_puts_the_mistakes_at_the_right_end():
    rows, _ = scored(SICK & (pl.col("region") == "east"))
    result = audit(rows, predicted=None, score="p", threshold=0.5, metric="average_precision")
    fixed = rows["p"].scatter([int(one) - 1 for one in result.error_groups[0].ids], rows["p"].max())
    after = average_precision_score(rows["truth"] == "sick", fixed)
    assert result.error_groups[0].most_gain == pytest.approx(after - result.metric.value)


@pytest.mark.parametrize("goal", [{"min_recall": 0.85}, {"max_fpr": 0.1}, {"cost_fp": 1, "cost_fn": 1}])
def test_fixing_a_group_gains_under_every_goal(goal):
    rows, _ = scored(SICK & (pl.col("region") == "east"))
    gain = audit(rows, predicted=None, score="p", **goal).error_groups[0].most_gain
    assert math.isfinite(gain) and gain > 0.01


def test_too_little_to_search_says_what_is_missing():
    few, bare = audit(mistaken(table(count=60))[0]), audit(mistaken(table())[0]["truth", "said"])
    assert "at least 10 mistakes" in few.to_dict()["skipped"]["error_groups"]
    assert "Add the model's inputs" in bare.to_dict()["skipped"]["error_groups"]
    assert few.to_dict()["error_groups"] == [] and few.metric.value > 0.5


def test_a_column_that_cannot_be_read_does_not_stop_an_audit():
    rows = mistaken(table())[0].with_columns(joined=pl.Series(["01/02/2024", "03/04/2024"] * (ROWS // 2)))
    assert "left out 'joined'" in audit(rows).to_text(details=True)


def test_a_trait_of_most_rows_is_a_group_if_the_others_are_nearly_free_of_mistakes():
    rows = table().select(
        "truth", lang=pl.when(pl.col("age") < 60).then(pl.lit("de")).otherwise(pl.lit("en"))
    )
    found = audit(mistaken(rows, pl.col("lang") == "de", usual=0.01, inside=0.3)[0]).error_groups
    assert [group.traits for group in found] == [("lang = de",)] * 2


def test_lacking_a_usual_word_is_a_trait():
    asks = pl.int_range(ROWS) % 9 > 0
    cut = pl.col("text").str.tail(pl.int_range(ROWS) % 40 + 8)
    rows = texts().with_columns(pl.when(asks).then(cut + "?").otherwise(cut))
    assert audit(mistaken(rows, WELL & ~asks)[0]).error_groups[0].traits == ("lacks “?”",)


def test_outputs_are_known_whatever_their_names():
    rows = scored(SICK & (pl.col("region") == "east"))[0].rename({"p": "risk"})
    band = pl.when(pl.col("risk") > 0.6).then(pl.lit("block")).otherwise(pl.lit("allow"))
    banded = rows.with_columns(band=band, tenth=pl.col("risk") // 0.1)
    for result in (audit(rows), audit(banded, predicted=None, score="risk", threshold=0.5)):
        assert [group.traits for group in result.error_groups] == [("region = east",)]
    chances = np.random.default_rng(5).dirichlet([0.4] * 3, ROWS)
    truth = (chances.cumsum(axis=1) < np.random.default_rng(6).random((ROWS, 1))).sum(axis=1)
    rows = pl.DataFrame(chances, ["cat", "dog", "fish"]).with_columns(
        table()["age"], truth=truth, said=chances.argmax(axis=1)
    )
    assert audit(rows).error_groups == ()
