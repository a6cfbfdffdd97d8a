"""A finished run's model, loaded to answer raw sentences."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import torch
from fairseq import checkpoint_utils, utils
from fairseq.dataclass.configs import GenerationConfig

from fairseq_compgen.errors import CompgenError

BATCH = 64


class Predictor:
    def __init__(self, checkpoint: Path, data: Path, beam: int, unnormalized: bool) -> None:
        try:
            self._models, _, self._task = checkpoint_utils.load_model_ensemble_and_task(
                [str(checkpoint)], arg_overrides={"data": str(data)}
            )
        except SystemExit as error:  # how our tasks end fairseq's commands
            raise CompgenError(str(error).removeprefix("error: ")) from None
        except Exception as error:  # torch raises many kinds for a broken file
            raise CompgenError(f"{checkpoint} or {data} is damaged ({type(error).__name__}: {error!s:.80})") from None
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        for model in self._models:
            model.to(self._device).eval()
        self._generator = self._task.build_generator(self._models, GenerationConfig(beam, unnormalized=unnormalized))

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        tokens, lengths = self._task.get_interactive_tokens_and_lengths(sentences, str)
        dataset = self._task.build_dataset_for_inference(tokens, lengths)
        rows = sorted((row for row, length in enumerate(lengths) if length > 1), key=lengths.__getitem__)
        targets, dictionary = [""] * len(sentences), self._task.target_dictionary
        for start in range(0, len(rows), BATCH):
            batch = dataset.collater([dataset[row] for row in rows[start : start + BATCH]])
            batch = utils.apply_to_sample(lambda tensor: tensor.to(self._device), batch)
            found = self._task.inference_step(self._generator, self._models, batch)
            for row, hypotheses in zip(batch["id"].tolist(), found, strict=True):
                targets[row] = " ".join(dictionary.decode(hypotheses[0]["tokens"].tolist()))
        return targets
