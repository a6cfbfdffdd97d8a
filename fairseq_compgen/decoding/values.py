"""A mask that keeps values whole: between quotes stands one stretch of the sentence, or a known text."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_compgen.decoding.vocabulary import Outputs
from fairseq_compgen.notations.short import CLOSES, OPENS
from fairseq_compgen.notations.text import cut_text
from fairseq_compgen.pairs import Words, occurrences


class WholeValues:
    def __init__(self, texts: Sequence[str], symbols: Sequence[str]) -> None:
        """`texts` are those that training targets have without copying them. Their tokens may be combined anew.

        `symbols` are the target dictionary's, in the short spelling.
        """
        self._opens = torch.tensor([index for index, symbol in enumerate(symbols) if symbol.endswith(OPENS)])
        self._known = frozenset(token for text in texts for token in cut_text(text))
        self._may_be_empty = "" in texts

    def __call__(self, prefixes: Tensor, rows: Tensor, outputs: Outputs) -> Tensor:
        allowed = torch.ones(len(prefixes), outputs.size, dtype=torch.bool)
        if (closes := outputs.index(0, CLOSES)) is not None and prefixes.size(1):
            opens = torch.isin(prefixes, self._opens.to(prefixes))
            inside = (opens.sum(dim=1) > prefixes.eq(closes).sum(dim=1)).nonzero().flatten().tolist()
            starts = (opens.cumsum(dim=1).argmax(dim=1) + 1).tolist()
            places: list[tuple[int, int]] = []
            for number, row, prefix in zip(inside, rows[inside].tolist(), prefixes[inside].tolist(), strict=True):
                value = outputs.words(row, prefix[starts[number] :])
                found = (outputs.index(row, word) for word in self._next(value, outputs.sources[row]))
                places += [(number, index) for index in found if index is not None]
            allowed[inside] = False
            allowed[[number for number, _ in places], [index for _, index in places]] = True
        return allowed.to(prefixes.device)

    def _next(self, value: Words, source: Words) -> set[str]:
        if not value:
            return {*source, *self._known, *[CLOSES] * self._may_be_empty}
        following = {word for start in occurrences(value, source) for word in source[start + len(value) :][:1]}
        return {CLOSES, *following, *(self._known if self._known.issuperset(value) else ())}
