"""Pretrained models, from a folder or the Hugging Face hub. Weights and settings only: never code."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.networks.body import CONFIG, GRAPH, POOLING, PREPROCESSOR, TOKENIZER, WEIGHTS, Body

# The quantised graph is the quickest, and loses nothing that we could measure.
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", GRAPH)
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

FindFile = Callable[[str], Path | None]  # from a file's name in the model


def open_body(name: str, reads: str, trainable: bool) -> Body:
    """Never uses the network."""
    files = _files(_finder(name, download=False), reads, trainable)
    if files is None and not Path(name).is_dir():
        raise InputError(
            f"The {reads} model {name!r} is not on this machine. Get it: nextmove fetch {shlex.quote(name)}"
        )
    if files is None:
        raise _unfit(name, reads, trainable)
    return Body(name, reads, {role: np.fromfile(path, np.uint8) for role, path in files.items()})


def is_at_hand(name: str, reads: str, trainable: bool) -> bool:
    return Path(name).exists() or _files(_finder(name, download=False), reads, trainable) is not None


def download(name: str, reads: str | None = None, trainable: bool | None = None) -> None:
    """The files for that use; by default, for every use that the model has."""
    progress.notice(f"Downloading {name} from the Hugging Face hub. Nothing of your data is sent.")
    find = _finder(name, download=True)
    uses = [("text", False), ("text", True), ("image", True)] if reads is None else [(reads, bool(trainable))]
    found = [_files(find, *use) for use in uses]
    if not any(found):
        raise _unfit(name, reads or "text or image", bool(trainable))


def _unfit(name: str, reads: str, trainable: bool) -> InputError:
    needed = f"{CONFIG} and {WEIGHTS}" + " (or an ONNX graph)" * (reads != "image" and not trainable)
    beside = {"text": TOKENIZER, "image": PREPROCESSOR}.get(reads, f"{TOKENIZER} or {PREPROCESSOR}")
    return InputError(
        f"{name!r} is no {reads} model that can be {'trained' if trainable else 'read'} here: that takes "
        f"{needed}, with {beside}. Pickled weights are never loaded. Name another model."
    )


def _files(find: FindFile, reads: str, trainable: bool) -> dict[str, Path] | None:
    companion = TOKENIZER if reads == "text" else PREPROCESSOR
    if (found := find(companion)) is None:
        return None
    files = {companion: found}
    if reads == "text" and (pooling := find(POOLING)):
        files[POOLING] = pooling
    if reads == "text" and not trainable and (graph := next(filter(None, map(find, GRAPHS)), None)):
        return files | {GRAPH: graph}
    config, weights = find(CONFIG), find(WEIGHTS)
    return files | {CONFIG: config, WEIGHTS: weights} if config and weights else None


def _finder(name: str, download: bool) -> FindFile:
    if Path(name).is_dir():
        return lambda file: path if (path := Path(name, file)).is_file() else None
    if not _HUB_NAME.fullmatch(name) or name.endswith(".nextmove"):
        raise InputError(
            f"There is no folder or model file {name!r}, and it is no name on the hub. Check it."
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    def cached(file: str) -> Path | None:
        return Path(path) if isinstance(path := hub.try_to_load_from_cache(name, file), str) else None

    def fetched(file: str) -> Path | None:
        with _reaching(name):
            return Path(hub.hf_hub_download(name, file)) if file in listed else None

    if not download:
        return cached
    with _reaching(name):
        listed = hub.list_repo_files(name)
    return fetched


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    try:
        yield
    # The hub's client passes on the errors of whichever HTTP library it has.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:160]
        raise InputError(
            f"Cannot download {name!r} ({cause}). Check its name and the connection, then try: nextmove "
            f"fetch {shlex.quote(name)}. Or copy the model here, and give its folder in place of the name."
        ) from error
