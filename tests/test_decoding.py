"""Copying and exact match, under the real fairseq-generate and fairseq-interactive."""

import random
from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
from commands import TASK, call, checkpoint, compgen, generate, last_score, lines_of, logged, train, write_pairs
from fairseq.data import Dictionary
from fairseq.models import ARCH_CONFIG_REGISTRY, FairseqIncrementalDecoder, FairseqLanguageModel
from fairseq.sequence_generator import SequenceGenerator
from languages import pair

from fairseq_compgen.models import transformer  # noqa: F401
from fairseq_compgen.models.lstm_copy import LstmCopyModel
from fairseq_compgen.tasks.search import PatientBeamSearch
from fairseq_compgen.tasks.vocabulary import OpenDictionary

UNSEEN = [pair("call Zoë → PHONE Zoë"), pair("send Yan to Xia → MAIL Xia Yan"), pair("send n3 to Wim → MAIL Wim n3")]
IMPOSSIBLE = pair("call n1 → PHONE Uma")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copying")
    rng = random.Random(0)
    names = [f"n{number}" for number in range(40)]
    pairs = [pair(f"call {name} → PHONE {name}") for name in names]
    pairs += [pair("send {0} to {1} → MAIL {1} {0}".format(*rng.sample(names, 2))) for _ in range(120)]
    held_out = write_pairs(folder / "test.tsv", [*UNSEEN, IMPOSSIBLE])
    compgen("prepare", write_pairs(folder / "train.tsv", pairs), dev=held_out, test=held_out, out=folder / "data")
    return folder / "data", folder, train(folder / "data", folder, augmenter="none", max_update=200)


def test_unseen_words_are_copied_and_scored_against_raw_references(model):
    data, folder, training = model
    output = generate(data, folder)
    assert lines_of("T", output) == {row: " ".join(pair.target) for row, pair in enumerate([*UNSEEN, IMPOSSIBLE])}
    assert lines_of("D", output) == {**lines_of("T", output), 3: "PHONE n1"}
    assert last_score(output) == float(logged(training, "valid")[-1]["valid_exact_match"]) == 75
    assert "Zoë" not in (data / "dict.src.txt").read_text() + (data / "dict.tgt.txt").read_text()
    (folder / "output.txt").write_text(output)
    assert compgen("score", folder / "output.txt") == "3 of 4 correct, exact_match 75.00\n"


def test_interactive(model):
    data, folder, _ = model
    output = call(
        "fairseq-interactive", data, **TASK, path=folder / "checkpoint_last.pt", stdin="send Ada to Bo\ncall n7\n"
    )
    assert lines_of("D", output) == {0: "MAIL Bo Ada", 1: "PHONE n7"}


def test_a_cut_off_prediction_is_marked_and_one_that_just_fits_is_right(model):
    data, folder, _ = model
    predictions = lines_of("D", generate(data, folder, max_len_b=2, beam=1))
    assert (predictions[0], predictions[1]) == ("PHONE Zoë", "MAIL Xia <cut-off>")


def test_rows_that_fairseq_skips_count_as_wrong(model):
    data, folder, _ = model
    output = generate(data, folder, max_source_positions=3, skip_invalid_size_inputs_valid_test=True)
    assert output.endswith("1 of 4 correct, exact_match 25.00\n")


def test_a_target_of_over_200_tokens_comes_out_whole(tmp_path):
    long = pair("recite → " + " ".join(f"t{number}" for number in range(230)))
    file = write_pairs(tmp_path / "long.tsv", [long])
    compgen("prepare", file, test=file, out=tmp_path / "data")
    train(tmp_path / "data", tmp_path, augmenter="none", max_update=60)
    assert last_score(generate(tmp_path / "data", tmp_path, beam=1)) == 100


def test_with_a_spread_words_start_near_an_unseen_one_which_stays_at_zero(model, tmp_path):
    data, _, _ = model
    train(data, tmp_path, augmenter="none", max_update=200, embed_spread=0.01, lexical=True)
    embeddings = checkpoint(tmp_path)["model"]["encoder.embed.weight"]
    assert not embeddings[Dictionary().unk()].any()
    assert embeddings.std() < 0.5
    assert last_score(generate(data, tmp_path)) == 75


@pytest.mark.parametrize("lexical", [False, True])
def test_padding_and_incremental_decoding_change_no_probability(lexical):
    words = OpenDictionary()
    for word in "abcd":
        words.add_symbol(word)
    torch.manual_seed(0)
    task = SimpleNamespace(source_dictionary=words, target_dictionary=words)
    model = LstmCopyModel.build_model(Namespace(encoder_layers=2, decoder_layers=2, lexical=lexical), task).eval()
    source, previous, length = words.encode("abc")[None], words.encode("dab").roll(1)[None], torch.tensor([4])
    expected = model(source, length, previous)[0]
    assert expected.exp().sum(dim=2).flatten().tolist() == pytest.approx([1] * 4)
    for sides in ((2, 0), (0, 2)):
        padded = torch.nn.functional.pad(source, sides, value=words.pad())
        torch.testing.assert_close(model(padded, length, previous)[0], expected)
    encoded, state = model.encoder(source, length), {}
    steps = [model.decoder(previous[:, : step + 1], encoded, state)[0] for step in range(4)]
    torch.testing.assert_close(torch.cat(steps, dim=1), expected)


@pytest.mark.parametrize(
    ("arch", "sizes"),
    [
        ("lstm_copy_1x512", {"encoder_layers": 1, "decoder_hidden_size": 512, "encoder_embed_dim": 64, "dropout": 0.5}),
        (
            "lstm_copy_2x512",
            {"decoder_layers": 2, "decoder_hidden_size": 512, "decoder_embed_dim": 512, "dropout": 0.4},
        ),
        ("transformer_3x3", {"encoder_layers": 3, "decoder_layers": 3}),
    ],
)
def test_the_papers_sizes(arch, sizes):
    args = Namespace()
    ARCH_CONFIG_REGISTRY[arch](args)
    assert sizes.items() <= vars(args).items()


def test_beam_search_waits_for_a_long_answer_while_junk_ends_early():
    dictionary = Dictionary()
    word, junk = dictionary.add_symbol("word"), dictionary.add_symbol("junk")

    class Confident(FairseqIncrementalDecoder):
        """Says `word` 20 times. Its second choice is always to end."""

        def forward(self, tokens, encoder_out=None, incremental_state=None):
            logits = torch.full((len(tokens), 1, len(dictionary)), -30.0)
            logits[:, 0, junk], logits[:, 0, dictionary.eos()] = -12, -10 if tokens.size(1) <= 20 else 10
            logits[:, 0, word] = 0
            return logits, None

    def best(search):
        generator = SequenceGenerator(
            [FairseqLanguageModel(Confident(dictionary))], dictionary, 3, search_strategy=search
        )
        found = generator.generate([], {"net_input": {"src_tokens": torch.tensor([[word], [junk]])}})
        return [len(hypotheses[0]["tokens"]) - 1 for hypotheses in found]

    assert max(best(None)) < 20
    assert best(PatientBeamSearch(dictionary)) == [20, 20]
