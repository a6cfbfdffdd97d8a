"""json, python, brackets and tags: reading, writing back, and what counts as the same."""

import json

import pytest
from cafe import NOTATIONS, cafe
from hypothesis import given
from hypothesis import strategies as st
from languages import pair

from fairseq_compgen.core.pairs import Pair, words_of
from fairseq_compgen.core.text import cut, cut_text, join, text_of
from fairseq_compgen.core.tokens import closed
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.notations import PARSED, detect, learn_notation
from fairseq_compgen.notations.short import lengthened, shortened
from fairseq_compgen.notations.tokenized import UNPARSED

AWKWARD = "aB1 _().,'’\"=[]{}:;é中\\/%-￭\u00a0"


def learned(*rows, title="auto"):
    return learn_notation(title, list(map(pair, rows)))


def back(notation, row):
    """Through the model's tokens."""
    model = notation.forms([]).model
    return model.decode(model.encode(row))


@given(st.text(AWKWARD))
def test_a_sentence_comes_back_from_its_tokens(text):
    tokens = cut(words_of(text))
    assert join(tokens) == words_of(text)
    assert " ".join(tokens).split() == list(tokens)  # as fairseq splits them


@given(st.text(AWKWARD + "\n\t"))
def test_a_text_keeps_all_its_white_space(text):
    assert text_of(cut_text(text)) == text


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("pay 1,250.50!", "pay 1,250.50 ￭!"),
        ("Ana's 12km", "Ana ￭'s 12 ￭km"),
        ("(Oslo), -5", "(￭ Oslo ￭) ￭, -5"),
        ("打开灯 3个", "打 开 灯 \\u0020 3 个"),
    ],
)
def test_a_value_is_a_token_without_a_joiner(text, tokens):
    assert cut(text.split()) == tuple(tokens.split())


@pytest.mark.parametrize("written", NOTATIONS)
def test_unseen_pairs_are_written_back_in_the_files_style(written):
    pairs = cafe(200, written)
    notation = learn_notation("auto", pairs[:100])
    forms = notation.forms(pairs)
    assert notation.title == NOTATIONS[written]
    for row in pairs[100:]:
        assert back(notation, row) == forms.trees.decode(forms.trees.encode(row)) == row
        assert forms.to_model(forms.trees.encode(row)) == forms.model.encode(row)
        assert forms.to_trees(forms.model.encode(row)) == forms.trees.encode(row)


