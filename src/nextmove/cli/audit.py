from typing import Annotated

from typer import Argument, Context, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import Details, Examples, print_result


def audit(
    context: Context,
    data: Annotated[str, Argument(metavar="FILE", help="A table with a row for each held-out prediction.")],
    label: flags.Label = None,
    score: Annotated[
        str | None, Option(metavar="COL", help="The positive class's score, for two classes.")
    ] = None,
    predicted: Annotated[str | None, Option(metavar="COL", help="The label that the model gave.")] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Rows that share this are not independent.")
    ] = None,
    id: flags.Id = None,
    ignore: flags.Ignore = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Search a column that looks like an output. Repeatable.")
    ] = None,
    positive: flags.Positive = None,
    metric: flags.MetricName = None,
    min_recall: flags.MinRecall = None,
    min_precision: flags.MinPrecision = None,
    max_fpr: flags.MaxFpr = None,
    confidence: flags.Confidence = None,
    cost_fp: flags.CostFp = None,
    cost_fn: flags.CostFn = None,
    threshold: flags.Threshold = None,
    prevalence: flags.Prevalence = None,
    unsure: flags.Unsure = None,
    target: flags.Target = None,
    human_level: flags.HumanLevel = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    seed: flags.Seed = 0,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Write the report here, not in the workspace."),
    ] = None,
    examples: Examples = True,
    details: Details = False,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Diagnose any model's predictions."""
    from nextmove.loop.audit import audit
    from nextmove.loop.reporting import audit_keeper

    keep_report = audit_keeper(output, workspace, data)
    result = audit(**flags.keywords(context, "output", "examples", "details", "workspace"))
    print_result(result, as_json, details, keep_report(result.to_html(examples=examples)))
