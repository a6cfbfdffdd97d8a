"""A small chart parser, which finds every phrase of a sentence that a table of rules describes.

A rule gives a symbol, a pattern and some fields:

    CLOCK: a? quarter to|before HOUR = plus:-15

Capitals name symbols, `|` parts alternatives, `?` makes a part optional, and `_` is a space within an alternative.
A phrase has its rule's fields and those of its parts. No rule is recursive, so parsing takes linear time.
"""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from fairseq_compgen.core.text import bare, cut_text

Fields = dict[str, Any]

Builder = Callable[[Fields], Fields | None]
"""Works out a symbol's fields from those of its parts, or refuses the phrase."""


class Phrase(NamedTuple):
    symbol: str
    start: int
    stop: int
    fields: Fields


@dataclass
class Node:
    """A node of the trie of all patterns."""

    after: dict[str, Node] = field(default_factory=dict)
    rules: list[tuple[str, Fields]] = field(default_factory=list)


@functools.lru_cache(50_000)
def folded(word: str) -> str:
    """A word as the rules spell it: in lower case, without accents, and `'clock` without its apostrophe."""
    if not word[-1:].isalpha():
        return word
    word = word.casefold().replace("’", "'")
    word = word if word in ("'s", "'m", "'d") else word.lstrip("'")
    return "".join(one for one in unicodedata.normalize("NFKD", word) if not unicodedata.combining(one))


def compile_rules(lines: Iterable[str]) -> Node:
    root = Node()
    for line in filter(None, map(str.strip, lines)):
        symbol, _, rest = line.partition(": ")
        pattern, _, given = rest.partition(" = ")
        nodes = [root]
        for part in pattern.split():
            reached = [_follow(node, one) for node in nodes for one in part.removesuffix("?").split("|")]
            nodes = reached + nodes if part.endswith("?") else reached
        rule = symbol, dict(map(_field, given.split()))
        for node in nodes:
            if rule not in node.rules:
                node.rules.append(rule)
    return root


def _follow(node: Node, alternative: str) -> Node:
    for name in _names(alternative):
        node = node.after.setdefault(name, Node())
    return node


@functools.cache
def _names(alternative: str) -> list[str]:
    if alternative.isupper() or alternative == "'s":
        return [alternative]
    return [folded(bare(token)) for token in cut_text(alternative.replace("_", " "))]


def _field(text: str) -> tuple[str, Any]:
    name, _, value = text.partition(":")
    return name, (value if value.isalpha() else Decimal(value) if "." in value else int(value)) if value else True


class Chart:
    """The phrases of a sentence, built on its words and on the `given` phrases."""

    def __init__(
        self, words: Sequence[str], given: Iterable[Phrase], rules: Node, builders: Mapping[str, Builder]
    ) -> None:
        self.words, self._builders = words, builders
        self._from = [[Phrase(word, at, at + 1, {})] for at, word in enumerate(words)] + [[]]
        for phrase in given:
            self._from[phrase.start].append(phrase)
        self._of: dict[str, list[Phrase]] = {}
        self._starts: set[tuple[str, int]] = set()
        self._stops: set[tuple[str, int]] = set()
        for start in reversed(range(len(words))):
            for phrase in self._from[start]:  # the list grows as phrases are found
                self._of.setdefault(phrase.symbol, []).append(phrase)
                self._starts.add((phrase.symbol, start))
                self._stops.add((phrase.symbol, phrase.stop))
                if phrase.symbol in rules.after:
                    self._extend(rules.after[phrase.symbol], start, phrase.stop, phrase.fields)

    def _extend(self, node: Node, start: int, stop: int, fields: Fields) -> None:
        for symbol, own in node.rules:
            made: Fields | None = {**fields, **own}
            if symbol in self._builders:
                made = self._builders[symbol]({**fields, **own})
            if made is not None:
                self._from[start].append(Phrase(symbol, start, stop, made))
        for part in self._from[stop]:
            # Parts may share a flag, but not a value: `2 hours 3 hours` is not one phrase.
            if part.symbol in node.after and all(fields.get(name, True) is True for name in part.fields):
                self._extend(node.after[part.symbol], start, part.stop, {**fields, **part.fields})

    def all(self, symbol: str) -> list[Phrase]:
        return self._of.get(symbol, [])

    def starts(self, at: int, *symbols: str) -> bool:
        return any((symbol, at) in self._starts for symbol in symbols)

    def stops(self, at: int, *symbols: str) -> bool:
        return any((symbol, at) in self._stops for symbol in symbols)

    def longest_from(self, at: int, *symbols: str) -> Phrase | None:
        return max((one for one in self._from[at] if one.symbol in symbols), key=lambda one: one.stop, default=None)

    def fills(self, start: int, stop: int, symbol: str) -> bool:
        """Whether one phrase of this symbol is exactly this stretch."""
        return any(one.symbol == symbol and one.stop == stop for one in self._from[start])


def places(stretches: Iterable[Any]) -> set[int]:
    """The positions that some phrases or mentions cover."""
    return {at for one in stretches for at in range(one.start, one.stop)}


def is_free(stretch: Any, taken: set[int]) -> bool:
    return taken.isdisjoint(range(stretch.start, stretch.stop))


def longest(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Phrases that do not overlap, in order. A longer one wins, then one that is not weak, then an earlier one."""
    kept: list[Phrase] = []
    taken: set[int] = set()
    for phrase in sorted(phrases, key=lambda one: (one.start - one.stop, "weak" in one.fields, one.start)):
        if is_free(phrase, taken):
            kept.append(phrase)
            taken.update(range(phrase.start, phrase.stop))
    return sorted(kept, key=lambda one: one.start)
