"""Links the words of each pair to its tokens. It links few, since one wrong link spoils every span around it."""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Container, Sequence
from itertools import pairwise

from fairseq_compgen.aligners.trees.triggers import Evidence, learn_triggers
from fairseq_compgen.pairs import Pair, Words

Links = set[tuple[int, int]]
"""(source position, target position), from 0."""

LIKELY = 0.25
"""The least chance that a word brings a token, for the two to be linked."""

EXPLAINS = 0.5
"""The same for a token to go along with a word that is linked to another."""

SPELLED = 0.1
"""A word that is spelled like a token needs only this share of their pairs."""

PROMPTED = 0.7
MIN_USES = 10
"""A token that finds a word in fewer of its pairs than PROMPTED finds it by accident, if it is a constant or is in most
targets. Some word is always free."""

ALWAYS = 0.8
COMMON = 0.2
"""A token in a greater share of the pairs nearly always comes with some words by accident."""

IDIOM, IDIOM_USES = 0.95, 3
IMPLIED = 0.4
"""A word that never comes without a token is part of its wording if this share of the token's pairs have it."""

MAX_JUMP = 6
MAX_CANDIDATES = 600
"""A pair with more ways to link one word to one token gets no links."""

SAMPLE = 1000

_NO_EVIDENCE = Evidence(0, 0, 0, 0, alike=False)


