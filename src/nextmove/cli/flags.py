"""Flags that several commands share."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from nextmove.base.errors import InputError

_FORMATS = "a table (CSV, TSV, xlsx, Parquet, JSON Lines, also gzipped; - for standard input)"

LabelledData = Annotated[
    str,
    Argument(
        metavar="DATA", help=f"Either {_FORMATS}, or a folder with one subfolder, Maildir or mbox a class."
    ),
]
UnlabelledData = Annotated[
    str,
    Argument(metavar="DATA", help=f"Either {_FORMATS}, or a mail, text or image file, or a folder of them."),
]
NewFolder = Annotated[str, Option("--output", "-o", metavar="DIR", help="A new or empty folder to write.")]
MovedData = Annotated[str | None, Option("--data", metavar="DATA", help="The run's data, if it has moved.")]
Pretrained = Annotated[
    str | None,
    Option(
        "--pretrained", metavar="NAME", help="To transfer from: a hub name, a folder or an exported model."
    ),
]
MovedTest = Annotated[
    list[str] | None, Option("--test", metavar="DATA", help="In place of the run's. Repeatable.")
]
MovedAdd = Annotated[
    list[str] | None, Option("--add", metavar="DATA", help="In place of the run's. Repeatable.")
]
Offline = Annotated[bool, Option("--offline", help="Never download a pretrained model.")]
Workspace = Annotated[str, Option("--workspace", "-w", metavar="DIR", help="The folder that keeps runs.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
RunNumber = Annotated[int | None, Option("--run", metavar="N", help="Use this run, not the latest.")]
ModelFile = Annotated[str | None, Option("--model", metavar="FILE", help="Use an exported model.")]
Label = Annotated[str | None, Option("--label", metavar="COL", help="The column that holds the class.")]
Id = Annotated[str | None, Option("--id", metavar="COL", help="The column that names each row.")]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="The text encoding, such as cp1250.")
]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The sheet of a workbook.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Threads to work on. Default: one a core.")]
Cluster = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Work on this Dask scheduler's workers.")
]
Mlflow = Annotated[bool, Option("--mlflow", help="Log the figures, report and model to MLflow.")]
MetricName = Annotated[
    str | None,
    Option(
        "--metric", metavar="NAME", help="The headline figure: f1, macro_f1, accuracy or average_precision."
    ),
]
Types = Annotated[
    list[str] | None,
    Option(
        "--type",
        metavar="COL=KIND",
        help="Read a column as number, category, text, time or image, or settle its spelling: day-first, "
        "month-first, decimal-comma, decimal-point. Repeatable.",
    ),
]


Seed = Annotated[int, Option("--seed", metavar="N", help="Seeds the folds and the learners.")]
Positive = Annotated[
    str | None, Option("--positive", metavar="CLASS", help="The class to find. Default: the rarer of two.")
]
Number = float | None
MinRecall = Annotated[Number, Option(metavar="R", help="Goal: find at least this share of the positives.")]
MinPrecision = Annotated[Number, Option(metavar="P", help="Goal: at least this share of flags are right.")]
MaxFpr = Annotated[Number, Option(metavar="F", help="Goal: flag at most this share of the other class.")]
Confidence = Annotated[Number, Option(metavar="C", help="How sure those three must be. Default: 0.95.")]
CostFp = Annotated[Number, Option(metavar="A", help="Goal: the least cost, with a false alarm costing this.")]
CostFn = Annotated[Number, Option(metavar="B", help="And a miss costing this.")]
Threshold = Annotated[Number, Option(metavar="T", help="Goal: flag from this score.")]
Prevalence = Annotated[Number, Option(metavar="P", help="The share of positives in use, if it is another.")]
Unsure = Annotated[Number, Option(metavar="F", help="Leave this share of doubtful rows to a person.")]
Target = Annotated[Number, Option(metavar="VALUE", help="The headline figure that would be good enough.")]
HumanLevel = Annotated[Number, Option(metavar="VALUE", help="The headline figure that people reach.")]
Ignore = Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")]


def keywords(context: Context, *own: str) -> dict[str, Any]:
    """A command's flags as the keywords of its Python function, which have the same names.

    Its `own` flags are left out.
    """
    # A repeatable flag that was never given arrives as an empty tuple.
    given = {
        name: None if value == () else value
        for name, value in context.params.items()
        if name not in ("as_json", *own)
    }
    return given | ({"types": _parse_types(given["types"])} if "types" in given else {})


def _parse_types(entries: list[str] | None) -> dict[str, str]:
    for entry in entries or []:
        if "=" not in entry:
            raise InputError(
                f"--type {entry} names no kind. Write it as COL=KIND, such as --type zip=category."
            )
    return {entry.rpartition("=")[0]: entry.rpartition("=")[2] for entry in entries or []}
