"""Runs the tutorial as it is written, and checks what it leaves."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from commands import ROOT, compgen
from mail import is_right

from fairseq_compgen import CompgenError, predict
from fairseq_compgen.data.readers import read_pairs


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / ".venv").symlink_to(sys.prefix)
    outputs = []
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        if code.startswith(".venv/bin/compgen"):
            outputs.append(compgen(*shlex.split(code)[1:], cwd=folder))
            continue
        line = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        step = subprocess.run(line, cwd=folder, capture_output=True, text=True)
        assert step.returncode == 0, step.stderr
        outputs.append(step.stdout)
    return folder / "runs", outputs


def test_the_example_and_its_new_pairs_are_right(done):
    rows = read_pairs(ROOT / "examples/mail.csv") + read_pairs(done[0] / "mail-new.tsv")
    assert len(rows) == 400 and all(is_right(*map(" ".join, row)) for row in rows)


def test_the_comparison_is_printed_and_stored(done):
    runs, outputs = done
    result, plain = (json.loads((runs / name / "result.json").read_text()) for name in ("mail", "mail/none"))
    comparison = result["comparison"]
    assert comparison["none"]["correct"] == plain["correct"] and plain["signature"]["method"] == "none"
    assert comparison["difference"] == pytest.approx(result["exact_match"] - plain["exact_match"])
    assert 0 < comparison["interval"][0] < comparison["difference"] < comparison["interval"][1]
    assert re.search(r"spansub\+l2s2: .*\n.*none: .*\ndifference .*\nAugmentation helped\.\n$", outputs[2])
    page = (runs / "mail.html").read_text()
    assert "report: mail, none</title>" in page and outputs[2].splitlines()[-2] in page


def test_predictions_keep_the_notation_and_match_the_runs(done):
    runs, outputs = done
    assert outputs[4] == 'call(manager(person("Olga")))\n'
    rows = [line.split("\t") for line in (runs / "mail/predictions.tsv").read_text().splitlines()]
    assert predict(runs / "mail", [row[0] for row in rows]) == [row[2] for row in rows]


def test_a_moved_run_answers_line_for_line_and_copies_unseen_names(done, tmp_path):
    moved = shutil.copytree(done[0] / "mail", tmp_path / "moved")
    output = compgen("predict", moved, stdin="\ufeffcall Sam\r\n\r\ncall Zoë\n")
    assert output == 'call(person("Sam"))\n\ncall(person("Zoë"))\n'


def test_bad_input_to_predict_is_named(done, tmp_path):
    run = done[0] / "mail"
    assert "line 2: the sentence has 2000 words" in compgen("predict", run, stdin="a\n" + "a " * 2000, fails=True)
    with pytest.raises(CompgenError, match="is not a finished run"):
        predict(tmp_path, ["a"])
    with pytest.raises(CompgenError, match="not one string"):
        predict(run, "call Sam")
