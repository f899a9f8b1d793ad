"""The learning curves and the precision-recall trade-off, drawn in characters."""

from string import ascii_lowercase

import numpy as np

from nextmove.base.arrays import Doubles
from nextmove.base.phrases import percent
from nextmove.diagnose.comparison import Comparison
from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.tradeoff import Point, Tradeoff
from nextmove.metrics.figures import as_given, figure
from nextmove.report.layout import columns, paragraph, unbroken
from nextmove.report.promise import threshold_text

TRACK = 24  # characters, for the learning curve
PLOT_WIDTH, PLOT_HEIGHT = 61, 9
CHOSEN = "●"


def curve_lines(points: tuple[CurvePoint, ...], metric: str) -> list[str]:
    if not points:
        return []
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


def comparison_lines(comparison: Comparison | None) -> list[str]:
    if comparison is None or len(comparison.curves) < 2:
        return []
    figures = np.array([curve.figures for curve in comparison.curves], float)
    if np.isnan(figures[:, -1]).any():
        return []
    letters, low, high = ascii_lowercase[: len(figures)], np.nanmin(figures), np.nanmax(figures)
    rows = [["rows", *letters, figure(low) + figure(high).rjust(TRACK + 4 - len(figure(low)))]]
    for size, own in zip(comparison.sizes, figures.T, strict=True):
        track = [" "] * (TRACK + 4)
        for letter, value in zip(letters, own, strict=True):
            if not np.isnan(value):
                at = round((value - low) / (high - low or 1) * (len(track) - 1))
                track[at] = letter if track[at] == " " else "*"
        rows.append(
            [f"{size:,}", *("" if np.isnan(value) else figure(value) for value in own), "".join(track)]
        )
    key = ", ".join(
        unbroken(f"{letter} {one.learner}") for letter, one in zip(letters, comparison.curves, strict=True)
    )
    return [
        *paragraph(f"Learners alone: {comparison.metric.words} by training size ({key})"),
        *columns(rows, ">" * (len(letters) + 1) + "<"),
        *paragraph(_data_or_learner(comparison, comparison.metric.sign * figures), "  "),
    ]


def _data_or_learner(comparison: Comparison, merits: Doubles) -> str:
    runner_up, best = np.argsort(merits[:, -1], kind="stable")[-2:]
    names = [curve.learner for curve in comparison.curves]
    lead = f"{names[best]} leads {names[runner_up]} by {figure(merits[best, -1] - merits[runner_up, -1])}"
    behind = np.flatnonzero(~(merits[best] >= merits[runner_up, -1]))
    enough = comparison.sizes[behind[-1] + 1 if len(behind) else 0]
    if enough == comparison.sizes[-1]:
        return f"{lead}, less than its last step of rows gained: data matters more."
    return f"{lead}, and needs only {percent(enough / comparison.sizes[-1])} of the rows to match it."


def tradeoff_lines(tradeoff: Tradeoff, prevalence: float | None) -> list[str]:
    letters = iter("abcdefg")
    marks = [(CHOSEN if point.chosen else next(letters), point) for point in tradeoff.marks]
    restated = [f"at {as_given(prevalence)}"] if prevalence else []
    rows = [["", "threshold", "flagged", "precision", *restated, "recall", "false alarms", "F1"]]
    for sign, point in marks:
        precisions = [point.precision, point.restated_precision][: 1 + len(restated)]
        rates = [figure(point.recall), percent(point.false_positive_rate), figure(point.f1)]
        rows.append(
            [sign, threshold_text(point.threshold), percent(point.flagged), *map(figure, precisions), *rates]
        )
    flagged = f"flagged at {as_given(prevalence)}; " if prevalence else ""
    title = f"Trade-off ({CHOSEN} chosen; {flagged}false alarms among the other class)"
    return [title, *columns(rows, "<" + ">" * (len(rows[0]) - 1)), "", *_precision_recall(tradeoff, marks)]


def _precision_recall(tradeoff: Tradeoff, marks: list[tuple[str, Point]]) -> list[str]:
    grid = np.full((PLOT_HEIGHT, PLOT_WIDTH), " ")

    def put(sign: str, recall: float, precision: float) -> None:
        grid[round((1 - precision) * (PLOT_HEIGHT - 1)), round(recall * (PLOT_WIDTH - 1))] = sign

    recalls = [point.recall for point in tradeoff.curve]
    for recall in np.linspace(0, 1, PLOT_WIDTH):
        put("·", recall, tradeoff.curve[np.searchsorted(recalls, recall - 1e-9)].precision or 0.0)
    for sign, point in sorted(marks, key=lambda mark: mark[1].chosen):
        if point.precision is not None:
            put(sign, point.recall, point.precision)
    scale = {0: "1 ┤", PLOT_HEIGHT // 2: "precision 0.5 ┤", PLOT_HEIGHT - 1: "0 ┤"}
    lines = [(scale.get(at, "│").rjust(17) + "".join(row)).rstrip() for at, row in enumerate(grid)]
    return [*lines, " " * 17 + "0" + "recall 0.5".center(PLOT_WIDTH - 2) + "1"]
