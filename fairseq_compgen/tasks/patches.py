"""Every function of fairseq that our tasks replace, listed in PATCHES. `plugin.load` applies them.

Each replacement gets the stock function as its first argument. The fixes that fairseq needs in order to be imported at
all are in `fairseq_compgen_compat.py`.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import portalocker
import torch
from fairseq import checkpoint_utils, utils
from fairseq.distributed import utils as distributed_utils
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import distributed_fairseq_model
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.trainer import Trainer

from fairseq_compgen.core.files import check_version
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.stored.checkpoints import VERSION

KEYS = ("l2s2_augment", "lasp")

LAUNCHED = {"MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK"}
"""The variables by which fairseq knows that torchrun has started it."""

_locks = ExitStack()
_after_reading: list[Callable[[dict[str, Any]], None]] = []


class _DamagedError(SystemExit, RuntimeError):
    """Ends a command without a traceback. A program that calls the loader can catch it as torch's RuntimeError."""


def _resume(stock: Any, trainer: Any, filename: str, reset_optimizer: bool = False, *args: Any, **kwargs: Any) -> Any:
    """Gives the task back its `task_state`, which fairseq's trainer saves but does not restore."""
    if not hasattr(trainer.task, "begin_training"):
        return stock(trainer, filename, reset_optimizer, *args, **kwargs)
    training = trainer.task.begin_training(trainer)

    def keep_task_state(state: dict[str, Any]) -> None:
        # Only the first worker reads the file, and `extra_state` is what all of them get back.
        task_state = state["extra_state"]["task_state"] = training.upgraded(state.get("task_state", {}))
        if not reset_optimizer:  # before the weights are loaded, since changed data would give a vaguer error there
            training.check_resumable(task_state, filename)

    _after_reading.append(keep_task_state)
    try:
        extra_state = stock(trainer, filename, reset_optimizer, *args, **kwargs)
    finally:
        _after_reading.pop()
    if extra_state is not None:
        training.restore(extra_state.pop("task_state"), reset_optimizer)
        training.stop_if_finished(trainer.get_num_updates())
    return extra_state


def _zero_grad(stock: Any, trainer: Any) -> None:
    """Also clears φ's gradients: before each step, and when a step has overflowed or run out of memory."""
    stock(trainer)
    if hasattr(trainer.task, "zero_grad"):
        trainer.task.zero_grad()


def _set_seed(stock: Any, trainer: Any) -> None:
    """Seeds only the CPU if that is in use. torch.manual_seed would store a traceback for each other kind of device."""
    if trainer.device.type == "cpu":
        torch.default_generator.manual_seed(trainer.cfg.common.seed + trainer.get_num_updates())
    else:
        stock(trainer)


def _read(stock: Any, path: str, *args: Any, **kwargs: Any) -> Any:
    """Reports a damaged checkpoint, or one from a later release, in one line."""
    try:
        state = stock(path, *args, **kwargs)
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:  # torch raises many kinds for a broken file
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise _DamagedError(
            f"error: {path} is damaged or is not a checkpoint ({cause:.120}). Put a whole one in its place"
        ) from None
    for key in state.get("task_state", {}).keys() & set(KEYS):
        check_version(path, state["task_state"][key]["format_version"], VERSION)
    for callback in _after_reading:
        callback(state)
    return state


def _save(stock: Any, cfg: Any, *args: Any) -> Any:
    """Reports a full or failing disk in one line, and removes the half-written file. Earlier checkpoints stay whole."""
    try:
        return stock(cfg, *args)
    except (OSError, RuntimeError) as error:
        cause = error if isinstance(error, OSError) else error.__context__  # torch wraps the OSError in its own
        if not isinstance(cause, OSError):
            raise
        for draft in Path(cfg.save_dir).glob("checkpoint*.pt.tmp"):
            draft.unlink()
        raise CompgenError(
            f"cannot save a checkpoint in {cfg.save_dir}: {cause.strerror}. Run again, it resumes from the last one"
        ) from None


