"""Measures a run or its export in a process of its own, on one thread."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from speed.commands import ROOT

ALONE = 200
"""How many sentences are timed, one at a time."""

_WORKING = """
import json, sys, time
{opening}
from pathlib import Path
alone, rest = json.load(sys.stdin)
parse(alone[:5])
in_graphs, seconds = 0, []
if onnxruntime := sys.modules.get("onnxruntime"):
    def timed(*arguments, run=onnxruntime.InferenceSession.run):
        global in_graphs
        start, results = time.perf_counter(), run(*arguments)
        in_graphs += time.perf_counter() - start
        return results
    onnxruntime.InferenceSession.run = timed
for sentence in alone:
    start, _ = time.perf_counter(), parse([sentence])
    seconds.append(time.perf_counter() - start)
peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
json.dump([seconds, in_graphs / sum(seconds), peak, [answer.target for answer in parse(rest)]], sys.stdout)
"""


class Measured(NamedTuple):
    megabytes: float
    memory: float
    """The peak, in MB, of answering one sentence at a time."""
    milliseconds: float
    in_graphs: float
    """The share of that time which ONNX Runtime takes."""
    start: float
    targets: list[str]


def measured(folder: Path, package: str | None, timed: list[str], scored: list[str]) -> Measured:
    """`folder` is a run, or where pip has installed the `package`. The sentences are those to time and to answer."""
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc") / 1e6
    settings = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(folder if package else ROOT)}

    def output(*line: object, stdin: str) -> str:
        words = list(map(str, line))
        return subprocess.run(words, input=stdin, stdout=subprocess.PIPE, text=True, env=settings, check=True).stdout

    def start() -> float:
        command = (sys.executable, "-m", package) if package else (Path(sys.executable).with_name("compgen"), "predict")
        begun = time.perf_counter()
        output(*command, *[folder] * (not package), stdin=timed[0])
        return time.perf_counter() - begun

    of_run = f"import fairseq_compgen; parse = fairseq_compgen.load({str(folder)!r}).parse"
    program = _WORKING.format(opening=f"from {package} import parse" if package else of_run)
    found = output(sys.executable, "-c", program, stdin=json.dumps([timed[:: -(-len(timed) // ALONE)], scored]))
    seconds, in_graphs, memory, targets = json.loads(found)
    first = statistics.median(start() for _ in range(3))
    return Measured(size, memory, 1000 * statistics.median(seconds), in_graphs, first, targets)
