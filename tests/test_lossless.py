"""A row comes back from a model's tokens as it was written, and a swap changes nothing outside its spans."""

import json
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_compgen import read_pairs, write_pairs
from fairseq_compgen.checks.spelling import in_notation
from fairseq_compgen.core.pairs import Pair, as_written, occurrences
from fairseq_compgen.core.splice import written
from fairseq_compgen.core.text import cut, join
from fairseq_compgen.evaluation.lines import as_line, from_line
from fairseq_compgen.evaluation.predictions import Row, read_predictions
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.tokenized import UNPARSED
from fairseq_compgen.stored.rows import write_rows


def row(text):
    return Pair.as_written(*text.split(" → "))


def forms_of(rows, title="auto"):
    return learn_notation(title, rows).forms(rows)


def predicted(forms, pair):
    """What a model that writes the pair's own tokens answers to its sentence."""
    decoded = forms.model.decode(forms.model.encode(pair))
    return " ".join(forms.model.verbatim(Pair(pair.source, decoded.target)))


def swapped(forms, origin, old, new):
    """The pair with some tokens replaced on both sides, as text."""

    def side(tokens):
        out, put_in = tuple(old.split()), tuple(new.split())
        for start in occurrences(out, tokens)[:1]:
            return tokens[:start] + put_in + tokens[start + len(out) :]
        return tokens

    return " → ".join(map(" ".join, forms.trees.rewritten(Pair(*map(side, forms.trees.encode(origin))), origin)))


SPACES = st.sampled_from(["", "", " ", "  ", "\n  ", "\t"])
GAPS = st.sampled_from([" ", " ", "  ", "\n", "\u3000"])
TEXTS = st.text("aB1 _().,'\"=[]{}:é中\\%\n\u3000\u00a0", max_size=5) | st.sampled_from(["NYC", "oslo", "Oslo", "a  b"])
KEYS = st.lists(st.sampled_from(["to", "at", "n", "who"]), unique=True, max_size=3)
NUMBERS = st.sampled_from(["1", "1.50", "-0", "2e3"])
SENTENCE = "go to oslo or NYC, say a  b\nto MARK"


@st.composite
def enclosed(draw, opener, items, closer):
    inside = "".join((f"{draw(SPACES)},{draw(SPACES)}" if at else "") + item for at, item in enumerate(items))
    return f"{opener}{draw(SPACES)}{inside}{draw(SPACES)}{closer}"


@st.composite
def json_values(draw, depth=2, marked=False):
    kind = "object" if marked else draw(st.sampled_from(["text", "number", *["list", "object"] * (depth > 0)]))
    if kind == "text":
        return json.dumps(draw(TEXTS), ensure_ascii=draw(st.booleans()))
    if kind == "number":
        return draw(NUMBERS)
    if kind == "list":
        return draw(enclosed("[", draw(st.lists(json_values(depth - 1), max_size=3)), "]"))
    items = [(key, draw(json_values(depth - 1))) for key in draw(KEYS)] + [("x", '"MARK"')] * marked
    items = [f'"{key}"{draw(SPACES)}:{draw(SPACES)}{value}' for key, value in draw(st.permutations(items))]
    return draw(enclosed("{", items, "}"))


@st.composite
def python_calls(draw, depth=2, marked=False):
    values = TEXTS.map(repr) | TEXTS.map(json.dumps) | NUMBERS | (python_calls(depth - 1) if depth else st.nothing())
    named = [(key, draw(values)) for key in draw(KEYS)] + [("x", '"MARK"')] * marked
    items = [f"{key}{draw(SPACES)}={draw(SPACES)}{value}" for key, value in draw(st.permutations(named))]
    return draw(enclosed(draw(st.sampled_from(["f(", "a.g ("])), draw(st.lists(values, max_size=2)) + items, ")"))


@st.composite
def expressions(draw, depth=2, marked=False):
    leaves = st.sampled_from(["x", "$0", "1,000", ">=", '"a  b"', '"St. (Paul)"'])
    items = draw(st.lists(leaves | expressions(depth - 1) if depth else leaves, max_size=3)) + ['"MARK"'] * marked
    inside = "".join(draw(GAPS) + item for item in draw(st.permutations(items)))
    return f"({draw(SPACES)}{draw(st.sampled_from(['f', 'call', 'and']))}{inside}{draw(SPACES)})"


@st.composite
def calls(draw, depth=2, marked=False):
    leaves = st.sampled_from(["x", "9:30", "'St. Paul'", "'a  b'", "'a , b'"])
    items = draw(st.lists(leaves | calls(depth - 1) if depth else leaves, max_size=3)) + ["MARK"] * marked
    return draw(enclosed(draw(st.sampled_from(["f(", "not ("])), draw(st.permutations(items)), ")"))


