"""Each `$` line of a walk-through runs, and prints the lines below it, in that order."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from manual_pages import blocks


def steps(page):
    for block in blocks(page, "console"):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            yield command, shown


def is_shown_by(line, shown):
    """Columns move with the width of their figures, so spacing does not count."""
    pattern = ".*".join(map(re.escape, "".join(shown.split()).split("…")))
    return re.fullmatch(pattern, "".join(line.split()))


def executed(command, cli):
    """In this process where no shell is needed, which saves a start-up a command."""
    if command.startswith("nextmove ") and not set(command) & set("|<>$"):
        done = cli(*shlex.split(command)[1:])
        return done.code, done.err + done.out
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    return done.returncode, done.stderr + done.stdout


@pytest.mark.parametrize("name", ["spam", "disease", "ocr"])
def test_the_commands_print_what_the_page_shows(cli, name):
    listed, status, output = list(steps(f"docs/walk-{name}.md")), 0, ""
    assert len(listed) > 5
    for command, shown in listed:
        if command == "echo $?":
            status, output = 0, str(status)
        else:
            assert status == 0, output
            status, output = executed(command, cli)
        lines = iter(output.splitlines())
        for wanted in shown:
            assert any(is_shown_by(line, wanted) for line in lines), f"$ {command}\n{output}\nlacks: {wanted}"
    assert status == 0, output
