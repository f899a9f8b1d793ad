from typing import Annotated

from typer import Argument, Context, Option

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.base.phrases import counted
from nextmove.cli import flags
from nextmove.cli.display import print_json


def pick(
    context: Context,
    pool: Annotated[str, Argument(metavar="POOL", help="Unlabelled data, as for `predict`.")],
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help=".csv, .tsv, .jsonl or .parquet.")],
    count: Annotated[int, Option("--count", "-n", metavar="N", help="Rows to pick.")] = 100,
    of_class: Annotated[
        str | None, Option("--class", metavar="CLASS", help="Aim at rows of this class.")
    ] = None,
    group: Annotated[int | None, Option(metavar="N", help="Aim at this error group.")] = None,
    category: Annotated[str | None, Option(metavar="TAG", help="Aim at this category from `review`.")] = None,
    id: flags.Id = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    data: flags.MovedData = None,
    test: flags.MovedTest = None,
    add: flags.MovedAdd = None,
    run: flags.RunNumber = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Choose the unlabelled rows most worth labelling."""
    from nextmove.loop.pick import command_to_add, pick
    from nextmove.report.picked import LABEL_PLACE

    if output == "-":
        raise InputError("The picked rows are for a person to label, so they need a file. Give -o FILE.")
    table = pick(**flags.keywords(context))
    labels = table.to_series(LABEL_PLACE)
    task = f"Fill in the column {labels.name!r}"
    if labels.fill_null("").str.strip_chars().ne("").all():
        task = f"The pool had their labels, in the column {labels.name!r}"
    progress.notice(f"Wrote {counted(len(table), 'row')} to {output}. {task}.")
    command = command_to_add(output, workspace, run)
    progress.notice(f"Then{', with any other flags that the run had' * command.startswith('nextmove run')}:")
    progress.notice(f"  {command}")
    if as_json:
        print_json({"rows": len(table), "output": output, "ids": table.to_series().to_list()})
