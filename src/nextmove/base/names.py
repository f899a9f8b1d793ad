"""Names that several layers must agree on."""

from os import PathLike

Location = str | PathLike[str]

DEFAULT_WORKSPACE = "nextmove-work"
WORKSPACE_MARKER = "nextmove-workspace.json"
