"""Spans are in words, and the model reads pieces."""

import re
from argparse import Namespace

import pytest
import torch
from commands import call, compgen, generate, last_score, lines_of, train, train_observed, write_pairs
from fairseq.data import Dictionary, encoders
from fairseq.data.encoders.moses_tokenizer import MosesTokenizer, MosesTokenizerConfig
from hypothesis import given
from hypothesis import strategies as st
from mail import is_right, mail, named_arguments
from tiny_bart import gpt2_flags, model_flags

from fairseq_compgen.core.files import write_lines
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.subwords.bpe import load_bpe
from fairseq_compgen.subwords.codec import Codec
from fairseq_compgen.subwords.moses import Moses

PAIRS = mail(150, named_arguments)
MOSES = MosesTokenizer(MosesTokenizerConfig("en", "en"))
SENTENCES = st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), min_size=1).map(tuple)


@pytest.fixture(scope="module")
def gpt2(bart):
    return load_bpe("gpt2", bart)


@pytest.fixture(scope="module")
def tokenizer(hugging_face):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(hugging_face)


@pytest.fixture(scope="module")
def dictionary(bart):
    return Dictionary.load(str(bart / "dict.txt"))


@given(words=SENTENCES.filter(lambda words: not re.search("<.*>", "".join(words))), space=st.booleans())
def test_any_words_get_the_ids_of_their_text_and_come_back(gpt2, tokenizer, dictionary, words, space):
    codec = Codec(gpt2, start=True, space=space)
    pieces = codec.split(words)
    assert [*map(dictionary.index, pieces), 2] == tokenizer(" " * space + " ".join(words))["input_ids"]
    assert codec.merge(pieces) == words


@pytest.mark.parametrize("text", ["f ( x_1 , 'a' ) < 3.5 & [ y ]", "isn't Jean-Luc's e-mail here?", 'say "a|b".'])
def test_moses_gives_back_the_very_words(text):
    words = tuple(text.split())
    codec = Codec(moses=Moses.of("en", Moses.of("en").cut_words([words])))
    assert " ".join(codec.split(words)) == MOSES.encode(text) != text
    assert codec.merge(codec.split(words)) == words


def own_folder(folder, encode, dictionary=None):
    """As a user's recipe makes it."""
    for side, language in enumerate(["x", "y"]):
        write_lines(folder / f"all.{language}", (encode(" ".join(pair[side])) for pair in PAIRS))
    prefixes = {f"{split}pref": folder / "all" for split in ("train", "valid", "test")}
    dictionaries = {"srcdict": dictionary, "tgtdict": dictionary}
    call("fairseq-preprocess", source_lang="x", target_lang="y", destdir=folder / "bin", **prefixes, **dictionaries)
    return folder / "bin"


def assert_fresh_and_right(batches, folder, languages, encode, decode):
    """Every row that θ trained on is what encoding its text gives, and the new ones are sentences of the language."""
    dictionaries = [Dictionary.load(str(folder / f"dict.{language}.txt")) for language in languages]
    new = set()
    for row in (row for batch in batches for row in batch["rows"]):
        texts = [decode(known.string(torch.tensor(ids))).strip() for ids, known in zip(row, dictionaries, strict=True)]
        for text, ids, known in zip(texts, row, dictionaries, strict=True):
            assert known.encode_line(encode(text), add_if_not_exist=False).tolist() == ids
        source, target = texts  # a prepared folder leaves out the last closing brackets
        new.add(Pair.from_text(source, target + " )" * (target.count("(") - target.count(")"))))
    new -= set(PAIRS)
    assert len(new) > 20
    assert sum(is_right(*map(" ".join, pair), named_arguments) for pair in new) > 0.8 * len(new)


ONLINE = {"max_update": 12, "augmenter_warmup": 0, "clean_share": 0, "disable_validation": True}


@pytest.fixture(scope="module")
def numerals(gpt2, bart, tmp_path_factory):
    return own_folder(tmp_path_factory.mktemp("numerals"), gpt2.encode, bart / "dict.txt")


def test_a_users_gpt2_folder_is_substituted_in_within_the_limits(numerals, bart, gpt2, tmp_path):
    """The tiny BART has 64 positions, which some of the training pairs already exceed."""
    limits = {"batch_size": None, "max_tokens": 400}
    options = ONLINE | gpt2_flags(bart) | model_flags(bart) | limits | {"required_batch_size_multiple": 1}
    batches = train_observed(numerals, tmp_path, **options)["batches"]
    assert_fresh_and_right(batches, numerals, "xy", gpt2.encode, gpt2.decode)
    assert all(batch["width"] <= 64 and batch["width"] * len(batch["rows"]) <= 400 for batch in batches)
    assert len(batches) > ONLINE["max_update"]

    output = generate(
        numerals, tmp_path, beam=1, max_len_b=4, skip_invalid_size_inputs_valid_test=True, **gpt2_flags(bart)
    )
    references = lines_of("T", output)
    assert 50 < len(references) < len(PAIRS)
    assert all(text == " ".join(PAIRS[row].target) for row, text in references.items())


