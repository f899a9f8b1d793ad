from typing import Annotated

from typer import Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json

Text = str | None
Texts = list[str] | None


def run(
    data: flags.LabelledData,
    label: flags.Label = None,
    positive: Annotated[
        Text, Option(metavar="CLASS", help="The class to find. Default: the rarer of two.")
    ] = None,
    ignore: Annotated[Texts, Option(metavar="COL", help="Leave a column out. Repeatable.")] = None,
    keep: Annotated[
        Texts, Option(metavar="COL", help="Learn from a column that would be left out. Repeatable.")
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
    test: Annotated[Text, Option(metavar="DATA", help="Test on these rows, and seal none.")] = None,
    add: Annotated[Text, Option(metavar="DATA", help="More rows, for training only.")] = None,
    split: Annotated[
        Text, Option(metavar="HOW", help="random or time. Default: time if rows have times.")
    ] = None,
    test_share: Annotated[float | None, Option(metavar="F", help="The share to seal. Default: 0.15.")] = None,
    metric: flags.MetricName = None,
    threshold: Annotated[float | None, Option(metavar="T", help="Flag from this probability.")] = None,
    learner: Annotated[
        Texts,
        Option(metavar="KIND", help="Try only linear, naive-bayes, boosting or extra-trees. Repeatable."),
    ] = None,
    recipe: Annotated[Text, Option(metavar="FILE", help="Train as this recipe.toml says.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the folds and the learners.")] = 0,
    jobs: flags.Jobs = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Train a first model and measure it."""
    from nextmove.loop.run import run
    from nextmove.report.layout import harmless

    result = run(
        data,
        label=label,
        positive=positive,
        ignore=ignore or (),
        keep=keep or (),
        id=id,
        group=group,
        time=time,
        types=flags.parse_types(types),
        encoding=encoding,
        sheet=sheet,
        test=test,
        add=add,
        split=split,
        test_share=test_share,
        metric=metric,
        threshold=threshold,
        learner=learner or (),
        recipe=recipe,
        seed=seed,
        jobs=jobs,
        workspace=workspace,
    )
    if as_json:
        print_json(result.to_dict())
    else:
        print(f"{result}\n\nRun {result.number} is in {harmless(str(result.folder))}")
