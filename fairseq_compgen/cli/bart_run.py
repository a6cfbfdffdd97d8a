"""What `compgen run --model bart` does besides following its recipe."""

from __future__ import annotations

import math
from pathlib import Path

from fairseq_compgen.bart.folder import Bart
from fairseq_compgen.cli.flags import Flags

KEEPS_MORE = ("--keep-interval-updates", "--keep-best-checkpoints", "--keep-last-epochs")


def with_weights(flags: Flags, extra: Flags, bart: Bart, originals: int, generated: int) -> Flags:
    """The recipe's `flags`, which hold the user's `extra`, for these weights, this many pairs and this machine."""
    import torch  # it takes seconds to import

    flags = bart.flags | flags
    if "--restore-file" in extra:
        del flags["--finetune-from-model"]
    if "--fp16" not in extra and ("--cpu" in extra or "--amp" in extra or not torch.cuda.is_available()):
        flags.pop("--fp16", None)
    if generated and "--max-epoch" in flags.keys() - extra.keys():
        # The paper's epoch has every generated pair. Ours has as many as there are originals.
        epochs = int(*flags["--max-epoch"]) * (originals + generated) / (2 * originals)
        flags["--max-epoch"] = [str(math.ceil(epochs))]
    return flags


def keep_best_and_last(checkpoints: Path, extra: Flags) -> None:
    """fairseq cannot save by updates without leaving a numbered copy, and a BART's is over half a gigabyte."""
    if extra.keys().isdisjoint(KEEPS_MORE):
        for path in checkpoints.glob("checkpoint_[0-9]*_[0-9]*.pt"):
            path.unlink()
