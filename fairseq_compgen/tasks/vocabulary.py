"""Carries words that training never saw through fairseq, which would turn them into <unk>."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_compgen.pairs import Words

FIRST_UNSEEN = 2**24
"""Ids from here on stand for unseen words. They can be printed, but never reach a model."""

MIN_STEM = 4
MAX_ENDING = 3


class OpenDictionary(Dictionary):
    """A dictionary that can also print unseen words. Its length and symbols stay those of training."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._unseen_ids: dict[str, int] = {}
        self._unseen_words: list[str] = []

    def __getitem__(self, index: int) -> str:
        word: str = self._unseen_words[index - FIRST_UNSEEN] if index >= FIRST_UNSEEN else super().__getitem__(index)
        return word

    def open_index(self, word: str) -> int:
        index: int | None = self.indices.get(word, self._unseen_ids.get(word))
        if index is None:
            index = self._unseen_ids[word] = FIRST_UNSEEN + len(self._unseen_words)
            self._unseen_words.append(word)
        return index

    def ids(self, words: Iterable[str]) -> list[int]:
        """Ids, with the end of the sentence."""
        return [*[self.indices.get(word) or self.open_index(word) for word in words], self.eos_index]

    def encode(self, words: Iterable[str]) -> Tensor:
        return torch.from_numpy(np.array(self.ids(words), dtype=np.int64))

    def decode(self, ids: list[int]) -> Words:
        """Words, without padding or the end of the sentence."""
        return tuple([self[index] for index in ids if index != self.pad_index and index != self.eos_index])

    def string(self, tensor: Any, *args: Any, **kwargs: Any) -> str:
        """fairseq's, which takes several times as long to walk a tensor as to walk a list."""
        text: str = super().string(
            tensor.tolist() if torch.is_tensor(tensor) and tensor.dim() == 1 else tensor, *args, **kwargs
        )
        return text

    def by_stem(self, ids: Tensor) -> Tensor:
        """The ids with each unseen word as the training word that starts most like it, or else as <unk>."""
        for index in ids[ids >= FIRST_UNSEEN].unique().tolist():
            word = self[index]
            alike = [
                (stem, self.count[known], known)
                for known, other in enumerate(self.symbols)
                if other[:MIN_STEM] == word[:MIN_STEM]
                and (stem := _shared_start(word, other)) >= max(len(word), len(other)) - MAX_ENDING
            ]
            ids = ids.masked_fill(ids == index, max(alike)[2] if alike else self.unk_index)
        return ids

    def known(self, ids: Tensor) -> Tensor:
        """The ids as a model may see them."""
        return ids.masked_fill(ids >= FIRST_UNSEEN, self.unk_index)


def _shared_start(one: str, other: str) -> int:
    return sum(one[:size] == other[:size] for size in range(1, min(len(one), len(other)) + 1))


class Copies:
    """For one batch: lets a copying model say V + position for a source word that the target dictionary lacks."""

    def __init__(self, src_tokens: Tensor, source: OpenDictionary, target: OpenDictionary, width: int) -> None:
        """`width` is V, the number of words that the model can generate."""
        self._width = width
        self._words = src_tokens.new_tensor(
            [[target.open_index(source[i]) for i in row] for row in src_tokens.tolist()]
        )
        self.ids = self.to_model(self._words)
        """B x S: the output that copying each position gives."""

    def to_model(self, tokens: Tensor) -> Tensor:
        """Numbers each unseen word by its first place in the source. One that is not there keeps its id."""
        copied, position = (tokens.unsqueeze(2) == self._words.unsqueeze(1)).max(dim=2)
        return torch.where(copied & (tokens >= self._width), self._width + position, tokens)

    def from_model(self, row: int, tokens: Tensor) -> Tensor:
        if max(tokens.tolist(), default=0) < self._width:
            return tokens
        return torch.where(tokens >= self._width, self._words[row, (tokens - self._width).clamp(min=0)], tokens)
