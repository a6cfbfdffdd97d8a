"""Interruptions, a full disk, broken checkpoints, and two runs in one folder."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import portalocker
import pytest
import torch
from commands import ROOT, TRAIN, call, checkpoint, command_line, compgen, generate, train
from make_samples import SAMPLES

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.training_log import read_points
from fairseq_compgen.pipeline.run_folder import RunFolder

ENDLESS = ("--", "--max-update", 100_000, "--save-interval-updates", 20)


def with_room_for(size, program, *arguments, **options):
    """The errors of a command for which no file can grow beyond `size`, as on a disk that fills up."""
    done = subprocess.run(
        command_line(program, *arguments, **options),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(data, folder, max_update=2)
    return folder


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


def test_a_run_keeps_others_out_and_resumes_after_an_interruption(data, tmp_path):
    line = command_line("compgen", "run", data, *ENDLESS, method="none", no_refit=True, out=tmp_path)
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not (tmp_path / "checkpoints/checkpoint_last.pt").exists():
                time.sleep(0.1)
            process.send_signal(signal.SIGSTOP)
            assert "another fairseq-compgen run" in compgen(
                "run", data, *ENDLESS, method="none", out=tmp_path, fails=True
            )
            assert "another fairseq-train" in train(data, tmp_path / "checkpoints", fails=True)
        finally:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        assert process.stderr.read().endswith("interrupted; the same command resumes\n")
    updates = checkpoint(tmp_path / "checkpoints")["optimizer_history"][-1]["num_updates"]
    compgen("run", data, *ENDLESS, "--max-update", updates + 1, method="none", out=tmp_path)
    assert f"@ {updates} updates)" in (tmp_path / "train.log").read_text().split("Loaded checkpoint")[1].splitlines()[0]


def test_fairseq_does_not_outlive_a_run_that_was_killed(data, tmp_path):
    line = command_line(
        "compgen", "run", data, *ENDLESS, "--stop-time-hours", 0.02, method="none", no_refit=True, out=tmp_path
    )
    with subprocess.Popen(line) as process:
        while process.poll() is None and not (tmp_path / "checkpoints/checkpoint_last.pt").exists():
            time.sleep(0.1)
        process.kill()
    folder = os.open(tmp_path / "checkpoints", os.O_RDONLY)
    portalocker.lock(folder, portalocker.LOCK_EX)  # waits for fairseq's end
    os.close(folder)
    assert checkpoint(tmp_path / "checkpoints")["optimizer_history"][-1]["num_updates"] <= 200


def test_a_program_can_train_twice_and_catch_what_the_loader_raises(data, copy, tmp_path):
    (tmp_path / "program.py").write_text(f"""
import os, sys, portalocker, pytest
from fairseq import checkpoint_utils
from fairseq_cli.train import cli_main
for updates in "34":
    sys.argv += ["--max-update", updates]
    cli_main()
