"""What SpanSub makes of SQL as people write it."""

import functools
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unread import quick_spansub, spansub

from fairseq_compgen import NothingToSubstituteError
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains import sql as aligner
from fairseq_compgen.notations.sql import Sql

TABLES = """
CREATE TABLE singer (id INT, name TEXT, country TEXT, age INT, height REAL);
CREATE TABLE song (id INT, title TEXT, singer_id INT, year INT, sales INT, genre TEXT);
"""

JOIN = "FROM song AS T1 JOIN singer AS T2 ON T1.singer_id = T2.id"

ROWS = [
    ("List the singers from France.", "SELECT name FROM singer WHERE country = 'France'"),
    ("Which singers are older than 40?", "SELECT name FROM singer WHERE age > 40"),
    ("How many singers are from New Zealand?", "SELECT count(*) FROM singer WHERE country = 'New Zealand'"),
    ("What is the age of Ada O'Neil?", "SELECT age FROM singer WHERE name = 'Ada O''Neil'"),
    ("What is the country of Bo Li?", "SELECT country FROM singer WHERE name = 'Bo Li'"),
    ("What is the height of the oldest singer?", "SELECT height FROM singer ORDER BY age DESC LIMIT 1"),
    ("What is the average age of singers from Peru?", "SELECT avg(age) FROM singer WHERE country = 'Peru'"),
    ("Show the singers with a height above 1.8.", "SELECT name FROM singer WHERE height > 1.8"),
    ("What is the average height of all singers?", "SELECT avg(height) FROM singer"),
    ("Which singer has the lowest height?", "SELECT name FROM singer ORDER BY height ASC LIMIT 1"),
    ("Find singers aged between 20 and 30.", "SELECT name FROM singer WHERE age BETWEEN 20 AND 30"),
    ("Show the singers from Chile or Italy.", "SELECT name FROM singer WHERE country IN ('Chile', 'Italy')"),
    ("Which songs have love in the title?", "SELECT title FROM song WHERE title LIKE '%love%'"),
    ("Which song titles start with B?", "SELECT title FROM song WHERE title LIKE 'B%'"),
    ("What is the year of Blue Moon?", "SELECT year FROM song WHERE title = 'Blue Moon'"),
    ("What is the genre of the song with the highest sales?", "SELECT genre FROM song ORDER BY sales DESC LIMIT 1"),
    ("How many songs were released after 1999?", "SELECT count(*) FROM song WHERE year > 1999"),
    ("List the songs that sold more than 10,000 copies.", "SELECT title FROM song WHERE sales > 10000"),
    ("Show the top 3 songs by sales.", "SELECT title FROM song ORDER BY sales DESC LIMIT 3"),
    ("List the songs by Cy Young.", f"SELECT T1.title {JOIN} WHERE T2.name = 'Cy Young'"),
    ("How many jazz songs did Bo Li record?", f"SELECT count(*) {JOIN} WHERE T2.name = 'Bo Li' AND T1.genre = 'jazz'"),
    ("Which genres have more than 5 songs?", "SELECT genre FROM song GROUP BY genre HAVING count(*) > 5"),
    ("Count the singers of each country.", "SELECT country, count(*) FROM singer GROUP BY country"),
    (
        "Name everything from Spain: singers and their songs.",
        f"SELECT name FROM singer WHERE country = 'Spain' UNION SELECT T1.title {JOIN} WHERE T2.country = 'Spain'",
    ),
    ("Who sings in Norway?", "SELECT name FROM singer WHERE (country = 'Norway'"),
]


@functools.cache
def made():
    return dict(spansub(ROWS, 20_000, sampler="uniform"))


@pytest.mark.parametrize(
    ("question", "query"),
    [
        ("What is the age of Cy Young?", "SELECT age FROM singer WHERE name = 'Cy Young'"),
        ("List the songs by Ada O'Neil.", f"SELECT T1.title {JOIN} WHERE T2.name = 'Ada O''Neil'"),
        (
            "Name everything from Peru: singers and their songs.",
            f"SELECT name FROM singer WHERE country = 'Peru' UNION SELECT T1.title {JOIN} WHERE T2.country = 'Peru'",
        ),
        ("What is the height of Bo Li?", "SELECT height FROM singer WHERE name = 'Bo Li'"),
        ("Which singer has the highest age?", "SELECT name FROM singer ORDER BY age DESC LIMIT 1"),
        ("What is the height of the youngest singer?", "SELECT height FROM singer ORDER BY age ASC LIMIT 1"),
        ("What is the maximum age of singers from Peru?", "SELECT max(age) FROM singer WHERE country = 'Peru'"),
        ("Which singers are younger than 40?", "SELECT name FROM singer WHERE age < 40"),
        ("How many singers are older than 40?", "SELECT count(*) FROM singer WHERE age > 40"),
        (
            "What is the average age of the singers with a height above 1.8?",
            "SELECT avg(age) FROM singer WHERE height > 1.8",
        ),
        ("What is the year of the song with the highest sales?", "SELECT year FROM song ORDER BY sales DESC LIMIT 1"),
        (
            "List the songs by the oldest singer.",
            f"SELECT T1.title {JOIN} WHERE T2.id IN (SELECT id FROM singer ORDER BY age DESC LIMIT 1)",
        ),
        (
            "Show the singers with a height above the average height of all singers.",
            "SELECT name FROM singer WHERE height > (SELECT avg(height) FROM singer)",
        ),
    ],
)
def test_a_pair_that_is_made(question, query):
    assert made().get(question) == query


