"""The backend of a run: its checkpoint, loaded with fairseq."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from fairseq import checkpoint_utils, utils
from fairseq.dataclass.configs import GenerationConfig

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.progress import progress
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.recipe import Decoding
from fairseq_compgen.runtime.backend import Found, Hypothesis
from fairseq_compgen.runtime.doubt import Doubt
from fairseq_compgen.runtime.parser import Parser
from fairseq_compgen.tasks.lasp import _shown
from fairseq_compgen.tasks.precision import Autocast
from fairseq_compgen.tasks.vectors import sentence_vectors

HYPOTHESES = 640
"""The most hypotheses in a batch, which bounds the memory of a wide beam."""

FEW_BATCHES = 4
"""Up to this many get no progress bar. `predict` hands over no more at a time, and has a bar of its own."""

Result = TypeVar("Result")


class Predictor:
    def __init__(self, checkpoint: Path, data: Path, decoding: Decoding, flags: Container[str] = ()) -> None:
        """Of the run's `flags` it heeds --cpu and --no-grammar. The checkpoint holds the task's other flags."""
        try:
            (self.model,), _, self.task = checkpoint_utils.load_model_ensemble_and_task(
                [str(checkpoint)], arg_overrides={"data": str(data)}
            )
        except SystemExit as error:  # our tasks report bad input this way, for fairseq's commands
            raise CompgenError(str(error).removeprefix("error: ")) from None
        except Exception as error:  # torch raises many kinds for a broken file
            raise CompgenError(f"{checkpoint} or {data} is damaged ({type(error).__name__}: {error!s:.80})") from None
        self._device = torch.device("cuda" if torch.cuda.is_available() and "--cpu" not in flags else "cpu")
        self.model.to(self._device).eval()
        if "--no-grammar" in flags:
            self.task.cfg.no_grammar = True
        self.task.keep_model_form()
        self.decoding = decoding
        self._generators: dict[int, Any] = {}
        self._lock = threading.Lock()  # the search, the grammar and the dictionaries all keep state

    @property
    def reader(self) -> Any:
        """The model's pre-trained encoder, or None."""
        return getattr(getattr(self.model, "encoder", None), "reader", None)

    def parser(self, doubt: Doubt | None = None) -> Parser:
        return Parser(self, self.task._decoded_form, doubt, self.task.types)

    def generator(self, beam: int = 0) -> Any:
        """The run's own generator, or with a `beam` one that also keeps the hypotheses that are far behind."""
        if beam not in self._generators:
            settings = GenerationConfig(beam=beam or self.decoding.beam, unnormalized=self.decoding.unnormalized)
            generator = self._generators[beam] = self.task.build_generator([self.model], settings)
            if beam and (constraint := getattr(getattr(generator, "search", None), "constraint", None)):
                constraint.margin = math.inf
        return self._generators[beam]

    def search(self, sources: Sequence[Words], beam: int = 0) -> list[Found]:
        size = min(self.decoding.batch_size, max(1, HYPOTHESES // (beam or self.decoding.beam)))
        return self._in_batches(lambda batch: self._search(batch, beam), sources, size, "decoding")

    def vectors(self, sources: Sequence[Words]) -> np.ndarray | None:
        """The vectors that `search` would give, without a search."""

        def read(batch: Sequence[Words]) -> list[np.ndarray]:
            with sentence_vectors(self.reader) as vectors:
                Autocast(str(self.task.cfg.autocast), self.model)(self.reader)(batch)
            return vectors

        return np.stack(self._in_batches(read, sources, self.decoding.batch_size, "reading")) if self.reader else None

    def _in_batches(
        self, run: Callable[[list[Words]], list[Result]], sources: Sequence[Words], size: int, stage: str
    ) -> list[Result]:
        """Runs batches of sentences of like length, one at a time whatever the number of threads."""
        rows = sorted(range(len(sources)), key=lambda row: len(sources[row]))
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        results: dict[int, Result] = {}
        for batch in progress(batches, stage, "batches") if len(batches) > FEW_BATCHES else batches:
            with self._lock, torch.inference_mode():
                try:
                    results.update(zip(batch, run([sources[row] for row in batch]), strict=True))
                finally:
                    self.task.src_dict.forget_unseen()
                    self.task.tgt_dict.forget_unseen()
        return [results[row] for row in range(len(sources))]

    def _search(self, sources: Sequence[Words], beam: int) -> list[Found]:
        task, generator = self.task, self.generator(beam)
        tokens = [task.src_dict.encode(task.subwords.source.split(source)) for source in sources]
        dataset = task.build_dataset_for_inference(tokens, list(map(len, tokens)))
        batch = dataset.collater([dataset[row] for row in range(len(tokens))])
        batch = utils.apply_to_sample(lambda tensor: tensor.to(self._device), batch)
        with sentence_vectors(self.reader) as vectors:
            lists = task.inference_step(generator, [self.model], batch)
        found, widest = {}, max(map(len, tokens))
        for at, row in enumerate(batch["id"].tolist()):
            # fairseq takes its length limit from the batch's longest sentence, so what passed its own is redone.
            limit = getattr(generator, "max_len_a", 0) * len(tokens[row]) + getattr(generator, "max_len_b", math.inf)
            if len(tokens[row]) < widest and any(len(one["positional_scores"]) > limit for one in lists[at]):
                (found[row],) = self._search([sources[row]], beam)
            else:
                found[row] = Found(list(map(self._hypothesis, lists[at])), vectors[at] if vectors else None)
        return [found[row] for row in range(len(sources))]

    def _hypothesis(self, found: dict[str, Any]) -> Hypothesis:
        length = 1 if self.decoding.unnormalized else len(found["positional_scores"])
        words = self.task.target_dictionary.decode(found["tokens"].tolist())
        spans = _shown(found["reading"]) if "reading" in found else ()
        return Hypothesis(words, float(found["score"]) * length, length, spans)
