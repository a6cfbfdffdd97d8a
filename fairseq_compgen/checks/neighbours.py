"""Finds doubled words, which substitution often makes. Other broken seams are left to the trained fluency check."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from fairseq_compgen.core.pairs import Words


class Neighbours:
    """Rejects a doubled word, as in `open the the door`, unless training doubles that word."""

    def __init__(self, sentences: Iterable[Words]) -> None:
        self._doubled = {word for sentence in sentences for word in _doubled(sentence)}

    def allows(self, sentence: Words) -> bool:
        return _doubled(sentence) <= self._doubled


def _doubled(sentence: Words) -> set[str]:
    return {word for word, following in pairwise(map(str.casefold, sentence)) if word == following and word.isalpha()}
