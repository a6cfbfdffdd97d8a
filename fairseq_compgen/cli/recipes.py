"""The fairseq flags that `compgen run` uses, as data."""

from __future__ import annotations

Flags = dict[str, list[str]]
"""Each flag with its values."""

METHODS = {
    # name: (SpanSub first?, --augmenter)
    "none": (False, "none"),
    "spansub": (True, "none"),
    "rands2": (False, "random"),
    "l2s2": (False, "learned"),
    "spansub+rands2": (True, "random"),
    "spansub+l2s2": (True, "learned"),
}

TASK = "--user-dir fairseq_compgen --task l2s2_augment"

# Schedules, validation and saving all go by updates, since an epoch of a small data set is a few of them.
TRAIN = """
    --optimizer adam --lr-scheduler polynomial_decay --clip-norm 1 --required-batch-size-multiple 1 --num-workers 0
    --best-checkpoint-metric exact_match --maximize-best-checkpoint-metric --batch-size-valid 256
    --save-interval-updates 500 --keep-interval-updates 1 --no-epoch-checkpoints
    --validate-interval 1000000 --save-interval 1000000 --log-interval 100 --log-format json
"""

_PAPER = "--batch-size 128 --max-update 4800 --augmenter-warmup 160 --augmenter-size paper"

RECIPES = {
    ("lstm", "small"): """
        --arch lstm_copy --batch-size 32 --max-update 2500 --lr 8e-3 --warmup-updates 250 --end-learning-rate 5e-5
        --adam-betas 0.9,0.98 --augmenter-samples 2
    """,
    ("lstm", "paper"): f"--arch lstm_copy_2x512 {_PAPER} --lr 1e-3 --end-learning-rate 5e-5",
    ("transformer", "small"): """
        --arch transformer_3x3 --encoder-embed-dim 64 --decoder-embed-dim 64 --encoder-ffn-embed-dim 128
        --decoder-ffn-embed-dim 128 --encoder-normalize-before --decoder-normalize-before --dropout 0
        --batch-size 32 --max-update 4000 --lr 3e-3 --warmup-updates 400 --end-learning-rate 3e-5
    """,
    (
        "transformer",
        "paper",
    ): f"--arch transformer_3x3 {_PAPER} --lr 5e-4 --warmup-updates 400 --end-learning-rate 3e-5",
}

GENERATE = "--scoring exact_match --beam 1 --batch-size 256 --required-batch-size-multiple 1 --num-workers 0"

MAY_CHANGE = frozenset(
    """
    --max-update --max-epoch --stop-time-hours --stop-min-lr --patience
    --log-interval --log-format --log-file --no-progress-bar --tensorboard-logdir --wandb-project --aim-repo
    --save-interval --save-interval-updates --keep-interval-updates --keep-last-epochs --keep-best-checkpoints
    --no-epoch-checkpoints --validate-interval --validate-interval-updates --validate-after-updates
    --num-workers --data-buffer-size --distributed-world-size
    """.split()  # noqa: SIM905
)
"""Stopping limits, logging, saving and worker counts: the flags that may differ when a run is resumed."""

SET_BY_RUN = {
    "--seed": "--seed",
    "--save-dir": "--out",
    "--task": "--method",
    "--augmenter": "--method",
    "--augmented": "--method",
}
"""fairseq-train's flags that a result's signature depends on, and the option of `compgen run` that sets each."""


def parse_flags(words: list[str]) -> Flags:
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
