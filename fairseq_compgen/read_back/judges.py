"""Trains the two checks that need an encoder, or takes them from the user's cache."""

from __future__ import annotations

import contextlib
import hashlib
import io
import logging
from collections.abc import Sequence
from pathlib import Path

import torch

from fairseq_compgen.checks import FLUENCY, READ_BACK, Judge
from fairseq_compgen.core.files import cache_folder, write_bytes
from fairseq_compgen.core.pairs import Pair, fingerprint
from fairseq_compgen.models.fluency import Fluency
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER, fetch_encoder, weights_fingerprint
from fairseq_compgen.pretrained.language import encoder_for
from fairseq_compgen.read_back import needing_encoder
from fairseq_compgen.read_back.reader import PairReader

logger = logging.getLogger(__name__)

VERSION = 1
"""It is part of a cached file's name. Raise it with any change to how either model is built or trained."""

KEPT = 20
"""The cache keeps this many readers, those that were used last."""


def trained_judges(train: Sequence[Pair], forms: Forms, encoder: str | None) -> dict[str, Judge]:
    """`train` and the pairs that will be judged are in the form of derivations."""
    rows = sorted({pair for pair in map(forms.to_model, train) if pair and all(pair)})
    with needing_encoder():
        fluency, reader = _cached(rows, forms, encoder or encoder_for(rows))

    def as_read(pairs: Sequence[Pair]) -> list[Pair]:
        return [forms.to_model(pair) or pair for pair in pairs]

    return {
        FLUENCY: lambda pairs: fluency.passes([pair.source for pair in as_read(pairs)]),
        READ_BACK: lambda pairs: reader.passes(as_read(pairs)),
    }


def _cached(rows: list[Pair], forms: Forms, encoder: str) -> tuple[Fluency, PairReader]:
    form, sentences = forms.model, [pair.source for pair in rows]
    weights = weights_fingerprint(fetch_encoder(encoder)), encoder == DEFAULT_ENCODER  # the default has a partner
    given = (VERSION, fingerprint(rows), weights, form.name, form.declared, form.descriptions)
    path = cache_folder() / "readers" / f"{hashlib.sha256(repr(given).encode()).hexdigest()[:16]}.pt"
    reader = PairReader(rows, form, encoder)
    try:
        stored = torch.load(path, weights_only=True)
    except Exception:  # it is missing or damaged, for which torch raises many kinds
        logger.info("training a reader on %d pairs, to check the new ones. It is kept in %s", len(rows), path.parent)
        fluency = Fluency.learn(sentences, encoder)
        reader.learn()
        _save(path, {"fluency": fluency.state(), "reader": reader.state()})
        return fluency, reader
    with contextlib.suppress(OSError):
        path.touch()
    reader.restore(stored["reader"])
    return Fluency.restored(stored["fluency"], sentences, encoder), reader


def _save(path: Path, state: object) -> None:
    torch.save(state, content := io.BytesIO())
    try:
        write_bytes(path, content.getvalue())
        for stale in sorted(path.parent.glob("*.pt"), key=lambda file: file.stat().st_mtime)[:-KEPT]:
            stale.unlink()
    except OSError as error:
        logger.warning("warning: the reader cannot be kept (%s), so it will be trained again next time", error)
