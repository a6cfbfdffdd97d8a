"""The one place where a recipe becomes fairseq's flags, under those that a user gave after `--`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.recipe import Choice, Decoding, Recipe

Flags = dict[str, list[str]]
"""Each flag with its values."""

# A thread that reads batches ahead would only compete with training for Python's lock.
# Validation and saving go by updates, since an epoch of a small data set is only a few of them.
# fairseq would take every GPU, and so multiply the batch.
_ALWAYS = """
    --user-dir fairseq_compgen --required-batch-size-multiple 1 --num-workers 0 --data-buffer-size 0
    --keep-interval-updates 1 --no-epoch-checkpoints --validate-interval 1000000 --save-interval 1000000
    --log-interval 100 --log-format json --distributed-world-size 1
"""

MAY_CHANGE = frozenset(
    """
    --max-update --max-epoch --stop-time-hours --stop-min-lr --patience
    --log-interval --log-format --log-file --no-progress-bar --tensorboard-logdir --wandb-project --aim-repo
    --save-interval --save-interval-updates --keep-interval-updates --keep-last-epochs --keep-best-checkpoints
    --no-epoch-checkpoints --validate-interval --validate-interval-updates --validate-after-updates
    --num-workers --data-buffer-size --distributed-world-size --no-grammar
    """.split()  # noqa: SIM905
)
"""Stopping limits, logging, saving, worker counts and the grammar: the flags that may differ when a run is resumed."""

_DECIDING = ("--max-epoch", "--stop-time-hours", "--stop-min-lr", "--patience", "--no-grammar")
"""Those of them, besides --max-update, that can change the result of a training that has ended."""

KEEPS_MORE = ("--keep-interval-updates", "--keep-best-checkpoints", "--keep-last-epochs")
"""With one of these, a run removes no checkpoint."""

OF_THE_LSTM = frozenset(
    """
    --encoder-embed-dim --decoder-embed-dim --encoder-hidden-size --decoder-layers --copy-dropout --rare-dropout
    --embed-spread --lexical --stem-backoff --word-shapes --copy-runs --copy-stems --position-tokens --word-vectors
    """.split()  # noqa: SIM905
)
"""The flags that `--arch lstm_copy` takes and `--arch encoder` does not."""

SET_BY_RUN = {
    "--seed": "--seed",
    "--save-dir": "--out",
    "--task": "--method",
    "--augmenter": "--method",
    "--augmented": "--method",
    "--sampler": "--sampler",
    "--encoder": "--encoder",
    "--reader": "--encoder",
    "--no-read-back": "--no-read-back",
}
"""fairseq-train's flags that a result's signature depends on, and the option of `run` that sets each."""


def parse_flags(words: Sequence[str]) -> Flags:
    flags: Flags = {}
    values = flags[""] = []
    for word in words:
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            values = flags[name] = [value] if equals else []
        else:
            values.append(word)
    return {name: values for name, values in flags.items() if name or values}


def as_words(flags: Flags) -> list[str]:
    return [word for name, values in flags.items() for word in ([name] if name else []) + values]


def update_limit(flags: Flags) -> int | None:
    limit = "".join(flags.get("--max-update", [])).lstrip("0")
    return int(limit) if limit.isdecimal() else None


def goes_further(flags: Flags, finished_with: Flags, usual_limit: int | None) -> bool:
    """Whether a training that ended with other flags has anything left to do. `usual_limit` is its recipe's."""
    if any(flags.get(name) != finished_with.get(name) for name in _DECIDING):
        return True
    if flags.get("--max-update") == finished_with.get("--max-update"):
        return False
    limit, reached = (update_limit(one) if "--max-update" in one else usual_limit for one in (flags, finished_with))
    return limit is None or reached is None or limit > reached


def train_flags(recipe: Recipe, task: str, extra: Flags) -> Flags:
    """The recipe's flags, overridden by the user's. The learning rate decays until the user's last update.

    A user's `--no-FLAG` takes `--FLAG` out of the recipe.
    """
    updates, schedule = update_limit(extra) or recipe.max_update or 0, recipe.schedule
    if "".join(extra.get(schedule.FLAG, [schedule.name])).startswith(schedule.FAMILY):
        warmup = updates // 10 if updates <= (schedule.warmup_updates or 0) else schedule.warmup_updates
        schedule = replace(schedule, name=schedule.FAMILY[0], warmup_updates=warmup, total_num_update=updates)
    flags = parse_flags(_ALWAYS.split()) | {"--task": [task]} | _flags_of(replace(recipe, schedule=schedule), extra)
    flags |= _shared_batch(flags, extra)
    if epochs := (flags | extra).get("--max-epoch"):  # fairseq would end the last epoch without validating or saving
        flags |= {"--validate-interval": epochs, "--save-interval": epochs}
    switched_off = {flag for name in flags if f"--no-{name[2:]}" in extra for flag in (name, f"--no-{name[2:]}")}
    return {name: values for name, values in (flags | extra).items() if name not in switched_off}


def _shared_batch(flags: Flags, extra: Flags) -> Flags:
    """Divides the recipe's batch among the workers, since fairseq's flags give that of each."""
    given = "".join(extra.get("--distributed-world-size", []))
    workers = max(int(given), 1) if given.isdecimal() else 1
    if workers > 1 and "--cpu" in extra:
        raise CompgenError("run takes several workers only on GPUs. On a CPU, start fairseq-train with torchrun")
    sizes = {name: int(flags[name][0]) for name in ("--batch-size", "--max-tokens") if name in flags.keys() - extra}
    if sizes.get("--batch-size", 0) % workers:
        raise CompgenError(
            f"{workers} workers cannot share the recipe's batch of {sizes['--batch-size']} evenly."
            " Choose another --distributed-world-size, or give each worker's --batch-size"
        )
    return {name: [str(size // workers)] for name, size in sizes.items()}


def _flags_of(part: Any, extra: Flags) -> Flags:
    flags: Flags = {}
    for field in fields(part):
        value = getattr(part, field.name)
        if isinstance(value, Choice):
            if "".join(extra.get(value.FLAG, value.FAMILY[:1])).startswith(value.FAMILY):
                flags |= _flags_of(value, extra)
        elif value is not None and value is not False and not isinstance(value, Decoding):
            flag = part.FLAG if field.name == "name" else f"--{field.name.replace('_', '-')}"
            flags[flag] = [] if value is True else [str(value)]
    return flags