portalocker.lock(os.open({str(copy)!r}, os.O_RDONLY), portalocker.LOCK_EX | portalocker.LOCK_NB)  # it is free again
pytest.raises(FileNotFoundError, checkpoint_utils.load_checkpoint_to_cpu, "missing.pt")
pytest.raises(RuntimeError, checkpoint_utils.load_checkpoint_to_cpu, "README.md")
""")
    call(tmp_path / "program.py", data, **TRAIN, save_dir=copy)
    assert checkpoint(copy)["optimizer_history"][-1]["num_updates"] == 4


def test_a_finished_run_outlasts_a_mistyped_flag_and_a_lower_limit(data, tmp_path):
    def run(updates, **options):
        return compgen("run", data, "--", "--max-update", updates, method="none", out=tmp_path, **options)

    def kept():
        return [(tmp_path / name).read_bytes() for name in ("result.json", "predictions.tsv", "run.json")]

    run(4)
    before = kept()
    assert "invalid int value" in run("2O", fails=True)
    assert kept() == before
    run(2)
    assert checkpoint(tmp_path / "checkpoints")["optimizer_history"][-1]["num_updates"] == 4


def test_what_was_logged_before_a_new_start_does_not_count(tmp_path):
    lines = (f'| train_inner | {{"num_updates": "{update}", "loss": "1"}}\n' for update in (1, 2, 3, 1, 2))
    (tmp_path / "train.log").write_text("".join(lines))
    assert [point.update for point in read_points(tmp_path / "train.log")] == [1, 2]


@pytest.mark.parametrize("name", ["predictions.tsv", "checkpoints/checkpoint_best.pt", "data/dict.src.txt"])
def test_no_command_writes_over_a_part_of_a_run(files, tmp_path, name):
    path = shutil.copytree(SAMPLES / "lstm", tmp_path / "run") / name
    assert "belongs to a run" in compgen("augment", files[0], out=path, fails=True)
    assert "belongs to a run" in compgen("spans", files[0], tokens=path, fails=True)
    assert path.read_bytes() == (SAMPLES / "lstm" / name).read_bytes()


def test_the_current_folder_stays_in_place_when_it_is_the_output(files, tmp_path):
    before = tmp_path.stat().st_ino
    compgen("prepare", files[0], out=".", cwd=tmp_path)
    assert tmp_path.stat().st_ino == before and (tmp_path / "compgen.json").exists()


def test_a_workbook_is_named_as_one(tmp_path):
    (tmp_path / "pairs.XLSX").write_bytes(b"PK\x03\x04\xff")
    assert "is not an Excel workbook" in compgen("spans", tmp_path / "pairs.XLSX", fails=True)


def test_an_interrupted_command_leaves_nothing_behind(tmp_path):
    line = command_line("compgen", "augment", ROOT / "examples/mail.csv", "-n", 4000, out=tmp_path / "new.tsv")
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.01)
        process.terminate()
        assert process.stderr.read().endswith("interrupted\n")
    assert not any(tmp_path.iterdir())


def test_a_run_that_was_slow_to_start_does_not_take_over_another(tmp_path):
    slow = RunFolder.open(tmp_path, {"--seed": "2"})
    with RunFolder.open(tmp_path, {"--seed": "1"}).claimed():
        pass
    with pytest.raises(CompgenError, match=r"--seed \(was 1, is 2\)"), slow.claimed():
        pass
    assert json.loads((tmp_path / "run.json").read_text())["settings"] == {"--seed": "1"}


@pytest.mark.parametrize(("command", "out"), [("augment", "old.tsv"), ("prepare", "data")])
def test_a_full_disk_names_the_output_and_leaves_what_was_there(files, tmp_path, command, out):
    (tmp_path / "old.tsv").write_text("old")
    error = with_room_for(100, "compgen", command, files[0], out=tmp_path / out)
    assert error.endswith(f"error: {tmp_path / out}: File too large\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.tsv": "old"}


def test_a_full_disk_leaves_the_last_checkpoint_whole(data, copy):
    before = {path.name: path.read_bytes() for path in copy.iterdir()}
    error = with_room_for(100_000, "fairseq-train", data, **TRAIN, max_update=3, save_dir=copy)
    assert f"cannot save a checkpoint in {copy}: File too large" in error
    assert {path.name: path.read_bytes() for path in copy.iterdir()} == before


def test_a_truncated_checkpoint_is_named_and_left(data, copy):
    last = copy / "checkpoint_last.pt"
    last.write_bytes(last.read_bytes()[:50_000])
    assert f"{last} is damaged" in train(data, copy, max_update=3, fails=True)
    assert f"{last} is damaged" in generate(data, copy, fails=True)
    assert last.stat().st_size == 50_000


def test_a_checkpoint_of_a_later_release_is_refused_by_name(data, copy):
    state = checkpoint(copy)
    state["task_state"]["l2s2_augment"]["format_version"] = 99
    torch.save(state, copy / "checkpoint_last.pt")
    assert "checkpoint_last.pt has format version 99" in generate(data, copy, fails=True)
