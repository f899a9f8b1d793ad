"""The report as one HTML file that loads nothing. It renders a result's JSON, so any stored run has one."""

import base64
import hashlib
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from nextmove.base.phrases import counted, percent, shortened
from nextmove.metrics.estimate import Estimate, Gain
from nextmove.metrics.figures import figure, gain_words, with_interval
from nextmove.metrics.goal import Metric
from nextmove.report.advice import best_guess
from nextmove.report.charts import Fields, calibration_figure, learning_figures, tradeoff_figure
from nextmove.report.exhibits import Exhibits
from nextmove.report.layout import capital, harmless
from nextmove.report.promise import NOUNS
from nextmove.report.rows import label
from nextmove.report.svg import interval, linear_axis, ruler

MOST_BYTES = 2_500_000
MOST_CLASSES, LONGEST_SENTENCE = 10, 1000
ALARMS = ("leak", "broken_promise", "reversed_score")  # the findings that go above the verdict
SHORT_NAME = 12  # a matrix with a longer class name numbers its columns


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    rows: list[list[tuple[int, float]]]  # each count, with its shade
    others: list[int] | None  # of each row, those given a class that is not shown
    is_numbered: bool


def report_html(fields: Fields, exhibits: Exhibits, examples: bool = True) -> str:
    """Without `examples` it holds no row's id, text, values or image."""
    page = _page(fields, exhibits if examples else exhibits.fewer(0))
    # Every other part is bounded well below this.
    return page if len(page.encode(errors="replace")) < MOST_BYTES else _page(fields, exhibits.fewer(1))


def _page(fields: Fields, exhibits: Exhibits) -> str:
    script, metric = asset("report.js"), Metric(fields["metric"]["name"])
    by_f1 = sorted(
        ((name, own) for name, own in fields["by_class"].items() if own["rows"]),
        key=lambda entry: entry[1]["f1"]["value"] or 0,
    )
    page = _environment().get_template("report.html")
    return page.render(
        result=fields | {"mistakes": sum(sum(row) - row[at] for at, row in enumerate(fields["confusion"]))},
        alarms=[found for found in fields["findings"] if found["code"] in ALARMS],
        has_marks=any(row.view.has_marks for rows in (*exhibits.groups, exhibits.mistakes) for row in rows),
        guess=best_guess(metric, [(one["metric"], one["label"]) for one in fields["baselines"]]),
        exhibits=exhibits,
        metric=metric.words,
        noun=NOUNS[fields.get("source", "table")],
        learning=learning_figures(fields),
        tradeoff=tradeoff_figure(fields),
        calibration=calibration_figure(fields),
        matrix=_matrix(fields),
        weakest=by_f1[:MOST_CLASSES],
        stops=exhibits.stops and asdict(exhibits.stops),
        style=Markup(asset("theme.css") + asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **_move_scale(fields),
    )


def framed(page: str) -> str:
    """For a notebook: in a frame of its own, so that neither's styles or scripts reach the other."""
    frame = '<iframe sandbox="allow-scripts" title="nextmove report" style="{}" srcdoc="{}"></iframe>'
    return str(Markup(frame).format("width:100%;height:720px;border:0", page))


def asset(name: str) -> str:
    return files("nextmove.report").joinpath("templates", name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("nextmove.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    filters: dict[str, Callable[..., Any]] = {
        "figure": figure,
        "estimate": lambda own: with_interval(Estimate(own["value"], own["low"], own["high"])),
        "gain": lambda own: gain_words(Gain(**own)),
        "percent": percent,
        "number": "{:,}".format,
        "counted": counted,
        "name": label,
        "wrapped": lambda name: Markup("_<wbr>").join(label(name).split("_")),
        "plain": _plain,
        "sentence": _sentence,
        "capital": capital,
    }
    environment.filters.update(filters)
    return environment


def _plain(text: str) -> str:
    return harmless(shortened(text, LONGEST_SENTENCE))


def _sentence(text: str) -> Markup:
    """With its first few flags set as code, so that no line breaks inside one."""
    pieces = re.split(r"(?<!\S)(--[a-z][a-z-]+)", _plain(text), maxsplit=4)
    return Markup().join(
        Markup("<code>{}</code>").format(one) if at % 2 else one for at, one in enumerate(pieces)
    )


def _move_scale(fields: Fields) -> dict[str, Any]:
    gains = [move["gain"] for move in fields.get("moves", ()) if move["gain"]]
    axis = linear_axis("", [0, *(gain[end] for gain in gains for end in ("low", "high"))])
    return {
        "ruler": ruler(axis),
        "bar": lambda move: interval(axis, **move["gain"], is_solid=move["recommended"]),
    }


def _matrix(fields: Fields) -> Matrix:
    """Of many classes, those in the commonest confusions."""
    classes, counts = fields["classes"], fields["confusion"]
    shown = list(range(len(classes)))
    if is_cut := len(classes) > MOST_CLASSES:
        confused = [classes.index(pair[side]) for pair in fields["confused_pairs"] for side in ("is", "said")]
        shown = list(dict.fromkeys(confused + shown))[:MOST_CLASSES]
    whole = np.array([counts[own] for own in shown])
    part = whole[:, shown]
    wrong = part - np.diag(np.diag(part))
    shades = np.sqrt(wrong / max(wrong.max(), 1)).round(2)
    names = [classes[own] for own in shown]
    return Matrix(
        names,
        [list(zip(*row, strict=True)) for row in zip(part.tolist(), shades.tolist(), strict=True)],
        (whole.sum(axis=1) - part.sum(axis=1)).tolist() if is_cut else None,
        len(names) > 3 and max(map(len, names)) > SHORT_NAME,
    )
