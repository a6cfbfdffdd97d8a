"""Learns the words for values that a sentence does not spell out, as `four` for 4 or `asap` for "urgent"."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from fairseq_compgen.core.counts import Counts
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.trees import CALL, Tree
from fairseq_compgen.domains.slots.values import Value, free_words
from fairseq_compgen.notations.schema import holders

MAX_WORDS = 3
MIN_USES = 2
"""How many rows must have a value and its wording. In a single row, any rare word would fit as well."""

SURE_USES = 4

PRECISE = 0.7
"""This share of a wording's sentences must have the value, and at least twice the share of all sentences that do."""


class Wordings:
    def __init__(self, free: list[Words], found: list[list[Value]], trees: list[Tree]) -> None:
        """Takes each row's `free_words`, values and target."""
        functions = [[node.text for node in tree.walk() if node.kind == CALL] for tree in trees]
        rows = list(zip(progress(free, "learning wordings"), found, strict=True))
        self._counts = Counts((_phrases(words), (value.meaning for value in values)) for words, values in rows)
        self._functions = Counts(zip(map(_phrases, free), functions, strict=True))
        calls = Counter(owner for tree in trees for owner, _ in holders(tree))
        uses = Counter((value.argument.role, value.meaning) for values in found for value in values)
        self._is_constant = lambda one: uses[one.argument.role, one.meaning] == calls[one.argument.owner] > 1

    def find(self, value: Value, free: Words) -> list[tuple[int, int]]:
        """Returns where the sentence has the value's commonest wording, or nothing if two wordings tie.

        Among equally common ones, the longest wins if each of its words predicts the value too.
        """
        if value.is_negative or self._is_constant(value):
            return []
        sure = {words for words in _phrases(free) if self._predicts(words, value.meaning)}

        def rank(words: Words) -> tuple[int, bool, int]:
            is_whole = all((word,) in sure or not word.isalnum() for word in words)
            return self._counts.together(words)[value.meaning], is_whole, len(words) if is_whole else -len(words)

        ranks = {words: rank(words) for words in sure}
        best = [words for words in sure if ranks[words] == max(ranks.values())]
        if len(best) != 1:
            return []
        return [(start, start + len(best[0])) for start in occurrences(best[0], free)]

    def _predicts(self, words: Words, value: Hashable) -> bool:
        """Words that go as well with a function, as a verb does, are taken to name the function."""
        counts, functions = self._counts, self._functions
        share = min(max(PRECISE, 2 * counts.symbols[value] / counts.rows), 1)
        return counts.together(words)[value] >= max(MIN_USES, share * counts.words[words]) and all(
            functions.dice(words, one) < counts.dice(words, value) for one in functions.together(words)
        )


def drop_out_of_place(found: list[list[Value]], sources: list[Words]) -> None:
    """Drops a wording that does not stand where its key's other values do, on both sides.

    It may have come with its value by chance, or be a part of a longer one: `past six` of `half past six`, `not` of
    `not closed`. If the key has no other value with words, SURE_USES rows are evidence enough.
    """
    beside: dict[tuple[str, int, str], set[Words]] = defaultdict(set)
    wordings: dict[str, Counter[Words]] = defaultdict(Counter)
    waiting = []
    for values, source in zip(found, sources, strict=True):
        padded = ("", *free_words(source, values), "")
        for value in values:
            if value.anchor:
                words, sides = source[slice(*value.anchor)], (padded[value.anchor[0]], padded[value.anchor[1] + 1])
                places = [(value.name, side, word) for side, word in enumerate(sides) if word[-1:].isalnum()]
                wordings[value.name][words] += 1
                waiting += [] if value.is_spelled else [(value, words, places)]
                for place in places:
                    beside[place].add(words)
    for value, words, places in waiting:
        own = wordings[value.name]
        is_parallel = all(len(beside[place]) > 1 for place in places)
        if not (is_parallel if len(own) > 1 else own[words] >= SURE_USES):
            value.anchor = None


def _phrases(free: Words) -> Iterator[Words]:
    for start in range(len(free)):
        for stop in range(start + 1, min(start + MAX_WORDS, len(free)) + 1):
            if not free[stop - 1]:
                break
            if free[start][-1].isalnum() and free[stop - 1][-1].isalnum():
                yield free[start:stop]
