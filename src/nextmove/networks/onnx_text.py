"""Text to vectors through an ONNX graph, which needs no torch."""

import os
from collections.abc import Callable

import numpy as np

from nextmove.base.arrays import Singles
from nextmove.networks.body import GRAPH, Body, Inputs


def embedder(body: Body) -> Callable[[Inputs], Singles]:
    # The runtime would otherwise report on its use to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4

    def states(ids: list[int]) -> Singles:
        row = np.array([ids], np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        return np.atleast_2d(session.run(output, {name: given[name] for name in wanted})[0][0])

    try:
        session = onnxruntime.InferenceSession(body.files[GRAPH].tobytes(), options, ["CPUExecutionProvider"])
        wanted, output = [one.name for one in session.get_inputs()], [session.get_outputs()[0].name]
        states([0])
    # The runtime's errors share no base class.
    except Exception as error:
        raise body.unusable(error) from error

    def embed(texts: Inputs) -> Singles:
        # One at a time: a quantised graph scales a whole batch together, so texts would sway each other.
        found = (states(body.tokens(text)) for text in texts)
        vectors = np.stack([one[0] if body.pools_first_token else one.mean(axis=0) for one in found])
        return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12), np.float32)

    return embed
