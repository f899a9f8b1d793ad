"""Moves that add or drop a feature block, or change how words are counted."""

from collections.abc import Iterator
from dataclasses import replace

from nextmove.data.dataset import Kind
from nextmove.features.blocks import BLOCKS, BagBlock, blocks_of
from nextmove.features.table import Features
from nextmove.moves.move import Move
from nextmove.recipe.recipe import Recipe

# By id: the blocks, the title and the promise.
ADDITIONS = {
    "words": (("words",), "word features", 0.05),
    "pairs": (("pairs",), "word pairs", 0.03),
    "characters": (("characters",), "runs of characters", 0.05),
    "routing": (("routing",), "routing features", 0.05),
    "body": (("body",), "HTML, link and style features", 0.01),
    "disguises": (("disguises",), "repair disguised words", 0.001),
    "numbers": (("numbers",), "the number columns", 0.1),
    "categories": (("categories",), "the category columns", 0.1),
    "interactions": (("interactions",), "interactions of numbers", 0.01),
    "date-parts": (("times", "calendar", "spans"), "date parts", 0.02),
    "gradients": (("gradients",), "edge features", 0.3),
    "colours": (("colours",), "colour features", 0.05),
    "pixels": (("pixels",), "raw pixels", 0.002),
}
# Without one of these there may be nothing left for some learner to read.
MAINSTAYS = ("words", "stems", "numbers", "categories", "lengths", "gradients")
VOCABULARIES = (100, 10_000, 50_000)
LONG_OPENING = 1500


def block_moves(recipe: Recipe, features: Features) -> Iterator[Move]:
    schema = features.data.schema
    for name, (blocks, title, promise) in ADDITIONS.items():
        lacking = [one for one in blocks if one not in recipe.features and BLOCKS[one].columns(schema)]
        if lacking and not (name == "words" and "stems" in recipe.features):
            yield Move(name, title, replace(recipe, features=(*recipe.features, *lacking)), promise)
    for name in recipe.features:
        rest = tuple(one for one in recipe.features if one != name)
        # Its twin must stay, so that every learner has something to read.
        is_bag, reads = isinstance(BLOCKS[name], BagBlock), BLOCKS[name].reads
        has_twin = (
            blocks_of(rest, BagBlock)
            if is_bag
            else any(BLOCKS[one].reads is reads or reads is Kind.TIME for one in rest)
        )
        if name not in MAINSTAYS and has_twin:
            yield Move(f"drop-{name}", f"do without {name}", with_blocks(recipe, rest))


def with_blocks(recipe: Recipe, blocks: tuple[str, ...]) -> Recipe:
    """Without the settings of any block that is gone."""
    return replace(
        recipe,
        features=blocks,
        text_model=recipe.text_model * ("text-embeddings" in blocks),
        image_model=recipe.image_model * ("image-embeddings" in blocks),
        stemmer=recipe.stemmer if "stems" in blocks else Recipe.stemmer,
    )


def word_moves(recipe: Recipe, features: Features) -> Iterator[Move]:
    if "words" in recipe.features and "stems" not in recipe.features:
        stemmed = tuple("stems" if name == "words" else name for name in recipe.features)
        yield Move("stemming", "stemming", replace(recipe, features=stemmed), 0.006)
    words = max((bag.size for name, bag in features.bags.items() if name in ("words", "stems")), default=0)
    for size in VOCABULARIES:
        if size < words or recipe.vocabulary:
            title = f"only the {size:,} commonest words"
            yield Move(f"vocabulary-{size}", title, replace(recipe, vocabulary=size), 0.001)
    if recipe.vocabulary:
        yield Move("vocabulary-all", "every word", replace(recipe, vocabulary=0), 0.02)
    texts = [column.name for column in BLOCKS["characters"].columns(features.data.schema)]
    if "characters" in recipe.features and (opening := recipe.settled()[0]) < LONG_OPENING:
        shares = [
            (features.data.frame[name].str.len_bytes() > 2 * opening).to_numpy().mean() for name in texts
        ]
        if max(shares) > 0.2:
            further = replace(recipe, opening=3 * opening)
            yield Move("read-further", "characters from more of each text", further, 0.02)
    if features.bags:
        idf, lean = recipe.settled()[1], recipe.bayes_power
        more_lean, less_lean = min(round(lean + 0.3, 2), 2), max(round(lean - 0.3, 2), 0)
        more_idf, less_idf = min(round(idf + 0.4, 2), 2), max(round(idf - 0.4, 2), 0)
        yield Move("telling-words", "weigh telling words more", replace(recipe, bayes_power=more_lean), 0.005)
        yield Move("even-words", "weigh telling words less", replace(recipe, bayes_power=less_lean), 0.005)
        yield Move("rare-words", "weigh rare words more", replace(recipe, idf_power=more_idf), 0.005)
        yield Move("common-words", "weigh rare words less", replace(recipe, idf_power=less_idf), 0.005)
