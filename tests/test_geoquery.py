import json
import subprocess

import pytest
from commands import ROOT, call, compgen
from hypothesis import given
from hypothesis import strategies as st
from languages import pair

from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.benchmarks.geoquery.forms import Compact, Official
from fairseq_compgen.benchmarks.geoquery.trees import SpanTreeAligner
from fairseq_compgen.core.files import read_lines
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.notations.forms import encode_all
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.context_classes import learn_context_classes
from fairseq_compgen.stored.prepared import Prepared

COMPACT = Compact.learn([pair("q → answer ( state ( all ) )")])


@pytest.fixture(scope="module")
def trees(benchmarks):
    train = encode_all(Official(), BENCHMARKS["geoquery/query"].read(benchmarks).train)
    return dict(zip(train, SpanTreeAligner.read("query", benchmarks).align(train, Calls()), strict=True))


@pytest.mark.parametrize(
    ("published", "compact"),
    [
        ("answer ( loc_1 ( cityid ( 'san jose', _ ) ) )", "loc_1 cityid san jose"),
        ("answer ( size ( cityid ( 'erie', 'pa' ) ) )", "size cityid erie , pa"),
        (
            "answer ( exclude ( city ( cityid ( 'erie', _ ) ) , loc_2 ( state ( all ) ) ) )",
            "exclude city cityid erie , loc_2 state all",
        ),
    ],
)
def test_the_compact_form(published, compact):
    assert COMPACT.encode(pair(f"q → {published}")) == pair(f"q → {compact}")
    assert COMPACT.decode(pair(f"q → {compact}")) == pair(f"q → {published}")


@given(st.lists(st.sampled_from(["exclude", "state", "all", ",", "cityid", "erie", "(", ")", "'"]), max_size=9))
def test_a_prediction_converts_to_a_program_or_to_nothing(tokens):
    for form in (COMPACT, Official()):
        published = form.decode(Pair(("q",), tuple(tokens)))
        assert published is None or Official().encode(published)


@pytest.mark.parametrize(
    ("split", "sizes"),
    [("question", [540, 60, 280, 256]), ("query", [544, 60, 276, 253]), ("length", [540, 60, 280, 233])],
)
def test_sizes_and_the_way_back(benchmarks, split, sizes):
    splits = BENCHMARKS[f"geoquery/{split}"].read(benchmarks)
    assert [*map(len, (splits.train, splits.dev, splits.test, splits.cases["paper_subset"]))] == sizes
    for form in (COMPACT, Official()):
        for row in splits.train + splits.dev + splits.test:
            spaced = Pair.from_text(*str(row).replace(",traverse_1", ", traverse_1").split("\t"))  # a published typo
            assert form.decode(form.encode(row)) == spaced


def test_every_row_has_a_tree_that_renders_to_it(trees):
    assert all(tree.pair == row and tree.children for row, tree in trees.items())


@pytest.mark.parametrize(
    ("question", "part"),
    [
        ("which states adjoin alabama ?", "alabama → stateid ( ' alabama ' )"),
        ("which state is kalamazoo in ?", "is kalamazoo in → loc_1 ( cityid ( ' kalamazoo ' , _ ) )"),
        ("what is the population of tempe arizona ?", "tempe arizona → cityid ( ' tempe ' , ' az ' )"),
        ("what state has no rivers ?", "rivers → river ( all )"),
        (
            "what is the capital of the state that borders the most states ?",
            "states → state ( all )",
        ),
        ("which rivers run through states with fewest cities ?", "states → state"),
    ],
    ids=["misaligned", "misaligned name", "a city's state", "no tree", "a repeated predicate", "an unseen predicate"],
)
def test_repairs(trees, question, part):
    tree = next(tree for row, tree in trees.items() if row.source == tuple(question.split()))
    assert pair(part) in [node.pair for node in tree.walk()]


def test_the_sense_filter_keeps_largest_river_from_meaning_largest(trees):
    def wrong(**filters):
        bank = SpanBank(list(trees.values()), learn_context_classes(list(trees.values()), **filters))
        made = [str(new) for new in substitute_spans(bank, 8000, depth=1, seed=1, sampler="uniform")]
        return [new for new in made if "largest river" in new and "largest ( river" in new]

    assert wrong() and not wrong(sense=True)


def test_the_preprocess_script_and_a_run(benchmarks, tmp_path):
    subprocess.run([ROOT / "preprocess/geoquery.sh", "query", tmp_path / "data", "--from", benchmarks], check=True)
    flags = ("--max-update", 80, "--warmup-updates", 10, "--augmenter-warmup", 77, "--lr", 0.02, "--batch-size", 32)
    compgen("run", tmp_path / "data", "-n", 100, "--", *flags, method="spansub+rands2", out=tmp_path / "run")
    rows = [line.split("\t") for line in read_lines(tmp_path / "run/predictions.tsv")]
    assert [Pair.from_text(*row[:2]) for row in rows] == Prepared.find(tmp_path / "data").pairs("test")
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert result["correct"] == sum(row[1] == row[2] for row in rows) > 0
    assert (result["total"], result["by_case"]["paper_subset"]["total"]) == (276, 253)


def test_the_folder_for_choosing_a_recipe_has_training_pairs_only(benchmarks, tmp_path):
    call(ROOT / "scripts/held_out.py", "geoquery/query", "--from", benchmarks, out=tmp_path)
    splits, train = Prepared.find(tmp_path).splits(), BENCHMARKS["geoquery/query"].read(benchmarks).train
    assert splits.test and set(splits.test) <= set(train) - set(splits.train)


def test_a_changed_file_is_named(tmp_path):
    (tmp_path / "geoquery/funql").mkdir(parents=True)
    (tmp_path / "geoquery/funql/train.json").write_text("{}")
    error = compgen("spans", "geoquery/question", "--from", tmp_path, fails=True)
    assert "train.json has the wrong checksum. Save https://" in error


def test_a_prediction_is_penalised_for_what_training_never_did():
    seen = ["size stateid ohio"] * 5 + ["size cityid erie", "size cityid troy", "count state all"]
    form = Compact.learn([COMPACT.decode(pair(f"how big → {target}")) for target in seen])

    def penalty(target):
        return form.penalty(form.decode(pair(f"q → {target}")))

    assert penalty("size stateid ohio") == 0
    assert penalty("count stateid ohio") == 1
    assert penalty("size cityid ohio") == 5
    assert penalty("size cityid reno") < penalty("size stateid reno") < penalty("size stateid big")
    assert penalty("please state all") == float("inf")
