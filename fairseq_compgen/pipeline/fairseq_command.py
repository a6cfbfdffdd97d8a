"""Runs one of fairseq's own commands, with its output in a log file and its progress on the terminal."""

from __future__ import annotations

import logging
import os
import shlex
import subprocess
import sys
from pathlib import Path

from tqdm import tqdm

from fairseq_compgen.core.files import writing
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.training_log import read_point

logger = logging.getLogger(__name__)

KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}
"""Limits torch's cache of LSTM kernels on a CPU. Its 1,024 batch shapes can take most of a gigabyte."""

KEEPS_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "268435456", "MALLOC_MMAP_THRESHOLD_": "32000000"}
"""Stops glibc from returning each step's gradients to the system, which would zero them again for the next."""

ENDS_WITH_READER = "import signal; hasattr(signal, 'SIGPIPE') and signal.signal(signal.SIGPIPE, signal.SIG_DFL)"
"""Ends fairseq at its next line of output if we are killed outright. Windows has no such signal."""

PROGRAM = "gc.disable(); from fairseq_cli.{} import cli_main; gc.freeze(); gc.enable(); cli_main()"
"""Freezes the objects that the imports make, which the garbage collector would otherwise search again and again."""


def run_fairseq(
    command: str,
    arguments: list[str],
    log: Path,
    threads: int | None,
    updates: int | None = None,
    shows_dev: bool = True,
) -> None:
    """`threads` applies unless OMP_NUM_THREADS is set. `updates` is where a progress bar ends."""
    logger.info("$ %s", shlex.join([f"fairseq-{command}", *arguments]))
    environment = (
        KERNEL_CACHES
        | KEEPS_MEMORY
        | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
        | os.environ
        | {"PYTHONUTF8": "1"}
    )
    program = f"import fairseq_compgen, gc; {ENDS_WITH_READER}; {PROGRAM.format(command)}"
    last_line = ""
    with (
        writing(log),
        log.open("a", encoding="utf-8", buffering=1) as file,
        tqdm(total=updates, unit=" updates", disable=_is_hidden() if updates else True, leave=False) as progress,
        subprocess.Popen(
            [sys.executable, "-u", "-c", program, *arguments],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                file.write(line)
                last_line = line.strip() or last_line
                _show(line, progress, shows_dev)
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        cause = f"signal {-process.returncode}" if process.returncode < 0 else last_line.split("error: ", 1)[-1]
        raise CompgenError(f"fairseq-{command} failed: {cause}\nIts output is in {log}")


def _is_hidden() -> bool | None:
    """tqdm's `disable`: the bar is shown on a terminal, and also in a notebook."""
    return False if "ipykernel" in sys.modules else None


def _show(line: str, progress: tqdm, shows_dev: bool) -> None:
    if "| WARNING | fairseq_compgen" in line:
        tqdm.write(f"warning: {line.split(' | ', 3)[-1].strip().removeprefix('warning: ')}", file=sys.stderr)
    elif point := read_point(line):
        progress.update(point.update - progress.n)
        if point.measure == "accuracy" and shows_dev:
            tqdm.write(f"update {point.update}: dev accuracy {point.value:g}", file=sys.stderr)
