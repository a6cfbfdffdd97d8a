"""Mixed precision for θ. φ stays outside it, in full precision."""

from __future__ import annotations

from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar

import torch
from fairseq import utils
from fairseq.optim.amp_optimizer import AMPOptimizer

from fairseq_compgen.models.hardware import has_bf16

Result = TypeVar("Result")


class Autocast:
    def __init__(self, choice: str, model: Any, amp: bool = False, device: torch.device | None = None) -> None:
        """`choice` is the value of --autocast, and `amp` that of fairseq's --amp. Under --fp16 this does nothing.

        With several workers the model reaches its `device` only at the first step, so training must name that.
        """
        weight = next(model.parameters())
        device = device or weight.device
        wanted = choice == "bf16" or (choice == "auto" and has_bf16(device))
        bf16 = wanted and not amp and weight.dtype == torch.float32
        self.dtype = torch.bfloat16 if bf16 else torch.float16 if amp and device.type == "cuda" else None
        self._device = device
        if bf16 and (device.type == "cuda" or not has_bf16(device)):
            keep_recurrence_single(model)

    def __call__(self, forward: Callable[..., Result]) -> Callable[..., Result]:
        """Wraps the forward pass itself, since fairseq's train_step turns off any autocast around it."""
        return torch.autocast(self._device.type, self.dtype)(forward) if self.dtype else forward


def keep_recurrence_single(model: Any) -> None:
    """Takes the model's LSTMs and GRUs out of autocast.

    cuDNN would run them in fp16, whatever type autocast asks for. Without a scaled loss, small gradients vanish there.
    On a CPU without bfloat16, oneDNN would refuse them.
    """
    for module in model.modules():
        if isinstance(module, torch.nn.RNNBase):
            vars(module)["forward"] = MethodType(_in_single_precision, module)


def _in_single_precision(layer: Any, inputs: Any, hx: Any = None) -> Any:
    with torch.autocast(layer.weight_ih_l0.device.type, enabled=False):
        state = tuple(part.float() for part in hx) if isinstance(hx, tuple) else hx if hx is None else hx.float()
        return type(layer).forward(layer, inputs.float(), state)


def overflowed(optimizer: Any) -> bool:
    """Whether gradients overflowed under --amp. fairseq then still steps, and its scaler skips only θ's update."""
    return isinstance(optimizer, AMPOptimizer) and not utils.clip_grad_norm_(optimizer.params, 0).isfinite()
