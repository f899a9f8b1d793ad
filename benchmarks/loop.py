"""Whole-process times of nextmove beside the by-hand scikit-learn loop. Run it on a quiet machine.

python benchmarks/loop.py [SET...]
"""

import sys
import tempfile
import timeit
from pathlib import Path
from statistics import median

from sets import open_set, print_header, print_row
from timing import BY_HAND, NEXTMOVE, measured, side_by_side

SETS = ("enron-spam", "spamassassin", "20news", "banking77", "adult", "mnist")


def compare(name: str, scratch: Path) -> None:
    data, output = open_set(name), scratch / "out.csv"
    # A new workspace each time, so that no trial is cached. The first run only warms up.
    runs = [
        measured(*NEXTMOVE, "run", data.side("train"), *data.flags(), "-w", scratch / str(at))
        for at in range(4)
    ][1:]
    ours, theirs = (
        median(seconds for seconds, _ in runs),
        measured(*BY_HAND, "run", name, scratch / "model")[0],
    )
    scoring, their_scoring = side_by_side(
        (*NEXTMOVE, "predict", data.side("test"), "-w", scratch / "0", "-o", output),
        (*BY_HAND, "predict", name, scratch / "model", output),
    )
    memory = f"{max(memory for _, memory in runs):,.0f} MB"
    print_row(
        name,
        f"{ours:.1f} s",
        f"{theirs:.1f} s",
        f"{theirs / ours:.1f}×",
        memory,
        f"{scoring:.1f} s",
        f"{their_scoring:.1f} s",
        f"{their_scoring / scoring:.1f}×",
    )


def compare_sweeps() -> None:
    import numpy as np
    from sklearn.metrics import precision_recall_curve

    from nextmove.metrics.ranking import sweep

    random = np.random.default_rng(0)
    scores = random.random(10_000_000)

    def our_curve(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        swept = sweep(truth, scores)
        return swept.hits / swept.flagged, swept.hits / swept.positives

    print_header("Positives of 10 million scores", "nextmove", "`precision_recall_curve`", "Ratio")
    for share in (0.01, 0.5):
        truth = random.random(len(scores)) < 2 * share * scores
        ours, theirs = (
            min(timeit.repeat(lambda: curve(truth, scores), number=1, repeat=3))  # noqa: B023
            for curve in (our_curve, precision_recall_curve)
        )
        print_row(f"{share:.0%}", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×")


def main(*names: str) -> None:
    print_header("Set", "`run`", "By hand", "Ratio", "Our memory", "`predict`", "By hand", "Ratio")
    for name in names or SETS:
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, Path(scratch))
    print(f"\n--help: {median(measured(*NEXTMOVE, '--help')[0] for _ in range(9)):.2f} s")
    compare_sweeps()


if __name__ == "__main__":
    main(*sys.argv[1:])
