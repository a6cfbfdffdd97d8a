"""Lets a hydra config name an architecture that argparse describes, as fairseq's LSTM and BART are, and ours."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from fairseq.models import ARCH_CONFIG_REGISTRY, MODEL_DATACLASS_REGISTRY
from omegaconf import DictConfig, OmegaConf, open_dict


def with_defaults(cfg: Any) -> Any:
    """Such an architecture asks `getattr` for its defaults, and omegaconf answers None for whatever is not set."""
    if (
        not isinstance(cfg, DictConfig)
        or cfg.get("_name") not in ARCH_CONFIG_REGISTRY.keys() - MODEL_DATACLASS_REGISTRY
    ):
        return cfg
    args = Namespace(**cfg)
    ARCH_CONFIG_REGISTRY[cfg._name](args)
    with open_dict(cfg):
        cfg.update(vars(args))  # for the checkpoint
    OmegaConf.set_struct(cfg, True)  # for the trainer, which asks in the same way
    return args
