"""A query keeps its text: through a model's tokens, and wherever a swap does not touch it."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unread import spansub

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations import detect
from fairseq_compgen.notations.sql import Sql

QUERIES = [
    "SELECT name FROM shop WHERE town = 'Oslo' AND owner = %(user)s AND a = %s",
    "select name from shop where town='Oslo' and a=? and b=:x and c=$1 and d=@p and e=?2 and f IN :ids LIMIT :1",
    "SELECT name FROM {{ ref('shop') }} WHERE town = 'Oslo' AND a = {x} AND b = ${y}",
    "SELECT TOP 5 [name] FROM [dbo].[shop] WITH (NOLOCK) WHERE [town] = N'Oslo' AND d > DATEADD(day, -7, GETDATE())",
    "SELECT s.name FROM #shop s WHERE s.town = 'Oslo'",
    "SELECT name FROM shop WHERE town = 'Oslo' AND a !~ '^x' AND b ~* 'y' AND c @> ARRAY['z'] AND d#>>'{e}' = f[1]",
    "SELECT age::text, a<<2, - 3, 1-2, 1e3, .5, 0x1F FROM shop WHERE town = 'Oslo' AND a <=> b",
    r"SELECT name FROM shop WHERE town = 'Oslo' AND a = E'x\ny' AND b = x'1F' AND c = _utf8'é' AND d = $$it's$$",
    r"SELECT `name` FROM `a.b.shop` WHERE town = 'Oslo' AND a = 'O\'Neil' AND b = 'd\'Arc'",
    r"SELECT name FROM shop WHERE town = 'Oslo' AND a LIKE '5\%' ESCAPE '\'",
    "SELECT data:owner::string FROM shop WHERE town = 'Oslo'",
    "-- it's a list\nSELECT name, -- first\n  age\n  FROM shop /* all */\n WHERE town = 'Oslo'\n ORDER  BY age; # end",
    "SELECT T1.name FROM shop AS t1 JOIN Owner AS T2 ON t1.id  =  T2.ID WHERE T1.town  =  'Oslo'",
    """SELECT "land" FROM "Town" WHERE "town" = 'Oslo' AND "town" <> "homeTown" AND a = 'b  c\td '""",
    "SELECT s.*, l.a FROM shop s LEFT JOIN LATERAL (SELECT a FROM b WHERE b.id = s.id) l ON true WHERE s.town = 'Oslo'",
    "SELECT t.n FROM ((SELECT a AS n FROM b) UNION (SELECT c FROM d)) t(n) WHERE t.n = 'Oslo'",
    "SELECT COUNT(*) n FROM shop, UNNEST(tags) AS tag WHERE(town='Oslo')AND NOT(tag) ORDER BY n",
    "UPDATE shop s SET a = 1 WHERE s.town = 'Oslo' AND s.id IN (SELECT x.id FROM b x WHERE x.a = s.a)",
]


def learned(*rows):
    """The forms are those that a prepared folder would give back."""
    pairs = [Pair.as_written(*row) for row in rows]
    forms = Sql.learn(pairs).forms(pairs)
    return *(Sql(**json.loads(json.dumps(asdict(form)))) for form in (forms.trees, forms.model)), pairs


def swapped(pair, old, new):
    return Pair.from_text(*(" ".join(side).replace(old, new) for side in pair))


def predicted(model, sentence, tokens):
    target = model.decode(Pair(model.source(sentence), tokens)).target
    return " ".join(model.verbatim(Pair(sentence, target)))


@pytest.mark.parametrize("query", QUERIES)
def test_a_prediction_for_another_value_is_written_as_the_training_rows_are(query):
    _, model, pairs = learned(*((f"in {town}", query.replace("Oslo", town)) for town in ("Oslo", "Bern")))
    tokens = swapped(model.encode(pairs[0]), "Oslo", "La Paz")
    assert detect(pairs) == "sql"
    assert predicted(model, ("in", "La", "Paz"), tokens.target) == query.replace("Oslo", "La Paz")


def test_in_a_file_of_many_styles_each_row_keeps_its_own():
    trees, model, pairs = learned(*((f"{number} in Oslo", query) for number, query in enumerate(QUERIES)))
    for pair, query in zip(pairs, QUERIES, strict=True):
        made = swapped(trees.encode(pair), "Oslo", "Bern")
        assert predicted(model, pair.source, model.encode(pair).target) == query
        assert " ".join(trees.rewritten(made, pair).target) == query.replace("Oslo", "Bern")


@pytest.mark.parametrize(
    ("origin", "old", "new", "expected"),
    [
        (
            "select s.name /* all */\nfrom shop s\nwhere s.town='Oslo' -- here\nlimit 5;",
            '= " Oslo "',
            "IN ( SELECT town.name WHERE town.size > 9 )",
            "select s.name /* all */\nfrom shop s\nwhere s.town in (select t.name from town t where t.size>9) -- here"
            "\nlimit 5;",
        ),
        (
            "SELECT X.name  FROM Shop AS X WHERE X.town = 'Oslo'",
            '= " Oslo "',
            'IN ( SELECT shop.town WHERE shop.town = " Oslo " )',
            "SELECT X.name  FROM Shop AS X WHERE X.town IN (SELECT X2.town FROM Shop AS X2 WHERE X2.town = 'Oslo')",
        ),
        (
            "Select name From shop Where town = 'Oslo' Order By age\tDesc",
            "shop.name",
            "shop.size",
            "Select size From shop Where town = 'Oslo' Order By age\tDesc",
        ),
    ],
)
def test_a_new_part_is_written_in_the_style_of_its_row(origin, old, new, expected):
    usual = [(f"{column} of Bern", f"SELECT {column} FROM town WHERE name = 'Bern'") for column in ("size", "a", "b")]
    trees, _, pairs = learned(("in Oslo", origin), *usual)
    made = swapped(trees.encode(pairs[0]), old, new)
    assert " ".join(trees.rewritten(made, pairs[0]).target) == expected


@pytest.mark.parametrize(
    ("query", "tokens", "expected"),
    [
        (
            """SELECT "land" FROM "Town" WHERE "town" = '{}' AND "town" = "homeTown\"""",
            "SELECT town.town WHERE town.land=town.hometown",
            'SELECT "town" FROM "Town" WHERE "land" = "homeTown"',
        ),
        (
            "SELECT [a]\nFROM [t]\nWHERE [b] = N'{}' AND [day] > '2020'",
            'SELECT t.b WHERE t.day = " 2021 " OR t.b = " Rome "',
            "SELECT [b]\nFROM [t]\nWHERE [day] = '2021' OR [b] = N'Rome'",
        ),
        (
            'SELECT boss FROM t WHERE b = "{}"',
            'SELECT t.b WHERE t.b IN ( " boss " , " cook " )',
            """SELECT b FROM t WHERE b IN ('boss', "cook")""",
        ),
        (
            "SELECT t.a FROM t WHERE t.b = '{}' AND t.c > SYSDATE",
            "SELECT t.b WHERE t.a < t.sysdate",
            "SELECT t.b FROM t WHERE t.a < SYSDATE",
        ),
    ],
)
def test_a_query_of_a_new_shape_has_the_quotes_and_names_of_training(query, tokens, expected):
    _, model, _ = learned(*((f"in {town}", query.format(town)) for town in ("Oslo", "Bern")))
    assert predicted(model, ("so",), tuple(tokens.split())) == expected


