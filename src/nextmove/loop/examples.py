"""`augment` and `synthesize`: write made-up rows as files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
import polars as pl

from nextmove.augmenting.copies import altered_rows, augmentations_for, check_augmentations
from nextmove.augmenting.synthesis import Style, synthetic_images
from nextmove.base.errors import InputError
from nextmove.base.names import Location
from nextmove.base.phrases import counted
from nextmove.base.writing import new_folder
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.images import Picture
from nextmove.data.options import Listed, names_of
from nextmove.data.read import ReadOptions, Source, read_training
from nextmove.data.slicing import part_of
from nextmove.report.layout import harmless
from nextmove.report.predictions import writer_for
from nextmove.report.sheet import write_sheet
from nextmove.trials.identity import occurrence, row_keys

SHEET, TABLE = "contact-sheet.png", "examples.csv"
MOST_EXAMPLES, MOST_COLUMNS = 1_000_000, 16


@dataclass(frozen=True, repr=False)
class Written:
    output: str
    examples: int
    sheet: str  # where to look at them side by side

    def __repr__(self) -> str:
        return harmless(f"Wrote {counted(self.examples, 'example')} to {self.output}. Look at {self.sheet}")


def augment(
    data: Source,
    output: Location,
    ways: Listed = (),
    *,
    count: int = 12,
    label: str | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
) -> Written:
    """Some rows of each class, each as it is and altered in each of the `ways` alone.

    They are to look at. To train with them, name the ways in a recipe: only then do a row's copies stay out
    of the folds that validate it.
    """
    _check_numbers(count, seed)
    with new_folder(Path(output)) as folder:
        rows = read_training(data, ReadOptions(label, kinds=types or {}, encoding=encoding, sheet=sheet))
        names = list(dict.fromkeys(names_of(ways))) or augmentations_for(rows.schema)
        check_augmentations(names, rows.schema)
        shuffled = np.random.default_rng(seed).permutation(len(rows))
        turns = occurrence(rows.truth[shuffled].astype(np.int64))
        chosen = shuffled[np.argsort(turns, kind="stable")[:count]]
        keys, counts = row_keys(rows), np.bincount(chosen, minlength=len(rows))
        parts = {"original": part_of(rows, np.sort(chosen))}
        parts |= {name: altered_rows(rows, counts, (name,), keys, seed) for name in names}
        has_sheet = _write_examples(folder, parts)
    return Written(str(output), len(chosen) * len(names), str(Path(output, SHEET if has_sheet else TABLE)))


def _write_examples(folder: Path, parts: dict[str, Dataset]) -> bool:
    """A table with each row beside its copies. Images are files that it names, and get a contact sheet."""
    schema, tables = parts["original"].schema, []
    images = [column.name for column in schema.columns if column.kind is Kind.IMAGE]
    for name, part in parts.items():
        table = part.frame.select(one.name for one in schema.columns if one.kind is not Kind.SOURCE)
        for at, column in enumerate(images):
            paths = [f"{name}/{row + 1}{f'-{at + 1}' * bool(at)}.png" for row in range(len(part))]
            _save(folder, zip(paths, part.frame[column], strict=True))
            table = table.with_columns(pl.Series(column, paths))
        about = {
            "example of": part.ids,
            "altered by": name,
            schema.label or "label": pl.Series(schema.classes).gather(part.truth),
        }
        tables.append(pl.DataFrame(about).with_columns(table))
    order = np.arange(len(tables) * len(tables[0])).reshape(len(tables), -1).T.ravel()
    _write_table(folder, pl.concat(tables)[order])
    if images:
        write_sheet(
            folder / SHEET,
            list(parts),
            list(zip(*(one.frame[images[0]] for one in parts.values()), strict=True)),
        )
    return bool(images)


def synthesize(
    output: Location,
    characters: str | None = None,
    *,
    count: int = 200,
    like: Source | None = None,
    fonts: Iterable[Location] | None = None,
    seed: int = 0,
) -> Written:
    """A folder a character, which `run --add` takes. `examples.csv` in it names each file and its label."""
    style = Style()
    classes = list(dict.fromkeys("".join(normalize("NFC", characters or "0123456789").split())))
    if like is not None:
        real = read_training(like)
        if not (images := [column.name for column in real.schema.columns if column.kind is Kind.IMAGE]):
            raise InputError("--like takes labelled images, and this data has none. Leave it out.")
        style = Style.like(real.frame[images[0]].gather_every(len(real) // 500 + 1).to_list())
        classes = classes if characters else list(real.schema.classes)
    if not classes or max(map(len, classes)) > 1:
        raise InputError("Each class must be one character. Name them with --characters, such as 0123456789.")
    _check_numbers(count * len(classes), seed)
    with new_folder(Path(output)) as folder:
        made = list(synthetic_images(classes, count, style, seed, [Path(font) for font in fonts or ()]))
        places = _folder_names(classes)
        paths = [
            f"{places[character]}/{at // len(classes) + 1}.png" for at, (character, _) in enumerate(made)
        ]
        labels, cells = zip(*made, strict=True)
        _save(folder, zip(paths, cells, strict=True))
        _write_table(folder, pl.DataFrame({"image": paths, "label": labels}))
        rounds = [cells[start : start + len(classes)] for start in range(0, len(cells), len(classes))]
        write_sheet(folder / SHEET, classes[:MOST_COLUMNS], rounds[:10])
    return Written(str(output), len(made), str(Path(output, SHEET)))


def _folder_names(characters: Sequence[str]) -> dict[str, str]:
    """By its code where a file system would refuse the character, or take it for another."""
    alike = Counter(character.casefold() for character in characters)
    return {
        one: f"U+{ord(one):04X}" if re.match(r'[\\/:*?"<>|.~]', one) or alike[one.casefold()] > 1 else one
        for one in characters
    }


def _check_numbers(count: int, seed: int) -> None:
    if not 1 <= count <= MOST_EXAMPLES:
        raise InputError(
            f"That is {count:,} examples. Give --count so that it is from 1 to {MOST_EXAMPLES:,}."
        )
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give 0 or more.")


def _save(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, cell in files:
        (folder / name).parent.mkdir(exist_ok=True)
        Picture.of(cell).image().save(folder / name)


def _write_table(folder: Path, table: pl.DataFrame) -> None:
    with (folder / TABLE).open("wb") as file:
        writer_for(Path(TABLE))([table], file)
