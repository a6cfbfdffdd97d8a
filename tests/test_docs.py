"""Runs the manual's commands, on 60 pairs in place of each data set and for two updates, and checks its links."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from commands import ROOT, call, compgen
from reproduction import ledger

from fairseq_compgen.benchmarks import BENCHMARKS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHORT = ["--max-update", "2"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def run_script(words, folder):
    """A script takes a real benchmark, or minutes. So it must only know its flags, and its folder is made for it."""
    script, *arguments = words[1:] if words[0].endswith("python") else words
    assert words[0].endswith("python") or os.access(ROOT / script, os.X_OK)
    text = (ROOT / script).read_text() + (ROOT / "scripts/reproduction/__main__.py").read_text() * (
        "reproduce" in script
    )
    assert all(flag in text for flag in arguments if flag.startswith("--"))
    for out in (word for word in arguments if word.startswith("data/")):
        shutil.copytree(folder / "DATA", folder / out)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    rows = (ROOT / "examples/mail.csv").read_text().splitlines(keepends=True)
    (folder / "pairs.csv").write_text("".join(rows[:61]))
    (folder / "test.csv").write_text("".join(rows[:1] + rows[61:64]))
    (folder / "sentences.txt").write_text("call Sam\n")
    compgen("prepare", "pairs.csv", test="test.csv", out="DATA", cwd=folder)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and p.stem != "tutorial"], ids=lambda page: page.stem)
def test_the_commands_run(page, start, request, tmp_path):
    """The tutorial has a test of its own, at full size."""
    folder = shutil.copytree(start, tmp_path / "work")
    for words in commands(page):
        words = [("DATA" if word in BENCHMARKS else word).replace("$PWD", str(folder)) for word in words]
        words = [str(ROOT / word) if word.startswith("fairseq_compgen/") else word for word in words]
        program, *arguments = (word.replace(".venv/bin", os.path.dirname(sys.executable)) for word in words)  # noqa: PTH120
        program = program.rpartition("/")[2]
        if program.endswith((".sh", "python")):
            run_script(words, folder)
            continue
        if program.endswith(("pip", "uv")):  # scripts/check_install.sh runs these
            continue
        if arguments[0] in ("run", "augment"):
            arguments += ["-n", "20"]
        if "bart" in arguments:
            arguments += ["--bart", request.getfixturevalue("bart")]
        if arguments[0] == "run":
            arguments += ["--", *SHORT, "--max-target-positions", "64"]
        arguments += {
            "fairseq-train": SHORT,
            "torchrun": SHORT,
            "fairseq-hydra-train": ["optimization.max_update=2"],
        }.get(program, [])
        call(program, *arguments, cwd=folder, afresh="hydra" in program)


def test_the_python_example_runs():
    (code,) = blocks(ROOT / "docs/commands.md", "python")
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_within_the_project_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tables_of_results_are_those_of_the_recorded_runs():
    page = ledger.PAGE.read_text("utf-8")
    assert page == ledger.filled(page, ledger.recorded())
    assert set(re.findall(r"<!-- table: (\w+)", page)) == set(ledger.TABLES)
    assert set(ledger.recorded()) <= {run for table in ledger.TABLES.values() for run in table.runs}
