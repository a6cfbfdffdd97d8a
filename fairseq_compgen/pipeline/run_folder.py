"""A run's folder and its run.json: the settings and recipe that it was started with, and how far it got."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import portalocker

from fairseq_compgen.core.files import damaged, is_free, read_bytes, write_bytes
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.confidence import CONFIDENCE
from fairseq_compgen.evaluation.result import CHECKPOINT, PREDICTIONS, REFIT, RESULT
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.stored.versions import RUN_FORMAT

logger = logging.getLogger(__name__)

RECORD = "run.json"
LAST = "checkpoints/checkpoint_last.pt"

TRAINING, SOURCE, ALL = "training", "source", "all"


@dataclass(frozen=True)
class RunPlan:
    """Which models a run trains. `plan.py` has the cases."""

    rows: str
    """Those of the model that `predict` uses: the TRAINING split, every row of SOURCE, or ALL with dev and test."""
    scores_the_final: bool = False
    """Whether the scored model trains on its dev rows too, so that another model must calibrate it."""
    is_small: bool = True
    """Whether the finished run keeps only the weights that `predict` uses."""

    def __post_init__(self) -> None:
        if self.rows not in (TRAINING, SOURCE, ALL):
            raise ValueError(self.rows)


@dataclass
class RunFolder:
    path: Path
    settings: dict[str, Any]
    """What must stay the same from one start to the next. A stored value of None is unknown."""
    finished_with: list[str] | None = None
    """The extra flags with which training last came to its end."""
    recipe: Recipe | None = None
    """The recipe that its checkpoints are trained by."""
    plan: RunPlan | None = None
    source: dict[str, Any] | None = None
    """The `path` and `layout` of SOURCE at the last start, if it is a user's file. Only a run's top folder has it."""
    _is_claimed: bool = False

    @classmethod
    def open(cls, path: Path, settings: dict[str, str]) -> RunFolder:
        """Checks that the folder can take this run, and writes nothing."""
        if is_free(path):
            return cls(path, settings)
        if not (path / RECORD).is_file():
            raise CompgenError(f"{path} exists and is not a run's folder; choose another --out")
        record = read_record(path)
        before = record.settings
        if before.get("the train data") != settings.get("the train data"):  # and so has what was learned from it
            raise CompgenError(
                f"cannot resume {path}, since it was begun on other training pairs; choose another --out"
            )
        # Until there is a checkpoint nothing depends on fairseq's flags, so one that was mistyped can be put right.
        is_replaced = record.plan and record.plan.is_small and (path / REFIT / CHECKPOINT).exists()
        trained = is_replaced or any((path / "checkpoints").glob("*.pt"))
        changed = [
            f"{name} (was {before.get(name, 'not set')}, is {settings.get(name, 'not set')})"
            for name in {**before, **settings}
            if before.get(name, "") not in (None, settings.get(name, ""))
            and (trained or not name.startswith("fairseq-train"))
        ]
        if changed:
            raise CompgenError(
                f"cannot resume {path}, since these have changed: {'; '.join(changed)}."
                " Put them back, or choose another --out"
            )
        return cls(path, settings, record.finished_with, record.recipe) if trained else cls(path, settings)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps a second run out of the folder."""
        if self._is_claimed:
            yield
            return
        if is_free(self.path):
            self.save()
        with (self.path / ".lock").open("w") as lock:
            try:
                portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
            except portalocker.LockException:
                raise CompgenError(f"another fairseq-compgen run is working in {self.path}") from None
            now = self.open(self.path, self.settings)  # another run may have come and gone
            self.finished_with, self.recipe = now.finished_with, now.recipe
            self.save()
            self._is_claimed = True
            try:
                yield
            finally:
                self._is_claimed = False

    @contextmanager
    def training(self, flags: list[str]) -> Iterator[None]:
        """Surrounds training. Earlier results stay until a checkpoint has changed, so a mistyped flag loses none."""
        is_copied = (self.path / CHECKPOINT).exists() and not (self.path / LAST).exists()
        if is_copied:
            if self.finished_with is None:
                logger.warning("warning: %s is missing, so training resumes from the best checkpoint", self.path / LAST)
            write_bytes(self.path / LAST, read_bytes(self.path / CHECKPOINT, limited=False))
        before, finished_with, self.finished_with = self._checkpoints(), self.finished_with, None
        self.save()
        try:
            yield
        except BaseException:
            if self._checkpoints() != before:
                self._drop_results()
            elif finished_with is not None:
                self.finished_with = finished_with
                self.save()
                if is_copied:
                    (self.path / LAST).unlink()
            raise
        self._drop_results()
        self.finished_with = flags
        self.save()

    def _drop_results(self) -> None:
        for stale in (RESULT, PREDICTIONS, CONFIDENCE):
            (self.path / stale).unlink(missing_ok=True)

    def _checkpoints(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in (self.path / "checkpoints").glob("*.pt")}

    def save(self) -> None:
        record: dict[str, Any] = {"settings": self.settings, "finished_with": self.finished_with}
        record |= {"plan": self.plan and asdict(self.plan), "source": self.source}
        RUN_FORMAT.write(self.path / RECORD, record | {"recipe": self.recipe and self.recipe.to_json()})


def read_record(path: Path) -> RunFolder:
    """The run in this folder as it was last saved. It has no settings if there is none."""
    if not (path / RECORD).is_file():
        return RunFolder(path, {})
    record = RUN_FORMAT.read(path / RECORD)
    with damaged(path / RECORD):
        recipe = record["recipe"] and Recipe.from_json(record["recipe"])
        plan = record["plan"] and RunPlan(**record["plan"])
        return RunFolder(path, dict(record["settings"]), record["finished_with"], recipe, plan, record["source"])
