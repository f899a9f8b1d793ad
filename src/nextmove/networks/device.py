"""Where torch works, and in what precision."""

import threading
from functools import cache

import torch

# torch uses every core, or the one GPU, and its seed is shared: so one piece of work at a time.
ONE_AT_A_TIME = threading.RLock()


@cache
def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def has_bfloat16() -> bool:
    """In hardware. Where it is emulated it is slower than float32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device().type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
