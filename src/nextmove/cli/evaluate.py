from typer import Context

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import Details, print_result


def evaluate(
    context: Context,
    data: flags.LabelledData,
    label: flags.Label = None,
    metric: flags.MetricName = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    model: flags.ModelFile = None,
    run: flags.RunNumber = None,
    jobs: flags.Jobs = None,
    details: Details = False,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Measure a model on labelled data."""
    from nextmove.loop.evaluate import evaluate

    print_result(evaluate(**flags.keywords(context, but="details")), as_json, details)
