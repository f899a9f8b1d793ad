"""The command line. Each command parses, calls the loop and prints; it imports the loop only when run."""

import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

import typer

from nextmove.base import memory, progress
from nextmove.base.errors import InputError
from nextmove.cli.display import Terminal, complain, last_words

INTERRUPTED = 130
LESS_MEMORY = "Give fewer rows, columns or classes, lower --jobs, or use a larger machine."
UNWATCHED = ("serve", "filter")  # they limit each input, and promise their callers other exit statuses

app = typer.Typer(
    help="Train a classifier on mail, text, a table or images, and learn what to do next. Try: nextmove demo",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# In the order of the loop. Each is a function of that name in a module of that name.
COMMANDS = (
    *("demo", "run", "audit", "report", "review", "threshold"),
    *("try_", "apply", "improve", "pick", "augment", "synthesize", "fetch", "runs", "compare"),
    *("predict", "evaluate", "export", "promote", "rollback"),
    *("serve", "filter", "monitor", "learn", "retrain"),
)
for name in COMMANDS:
    app.command(name.rstrip("_"))(getattr(import_module(f"nextmove.cli.{name}"), name))


def _show_version(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:  # which is the shell asking for completions
        from importlib.metadata import version

        print(f"nextmove {version('nextmove')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    _version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version and exit."
    ),
) -> None:
    owns_process = context.obj
    if owns_process and context.invoked_subcommand not in UNWATCHED:
        memory.watch(_out_of_memory)


def _out_of_memory(memory_words: str) -> NoReturn:
    # Other threads go on taking memory, so there is no time to unwind them.
    last_words(f"This takes more memory than {memory_words}. {LESS_MEMORY}")
    os._exit(2)


def invoke(arguments: list[str] | None = None, *, owns_process: bool = False) -> None:
    """Run one command line. Always ends in SystemExit."""
    try:
        with progress.showing(Terminal()):
            app(arguments, prog_name="nextmove", obj=owns_process)
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except MemoryError:
        complain(f"Out of memory. {LESS_MEMORY}")
        sys.exit(2)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        complain(f"{error.strerror or error}{place}. Check the path, its permissions and the free space.")
        sys.exit(2)


def main() -> None:
    # Our threads do the work; OpenBLAS's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading Numba makes a great many objects that all stay alive, so frequent collections find nothing.
    gc.set_threshold(200_000, 50, 50)
    for stream in (one for one in (sys.stdout, sys.stderr) if one):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        invoke(owns_process=True)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            # Drafts are cleared away by now, and a kernel cannot be stopped, so do not wait for the threads.
            complain("Interrupted.")
            os._exit(INTERRUPTED)
        raise
    finally:
        gc.freeze()