def test_numerals_are_never_taken_for_words(numerals, tmp_path):
    error = train(numerals, tmp_path, fails=True, tokenizer="moses", source_lang="x", target_lang="y", **ONLINE)
    assert "--bpe gpt2 --gpt2-encoder-json encoder.json --gpt2-vocab-bpe vocab.bpe" in error
    write_pairs(tmp_path / "new.tsv", PAIRS)
    assert "--gpt2-encoder-json" in train(numerals, tmp_path, fails=True, augmented=tmp_path / "new.tsv", **ONLINE)


def test_data_with_another_dictionary_than_the_checkpoints_is_refused(data, bart, tmp_path):
    options = model_flags(bart) | {"arch": "bart_base", "max_update": 1}
    for language in ("src", "tgt"):  # BART shares one
        (tmp_path / f"dict.{language}.txt").write_bytes((data / "dict.src.txt").read_bytes())
    for file in [*data.glob("*.bin"), *data.glob("*.idx")]:
        (tmp_path / file.name).write_bytes(file.read_bytes())
    error = train(tmp_path, tmp_path / "run", fails=True, augmenter="none", **options)
    assert f"the dictionary of {tmp_path} does not fit the checkpoint" in error


@pytest.fixture(scope="module")
def in_pieces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    file = write_pairs(folder / "pairs.tsv", PAIRS)
    compgen(
        "prepare", file, dev=file, test=file, bpe="sentencepiece", pieces=150, tokenizer="moses", out=folder / "data"
    )
    return folder / "data"


@pytest.fixture(scope="module")
def sentencepiece(in_pieces):
    return encoders.build_bpe(
        Namespace(bpe="sentencepiece", sentencepiece_model=str(in_pieces / "sentencepiece.bpe.model"))
    )


def unmosesed(text):
    return text.replace(" _ ", "_")


def test_prepare_learns_pieces_after_moses_and_scoring_undoes_both(in_pieces, sentencepiece, tmp_path):
    batches = train_observed(in_pieces, tmp_path, **ONLINE)["batches"]
    assert_fresh_and_right(
        batches,
        in_pieces,
        ["src", "tgt"],
        lambda text: sentencepiece.encode(MOSES.encode(text)),
        lambda text: unmosesed(sentencepiece.decode(text)),
    )
    train(in_pieces, tmp_path / "longer", max_update=180, augmenter="none")
    output = generate(in_pieces, tmp_path / "longer", beam=1)
    assert lines_of("T", output) == {row: " ".join(pair.target) for row, pair in enumerate(PAIRS)}
    assert last_score(output) > 30


def test_offline_pairs_are_tokenised_where_moses_changes_only_their_targets(tmp_path):
    pairs = [
        Pair.from_text(f"mail {word} {name}", f"sent_{word} ( {name} )") for word in ("to", "by") for name in "ABC"
    ]
    file = write_pairs(tmp_path / "pairs.tsv", pairs[1:])
    compgen("prepare", file, dev=file, tokenizer="moses", out=tmp_path / "data")
    new = write_pairs(tmp_path / "new.tsv", pairs[:1])
    assert "mixing 1 generated" in train(tmp_path / "data", tmp_path, augmented=new, augmenter="none", max_update=1)


@pytest.mark.parametrize("named", [True, False])
def test_a_users_sentencepiece_folder_needs_no_model_file(in_pieces, sentencepiece, tmp_path, named):
    folder = own_folder(tmp_path, sentencepiece.encode)
    flags = {"bpe": "sentencepiece", "sentencepiece_model": in_pieces / "sentencepiece.bpe.model"} if named else {}
    batches = train_observed(folder, tmp_path, **ONLINE | flags)["batches"]
    assert_fresh_and_right(batches, folder, "xy", sentencepiece.encode, sentencepiece.decode)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pieces": 100}, "--pieces goes with --bpe sentencepiece"),
        ({"bpe": "sentencepiece", "pieces": 5}, "--pieces must be at least"),
    ],
)
def test_bad_subword_flags_get_one_message(files, tmp_path, options, message):
    assert message in compgen("prepare", files[0], out=tmp_path / "data", fails=True, **options)
    assert not list(tmp_path.iterdir())


def test_a_pair_beyond_barts_positions_is_refused_before_training(bart, tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", [*PAIRS, Pair(("call", "Z" * 70), ("call", "Z" * 70))])
    assert "the model takes at most 63" in compgen("prepare", file, bart=bart, out=tmp_path / "data", fails=True)
