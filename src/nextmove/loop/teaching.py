"""Join the feedback that may train to a run's rows."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Bools, Keys
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import counted, listing
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.slicing import newest_first, part_of, without_columns
from nextmove.loop.feedback import lesson_rows
from nextmove.loop.inputs import Inputs
from nextmove.loop.placing import placed_among
from nextmove.trials.identity import content_keys
from nextmove.workspace.feedback import all_lessons, locked, release
from nextmove.workspace.workspace import Workspace


def with_feedback(inputs: Inputs, store: Workspace, ignored: Collection[str], recent: int | None) -> Inputs:
    """Feedback is validated on too, so the calibration and the threshold follow it."""
    rows, later = inputs.rows, []
    lessons, feedback = lesson_rows(all_lessons(store), rows.schema)
    if feedback is None:
        progress.notice("There is no feedback, so only the data is used. Add some with `nextmove learn`.")
    else:
        feedback = without_columns(feedback, ignored) if rows.schema.source == "mail" else feedback
        keys, old_keys = content_keys(feedback), content_keys(rows)
        is_old = np.isin(keys, old_keys)
        with locked(store) as database:
            release(database, (lessons[at].key for at in np.flatnonzero(is_old)))
        is_withheld = ~is_old & np.array([lesson.withheld for lesson in lessons], np.bool_)
        corrects = np.isin(keys, old_keys[_is_singled_out(rows, old_keys)])
        trains = np.flatnonzero(~corrects & ~is_withheld)
        told = dict(zip(keys[corrects].tolist(), feedback.truth[corrects].tolist(), strict=True))
        labels = np.array(list(map(told.get, old_keys.tolist(), rows.truth.tolist())), np.int32)
        corrections = int((labels != rows.truth).sum())
        message = (
            f"{counted(len(trains), 'new row')} and {counted(corrections, 'correction')}; "
            f"{is_withheld.sum():,} more withheld, for `promote` to judge by"
        )
        rows = replace(
            rows, labels=labels, choices=(*rows.choices, Choice("feedback", message, "nextmove learn"))
        )
        later = [placed_among(part_of(feedback, trains), rows)] if len(trains) else []
        inputs = _untested(inputs, keys[~is_withheld & ~is_old])
    own = concat(part_of(rows, slice(len(inputs.own))), *later)
    inputs = _with_own(replace(inputs, rows=rows), own)
    return only_latest(inputs, recent) if recent and recent < len(own) else inputs


def only_latest(inputs: Inputs, count: int, why: str = "") -> Inputs:
    """Rows that were added for training stay."""
    kept = part_of(inputs.own, np.sort(newest_first(inputs.own)[:count]))
    if lost := [name for name, size in zip(kept.schema.classes, kept.class_rows, strict=True) if not size]:
        raise InputError(f"The latest {count:,} rows have no {listing(lost)}. Give a larger --recent.")
    choice = Choice("recent", f"the latest {count:,} rows{why}", "--recent N, --keep-all")
    return _with_own(inputs, replace(kept, choices=(*inputs.rows.choices, choice)))


def _with_own(inputs: Inputs, own: Dataset) -> Inputs:
    added = replace(part_of(inputs.rows, slice(len(inputs.own), None)), unlabelled=0)
    return replace(inputs, own=own, rows=concat(own, added))


def _is_singled_out(data: Dataset, keys: Keys) -> Bools:
    """Equal texts or images are copies of one thing. Equal rows of a table may well be different cases."""
    _, codes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    found: Bools = counts[codes] == 1
    for column in data.schema.columns:
        if column.kind in (Kind.TEXT, Kind.IMAGE):
            found |= (data.frame[column.name].cast(pl.Binary).bin.size() > 0).fill_null(False).to_numpy()
    return found


def _untested(inputs: Inputs, learned: Keys) -> Inputs:
    """Test rows that came back as feedback now train, and test nothing."""
    testing = inputs.testing
    if testing is None or not (is_learned := np.isin(content_keys(testing), learned)).any():
        return inputs
    progress.notice(f"The test leaves out {counted(int(is_learned.sum()), 'row')} that feedback has taught.")
    return replace(
        inputs, testing=None if is_learned.all() else part_of(testing, np.flatnonzero(~is_learned))
    )
