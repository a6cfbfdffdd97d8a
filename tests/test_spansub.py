import logging
from dataclasses import replace

import pytest
from languages import beads, drums, pair, split_off
from test_spans import node

from fairseq_compgen import CompgenError, NothingToSubstituteError, spansub
from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.checks import Checks
from fairseq_compgen.domains import analyse
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import WordClasses
from fairseq_compgen.spans.derivation import opaque
from fairseq_compgen.spans.slot_classes import learn_slot_classes


def as_text(pairs):
    return [tuple(str(pair).split("\t")) for pair in pairs]


def test_it_gives_all_there_is_and_nothing_from_training():
    train, test = split_off(beads(), "ni")
    assert sorted(spansub(as_text(train))) == sorted(as_text(test))


def test_depth_bounds_the_substitutions():
    train = as_text(split_off(beads(), "ni")[0])
    twice = ("ni et ni", "BLACK BLACK")
    assert twice not in spansub(train, depth=1)
    assert twice in spansub(train, depth=2)


def test_n_is_met_exactly_and_the_seed_decides():
    train = as_text(split_off(drums(), "shan", 200)[0])
    first = spansub(train, 500, seed=1)
    assert len(set(first)) == len(first) == 500
    assert first == spansub(train, 500, seed=1) != spansub(train, 500, seed=2)


def test_a_source_with_two_targets_is_left_out_and_reported(caplog):
    hop, duck, spin = node("hop → H"), node("duck → D"), node("spin → S")
    trees = [node("$1 again → $1 $1", hop), node("$1 again → $1 $1 $1", duck), node("$1 slowly → L $1", spin)]
    bank = SpanBank(trees, WordClasses({"hop": 0, "duck": 0, "spin": 0, "again": 1, "slowly": 2}, by_root=False))
    with caplog.at_level(logging.WARNING):
        generated = substitute_spans(bank, 100, depth=1, seed=1)
    assert set(generated) == {pair("hop slowly → L H"), pair("duck slowly → L D")}
    assert "two targets" in caplog.text and "'spin again'" in caplog.text


def test_bad_input_is_named():
    with pytest.raises(NothingToSubstituteError, match="nothing to substitute"):
        spansub([("good morning", "GREET"), ("see you", "PART")])
    with pytest.raises(CompgenError, match="pair 2: the target is empty"):
        spansub([("a", "A"), ("b", " ")])
    for bad in [("a",), ("a", "b", "c"), ("a", None), (["a"], ["A"]), "ab"]:
        with pytest.raises(CompgenError, match="pair 1: expected a source and a target"):
            spansub([bad])
    with pytest.raises(CompgenError, match="depth must be 1 or more, not 0"):
        spansub([("a", "A")], depth=0)
    with pytest.raises(
        CompgenError, match="aligner must be one of induced, simple-align or MODULE:FUNCTION, not 'magic'"
    ):
        spansub([("a", "A")], aligner="magic")


@pytest.mark.parametrize(("unexplained", "warns"), [(1, False), (9, True)])
def test_mostly_unexplained_data_gets_a_warning(caplog, unexplained, warns):
    known = analyse([pair("a → A"), pair("b → B"), pair("two a → A A"), pair("two b → B B")])
    noise = [opaque(pair(f"w{number} v → T")) for number in range(unexplained)]
    assert replace(known, derivations=known.derivations + noise).bank.spans
    assert ("may well be wrong" in caplog.text) == warns


def test_a_pair_is_rejected_if_the_grammar_also_reads_its_sentence_otherwise():
    hop, duck = node("hop → H"), node("duck → D")
    twice, both = "$1 twice → $1 $1", "$1 and $2 → $1 $2"
    trees = [node(twice, hop), node(both, hop, duck), node(both, duck, node(twice, hop))]

    def failed(*more):
        derivations = [*trees, *more]
        checks = Checks(SpanBank(derivations, learn_slot_classes(derivations)))
        made = pair("hop and duck twice → H D D"), pair("duck and hop → D H")
        return [checks.failed(one, hop.pair) for one in made]

    assert failed() == [None, None]
    assert failed(node(twice, node(both, duck, duck))) == ["grammar", None]
