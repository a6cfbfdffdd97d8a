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

FEATURES, KNOWN_SEAM = 12, 0
"""How many numbers `SeamCounts.features` gives for a seam, and which of them is 0 if the seam is new."""

EDITS = {"drop": 2, "double": 1, "insert": 1, "replace": 1, "inflect": 3, "cut": 1, "splice": 2}
"""The ways to break a sentence, and their weights."""

RIVAL_FORM = 4
"""How much more often a word is inflected if training has its other form, and again if that form is the commoner."""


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
        self._followers: dict[str, set[str]] = defaultdict(set)
        self._leaders: dict[str, set[str]] = defaultdict(set)
        for left, right in (run for run in self._counts if len(run) == 2):
            self._followers[left].add(right)
            self._leaders[right].add(left)

    def new(self, words: Words) -> Seams:
        """The seams whose two words on each side are in no training sentence."""
        padded = _padded(words)
        return Seams(words, [at for at in range(len(words) + 1) if padded[at : at + 4] not in self._counts])

    def joins(self, words: Words, at: int) -> bool:
        """Whether training has both runs of three words that cross this seam."""
        padded = _padded(words)
        return padded[at : at + 3] in self._counts and padded[at + 1 : at + 4] in self._counts

    def excuses(self, words: Words, at: int) -> bool:
        """Whether a word at this seam is unknown, as a rare name is, or training has the seam with a word like it.

        `lock the hall` may end there if `lock the attic` does.
        """
        before, left, right, after = _padded(words)[at : at + 4]
        lefts, rights = self._followers[before] & self._leaders[right], self._followers[left] & self._leaders[after]
        return (
            (left,) not in self._counts
            or (right,) not in self._counts
            or any((before, one, right, after) in self._counts and self.are_alike(one, left) for one in lefts)
            or any((before, left, one, after) in self._counts and self.are_alike(one, right) for one in rights)
        )

    def fits(self, words: Words, at: int) -> bool:
        """Whether training has this word beside each of its two neighbours."""
        padded = _padded(words)
        return padded[at + 1 : at + 3] in self._counts and padded[at + 2 : at + 4] in self._counts

    def are_alike(self, one: str, other: str) -> bool:
        """Whether two words share half of the rarer one's neighbours, as two names of towns do."""
        sides = [(near[one.casefold()], near[other.casefold()]) for near in (self._leaders, self._followers)]
        shared, most = sum(len(a & b) for a, b in sides), sum(min(len(a), len(b)) for a, b in sides)
        return bool(one and other) and 2 * shared >= most

    def features(self, seams: Seams) -> list[list[float]]:
        """For each seam: whether training has its words together, how often apart, and how freely they combine.

        `lock hatch` stands out if `lock` is common and has only ever one follower.
        """
        own, padded, rows = Counter(_runs(seams.origin) if seams.origin else ()), _padded(seams.words), []
        only_own = [run for run in own if len(run) == 2 and own[run] == self._counts[run]]

        def count(*run: str) -> int:
            return self._counts[run] - own[run]

        for at in seams.places:
            before, left, right, after = padded[at : at + 4]
            across = (before, left, right, after), (before, left, right), (left, right, after), (left, right)
            followers = len(self._followers.get(left, ())) - sum(run[0] == left for run in only_own)
            leaders = len(self._leaders.get(right, ())) - sum(run[1] == right for run in only_own)
            freedom = math.log((followers + 1) / (count(left) + 1)), math.log((leaders + 1) / (count(right) + 1))
            # Once counts as never. A word that moves has been seen, where the same word held out has not.
            parts = (left, right), (before, left), (right, after), (left,), (right,)
            counts = [math.log(max(1, count(*run))) for run in parts]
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
        for use in uses[word] * RIVAL_FORM ** (bool(uses[form]) + (len(uses[form]) > len(uses[word])))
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
        words, end = sentence[:start] + put + sentence[stop:], start + len(put)
        places = {at for at in (start, end) if not counts.joins(words, at)}
        if edit != "inflect":  # a word in the place of one like it may be just the new combination that is wanted
            places = {at for at in places if not counts.excuses(words, at)}
            if start < len(words) and counts.are_alike(words[start], sentence[start]):
                places.discard(start)
            if end and 0 < stop <= len(sentence) and counts.are_alike(words[end - 1], sentence[stop - 1]):
                places.discard(end)
        if words and places:
            yield Seams(words, sorted(places), sentence)


def _padded(words: Words) -> Words:
    return (*EDGE, *map(str.casefold, words), *EDGE)


def _runs(words: Words) -> list[Words]:
    padded = _padded(words)
    return [padded[at : at + size] for size in (1, 2, 3, 4) for at in range(len(padded) - size + 1)]