TARGETS = {"json": json_values, "python": python_calls, "brackets": expressions, "calls": calls}


def files(title):
    """Rows that each have their own spacing, quotes and order of keys."""
    targets = st.lists(TARGETS[title](marked=True), min_size=1, max_size=3)
    return targets.map(lambda own: [Pair.as_written(f"{SENTENCE} {at}", text) for at, text in enumerate(own)])


@pytest.mark.parametrize("title", TARGETS)
@given(st.data())
def test_any_row_comes_back_and_a_swap_changes_only_its_value(title, data):
    rows = data.draw(files(title))
    forms = forms_of(rows, title)
    for one in rows:
        source, target = map(" ".join, one)
        assert forms.model.encode(one).target[0] != UNPARSED
        assert predicted(forms, one) == target
        assert forms.trees.rewritten(forms.trees.encode(one), one) == one
        wanted = f"{source} → {target}".replace("MARK", "Noor")
        assert swapped(forms, one, "MARK", "Noor") in (wanted, wanted.replace('"Noor"', "'Noor'"))
        assert title == "calls" or written(forms.trees.syntax(one)) == target


@given(st.text("aB1 ,中\n\t\u3000\u00a0\x1c"))
def test_a_sentence_keeps_its_white_space(text):
    tokens = cut(as_written(text))
    assert " ".join(join(tokens)) == text.strip()
    assert " ".join(tokens).split() == list(tokens)


def weather(said, city):
    return row(f'weather in {said} → {{"name": "weather", "arguments": {{"city": "{city}"}}}}')


def test_a_rule_for_capitals_leaves_names_that_have_their_own():
    forms = forms_of([weather(city, city.title()) for city in ("oslo", "lima", "new york")] + [weather("NYC", "NYC")])
    assert not forms.model.kept
    for unseen in (weather("le mans", "Le Mans"), weather("DeKalb", "DeKalb"), weather("LA", "LA")):
        assert forms.model.encode(unseen).target[3] in unseen.source  # it is copied
        assert predicted(forms, unseen) == " ".join(unseen.target)


def test_no_rule_for_capitals_is_used_that_would_change_a_row():
    rows = [weather(city, city.lower()) for city in ("Oslo", "Lima", "Rome")] + [weather("Bonn", "Bonn")]
    assert not forms_of(rows).model.cases
    assert forms_of(rows[:3]).model.cases == {"weather.city": "lower"}


def test_a_model_reads_single_spaces_and_a_copied_value_gets_its_own_back():
    forms = forms_of([weather("Oslo", "Oslo"), weather("Le Mans", "Le Mans")])
    for said, city in [("San  José", "San  José"), ("山田\u3000市", "山田\u3000市"), ("a\nb", "a\\nb")]:
        assert forms.model.encode(weather(said, city)) == forms.model.encode(weather(*[" ".join(said.split())] * 2))
        assert predicted(forms, weather(said, city)) == " ".join(weather(said, city).target)


def test_a_file_whose_targets_have_single_spaces_gets_those():
    forms = forms_of([weather("Oslo", "Oslo"), weather("Le  Mans", "Le Mans")])
    assert '"San José"' in predicted(forms, weather("San  José", "San José"))


@pytest.mark.parametrize(
    "text",
    [
        "play  Ada\nnow → play O B-artist O",
        "play  Ada\nnow → [IN:PLAY play [SL:ARTIST Ada ] now ]",
        "play  Ada\nnow → [IN:PLAY play  [SL:ARTIST Ada]\nnow ]",
        "Play  Ada ? → PLAY  Ada",
    ],
)
def test_words_around_a_value_keep_their_white_space(text):
    forms = forms_of([row(text)])
    assert predicted(forms, row(text)) == text.split(" → ")[1]
    assert swapped(forms, row(text), "Ada", "Bo") == text.replace("Ada", "Bo")


def test_a_value_in_a_script_without_spaces_keeps_the_spaces_around_it():
    origin = row('leave Oslo (today) → {"city": "Oslo"}')
    assert swapped(forms_of([origin]), origin, "Oslo", "東 京") == 'leave 東京 (today) → {"city": "東京"}'


@pytest.mark.parametrize("indent", [1, 2, 4, "\t"])
def test_predictions_are_indented_as_the_file_is(indent):
    rows = [row(f"to {to} → " + json.dumps({"go": {"to": [to, 1], "via": []}}, indent=indent)) for to in "ABC"]
    forms = forms_of(rows[:2])
    assert predicted(forms, rows[2]) == " ".join(rows[2].target)
    assert "\n" not in " ".join(forms.model.decode(forms.model.encode(rows[2])).target)