@pytest.mark.parametrize(
    "row",
    [
        'a → [{"name": "f", "arguments": {"a": 1.50}}, {"name": "g", "arguments": {}}]',
        'a → { "intent" : "f" , "slots" : { "x y" : [ true , null , -2e3 ] } }',
        'Zoë → {"arguments":{"who":"Zo\\u00eb","note":"a\\nb \\"c\\""},"name":"f"}',
        'a → {"": {"=": "(", ",": ["\\"", "]"]}}',
        "a → f(1, -2.5, x=[None, 'it\"s'], y={'k': (1,)}).then(g.h(\"it's\"))",
        'a → f ( a = "b" , c = d ) ; g ( )',
        "200,000 now → pay(sum=200000)",
        "Fly to New York → fly(to='new york')",
        'a → ( lambda $0 e ( and ( <= $0 5 ) ( name $0 "St. (Paul)" ) ) )',
        "a → ((f a) (g (h b)))",
        "in new york → (find (city new york) (sort NEAR))",
        "Wake me at 6:30am, Ann's idea → [IN:A Wake me [SL:T at 6 : 30 am ] , [SL:W [IN:B [SL:N Ann ] 's idea ] ] ]",
        "tell me about me → [IN:A tell me about [SL:W me ] ]",
        "two big rolls → (ORDER (ITEM (N two ) big rolls ) )",
        "see New York now → O B-city E-city S-time",
        "see Oslo Rome → O I-city B-city",
        "打开 灯 了 → on O B-thing O",
    ],
)
def test_so_is_an_unusual_one(row):
    notation = learned(row)
    assert notation.title in PARSED and notation.encode(pair(row)).target[0] != UNPARSED
    assert back(notation, pair(row)) == pair(row)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(AWKWARD + "\n", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(AWKWARD, max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(values)
def test_any_json_comes_back(value):
    row = Pair.from_text("a B1", json.dumps({"name": "f", "arguments": {"x": value}}).replace("  ", " \\u0020"))
    notation = learn_notation("json", [row])
    tokens = notation.encode(row).target
    assert closed(lengthened(shortened(tokens))) == tokens
    assert json.loads(" ".join(back(notation, row).target)) == json.loads(" ".join(row.target))


@given(st.lists(st.sampled_from(["f", "x=", 'x="', '="', '/"', "(", ")", "[", "]", "{", "}", "two", "2", "Ada", ","])))
@pytest.mark.parametrize("written", NOTATIONS)
def test_whatever_a_model_writes_is_decoded_or_refused(written, tokens):
    model = MODELS[written]
    official = model.decode(Pair(("make", "two", "rolls", "for", "Ada"), tuple(tokens)))
    assert official is None or model.well_formed(official) or model.penalty(official) == float("inf")


MODELS = {written: learn_notation("auto", cafe(60, written)).forms([]).model for written in NOTATIONS}


@pytest.mark.parametrize(
    ("row", "same", "different"),
    [
        ('a → {"a": 1, "b": [1, 2]}', '{"b":[1,2],"a":1.0}', '{"a": 1, "b": [2, 1]}'),
        ('a → {"a": "St. Paul"}', '{ "a" : "St. Paul" }', '{"a": "St . Paul"}'),
        ('a → {"a": "4"}', '{"a":"4"}', '{"a": 4}'),
        ("a → f(1, 2, a='x', b=3)", 'f(1,2,b=3.0,a="x")', "f(2, 1, a='x', b=3)"),
        ("a → (lambda $0 (and (f $0) (g $0)))", "(lambda $v (and (g $v) (f $v)))", "(lambda $0 (and (f $0) (g $1)))"),
        ("a → (lambda (x y) (r x y))", "(lambda (y x) (r y x))", "(lambda (x y) (r y x))"),
        ("a → (minus (f a) (g b))", "( minus ( f a ) ( g b ) )", "(minus (g b) (f a))"),
        (
            "b at 5pm → [IN:A [SL:X b ] at [SL:T 5 pm ] ]",
            "[IN:A [SL:T 5pm ] [SL:X b ] ]",
            "[IN:A [SL:X b at ] [SL:T 5 pm ] ]",
        ),
        ("a b → f O B-x", "f O I-x", "g O B-x"),
    ],
)
def test_what_counts_as_the_same(row, same, different):
    notation = learned(row)
    assert notation.same(pair(row), words_of(same))
    assert not notation.same(pair(row), words_of(different))


@pytest.mark.parametrize(
    ("title", "good", "bad"),
    [
        ("json", '{"a": 1}', ['{"a": 1', '{"a": NaN}', '{"a": 1, "a": 2}', "7", "[" * 5000]),
        ("python", "f(a='b')", ["f(a='b)", "f(a) + 1", "import os", "f(**a)", "f(a=1, a=2)", "f() # no"]),
        ("brackets", "(f (g a))", ["(f (g a)", "(f) (g)", '(f "a)', "(" * 200 + ")" * 200]),
        ("tags", "O B-x", ["O", "O B-x O", "O x"]),
    ],
)
def test_a_target_that_does_not_parse_keeps_its_words_and_gets_no_tree(title, good, bad):
    notation = learned(f"a b → {good}", title=title)
    for row in (pair(f"a b → {target}") for target in bad):
        assert not notation.well_formed(row)
        assert notation.parse(notation.encode(row).target) is None
        assert back(notation, row) == row


@pytest.mark.parametrize(
    ("rows", "title"),
    [
        (["a → WALK WALK", "b → I_TURN_LEFT I_WALK"], "flat"),
        (["a b → I_WALK I_WALK", "b → I_WALK"], "flat"),
        (["a → f(g(all))"], "calls"),
        (["a → at(9:30)", "b → not(f(1))"], "calls"),
        (["a → (f(a) + g(b))"], "calls"),
        (["a → give ( agent = * cat )"], "calls"),
        (["a → SELECT name FROM city WHERE size > 5"], "sql"),
    ],
)
def test_auto_leaves_other_targets_to_their_notation(rows, title):
    assert detect(list(map(pair, rows))) == title


@pytest.mark.parametrize(
    ("train", "dev", "title"),
    [
        ("sgd/train.jsonl", "sgd/dev.jsonl", "json"),
        ("snips/train-350.conll", "snips/dev.conll", "tags"),
        ("topv2/reminder_train_25spis.tsv", "topv2/reminder_valid_25spis.tsv", "brackets"),
        ("atis/atis_lambda_dev.tsv", "atis/atis_lambda_dev.tsv", "brackets"),
    ],
)
def test_real_targets_come_back_the_same(benchmarks, train, dev, title):
    notation = learn_notation("auto", read_pairs(benchmarks / train))
    assert notation.title == title
    assert all(notation.same(row, back(notation, row).target) for row in read_pairs(benchmarks / dev))
