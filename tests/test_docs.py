"""Runs the manual's commands, on 30 pairs in place of each data set and for two updates, and checks what it names."""

import argparse
import doctest
import itertools
import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from commands import ROOT, call, compgen
from reproduction import ledger

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.cli.main import COMMANDS, build_parser

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SHORT = ["--max-update", "2"]
FEW_PAIRS = ["-n", "20"]
ACTIVATED = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
RUN_FOLDERS = ("data/", "checkpoints/", "none/", "refit/", "calibration/")
OWN_TESTS = ("tutorial", "shipping")
"""The pages whose commands another file runs."""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def inline_code(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    return re.findall(r"`([^`]+)`", prose)


def script_calls(page):
    """Each use of a script. In the text, `a|b` is two uses, and a script without arguments is only being named."""
    for words in commands(page):
        words = words[1:] if words[0].endswith("python") else words
        if words[0].startswith(("scripts/", "preprocess/")):
            yield words
    for code in inline_code(page):
        if re.match(r"(scripts|preprocess)/\S+ ", code):
            yield from itertools.product(*(word.split("|") for word in re.sub(r"[][]", "", code).split()))


class Parsed(Exception):
    """Stops a script once its parser has accepted the arguments."""


def check_script(script, *arguments):
    """A script takes a real benchmark, or minutes, so this only parses its arguments. It exits if they are wrong."""
    assert script.endswith(".py") or os.access(ROOT / script, os.X_OK)
    path = ROOT / script.replace("reproduce.sh", "reproduction/__main__.py")
    if "ArgumentParser" not in path.read_text():
        parser_of_usage(script).parse_args(arguments)
        return

    def parse_and_stop(parser):
        parser.allow_abbrev = False
        real_parse(parser, arguments)
        raise Parsed

    real_parse = argparse.ArgumentParser.parse_args
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Parsed):
        patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
        runpy.run_path(str(path), run_name="__main__")


def parser_of_usage(script):
    """From a line such as `usage: $0 {question,query} DIR [--from ROOT]`. A script without one takes no arguments."""
    usage = re.search(r'[Uu]sage: (?:\S+python )?\S+ (.*?)(?:"|  |$)', (ROOT / script).read_text(), re.MULTILINE)
    parser = argparse.ArgumentParser(prog=script, allow_abbrev=False)
    for number, part in enumerate(re.findall(r"\[.*?\]|\S+", usage[1].partition(" >")[0] if usage else "")):
        words = part.strip("[]").split()
        first, last = words[0], words[-1]
        choices = re.findall(r"\w+", last) if re.fullmatch(r"\{.*\}|[a-z]+(\|[a-z]+)+", last) else None
        if first.startswith("--"):
            parser.add_argument(first, choices=choices)
        elif re.search("flags of (fairseq-)?compgen", part):
            for action in parser_of_command(last)._actions:
                if action.option_strings and not parser._option_string_actions.keys() & set(action.option_strings):
                    action.required = False
                    parser._add_action(action)
        else:
            count = "*" if "..." in part else "?" if part.startswith("[") else None
            parser.add_argument(f"argument {number + 1}", choices=choices, nargs=count)
    return parser


def parser_of_command(command):
    return build_parser(command)._subparsers._group_actions[0].choices[command]


def check_compgen(code):
    """The text abbreviates commands, so arguments may be missing, and a value in capitals stands for any."""
    _, command, *words = shlex.split(re.sub(r"[][]", "", code).partition(" -- ")[0])
    if command in ("COMMAND", "--help"):
        return
    assert command in COMMANDS
    actions = parser_of_command(command)._option_string_actions
    for word, value in itertools.zip_longest(words, words[1:], fillvalue="ANY"):
        if word.startswith("-"):
            assert word in actions
            assert value.isupper() or value in (actions[word].choices or [value])


