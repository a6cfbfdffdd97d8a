"""Pairs of word sequences, and the splits of a data set."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Words = tuple[str, ...]

MAX_WORDS = 1000
"""The most words on either side of a pair. It leaves every pair within fairseq's default 1,024 positions."""


NO_BREAK_SPACES = "\u00a0\u2007\u202f"

_WORD = re.compile(rf"\S+(?:[{NO_BREAK_SPACES}]+\S+)*")


def words_of(text: str) -> Words:
    """A no-break space inside a word stays there. Any other white space parts two words."""
    return tuple(map(sys.intern, text.split() if text.isascii() else _WORD.findall(text)))


class Pair(NamedTuple):
    """A source and its target, each a tuple of words."""

    source: Words
    target: Words

    @classmethod
    def from_text(cls, source: str, target: str) -> Pair:
        return cls(words_of(source), words_of(target))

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
    """Names these pairs in this order, whatever file they came from. Stored ones count a no-break space as a space."""
    return hashlib.sha256(re.sub(f"[{NO_BREAK_SPACES}]+", " ", as_tsv(pairs)).encode()).hexdigest()[:12]


def occurrences(part: tuple[object, ...], whole: tuple[object, ...]) -> list[int]:
    """Where `part` starts in `whole`, overlapping matches included."""
    size, first = len(part), part[0]
    return [start for start, symbol in enumerate(whole) if symbol == first and whole[start : start + size] == part]
