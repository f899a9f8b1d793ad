"""How much memory there is, and a watch on how much of it this process has taken."""

import math
import os
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from nextmove.base.errors import InputError

SETTING = "NEXTMOVE_MEMORY_GB"
GB = 1 << 30
FULL = 0.94  # of the memory; the rest is for the program's own code, and for what comes between two looks
FASTEST_GROWTH, SHORTEST_SLEEP = 20 * GB, 0.002  # a second; seconds
PAGES, EVERY_PAGE = Path("/proc/self/statm"), Path("/proc/self/smaps_rollup")


def memory_bytes() -> float:
    stated = os.environ.get(SETTING)
    if not stated:
        return _machine_bytes()
    if not stated.replace(".", "", 1).isdecimal() or not float(stated):
        raise InputError(f"{SETTING} is {stated!r}. Give a number of gigabytes, such as 16, or unset it.")
    return float(stated) * GB


def memory_words() -> str:
    if stated := os.environ.get(SETTING):
        return f"the {stated} GB that {SETTING} allows"
    return f"the {_machine_bytes() / GB:,.1f} GB that there are"


@cache
def _machine_bytes() -> float:
    """The least of the machine's memory and the caps of its container or service."""
    if not hasattr(os, "sysconf"):
        return math.inf
    caps = [file.read_text().strip() for file in _cap_files() if os.access(file, os.R_OK)]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(cap) for cap in caps if cap.isdecimal())])


def _cap_files(groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")) -> list[Path]:
    """Of this process's control group and those above it, in either version."""
    files = []
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controller, path = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            group = Path(path.lstrip("/"))
            files += [root / controller / folder / name for folder in (group, *group.parents)]
    return files


def watch(on_full: Callable[[str], object]) -> None:
    """Call `on_full` from a thread of its own, just before Linux would kill the process without a word."""
    most = FULL * memory_bytes()

    def look() -> None:
        while (room := most - _taken_bytes()) > 0 or (room := most - _needed_bytes()) > 0:
            time.sleep(max(room / FASTEST_GROWTH, SHORTEST_SLEEP))
        on_full(memory_words())

    if EVERY_PAGE.exists():
        threading.Thread(target=look, daemon=True).start()


def _taken_bytes() -> int:
    """Not counting the pages of files, which the system can drop."""
    _, resident, of_files, *_ = map(int, PAGES.read_bytes().split())
    return (resident - of_files) * os.sysconf("SC_PAGE_SIZE")


def _needed_bytes() -> int:
    """Nor those that polars has freed and the system has yet to take back. It is slower to find out."""
    kilobytes = dict(line.split()[:2] for line in EVERY_PAGE.read_bytes().splitlines())
    return (int(kilobytes[b"Anonymous:"]) - int(kilobytes[b"LazyFree:"])) << 10
