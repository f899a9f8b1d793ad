"""The learning curve and the precision-recall trade-off, drawn in characters."""

import numpy as np

from nextmove.base.phrases import percent
from nextmove.diagnose.curve import CurvePoint
from nextmove.diagnose.tradeoff import Point, Tradeoff
from nextmove.report.figures import as_given, figure
from nextmove.report.layout import columns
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
