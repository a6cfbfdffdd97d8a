"""Writes an export's data, in 8 bits if its answers then stay close to the run's."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import cast

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.export.agreement import Agreement, sentences_to_compare
from fairseq_compgen.export.graphs import write_graphs
from fairseq_compgen.export.manifest import manifest_of, without_rows
from fairseq_compgen.export.quantise import quantise
from fairseq_compgen.pretrained import failing_as
from fairseq_compgen.runtime.exported import open_export
from fairseq_compgen.runtime.parser import Parser
from fairseq_compgen.stored.export import PIECES
from fairseq_compgen.subwords.codec import SENTENCEPIECE_MODEL
from fairseq_compgen.tasks.predictor import Predictor

logger = logging.getLogger(__name__)


def write_model(run: Parser, folder: Path) -> list[str]:
    """Returns lines that say which precision it kept, and why. Only a pre-trained encoder is worth quantising."""
    predictor = cast(Predictor, run.backend)
    prepared = predictor.task.prepared
    train, now = prepared.pairs("train"), datetime.now()
    form = without_rows(run.form, (" ".join(pair.source) for pair in train))
    manifest = manifest_of(predictor, form)
    manifest.write(folder)
    run.doubt.save(folder)
    if manifest.subwords and manifest.subwords["bpe"]:
        shutil.copyfile(prepared.folder / SENTENCEPIECE_MODEL, folder / SENTENCEPIECE_MODEL)
    with failing_as("the model cannot be written as ONNX graphs"):
        write_graphs(predictor.model, folder)

    sentences = sentences_to_compare(prepared.pairs("valid"), train)
    logger.info("comparing with the run on %d sentences", len(sentences))
    with _in_full_precision(predictor):
        wanted = Parser(predictor, form, run.doubt, run.types).parse(sentences, now)

    def agreement() -> Agreement:
        with failing_as("the model's ONNX graphs do not run"):
            return Agreement.of(wanted, open_export(folder, [type(form)]).parse(sentences, now))

    lines = []
    if (pieces := folder / PIECES).exists():
        full = pieces.replace(pieces.with_suffix(".full"))
        quantise(full, pieces)
        if (found := agreement()).is_close:
            full.unlink()
            return [f"8-bit weights: {found}"]
        lines.append(f"not 8-bit weights: {found}")
        full.replace(pieces)
    if not (found := agreement()).is_close:
        raise CompgenError(f"the model's ONNX graphs do not answer as it does, so nothing is written: {found}")
    return [*lines, f"full precision: {found}"]


@contextmanager
def _in_full_precision(predictor: Predictor) -> Iterator[None]:
    """A run may compute in bfloat16. That rounding is not the export's, and must not count against it."""
    settings = predictor.task.cfg
    before, settings.autocast = settings.autocast, "off"
    try:
        yield
    finally:
        settings.autocast = before
