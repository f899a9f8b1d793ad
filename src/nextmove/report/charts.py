"""The report's charts, from a result's JSON. Each is None where the result has nothing to draw."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from nextmove.metrics.goal import Metric
from nextmove.report.layout import capital
from nextmove.report.svg import Line, chart, linear_axis, rows_axis

Fields = dict[str, Any]
FEWEST_ROWS = 10  # behind a point of the calibration line


@dataclass(frozen=True)
class Figure:
    title: str
    drawing: Markup
    reading: str  # one sentence on how to read it


def learning_figures(fields: Fields) -> list[Figure]:
    return [one for one in (_growth(fields), _errors(fields), _learners(fields)) if one]


def _growth(fields: Fields) -> Figure | None:
    metric = Metric(fields["metric"]["name"])
    if len((seen := _measured(fields, "metric", "measured")).points) < 2:
        return None
    lines, reading = [seen], "While the line is still improving at its right end, more rows should help."
    if steps := fields.get("forecasts"):
        start = fields.get("expected") or fields["metric"]["value"]

        def after(gain: float) -> float:
            value: float = max(start + metric.sign * gain, 0)
            return value if metric is Metric.COST else min(value, 1)

        gains = [(fields["rows"], dict.fromkeys(("value", "low", "high"), 0))]
        gains += [(step["rows"], step["gain"]) for step in steps]
        points = [(rows, after(gain["value"])) for rows, gain in gains]
        band = [(rows, after(gain["low"]), after(gain["high"])) for rows, gain in gains]
        lines.append(Line("forecast", points, band))
        reading = "The forecast runs from today's rows to four times as many; shading is the 95% interval."
    ends = lines[0].points[0][0], lines[-1].points[-1][0]
    for name in ("target", "human_level"):
        if (level := fields.get(name)) is not None:
            lines.append(Line(name.replace("_", " "), [(rows, level) for rows in ends], has_markers=False))
    return Figure(f"{capital(metric.words)} as the data grows", _by_rows(metric.words, lines), reading)


def _errors(fields: Fields) -> Figure | None:
    if len((held := _measured(fields, "validation_error", "on new rows")).points) < 2:
        return None
    own = Line(
        "on its training rows", [(point["rows"], point["training_error"]) for point in fields["curve"]]
    )
    reading = "Lines that meet high up call for a better model; a gap that is still closing, for more rows."
    return Figure("Training and validation error", _by_rows("error", [held, own], True), reading)


def _learners(fields: Fields) -> Figure | None:
    compared = fields.get("learner_curves")
    if not compared or len(compared["curves"]) < 2 or len(compared["rows"]) < 2:
        return None
    lines = [
        Line(
            one["learner"],
            [(x, y) for x, y in zip(compared["rows"], one["values"], strict=True) if y is not None],
        )
        for one in compared["curves"]
    ]
    if not any(line.points for line in lines):
        return None
    reading = "If a step to the right gains more than changing lines, data matters more than the learner."
    return Figure("Each learner alone", _by_rows(Metric(compared["metric"]).words, lines), reading)


def _measured(fields: Fields, name: str, title: str) -> Line:
    points = [
        (point["rows"], point[name]) for point in fields.get("curve", ()) if point[name]["value"] is not None
    ]
    return Line(title, [(x, y["value"]) for x, y in points], [(x, y["low"], y["high"]) for x, y in points])


def _by_rows(title: str, lines: list[Line], as_percent: bool = False) -> Markup:
    sizes = [x for line in lines for x, _ in line.points]
    values = [y for line in lines for _, *ends in (*line.points, *line.band) for y in ends]
    return chart(rows_axis(sizes), linear_axis(title, values + [0] * as_percent, as_percent), lines)


def tradeoff_figure(fields: Fields) -> Figure | None:
    points = [(one["recall"], one["precision"] or 0) for one in fields.get("precision_recall", ())]
    if not points:
        return None
    line = Line("", [(0, points[0][1]), *points], has_markers=False)
    chosen = next(one for one in fields["tradeoff"] if one["chosen"])
    spot = Markup('<circle id="spot" r="7" cx="{:.2%}" cy="{:.2%}"/>').format(
        chosen["recall"], 1 - (1 if chosen["precision"] is None else chosen["precision"])
    )
    across = linear_axis("recall: the share of positives that are found", [0, 1])
    drawing = chart(across, linear_axis("precision: the share of flags that are right", [0, 1]), [line], spot)
    reading = "The ring is the threshold: lower it, and it moves right to find more, with more false alarms."
    return Figure("Precision against recall", drawing, reading)


def calibration_figure(fields: Fields) -> Figure | None:
    bins = [one for one in fields.get("calibration", {}).get("bins", ()) if one["rows"] >= FEWEST_ROWS]
    if len(bins) < 2:
        return None
    points = [(one["said"], one["found"]["value"]) for one in bins]
    band = [(one["said"], one["found"]["low"], one["found"]["high"]) for one in bins]
    lines = [Line("the model", points, band), Line("perfect", [(0, 0), (1, 1)], has_markers=False)]
    drawing = chart(
        linear_axis("probability given", [0, 1]), linear_axis("share that came true", [0, 1]), lines
    )
    reading = "Where the shading covers the diagonal, a probability means what it says."
    return Figure("Calibration", drawing, reading)
