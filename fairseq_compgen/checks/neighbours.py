"""Finds neighbouring words that no person would write, by what the training sentences show."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from string import ascii_lowercase

from fairseq_compgen.core.pairs import Words

VOWELS = frozenset("aeiouh")
USES, NEARLY_ALL = 4, 0.85


class Fluency:
    """Rejects a doubled word, as in `open the the door`, unless training doubles that word.

    It also rejects `an bus` and `a apple`, if training has a word that gains a letter before vowels, and only there.
    """

    def __init__(self, sentences: Iterable[Words]) -> None:
        self._doubled: set[str] = set()
        initials: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for word, following in pairwise(map(str.casefold, sentence)):
                self._doubled.update([word] * (word == following))
                initials[word].update(following[0] * following[0].isalpha())
        self._never_before: dict[str, frozenset[str]] = {}
        for word, own in initials.items():
            short = initials.get(word[:-1], Counter())
            if min(own.total(), short.total()) >= USES and _vowels(own) >= NEARLY_ALL > 2 * _vowels(short):
                self._never_before[word] = frozenset(ascii_lowercase) - VOWELS - set(own)
                self._never_before[word[:-1]] = VOWELS - {"h", *short}

    def allows(self, sentence: Words) -> bool:
        return not any(
            (word == following and word.isalpha() and word not in self._doubled)
            or following[0] in self._never_before.get(word, ())
            for word, following in pairwise(map(str.casefold, sentence))
        )


def _vowels(initials: Counter[str]) -> float:
    return sum(initials[vowel] for vowel in VOWELS) / initials.total()
