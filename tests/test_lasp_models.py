"""LASP's two networks, untrained or fitted to a single question."""

from argparse import Namespace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.criterions.lasp_hard_em import LaspHardEm
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.evaluation.exact_match import ILL_FORMED
from fairseq_compgen.models.lasp.encoder import TAGS
from fairseq_compgen.models.lasp.generator import UNSPLIT, Reading, _rescored_unsplit, decode
from fairseq_compgen.models.lasp.model import LaspModel
from fairseq_compgen.models.lasp.pieces import Example, Memory, Piece
from fairseq_compgen.models.lasp.search import as_in_training, search, within
from fairseq_compgen.models.lasp.trajectory import FIN, SHIFT, Span
from fairseq_compgen.notations.forms import Forms

K = 3


def dictionary(text):
    made = OpenDictionary()
    for word in text.split():
        made.add_symbol(word)
    return made


def build(**options):
    torch.manual_seed(0)
    task = SimpleNamespace(
        source_dictionary=dictionary("a b c d"),
        target_dictionary=dictionary("f g a ( ) ,"),
        forms=Forms(),
        training_targets=lambda: [tuple("f(g(a))")],
    )
    sizes = {"encoder_hidden_size": 8, "decoder_hidden_size": 16, "splitter_hidden_size": 16, "max_span": K}
    return LaspModel.build_model(Namespace(**sizes, embed_spread=None, **options), task).eval()


MODEL = build()
QUESTIONS = st.lists(st.lists(st.sampled_from("abcdx"), max_size=7).map(tuple), min_size=1, max_size=4)


def plain_log_prob(model, question, trajectory):
    """Section 2.3 for one question, with a list as its stack."""
    splitter = model.splitter
    buffer = list(zip(question, splitter.encoder([question])[1][0], strict=True))
    stack, total = [(None, torch.zeros(16), torch.zeros(16))], 0
    for action in trajectory:
        _, e, s = stack[-1]
        z = torch.cat([e, s, buffer[0][1]])
        most = min(K, len(stack) - 1 - (len(buffer) == 1))
        lengths = [k for k in range(1, most + 1) if k > 1 or not isinstance(stack[-1][0], Span)]
        kinds = [0 if len(buffer) > 1 else 2, *[1] * bool(lengths)]
        total += splitter.choose(z)[kinds].log_softmax(0)[kinds.index({SHIFT: 0, FIN: 2}.get(action, 1))]
        if action == FIN:
            return float(total)
        if action == SHIFT:
            item, e = buffer.pop(0)
        else:
            scores = torch.stack([torch.cat(stack[-k][1:]) @ splitter.key(z) for k in lengths])
            total += scores.log_softmax(0)[lengths.index(action)]
            item = Span([stack.pop()[0] for _ in range(action)][::-1])
            e = splitter.as_element(model.span_vectors({})([item]))[0].tanh()
        stack.append((item, e, splitter.stack_gru(e, stack[-1][2])))
    raise AssertionError("no FIN")


@settings(max_examples=20)
@given(QUESTIONS, st.sampled_from([as_in_training(0.1), within(5)]))
@torch.no_grad()
def test_the_batched_splitter_is_the_plain_one(sources, propose):
    questions, vectors = list(map(MODEL.question, sources)), MODEL.span_vectors({})
    found = search(MODEL.splitter, questions, vectors, propose, width=3)
    assert all(1 <= len(row) <= 3 for row in found)
    trajectories = [(row, trajectory) for row, scores in enumerate(found) for trajectory in scores]
    plain = pytest.approx([plain_log_prob(MODEL, questions[row], one) for row, one in trajectories], abs=1e-4)
    assert [found[row][trajectory] for row, trajectory in trajectories] == plain
    assert MODEL.splitter.log_probs(questions, trajectories, vectors).tolist() == plain


def test_all_trajectories_together_have_probability_one():
    (found,) = search(MODEL.splitter, [MODEL.question(tuple("abc"))], MODEL.span_vectors({}), within(99), width=999)
    assert len(found) > 20 and float(torch.tensor([*found.values()]).exp().sum()) == pytest.approx(1)


def test_an_outer_loss_reaches_the_inner_spans_words():
    model = build()
    a, b, _, end = model.question(tuple("abc"))
    model.parser.loss([(Span((a, Span((b,)), end)), ("f", "(", 0))])[0].backward()
    reached = model.parser.encoder.embed.weight.grad.abs().sum(dim=1) > 0
    assert [bool(reached[model.question((word,))[0].id]) for word in "abc"] == [True, True, False]


def test_the_parser_learns_to_copy_new_names_and_to_order_placeholders():
    model = build()
    a, b, c, x, y, _ = model.question(tuple("abcxy"))
    pairs = [(Span((a, x)), ("f", "(", "x")), (Span((Span((b,)), c, Span((a,)))), ("g", "(", 1, ",", 0))]
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for _ in range(60):
        optimizer.zero_grad()
        model.parser.loss(pairs)[0].backward()
        optimizer.step()
    parses = model.parser.parse([Span((a, y)), pairs[1][0]], {}, beam=3)
    assert [options[0].sub_form for options in parses.values()] == [("f", "(", "y"), pairs[1][1]]
    assert parses[pairs[1][0]][0].log_prob == pytest.approx(-model.parser.loss(pairs[1:])[0].item(), abs=1e-4)


