"""One message, where fairseq gives a traceback or nothing, for a checkpoint that cannot be read or written."""

from __future__ import annotations

import functools
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import portalocker
from fairseq import checkpoint_utils
from fairseq.distributed import utils as distributed_utils

from fairseq_compgen.data.files import check_version
from fairseq_compgen.errors import CompgenError, exit_on_error

VERSION = 1
"""Of our part of `task_state`."""

KEYS = ("l2s2_augment", "lasp")

_stock_read, _stock_save = checkpoint_utils.load_checkpoint_to_cpu, checkpoint_utils.save_checkpoint
_stock_call_main = distributed_utils.call_main

_claims = ExitStack()


class _DamagedError(SystemExit, RuntimeError):
    """Ends a command with its message alone. A program that calls fairseq's loader catches it as it would torch's."""


@functools.wraps(_stock_read)
@exit_on_error()
def _read(path: str, *args: Any, **kwargs: Any) -> Any:
    try:
        state = _stock_read(path, *args, **kwargs)
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:  # torch raises many kinds for a broken file
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise _DamagedError(
            f"error: {path} is damaged or is not a checkpoint ({cause:.120}). Put a whole one in its place"
        ) from None
    for key in state.get("task_state", {}).keys() & set(KEYS):
        check_version(path, state["task_state"][key]["format_version"], VERSION)
    return state


@exit_on_error()
def _save(cfg: Any, *args: Any) -> Any:
    """fairseq writes each file under another name first, so the earlier ones stay whole."""
    try:
        return _stock_save(cfg, *args)
    except (OSError, RuntimeError) as error:
        cause = error if isinstance(error, OSError) else error.__context__  # torch hides the disk's behind its own
        if not isinstance(cause, OSError):
            raise
        for draft in Path(cfg.save_dir).glob("checkpoint*.pt.tmp"):
            draft.unlink()
        raise CompgenError(
            f"cannot save a checkpoint in {cfg.save_dir}: {cause.strerror}. Run again, it resumes from the last one"
        ) from None


def claim(cfg: Any) -> None:
    """Keeps a second training out of `--save-dir` until this one ends."""
    _claims.close()  # of a training that a program started without `call_main`
    if cfg.no_save or cfg.checkpoint_suffix or not Path(cfg.save_dir).is_dir():
        return
    try:
        folder = os.open(cfg.save_dir, os.O_RDONLY)
        _claims.callback(os.close, folder)
        portalocker.lock(folder, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        raise CompgenError(f"another fairseq-train is saving in {cfg.save_dir}") from None
    except (portalocker.LockException, OSError):
        pass  # not every file system can lock a folder


@functools.wraps(_stock_call_main)
def _call_main(*args: Any, **kwargs: Any) -> Any:
    with _claims:
        return _stock_call_main(*args, **kwargs)


distributed_utils.call_main = _call_main
# fairseq keeps the best score as an attribute of whichever function has this name.
checkpoint_utils.load_checkpoint_to_cpu, checkpoint_utils.save_checkpoint = _read, _save
