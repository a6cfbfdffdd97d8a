"""Between fairseq's batches and pairs of words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from fairseq import utils
from fairseq.data import LanguagePairDataset

from fairseq_compgen.pairs import Pair

Batch = dict[str, Any]

WORTH_A_PASS = 512
WORTH_A_SHARE = 0.25
"""A batch is split in two if that saves this many padded tokens, and this share of them."""


@dataclass(frozen=True)
class Batcher:
    dataset: LanguagePairDataset
    max_positions: tuple[int, int]
    max_tokens: int | None

    def pairs(self, batch: Batch) -> list[Pair]:
        sources = map(self.dataset.src_dict.decode, batch["net_input"]["src_tokens"].tolist())
        targets = map(self.dataset.tgt_dict.decode, batch["target"].tolist())
        return [Pair(*sides) for sides in zip(sources, targets, strict=True)]

    def fits(self, pair: Pair) -> bool:
        """Whether the model has its tokens and positions, and a batch has room for it."""
        dictionaries = (self.dataset.src_dict, self.dataset.tgt_dict)
        if not all(known.indices.keys() >= set(side) for side, known in zip(pair, dictionaries, strict=True)):
            return False
        within_positions = all(len(side) < limit for side, limit in zip(pair, self.max_positions, strict=True))
        return within_positions and self._width(pair) <= (self.max_tokens or self._width(pair))

    def batches(self, pairs: Sequence[Pair], device: torch.device) -> Iterator[Batch]:
        """The pairs in batches of like length, within --max-tokens. A row's `id` is its index in `pairs`."""
        widths = [self._width(pair) for pair in pairs]
        rows = sorted(range(len(pairs)), key=widths.__getitem__)
        for part in split_by_length(rows, widths, self.max_tokens):
            yield utils.apply_to_sample(lambda tensor: tensor.to(device), self._collate(pairs, part))

    def _collate(self, pairs: Sequence[Pair], rows: list[int]) -> Batch:
        """What the dataset's collater gives, which copies row by row and takes a tenth of a small model's step."""
        data = self.dataset
        rows = sorted(rows, key=lambda row: -len(pairs[row].source))
        sources = [data.src_dict.ids(pairs[row].source) for row in rows]
        targets = [data.tgt_dict.ids(pairs[row].target) for row in rows]
        shifted = [ids[-1:] + ids[:-1] for ids in targets]
        return {
            "id": torch.tensor(rows),
            "nsentences": len(rows),
            "ntokens": sum(map(len, targets)),
            "net_input": {
                "src_tokens": self._padded(sources, data.left_pad_source),
                "src_lengths": torch.tensor([len(ids) for ids in sources]),
                "prev_output_tokens": self._padded(shifted, data.left_pad_target),
            },
            "target": self._padded(targets, data.left_pad_target),
        }

    def _padded(self, rows: list[list[int]], left: bool) -> torch.Tensor:
        padding = [self.dataset.src_dict.pad()] * self._rounded(max(map(len, rows)))
        padded = [padding[len(ids) :] + ids if left else ids + padding[len(ids) :] for ids in rows]
        return torch.from_numpy(np.array(padded, dtype=np.int64))

    def _width(self, pair: Pair) -> int:
        return self._rounded(max(len(pair.source), len(pair.target)) + 1)

    def _rounded(self, width: int) -> int:
        multiple: int = self.dataset.pad_to_multiple
        return -(-width // multiple) * multiple


def split_by_length(rows: list[int], widths: list[int], max_tokens: int | None) -> list[list[int]]:
    """Substitution undoes fairseq's sorting by length. This cuts rows, sorted by width, where padding is worst."""
    if len(rows) < 2:
        return [rows]
    widest = widths[rows[-1]]
    saving, cut = max((cut * (widest - widths[rows[cut - 1]]), cut) for cut in range(1, len(rows)))
    padded = len(rows) * widest
    if saving < max(WORTH_A_PASS, WORTH_A_SHARE * padded):
        if padded <= (max_tokens or padded):
            return [rows]
        cut = len(rows) - max(1, (max_tokens or padded) // widest)
    return split_by_length(rows[:cut], widths, max_tokens) + split_by_length(rows[cut:], widths, max_tokens)