def test_a_key_that_is_added_or_dropped_leaves_the_others_as_they_were():
    origin = row('a → {\n  "b" : 1.50,\n  "a":"\\u00e9",\n  "c": [1,2]\n}')
    forms = forms_of([origin, *(row(f'{n} → {{"a": "x", "b": {n}, "c": []}}') for n in range(5))])
    assert swapped(forms, origin, ", c = [ 1 , 2 ] }", "}") == 'a → {\n  "b" : 1.50,\n  "a":"\\u00e9"\n}'
    assert swapped(forms, origin, "2 ]", "2 , 3 ]") == " → ".join(map(" ".join, origin)).replace("2]", "2,3]")


def test_a_text_in_calls_is_spaced_as_its_row_or_its_sentence_has_it():
    rows = [row(f"in {name} → not(at('{name}'))") for name in ("St. Paul", "a.b . c", "x . y", "u . v")]
    forms = forms_of(rows)
    assert swapped(forms, rows[2], "x . y", "St . Paul") == "in St. Paul → not(at('St. Paul'))"
    assert predicted(forms, row("in Mt.  Fuji → not(at('Mt.  Fuji'))")) == "not(at('Mt.  Fuji'))"


ORDERS = [
    "(order (size L) (topping HAM) (topping EGG))",
    "(order (size S) (topping EGG))",
    "(order (topping EGG) (topping HAM))",
    "(order (size M) (topping TUNA))",
    "(order (size L) (topping HAM))",
    "(order (size L))",
]


def is_unordered(targets, one, other):
    rows = [row(f"row {at} → {target}") for at, target in enumerate(targets)]
    forms = forms_of(rows, "brackets")
    assert not forms.model.kept
    return forms.trees.same(row(f"a → {one}"), as_written(other))


def test_order_is_ignored_only_where_training_shows_a_set():
    both = "(order (size L) (topping HAM))", "(order (topping HAM) (size L))"
    assert is_unordered(ORDERS, *both)
    assert not is_unordered(ORDERS[:2], *both)
    assert not is_unordered([*ORDERS * 20, "(order (topping EGG) (size S))"], *both)


def test_arguments_beside_a_bare_symbol_are_positional():
    targets = [target.replace("order", "apply pick") for target in ORDERS]
    assert not is_unordered(targets, "(apply pick (size L) (topping HAM))", "(apply pick (topping HAM) (size L))")


def test_square_brackets_alone_make_no_intent_tree():
    assert not is_unordered(["[do [go a] [grab b]]"], "[do [go a] [grab b]]", "[do [grab b] [go a]]")


def test_a_head_that_only_applies_a_function_is_left_out_of_the_tokens():
    names = ["ada", "bo", "cy", "di", "ed"]
    rows = [row(f"how old is {name} → (apply age (apply find {name}))") for name in names]
    forms = forms_of(rows)
    assert forms.trees.encode(rows[0]).target == ("age", "(", "find", "(", "ada", ")", ")")
    for unseen in ("(apply find (apply age bo))", "(apply size (apply find bo))"):
        assert predicted(forms, row(f"bo → {unseen}")) == unseen


def test_programs_keep_the_order_of_their_arguments(benchmarks):
    lines = (benchmarks / "overnight/calendar_train.tsv").read_text("utf-8").splitlines()
    rows = [Pair.as_written(*line.split("\t")[:2]) for line in lines]
    model = forms_of(rows).model
    assert not (model.kept or model.unread or model.style["sorted"] or model.has_slots)


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("SELECT a\nFROM t", "SELECT a FROM t"),
        ("SELECT a -- all\nFROM t", '"SELECT a -- all\\nFROM t"'),
        ("SELECT a FROM t WHERE b = 'x\ny'", "\"SELECT a FROM t WHERE b = 'x\\ny'\""),
    ],
)
def test_a_printed_target_takes_one_line_and_keeps_its_meaning(target, line):
    notation = learn_notation("sql", [row(f"a → {target}")])
    assert as_line("a", target, notation) == line
    assert notation.same(row(f"a → {target}"), as_written(from_line(line)))


def test_steps_that_training_has_in_one_order_are_no_set():
    steps = [f"(walk {place})" for place in ("sink", "door", "bed")], ["(grab cup)", "(grab pan)"], ["(wipe cup)", ""]
    rows = [
        row(f"{' '.join(own).translate(dict.fromkeys(b'()'))} → (do {' '.join(own).strip()})")
        for own in product(*steps)
    ]
    forms, unseen = forms_of(rows), row("grab cup walk sink → (do (grab cup) (walk sink))")
    assert predicted(forms, unseen) == " ".join(unseen.target)
    assert not forms.trees.same(unseen, as_written("(do (walk sink) (grab cup))"))


def test_a_file_that_reorders_what_is_said_shows_a_set():
    things = product(("ham", "egg", "tuna"), ("big", "small"))
    rows = [row(f"{top} {size} → (order (size {size}) (topping {top}))") for top, size in things]
    forms = forms_of([*rows, row("big → (order (size big))")])
    assert forms.trees.same(rows[0], as_written("(order (topping ham) (size big))"))


