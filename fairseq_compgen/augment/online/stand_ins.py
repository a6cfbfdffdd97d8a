"""Teaches that an open slot takes any text, by putting words that the model has never seen in a value's place.

Training values are short and few, so a model would otherwise stop copying after `Rio` of `Rio de Janeiro`.
Such a row is no sentence, so it is made in training batches only.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from typing import NamedTuple

from fairseq_compgen.core.pairs import Pair, Words, occurrences
from fairseq_compgen.notations.short import CLOSES, OPENS
from fairseq_compgen.spans.loops import Chance, pick

LOWER = tuple(f"qzx{letter}" for letter in "abcdefg")
CAPITALISED = tuple(f"Qzx{letter}" for letter in "hijklmn")
STAND_INS = LOWER + CAPITALISED
"""A prepared folder's dictionaries count them zero times, so `--rare-dropout` always hides them."""

OPEN = 6
"""A slot is open if it has this many different values."""

KNOWN_INSIDE = 0.3
"""The chance that an inner word is one from inside a training value, such as `of`, or else is in lower case."""


class Copied(NamedTuple):
    slot: Words
    words: Words
    in_source: int
    in_target: int


class StandIns:
    """Works on pairs in the model's spelling of slots. It is falsy if no slot is open."""

    share = 1 / 3
    """The share of the changed rows that get stand-ins."""

    def __init__(self, train: Iterable[Pair], read: Collection[str] = ()) -> None:
        """Of the roles that are `read`, such as `dim.level`, those with only digits get stand-ins for number words.

        The others have such words of their own.
        """
        values: dict[Words, set[Words]] = defaultdict(set)
        parts = [role.rpartition(".") for role in read]
        self._read = {(owner, OPENS) if name.isdecimal() else ("", name + OPENS) for owner, _, name in parts}
        for pair in train:
            for value in _copied(pair, self._read):
                values[value.slot].add(value.words)
        worded = {
            slot for slot in self._read if any(word.isalpha() for words in values.get(slot, ()) for word in words)
        }
        self._open = {slot for slot, seen in values.items() if len(seen) >= OPEN} - worded
        self._inner = sorted(w for slot in self._open for words in values[slot] for w in words[:-1] if w.islower())

    def __bool__(self) -> bool:
        return bool(self._open)

    def replaced(self, pair: Pair, chance: Chance) -> Pair | None:
        """A value that follows another is left alone, since no word would show where the new one starts."""
        copied = list(_copied(pair, self._read))
        ends = {value.in_source + len(value.words) for value in copied}
        options = [value for value in copied if value.slot in self._open and value.in_source not in ends]
        if not options:
            return None
        slot, old, *starts = pick(options, chance)
        new = list(
            (CAPITALISED if old[-1][0].isupper() else LOWER)[
                : 1 + int(chance.random() * (3 if slot in self._read else len(LOWER)))
            ]
        )
        for at in range(1, len(new) - 1):
            if chance.random() < KNOWN_INSIDE:
                new[at] = pick(self._inner, chance) if self._inner and chance.random() < 0.5 else LOWER[at]
        return Pair(*((*side[:at], *new, *side[at + len(old) :]) for side, at in zip(pair, starts, strict=True)))


def _copied(pair: Pair, read: Container[Words]) -> Iterator[Copied]:
    """Yields the values in plain words that each side has once. A slot is named by its key or the last label."""
    source, target = pair
    label, start = "", 0
    for at, token in enumerate(target):
        if token.endswith(OPENS):
            start = at + 1
        elif token == CLOSES and start:
            words, opener = target[start:at], target[start - 1]
            slot = (label if opener == OPENS else "", opener)
            is_plain = slot in read or all(word[0].isalpha() for word in words)
            found = occurrences(words, source) if words and is_plain else []
            if len(found) == 1 == len(occurrences(words, target)):
                yield Copied(slot, words, found[0], start)
            start = 0
        elif not start and token not in "([{}])":
            label = token
