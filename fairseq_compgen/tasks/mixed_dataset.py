"""Training pairs and offline-generated pairs, one to one."""

from __future__ import annotations

import numpy as np
from fairseq.data import LanguagePairDataset
from torch import Tensor

BUCKET = 8
"""Rows are sorted by length to within this. Sorted exactly, a batch is one template, and the model learns slowly."""


class MixedDataset(LanguagePairDataset):
    """An epoch has every original row once, and as many generated rows. Those take turns over the epochs."""

    def __init__(self, original: LanguagePairDataset, generated: list[tuple[Tensor, Tensor]], seed: int) -> None:
        self._originals = len(original)
        self._turns = self._originals + np.random.default_rng(seed).permutation(len(generated))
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

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def ordered_indices(self) -> np.ndarray:
        originals = np.arange(self._originals)
        generated = self._turns.take(originals + (self._epoch - 1) * self._originals, mode="wrap")
        rows = np.random.default_rng([self._seed, self._epoch]).permutation(np.concatenate([originals, generated]))
        return rows[np.argsort(self.num_tokens_vec(rows) // BUCKET, kind="stable")]
