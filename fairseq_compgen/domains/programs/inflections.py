"""Learns the endings that words take, so that "books" may stand where "shops" does, and "book" may not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from fairseq_compgen.spans.derivation import Node

LONGEST, SHORTEST_STEM, MIN_STEMS = 3, 3, 2
"""An ending has up to LONGEST letters, and MIN_STEMS words occur both with and without it."""


class Inflections:
    def __init__(self, trees: Iterable[Node]) -> None:
        words = {word for tree in trees for word in tree.source if word.isalpha()}
        cuts = ((word[:-size], word[-size:]) for word in words for size in range(1, LONGEST + 1))
        stems = Counter(ending for stem, ending in cuts if len(stem) >= SHORTEST_STEM and stem in words)
        self._endings = sorted((ending for ending, count in stems.items() if count >= MIN_STEMS), key=len)
        self._stems = {word for word in words if any(word + ending in words for ending in self._endings)}

    def of(self, word: str) -> str:
        """Returns the word's shortest ending, or an empty text. "author" has none, since there is "authors"."""
        if word in self._stems:
            return ""
        return next((ending for ending in self._endings if word[SHORTEST_STEM:].endswith(ending)), "")
