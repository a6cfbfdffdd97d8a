"""Runs the tutorial as it is written, and checks what it leaves. The example of docs/python.md shares its run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import assistant
import pytest
from commands import ROOT, call, compgen

from fairseq_compgen import CompgenError, predict
from fairseq_compgen.formats.readers import read_pairs

NEW_RUN = """
quick = {"model": "lstm", "refit": False, "read_back": False, "fairseq_flags": ["--max-update", 2]}
run = train(pairs[:30], "runs/new", test=pairs[30:33], method="spansub", n=20, **quick)
assert run.result["total"] == 3 and run.result["signature"]["updates"] == 2
"""
"""Follows the Python example, so that a run is also trained from Python, and not only resumed."""


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    shutil.copytree(ROOT / "examples", folder / "examples")
    activated = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    outputs = []
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        if code.startswith("fairseq-compgen predict"):
            command, sentences = code.removesuffix("END\n").split(" <<END\n")
            outputs.append(call(*shlex.split(command), cwd=folder, stdin=sentences))
            continue
        if code.startswith("fairseq-compgen"):
            is_read_elsewhere = code.split()[1] in ("spans", "augment", "run")  # in test_read_back.py
            outputs.append(call(*shlex.split(code), cwd=folder, no_read_back=is_read_elsewhere or None))
            continue
        line = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        step = subprocess.run(line, cwd=folder, env=activated, capture_output=True, text=True)
        assert step.returncode == 0, step.stderr
        outputs.append(step.stdout)
    return folder / "runs", outputs


def meant(target):
    return json.loads(target) if target[0] == "{" else target


def test_the_example_and_its_new_rows_are_right(done, monkeypatch):
    more = {"city": ", Nairobi, Buenos Aires", "to": ", Priya"}
    monkeypatch.setattr(assistant, "VALUES", {slot: own + more.get(slot, "") for slot, own in assistant.VALUES.items()})
    rows = read_pairs(ROOT / "examples/assistant.jsonl") + read_pairs(done[0] / "more.jsonl")
    assert len(set(rows)) == 400 and any({"Nairobi", "Aires", "Priya"} & set(row.source) for row in rows)
    assert [row for row in rows if assistant.call_of(" ".join(row.source)) != meant(" ".join(row.target))] == []


def test_the_comparison_is_printed_and_stored(done):
    runs, outputs = done
    result, plain = (json.loads((runs / name / "result.json").read_text()) for name in ("assistant", "assistant/none"))
    comparison = result["comparison"]
    assert comparison["none"]["correct"] == plain["correct"] and plain["signature"]["method"] == "none"
    assert comparison["difference"] == pytest.approx(result["tree_match"] - plain["tree_match"])
    assert comparison["interval"][0] < comparison["difference"] < comparison["interval"][1]
    assert comparison["difference"] >= 10
    assert re.search(r"spansub\+rands2: .*\n.*none: .*\ndifference .*\n.*\.\n$", outputs[2])
    page = (runs / "assistant.html").read_text()
    assert "report: assistant, none</title>" in page and outputs[2].splitlines()[-2] in page
    assert "7pm" in page and "￭" not in page
    used = re.findall(r"<tr><td>\d+</td><td><code>([^<]*)</code></td></tr>", page)
    assert len(set(used)) == len(used) == 20


def test_predictions_copy_a_long_new_value_and_match_the_runs(done):
    runs, outputs = done
    weather, timer, refused = outputs[4].splitlines()
    assert json.loads(weather)["arguments"] == {"city": "Ho Chi Minh City", "day": "tomorrow"}
    assert json.loads(timer)["arguments"] == {"minutes": 70}
    assert refused == assistant.REFUSAL or refused.startswith("<unsure> ")
    rows = [line.split("\t") for line in (runs / "assistant/predictions.tsv").read_text().splitlines()]
    assert predict(runs / "assistant", [row[0] for row in rows]) == [row[2] for row in rows]


def test_a_moved_run_answers_line_for_line(done, tmp_path):
    moved = shutil.copytree(done[0] / "assistant", tmp_path / "moved")
    output = compgen("predict", moved, stdin="\ufeffText Sam\r\n\r\nText Åsa\n")
    calls = (f'{{"name": "send_message", "arguments": {{"to": "{name}"}}}}\n' for name in ("Sam", "Åsa"))
    assert output == "\n".join(calls)


def test_bad_input_to_predict_is_named(done, tmp_path):
    run = done[0] / "assistant"
    assert "line 2: the sentence has 2000 words" in compgen("predict", run, stdin="a\n" + "a " * 2000, fails=True)
    with pytest.raises(CompgenError, match="is not a finished run"):
        predict(tmp_path, ["a"])
    with pytest.raises(CompgenError, match="not one string"):
        predict(run, "call Sam")


def test_the_python_example_resumes_the_run_and_leaves_the_programs_log_alone(done, tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    code = code.replace("spansub(pairs, 500)", "spansub(pairs, 500, read_back=False)")
    folder = shutil.copytree(done[0].parent, tmp_path / "work")
    checkpoint = folder / "runs/assistant/checkpoints/checkpoint_best.pt"
    written = checkpoint.stat().st_mtime_ns
    code = f"import launcher, logging; launcher.fork_for_fairseq()\n{code}{NEW_RUN}assert not logging.root.handlers"
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, ROOT / "tests"]))}
    step = subprocess.run([sys.executable, "-c", code], cwd=folder, env=variables, capture_output=True, text=True)
    assert (step.returncode, step.stdout) == (0, "") and "INFO" not in step.stderr, step.stderr
    assert checkpoint.stat().st_mtime_ns == written
