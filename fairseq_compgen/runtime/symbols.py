"""The G symbols that the encoder model can generate, and what they say of a target. Other words are only copied."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fairseq_compgen.notations.forms import Form
from fairseq_compgen.runtime.copied import find_values

PAD, EOS, UNK = 1, 2, 3
"""fairseq's ids of the special symbols. They come first among the G too, and so are their own places."""

UNUSUAL = -5.0
"""The penalty for a slot that its function never had, or a value that its slot never had. It may still be right."""


class SymbolTable:
    def __init__(
        self, words: Sequence[str], form: Form, ids: list[int], labels: list[int], usual: list[list[int]]
    ) -> None:
        """`words` is the target dictionary. The lists are of its ids, as `learn_symbols` gives them."""
        self._words, self._form = tuple(words), form
        self._ids = {word: index for index, word in enumerate(words) if word}
        self._places = {index: place for place, index in enumerate(ids)}
        self.is_label = list(map(set(labels).__contains__, ids))
        """G: whether a copied value follows the symbol in some training target."""
        # A program has no owners, and needs no table.
        self.prior = np.full((len(ids) if usual else 1, len(ids)), UNUSUAL if usual else 0, dtype=np.float32)
        """G x G: 0 if training has the column's symbol directly inside the row's, else UNUSUAL. The root is <pad>."""
        for owner, symbol in usual:
            self.prior[self.place(owner), self.place(symbol)] = 0
        self.prior[UNK : UNK + 1] = 0

    def place(self, index: int) -> int:
        """Turns a target id into a place among the G. Any other word gets the place of <unk>."""
        return self._places.get(index, UNK)

    def owners(self, target: Sequence[int], last: int) -> list[int]:
        """Returns the row of `prior` that applies before each token and after the target, or the `last` of those."""
        if len(self.prior) == 1:
            return [0] * last
        words, size = self._words, len(self._words)
        owners = self._form.owners(tuple([words[index] if index < size else "" for index in target]))
        return [self.place(self._ids.get(owner, PAD)) for owner in owners[-last:]]

    def tags(self, source: Sequence[int | None], target: Sequence[int]) -> list[int]:
        """Returns the tag that a target gives each source word: 0, 1 + its label, or 1 + G + the label it goes on."""
        tags = [0] * len(source)
        for label, start, stop in find_values(source, target):
            if self.is_label[place := self.place(target[label])]:
                tags[start:stop] = [1 + place] + [1 + len(self.is_label) + place] * (stop - start - 1)
        return tags
