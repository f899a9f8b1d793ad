"""A dataset with the altered and synthetic rows that a recipe asks for."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.augmenting import images, texts
from nextmove.augmenting.synthesis import Style, synthetic_images
from nextmove.base import progress
from nextmove.base.arrays import Keys, Rows
from nextmove.base.errors import InputError, unknown
from nextmove.data.combine import concat
from nextmove.data.copies import Copies
from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.data.slicing import part_of
from nextmove.recipe.recipe import Recipe

CONTROL, OVERSAMPLE = "noise", "oversample"
AUGMENTATIONS = {
    Kind.IMAGE: tuple(images.ALTERATIONS),
    Kind.TEXT: tuple(texts.ALTERATIONS),
    Kind.NUMBER: (OVERSAMPLE, CONTROL),
    Kind.CATEGORY: (OVERSAMPLE,),
}
JITTER = {OVERSAMPLE: 0.05, CONTROL: 0.1}  # of a number's deviation
USUAL_COPIES = 4  # of an image, and at most of a rare row; a text gets one


def augmentations_for(schema: Schema) -> list[str]:
    kinds = {column.kind for column in schema.columns if column.role != "malformed"}
    return list(
        dict.fromkeys(name for kind, names in AUGMENTATIONS.items() if kind in kinds for name in names)
    )


def check_augmentations(names: Iterable[str], schema: Schema) -> None:
    for name in names:
        if name not in (known := augmentations_for(schema)):
            raise unknown("augmentation for this data called", name, known)


def copy_counts(data: Dataset, recipe: Recipe) -> Rows:
    """Oversampling copies a class's rows until it nears the commonest."""
    has_images = any(column.kind is Kind.IMAGE for column in data.schema.columns)
    others = set(recipe.augment) - {OVERSAMPLE}
    counts = np.full(len(data), (recipe.copies or (USUAL_COPIES if has_images else 1)) * bool(others))
    if OVERSAMPLE in recipe.augment:
        sizes = np.bincount(data.truth)
        wanted = np.rint(sizes.max() / np.maximum(sizes, 1)).astype(np.int64) - 1
        counts += np.minimum(wanted, recipe.copies or USUAL_COPIES)[data.truth]
    return counts


def augmented(data: Dataset, recipe: Recipe, keys: Keys, seed: int) -> tuple[Dataset, Copies]:
    """`keys` name the rows by their content, so that a row's copies do not depend on its place."""
    check_augmentations(recipe.augment, data.schema)
    parts, copies = [data], Copies()
    if (counts := copy_counts(data, recipe)).any():
        parts.append(altered_rows(data, counts, recipe.augment, keys, seed))
        copies = Copies(len(data) + np.cumsum(np.append(0, counts)))
    if recipe.synthetic:
        start = sum(map(len, parts))
        parts.append(_synthetic_rows(data, recipe.synthetic, keys, seed))
        copies = replace(copies, synthetic=start + np.arange(len(parts[-1])))
    return concat(*parts), copies


def altered_rows(data: Dataset, counts: Rows, names: tuple[str, ...], keys: Keys, seed: int) -> Dataset:
    """Each row `counts` times, with all the named alterations at random strengths."""
    rows = np.repeat(np.arange(len(data)), counts)
    part, changed = part_of(data, rows), []
    randoms = {row: np.random.default_rng([seed, int(keys[row])]) for row in np.flatnonzero(counts).tolist()}
    drawing = [randoms[row] for row in rows.tolist()]
    for column in data.schema.columns:
        values = part.frame[column.name]
        own = [name for name in names if name in AUGMENTATIONS.get(column.kind, ())]
        if own and column.kind in (Kind.IMAGE, Kind.TEXT) and column.role != "sender":
            alter = images.altered if column.kind is Kind.IMAGE else texts.altered
            with progress.stage("Augmenting"):
                cells = [alter(value, own, random) for value, random in zip(values, drawing, strict=True)]
            changed.append(pl.Series(column.name, cells, values.dtype))
    numbers = [one.name for one in data.schema.columns if one.kind is Kind.NUMBER]
    if jitter := max(JITTER.get(name, 0) for name in names) * bool(numbers):
        steps = np.reshape([random.standard_normal(len(numbers)) for random in drawing], (-1, len(numbers)))
        changed += [
            _jittered(part.frame[name], data.frame[name], jitter * own)
            for name, own in zip(numbers, steps.T, strict=True)
        ]
    return replace(part, frame=part.frame.with_columns(changed))


def _jittered(values: pl.Series, among: pl.Series, steps: np.ndarray) -> pl.Series:
    """Whole numbers stay whole, or a tree would know a copy by its fraction."""
    known = among.drop_nulls().to_numpy()
    deviation = np.diff(np.quantile(known, [0.16, 0.84]))[0] / 2 if len(known) else 0
    moved: pl.Series = values + steps * deviation
    return moved if (known % 1).any() else moved.round()


def can_synthesize(schema: Schema) -> bool:
    is_one_image = [column.kind for column in schema.columns] == [Kind.IMAGE]
    return is_one_image and all(len(name) == 1 for name in schema.classes)


def _synthetic_rows(data: Dataset, count: int, keys: Keys, seed: int) -> Dataset:
    if not can_synthesize(data.schema):
        raise InputError(
            "Synthetic rows need images alone, and classes that are each named by one character."
        )
    cells = data.frame.to_series()
    style = Style.like(cells.gather(np.argsort(keys, kind="stable")[:500]).to_list())
    made = [cell for _, cell in synthetic_images(data.schema.classes, count, style, seed)]
    labels = np.tile(np.arange(len(data.schema.classes), dtype=np.int32), count)
    frame = pl.Series(cells.name, made, pl.Binary).to_frame()
    return Dataset(
        data.schema, frame, pl.Series("id", ["synthetic"] * len(made)), np.full(len(made), -1), labels
    )
