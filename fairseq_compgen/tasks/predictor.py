"""A finished run's model, loaded to answer raw sentences."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq import checkpoint_utils, utils
from fairseq.dataclass.configs import GenerationConfig

from fairseq_compgen.errors import CompgenError

BATCH = 64


class Scored(NamedTuple):
    target: str
    score: float
    """The log probability in nats, less the form's penalty. It is per token, unless decoding is `unnormalized`."""


class Predictor:
    def __init__(self, checkpoint: Path, data: Path, beam: int, unnormalized: bool) -> None:
        try:
            self._models, _, self._task = checkpoint_utils.load_model_ensemble_and_task(
                [str(checkpoint)], arg_overrides={"data": str(data)}
            )
        except SystemExit as error:  # our tasks report bad input this way, for fairseq's commands
            raise CompgenError(str(error).removeprefix("error: ")) from None
        except Exception as error:  # torch raises many kinds for a broken file
            raise CompgenError(f"{checkpoint} or {data} is damaged ({type(error).__name__}: {error!s:.80})") from None
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        for model in self._models:
            model.to(self._device).eval()
        settings = GenerationConfig(beam=beam, unnormalized=unnormalized)
        self._generator = self._task.build_generator(self._models, settings)

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        return [found[0].target if found else "" for found in self.n_best(sentences)]

    def n_best(self, sentences: Sequence[str]) -> list[list[Scored]]:
        """Up to `beam` predictions for each sentence, the best first. An empty sentence has none."""
        tokens, lengths = self._task.get_interactive_tokens_and_lengths(sentences, str)
        dataset = self._task.build_dataset_for_inference(tokens, lengths)
        rows = sorted((row for row, length in enumerate(lengths) if length > 1), key=lengths.__getitem__)
        lists: list[list[Scored]] = [[] for _ in sentences]
        for start in range(0, len(rows), BATCH):
            batch = dataset.collater([dataset[row] for row in rows[start : start + BATCH]])
            batch = utils.apply_to_sample(lambda tensor: tensor.to(self._device), batch)
            found = self._task.inference_step(self._generator, self._models, batch)
            for row, hypotheses in zip(batch["id"].tolist(), found, strict=True):
                lists[row] = list(map(self._scored, hypotheses))
        return lists

    def _scored(self, hypothesis: dict[str, Any]) -> Scored:
        words = self._task.target_dictionary.decode(hypothesis["tokens"].tolist())
        return Scored(" ".join(words), float(hypothesis["score"]))
