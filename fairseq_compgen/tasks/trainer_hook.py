"""fairseq's trainer saves `task_state` but never gives it back. This hands it to tasks that ask."""

from __future__ import annotations

import functools
from typing import Any
from unittest import mock

from fairseq import checkpoint_utils
from fairseq.trainer import Trainer

_stock_load = Trainer.load_checkpoint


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


Trainer.load_checkpoint = _load_checkpoint
