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


def drop_doubtful(found: list[list[Value]], sources: list[Words]) -> None:
    """Keeps a wording only where training shows that it means its value by itself.

    It must stand where its key's other values do, in MIN_USES rows, or else it may have come with its value by chance.
    `past six` of `half past six` and `not` of `not closed` do not. If its key has no other words, it needs SURE_USES.
    For a number, the sentence's other numbers must vary: `2 adults` does not mean 5 if `3 kids` always follows.
    """
    uses = [
        (one, source, values) for values, source in zip(found, sources, strict=True) for one in values if one.anchor
    ]
    said = {one: one.words_in(source) for one, source, _ in uses}
    numerals = {words[0] for one, words in said.items() if one.is_number and len(words) == 1}
    beside: dict[Hashable, set[Words]] = defaultdict(set)
    other_numbers: dict[Words, set[Words]] = defaultdict(set)
    sides: dict[Value, list[Hashable]] = {}
    for value, source, values in uses:
        (start, stop), padded = value.anchor or (0, 0), ("", *free_words(source, values), "")
        sides[value] = [(value.name, at > start, padded[at]) for at in (start, stop + 1) if padded[at][-1:].isalnum()]
        for place in (value.name, *sides[value]):
            beside[place].add(said[value])
        rest = (word for word in source[:start] + source[stop:] if word in numerals or word[:1].isdecimal())
        other_numbers[said[value]].add(tuple(rest) if value.is_number else ())
    in_place = [one for one in said if len(beside[one.name]) < 2 or all(len(beside[at]) > 1 for at in sides[one])]
    times, is_in_place = Counter(said[one] for one in in_place), set(in_place)
    for value, words in said.items():
        is_sure = value in is_in_place and times[words] >= (MIN_USES if len(beside[value.name]) > 1 else SURE_USES)
        if not (value.is_spelled or (is_sure and (len(other_numbers[words]) > 1 or () in other_numbers[words]))):
            value.anchor = None


def _phrases(free: Words) -> Iterator[Words]:
    for start in range(len(free)):
        for stop in range(start + 1, min(start + MAX_WORDS, len(free)) + 1):
            if not free[stop - 1]:
                break
            if free[start][-1].isalnum() and free[stop - 1][-1].isalnum():
                yield free[start:stop]
