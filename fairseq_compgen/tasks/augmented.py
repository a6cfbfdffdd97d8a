"""The file of `--augmented`, as rows of the training data's dictionaries."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

from fairseq_compgen.data.readers import read_rows
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.pairs import Pair, fingerprint
from fairseq_compgen.subwords.codec import Subwords
from fairseq_compgen.subwords.found import GPT2_FLAGS, are_numerals
from fairseq_compgen.tasks.batches import Batcher

logger = logging.getLogger(__name__)


class Augmented(NamedTuple):
    rows: list[tuple[Tensor, Tensor]]
    fingerprint: str


def read_augmented(path: Path, form: Form, subwords: Subwords, batcher: Batcher) -> Augmented:
    rows = read_rows(path)
    source, target = batcher.dataset.src_dict, batcher.dataset.tgt_dict
    in_pieces = _in_pieces([pair for _, pair in rows], subwords, source, target)
    fitting = []
    for where, official in rows:
        pair = form.encode(official)
        if pair is None:
            raise CompgenError(f"{where}: the target is not well-formed in the data set's notation")
        pair = pair if in_pieces else subwords.split(pair)
        for words, dictionary in zip(pair, (source, target), strict=True):
            if unseen := [word for word in words if word not in dictionary.indices]:
                needs_bpe = not subwords.has_bpe and are_numerals(dictionary.symbols[dictionary.nspecial :][:10])
                hint = f"; if that is GPT-2's, pass {GPT2_FLAGS}" if needs_bpe else ""
                raise CompgenError(f"{where}: {unseen[0]!r} is not in the training data's dictionary{hint}")
        if batcher.fits(pair):
            fitting.append((source.encode(pair.source), target.encode(pair.target)))
    if not fitting:
        raise CompgenError(f"{path}: every pair is too long for the model's positions or for --max-tokens")
    if left_out := len(rows) - len(fitting):
        logger.info("left out %d pairs that are too long for the model's positions or for --max-tokens", left_out)
    return Augmented(fitting, fingerprint(pair for _, pair in rows))


def _in_pieces(pairs: Sequence[Pair], subwords: Subwords, source: Any, target: Any) -> bool:
    """With a folder of the user's own, the file may have been through the same recipe."""
    first = pairs[0].source
    comes_back = subwords.source.split(subwords.source.merge(first) or ()) == first
    return comes_back and all(
        source.indices.keys() >= set(pair.source) and target.indices.keys() >= set(pair.target) for pair in pairs
    )
