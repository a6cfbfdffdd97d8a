"""Mixed precision for θ. φ stays outside it, in full precision."""

from __future__ import annotations

from collections.abc import Callable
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
        if bf16 and device.type == "cpu" and not has_bf16(device):
            torch.backends.mkldnn.enabled = False  # type: ignore[assignment]  # it would refuse an LSTM

    def __call__(self, forward: Callable[..., Result]) -> Callable[..., Result]:
        """Wraps the forward pass itself, since fairseq's train_step turns off any autocast around it."""
        return torch.autocast(self._device.type, self.dtype)(forward) if self.dtype else forward


def overflowed(optimizer: Any) -> bool:
    """Whether gradients overflowed under --amp. fairseq then still steps, and its scaler skips only θ's update."""
    return isinstance(optimizer, AMPOptimizer) and not utils.clip_grad_norm_(optimizer.params, 0).isfinite()
