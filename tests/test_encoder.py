"""The parts of `--arch encoder`, on a tiny encoder."""

import json
import shutil
from argparse import Namespace
from types import SimpleNamespace

import huggingface_hub
import pytest
import safetensors.torch
import torch
from cafe import cafe
from hypothesis import given
from hypothesis import strategies as st
from tiny_encoder import write_encoder

from fairseq_compgen.augment.online.layers import padded
from fairseq_compgen.core.text import cut
from fairseq_compgen.decoding.vocabulary import OpenDictionary, Outputs
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.models.encoder.model import EncoderModel
from fairseq_compgen.models.encoder.reader import Reader
from fairseq_compgen.models.encoder.symbols import name_words
from fairseq_compgen.models.fluency import Fluency
from fairseq_compgen.models.word_vectors import WordVectors
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.pretrained.encoders import fetch_encoder, weights_fingerprint
from fairseq_compgen.runtime.copied import find_values, positions
from fairseq_compgen.runtime.symbols import UNUSUAL
from fairseq_compgen.tasks.optimizer import TwoRateAdam
from fairseq_compgen.tasks.precision import Autocast


@pytest.fixture(scope="module")
def task():
    forms = learn_notation("json", train := cafe(60)).forms(train)
    pairs, sides = list(map(forms.model.encode, train)), [OpenDictionary(), OpenDictionary()]
    for pair in pairs:
        for dictionary, words in zip(sides, pair, strict=True):
            for word in words:
                dictionary.add_symbol(word)
    return SimpleNamespace(
        source_dictionary=sides[0], target_dictionary=sides[1], forms=forms, subwords=None, training_pairs=lambda: pairs
    )


@pytest.fixture(scope="module")
def model(task, encoder):
    torch.manual_seed(0)
    return EncoderModel.build_model(Namespace(encoder=str(encoder), decoder_hidden_size=16), task).eval()


def batch(task, pairs, left=False):
    sources = [task.source_dictionary.ids(pair.source) for pair in pairs]
    targets = [task.target_dictionary.ids(pair.target) for pair in pairs]
    history = padded([ids[-1:] + ids[:-1] for ids in targets], 1)
    return (padded(sources, 1, left), torch.tensor(list(map(len, sources))), history), padded(targets, 1)


def test_values_are_the_longest_runs_and_else_the_next():
    source = ["the", "cat", "and", "the", "dog", "and", "the"]
    assert find_values(source, ["f", "x=", "the", "dog", "/", "y=", "the", "/", "z=", "cat"]) == [
        (1, 3, 5),
        (5, 6, 7),
        (8, 1, 2),
    ]


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abcxy")))
def test_each_token_is_placed_at_its_own_word(source, target):
    found = positions(source, target)
    assert [source[at] if at >= 0 else None for at in found] == [word if word in source else None for word in target]


@pytest.mark.parametrize(
    ("symbol", "words"),
    [("FindEvents", "find events"), ('SL:DATE_TIME="', "date time"), ("getHTTPCode2", "get http code 2"), ("(", "")],
)
def test_a_name_is_read_as_words(symbol, words):
    assert name_words(symbol) == tuple(words.split())


@torch.no_grad()
def test_a_word_is_the_mean_of_its_pieces_as_transformers_reads_them(model, encoder):
    from transformers import AutoModel, AutoTokenizer

    pieces = AutoTokenizer.from_pretrained(encoder)("Make QX, rolls", return_tensors="pt")
    (expected,) = AutoModel.from_pretrained(encoder)(**pieces).last_hidden_state
    found = model.encoder.reader([cut(["Make", "QX,", "rolls"]), ("a",) * 9])[0]
    words = [expected[1], expected[2:4].mean(dim=0), expected[4], expected[5], expected.mean(dim=0)]
    torch.testing.assert_close(found[:5], torch.stack(words))


@torch.no_grad()
def test_every_word_is_read_in_a_sentence_that_is_longer_than_the_encoders_positions(model):
    found = model.encoder.reader([("rolls",) * 100, ("\u200b",), ("[SEP]", "漢")])
    assert found[0].norm(dim=1).all() and found.isfinite().all()


