"""Runs an installed command in a fork of a process that has imported fairseq, which saves seconds at every call."""

import logging
import multiprocessing
import multiprocessing.forkserver
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from fairseq_compgen.pipeline import fairseq_command

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["warm"])


@cache
def start():
    """With what compgen run sets for fairseq, which a fork cannot. It preloads before it takes our sys.path."""
    variables = fairseq_command.KERNEL_CACHES | fairseq_command.KEEPS_MEMORY
    with mock.patch.dict(os.environ, variables, PYTHONPATH=os.pathsep.join(map(str, Path(__file__).parents[:2]))):
        multiprocessing.forkserver.ensure_running()


def run(line, cwd, stdin, timeout, environment=()):
    start()
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for path, text in zip(streams, (stdin or "", "", ""), strict=True):
            path.write_text(text)
        process = CONTEXT.Process(target=_become, args=(line, cwd, streams, environment))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(line, timeout)
        return subprocess.CompletedProcess(line, process.exitcode, *(path.read_text() for path in streams[1:]))


def _become(line, cwd, streams, environment):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), number)
    os.chdir(cwd)
    os.environ.update(environment)
    multiprocessing.set_start_method("fork", force=True)  # for data loaders, as in a process of their own
    sys.stdin, sys.argv = os.fdopen(0), line
    logging.root.handlers.clear()
    if line[1:2] == ["run"]:
        fork_for_fairseq()
    runpy.run_path(line[0], run_name="__main__")


def fork_for_fairseq():
    fairseq_command.subprocess = SimpleNamespace(Popen=_fork, PIPE=None, STDOUT=None)


@contextmanager
def _fork(line, **_):
    """The same for the commands that compgen run starts, as `python -u -c CODE ARGUMENTS`."""
    read, write = os.pipe()

    def become():
        os.dup2(write, 1)
        os.dup2(write, 2)
        sys.stdout.reconfigure(line_buffering=True)
        sys.argv = ["-c", *line[4:]]
        logging.root.handlers.clear()
        exec(line[3], {})

    child = multiprocessing.get_context("fork").Process(target=become)
    child.start()
    os.close(write)
    with os.fdopen(read) as output:
        process = SimpleNamespace(stdout=output, terminate=child.terminate)
        yield process
    child.join()
    process.returncode = child.exitcode
