"""Figures in words."""

from nextmove.metrics.estimate import Estimate

METRIC_NAMES = {
    "f1": "F1",
    "macro_f1": "macro F1",
    "accuracy": "accuracy",
    "average_precision": "average precision",
}


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return figure(None)
    return f"{figure(estimate.value)} ({figure(estimate.low)}–{figure(estimate.high)})"
