from typing import Annotated

from typer import Context, Exit, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import Details, print_result


def evaluate(
    context: Context,
    data: flags.LabelledData,
    label: flags.Label = None,
    metric: flags.MetricName = None,
    min_recall: Annotated[flags.Number, Option(metavar="R", help="Exit 1 if recall is lower.")] = None,
    min_precision: Annotated[flags.Number, Option(metavar="P", help="Exit 1 if precision is lower.")] = None,
    max_fpr: Annotated[
        flags.Number, Option(metavar="F", help="Exit 1 if the false-positive rate is higher.")
    ] = None,
    target: Annotated[
        flags.Number, Option(metavar="VALUE", help="Exit 1 if the headline figure is worse.")
    ] = None,
    stored_goal: Annotated[
        bool, Option("--stored-goal", help="Exit 1 if the model misses its own promise or target.")
    ] = False,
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
    """Measure a model on labelled data. It can fail a CI job."""
    from nextmove.loop.evaluate import evaluate

    result = evaluate(**flags.keywords(context, "details"))
    print_result(result, as_json, details)
    if result.gate and not result.gate.passed:
        raise Exit(1)
