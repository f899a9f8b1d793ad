"""What people noted in `review`, brought into a run."""

from nextmove.data.dataset import Dataset
from nextmove.loop.inputs import Inputs
from nextmove.loop.run_result import Run
from nextmove.workspace.workspace import Workspace


def corrected(inputs: Inputs, store: Workspace) -> Inputs:
    return inputs


def with_notes(result: Run, rows: Dataset, store: Workspace) -> Run:
    return result


def corrected_labels(store: Workspace) -> dict[int, str]:
    """By the row's content key."""
    return {}


def category_keys(store: Workspace, category: str) -> list[int]:
    """The content keys of the rows that have this tag."""
    return []
