"""Types that are learned from programs, in substitution and in decoding."""

import functools
import itertools
import json
from dataclasses import asdict

import pytest
import torch
from mail import calls, mail, s_expressions

from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.decoding.decoder import Decoding
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.arities import Arities
from fairseq_compgen.notations.types import Types
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.subwords.codec import Subwords

BOOKS = ["book(all)", "written_by(author('Eco'))", "written_by(author('Oz'))", "cited_by(book('Emma'))"]
AUTHORS = ["author(all)", "author('Eco')", "wrote(book('Emma'))", "wrote(book('Kim'))", "pupil_of(author('Oz'))"]


def library():
    """`oldest` takes books and authors, and gives what it takes."""
    books, authors = ([*own, *(f"oldest({one})" for one in own)] for own in (BOOKS, AUTHORS))
    of_books = itertools.product(["price", "pages", "lend", "shelf", "count", "cited_by", "wrote"], books)
    of_authors = itertools.product(["born", "invite", "address", "count", "written_by", "pupil_of"], authors)
    return [f"{top}({f}({x}))" for f, x in (*of_books, *of_authors) for top in ("show", "save")]


def judge(targets, notation="auto"):
    """Gives the name of the check that a target fails."""
    train = [Pair.from_text(f"request {number}", target) for number, target in enumerate(targets)]
    form = learn_notation(notation, train).forms(train).trees
    checks = Checks(SpanBank.unaligned(list(map(form.encode, train)), form))
    return lambda target: checks.failed(made := form.encode(Pair.from_text("request", target)), made)


@pytest.mark.parametrize("notation", ["python", "calls"])
def test_an_argument_of_another_type_is_rejected_also_behind_a_function_that_passes_it_on(notation):
    failed = judge(library(), notation)
    assert failed("show(born(written_by(author('Eco'))))") == "types"
    assert failed("show(born(oldest(written_by(author('Eco')))))") == "types"
    assert failed("show(price(oldest(oldest(cited_by(written_by(pupil_of(wrote(book('Kim')))))))))") is None
    assert failed("show(price(book('Ulysses')))") is None


def test_a_wrong_number_of_arguments_is_rejected():
    failed = judge(library())
    assert failed("show(price(book(all), book('Kim')))") == failed("show(price(book(all(book('Kim')))))") == "types"


@pytest.mark.parametrize(("notation", "lacking"), [(calls, "{}({}("), (s_expressions, "({} ({} ")])
def test_pairings_and_depths_that_training_lacks_are_allowed(notation, lacking):
    held = [lacking.format(*two) for two in [("call", "manager"), ("count", "unread"), ("sent_by", "author")]]
    targets = [" ".join(pair.target) for pair in mail(500, notation, longest=14)]
    failed = judge([target for target in targets if len(target) < 60 and not any(one in target for one in held)])
    assert all(any(one in target for target in targets) for one in held)
    assert not any(map(failed, targets))


def test_a_value_must_suit_the_property_beside_it():
    values = {"(field due)": ["(day 3)", "(day 9)"], "(field owner)": ["(user ann)", "(user bo)"]}
    tests = [f"{field} {value}" for field, own in values.items() for value in own]
    wrapped = itertools.product(["list", "count", "close", "export"], ["(tasks)", "(open (tasks))"], tests)
    failed = judge([f"(run ({top} (where {tasks} {test})))" for top, tasks, test in wrapped], "calls")
    assert failed("(run (list (where (tasks) (field due) (user ann))))") == "types"
    assert failed("(run (list (where (tasks) (field owner) (user cy))))") is None


def test_slots_have_no_types():
    train = [Pair.from_text(f"{n} seats to {to}", f"book(to='{to}', seats={n})") for to in "AB" for n in (1, 2)]
    form = learn_notation("python", train)
    assert Types.learn(form, [form.encode(pair).target for pair in train]) is None


def learned(targets, notation="auto"):
    train = [Pair.from_text(f"request {number}", target) for number, target in enumerate(targets)]
    form = learn_notation(notation, train).forms(train).model
    return form, Types.learn(form, [form.encode(pair).target for pair in train])


@pytest.mark.parametrize("notation", ["python", "calls"])
@pytest.mark.parametrize(
    ("written", "refused"),
    [
        ("show ( price ( book ( all ,", ","),
        ("show ( price ( book ( all (", "("),
        ("show ( both ( book ( all ) )", ")"),
        ("show ( both ( book ( all", "the end"),
        ("show ( both ( book ( all ) , book ( all", None),
        ("show ( both ( book ( all ) , book ( all ) , book ( all", None),
    ],
)
def test_decoding_gives_each_function_its_arguments(notation, written, refused):
    form, types = learned([*library(), *(f"show(both({one}, {other}))" for one in BOOKS for other in BOOKS)], notation)
    grammar, tokens = Arities(form.grammar(), types), tuple(written.split())
    state = grammar.start(())
    for token in tokens[:-1]:
        assert (state := grammar.after(state, token))
    assert (grammar.after(state, tokens[-1]) is None) == (refused == tokens[-1])
    assert refused == tokens[-1] or types.keeps_limits(form.program(tokens)) == (refused is None)


def test_the_arities_leave_an_s_expression_to_its_end():
    form, types = learned([" ".join(pair.target) for pair in mail(200, s_expressions)], "calls")
    grammar, tokens = Arities(form.grammar(), types), ("(", "count", "(", "newest", "(", "about", "x", ")", "3")
    assert functools.reduce(grammar.after, tokens, grammar.start(())) and types.keeps_limits(form.program(tokens))
    assert not types.keeps_limits(form.program(tokens[:-2]))


def test_a_search_prefers_what_is_well_typed_and_types_choose_between_numbered_functions():
    rows = [row.replace("written_by", "wrote_2").replace("wrote(", "wrote_1(") for row in library()]
    form, types = learned(rows)
    types = Types(**json.loads(json.dumps(asdict(types))))
    ill, mendable, mended, right = (
        form.encode(Pair.from_text("request", f"show({target})")).target
        for target in ("born(book(all))", "price(wrote_1(author('Oz')))", "price(wrote_2(author('Oz')))", "count(all)")
    )
    words = OpenDictionary()
    source = words.encode(["request"]).unsqueeze(0)
    found = [
        [{"tokens": words.encode(one), "score": torch.tensor(-0.5 * at)} for at, one in enumerate(ranked)]
        for ranked in [(ill, right), (mendable, ill, right[:2], right[:2], mended, mended)]
    ]
    batch = {"net_input": {"src_tokens": source.repeat(2, 1)}}
    Decoding(words, words, form, Subwords(), types).make_official(batch, found, 0)
    first, second = ([" ".join(words.decode(one["tokens"].tolist())) for one in own] for own in found)
    assert first == ["show(count(all))", "show(born(book(all)))"]
    assert second[0] == "show(price(wrote_2(author('Oz'))))" and len(second) == len(set(second)) == 3


@pytest.mark.parametrize("odd", ["show(price(book(all),))", "price()"])
def test_no_training_target_is_forbidden(odd):
    form, types = learned([*library(), odd], "calls")
    grammar, tokens = Arities(form.grammar(), types), form.encode(Pair.from_text("request", odd)).target
    assert functools.reduce(grammar.after, tokens, grammar.start(())) and types.keeps_limits(form.program(tokens))
