"""Counts the seams of the training sentences, and breaks sentences on purpose, for the fluency check to learn from.

A seam is the place between two words, or at either end of a sentence. Seam 0 is before the first word.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import bare

EDGE = ("", "")

FEATURES = 12
"""How many numbers `SeamCounts.features` gives for a seam."""

EDITS = {"drop": 2, "double": 1, "insert": 1, "replace": 1, "inflect": 3, "cut": 1, "splice": 2}
"""The ways to break a sentence, and their weights."""

RARER_FORM = 5
"""How much more often `an` becomes `a` than its count would have it, because training has few uses to learn from."""


class Seams(NamedTuple):
    """Some seams of one sentence."""

    words: Words
    places: Sequence[int]
    origin: Words = ()
    """The training sentence that it is, or was made from. Its counts are left out, as if it had been held out."""


class SeamCounts:
    """How often training has each run of up to four words."""

    def __init__(self, sentences: Sequence[Words]) -> None:
        self._counts = Counter(run for sentence in sentences for run in _runs(sentence))
        self._followers = Counter(run[0] for run in self._counts if len(run) == 2)
        self._leaders = Counter(run[1] for run in self._counts if len(run) == 2)

    def new(self, words: Words) -> Seams:
        """The seams whose two words on each side are in no training sentence."""
        padded = _padded(words)
        return Seams(words, [at for at in range(len(words) + 1) if padded[at : at + 4] not in self._counts])

    def joins(self, words: Words, at: int) -> bool:
        """Whether training has both runs of three words that cross this seam."""
        padded = _padded(words)
        return padded[at : at + 3] in self._counts and padded[at + 1 : at + 4] in self._counts

    def features(self, seams: Seams) -> list[list[float]]:
        """For each seam: whether training has its words together, how often apart, and how freely they combine.

        `lock hatch` stands out if `lock` is common and has only ever one follower. The first number is 0 at a new seam.
        """
        own, padded, rows = Counter(_runs(seams.origin) if seams.origin else ()), _padded(seams.words), []
        only_own = [run for run in own if len(run) == 2 and own[run] == self._counts[run]]

        def count(*run: str) -> int:
            return self._counts[run] - own[run]

        for at in seams.places:
            before, left, right, after = padded[at : at + 4]
            across = (before, left, right, after), (before, left, right), (left, right, after), (left, right)
            apart = (left, right), (before, left), (right, after), (left,), (right,)
            followers = self._followers[left] - sum(run[0] == left for run in only_own)
            leaders = self._leaders[right] - sum(run[1] == right for run in only_own)
            freedom = math.log((followers + 1) / (count(left) + 1)), math.log((leaders + 1) / (count(right) + 1))
            counts = [math.log1p(count(*run)) for run in apart]
            rows.append([*(float(count(*run) > 0) for run in across), *counts, *freedom, float(left == right)])
        return rows


def broken(sentences: Sequence[Words], forms: Mapping[str, str], counts: SeamCounts, tries: int) -> Iterator[Seams]:
    """Yields sentences with one random edit each, and the one or two seams of which at least one should be wrong.

    `forms` gives another form of a word, such as `an` for `a`. A seam that training has is not counted as wrong.
    """
    rng = random.Random(0)
    uses: dict[str, list[tuple[Words, int]]] = defaultdict(list)
    for sentence in sentences:
        for at, word in enumerate(sentence):
            uses[word].append((sentence, at))
    inflected = [
        use
        for word, form in forms.items()
        for use in uses[word] * (RARER_FORM if len(uses[word]) < len(uses[form]) else 1)
    ]
    for edit in rng.choices(list(EDITS), list(EDITS.values()), k=tries):
        sentence, other = rng.choice(sentences), rng.choice(sentences)
        start, tail = rng.randrange(len(sentence)), other[rng.randrange(len(other)) :]
        size, piece = rng.choice((1, 1, 2)), tail[: rng.choice((1, 1, 2, 3))]
        if edit == "inflect" and inflected:
            sentence, start = rng.choice(inflected)
        put, stop = {
            "drop": ((), start + size),
            "double": (sentence[start : start + size], start),
            "insert": (piece, start),
            "replace": (piece, start + size),
            "inflect": ((forms.get(sentence[start], sentence[start]),), start + 1),
            "cut": ((), len(sentence) - (not bare(sentence[-1]).isalnum())),
            "splice": (tail, len(sentence)),
        }[edit]
        words = sentence[:start] + put + sentence[stop:]
        if words and (places := [at for at in sorted({start, start + len(put)}) if not counts.joins(words, at)]):
            yield Seams(words, places, sentence)


def _padded(words: Words) -> Words:
    return (*EDGE, *map(str.casefold, words), *EDGE)


def _runs(words: Words) -> list[Words]:
    padded = _padded(words)
    return [padded[at : at + size] for size in (1, 2, 3, 4) for at in range(len(padded) - size + 1)]
