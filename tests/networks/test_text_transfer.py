"""With a tiny ONNX model that knows which words are alike, so that nothing is downloaded."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from onnx import TensorProto, helper, numpy_helper
from samples import WORDS
from tokenizers import Tokenizer, models, pre_tokenizers

import nextmove
from nextmove.features.dense import embedded
from nextmove.networks import hub, onnx_text
from nextmove.recipe.recipe import Linear, Recipe

# The first half of the words leans one way, and the second half the other.
TABLE = np.random.default_rng(0).normal(size=(len(WORDS) + 1, 8)).astype(np.float32)
TABLE[:, 0] += np.where(np.arange(len(TABLE)) < len(WORDS) // 2, 3, -3)


@pytest.fixture
def pretrained(tmp_path):
    (folder := tmp_path / "tiny").mkdir()
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate([*WORDS, "?"])}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [None, None, 8])],
        [numpy_helper.from_array(TABLE, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder


def reviews(count, seed=0):
    """Two words each, so that most are never seen twice."""
    random, half = np.random.default_rng(seed), len(WORDS) // 2
    texts = [" ".join(random.choice(WORDS[half:] if row % 2 else WORDS[:half], 2)) for row in range(count)]
    return pl.DataFrame({"text": texts, "label": ["good", "bad"] * (count // 2)})


def test_an_embedding_is_the_mean_of_its_tokens_at_length_one(pretrained):
    vectors = embedded(
        hub.open_body(str(pretrained), "text", False), pl.Series([f"{WORDS[3]} {WORDS[9]}", ""])
    )
    assert vectors[0] == pytest.approx((TABLE[3] + TABLE[9]) / np.linalg.norm(TABLE[3] + TABLE[9]), abs=1e-6)
    assert np.isfinite(vectors).all()


def test_transfer_is_measured_applied_and_travels_inside_the_model(cli, pretrained, monkeypatch):
    reviews(120).write_csv("train.csv")
    Path("words.toml").write_text('features = ["words"]')
    cli("run", "train.csv", "--recipe", "words.toml")
    (move,) = cli("try", "transfer", "--pretrained", pretrained, "--json").json["moves"]
    assert move["recommended"] and move["command"] == f"nextmove apply transfer --pretrained {pretrained}"
    with monkeypatch.context() as patch:
        patch.setattr(onnx_text, "embedder", None)
        assert cli("apply", "transfer", "--pretrained", pretrained, "--json").json["gain"]["low"] > 0
    cli("export", "m.nextmove")
    shutil.rmtree(pretrained)
    fresh = reviews(100, 1)
    fresh.write_csv("fresh.csv")
    script = (
        "import nextmove, sys; print(nextmove.evaluate('fresh.csv', 'm.nextmove').metric.value, "
        "'torch' in sys.modules, 'huggingface_hub' in sys.modules)"
    )
    score, *heavy = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    ).stdout.split()
    assert float(score) > 0.95 and heavy == ["False", "False"]


def test_run_never_downloads_and_offline_forbids_it(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(hub, "download", None)
    monkeypatch.setattr("nextmove.loop.readiness.download", None)
    recipe = Recipe(("text-embeddings",), text_model="nobody/absent", learners=(Linear(),))
    with pytest.raises(nextmove.InputError, match="nextmove fetch nobody/absent"):
        nextmove.run(reviews(40), recipe=recipe, workspace=None)
    reviews(40).write_csv("train.csv")
    cli("run", "train.csv")
    finished = cli("apply", "transfer", "--pretrained", "nobody/absent", "--offline")
    assert finished.code == 2 and "nextmove fetch nobody/absent" in finished.err


def test_a_download_is_announced_first_and_its_failure_names_the_remedy(cli, monkeypatch):
    def unreachable(*_):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.list_repo_files", unreachable)
    finished = cli("fetch", "nobody/absent")
    assert finished.code == 2 and finished.err.startswith("Downloading nobody/absent")
    assert "(no route)" in finished.err and "nextmove fetch nobody/absent" in finished.err


def test_pickled_weights_and_broken_graphs_are_refused(pretrained):
    (pretrained / "model.onnx").write_bytes(b"broken")
    with pytest.raises(nextmove.InputError, match="Cannot use the model"):
        hub.open_body(str(pretrained), "text", False).embed(["x"])
    (pretrained / "model.onnx").rename(pretrained / "pytorch_model.bin")
    with pytest.raises(nextmove.InputError, match="Pickled weights are never loaded"):
        hub.open_body(str(pretrained), "text", False)


def test_without_the_extra_the_command_that_installs_it_is_given(monkeypatch):
    monkeypatch.setattr("nextmove.networks.body.has_torch", lambda: False)
    with pytest.raises(nextmove.InputError, match=r"pip install \".\[torch\]\""):
        nextmove.run(reviews(40), learner="fine-tune", workspace=None)


def test_a_network_in_use_can_be_sent_to_another_process(pretrained):
    body = hub.open_body(str(pretrained), "text", False)
    vectors = body.embed(WORDS[:3])
    assert (pickle.loads(pickle.dumps(body)).embed(WORDS[:3]) == vectors).all()
