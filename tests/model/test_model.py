import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import messages, noise_texts, patients, tickets

import nextmove
from nextmove.recipe.recipe import Boosting, ExtraTrees, Linear, NaiveBayes, Recipe

EVERY_LEARNER = Recipe(learners=(Linear(), NaiveBayes(), Boosting(rounds=20), ExtraTrees(trees=10)))


@pytest.fixture(scope="module", params=[2, 3])
def model(request):
    return nextmove.run(tickets(classes=request.param), recipe=EVERY_LEARNER, workspace=None).model


@pytest.fixture
def stored(model, tmp_path):
    model.save(tmp_path / "m.nextmove")
    return tmp_path / "m.nextmove"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_a_row_scores_exactly_the_same_alone_or_in_a_batch(model):
    rows = tickets(5000, seed=1)
    together = model.predict_proba(rows)
    assert together.sum(axis=1) == pytest.approx(1)
    for at in (0, 1, 17, 4095, 4096, 4999):
        assert np.array_equal(model.predict_proba(rows.row(at, named=True))[0], together[at])


def test_every_form_of_the_same_rows_scores_the_same(model, tmp_path):
    rows = tickets(50, seed=1)
    rows.write_csv(tmp_path / "rows.csv")
    as_pandas = pd.DataFrame(rows.to_dict(as_series=False))
    for form in (as_pandas, as_pandas.iloc[:, ::-1], rows.to_dicts(), tmp_path / "rows.csv"):
        assert np.array_equal(model.predict_proba(form), model.predict_proba(rows))


def test_a_stored_model_scores_the_same_and_is_saved_byte_for_byte(model, stored):
    again, rows = nextmove.load(stored), tickets(50, seed=1)
    assert again.predictions(rows, explain=True).equals(model.predictions(rows, explain=True))
    again.save(stored.with_name("again"))
    assert stored.with_name("again").read_bytes() == stored.read_bytes()


def test_the_file_holds_no_training_text_and_no_pickle(stored):
    content = stored.read_bytes()
    assert not any(word in content for word in (b"topic0x", b"phone", tickets()["text"][0].encode()))
    with zipfile.ZipFile(stored) as archive:
        arrays = [np.load(archive.open(name), allow_pickle=False) for name in archive.namelist()[1:]]
    assert {array.dtype.kind for array in arrays} <= set("iuf")


def test_damage_anywhere_is_refused_or_harmless(model, stored):
    whole, rows = stored.read_bytes(), tickets(5, seed=1)
    expected, refusals = model.predict_proba(rows), 0
    for at in np.random.default_rng(0).integers(0, len(whole), 60).tolist() + list(range(-120, 0, 3)):
        damaged = bytearray(whole)
        damaged[at] ^= 0x55
        stored.write_bytes(damaged)
        try:
            assert np.array_equal(nextmove.load(stored).predict_proba(rows), expected)
        except nextmove.InputError as error:
            refusals += "damaged" in str(error)
    assert refusals > 55


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"id,label\n1,spam\n"])
def test_what_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(nextmove.InputError, match="damaged, or is not a nextmove model"):
        nextmove.load(tmp_path / "m")


def test_a_newer_format_is_named(stored):
    rewritten(stored, lambda name, content: json.dumps({"format": 99}) if name == "model.json" else content)
    with pytest.raises(nextmove.InputError, match=r"format 99, from a newer nextmove.*Upgrade"):
        nextmove.load(stored)


def test_trees_that_point_outside_themselves_are_refused(stored):
    def stretched(name, content):
        array = np.load(io.BytesIO(content)) if name.endswith(".npy") else np.zeros(0)
        if array.dtype != np.int32 or array.ndim != 2:
            return content
        np.save(changed := io.BytesIO(), array * 1000)
        return changed.getvalue()

    with pytest.raises(nextmove.InputError, match="do not fit together"):
        nextmove.load(rewritten(stored, stretched))


def assert_refused(parts, path):
    nextmove.Model(parts).save(path)
    with pytest.raises(nextmove.InputError, match="do not fit together"):
        nextmove.load(path)


def test_trees_that_run_into_each_other_are_refused(model, stored):
    linear, bayes, boosted, voting = model.parts.ensemble.members
    roots = boosted.forest.roots
    for wrong in (roots[::-1], np.sort(np.append(roots, roots[0] + 1))):
        trees = replace(boosted, forest=replace(boosted.forest, roots=wrong))
        ensemble = replace(model.parts.ensemble, members=(linear, bayes, trees, voting))
        assert_refused(replace(model.parts, ensemble=ensemble), stored)


def test_a_block_that_has_lost_its_terms_is_refused(model, stored):
    parts, weighting = model.parts, model.parts.ensemble.weighting
    weighting = replace(weighting, term_scales=weighting.term_scales | {"words": np.zeros(0, np.float32)})
    linear, bayes, *trees = parts.ensemble.members
    cut = [replace(member, weights=member.weights[: weighting.size]) for member in (linear, bayes)]
    terms = {name: keys for name, keys in parts.space.terms.items() if name != "words"}
    ensemble = replace(parts.ensemble, weighting=weighting, members=(*cut, *trees))
    assert_refused(replace(parts, ensemble=ensemble, space=replace(parts.space, terms=terms)), stored)


