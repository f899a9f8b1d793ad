"""The manual and the command line name the same commands and flags."""

import re

import pytest
from manual_pages import PAGES, blocks, prose, text_of
from typer.main import get_command

from nextmove.cli import app

PROGRAM = get_command(app)
FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
COMMAND_LINE = re.compile(r"(?:^|[$|&] |run )nextmove ([a-z]+)([^|&;#\n]*)", re.MULTILINE)
OF_OTHER_PROGRAMS = ("benchmarks", "cluster", "mlflow")  # these pages name their flags too
PAGE, INDEX = text_of("docs/commands.md").split("| Command | Flags |")


def flags_of(command):
    """Each as the set of its spellings."""
    spellings = ({*param.opts, *param.secondary_opts} for param in command.params)
    return [flags for own in spellings if (flags := set(filter(FLAG.fullmatch, own)))]


EVERY_FLAG = [flag for command in (PROGRAM, *PROGRAM.commands.values()) for flag in flags_of(command)]


def test_the_first_table_has_every_command():
    table = PAGE.split("| Command | Does |")[1].split("\n\n")[0]
    cells = " ".join(re.findall(r"^\| (.*?) \| ", table, re.MULTILINE))
    assert set(re.findall(r"`([a-z]+)", cells)) == set(PROGRAM.commands)


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_the_index_lists_exactly_the_flags_of_each_command(name):
    listed = {"-w", *["--json"] * (name not in ("fetch", "filter"))}
    for row in re.findall(rf"^\| \[?`{name}`.* \| (.*) \|$", INDEX, re.MULTILINE):
        listed |= set(row.strip("`").split())
    assert listed == {min(flag, key=len) for flag in flags_of(PROGRAM.commands[name])}


def test_every_flag_is_explained_outside_the_index():
    explained = set(FLAG.findall("\n".join(map(text_of, PAGES)).replace(INDEX, "")))
    assert [flag for flag in EVERY_FLAG if not flag & explained] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem not in OF_OTHER_PROGRAMS], ids=lambda page: page.name
)
def test_every_flag_that_a_page_names_exists(page):
    assert set(re.findall(r"`(--[a-z-]+)", prose(page))) <= set().union(["--help"], *EVERY_FLAG)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_line_in_the_manual_exists(page):
    code = [*re.findall(r"`([^`]+)`", prose(page)), *blocks(page, "sh"), *blocks(page, "console")]
    for name, rest in COMMAND_LINE.findall("\n".join(code)):
        assert name in PROGRAM.commands
        assert set(FLAG.findall(rest)) <= set().union(*flags_of(PROGRAM.commands[name])), f"{name}{rest}"
