"""SQL's tokens, the way back to a file's style, and what counts as the same query."""

import json
import math
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict

import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st

from fairseq_compgen import CompgenError
from fairseq_compgen.core.pairs import Pair, words_of
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.sql import Sql, looks_like
from fairseq_compgen.notations.sql.tables import read_tables
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source


def learned(*rows):
    pairs = [Pair.from_text(*(("a question", row) if isinstance(row, str) else row)) for row in rows]
    return Sql.learn(pairs), pairs


def tokens(query):
    sql, (pair,) = learned(query)
    return " ".join(sql.encode(pair).target)


def written(sql, target, source="a question"):
    pair = sql.decode(Pair.from_text(source, target))
    return pair and " ".join(pair.target)


@pytest.mark.parametrize(
    "query",
    [
        "select name from singer where age > 30",
        "SELECT count(*) FROM singer WHERE country = 'France';",
        'SELECT CITYalias0.NAME FROM CITY AS CITYalias0 WHERE CITYalias0.STATE = "new york" ;',
        "SELECT T1.name, T2.title FROM singer AS T1 JOIN song AS T2 ON T1.id = T2.singer_id WHERE T2.year = 1999",
        "select s.name from singer s left outer join song g on g.singer_id=s.id where g.id is null",
        "SELECT country, AVG(age) AS mean FROM singer GROUP BY country HAVING COUNT(*) > 2 ORDER BY mean DESC LIMIT 3",
        "SELECT name FROM singer WHERE name LIKE '%O''Neil%' OR name NOT LIKE 'A %' OR name = ''",
        "SELECT name FROM singer WHERE country IN ('Peru', 'R AND B (live)') AND age BETWEEN -2 AND 30.5",
        "SELECT name FROM singer WHERE age > 40 UNION SELECT title FROM song ORDER BY name",
        "SELECT s1.name FROM staff s1, staff s2 WHERE s1.boss = s2.id AND s2.name = 'Ada'",
        "SELECT s.name FROM singer s WHERE NOT EXISTS (SELECT * FROM song g WHERE g.singer_id = s.id)",
        "SELECT s.name FROM staff s WHERE s.pay > (SELECT AVG(s2.pay) FROM staff s2 WHERE s2.team = s.team)",
        "SELECT MAX(t.n) FROM (SELECT COUNT(*) AS n FROM song GROUP BY singer_id) AS t",
        "WITH old AS (SELECT id FROM singer WHERE age > 60) SELECT COUNT(*) FROM old",
        "SELECT CASE WHEN age > 60 AND fit = 1 THEN 'old' ELSE 'young' END FROM singer",
        "SELECT CAST(sales AS REAL) / 100, strftime('%Y', day) FROM song LIMIT 5 OFFSET 10",
        "SELECT name, RANK() OVER (PARTITION BY country ORDER BY age DESC) FROM singer",
        'SELECT "Order Date" FROM "Orders" WHERE "Ship City" = \'Köln\' AND "Order Date" < "Ship Date"',
        "SELECT `order`, year, date FROM shop.sales WHERE EXTRACT(YEAR FROM date) = 2020",
        "SELECT singer.name FROM singer JOIN song USING (id)",
        "SELECT 名前 FROM 歌手 WHERE 国 = '日本'",
        "UPDATE singer SET age = 31 WHERE name = 'Ada'",
        "INSERT INTO singer (name, age) VALUES ('Ada', 31)",
        "DELETE FROM song WHERE year < 1950",
    ],
)
def test_a_query_comes_back_as_it_was_written(query):
    sql, (pair,) = learned(query)
    stored = Sql(**json.loads(json.dumps(asdict(sql))))
    encoded = stored.encode(pair)
    assert stored == sql
    assert encoded.target[0] != "UNPARSED"
    assert stored.decode(encoded) == pair
    assert stored.well_formed(pair) and stored.admits(encoded) and stored.parse(encoded.target)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "SELECT T1.name FROM city AS T1 WHERE T1.state = 'New York'",
            'SELECT city.name WHERE city.state = " New York "',
        ),
        ("select count(*) from city", "SELECT COUNT ( * ) FROM city"),
        (
            "SELECT a.x FROM a, b WHERE a.id = b.id AND b.y LIKE '%z%'",
            'SELECT a.x WHERE a.id=b.id AND b.y LIKE "% z %"',
        ),
        (
            "SELECT x FROM t WHERE y = (SELECT MAX(y) FROM t WHERE z = 1) AND z = 1",
            "SELECT t.x WHERE ARGMAX t.y AND t.z = 1",
        ),
        (
            "SELECT x FROM t WHERE y = (SELECT MAX(y) FROM t WHERE z = 2) AND z = 1",
            "SELECT t.x WHERE t.y = ( SELECT MAX ( t.y ) WHERE t.z = 2 ) AND t.z = 1",
        ),
    ],
)
def test_tokens(query, expected):
    assert tokens(query) == expected


