import functools
import hashlib
import itertools
import json
from dataclasses import replace

import pytest
from commands import compgen
from preprocessing import command_of

from fairseq_compgen import CompgenError
from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.benchmarks import BENCHMARKS, sgd, snips, sql
from fairseq_compgen.benchmarks.download import PinnedFile
from fairseq_compgen.benchmarks.scan import grammar as scan_grammar
from fairseq_compgen.domains import analyse
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.stored.prepared import Prepared

SIZES = {
    "simple": (16728, 0, 4182),
    "length": (16990, 0, 3920),
    "jump": (14670, 0, 7706),
    "turn_left": (21890, 0, 1208),
    "around_right": (15225, 0, 4476),
    **dict.fromkeys(["mcd1", "mcd2", "mcd3"], (8365, 1046, 1045)),
}


EVERY = {"induced": 3, "simple-align": 1}
"""An aligner gets one training row in so many."""


@functools.cache
def splits_of(name, root):
    return BENCHMARKS[name].read(root)


def assert_right_pairs(analysis):
    generated = substitute_spans(analysis.bank, 1000, depth=2, seed=1)
    assert len(generated) == 1000
    assert set(generated) <= set(scan_grammar.language())


@pytest.mark.parametrize("split", SIZES)
def test_scan_has_its_published_sizes(benchmarks, split):
    splits = splits_of(f"scan/{split}", benchmarks)
    assert (len(splits.train), len(splits.dev), len(splits.test)) == SIZES[split]


def test_the_grammar_builds_the_published_jump_split(benchmarks):
    built, published = scan_grammar.jump_split(), splits_of("scan/jump", benchmarks)
    assert sorted(built.train) == sorted(published.train)
    assert sorted(built.test) == sorted(published.test)


@pytest.mark.parametrize(("split", "aligner"), list(itertools.product(["mcd1", "mcd2", "mcd3"], EVERY))[1:])
def test_both_aligners_generate_right_pairs_on_the_mcd_splits(benchmarks, split, aligner):
    """The next test has the first case."""
    assert_right_pairs(analyse(splits_of(f"scan/{split}", benchmarks).train[:: EVERY[aligner]], aligner))


def test_the_preprocess_script(benchmarks, tmp_path):
    compgen(*command_of("scan.sh", "mcd1", "bin", "--from", benchmarks), cwd=tmp_path)
    assert Prepared.find(tmp_path / "bin").pairs("test") == read_pairs(
        benchmarks / "scan/mcd_split/tasks_test_mcd1.txt"
    )
    assert_right_pairs(read_source(Data(str(tmp_path / "bin"))).analysis)


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "origin").write_bytes(b"a\tA\n")
    return PinnedFile("toy/pairs.tsv", (tmp_path / "origin").as_uri(), hashlib.sha256(b"a\tA\n").hexdigest())


def test_a_file_is_downloaded_once(pinned, tmp_path):
    cached = pinned.locate(None)
    (tmp_path / "origin").unlink()
    assert pinned.locate(None) == cached and cached.read_bytes() == b"a\tA\n"


def test_a_bad_or_failed_download_says_what_to_do_and_leaves_nothing(pinned, tmp_path):
    (tmp_path / "origin").write_bytes(b"other")
    with pytest.raises(CompgenError, match=r"toy/pairs\.tsv has the wrong checksum.*--from ROOT"):
        pinned.locate(None)
    (tmp_path / "origin").unlink()
    with pytest.raises(CompgenError, match=r"could not download toy/pairs\.tsv.*--from ROOT"):
        pinned.locate(None)
    assert not (tmp_path / "cache").exists()


ONLY_READ = {
    "sgd": (300, 150, 1195),
    "snips": (13084, 700, 700),
    "snips/train-350": (350, 700, 700),
    "topv2/reminder-25": (493, 337, 5767),
    "topv2/reminder-500": (4788, 1871, 5767),
    "sql/geography/query": (536, 159, 182),
    "sql/geography/question": (549, 49, 279),
    "sql/advising/query": (2040, 515, 1832),
    "sql/advising/question": (2629, 229, 573),
    "shaw/tmcd": (440, 0, 440),
    "shaw/length": (440, 0, 440),
    "shaw/template": (441, 0, 439),
    "overnight/calendar": (669, 0, 168),
    "overnight/blocks": (1596, 0, 399),
    "atis/funql": (4465, 497, 448),
    "atis/lambda": (4473, 497, 448),
}


