"""Reads the file of `--augmented`, and mixes its pairs one to one with the training pairs."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.data import LanguagePairDataset
from torch import Tensor

from fairseq_compgen.augment.online.batches import Batch, Batcher, collate
from fairseq_compgen.core.pairs import Pair, fingerprint
from fairseq_compgen.core.text import without_spacing
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.readers import open_corpus
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.stored.rows import is_quoted, read_pairs
from fairseq_compgen.subwords.codec import Subwords
from fairseq_compgen.subwords.found import GPT2_FLAGS, are_numerals

logger = logging.getLogger(__name__)

Rows = list[tuple[Tensor, Tensor]]

BUCKET = 8
"""Rows are sorted into length buckets this wide. An exact sort fills a batch with one template, and slows learning."""

DRAWS = 100_000


class MixedDataset(LanguagePairDataset):
    """Mixes the rows so that an epoch has every original one once, and as many generated ones, taken in turn."""

    def __init__(self, original: LanguagePairDataset, generated: Rows, seed: int, by_function: bool = False) -> None:
        self._originals, rng = len(original), np.random.default_rng(seed)
        turns = _by_function(original, generated, rng) if by_function else rng.permutation(len(generated))
        self._turns = self._originals + turns
        self._seed, self._epoch = seed, 1
        rows = [(original.src[row], original.tgt[row]) for row in range(len(original))] + generated
        sources, targets = zip(*rows, strict=True)
        super().__init__(
            sources,
            [len(source) for source in sources],
            original.src_dict,
            targets,
            [len(target) for target in targets],
            original.tgt_dict,
            left_pad_source=original.left_pad_source,
            left_pad_target=original.left_pad_target,
            pad_to_multiple=original.pad_to_multiple,
        )

    @property
    def can_reuse_epoch_itr_across_epochs(self) -> bool:
        return False

    def collater(self, samples: list[dict[str, Any]]) -> Batch:
        rows = [(int(sample["id"]), sample["source"].tolist(), sample["target"].tolist()) for sample in samples]
        return collate(self, rows) if rows else {}

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def ordered_indices(self) -> np.ndarray:
        originals = np.arange(self._originals)
        generated = self._turns.take(originals + (self._epoch - 1) * self._originals, mode="wrap")
        rows = np.random.default_rng([self._seed, self._epoch]).permutation(np.concatenate([originals, generated]))
        return rows[np.argsort(self.num_tokens_vec(rows) // BUCKET, kind="stable")]


def _by_function(original: LanguagePairDataset, generated: Rows, rng: np.random.Generator) -> np.ndarray:
    """Draws generated rows so that each first target token, which is the function, has its share of the originals.

    A function with many slots has far more combinations than others, and would fill most of the file.
    """
    wanted = Counter(int(original.tgt[row][0]) for row in range(len(original)))
    functions = [int(target[0]) for _, target in generated]
    made = Counter(functions)
    weights = np.array([max(wanted[function], 1) / made[function] for function in functions])
    return rng.choice(len(generated), max(len(generated), DRAWS), p=weights / weights.sum())


def read_augmented(path: Path, form: Form, subwords: Subwords, batcher: Batcher) -> tuple[Rows, str]:
    """The file's pairs as ids of the training dictionaries, and their fingerprint."""
    if is_quoted(path, Pair._fields):  # the reader of users' tables would turn a cell's tab into a space
        rows = [(f"{path}, pair {number}", pair) for number, pair in enumerate(read_pairs(path), 1)]
    else:
        try:
            rows = open_corpus(path).rows
        except CompgenError as error:  # fairseq-train has no flags for columns
            hint = ". --augmented takes none of those flags; write the pairs with augment --format tsv"
            raise CompgenError(f"{error}{hint if ' --' in str(error) else ''}") from None
    source, target = both = batcher.dataset.src_dict, batcher.dataset.tgt_dict
    known_words = [set(without_spacing(dictionary.symbols)) for dictionary in both]
    in_pieces = _in_pieces([pair for _, pair in rows], subwords, source, target)
    fitting = []
    for where, official in rows:
        pair = form.encode(official)
        if pair is None:
            raise CompgenError(f"{where}: the target is not well-formed in the data set's notation")
        pair = pair if in_pieces else subwords.split(pair)
        unseen = [[word for word in words if word not in own.indices] for words, own in zip(pair, both, strict=True)]
        for words, dictionary, known in zip(unseen, both, known_words, strict=True):
            if new := [word for word in without_spacing(words) if word not in known]:
                needs_bpe = not subwords.has_bpe and are_numerals(dictionary.symbols[dictionary.nspecial :][:10])
                hint = f"; if that is GPT-2's, pass {GPT2_FLAGS}" if needs_bpe else ""
                raise CompgenError(f"{where}: {new[0]!r} is not in the training data's dictionary{hint}")
        if not any(unseen) and batcher.fits(pair):
            fitting.append((source.encode(pair.source), target.encode(pair.target)))
    cause = "too long for the model's positions or for --max-tokens, or spaced as no training row is"
    if not fitting:
        raise CompgenError(f"{path}: every pair is {cause}")
    if left_out := len(rows) - len(fitting):
        logger.info("left out %d pairs that are %s", left_out, cause)
    return fitting, fingerprint(pair for _, pair in rows)


def _in_pieces(pairs: Sequence[Pair], subwords: Subwords, source: Any, target: Any) -> bool:
    """Whether the file is already in subwords, as it may be for a folder that the user encoded."""
    first = pairs[0].source
    comes_back = subwords.source.split(subwords.source.merge(first) or ()) == first
    return comes_back and all(
        source.indices.keys() >= set(pair.source) and target.indices.keys() >= set(pair.target) for pair in pairs
    )
