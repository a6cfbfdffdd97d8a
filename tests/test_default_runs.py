"""What `run` chooses by itself: the model, the encoder, the rows that are held out, and what a finished run keeps."""

import shutil
from collections import Counter
from dataclasses import replace

import pytest
from cafe import cafe
from commands import checkpoint, compgen, write_pairs
from fairseq import options as fairseq_options
from languages import pair
from make_samples import SAMPLES, in_notation

from fairseq_compgen import plugin, predict
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.result import read_result
from fairseq_compgen.pipeline.defaults import with_defaults, with_model
from fairseq_compgen.pipeline.flags import OF_THE_LSTM
from fairseq_compgen.pipeline.run_folder import read_record
from fairseq_compgen.pipeline.settings import Data, Draws, Pieces, Run
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.pretrained import language
from fairseq_compgen.stored.prepared import Prepared

PAIRS = cafe(46)
BRIEFLY = ("--", "--max-target-positions", 40, "--augmenter-warmup", 1, "--max-update")


def weights_in(run):
    return sorted(str(path.relative_to(run)) for path in run.rglob("*.pt"))


def trained_on(folder):
    return set(Prepared.find(folder / "data").pairs("train"))


def updates_of(folder):
    return checkpoint(folder / "checkpoints")["optimizer_history"][-1]["num_updates"]


def starts(folder):
    return (folder / "train.log").read_text().count("Start iterating over samples")


@pytest.fixture(scope="module")
def cafe_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cafe")
    parts = {"train": PAIRS[:40], "dev": PAIRS[40:43], "test": PAIRS[43:]}
    return {name: write_pairs(folder / f"{name}.tsv", rows) for name, rows in parts.items()}


def test_with_a_test_file_the_model_on_every_row_is_scored(cafe_files, tmp_path):
    options = {"test": cafe_files["test"], "no_refit": None, "out": tmp_path}
    line = ["run", cafe_files["train"], *BRIEFLY, 2]
    said = compgen(*line, method="rands2", compare=True, errors=True, **options)
    assert "a first model without 12 rows" in said
    assert ["--augmenter random" in command for command in said.split("$ fairseq-train")[1:]] == [False, True, False]
    assert trained_on(tmp_path) == trained_on(tmp_path / "none") == set(PAIRS[:40])
    assert weights_in(tmp_path) == ["checkpoints/checkpoint_best.pt", "none/checkpoints/checkpoint_best.pt"]
    assert checkpoint(tmp_path / "checkpoints")["last_optimizer_state"]["state"] == {}
    assert "refit" not in read_result(tmp_path) and not (tmp_path / "calibration").exists()

    assert "fairseq-train" not in compgen(*line, errors=True, **options)
    assert "trains on every row" in compgen(*line, fails=True, **options | {"no_refit": True})


def test_held_out_rows_come_back_and_given_ones_only_with_refit(cafe_files, tmp_path):
    def run(updates, **more):
        options = {"dev": cafe_files["dev"], "method": "none", "no_refit": None, "out": tmp_path}
        return compgen("run", cafe_files["train"], *BRIEFLY, updates, **options | more)

    assert "refitted on all 40 rows. The score is the held-out one" in run(2)
    assert len(trained_on(tmp_path)) == 32 and trained_on(tmp_path / "refit") == set(PAIRS[:40])
    assert weights_in(tmp_path) == ["refit/checkpoints/checkpoint_best.pt"]
    assert (tmp_path / "refit/confidence.json").is_file()

    before = starts(tmp_path)
    assert "refitted on all 43 rows" in run(2, refit=True) and starts(tmp_path) == before
    assert "refitted on all 43 rows" in run(3) and trained_on(tmp_path / "refit") == set(PAIRS[:43])
    assert "@ 2 updates)" in (tmp_path / "refit/train.log").read_text().split("Loaded checkpoint")[1].splitlines()[0]
    assert updates_of(tmp_path / "refit") == read_result(tmp_path)["signature"]["updates"] == 3
    assert weights_in(tmp_path) == ["refit/checkpoints/checkpoint_best.pt"]
    assert "fairseq-train" not in run(2, errors=True) and len(predict(tmp_path, ["cancel the order for Ivy"])) == 1


def test_nothing_trains_twice_if_nothing_is_held_out(cafe_files, tmp_path):
    options = {"dev": cafe_files["dev"], "test": cafe_files["dev"], "method": "none", "no_refit": None}
    said = compgen("run", cafe_files["train"], *BRIEFLY, 1, out=tmp_path, errors=True, **options)
    assert said.count("$ fairseq-train") == 1 and weights_in(tmp_path) == ["checkpoints/checkpoint_best.pt"]


def test_a_finished_run_of_an_earlier_release_stays_as_it_is(tmp_path):
    run = shutil.copytree(SAMPLES / "json", tmp_path / "run")
    file, every = (write_pairs(tmp_path / f"{count}.tsv", in_notation("json")[:count]) for count in (11, 12))
    shutil.copy(run / "checkpoints/checkpoint_best.pt", run / "checkpoints/checkpoint_last.pt")
    before = {path: path.read_bytes() for path in [*run.rglob("*.pt"), run / "result.json"]}
    flags = read_record(run).finished_with
    compgen("run", file, "--", *flags, dev=every, test=every, model=None, no_refit=None, out=run)
    assert {path: path.read_bytes() for path in [*run.rglob("*.pt"), run / "result.json"]} == before
    assert read_record(run).plan.rows == "training" and read_record(run).settings["--model"] == "lstm"


