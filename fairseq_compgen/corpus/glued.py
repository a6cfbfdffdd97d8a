"""A form for a user's own tokens where brackets are glued to words, as in `[IN:PLAY` or `(flight $0))`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from fairseq_compgen.corpus.forms import Form
from fairseq_compgen.corpus.notation import Notation
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.terms import BRACKETS


@dataclass(frozen=True)
class Unglued(Form):
    """The model keeps the glued tokens, so a pair that needs one that training lacks has no way back."""

    name: ClassVar[str] = "unglued"
    notation: Notation
    known: tuple[frozenset[str], ...]
    """The tokens of either side."""

    @classmethod
    def learn(cls, train: Sequence[Pair]) -> Form:
        """The plain form, unless most targets have such a token."""
        known = tuple(frozenset(token for words in side for token in words) for side in zip(*train, strict=True))
        glued = {token for token in known[1] if len(token) > 1 and not BRACKETS.keys().isdisjoint(token)}
        if 2 * sum(not glued.isdisjoint(pair.target) for pair in train) <= len(train):
            return Form()
        return cls(Notation.learn(train), known)

    def encode(self, pair: Pair) -> Pair:
        return self.notation.encode(pair)

    def decode(self, pair: Pair) -> Pair | None:
        glued = self.notation.decode(pair)
        return glued if all(map(frozenset.issuperset, self.known, glued)) else None
