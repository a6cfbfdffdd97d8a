"""The command export, and its package once pip has installed it where there is no torch."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import pytest
import torch
from commands import compgen
from make_samples import SAMPLES, in_notation
from packaging.requirements import Requirement

from fairseq_compgen import CompgenError, load
from fairseq_compgen.pipeline.export import export
from fairseq_compgen.pipeline.predict import prepared_in

SENTENCES, TARGETS = ([" ".join(pair[side]) for pair in in_notation("json")] for side in (0, 1))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    out = tmp_path_factory.mktemp("export") / "parser"
    printed = compgen("export", SAMPLES / "encoder", out=out)
    assert printed.startswith("8-bit weights: of 12 sentences, 0 get another") and f"pip install {out}" in printed
    return out


@pytest.fixture
def copied(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "parser")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def requirements(about):
    wanted = map(Requirement, about.get_all("Requires-Dist") or ())
    return [one for one in wanted if not one.marker or one.marker.evaluate({"extra": ""})]


class Environment:
    """A new virtual environment. It gets what an export requires, and no more, as links into this one."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin/python"
        self.packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))

    def install(self, export):
        flags = ["--no-index", "--no-deps", "--no-compile", "--disable-pip-version-check"]
        subprocess.run([sys.executable, "-m", "pip", "--python", self.python, "install", *flags, export], check=True)
        own = requirements(metadata.Distribution.at(export).metadata)
        waiting, seen = list(own), set()
        while waiting:
            if (wanted := waiting.pop()).name not in seen:
                seen.add(wanted.name)
                found = metadata.distribution(wanted.name)
                assert found.version in wanted.specifier
                waiting += requirements(found.metadata)
                for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                    if not (self.packages / top).exists():
                        (self.packages / top).symlink_to(found.locate_file(top))
        return {one.name for one in own}

    def run(self, *arguments, stdin=b""):
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "ORT_"))}
        line = [self.python, *arguments]
        done = subprocess.run(line, input=stdin, capture_output=True, cwd=self.folder, env=variables)
        assert b"Traceback" not in done.stderr, done.stderr.decode()
        return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_two_installed_exports_answer_as_predict_does_without_torch(exported, tmp_path):
    clean, queries = Environment(tmp_path / "venv"), tmp_path / "queries"
    before, needs = contents(exported), clean.install(exported)
    assert contents(exported) == before and "tokenizers" in needs and not needs & {"sqlglot", "jsonschema"}
    lines = "\ufeffphone Ann\r\n\r\nmail Zoë tomorrow at 5\r\n".encode() + b"\xff\nmail Di"
    status, printed, errors = clean.run("-m", "compgen_parser", "--n-best", "2", stdin=lines)
    answers = printed.splitlines()
    assert (status, errors) == (1, "error: standard input, line 4: this is not UTF-8 text\n")
    assert "error" in json.loads(answers.pop(3)) and json.loads(answers[0])["target"] == TARGETS[0]
    typed = "phone Ann\n\nmail Zoë tomorrow at 5\nmail Di"
    assert answers == compgen("predict", exported, format="jsonl", n_best=2, stdin=typed).splitlines()

    export(SAMPLES / "sql-4", queries, "Queries")
    needs = clean.install(queries)
    assert "sqlglot" in needs and "tokenizers" not in needs
    shutil.rmtree(queries)
    program = """import importlib.util, os, compgen_parser, Queries
print(*filter(importlib.util.find_spec, ["torch", "transformers", "fairseq", "fairseq_compgen", "onnx"]), end="")
print(*(package.parse(["phone Ann"])[0].target for package in (compgen_parser, Queries)), sep="|")
assert os.environ["ORT_DISABLE_TELEMETRY"] == '1'"""
    assert clean.run("-c", program)[1] == f"{TARGETS[0]}|SELECT phone FROM people WHERE name = 'Ann'\n"
    assert load(clean.packages / "compgen_parser").parse(SENTENCES[:1])[0].target == TARGETS[0]


@pytest.mark.parametrize("run", ["json", "python-4", "brackets-4", "tags-run", "lstm", "lines-4", "positions"])
def test_a_run_of_an_earlier_release_answers_the_same_and_leaves_its_sentences_behind(run, tmp_path):
    export(SAMPLES / run, tmp_path)
    sentences = [" ".join(pair.source) for pair in prepared_in(SAMPLES / run).pairs("valid")]
    for one, other in zip(*(load(folder).parse(sentences) for folder in (SAMPLES / run, tmp_path)), strict=True):
        assert one.target == other.target and one.confidence == pytest.approx(other.confidence, abs=0.02)
    data = b"".join(contents(tmp_path / "compgen_parser/model").values())
    assert not [sentence for sentence in sentences if " " in sentence and json.dumps(sentence)[1:-1].encode() in data]
    assert b'"so"' not in data and b'"the"' not in (tmp_path / "compgen_parser/model/export.json").read_bytes()


