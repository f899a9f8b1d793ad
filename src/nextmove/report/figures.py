"""Figures in words."""

from nextmove.metrics.estimate import Estimate


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return figure(None)
    return f"{figure(estimate.value)} ({figure(estimate.low)}–{figure(estimate.high)})"


def as_given(share: float) -> str:
    """A share that the user typed, with all its digits."""
    return f"{100 * share:.10g}%"
