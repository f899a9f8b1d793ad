"""Train every parameter of a network: the output layer first, then all, until held-out rows stop gaining."""

import math
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from nextmove.base import progress
from nextmove.base.arrays import Bools, Codes, Singles
from nextmove.networks.body import WEIGHTS, Body, Inputs
from nextmove.networks.device import ONE_AT_A_TIME, device, has_bfloat16
from nextmove.networks.encoders import Encoder, blank_convnet, open_encoder

BATCH, PATIENCE, HEAD_RATE, SMOOTHING = 32, 3, 2e-3, 0.05
FEWEST_STEPS = 20  # of a round: a few rows are gone through several times before the held-out ones are asked
GAIN = 10.0  # vectors have length one, and logits must span more than that


def fit_network(
    start: Body | None,
    inputs: Inputs,
    labels: Codes,
    held: Bools,
    classes: int,
    epochs: int,
    rate: float | None,
    seed: int,
) -> tuple[Body, Singles, Singles]:
    """The body, and its output layer's weights and offsets. With no `start`, a convnet from scratch."""
    with ONE_AT_A_TIME, torch.random.fork_rng([]), progress.stage("Training a network", epochs) as advance:
        torch.manual_seed(seed)
        encoder, truth = open_encoder(start or blank_convnet()), torch.tensor(labels, device=device()).long()
        head = nn.Linear(encoder.vectors(inputs[:1]).shape[1], classes).to(device())
        rows, checked = np.flatnonzero(~held), np.flatnonzero(held)
        is_pretrained = WEIGHTS in encoder.body.files
        if is_pretrained:
            # The gradients of a random output layer would wreck what the body knows.
            _fit_head(head, _vectors(encoder, [inputs[row] for row in rows]), truth[rows])
        both = nn.ModuleList([encoder, head])
        rates = [rate or encoder.rate, HEAD_RATE]
        optimizer = torch.optim.AdamW([{"params": part.parameters()} for part in both])
        steps = max(math.ceil(len(rows) / BATCH), 1 if encoder.is_large else FEWEST_STEPS)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, rates, max(epochs * steps, 12), pct_start=0.2
        )
        random, best, lowest, waited = np.random.default_rng(seed), None, math.inf, 0
        for epoch in range(epochs):
            # A large body's normalisation keeps the statistics that it learned from far more images.
            encoder.train(not (encoder.is_large and encoder.body.reads == "image"))
            for batch in np.resize(random.permutation(rows), (steps, min(BATCH, len(rows)))):
                with _precision():
                    vectors = encoder([inputs[row] for row in batch])
                optimizer.zero_grad()
                cross_entropy(head(GAIN * vectors), truth[batch], label_smoothing=SMOOTHING).backward()
                nn.utils.clip_grad_norm_(both.parameters(), 1.0)
                optimizer.step()
                schedule.step()
            advance(1)
            if len(checked):
                logits = head(GAIN * _vectors(encoder, [inputs[row] for row in checked]))
                loss = cross_entropy(logits, truth[checked], label_smoothing=SMOOTHING).item()
                if loss < lowest:
                    best, lowest, waited = deepcopy(both.state_dict()), loss, 0
                # While the rate is near its peak, the loss jumps about.
                elif (waited := waited + 1) >= PATIENCE and 2 * epoch >= epochs:
                    break
        if best:
            both.load_state_dict(best)
        weights, offsets = (part.detach().cpu().numpy() for part in (GAIN * head.weight.T, head.bias))
        return encoder.trained_body(), np.ascontiguousarray(weights), offsets


def _precision() -> torch.autocast:
    kind = "cuda" if device().type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=has_bfloat16())


def _vectors(encoder: Encoder, inputs: Inputs) -> Tensor:
    with _precision():
        return encoder.eval().vectors(inputs)


def _fit_head(head: nn.Linear, vectors: Tensor, truth: Tensor) -> None:
    optimizer = torch.optim.LBFGS(head.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        total = cross_entropy(head(GAIN * vectors), truth) + 2 * head.weight.square().sum() / len(truth)
        total.backward()
        return total

    optimizer.step(loss)
