"""Judges whether a predicted program says what its sentence does: nothing less, and nothing more.

A decoder that has never seen "the town with the highest density" prefers a program that it knows, and may drop
`density`. Counts of words against symbols know nothing of nesting, and so have no such preference.
"""

from __future__ import annotations

import functools
import hashlib
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.terms import SEPARATORS
from fairseq_compgen.core.tokens import BRACKETS, QUOTES

MISSING, SURPLUS = 2.0, 0.5
"""The weights of its nats beside the model's, for too few of a symbol and for too many. The second is low, since a word
that training lacks may say any symbol."""

MOST_NATS = 8.0
"""The most that one symbol can cost, before the weight."""

RARE = 0.003
"""Even a symbol that training's words always explain appears unexplained this often."""


@dataclass(frozen=True)
class Lexicon:
    """It holds only digests of training's words and targets, since an export must hold no training sentence."""

    chances: dict[str, dict[str, float]]
    """By word and symbol, the probability that the word produces the symbol. A word has one symbol at most."""
    unexplained: dict[str, float]
    """How many times a target has each symbol that no word produced, on average."""
    targets: list[str] = field(default_factory=list)
    new_target: float = 0.0
    """The nats that a prediction loses if it is none of `targets`. It is 0 unless training's targets mostly recur."""

    def penalty(self, written: Pair, target: Words) -> float:
        """How many nats a prediction loses. `written` is in the model's form, and `target` as the file has it."""
        words, symbols = words_and_symbols(written)
        produced: dict[str, list[float]] = defaultdict(list)
        for word in words:
            for symbol, chance in self.chances.get(digest(word), {}).items():
                produced[symbol].append(chance)
        counts = Counter(symbols)
        known = sorted((produced.keys() | counts.keys()) & self.unexplained.keys())
        surprise = sum(_surprise(counts[one], produced[one], self.unexplained[one] + RARE) for one in known)
        return surprise + self.new_target * (digest(" ".join(target)) not in self._targets)

    @functools.cached_property
    def _targets(self) -> frozenset[str]:
        return frozenset(self.targets)


def words_and_symbols(pair: Pair) -> Pair:
    """A quoted text is no symbol, as it is copied. Its word still counts: "ayr" produces `town` in `town("ayr")`.

    `parent_1` and `parent_2` are one symbol. They are said in the same words, and only types tell them apart.
    """
    symbols, quote = [], ""
    for token, after in zip(pair.target, (*pair.target[1:], ""), strict=False):
        if token in QUOTES and quote in ("", token):
            quote = "" if quote else token
        elif not (quote or token in BRACKETS or token in SEPARATORS):
            symbols.append(token.rstrip("0123456789") if after == "(" else token)
    return Pair(tuple(map(str.casefold, pair.source)), tuple(symbols))


@functools.lru_cache(50_000)
def digest(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="surrogatepass"), digest_size=6).hexdigest()


def _surprise(count: int, chances: list[float], rate: float) -> float:
    """The weighted nats by which a symbol's count is less likely than its likeliest count.

    Each word gives the symbol once with its chance. More come unexplained, by a Poisson distribution with this rate.
    """
    odds = [1.0]
    for times in range(1, max(count, len(chances) + math.ceil(rate)) + 1):
        odds.append(odds[-1] * rate / times)
    for chance in chances:
        odds = [(1 - chance) * same + chance * fewer for same, fewer in zip(odds, (0.0, *odds), strict=False)]
    nats = -math.log(max(odds[count] / max(odds), math.exp(-MOST_NATS)))
    return nats * (MISSING if count < sum(chances) else SURPLUS)
