from typer import Context

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import Details, print_run


def threshold(
    context: Context,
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
    positive: flags.Positive = None,
    metric: flags.MetricName = None,
    run: flags.RunNumber = None,
    details: Details = False,
    mlflow: flags.Mlflow = False,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Set a new goal on a run, without training."""
    from nextmove.loop import threshold as step

    print_run(step.threshold(**flags.keywords(context, "details")), as_json, details)
