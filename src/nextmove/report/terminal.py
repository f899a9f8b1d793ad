"""A run or an evaluation as text."""

from collections.abc import Callable

import numpy as np

from nextmove.base.choices import Choice
from nextmove.base.phrases import counted
from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.diagnosis import Diagnosis, Measurement
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.scorecard import Guess, Scorecard
from nextmove.report.figures import METRIC_NAMES, figure, with_interval
from nextmove.report.layout import WIDTH, columns, name, paragraph, sections, unbroken

NOUNS = {"table": "row", "mail": "message", "text": "text"}
MOST_CLASSES_SHOWN = 6
TRACK = 24  # characters, for the curve's plot


def diagnosis_text(result: Diagnosis) -> str:
    cards = {"validation": result.card}
    if result.test:
        cards["sealed test" if result.test_is_sealed else "test"] = result.test
    when = "later rows" if result.by_time else "random folds"
    return sections(
        _heading(result, f"validated on {when}"),
        [line for finding in result.findings for line in paragraph(finding.message, "! ")],
        _figures(result, cards),
        _mistakes(result, "validation "),
        _curve(result.curve, METRIC_NAMES[result.card.goal.metric]),
        _choices(result.choices),
    )


def measurement_text(result: Measurement) -> str:
    return sections(
        _heading(result),
        _figures(result, {"model": result.card}),
        _mistakes(result, ""),
        _choices(result.choices),
    )


def _heading(result: Measurement, *more: str) -> list[str]:
    classes, rows, positive = result.classes, result.rows, result.card.goal.positive
    if len(classes) > 3:
        mix = f"{len(classes):,} classes of {min(result.class_rows):,} to {max(result.class_rows):,} rows"
    else:
        mix = ", ".join(
            f"{name(own)} {_share(count / rows)}"
            for own, count in zip(classes, result.class_rows, strict=True)
        )
    wanted = [] if positive is None else [f"looking for: {name(classes[positive])}"]
    return paragraph(" · ".join(map(unbroken, [counted(rows, NOUNS[result.source]), mix, *wanted, *more])))


def _share(share: float) -> str:
    return (
        f"{share:.0%}"
        if 0.095 <= share <= 0.905
        else f"{share:.1%}"
        if 0.001 <= share <= 0.999
        else f"{share:.3%}"
    )


def _figures(result: Measurement, cards: dict[str, Scorecard]) -> list[str]:
    card = result.card
    picks: dict[str, Callable[[Scorecard], Estimate]] = {
        METRIC_NAMES[card.goal.metric]: lambda one: one.metric
    }
    if (positive := card.goal.positive) is not None:
        picks.setdefault("F1", lambda one: one.by_class[positive].f1)
        picks["precision"] = lambda one: one.by_class[positive].precision
        picks["recall"] = lambda one: one.by_class[positive].recall
    picks.setdefault("accuracy", lambda one: one.accuracy)
    header = ["", *(f"{title} ({one.rows:,})" for title, one in cards.items())]
    body = [[title, *(with_interval(pick(one)) for one in cards.values())] for title, pick in picks.items()]

    def guessed(guess: Guess) -> list[str]:
        figures = {METRIC_NAMES[card.goal.metric]: guess.metric, "accuracy": guess.accuracy}
        told = ", ".join(f"{title} {figure(value)}" for title, value in figures.items())
        return [f"always saying “{name(result.classes[guess.label])}”:", told]

    lines = columns([header, *body], "<" * len(header))
    lines += columns([guessed(guess) for guess in (card.majority, card.flag_all) if guess], "<<")
    if not card.beats_guessing:
        lines += paragraph("The model is not clearly better than always giving one answer.", "! ")
    return lines


def _mistakes(result: Measurement, which: str) -> list[str]:
    matrix, names = result.card.confusion, [name(own) for own in result.classes]
    mistakes = counted(int(matrix.sum() - np.trace(matrix)), "mistake")
    title = f"{mistakes} in {counted(result.card.rows, f'{which}row')}"
    if len(names) <= MOST_CLASSES_SHOWN:
        body = [
            [f"is {own}", *(f"{count:,}" for count in row)] for own, row in zip(names, matrix, strict=True)
        ]
        table = columns([["", *(f"said {own}" for own in names)], *body], "<" + ">" * len(names))
        if max(map(len, table)) <= WIDTH:
            return [title, *table]
    errors = matrix - np.diag(np.diag(matrix))
    worst = np.argsort(-errors, axis=None, kind="stable")[: min(MOST_CLASSES_SHOWN, np.count_nonzero(errors))]
    pairs = [
        [names[own], names[said], f"{errors[own, said]:,}"]
        for own, said in zip(*np.divmod(worst, len(names)), strict=True)
    ]
    table = columns([["is", "said", "rows"], *pairs], "<<>") if pairs else []
    return [f"{title}; the commonest (--json has all)" if pairs else title, *table]


def _curve(points: tuple[CurvePoint, ...], metric: str) -> list[str]:
    errors = [(point.training_error, point.validation_error.value or 0.0) for point in points]
    top = max(max(pair) for pair in errors) or 1.0
    rows = [["rows", "training ○", "validation ●", "0%" + f"{top:.1%}".rjust(TRACK - 2), metric]]
    for point, (training, validation) in zip(points, errors, strict=True):
        ring, dot = (round(error / top * (TRACK - 1)) for error in (training, validation))
        track = ["─" if min(ring, dot) < at < max(ring, dot) else " " for at in range(TRACK)]
        track[ring], track[dot] = "○", "●"
        shares = [f"{training:.1%}", f"{validation:.1%}"]
        rows.append([f"{point.rows:,}", *shares, "".join(track), figure(point.metric.value)])
    return ["Learning curve: error by training size", *columns(rows, ">>><>")]


def _choices(choices: tuple[Choice, ...]) -> list[str]:
    if not choices:
        return []
    width = max(len(choice.topic) for choice in choices)
    lines = ["Choices [and what changes them]"]
    for choice in choices:
        flag = f" {unbroken(f'[{choice.flag}]')}" if choice.flag else ""
        lines += paragraph(choice.message + flag, f"  {choice.topic:{width}}  ")
    return lines