def test_a_new_category_is_scored_and_flagged(model):
    table = model.predictions(tickets(2).with_columns(channel=pl.Series(["fax", "web"])))
    assert table["label"].null_count() == 0
    assert table["note"].to_list() == ["not seen in training: channel is 'fax'", None]


def test_a_missing_column_is_named(model):
    with pytest.raises(nextmove.InputError, match="lacks the column 'amount'"):
        model.predict(tickets(2).drop("amount"))


def test_an_unreadable_row_gets_an_error_and_no_score(model):
    rows = tickets(2).with_columns(amount=pl.Series(["1.5", "lots"]))
    table = model.predictions(rows, explain=True)
    assert table["error"][0] is None and "lots" in table["error"][1]
    assert set(table.drop("id", "error").row(1)) == {None}
    with pytest.raises(nextmove.InputError, match="Input 2 cannot be scored"):
        model.predict_proba(rows)


def test_no_rows_give_no_predictions(model):
    assert model.predict_proba([]).shape == (0, len(model.classes))
    assert model.predictions([], explain=True).columns == model.predictions(tickets(1), explain=True).columns


def test_line_ends_do_not_change_a_score():
    model = nextmove.run(messages(), workspace=None).model
    scores = model.predict_proba(["ban\njackpot", "ban\r\njackpot\r\n", "ban\njackpot\n"])
    assert len(np.unique(scores, axis=0)) == 1


def test_explanations_name_the_planted_word_and_add_up():
    recipe = Recipe(("words", "pairs", "characters"), learners=(Linear(),))
    model = nextmove.run(messages(), recipe=recipe, workspace=None).model
    table = model.predictions(["", "JACKPOT", "baban Jackpot kelor"], explain=True)
    assert table["why"][2].startswith("“jackpot” (+")
    log_odds = np.log(table["p_spam"] / table["p_ham"])
    assert table["why"][1] == f"“jackpot” (+{log_odds[1] - log_odds[0]:.2f})"


@pytest.mark.parametrize("learner", ["linear", "boosting", "extra-trees"])
def test_explanations_name_the_columns_that_matter(learner):
    model = nextmove.run(patients(800), learner=learner, workspace=None).model
    rows = [{"dose": 2.5, "ward": "east", "height": 170}, {"dose": -2, "ward": "west", "height": None}]
    sick, well = model.predictions(rows, explain=True)["why"]
    assert sick.startswith("dose = 2.5 (+") and "ward = east" in sick
    assert well.startswith("dose = -2 (+")


@pytest.mark.parametrize(
    ("filler", "joint", "phrase"),
    [
        ("今天我们去公园散步然后回家吃饭看书休息学习工作", "", "免费中奖"),
        (["आज", "मौसम", "अच्छा", "है", "हम", "घर", "जाएंगे", "खाना", "किताब", "पढ़ना", "काम", "शाम"], " ", "इनाम"),
    ],
)
def test_a_planted_phrase_is_learned_and_shown_legibly(filler, joint, phrase):
    random = np.random.default_rng(0)
    texts = [
        joint.join([*random.choice(list(filler), 5), *[phrase] * (row % 2), *random.choice(list(filler), 5)])
        for row in range(42)
    ]
    result = nextmove.run({"text": texts[:40], "label": ["plain", "prize"] * 20}, workspace=None)
    table = result.model.predictions(texts[40:], explain=True)
    assert result.metric.value == 1
    assert table["label"].to_list() == ["plain", "prize"]
    assert table["why"][1].startswith(f"“{phrase}”")


def test_explanations_are_the_same_alone_or_in_a_batch(model):
    rows = tickets(3000, seed=2).with_columns(text=pl.Series(noise_texts(3000, words=30)))
    together = model.predictions(rows, explain=True)["why"]
    for at in (0, 2999):
        assert model.predictions(rows[at], explain=True)["why"][0] == together[at]


def test_one_oddly_spelt_cell_changes_no_other_row(tmp_path):
    model = nextmove.run(patients(), workspace=None).model
    rows = [{"dose": dose, "ward": "east", "height": "170"} for dose in ["-1.234"] * 60 + ["2,5"]]
    pl.DataFrame(rows).write_csv(tmp_path / "rows.csv")
    alone = model.predict_proba(rows[0])[0]
    for batch in (rows[-2:], tmp_path / "rows.csv"):
        assert np.array_equal(model.predict_proba(batch)[0], alone)


def test_a_pandas_row_is_one_row(model):
    frame = pd.DataFrame(tickets(3).to_dict(as_series=False))
    assert np.array_equal(model.predict_proba(frame.iloc[1]), model.predict_proba(frame)[1:2])