@pytest.mark.parametrize("name", ONLY_READ)
def test_real_data_has_its_sizes_and_no_recipe(benchmarks, name):
    splits = splits_of(name, benchmarks)
    assert (len(splits.train), len(splits.dev), len(splits.test)) == ONLY_READ[name]
    assert BENCHMARKS[name].recipe is None


def test_overnight_has_its_programs_as_targets_and_not_its_third_column(benchmarks):
    train = splits_of("overnight/calendar", benchmarks).train
    assert {(*pair.target[:3], pair.target[-1]) for pair in train} == {("(", "call", "SW.listValue", ")")}


def test_a_benchmark_that_is_only_read_has_no_file_to_write_like(benchmarks, tmp_path):
    error = compgen("augment", "sgd", "--from", benchmarks, format="input", out=tmp_path / "new.jsonl", fails=True)
    assert "sgd is not one" in error


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A folder that stands in for a repository."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "upstream").mkdir()
    return tmp_path / "upstream"


def test_sql_rows_have_their_variables_filled_in(upstream):
    sentences = [
        {"question-split": "train", "text": "who gives number0 ?", "variables": {"number0": "550", "name0": ""}},
        {"question-split": "exclude", "text": "number0 in name0", "variables": {"number0": "7", "name0": "ART"}},
    ]
    variables = [{"name": "number0", "example": "1"}, {"name": "name0", "example": "EECS"}]
    queries = ['SELECT x WHERE d LIKE "%name0%" AND n = number0 ;', "SELECT other ;"]
    query = {"query-split": "test", "sentences": sentences, "sql": queries, "variables": variables}
    (file := upstream / "toy.json").write_text(json.dumps([query]))
    first = 'who gives 550 ?\tSELECT x WHERE d LIKE "%EECS%" AND n = 550 ;\n'
    second = '7 in ART\tSELECT x WHERE d LIKE "%ART%" AND n = 7 ;\n'
    assert sql.as_tsv("question", "train", file.as_uri()) == first
    assert sql.as_tsv("query", "test", file.as_uri()) == first + second
    assert sql.as_tsv("query", "train", file.as_uri()) == ""


def test_snips_is_derived_from_three_parallel_files(benchmarks, upstream):
    """The imitation is made from the derived file, so this checks the layout and the sample's row numbers."""
    train = splits_of("snips", benchmarks).train
    for name, column in (
        ("seq.in", lambda p: p.source),
        ("seq.out", lambda p: p.target[1:]),
        ("label", lambda p: p.target[:1]),
    ):
        (upstream / name).write_text("".join(" ".join(column(pair)) + " \n" for pair in train))
    for name in ("train", "train-350"):
        file = replace(snips.files(name)[0], url=upstream.as_uri())
        assert file.locate(None).read_bytes() == (benchmarks / file.name).read_bytes()


def dialogue(row):
    user, reply = json.loads(row)["messages"]
    function = reply["tool_calls"][0]["function"]
    actions = [{"act": "INFORM", "slot": k, "values": [v]} for k, v in json.loads(function["arguments"]).items()]
    actions.append({"act": "INFORM_INTENT", "slot": "intent", "values": [function["name"]]})
    frame = {"actions": actions, "state": {"active_intent": function["name"]}}
    return {"turns": [{"utterance": user["content"], "frames": [frame]}, {"utterance": "Where?", "frames": []}]}


def test_sgd_is_picked_from_as_many_files_as_it_takes(benchmarks, upstream):
    rows = sorted(row for file in sgd.files() for row in (benchmarks / file.name).read_text().splitlines())
    for number in (1, 2):
        (upstream / f"dialogues_00{number}.json").write_text(json.dumps(list(map(dialogue, rows[number - 1 :: 2]))))
    for file in sgd.files():
        assert replace(file, url=upstream.as_uri()).locate(None).read_bytes() == (benchmarks / file.name).read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [("[]", "has the wrong checksum"), ("<html>", "is not as expected"), (None, "could not download")],
)
def test_a_derived_file_that_comes_out_wrong_is_not_kept(upstream, content, message):
    if content:
        (upstream / "geography.json").write_text(content)
    file = replace(sql.files("geography", "query")[0], url=(upstream / "geography.json").as_uri())
    with pytest.raises(CompgenError, match=rf"{message}.*It is made from.*--from ROOT"):
        file.locate(None)
    assert not (upstream.parent / "cache").exists()
