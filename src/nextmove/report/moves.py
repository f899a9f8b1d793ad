"""Next moves, as text and as plain values."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from nextmove.diagnose.advice import Advice, Basis
from nextmove.metrics.estimate import Gain
from nextmove.metrics.figures import gain_words
from nextmove.report.layout import columns, name, paragraph, unbroken


def move_fields(moves: Sequence[Advice]) -> list[dict[str, Any]]:
    return [asdict(move) | {"evidence": move.evidence.value} for move in moves]


def move_lines(moves: Sequence[Advice], metric: str, most: int | None = None) -> list[str]:
    """With `most`, only so many get a line of their own, and the rest are named."""
    if not moves:
        return []
    tried = [move for move in moves if move.evidence is not Basis.UNTRIED]
    shown = tried[:most]
    rows = [["", "", f"gain in {metric}", ""]]
    for place, move in enumerate(shown, 1):
        gain = gain_words(move.gain) if move.gain else "unknown"
        rows.append(
            [str(place) if move.recommended else "–", name(move.title, 34), gain, move.evidence.value]
        )
    heading, *table = columns(rows, "<<<<")
    lines = ["Next moves" + heading[10:]] if shown else ["Next moves"]
    for line, move in zip(table, shown, strict=True):
        lines.append(line)
        if move.recommended or (move.note and most is None):
            parts = [move.command, move.cost] if move.recommended else []
            lines += paragraph(" · ".join([*map(unbroken, parts), *filter(None, [move.note])]), " " * 5)
    for title, rest in (
        ("Also recommended", [move.id for move in tried[len(shown) :] if move.recommended]),
        ("No clear gain", [move.id for move in tried[len(shown) :] if not move.recommended]),
        (
            "Untried (nextmove try MOVE)",
            [unbroken(f"{move.id} ({move.cost})") for move in moves if move not in tried],
        ),
    ):
        lines += paragraph(f"{title}: {', '.join(rest)}", "  ") if rest else []
    return lines


def moves_from(fields: list[dict[str, Any]]) -> list[Advice]:
    """From `move_fields`, as a run stores them."""
    return [
        replace(Advice(**one), evidence=Basis(one["evidence"]), gain=one["gain"] and Gain(**one["gain"]))
        for one in fields
    ]
