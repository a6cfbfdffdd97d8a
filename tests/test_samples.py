"""What earlier releases stored still opens. make_samples.py says how each sample was made."""

import json
import shutil

import pytest
import torch
from commands import checkpoint, compgen, train, write_pairs
from fairseq.models import ARCH_MODEL_REGISTRY
from make_samples import (
    ARCHITECTURES,
    IN_NOTATION_OF,
    OWLS,
    PAIRS,
    PARSED_TARGETS,
    SAMPLES,
    WITH_POSITIONS,
    in_notation,
)
from unread import new_pairs

from fairseq_compgen import load, predict
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.result import read_result
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.notations.lexicon import Lexicon
from fairseq_compgen.pipeline.defaults import with_defaults
from fairseq_compgen.pipeline.run_folder import read_record
from fairseq_compgen.pipeline.settings import Data, Run
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.pretrained.folder import Bart
from fairseq_compgen.recipe import Decoding
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.class_file import ClassFile
from fairseq_compgen.spans.derivation import Rule, with_roles
from fairseq_compgen.stored.known import KNOWN
from fairseq_compgen.stored.prepared import Prepared
from fairseq_compgen.stored.rows import read_rows
from fairseq_compgen.subwords.plan import stored_subwords
from fairseq_compgen.tasks.predictor import Predictor

RUNS = ["lstm", "lasp", "bart"]
SOURCES, TARGETS = ([" ".join(pair[side]) for pair in PAIRS] for side in (0, 1))


@pytest.fixture
def samples(tmp_path):
    write_pairs(tmp_path / "train.tsv", PAIRS[:-1])
    write_pairs(tmp_path / "all.tsv", PAIRS)
    return shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("run", RUNS)
def test_a_run_predicts(run):
    assert predict(SAMPLES / run, SOURCES) == TARGETS


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_checkpoint_decodes_its_training_pairs(arch):
    parser = Predictor(SAMPLES / f"{arch}.pt", SAMPLES / "lstm/data", Decoding(2)).parser()
    assert [one.target for one in parser.parse(SOURCES[:-1])] == TARGETS[:-1]


def test_a_run_with_positions_stems_and_word_vectors_predicts():
    sources, targets = ([" ".join(pair[side]) for pair in WITH_POSITIONS] for side in (0, 1))
    assert predict(SAMPLES / "positions", sources) == targets


def test_a_run_as_published_predicts_and_has_its_classes():
    sources, targets = ([" ".join(pair[side]) for pair in OWLS] for side in (0, 1))
    assert predict(SAMPLES / "published", sources) == targets
    assert Analysis.load(SAMPLES / "published/data/spans.json").classes.of_symbol.keys() >= {"owl", "hooted"}
    assert read_record(SAMPLES / "published").recipe.augmenter_reward == "sum"


def test_every_architecture_has_a_sample():
    kept = {torch.load(path)["cfg"]["model"].arch for path in SAMPLES.rglob("*.pt") if path.name != "model.pt"}
    assert kept >= {name for name, kind in ARCH_MODEL_REGISTRY.items() if kind.__module__.startswith("fairseq_compgen")}


def test_runs_are_reported(samples):
    compgen("report", *RUNS, out="report.html", cwd=samples)
    page = (samples / "report.html").read_text()
    assert '<span class="box">' in page and "data:image/svg" in page


def test_a_run_trains_on(samples):
    flags = json.loads((samples / "lstm/run.json").read_text())["finished_with"]
    options = {"dev": "all.tsv", "test": "all.tsv", "out": "lstm", "cwd": samples}
    assert "12 of 12" in compgen("run", "train.tsv", "--", *flags, "--max-update", 301, **options)
    assert checkpoint(samples / "lstm/checkpoints")["task_state"]["l2s2_augment"]["watched"]["updates"][-1] == 300
    assert "a new one starts" not in (samples / "lstm/train.log").read_text()
    assert read_record(samples / "lstm").recipe.clean_share == 0.8


@pytest.mark.parametrize("name", PARSED_TARGETS)
def test_a_finished_run_given_its_command_again_only_prints_its_score(samples, name):
    run = samples / ("json" if name == "json" else f"{name}-run")
    file, every = (write_pairs(samples / f"{count}.tsv", in_notation(name)[:count]) for count in (11, 12))
    before = (run / "result.json").read_bytes()
    output = compgen("run", file, "--", *read_record(run).finished_with, dev=every, test=every, out=run)
    assert "12 of 12" in output and (run / "result.json").read_bytes() == before


