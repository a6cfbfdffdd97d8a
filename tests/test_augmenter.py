"""φ and its criterion, against a stand-in for θ whose weakness is known."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fairseq.data import LanguagePairDataset
from hypothesis import given
from hypothesis import strategies as st
from languages import beads, pair

from fairseq_compgen.augment.online.batches import Batcher, split_by_length
from fairseq_compgen.augment.online.choosers import LearnedChooser, RandomChooser, Trees
from fairseq_compgen.checks import Checks
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.domains import analyse
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.tasks.augmented import MixedDataset
from fairseq_compgen.tasks.config import L2S2Config

CPU = torch.device("cpu")
PAIRS = beads()
WORDS = OpenDictionary()
for word in sorted({word for row in PAIRS for side in row for word in side}):
    WORDS.add_symbol(word)
TASK = SimpleNamespace(target_dictionary=WORDS)


def dataset(pairs):
    sources, targets = ([WORDS.encode(pair[side]) for pair in pairs] for side in (0, 1))
    return LanguagePairDataset(sources, [*map(len, sources)], WORDS, targets, [*map(len, targets)], WORDS)


BATCHER = Batcher(dataset(PAIRS), (100, 100), None)


class FailsOn(torch.nn.Module):
    """Gives every token a loss of 0.1 nats, but 3 nats to one."""

    def __init__(self, token):
        super().__init__()
        self.log_probs = torch.nn.Parameter(
            torch.full([len(WORDS)], -0.1).index_fill(0, torch.tensor(WORDS.index(token)), -3)
        )

    def forward(self, src_tokens, src_lengths, prev_output_tokens):
        assert not self.training
        return self.log_probs.expand(*prev_output_tokens.shape, -1)

    def get_normalized_probs(self, output, log_probs):
        return output

    def get_targets(self, batch, output):
        return batch["target"]


def learned(size="small", samples=4, clean_share=0.0, judges=None, **flags):
    cfg = L2S2Config(clean_share=clean_share, seed=1, augmenter_size=size, augmenter_samples=samples, **flags)
    bank = analyse(PAIRS).bank
    return LearnedChooser(Trees(bank, Forms()), Checks(bank, judges), BATCHER, cfg, AdversarialNll(TASK), CPU)


@pytest.mark.parametrize(
    ("size", "token", "steps"), [("small", "BLUE", 80), ("small", "RED", 80), ("paper", "BLUE", 40)]
)
def test_the_span_that_the_model_fails_on_becomes_likelier(size, token, steps):
    torch.manual_seed(0)
    chooser, model = learned(size), FailsOn(token)
    others = [pair for pair in PAIRS if token not in pair.target]

    def share():
        new, _ = chooser.substitute(others * 3, model, np.random.default_rng(0))
        chooser.optimizer.zero_grad()
        return np.mean([token in pair.target for pair in new])

    before = share()
    for step in range(steps):
        chooser.substitute(others[step % 6 :: 6], model, np.random.default_rng(step))
        chooser.step()
    assert before < 0.3 and share() > before + 0.2
    assert model.log_probs.grad is None and model.training


@pytest.mark.parametrize("samples", [0, 4])
def test_a_pair_that_a_check_rejects_is_not_trained_on_and_earns_nothing(samples):
    rows = [pair for pair in PAIRS if "BLUE" in pair.target]
    chooser = learned(samples=samples, judges=lambda: {"read-back": lambda pairs: [False] * len(pairs)})
    chooser.trees.known, model = {pair: chooser.trees.known[pair] for pair in rows[:1]}, FailsOn("BLUE").eval()
    new, log = chooser.substitute(rows[:1] * 20, model, np.random.default_rng(0))
    with chooser.watching(model, batches := list(BATCHER.batches(new, CPU)), log):
        for batch in batches:
            model(**batch["net_input"])
    assert new == rows[:1] * 20 and (log["augmenter_examples"], log["augmenter_reward"]) == (20, 0)


def test_so_it_does_from_the_passes_that_train_the_model():
    chooser, model = learned(samples=0, clean_share=0.3), FailsOn("BLUE").eval()
    others = [pair for pair in PAIRS if "BLUE" not in pair.target]
    shares = []
    for step in range(150):
        new, _ = chooser.substitute(others, model, np.random.default_rng(step))
        batches = list(Batcher(BATCHER.dataset, (100, 100), max_tokens=100).batches(new, CPU))
        with chooser.watching(model, batches, {}):
            for batch in batches:
                model(**batch["net_input"])
        chooser.step()
        shares.append(np.mean(["BLUE" in pair.target for pair in new]))
    assert len(batches) > 1 and np.mean(shares[-10:]) > np.mean(shares[:10]) + 0.15


def test_the_model_can_train_on_the_hardest_of_the_same_samples():
    others = [pair for pair in PAIRS if "BLUE" not in pair.target]

    def rows_with_blue(pick):
        chooser = learned(augmenter_pick=pick)
        chooser.trees.known = {pair: chooser.trees.known[pair] for pair in others}
        made, _ = chooser.substitute(others, FailsOn("BLUE"), np.random.default_rng(0))
        return {row for row, pair in enumerate(made) if "BLUE" in pair.target}

    first, hardest = map(rows_with_blue, ("first", "hardest"))
    assert first < hardest and len(hardest) > 2 * len(first)


def test_a_pair_that_training_has_is_not_scored_where_the_hardest_is_wanted():
    new = pair("duo bo et duo bo et bo → BLUE BLUE BLUE BLUE BLUE")
    made = [PAIRS[0], new, PAIRS[1]]
    for pick, rows in (("hardest", [1]), ("first", [0, 1, 2])):
        batches = learned(augmenter_pick=pick)._to_score(made)
        assert sorted(row for batch in batches for row in batch["id"].tolist()) == rows
    assert not list(learned(augmenter_pick="hardest")._to_score(PAIRS))


def test_padding_earns_no_reward():
    batch = next(BATCHER.batches([pair("bo → BLUE"), pair("duo ru et duo ru → RED RED RED RED")], CPU))
    model = FailsOn("BLUE").eval()
    for per_token, expected in [(True, [3.1 / 2, 0.1]), (False, [3.1, 0.5])]:
        assert AdversarialNll(TASK, per_token).nll(model, batch)[batch["id"]].tolist() == pytest.approx(expected)


def test_phi_keeps_still_when_its_gradient_is_not_finite():
    chooser, model = learned(), FailsOn("BLUE")
    model.log_probs.data.fill_(torch.nan)
    before = [parameter.clone() for parameter in chooser.augmenter.parameters()]
    chooser.substitute(PAIRS[:20], model, np.random.default_rng(0))
    chooser.step()
    assert all(map(torch.equal, before, chooser.augmenter.parameters()))


def test_both_choosers_make_right_pairs_out_of_offline_pairs_too():
    offline = [pair for pair in PAIRS if "ni" in pair.source and len(pair.source) > 1]
    trees = Trees(analyse([pair for pair in PAIRS if pair not in offline]).bank, Forms())
    cfg = L2S2Config(clean_share=0.0, seed=1)
    parts = trees, Checks(trees.bank), BATCHER, cfg
    for chooser in (RandomChooser(*parts), LearnedChooser(*parts, AdversarialNll(TASK), CPU)):
        new, _ = chooser.substitute(offline, FailsOn("RED"), np.random.default_rng(0))
        assert set(new) <= set(PAIRS)
        assert sum(a != b for a, b in zip(new, offline, strict=True)) > len(offline) / 2


def test_a_substitution_never_outgrows_the_models_positions():
    short = [pair for pair in PAIRS if len(pair.target) <= 2]
    bank = analyse(PAIRS).bank
    chooser = RandomChooser(
        Trees(bank, Forms()), Checks(bank), Batcher(dataset(short), (100, 3), None), L2S2Config(clean_share=0.0)
    )
    new, _ = chooser.substitute(short * 5, None, np.random.default_rng(0))
    assert max(len(pair.target) for pair in new) == 2


@given(st.lists(st.integers(1, 200), min_size=1, max_size=64).map(sorted), st.integers(200, 2000))
def test_splitting_keeps_every_row_and_the_token_limit(widths, max_tokens):
    parts = split_by_length(list(range(len(widths))), widths, max_tokens)
    assert [row for part in parts for row in part] == list(range(len(widths)))
    assert all(len(part) * widths[part[-1]] <= max_tokens for part in parts)


def test_by_function_the_generated_rows_have_the_originals_shares():
    one, other = (
        [pair for pair in PAIRS if pair.target[0] == first] for first in sorted({p.target[0] for p in PAIRS})[:2]
    )
    generated = [tuple(map(WORDS.encode, pair)) for pair in one[:1] * 95 + other[:1] * 5]
    mixed = MixedDataset(dataset(one[:1] * 100 + other[:1] * 300), generated, seed=1, by_function=True)
    drawn = [row - 400 for row in mixed.ordered_indices() if row >= 400]
    assert len(drawn) == 400 and 270 < sum(row >= 95 for row in drawn) < 330


@pytest.mark.parametrize("generated", [3, 30])
def test_an_epoch_is_half_original_and_the_generated_rows_take_turns(generated):
    mixed = MixedDataset(dataset(PAIRS[:10]), [tuple(map(WORDS.encode, pair)) for pair in PAIRS[-generated:]], seed=1)
    seen = set()
    for epoch in (1, 2, 3):
        mixed.set_epoch(epoch)
        rows = sorted(mixed.ordered_indices())
        assert len(rows) == 20 and rows[:10] == list(range(10)) and rows[10] >= 10
        seen.update(rows)
    assert len(seen) == 10 + generated


@given(st.lists(st.sampled_from(PAIRS), min_size=1, max_size=40), st.booleans(), st.sampled_from([1, 4]))
def test_mixed_rows_are_collated_as_fairseq_would(pairs, left_source, multiple):
    data = dataset(pairs)
    data.left_pad_source, data.pad_to_multiple = left_source, multiple
    mixed = MixedDataset(data, list(zip(data.src, data.tgt, strict=True)), seed=1)
    samples = [mixed[row] for row in mixed.ordered_indices()]
    ours, theirs = batches = mixed.collater(samples), LanguagePairDataset.collater(mixed, samples)
    assert ours["ntokens"] == theirs["ntokens"] and ours["nsentences"] == theirs["nsentences"]
    tensors = ((one["id"], one["target"], *one["net_input"].values()) for one in batches)
    torch.testing.assert_close(*([rows[own[0].argsort()] for rows in own] for own in tensors))
    assert ours["net_input"]["src_lengths"].tolist() == theirs["net_input"]["src_lengths"].tolist()
    assert mixed.collater([]) == {}


@given(st.lists(st.sampled_from(PAIRS), min_size=1, max_size=8), st.booleans(), st.booleans(), st.sampled_from([1, 4]))
def test_our_batches_are_those_of_fairseqs_collater(pairs, left_source, left_target, multiple):
    data = dataset(pairs)
    data.left_pad_source, data.left_pad_target, data.pad_to_multiple = left_source, left_target, multiple
    (ours,) = Batcher(data, (100, 100), None).batches(pairs, CPU)
    theirs = data.collater([data[row] for row in range(len(pairs))])
    assert ours["net_input"]["src_lengths"].tolist() == theirs["net_input"]["src_lengths"].tolist()
    for batch in (ours, theirs):
        order = batch["id"].argsort()
        batch.update({name: value[order].tolist() for name, value in batch.pop("net_input").items()})
        batch.update({name: batch[name][order].tolist() for name in ("id", "target")})
    assert ours == theirs
