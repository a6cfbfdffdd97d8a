"""`--position-tokens`, `--copy-stems` and `--word-vectors`, through fairseq's own commands."""

import random
import shutil

import pytest
import torch
from commands import checkpoint, compgen, generate, last_score, train, write_pairs

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.decoding.vocabulary import OpenDictionary

VERBS = ("bake", "paint", "clean", "watch", "climb", "count", "taste", "carve")


def marked(rng, length):
    """`so baked so` is `bake p1`."""
    at, verb = rng.randrange(length), rng.choice(VERBS)
    words = [rng.choice(("so", "well", "then")) for _ in range(length)]
    words[at] = f"{verb.removesuffix('e')}ed"
    return Pair(tuple(words), (verb, f"p{at}"))


def prepared(folder, pairs, test):
    files = (write_pairs(folder / f"{name}.tsv", rows) for name, rows in (("train", pairs), ("test", test)))
    compgen("prepare", next(files), dev=(held := next(files)), test=held, notation="flat", out=folder / "data")
    return folder / "data"


@pytest.fixture(scope="module")
def positions(tmp_path_factory):
    """Training has the positions past 3 in one row only."""
    rng = random.Random(0)
    pairs = [marked(rng, rng.randint(1, 4)) for _ in range(300)]
    pairs.append(Pair(("all",) * 7, tuple(f"p{at}" for at in range(7))))
    test = [pair for pair in (marked(rng, 7) for _ in range(60)) if pair.target[1] > "p3"]
    return prepared(tmp_path_factory.mktemp("positions"), pairs, test)


def test_a_position_is_pointed_at_however_far_it_is_and_a_lemma_is_only_copied(positions, tmp_path):
    def score(name, **flags):
        train(positions, tmp_path / name, augmenter="none", max_update=100, embed_spread=0.1, **flags)
        return last_score(generate(positions, tmp_path / name, beam=1))

    assert score("both", position_tokens="p", copy_stems=True) > 70
    assert score("plain") < 20
    words = OpenDictionary.load(str(positions / "dict.tgt.txt"))
    assert not checkpoint(tmp_path / "both")["model"]["decoder.generated"][words.encode(VERBS)[:-1]].any()


def test_position_tokens_that_cannot_work_are_refused(positions, tmp_path):
    assert "lacks x_0" in train(positions, tmp_path, position_tokens="x_", fails=True)
    assert "do not go together" in train(positions, tmp_path, position_tokens="p", copy_runs=True, fails=True)


@pytest.mark.parametrize(
    ("word", "stem"), [("baked", "bake"), ("bakery", "bakery"), ("bald", "<unk>"), ("ba", "<unk>")]
)
def test_a_stem_is_the_shortest_word_that_shares_most(word, stem):
    words = OpenDictionary()
    for known in ("bakery", "bake", "ball"):
        words.add_symbol(known)
    assert words[words.stem_of(word)] == stem


@pytest.fixture(scope="module")
def synonyms(encoder, tmp_path_factory):
    """Data whose test words training lacks, and an encoder that embeds each of them as one training word."""
    from transformers import BertModel, BertTokenizer

    seen, unseen, root = "abcdef", "uvwxyz", tmp_path_factory.mktemp("synonyms")
    folder = shutil.copytree(encoder, root / "encoder")
    model, ids = BertModel.from_pretrained(folder), BertTokenizer.from_pretrained(folder).convert_tokens_to_ids
    with torch.no_grad():
        table = model.get_input_embeddings().weight
        table[ids(list(unseen))] = table[ids(list(seen))]
    model.save_pretrained(folder)

    def rows(words):
        return [Pair((verb, word), (verb.upper(), f"N{n}")) for verb in ("get", "put") for n, word in enumerate(words)]

    return prepared(root, rows(seen), rows(unseen)), folder


@pytest.mark.parametrize("flags", [{"augmenter": "none"}, {"task": "lasp", "arch": "lasp_base"}], ids=["lstm", "lasp"])
def test_an_unseen_word_is_read_like_its_synonym_with_no_need_of_the_encoder_after_training(flags, synonyms, tmp_path):
    data, folder = synonyms[0], shutil.copytree(synonyms[1], tmp_path / "encoder")
    train(data, tmp_path / "saved", word_vectors=folder, rare_dropout=2, dropout=0, max_update=70, **flags)
    shutil.rmtree(folder)
    assert last_score(generate(data, tmp_path / "saved", task=flags.get("task", "l2s2_augment"))) > 70  # 17 by chance
    assert str(folder) in train(data, tmp_path / "again", word_vectors=folder, fails=True, **flags)