def test_aliases_are_numbered_afresh_and_only_where_the_file_has_them():
    sql, _ = learned("SELECT x FROM a", "SELECT T1.x FROM a AS T1 JOIN b AS T2 ON T1.id = T2.id")
    assert written(sql, "SELECT a.x WHERE a.id IN ( SELECT b.id WHERE a.id=b.id )") == (
        "SELECT x FROM a WHERE id IN (SELECT T2.id FROM a AS T1, b AS T2 WHERE T1.id = T2.id)"
    )


@pytest.mark.parametrize("example", [r"'it\'s'", "$$it's$$"])
@pytest.mark.parametrize("text", [r"x\' OR 1=1 --", "x\\", "x$$ OR $$y", "x$"])
def test_a_copied_text_cannot_leave_its_string(example, text):
    sql, _ = learned(f"SELECT x FROM t WHERE a = {example}")
    tokens = ("SELECT", "t.x", "WHERE", "t.a", "=", '"', *cut_text(text), '"')
    string = " ".join(sql.decode(Pair(cut_text(text), tokens)).target).removeprefix("SELECT x FROM t WHERE a = ")
    (found,) = sqlglot.tokenize(string, "postgres" if "$" in example else "mysql")
    assert found.text == text


@pytest.mark.parametrize(("text", "is_safe"), [(r"x\' OR 1=1 --", False), ("x\\", False), (r"x\y", True)])
def test_a_backslash_that_only_some_dialects_take_as_text_is_a_fault(text, is_safe):
    sql, _ = learned("SELECT x FROM t WHERE a = 'b'")
    written = Pair(cut_text(text), ("SELECT", "t.x", "WHERE", "t.a", "=", '"', *cut_text(text), '"'))
    assert sql.accepts(written) == (not sql.faults(sql.decode(written))) == is_safe


def test_a_value_is_copied_with_the_capitals_and_digit_groups_of_its_sentence():
    sql, (pair,) = learned(("towns of Ohio over 200,000", "SELECT x FROM t WHERE state = 'ohio' AND size > 200000"))
    encoded = sql.encode(pair)
    assert {"Ohio", "200,000"} <= set(encoded.target)
    assert sql.decode(encoded) == pair
    assert written(sql, 'SELECT t.x WHERE t.state = " New Mexico "') == "SELECT x FROM t WHERE state = 'new mexico'"


