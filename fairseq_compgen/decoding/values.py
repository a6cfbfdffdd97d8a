"""A mask that keeps values whole: between quotes a model writes one stretch of its sentence, or a text that it knows."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_compgen.decoding.vocabulary import Outputs
from fairseq_compgen.notations.text import cut_text
from fairseq_compgen.pairs import Words, occurrences

QUOTE = '"'


class WholeValues:
    def __init__(self, texts: Sequence[str]) -> None:
        """`texts` are those that training targets have without copying them. Their tokens may be combined anew."""
        self._known = frozenset(token for text in texts for token in cut_text(text))
        self._may_be_empty = "" in texts

    def __call__(self, prefixes: Tensor, rows: Tensor, outputs: Outputs) -> Tensor:
        allowed = torch.ones(len(prefixes), outputs.size, dtype=torch.bool)
        if (quote := outputs.index(0, QUOTE)) is not None:
            inside = prefixes.eq(quote).sum(dim=1).remainder(2).nonzero().flatten().tolist()
            places: list[tuple[int, int]] = []
            for number, row, prefix in zip(inside, rows[inside].tolist(), prefixes[inside].tolist(), strict=True):
                value = outputs.words(row, prefix[len(prefix) - prefix[::-1].index(quote) :])
                found = (outputs.index(row, word) for word in self._next(value, outputs.sources[row]))
                places += [(number, index) for index in found if index is not None]
            allowed[inside] = False
            allowed[[number for number, _ in places], [index for _, index in places]] = True
        return allowed.to(prefixes.device)

    def _next(self, value: Words, source: Words) -> set[str]:
        if not value:
            return {*source, *self._known, *[QUOTE] * self._may_be_empty}
        following = {word for start in occurrences(value, source) for word in source[start + len(value) :][:1]}
        return {QUOTE, *following, *(self._known if self._known.issuperset(value) else ())}
