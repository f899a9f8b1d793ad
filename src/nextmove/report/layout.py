"""Plain text for a terminal 80 columns wide. It reads the same in a log, a pipe or a notebook."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

WIDTH = 80
LONGEST_NAME = 32
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_HELD_SPACE = "\N{NO-BREAK SPACE}"


def harmless(text: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot drive the terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def name(text: str, longest: int = LONGEST_NAME) -> str:
    text = harmless(text)
    return text if cell_len(text) <= longest else set_cell_size(text, longest - 1) + "…"


def tail(text: str, longest: int) -> str:
    """Of a path, the end tells most."""
    return text if len(text) <= longest else "…" + text[1 - longest :]


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def unbroken(text: str) -> str:
    """Keep `paragraph` from breaking a line inside `text`."""
    return text.replace(" ", _HELD_SPACE)


def paragraph(text: str, lead: str = "", width: int = WIDTH) -> list[str]:
    """Wrapped by the cells that characters take, which is two each in Chinese."""
    room = width - len(lead)
    lines: list[str] = []
    for gap, word in re.findall("( *)([^ ]+)", harmless(text)):
        if lines and cell_len(lines[-1] + gap + word) <= room:
            lines[-1] += gap + word
        else:
            # A flag must stay whole, to be pasted.
            lines += [word] if word.startswith(("--", "[", "nextmove")) else chop_cells(word, room)
    return [
        (" " * len(lead) if at else lead) + line.replace(_HELD_SPACE, " ") for at, line in enumerate(lines)
    ]


def clipped(lines: list[str], most: int, width: int = WIDTH) -> list[str]:
    """At most so many lines, none of which a terminal would break."""
    kept = [name(line, width) for line in lines[:most]]
    if len(lines) > most > 0:
        kept[-1] = name(f"{lines[most - 1]} {lines[most].lstrip()}", width - 1).removesuffix("…") + "…"
    return kept


def columns(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """An indented table. `align` has "<" or ">" for each column."""
    widths = [max(cell_len(row[at]) for row in rows) for at in range(len(align))]

    def padded(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "<" else gap + cell

    return [("  " + "  ".join(map(padded, row, widths, align))).rstrip() for row in rows]


def sections(*parts: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)
