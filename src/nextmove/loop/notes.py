"""What people noted in `review`, brought into a run."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.base.phrases import counted, listing
from nextmove.data.dataset import Dataset
from nextmove.diagnose.human import HumanLevel, human_level
from nextmove.diagnose.reviewed import CategoryCount, Reviewed
from nextmove.loop.inputs import Inputs
from nextmove.loop.run_result import Run
from nextmove.metrics.goal import Goal
from nextmove.workspace.finding import Finder
from nextmove.workspace.notebook import Note, Notebook, Notes
from nextmove.workspace.workspace import Workspace

REVISIT = "nextmove review --noted"
LEVEL_DIGITS = 3


def corrected(inputs: Inputs, store: Workspace) -> Inputs:
    """A correction replaces the label that it was made on. Where the data has another by now, that stands."""
    notes = Notebook(store.folder).read().rows
    if not (corrections := [note for note in notes if note.is_correction]):
        return inputs
    rows, found = _relabelled(inputs.rows, notes)
    testing, changed = inputs.testing, int((rows.truth != inputs.rows.truth).sum())
    if inputs.testing:
        testing, moved = _relabelled(inputs.testing, [note for note in notes if note not in found])
        found, changed = found | moved, changed + int((testing.truth != inputs.testing.truth).sum())
    own = replace(inputs.own, labels=rows.truth[: len(inputs.own)])
    sizes = zip(own.schema.classes, inputs.own.class_rows, own.class_rows, strict=True)
    if emptied := [name for name, before, after in sizes if before and not after]:
        raise InputError(
            f"The corrections leave no row of {listing(emptied)}. Take that class out of the data itself, or "
            f"restore a label with `{REVISIT}`."
        )
    parts = [f"{counted(changed, 'label')} as corrected in review"] * bool(changed)
    if lost := sum(note not in found or note.label not in rows.schema.classes for note in corrections):
        parts.append(f"{counted(lost, 'correction')} left out: the data has no such row or class")
    told = (Choice("corrections", "; ".join(parts), REVISIT),) if parts else ()
    return replace(inputs, own=own, rows=replace(rows, choices=(*rows.choices, *told)), testing=testing)


def _relabelled(data: Dataset, notes: Iterable[Note]) -> tuple[Dataset, dict[Note, int]]:
    found = Finder(data).rows(notes)
    return with_corrections(data, found), found


def with_corrections(data: Dataset, found: dict[Note, int]) -> Dataset:
    labels, classes = data.truth.copy(), data.schema.classes
    for note, row in found.items():
        labels[row] = classes.index(note.corrects(classes[labels[row]], classes))
    return replace(data, labels=labels)


def measured_human(goal: Goal, data: Dataset, found: dict[Note, int]) -> HumanLevel | None:
    return human_of(goal, data.schema.classes, {note: int(data.truth[row]) for note, row in found.items()})


def human_of(goal: Goal, classes: tuple[str, ...], truth: dict[Note, int]) -> HumanLevel | None:
    pairs = [(own, classes.index(note.answer)) for note, own in truth.items() if note.answer in classes]
    return human_level(goal, len(classes), *np.array(pairs, np.int32).T) if pairs else None


def with_human_level(goal: Goal, rows: Dataset, store: Workspace | None) -> Goal:
    notes = Notebook(store.folder).read().rows if store and goal.human_level is None else ()
    if not any(note.answer for note in notes):
        return goal
    return with_level(goal, measured_human(goal, rows, Finder(rows).rows(notes)))


def with_level(goal: Goal, human: HumanLevel | None) -> Goal:
    """From blind mode, unless the goal has one."""
    if goal.human_level is not None or not human or not human.is_usable:
        return goal
    return replace(goal, human_level=round(human.level.value or 0, LEVEL_DIGITS))


def among_held(notes: Collection[Note], held: pl.DataFrame) -> dict[Note, int]:
    """Each note's place in a run's held-out rows, for when the data is not at hand."""
    if "key" not in held:
        return {}
    alike, found = defaultdict(list), {}
    wanted = _is_among(held["key"], (key for note in notes for key in note.keys))
    for at, key, id, truth in held["key", "id", "truth"].with_row_index().filter(wanted).rows():
        alike[key].append((at, id, truth))
    for note in notes:
        # Equal rows get equal scores, so any of them that has the note's label stands for it.
        merits = {
            at: (id == note.row.id and truth in (note.label, note.given), truth == (note.label or note.given))
            for key in note.keys
            for at, id, truth in alike[key]
        }
        if merits:
            found[note] = max(merits, key=merits.__getitem__)
    return found


def with_notes(result: Run, rows: Dataset, store: Workspace) -> Run:
    notebook = Notebook(store.folder)
    if not (notes := notebook.read()).rows:
        return result
    finder = Finder(rows)
    found = finder.rows(notes.rows)
    keys = {note: int(finder.keys[row]) for note, row in found.items()}
    notebook.add_keys(keys.items())
    held = result.held_out.filter(_is_among(result.held_out["key"], keys.values()))
    wrong = {(key, id): truth != said for key, id, truth, said in held["key", "id", "truth", "label"].rows()}
    now = {note: wrong[own] for note, row in found.items() if (own := (keys[note], rows.ids[row])) in wrong}
    return recounted(result, notes, now, measured_human(result.details.card.goal, rows, found))


def recounted(result: Run, notes: Notes, is_wrong: dict[Note, bool], human: HumanLevel | None) -> Run:
    counts = [_count(name, notes.rows, is_wrong) for name in notes.categories]
    categories = tuple(sorted(counts, key=lambda count: -count.before))
    return replace(result, reviewed=Reviewed(categories, human)) if notes.rows else result


def _count(name: str, notes: tuple[Note, ...], is_wrong: dict[Note, bool]) -> CategoryCount:
    tagged = [note for note in notes if name in note.tags]
    scored = [note for note in tagged if note in is_wrong]
    return CategoryCount(
        name,
        len(tagged),
        len(scored),
        sum(note.tags[name] for note in scored),
        sum(is_wrong[note] for note in scored),
        sum(note.tags[name] and note.is_correction and not is_wrong[note] for note in scored),
    )


def corrected_labels(
    store: Workspace, keys: pl.Series, truth: pl.Series, classes: Collection[str]
) -> pl.Series:
    """By the rows' content keys. Those cannot single out one of several equal rows, so such rows stay."""
    notes = [
        note for note in Notebook(store.folder).read().rows if note.is_correction and not note.row.has_twins
    ]
    by_key, labels = {key: note for note in notes for key in note.keys}, truth.to_list()
    for row in (keys.is_unique() & _is_among(keys, by_key)).arg_true():
        labels[row] = by_key[keys[row]].corrects(labels[row], classes)
    return pl.Series(truth.name, labels, truth.dtype)


def _is_among(keys: pl.Series, wanted: Iterable[int]) -> pl.Series:
    return keys.is_in(pl.Series(list(wanted), dtype=pl.UInt64).implode())


def category_keys(store: Workspace, category: str) -> list[int]:
    """The content keys of the rows that have this tag."""
    notes = Notebook(store.folder).read()
    name = known_category(category, notes.categories)
    return [key for note in notes.rows if name in note.tags for key in note.keys]


def known_category(name: str, categories: tuple[str, ...]) -> str:
    if not categories:
        raise InputError("No row has a category yet. Tag some mistakes with `nextmove review`.")
    if (own := category_named(name, categories)) not in categories:
        raise unknown("category", name, categories)
    return own


def category_named(name: str, categories: tuple[str, ...]) -> str:
    """The one that differs only in case and spacing, else the name, tidied."""
    name = " ".join(name.split())
    return next((own for own in categories if own.casefold() == name.casefold()), name)
