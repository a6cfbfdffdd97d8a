"""Times whole commands."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.data.files import write_lines
from fairseq_compgen.notations.forms import encode_all


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(program: str, *arguments: object) -> Cost:
    """Wall time, and the peak resident memory."""
    line = [str(word) for word in (Path(sys.executable).with_name(program), *arguments)]
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(line, stdout=output, stderr=output, env=os.environ | {"OMP_NUM_THREADS": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            raise SystemExit(f"{' '.join(line)} failed:\n{output.read()[-2000:]}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def costs_by_size(root: Path | None, folder: Path) -> dict[str, list[Cost]]:
    """Of each stage, on a tenth of COGS and on all of it. They are files of pairs, so their spans are induced."""
    cogs = BENCHMARKS["cogs"]
    train = cogs.read(root).train
    pairs = encode_all(cogs.tree_form.learn(train), train)
    costs: dict[str, list[Cost]] = {"prepare": [], "augment": [], "the task's start-up": []}
    for rows in (pairs[::10], pairs):
        file, data = folder / f"{len(rows)}.tsv", folder / str(len(rows))
        write_lines(file, rows)
        task = "--user-dir fairseq_compgen --task l2s2_augment --arch lstm_copy --optimizer adam --batch-size 32"
        one_update = "--max-update 1 --no-save --disable-validation --cpu --num-workers 0"
        lines: list[tuple[Any, ...]] = [
            ("compgen", "prepare", file, "--out", data),
            ("compgen", "augment", data, "-n", len(rows), "--out", folder / "new.tsv"),
            ("fairseq-train", data, *task.split(), *one_update.split(), "--save-dir", folder / "none"),
        ]
        for found, line in zip(costs.values(), lines, strict=True):
            found.append(cost_of(*line))
    return costs