def test_a_run_goes_on_where_a_reader_keeps_the_spelling_of_json_that_it_stored_respelled(samples):
    rows = [Pair.from_text(" ".join(source), "".join(target)) for source, target in in_notation("json")]
    file, every = (write_pairs(samples / f"{count}.tsv", rows[:count]) for count in (11, 12))
    flags = read_record(samples / "json").finished_with
    assert "12 of 12" in compgen("run", file, "--", *flags, dev=every, test=every, out=samples / "json")


@pytest.mark.parametrize("name", ["python", "sql"])
def test_a_folder_given_its_command_again_is_already_prepared(samples, name):
    file, every = (write_pairs(samples / f"{count}.tsv", in_notation(name)[:count]) for count in (11, 12))
    assert "already prepared" in compgen("prepare", file, dev=every, out=samples / name, errors=True)


def test_spans_without_roles_get_those_that_are_learned_today(samples):
    stored = Analysis.load(samples / "lstm/data/spans.json")
    rules = {node.rule for tree in stored.derivations for node in tree.walk()}
    assert all(rule == with_roles(Rule(*rule[:5]), Calls()) for rule in rules) and any(rule.roles for rule in rules)


def test_a_class_file_is_read_and_origins_are_written_as_before(samples):
    compgen("augment", "train.tsv", classes="classes.txt", out="new.tsv", origins="again.jsonl", cwd=samples)
    before, now = (
        json.loads((samples / name).read_text().splitlines()[0]) for name in ("origins.jsonl", "again.jsonl")
    )
    assert (samples / "new.tsv").read_text() == f"{PAIRS[-1]}\n"
    assert now.keys() >= before.keys() and now["steps"][0].keys() >= before["steps"][0].keys()


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("cogs", ("the owl hooted .", "hooted ( agent = * owl )")),
        ("geoquery/query", ("how big is oz", "size stateid oz")),
    ],
)
def test_a_benchmarks_stored_form_converts_back(name, written):
    form = Prepared.find(SAMPLES / name.partition("/")[0]).read_forms().model
    assert form.decode(Pair.from_text(*written)) == IN_NOTATION_OF[name]
    assert form.penalty(IN_NOTATION_OF[name]) == 0


@pytest.mark.parametrize("run", ["json", "encoder", "python-run", "brackets-run", "tags-run", "sql-run"])
def test_a_run_in_a_parsed_notation_predicts(run):
    pairs = in_notation(run.removesuffix("-run") if run != "encoder" else "json")
    sources, targets = ([" ".join(pair[side]) for pair in pairs] for side in (0, 1))
    assert predict(SAMPLES / run, sources) == targets


@pytest.mark.parametrize("run", sorted(SAMPLES.glob("*-[4567]")), ids=lambda path: path.name)
def test_a_run_that_stored_its_recipe_predicts_its_test_set(run):
    pairs = Prepared.find(run / "data").pairs("test")
    sources, targets = ([" ".join(pair[side]) for pair in pairs] for side in (0, 1))
    answers = [one.target for one in load(run).parse(sources, now="2022-03-15")]
    assert answers == targets == [row[2] for row in read_rows(run / "predictions.tsv")]
    assert read_record(run).recipe.decoding.beam == read_result(run)["signature"]["beam"]


@pytest.mark.parametrize("run", [*RUNS, "encoder"])
def test_a_run_gives_confidences_whether_or_not_it_stored_a_calibration(run):
    source, target, _ = (SAMPLES / run / "predictions.tsv").read_text().splitlines()[0].split("\t")
    (best,) = load(SAMPLES / run).parse([source], n_best=2)
    assert best.target == target and best.confidence > 0.5 > sum(other.confidence for other in best.alternatives)


@pytest.mark.parametrize("name", PARSED_TARGETS)
def test_a_folder_in_a_parsed_notation_gives_the_pair_that_it_lacks(name):
    source = read_source(Data(str(SAMPLES / ("json/data" if name == "json" else name))))
    assert source.notation.title == name and source.stored
    assert in_notation(name)[-1] in new_pairs(source)


def test_a_run_that_stored_roles_reads_new_values_from_another_day():
    (answer,) = load(SAMPLES / "values-6").parse(["7 for Den tomorrow"], now="2030-12-31")
    assert answer.target == 'go(n=7, room="den", on="2031-01-01")'


def test_only_a_run_that_stored_types_decodes_with_them():
    types = Prepared.find(SAMPLES / "types-5/data").types
    assert types.fixed["person"] == 1 and Prepared.find(SAMPLES / "lstm/data").types is None


