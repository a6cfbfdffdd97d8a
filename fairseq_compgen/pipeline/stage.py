"""One model of a run, from its data to its finished checkpoint. Each step does nothing if it has been done."""

from __future__ import annotations

import gc
import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fairseq_compgen.core.files import new_folder
from fairseq_compgen.errors import NothingToSubstituteError
from fairseq_compgen.evaluation.calibration import Calibration
from fairseq_compgen.evaluation.result import AUGMENTED, CHECKPOINT, RESULT
from fairseq_compgen.pipeline.apart import Result, apart
from fairseq_compgen.pipeline.augment import Drawn, draw, written_out
from fairseq_compgen.pipeline.checkpoints import updates_in
from fairseq_compgen.pipeline.evaluate import Trained
from fairseq_compgen.pipeline.fairseq_command import KERNEL_CACHES
from fairseq_compgen.pipeline.flags import goes_further, parse_flags
from fairseq_compgen.pipeline.loading import torch_threads
from fairseq_compgen.pipeline.prepare import write_prepared
from fairseq_compgen.pipeline.run_folder import LAST, RunFolder
from fairseq_compgen.pipeline.settings import METHODS, Run
from fairseq_compgen.pipeline.signature import fixed_settings, signature
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.pipeline.survey import DRAWN
from fairseq_compgen.pipeline.train import choose_recipe, threads_for, train
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.stored.rows import write_pairs

logger = logging.getLogger(__name__)


class Stage:
    def __init__(self, run: Run, source: Source, is_final: bool = False) -> None:
        """Checks that `run.out` can take it, and writes nothing. A final model trains on its dev rows too."""
        self.run, self.source, self.out, self._is_final = run, source, run.out, is_final
        self.folder = RunFolder.open(run.out, fixed_settings(run, source))
        self._flags = parse_flags(run.fairseq_flags)

    @property
    def is_trained(self) -> bool:
        """Whether training has ended, and today's flags would take it no further."""
        before, recipe = self.folder.finished_with, self.folder.recipe
        limit = recipe.max_update if recipe else None
        return before is not None and not goes_further(self._flags, parse_flags(before), limit)

    @property
    def is_scored(self) -> bool:
        return self.is_trained and (self.out / RESULT).exists()

    @property
    def has_weights(self) -> bool:
        return (self.out / CHECKPOINT).exists()

    @property
    def recipe(self) -> Recipe:
        return self.folder.recipe or choose_recipe(self.run, self.source, self._is_final)

    def prepare(self, like: Path | None = None) -> None:
        """Writes the data and the offline pairs. `like` is a prepared folder of the same source, which is copied."""
        if not (self.out / "data").exists() or (
            METHODS[self.run.method].offline and not (self.out / AUGMENTED).exists()
        ):
            apart(lambda: self._prepare(like))

    def _prepare(self, like: Path | None) -> None:
        source, out = replace(self.source), self.out  # a source caches its analysis, which is large
        drawn, offline = _augment(self.run, source), METHODS[self.run.method].offline
        generated = written_out(source, offline, drawn.pairs) if drawn and offline else None
        with self.folder.claimed():
            if drawn:
                drawn.tally.save(out)
            if generated:
                logger.info("made %d new pairs", write_pairs(out / AUGMENTED, generated))
            if like and not (out / "data").exists():
                with new_folder(out / "data") as draft:
                    shutil.copytree(like, draft, dirs_exist_ok=True)
            if not (out / "data").exists():
                write_prepared(source, out / "data")

    def train(self, after: Stage | None = None) -> None:
        """Trains on, or anew if the weights are gone. It stops where dev rows chose the checkpoint of `after`."""
        with self.folder.claimed():
            if not (self.is_trained and self.has_weights):
                self.folder.recipe = recipe = self.recipe
                stop = after._chosen_update() if after and after.run.method == self.run.method else None
                with self.folder.training(list(self.run.fairseq_flags)):
                    train(self.run, self.source, recipe, stop, self._is_final)

    def _chosen_update(self) -> int | None:
        if self.recipe.keeps_the_last and "--best-checkpoint-metric" not in self._flags:
            return None
        return apart(lambda: updates_in(self.out / CHECKPOINT))

    def calibration(self, with_test: bool = False) -> Calibration:
        """Fits on the dev rows. The test rows may join them once they have been scored."""
        splits = self.source.splits
        held_out = sorted({*splits.dev, *(splits.test if with_test else ())} - set(splits.train))
        return self._using(lambda model: model.calibration(held_out))

    def score(self, calibration: Calibration) -> None:
        updates = updates_in(self.out / LAST) or updates_in(self.out / CHECKPOINT)
        signed = signature(self.run, self.source) | {"updates": updates}
        self._using(lambda model: model.score(self.source, calibration, signed, self.out))

    def finish(self, calibration: Calibration) -> None:
        self._using(lambda model: model.finish(calibration))

    def _using(self, step: Callable[[Trained], Result]) -> Result:
        """Loads the model for one step, and frees it before another is loaded."""
        for name, value in KERNEL_CACHES.items():
            os.environ.setdefault(name, value)
        with torch_threads(threads_for(self.run)):
            result = step(Trained(self.out, self.recipe.decoding, self._flags))
        gc.collect()  # a model and its task refer to each other
        return result


def _augment(settings: Run, source: Source) -> Drawn | None:
    """The offline pairs, unless the run has them or needs none. Raises if the method can substitute nothing.

    An online method alone exchanges the same spans as SpanSub, so for a user's data a few pairs are drawn on trial.
    """
    offline, augmenter = METHODS[settings.method]
    try:
        if offline and not (settings.out / AUGMENTED).exists():
            return draw(source, offline, settings.draws)
        if augmenter != "none" and not (offline or (settings.out / "data").exists()):
            source.analysis.bank.require_substitutions()
            if not source.benchmark:
                return draw(source, "spansub", replace(settings.draws, count=DRAWN))
    except NothingToSubstituteError as error:
        raise NothingToSubstituteError(f"{settings.data.name}: {error}. --method none trains without it") from None
    return None
