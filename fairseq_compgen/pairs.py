"""Pairs of word sequences, and the splits of a data set."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Words = tuple[str, ...]

MAX_WORDS = 1000
"""The most words on either side of a pair. It leaves every pair within fairseq's default 1,024 positions."""


class Pair(NamedTuple):
    """A source and its target, each a tuple of words."""

    source: Words
    target: Words

    @classmethod
    def from_text(cls, source: str, target: str) -> Pair:
        return cls(tuple(map(sys.intern, source.split())), tuple(map(sys.intern, target.split())))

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
    """Names these pairs in this order, whatever file they came from."""
    return hashlib.sha256(as_tsv(pairs).encode()).hexdigest()[:12]


def occurrences(part: tuple[object, ...], whole: tuple[object, ...]) -> list[int]:
    """Where `part` starts in `whole`, overlapping matches included."""
    size, first = len(part), part[0]
    return [start for start, symbol in enumerate(whole) if symbol == first and whole[start : start + size] == part]
