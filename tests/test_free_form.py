"""Substitution in programs whose sentences people worded freely, on a language of our own about staff."""

import random

import pytest

from fairseq_compgen import spansub
from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.tokens import split_target
from fairseq_compgen.domains.programs.classes import learn_surrounding_classes
from fairseq_compgen.domains.programs.surroundings import with_surroundings
from fairseq_compgen.domains.table import reshaper_for
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node, Rule, with_roles
from fairseq_compgen.spans.loops import Loops

OPENINGS = """kindly name,i wonder about,remind me about,look for,find,fetch,bring up,pull up,display,print,give us,
get hold of,point out,identify,search for,track down,dig up,locate,report on,tell us about""".replace("\n", "").split(
    ","
)

GRAMMAR = {
    "ask": [
        ("who is {person}", "{}"),
        ("who are {people}", "{}"),
        ("which {clause}", "{}"),
        ("how many {clause}", "count({})"),
        ("what is the salary of {person}", "salary({})"),
        ("what is the budget of {team}", "budget({})"),
        ("how much does {person} earn", "salary({})"),
        ("trips from {town} to {town}", "trips({}, {})"),
    ],
    "person": [
        *((name, f'person("{name}")') for name in ("ada", "ivo", "sam", "noor", "olga")),
        ("the boss of {person}", "boss({})"),
        ("the head of {team}", "head({})"),
        ("the oldest clerk in {team}", "oldest(clerk(member({})))"),
    ],
    "people": [
        ("the clerks that report to {person}", "clerk(reports({}))"),
        ("the clerks in {team}", "clerk(member({}))"),
    ],
    "clause": [("clerks report to {person}", "clerk(reports({}))"), ("clerks are in {team}", "clerk(member({}))")],
    "team": [
        *((name, f'team("{name}")') for name in ("sales", "legal", "design", "support")),
        ("the unit of {person}", "unit({})"),
    ],
    "town": [(name, f'town("{name}")') for name in ("oslo", "lima", "rome", "cork")],
}


def draw(kind, rng):
    source, target = rng.choice(GRAMMAR[kind])
    parts = {at: draw(word[1:-1], rng) for at, word in enumerate(source.split()) if word[0] == "{"}
    words = [parts[at][0] if at in parts else word for at, word in enumerate(source.split())]
    return " ".join(words), target.format(*(part[1] for part in parts.values()))


def readings(rules, words):
    """Yields each target, with the words that are left."""
    for source, target in rules:
        states = [([], words)]
        for word in source.split():
            if word[0] == "{":
                states = [([*p, t], left) for p, rest in states for t, left in readings(GRAMMAR[word[1:-1]], rest)]
            else:
                states = [(parts, rest[1:]) for parts, rest in states if rest[:1] == (word,)]
        yield from ((target.format(*parts), rest) for parts, rest in states)


def is_right(pair):
    rules = [*GRAMMAR["ask"], *((f"{start} {{{kind}}}", "{}") for start in OPENINGS for kind in ("person", "people"))]
    return any(
        not rest and split_target((f"ask({target})",)) == pair.target for target, rest in readings(rules, pair[0])
    )


@pytest.fixture(scope="module")
def analysis():
    rng = random.Random(0)
    rows = [draw("ask", rng) for _ in range(330)]
    rows = [
        (source, target) for source, target in rows if len(set(source.split()) & {"oslo", "lima", "rome", "cork"}) != 1
    ]
    rows = [row for row in rows if len(row[0].split()) < 13 and "salary(oldest" not in row[1]]
    rows += [(f"{start} {source}", target) for start in OPENINGS for source, target in [draw("person", rng)]]
    pairs = tuple(Pair.from_text(source, f"ask({target})") for source, target in rows)
    return read_source(Data(pairs, notation="calls")).analysis


@pytest.fixture(scope="module")
def new(analysis):
    made = substitute_spans(analysis.bank, 600, depth=4, seed=1)
    return [Pair(pair.source, split_target(analysis.form.decode(pair).target)) for pair in made]


def test_a_phrase_goes_only_where_its_words_and_its_sort_suit(new):
    """Not "who is the clerks in sales", "which clerks that report to ada" or "the budget of ada"."""
    assert len(new) == 600
    assert [" ".join(pair.source) for pair in new if not is_right(pair)] == []


