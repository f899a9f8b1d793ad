"""Real handwritten digits, as folders of images."""

from pathlib import Path

import numpy as np

TRAINING, FRESH = 120, 300


def write_digits(folder: Path) -> tuple[Path, Path]:
    from PIL import Image
    from sklearn.datasets import load_digits

    digits, roots = load_digits(), (folder / "digits", folder / "new-digits")
    for place, row in enumerate(np.random.default_rng(0).permutation(len(digits.target))[: TRAINING + FRESH]):
        path = roots[place >= TRAINING] / str(digits.target[row]) / f"{row}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((255 - digits.images[row] * (255 / 16)).astype(np.uint8)).resize((32, 32)).save(path)
    return roots