def lock_save_dir(cfg: Any) -> None:
    """Keeps a second training out of `--save-dir` until this one ends."""
    _locks.close()  # in case an earlier training in this process did not go through `call_main`
    if cfg.no_save or cfg.checkpoint_suffix or not Path(cfg.save_dir).is_dir():
        return
    try:
        folder = os.open(cfg.save_dir, os.O_RDONLY)
        _locks.callback(os.close, folder)
        portalocker.lock(folder, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        raise CompgenError(f"another fairseq-train is saving in {cfg.save_dir}") from None
    except (portalocker.LockException, OSError):
        pass  # not every file system can lock a folder


def _call_main(stock: Any, cfg: Any, *args: Any, **kwargs: Any) -> Any:
    """Keeps a training on the CPU away from the GPUs, and releases the lock on `--save-dir` when it ends."""
    if cfg.common.cpu or not (torch.cuda.is_available() or cfg.common.tpu):
        _on_the_cpu(cfg.distributed_training)
    with _locks:
        return stock(cfg, *args, **kwargs)


@exit_on_error()
def _on_the_cpu(workers: Any) -> None:
    """fairseq would start a worker for each GPU and join them by NCCL. On a CPU only a launcher can start several."""
    if workers.distributed_backend == "nccl":
        workers.distributed_backend = "gloo"
    if workers.distributed_init_method or workers.distributed_port > 0 or os.environ.keys() >= LAUNCHED:
        return
    if workers.distributed_world_size not in (1, torch.cuda.device_count()):
        raise CompgenError(
            f"--distributed-world-size {workers.distributed_world_size} needs GPUs."
            " On a CPU, start fairseq-train's workers with torchrun"
        )
    workers.distributed_world_size = 1


def _data_parallel(stock: Any, module: Any, **options: Any) -> Any:
    """Lets the default --ddp-backend run on a CPU, for which torch refuses the number of a GPU."""
    on_cpu = {"device_ids": None, "output_device": None} if next(module.parameters()).is_cpu else {}
    return stock(module, **options | on_cpu)


def _amp_step(stock: Any, optimizer: Any) -> None:
    """Steps torch's own optimiser, which fairseq has unscaled in order to clip. fairseq would step its wrapper, which
    the scaler takes for another optimiser, and whose gradients it would unscale again."""
    optimizer.scaler.step(optimizer.optimizer)
    optimizer.scaler.update()


def _encode(stock: Any, hub: Any, sentence: str) -> Any:
    """Lets `from_pretrained(...).translate` read a sentence as the task does, with its unseen words."""
    if not hasattr(hub.task, "begin_training"):
        return stock(hub, sentence)
    return hub.task.get_interactive_tokens_and_lengths([sentence], lambda text: hub.apply_bpe(hub.tokenize(text)))[0][0]


def _align_dict(stock: Any, path: str | None) -> Any:
    """Fixes a bare --replace-unk, to which fairseq gives the value of a bare --remove-bpe and opens that as a file."""
    return stock("" if path == "@@ " else path)


def _replace_unk(stock: Any, hypothesis: str, source: str, alignment: Any, *args: Any) -> Any:
    """Skips --replace-unk where there is no alignment. A model that copies needs neither."""
    return hypothesis if alignment is None or not len(alignment) else stock(hypothesis, source, alignment, *args)


PATCHES: list[tuple[Any, str, Callable[..., Any]]] = [
    (Trainer, "load_checkpoint", _resume),
    (Trainer, "zero_grad", _zero_grad),
    (Trainer, "_set_seed", _set_seed),
    (checkpoint_utils, "load_checkpoint_to_cpu", exit_on_error()(_read)),
    (checkpoint_utils, "save_checkpoint", exit_on_error()(_save)),
    (distributed_utils, "call_main", _call_main),
    (distributed_fairseq_model, "DistributedDataParallel", _data_parallel),
    (AMPOptimizer, "step", _amp_step),
    (GeneratorHubInterface, "encode", _encode),
    (utils, "load_align_dict", _align_dict),
    (utils, "replace_unk", _replace_unk),
]


@functools.cache
def apply() -> None:
    for owner, name, replacement in PATCHES:
        setattr(owner, name, _around(getattr(owner, name), replacement))


def _around(stock: Callable[..., Any], replacement: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `stock` in a real function. A partial could be no method, nor keep the attributes that fairseq sets."""
    return functools.wraps(stock)(lambda *args, **kwargs: replacement(stock, *args, **kwargs))
