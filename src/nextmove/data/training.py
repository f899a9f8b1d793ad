"""Labelled cells to a Dataset with a Schema of its own."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import listing
from nextmove.data.assemble import labelled_rows, of_readable, row_groups, row_ids, row_times, unread_choices
from nextmove.data.cells import Cells, Names, Request, as_text, fold
from nextmove.data.convert import Converted, convert, stated_types
from nextmove.data.dataset import Column, Dataset, Kind, Schema
from nextmove.data.headers import AFTER_DELIVERY
from nextmove.data.kinds import infer
from nextmove.data.labels import find_classes
from nextmove.data.message import IMAGE_COLUMN, MAIL_COLUMNS, TEXT_COLUMN, as_one_text
from nextmove.data.numbers import without_infinities
from nextmove.data.options import ReadOptions
from nextmove.data.paths import image_names, names_images, with_images
from nextmove.data.roles import assign_roles

MOST_NAMED = 3
NO_INPUTS = (
    "No column is left to learn from: each is the label, an id, ignored or empty. Add one, or use --keep COL."
)


def from_table(cells: Cells, options: ReadOptions, request: Request) -> Dataset:
    roles = assign_roles(cells.frame, options)
    stated = stated_types(options.kinds, Names(cells.frame.columns))
    verbatim = roles.label in stated and stated[roles.label].kind is Kind.TEXT
    images = [
        name
        for name in roles.inputs
        if (stated[name].kind is Kind.IMAGE if name in stated else names_images(cells, name))
    ]
    stated |= {name: replace(IMAGE_COLUMN, name=name) for name in images}
    cells = with_images(cells, images, request)
    labels = find_classes(
        of_readable(as_text(cells.frame[roles.label]), cells), roles.label, merge=not verbatim
    )
    cells, positions, unlabelled = labelled_rows(cells, labels)
    times, time_spelling = row_times(cells, roles.time, stated)
    if times is not None and np.isnan(times).all():
        raise InputError(
            f"The time column {roles.time!r} is empty. Name another with --time COL, or drop the flag."
        )
    if roles.group is not None and not cells.frame[roles.group].count():
        raise InputError(
            f"The group column {roles.group!r} is empty. Name another with --group COL, or drop the flag."
        )
    inputs = {name: cells.frame[name] for name in roles.inputs}
    # A file's name often holds its class, and says nothing of new files.
    kept = {*stated, *map(Names(inputs).find, options.keep)}
    absent = {name: found[0] for name in inputs if name not in kept and (found := image_names(inputs[name]))}
    inputs = {name: values for name, values in inputs.items() if name not in absent}
    unfound = [
        f"{name!r} names images that are not there, such as {example!r} (looked in {listing(cells.folders)})"
        for name, example in absent.items()
    ]
    if unfound and not inputs:
        raise InputError(f"Column {unfound[0]}. Put the table beside its images, or give their whole paths.")
    outputs = list(map(Names(cells.frame.columns).require, options.outputs))
    inputs |= {name: without_infinities(inputs[name]) for name in outputs if stated[name].kind is Kind.NUMBER}
    converted, doubts = _without_ambiguous(infer(inputs, stated), outputs)
    columns = [column for column in converted.columns if _has_values(column, converted.values[column.name])]
    choices = [
        *roles.choices,
        _kinds_choice(columns),
        *cells.choices,
        *unread_choices(cells, converted),
        *doubts,
        *(Choice("columns", f"left out: {message}", "--keep COL") for message in unfound),
    ]
    if lacking := set(outputs) - {column.name for column in columns}:
        raise InputError(f"Column {listing(lacking)} is empty. Name the one that holds the predictions.")
    if not columns:
        raise InputError(NO_INPUTS)
    if empty := sorted(column.name for column in set(converted.columns) - set(columns)):
        choices.append(Choice("columns", f"left out {listing(empty)}: no values"))
    ids = row_ids(cells, roles.id, positions)
    if roles.id and (vague := int((ids.is_duplicated() | (ids == "")).sum())):
        message = f"{vague:,} rows have an empty or shared {roles.id!r}, so it does not single them out"
        choices.append(Choice("id", message, "--id COL"))
    return Dataset(
        Schema(
            tuple(columns),
            labels.classes,
            "table",
            roles.label,
            roles.id,
            roles.group,
            roles.time,
            time_spelling,
        ),
        pl.DataFrame([converted.values[column.name] for column in columns]),
        ids,
        positions,
        labels.codes[positions],
        row_groups(cells, roles.group),
        times,
        choices=tuple(choices),
        unlabelled=unlabelled,
    )


def from_folder(cells: Cells, names: pl.Series, options: ReadOptions) -> Dataset:
    """`names` holds the name of each row's class folder."""
    if options.outputs:
        raise InputError("This is a folder. Give a table with a row for each prediction.")
    flags = {"--label": options.label, "--id": options.id, "--time": options.time, "--type": options.kinds}
    if given := [flag for flag, value in flags.items() if value]:
        raise InputError(f"{given[0]} is for tables; in a folder each entry is a class. Drop {given[0]}.")
    if cells.source == "text":
        cells = replace(cells, frame=as_one_text(cells.frame, TEXT_COLUMN.name))
    known = Names(cells.frame.columns)
    group = options.group and known.require(options.group)
    ignore, keep = (
        {known.require(name) for name in given if not _is_header(name, cells)}
        for given in (options.ignore, options.keep)
    )
    aside = {group, *ignore, *["sender"] * ("from" in map(fold, options.ignore))} - keep
    offered = {"mail": MAIL_COLUMNS, "text": (TEXT_COLUMN,), "image": (IMAGE_COLUMN,)}[cells.source]
    if not (columns := tuple(column for column in offered if column.name not in aside)):
        raise InputError(NO_INPUTS)
    labels = find_classes(of_readable(names, cells), None)
    cells, positions, unlabelled = labelled_rows(cells, labels)
    values = convert(cells.frame.to_dict(), columns, {}).values
    return Dataset(
        Schema(columns, labels.classes, cells.source, group=group),
        pl.DataFrame([values[column.name] for column in columns]),
        row_ids(cells, None, positions),
        positions,
        labels.codes[positions],
        row_groups(cells, group),
        cells.times,
        choices=cells.choices,
        unlabelled=unlabelled,
    )


