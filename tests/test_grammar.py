"""What a model may write: the notations' grammars, a given schema, and the search under them."""

import json
import math

import pytest
import torch
from cafe import NOTATIONS, cafe, python, tags, tool_call, worded_tree
from fairseq.models import FairseqIncrementalDecoder, FairseqLanguageModel
from fairseq.search import BeamSearch, Sampling
from fairseq.sequence_generator import SequenceGenerator
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate
from languages import pair

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.decoding.decoder import Decoding
from fairseq_compgen.decoding.search import MaskedSearch
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.arities import Arities
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.types import Types
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.runtime.constraint import Constraint, PieceConstraint
from fairseq_compgen.subwords.codec import Codec, Subwords

TOOLS = {
    "order": {
        "type": "object",
        "properties": {
            "count": {"type": "integer", "maximum": 9},
            "size": {"enum": ["S", "L", "very big"]},
            "fillings": {"type": "array", "items": {"type": "string"}},
            "name": {"type": "string"},
            "time": {"type": "string"},
        },
        "required": ["count"],
    },
    "cancel": {"type": "object", "properties": {"name": {"type": "string"}, "time": {"type": "string"}}},
}


def learned(train, title="auto", tools=None):
    notation = learn_notation(title, train, Guide(tools or {}))
    return notation, notation.forms(train).model


def refused(form, source, target, **options):
    """The first token that the grammar refuses, "the end" if only that is, or None."""
    grammar, source = form.grammar(**options), form.source(tuple(source.split()))
    state = grammar.start(source)
    for token in target.split():
        if (state := grammar.after(state, token)) is None:
            return token
    return None if form.accepts(Pair(source, tuple(target.split()))) else "the end"


def is_allowed(form, official):
    return refused(form, " ".join(official.source), " ".join(form.encode(official).target)) is None


@pytest.mark.parametrize("written", NOTATIONS)
def test_new_combinations_are_allowed(written):
    _, form = learned(cafe(100, written))
    assert all(is_allowed(form, official) for official in cafe(100, written, seed=1))


@given(
    st.recursive(
        st.just("x"), lambda inner: st.lists(inner, min_size=1, max_size=3).map(lambda a: f"f({', '.join(a)})")
    )
)
def test_no_depth_or_arity_is_refused_because_training_lacked_it(term):
    for title in ("calls", "python"):
        _, form = learned([pair("a → g(f(f(x)))"), pair("b → g(f(f(f(x))))")], title)
        assert is_allowed(form, pair(f"a → g({term})"))


@pytest.mark.parametrize("name", ["sgd", "topv2/reminder-25", "sql/geography/query", "geoquery/query"])
def test_no_training_target_of_a_benchmark_is_refused(name, benchmarks):
    source = read_source(Data(name, root=benchmarks))
    assert all(is_allowed(source.forms.model, official) for official in source.splits.train[:300])


def test_no_lambda_form_is_refused(benchmarks):
    source = read_source(Data(tuple(read_pairs(benchmarks / "atis/atis_lambda_train.tsv")[:300])))
    assert source.notation.title == "brackets"
    assert all(is_allowed(source.forms.model, official) for official in source.splits.train)


@pytest.mark.parametrize(
    ("written", "target", "token"),
    [
        (tool_call, 'cancel ( name=" New York /"', None),
        (tool_call, 'order ( size=" L /"', None),
        (tool_call, 'cancel ( size=" L /"', None),  # never seen together, and only reranked
        (tool_call, 'cancel ( name=" New stay', "stay"),
        (tool_call, 'cancel ( name=" Paris', "Paris"),
        (tool_call, 'cancel ( name=" /"', '/"'),
        (tool_call, 'cancel ( name=" New', "the end"),
        (tool_call, 'cancel ( name=" to /" name="', 'name="'),
        (tool_call, 'cancel ( ="', '="'),
        (tool_call, "order ( count= York", "York"),
        (tool_call, "order ( fillings= [ )", ")"),
        (tool_call, "York (", "York"),
        (tool_call, "cancel ( ) cancel", "cancel"),
        (python, "cafe.order ( count= )", ")"),
        (tags, 'cancel ( name=" to /" time=" to /"', None),
        (tags, 'cancel ( name=" New York /" time=" York', "York"),
        (tags, 'cancel ( name=" York /" time=" New', "New"),
        (tags, 'cancel ( name=" stay /" time="', 'time="'),
        (tags, "cancel ( order", "order"),
        (worded_tree, 'IN:CANCEL ( SL:NAME=" New /" [', "["),
    ],
)
def test_what_cannot_become_a_target_is_refused_at_once(written, target, token):
    assert refused(learned(cafe(60, written))[1], "to New York to stay", target) == token


