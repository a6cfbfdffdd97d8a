"""Links the words of one pair to its tokens. It favours precision, since one wrong link spoils every span around it.

The most certain link is made first, and learned jump distances tell repeated words apart. Words that only occur
together, such as `le mans`, then link to the same symbol.
"""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Container, Sequence
from itertools import pairwise

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.domains.programs.triggers import Evidence, learn_triggers

Links = set[tuple[int, int]]
"""Each link is (source position, target position), counted from 0."""

LIKELY = 0.25
"""A word and a token can be linked if the word produces the token with at least this probability."""

EXPLAINS = 0.5
"""With this probability, a word accounts for a token even without a link: "dill" for `herb` in `herb ( dill )`."""

SPELLED = 0.1
"""A word and a token that are spelled alike can be linked if they co-occur in this share of the pairs of each."""

MIN_LINKED, MIN_USES = 0.7, 10
"""A constant, or a token of most targets, is taken to have no word if it gets a link in less than MIN_LINKED of its
pairs. The `all` of `shop ( all )` would otherwise be linked to whichever word is left over."""

COMMON = 0.2
"""Co-occurrence alone links no word to a token that is in more than this share of the pairs: it may be chance."""

MOSTLY, NEARLY_ALL = 0.8, 0.95
MIN_PHRASE_USES = 3
IMPLIED = 0.4
"""A word that only occurs with a token is part of its wording if this share of the token's pairs have the word."""

MAX_JUMP = 6
"""A jump is the distance between the words of two neighbouring tokens. Longer ones count as this long."""

MAX_CANDIDATES = 600
"""A pair with more possible links gets none."""

SAMPLE = 1000
"""The jumps, and the tokens that have no word, are learned from this many pairs."""

_NO_EVIDENCE = Evidence(0, 0, 0, 0, alike=False)


