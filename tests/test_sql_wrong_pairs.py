"""Kinds of wrong or unnatural pair with SQL. Each test also names a pair that must still be made."""

import json
import re

import pytest
from unread import spansub

from fairseq_compgen.cli.main import main

BANDS = [
    ("List the bands from Peru.", "SELECT name FROM band WHERE land = 'Peru'"),
    ("How many bands are from Chile?", "SELECT COUNT(*) FROM band WHERE land = 'Chile'"),
    ("What is the age of Oasis?", "SELECT age FROM band WHERE name = 'Oasis'"),
    ("What is the size of the oldest band?", "SELECT size FROM band ORDER BY age DESC LIMIT 1"),
]


def made(*rows):
    return dict(spansub(rows, 300))


def having(pattern, pairs):
    return [pair for pair in pairs.items() if re.search(pattern, " → ".join(pair), re.S)]


@pytest.mark.parametrize(
    ("question", "condition", "opposite", "is_made"),
    [
        ("Which bands have a song longer than 5?", "WHERE longest_song > 5", "shorter", False),
        ("Which bands played after 2019?", "WHERE last_show > 2019", "before", False),
        ("Which band has the biggest show?", "ORDER BY max_crowd DESC LIMIT 1", "smallest", False),
        ("Which bands have a maximum crowd above 5?", "WHERE max_crowd > 5", "below", True),
        ("Which bands started after 2019?", "WHERE start_year > 2019", "before", True),
    ],
)
def test_no_opposite_is_made_if_its_word_chose_the_column(question, condition, opposite, is_made):
    assert bool(having(opposite, made(*BANDS[:2], (question, f"SELECT name FROM band {condition}")))) == is_made


def test_a_sub_query_matches_rows_by_their_id():
    join = "SELECT s.title FROM song s JOIN band b ON s.band_id = b.id WHERE"
    pairs = made(*BANDS, ("List the songs by Blur.", f"{join} b.name = 'Blur'"))
    assert re.match(rf"{join} b.id IN \(SELECT (b2\.)?id FROM band", pairs["List the songs by the oldest band."])
    assert not having(r"name (IN|=) \(", pairs)


def test_without_an_id_no_sub_query_matches_names():
    pairs = made(*BANDS, ("Show the 1999 rank of Blur.", "SELECT rank FROM band WHERE name = 'Blur' AND year = 1999"))
    assert "Show the 1999 rank of Oasis." in pairs
    assert not having(r"name (IN|=) \(", pairs)


def test_a_comment_goes_with_the_part_that_it_is_about():
    pairs = made(
        ("bands from Peru", "-- checked\nSELECT name /* only Peru's */ FROM band WHERE land = 'Peru' -- peru"),
        ("the oldest band in Chile", "SELECT name FROM band WHERE land = 'Chile' ORDER BY age DESC LIMIT 1 -- oldest"),
    )
    assert pairs["bands from Chile"] == "-- checked\nSELECT name FROM band WHERE land = 'Chile'"
    assert pairs["the oldest band in Peru"].endswith("LIMIT 1 -- oldest")
    assert pairs["the youngest band in Chile"].endswith("age LIMIT 1")


def test_two_columns_that_differ_in_case_stay_apart():
    query = """SELECT "{}" FROM "band" WHERE "name" = '{}'"""
    pairs = made(
        ("What is the code of Blur?", query.format("code", "Blur")),
        ("Show the old code of Oasis.", query.format("Code", "Oasis")),
        ("Find the old code of Pulp.", query.format("Code", "Pulp")),
        ("Give the age of Suede.", query.format("age", "Suede")),
    )
    assert pairs["What is the code of Oasis?"] == query.format("code", "Oasis")
    assert pairs["Show the old code of Blur."] == query.format("Code", "Blur")
    assert not having(r'the code.*"Code"|old code.*"code"', pairs)


def test_a_query_stays_in_one_database(tmp_path):
    other = [
        ("What is the width of Alpha?", "SELECT width FROM band WHERE name = 'Alpha'"),
        ("Show the power of Gamma.", "SELECT power FROM band WHERE name = 'Gamma'"),
    ]
    own = {"music": BANDS, "radio": other}
    rows = [{"db_id": name, "question": text, "query": query} for name in own for text, query in own[name]]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    main(["augment", "--no-read-back", str(tmp_path / "in.json"), "--out", str(tmp_path / "out.json")])
    pairs = {row["question"]: row["query"] for row in json.loads((tmp_path / "out.json").read_text())}
    assert {"What is the size of Oasis?", "Show the width of Gamma."} <= pairs.keys()
    assert not [
        one for one in pairs.values() if re.search("width|power|Alpha", one) and re.search("age|land|Oasis", one)
    ]


