import json

import pytest
from commands import compgen
from preprocessing import command_of

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.benchmarks.cwq import files as cwq
from fairseq_compgen.benchmarks.cwq.sparql import normalised
from fairseq_compgen.benchmarks.cwq.splits import Tokens
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.pipeline.lasp_recipes import SMALL, as_published
from fairseq_compgen.stored.prepared import Prepared

HEAD = """PREFIX ns: <http://rdf.freebase.com/ns/>
SELECT DISTINCT ?x
WHERE {
FILTER (?x != ?c)
FILTER (!isLiteral(?x) OR lang(?x) = '' OR langMatches(lang(?x), 'en'))
"""

RECORD = {
    "question": "Where was the author of the novel Zorblat born?",
    "sparql": HEAD + "?c ns:book.author.works ns:m.0abc . \n?c ns:people.person.birthplace ?x .\n}",
    "webqsp_ID": "seed-1",
    "webqsp_question": "where was jo smith born",
    "machine_question": "where was the author of the novel Zorblat born",
    "compositionality_type": "composition",
}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('ns:g.1_x ns:a.b ?y .?y ns:c "No. #1"@en # a remark\n}', "#entity a.b ?y . ?y c #text . }"),
        (
            '?x ns:a ?sk7 filter(xsd:dateTime(?sk7) <= "2010-12-31"^^xsd:dateTime)}\nORDER BY ?sk7 LIMIT 1',
            "?x a ?v1 . FILTER ( xsd:datetime ( ?v1 ) <= #date ) . } ORDER BY ?v1 LIMIT 1",
        ),
        (
            '{ ?x ns:a "3.5" . } UNION { ?x ns:b ?y }?x ns:c ?y . }',
            "{ ?x a #number . } UNION { ?x b ?y } . ?x c ?y . }",
        ),
    ],
)
def test_a_query_becomes_its_skeleton(body, expected):
    assert " ".join(normalised(HEAD + body)) == f"SELECT DISTINCT ?x WHERE {{ {expected}"


def write(root, **parts):
    (root / "cwq").mkdir()
    for part in ("train", "dev", "test"):
        text = parts.get(part, json.dumps([RECORD]))
        (root / f"cwq/ComplexWebQuestions_{part}.json").write_text(text, encoding="utf-8-sig")
    return root


def test_the_official_files_are_read_and_split_where_the_seed_question_ends(tmp_path):
    benchmark = BENCHMARKS["cwq"]
    splits = benchmark.read(write(tmp_path))
    assert splits.cases == {"composition": [0]} and " ".join(splits.test[0].source) == RECORD["question"]
    (tree,) = benchmark.gold.read(tmp_path).align([pair := Tokens().encode(splits.train[0])], Calls())
    assert tree.pair == pair
    assert str(tree.children[0].rule).endswith("the author of the novel Zorblat → ?c book.author.works #entity")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[{", "dev.json is not JSON"),
        ("{}", "expected a list of questions"),
        (json.dumps([RECORD, {}]), "question 2: expected a string under 'question'"),
        (json.dumps([RECORD | {"sparql": "ASK"}]), "question 1: its sparql has no WHERE"),
    ],
)
def test_a_broken_file_is_named(tmp_path, text, message):
    with pytest.raises(CompgenError, match=message):
        BENCHMARKS["cwq"].read(write(tmp_path, dev=text))


def test_missing_files_point_to_the_resplit(tmp_path):
    with pytest.raises(CompgenError, match=r"train\.json is missing.*cwq/resplit"):
        BENCHMARKS["cwq"].read(tmp_path)


def test_the_resplit_keeps_each_seed_question_in_one_part(benchmarks):
    parts = cwq.resplit(benchmarks)
    seeds = [{row.seed_id for row in part} for part in parts]
    assert sum(map(len, parts)) == 3531 and sum(map(len, seeds)) == len(set().union(*seeds)) == 344
    assert not any("m.0" in token or '"' in token for part in parts for row in part for token in row.pair.target)


def test_the_preprocess_script(benchmarks, tmp_path):
    compgen(*command_of("cwq.sh", "resplit", tmp_path, "--from", benchmarks))
    assert Prepared.find(tmp_path).name == "cwq/resplit"


def test_as_published_keeps_the_papers_heuristic_where_geoquery_has_the_parser():
    assert as_published(SMALL).pretraining == "parser"
    assert as_published(BENCHMARKS["cwq"].recipe(SMALL, "lasp", "small")).pretraining == "heuristic"
