"""Commands under a cap of 1 GB that Linux enforces: that of `ulimit -d`.

    python benchmarks/capped.py [limits] [training] [scoring]

CAPPED may hold other words that cap a command, such as those for a control group:
"systemd-run --user --scope -q -p MemoryMax=1G -p MemorySwapMax=0".
"""

import gzip
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from growth import FLAT_ROWS, SINKS, write_table
from made import table, texts
from sets import print_header, print_row
from timing import NEXTMOVE, apart, measured

CAPPED = shlex.split(os.environ.get("CAPPED", f"prlimit --data={1 << 30}"))
MB = 1 << 20
SIZES = (50_000, 100_000, 200_000, 300_000, 500_000, 1_000_000)
NAMES = [f"c{at}" for at in range(50_000)]
PAST_LIMITS = {
    "600 MB of CSV": ("rows.csv", lambda: b"text,label\n" + b"a,b\n" * (150 * MB)),
    "50,001 columns": (
        "wide.csv",
        lambda: ",".join(["label", *NAMES]).encode() + (b"\na" + b",1" * len(NAMES)) * 2,
    ),
    "5,001 classes": (
        "classes.csv",
        lambda: ("x,label\n" + "".join(f"1,c{at}\n" for at in range(5001)) * 4).encode(),
    ),
    "A cell of 65 MB": ("cell.csv", lambda: b"text,label\n" + b"a" * (65 * MB) + b",b\n"),
    "A gzip file of 4 GB": (
        "bomb.csv.gz",
        lambda: gzip.compress(b"text,label\n") + gzip.compress(b"a,b\n" * (MB // 4)) * 4096,
    ),
}


def outcome(*words: object) -> str:
    start = time.perf_counter()
    done = subprocess.run([*CAPPED, *NEXTMOVE, *map(str, words)], capture_output=True, text=True)
    verdict = {0: "done", 2: "refused"}.get(done.returncode, "**killed**")
    return f"{verdict}, {time.perf_counter() - start:.1f} s"


def limits(scratch: Path) -> None:
    print_header("Past a limit", "`run`")
    for title, (name, content) in PAST_LIMITS.items():
        (path := scratch / name).write_bytes(content())
        print_row(title, outcome("run", path, "-w", scratch / "none"))
        path.unlink()


def training(scratch: Path) -> None:
    print_header("`run` on", *(f"{size:,} rows" for size in SIZES))
    for title, make in {"30 columns": table, "Short texts": texts}.items():
        rows, outcomes = make(max(SIZES)), []
        for size in SIZES:
            rows.head(size).write_csv(path := scratch / "rows.csv")
            outcomes.append(outcome("run", path, "-w", scratch / f"{title}-{size}"))
        print_row(title, *outcomes)


def scoring(scratch: Path) -> None:
    print_header("Format", "File MB", "`predict`", "`monitor`")
    workspace = ("-w", scratch / "first")
    write_table(5_000, 1, first := scratch / "first.csv")
    measured(*NEXTMOVE, "run", first, "--ignore", "note", *workspace)
    for ending in SINKS:
        apart(write_table, FLAT_ROWS, 32, path := scratch / f"large.{ending}")
        commands = ("predict", path, "-o", scratch / "out.csv"), ("monitor", path)
        print_row(ending, f"{path.stat().st_size // MB:,}", *(outcome(*one, *workspace) for one in commands))
        path.unlink()


if __name__ == "__main__":
    for part in (limits, training, scoring):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