@pytest.mark.parametrize(
    ("rows", "right", "wrong"),
    [
        pytest.param(
            [
                ("Show the age and size of Blur.", "SELECT age, size FROM band WHERE name = 'Blur'"),
                ("Show the land of Pulp.", "SELECT land FROM band WHERE name = 'Pulp'"),
            ],
            "age and land",
            r"SELECT (\w+), \1 ",
            id="a column twice",
        ),
        pytest.param(
            [
                (f"Find bands aged {a} to {b}.", f"SELECT name FROM band WHERE age >= {a} AND age <= {b}")
                for a, b in ("12", "89")
            ],
            "aged 1 to 9",
            "aged [89] to [12]",
            id="an empty range",
        ),
        pytest.param(
            [("Find bands in Cuba, Mali or Fiji.", "SELECT name FROM band WHERE land IN ('Cuba', 'Mali', 'Fiji')")],
            "Cuba, Mali or Peru",
            r"in (\w+), \w+ or \1",
            id="a value twice",
        ),
        pytest.param(
            [
                ("Find bands with an age above 5.", "SELECT name FROM band WHERE age > 5"),
                ("What is the maximum age of all bands?", "SELECT MAX(age) FROM band"),
            ],
            "below the maximum age",
            "above the maximum age",
            id="more than the maximum",
        ),
        pytest.param(
            [
                (
                    "What is the average age of Sony?",
                    "SELECT AVG(b.age) FROM band b JOIN label l ON b.label_id = l.id WHERE l.name = 'Sony'",
                ),
                ("Which band has the highest size?", "SELECT name FROM band ORDER BY size DESC LIMIT 1"),
                ("Which band has the highest age?", "SELECT name FROM band WHERE age = (SELECT MAX(age) FROM band)"),
                ("What is the maximum size of all bands?", "SELECT MAX(size) FROM band"),
            ],
            "maximum age of Sony",
            "size of Sony",
            id="a column of a table that is not named",
        ),
        pytest.param(
            [
                (
                    "Which is the oldest band in Cuba?",
                    "SELECT name FROM band WHERE land = 'Cuba' ORDER BY age DESC LIMIT 1",
                ),
                ("What is the size of the largest band?", "SELECT size FROM band ORDER BY size DESC LIMIT 1"),
                ("Find bands above size 4.", "SELECT name FROM band WHERE size > 4"),
            ],
            "Which is the largest band",
            "Which is the size",
            id="which for what",
        ),
        pytest.param(
            [
                (
                    "What is the age of the Blur band in Cuba?",
                    "SELECT age FROM band WHERE name = 'Blur' AND land = 'Cuba'",
                )
            ],
            "size of the Blur band in Peru",
            "SELECT name FROM band WHERE name =",
            id="a name that was just said",
        ),
        pytest.param(
            [("What is the total size of Peru?", "SELECT SUM(size) FROM band WHERE land = 'Peru'")],
            "average size of Peru",
            "imum size of Peru",
            id="the minimum of a whole",
        ),
        pytest.param(
            [("What is the average age of all bands?", "SELECT AVG(age) FROM band")],
            "maximum age",
            "total age",
            id="a sum of ages",
        ),
        pytest.param(
            [("Which bands have sun in the name?", "SELECT name FROM band WHERE name LIKE '%sun%'")],
            "bands that have sun in the name",
            "in the (age|size)",
            id="a column that is selected and tested",
        ),
        pytest.param(
            [("Which lands have more than 5 bands?", "SELECT land FROM band GROUP BY land HAVING COUNT(*) > 5")],
            "fewer than 5 bands",
            "less than",
            id="fewer",
        ),
        pytest.param(
            [
                ("Who is from Cuba?", "SELECT name FROM band WHERE land = 'Cuba'"),
                ("What are the ages of all bands?", "SELECT age FROM band"),
            ],
            "List the ages",
            "What are the bands",
            id="what for who",
        ),
        pytest.param(
            [
                ("Is there Springfield, Ohio?", "SELECT 1 FROM town WHERE name = 'Springfield' AND state = 'Ohio'"),
                ("Is there Paris?", "SELECT 1 FROM town WHERE name = 'Paris'"),
                ("Find Lyon.", "SELECT id FROM town WHERE name = 'Lyon'"),
            ],
            "Find Paris",
            "Paris, Ohio",
            id="a name with its state",
        ),
        pytest.param(
            [
                (
                    "Show the songs of the Blur band.",
                    "SELECT s.title FROM song s JOIN band b ON s.band_id = b.id WHERE b.name = 'Blur'",
                ),
                ("What is the size of the Pulp band?", "SELECT size FROM band WHERE name = 'Pulp'"),
            ],
            "songs of the Pulp band",
            r"\(SELECT [^)]*name = |SELECT title .* JOIN",
            id="a sub-query for a name, or a bare column in a join",
        ),
        pytest.param(
            [
                (
                    "How many hours did Al spend with Blur?",
                    "SELECT j.hours FROM job j JOIN band b ON j.band_id = b.id"
                    " WHERE j.worker = 'Al' AND b.name = 'Blur'",
                )
            ],
            "hours did Al spend with the oldest band",
            "spend with the bands",
            id="one amount for several things",
        ),
    ],
)
def test_a_kind_of_pair_that_is_not_made(rows, right, wrong):
    pairs = made(*BANDS, *rows)
    assert having(right, pairs)
    assert not having(wrong, pairs)


def test_a_row_that_measures_a_superlative_as_no_other_does_is_not_spread():
    rows = [
        (f"Show the {column} of the smallest town.", f"SELECT {column} FROM town ORDER BY area LIMIT 1")
        for column in ("mayor", "code", "age", "rank", "height", "name")
    ]
    odd = ("Find the smallest town in Peru.", "SELECT name FROM town WHERE land = 'Peru' ORDER BY age DESC LIMIT 1")
    pairs = made(*rows, odd, ("List the towns in Chile.", "SELECT name FROM town WHERE land = 'Chile'"))
    assert having("largest town", pairs)
    assert not having("ORDER BY age", pairs)


def test_the_question_around_such_a_rows_phrase_takes_other_phrases():
    rows = [
        (f"Show the {column} of the smallest town.", f"SELECT {column} FROM town ORDER BY area LIMIT 1")
        for column in ("mayor", "code", "age", "rank", "height", "name")
    ]
    odd = ("How crowded is the smallest town?", "SELECT density FROM town ORDER BY age DESC LIMIT 1")
    pairs = made(*rows, odd, ("Show the mayor of Lima.", "SELECT mayor FROM town WHERE name = 'Lima'"))
    assert pairs["How crowded is Lima?"] == "SELECT density FROM town WHERE name = 'Lima'"
    assert not having("ORDER BY age", pairs)
