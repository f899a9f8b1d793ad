from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageDraw, ImageFont
from samples import dataset, messages, noise_texts, patients, shape_image, write_shapes
from scipy.ndimage import map_coordinates

import nextmove
from nextmove.augmenting import images, texts
from nextmove.augmenting.copies import augmented
from nextmove.augmenting.synthesis import Style
from nextmove.data.images import Picture, read_image
from nextmove.data.read import read_training
from nextmove.learners import ensemble
from nextmove.recipe.recipe import Boosting, Linear, Recipe
from nextmove.trials.identity import row_keys

CELL = read_image(shape_image("cross", np.random.default_rng(0)).resize((40, 30)))


def test_resampling_agrees_with_scipy():
    source, random = Picture.of(CELL).pixels, np.random.default_rng(0)
    places, ours = random.uniform(-3, 43, (30, 40, 2)), np.empty(source.shape, np.float32)
    images._resample(source, places, ours)
    theirs = map_coordinates(
        source[..., 0].astype(float), [places[..., 1], places[..., 0]], order=1, mode="nearest"
    )
    assert ours[..., 0] == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize("name", images.ALTERATIONS)
def test_each_alteration_changes_the_pixels_and_keeps_the_size(name):
    before, random = Picture.of(CELL).pixels, np.random.default_rng(0)
    after = [Picture.of(images.altered(CELL, [name], random)).pixels for _ in range(6)]
    assert {one.shape for one in after} == {before.shape} and any((one != before).any() for one in after)
    assert name != "flip" or {one.tobytes() for one in after} == {before.tobytes(), before[:, ::-1].tobytes()}


@pytest.mark.parametrize("name", texts.ALTERATIONS)
def test_a_text_keeps_most_of_its_words(name):
    (text,), random = noise_texts(1, words=100), np.random.default_rng(0)
    kept = len(set(text.split()) & set(texts.altered(text, [name], random).split())) / len(set(text.split()))
    assert texts.altered(text, [name], random) != text and kept > 0.75
    assert texts.altered("", [name], random) == "" and texts.altered("好吃", [name], random)


def test_a_rows_copies_do_not_depend_on_its_place():
    made = []
    for frame in (messages(20), messages(20).reverse()):
        data = dataset(frame)
        made.append(
            sorted(augmented(data, Recipe(augment=("typos",), copies=2), row_keys(data), 0)[0].frame["text"])
        )
    assert made[0] == made[1] and len(set(made[0])) > 55


def test_oversampling_copies_only_the_rare_class():
    data = dataset(patients(400))
    more, _ = augmented(data, Recipe(augment=("oversample",)), row_keys(data), 0)
    sick, well = data.class_rows
    assert more.class_rows == (sick * round(well / sick), well)


def test_no_copy_of_a_held_out_row_is_trained_on(monkeypatch):
    """Were one, its near twin would be remembered, and random labels would be learned."""
    frame = pl.DataFrame(
        {"text": noise_texts(200), "label": np.random.default_rng(0).choice(["a", "b"], 200)}
    )
    recipe = Recipe(augment=("typos",), copies=3, learners=(Linear(),))
    result = nextmove.run(frame, recipe=recipe, metric="accuracy", workspace=None)
    assert result.details.card.rows == result.rows == 200 and result.metric.value < 0.6
    assert any("only real, unaltered rows validate" in one.message for one in result.details.facts.choices)

    def every_copy(trainer, real):
        rows = np.concatenate([np.arange(200, 800), real])
        return rows, rows

    monkeypatch.setattr(ensemble.Trainer, "_joined", every_copy)
    assert nextmove.run(frame, recipe=recipe, metric="accuracy", workspace=None).metric.value > 0.9


def test_a_word_of_one_row_does_not_enter_the_model_through_its_copies():
    frame = messages(60).with_columns(text=pl.col("text") + " secret" + pl.int_range(60).cast(pl.String))
    sizes = [
        len(
            nextmove.run(
                frame, recipe=Recipe(("words",), augment=own, learners=(Linear(),)), workspace=None
            ).model.parts.space.terms["words"]
        )
        for own in ((), ("drop-words",))
    ]
    assert sizes[1] <= sizes[0]


