import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageFilter
from samples import shape_image, write_shapes
from sklearn.kernel_ridge import KernelRidge

import nextmove
from nextmove.data.images import read_image
from nextmove.data.read import read_training
from nextmove.diagnose.groups.looks import image_families
from nextmove.features.extract import extract_known
from nextmove.features.pictures import _directions
from nextmove.learners import kernel
from nextmove.recipe.recipe import Kernel, Linear, Recipe
from nextmove.trials.units import find_units


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    root = tmp_path_factory.mktemp("shapes")
    result = nextmove.run(
        write_shapes(root / "train"), recipe=Recipe(learners=(Linear(), Kernel())), workspace=root / "w"
    )
    return result, write_shapes(root / "fresh", 8, seed=1), root


def test_a_model_learns_shapes_and_scores_an_image_alike_through_every_door(shapes, tmp_path):
    result, fresh, _ = shapes
    result.model.save(tmp_path / "m")
    model, file = nextmove.load(tmp_path / "m"), fresh / "ring/0.png"
    assert nextmove.evaluate(fresh, model).metric.value > 0.9
    in_folder = model.predictions(fresh).filter(id="ring/0.png")["p_ring"].item()
    pl.DataFrame({"path": [str(file)]}).write_csv(tmp_path / "t.csv")
    forms = (
        file,
        [file],
        [file.read_bytes()],
        Image.open(file),
        np.asarray(Image.open(file)),
        tmp_path / "t.csv",
    )
    assert [model.predict_proba(form)[0, 1] for form in forms] == pytest.approx([in_folder] * 6, abs=1e-4)
    assert model.predictions([file], explain=True)["why"][0].startswith("how the image looks")


def test_an_image_scores_alone_as_in_a_batch_but_for_rounding(shapes):
    result, fresh, _ = shapes
    files = sorted(fresh.glob("*/*.png"))
    alone = np.vstack([result.model.predict_proba(file) for file in files])
    assert alone == pytest.approx(result.model.predict_proba(files), abs=1e-5)


def test_an_unreadable_image_gets_an_error_row_and_text_is_refused(shapes, tmp_path):
    result, fresh, _ = shapes
    (tmp_path / "a.png").write_bytes(b"no image")
    (tmp_path / "b.png").write_bytes((fresh / "ring/0.png").read_bytes())
    table = result.model.predictions(tmp_path)
    assert table["label"].to_list() == [None, "ring"] and "not a PNG" in table["error"][0]
    with pytest.raises(nextmove.InputError, match="needs images"):
        (tmp_path / "note.eml").write_text("Subject: x\n\ny")
        result.model.predict(tmp_path / "note.eml")


def test_picked_images_go_back_in_as_training_rows(shapes, tmp_path):
    _, fresh, root = shapes
    table = nextmove.pick(fresh, 6, workspace=root / "w")
    table.with_columns(label=pl.col("id").str.split("/").list.first()).write_csv(tmp_path / "done.csv")
    after = nextmove.run(root / "train", add=tmp_path / "done.csv", learner="linear", workspace=None)
    assert (after.rows, after.details.card.rows) == (66, 60)


def test_the_model_holds_no_training_image(shapes):
    parts = shapes[0].model.parts
    member = parts.ensemble.members[1]
    features = extract_known(read_training(shapes[2] / "train"), parts.recipe, parts.space)
    rows = parts.ensemble.weighting.coordinates(features, np.arange(60)) * member.scale
    assert np.linalg.norm(rows[:, None] - member.landmarks, axis=2).min() > 0.1


def test_the_kernel_learner_is_kernel_ridge_regression(monkeypatch):
    monkeypatch.setattr(kernel, "NEIGHBOURS", 1)
    random = np.random.default_rng(0)
    inputs = random.normal(size=(300, 8)).astype(np.float32)
    labels = (inputs[:, 0] * inputs[:, 1] > 0).astype(np.int32)
    member = kernel.fit_kernel(Kernel(ridge=0.5), inputs[:200], labels[:200], 2, random)
    oracle = KernelRidge(alpha=0.5, kernel="rbf", gamma=member.scale**2).fit(
        inputs[:200], labels[:200] - labels[:200].mean()
    )
    assert member.scores(inputs[200:])[:, 1] == pytest.approx(
        oracle.predict(inputs[200:]) + labels[:200].mean(), abs=0.06
    )


def test_a_slope_is_shared_between_the_nearest_directions():
    across, down = np.meshgrid(np.arange(8.0), np.arange(8.0))
    maps = _directions((across + down)[None, :, :, None].astype(np.float32), 12, 2 * np.pi)
    assert maps[0, :, 4, 4] == pytest.approx([0, 2**0.5, 2**0.5, *[0] * 9], abs=1e-5)


def test_mistakes_on_dim_images_become_a_group_even_in_an_audit(tmp_path):
    random, rows = np.random.default_rng(0), []
    for number in range(300):
        kind, is_dim = ["lying", "ring"][number % 2], number % 5 == 0
        shape_image(kind, random, dim=is_dim).save(tmp_path / f"{number}.png")
        said = random.choice(["lying", "ring"]) if is_dim else kind
        rows.append({"photo": str(tmp_path / f"{number}.png"), "label": kind, "said": str(said)})
    groups = nextmove.audit(rows, predicted="said").error_groups
    assert groups and all(
        any(word in one.description for word in ("contrast", "brightness", "sharpness", "look like"))
        for one in groups
    )
    assert sum(len(one.ids) for one in groups) >= 0.9 * sum(row["label"] != row["said"] for row in rows)


def test_blur_and_colour_are_traits():
    random = np.random.default_rng(0)
    sharp = [shape_image("ring", random) for _ in range(10)]
    red = Image.merge("RGB", [sharp[0].point(lambda value: value + 100), sharp[0], sharp[0]])
    cells = pl.Series(
        "image",
        map(read_image, [*sharp, *(one.filter(ImageFilter.GaussianBlur(2)) for one in sharp), red]),
        pl.Binary,
    )
    families = list(image_families(cells, pl.Series([""] * 21), None, False))
    sharpness, hue = families[2], families[7]
    assert sharpness.codes[:10].min() > sharpness.codes[10:20].max()
    assert hue.describe((0, 0)) == "mostly red" and np.flatnonzero(hue.holds((0, 0))).tolist() == [20]


def test_a_picture_saved_again_in_another_size_stays_beside_its_original(tmp_path):
    folder = write_shapes(tmp_path)
    for number in range(10):
        Image.open(folder / f"ring/{number}.png").resize((64, 64)).save(
            folder / f"ring/{number}-copy.jpg", quality=90
        )
    data = read_training(folder)
    units = dict(zip(data.ids, find_units(data).numbers.tolist(), strict=True))
    assert all(units[f"ring/{number}.png"] == units[f"ring/{number}-copy.jpg"] for number in range(10))
    assert len(set(units.values())) == 60


def test_images_and_other_columns_are_learned_together(tmp_path):
    random, rows = np.random.default_rng(0), []
    for number in range(120):
        kind, ward = ["lying", "ring"][number % 2], ["east", "west"][number // 2 % 2]
        shape_image(kind, random).save(tmp_path / f"{number}.png")
        rows.append({"scan": str(tmp_path / f"{number}.png"), "ward": ward, "label": f"{kind} {ward}"})
    result = nextmove.run(rows, workspace=None)
    assert result.metric.value > 0.9
    assert (
        result.model.predictions([{"scan": "gone.png", "ward": "east"}])["error"][0]
        == "gone.png: no such file"
    )
