"""Times whole commands, of this checkout or of an earlier commit."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Code(NamedTuple):
    """A version of the package, which runs in this environment."""

    folder: Path = ROOT

    @classmethod
    def of_commit(cls, commit: str, folder: Path) -> Code:
        archive = subprocess.run(["git", "-C", ROOT, "archive", commit], stdout=subprocess.PIPE)
        if archive.returncode:
            raise SystemExit(f"error: --baseline {commit} is not a commit of this repository")
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        return cls(folder)

    def cost(self, *arguments: object) -> Cost:
        """Of `compgen` on one thread: wall time, and the peak resident memory."""
        line = [str(word) for word in (Path(sys.executable).with_name("compgen"), *arguments)]
        settings = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(self.folder)}
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            process = subprocess.Popen(line, stdout=output, stderr=output, env=settings)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                output.seek(0)
                raise SystemExit(f"{' '.join(line)} failed:\n{output.read()[-2000:]}")
        return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)

    def usual_seconds(self, *arguments: object) -> float:
        """The median of five times."""
        return sorted(self.cost(*arguments).seconds for _ in range(5))[2]