def test_weights_and_copies_do_not_let_trees_read_a_label_from_a_crowded_column():
    random = np.random.default_rng(0)
    frame = patients(1500).with_columns(shop=pl.Series(random.integers(400, size=1500)).cast(pl.String) + "x")
    plain, weighted = (
        nextmove.run(
            frame,
            recipe=Recipe(balance=own, learners=(Boosting(rounds=40),)),
            metric="average_precision",
            workspace=None,
        ).metric.value
        for own in (0, 1)
    )
    assert weighted > plain - 0.03


def write_characters(folder, each, seed):
    """Light on dark, in Pillow's own font, leaning this way and that."""
    random = np.random.default_rng(seed)
    for character in "0147":
        (folder / character).mkdir(parents=True)
        for number in range(each):
            image = Image.new("L", (24, 24), 30)
            ImageDraw.Draw(image).text(
                random.uniform(10, 14, 2).tolist(), character, 220, ImageFont.load_default(20), "mm"
            )
            image.rotate(random.uniform(-30, 30), fillcolor=30).save(folder / character / f"{number}.png")
    return folder


def test_synthetic_characters_look_like_the_real_ones_and_only_train(cli):
    real, fresh = write_characters(Path("real"), 3, 0), write_characters(Path("fresh"), 25, 1)
    style = Style.like(read_training(real).frame["image"].to_list())
    assert style.size == (24, 24) and style.paper[0] == 30 and style.ink[0] > 180
    assert cli("synthesize", "-o", "made", "--like", real, "-n", 40, "--json").json["examples"] == 160
    # Guessing gets a quarter right.
    assert (
        cli("run", "made", "--test", fresh, "--learner", "kernel", "--json").json["test"]["accuracy"]["value"]
        > 0.75
    )
    joined = cli("run", real, "--add", "made", "--learner", "kernel", "--json").json
    assert (joined["rows"], joined["validation"]["rows"]) == (172, 12)
    inside = nextmove.run(real, recipe=Recipe(synthetic=40, learners=(Linear(),)), workspace=None)
    assert inside.rows == inside.details.card.rows == 12
    assert nextmove.evaluate(fresh, inside.model).metric.value > 0.75


def test_synthesis_is_a_move_that_gains_on_fresh_characters(cli):
    real, fresh = write_characters(Path("real"), 2, 0), write_characters(Path("fresh"), 25, 1)
    first = nextmove.run(real)
    assert "synthesis" in [move.id for move in first.moves]
    (tried,) = nextmove.try_moves("synthesis").moves
    assert (tried.id, tried.evidence) == ("synthesis", "measured") and tried.gain.value > 0
    applied = nextmove.apply("synthesis")
    assert applied.model.parts.recipe.synthetic and applied.details.card.rows == 8
    before, after = (nextmove.evaluate(fresh, own.model).metric.value for own in (first, applied))
    assert after > before


def test_characters_that_no_folder_can_be_named_for_keep_their_labels(cli):
    assert cli("synthesize", "-o", "made", "--characters", "aA/", "-n", 2).code == 0
    table = pl.read_csv("made/examples.csv")
    assert table["label"].to_list() == list("aA/") * 2 and all(
        Path("made", file).is_file() for file in table["image"]
    )
    assert len({file.casefold() for file in table["image"]}) == 6


def test_augment_writes_examples_and_a_sheet_and_overwrites_nothing(cli):
    write_shapes(Path("shapes"), 3)
    assert (
        cli("augment", "shapes", "-o", "out", "--with", "rotate", "--with", "blur", "-n", 3, "--json").json[
            "examples"
        ]
        == 6
    )
    table = pl.read_csv("out/examples.csv")
    assert (
        table["altered by"].to_list() == ["original", "rotate", "blur"] * 3 and table["label"].n_unique() == 3
    )
    assert Image.open("out/contact-sheet.png").width > 3 * 84
    for arguments, words in (
        ("-o out", "not an empty folder"),
        ("-o new --with typos", "Choose from 'rotate'"),
    ):
        finished = cli("augment", "shapes", *arguments.split())
        assert finished.code == 2 and words in finished.err and not Path("new").exists()
