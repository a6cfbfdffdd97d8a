"""The fairseq flags that `compgen run` uses, as data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_compgen.augment import BASELINES
from fairseq_compgen.cli.flags import Flags, parse_flags, update_limit
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.terms import BRACKETS


class Method(NamedTuple):
    offline: str | None
    augmenter: str


METHODS = {
    "none": Method(None, "none"),
    "spansub": Method("spansub", "none"),
    "rands2": Method(None, "random"),
    "l2s2": Method(None, "learned"),
    "spansub+rands2": Method("spansub", "random"),
    "spansub+l2s2": Method("spansub", "learned"),
    **{name: Method(name, "none") for name in BASELINES},
}

MODELS = ("lstm", "transformer", "bart", "lasp", "lasp-base")

# Schedules, validation and saving all go by updates, since an epoch of a small data set is a few of them.
TRAIN = """
    --optimizer adam --lr-scheduler polynomial_decay --clip-norm 1 --required-batch-size-multiple 1 --num-workers 0
    --best-checkpoint-metric exact_match --maximize-best-checkpoint-metric --batch-size-valid 256
    --save-interval-updates 500 --keep-interval-updates 1 --no-epoch-checkpoints
    --validate-interval 1000000 --save-interval 1000000 --log-interval 100 --log-format json
"""

_PAPER = "--batch-size 128 --max-update 4800 --augmenter-warmup 160 --augmenter-size paper"

_BART = """
    --optimizer adam --weight-decay 0.01 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --batch-size-valid 64
"""

_LASP = (
    "--batch-size 32 --lr 8e-3 --warmup-updates 100 --end-learning-rate 5e-5 --adam-betas 0.9,0.98 --weight-decay 0.1"
)

_LASP_PAPER = "--batch-size 64 --lr 1e-3 --end-learning-rate 1e-5"

RECIPES = {
    ("lasp", "small"): f"--arch lasp {_LASP} --max-update 1500",
    ("lasp-base", "small"): f"--arch lasp_base {_LASP} --max-update 1500",
    ("lasp", "paper"): f"""
        --arch lasp_512 {_LASP_PAPER} --max-update 10000 --parser-updates 1000 --splitter-updates 3000
    """,
    ("lasp-base", "paper"): f"--arch lasp_base_512 {_LASP_PAPER} --max-update 5500",
    ("bart", "small"): f"""
        {_BART} --arch bart_lean --adapter-rank 32 --frozen-layers 2 --cut-vocabulary --autocast auto --dropout 0.1
        --batch-size 16 --max-update 2000 --lr 1e-3 --warmup-updates 100 --end-learning-rate 1e-5
        --augmenter-samples 2 --clean-share 0.8
    """,
    # The paper's authors' own, which runs by epochs at one rate.
    ("bart", "paper"): f"""
        {_BART} --arch bart_base --truncate-source --max-tokens 1024 --dropout 0.1 --attention-dropout 0.1
        --clip-norm 0.1 --lr-scheduler fixed --lr 1e-5 --max-epoch 8 --fp16 --augmenter-size paper
    """,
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
    ("transformer", "paper"): f"""
        --arch transformer_3x3 {_PAPER} --lr 5e-4 --warmup-updates 400 --end-learning-rate 3e-5
    """,
}

# Where the dev set is unlike the test set it would choose badly, so the last checkpoint counts as the best.
_LAST = "--best-checkpoint-metric num_updates --save-interval-updates 1000"

_ON_DEV = "--best-checkpoint-metric exact_match --save-interval-updates 500"

_FEW_PAIRS = """
    --encoder-embed-dim 64 --decoder-embed-dim 64 --dropout 0.3 --batch-size 64 --max-update 1800
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --weight-decay 0.1 --clean-share 0.8
    --copy-dropout 0 --rare-dropout 0.5 --stem-backoff
"""

_SOME_PAIRS = f"""
    {_FEW_PAIRS} --dropout 0.2 --batch-size 32 --max-update 5000 --lr 5e-3 --weight-decay 0.03
    --embed-spread 0.1 --lexical
