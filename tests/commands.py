"""Calls the real commands. Keywords become flags: `max_update=3` is `--max-update 3`, and `cpu=True` is `--cpu`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import launcher
import torch

from fairseq_compgen.core.pairs import as_tsv

ROOT = Path(__file__).parents[1]
OBSERVED = ROOT / "tests/observed.py"
TASK = {"user_dir": "fairseq_compgen", "task": "l2s2_augment"}
TRAIN = TASK | {
    "arch": "lstm_copy",
    "optimizer": "adam",
    "lr": 0.01,
    "batch_size": 16,
    "num_workers": 0,
    "data_buffer_size": 0,
    "log_format": "json",
    "log_interval": 1,
    "no_epoch_checkpoints": True,
    "validate_interval": 1000,
    "save_interval": 1000,
}


def command_line(program, *arguments, **options):
    flags = []
    for name, value in options.items():
        if value is not None:
            flags += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    arguments = list(arguments)
    at = arguments.index("--") if "--" in arguments else len(arguments)
    return [str(word) for word in (Path(sys.executable).parent / program, *arguments[:at], *flags, *arguments[at:])]


def call(program, *arguments, cwd=ROOT, stdin=None, fails=False, afresh=False, errors=False, variables=None, **options):
    """Standard output, or standard error if it `fails` or its `errors` are wanted. `afresh` starts Python anew."""
    line = command_line(program, *arguments, **options)
    variables = variables or {}
    if not afresh:
        done = launcher.run(line, cwd, stdin, timeout=400, environment=variables)
    else:
        env = os.environ | variables
        done = subprocess.run(line, cwd=cwd, env=env, input=stdin, capture_output=True, text=True, timeout=400)
    assert bool(done.returncode) == fails, done.stdout[-2000:] + done.stderr[-4000:]
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr if fails or errors else done.stdout


def compgen(*arguments, **options):
    """Reads no pair back, and `run` trains one LSTM. None for `no_read_back`, `model` or `no_refit` undoes that."""
    usual = {"no_read_back": True} if arguments and arguments[0] in ("augment", "run", "spans") else {}
    if arguments[:1] == ("run",):
        usual |= {} if "--model" in arguments else {"model": "lstm"}
        usual |= {} if options.get("refit") or "--refit" in arguments else {"no_refit": True}
    return call("compgen", *arguments, **usual | options)


def latest(save_dir):
    """The last checkpoint, or the only one of a finished run."""
    last = save_dir / "checkpoint_last.pt"
    return last if last.exists() else save_dir / "checkpoint_best.pt"


def train(data, save_dir, **options):
    usual = {"save_dir": save_dir, "no_read_back": True if options.get("task", TASK["task"]) == TASK["task"] else None}
    return call("fairseq-train", data, **TRAIN | usual | options)


def train_observed(data, save_dir, **options):
    call(OBSERVED, data, **TRAIN | {"save_dir": save_dir} | options)
    return torch.load(save_dir / "worker0.pt")


def generate(data, save_dir, **options):
    defaults = {"path": latest(save_dir), "scoring": "exact_match", "num_workers": 0}
    return call("fairseq-generate", data, **TASK | defaults | options)


def logged(output, tag):
    return [json.loads(line) for line in re.findall(rf"\| {tag} \| (\{{.*\}})", output)]


def lines_of(kind, output):
    """The text of fairseq-generate's S-, T- or D- lines by row."""
    return {int(row): text.split("\t")[-1] for row, text in re.findall(rf"^{kind}-(\d+)\t(.*)$", output, re.MULTILINE)}


def last_score(output):
    return float(re.fullmatch(r".*exact_match ([\d.]+)", output.splitlines()[-1])[1])


def checkpoint(save_dir):
    import fairseq  # noqa: F401  (lets weights_only read fairseq's settings)

    return torch.load(latest(save_dir), weights_only=True)


def weights(save_dir):
    """θ's and φ's."""
    state = checkpoint(save_dir)
    return state["model"], state["task_state"]["l2s2_augment"]["augmenter"]


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


def write_pairs(path, pairs):
    path.write_text(as_tsv(pairs), encoding="utf-8")
    return path
