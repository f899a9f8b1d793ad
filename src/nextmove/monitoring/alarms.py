"""What differs between new rows and a model's reference, worst first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nextmove.base.phrases import counted, percent
from nextmove.model.parts import Parts
from nextmove.model.reference import Gauge, Reading
from nextmove.monitoring.gauges import HAIR_AT_ZERO
from nextmove.monitoring.marks import Marks
from nextmove.monitoring.naming import Examples
from nextmove.monitoring.shifts import LOOKS, Shift, Sieve
from nextmove.monitoring.summary import SCORE_MARKS, Summary, above_marks, reference_of

# Held-out scores come from models that saw fewer rows, so even undrifted rows score a little differently.
SMALLEST_SCORE_SHIFT = 0.3
SMALLEST_LOSS = 0.1  # Cohen's h: from 1% of mistakes to 2.2%, or from 20% to 24%
OTHER_ASPECTS = 5  # unreadable rows, scores, labels, and the mistakes on two classes
FIRST = ("schema", "performance")

# For each reading: the alarm's kind, whether only a rise counts, and what the counted rows have.
_READINGS = {
    Reading.NUMBER: ("feature", False, "{column} {bound}"),
    Reading.LENGTH: ("feature", False, "more than {whole:,} characters in {column}"),
    Reading.BRIGHTNESS: ("feature", False, "a brightness above {mark:.0%} in {column}"),
    Reading.CONTRAST: ("feature", False, "a contrast above {mark:.0%} in {column}"),
    Reading.PIXELS: ("feature", False, "more than {whole:,} pixels in {column}"),
    Reading.CATEGORY: ("feature", False, "{column} = {value}"),
    Reading.WORDS: ("feature", False, "{word}"),
    Reading.NEW_WORDS: ("new_words", True, "over {mark:.0%} of words that the model does not know{such}"),
    Reading.NEW_CATEGORY: (
        "new_category",
        True,
        "a value of {column} that training hardly or never saw{such}",
    ),
    Reading.MISSING: ("missing", False, "no value in {column}"),
}


@dataclass(frozen=True)
class Alarm:
    kind: str
    column: str | None
    message: str
    # The share of rows that moved; for a column, times how far that moves a row's probability.
    effect: float
    before: float
    after: float


def find_alarms(
    parts: Parts,
    summary: Summary,
    marks: Marks | None = None,
    examples: Examples | None = None,
    looks: int = LOOKS,
) -> list[Alarm]:
    """`marks` are of the rows whose truth is known."""
    reference = reference_of(parts)
    sieve = Sieve(len(reference.gauges) + OTHER_ASPECTS, looks, reference.clumping)
    schema = list(_of_schema(parts, summary, sieve))
    lacking = {alarm.column for alarm in schema if alarm.column}
    alarms = [
        *schema,
        *(_of_mistakes(parts, marks, sieve) if marks else ()),
        *_of_verdicts(parts, summary, sieve),
        *(alarm for alarm in _of_gauges(parts, summary, sieve, examples) if alarm.column not in lacking),
    ]
    return sorted(alarms, key=lambda alarm: (alarm.kind not in FIRST, -alarm.effect))


def _alarm(kind: str, column: str | None, what: str, shift: Shift, sway: float = 1.0) -> Alarm:
    message = f"{percent(shift.after)} of {what}, against {percent(shift.before)} in training"
    return Alarm(kind, column, message, shift.size * sway, shift.before, shift.after)


def _of_schema(parts: Parts, summary: Summary, sieve: Sieve) -> Iterator[Alarm]:
    """Training had every column, so chance cannot explain a lacking one."""
    reference, seen = reference_of(parts), summary.rows + summary.unreadable
    for column, count in summary.lacking.items():
        share = count / max(seen, count)
        if share >= 0.01:
            sway = max((gauge.sway for gauge in reference.gauges if gauge.column == column), default=0.0)
            message = f"{counted(count, 'row')} came without the column {column!r}"
            yield Alarm("schema", column, message, share * sway, 0.0, share)
    shift = sieve.largest((0, len(reference.scores)), (summary.unreadable, seen), only_up=True)
    if summary.unreadable and not summary.rows:
        shift = Shift(0, 0.0, 1.0)
    if shift:
        yield _alarm("schema", None, "rows could not be read", shift)


def _of_gauges(parts: Parts, summary: Summary, sieve: Sieve, examples: Examples | None) -> Iterator[Alarm]:
    start = 0
    for gauge in reference_of(parts).gauges:
        *hits, rows = summary.gauges[start : (start := start + gauge.size + 1)].tolist()
        kind, only_up, _ = _READINGS[gauge.reading]
        if shift := sieve.largest((gauge.hits, gauge.rows), (hits, rows), only_up=only_up):
            names = examples.named(gauge, shift.place) if examples else ""
            yield _alarm(
                kind, gauge.column, f"rows have {_held(gauge, shift.place, names)}", shift, gauge.sway
            )


def _held(gauge: Gauge, place: int, names: str) -> str:
    mark = gauge.marks[place] if gauge.marks else 0
    return _READINGS[gauge.reading][2].format(
        column=repr(gauge.column),
        mark=mark,
        bound=_bound(gauge, place) if gauge.reading is Reading.NUMBER else "",
        whole=int(mark),
        value=names or f"its value number {place + 1} by frequency",
        word=f"the word {names}" if names else "a certain common word",
        such=f" (such as {names})" if names else "",
    )


def _bound(gauge: Gauge, place: int) -> str:
    """The outer marks lie a hair beyond the training values, and are told as those values."""
    mark, span = gauge.marks[place], gauge.marks[-1] - gauge.marks[0] or 1.0
    # Years and latitudes are large beside their spread, and need more than four digits.
    digits = min(3 + math.ceil(math.log10(max(abs(mark) / span, 10))), 6)
    rounded = float(f"{mark:.{digits}g}") if abs(mark) > HAIR_AT_ZERO else 0.0
    return f"{'of at least' if gauge.hits[place] == gauge.rows else 'above'} {rounded:.15g}"


def _of_verdicts(parts: Parts, summary: Summary, sieve: Sieve) -> Iterator[Alarm]:
    reference, classes = reference_of(parts), parts.schema.classes
    held = len(reference.scores)
    before = (above_marks(reference.scores), held)
    if shift := sieve.largest(before, (summary.scores, summary.rows), smallest=SMALLEST_SCORE_SHIFT):
        of = repr(classes[1]) if len(classes) == 2 else "their likeliest class"
        yield _alarm(
            "score", None, f"rows have a probability above {SCORE_MARKS[shift.place]} of {of}", shift
        )
    said = np.bincount(reference.labels(parts.decision), minlength=len(classes))
    shown = np.arange(len(classes)) if parts.goal.positive is None else np.array([parts.goal.positive])
    if shift := sieve.largest((said[shown], held), (summary.said[shown], summary.rows)):
        yield _alarm("class_share", None, f"rows were labelled {classes[shown[shift.place]]!r}", shift)


def _of_mistakes(parts: Parts, marks: Marks, sieve: Sieve) -> Iterator[Alarm]:
    """Of two classes each by itself, so that neither hides the other."""
    reference, classes = reference_of(parts), parts.schema.classes
    sides = (Marks.of(reference.truth, reference.labels(parts.decision), len(classes)), marks)
    for name in classes if len(classes) == 2 else [None]:
        at = [classes.index(name)] if name else slice(None)
        before, after = ((int((own.rows - own.right)[at].sum()), int(own.rows[at].sum())) for own in sides)
        if shift := sieve.largest(before, after, only_up=True, smallest=SMALLEST_LOSS):
            which = f"the {name!r} rows" if name else "the labelled rows"
            yield _alarm("performance", None, f"{which} got a wrong label", shift)