"""

_MANY_PAIRS = "--max-update 4000 --embed-spread 0.1"

_LARGER = ("cogs", "language/some", "language/many")
_LONGER = "--max-update 3000 --lr 5e-3"

ADJUSTMENTS: dict[tuple[str, ...], str] = {
    # (how a benchmark's name or the kind of a user's data starts, model, size) or the first one or two:
    # flags that win over the recipe's
    ("scan/mcd", "lstm", "paper"): "--arch lstm_copy_1x512",
    ("cogs",): _LAST,
    ("cogs", "lstm", "small"): _MANY_PAIRS,
    ("geoquery/",): _LAST,
    ("geoquery/", "lstm", "small"): _FEW_PAIRS,
    ("geoquery/", "lstm", "paper"): "--arch lstm_copy_1x512 --batch-size 64",
    ("language/",): _LAST,
    ("language/few", "lstm", "small"): _FEW_PAIRS,
    ("language/some", "lstm", "small"): _SOME_PAIRS,
    ("language/many", "lstm", "small"): _MANY_PAIRS,
    **{(kind, "lasp", "small"): f"{_LONGER} --splitter-updates 1150" for kind in _LARGER},
    **{(kind, "lasp-base", "small"): _LONGER for kind in _LARGER},
    ("cwq", "lasp"): "--max-span 24",
    ("cwq", "lasp", "small"): "--max-update 4500 --lr 5e-3 --splitter-updates 1750",
    ("cwq", "lasp-base", "small"): "--max-update 4500 --lr 5e-3",
    ("", "bart", "small"): _ON_DEV,
    ("", "bart", "paper"): _ON_DEV,
}

SOME_PAIRS = 2_000
MANY_PAIRS = 10_000
RARE_WORDS = 0.2
"""A command language has a smaller share of source words that only one pair uses."""

GO_WITH = {
    # (a flag, how its value starts): the recipe's flags that make no sense once it has another value
    ("--optimizer", ("adam",)): "--adam-betas",
    ("--criterion", ("label_smoothed",)): "--label-smoothing",
    ("--lr-scheduler", ("polynomial_decay",)): "--end-learning-rate --warmup-updates --total-num-update",
    ("--best-checkpoint-metric", ("exact_match", "num_updates")): "--maximize-best-checkpoint-metric",
    ("--arch", ("lstm_copy",)): "--copy-dropout --stem-backoff",
    ("--arch", ("lstm_copy", "lasp")): "--rare-dropout --embed-spread --lexical",
    ("--arch", ("bart_lean",)): "--adapter-rank --frozen-layers --cut-vocabulary",
    ("--arch", ("transformer",)): """
        --encoder-ffn-embed-dim --decoder-ffn-embed-dim --encoder-normalize-before --decoder-normalize-before
    """,
}

GENERATE = "--scoring exact_match --beam 1 --batch-size 256 --required-batch-size-multiple 1 --num-workers 0"

GENERATE_ADJUSTMENTS = {
    "cogs": "--beam 3 --batch-size 128",
    "geoquery/": "--beam 10 --unnormalized",
    "cwq": "--beam 5 --unnormalized",
    "language/few": "--beam 5 --unnormalized",
    "language/some": "--beam 5 --unnormalized",
    "language/many": "--beam 3 --batch-size 128",
}

MODELS_GENERATE = {"bart": "--batch-size 16", "lasp": "--print-spans"}

ALSO_IN_DECODING = ("--cpu", "--left-pad-source", "--autocast", "--trajectory-beam")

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
    "--sampler": "--sampler",
}
"""fairseq-train's flags that a result's signature depends on, and the option of `compgen run` that sets each."""


def kind_of(train: Sequence[Pair]) -> str:
    """Of a user's data, from its tokens: flat commands over a closed vocabulary, or any other by their number."""
    pairs = set(train)
    uses = Counter(word for pair in pairs for word in set(pair.source))
    is_flat = 2 * sum(BRACKETS.keys().isdisjoint(pair.target) for pair in pairs) > len(pairs)
    if is_flat and list(uses.values()).count(1) < RARE_WORDS * len(uses):
        return "commands"
    if len(pairs) < SOME_PAIRS:
        return "language/few"
    return "language/some" if len(pairs) < MANY_PAIRS else "language/many"


def is_lasp(model: str) -> bool:
    return model.startswith("lasp")


def _task(model: str) -> str:
    task = "lasp --distributed-world-size 1" if is_lasp(model) else "l2s2_augment"
    return f"--user-dir fairseq_compgen --task {task}"


def train_flags(kind: str, model: str, size: str, extra: Flags) -> Flags:
    """The recipe under the user's `extra` flags."""
    own = (
        text
        for (start, *key), text in ADJUSTMENTS.items()
        if kind.startswith(start) and key == [model, size][: len(key)]
    )
    flags = parse_flags(" ".join([_task(model), TRAIN, RECIPES[model, size], *own]).split())
    updates = update_limit(extra) or update_limit(flags) or 0
    flags["--total-num-update"] = [str(updates)]
    if updates <= int(flags.get("--warmup-updates", ["0"])[0]):
        flags["--warmup-updates"] = [str(updates // 10)]
    for (flag, starts), dependents in GO_WITH.items():
        if not "".join((flags | extra).get(flag, starts[:1])).startswith(starts):
            flags = {name: values for name, values in flags.items() if name not in dependents.split()}
    return flags | extra


def generate_flags(kind: str, model: str) -> Flags:
    own = [flags for start, flags in GENERATE_ADJUSTMENTS.items() if kind.startswith(start)]
    own += [MODELS_GENERATE.get(model, "")]
    return parse_flags(" ".join([_task(model), GENERATE, *own]).split())
