"""What `monitor` found, as text and as plain values."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from nextmove.base.phrases import counted
from nextmove.metrics.figures import figure, with_interval
from nextmove.monitoring.checkup import Checkup, Window
from nextmove.monitoring.estimation import ASSUMPTIONS
from nextmove.monitoring.shifts import FALSE_ALARMS
from nextmove.report.layout import capital, columns, harmless, paragraph, sections

MOST_ALARMS = 10
FEW_ROWS = 100


def checkup_fields(checkup: Checkup) -> dict[str, Any]:
    fields = asdict(checkup)
    return {**fields.pop("now"), **fields, "assumptions": ASSUMPTIONS}


def checkup_text(checkup: Checkup, page: Path | None, sample: Path | None) -> str:
    now = checkup.now
    alarms = [
        line
        for alarm in now.alarms[:MOST_ALARMS]
        for line in paragraph(alarm.message, f"  {alarm.kind.replace('_', ' '):<14}")
    ]
    if more := len(now.alarms[MOST_ALARMS:]):
        alarms.append(f"  and {more:,} more, with less effect: see --json or the report")
    advice = []
    if sample:
        advice = paragraph(f"Fill in the labels in {sample}. Then give it to `monitor`, and to `learn`.")
    elif now.measured is None:
        advice = paragraph("To measure it, label a random sample: add --sample 200 -o FILE.")
    return sections(
        paragraph(extent(now)),
        [*paragraph(headline(checkup)), *alarms],
        [capital(checkup.metric.words), *columns(figure_rows(checkup), "<<")],
        paragraph(f"The estimate uses no labels. {ASSUMPTIONS}") if now.measured is None else [],
        [line for note in checkup.notes for line in paragraph(note)],
        advice,
        [f"Timeline: {harmless(str(page))}"] if page else [],
    )


def extent(window: Window) -> str:
    facts = [counted(window.rows, "row")]
    facts += [f"{window.unreadable:,} unreadable"] * bool(window.unreadable)
    facts += [f"{window.labelled:,} labelled"] * bool(window.labelled)
    return " · ".join([*facts, *[f"{window.first} to {window.last}"] * window.first.endswith("UTC")])


def headline(checkup: Checkup) -> str:
    if count := len(checkup.now.alarms):
        return f"{counted(count, 'alarm')}, by effect on the model"
    if checkup.now.rows < FEW_ROWS:
        return "No alarms, but so few rows can show only a very large change."
    return "No alarms: nothing differs from training both beyond chance and by enough to matter."


def promise(checkup: Checkup) -> str:
    return (
        f"Without drift, the chance of any alarm in {counted(checkup.looks, 'look')} is at most "
        f"{FALSE_ALARMS:.0%}, as long as rows are independent."
    )


def figure_rows(checkup: Checkup) -> list[list[str]]:
    now = checkup.now
    rows = [["in training, held out", figure(checkup.expected.value)]]
    rows.append(["now, estimated", with_interval(now.estimated)])
    return rows + ([["now, measured", with_interval(now.measured)]] if now.measured else [])
