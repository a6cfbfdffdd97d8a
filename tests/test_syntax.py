"""Targets in a query language that has no parser here."""

import itertools
import re

import pytest

from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.spans.bank import SpanBank

MATCHES = [("books", "MATCH (b:Book)"), ("authors", "MATCH (a:Author)")] + [
    (f"books by {who}", f"MATCH (a:Author {{name: '{who}'}})-[:WROTE]->(b:Book)") for who in ("Eco", "Amos Oz", "Mann")
]
YEARS = [("", "")] + [
    (f" from {word} {year}", f" WHERE X.year {sign} {year}")
    for word, sign in (("after", ">"), ("before", "<"))
    for year in (1950, 1980, 2001)
]
RETURNS = [
    ("list the", "X.name"),
    ("count the", "count(X)"),
    ("give 3", "X.name LIMIT 3"),
    ("give 9", "X.name LIMIT 9"),
]
GRAPH = [
    Pair.from_text(f"{verb} {things}{when}", f"{match}{where} RETURN {result}".replace("X", things[0]))
    for (things, match), (when, where), (verb, result) in itertools.product(MATCHES, YEARS, RETURNS)
]


def judge(train):
    form = learn_notation("auto", train).forms(train).trees
    checks = Checks(SpanBank.unaligned(list(map(form.encode, train)), form))
    return lambda target: checks.failed(made := form.encode(Pair.from_text("request", target)), made)


@pytest.mark.parametrize(
    "target",
    [
        "MATCH (b:Book) WHERE b.year LIMIT 1950 RETURN b.name",
        "MATCH (b:Book) WHERE b.year > 1950 1980 RETURN b.name",
        "MATCH (b:Book) WHERE b.year > 1950",
        "MATCH (b:Book) RETURN count(b",
        "MATCH (b:Book) RETURN a.name",
        "MATCH (a:Author) RETURN count(b)",
    ],
)
def test_a_broken_query_is_rejected(target):
    assert judge(GRAPH[::3])(target) == "syntax"


def test_new_values_and_new_combinations_of_clauses_pass():
    failed = judge([pair for pair in GRAPH[::3] if not {"<", "LIMIT"} <= set(pair.target)])
    assert not any(failed(" ".join(pair.target)) for pair in GRAPH)
    assert not failed("MATCH (a:Author {name: 'Le Guin'})-[:WROTE]->(b:Book) WHERE b.year < 7 RETURN b.name LIMIT 12")


def test_a_pipeline_takes_an_unseen_file_but_no_flag_out_of_place():
    steps = {"count": "wc -l", "sort": "sort", "top of": "head -n 5"}
    rows = [(f"{verb} {file}", f"cat {file} | {step}") for verb, step in steps.items() for file in ("a.txt", "b.log")]
    failed = judge([Pair.from_text(*row) for row in rows])
    assert (failed("cat new.csv | wc -l"), failed("cat a.txt | head -l")) == (None, "syntax")


def test_substitution_writes_new_queries_and_no_broken_one():
    source = read_source(Data(tuple(GRAPH[::3])))
    made = [source.forms.trees.decode(pair) for pair in substitute_spans(source.analysis.bank, 150, 2, seed=1)]
    match = r"MATCH (\(a:Author\)|(\(a:Author {name: '[\w ]+'}\)-\[:WROTE]->)?\(b:Book\))"
    query = rf"{match}( WHERE [ab].year [<>] \d+)? RETURN (count\([ab]\)|[ab].name( LIMIT \d+)?)"
    assert all(re.fullmatch(query, " ".join(pair.target)) for pair in made)
    assert len(set(made) & set(GRAPH)) >= 30
