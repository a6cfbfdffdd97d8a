"""Lets a run that another release started go on, although its recipe has changed since."""

from __future__ import annotations

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from fairseq_compgen.pipeline.loading import import_fairseq
from fairseq_compgen.recipe import Lstm, Recipe

_OF_MODEL = ("encoder_embed_dim", "decoder_embed_dim", "dropout")
_OF_TASK = ("augmenter_samples", "augmenter_lr", "augmenter_warmup", "clean_share", "pretraining")


def as_started(recipe: Recipe, checkpoint: Path) -> Recipe:
    """The recipe with the checkpoint's own values for what may not change on resuming."""
    if not (cfg := _settings(checkpoint)):
        return recipe
    model, task = cfg["model"], cfg["task"]
    recipe = replace(recipe, **{name: task[name] for name in _OF_TASK if name in task})
    recipe = replace(recipe, augmenter_pick=dict(task).get("augmenter_pick"))
    if not (isinstance(recipe.arch, Lstm) and getattr(model, "arch", "").startswith(Lstm.FAMILY)):
        return recipe
    own = {field.name: getattr(model, field.name, field.default) for field in fields(Lstm)} | {"name": model.arch}
    return replace(recipe.with_arch(**own), **{name: getattr(model, name) for name in _OF_MODEL})


def _settings(checkpoint: Path) -> Any:
    if not checkpoint.is_file():
        return None
    import_fairseq()  # which lets torch read fairseq's settings
    import torch

    try:
        return torch.load(checkpoint, map_location="cpu", mmap=True)["cfg"]
    except Exception:  # it is damaged, which fairseq-train will report
        return None
