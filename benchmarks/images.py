"""Images, augmentation, synthesis and transfer. Figures are on test sides that nothing was chosen on.

python benchmarks/images.py augmentation | synthesis | frozen | embedding | banking | digits
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sets import open_set, print_header, print_row
from timing import NEXTMOVE, measured

import nextmove
from nextmove.metrics.estimate import Gain
from nextmove.metrics.figures import gain_words
from nextmove.recipe.recipe import Convnet, FineTune, Linear, Recipe

DINO = "facebook/dinov2-small"


def sample(name: str, each: int, seed: int, scratch: Path) -> Path:
    """So many images of each class, from the train side."""
    folder, random = scratch / f"{name}-{each}-{seed}", np.random.default_rng(seed)
    for source in sorted(open_set(name).side("train").iterdir()):
        (folder / source.name).mkdir(parents=True)
        for file in random.permutation(sorted(source.iterdir()))[:each]:
            shutil.copy(file, folder / source.name)
    return folder


def accuracy(result: nextmove.Run, name: str) -> float:
    return nextmove.evaluate(open_set(name).side("test"), result.model, metric="accuracy").metric.value


def augmentation(scratch: Path) -> None:
    """Augmentations are chosen by `try` on the 500 images alone: those whose measured gain is above 0."""
    print_header("Draw of 500 digits", "First model", "Augmentations chosen", "With them")
    names = ["rotate", "scale", "shift", "shear", "elastic", "flip"]
    for seed in range(3):
        folder, work = sample("mnist", 50, seed, scratch), scratch / f"work{seed}"
        first = nextmove.run(folder, metric="accuracy", workspace=work)
        tried = nextmove.try_moves(names, workspace=work).moves
        chosen = [move.id for move in tried if move.gain.value > 0 and move.id != "noise"]
        after = nextmove.apply(chosen, workspace=work) if chosen else first
        figures = (f"{accuracy(own, 'mnist'):.3f}" for own in (first, after))
        print_row(seed, next(figures), ", ".join(chosen) or "none", next(figures))
    ways, test, found = (
        ["rotate", "shift", "rotate shift", "flip", "noise"],
        open_set("mnist").side("test"),
        [],
    )
    for seed in range(3):
        work, recipe = scratch / f"pixels{seed}", Recipe(("pixels",))
        first = nextmove.run(scratch / f"mnist-50-{seed}", metric="accuracy", recipe=recipe, workspace=work)
        runs = [first, *(nextmove.apply(way.split(), workspace=work, run=1) for way in ways)]
        tables = [own.model.predictions(test) for own in runs]
        right = [(own["label"] == own["id"].str.head(1)).to_numpy().astype(int) for own in tables]
        gains = [nextmove.compare(1, own.number, workspace=work).gain for own in runs[1:]]
        found.append((gains, np.array(right[1:]) - right[0]))
    print_header("Pixel model with", *(f"Out of fold, draw {seed}" for seed in range(3)), "On the test side")
    for at, way in enumerate(ways):
        fresh = np.mean([own[1][at] for own in found], axis=0)
        reach = 1.96 * fresh.std() / len(fresh) ** 0.5
        gain = Gain(fresh.mean(), fresh.mean() - reach, fresh.mean() + reach)
        print_row(way.replace(" ", " and "), *(gain_words(own[0][at]) for own in found), gain_words(gain))


def synthesis(scratch: Path) -> None:
    figures = []
    for seed in range(5):
        work = scratch / f"work{seed}"
        first = nextmove.run(sample("mnist", 5, seed, scratch), workspace=work)
        figures.append(
            [accuracy(own, "mnist") for own in (first, nextmove.apply("synthesis", workspace=work))]
        )
    alone, joined = np.array(figures).T
    print_header("5 digits a class", "With synthetic ones", "Gain: mean of 5 draws", "Least")
    print_row(
        f"{alone.mean():.3f}",
        f"{joined.mean():.3f}",
        f"{(joined - alone).mean():+.3f}",
        f"{(joined - alone).min():+.3f}",
    )


def frozen(scratch: Path) -> None:
    print_header("Set", "First model", "With `transfer`", "`apply transfer`", "A second time")
    for name, folder in (
        ("hymenoptera", open_set("hymenoptera").side("train")),
        ("cifar10", sample("cifar10", 50, 0, scratch)),
    ):
        work = scratch / name
        first = nextmove.run(folder, metric="accuracy", workspace=work)
        times = [measured(*NEXTMOVE, "apply", "transfer", "-w", work, "--run", 1)[0] for _ in range(2)]
        after = nextmove.evaluate(open_set(name).side("test"), workspace=work).metric.value
        print_row(
            f"{name} ({first.rows})",
            f"{accuracy(first, name):.3f}",
            f"{after:.3f}",
            *(f"{own:.1f} s" for own in times),
        )


def embedding(scratch: Path) -> None:
    """From files to vectors, models loaded. Both are judged by one logistic regression, cross-validated."""
    import torch
    from PIL import Image
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
    from transformers import AutoImageProcessor, AutoModel

    from nextmove.data.read import read_training
    from nextmove.features.dense import embedded
    from nextmove.networks.hub import open_body

    processor, plain = AutoImageProcessor.from_pretrained(DINO), AutoModel.from_pretrained(DINO).eval()
    body = open_body(DINO, "image", False)
    body.embed  # noqa: B018
    print_header("Images", "Ours", "Plain float32 loop", "Ratio", "Our accuracy", "Its accuracy")
    for name, folder in (
        ("hymenoptera", open_set("hymenoptera").side("train")),
        ("cifar10", sample("cifar10", 40, 1, scratch)),
    ):
        start = time.perf_counter()
        data = read_training(folder)
        ours, middle, theirs = embedded(body, data.frame["image"]), time.perf_counter(), []
        for at in range(0, len(data), 16):
            images = [Image.open(folder / file).convert("RGB") for file in data.ids[at : at + 16]]
            with torch.inference_mode():
                theirs.append(plain(**processor(images, return_tensors="pt")).pooler_output.numpy())
        rates = len(data) / (middle - start), len(data) / (time.perf_counter() - middle)
        folds, figures = RepeatedStratifiedKFold(n_repeats=4, random_state=0), []
        for vectors in (ours, np.vstack(theirs)):
            unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
            figures.append(
                cross_val_score(LogisticRegression(C=10, max_iter=300), unit, data.truth, cv=folds).mean()
            )
        print_row(
            f"{name} ({len(data)})",
            *(f"{own:.0f}/s" for own in rates),
            f"{rates[0] / rates[1]:.1f}×",
            *(f"{own:.3f}" for own in figures),
        )


def banking(scratch: Path) -> None:
    data, work = open_set("banking77"), scratch / "work"
    seconds = measured(*NEXTMOVE, "run", data.side("train"), "--metric", "accuracy", "-w", work)[0]
    print_header("banking77", "Accuracy", "Seconds in all")
    for moves in ([], ["transfer"], ["kernel"]):
        seconds += measured(*NEXTMOVE, "apply", *moves, "-w", work)[0] if moves else 0
        figure = nextmove.evaluate(data.side("test"), workspace=work).metric.value
        print_row(f"`apply {moves[0]}`" if moves else "`run`", f"{figure:.4f}", f"{seconds:.0f}")


def digits(scratch: Path) -> None:
    """Objects to digits. One fit of each, with no folds, since only the test side is asked."""
    from nextmove.base.workers import IN_PLACE
    from nextmove.data.combine import concat
    from nextmove.data.read import read_labelled, read_training
    from nextmove.trials.methods import recipe_method

    # A small run lends its schema to a network that is fitted once, on all the objects.
    source, recipe = scratch / "objects.nextmove", Recipe(("colours",), learners=(Convnet(6),))
    parts = nextmove.run(
        sample("cifar10", 2, 0, scratch), recipe=replace(recipe, learners=(Linear(),)), workspace=None
    ).model.parts
    objects = read_training(open_set("cifar10").side("train"))
    method = recipe_method(objects, recipe, 0, IN_PLACE)
    ensemble = method.trainer().fit(np.random.default_rng(0).permutation(len(objects)))
    nextmove.Model(replace(parts, recipe=method.recipe, ensemble=ensemble)).save(source)
    figure = nextmove.evaluate(open_set("cifar10").side("test"), source, metric="accuracy").metric.value
    print(f"The source's accuracy on cifar10: {figure:.3f}", flush=True)
    recipes = {
        "From scratch": Recipe(("colours",), learners=(Convnet(),)),
        "Option 1": Recipe(("image-embeddings",), image_model=str(source), learners=(Linear(30),)),
        "Option 2": Recipe(("colours",), learners=(FineTune(str(source), epochs=15),)),
    }
    print_header("Digits", *recipes)
    for count in (100, 500, 2000):
        train = read_training(sample("mnist", count // 10, 0, scratch))
        both = concat(train, read_labelled(open_set("mnist").side("test"), train.schema))
        rows, fresh, figures = np.random.default_rng(0).permutation(count), np.arange(count, len(both)), []
        for recipe in recipes.values():
            scores = recipe_method(both, recipe, 0, IN_PLACE).start()(rows)(fresh)[0]
            figures.append(f"{np.mean(scores.argmax(axis=1) == both.truth[fresh]):.3f}")
        print_row(f"{count:,}", *figures)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as place:
            {one.__name__: one for one in (augmentation, synthesis, frozen, embedding, banking, digits)}[
                name
            ](Path(place))
