"""`promote`: make a run live, if it is good enough. A running server follows by itself."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.phrases import counted, listing
from nextmove.loop.evaluate import model_predictions
from nextmove.loop.feedback import lesson_rows
from nextmove.loop.storing import trained_keys
from nextmove.metrics.decision import Likeliest, Threshold
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.figures import gain_words
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.predictions import Predictions
from nextmove.model.model import Model, load
from nextmove.model.parts import Parts
from nextmove.monitoring.challenge import (
    FEWEST_ROWS,
    Challenge,
    Objection,
    Side,
    challenge,
    gain_of,
    tolerated_loss,
    too_little,
)
from nextmove.monitoring.promotion import Promotion
from nextmove.trials.identity import content_keys, row_keys
from nextmove.workspace.feedback import Lesson, all_lessons, locked, release
from nextmove.workspace.held_out import held_out
from nextmove.workspace.live import promoted, set_promoted
from nextmove.workspace.workspace import StoredRun, Workspace


def promote(
    *,
    force: bool = False,
    jobs: int | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Promotion:
    """Make the latest run live, unless there is an objection. See the result's `promoted`."""
    store = Workspace(Path(workspace))
    stored, before = store.run(run), promoted(store)
    model, summary = load(stored.model_path), stored.summary()
    is_live = before[-1:] == [stored.number]
    objections, comparison = [] if is_live else list(_of_run(model.parts)), None
    lessons = [] if is_live else all_lessons(store)
    if before and not is_live:
        try:
            comparison, found = _compared(lessons, store.run(before[-1]), stored, model, jobs)
        except InputError as error:
            found = [Objection("evidence", f"It cannot be compared with the live model. {error}")]
        objections += found
    goes_live = force or not objections
    if goes_live and not is_live:
        with locked(store) as database:
            if promoted(store) != before:
                raise InputError("Another command changed the live model meanwhile. Promote again.")
            set_promoted(store, [*before, stored.number])
            # Whether or not they could judge, these may now train. Newer rows judge the next promotion.
            release(database, (lesson.key for lesson in lessons if lesson.withheld))
    rates = [summary.get(name) for name in ("false_positive_rate", "recall")]
    false_positive_rate, recall = (rate and Estimate(**rate) for rate in rates)
    return Promotion(
        stored.number,
        before[-1] if before else None,
        goes_live,
        tuple(objections),
        Metric(summary["metric"].pop("name")),
        Estimate(**summary["metric"]),
        summary["positive"],
        false_positive_rate,
        recall,
        comparison,
    )


def _of_run(parts: Parts) -> Iterator[Objection]:
    if parts.leaks:
        yield Objection(
            "leak",
            f"It learned from a suspected leak, {listing(parts.leaks)}. Run again with --ignore or --keep.",
        )
    if isinstance(parts.decision, Threshold) and parts.decision.shortfall:
        yield Objection("goal", "Its goal could not be promised. Set another with `nextmove threshold`.")


def _compared(
    lessons: list[Lesson], live_run: StoredRun, stored: StoredRun, model: Model, jobs: int | None
) -> tuple[Challenge | None, list[Objection]]:
    live, classes, goal = load(live_run.model_path), model.classes, model.parts.goal
    if live.classes != classes:
        message = f"It has the classes {listing(classes)}, and the live model {listing(live.classes)}."
        return None, [Objection("classes", message)]
    held = [_keyed_rows(one) for one in (live_run, stored)]
    lessons = _judges(lessons, zip((live, model), (live_run, stored), held, strict=True))
    if objection := too_little(np.array([classes.index(str(one.label)) for one in lessons], int), classes):
        return None, [objection]
    sides = [
        (own.parts.decision, model_predictions(own, rows, jobs))
        for own in (live, model)
        if (rows := lesson_rows(lessons, own.parts.schema)[1])
    ]
    result = challenge(goal, *sides)
    ordinary = _on_ordinary_rows(goal, classes, *held) if result.mostly_mistakes else ()
    return result, [*result.objections, *ordinary]


def _judges(lessons: list[Lesson], sides: Iterable[tuple[Model, StoredRun, pl.DataFrame]]) -> list[Lesson]:
    """The withheld ones, but for those that a side learned, and those whose group one side may have."""
    unfit: set[str] = set()
    groups: dict[str, str] = {}
    one_sided: set[str] = set()
    column = None
    for model, run, held in sides:
        usable = [one for one in lessons if one.withheld or model.parts.schema.group]
        usable, rows = lesson_rows(usable, model.parts.schema)
        if rows is None:
            return []
        # Someone may have put these rows into the training data as well.
        if (trained := trained_keys(run)) is None:
            is_known = np.isin(row_keys(rows), held["key"].to_numpy())
        else:
            is_known = np.isin(content_keys(rows), trained)
        unfit |= {one.key for one in lessons} - {usable[at].key for at in np.flatnonzero(~is_known)}
        if rows.groups is not None:
            column = model.parts.schema.group
            groups |= {one.key: group for one, group in zip(usable, rows.groups, strict=True) if group}
            one_sided ^= set(rows.groups.filter(is_known).drop_nulls())
    fit = [one for one in lessons if one.withheld and one.key not in unfit]
    placed = [one for one in fit if column is None or one.key in groups]
    if left := len(fit) - len(placed):
        progress.notice(
            f"Left out {counted(left, 'withheld row')} with no {column!r}, since a run may have learned "
            "their groups. Learn the feedback again with that column, and retrain."
        )
    judges = [one for one in placed if groups.get(one.key) not in one_sided]
    if left := len(placed) - len(judges):
        progress.notice(
            f"Left out {counted(left, 'withheld row')} of groups that only one of the runs has learned."
        )
    return judges


def _keyed_rows(stored: StoredRun) -> pl.DataFrame:
    with held_out(stored) as rows:
        # The first release stored no keys.
        return rows if "key" in rows.columns else rows.clear().with_columns(key=pl.lit(0, pl.UInt64), unit=0)


def _on_ordinary_rows(
    goal: Goal, classes: tuple[str, ...], live: pl.DataFrame, candidate: pl.DataFrame
) -> Iterator[Objection]:
    """Any other model wins on the live one's mistakes, even a broken one. So see the rows both held out."""
    both = candidate.unique("key", maintain_order=True).join(
        live.select("key", live_label="label").unique("key"), on="key", maintain_order="left"
    )
    if len(both) < FEWEST_ROWS:
        message = "The feedback is mostly the live model's mistakes, and the two runs share no other rows."
        yield Objection("evidence", f"{message} Label a random sample too: `nextmove monitor --sample N`.")
        return
    truth, before, after = (
        both[name].cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int32)
        for name in ("truth", "live_label", "label")
    )

    def side(said: np.ndarray) -> Side:
        scores = (said[:, None] == np.arange(len(classes))).astype(np.float64)
        units = both["unit"].to_numpy().astype(np.int64)
        return Likeliest((1.0,) * len(classes)), Predictions(truth, scores, units, np.zeros_like(units))

    goal = replace(goal, metric=Metric.F1) if goal.metric is Metric.AVERAGE_PRECISION else goal
    gain = gain_of(goal, side(before), side(after))
    if gain and gain.high < 0 and gain.value < -tolerated_loss(goal):
        where = f"on the {len(both):,} ordinary rows that both runs held out"
        yield Objection(
            "worse", f"It is worse {where}: its gain in {goal.metric.words} is {gain_words(gain)}."
        )