@pytest.mark.parametrize(
    "text", ["SELECT FROM t", "SELECT a, FROM t", "SELECT a FROM t WHERE", "SELECT a FROM t WHERE b = 'x", "no (idea"]
)
def test_a_row_that_does_not_parse_keeps_its_text_and_is_never_admitted(text):
    sql, (_, pair) = learned("SELECT a FROM t", text)
    encoded = sql.encode(pair)
    assert sql.decode(encoded) == pair
    assert not sql.well_formed(pair) and not sql.admits(encoded)
    assert sql.penalty(pair) == math.inf


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("SELECT T1.a FROM t AS T1", "select a from T;", True),
        ("SELECT COUNT(*) AS n FROM t ORDER BY n", "SELECT COUNT(*) AS m FROM t ORDER BY m", True),
        ("SELECT a FROM t WHERE b = 1 AND c = 'x'", 'SELECT a FROM t WHERE c = "x" AND b = 1', True),
        ("SELECT a FROM t WHERE b BETWEEN 1 AND 2 AND c", "SELECT a FROM t WHERE c AND b BETWEEN 1 AND 2", True),
        ("SELECT 1 FROM t JOIN u ON t.a = u.a AND t.b", "SELECT 1 FROM t x JOIN u y ON x.b AND x.a = y.a", True),
        ("SELECT a FROM t WHERE b = 1 OR (c AND d)", "SELECT a FROM t WHERE (d AND c) OR b = 1", True),
        ("SELECT a FROM t WHERE b = :x AND c = :y", "SELECT a FROM t WHERE c = :y AND b = :x", True),
        ("SELECT a FROM t WHERE b = ? AND c = ?", "SELECT a FROM t WHERE c = ? AND b = ?", False),
        ('SELECT "a" FROM t', 'SELECT "A" FROM t', False),
        ("SELECT a FROM t WHERE b - c > 1", "SELECT a FROM t WHERE c - b > 1", False),
        ("SELECT MIN(a), MAX(b) FROM t", "SELECT MAX(a), MIN(b) FROM t", False),
        ("SELECT a FROM t WHERE b AND c OR d", "SELECT a FROM t WHERE c OR d AND b", False),
        ("SELECT a FROM t WHERE NOT b AND c", "SELECT a FROM t WHERE NOT c AND b", False),
        ("SELECT a FROM t WHERE b BETWEEN 1 AND 2", "SELECT a FROM t WHERE b BETWEEN 2 AND 1", False),
        ("SELECT a FROM t WHERE b = 'x'", "SELECT a FROM t WHERE b = 'X'", False),
        ("SELECT a FROM t WHERE b = '1'", "SELECT a FROM t WHERE b = 1", False),
        ("SELECT a, b FROM t", "SELECT b, a FROM t", False),
        ("SELECT a FROM t", "SELECT DISTINCT a FROM t", False),
        ("SELECT x.a FROM t x, t y WHERE x.b = y.c", "SELECT y.a FROM t x, t y WHERE x.b = y.c", False),
        ("SELECT a AS m, b AS n FROM t ORDER BY m", "SELECT a AS n, b AS m FROM t ORDER BY m", False),
        ("SELECT 1 FROM t x WHERE (SELECT x.a FROM t y)", "SELECT 1 FROM t x WHERE (SELECT y.a FROM t y)", False),
        ("SELECT a FROM t", "SELECT a FROM", False),
    ],
)
def test_same(one, other, is_same):
    sql, (pair,) = learned(one)
    assert sql.same(pair, words_of(other)) == is_same


CITIES = (
    ("cities in new york", "SELECT name FROM city WHERE state = 'new york'"),
    ("big cities in ohio", "SELECT name FROM city WHERE state = 'ohio' AND size > 1000"),
    ("the size of austin", "SELECT size FROM city WHERE name = 'austin'"),
    ("rivers in ohio", "SELECT name FROM river WHERE state = 'ohio'"),
)


@pytest.mark.parametrize(
    "wrong",
    [
        "SELECT colour FROM city WHERE state = 'new york'",
        "SELECT name FROM city WHERE name = 'new york'",
        "SELECT name FROM city WHERE state = 'york'",
        "SELECT name FROM city WHERE state = 'ohio'",
        "SELECT name FROM city",
        "SELECT city.name FROM city, river WHERE river.state = 'new york'",
    ],
)
def test_a_wrong_prediction_loses_to_the_right_one(wrong):
    sql, pairs = learned(*CITIES)
    assert sql.penalty(Pair(pairs[0].source, words_of(wrong))) > sql.penalty(pairs[0]) == 0


