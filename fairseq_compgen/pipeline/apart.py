"""Does a step in a process of its own, so that the memory of its models is free again when training starts."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from fairseq_compgen.errors import CompgenError

Result = TypeVar("Result")


def apart(step: Callable[[], Result]) -> Result:
    """Returns what `step` returns, and raises what it raises. Its other effects must be on files.

    It runs in this process if torch is loaded already: a fork would save little, and torch's threads may hang in it.
    """
    if "torch" in sys.modules or sys.platform != "linux" or multiprocessing.current_process().daemon:
        return step()
    reading, writing = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_do, args=(step, writing))
    child.start()
    writing.close()
    try:
        outcome: Result | BaseException = reading.recv()
    except EOFError:
        child.join()
        raise CompgenError(f"preparing the data ended with status {child.exitcode}; is there enough memory?") from None
    except BaseException:
        child.terminate()
        raise
    finally:
        child.join()
        reading.close()
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _do(step: Callable[[], object], pipe: Connection) -> None:
    """Only the first process heeds Ctrl-C. It passes that on as SIGTERM, at which this one removes its drafts."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        pipe.send(step())
    except (CompgenError, OSError, SystemExit, KeyboardInterrupt) as error:
        pipe.send(error)
    except Exception:  # a bug, whose traceback would not survive the pipe
        pipe.send(RuntimeError(traceback.format_exc()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
