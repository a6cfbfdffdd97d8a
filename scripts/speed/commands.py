"""Times whole commands, of this checkout or of an earlier commit."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]

_MEASURING = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""
"""A child's peak memory is at least its parent's, so a small process stands between us and the command."""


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
        """Runs `compgen` on one thread, and returns its wall time and its peak resident memory."""
        line = [str(word) for word in (Path(sys.executable).with_name("compgen"), *arguments)]
        settings = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(self.folder)}
        done = subprocess.run(  # --user-dir looks in the current folder first
            [sys.executable, "-c", _MEASURING, *line], capture_output=True, text=True, env=settings, cwd=self.folder
        )
        if done.returncode:
            raise SystemExit(f"{' '.join(line)} failed:\n{done.stderr[-2000:]}")
        return Cost(*map(float, done.stdout.split()))

    @property
    def unread(self) -> list[str]:
        """The flag that skips the trained checks, if this version has them."""
        return ["--no-read-back"] if (self.folder / "fairseq_compgen/read_back").is_dir() else []

    def usual_seconds(self, *arguments: object) -> float:
        """The median of five times."""
        return sorted(self.cost(*arguments).seconds for _ in range(5))[2]