def test_two_tags_cannot_share_a_word():
    assert refused(learned(cafe(60, tags))[1], "at 7pm sharp", 'cancel ( time=" 7 /" name=" ￭pm') == "￭pm"


@pytest.mark.parametrize(
    ("target", "token"),
    [
        ('order ( count= 2 size=" very big /"', None),
        ('cancel ( size="', 'size="'),
        ('order ( count=" big /"', "big"),
        ("order ( count= 12", "12"),
        ('order ( count= 2 size=" M', "M"),
        ("order ( count= 2 fillings= [ 2", "2"),
        ('order ( size=" L /" )', ")"),
        ('order ( size=" L /"', "the end"),
    ],
)
def test_a_given_schema_is_binding(target, token):
    assert refused(learned(cafe(60), tools=TOOLS)[1], "2 very big ones", target) == token


def test_what_the_sentence_says_may_break_the_schema_and_is_then_a_fault():
    _, form = learned(cafe(60), tools=TOOLS)
    for size, is_fault in (("very big", False), ("ones", True)):
        written = Pair(("2", "very", "big", "ones"), ("order", "(", "count=", "2", 'size="', *size.split(), '/"'))
        assert refused(form, *map(" ".join, written)) is None
        assert bool(form.faults(form.decode(written))) == is_fault


@pytest.mark.parametrize(
    ("target", "token"),
    [
        ('SELECT t.a WHERE t.b = " AND ) " ORDER_BY t.a', None),
        ("SELECT t.a WHERE t.a IN ( SELECT t.b ) UNION SELECT t.b", None),
        ("SELECT t.a WHERE AND", "AND"),
        ("SELECT t.a ORDER_BY t.a WHERE", "WHERE"),
        ("SELECT t.a )", ")"),
        ("SELECT t.a WHERE t.a IN ( SELECT t.b", "the end"),
    ],
)
def test_sql(target, token):
    _, form = learned([pair('which x → SELECT a FROM t WHERE b = "x"')], "sql")
    assert refused(form, "which AND )", target) == token


GO = {
    "type": "object",
    "properties": {"to": {"type": "string"}, "at": {"prefixItems": [{"type": "string"}], "items": {"type": "integer"}}},
    "required": ["to"],
}
ITEMS = {"properties": {"items": {"items": {"required": ["name", "qty"]}}}}


@pytest.mark.parametrize(
    ("title", "target", "tool"),
    [
        ("sql", "UPDATE t SET a = 1 WHERE b = 'Rome'", None),
        ("sql", "DELETE FROM t WHERE b = 'Rome'", None),
        ("python", "go(to=1+2)", None),
        ("python", 'go(to="iPhone")', None),
        ("python", 'go("Rome")', GO),
        ("python", 'go(to=home_of(who="Rome"))', GO),
        ("python", "go(to=Place.HOME)", GO),
        ("python", 'go(to="Rome", at=("Rome", 3))', GO),
        ("python", 'go(to="Rome", at=["Rome", 3])', GO),
        ("python", 'go(at=["Rome", 3])', {"properties": {"at": {"items": [{"type": "string"}, {"type": "integer"}]}}}),
        ("json", '{"name": "go", "arguments": {"items": [{"name": "Cola", "qty": 2}]}}', ITEMS),
    ],
)
def test_what_training_has_can_be_written(title, target, tool):
    train = [Pair.from_text(f"{word} iphone to Rome", target) for word in ("an", "my", "the")]
    assert is_allowed(learned(train, title, tool and {"go": tool})[1], train[0])


def test_a_schema_that_training_breaks_is_not_enforced(caplog):
    train = [pair('to Rome → go(to="Rome")'), pair("anywhere → go(to=None)"), pair("stop → stop()")]
    _, form = learned(train, "python", {"go": GO, "stop": {"properties": {}}})
    lenient = form.for_decoding(lambda: train)
    assert not is_allowed(form, train[1]) and is_allowed(lenient, train[1]) and "schema of go." in caplog.text
    assert not is_allowed(lenient, pair('Rome → stop(to="Rome")'))


