"""Every timing, in one run. It takes up to an hour, on a quiet machine.

python benchmarks/speed.py [SECTION...]

MLSERVER may name the Python of an environment that has MLServer; see serving.py.
"""

import os
import subprocess
import sys
from pathlib import Path

MLSERVER = os.environ.get("MLSERVER")
SECTIONS = {
    "loop": ("loop.py",),
    "million": ("million.py",),
    "doors": ("doors.py",),
    "growth": ("growth.py",),
    "mail": ("spam.py", "speed"),
    "audit": ("groups.py", "speed"),
    "embedding": ("images.py", "embedding"),
    "serving": ("serving.py", "http", "mail", *(("--mlserver", MLSERVER) if MLSERVER else ())),
    "pages": ("review.py",),
}

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or SECTIONS:
        print(f"\n## {name}", flush=True)
        script, *words = SECTIONS[name]
        if subprocess.run([sys.executable, Path(__file__).with_name(script), *words]).returncode:
            failed.append(name)
    sys.exit(f"These sections failed: {', '.join(failed)}" if failed else 0)
