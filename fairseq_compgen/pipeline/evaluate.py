"""Finishes a trained model: learns its doubt, and scores it on the test set through its parser."""

from __future__ import annotations

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.calibration import Calibration
from fairseq_compgen.evaluation.predictions import Row, respelled
from fairseq_compgen.evaluation.result import CHECKPOINT, PREDICTIONS, write_result
from fairseq_compgen.evaluation.splits import SPLITS, write_splits
from fairseq_compgen.pipeline.doubting import dev_rows, fit_calibration, learn_doubt
from fairseq_compgen.pipeline.predict import open_model, prepared_in
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.recipe import Decoding
from fairseq_compgen.stored.rows import write_rows


class Trained:
    """The model in a folder whose training has ended."""

    def __init__(self, folder: Path, decoding: Decoding, flags: Container[str]) -> None:
        if not (folder / CHECKPOINT).exists():
            raise CompgenError(f"training left no {folder / CHECKPOINT}; it needs validation and saving turned on")
        self._folder, self._prepared = folder, prepared_in(folder)
        self._predictor = open_model(folder, decoding, flags)

    def calibration(self, held_out: Sequence[Pair] | None = None) -> Calibration:
        """Fits on rows that the model was not trained on, by default its dev rows. It also suits a refitted model."""
        rows = dev_rows(self._prepared) if held_out is None else held_out
        return fit_calibration(self._predictor, self._prepared, rows)

    def finish(self, calibration: Calibration) -> None:
        """Writes what `predict` needs beside the checkpoint. `score` does so too."""
        learn_doubt(self._predictor, calibration).save(self._folder)

    def score(self, source: Source, calibration: Calibration, signature: dict[str, Any], out: Path) -> None:
        """Writes the predictions for the source's test rows, their confidences and the result to the folder `out`."""
        parser, test = self._predictor.parser(learn_doubt(self._predictor, calibration)), source.splits.test
        searched = parser.search([" ".join(pair.source) for pair in test], parser.form)
        rows = respelled([Row.of(pair, one.target) for pair, one in zip(test, searched, strict=True)], source.notation)
        write_rows(out / PREDICTIONS, Row._fields, rows)
        if MODELS[signature["model"]].splits:
            write_splits(out / SPLITS, [one.candidates[0].hypothesis.spans for one in searched])
        confidence = parser.doubt.stored([parser.answer(one, parser.form).confidence for one in searched])
        if out != self._folder:
            parser.doubt.save(self._folder)
        confidence.save(out)
        decoding = {"beam": self._predictor.decoding.beam, "unnormalized": self._predictor.decoding.unnormalized}
        write_result(out, rows, source.notation, source.splits.cases, signature | decoding, confidence)
