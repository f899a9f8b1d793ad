import json
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.base.phrases import counted, flag
from nextmove.cli import flags
from nextmove.cli.browser import Opens, open_page
from nextmove.cli.display import print_json

Text = str | None


def review(
    context: Context,
    count: Annotated[int, Option("-n", metavar="N", help="How many rows to deal.")] = 100,
    group: Annotated[int | None, Option(metavar="N", help="Deal this error group's mistakes.")] = None,
    suspects: Annotated[bool, Option("--suspects", help="Deal the suspect labels.")] = False,
    noted: Annotated[bool, Option("--noted", help="Deal every row that has a tag or a correction.")] = False,
    category: Annotated[Text, Option(metavar="NAME", help="Deal every row that has this tag.")] = None,
    rows: Annotated[Text, Option(metavar="FILE", help="Deal the rows that `pick` wrote, to label.")] = None,
    blind: Annotated[
        bool, Option("--blind", help="Label random rows unaided, to measure human level.")
    ] = False,
    export: Annotated[
        Text,
        Option(metavar="FILE", help="Write the notes, or with --rows that file with its labels, and exit."),
    ] = None,
    port: Annotated[
        int, Option(metavar="N", show_default=False, help="On 127.0.0.1. Default: a free one.")
    ] = 0,
    opens: Opens = True,
    seed: Annotated[int, Option(metavar="N", help="Deal another random sample.")] = 0,
    data: flags.MovedData = None,
    run: flags.RunNumber = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Read mistakes in a browser: tag them, and correct labels."""
    from nextmove.loop.noted import notes
    from nextmove.review.sitting import open_desk, serve, write_table

    choice = flags.keywords(context, "export", "port", "opens")
    if export is not None:
        _refuse_others(context, {"workspace", *(("rows", "run") if rows else ("category",))}, choice)
        table = open_desk(**choice).table() if rows else notes(workspace, category=category)
        write_table(table, Path(export), [Path(rows)] if rows else [], workspace)
        progress.notice(f"Wrote {counted(len(table), 'row')} to {export}.")
        if as_json:
            print_json({"output": export, "rows": len(table)})
        return
    desk = open_desk(**choice)

    def announce(address: str) -> None:
        progress.notice(f"{desk.deck.title}. Each change is saved at once; Ctrl-C stops.")
        print(json.dumps({"url": address, "rows": len(desk.deck.cards)}) if as_json else address, flush=True)
        if opens and not as_json:
            open_page(address)

    serve(desk, port, announce)
    progress.notice(
        f"To train on the labels: nextmove review {flag('--rows', rows)} --export labelled.csv, "
        "then run with --add labelled.csv; after a retrain, learn it instead."
        if rows
        else "The next `nextmove run` uses what you noted."
    )


def _refuse_others(context: Context, used: set[str], choice: dict[str, Any]) -> None:
    for option in context.command.params:
        name = option.name or ""
        source = context.get_parameter_source(name)
        if name in choice.keys() - used and source and source.name == "COMMANDLINE":
            raise InputError(f"{option.opts[0]} has no effect on this --export. Leave it out.")