def check_path(path):
    """A path is relative to the repository, or ends that of a file in the package, as `spans/bank.py` does."""
    if path.startswith(("fairseq_compgen", "scripts/", "tests/", "docs/", "examples/", "preprocess/")):
        assert (ROOT / path).exists()
    elif path.endswith((".py", ".toml")) or re.fullmatch(r"[a-z_/]+/", path):
        folders = [ROOT, *(file.parent for file in (ROOT / "fairseq_compgen").rglob("__init__.py"))]
        assert path in (*RUN_FOLDERS, "_build_backend.py") or any((folder / path).exists() for folder in folders)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_scripts_and_commands_take_the_arguments_that_are_shown(page):
    for words in script_calls(page):
        check_script(*words)
    for code in inline_code(page):
        if code.startswith("fairseq-compgen "):
            check_compgen(code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_path_exists(page):
    for word in [*" ".join(inline_code(page)).split(), *itertools.chain(*commands(page))]:
        if re.fullmatch(r"[\w./-]+", word):
            check_path(word)


@pytest.mark.parametrize(
    "wrong",
    [
        "scripts/reproduce.sh geoquery --seed 1",
        "scripts/reproduce.sh geo",
        "scripts/reproduce.sh --record",
        "scripts/held_out.py geoquery/query --fold 3 --out data/fold3",
        "scripts/benchmark.py --updates many",
        "scripts/check_install.sh brew",
        "scripts/audit_spans.py EN.csv DE.csv",
        "scripts/quickstart.sh --from ROOT",
        "scripts/gpu.sh DIR --model gru",
        "preprocess/scan.sh mcd4 data/mcd4",
        "preprocess/scan.sh mcd1",
        "preprocess/cogs.sh data/cogs --form compact",
    ],
)
def test_a_wrong_use_of_a_script_is_noticed(wrong):
    with pytest.raises(SystemExit):
        check_script(*wrong.split())


@pytest.mark.parametrize(
    ("check", "wrong"),
    [
        (check_compgen, "fairseq-compgen train SOURCE"),
        (check_compgen, "fairseq-compgen spans FILE --token F.txt"),
        (check_compgen, "fairseq-compgen augment SOURCE --method l2s2"),
        (check_path, "fairseq_compgen/cli/recipes.py"),
        (check_path, "corpus/terms.py"),
        (check_path, "corpus/"),
    ],
)
def test_a_wrong_command_or_path_is_noticed(check, wrong):
    with pytest.raises(AssertionError):
        check(wrong)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_command_has_the_name_that_works_after_every_install(page):
    """Bash's builtin hides `compgen`, and only scripts/setup.sh makes `.venv`."""
    assert not re.findall(
        rf"(?<!-)\bcompgen (?:{'|'.join(COMMANDS)})\b|\.venv/bin/(?!activate)", page.read_text("utf-8")
    )


def test_the_readme_links_to_every_page():
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text("utf-8")] == []


def test_the_walkthrough_shows_real_output(monkeypatch):
    monkeypatch.chdir(ROOT)
    code = "\n".join(blocks(ROOT / "docs/architecture.md", "pycon"))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(code, {}, "walkthrough", None, 0))
    assert result.attempted and not result.failed


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    rows = (ROOT / "examples/mail.csv").read_text().splitlines(keepends=True)
    (folder / "pairs.csv").write_text("".join(rows[:31]))
    (folder / "test.csv").write_text("".join(rows[:1] + rows[61:64]))
    shutil.copytree(ROOT / "examples", folder / "examples")
    calls = (ROOT / "examples/assistant.jsonl").read_text().splitlines(keepends=True)
    (folder / "examples/assistant.jsonl").write_text("".join(calls[:30]))
    (folder / "sentences.txt").write_text("call Sam\n")
    compgen("prepare", "pairs.csv", test="test.csv", out="DATA", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def default_run(start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("default") / "run"
    compgen("run", "DATA", *FEW_PAIRS, "--", *SHORT, "--max-target-positions", "40", out=folder, cwd=start)
    return folder


def is_default_run(arguments):
    """Several pages train the default recipe on the pairs of DATA. Each finds that run finished, and resumes it."""
    return re.fullmatch(r"run (DATA|data/\S+|pairs.csv --test test.csv) --out \S+", " ".join(arguments))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) and p.stem not in OWN_TESTS], ids=lambda page: page.stem
)
def test_the_commands_run(page, start, request, tmp_path):
    folder = shutil.copytree(start, tmp_path / "work")
    for words in commands(page):
        words = [("DATA" if word in BENCHMARKS else word).replace("$PWD", str(folder)) for word in words]
        words = [str(ROOT / word) if word.startswith("fairseq_compgen/") else word for word in words]
        program, *arguments = (word for word in words if word != "--as-published")  # it needs the real benchmark
        if program.endswith((".sh", "python")):  # a script is not run, so the folder that it would write is copied
            for out in (word for word in arguments if word.startswith("data/")):
                shutil.copytree(folder / "DATA", folder / out)
            continue
        if program.endswith(("pip", "uv")):  # scripts/check_install.sh runs these
            continue
        if is_default_run(arguments):
            shutil.copytree(request.getfixturevalue("default_run"), folder / arguments[-1])
        if arguments[0] in ("run", "augment"):
            arguments += FEW_PAIRS
        if arguments[0] in ("run", "augment") or ("l2s2_augment" in arguments and "encoder" not in arguments):
            arguments += ["--no-read-back"] * (program != "fairseq-generate")  # test_read_back.py has the real reader
        if arguments[0] == "run" and "--model" not in arguments:  # test_default_runs.py has the default model
            arguments += ["--model", "lstm", "--no-refit"]
        if "bart" in arguments:
            arguments += ["--bart", request.getfixturevalue("bart")]
        if "encoder" in arguments:
            arguments += ["--encoder", request.getfixturevalue("encoder")]
        if arguments[0] == "run":
            arguments += ["--", *SHORT, "--max-target-positions", "64" if "bart" in arguments else "40"]
        arguments += {
            "fairseq-train": SHORT,
            "torchrun": SHORT,
            "fairseq-hydra-train": ["optimization.max_update=2", "+task.no_read_back=true"],
        }.get(program, [])
        afresh = program in ("torchrun", "fairseq-hydra-train")
        call(program, *arguments, cwd=folder, afresh=afresh, variables={"PATH": ACTIVATED})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_within_the_project_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`|^    [^\n]*", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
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
