"""Names for trials, from everything that decides their result."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

_TRAINING_CODE = ("augmenting", "features", "learners", "networks", "recipe", "trials")


def digest(*parts: object) -> str:
    """A name for arrays and plain values, which also changes whenever the training code does."""
    hashed = hashlib.sha256(_code_digest())
    for part in parts:
        content = part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        hashed.update(len(content).to_bytes(8) + content)
    return hashed.hexdigest()[:32]


@cache
def _code_digest() -> bytes:
    package = Path(__file__).parent.parent
    sources = sorted(path for layer in _TRAINING_CODE for path in (package / layer).glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()
