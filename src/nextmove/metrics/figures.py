"""Figures in words."""

from dataclasses import astuple

from nextmove.base.phrases import percent
from nextmove.metrics.estimate import Estimate, Gain


def figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return figure(None)
    return f"{figure(estimate.value)} ({figure(estimate.low)}–{figure(estimate.high)})"


def share_words(share: Estimate) -> str:
    if share.value is None or share.low is None or share.high is None:
        return "an unknown share"
    return f"{percent(share.value)} ({percent(share.low)}–{percent(share.high)})"


def gain_words(gain: Gain) -> str:
    value, low, high = astuple(gain)
    decimals = 3 if max(abs(low), abs(high)) >= 0.005 else 4
    return f"{value:z.{decimals}f} ({low:z.{decimals}f} to {high:z.{decimals}f})"


def as_given(share: float) -> str:
    """A share that the user typed, with all its digits."""
    return f"{100 * share:.10g}%"