def test_trajectory_search_mends_a_wrong_trajectory():
    """`a b c` means f(g(a)). The memory wrongly has `c` as g(a), and the splitter prefers that split too.

    Search must try the less likely split with `b c`. The parser gets that span wrong, so repair must give it g(a).
    """
    model, pair = build(), Pair(tuple("abc"), tuple("f(g(a))"))
    example = Example(model.question(pair.source), pair.target, model.composition)
    wrong, right = (Piece(2, 3, tuple("g(a)")),), (Piece(1, 3, tuple("g(a)")),)
    (b_c, _), right_outer = example.span_pairs(right)
    (c, _), (wrong_outer, _) = example.span_pairs(wrong)
    taught = [right_outer, (b_c, ("f",)), (c, ("f",)), (wrong_outer, ("g", "(", 0))]
    trajectories = [(0, example.trajectory(split)) for split in (wrong, wrong, right)]
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(80):
        optimizer.zero_grad()
        log_probs = model.splitter.log_probs([example.question], trajectories, model.span_vectors({}))
        (model.parser.loss(taught)[0] - log_probs.sum()).backward()
        optimizer.step()
    assert log_probs[0] > log_probs[2]

    def best_after_an_update(no_search):
        flags = {"plain_em": True, "no_trajectory_search": no_search, "search_threshold": 0.1, "memory_size": 4}
        training = SimpleNamespace(memory=Memory(4), parser_updates=0, splitter_updates=0)
        training.memory.store(pair, [wrong])
        criterion = LaspHardEm(SimpleNamespace(settings=SimpleNamespace(**flags), training=training))
        criterion(model, {"pairs": [pair], "ntokens": 7, "update": 0})
        return training.memory.get(pair)[0]

    assert best_after_an_update(no_search=True) == wrong
    assert best_after_an_update(no_search=False) == right


def test_the_parser_learns_from_every_stored_trajectory_and_the_splitter_from_the_best():
    pair = Pair(tuple("abc"), tuple("f(g(a))"))
    best, second = (Piece(1, 3, tuple("g(a)")),), (Piece(2, 3, tuple("g(a)")),)

    def loss(stored, update):
        training = SimpleNamespace(memory=Memory(4), parser_updates=0, splitter_updates=9)
        training.memory.store(pair, stored)
        settings = SimpleNamespace(plain_em=True, label_smoothing=0)
        criterion = LaspHardEm(SimpleNamespace(settings=settings, training=training))
        return criterion(build(rare_dropout=0), {"pairs": [pair], "ntokens": 7, "update": update})[0].item()

    assert loss([best, second], 1) == pytest.approx(loss([best], 1) + loss([second], 1) - loss([()], 1))
    assert loss([best, second], 0) == loss([best], 0) != loss([second], 0)


def test_the_unsplit_question_moves_probability_between_forms_and_their_sum_stays():
    model = build()
    a, b, end = question = model.question(("a", "b"))
    forms = [tuple("f(a)"), tuple("g(a)")]
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for _ in range(20):
        optimizer.zero_grad()
        model.parser.loss([(Span(question), forms[1][:-1])])[0].backward()
        optimizer.step()
    readings = [
        Reading(score, form, Span((a, Span((b,)), end)), ()) for score, form in zip((-1, -1.5), forms, strict=True)
    ]
    first, second = _rescored_unsplit(model, question, readings)
    assert first.meaning == forms[1]
    assert np.logaddexp(first.log_prob, second.log_prob) == pytest.approx(np.logaddexp(-1, -1.5))
    far_behind = [readings[0], readings[1]._replace(log_prob=-1 + UNSPLIT)]
    assert _rescored_unsplit(model, question, far_behind)[0].meaning == forms[0]


@pytest.mark.parametrize("broken", [False, True])
def test_an_untrained_or_diverged_model_gives_wrong_answers_and_no_error(broken):
    model = build()
    for weight in model.parameters():
        weight.data *= torch.nan if broken else 3
    found = decode(model, [tuple("abcdxabcd"), (), ("a",)], beam=3, trajectories=3)
    assert len(found) == 3 and all(found)
    assert found[0][0].meaning[0] == ILL_FORMED


def test_tags_come_from_a_tagger_and_change_what_is_read():
    model = build(pos_tags=True)
    question = model.question(("who", "wrote", "the", "song"))
    assert [TAGS[word.tag - 1] for word in question[:-1]] == ["WP", "VBD", "DT", "NN"]
    assert model.parser.encoder.tags.embedding_dim == 30
    untagged = [word._replace(tag=0) for word in question]
    assert not torch.allclose(*model.parser.encoder([question, untagged])[2])