@torch.no_grad()
def test_padding_and_searching_change_no_probability(model, task):
    pairs = task.training_pairs()[:6]
    for left in (False, True):
        inputs, target = batch(task, pairs, left)
        output = model(*inputs)
        chosen = output[0].gather(2, model.get_targets({"target": target}, output).unsqueeze(2)).squeeze(2)
        for pair, together in zip(pairs, chosen, strict=True):
            (source, length, history), alone = batch(task, [pair])
            words = task.target_dictionary
            outputs = Outputs(source, task.source_dictionary, words, len(words), copying=True)
            read, state = model.encoder(source, length, outputs.copy_ids), {}
            steps = [model.decoder(history[:, : at + 1], read, state)[0] for at in range(alone.size(1))]
            searched = torch.cat(steps, dim=1).gather(2, alone.unsqueeze(2)).flatten()
            searched[0] += model.encoder.tagger.log_prob(read, [0], [alone[0, :-1].tolist()])[0]
            torch.testing.assert_close(searched, together[: len(searched)], atol=1e-3, rtol=1e-4)


@torch.no_grad()
def test_no_tensor_is_made_on_the_default_device(model, task):
    inputs, _ = batch(task, task.training_pairs()[:3])
    with torch.device("meta"):
        assert model(*inputs)[0].isfinite().all()


def test_a_slot_that_a_function_never_had_is_unlikely_and_not_forbidden(model, task):
    symbols, ids = model.decoder.symbols, task.target_dictionary.encode(["cancel", 'name="', 'size="'])
    cancel, name, size, _ = symbols.of(ids)
    assert (symbols.prior[cancel, name], symbols.prior[cancel, size]) == (0, UNUSUAL)


def test_it_learns_under_autocast_and_its_pretrained_weights_at_their_own_rate(task, encoder):
    model = EncoderModel.build_model(Namespace(encoder=str(encoder)), task)
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    before = {name: weight.detach().clone() for name, weight in trained.items()}
    optimizer = TwoRateAdam(SimpleNamespace(lr=[1], weight_decay=0, pretrained_lr_scale=0.1), trained.values())
    optimizer.set_lr(0.01)
    inputs, target = batch(task, task.training_pairs()[:8])
    output = Autocast("bf16", model)(model)(*inputs)
    (-output[0].gather(2, model.get_targets({"target": target}, output).unsqueeze(2)).sum()).backward()
    assert all(weight.grad.isfinite().all() for weight in trained.values())  # data-parallel workers need every one
    optimizer.step()
    moved = {name: float((weight.detach() - before[name]).abs().max()) for name, weight in trained.items()}
    steps = [max(step for name, step in moved.items() if ("transformer" in name) == kind) for kind in (True, False)]
    assert steps == pytest.approx([0.001, 0.01], rel=0.01)


@pytest.mark.parametrize(
    ("lost", "message"),
    [("model.safetensors", "needs config.json and model.safetensors"), ("tokenizer.json", "has no tokenizer")],
)
def test_a_folder_that_lacks_a_file(encoder, tmp_path, lost, message):
    (shutil.copytree(encoder, tmp_path / "copy") / lost).unlink()
    with pytest.raises(CompgenError, match=message):
        Reader.pretrained(str(tmp_path / "copy"))


def test_what_is_no_encoder(hugging_face):
    with pytest.raises(CompgenError, match="has a decoder"):
        Reader.pretrained(str(hugging_face))
    with pytest.raises(CompgenError, match="no such folder"):
        fetch_encoder("./missing")


