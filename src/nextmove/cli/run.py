from typing import Annotated

from typer import Context, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import Details, Examples, print_run

Text = str | None
Texts = list[str] | None


def run(
    context: Context,
    data: flags.LabelledData,
    label: flags.Label = None,
    positive: flags.Positive = None,
    ignore: flags.Ignore = None,
    keep: Annotated[
        Texts,
        Option(metavar="COL", help="Learn from an identifier, or vouch for a suspected leak. Repeatable."),
    ] = None,
    id: flags.Id = None,
    group: Annotated[
        Text, Option(metavar="COL", help="Keep rows that share this column on one side.")
    ] = None,
    time: Annotated[
        Text, Option(metavar="COL", help="Validate on rows that are later in this column.")
    ] = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    test: Annotated[
        Texts, Option(metavar="DATA", help="Test on these rows, and seal none. Repeatable.")
    ] = None,
    add: Annotated[Texts, Option(metavar="DATA", help="More rows, for training only. Repeatable.")] = None,
    split: Annotated[
        Text, Option(metavar="HOW", help="random or time. Default: time if rows have times.")
    ] = None,
    test_share: Annotated[float | None, Option(metavar="F", help="The share to seal. Default: 0.15.")] = None,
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
    learner: Annotated[
        Texts,
        Option(
            metavar="KIND",
            help="Try only linear, naive-bayes, boosting, extra-trees, kernel, convnet or fine-tune. "
            "Repeatable.",
        ),
    ] = None,
    recipe: Annotated[Text, Option(metavar="FILE", help="Train as this recipe.toml says.")] = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
    examples: Examples = True,
    details: Details = False,
    mlflow: flags.Mlflow = False,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Train a first model and measure it."""
    from nextmove.loop.run import run

    print_run(run(**flags.keywords(context, "details")), as_json, details)