def test_no_casing_rule_changes_a_value():
    query = "SELECT a FROM t WHERE b = '{}'"
    _, model, _ = learned(("in oslo", query.format("Oslo")), ("in bern", query.format("Bern")))
    for said, value in (("rome", "Rome"), ("NYC", "NYC"), ("DeKalb", "DeKalb")):
        assert predicted(model, ("in", said), ("SELECT", "t.a", "WHERE", "t.b", "=", '"', said, '"')) == query.format(
            value
        )
    trees, _, pairs = learned(("in Oslo", query.format("oslo")), ("at home", query.format("NYC")))
    assert [trees.decode(trees.encode(pair)) for pair in pairs] == pairs


def test_a_copied_value_keeps_the_white_space_of_its_sentence():
    trees, model, (pair,) = learned(("in La  Paz", "SELECT a FROM t WHERE b = 'La  Paz'"))
    tokens = model.encode(pair)
    assert tokens.source == ("in", "La", "Paz") and model.converted(trees.encode(pair), trees) == tokens
    assert predicted(model, ("in", "La\u3000Paz"), tokens.target) == "SELECT a FROM t WHERE b = 'La\u3000Paz'"


GAPS = st.sampled_from([" ", " ", "  ", "\n  ", "\t", " /* it's */ ", " -- a (note\n"])
VALUES = st.text("aB 1%'\"é語\n\\-", max_size=6)


