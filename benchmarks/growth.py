"""Time and memory at ten times the input, and memory on large files. Run it on a quiet machine.

python benchmarks/growth.py [tenfold] [flat]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from made import table, texts
from sets import print_header, print_row
from timing import NEXTMOVE, apart, measured

# What grows: its smaller size, the rows at a size, and how many copies of those rows are scored.
CASES: dict[str, tuple[int, Callable[[int], pl.DataFrame], int]] = {
    "Text, rows": (20_000, texts, 5),
    "Text, classes": (20, lambda size: texts(10_000, classes=size), 10),
    "Text, many classes": (100, lambda size: texts(3_000, classes=size), 10),
    "Text, length": (10, lambda size: texts(3_000, longer=size), 10),
    "Table, rows": (15_000, table, 10),
    "Table, classes": (20, lambda size: table(1_500, classes=size), 50),
    "Table, columns": (30, lambda size: table(5_000, size), 20),
    "Table, many columns": (300, lambda size: table(1_000, size), 10),
}
SINKS = {"csv": "sink_csv", "jsonl": "sink_ndjson", "parquet": "sink_parquet"}
FLAT_ROWS, FLAT_COPIES = 100_000, (2, 20)


def write_case(name: str, size: int, training: Path, scored: Path) -> None:
    _, make, copies = CASES[name]
    rows = make(size)
    rows.write_csv(training)
    pl.concat([rows.drop("label").lazy()] * copies).sink_csv(scored)


def write_table(rows: int, copies: int, path: Path) -> None:
    """A column of noise, which the model does not read, makes the file large in any format."""
    random = np.random.default_rng(0)
    notes = pl.Series([random.bytes(300) for _ in range(rows)]).bin.encode("base64")
    frame = table(rows).with_columns(note=notes)
    getattr(pl.concat([frame.lazy()] * copies), SINKS[path.suffix[1:]])(path)


def tenfold(scratch: Path) -> None:
    print_header("What grows", "From", "Command", "Seconds", "Growth", "Peak MB", "Growth")
    training, scored = scratch / "training.csv", scratch / "scored.csv"
    for at, (name, (base, _, _)) in enumerate(CASES.items()):
        runs, predictions = [], []
        for size in (base, 10 * base):
            apart(write_case, name, size, training, scored)
            workspace = ("-w", scratch / f"{at}-{size}")
            runs.append(measured(*NEXTMOVE, "run", training, *workspace))
            predictions.append(measured(*NEXTMOVE, "predict", scored, *workspace, "-o", scratch / "out.csv"))
        for command, (small, large) in {"run": runs, "predict": predictions}.items():
            print_row(
                name,
                f"{base:,}",
                f"`{command}`",
                f"{small[0]:.1f} → {large[0]:.1f}",
                f"{large[0] / small[0]:.1f}×",
                f"{small[1]:,.0f} → {large[1]:,.0f}",
                f"{large[1] / small[1]:.1f}×",
            )


def flat(scratch: Path) -> None:
    print_header("Format", "Rows", "File MB", "`predict`, peak MB", "`monitor`, peak MB")
    workspace = ("-w", scratch / "first")
    for ending in SINKS:
        for copies in FLAT_COPIES:
            apart(write_table, FLAT_ROWS, copies, path := scratch / f"large.{ending}")
            peaks = [
                measured(*NEXTMOVE, "predict", path, *workspace, "-o", scratch / "out.csv")[1],
                measured(*NEXTMOVE, "monitor", path, *workspace)[1],
            ]
            figures = (FLAT_ROWS * copies, path.stat().st_size / 2**20, *peaks)
            print_row(ending, *(f"{figure:,.0f}" for figure in figures))
            path.unlink()


def main(*parts: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # This run warms up, and gives `flat` a quick model.
        apart(write_table, 5_000, 1, first := scratch / "first.csv")
        measured(*NEXTMOVE, "run", first, "--learner", "linear", "--ignore", "note", "-w", scratch / "first")
        for part in (tenfold, flat):
            if not parts or part.__name__ in parts:
                part(scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
