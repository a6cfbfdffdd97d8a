"""Carries words that training never saw through fairseq, which would turn them into <unk>."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.runtime.lexicon import by_stem, stem_table

FIRST_UNSEEN = 2**24
"""Ids from here on stand for unseen words. They can be printed, but never reach a model."""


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
        """The words' ids, followed by that of </s>."""
        return [*[self.indices.get(word) or self.open_index(word) for word in words], self.eos_index]

    def encode(self, words: Iterable[str]) -> Tensor:
        return torch.from_numpy(np.array(self.ids(words), dtype=np.int64))

    def decode(self, ids: list[int]) -> Words:
        """The words, without padding and </s>."""
        return tuple([self[index] for index in ids if index != self.pad_index and index != self.eos_index])

    def string(self, tensor: Any, *args: Any, **kwargs: Any) -> str:
        """Prints ids as fairseq does, but first turns a tensor into a list, which is several times faster to read."""
        text: str = super().string(
            tensor.tolist() if torch.is_tensor(tensor) and tensor.dim() == 1 else tensor, *args, **kwargs
        )
        return text

    def forget_unseen(self) -> None:
        """Frees the ids of unseen words, so that a process that decodes for weeks does not grow."""
        self._unseen_ids, self._unseen_words = {}, []

    def by_stem(self, ids: Tensor) -> Tensor:
        """Replaces each unseen word by the training word with the longest common stem, or else by <unk>."""
        for index in ids[ids >= FIRST_UNSEEN].unique().tolist():
            ids = ids.masked_fill(ids == index, by_stem(self[index], self.commonest_by_stem.get, self.unk_index))
        return ids

    def stem_of(self, word: str) -> int:
        """The word itself, or the shortest of those with the longest common stem: `bake` for `baked`, not `bakery`."""
        if word in self.indices:
            return int(self.indices[word])
        return by_stem(word, self._shortest_by_stem.get, self.unk_index)

    @functools.cached_property
    def commonest_by_stem(self) -> dict[str, int]:
        return stem_table(self.symbols, self.count)

    @functools.cached_property
    def _shortest_by_stem(self) -> dict[str, int]:
        return stem_table(self.symbols, [-len(word) for word in self.symbols])

    def known(self, ids: Tensor) -> Tensor:
        """Replaces unseen words by <unk>."""
        return ids.masked_fill(ids >= FIRST_UNSEEN, self.unk_index)


class Outputs:
    """What a model's outputs stand for in one batch.

    The first V are the target dictionary's words. With copying, V + s is source word s, if the dictionary lacks it.
    """

    def __init__(
        self, src_tokens: Tensor, source: OpenDictionary, target: OpenDictionary, width: int, copying: bool
    ) -> None:
        """`width` is V."""
        self._target, self._width = target, width
        self.size = width + copying * src_tokens.size(1)
        self.sources = list(map(source.decode, src_tokens.tolist()))
        self._source_ids = [[target.open_index(source[index]) for index in row] for row in src_tokens.tolist()]
        self._source_tensor = src_tokens.new_tensor(self._source_ids)
        self.copy_ids = self.from_ids(self._source_tensor)  # B x S, the output that gives each source word

    def from_ids(self, ids: Tensor) -> Tensor:
        """Turns B x T ids of the target dictionary into outputs. An unseen word that cannot be copied keeps its id."""
        copied, position = (ids.unsqueeze(2) == self._source_tensor.unsqueeze(1)).max(dim=2)
        return torch.where(copied & (ids >= self._width) & (self.size > self._width), self._width + position, ids)

    def to_ids(self, row: int, outputs: list[int]) -> list[int]:
        return [index if index < self._width else self._source_ids[row][index - self._width] for index in outputs]

    def words(self, row: int, outputs: list[int]) -> Words:
        return self._target.decode(self.to_ids(row, outputs))

    def word(self, row: int, output: int) -> str | None:
        """The word that an output writes, or None for padding, <unk> and the other special symbols."""
        (index,) = self.to_ids(row, [output])
        return self._target[index] if index >= self._target.nspecial else None

    def index(self, row: int, word: str) -> int | None:
        """The output that writes this word in this row, if there is one."""
        index, source = self._target.open_index(word), self._source_ids[row]
        if index < self._width:
            return index
        return self._width + source.index(index) if index in source and self.size > self._width else None