def test_a_phrase_goes_under_a_function_that_training_never_has_over_it(new):
    assert any(pair.target[2:5] == ("salary", "(", "oldest") for pair in new)


def test_no_name_is_said_twice(new):
    trips = [pair.source for pair in new if pair.source[0] == "trips"]
    assert all(source[2] != source[4] for source in trips)


def test_values_keep_their_roles_in_a_small_file_of_filters():
    """No bracket tells a user from a host, and some words are linked by chance."""
    rng, rows = random.Random(0), {}
    parts = {"by": ("user", "ada ivo sam noor"), "on host": ("host", "db1 db2 web1 web2"), "in": ("app", "shop chat")}
    for start in [*["show calls"] * 40, *OPENINGS[:8]]:
        said = [
            (words, key, rng.choice(values.split())) for words, (key, values) in parts.items() if rng.random() < 0.6
        ]
        if said:
            source = " ".join([start, *(f"{words} {value}" for words, _, value in said)])
            rows[source] = " and ".join(f'{key}:"{value}"' for _, key, value in said)
    made = spansub(rows.items(), 100, notation="calls", read_back=False)
    assert len(made) == 100
    for source, target in made:
        said = [(words, key, value) for words, (key, values) in parts.items() for value in values.split()]
        wanted = {f'{key}:"{value}"' for words, key, value in said if f" {words} {value}" in source}
        assert set(target.split(" and ")) == wanted


def test_free_form_sentences_are_not_nested_on_purpose(analysis):
    assert not isinstance(reshaper_for(analysis.bank, "balanced"), Loops)


def test_the_classes_are_stored_and_new_pairs_are_taken_apart_again(analysis, tmp_path):
    analysis.save(tmp_path / "spans.json")
    stored = Analysis.load(tmp_path / "spans.json", analysis.form)
    made = substitute_spans(stored.bank, 100, depth=2, seed=1)
    assert made == substitute_spans(analysis.bank, 100, depth=2, seed=1)
    assert sum(stored.bank.derive(pair).explained for pair in made) >= 95


def phrase(source, target, *parts):
    """A node with at most one hole, `$`. Words in capitals are linked to its head."""
    label = " ".join(word.lower() for word in source.split() if word.isupper())
    sides = (tuple([0 if word == "$" else word for word in side.lower().split()]) for side in (source, target))
    return Node(with_roles(Rule(*sides, label, types=("",) * (1 + len(parts))), Calls()), parts)


@pytest.fixture(scope="module")
def about_clubs():
    """No row has a function over "the richest club", and only `wage` is asked for by "how much"."""
    names = [phrase(name.upper(), f'club_id ( " {name} " )') for name in ("ajax", "celtic", "genoa", "porto")]
    club, river = phrase("CLUB", "club ( all )"), phrase("RIVER", "river ( all )")
    rivals = phrase("the CLUB facing $", "club ( faces ( $ ) )", names[0])
    asked = [
        phrase(f"the {key.upper()} of $", f"{key} ( $ )", one)
        for key in ("wage", "age")
        for one in [*names[:3], rivals]
    ]
    asked += [phrase("the RICHEST $", "richest ( $ )", club), phrase("the WIDEST $", "widest ( $ )", river)]
    trees = [phrase("what is $", "ask ( $ )", one) for one in asked]
    trees += [phrase("how much $", "ask ( $ )", phrase("WAGE has $", "wage ( $ )", one)) for one in names[2:]]
    trees = with_surroundings(trees)
    made = substitute_spans(SpanBank(trees, learn_surrounding_classes(trees)), 200, depth=2, seed=1)
    return {" ".join(pair.source): "".join(pair.target) for pair in made}


def test_a_modified_noun_goes_where_the_names_of_its_sort_do(about_clubs):
    assert about_clubs["what is the age of the richest club"] == "ask(age(richest(club(all))))"
    assert not any("of the widest" in source for source in about_clubs)


def test_a_head_is_exchanged_without_the_words_around_it(about_clubs):
    assert about_clubs["how much age has porto"] == 'ask(age(club_id("porto")))'


def test_a_grid_of_quoted_values_gets_its_missing_pair():
    grid = [
        (f"{verb} the {noun}", f'{verb}("{noun}")')
        for verb in ("wash", "dry", "fold")
        for noun in ("hat", "sock", "vest")
    ]
    assert spansub(grid[:-1], 10, read_back=False) == grid[-1:]
