"""An export's graphs and search find what fairseq finds, even with random weights, which meet every dead end."""

import copy
import shutil
from argparse import Namespace
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from cafe import cafe, worded_tree
from hypothesis import given
from hypothesis import strategies as st
from make_samples import SAMPLES, SIZES
from tiny_encoder import write_encoder

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.export.agreement import Agreement, sentences_to_compare
from fairseq_compgen.export.graphs import write_graphs
from fairseq_compgen.export.loading import load_export
from fairseq_compgen.export.manifest import manifest_of, without_rows
from fairseq_compgen.export.modules import needs_of
from fairseq_compgen.export.quantise import quantise
from fairseq_compgen.models.encoder.model import EncoderModel
from fairseq_compgen.models.lstm_copy import LstmCopyModel
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.pipeline.predict import open_model
from fairseq_compgen.recipe import Decoding
from fairseq_compgen.runtime.answer import Answer
from fairseq_compgen.runtime.doubt import Doubt
from fairseq_compgen.runtime.lexicon import by_stem, stem_table
from fairseq_compgen.stored.export import PIECES

SENTENCES = ["mail", "PHONE Ann ann Zoë, Zoë phones 42", "so so called the boss of bob", "mail [SEP] \u200b 漢 Di's"]


@pytest.fixture(scope="module")
def loaded():
    return open_model(SAMPLES / "json", Decoding(3), ["--cpu"])


def untrained(loaded, data, kind, unnormalized=True, margin=None, **flags):
    """A run's backend for a sample's data, with a random model that writes at most 14 tokens."""
    predictor, settings = copy.copy(loaded), copy.deepcopy(loaded.task.cfg)
    settings.data, settings.beam_margin = str(SAMPLES / data), margin
    predictor.task = type(loaded.task).setup_task(settings)
    predictor.task.keep_model_form()
    torch.manual_seed(0)
    predictor.model = kind.build_model(Namespace(**SIZES | flags), predictor.task).eval()
    for name, weight in predictor.model.named_parameters():
        weight.data *= 1 if "transformer" in name else 3  # so that no two outputs are nearly as likely
    predictor.decoding, predictor._generators = Decoding(3, unnormalized), {}
    for beam in (0, 6):
        predictor.generator(beam).max_len_a, predictor.generator(beam).max_len_b = 0, 14
    return predictor


def exported(predictor, folder):
    manifest_of(predictor, predictor.parser().form).write(folder)
    Doubt().save(folder)
    write_graphs(predictor.model, folder)
    for file in predictor.task.folder.glob("*.bpe.model"):
        shutil.copy(file, folder)
    return load_export(folder)


def assert_same_search(predictor, export, sentences=SENTENCES):
    for sentence in sentences:
        for beam in (0, 6):
            sources = [export.form.source(tuple(sentence.split()))]
            (wanted,), (found,) = predictor.search(sources, beam), export.backend.search(sources, beam)
            assert [(one.tokens, one.length) for one in found.hypotheses] == [
                (one.tokens, one.length) for one in wanted.hypotheses
            ]
            assert [one.score for one in found.hypotheses] == pytest.approx(
                [one.score for one in wanted.hypotheses], abs=2e-3, rel=1e-3
            )
            assert found.vector is wanted.vector is None or np.allclose(found.vector, wanted.vector, atol=1e-4)


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        ("json/data", {"copy_runs": True, "word_shapes": True, "stem_backoff": True, "margin": 3}),
        ("sql-4/data", {"encoder_layers": 2, "decoder_layers": 3, "lexical": True, "unnormalized": False}),
        ("positions/data", {"position_tokens": "p", "copy_stems": True, "stem_backoff": True, "word_vectors": True}),
        ("types-5/data", {}),
        ("pieces", {}),
        ("cogs", {}),
    ],
)
def test_the_lstm(loaded, encoder, tmp_path, data, flags):
    flags = flags | ({"word_vectors": str(encoder)} if "word_vectors" in flags else {})
    predictor = untrained(loaded, data, LstmCopyModel, **flags)
    assert_same_search(predictor, exported(predictor, tmp_path))


