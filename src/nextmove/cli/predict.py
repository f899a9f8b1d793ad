from typing import Annotated

from typer import Context, Option

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json

MOST_LABELS_SHOWN = 5


def predict(
    context: Context,
    data: flags.UnlabelledData,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".csv, .tsv, .jsonl or .parquet. Default: CSV on standard output.",
        ),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Name the words or columns behind each label.")
    ] = False,
    id: flags.Id = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    model: flags.ModelFile = None,
    run: flags.RunNumber = None,
    jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Label new data: one line an input, in input order."""
    from nextmove.base.phrases import counted
    from nextmove.loop.predict import predict
    from nextmove.report.layout import name

    if as_json and output in (None, "-"):
        raise InputError("--json prints a summary, so the predictions need a file. Add -o FILE.")
    tally = predict(**flags.keywords(context))
    if as_json:
        print_json(vars(tally) | {"labels": dict(sorted(tally.labels.items())), "output": output})
        return
    commonest = sorted(tally.labels.items(), key=lambda entry: (-entry[1], entry[0]))
    shown = [f"{name(label)} {count:,}" for label, count in commonest[:MOST_LABELS_SHOWN]]
    mix = f" ({', '.join(shown)}{', …' * (len(commonest) > MOST_LABELS_SHOWN)})" if shown else ""
    progress.notice(f"Wrote {counted(tally.rows, 'line')}{f' to {output}' if output else ''}{mix}.")
    if tally.unsure:
        progress.notice(f"{counted(tally.unsure, 'row')} fell in the unsure band: see the unsure column.")
    if tally.unreadable:
        progress.notice(f"{counted(tally.unreadable, 'input')} could not be read: see the error column.")
    if tally.new_categories:
        progress.notice(
            f"{counted(tally.new_categories, 'row')} had a value not seen in training: see the note column."
        )
