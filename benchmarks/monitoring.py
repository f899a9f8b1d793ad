"""False alarms, what `monitor` catches, and how much the loop wins back from drift.

    python benchmarks/monitoring.py [quiet] [catches] [replay] [--evidently PYTHON]

PYTHON is that of an environment with evidently and "pandas<3". It is then run on the same batches.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sets import open_set, print_header, print_row

import nextmove
from nextmove.data.combine import concat
from nextmove.data.read import stream_inputs
from nextmove.data.slicing import part_of
from nextmove.loop.learn import learn
from nextmove.loop.monitor import monitor
from nextmove.loop.promote import promote
from nextmove.loop.retrain import retrain
from nextmove.monitoring.alarms import find_alarms
from nextmove.monitoring.marks import Marks
from nextmove.monitoring.summary import summarise

QUIET_SETS = (
    "adult",
    "bank_marketing",
    "electricity",
    "german_credit",
    "letter",
    "stroke",
    "sms",
    "enron-spam",
)
TRIALS = {100: 200, 1_000: 100, 10_000: 20, 100_000: 4}
MOST_TRAINING = 10_000
PEER_TRIALS = 10
EVIDENTLY = """
import json, sys, pandas
from evidently import DataDefinition, Dataset, Report
from evidently.presets import DataDriftPreset
def opened(path):
    frame = pandas.read_parquet(path)
    texts = DataDefinition(text_columns=["text"]) if "text" in frame else DataDefinition()
    return Dataset.from_pandas(frame, data_definition=texts)
