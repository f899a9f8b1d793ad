import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from nextmove.base.errors import unknown
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def demo(
    context: Context,
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="digits, disease or spam. Default: all.")
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="DIR", help="Only write the data, to a new folder.")
    ] = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Go through the loop on built-in data, offline."""
    from nextmove.demo import DEMOS, demo_places
    from nextmove.loop.run import run
    from nextmove.report.layout import paragraph
    from nextmove.workspace.workspace import Workspace

    if name is not None and name not in DEMOS:
        raise unknown("demo", name, DEMOS)
    chosen = [name] if name else list(DEMOS)
    if output is not None:
        _write_data(chosen, Path(output), as_json)
        return
    folder, home = demo_places(Path(workspace))
    if as_json:
        print_json({own: run(DEMOS[own].write(folder)[0], workspace=home).to_dict() for own in chosen})
        return

    def show(*words: str | Path) -> None:
        arguments = [*map(str, words), *([] if home == Path(DEFAULT_WORKSPACE) else ["-w", str(home)])]
        print(f"\n$ nextmove {shlex.join(arguments)}", flush=True)
        context.find_root().command.main(arguments, "nextmove", standalone_mode=False)

    for own in chosen:
        print("", f"━━ {own} ".ljust(80, "━"), *paragraph(DEMOS[own].about), sep="\n")
        training, fresh = DEMOS[own].write(folder)
        predictions = folder / f"{own}-predictions.csv"
        show("run", training)
        first = Workspace(home).run(None)
        if moves := [one for one in first.summary().get("moves", []) if one["evidence"] == "measured"]:
            show("apply" if moves[0]["recommended"] else "try", moves[0]["id"])
        (picked := folder / f"{own}-to-label.csv").unlink(missing_ok=True)
        show("pick", fresh, "-n", "20", "-o", picked)
        if DEMOS[own].goal:
            show("threshold", *DEMOS[own].goal)
        show("predict", fresh, "--explain", "-o", predictions)
        print(*_examples(predictions), sep="\n")
        show("evaluate", fresh)
        show("export", folder / f"{own}.nextmove")
    print("", "━━ any model's predictions ".ljust(80, "━"), sep="\n")
    to_audit = _with_truth(predictions, fresh, folder / "to-audit.csv")
    show("audit", to_audit, "--label", "truth", "--predicted", "label")
    show("runs")
    print("\nNow with your own data: nextmove run DATA")


def _write_data(chosen: list[str], folder: Path, as_json: bool) -> None:
    from nextmove.base.writing import new_folder
    from nextmove.demo import DEMOS
    from nextmove.report.layout import paragraph

    with new_folder(folder) as draft:
        paths = {own: [str(folder / path.name) for path in DEMOS[own].write(draft)] for own in chosen}
    if as_json:
        print_json({own: {"training": training, "fresh": fresh} for own, (training, fresh) in paths.items()})
        return
    for own, (training, fresh) in paths.items():
        print(*paragraph(DEMOS[own].about), f"  To train on: {training}", f"  Fresh rows:  {fresh}", sep="\n")


def _examples(predictions: Path) -> list[str]:
    """The first prediction of each label, with its reasons."""
    import polars as pl

    from nextmove.report.layout import paragraph, unbroken

    table = pl.read_csv(predictions, glob=False, schema_overrides={"label": pl.String})
    table = table.unique("label", keep="first", maintain_order=True).head(2)
    lines = []
    for row in table.iter_rows(named=True):
        lines.append(f"  {row['id']} is {row['label']}, with probability {row['p_' + row['label']]:.3f}")
        lines += paragraph("; ".join(map(unbroken, row["why"].split("; "))), "    because ")
    return lines


def _with_truth(predictions: Path, labelled: Path, output: Path) -> Path:
    """The predictions beside the true labels and the texts, as another tool's user would bring them."""
    import polars as pl

    from nextmove.data.read import read_training

    data = read_training(labelled)
    table = pl.read_csv(predictions, glob=False, infer_schema=False).select("id", "label", "^p_.*$")
    table = table.hstack(data.frame.select(pl.col("^(subject|body)$")))
    table.with_columns(truth=pl.Series(data.schema.classes).gather(data.truth)).write_csv(output)
    return output
