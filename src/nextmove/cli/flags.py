"""Flags that several commands share."""

from typing import Annotated

from typer import Argument, Option

from nextmove.base.errors import InputError

_FORMATS = "a table (CSV, TSV, xlsx, Parquet, JSON Lines, also gzipped; - for standard input)"

LabelledData = Annotated[
    str,
    Argument(
        metavar="DATA", help=f"Either {_FORMATS}, or a folder with one subfolder, Maildir or mbox a class."
    ),
]
UnlabelledData = Annotated[
    str, Argument(metavar="DATA", help=f"Either {_FORMATS}, or a mail or text file, or a folder of them.")
]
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
        help="Read a column as number, category, text or time, or settle its spelling: day-first, "
        "month-first, decimal-comma, decimal-point. Repeatable.",
    ),
]


def parse_types(entries: list[str] | None) -> dict[str, str]:
    for entry in entries or []:
        if "=" not in entry:
            raise InputError(
                f"--type {entry} names no kind. Write it as COL=KIND, such as --type zip=category."
            )
    return {entry.rpartition("=")[0]: entry.rpartition("=")[2] for entry in entries or []}
