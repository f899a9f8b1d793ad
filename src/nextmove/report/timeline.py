"""The page of `monitor`: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.figures import with_interval
from nextmove.monitoring.checkup import Checkup
from nextmove.monitoring.estimation import ASSUMPTIONS
from nextmove.report import checkup as words
from nextmove.report.layout import capital

MOST_ASPECTS = 25
SHADES = 4


@dataclass(frozen=True)
class Chart:
    """Heights run from 0 at the top to 100."""

    title: str
    ticks: list[tuple[float, str]]
    training: float | None
    series: dict[str, list[tuple[int, float, float, float, str]]]  # window, value, low, high, in words


def timeline_page(checkup: Checkup) -> str:
    from jinja2 import Environment, StrictUndefined

    windows = checkup.timeline
    figures: dict[str, Sequence[Estimate | None]] = {
        "estimated": [one.estimated for one in windows],
        "measured": [one.measured for one in windows],
    }
    charts = [_chart(checkup.metric.words, checkup.expected.value, figures)]
    if (positive := checkup.positive) is not None:
        shares = [proportion(one.labels[positive], one.rows) for one in windows]
        charts.append(
            _chart(f"share labelled {positive!r}", checkup.expected_labels[positive], {"share": shares})
        )
    source = files("nextmove.report").joinpath("timeline.html").read_text("utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(source)
    return page.render(
        checkup=checkup, words=words, charts=charts, grid=_grid(checkup), assumptions=ASSUMPTIONS
    )


def _chart(title: str, training: float | None, series: dict[str, Sequence[Estimate | None]]) -> Chart:
    known = {
        name: [
            (at, one.value, one.low, one.high, with_interval(one))
            for at, one in enumerate(own)
            if one and one.value is not None and one.low is not None and one.high is not None
        ]
        for name, own in series.items()
    }
    values = [end for own in known.values() for point in own for end in point[2:4]]
    values += [] if training is None else [training]
    low, high = min(values, default=0.0), max(values, default=1.0)
    low = low if high - low > 0.02 else max(high - 0.02, 0.0)
    high = max(high, low + 0.02)

    def height(value: float) -> float:
        return round(100 * (high - value) / (high - low), 1)

    return Chart(
        capital(title),
        [(height(value), f"{value:.3f}") for value in (low, (low + high) / 2, high)],
        None if training is None else height(training),
        {
            name: [
                (at, height(value), height(bottom), height(top), text) for at, value, bottom, top, text in own
            ]
            for name, own in known.items()
            if own
        },
    )


def _grid(checkup: Checkup) -> list[tuple[str, dict[int, tuple[int, str]]]]:
    """For each aspect that ever raised an alarm, by window: a shade for how many rows moved, and why."""
    cells: dict[str, dict[int, tuple[int, str]]] = {}
    effects: dict[str, float] = {}
    for at, window in enumerate(checkup.timeline):
        for alarm in window.alarms:
            name = alarm.kind.replace("_", " ") + (f": {alarm.column}" if alarm.column else "")
            shade = min(int(2 * SHADES * abs(alarm.after - alarm.before)) + 1, SHADES)
            cells.setdefault(name, {}).setdefault(at, (shade, alarm.message))
            effects[name] = effects.get(name, 0.0) + alarm.effect
    return sorted(cells.items(), key=lambda entry: -effects[entry[0]])[:MOST_ASPECTS]
