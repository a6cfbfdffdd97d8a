"""Reads a run's checkpoints, and makes a finished one small."""

from __future__ import annotations

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import write_bytes
from fairseq_compgen.evaluation.result import CHECKPOINT
from fairseq_compgen.pipeline.loading import import_fairseq
from fairseq_compgen.pipeline.run_folder import LAST


def read_checkpoint(path: Path) -> Any:
    """None if it is missing, or damaged, which fairseq reports when it needs the file."""
    if path.is_file():
        import_fairseq()  # which lets torch read fairseq's settings
        import torch

        with suppress(Exception):  # torch raises many kinds for a broken file
            return torch.load(path, map_location="cpu", mmap=True)
    return None


def updates_in(path: Path) -> int | None:
    checkpoint = read_checkpoint(path)
    return checkpoint and int(checkpoint["optimizer_history"][-1]["num_updates"])


def shrink(folder: Path) -> None:
    """Leaves a model whose training has ended only its best checkpoint, without the optimisers' moments.

    That keeps the count of updates and the optimisers' settings, so training can go on from it, with new moments.
    """
    best = folder / CHECKPOINT
    if (folder / LAST).exists() and (checkpoint := read_checkpoint(best)):
        import torch

        _drop_moments([checkpoint.get("last_optimizer_state"), checkpoint.get("task_state")])
        torch.save(checkpoint, content := io.BytesIO())
        del checkpoint  # Windows replaces no file that is mapped
        write_bytes(best, content.getvalue())
        for other in sorted(set(best.parent.glob("checkpoint*.pt")) - {best}):
            other.unlink()


def _drop_moments(parts: list[Any]) -> None:
    for part in parts:
        if isinstance(part, dict) and "param_groups" in part:
            part["state"] = {}
        elif isinstance(part, dict):
            _drop_moments(list(part.values()))
