import json
import shutil
import subprocess
import sys
from pathlib import Path

import launcher
import pytest
from commands import ROOT, call, command_line, compgen, logged
from languages import beads, split_off

from fairseq_compgen.formats.readers import read_pairs

SHORT = ("--", "--max-update", 300, "--warmup-updates", 30)


@pytest.fixture(scope="module")
def run(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "my run"
    return folder, compgen("run", files[0], *SHORT, test=files[1], out=folder, cwd=folder.parent, afresh=True)


def test_run_writes_predictions_in_order_and_a_signed_result(run, files):
    folder, output = run
    rows = [line.split("\t") for line in (folder / "predictions.tsv").read_text().splitlines()]
    assert ["\t".join(row[:2]) for row in rows] == files[1].read_text().splitlines()
    result = json.loads((folder / "result.json").read_text())
    assert result["correct"] == sum(row[1] == row[2] for row in rows) and result["total"] == 37
    assert result["exact_match"] == 100 * result["correct"] / 37 > 90
    assert result["test_pairs_generated"] == 100
    assert {"method": "spansub+rands2", "model": "lstm", "seed": 1}.items() <= result["signature"].items()
    assert output.endswith(compgen("score", folder / "predictions.tsv"))


def test_run_again_does_nothing_and_refuses_other_settings(run, files):
    folder, output = run
    log = (folder / "train.log").read_text()
    assert compgen("run", files[0], *SHORT, test=files[1], out=folder) == output
    error = compgen("run", files[0], *SHORT, "--lr", 1, test=files[0], out=folder, seed=2, fails=True)
    assert all(name in error for name in ("--seed (was 1, is 2)", "the test data", "--lr (was not set, is 1)"))
    assert (folder / "train.log").read_text() == log


def test_run_trains_on_when_the_limit_is_raised(run, files, tmp_path):
    folder = shutil.copytree(run[0], tmp_path / "longer")
    compgen("run", files[0], *SHORT, "--max-update", 305, test=files[1], out=folder)
    assert "@ 300 updates)" in (folder / "train.log").read_text().split("Loaded checkpoint")[1].splitlines()[0]
    assert json.loads((folder / "result.json").read_text())["signature"]["flags"].endswith("305")


@pytest.mark.parametrize(("model", "size"), [("transformer", "small"), ("lstm", "paper")])
def test_the_other_recipes_run_from_a_prepared_folder(data, tmp_path, model, size):
    flags = ("--", "--max-update", 2, "--augmenter-warmup", 1, "--batch-size", 8, "--max-target-positions", 20)
    flags += ("--encoder-hidden-size", 32, "--decoder-hidden-size", 32) if model == "lstm" else ()
    assert "of 37 correct" in compgen("run", data, *flags, model=model, size=size, method="l2s2", out=tmp_path)


def test_a_mistyped_fairseq_flag_is_reported_and_can_be_put_right(data, tmp_path):
    assert "unrecognized arguments: --lrr" in compgen("run", data, "--", "--lrr", 1, out=tmp_path, fails=True)
    assert "of 37 correct" in compgen("run", data, "--", "--max-update", 20, "--warmup-updates", 2, out=tmp_path)


def test_augment_writes_new_pairs_only_and_the_same_in_every_process(files, tmp_path):
    for name in ("a.tsv", "b.tsv"):
        assert compgen("augment", files[0], "-n", 20, out=tmp_path / name, afresh=True) == ""
    assert (tmp_path / "a.tsv").read_text() == (tmp_path / "b.tsv").read_text()
    new = set(read_pairs(tmp_path / "a.tsv"))
    assert len(new) == 20 and new <= set(split_off(beads(), "ni")[1])


def test_the_test_set_has_no_say_in_what_is_prepared(files, data, tmp_path):
    compgen("prepare", files[0], out=tmp_path)
    for name in ("spans.json", "dict.src.txt", "dict.tgt.txt", "train.tsv", "valid.tsv"):
        assert (tmp_path / name).read_bytes() == (data / name).read_bytes()


def test_spans_shows_classes_spans_and_a_tree(data):
    output = compgen("spans", data)
    assert all(part in output for part in ("Unexplained: 0 (0.0%)", "ni → BLACK", "duo $1 → $1 $1", "One example"))
    assert "% have a part that can be exchanged" in output and "«ni»" in output.partition("Sample swaps")[2]
    assert "Classes, by words" in compgen("spans", data, aligner="simple-align")


@pytest.mark.parametrize("command", ["prepare", "augment", "run"])
@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no such file"), ("a\tA\nb\n", "pairs.tsv, line 2: expected 2 tab"), ("", "there are no pairs")],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, files, command, content, message):
    if content is not None:
        (tmp_path / "pairs.tsv").write_text(content)
    error = compgen(command, tmp_path / "pairs.tsv", test=files[1], out=tmp_path / "out", fails=True)
    assert message in error and error.count("\n") == 1
    assert {path.name for path in tmp_path.iterdir()} <= {"pairs.tsv"}


def test_nothing_to_substitute_is_said_by_every_command(tmp_path):
    file = tmp_path / "pairs.tsv"
    file.write_text("good morning\tGREET\nsee you\tPART\n")
    for command in ("augment", "run"):
        assert "nothing to substitute" in compgen(command, file, test=file, out=tmp_path / "out", fails=True)
    for method in ("geca", "l2s2"):
        assert "nothing to" in compgen("run", file, test=file, method=method, out=tmp_path / "out", fails=True)
    assert not (tmp_path / "out").exists()
    assert "nothing to substitute" in compgen("spans", file)
    done = launcher.run(command_line("compgen", "prepare", file, out=tmp_path / "out"), ROOT, None, timeout=400)
    assert "nothing to substitute" in done.stderr and done.stdout == ""


def test_a_file_too_small_to_split_asks_for_a_test_file(tmp_path):
    (tmp_path / "pairs.tsv").write_text("good morning\tGREET\nsee you\tPART\n")
    assert "pass --test FILE" in compgen("run", tmp_path / "pairs.tsv", out=tmp_path / "out", fails=True)


def test_what_is_not_ours_is_never_overwritten(files, data, tmp_path):
    mine = shutil.copy(files[0], tmp_path)
    assert "holds something else" in compgen("prepare", mine, out=tmp_path, fails=True)
    assert "is not a run's folder" in compgen("run", data, out=tmp_path, fails=True)
    assert "one of the input files" in compgen("augment", mine, out=mine, fails=True)
    assert "tab-separated" in compgen("augment", mine, format="tsv", out=tmp_path / "test.csv", fails=True)
    assert "one of the input files" in compgen("augment", data, out=data / "train.tsv", fails=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [files[0].read_bytes()]


def test_an_edited_prepared_folder_is_noticed(files, data, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")
    (folder / "test.tsv").write_text("ru\tRED\n")
    assert "test.tsv has changed since" in compgen("spans", folder, fails=True)
    assert "remove the folder" in compgen("prepare", files[0], test=files[1], out=folder, fails=True)


def test_another_choice_drops_the_recipes_flags_that_go_with_the_old_one(data, tmp_path):
    flags = ("--max-update", 20, "--save-interval-updates", 10, "--optimizer", "sgd", "--lr", 0.5)
    compgen("run", data, "--", *flags, "--best-checkpoint-metric", "loss", method="none", out=tmp_path)
    first, last = logged((tmp_path / "train.log").read_text(), "valid")
    assert float(last["valid_best_loss"]) == float(last["valid_loss"]) < float(first["valid_loss"])
    assert json.loads((tmp_path / "result.json").read_text())["signature"]["updates"] == 20


def test_the_command_has_a_name_that_bash_does_not_hide():
    path = f"PATH={Path(sys.executable).parent} fairseq-compgen --version"
    assert subprocess.check_output(["bash", "-c", path], text=True).startswith("fairseq-compgen 0.")
    assert call("fairseq-compgen", "score", "--help").startswith("usage: fairseq-compgen score")


def python(code, cwd):
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True, check=True).stdout


def test_compgen_starts_without_torch_and_other_programs_without_us(tmp_path):
    loaded = "import sys; print(*sorted({'torch', 'fairseq', 'fairseq_compgen'} & set(sys.modules)))"
    assert python(loaded, tmp_path) == "\n"
    commands = "from fairseq_compgen.cli.main import COMMANDS, build_parser; list(map(build_parser, COMMANDS))"
    assert python(f"{commands}; {loaded}", tmp_path) == "fairseq_compgen\n"


def test_a_misplaced_argument_gets_a_hint(tmp_path):
    assert "go after --" in compgen("run", "pairs.csv", out=tmp_path, max_update=30, fails=True)
    assert "after --input" in compgen("predict", tmp_path, "sentences.txt", fails=True)


@pytest.mark.parametrize(("target", "warned"), [("show($v0, {})", True), ("show($0, {})", False)])
def test_a_test_set_in_another_notation_is_warned_of(target, warned, tmp_path):
    for name, form, names in ("train", "show($0, {})", "ann bo cy di ed flo"), ("test", target, "gus hal"):
        (tmp_path / f"{name}.tsv").write_text("".join(f"see {one}\t{form.format(one)}\n" for one in names.split()))
    line = command_line("compgen", "prepare", "train.tsv", test="test.tsv", out="data")
    done = launcher.run(line, tmp_path, None, timeout=400)
    assert done.returncode == 0
    assert ("2 of 2 test targets have a token" in done.stderr and "'$v0'" in done.stderr) == warned


def test_a_csv_gives_a_csv(tmp_path):
    compgen("augment", ROOT / "examples/mail.csv", "-n", 5, out=tmp_path / "more.csv")
    header, *rows = (tmp_path / "more.csv").read_text().splitlines()
    assert header == (ROOT / "examples/mail.csv").read_text().splitlines()[0] and len(rows) == 5
    assert "cannot be written" in compgen("augment", ROOT / "examples/mail.csv", out=tmp_path / "more.yml", fails=True)


def test_a_mistyped_name_gets_the_nearest_files(files):
    assert f"did you mean {files[0]}?" in compgen("spans", files[0].with_name("trian.tsv"), fails=True)


def test_a_run_on_other_pairs_is_refused_without_listing_what_follows_from_them(run):
    assert compgen("run", ROOT / "examples/mail.csv", out=run[0], fails=True).endswith(
        "it was begun on other training pairs; choose another --out\n"
    )
