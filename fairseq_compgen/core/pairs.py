"""Pairs of word sequences, and the splits of a data set."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Words = tuple[str, ...]

MAX_WORDS = 1000
"""The most words on either side of a pair. It leaves every pair within fairseq's default 1,024 positions."""

NO_BREAK_SPACES = "\u00a0\u2007\u202f"

_WORD = re.compile(rf"\S+(?:[{NO_BREAK_SPACES}]+\S+)*")
_LONE_SPACE = re.compile(r"(?<=\S) (?=\S)")

shared = functools.lru_cache(200_000)(str)
"""Returns the one copy of a word, to save memory. Python 3.12 would never free those of `sys.intern`."""


def words_of(text: str) -> Words:
    """Splits text at white space. A no-break space inside a word stays there."""
    return tuple(map(shared, text.split() if text.isascii() else _WORD.findall(text)))


def as_written(text: str) -> Words:
    """Words that give the text back when they are joined by spaces. White space at either end is dropped.

    Only a single plain space parts two words, so `a  b c` is the words `a  b` and `c`.
    """
    return tuple(map(shared, _LONE_SPACE.split(text))) if (text := text.strip()) else ()


class Pair(NamedTuple):
    """A source and its target, each a tuple of words."""

    source: Words
    target: Words

    @classmethod
    def from_text(cls, source: str, target: str) -> Pair:
        """For text that is already in tokens, as a benchmark's is. Any white space parts two of them."""
        return cls(words_of(source), words_of(target))

    @classmethod
    def as_written(cls, source: str, target: str) -> Pair:
        """For a user's row. It keeps line breaks and runs of spaces."""
        return cls(as_written(source), as_written(target))

    def __str__(self) -> str:
        return f"{' '.join(self.source)}\t{' '.join(self.target)}"


@dataclass(frozen=True)
class Splits:
    train: list[Pair]
    dev: list[Pair]
    test: list[Pair]
    cases: dict[str, list[int]] = field(default_factory=dict)
    """Named parts of the test set, as row numbers from 0."""


def as_tsv(pairs: Iterable[Pair]) -> str:
    return "".join(f"{pair}\n" for pair in pairs)


def fingerprint(pairs: Iterable[Pair]) -> str:
    """Names these pairs in this order, whatever file they came from. A no-break space counts as a space."""
    return hashlib.sha256(re.sub(f"[{NO_BREAK_SPACES}]+", " ", as_tsv(pairs)).encode()).hexdigest()[:12]


def occurrences(part: tuple[object, ...], whole: tuple[object, ...]) -> list[int]:
    """Where `part` starts in `whole`, overlapping matches included."""
    size, first = len(part), part[0]
    return [start for start, symbol in enumerate(whole) if symbol == first and whole[start : start + size] == part]
