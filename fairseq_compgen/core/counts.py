"""Counts how many rows have a word, a symbol or both, and tests whether one value decides another."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Generic, TypeVar

Word = TypeVar("Word", bound=Hashable)
Symbol = TypeVar("Symbol", bound=Hashable)

OUTCOMES, CONFIRMED = 3, 5
"""`decides` needs repeats of OUTCOMES different outcomes, or CONFIRMED repeats of others than the commonest."""

SLIPS = 0.1
"""For each confirming repeat, this many rows may disagree, as mislabelled ones do."""


class Counts(Generic[Word, Symbol]):
    """A row is its words and its symbols, so `Counts(pairs)` counts source words against target tokens.

    A word may also be a phrase, and a symbol a role or a value. What a row has twice counts once.
    """

    def __init__(self, rows: Iterable[tuple[Iterable[Word], Iterable[Symbol]]]) -> None:
        self.rows_with: dict[Word, list[int]] = defaultdict(list)
        """The numbers of each word's rows."""
        self._symbols_of: list[tuple[Symbol, ...]] = []
        for number, (words, symbols) in enumerate(rows):
            self._symbols_of.append(tuple(dict.fromkeys(symbols)))
            for word in dict.fromkeys(words):
                self.rows_with[word].append(number)
        self.rows = len(self._symbols_of)
        self.words = Counter({word: len(numbers) for word, numbers in self.rows_with.items()})
        self.symbols = Counter(chain.from_iterable(self._symbols_of))
        self._together: dict[Word, Counter[Symbol]] = {}

    def together(self, word: Word) -> Counter[Symbol]:
        """How many of the word's rows have each symbol. It is counted when first asked for."""
        if word not in self._together:
            rows = map(self._symbols_of.__getitem__, self.rows_with.get(word, ()))
            self._together[word] = Counter(chain.from_iterable(rows))
        return self._together[word]

    def predicted_by(self, word: Word, share: float) -> set[Symbol]:
        """The symbols that at least this share of the word's rows have."""
        return {symbol for symbol, both in self.together(word).items() if both >= share * self.words[word]}

    def dice(self, word: Word, symbol: Symbol) -> float:
        """The Dice coefficient: 1 if the two only occur together, and 0 if they never do."""
        return 2 * self.together(word)[symbol] / (self.words[word] + self.symbols[symbol] or 1)


def decides(rows: Iterable[tuple[Hashable, Hashable]], confirmed: int = CONFIRMED) -> bool:
    """Whether each row's value decides its outcome, as a city does its country. Only a repeated value is evidence."""
    by_value: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for value, outcome in rows:
        by_value[value][outcome] += 1
    repeats: Counter[Hashable] = Counter()
    slips = 0
    for outcomes in by_value.values():
        ((usual, times),) = outcomes.most_common(1)
        repeats[usual] += times - 1
        slips += outcomes.total() - times
    others = repeats.total() - max(repeats.values(), default=0)
    return slips <= SLIPS * others and (len(+repeats) >= OUTCOMES or others >= confirmed)