KINDS = {
    "bert": {"dtype": torch.bfloat16, "shard": "40KB"},
    "modernbert": {"dtype": torch.float16},
    "qwen3": {"dtype": torch.bfloat16, "num_key_value_heads": 1, "head_dim": 16},
    "albert": {},
    "squeezebert": {"embedding_size": 32},  # it always calls its pooler
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_deep_encoder_learns_and_is_rebuilt_from_its_checkpoint(task, tmp_path, kind):
    args = Namespace(encoder=str(write_encoder(tmp_path, kind, num_hidden_layers=9, **KINDS[kind])))
    model, (inputs, _) = EncoderModel.build_model(args, task).eval(), batch(task, task.training_pairs()[:4])
    rebuilt = EncoderModel.build_model(args, task).eval()
    torch.nn.Module.load_state_dict(rebuilt, model.state_dict())
    assert rebuilt.encoder.reader.config["num_hidden_layers"] == 8
    output = model(*inputs)[0]
    assert torch.equal(rebuilt(*inputs)[0], output)
    output[:, 0, -1].sum().backward()
    assert any(weight.grad is not None and weight.grad.any() for weight in model.encoder.reader.parameters())
    assert WordVectors.build(Namespace(word_vectors=args.encoder), task.source_dictionary).of_ids(inputs[0]).any()
    assert Fluency([("two", "rolls")], args.encoder).passes([("rolls", "two")]) == [True]  # as it is untrained


@pytest.mark.parametrize(("kind", "frozen", "learns"), [("bert", 3, ["3"]), ("albert", 3, ["0"]), ("albert", 4, [])])
def test_a_layer_that_is_shared_learns_unless_every_use_of_it_is_frozen(tmp_path, kind, frozen, learns):
    reader = Reader.pretrained(str(write_encoder(tmp_path, kind, num_hidden_layers=4)))
    reader.freeze(frozen)
    assert sorted({name.split(".")[3] for name, weight in reader.named_parameters() if weight.requires_grad}) == learns


@torch.no_grad()
def test_a_square_batch_is_read_right_by_a_model_that_puts_the_pieces_first(tmp_path):
    reader = Reader.pretrained(str(write_encoder(tmp_path, "longformer", attention_window=4)))
    torch.testing.assert_close(reader([("a", "b"), ("a",), ("b",), ("c",)])[:1], reader([("a", "b")]))


def test_weights_that_would_stay_random_are_refused_by_name(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "copy")
    weights = safetensors.torch.load_file(encoder / "model.safetensors")

    def load(weights):
        safetensors.torch.save_file(weights, folder / "model.safetensors", {"format": "pt"})
        return Reader.pretrained(str(folder))

    load({f"bert.{name}": weight for name, weight in weights.items() if "pooler" not in name})
    with pytest.raises(CompgenError, match=r"16 of the model's weights are not in its files, such as encoder\.layer"):
        load({name.replace("layer.", "block."): weight for name, weight in weights.items()})
    with pytest.raises(CompgenError, match=r"another shape there, such as embeddings\.LayerNorm\.bias"):
        load(weights | {"embeddings.LayerNorm.bias": torch.zeros(3)})


def test_a_tokenizer_with_more_pieces_than_the_model_is_refused(tmp_path):
    with pytest.raises(CompgenError, match="has embeddings for 100 pieces, but its tokenizer has"):
        Reader.pretrained(str(write_encoder(tmp_path, vocab_size=100)))


def test_a_cache_is_completed_whichever_file_it_lacks_and_then_needs_no_network(tmp_path, monkeypatch):
    hub, cache, asked = write_encoder(tmp_path / "hub", shard="40KB"), tmp_path / "cache", []

    def snapshot_download(name, revision, allow_patterns, local_files_only=False):
        if not local_files_only:
            asked.extend(shutil.copy(file, cache) for pattern in allow_patterns for file in hub.glob(pattern))
        return cache

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    cache.mkdir()
    files = sorted(file.name for file in hub.iterdir())
    for lost in [None, *files]:
        if lost:
            (cache / lost).unlink()
        assert sorted(file.name for file in fetch_encoder("some/encoder").iterdir()) == files
    asked.clear()
    assert fetch_encoder("some/encoder") == cache and not asked

    last = max(json.loads((hub / "model.safetensors.index.json").read_text())["weight_map"].values())
    (cache / last).write_bytes(b"other weights")
    assert weights_fingerprint(cache) != weights_fingerprint(hub)
    (hub / last).unlink()
    with pytest.raises(CompgenError, match=f"needs config.json and {last}"):
        fetch_encoder(str(hub))
