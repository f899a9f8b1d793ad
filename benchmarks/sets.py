"""The benchmark sets: folders under NEXTMOVE_DATA, each with a train side, a test side and a set.json."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import polars as pl

TABLES = (
    *("adult", "bank_marketing", "diabetes_readmission", "electricity", "german_credit"),
    *("letter", "mammography", "stroke", "telco_churn", "thyroid_sick"),
)
TEXTS = ("20news", "banking77", "enron-spam", "sms", "tweeteval-emoji", "tweeteval-offensive", "waimai")


@dataclass(frozen=True)
class Set:
    name: str
    kind: str
    positive: str | None
    ignore: list[str]
    group: str | None

    def side(self, side: str) -> Path:
        return root() / self.name / (side if self.kind in ("mail", "image") else f"{side}.csv")

    def cells(self, side: str) -> pl.DataFrame:
        if self.kind == "image":
            files = sorted(self.side(side).glob("*/*"))
            return pl.DataFrame({"image": map(str, files), "label": [file.parent.name for file in files]})
        return pl.read_csv(self.side(side), infer_schema=False).drop(self.ignore)

    def keywords(self) -> dict:
        """For `nextmove.run` on its cells, in a process that shares the machine."""
        return {
            "label": "label",
            "positive": self.positive,
            "group": self.group,
            "jobs": 1,
            "workspace": None,
        }

    def flags(self) -> list[str]:
        named = [
            ("--positive", self.positive),
            ("--group", self.group),
            *(("--ignore", one) for one in self.ignore),
        ]
        return [word for pair in named if pair[1] for word in pair]


def root() -> Path:
    if "NEXTMOVE_DATA" not in os.environ:
        sys.exit("Set NEXTMOVE_DATA to the folder of benchmark sets; docs/benchmarks.md describes it.")
    return Path(os.environ["NEXTMOVE_DATA"])


def open_set(name: str) -> Set:
    """By its name, or by the path of a folder anywhere."""
    facts = json.loads((root() / name / "set.json").read_text())
    return Set(name, facts["kind"], facts["positive"], facts["ignore"], facts.get("group"))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def in_parallel(function: Callable, *arguments: Iterable) -> list:
    """One process a core, each with one thread."""
    os.environ |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(function, *arguments))