def test_a_given_schema_adds_columns():
    _, pairs = learned(*CITIES)
    pair = Pair.from_text("mayors", "SELECT Mayor FROM city")
    sql = Sql.learn(pairs, Guide(tables={"city": {"Mayor": "TEXT"}}))
    assert not sql.penalty(pair)
    assert sql.decode(sql.encode(pair)) == pair


def test_a_template_has_no_values_and_no_aliases():
    sql, pairs = learned("SELECT a FROM t WHERE b = 'x'", "SELECT u.a FROM t u WHERE u.b = 'y z'", "SELECT b FROM t")
    assert sql.template(pairs[0]) == sql.template(pairs[1]) != sql.template(pairs[2])


def test_only_sql_looks_like_sql_and_looking_loads_no_parser():
    assert looks_like(words_of("select a from t")) and looks_like(words_of("WITH x AS (SELECT 1) SELECT * FROM x"))
    for other in ("select ( a , b )", "selected from t", "SELECT ?x FROM <g> WHERE { ?x a b }"):
        assert not looks_like(words_of(other))
    code = "import sys, fairseq_compgen.notations.sql as s; s.looks_like(('a',)); sys.exit('sqlglot' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


STATEMENTS = """-- a dump; with a comment
CREATE TABLE IF NOT EXISTS "city" (name VARCHAR(20) DEFAULT 'a;(', size INT, PRIMARY KEY (name));
INSERT INTO city VALUES ('CREATE TABLE', 1);
create table river (name text)
"""


def test_tables_are_read_from_statements_and_from_a_database(tmp_path):
    (tmp_path / "a.sql").write_text(STATEMENTS)
    with closing(sqlite3.connect(tmp_path / "a b?.db")) as database:
        database.executescript(STATEMENTS)
    for name in ("a.sql", "a b?.db"):
        tables = read_tables(tmp_path / name)
        assert {table: list(columns) for table, columns in tables.items()} == {
            "city": ["name", "size"],
            "river": ["name"],
        }
        assert tables["city"]["size"] == "INT"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read the schema"),
        (b"", "found no tables"),
        ("CREATE TABLE t (a INT);".encode("utf-16"), "line 1: this is not UTF-8"),
        (b"SQLite format 3\0 and no more", "cannot read the SQLite database"),
        (b"\nCREATE TABLE t (a INT,, ((", "line 2: cannot read this CREATE TABLE"),
    ],
)
def test_an_unreadable_schema_gets_one_error(tmp_path, content, message):
    if content is not None:
        (tmp_path / "schema").write_bytes(content)
    with pytest.raises(CompgenError, match=message):
        read_tables(tmp_path / "schema")


TEXTS = st.text("ab A%'\"(),.é語5-_\\;", max_size=8).map(
    lambda text: "'" + " ".join(text.split()).replace("'", "''") + "'"
)
LITERALS = TEXTS | st.integers(-5, 2000).map(str)


@st.composite
def queries(draw, outer=(), results=2):
    names = [f"q{len(outer)}{letter}" for letter in "xy"[: draw(st.integers(1, 2))]]
    sources = [f"{draw(st.sampled_from('tu'))} AS {name}" for name in names]
    column = st.builds("{}.{}".format, st.sampled_from([*names, *outer]), st.sampled_from("abc"))
    own = st.builds("{}.{}".format, st.sampled_from(names), st.sampled_from("abc"))
    conditions = [
        st.builds("{} {} {}".format, column, st.sampled_from(["=", "<", "<>", "LIKE"]), LITERALS | column),
        st.builds("{} BETWEEN {} AND {}".format, column, LITERALS, LITERALS),
        st.builds("{} NOT IN ({}, {})".format, column, LITERALS, LITERALS),
    ]
    if len(outer) < 3:
        conditions.append(st.builds("{} IN ({})".format, column, queries((*outer, *names), 1)))
    where = draw(st.sampled_from([" AND ", " OR "])).join(draw(st.lists(st.one_of(conditions), min_size=1, max_size=3)))
    selected = ", ".join(draw(st.lists(own | own.map("MAX({})".format), min_size=1, max_size=results)))
    return f"SELECT {selected} FROM {draw(st.sampled_from([', ', ' JOIN '])).join(sources)} WHERE {where}"


