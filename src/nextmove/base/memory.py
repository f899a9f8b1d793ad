"""How much memory there is, and a watch on how much of it this process has taken."""

import math
import os
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NoReturn

from nextmove.base.errors import InputError

SETTING = "NEXTMOVE_MEMORY_GB"
GB = 1 << 30
FULL = 0.94  # of the memory; the rest is for the program's own code, and for what comes between two looks
LAST_BYTES = 4 << 20  # under a ulimit, where allocators may hold nearly all of it and do well, then hang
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
    """The least of the machine's memory and the caps of its container, service or shell."""
    if not hasattr(os, "sysconf"):
        return math.inf
    caps = [file.read_text().strip() for file in _cap_files() if os.access(file, os.R_OK)]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *_mapping_caps(), *(int(cap) for cap in caps if cap.isdecimal())])


def _mapping_caps() -> list[float]:
    """Of `ulimit -v` and `ulimit -d`, which count what is mapped, in use or not."""
    import resource  # not on Windows

    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [math.inf if cap == resource.RLIM_INFINITY else cap for cap in caps]


def _cap_files(groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")) -> list[Path]:
    """Of this process's control group and those above it, in either version."""
    files = []
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controller, path = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            group = Path(path.lstrip("/"))
            files += [root / controller / folder / name for folder in (group, *group.parents)]
    return files


def watch(on_full: Callable[[str], NoReturn]) -> None:
    """Call `on_full` from a thread of its own, just before Linux would kill or starve the process."""
    most = FULL * memory_bytes()

    def look() -> None:
        caps = _mapping_caps()
        while True:
            taken, *mapped = _taken_bytes()
            spare, cap = min((cap - LAST_BYTES - size, cap) for cap, size in zip(caps, mapped, strict=True))
            room = most - taken if taken < most else most - _needed_bytes()
            if spare <= 0:
                on_full(f"the {cap / GB:,.1f} GB that ulimit allows")
            elif room <= 0:
                on_full(memory_words())
            time.sleep(max(min(room, spare) / FASTEST_GROWTH, SHORTEST_SLEEP))

    if EVERY_PAGE.exists():
        threading.Thread(target=look, daemon=True).start()


def _taken_bytes() -> list[int]:
    """In use, not counting the pages of files, which the system can drop; then as each ulimit counts."""
    mapped, resident, of_files, _, _, writable, _ = map(int, PAGES.read_bytes().split())
    return [pages * os.sysconf("SC_PAGE_SIZE") for pages in (resident - of_files, mapped, writable)]


def _needed_bytes() -> int:
    """In use, less what polars has freed and the system has yet to take back. It is slower to find out."""
    kilobytes = dict(line.split()[:2] for line in EVERY_PAGE.read_bytes().splitlines())
    return (int(kilobytes[b"Anonymous:"]) - int(kilobytes[b"LazyFree:"])) << 10
