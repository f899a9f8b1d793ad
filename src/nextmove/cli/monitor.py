from typing import Annotated

from typer import Argument, Context, Exit, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def monitor(
    context: Context,
    data: Annotated[
        str | None, Argument(metavar="[DATA]", help="New data, labelled or not. Default: the server's log.")
    ] = None,
    fail_on_alarm: Annotated[bool, Option("--fail-on-alarm", help="Exit 1 if there is an alarm.")] = False,
    hours: Annotated[int, Option(metavar="N", help="How much of the log the alarms are about.")] = 24,
    looks: Annotated[
        int, Option(metavar="N", help="False alarms stay under 5% over this many looks.")
    ] = 1000,
    sample: Annotated[int | None, Option(metavar="N", help="Write N random rows to label to -o.")] = None,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="For --sample.")] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="The timeline page. Default: in the workspace.")
    ] = None,
    label: flags.Label = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    model: flags.ModelFile = None,
    run: Annotated[int | None, Option(metavar="N", help="Use this run, not the promoted one.")] = None,
    jobs: flags.Jobs = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Look for drift and lost performance in new data, or in the server's log."""
    from nextmove.loop.monitor import monitor

    result = monitor(**flags.keywords(context, "fail_on_alarm"))
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
    if fail_on_alarm and result.alarms:
        raise Exit(1)
