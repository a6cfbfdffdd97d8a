"""The backend of a run: its checkpoint, loaded with fairseq."""

from __future__ import annotations

import math
import threading
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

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

HYPOTHESES = 640
"""The most hypotheses in a batch, which bounds the memory of a wide beam."""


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

    def parser(self, doubt: Doubt | None = None) -> Parser:
        return Parser(self, self.task._decoded_form, doubt, self.task.types)

    # The next three go once pipeline/train.py and the tests call `parser`.

    def decode(self, sentences: Sequence[str]) -> list[Any]:
        parser = self.parser()
        return [
            SimpleNamespace(target=one.target, n_best=one.candidates, spans=one.target and one.candidates[0][2].spans)
            for one in parser.search(sentences, parser.form)
        ]

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        return [one.target for one in self.decode(sentences)]

    def n_best(self, sentences: Sequence[str]) -> list[Any]:
        return [one.n_best for one in self.decode(sentences)]

    def generator(self, beam: int = 0) -> Any:
        """The run's own generator, or with a `beam` one that also keeps the hypotheses that are far behind."""
        if beam not in self._generators:
            settings = GenerationConfig(beam=beam or self.decoding.beam, unnormalized=self.decoding.unnormalized)
            generator = self._generators[beam] = self.task.build_generator([self.model], settings)
            if beam and (constraint := getattr(getattr(generator, "search", None), "constraint", None)):
                constraint.margin = math.inf
        return self._generators[beam]

    def search(self, sources: Sequence[Words], beam: int = 0) -> list[Found]:
        rows = sorted(range(len(sources)), key=lambda row: len(sources[row]))
        size = min(self.decoding.batch_size, max(1, HYPOTHESES // (beam or self.decoding.beam)))
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        found: dict[int, Found] = {}
        for batch in progress(batches, "decoding", "batches") if batches[1:] else batches:
            with self._lock, torch.inference_mode():
                found.update(zip(batch, self._search([sources[row] for row in batch], beam), strict=True))
        return [found[row] for row in range(len(sources))]

    def _search(self, sources: Sequence[Words], beam: int) -> list[Found]:
        task = self.task
        tokens = [task.src_dict.encode(task.subwords.source.split(source)) for source in sources]
        dataset = task.build_dataset_for_inference(tokens, list(map(len, tokens)))
        batch = dataset.collater([dataset[row] for row in range(len(tokens))])
        batch = utils.apply_to_sample(lambda tensor: tensor.to(self._device), batch)
        with self._vectors() as vectors:
            lists = task.inference_step(self.generator(beam), [self.model], batch)
        found = {
            row: Found(list(map(self._hypothesis, lists[at])), vectors[at] if vectors else None)
            for at, row in enumerate(batch["id"].tolist())
        }
        return [found[row] for row in range(len(sources))]

    @contextmanager
    def _vectors(self) -> Iterator[list[np.ndarray]]:
        """Collects the sentence vectors that the pre-trained encoder computes meanwhile, if the model has one."""
        vectors: list[np.ndarray] = []

        def keep(_: Any, inputs: Any, words: torch.Tensor) -> None:
            vectors.extend(
                words[row, len(sentence)].float().cpu().numpy().copy() for row, sentence in enumerate(inputs[0])
            )

        reader = getattr(getattr(self.model, "encoder", None), "reader", None)
        hook = reader and reader.register_forward_hook(keep)
        try:
            yield vectors
        finally:
            if hook:
                hook.remove()

    def _hypothesis(self, found: dict[str, Any]) -> Hypothesis:
        length = 1 if self.decoding.unnormalized else len(found["positional_scores"])
        words = self.task.target_dictionary.decode(found["tokens"].tolist())
        spans = _shown(found["reading"]) if "reading" in found else ()
        return Hypothesis(words, float(found["score"]) * length, length, spans)
