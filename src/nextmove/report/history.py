"""A workspace's runs as text."""

from typing import Any

from nextmove.metrics.estimate import Estimate
from nextmove.metrics.figures import with_interval
from nextmove.metrics.goal import Metric
from nextmove.report.layout import columns, harmless, name, tail

LONGEST_PATH = 24


def history_text(runs: list[dict[str, Any]]) -> str:
    rows = [["run", "when (UTC)", "data", "rows", "out of fold", "what"]]
    for run in runs:
        if "error" in run:
            rows.append([str(run["run"]), "", "damaged", "", "", ""])
            continue
        metric, data = dict(run["metric"]), harmless(run["data"] or "(in memory)")
        score = f"{Metric(metric.pop('name')).words} {with_interval(Estimate(**metric))}"
        when = run["created"][:16].replace("T", " ")
        rows.append([str(run["run"]), when, tail(data, LONGEST_PATH), f"{run['rows']:,}", score, _what(run)])
    return "\n".join(columns(rows, "><<><<"))


def _what(run: dict[str, Any]) -> str:
    if not run["parent"]:
        return " + ".join(run["learners"]) or "your own"
    return name(
        f"{run['parent']} + {', '.join(run['applied'])}" if run["applied"] else f"from {run['parent']}"
    )