def test_rows_that_refit_adds_need_no_alignments(tmp_path):
    rows = [pair(f"{verb} {name} → {verb}({name})") for verb in ("call", "text") for name in ("ada", "bo", "cy")]
    (tmp_path / "links.txt").write_text("0-0 1-0\n" * 5)
    data = Data(str(write_pairs(tmp_path / "a.tsv", rows[:5])), test=tuple(rows[5:]), alignments=tmp_path / "links.txt")
    assert len(read_source(data).joined(["test"]).analysis.derivations) == 6


@pytest.mark.parametrize(
    ("changes", "model"),
    [
        ({}, "encoder"),
        ({"fairseq_flags": ("--dropout", "0.1", "--max-update", "9", "--no-grammar")}, "encoder"),
        ({"size": "paper"}, "lstm"),
        ({"pieces": Pieces(bpe="sentencepiece")}, "lstm"),
        ({"fairseq_flags": ("--arch=lstm_copy_1x512",)}, "lstm"),
        ({"fairseq_flags": ("--no-embed-spread",)}, "lstm"),
        ({"fairseq_flags": ("--optimizer", "sgd")}, "lstm"),
    ],
)
def test_real_sentences_get_the_encoder_unless_the_command_is_for_the_lstm(changes, model, tmp_path):
    run = with_defaults(replace(Run(tmp_path, Data(tuple(PAIRS[:30])), draws=Draws(encoder="any")), **changes))
    run = with_model(run, read_source(run.data))
    assert (run.model, run.draws.count) == (model, 5_000 if model == "encoder" else 100_000)


def test_a_command_language_gets_the_lstm(files, tmp_path):
    run = with_defaults(Run(tmp_path, Data(str(files[0]))))
    assert with_model(run, read_source(run.data)).model == "lstm"


def test_the_flags_that_choose_the_lstm_are_those_that_only_it_takes():
    plugin.load()

    def flags_of(arch):
        fairseq_options.parse_args_and_arch(parser := fairseq_options.get_training_parser(), ["-a", arch, "."])
        return {flag for action in parser._actions for flag in action.option_strings}

    assert flags_of("lstm_copy") - flags_of("encoder") == OF_THE_LSTM


def test_without_any_encoder_only_a_run_that_reads_nothing_back_takes_the_lstm(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(language, "DEFAULT_ENCODER", str(tmp_path / "missing"))
    run = with_defaults(Run(tmp_path, Data(tuple(PAIRS[:30]))))
    source = read_source(run.data)
    with pytest.raises(CompgenError, match="--no-read-back does without"):
        with_model(run, source)
    assert with_model(replace(run, draws=Draws(read_back=False)), source).model == "lstm"
    assert "missing: no such folder" in caplog.text


def test_the_words_that_no_target_copies_choose_the_encoder(encoder, monkeypatch):
    monkeypatch.setattr(language, "DEFAULT_ENCODER", str(encoder))  # it knows the cafe's words
    foreign_name = [pair("cancel for Zbigniew Żółć Łukasz → cancel Zbigniew Żółć Łukasz")]
    assert language.encoder_for(foreign_name) == str(encoder)
    for sentence in ("storniere die Bestellung für Ada", "取 消 Ada 的 订 单"):
        assert language.encoder_for([pair(f"{sentence} → cancel Ada")]) == language.MULTILINGUAL_ENCODER


def test_each_function_gives_a_fifth_of_its_rows_to_test_on():
    sizes = {"call": 50, "text": 20, "wake": 10, "stop": 5, "help": 1}
    rows = [pair(f'{verb} N{at} → {verb}(who="N{at}")') for verb, size in sizes.items() for at in range(size)]
    test = read_source(Data(tuple(rows[:-2] + rows[-1:])), needs_test=True).splits.test
    assert Counter(row.source[0] for row in test) == {"call": 10, "text": 4, "wake": 2, "stop": 1}


def test_test_sentences_that_training_has_get_a_warning(caplog):
    read_source(Data(tuple(PAIRS[:20]), test=tuple(PAIRS[18:23])))
    assert "2 of 5 test sentences are also in training" in caplog.text


def test_another_now_stops_a_resume(cafe_files, tmp_path):
    options = {"dev": cafe_files["dev"], "test": cafe_files["test"], "method": "none", "out": tmp_path, "fails": True}
    line = ["run", cafe_files["train"], "--", "--no-such-flag"]
    assert "such as 2025-03-14T09:30, not 'friday'" in compgen(*line, now="friday", **options)
    compgen(*line, now="2024-02-29", **options)
    assert "--now (was 2024-02-29T00:00:00, is 2024-03-01T09:00:00)" in compgen(
        *line, now="2024-03-01 09:00", **options
    )


def test_a_prepared_folder_gets_back_the_rows_that_it_held_out(cafe_files, tmp_path):
    (tmp_path / "values.tsv").write_text("name\tKit\n")
    compgen("prepare", cafe_files["train"], holdout="random", values=tmp_path / "values.tsv", out=tmp_path / "data")
    compgen("run", tmp_path / "data", *BRIEFLY, 1, method="none", no_refit=None, out=tmp_path / "run")
    assert trained_on(tmp_path / "run/refit") == set(PAIRS[:40])
    assert "Kit" in (tmp_path / "run/refit/data/spans.json").read_text()