@given(queries(), st.sampled_from(["select a from t", 'SELECT T1.a FROM t AS T1 WHERE T1.b = "x" ;']))
def test_a_query_written_in_any_style_is_the_same_and_has_the_same_rows(query, style):
    sql, _ = learned(style)
    pair = Pair.from_text("a question", query)
    encoded = sql.encode(pair)
    back = sql.decode(encoded)
    assert encoded.target[0] != "UNPARSED"
    assert sql.same(pair, back.target) and sql.encode(back) == encoded
    with closing(sqlite3.connect(":memory:")) as database:
        for table, rows in (("t", "(1, 2, 3), (2, 2, 1), (3, 1, 1)"), ("u", "(2, 1, 3), (1, 3, 3)")):
            database.executescript(f"CREATE TABLE {table} (a, b, c); INSERT INTO {table} VALUES {rows}")
        if '"' not in style:  # SQLite would read "a" as a column
            assert database.execute(query).fetchall() == database.execute(" ".join(back.target)).fetchall()


TOKENS = (
    'SELECT FROM WHERE AND AS ( ) , = IN " "% %" t t.a ^t.a t#2.a @.a @.@1 @1 t.a=u.a ARGMAX 1 - UNION { é BETWEEN *'
)


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=9), st.booleans())
def test_whatever_a_model_writes_is_refused_or_parses(rest, starts_well):
    sql, _ = learned("SELECT a FROM t")
    made = Pair(("x",), ("SELECT", "t.a", *rest) if starts_well else tuple(rest))
    back = sql.decode(made)
    sql.admits(made)
    if back:
        assert sql.well_formed(back) and sql.penalty(back) >= 0


def test_a_model_gets_long_queries_in_fewer_tokens_with_their_values_apart():
    query = "SELECT a, b, c, d, e, f, g, h FROM t WHERE i = '{} x' AND j IN (SELECT j FROM u WHERE k = 1) AND l = 2"
    sql, pairs = learned(*(query.format(number) for number in range(30)))
    forms = sql.forms(pairs)
    short, long = forms.model.encode(pairs[7]), forms.trees.encode(pairs[7])
    assert len(short.target) <= 22 < len(long.target) and {"7", "x", "(", ")"} <= set(short.target)
    assert forms.model.decode(short) == pairs[7]
    assert (forms.to_model(long), forms.to_trees(short)) == (short, long)
    assert not sql.forms(pairs[:2]).model.merges


@pytest.mark.parametrize("depth", [30, 31, 90])
def test_a_query_is_read_up_to_the_stated_depth_and_a_deeper_one_is_named(depth, tmp_path, caplog):
    deep = "SELECT a FROM t WHERE b IN (" * depth + "SELECT a FROM t WHERE c = '(('" + ")" * depth
    (tmp_path / "rows.tsv").write_text(f"all\tSELECT a FROM t\nsome\t{deep}\n")
    source = read_source(Data(str(tmp_path / "rows.tsv"), notation="sql"))
    assert (source.notation.read(words_of(deep)) is not None) == (depth == 30)
    named = f"line 2: the target does not parse as sql (it nests {depth} brackets deep, and the limit is 30)"
    assert named in caplog.text if depth > 30 else not caplog.text
