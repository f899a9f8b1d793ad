"""Built-in data for `nextmove demo`. Nothing is downloaded."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nextmove.demo.digits import write_digits
from nextmove.demo.disease import write_disease
from nextmove.demo.mailbox import write_mailbox
from nextmove.loop.history import runs
from nextmove.workspace.workspace import Workspace


@dataclass(frozen=True)
class Demo:
    about: str
    write: Callable[[Path], tuple[Path, Path]]  # into a folder: the training data, and fresh labelled data
    goal: tuple[str, ...]


DEMOS = {
    "digits": Demo(
        "Real data: 120 handwritten digits (Alpaydin and Kaynak, 1998), as scikit-learn bundles them.",
        write_digits,
        (),
    ),
    "disease": Demo(
        "Real data: the Wisconsin diagnostic breast cancer table (Wolberg, Street and Mangasarian, 1995), "
        "as scikit-learn bundles it, with ten of its thirty measurements. Five in six malignant cases are "
        "left out, to make the disease rare.",
        write_disease,
        ("--min-recall", "0.8", "--prevalence", "0.005"),
    ),
    "spam": Demo(
        "Generated mail: a program put these messages together from stock phrases. They show how nextmove "
        "works, and say nothing about how well it does on real mail.",
        write_mailbox,
        ("--max-fpr", "0.01", "--unsure", "0.1"),
    ),
}


def demo_places(workspace: Path) -> tuple[Path, Path]:
    """The folder for the demo's files, and the workspace for its runs.

    Where the user has runs of their own, the demo gets a workspace inside theirs, so that their latest
    run stays the latest.
    """
    Workspace(workspace).create()
    folder = workspace / "demo"
    folder.mkdir(exist_ok=True)
    only_demos = all(Path(run.get("data") or "").parent == folder.resolve() for run in runs(workspace))
    return folder, workspace if only_demos else folder / "work"