@pytest.mark.parametrize(
    "words",
    [
        "between 30 and 20",
        "Chile or Chile",
        "age of France",
        "is B?",
        "Norway",
        "sings",
        "average country",
        "that titles",
        "the sale of",
    ],
)
def test_words_that_no_pair_has(words):
    assert not [question for question in made() if words in question]


def test_given_values_are_drawn_on(tmp_path):
    (tmp_path / "values.tsv").write_text("country\tCôte d'Ivoire\nsinger.country\tUSA\tthe States\nage\t65\n")
    more = dict(spansub(ROWS[:6], 5000, values=tmp_path / "values.tsv"))
    assert more["List the singers from Côte d'Ivoire."] == "SELECT name FROM singer WHERE country = 'Côte d''Ivoire'"
    assert more["List the singers from the States."] == "SELECT name FROM singer WHERE country = 'USA'"
    assert more["Which singers are older than 65?"] == "SELECT name FROM singer WHERE age > 65"


def test_a_number_that_the_sentence_does_not_mean_stays():
    rows = [
        ("a course with 1 credit", "SELECT name FROM course WHERE credits = 1 LIMIT 1"),
        ("any course", "SELECT name FROM course LIMIT 1"),
        ("courses with 4 or 1 credit", "SELECT name FROM course WHERE credits IN (4, 1)"),
    ]
    sql = Sql.learn([Pair.from_text(*row) for row in rows])
    tree, *_ = aligner.align([sql.encode(Pair.from_text(*row)) for row in rows], sql)
    assert str(tree.rule) == "a course with $1 credit → SELECT course.name WHERE course.credits = $1 LIMIT 1"


def test_values_are_exchanged_in_any_language():
    rows = [
        ("Städte in Bayern", "select name from stadt where land = 'Bayern'"),
        ("Wie viele Städte hat Hessen?", "select count(*) from stadt where land = 'Hessen'"),
    ]
    assert ("Städte in Hessen", "select name from stadt where land = 'Hessen'") in spansub(rows)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(ROWS), min_size=2, unique=True), st.integers(0, 99))
def test_every_pair_runs_and_has_its_strings_in_its_question(rows, seed):
    pairs = [Pair.from_text(*row) for row in rows]
    sql = Sql.learn(pairs)
    encoded = list(map(sql.encode, pairs))
    assert [tree.pair for tree in aligner.align(encoded, sql)] == encoded
    try:
        new = quick_spansub(rows, 100, seed=seed, notation="sql")
    except NothingToSubstituteError:
        return
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(TABLES)
        for question, query in new:
            database.execute(query)
            assert all(
                literal.core in question for literal in sql.read(tuple(query.split())).literals if literal.opening
            )


def test_a_count_is_written_as_training_writes_it():
    rows = [(question, query.replace("count(*)", "count(1)")) for question, query in ROWS[:3]]
    assert ("How many singers are older than 40?", "SELECT count(1) FROM singer WHERE age > 40") in spansub(rows)


WORDS = sorted({word for question, _ in ROWS for word in question.split()})
SENTENCES = st.builds(
    lambda row, start, more: " ".join([*row[0].split()[:start], *more]),
    st.sampled_from(ROWS),
    st.integers(0, 12),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=3),
)


@settings(max_examples=20)
@given(st.lists(st.tuples(SENTENCES, st.sampled_from([query for _, query in ROWS[:-1]])), min_size=1, max_size=25))
def test_mislabelled_rows_give_pairs_that_parse(rows):
    sql = Sql.learn([Pair.from_text(*row) for row in rows])
    with suppress(NothingToSubstituteError):
        assert all(sql.well_formed(Pair.from_text(*pair)) for pair in quick_spansub([*ROWS[:3], *rows], 30))


def test_a_name_that_ends_in_s_is_one_thing():
    rows = [*ROWS[:3], ("What is the age of Ray Charles?", "SELECT age FROM singer WHERE name = 'Ray Charles'")]
    assert not [question for question, _ in spansub(rows) if "age of the singers" in question]


def test_a_value_stays_if_its_word_also_brings_another():
    rows = [*ROWS[:3], ("Who is from Korea?", "SELECT name FROM singer WHERE country IN ('KR', 'Korea')")]
    assert not [query for _, query in spansub(rows) if "'KR'" in query]


def test_equal_arguments_of_a_function_are_no_repeated_value():
    query = "SELECT SUBSTR(name, 1, 1) FROM singer WHERE country = '{}'"
    rows = [("Initials of singers from Peru", query.format("Peru")), *ROWS[:3]]
    assert ("Initials of singers from France", query.format("France")) in spansub(rows)


@pytest.mark.parametrize(("many", "one"), [("movies", "movie"), ("cookies", "cookie"), ("cities", "city")])
def test_a_plural_names_its_table(many, one):
    rows = [
        (f"List the {many} from Peru.", f"SELECT name FROM {one} WHERE land = 'Peru'"),
        (f"How many {many} are from Chile?", f"SELECT count(*) FROM {one} WHERE land = 'Chile'"),
        (f"Which {many} have a size above 4?", f"SELECT name FROM {one} WHERE size > 4"),
    ]
    assert (f"How many {many} have a size above 4?", f"SELECT count(*) FROM {one} WHERE size > 4") in spansub(rows)