def test_the_encoder_leaves_behind_the_words_that_it_only_copies(exported):
    manifest = (exported / "compgen_parser/model/export.json").read_text()
    assert "Bob" in (SAMPLES / "encoder/data/dict.tgt.txt").read_text() and "Bob" not in manifest
    assert not any(sentence.encode() in content for content in contents(exported).values() for sentence in SENTENCES)


def test_an_answer_depends_on_no_other_sentence_or_thread(exported):
    parser, sentences = load(exported), [*SENTENCES, "mail Di Ed", "Zoë", "phone " * 50]
    alone = [parser.parse([sentence], n_best=2)[0] for sentence in sentences]
    assert [answer.target for answer in alone[:11]] == TARGETS[:11]
    with ThreadPoolExecutor(4) as pool:
        turned = list(pool.map(lambda at: parser.parse(sentences[at:] + sentences[:at], n_best=2), range(4)))
    assert turned == [alone[at:] + alone[:at] for at in range(4)]


def test_full_precision_is_kept_where_8_bits_change_the_answers_and_a_refit_is_taken(tmp_path):
    """Two embeddings gain opposite outliers. Their sum is the same, but rounding then loses all else."""
    run = shutil.copytree(SAMPLES / "encoder", tmp_path / "run")
    shutil.copytree(SAMPLES / "encoder", run / "refit")
    (run / "result.json").write_text(json.dumps(json.loads((run / "result.json").read_text()) | {"refit": {}}))
    state = torch.load(file := run / "refit/checkpoints/checkpoint_best.pt", weights_only=False)
    for name, outlier in (("word", 100), ("token_type", -100)):
        state["model"][f"encoder.reader.transformer.embeddings.{name}_embeddings.weight"][:, 0] += outlier
    torch.save(state, file)
    refused, kept, _ = export(run, tmp_path / "parser")
    assert refused.startswith("not 8-bit") and kept.startswith("full precision: of 12 sentences, 0 get another")
    assert [answer.target for answer in load(tmp_path / "parser").parse(SENTENCES[:11])] == TARGETS[:11]


@pytest.mark.parametrize("run", ["lasp", "bart"])
def test_another_model_is_refused(run, tmp_path):
    assert "covers only the encoder and the LSTM" in compgen("export", SAMPLES / run, out=tmp_path / "out", fails=True)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["", "my-parser", "../up", "2nd", "class", "_x", "é", "json", "NumPy", "text2num"])
def test_a_name_that_could_not_be_imported_or_would_hide_another_is_refused(name, tmp_path):
    with pytest.raises(CompgenError, match="--name"):
        export(SAMPLES / "json", tmp_path, name)


def test_only_an_export_is_replaced_and_only_by_a_whole_one(copied, tmp_path):
    run = shutil.copytree(SAMPLES / "json", tmp_path / "run")
    (copied / "notes.txt").write_text("mine")
    (run / "data/valid.tsv").write_text("edited\tby hand\n")
    before = contents(tmp_path)
    for out in (run, run / "result.json", tmp_path, copied / "compgen_parser"):
        with pytest.raises(CompgenError, match="exists and is not an export"):
            export(run, out)
    with pytest.raises(CompgenError, match=r"holds notes\.txt, which is no part"):
        export(run, copied)
    (copied / "notes.txt").unlink()
    with pytest.raises(CompgenError, match="has changed"):
        export(run, copied)
    assert contents(tmp_path) | {Path("parser/notes.txt"): b"mine"} == before
    export(SAMPLES / "json", copied, "other")
    assert {one.name for one in (*tmp_path.iterdir(), *copied.iterdir()) if one.is_dir()} == {"parser", "run", "other"}


def test_load_runs_none_of_the_folders_code(copied):
    for file in copied.rglob("*.py"):
        file.write_text("raise SystemExit")
    assert load(copied).parse(SENTENCES[:1])[0].target == TARGETS[0]


@pytest.mark.parametrize("name", ["export.json", "confidence.json", "tokenizer.json", "pieces.onnx", "step.onnx"])
def test_a_file_that_was_cut_short_is_named(copied, name):
    os.truncate(copied / "compgen_parser/model" / name, 50)
    with pytest.raises(CompgenError, match=f"{name} is damaged"):
        load(copied)


@pytest.mark.parametrize("sample", ["export-encoder", "export-lstm"])
def test_a_stored_export_still_answers(sample):
    answers = load(SAMPLES / sample).parse(SENTENCES[:11])
    assert [answer.target for answer in answers] == TARGETS[:11] and all(answer.sure for answer in answers)


def test_a_newer_format_is_refused_by_name(copied):
    (copied / "compgen_parser/model/export.json").write_text('{"format_version": 99}')
    with pytest.raises(CompgenError, match=r"export\.json has format version 99"):
        load(copied)
