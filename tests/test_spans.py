import itertools

from hypothesis import given
from hypothesis import strategies as st
from languages import pair

from fairseq_compgen.checks import Checks
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import WordClasses
from fairseq_compgen.spans.derivation import Node, Rule, opaque
from fairseq_compgen.spans.eligible import Site, eligible_spans, places, substitute
from fairseq_compgen.spans.parser import Parser


def node(rule, *children):
    """`node("$1 again → $1 $1", child)`"""
    sides = (tuple(int(s[1:]) - 1 if s[0] == "$" else s for s in side) for side in pair(rule))
    return Node(Rule(*sides), children)


def chain(*rules):
    return node(rules[0], *([chain(*rules[1:])] if rules[1:] else []))


def sites(tree):
    return {
        " ".join(span.words): Site(span, path, slot) for top, path, slot in places(tree) for span in eligible_spans(top)
    }


LARGEST, SMALLEST = "largest $1 → largest ( $1 )", "smallest $1 → smallest ( $1 )"
STATE = "state → state ( all )"
POPULATION = chain("population of the $1 → population_1 ( $1 )", LARGEST, STATE)
CITY = chain(
    "name the $1 → answer ( $1 )", LARGEST, "city $1 → city ( $1 )", "in the $1 → loc_2 ( $1 )", SMALLEST, STATE
)


def test_the_papers_figure_2():
    new = substitute(POPULATION, sites(POPULATION)["largest"], sites(CITY)["largest city in the smallest"].span)
    assert new.pair == pair(
        "population of the largest city in the smallest state"
        " → population_1 ( largest ( city ( loc_2 ( smallest ( state ( all ) ) ) ) ) )"
    )


def test_a_slot_repeats_and_moves_and_like_words_elsewhere_stay():
    tree = node("$1 after $2 → $2 $1", node("hop → H"), node("$1 again → $1 $1", node("hop → H")))
    inner = next(Site(next(eligible_spans(top)), path, slot) for top, path, slot in places(tree) if path == (1, 0))
    assert substitute(tree, inner, sites(node("duck → D"))["duck"].span).pair == pair("hop after duck again → D D H")


def test_open_slots_must_hang_from_one_node():
    tree = node("$1 then $2 → $1 $2", node("$1 again → $1 $1", node("a → A")), node("slowly $1 → S $1", node("b → B")))
    found = sites(tree)
    assert {"then", "again then slowly b", "a again then slowly", "a again then"} <= found.keys()
    assert not {"again then", "again then slowly", "then slowly"} & found.keys()


def test_an_opaque_example_has_no_spans():
    assert sites(opaque(pair("a b → A B"))) == {}


def test_word_classes_are_the_first_and_last_word_with_two_special_cases():
    kinds = ["largest smallest", "city state", "population", "of", "the", "in", "name"]
    classes = WordClasses({word: n for n, words in enumerate(kinds) for word in words.split()}, by_root=True)

    def fits(out, span_in):
        return classes.fits(classes.of_site(sites(CITY)[out]), classes.of_span(sites(CITY)[span_in].span))

    assert fits("largest city", "largest city") and not fits("largest city", "city in the smallest")
    assert fits("smallest", "largest city in the smallest")  # a word is its own first and last
    assert fits("state", "city in the smallest state")
    assert not fits("state", "city")  # which has an open slot
    tree = node("$1 $2 → $2 ( $1 )", node("the → t"), node("state → s"))
    subtree = next(eligible_spans(node("city $1 → c ( $1 )", node("in → i"))))
    assert classes.fits(classes.of_site(sites(tree)["state"]), classes.of_span(subtree))  # by their root words


def test_a_substitution_that_training_contradicts_is_refused():
    hop, duck = node("hop → H"), node("duck → D")
    regular = node("$1 again → $1 $1", hop)
    classes = WordClasses({"hop": 0, "duck": 0, "again": 1}, by_root=False)

    def results(*trees):
        bank = SpanBank([regular, duck, *trees], classes)
        new = (bank.substituted(regular, site, s) for site, pool in bank.choices(regular) for s in bank.pools[pool])
        return {tree.pair for tree in new if tree and Checks(bank).passes(tree.pair, regular.pair)}

    assert results() == {pair("duck again → D D")}
    assert results(opaque(pair("duck again → D"))) == set()


RULES = ["$1 p → $1 $1", "q $1 → Q $1", "$1 r $2 → $2 $1", "s $1 $2 → $1 S $2", "$1 $2 t → $2 $1 $2", "u $1 v → $1"]
trees = st.recursive(
    st.sampled_from([node("a → A"), node("b c → B")]),
    lambda below: st.builds(lambda rule, *kids: node(rule, *kids[: rule.split("→")[0].count("$")]),
                            st.sampled_from(RULES), below, below),
    max_leaves=5,
)  # fmt: skip


def by_definition(top):
    """Brute force: the word positions of every piece under `top` that meets Definition 1."""

    def owners(node, path=()):
        for symbol in node.rule.source:
            yield from owners(node.children[symbol], (*path, symbol)) if isinstance(symbol, int) else [path]

    found = set()
    for bottom, path, _ in places(top):
        for cut in itertools.product([False, True], repeat=len(bottom.children)):
            gone = [(*path, slot) for slot, is_cut in enumerate(cut) if is_cut]
            kept = [at for at, owner in enumerate(owners(top)) if owner[: len(path) + 1] not in gone]
            if kept == list(range(kept[0], kept[-1] + 1)):
                found.add((top.source[kept[0] : kept[-1] + 1], tuple(gone)))
    return found


@given(trees)
def test_eligible_spans_are_exactly_those_of_definition_1(tree):
    found = [(span.words, tuple((*span.bottom, slot) for slot in span.open_slots)) for span in eligible_spans(tree)]
    assert sorted(found) == sorted(by_definition(tree))


@given(trees)
def test_putting_a_span_back_changes_nothing(tree):
    for site in sites(tree).values():
        assert substitute(tree, site, site.span.detached()) == tree


@given(trees.filter(lambda tree: len(tree.source) < 12))
def test_the_parser_finds_a_derivation_of_whatever_the_rules_make(tree):
    parser = Parser(dict.fromkeys(node.rule for node in tree.walk()), lambda slot, rule: True)
    assert parser.parse(tree.pair).node.pair == tree.pair
    assert parser.parse(tree.pair._replace(target=(*tree.target, "X"))) is None
