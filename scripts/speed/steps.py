"""Times updates and decoding inside fairseq's own trainer. The variants take turns, so that all meet the same noise."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils, options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer

from fairseq_compgen import plugin
from fairseq_compgen.pipeline.flags import as_words, parse_flags, train_flags
from fairseq_compgen.pipeline.recipes import recipe_for

WARM_UP = 50
"""Updates that fill the caches, and are not counted."""

DECODED = 24
"""Tokens that each row decodes, so that a model gains nothing by ending early."""

VARIANTS = {
    "none": "--augmenter none",
    "random": "--augmenter random",
    "paper": "--augmenter learned --augmenter-samples 4",
    "own": "--augmenter learned --augmenter-samples 0",
    "lstm": "--augmenter none --arch lstm --encoder-bidirectional --encoder-layers 1 --decoder-layers 1",
}


class Trial:
    """One trainer, and the CPU seconds and target tokens that it has spent."""

    def __init__(self, data: Path, benchmark: str, changes: str) -> None:
        extra = parse_flags(f"{changes} --augmenter-warmup 0 --cpu --no-save --save-dir {data}/none".split())
        flags = train_flags(recipe_for("lstm", "small", benchmark), "l2s2_augment", extra)
        del flags["--user-dir"]
        args = options.parse_args_and_arch(options.get_training_parser(), [str(data), *as_words(flags)])
        self.cfg = convert_namespace_to_omegaconf(args)
        self.task = tasks.setup_task(self.cfg.task)
        self.model = self.task.build_model(self.cfg.model)
        self._trainer = Trainer(self.cfg, self.task, self.model, self.task.build_criterion(self.cfg.criterion))
        self._epochs = checkpoint_utils.load_checkpoint(self.cfg.checkpoint, self._trainer)[1]
        self._batches = self._every_batch()
        self.spent: dict[str, float] = defaultdict(float)
        if chooser := self.task.training.chooser:
            chooser.substitute = self._timed("choosing", chooser.substitute)
            batcher = self.task.training.batcher
            batches = batcher.batches
            vars(batcher).update(  # it is frozen
                pairs=self._timed("choosing", batcher.pairs),
                batches=self._timed("choosing", lambda *arguments: list(batches(*arguments))),
            )

    def _every_batch(self) -> Iterator[Any]:
        while True:
            yield from self._epochs.next_epoch_itr()

    def _timed(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            start = time.process_time()
            result = function(*arguments)
            self.spent[name] += time.process_time() - start
            return result

        return timed

    def update(self) -> None:
        log = self._timed("training", lambda: self._trainer.train_step([next(self._batches)]))()
        self.spent["tokens"] += log["sample_size"]

    def decode(self) -> None:
        self.cfg.generation.min_len = self.cfg.generation.max_len_b = DECODED
        generator = self.task.build_generator([self.model], self.cfg.generation)
        self._timed("decoding", self.task.inference_step)(generator, [self.model.eval()], next(self._batches))


def spent_by_variant(data: Path, benchmark: str, updates: int) -> dict[str, dict[str, float]]:
    plugin.load()
    logging.disable(logging.INFO)
    torch.set_num_threads(1)
    trials = {"none": Trial(data, benchmark, VARIANTS["none"])}
    ours = trials["none"].cfg.model
    names = [f"{side}_{size}" for side in ("encoder", "decoder") for size in ("embed_dim", "hidden_size")]
    sizes = [f"--{name.replace('_', '-')} {getattr(ours, name)}" for name in names]
    same_size = f"{' '.join(sizes)} --decoder-out-embed-dim {ours.decoder_hidden_size} --dropout {ours.dropout}"
    for name, changes in VARIANTS.items():
        if name not in trials:
            trials[name] = Trial(data, benchmark, f"{changes} {same_size}" if name == "lstm" else changes)
    for update in range(WARM_UP + updates):
        for trial in trials.values():
            if update == WARM_UP:
                trial.spent.clear()
            trial.update()
    for _ in range(updates // 10 + 1):
        for name in ("none", "lstm"):
            trials[name].decode()
    return {name: trial.spent for name, trial in trials.items()}