class Linker:
    def __init__(self, pairs: Sequence[Pair], constants: Container[str]) -> None:
        """The targets of these pairs, and of those to be linked, are without the marks of their notation."""
        self._triggers = learn_triggers(pairs)
        self._constants = constants
        self._explained = {word: {t for t in own if self.explains(word, t)} for word, own in self._triggers.items()}
        self._twins = {word: {t for t in own if self._is_twin(word, t)} for word, own in self._triggers.items()}
        self._words = Counter(word for pair in pairs for word in pair.source)
        rows = Counter(token for pair in pairs for token in set(pair.target))
        self._common = {token for token, count in rows.items() if count > COMMON * len(pairs)}
        self._neighbours = Counter(both for pair in pairs for both in pairwise(pair.source))
        self._jumps = dict.fromkeys(range(-MAX_JUMP, MAX_JUMP + 1), 0.0)
        self._jumps.update({-1: 0.5, 1: 0.5})
        jumps = Counter(dict.fromkeys(self._jumps, 1))
        self._silent: set[str] = set()
        uses: Counter[str] = Counter()
        prompted: Counter[str] = Counter()
        sample = pairs[:: len(pairs) // SAMPLE + 1]
        for pair in sample:
            word_of = self._one_to_one(pair)
            uses.update(set(pair.target))
            prompted.update({pair.target[token] for token in word_of})
            jumps.update(_clipped(word_of[after] - word_of[before]) for before, after in pairwise(sorted(word_of)))
        self._jumps = {jump: math.log(count * len(jumps) / jumps.total()) / 2 for jump, count in jumps.items()}
        self._silent = {
            token
            for token, count in uses.items()
            if count >= MIN_USES and prompted[token] < PROMPTED * count
            if token in constants or 2 * count > len(sample)
        }

    def explains(self, word: str, token: str) -> bool:
        return self._evidence(word, token).chance >= EXPLAINS

    def links(self, pair: Pair) -> Links:
        source, target = pair
        word_of = self._one_to_one(pair)
        links = {(word, token) for token, word in word_of.items()}
        free = set(range(len(source))) - set(word_of.values())
        # A word that never comes without a token goes with it, however far it stands from the token's other words.
        for at in sorted(free):
            implied = [token for token in word_of if self._implies(source[at], target[token])]
            token = max(implied, key=lambda token: self._evidence(source[at], target[token]).of_token, default=-1)
            if implied and target.count(target[token]) == 1:
                free.remove(at)
                links.add((at, token))
        seeds = sorted(links, key=lambda link: link[::-1])
        for step in (1, -1):
            for word, token in seeds:
                at = word + step
                while at in free and (
                    self._belongs(source[at], target[token]) or self._is_idiom(source, at - step, at)
                ):
                    free.remove(at)
                    links.add((at, token))
                    at += step
        # A token that comes again without a word of its own has the same one, as after a word for repetition.
        first = {target[token]: word for token, word in word_of.items() if self.explains(source[word], target[token])}
        again = ((first.get(symbol), token) for token, symbol in enumerate(target) if token not in word_of)
        return links | {(word, token) for word, token in again if word is not None}

    def _evidence(self, word: str, token: str) -> Evidence:
        return self._triggers.get(word, {}).get(token, _NO_EVIDENCE)

    def _belongs(self, word: str, token: str) -> bool:
        """Whether a word beside the one that is linked to the token is part of the same phrase."""
        evidence = self._evidence(word, token)
        if evidence.alike:
            return True
        if evidence.chance < LIKELY and token in self._common:
            return False
        return evidence.of_word >= ALWAYS and (evidence.of_token == 1 or evidence.together > 1)

    def _implies(self, word: str, token: str) -> bool:
        evidence = self._evidence(word, token)
        return evidence.together >= MIN_USES and evidence.of_word >= IDIOM and evidence.of_token >= IMPLIED

    def _is_twin(self, word: str, token: str) -> bool:
        """Whether each comes exactly when the other does. Such a word is not free to bring anything else."""
        return self._implies(word, token) and self._evidence(word, token).of_token >= IDIOM

    def _is_idiom(self, source: Words, linked: int, free: int) -> bool:
        """Whether a word nearly never comes without this neighbour, which is more than an article."""
        if not self._always_has(source, linked, free):
            return False
        together = self._neighbours[source[min(linked, free)], source[max(linked, free)]]
        means_more = any(evidence.chance >= ALWAYS for evidence in self._triggers.get(source[free], {}).values())
        return means_more or 3 * together >= self._words[source[free]]

    def _always_has(self, source: Words, at: int, beside: int) -> bool:
        """Of two words that never part, the first has the second."""
        if not 0 <= beside < len(source) or (self._words[source[at]], at) > (self._words[source[beside]], beside):
            return False
        together = self._neighbours[source[min(at, beside)], source[max(at, beside)]]
        return together >= max(IDIOM_USES, IDIOM * self._words[source[at]])

    def _implied_by_constants(self, pair: Pair) -> set[str]:
        """The tokens that come with a name, and need no word of their own."""
        tokens = Counter(pair.target)
        brought = (tokens.keys() & self._explained.get(word, ()) for word in pair.source)
        return {
            token for own in brought if any(t in self._constants for t in own) for token in own if tokens[token] == 1
        }

    def _one_to_one(self, pair: Pair) -> dict[int, int]:
        """Each linked token's word. The surest link comes first, and those near it gain from it."""
        candidates = []
        implied = self._implied_by_constants(pair)
        for word, text in enumerate(pair.source):
            triggers = self._triggers.get(text, {})
            twins = self._twins.get(text, set()).intersection(pair.target)
            for token, symbol in enumerate(pair.target):
                if (evidence := triggers.get(symbol)) and (not twins or symbol in twins or evidence.alike):
                    copied = text.casefold() == symbol.casefold() and evidence.of_token >= EXPLAINS
                    spelled = evidence.alike and min(evidence.of_word, evidence.of_token) >= SPELLED
                    likely = evidence.chance >= (EXPLAINS if symbol in implied else LIKELY)
                    if copied or (symbol not in self._silent and (spelled or likely)):
                        sure = max(evidence.chance, LIKELY) * math.sqrt(evidence.of_word * evidence.of_token)
                        candidates.append((math.log(sure) + 2 * evidence.alike + 2 * copied, word, token))
        if len(candidates) > MAX_CANDIDATES:
            return {}
        # Where a word or a token repeats, its neighbours must be linked before one can tell which is which.
        words, tokens = Counter(pair.source), Counter(pair.target)
        starts = {word for _, word, _ in candidates}
        taken = {at for word in starts for at in (word - 1, word + 1) if self._always_has(pair.source, word, at)}
        candidates = [
            (score - (words[pair.source[word]] * tokens[pair.target[token]] > 1) - 3 * (word in taken), word, token)
            for score, word, token in candidates
        ]
        word_of: dict[int, int] = {}
        linked: list[int] = []

        def merit(candidate: tuple[float, int, int]) -> float:
            score, word, token = candidate
            at = bisect.bisect(linked, token)
            if at:
                score += self._jumps[_clipped(word - word_of[linked[at - 1]])] / (token - linked[at - 1])
            if at < len(linked):
                score += self._jumps[_clipped(word_of[linked[at]] - word)] / (linked[at] - token)
            return score

        while candidates:
            _, word, token = max(candidates, key=merit)
            word_of[token] = word
            bisect.insort(linked, token)
            candidates = [other for other in candidates if other[1] != word and other[2] != token]
        return word_of


def _clipped(jump: int) -> int:
    return max(-MAX_JUMP, min(MAX_JUMP, jump))
