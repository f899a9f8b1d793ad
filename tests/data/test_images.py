import io
import struct
import zlib

import numpy as np
import polars as pl
import pytest
from PIL import Image
from samples import write_shapes

from nextmove import InputError
from nextmove.data.images import Picture, read_image
from nextmove.data.read import read_training

RGB = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
GREY = RGB[..., 0]


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def pixels(source):
    return Picture.of(read_image(source)).pixels.squeeze()


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "WEBP"])
def test_every_lossless_format_gives_the_pixels(kind):
    assert np.array_equal(pixels(saved(Image.fromarray(RGB), kind, lossless=True)), RGB)


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        (Image.fromarray(GREY).convert("RGB"), "PNG"),
        (Image.fromarray(GREY).convert("RGBA"), "PNG"),
        (Image.fromarray(GREY).convert("LA"), "PNG"),
        (Image.fromarray(GREY).convert("P"), "GIF"),
        (Image.fromarray(GREY).convert("CMYK"), "TIFF"),
        (Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
        (Image.fromarray(np.rint(GREY * (4095 / 255)).astype(np.uint16)), "TIFF"),
        (Image.fromarray((GREY / 255).astype(np.float32)), "TIFF"),
    ],
)
def test_one_picture_in_any_mode_is_one_cell(image, kind):
    assert read_image(saved(image, kind)) == read_image(saved(Image.fromarray(GREY))) == read_image(GREY)


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_exif_rotation_is_applied_to_files_and_to_opened_images(orientation, turns, kind):
    (exif := Image.Exif())[0x112] = orientation
    file = saved(Image.fromarray(np.rot90(RGB, turns)), kind, exif=exif, lossless=True)
    assert read_image(file) == read_image(Image.open(io.BytesIO(file))) == read_image(RGB)


def test_what_is_transparent_is_white_whatever_colour_it_hides_unless_the_ink_is_white():
    alpha = (GREY > 128).astype(np.uint8) * 255
    assert np.array_equal(pixels(np.dstack([RGB, alpha])), np.where(alpha[..., None], RGB, 255))
    assert np.array_equal(pixels(np.dstack([np.full_like(RGB, 255), alpha])), alpha)


def test_a_large_photo_is_reduced_and_remembers_its_size():
    picture = Picture.of(read_image(saved(Image.fromarray(RGB).resize((3000, 2000)), "JPEG")))
    assert (picture.pixels.shape, picture.size) == ((149, 224, 3), (3000, 2000))


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    file = bytearray(saved(Image.fromarray(GREY)))
    file[16:24] = struct.pack(">II", side, side)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    with pytest.raises(InputError, match="150 million pixels"):
        read_image(bytes(file))


def test_unreadable_images_are_listed_and_stray_files_ignored(tmp_path):
    folder = write_shapes(tmp_path, 4)
    (folder / "ring/cut.png").write_bytes((folder / "ring/0.png").read_bytes()[:200])
    (folder / "ring/empty.jpg").touch()
    (folder / "ring/0.png").rename(folder / "ring/no-ending")
    for name in ("ring/.DS_Store", "lying/0.xml", "lying/1.xml", "Thumbs.db"):
        (folder / name).write_text("<notes/>")
    data = read_training(folder)
    assert data.class_rows == (4, 4, 4) and data.schema.source == "image"
    told = " ".join(choice.message for choice in data.choices)
    assert all(
        part in told for part in ("4 stray files", "ring/cut.png (a damaged", "ring/empty.jpg (not a PNG")
    )


def test_a_column_of_paths_is_read_from_beside_its_table(tmp_path):
    folder = write_shapes(tmp_path / "pictures", 4)
    paths = [
        f"pictures\\{kind}\\{number}.png" for kind in ("lying", "ring", "standing") for number in range(5)
    ]
    pl.DataFrame({"photo": paths, "label": [path.split("\\")[1] for path in paths]}).write_csv(
        tmp_path / "t.csv"
    )
    data = read_training(tmp_path / "t.csv")
    assert data.frame["photo"].to_list() == read_training(folder).frame["image"].to_list()
    assert "left out 3 unreadable files: line 6" in data.choices[-1].message


def test_names_of_images_that_are_not_there_are_never_learned_from():
    frame = pl.DataFrame(
        {"file": [f"{'ab'[row % 2]}{row}.png" for row in range(40)], "label": ["a", "b"] * 20}
    )
    assert read_training(frame.with_columns(age=pl.int_range(40))).frame.columns == ["age"]
    with pytest.raises(InputError, match="names images that are not there"):
        read_training(frame)


def test_images_in_a_frame_or_in_a_folder_named_for_the_table_are_found(tmp_path):
    images, labels = [Image.fromarray(RGB), Image.fromarray(GREY)] * 2, ["a", "b"] * 2
    (tmp_path / "train").mkdir()
    for number, image in enumerate(images):
        image.save(tmp_path / f"train/{number}.png")
    pl.DataFrame({"x": [f"{number}.png" for number in range(4)], "label": labels}).write_csv(
        tmp_path / "train.csv"
    )
    pl.DataFrame(
        {"x": [{"bytes": saved(one), "path": "p"} for one in images], "label": labels}
    ).write_parquet(tmp_path / "t.parquet")
    for source in (tmp_path / "train.csv", tmp_path / "t.parquet", {"x": images, "label": labels}):
        assert read_training(source).frame["x"].to_list() == list(map(read_image, images))


def test_many_notes_beside_the_images_or_in_folders_of_their_own_are_ignored(tmp_path):
    folder = write_shapes(tmp_path, 4)
    for image in list(folder.rglob("*.png")):
        (image.parent / "notes").mkdir(exist_ok=True)
        for name in (
            f"{image.stem}.json",
            f"{image.stem}.xml",
            f"{image.stem}.txt",
            f"notes/{image.stem}.txt",
        ):
            (image.parent / name).write_text(image.parent.name)
    data = read_training(folder)
    assert (data.schema.source, data.class_rows) == ("image", (4, 4, 4))


def test_a_thin_image_keeps_a_row_and_deep_ones_have_no_cliff():
    assert Picture.of(read_image(np.zeros((1, 600), np.uint8))).pixels.shape == (1, 224, 1)
    means = [pixels(np.rint(GREY * (top / 255)).astype(np.uint16)).mean() for top in (4000, 4200)]
    assert means[0] == pytest.approx(means[1], abs=1) == pixels(GREY / 250).mean()
