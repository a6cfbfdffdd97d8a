"""Copying and exact match, under the real fairseq-generate and fairseq-interactive."""

import math
import random
from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
from commands import TASK, call, checkpoint, compgen, generate, last_score, lines_of, logged, train, write_pairs
from fairseq.data import Dictionary
from fairseq.models import ARCH_CONFIG_REGISTRY, FairseqIncrementalDecoder, FairseqLanguageModel
from fairseq.search import BeamSearch, Sampling
from fairseq.sequence_generator import SequenceGenerator
from languages import pair

from fairseq_compgen import plugin, recipe
from fairseq_compgen.decoding.decoder import Decoding
from fairseq_compgen.decoding.search import FirstToken, MaskedSearch
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.evaluation.exact_match import CUT_OFF, ILL_FORMED
from fairseq_compgen.models.lstm_copy import LstmCopyModel
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.subwords.codec import Subwords
from fairseq_compgen.tasks.predictor import Predictor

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
    assert compgen("score", folder / "output.txt").startswith("3 of 4 correct, exact_match 75.00, tree_match 75.00")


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


WORDS = OpenDictionary()
for word in "abc":
    WORDS.add_symbol(word)


class Scripted(FairseqIncrementalDecoder):
    """`script(length of the prefix)` gives the next words' probabilities. Other words have almost none."""

    def __init__(self, script):
        super().__init__(WORDS)
        self.script = script

    def forward(self, tokens, encoder_out=None, incremental_state=None):
        logits = torch.full((len(tokens), 1, len(WORDS)), -30.0)
        for word, probability in self.script(tokens.size(1) - 1).items():
            logits[:, 0, WORDS.index(word)] = math.log(probability)
        return logits, None


def one_word(probabilities):
    return lambda length: {"</s>": 1} if length else probabilities


def searched(script, *masks, sources=("a",), form=None, strategy=BeamSearch, **options):
    """For each source, the scored n-best list."""
    models = [FairseqLanguageModel(Scripted(script))]
    search = MaskedSearch(strategy(WORDS), masks)
    generator = SequenceGenerator(models, WORDS, 3, search_strategy=search, **{"normalize_scores": False} | options)
    batch = {
        "id": torch.arange(len(sources)) + 7,
        "net_input": {"src_tokens": torch.stack([*map(WORDS.encode, sources)])},
    }
    found = Decoding(WORDS, WORDS, form or Form(), Subwords()).generate(generator, models, batch, None, None)
    return [[("".join(WORDS.decode(one["tokens"].tolist())), float(one["score"])) for one in row] for row in found]


def test_beam_search_waits_for_a_long_answer_while_junk_ends_early():
    def script(length):
        return {"a": 1, "b": 1e-5, "</s>": 1e-4 if length < 20 else 1e4}

    stock = SequenceGenerator([FairseqLanguageModel(Scripted(script))], WORDS, 3)
    assert len(stock.generate([], {"net_input": {"src_tokens": WORDS.encode("a")[None]}})[0][0]["tokens"]) < 20
    assert [row[0][0] for row in searched(script, sources="ab")] == ["a" * 20] * 2


def only(allowed_after):
    """A mask from a function of the source's words and the prefix's."""

    def mask(prefixes, rows, outputs):
        allowed = torch.zeros(len(rows), outputs.size, dtype=torch.bool)
        for at, (prefix, row) in enumerate(zip(prefixes.tolist(), rows.tolist(), strict=True)):
            for word in allowed_after(outputs.sources[row], outputs.words(row, prefix)):
                allowed[at, outputs.index(row, word)] = True
        return allowed

    return mask


@pytest.mark.parametrize("strategy", [BeamSearch, Sampling])
def test_a_mask_follows_each_sentence_after_others_have_ended(strategy):
    """It makes the model repeat its source up to the first `c`."""

    def repeat(source, prefix):
        return [source[len(prefix)].replace("c", "</s>")] if len(prefix) < len(source) else ["</s>"]

    even = {"a": 0.25, "b": 0.25, "c": 0.25, "</s>": 0.25}
    found = searched(lambda _: even, only(repeat), sources=["bccc", "abac", "bbcc"], strategy=strategy)
    assert [{target for target, _ in row} for row in found] == [{"b"}, {"aba"}, {"bb"}]


