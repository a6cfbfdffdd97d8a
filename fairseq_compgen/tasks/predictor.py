"""A finished run's model, loaded to answer raw sentences."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils, utils
from fairseq.dataclass.configs import GenerationConfig

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.calibration import Scored

BATCH = 64
HYPOTHESES = 640
"""The most in a batch, which bounds the memory of a wide beam."""


class Predictor:
    def __init__(self, checkpoint: Path, data: Path, beam: int, unnormalized: bool, flags: Container[str] = ()) -> None:
        """Of the `flags` that the run was given, it heeds --cpu and --no-grammar."""
        try:
            self._models, _, self._task = checkpoint_utils.load_model_ensemble_and_task(
                [str(checkpoint)], arg_overrides={"data": str(data)}
            )
        except SystemExit as error:  # our tasks report bad input this way, for fairseq's commands
            raise CompgenError(str(error).removeprefix("error: ")) from None
        except Exception as error:  # torch raises many kinds for a broken file
            raise CompgenError(f"{checkpoint} or {data} is damaged ({type(error).__name__}: {error!s:.80})") from None
        self._device = torch.device("cuda" if torch.cuda.is_available() and "--cpu" not in flags else "cpu")
        for model in self._models:
            model.to(self._device).eval()
        if "--no-grammar" in flags:
            self._task.cfg.no_grammar = True
        self._beam, self._unnormalized = beam, unnormalized
        self._generators: dict[int, Any] = {}

    def generator(self, beam: int = 0) -> Any:
        """The run's own, or with a `beam` one that also keeps the hypotheses that are far behind."""
        if beam not in self._generators:
            is_wide = beam > 0
            settings = GenerationConfig(beam=beam or self._beam, unnormalized=self._unnormalized)
            generator = self._generators[beam] = self._task.build_generator(self._models, settings)
            if is_wide and (constraint := getattr(getattr(generator, "search", None), "constraint", None)):
                constraint.margin = math.inf
        return self._generators[beam]

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        return [found[0].target if found else "" for found in self.n_best(sentences)]

    @torch.inference_mode()
    def n_best(self, sentences: Sequence[str], beam: int = 0) -> list[list[Scored]]:
        """Up to `beam` for each sentence, by default the run's own, the best first. An empty sentence has none."""
        if not sentences:
            return []
        tokens, lengths = self._task.get_interactive_tokens_and_lengths(sentences, str)
        dataset = self._task.build_dataset_for_inference(tokens, lengths)
        rows = sorted((row for row, length in enumerate(lengths) if length > 1), key=lengths.__getitem__)
        lists: list[list[Scored]] = [[] for _ in sentences]
        size = min(BATCH, max(1, HYPOTHESES // (beam or self._beam)))
        for start in range(0, len(rows), size):
            batch = dataset.collater([dataset[row] for row in rows[start : start + size]])
            batch = utils.apply_to_sample(lambda tensor: tensor.to(self._device), batch)
            found = self._task.inference_step(self.generator(beam), self._models, batch)
            for row, hypotheses in zip(batch["id"].tolist(), found, strict=True):
                lists[row] = list(map(self._scored, hypotheses))
        return lists

    def _scored(self, hypothesis: dict[str, Any]) -> Scored:
        words = self._task.target_dictionary.decode(hypothesis["tokens"].tolist())
        tokens = 1 if self._unnormalized else len(hypothesis["positional_scores"])
        return Scored(" ".join(words), float(hypothesis["score"]) * tokens)