def test_a_label_that_always_comes_twice_is_positional():
    moves = [
        f"(move (town {a}) (town {b}){via})"
        for a, b in ("AB", "CB", "CA")
        for via in ("", " (via X)", " (via X) (via Y)")
    ]
    assert not is_unordered(moves, "(move (town A) (town B))", "(move (town B) (town A))")


def test_a_cell_is_no_bound_variable():
    assert not is_unordered(["(set a1 (add a1 1))"], "(set a1 (add a1 1))", "(set b2 (add b2 1))")


@pytest.mark.parametrize(
    ("rows", "unseen"),
    [
        (["buy abc → buy(share='ABC')", "pin 12 → unlock(code='12')"], "pin xK9 → unlock(code='xK9')"),
        (["to OSLO → go(to='Oslo')", "to Rome → go(to='Rome')"], "to DeKalb → go(to='DeKalb')"),
        (["to OSLO → SELECT a FROM t WHERE b = 'Oslo'"], "to NYC → SELECT a FROM t WHERE b = 'NYC'"),
        (
            ["to Łódź → SELECT a FROM t WHERE b = N'Łódź'", *["to A → SELECT a FROM t WHERE b = 'A'"] * 2],
            "to Å → SELECT a FROM t WHERE b = N'Å'",
        ),
        (
            [
                "to O'B → SELECT a FROM t WHERE b = E'O\\'B'",
                *[f"to {n} → SELECT a FROM t WHERE b = '{n}'" for n in "AB"],
            ],
            "to L'A → SELECT a FROM t WHERE b = 'L''A'",
        ),
        (['in a/b → {"zone": "a\\/b"}'], 'in c/d → {"zone": "c\\/d"}'),
        (['in C:\\a → cd(to=r"C:\\a")'], 'in D:\\b → cd(to=r"D:\\b")'),
        (["to Rome → not(go(Rome))"], "to St. Paul → not(go(St. Paul))"),
        (["to Rome → not(go(Rome))"], "to 東京 200,000 → not(go(東京 200,000))"),
    ],
)
def test_an_unseen_value_is_written_as_the_file_would(rows, unseen):
    assert predicted(forms_of(list(map(row, rows))), row(unseen)) == unseen.split(" → ")[1]


def test_a_spaced_value_brings_no_space_into_a_script_without_them():
    origin = row('订票去北京。 → {"to": "北京"}')
    assert swapped(forms_of([origin]), origin, "北 京", "Oslo") == '订票去Oslo。 → {"to": "Oslo"}'


def test_the_first_word_keeps_its_letter_case():
    rows = [row("SHOW Ann → not(see(Ann))"), row("please show Bo → not(see(Bo))")]
    assert swapped(forms_of(rows), rows[0], "Ann", "Bo") == "SHOW Bo → not(see(Bo))"


def test_a_new_sentence_never_starts_with_the_end_of_a_word():
    origin = row('3rd stop → {"at": 3}')
    form = forms_of([origin]).trees
    made = Pair(form.encode(origin).source[1:], form.encode(origin).target)
    assert in_notation(made, form, origin) is None


LINES = st.lists(st.sampled_from(["SELECT a, b", "FROM t, u;", '"x": "y",', "a | b", "{"]), min_size=1, max_size=5)


@pytest.mark.parametrize("ending", ["tsv", "csv"])
@given(st.lists(st.tuples(st.sampled_from(["list all", "one,\ntwo,\nthree"]), LINES), min_size=1, max_size=4))
def test_a_table_with_cells_of_several_lines_reads_back(tmp_path_factory, ending, rows):
    pairs = [(f"{source} {at}", "\n".join(["f(x)", *lines])) for at, (source, lines) in enumerate(rows)]
    write_pairs(file := tmp_path_factory.getbasetemp() / f"lines.{ending}", pairs)
    assert read_pairs(file) == pairs


def test_score_reads_whole_targets_of_several_lines(tmp_path):
    query = "SELECT a\nFROM t\nWHERE b = {}".format
    rows = [("b of one", query(1), query(1)), ("b of two", query(2), query(3)), ("all", *["SELECT a FROM t"] * 2)]
    entries = (
        f"S-{at}\t{a}\nT-{at}\t{b}\nH-{at}\t-1\t{c}\nP-{at}\t-1\na warning\n" for at, (a, b, c) in enumerate(rows)
    )
    (tmp_path / "generate.txt").write_text("".join(entries))
    write_rows(tmp_path / "predictions.tsv", Row._fields, rows)
    for name in ("generate.txt", "predictions.tsv"):
        assert read_predictions(tmp_path / name) == rows
