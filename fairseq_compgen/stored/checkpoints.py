"""The version of what our tasks store in a checkpoint, and what is recovered from an older checkpoint."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from fairseq_compgen.recipe import Lstm, Recipe

VERSION = 2
"""The version of a task's entry in `task_state`."""

SPANS_SETTING = "the spans and classes"

_OF_MODEL = ("encoder_embed_dim", "decoder_embed_dim", "dropout")
_OF_TASK = ("augmenter_samples", "augmenter_lr", "augmenter_warmup", "clean_share", "pretraining")


def digest_of(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


def upgrade_state(state: dict[str, Any], spans: Callable[[], dict[str, Any]]) -> None:
    """Version 1 took the digest of the spans without three fields of each rule. `spans` gives the training's own."""
    if state["format_version"] == 1 and SPANS_SETTING in state["settings"]:
        now = spans()
        rules = [{key: rule[key] for key in ("source", "target", "label", "opaque", "sorts")} for rule in now["rules"]]
        if state["settings"][SPANS_SETTING] == digest_of(now | {"rules": rules}):
            state["settings"][SPANS_SETTING] = digest_of(now)


def recovered_recipe(recipe: Recipe, cfg: Any) -> Recipe:
    """The recipe of a run whose run.json has none: today's, with the values of its checkpoint's configuration."""
    model, task, optimization = cfg["model"], cfg["task"], cfg["optimization"]
    recipe = replace(recipe, **{name: task[name] for name in _OF_TASK if name in task})
    recipe = replace(recipe, lr=optimization["lr"][0], max_update=optimization["max_update"] or None)
    recipe = replace(recipe, batch_size=cfg["dataset"]["batch_size"], augmenter_pick=dict(task).get("augmenter_pick"))
    recipe = replace(recipe, autocast=None) if str(dict(task).get("autocast", "off")) == "off" else recipe
    if not (isinstance(recipe.arch, Lstm) and getattr(model, "arch", "").startswith(Lstm.FAMILY)):
        return recipe
    own = {field.name: getattr(model, field.name, field.default) for field in fields(Lstm)} | {"name": model.arch}
    return replace(recipe.with_arch(**own), **{name: getattr(model, name) for name in _OF_MODEL})
