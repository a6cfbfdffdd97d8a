"""Loads the parser of a finished run or of an export."""

from __future__ import annotations

import functools
import threading
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_compgen.core.files import damaged
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.confidence import Confidence
from fairseq_compgen.evaluation.result import CHECKPOINT, REFIT, RESULT, read_result
from fairseq_compgen.pipeline.doubting import dev_rows, fit_calibration, learn_doubt
from fairseq_compgen.pipeline.loading import import_fairseq
from fairseq_compgen.recipe import Decoding
from fairseq_compgen.runtime.doubt import Doubt
from fairseq_compgen.runtime.parser import Parser
from fairseq_compgen.stored.export import MANIFEST, model_folder
from fairseq_compgen.stored.prepared import Prepared

if TYPE_CHECKING:
    from fairseq_compgen.tasks.predictor import Predictor

BATCH = 64

_LOADING = threading.Lock()


def load_parser(folder: Path) -> Parser:
    """The last two parsers stay loaded."""
    with _LOADING:
        if model := model_folder(folder):
            return _exported(model.resolve(), (model / MANIFEST).stat().st_mtime_ns)
        weights = weights_of(folder)
        return _loaded(folder.resolve(), weights.resolve(), (weights / CHECKPOINT).stat().st_mtime_ns)


def weights_of(run: Path) -> Path:
    """The folder of the model that a finished run predicts with: the run's own, or that of its refit."""
    weights = run / REFIT if (run / RESULT).is_file() and "refit" in read_result(run) else run
    for needed in (run / RESULT, weights / CHECKPOINT, weights / "data/dict.src.txt"):
        if not needed.is_file():
            raise CompgenError(
                f"{run} is not a finished run of fairseq-compgen run: it has no {needed.relative_to(run)}"
            )
    return weights


def prepared_in(run: Path) -> Prepared:
    if not (prepared := Prepared.find(run / "data")):
        raise CompgenError(f"{run / 'data'} is not a folder that fairseq-compgen prepared")
    return prepared


def open_model(run: Path, decoding: Decoding, flags: Container[str]) -> Predictor:
    import_fairseq()  # it takes seconds
    from fairseq_compgen import plugin
    from fairseq_compgen.tasks.predictor import Predictor

    plugin.load()
    return Predictor(run / CHECKPOINT, run / "data", decoding, flags)


@functools.lru_cache(2)
def _loaded(run: Path, weights: Path, saved_at: int) -> Parser:
    """`saved_at` is part of the cache's key, so that a run that has trained on is loaded again."""
    prepared = prepared_in(weights)
    with damaged(run / RESULT):
        signature = read_result(run)["signature"]
        decoding, flags = Decoding(signature["beam"], signature["unnormalized"], BATCH), signature["flags"].split()
    own, predictor = Confidence.find(weights), open_model(weights, decoding, flags)
    if own and own.doubt:
        return predictor.parser(Doubt.load(weights))
    stored = own or Confidence.find(run)  # a run of an earlier release
    calibration = stored.calibration if stored else fit_calibration(predictor, prepared, dev_rows(prepared))
    return predictor.parser(learn_doubt(predictor, calibration))


@functools.lru_cache(2)
def _exported(model: Path, saved_at: int) -> Parser:
    from fairseq_compgen.export.loading import load_export  # it imports ONNX Runtime

    return load_export(model)
