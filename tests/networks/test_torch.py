"""With tiny networks of random weights, so that nothing is downloaded."""

import json

import numpy as np
import polars as pl
import pytest
from samples import WORDS, messages, write_shapes

import nextmove
from nextmove.data.images import squares
from nextmove.data.read import read_training
from nextmove.features.dense import embedded
from nextmove.networks.body import WEIGHTS
from nextmove.networks.hub import open_body
from nextmove.recipe.recipe import Convnet, FineTune, Linear, Recipe

torch = pytest.importorskip("torch", reason="the torch extra is not installed")
transformers = pytest.importorskip("transformers", reason="the torch extra is not installed")
SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}


def weights(body):
    from safetensors.torch import load

    return load(body.files[WEIGHTS].tobytes())


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    result = nextmove.run(
        write_shapes(root / "shapes", 12), recipe=Recipe(learners=(Convnet(2),)), workspace=None
    )
    result.model.save(root / "shapes.nextmove")
    return result, root / "shapes.nextmove", write_shapes(root / "other", 8, ("cross", "ring"), 1)


@pytest.fixture
def vision(tmp_path):
    torch.manual_seed(0)
    network = transformers.ViTModel(transformers.ViTConfig(image_size=32, patch_size=8, **SMALL)).eval()
    network.save_pretrained(folder := tmp_path / "vit")
    (folder / "preprocessor_config.json").write_text(
        '{"size": 32, "image_mean": [0.4, 0.5, 0.6], "image_std": 0.25}'
    )
    return network, folder


def test_the_convnet_has_five_layers_learns_and_is_stored(source, tmp_path):
    result, path, _ = source
    fresh = write_shapes(tmp_path, 10, seed=2)
    assert sum(own.ndim > 1 for own in weights(result.model.parts.bodies[0]).values()) + 1 == 5
    assert nextmove.evaluate(fresh, path).metric.value > 0.9
    assert nextmove.load(path).predict_proba(fresh) == pytest.approx(result.model.predict_proba(fresh))


def test_option_1_leaves_the_body_as_it_was_and_option_2_changes_every_layer(source):
    result, path, other = source
    before = weights(result.model.parts.bodies[0])
    recipes = (
        Recipe(("image-embeddings",), image_model=str(path), learners=(Linear(3),)),
        Recipe(learners=(FineTune(str(path), epochs=1),)),
    )
    frozen, tuned = (nextmove.run(other, recipe=recipe, workspace=None) for recipe in recipes)
    assert all(torch.equal(own, before[name]) for name, own in weights(frozen.model.parts.bodies[0]).items())
    assert not any(
        torch.equal(own, before[name]) for name, own in weights(tuned.model.parts.bodies[0]).items()
    )
    assert (
        frozen.classes == tuned.classes == ("cross", "ring")
        and min(frozen.metric.value, tuned.metric.value) > 0.8
    )


def test_image_embeddings_agree_with_transformers_itself(vision, source):
    network, folder = vision
    cells = read_training(source[2]).frame["image"]
    pixels = (squares(cells.to_list(), 32) / 255 - [0.4, 0.5, 0.6]) / 0.25
    with torch.no_grad():
        first = network(torch.tensor(pixels).permute(0, 3, 1, 2).float()).last_hidden_state[:, 0].numpy()
    ours = embedded(open_body(str(folder), "image", False), cells)[:, :32] * 3**0.5
    assert ours == pytest.approx(first / np.linalg.norm(first, axis=1, keepdims=True), abs=0.02)


def test_code_that_comes_with_a_model_is_never_run(vision, source):
    _, folder = vision
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Own: pass")
    config = json.loads((folder / "config.json").read_text())
    config |= {"auto_map": {"AutoModel": "own.Own", "AutoConfig": "own.Own"}}
    cells = read_training(source[2]).frame["image"][:1]
    (folder / "config.json").write_text(json.dumps(config))
    assert embedded(open_body(str(folder), "image", False), cells).shape == (1, 96)
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(nextmove.InputError, match="never run"):
        embedded(open_body(str(folder), "image", False), cells)
    assert not (folder / "ran").exists()


def test_a_text_model_is_fine_tuned_stored_and_loaded(tmp_path):
    from tokenizers import Tokenizer, models, pre_tokenizers

    torch.manual_seed(0)
    words = {word: at for at, word in enumerate(["?", *WORDS, "jackpot"])}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **SMALL)).save_pretrained(
        tmp_path / "bert"
    )
    tokenizer = Tokenizer(models.WordLevel(words, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "bert/tokenizer.json"))
    recipe = Recipe(learners=(FineTune(str(tmp_path / "bert"), epochs=25, rate=0.003),))
    # A network of random weights cannot find one word among twelve from so few rows.
    short, fresh = (messages(160, seed).with_columns(pl.col("text").str.tail(11)) for seed in (0, 1))
    nextmove.run(short, recipe=recipe, workspace=None).model.save(tmp_path / "m")
    assert nextmove.evaluate(fresh, tmp_path / "m").metric.value > 0.9
