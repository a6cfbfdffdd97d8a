"""Fills the columns or keys of a new row that are neither its source nor its target."""

from __future__ import annotations

import itertools
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import Any

from fairseq_compgen.formats.columns import plain
from fairseq_compgen.formats.corpus import SAMPLE, Entry, Record, Texts

logger = logging.getLogger(__name__)

_ID = re.compile(r"(?:.* )?(?:id|idx|index|uid|uuid|guid|key)")
_COUNT = re.compile("[0-9]{1,18}")
_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w+(?:\.\w+)*|[<>!]=|\S")

MOST_GROUPS = 8
"""A word that more groups have says nothing about any of them."""

LEAD = 0.2
"""The votes by which a sure guess beats the next. A word that one row alone has gives a third of a vote."""


class Groups:
    """Guesses a new target's group from its words, such as a query's database from its tables and columns."""

    def __init__(self, rows: Iterable[tuple[str, str]]) -> None:
        """`rows` are the training targets, each with its group."""
        self._seen: dict[str, Counter[str]] = defaultdict(Counter)
        for target, group in rows:
            for word in _words(target):
                self._seen[word][group] += 1

    def guess(self, target: str, lead: float = LEAD, own: str | None = None) -> str | None:
        """For a training row, `own` is its group, and the row itself does not vote."""
        votes: dict[str, float] = defaultdict(float)
        for word in _words(target):
            if (seen := self._seen.get(word)) and len(seen) <= MOST_GROUPS:
                counts = {group: left for group, count in seen.items() if (left := count - (group == own))}
                for group, count in counts.items():
                    votes[group] += count / (count + 2) / len(counts) ** 2
        best, second, *_ = [*sorted(votes.values(), reverse=True), 0.0, 0.0]
        return max(votes, key=votes.__getitem__) if votes and best - second >= lead else None


class Extras:
    """Learns from the training rows how to fill each key that is not among `own`."""

    def __init__(self, records: Sequence[Record], texts: Sequence[Texts], own: Container[str | None]) -> None:
        seen: dict[str, list[tuple[Texts, Any]]] = defaultdict(list)
        for record, row in zip(records, texts, strict=True):
            for key, value in record.items():
                if key not in own:
                    seen[key].append((row, value))
        self._fillers = {key: _filler(key, values) for key, values in seen.items()}

    def filled(self, record: Record, source: str, target: str) -> Record:
        """Returns the record with new values under those keys."""
        return {key: self._fillers[key](source, target) if key in self._fillers else old for key, old in record.items()}


def _filler(key: str, seen: list[tuple[Texts, Any]]) -> Entry:
    """Learns how to fill one key: with a copy of the source or target, a new id, a constant or a guessed category.

    Any other value would belong to another row, so the key is then null.
    """
    values = [value for _, value in seen]
    if copy := _copy(seen, 0) or _copy(seen, 1):
        return copy
    is_id = bool(_ID.fullmatch(plain(key)))
    if all(isinstance(value, str) for value in values) and len(set(values)) == len(values) and (is_id or values[1:]):
        if all(map(_COUNT.fullmatch, values)):
            numbers = itertools.count(max(map(int, values)) + 1)
            return lambda *_: type(values[0])(next(numbers))
        if is_id:
            taken = set(values)
            names = (new for number in itertools.count(1) if (new := f"new-{number}") not in taken)
            return lambda *_: next(names)
    if all(value == values[0] for value in values):
        return lambda *_: values[0]
    return _category(key, seen)


def _copy(seen: list[tuple[Texts, Any]], side: int) -> Entry | None:
    """For a key that repeats the source (side 0) or the target (side 1), as text or as a list of tokens."""
    both = [(row[1 + side], value) for row, value in seen[:SAMPLE]]
    if all(isinstance(value, str) and value.split() == text.split() for text, value in both):
        return lambda *pair: pair[side]
    if all(value == text.split() for text, value in both):
        return lambda *pair: pair[side].split()
    if all(isinstance(value, list) and _letters(map(str, value)) == _letters(text) for text, value in both):
        return lambda *pair: _TOKEN.findall(pair[side])
    return None


def _category(key: str, seen: list[tuple[Texts, Any]]) -> Entry:
    """Guesses the value if that works for most training rows, and is almost never wrong."""
    rows = [(target, repr(value)) for (_, _, target), value in seen]
    values: dict[str | None, Any] = {repr(value): value for _, value in seen}
    if 2 * len(values) <= len(rows):
        groups, sample = Groups(rows), rows[:: len(rows) // SAMPLE + 1]
        right = [guess == group for target, group in sample if (guess := groups.guess(target, own=group))]
        if 2 * sum(right) > len(sample) and sum(right) >= 0.95 * len(right):
            return lambda _, target: values.get(groups.guess(target))
    logger.info("new rows have no value under %r, because a pair does not decide it", key)
    return lambda *_: None


def _words(target: str) -> Iterable[str]:
    return dict.fromkeys(_WORD.findall(target.casefold()))


def _letters(parts: Iterable[str]) -> str:
    return "".join(_WORD.findall("".join(parts)))