@st.composite
def spelled(draw):
    """A query in a random spelling, with `{}` for the town that it asks for."""
    alias = draw(st.sampled_from(["", "s", "AS T1", "as Shop_2"]))
    qualifier = st.sampled_from(["", f"{(alias or 'shop').split()[-1]}."])
    name = st.sampled_from(["{}", "[{}]", "`{}`"]).map(lambda way: way.format)
    columns = {
        column: draw(qualifier) + draw(name)(draw(st.sampled_from([column, column.upper()]))) for column in "abc"
    }
    tail = draw(
        st.sampled_from(["", "ORDER BY <a> DESC LIMIT 3", "AND <a> IN ( SELECT o.a FROM owner o WHERE o.b > - 2 )"])
    )
    words = f"SELECT <a> , COUNT ( * ) FROM shop <alias> WHERE <b> = {{}} AND <c> <> <value> {tail}".split()
    filled = {f"<{key}>": text for key, text in columns.items()}
    filled |= {"<alias>": alias, "<value>": "'" + draw(VALUES).replace("'", "''") + "'"}
    cases = st.sampled_from([str.upper, str.lower, str.title])
    parts = [draw(cases)(word) if word.isupper() else filled.get(word, word) for word in words]
    return "".join(part + draw(GAPS) for part in parts).strip() + draw(st.sampled_from(["", ";"]))


@given(st.lists(spelled(), min_size=1, max_size=3))
def test_every_row_comes_back_and_a_swap_changes_only_its_value(queries):
    trees, model, pairs = learned(*((f"{'xyz'[at]} in Oslo", one.format("'Oslo'")) for at, one in enumerate(queries)))
    for pair, query in zip(pairs, queries, strict=True):
        assert predicted(model, pair.source, model.encode(pair).target) == " ".join(pair.target)
        made = swapped(trees.encode(pair), "Oslo", "O ￭'Neil")
        assert " ".join(trees.rewritten(made, pair).target) == query.format("'O''Neil'")


@given(spelled())
def test_a_sub_query_in_place_of_a_value_leaves_the_rest_and_runs(query):
    trees, _, (pair,) = learned(("in Oslo", query.format("'Oslo'")))
    made = swapped(trees.encode(pair), '" Oslo "', "( SELECT MAX ( shop.b ) WHERE shop.c > 1 )")
    text, (before, after) = " ".join(trees.rewritten(made, pair).target), query.split("{}")
    assert text.startswith(before.rstrip(" ")) and text.endswith(after.lstrip(" "))
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE shop (a, b, c); CREATE TABLE owner (a, b)")
        database.execute(text)


def test_augment_writes_each_new_row_as_the_row_that_it_came_from():
    templates = {"shops in {}": QUERIES[1], "stores in {}": QUERIES[11], "kiosks in {}": QUERIES[12]}
    towns = dict(zip(templates, ("Oslo", "Bern", "Rome"), strict=True))

    def row(sentence, town):
        return sentence.format(town), templates[sentence].replace("Oslo", town)

    made = spansub([row(*both) for both in towns.items()])
    assert set(made) == {row(one, town) for one in templates for town in towns.values() if town != towns[one]}


def test_a_value_of_a_script_without_spaces_keeps_the_spaces_around_it():
    query = "SELECT a FROM t WHERE b = '{}'"
    made = spansub([("shops in Oslo today", query.format("Oslo")), ("list 東京", query.format("東京"))])
    assert ("shops in 東京 today", query.format("東京")) in made