class Linker:
    def __init__(self, pairs: Sequence[Pair], constants: Container[str]) -> None:
        """All targets, here and in `links`, must be without brackets, commas and quotes."""
        self._triggers = learn_triggers(pairs)
        self._constants = constants
        self._explained = {word: {t for t in own if self.explains(word, t)} for word, own in self._triggers.items()}
        self._exclusive = {
            word: {t for t in own if self._is_exclusive(word, t)} for word, own in self._triggers.items()
        }
        self._words = Counter(word for pair in pairs for word in pair.source)
        rows = Counter(token for pair in pairs for token in set(pair.target))
        self._common = {token for token, count in rows.items() if count > COMMON * len(pairs)}
        self._neighbours = Counter(both for pair in pairs for both in pairwise(pair.source))
        self._jumps = dict.fromkeys(range(-MAX_JUMP, MAX_JUMP + 1), 0.0)
        self._jumps.update({-1: 0.5, 1: 0.5})
        jumps = Counter(dict.fromkeys(self._jumps, 1))
        self._wordless: set[str] = set()
        uses: Counter[str] = Counter()
        linked: Counter[str] = Counter()
        sample = pairs[:: len(pairs) // SAMPLE + 1]
        for pair in sample:
            word_of = self._one_to_one(pair)
            uses.update(set(pair.target))
            linked.update({pair.target[token] for token in word_of})
            jumps.update(_clipped(word_of[after] - word_of[before]) for before, after in pairwise(sorted(word_of)))
        self._jumps = {jump: math.log(count * len(jumps) / jumps.total()) / 2 for jump, count in jumps.items()}
        self._wordless = {
            token
            for token, count in uses.items()
            if count >= MIN_USES and linked[token] < MIN_LINKED * count
            if token in constants or 2 * count > len(sample)
        }

    def explains(self, word: str, token: str) -> bool:
        return self._evidence(word, token).chance >= EXPLAINS

    def causes(self, source: Words, token: str) -> set[int]:
        """Returns the positions of the words that are likely to produce the token, less those far behind the best."""
        chances = [self._evidence(word, token).chance for word in source]
        return {at for at, chance in enumerate(chances) if chance >= max(LIKELY, max(chances) / 2)}

    def links(self, pair: Pair) -> Links:
        """Links one to one, and then attaches further words and repeated tokens to those links."""
        source, target = pair
        word_of = self._one_to_one(pair)
        links = {(word, token) for token, word in word_of.items()}
        free = set(range(len(source))) - set(word_of.values())
        # A word that only occurs with one token is linked to it at any distance: the "up" of "ring Ada up".
        for at in sorted(free):
            implied = [token for token in word_of if self._implies(source[at], target[token])]
            token = max(implied, key=lambda token: self._evidence(source[at], target[token]).of_token, default=-1)
            if implied and target.count(target[token]) == 1:
                free.remove(at)
                links.add((at, token))
        # Each link grows to the right and left, over the unlinked words of the same phrase.
        seeds = sorted(links, key=lambda link: link[::-1])
        for step in (1, -1):
            for word, token in seeds:
                at = word + step
                while at in free and (
                    self._belongs(source[at], target[token]) or self._is_fixed_phrase(source, at - step, at)
                ):
                    free.remove(at)
                    links.add((at, token))
                    at += step
        # A repeated token without a word shares the word of its other occurrence: `hop twice → HOP HOP`.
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
        return evidence.of_word >= MOSTLY and (evidence.of_token == 1 or evidence.together > 1)

    def _implies(self, word: str, token: str) -> bool:
        evidence = self._evidence(word, token)
        return evidence.together >= MIN_USES and evidence.of_word >= NEARLY_ALL and evidence.of_token >= IMPLIED

    def _is_exclusive(self, word: str, token: str) -> bool:
        """Whether the word and the token only occur together. Such a word is linked to no other token."""
        return self._implies(word, token) and self._evidence(word, token).of_token >= NEARLY_ALL

    def _is_fixed_phrase(self, source: Words, linked: int, free: int) -> bool:
        """Whether the linked word forms a fixed phrase with its unlinked neighbour, as "mans" does with "le".

        A neighbour that mostly occurs elsewhere and produces no token, such as "the", does not count.
        """
        if not self._only_occurs_beside(source, linked, free):
            return False
        together = self._neighbours[source[min(linked, free)], source[max(linked, free)]]
        means_more = any(evidence.chance >= MOSTLY for evidence in self._triggers.get(source[free], {}).values())
        return means_more or together >= MOSTLY * self._words[source[free]]

    def _only_occurs_beside(self, source: Words, at: int, beside: int) -> bool:
        """Whether the word at `at` nearly always has this neighbour, as "mans" has "le".

        It holds only for the rarer of the two words, or for the first if they are equally frequent.
        """
        if not 0 <= beside < len(source) or (self._words[source[at]], at) > (self._words[source[beside]], beside):
            return False
        together = self._neighbours[source[min(at, beside)], source[max(at, beside)]]
        return together >= max(MIN_PHRASE_USES, NEARLY_ALL * self._words[source[at]])

    def _implied_by_constants(self, pair: Pair) -> set[str]:
        """Finds the tokens that a name's word explains, as "dill" does `herb`. Other words then need more evidence."""
        tokens = Counter(pair.target)
        produced = (tokens.keys() & self._explained.get(word, ()) for word in pair.source)
        return {
            token for own in produced if any(t in self._constants for t in own) for token in own if tokens[token] == 1
        }

    def _one_to_one(self, pair: Pair) -> dict[int, int]:
        """Maps token positions to word positions, greedily. Each link raises the score of those at a likely jump."""
        candidates = []
        implied = self._implied_by_constants(pair)
        for word, text in enumerate(pair.source):
            triggers = self._triggers.get(text, {})
            exclusive = self._exclusive.get(text, set()).intersection(pair.target)
            for token, symbol in enumerate(pair.target):
                if (evidence := triggers.get(symbol)) and (not exclusive or symbol in exclusive or evidence.alike):
                    copied = text.casefold() == symbol.casefold() and evidence.of_token >= EXPLAINS
                    spelled = evidence.alike and min(evidence.of_word, evidence.of_token) >= SPELLED
                    likely = evidence.chance >= (EXPLAINS if symbol in implied else LIKELY)
                    if copied or (symbol not in self._wordless and (spelled or likely)):
                        sure = max(evidence.chance, LIKELY) * math.sqrt(evidence.of_word * evidence.of_token)
                        candidates.append((math.log(sure) + 2 * evidence.alike + 2 * copied, word, token))
        if len(candidates) > MAX_CANDIDATES:
            return {}
        # Two kinds of link wait: those of a repeated word or token, which only the links around them can tell apart,
        # and those of a word that belongs to its neighbour's fixed phrase.
        words, tokens = Counter(pair.source), Counter(pair.target)
        starts = {word for _, word, _ in candidates}
        attached = {
            at for word in starts for at in (word - 1, word + 1) if self._only_occurs_beside(pair.source, word, at)
        }
        candidates = [
            (score - (words[pair.source[word]] * tokens[pair.target[token]] > 1) - 3 * (word in attached), word, token)
            for score, word, token in candidates
        ]
        word_of: dict[int, int] = {}
        linked: list[int] = []

        def score_in_context(candidate: tuple[float, int, int]) -> float:
            score, word, token = candidate
            at = bisect.bisect(linked, token)
            if at:
                score += self._jumps[_clipped(word - word_of[linked[at - 1]])] / (token - linked[at - 1])
            if at < len(linked):
                score += self._jumps[_clipped(word_of[linked[at]] - word)] / (linked[at] - token)
            return score

        while candidates:
            _, word, token = max(candidates, key=score_in_context)
            word_of[token] = word
            bisect.insort(linked, token)
            candidates = [other for other in candidates if other[1] != word and other[2] != token]
        return word_of


def _clipped(jump: int) -> int:
    return max(-MAX_JUMP, min(MAX_JUMP, jump))