@pytest.mark.parametrize("file", ["lexicon-7/data/compgen.json", "export-lexicon/model/export.json"])
def test_a_stored_lexicon_holds_a_dropped_symbol_against_a_target(file):
    lexicon = Lexicon(**json.loads((SAMPLES / file).read_text())["types"]["lexicon"])
    whole, dropped = (
        Pair.from_text("call the boss of ann", f"call ( {inner}person ( ann") for inner in ("boss ( ", "")
    )
    assert lexicon.penalty(whole, whole.target) + 1 < lexicon.penalty(dropped, dropped.target)
    assert [one.target for one in load(SAMPLES / file.partition("/")[0]).parse(SOURCES)] == TARGETS


def test_a_class_file_of_version_2_is_read(samples, caplog):
    file = write_pairs(samples / "python.tsv", in_notation("python")[:-1])
    source = read_source(Data(str(file), classes=str(samples / "classes-2.txt")))
    assert new_pairs(source) == in_notation("python")[-1:]
    assert source.notation.title == "python" and "no such rule" not in caplog.text


def test_a_benchmarks_folder_has_its_notation_for_a_report_which_imports_no_benchmark(monkeypatch):
    monkeypatch.delitem(KNOWN, "geoquery/query")
    assert Prepared.find(SAMPLES / "geoquery").notation().title == "calls"


def test_stored_subwords_cut_and_join():
    prepared = Prepared.find(SAMPLES / "pieces")
    pair, subwords = prepared.read_forms().model.encode(PAIRS[-1]), stored_subwords(prepared)
    assert subwords.split(pair) != pair == subwords.merge(subwords.split(pair))


def test_cached_spans_and_a_converted_bart_are_read(samples):
    before = sorted((samples / "preprocessed").iterdir())
    assert "spans from the aligner induced" in train(samples / "preprocessed", samples / "saved", max_update=1)
    assert sorted((samples / "preprocessed").iterdir()) == before
    assert Bart.read(samples / "converted").flags["--encoder-embed-dim"] == ["16"]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("lstm/result.json", "report lstm --out report.html"),
        ("encoder/confidence.json", "report encoder --out report.html"),
        ("lasp/splits.json", "report lasp --out report.html"),
        ("lstm/data/spans.json", "spans lstm/data"),
        ("lstm/run.json", "run lstm/data --out lstm"),
    ],
)
def test_a_newer_version_is_refused_by_name(samples, file, command):
    (samples / file).write_text(json.dumps(json.loads((samples / file).read_text()) | {"format_version": 99}))
    assert f"{file} has format version 99" in compgen(*command.split(), cwd=samples, fails=True)


def test_newer_cached_spans_are_not_overwritten(samples):
    (cached,) = (samples / "preprocessed").glob("compgen-spans.*")
    cached.write_text('{"format_version": 99}')
    assert "has format version 99" in train(cached.parent, samples / "saved", max_update=1, fails=True)


@pytest.mark.parametrize(
    ("file", "read"),
    [
        ("lstm/data/compgen.json", lambda path: Prepared.find(path.parent)),
        ("converted/bart.json", lambda path: Bart.read(path.parent)),
        ("classes.txt", ClassFile.read),
    ],
)
def test_so_is_that_of_an_input(samples, file, read):
    text = (samples / file).read_text()
    (samples / file).write_text(
        text.replace('format_version": 1', 'format_version": 99').replace("version 1", "version 99")
    )
    with pytest.raises(CompgenError, match=f"{file} has format version 99"):
        read(samples / file)


def test_a_folder_is_not_taken_for_a_file_whose_spaces_or_repeats_have_changed(tmp_path):
    rows = "".join(f"{pair}\n" for pair in in_notation("python"))
    (file := tmp_path / "a.tsv").write_text(rows)
    compgen("prepare", file, dev=file, out=tmp_path / "data")
    (dev := tmp_path / "dev.tsv").write_text(rows)
    for changed in (rows.replace(" ", "  ", 1), rows + rows):
        file.write_text(changed)
        assert "holds something else" in compgen("prepare", file, dev=dev, out=tmp_path / "data", fails=True)


def test_an_older_folder_compares_rows_without_their_stop_marks(samples):
    stored, read = Pair.from_text("hi ###", '{"a": 1} END'), Pair.from_text("hi", '{"a":1}')
    older, own = (Prepared.find(samples / name / "data") for name in ("json", "json-4"))
    assert older.comparable([stored]) == older.comparable([read])
    assert own.comparable([stored]) != own.comparable([read])


def test_the_report_shows_a_runs_stored_tally(tmp_path):
    compgen("report", SAMPLES / "checks-5", out=tmp_path / "report.html")
    assert (
        '<tr><td>conflict</td><td class="number">1</td><td class="number">0</td>'
        in (tmp_path / "report.html").read_text()
    )


def test_an_older_run_goes_on_without_a_reader():
    assert not with_defaults(Run(SAMPLES / "json-4", Data("json.tsv"))).draws.read_back
