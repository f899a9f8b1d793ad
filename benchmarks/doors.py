"""Every step of the loop, on the command line and in Python, on small and large inputs.

python benchmarks/doors.py [INPUT...]
"""

import contextlib
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import made
import polars as pl
from sets import open_set, print_header, print_row
from timing import NEXTMOVE, measured

import nextmove

Step = tuple[str, Callable[[], object] | None]  # a command line, and the same in Python


def drawn(make: Callable[[int, int], pl.DataFrame], rows: int) -> Callable[[], tuple[str, str, str]]:
    def write() -> tuple[str, str, str]:
        names = "train.csv", "new.csv", "feedback.csv"
        for seed, (name, count) in enumerate(
            zip(names, (rows, rows, max(rows // 10, 1000)), strict=True), 10
        ):
            make(count, seed).write_csv(name)
        return names

    return write


def folders(name: str) -> tuple[str, str, str]:
    return tuple(str(open_set(name).side(side)) for side in ("train", "test", "test"))


def texts(rows: int, seed: int) -> pl.DataFrame:
    return made.texts(rows, "sms", seed=seed)


def table(rows: int, seed: int) -> pl.DataFrame:
    return made.table(rows, 12, seed=seed)


INPUTS = {
    "2,000 texts": drawn(texts, 2000),
    "100,000 texts": drawn(texts, 100_000),
    "2,000 rows": drawn(table, 2000),
    "100,000 rows": drawn(table, 100_000),
    "spamassassin": lambda: folders("spamassassin"),
    "hymenoptera": lambda: folders("hymenoptera"),
}


def steps(train: str, new: str, feedback: str) -> Iterator[Step]:
    yield f"run {train}", lambda: nextmove.run(train)
    first = Path("nextmove-work/runs/1")
    held = pl.read_parquet(first / "held-out.parquet")
    held.select("truth", score=f"p_{summary(first)['positive']}").write_csv("scores.csv")
    move = next(one["id"] for one in summary(first)["moves"] if one["id"].endswith("regularisation"))
    yield "report -o report.html", None
    yield (
        "audit scores.csv --label truth --score score",
        partial(nextmove.audit, "scores.csv", label="truth", score="score"),
    )
    yield f"predict {new} -o out.csv", lambda: nextmove.predict(new, "out.csv")
    yield f"predict --explain {new} -o out.csv", lambda: nextmove.predict(new, "out.csv", explain=True)
    yield f"evaluate {new}", lambda: nextmove.evaluate(new)
    yield f"pick {new} -o picked.csv", lambda: nextmove.pick(new, 100, "picked.csv")
    yield "export model.nextmove", lambda: nextmove.export("model.nextmove")
    yield "promote --force", lambda: nextmove.promote(force=True)
    yield f"monitor {new}", lambda: nextmove.monitor(new)
    yield f"try {move}", lambda: nextmove.try_moves(move)
    yield f"apply {move}", lambda: nextmove.apply(move)
    yield "compare 1 2", lambda: nextmove.compare(1, 2)
    yield "threshold --min-recall 0.5", lambda: nextmove.threshold(min_recall=0.5)
    yield "runs", nextmove.runs
    yield f"learn {feedback}", lambda: nextmove.learn(feedback)
    yield "retrain", nextmove.retrain
    yield "promote --force", lambda: nextmove.promote(force=True)
    yield "rollback", nextmove.rollback


def summary(run: Path) -> dict:
    return json.loads((run / "run.json").read_text())


def in_python(call: Callable[[], object] | None) -> str:
    if call is None:
        return "–"
    start = time.perf_counter()
    call()
    return f"{time.perf_counter() - start:.2f}"


def timed(name: str) -> dict[str, str]:
    """By step. Of a step that comes twice, the second counts."""
    with tempfile.TemporaryDirectory() as place, contextlib.chdir(place):
        files, found = INPUTS[name](), {}
        for line, _ in steps(*files):
            found[title(line)] = f"{measured(*NEXTMOVE, *line.split())[0]:.2f}"
        shutil.rmtree("nextmove-work")
        Path("picked.csv").unlink()
        called = {title(line): in_python(call) for line, call in steps(*files)}
    return {step: f"{found[step]} / {called[step]}" for step in found}


def title(line: str) -> str:
    return line.split()[0] + " --explain" * ("--explain" in line)


def main(*names: str) -> None:
    names = names or tuple(INPUTS)
    # The first calls in a process import and load what the others find ready.
    timed("2,000 texts")
    columns = [timed(name) for name in names]
    print_header("Seconds: command / Python", *names)
    for step in columns[0]:
        print_row(f"`{step}`", *(column[step] for column in columns))


if __name__ == "__main__":
    main(*sys.argv[1:])
