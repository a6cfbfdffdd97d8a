import pytest
from hypothesis import given
from hypothesis import strategies as st
from languages import pair
from mail import NOTATIONS, mail

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.terms import Kind, parse_terms
from fairseq_compgen.core.text import cut_marks
from fairseq_compgen.core.tokens import split_target
from fairseq_compgen.domains import analyse
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.notations.spaced import ModelTokens, Tokens
from fairseq_compgen.spans.derivation import opaque


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Who's in St. Paul, at 7:30? → f(x, 'St. Paul')", "Who's in St . Paul , at 7:30 ? → f ( x , ' St . Paul ' )"),
        ("pay $3.50 → pay(sum=3.50,to=a.b)", "pay $3.50 → pay ( sum = 3.50 , to = a.b )"),
        ("¿Dónde? → [IN:A [SL:B x]]", "¿ Dónde ? → [ IN:A [ SL:B x ] ]"),
        ('打开灯 → (on "灯")', '打 开 灯 → ( on " 灯 " )'),
    ],
)
def test_tokens_and_the_way_back(text, tokens):
    notation = Tokens.learn([pair(text)])
    assert notation.encode(pair(text)) == pair(tokens)
    assert notation.decode(pair(tokens)) == pair(text)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_unseen_pairs_come_back_as_they_were(notation):
    pairs = mail(200, notation)
    trees = Tokens.learn(pairs[:50])
    model = ModelTokens.of(trees)
    for row in pairs[50:]:
        assert trees.decode(trees.encode(row)) == model.decode(model.encode(row)) == row
        assert model.converted(trees.encode(row), trees) == model.encode(row)
        assert trees.converted(model.encode(row), model) == trees.encode(row)


@pytest.mark.parametrize("name", ["funql", "lambda"])
def test_real_targets_come_back_as_they_were(benchmarks, name):
    train, dev = (read_pairs(benchmarks / f"atis/atis_{name}_{split}.tsv") for split in ("train", "dev"))
    model = ModelTokens.of(Tokens.learn(train[::4]))
    assert [model.decode(model.encode(row)).target for row in dev] == [row.target for row in dev]


def test_a_model_reads_names_as_targets_spell_them():
    model = ModelTokens.of(Tokens.learn([pair("Fly to Rome → fly(rome)")]))
    assert model.encode(pair("Fly to Oslo → fly(oslo)")) == pair("fly to oslo → fly ( oslo")


@given(st.lists(st.text("aB1_().,'\"=[]:é中 ", min_size=1), min_size=1, max_size=4))
def test_no_character_is_lost(texts):
    row = Pair.from_text(f"x{' '.join(texts)}", f"y{' '.join(texts)}")
    assert "".join(cut_marks(row.source)) == "".join(row.source)
    assert "".join(split_target(row.target)) == "".join(row.target)
    notation = Tokens.learn([row])
    assert "".join(notation.decode(notation.encode(row)).target) == "".join(row.target)


def shape(target, parse):
    """A word as itself, a call as (function, *arguments), and terms side by side as a list."""
    tokens = split_target(tuple(target.split()))

    def of(term):
        parts = [of(part) for part in term.parts]
        return {Kind.WORD: tokens[term.head], Kind.CALL: (tokens[term.head], *parts)}.get(term.kind, parts)

    top = parse(tokens)
    return top and of(top)


def learned(*targets):
    return Calls.learn([Pair.from_text("some words", target) for target in targets]).parse


@pytest.mark.parametrize("target", ["(f(a) + g(b))", "( f ( a ) + g ( b ) )"])
def test_an_infix_operator_stands_between_two_calls(target):
    for parse in (parse_terms, learned(target), learned("f(a)", "g(b)")):
        (inside_brackets,) = shape(target, parse)
        assert inside_brackets == [("f", "a"), "+", ("g", "b")]


@pytest.mark.parametrize(
    ("target", "tree"), [("(+ a (f b))", ("+", "a", ("f", "b"))), ("(map + xs)", ("map", "+", "xs"))]
)
def test_an_operator_in_an_s_expression_is_a_function_or_an_argument(target, tree):
    assert shape(target, learned("(f (g a) b)", "(+ a (f b))", "(map + xs)")) == tree


@pytest.mark.parametrize(
    "target",
    [
        'call(person("Sam))',
        "call(person(' Sam))",
        "call(person('Sam))",
        'call(person("Sam")',
        'call(person("Sam")))',
        "call(Sam]",
    ],
)
def test_an_unclosed_quote_or_bracket_is_never_half_parsed(target):
    pairs = [Pair.from_text(f"call {name}", f'call(person("{name}"))') for name in ("Ada", "Noor", "Sam", "Ivo")]
    pairs.append(Pair.from_text("call Sam", target))
    assert shape(target, parse_terms) is shape(target, Calls.learn(pairs).parse) is None

    tokens = list(map(Tokens.learn(pairs).encode, pairs))
    *whole, broken = analyse(tokens).derivations
    assert broken == opaque(tokens[-1])
    assert all(tree.explained for tree in whole)
