"""LASP's symbolic parts: trajectories, composition, repair, ranking and the memory."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mail import NOTATIONS, mail

from fairseq_compgen.benchmarks.geoquery.forms import Compact
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.tokens import split_target
from fairseq_compgen.criterions.lasp_hard_em import ranked
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.models.lasp.composition import Concatenation, Placeholders, find_composition
from fairseq_compgen.models.lasp.pieces import Example, Memory, Piece, read_memory
from fairseq_compgen.models.lasp.pretraining import ByCooccurrence, for_a_share, owners_of, stretches
from fairseq_compgen.models.lasp.repair import Verdict, repair
from fairseq_compgen.models.lasp.search import as_in_training
from fairseq_compgen.models.lasp.trajectory import FIN, SHIFT, Configuration, Word, trajectory_of, tree_of
from fairseq_compgen.notations.forms import Form

NESTED, JOINED = Placeholders(Form()), Concatenation(".")


def question(text):
    return tuple(map(Word, [*text.split(), "</s>"]))


def form(text):
    return tuple(int(token[1:]) - 1 if token[0] == "$" else token for token in text.split())


@given(st.integers(0, 9), st.integers(1, 5), st.randoms(use_true_random=False))
def test_any_legal_actions_end_and_their_spans_give_them_back(length, max_span, rng):
    now = Configuration(words := question("w " * length))
    actions = []
    while (action := rng.choice([FIN if now.buffer_is_empty else SHIFT, *now.lengths(max_span)])) != FIN:
        now = now.after(action)
        actions.append(action)
        assert len(actions) <= 3 * length
    *inner, (_, tree) = tree_of(words, trajectory := (*actions, FIN)).walk()
    assert tree.words == words and all(len(span) <= max_span for _, span in inner)
    assert trajectory_of(words, [(start, start + span.width) for start, span in inner]) == trajectory


@pytest.mark.parametrize("ranges", [[(0, 2), (1, 3)], [(1, 2), (1, 2)], [(0, 4)]])
def test_crossing_repeated_and_whole_ranges_have_no_trajectory(ranges):
    assert trajectory_of(question("a b c d"), ranges) is None


def test_placeholders_may_be_several_and_in_any_order():
    inner, whole = [form("who ( Ada )"), form("new ( all )")], form("send ( new ( all ) , who ( Ada ) )")
    assert NESTED.outer(whole, inner) == form("send ( $2 , $1")
    assert NESTED.compose(form("send ( $2 , $1"), inner) == whole
    assert NESTED.inner(whole, form("send ( $2 , $1"), 2) == inner
    assert [NESTED.compose(form(text), inner) for text in ("send ( $1", "f ( $1 , $1 , $2", "f ( $1 , $3")] == [
        None
    ] * 3


def test_clauses_are_joined_within_the_outermost_spans_frame():
    whole = form("SELECT ?x WHERE { ?c a E . FILTER ( { p . q } ) . ?c b ?x . } LIMIT 1")
    inner, outer = [form("?c a E . FILTER ( { p . q } )")], form("SELECT ?x WHERE { ?c b ?x . } LIMIT 1")
    assert JOINED.parts(whole) == [form("?c a E"), inner[0], form("FILTER ( { p . q } )")]
    assert JOINED.compose(outer, inner) == whole
    assert (JOINED.outer(whole, inner), JOINED.inner(whole, outer, 1)) == (outer, inner)
    assert JOINED.outer(whole, [form("?c b ?x")]) is None and JOINED.compose(form("a $1"), inner) is None


@pytest.mark.parametrize("notation", NOTATIONS)
def test_every_part_of_a_nested_target_comes_out_and_goes_back(notation):
    targets = [split_target(pair.target) for pair in mail(60, notation)]
    composition = find_composition(targets, Form())
    assert composition.name == "placeholders"
    for target in targets:
        for part in composition.parts(target):
            assert composition.compose(composition.outer(target, [part]), [part]) == target


def test_a_form_without_brackets_says_where_its_terms_are():
    parts = Placeholders(Compact({})).parts(form("exclude loc_2 cityid san jose , state all"))
    assert [" ".join(part) for part in parts[1:]] == ["loc_2 cityid san jose", "cityid san jose", "state all"]


def test_flat_targets_fit_neither_composition():
    assert find_composition([form("a ; b"), form("b ; c ; a")], Form()).name == ";"
    with pytest.raises(CompgenError, match="most of these are neither, such as 'RED RED'"):
        find_composition([form("RED RED"), form("BLUE")], Form())


TOKENS = st.lists(st.sampled_from(["f", "a", "(", ")", "{", "}", ",", ".", "'", 0, 1]), max_size=8).map(tuple)


@given(st.sampled_from([NESTED, JOINED, Placeholders(Compact({}))]), TOKENS, TOKENS, TOKENS)
def test_repair_takes_any_junk_and_keeps_only_what_the_gold_form_has(composition, one, two, three):
    gold = form("f ( a ( f ) , a ) . f ( a ) . a")
    tree = tree_of(words := question("p q r s"), trajectory_of(words, [(0, 1), (0, 3)]))
    predicted = {span: junk for (_, span), junk in zip(tree.walk(), (one, two, three), strict=True)}
    _, split = repair(tree, predicted, gold, composition)
    assert all(f" {' '.join(piece.meaning)} " in f" {' '.join(gold)} " for piece in split)


AREA = Example(
    question("area of the largest state by texas"), form("area ( largest ( next ( id ( texas ) ) ) )"), NESTED
)
RANGES = [(6, 7), (4, 7), (2, 7)]
RIGHT = ["id ( texas", "next ( $1", "largest ( $1", "area ( $1"]


def repaired(wrong):
    tree = tree_of(AREA.question, trajectory_of(AREA.question, RANGES))
    predicted = {span: form("oops ( $1" if n in wrong else RIGHT[n]) for n, (_, span) in enumerate(tree.walk())}
    verdict, split = repair(tree, predicted, AREA.gold, NESTED)
    pairs = AREA.span_pairs(split)
    return verdict, {" ".join(getattr(item, "text", "_") for item in span): sub_form for span, sub_form in pairs}


@pytest.mark.parametrize("wrong", [(), (0,), (1,), (2,), (3,)])
def test_one_wrong_sub_form_is_mended_from_both_sides(wrong):
    spans = ["texas", "state by _", "the largest _", "area of _ </s>"]
    verdict = Verdict.PARTLY_CORRECT if wrong else Verdict.CORRECT
    assert repaired(wrong) == (verdict, dict(zip(spans, map(form, RIGHT), strict=True)))


def test_what_is_left_between_the_matches_becomes_one_pair():
    left = {"the largest state by _": form("largest ( next ( $1")}
    assert repaired((1, 2))[1] == {"texas": form(RIGHT[0]), **left, "area of _ </s>": form(RIGHT[3])}
    assert repaired((0, 3)) == (Verdict.WRONG, {"area of the largest state by texas </s>": AREA.gold[:-4]})


def test_pieces_that_cross_say_nothing_or_are_too_long_are_left_out():
    texas, state = Piece(6, 7, form("id ( texas )")), Piece(4, 7, form("next ( id ( texas ) )"))
    others = [Piece(5, 7, texas.meaning), state, Piece(3, 5, AREA.gold[2:-1]), Piece(1, 7, AREA.gold[2:-1])]
    assert AREA.fitted([texas, *others], max_span=3) == (texas, state)


def test_correctness_ranks_first_and_more_spans_before_probability_unless_as_in_the_paper():
    texas, state, all_of_it = Piece(6, 7, AREA.gold[6:-3]), Piece(4, 7, AREA.gold[4:-2]), Piece(1, 7, AREA.gold)
    coarse, fine, wrapped, partly, wrong = (texas,), (texas, state), (texas, all_of_it), (state,), ()
    judged = [(Verdict.WRONG, -0.1, wrong), (Verdict.PARTLY_CORRECT, -1, partly)]
    judged += [(Verdict.CORRECT, -9, fine), (Verdict.CORRECT, -5, coarse), (Verdict.CORRECT, -7, wrapped)]
    assert ranked(judged, AREA.gold, finest_first=False) == [coarse, wrapped, fine, partly, wrong]
    assert ranked(judged, AREA.gold, finest_first=True) == [fine, coarse, wrapped, partly, wrong]


@pytest.mark.parametrize(
    ("probabilities", "actions"),
    [
        ([0.95, 0.01, 0.03, 0.01, 0], [SHIFT]),
        ([0.8, 0.05, 0.1, 0.05, 0], [SHIFT, 2]),
        ([0, 0.05, 0.05, 0.1, 0.8], [FIN, 3]),
        ([0.4, 0.2, 0.1, 0.3, 0], [3, 1]),
    ],
)
def test_search_tries_a_reduce_above_the_threshold_and_two_lengths(probabilities, actions):
    assert as_in_training(0.1)([math.log(p) if p else -math.inf for p in probabilities]) == actions


def test_the_memory_is_bounded_both_ways_and_comes_back_from_its_state():
    memory, again = Memory(size=2, questions=2), Memory(size=2, questions=2)
    pairs, splits = [Pair.from_text(word, "f ( a )") for word in "pqr"], [(Piece(0, n, ("a",)),) for n in (1, 1, 2, 3)]
    for pair in (pairs[0], pairs[1], pairs[0], pairs[2]):
        memory.store(pair, splits)
    again.update(read_memory(memory.state_dict()))
    assert [again.get(pair) for pair in pairs] == [splits[1:3], None, splits[1:3]]


def test_the_heuristic_splits_a_fifth_where_words_and_symbols_go_together():
    pairs = [Pair.from_text(f"{a} of {b}", f"{b.upper()} . {a.upper()}") for a in "abcdefghij" for b in "qrstuvwxyz"]
    examples = [Example(question(" ".join(pair.source)), pair.target, JOINED) for pair in pairs]
    found = map(for_a_share(ByCooccurrence(pairs, 10), share=0.2, seed=1), pairs, examples)
    split = [(pair, pieces) for pair, pieces in zip(pairs, found, strict=True) if pieces]
    assert 10 <= len(split) <= 30
    assert all(pieces == [Piece(2, 3, pair.target[:1])] for pair, pieces in split)


def test_a_part_without_a_word_of_its_own_takes_the_free_words_beside_the_part_within_it():
    text = "count mails that Ann sent ?"
    example = Example(question(text), form("count ( mail ( by ( person ( Ann ) ) ) )"), NESTED)
    owners = {0: 0, 1: 2, 3: 8}
    found = {
        " ".join(text.split()[start:stop]): part[0] for start, stop, part in stretches(text.split(), example, owners)
    }
    assert found == {"Ann": "person", "that Ann sent": "by", "mails that Ann sent": "mail", text[:-2]: "count"}


def test_a_root_that_no_word_expresses_gets_no_span():
    text = "what is the area of Ohio ?"
    example = Example(question(text), form("answer ( area ( id ( Ohio ) ) )"), NESTED)
    assert [part[0] for _, _, part in stretches(text.split(), example, {3: 2, 5: 6})] == ["id", "area"]


def test_a_token_goes_to_the_free_word_with_the_most_evidence_if_that_is_enough():
    pair = Pair.from_text("all rivers in Ohio ?", "river ( loc ( Ohio")
    evidence = np.zeros((5, 5))
    evidence[0, 2], evidence[1, 0], evidence[3, 4] = 1, 4, 7
    evidence[3, 0] = evidence[4, 2] = evidence[2, 1] = 5
    assert owners_of(pair, evidence) == {1: 0, 3: 4}
