"""The folder of a run: whose it is, what it was started with, and how far it got."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import portalocker

from fairseq_compgen.corpus.files import damaged, is_free, read_versioned, write_versioned
from fairseq_compgen.errors import CompgenError

VERSION = 1
RECORD = "run.json"


@dataclass
class RunFolder:
    path: Path
    settings: dict[str, str]
    """What must stay the same from one start to the next."""
    finished_with: list[str] | None = None
    """The extra flags with which training last came to its end."""

    @classmethod
    def open(cls, path: Path, settings: dict[str, str]) -> RunFolder:
        """Checks that the folder can take this run, and writes nothing."""
        if is_free(path):
            return cls(path, settings)
        if not (path / RECORD).is_file():
            raise CompgenError(f"{path} exists and is not a run of compgen; choose another --out")
        record = read_versioned(path / RECORD, VERSION)
        with damaged(path / RECORD):
            before, finished_with = dict(record["settings"]), record["finished_with"]
        # Until there is a checkpoint nothing depends on fairseq's flags, so one that was mistyped can be put right.
        trained = any((path / "checkpoints").glob("*.pt"))
        changed = [
            f"{name} (was {before.get(name, 'not set')}, is {settings.get(name, 'not set')})"
            for name in {**before, **settings}
            if before.get(name) != settings.get(name) and (trained or not name.startswith("fairseq-train"))
        ]
        if changed:
            raise CompgenError(
                f"cannot resume {path}, since these have changed: {'; '.join(changed)}."
                " Put them back, or choose another --out"
            )
        return cls(path, settings, finished_with if trained else None)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps a second run out of the folder."""
        if is_free(self.path):
            self.save()
        with (self.path / ".lock").open("w") as lock:
            try:
                portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
            except portalocker.LockException:
                raise CompgenError(f"another compgen run is working in {self.path}") from None
            self.finished_with = self.open(self.path, self.settings).finished_with  # another may have come and gone
            self.save()
            yield

    def save(self) -> None:
        write_versioned(self.path / RECORD, VERSION, {"settings": self.settings, "finished_with": self.finished_with})
