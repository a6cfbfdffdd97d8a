"""Reads a word as its lower case and its shape, so that `Pizza` is known from `pizza`, and `Oslo` looks like a name."""

from __future__ import annotations

from collections import Counter

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_compgen.runtime.lexicon import SHAPES, shape_of


class WordShapes(nn.Module):
    folded: Tensor
    """For each word, the commonest word that differs from it in case alone."""
    of_word: Tensor

    def __init__(self, source: Dictionary, size: int, spread: float | None) -> None:
        super().__init__()
        self.embed = nn.Embedding(len(SHAPES), size)
        self.embed.weight.data *= 1 if spread is None else spread
        self.by_lower_case: dict[str, int] = {}
        folded = [self.by_lower_case.setdefault(word.casefold(), index) for index, word in enumerate(source.symbols)]
        uses: Counter[int] = Counter()
        for index, count in zip(folded, source.count, strict=True):
            uses[index] += count
        self.counts = [uses[index] for index in folded]
        self.register_buffer("folded", torch.tensor(folded), persistent=False)
        self.register_buffer("of_word", torch.tensor(list(map(shape_of, source.symbols))), persistent=False)

    def read(self, words: list[list[str]], ids: Tensor) -> tuple[Tensor, Tensor]:
        """Returns B x S ids, found regardless of case, and shapes. A word that is not found keeps its id in `ids`."""
        rows = zip(words, ids.tolist(), strict=True)
        known = [[self.by_lower_case.get(w.casefold(), index) for w, index in zip(*row, strict=True)] for row in rows]
        return ids.new_tensor(known), ids.new_tensor([list(map(shape_of, row)) for row in words])
