"""Attaches unlinked words, such as articles, to the phrase on their left, on their right or around them.

A place is the start, the end or the inside of a rule. Each place has its own distribution over word sequences, and EM
fits them all. So "the" joins `newest $1` if it precedes "newest" whatever comes before it.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from fairseq_compgen.core.pairs import Words

ROUNDS = 12
MOST_TAKEN = 3
"""A phrase can gain this many unlinked words at either end."""

MOST_PHRASES = 4
"""This many nested phrases on either side of a gap compete for its words."""

EMPTY_END, EMPTY_INSIDE = 0.9, 0.5
"""The prior probability that a place holds no word."""

OPTIONAL, MIN_VOTES = 0.25, 3
"""A word opens phrases if MIN_VOTES gaps that end in it also occur without it, and surely over this share of them."""


class Gap(NamedTuple):
    """A gap is a run of words without a link, with the places that could hold them."""

    ending: tuple[Hashable, ...]
    inside: Hashable
    beginning: tuple[Hashable, ...]
    """The ends of the phrases on either side are outermost first."""
    words: Words
    at_end: bool
    """Whether it starts or ends the source. Words there, such as "what is", are no evidence about the next phrase."""


class Share(NamedTuple):
    """Phrase number `ending` gains the gap's first `left` words, and number `beginning` its last `right` words."""

    ending: int = 0
    left: int = 0
    beginning: int = 0
    right: int = 0


Holding = tuple[Hashable, Words]
"""A place, and the words that it holds."""


def divide_gaps(gaps: Counter[Gap]) -> dict[Gap, Share]:
    uses = Counter(word for gap in gaps.elements() for word in gap.words)
    size = uses.total()
    unigram = {word: count / size for word, count in uses.items()}
    certain: Counter[Holding] = Counter()
    options: dict[Gap, list[tuple[Share, list[tuple[Holding, float]]]]] = {}
    for gap, count in gaps.items():
        ways = [(share, _holdings(gap, share, unigram)) for share in _shares(gap)]
        if len(ways) > 1:
            options[gap] = ways
        else:
            certain.update({holding: count for holding, _ in _evidence(gap, ways[0][1])})

    chances = {gap: [1 / len(ways)] * len(ways) for gap, ways in options.items()}
    for _ in range(ROUNDS):
        counts: dict[Holding, float] = defaultdict(float, certain)
        own: dict[Gap, dict[Holding, float]] = {}
        for gap, ways in options.items():
            expected = own[gap] = defaultdict[Holding, float](float)
            for (_, holdings), chance in zip(ways, chances[gap], strict=True):
                for holding, _ in _evidence(gap, holdings):
                    expected[holding] += chance
            for holding, chance in expected.items():
                counts[holding] += gaps[gap] * chance
        for gap, ways in options.items():
            # Leave-one-out: if a gap counted as evidence for itself, a rare phrase would take every word beside it.
            weights = [
                math.prod(max(counts[holding] - own[gap][holding], 0) + prior for holding, prior in holdings)
                for _, holdings in ways
            ]
            chances[gap] = [weight / total for weight in weights] if (total := sum(weights)) else chances[gap]
    return {gap: ways[chances[gap].index(max(chances[gap]))][0] for gap, ways in options.items()}


def give_openers(gaps: Counter[Gap]) -> dict[Gap, Share]:
    """Gives a phrase the word before it if the rules around phrases mostly do without that word.

    "the" is such a word, as there are "author of the $1" and "author of $1". "of" is not. Free-form sentences have
    too many rare phrases to decide for each, and one word must be treated alike everywhere.
    """
    seen = {(gap.inside, gap.words) for gap in gaps}
    votes: dict[str, list[bool]] = defaultdict(list)
    for inside, words in {(gap.inside, gap.words) for gap in gaps if gap.words and gap.beginning and not gap.at_end}:
        votes[words[-1]].append((inside, words[:-1]) in seen)
    openers = {
        word for word, own in votes.items() if sum(own) >= max(MIN_VOTES, OPTIONAL * len(own) + math.sqrt(sum(own)))
    }
    return {gap: Share(right=1) for gap in gaps if gap.beginning and gap.words[-1:] and gap.words[-1] in openers}


def _evidence(gap: Gap, holdings: list[tuple[Holding, float]]) -> list[tuple[Holding, float]]:
    return holdings[:1] if gap.at_end else holdings


def _shares(gap: Gap) -> list[Share]:
    def side(phrases: tuple[Hashable, ...]) -> list[tuple[int, int]]:
        sizes = range(1, min(MOST_TAKEN, len(gap.words)) + 1)
        return [(0, 0), *((at, size) for at in range(min(len(phrases), MOST_PHRASES)) for size in sizes)]

    shares = (Share(*left, *right) for left in side(gap.ending) for right in side(gap.beginning))
    return [share for share in shares if share.left + share.right <= len(gap.words)]


def _holdings(gap: Gap, share: Share, unigram: dict[str, float]) -> list[tuple[Holding, float]]:
    """Lists what each place holds under this share, the inside first, with its prior probability."""
    stop = len(gap.words) - share.right
    held = [(gap.inside, gap.words[share.left : stop], EMPTY_INSIDE)]
    for places, taker, words in (
        (gap.ending, share.ending, gap.words[: share.left]),
        (gap.beginning, share.beginning, gap.words[stop:]),
    ):
        held += [(place, words if at == taker else (), EMPTY_END) for at, place in enumerate(places[:MOST_PHRASES])]
    return [
        ((place, words), (1 - empty) * math.prod(unigram[word] / 2 for word in words) if words else empty)
        for place, words, empty in held
    ]
