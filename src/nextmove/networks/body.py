"""A network without its output layer, held as the files that it was published in."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nextmove.base.arrays import Bytes, Singles
from nextmove.base.errors import InputError, installing, lacking_extra

GRAPH, WEIGHTS, CONFIG = "model.onnx", "model.safetensors", "config.json"
TOKENIZER, POOLING, PREPROCESSOR = "tokenizer.json", "1_Pooling/config.json", "preprocessor_config.json"
MOST_TOKENS, MOST_CHARACTERS = 128, 1500
TORCH_REMEDY = installing("torch")

Inputs = list[Any]  # texts, or the cells of images


@dataclass(frozen=True, eq=False)
class Body:
    name: str  # as the user gave it
    reads: str  # "text" or "image"
    files: dict[str, Bytes]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Without what it has opened, which cannot be sent to another process."""
        return Body, (self.name, self.reads, self.files)

    @property
    def needs_torch(self) -> bool:
        return GRAPH not in self.files

    @cached_property
    def digest(self) -> str:
        hashed = hashlib.sha256()
        for name in sorted(self.files):
            hashed.update(self.files[name].data)
        return hashed.hexdigest()[:24]

    def settings(self, name: str) -> dict[str, Any]:
        """One of its JSON files; empty if it has none."""
        try:
            return dict(json.loads(self.files[name].tobytes())) if name in self.files else {}
        except (ValueError, TypeError) as error:
            raise self.unusable(error) from error

    def unusable(self, cause: object) -> InputError:
        first_line = str(cause).strip().partition("\n")[0][:200]
        return InputError(
            f"Cannot use the model {self.name!r} ({first_line}). Name another, or get it again."
        )

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_buffer(self.files[TOKENIZER].tobytes())
        except ValueError as error:
            raise self.unusable(error) from error
        tokenizer.enable_truncation(MOST_TOKENS)
        tokenizer.no_padding()
        return tokenizer

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text[:MOST_CHARACTERS]).ids or [0]

    @cached_property
    def pools_first_token(self) -> bool:
        return bool(self.settings(POOLING).get("pooling_mode_cls_token"))

    @cached_property
    def embed(self) -> Callable[[Inputs], Singles]:
        """From inputs to vectors of length one. Any thread may call it."""
        if self.needs_torch:
            require_torch(f"The model {self.name!r}")
            from nextmove.networks.encoders import embedder
        else:
            from nextmove.networks.onnx_text import embedder
        return embedder(self)


def as_file(content: bytes) -> Bytes:
    return np.frombuffer(content, np.uint8)


def has_torch() -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, ("torch", "transformers")))


def require_torch(what: str) -> None:
    if not has_torch():
        raise lacking_extra(what, "torch")
    # Its threads would otherwise spin, which on a busy machine makes it tens of times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
