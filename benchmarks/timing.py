"""Whole processes, timed."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

NEXTMOVE = (sys.executable, "-m", "nextmove")
BY_HAND = (sys.executable, Path(__file__).with_name("by_hand.py"))


def measured(*command: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def side_by_side(*commands: tuple, rounds: int = 3) -> list[float]:
    """The median seconds of each. They take turns, so that a change in the machine meets all alike."""
    times = [[measured(*command)[0] for command in commands] for _ in range(rounds)]
    return [median(own) for own in zip(*times, strict=True)]


def apart(write: Callable, *arguments: object) -> None:
    """In another process, since a child's peak memory is never less than its parent's was."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write, *arguments).result()