def _is_header(name: str, cells: Cells) -> bool:
    if cells.source != "mail" or Names(cells.frame.columns).find(name):
        return False
    if re.fullmatch(AFTER_DELIVERY, name.lower()):
        return True
    return bool(cells.frame["headers"].str.contains(f"\n{name.lower()}:", literal=True).any())


def _without_ambiguous(converted: Converted, outputs: list[str]) -> tuple[Converted, list[Choice]]:
    """Beside a model's `outputs` a column only describes mistakes, so it must not stop the audit."""
    names = sorted(set(converted.unread.filter("ambiguous")["name"]) - set(outputs))
    if not outputs or not names:
        return converted, []
    columns = [column for column in converted.columns if column.name not in names]
    unread = converted.unread.filter(~pl.col("name").is_in(names))
    told = Choice("columns", f"left out {listing(names)}: can be read in two ways", "--type COL=KIND")
    return replace(converted, columns=columns, unread=unread), [told]


def _has_values(column: Column, values: pl.Series) -> bool:
    return bool((values != "").any() if column.kind is Kind.TEXT else values.null_count() < len(values))


def _kinds_choice(columns: list[Column]) -> Choice:
    parts = []
    for kind in Kind:
        if names := [column.name for column in columns if column.kind is kind]:
            parts.append(
                f"{len(names):,} {kind}" + (f" ({', '.join(names)})" if len(names) <= MOST_NAMED else "")
            )
    return Choice("columns", ", ".join(parts), "--type COL=KIND")