reference, *batches = map(opened, sys.argv[1:])
found = [Report([DataDriftPreset()]).run(one, reference).dict()["metrics"][0]["value"] for one in batches]
print(json.dumps([one["share"] for one in found]))
"""


def everything(name: str) -> pl.DataFrame:
    own = open_set(name)
    return pl.concat(pl.read_csv(own.side(side), infer_schema_length=None) for side in ("train", "test"))


def halves(name: str) -> tuple[nextmove.Model, pl.DataFrame, pl.DataFrame]:
    """A model, its training rows, and other rows from the same distribution."""
    rows = everything(name).drop(open_set(name).ignore).sample(fraction=1, shuffle=True, seed=0)
    cut = min(len(rows) // 2, MOST_TRAINING)
    return trained(rows[:cut]), rows[:cut], rows[cut:]


def trained(rows: pl.DataFrame, **more) -> nextmove.Model:
    return nextmove.run(rows, label="label", jobs=1, workspace=None, **more).model


def by_evidently(python: str | None, reference: pl.DataFrame, batches: list[pl.DataFrame]) -> list[str]:
    """At its defaults: batches with a drifted column, and those that it calls drifted as a whole."""
    if not python:
        return ["not run"] * 2
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{at}.parquet" for at in range(1 + len(batches[:PEER_TRIALS]))]
        for frame, path in zip([reference, *batches], paths, strict=False):
            frame.drop("label").write_parquet(path)
        quiet = os.environ | {"DO_NOT_TRACK": "1", "OMP_NUM_THREADS": "1"}
        said = subprocess.run([python, "-c", EVIDENTLY, *paths], env=quiet, stdout=subprocess.PIPE)
    if said.returncode:
        return ["failed"] * 2
    shares = np.array(json.loads(said.stdout.splitlines()[-1]))
    return [f"{np.sum(own)} of {len(shares)}" for own in (shares > 0, shares >= 0.5)]


def quiet(python: str | None) -> None:
    """A batch that is larger than the pool is drawn with replacement. Each has its labels."""
    print_header(
        "Undrifted", *(f"{size:,} rows" for size in TRIALS), "Evidently, 100 rows: a column", "the set"
    )
    random = np.random.default_rng(0)
    for name in QUIET_SETS:
        model, training, pool = halves(name)
        scored = model.score(concat(*stream_inputs(pool, model.parts.schema)))
        truth = pool["label"].cast(pl.String).cast(pl.Enum(model.classes)).to_physical().to_numpy()
        cells = []
        for size, trials in TRIALS.items():
            alarmed = 0
            for _ in range(trials):
                rows = random.choice(len(pool), size, replace=size > len(pool))
                said = scored.predicted[rows]
                summary = summarise(model.parts, part_of(scored.data, rows), scored.probabilities[rows], said)
                marks = Marks.of(truth[rows], said, len(model.classes))
                alarmed += bool(find_alarms(model.parts, summary, marks))
            cells.append(f"{alarmed} of {trials}")
        batches = [pool.sample(100, seed=seed) for seed in range(PEER_TRIALS)]
        print_row(name, *cells, *by_evidently(python, training, batches))


def catches(python: str | None) -> None:
    """Without labels."""
    print_header("Drift", "Caught", "Evidently: a column", "the set")

    def show(what: str, model, training, batches: list[pl.DataFrame], column: str | None = None) -> None:
        found = [monitor(batch.drop("label"), model, jobs=1).alarms for batch in batches]
        caught = sum(any(column in (None, alarm.column) for alarm in alarms) for alarms in found)
        print_row(what, f"{caught} of {len(batches)}", *by_evidently(python, training, batches))

    for name, column in (("adult", "age"), ("stroke", "bmi"), ("electricity", "nswdemand")):
        model, training, pool = halves(name)
        moved = pool.with_columns(pl.col(column) + training[column].std())
        batches = [moved.sample(200, seed=seed) for seed in range(50)]
        show(f"{name}: {column} up one deviation, 200 rows", model, training, batches, column)
    mail = everything("enron-spam").sample(fraction=1, shuffle=True, seed=0)
    sources = {name: own.select("text", "label") for (name,), own in mail.group_by("source")}
    training, sources["enron1"] = sources["enron1"][:3000], sources["enron1"][3000:]
    model = trained(training)
    for name, rows in sorted(sources.items()):
        batches = [rows.sample(500, seed=seed) for seed in range(10)]
        show(f"enron1 to {name}{' (no drift)' * (name == 'enron1')}, 500 rows", model, training, batches)
    rows = everything("electricity")
    training, weeks = rows[:MOST_TRAINING], list(rows[MOST_TRAINING:].iter_slices(4 * 336))[:-1]
    spread = weeks[::3] + [week for at, week in enumerate(weeks) if at % 3]
    show("electricity: each later four weeks", trained(training, split="time"), training, spread)


def replay(_python: str | None) -> None:
    """Each batch is scored first. After an alarm a random sample is labelled, and the loop turns once."""
    print_header("Replay", "Batches", "Labels", "Promoted", "Frozen", "The loop", "No drift", "Won back")
    mail = everything("enron-spam").sample(fraction=1, shuffle=True, seed=0)
    first, *later = (own.select("text", "label") for own in mail.sort("source").partition_by("source"))
    for number, rows in enumerate(later, 2):
        stream, fresh = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        _replayed(f"enron1 to enron{number}", first, list(stream.iter_slices(500))[:5], fresh, 300)
    rows = everything("electricity")
    later_rows = rows[MOST_TRAINING:].with_row_index()
    # Alternate days: the stream, and rows of the same weeks for the model that never drifted.
    stream, fresh = (later_rows.filter(pl.col("index") // 48 % 2 == side).drop("index") for side in (0, 1))
    batches = list(stream.iter_slices(672))[:-1]
    for flags, kept in (
        ("", {}),
        (", --keep-all", {"keep_all": True}),
        (", --recent 3000", {"recent": 3000}),
    ):
        _replayed(f"electricity{flags}", rows[:MOST_TRAINING], batches, fresh, 672, **kept)


def _replayed(name, training, batches, fresh, labelled: int, **kept) -> None:
    """The first batch is left out of the figures, since nothing can know of the drift before it."""
    undrifted, right, labels, promotions = trained(fresh, metric="accuracy"), [], 0, 0
    with tempfile.TemporaryDirectory() as folder:
        place = {"workspace": Path(folder, "work")}
        frozen = live = nextmove.run(training, label="label", metric="accuracy", jobs=1, **place).model
        promote(force=True, **place)
        for batch in batches:
            right.append(
                [
                    np.mean(one.predict(batch) == batch["label"].to_numpy())
                    for one in (frozen, live, undrifted)
                ]
            )
            if monitor(batch.drop("label"), jobs=1, **place).alarms:
                labels += learn(batch.sample(labelled, seed=0), **place).new
                candidate = retrain(data=training, jobs=1, **kept, **place)
                if promote(jobs=1, **place).promoted:
                    live, promotions = candidate.model, promotions + 1
    before, after, best = np.mean(right[1:], axis=0)
    figures = (f"{accuracy:.3f}" for accuracy in (before, after, best))
    print_row(
        name, len(batches), f"{labels:,}", promotions, *figures, f"{(after - before) / (best - before):.0%}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["quiet", "catches", "replay"])
    parser.add_argument("--evidently", metavar="PYTHON")
    arguments = parser.parse_args()
    for part in arguments.parts:
        {"quiet": quiet, "catches": catches, "replay": replay}[part](arguments.evidently)
