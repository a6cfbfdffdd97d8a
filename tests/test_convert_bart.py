"""compgen convert-bart, judged by the `transformers` model that it came from."""

import json
import os
import shutil
from argparse import Namespace
from functools import cache

import pytest
import torch
from commands import compgen
from fairseq.data.data_utils import collate_tokens
from fairseq.models.bart import BARTModel
from tiny_bart import write_hugging_face

from fairseq_compgen.models.bart_lean import LeanBart
from fairseq_compgen.pretrained.folder import Bart

TEXTS = ["archive messages from Chen Wei", " count(newest(about('café ☕'), 20))", "call Ada"]


@cache
def loaded(folder):
    files = {"gpt2_encoder_json": str(folder / "encoder.json"), "gpt2_vocab_bpe": str(folder / "vocab.bpe")}
    return BARTModel.from_pretrained(str(folder), "model.pt", **files).eval()


def batch(hub, left_pad=False):
    rows = [hub.encode(text) for text in TEXTS]
    source = collate_tokens(rows, 1, left_pad=left_pad)
    return source, source.ne(1).sum(dim=1), collate_tokens(rows[::-1], 1, 2, move_eos_to_beginning=True)


@cache
def reference(folder):
    from transformers import AutoTokenizer, BartForConditionalGeneration

    return BartForConditionalGeneration.from_pretrained(folder).eval(), AutoTokenizer.from_pretrained(folder)


@torch.no_grad()
def largest_difference(original, converted):
    hub, (theirs, tokenizer) = loaded(converted), reference(original)
    assert [hub.encode(text).tolist() for text in TEXTS] == tokenizer(TEXTS)["input_ids"]
    source, lengths, previous = batch(hub)
    logits = theirs(source, source.ne(1), previous).logits
    return float((hub.model(source, lengths, previous)[0] - logits)[previous.ne(1)].abs().max())


def test_the_ids_and_logits_are_those_of_transformers(hugging_face, bart):
    assert largest_difference(hugging_face, bart) < 1e-4


def test_shards_convert_to_the_same_weights(bart, tmp_path):
    assert not (write_hugging_face(tmp_path / "shards", shard="60KB") / "model.safetensors").exists()
    compgen("convert-bart", tmp_path / "shards", out=tmp_path / "out")
    assert Bart.read(tmp_path / "out").fingerprint == Bart.read(bart).fingerprint


@pytest.mark.skipif("REAL_BART" not in os.environ, reason="set REAL_BART=facebook/bart-base to download and check it")
def test_a_real_one(tmp_path):
    compgen("convert-bart", os.environ["REAL_BART"], out=tmp_path)
    print("largest difference:", difference := largest_difference(os.environ["REAL_BART"], tmp_path))
    assert difference < 1e-3


@pytest.fixture
def original(bart, tmp_path):
    """Laid out as fairseq's bart.base: half precision, no output projection, and a row for <mask>."""
    folder = shutil.copytree(bart, tmp_path / "bart.tiny", ignore=shutil.ignore_patterns("bart.json"))
    state = torch.load(folder / "model.pt", weights_only=True)
    state["model"] = {name: weight.half() for name, weight in state["model"].items() if "output_projection" not in name}
    torch.save(state, folder / "model.pt")
    return folder


def test_a_folder_of_fairseqs_own_converts_too(hugging_face, original, tmp_path):
    compgen("convert-bart", original, out=tmp_path / "again")
    assert 0 < largest_difference(hugging_face, tmp_path / "again") < 0.05


def test_a_dictionary_that_does_not_fit_is_named_and_nothing_is_left(original, tmp_path):
    lines = (original / "dict.txt").read_text().splitlines(keepends=True)
    (original / "dict.txt").write_text("".join(lines[:-10]))
    error = compgen("convert-bart", original, out=tmp_path / "again", fails=True)
    assert f"dict.txt does not fit the checkpoint: it has {len(lines) - 6} symbols" in error
    assert [path.name for path in tmp_path.iterdir()] == [original.name]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", json.dumps({"model_type": "t5"}), "model_type must be bart, not t5"),
        ("model.safetensors", "cut short", "model.safetensors is damaged or is not a BART's"),
        ("vocab.json", "[", "vocab.json is not a BPE vocabulary"),
    ],
)
def test_a_broken_file_is_named(hugging_face, tmp_path, file, content, message):
    (shutil.copytree(hugging_face, tmp_path / "copy") / file).write_text(content)
    assert message in compgen("convert-bart", tmp_path / "copy", out=tmp_path / "out", fails=True)


def test_a_name_that_cannot_be_had_gets_one_message(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    error = compgen("convert-bart", "nobody/nothing", out=tmp_path / "out", fails=True, afresh=True)
    assert "nobody/nothing is not a folder, and could not be downloaded" in error


def test_what_fairseq_would_compute_differently_is_refused(tmp_path):
    write_hugging_face(tmp_path / "scaled", scale_embedding=True)
    assert "has scaled embeddings" in compgen("convert-bart", tmp_path / "scaled", out=tmp_path / "out", fails=True)


@pytest.mark.parametrize("left_pad", [False, True])
@torch.no_grad()
def test_the_lean_model_starts_as_the_stock_one_and_its_two_passes_agree(bart, left_pad):
    hub = loaded(bart)
    lean = LeanBart.build_model(Namespace(**vars(hub.cfg.model), adapter_rank=4, frozen_layers=1), hub.task).eval()
    lean.load_state_dict(hub.model.state_dict())
    inputs = batch(hub, left_pad)
    real, stock = inputs[2].ne(1), hub.model(*inputs)[0]
    assert torch.allclose(lean(*inputs)[0][real], stock[real], atol=1e-4)

    for name, weight in lean.named_parameters():
        if name.endswith(".up"):
            weight.normal_(std=0.1)
    packed = lean(*inputs)[0][real]
    assert not torch.allclose(packed, stock[real], atol=1e-2)
    assert torch.allclose(packed, BARTModel.forward(lean, *inputs)[0][real], atol=1e-4)

    lean.cut_vocabulary(torch.tensor([7, 9]))
    narrow, extra = lean(*inputs)
    assert set(extra["pieces"].tolist()) == {0, 1, 2, 3, 7, 9, *inputs[0].flatten().tolist()}
    assert torch.allclose(narrow[real], packed[:, extra["pieces"]], atol=1e-4)
    decoded = BARTModel.forward(lean, *inputs)[0]
    assert set(decoded[2, 0].isfinite().nonzero().flatten().tolist()) == {0, 1, 2, 3, 7, 9, *inputs[0][2].tolist()}