@pytest.mark.parametrize(
    ("data", "kind", "changes"),
    [
        ("json/data", "bert", {}),
        ("python-4/data", "qwen3", {"num_key_value_heads": 1, "head_dim": 16}),
        ("types-5/data", "modernbert", {"local_attention": 8, "num_hidden_layers": 2}),
    ],
)
def test_the_encoder_also_beyond_its_positions_and_in_8_bits(loaded, tmp_path, data, kind, changes):
    pretrained = write_encoder(tmp_path / "pretrained", kind, **changes)
    predictor = untrained(loaded, data, EncoderModel, encoder=str(pretrained))
    export = exported(predictor, tmp_path)
    assert_same_search(predictor, export, [*SENTENCES, "mail two large rolls to Ann " * 9])
    full = (tmp_path / PIECES).replace(tmp_path / "full.onnx")
    quantise(full, tmp_path / PIECES)
    one, other = (parser.parse(SENTENCES)[1].vector for parser in (export, load_export(tmp_path)))
    assert 0 < np.linalg.norm(one - other) < 0.02 * np.linalg.norm(one)


@given(st.lists(st.text("ab", min_size=1, max_size=9), unique=True), st.text("ab", min_size=1, max_size=9))
def test_a_word_gets_the_commonest_of_those_with_the_longest_common_stem(words, word):
    def shared(other):
        return sum(word[:size] == other[:size] for size in range(1, min(len(word), len(other)) + 1))

    counts = [len(set(one)) for one in words]
    alike = [(shared(one), counts[at], at) for at, one in enumerate(words)]
    alike = [one for one in alike if one[0] >= max(4, len(word) - 3, len(words[one[2]]) - 3)]
    assert by_stem(word, stem_table(words, counts).get, -1) == max(alike, default=[-1])[-1]


def test_a_form_loses_the_rows_that_it_keeps_as_they_were_written():
    train = cafe(30, worded_tree)
    train[0] = Pair.as_written(" ".join(train[0].source), " ".join(train[0].target).replace(" ", "  ", 1))
    form = learn_notation("brackets", train).forms(train).model
    assert list(form.kept.values()) == [" ".join(train[0].target)]
    assert without_rows(replace(form, unread=["0123"]), []) == replace(form, kept={})


def test_an_example_of_sql_is_dropped_if_it_quotes_its_question():
    rows = [(f"who is {age}", f"SELECT name FROM people WHERE age = {age}") for age in range(9)]
    rows += [(f"how old is {who}", f"select age\nfrom people\nwhere name = '{who}'") for who in ("Ann", "Bo")]
    rows += [(ask, "SELECT count(*) FROM people -- How many  are there") for ask in ("how many are there", "count all")]
    train = [Pair.as_written(*row) for row in rows]
    form = learn_notation("sql", train).forms(train).model
    left = without_rows(form, [sentence for sentence, _ in rows])
    assert "How many" in str(form.examples) and "How many" not in str(asdict(left))
    assert list(left.examples.values()) == [rows[9][1]]


def test_a_model_is_compared_on_sentences_that_it_did_not_train_on():
    train, dev = cafe(400)[:200], cafe(400)[200:]
    said = {" ".join(pair.source) for pair in train}
    assert set(sentences_to_compare(dev, train)) == {" ".join(pair.source) for pair in dev} - said
    gapped = sentences_to_compare(train, train)
    assert len(set(gapped) - said) > 0.9 * len(gapped) > 60


@pytest.mark.parametrize(
    ("other", "is_close"),
    [(Answer("", "b", 0.5, True), False), (Answer("", "a", 0.1), False), (Answer("", "b", 0.45), True)],
)
def test_another_sure_target_or_another_confidence_is_a_difference(other, is_close):
    same = [Answer("", "a", 0.9, True)] * 9
    assert Agreement.of([*same, Answer("", "a", 0.49)], [*same, other]).is_close == is_close


def test_modules_are_found_through_imports_inside_functions_but_not_those_for_types():
    source = "def f():\n    from fairseq_compgen.core import progress\nif TYPE_CHECKING:\n    import torch\nimport os"
    assert needs_of([source]) == ({"fairseq_compgen.core.progress"}, {"tqdm"})
