from typing import Annotated

from typer import Context, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def learn(
    context: Context,
    data: flags.UnlabelledData,
    as_class: Annotated[
        str | None, Option("--as", metavar="CLASS", help="The class of all of DATA. Default: its own labels.")
    ] = None,
    forget: Annotated[bool, Option("--forget", help="Remove these rows from the feedback.")] = False,
    label: flags.Label = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Keep labelled rows as feedback, for `retrain` and `promote`."""
    from nextmove.base.phrases import counted
    from nextmove.loop.learn import learn

    tally = learn(**flags.keywords(context))
    if as_json:
        print_json(vars(tally))
        return
    done = f"Learned {counted(tally.new, 'new row')}"
    done += f", corrected {tally.corrected:,}" * bool(tally.corrected)
    done += f", and had {tally.repeated:,} already" * bool(tally.repeated)
    print(f"Forgot {counted(tally.forgotten, 'row')}." if forget else f"{done}.")
    print(f"The workspace has {counted(tally.total, 'row')} of feedback. Next: nextmove retrain")
