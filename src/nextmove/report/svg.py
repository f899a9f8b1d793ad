"""Line charts and intervals as SVG. Positions are percentages, so text keeps its size on a phone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

MARKERS = "●■▲◆▼"  # with the dashes of the style sheet, they tell lines apart without colour


@dataclass(frozen=True)
class Line:
    name: str
    points: Sequence[tuple[float, float]]
    band: Sequence[tuple[float, float, float]] = ()  # x, low and high
    has_markers: bool = True


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    scale: Callable[[float], float] = float

    def place(self, value: float) -> float:
        low, high = self.scale(self.low), self.scale(self.high)
        return round(100 * (self.scale(value) - low) / (high - low or 1), 2)


def linear_axis(title: str, values: Sequence[float], as_percent: bool = False) -> Axis:
    low, high = min(values), max(values)
    if high - low < 1e-9:
        low, high = (low - 0.01, high) if low >= 0.01 else (low, high + 0.01)
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * times for times in (1, 2, 5, 10) if (high - low) / (power * times) <= 5.001)
    ticks = [at * step for at in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
    decimals = max(-math.floor(math.log10(step) + 1e-9) - 2 * as_percent, 0)
    names = [f"{tick:z.{decimals}{'%' if as_percent else 'f'}}" for tick in ticks]
    return Axis(title, ticks[0], ticks[-1], list(zip(ticks, names, strict=True)))


def rows_axis(sizes: Sequence[float]) -> Axis:
    low, high = min(sizes) / 1.15, max(sizes) * 1.15
    for leads in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [tick for power in range(10) for lead in leads if low <= (tick := lead * 10**power) <= high]
        if len(ticks) <= 6:
            break
    return Axis("training rows", low, high, [(tick, _short(tick)) for tick in ticks], math.log)


def _short(count: int) -> str:
    return next(
        (f"{count // size}{unit}" for size, unit in ((10**6, "M"), (1000, "k")) if count >= size), str(count)
    )


def chart(across: Axis, up: Axis, lines: Sequence[Line], extra: str = "") -> Markup:
    def spot(x: float, y: float) -> tuple[float, float]:
        return across.place(x), round(100 - up.place(y), 2)

    def path(points: Sequence[tuple[float, float]]) -> str:
        return " ".join("{},{}".format(*spot(*point)) for point in points)

    grid, shapes, marks, key = [], [], [], []
    for tick, text in up.ticks:
        y = spot(across.low, tick)[1]
        grid.append(f'<line x2="100%" y1="{y}%" y2="{y}%"/><text class="y" x="-7" y="{y}%">{text}</text>')
    grid += [f'<text x="{across.place(tick)}%" y="100%" dy="18">{text}</text>' for tick, text in across.ticks]
    for at, line in enumerate(lines):
        style, marker = f"s{at % len(MARKERS)}", MARKERS[at % len(MARKERS)] * line.has_markers
        outline = [(x, low) for x, low, _ in line.band] + [(x, high) for x, _, high in line.band[::-1]]
        shapes.append(f'<polygon class="{style}" points="{path(outline)}"/>' * bool(outline))
        shapes.append(f'<polyline class="{style}" points="{path(line.points)}"/>')
        for x, y in (spot(*point) for point in line.points if marker):
            marks.append(f'<text class="mark {style}" x="{x}%" y="{y}%">{marker}</text>')
        sample = f'<polyline class="{style}" points="0,7 30,7"/>'
        sample += f'<text class="mark {style}" x="15" y="7">{marker}</text>'
        key.append(Markup('<li><svg aria-hidden="true">{}</svg>{}</li>').format(Markup(sample), line.name))
    stretched = f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{"".join(shapes)}</svg>'
    return Markup(
        '<div class="axis">{up}</div><svg class="chart" role="img" aria-label="{up} by {across}">{body}</svg>'
        '<div class="axis across">{across}</div><ul class="key">{key}</ul>'
    ).format(
        up=up.title,
        across=across.title,
        body=Markup("".join([*grid, stretched, *marks])) + extra,
        key=Markup().join(key if len(key) > 1 else ()),
    )


def interval(axis: Axis, value: float, low: float, high: float, is_solid: bool) -> Markup:
    zero, middle, start, end = map(axis.place, (0, value, low, high))
    return Markup(
        f'<svg class="interval{" solid" * is_solid}" aria-hidden="true">'
        f'<line class="zero" x1="{zero}%" x2="{zero}%" y2="100%"/>'
        f'<line x1="{start}%" x2="{end}%" y1="50%" y2="50%"/><circle cx="{middle}%" cy="50%" r="5"/></svg>'
    )


def ruler(axis: Axis) -> Markup:
    ticks = [(tick, text) for tick, text in axis.ticks if tick in (axis.low, axis.high)]
    ticks += [(0, "0")] * (20 <= axis.place(0) <= 80)
    texts = "".join(f'<text x="{axis.place(tick)}%" y="12">{text}</text>' for tick, text in ticks)
    return Markup(f'<svg class="ruler" aria-hidden="true">{texts}</svg>')