def test_a_mask_removes_hypotheses_and_leaves_the_others_scores():
    script = one_word({"a": 0.5, "b": 0.3, "c": 0.2})
    assert searched(script, only(lambda *_: ["b", "c", "</s>"]))[0][:2] == searched(script)[0][1:]


def test_a_mask_that_allows_no_end_gives_one_prediction_that_is_cut_off():
    ((target, _),) = searched(lambda _: {"a": 0.5, "</s>": 0.5}, only(lambda *_: "a"), max_len_b=4)[0]
    assert target == f"aaaa{CUT_OFF}"


@pytest.mark.parametrize(("forced", "best"), [(True, ("<s>a", 0.3 * 0.3)), (False, ("aa", 0.3**3))])
def test_a_start_mark_comes_first_at_no_cost_or_not_at_all(forced, best):
    def script(length):
        return {"<s>": 0.7, "a" if length < 2 else "</s>": 0.3}

    assert searched(script, FirstToken(WORDS.bos(), forced))[0][0] == (best[0], pytest.approx(math.log(best[1])))


@pytest.mark.parametrize("normalized", [False, True])
def test_reranking_updates_the_scores_that_it_sorts_by(normalized):
    class Picky(Form):
        def decode(self, pair):
            return None if pair.target == ("a",) else pair

        def penalty(self, official):
            return 2 * (official.target == ("b",))

    (found,) = searched(one_word({"a": 0.5, "b": 0.3, "c": 0.2}), form=Picky(), normalize_scores=normalized)
    scores = [score / (1 + normalized) for score in (math.log(0.2), math.log(0.3) - 2, -math.inf)]
    assert [target for target, _ in found] == ["c", "b", f"{ILL_FORMED}a"]
    assert [score for _, score in found] == pytest.approx(scores)


def test_a_prediction_with_a_fault_is_printed_with_a_mark():
    class Limited(Form):
        def faults(self, official):
            return ["out of range"] * (official.target == ("a",))

    (found,) = searched(one_word({"a": 0.5, "b": 0.3, "c": 0.2}), form=Limited())
    assert [target for target, _ in found] == ["<unsure>a", "b", "c"]


def test_unseen_words_can_be_forgotten():
    words = OpenDictionary()
    first = words.open_index("Ada")
    words.forget_unseen()
    assert words.open_index("Bo") == first and words[first] == "Bo"


def test_the_predictor_keeps_the_scored_lists_and_a_mask_sees_copied_words(model):
    data, folder, _ = model
    plugin.load()
    predictor = Predictor(folder / "checkpoint_last.pt", data, recipe.Decoding(3, unnormalized=True))
    parser = predictor.parser()
    found, empty = (one.candidates for one in parser.search(["send Ada to Bo", ""], parser.form))
    assert found[0].target == "MAIL Bo Ada"
    assert len(found) == 3 and not empty and 0 > found[0].score > found[1].score > found[2].score

    after = {(): ["MAIL"], ("MAIL",): ["Ada"], ("MAIL", "Ada"): ["Bo"]}
    predictor.generator().search.masks = [only(lambda _, prefix: after.get(prefix, ["</s>"]))]
    assert parser.parse(["send Ada to Bo"])[0].target == "MAIL Ada Bo"


@pytest.mark.parametrize(
    "flags",
    [
        {"sampling": True, "sampling_topk": 1, "beam": 1},
        {"prefix_size": 2},
        {"diverse_beam_groups": 5},
        {"print_alignment": "hard"},
    ],
    ids=str,
)
def test_fairseqs_other_searches_copy_too(model, flags):
    data, folder, _ = model
    assert lines_of("D", generate(data, folder, **flags))[0] == "PHONE Zoë"


def test_constraints_and_ensembles_work(model):
    data, folder, _ = model
    path = ":".join([str(folder / "checkpoint_last.pt")] * 2)
    output = call("fairseq-interactive", data, **TASK, path=path, constraints=True, stdin="call n1\tn2\n")
    assert "n2" in lines_of("D", output)[0].split()
