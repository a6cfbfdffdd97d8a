"""What fairseq's trainer keeps from a task: the `task_state` that it saved, and that it has dropped a step."""

from __future__ import annotations

import functools
from typing import Any
from unittest import mock

from fairseq import checkpoint_utils
from fairseq.trainer import Trainer

_stock_load, _stock_zero_grad = Trainer.load_checkpoint, Trainer.zero_grad


@functools.wraps(_stock_load)
def _load_checkpoint(trainer: Any, filename: str, reset_optimizer: bool = False, *args: Any, **kwargs: Any) -> Any:
    task = trainer.task
    if not hasattr(task, "begin_training"):
        return _stock_load(trainer, filename, reset_optimizer, *args, **kwargs)
    training = task.begin_training(trainer)
    stock_read = checkpoint_utils.load_checkpoint_to_cpu

    def read(*args: Any, **kwargs: Any) -> Any:
        state = stock_read(*args, **kwargs)
        if not reset_optimizer:
            # Before the weights, whose shapes would give a vaguer error if the data has changed.
            training.check_resumable(state.get("task_state", {}), filename)
        # Only the first worker reads the file, and `extra_state` is what all of them get back.
        state["extra_state"]["task_state"] = state.get("task_state", {})
        return state

    with mock.patch.object(checkpoint_utils, "load_checkpoint_to_cpu", read):
        extra_state = _stock_load(trainer, filename, reset_optimizer, *args, **kwargs)
    if extra_state is not None:
        training.restore(extra_state.pop("task_state"), reset_optimizer)
        training.stop_if_finished(trainer.get_num_updates())
    return extra_state


@functools.wraps(_stock_zero_grad)
def _zero_grad(trainer: Any) -> None:
    """The trainer calls this before each step, and when one has overflowed or run out of memory."""
    _stock_zero_grad(trainer)
    if hasattr(trainer.task, "zero_grad"):
        trainer.task.zero_grad()


Trainer.load_checkpoint, Trainer.zero_grad = _load_checkpoint, _zero_grad