class Babbling(FairseqIncrementalDecoder):
    """Any word is about as likely as any other, but for a liking for ends that grows."""

    RELUCTANCE = 6

    def forward(self, tokens, encoder_out=None, incremental_state=None):
        logits = torch.randn(len(tokens), 1, len(self.dictionary))
        logits[..., self.dictionary.eos()] += tokens.size(1) / 2 - self.RELUCTANCE
        return logits, None


def babbled(form, train, strategy=BeamSearch, subwords=None, margin=math.inf, constrained=True, types=None):
    """The predictions of a model that has learned nothing."""
    words, subwords = OpenDictionary(), subwords or Subwords()
    encoded = list(map(form.encode, train))
    for token in (token for one in map(subwords.split, encoded) for side in one for token in side):
        words.add_symbol(token)
    parts = (form, Arities(form.grammar(), types) if types else form.grammar(), subwords, words.eos())
    known = {token for one in encoded for token in one.target}
    constraint = PieceConstraint(*parts, known) if subwords else Constraint(*parts)
    constraint.margin, constraint.types = margin, types
    models = [FairseqLanguageModel(Babbling(words))]
    search = MaskedSearch(strategy(words), (), constraint if constrained else None)
    generator = SequenceGenerator(models, words, 3, search_strategy=search, max_len_b=200)
    rows = [words.encode(subwords.source.split(one.source)) for one in encoded[:12]]
    batch = {"net_input": {"src_tokens": torch.nn.utils.rnn.pad_sequence(rows, True, words.pad())}}
    torch.manual_seed(0)
    found = Decoding(words, words, form, subwords).generate(generator, models, batch, None, None)
    lists = zip(train, found, strict=False)
    return [Pair(one.source, words.decode(entry["tokens"].tolist())) for one, entries in lists for entry in entries]


@pytest.mark.parametrize("written", NOTATIONS)
def test_a_model_that_knows_nothing_writes_only_well_formed_targets(written):
    notation, form = learned(train := cafe(40, written))
    found = babbled(form, train)
    assert len(found) >= 12 and all(map(notation.well_formed, found))
    assert not all(map(notation.well_formed, babbled(form, train, constrained=False)))


@pytest.mark.parametrize("strategy", [BeamSearch, Sampling])
def test_and_marks_each_call_that_the_schema_does_not_validate(strategy):
    _, form = learned(train := cafe(40), tools=TOOLS)
    targets = [" ".join(one.target) for one in babbled(form, train, strategy)]
    calls = [json.loads(target) for target in targets if not target.startswith(("<unsure> {", "<ill-formed> "))]
    assert {call["name"] for call in calls} == set(TOOLS)
    for call in calls:
        validate(call["arguments"], TOOLS[call["name"]] | {"additionalProperties": False})


class Letters:
    """A BPE that cuts every word into its letters."""

    def encode(self, text):
        return " ".join("▁" + " ".join(word) for word in text.split())

    def decode(self, text):
        return "".join(text.split()).replace("▁", " ")


@pytest.mark.parametrize("written", [tool_call, tags])
def test_so_does_one_that_writes_subwords(written):
    notation, form = learned(train := cafe(40, written))
    found = babbled(form, train, subwords=Subwords(Codec(Letters()), Codec(Letters())))
    assert len(found) >= 12 and all(map(notation.well_formed, found))


def test_a_model_that_never_wants_to_end_gives_the_best_end_that_it_passed(monkeypatch):
    monkeypatch.setattr(Babbling, "RELUCTANCE", 200)
    notation, form = learned(train := cafe(40, worded_tree))
    assert all(map(notation.well_formed, babbled(form, train, margin=5)))


def test_a_margin_drops_hypotheses_but_never_the_last():
    _, form = learned(train := cafe(40))
    assert 12 <= len(babbled(form, train, margin=0.01)) < len(babbled(form, train))


def test_a_model_that_knows_nothing_gives_each_function_its_arguments():
    terms = ["all", "f(all)", "g(all)", "f(g(all))"]
    train = [Pair.from_text("go", f"h({one}, {other})") for one in terms for other in terms]
    form = learn_notation("calls", train).forms(train).model
    types = Types.learn(form, [form.encode(one).target for one in train])

    def broken(found):
        programs = [form.program(form.encode(one).target) for one in found]
        return sum(not types.keeps_limits(program) for program in programs if program)

    assert broken(babbled(form, train, types=types)) == 0 < broken(babbled(form, train))
