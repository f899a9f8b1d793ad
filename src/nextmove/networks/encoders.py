"""A Body as a torch module, from raw inputs to vectors of length one, and back."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from nextmove.base.arrays import Singles
from nextmove.data.images import squares
from nextmove.networks.body import CONFIG, PREPROCESSOR, WEIGHTS, Body, Inputs, as_file
from nextmove.networks.device import ONE_AT_A_TIME, device, has_bfloat16

CONVNET = "nextmove-convnet"
# These could make transformers fetch or run code that the settings name.
_NOT_SETTINGS = ("_", "auto_map", "attn_impl", "experts_impl", "quantization", "custom_", "use_pretrained")


class Encoder(nn.Module):  # type: ignore[misc]
    """Called with a list of inputs."""

    batch = 32  # that is quickest to embed on a processor
    rate = 5e-5  # for training all its parameters
    is_large = True  # enough for bfloat16 to pay

    def __init__(self, body: Body) -> None:
        super().__init__()
        self.body = body

    def weights(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.network.save_pretrained(folder)
            return Path(folder, WEIGHTS).read_bytes()

    def trained_body(self) -> Body:
        return replace(self.body, files=self.body.files | {WEIGHTS: as_file(self.weights())})

    def vectors(self, inputs: Inputs) -> Tensor:
        """Like lengths go together, so that little is padding."""
        order = np.argsort([len(one) for one in inputs], kind="stable")
        size = self.batch if device().type == "cpu" else 128
        with torch.no_grad():
            parts = [
                self([inputs[at] for at in order[start : start + size]])
                for start in range(0, len(order), size)
            ]
        return torch.cat(parts)[np.argsort(order)]

    def _pixels(self, cells: Inputs, side: int) -> Tensor:
        pixels = torch.from_numpy(squares(cells, side)).to(device())
        return pixels.permute(0, 3, 1, 2).float() / 255


class Convnet(Encoder):
    """Three convolutions and a dense layer on 32 by 32 pixels. The output layer is the fifth."""

    batch, rate, is_large = 256, 2e-3, False

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        layers: list[nn.Module] = []
        for before, after in ((3, 32), (32, 64), (64, 128)):
            layers += [
                nn.Conv2d(before, after, 3, padding=1),
                nn.MaxPool2d(2),
                nn.BatchNorm2d(after),
                nn.ReLU(),
            ]
        self.network = nn.Sequential(
            *layers, nn.Flatten(), nn.Dropout(0.3), nn.Linear(128 * 4 * 4, 256), nn.ReLU()
        )
        if WEIGHTS in body.files:
            self.network.load_state_dict(safetensors.torch.load(body.files[WEIGHTS].tobytes()))

    def forward(self, cells: Inputs) -> Tensor:
        return normalize(self.network(self._pixels(cells, 32) * 4 - 2).float())

    def weights(self) -> bytes:
        return bytes(
            safetensors.torch.save({name: own.cpu() for name, own in self.network.state_dict().items()})
        )


class ImageEncoder(Encoder):
    batch, rate = 8, 1e-5

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self.network, settings = _pretrained(body), body.settings(PREPROCESSOR)
        size = settings.get("crop_size") or settings.get("size") or 224
        self._side = int(min(size.values()) if isinstance(size, dict) else size)
        self._mean, self._deviation = (
            torch.tensor(settings.get(name) or 0.5).reshape(-1, 1, 1).to(device())
            for name in ("image_mean", "image_std")
        )

    def forward(self, cells: Inputs) -> Tensor:
        pixels = (self._pixels(cells, self._side) - self._mean) / self._deviation
        network = getattr(self.network, "vision_model", self.network)
        states = network(pixel_values=pixels.to(self.network.dtype)).last_hidden_state.float()
        if states.ndim == 4:
            return normalize(states.mean(dim=(2, 3)))
        # The patches' peaks see a small thing in a large picture, which their mean washes out.
        peaks = states[:, 1:].amax(dim=1)
        parts = states[:, 0], states[:, 1:].mean(dim=1), peaks - peaks.mean(dim=1, keepdim=True)
        return normalize(torch.cat([normalize(part) for part in parts], dim=1))


class TextEncoder(Encoder):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self.network = _pretrained(body)

    def forward(self, texts: Inputs) -> Tensor:
        rows = [torch.tensor(self.body.tokens(text)) for text in texts]
        padded = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1).to(device())
        mask, filler = padded >= 0, getattr(self.network.config, "pad_token_id", None) or 0
        output = self.network(input_ids=padded.where(mask, filler), attention_mask=mask)
        states = output.last_hidden_state.float()
        pooled = states[:, 0] if self.body.pools_first_token else (states * mask[..., None]).sum(dim=1)
        return normalize(pooled)


def blank_convnet() -> Body:
    return Body("convnet", "image", {CONFIG: as_file(json.dumps({"model_type": CONVNET}).encode())})


def open_encoder(body: Body) -> Encoder:
    is_convnet = body.settings(CONFIG).get("model_type") == CONVNET
    kind = Convnet if is_convnet else ImageEncoder if body.reads == "image" else TextEncoder
    try:
        encoder: Encoder = kind(body).to(device()).eval()
    except (
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
        ImportError,
        safetensors.SafetensorError,
    ) as error:
        raise body.unusable(error) from error
    return encoder


def embedder(body: Body) -> Callable[[Inputs], Singles]:
    with ONE_AT_A_TIME:
        encoder = open_encoder(body)
    if encoder.is_large and has_bfloat16():
        encoder.network.to(torch.bfloat16)

    def embed(inputs: Inputs) -> Singles:
        with ONE_AT_A_TIME:
            try:
                return np.asarray(encoder.vectors(inputs).cpu().numpy())
            except (ValueError, TypeError, AttributeError) as error:
                raise body.unusable(error) from error

    return embed


def _pretrained(body: Body) -> Any:
    """Built from the classes that transformers itself has."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    settings = _harmless(body.settings(CONFIG))
    if settings.get("model_type") not in transformers.CONFIG_MAPPING:
        raise ValueError(
            f"its type, {settings.get('model_type')!r}, needs code of its own, which is never run"
        )
    config = transformers.AutoConfig.for_model(**settings)
    network, report = transformers.MODEL_MAPPING[type(config)].from_pretrained(
        None,
        config=config,
        state_dict=safetensors.torch.load(body.files[WEIGHTS].tobytes()),
        dtype=torch.float32,
        output_loading_info=True,
    )
    if lacking := sorted(name for name in report["missing_keys"] if "pooler" not in name):
        raise ValueError(f"its weights lack {lacking[0]}")
    return network


def _harmless(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _harmless(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if not name.startswith(_NOT_SETTINGS)
    }
