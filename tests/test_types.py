"""Types that are learned from programs, in substitution and in decoding."""

import itertools

import pytest
from mail import calls, mail, s_expressions

from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.types import Types
from fairseq_compgen.spans.bank import SpanBank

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
