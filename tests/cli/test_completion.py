"""The script that `--show-completion` prints, in a real bash."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")

SCRIPT = """
eval "$(nextmove --show-completion)"
COMP_WORDS=(nextmove "$@") COMP_CWORD=$#
$(complete -p nextmove | sed 's/.*-F //; s/ .*//') nextmove
echo "${COMPREPLY[@]}"
"""


def completed(*words, **more):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "--norc", "-c", SCRIPT, "bash", *words]
    return subprocess.run(command, env=environment | more, capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["re"], {"report", "review", "retrain"}),
        (["tr"], {"try"}),
        (["evaluate", "new.csv", "--min"], {"--min-recall", "--min-precision"}),
        (["run", "pat"], set()),  # so bash goes on to file names
    ],
)
def test_bash_completes_commands_and_flags(words, offered):
    assert set(completed(*words).stdout.split()) == offered


def test_completion_loads_nothing_heavy():
    lines = completed("run", "--la", PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in loaded and not loaded & {"numpy", "polars", "numba", "sklearn"}
