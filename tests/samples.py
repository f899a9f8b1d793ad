"""Small seeded datasets whose right answers are known."""

import numpy as np
import polars as pl
from PIL import Image, ImageDraw

from nextmove.data.read import ReadOptions, read_training
from nextmove.metrics.predictions import Predictions

SYLLABLES = ["ba", "ke", "lo", "mi", "nu", "pa", "re", "si", "to", "vu", "da", "fe"]
WORDS = [first + second + third for first in SYLLABLES for second in SYLLABLES for third in "nrs"]


def noise_texts(count, seed=0, words=12):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, words)) for _ in range(count)]


def messages(count=200, seed=0):
    """One in four is spam, and says "jackpot"."""
    spam = np.arange(count) % 4 == 0
    texts = [
        f"{text} jackpot" if flag else text for text, flag in zip(noise_texts(count, seed), spam, strict=True)
    ]
    return pl.DataFrame({"text": texts, "label": np.where(spam, "spam", "ham")})


def patients(count=400, seed=0):
    """Sickness follows `dose` and `ward`, with noise. `height`, which has gaps, means nothing."""
    random = np.random.default_rng(seed)
    dose, ward = random.normal(size=count).round(4), random.choice(["east", "west", "north"], count)
    risk = 3 * dose + 2 * (ward == "east") - 3 + random.logistic(size=count)
    height = np.where(random.random(count) < 0.1, np.nan, random.normal(170, 10, count).round(2))
    columns = {"dose": dose, "ward": ward, "height": height, "label": np.where(risk > 0, "sick", "well")}
    return pl.DataFrame(columns).fill_nan(None)


def tickets(count=300, seed=0, classes=3):
    """Every kind of column. The text names the class in two rows of three, and `amount` hints at it."""
    random = np.random.default_rng(seed)
    codes = np.arange(count) % classes
    hints = [f" topic{code}x" if random.random() < 0.67 else "" for code in codes]
    opened = np.datetime64("2026-01-01T00:00", "ms") + random.integers(0, 500_000, count) * np.timedelta64(
        1, "m"
    )
    columns = {
        "text": [text + hint for text, hint in zip(noise_texts(count, seed), hints, strict=True)],
        "amount": np.where(
            random.random(count) < 0.1, np.nan, (codes + random.normal(0, 0.5, count)).round(2)
        ),
        "channel": random.choice(["web", "phone", "shop"], count),
        "opened": opened,
        "label": [f"team {code}" for code in codes],
    }
    return pl.DataFrame(columns).fill_nan(None)


def dataset(frame, **options):
    return read_training(frame, ReadOptions(**options))


def calibrated(count, seed=0):
    random = np.random.default_rng(seed)
    chances = 1 / (1 + np.exp(3 - 2 * random.normal(size=count)))
    return (random.random(count) < chances).astype(np.int32), np.stack([1 - chances, chances], axis=1)


def predictions(truth, chances, units=None, **more):
    rows = np.arange(len(truth))
    return Predictions(truth, chances, rows if units is None else units, rows % 5, **more)


def shape_image(kind, random, size=32, dim=False):
    """A bar that lies or stands, a ring or a cross, somewhere on a grainy ground."""
    image = Image.fromarray(random.normal(40, 12, (size, size)).clip(0, 255).astype(np.uint8))
    pen, (x, y), reach = (
        ImageDraw.Draw(image),
        random.uniform(0.35, 0.65, 2) * size,
        random.uniform(0.2, 0.3) * size,
    )
    ink = 44 if dim else int(random.integers(150, 255))
    if kind in ("lying", "cross"):
        pen.line([x - reach, y, x + reach, y], ink, 3)
    if kind in ("standing", "cross"):
        pen.line([x, y - reach, x, y + reach], ink, 3)
    if kind == "ring":
        pen.ellipse([x - reach, y - reach, x + reach, y + reach], None, ink, 3)
    return image


def write_shapes(folder, each=20, kinds=("lying", "ring", "standing"), seed=0):
    random = np.random.default_rng(seed)
    for kind in kinds:
        (folder / kind).mkdir(parents=True)
        for number in range(each):
            shape_image(kind, random).save(folder / kind / f"{number}.png")
    return folder
