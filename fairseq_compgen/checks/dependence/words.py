"""Ties between a slot and the rest of its sentence, which may complete it, suit its value, or decide its label."""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from fairseq_compgen.checks.dependence.rows import Row, Slot, Tie, Training
from fairseq_compgen.core.counts import Counts
from fairseq_compgen.domains.slots.classes import SHARED

CHANCE = 0.15
"""A word suits one value if it always has that value, and chance gives any value that less often than this."""

ANNOUNCES = 4
"""A word announces a value if it stands before one this often, and ends only one sentence."""

SLIP = 6
"""A common label that follows a word only once is taken for a mistake there if a similar label does so this often."""

MARGIN = 1.0
"""By how many nats another function may fit the words better."""

Phrase = tuple[str, str]
"""A slot's key, and what stands before it."""


def phrases(training: Training) -> Tie:
    """Keeps a slot beside the slot that it always stands beside, if their values are alike: `between 400` `and 800`.

    It also keeps the neighbours where they decide a label: `at 5` is an arrival after `arriving on Friday`, and
    otherwise a departure.
    """
    beside: dict[tuple[Phrase, int], set[Phrase | None]] = defaultdict(set)
    labels = Counter((one.argument.owner, one.after, one.key) for row in training.rows for one in row.said)
    anywhere = Counter((one.after, one.key) for row in training.rows for one in row.said)
    roles = {(owner, key) for owner, _, key in labels}
    alike: set[tuple[Phrase, int]] = set()
    placed = {_place(slot, side, other) for row in training.rows for slot, side, other in _neighbours(row)}
    for row in training.rows:
        for slot, side, other in _neighbours(row):
            beside[(slot.key, slot.after), side].add(other and (other.key, other.after))
            if other and other.call == slot.call and other.key != slot.key and training.resemble(slot, other):
                alike.add(((slot.key, slot.after), side))
    bound = {place: beside[place] for place in alike if len({one and one[0] for one in beside[place]}) == 1}
    openers = {after for (_, after), side in bound if side}

    @functools.cache
    def rivals_of(owner: str, key: str) -> list[str]:
        sizes = {one: min(len(training.values[key]), len(training.values[one])) for of, one in roles if of == owner}
        return [one for one in sizes if one != key and training.shared(key, one) >= max(2, SHARED * sizes[one])]

    def holds(slot: Slot, side: int, other: Slot | None) -> bool:
        if (own := bound.get(((slot.key, slot.after), side))) and (other and (other.key, other.after)) not in own:
            return False
        owner, after = slot.argument.owner, slot.after
        if after in openers and not anywhere[after, slot.key]:  # as the upper end is in `between 800`
            return False
        rivals = rivals_of(owner, slot.key)
        is_odd = anywhere[after, slot.key] < 2 and training.values[slot.key].total() > SLIP
        if is_odd and any(anywhere[after, one] >= SLIP for one in rivals):  # as one origin after `to` is
            return False
        is_contested = any(labels[owner, after, one] for one in rivals)
        is_repeated = other is not None and other.key == slot.key and other.argument.owner != owner
        return not (is_contested or is_repeated) or _place(slot, side, other) in placed

    return lambda new, old: all(holds(*one) for one in _neighbours(new))


def _neighbours(row: Row) -> Iterator[tuple[Slot, int, Slot | None]]:
    """Yields each slot with the one before it, as side 0, and with the one after it, as side 1."""
    padded = [None, *row.said, None]
    return ((slot, side, padded[at + 2 * side]) for at, slot in enumerate(row.said) for side in (0, 1))


def _place(slot: Slot, side: int, other: Slot | None) -> tuple[str, str, int, str | None]:
    return slot.argument.role, slot.after, side, other and other.argument.role


def suited(training: Training) -> Tie:
    """Keeps a word with the one value that it goes with, as `or lower` with `buy`. No sentence may stop at `on`."""
    by_key: dict[str, list[tuple[set[str], set[str]]]] = defaultdict(list)
    for row in training.rows:
        for key in {slot.key for slot in row.said}:
            by_key[key].append((set(row.words) - {""}, {slot.text for slot in row.said if slot.key == key}))
    suits: dict[str, dict[str, set[str]]] = {}
    for key, rows in by_key.items():
        counts = Counts(rows)
        chance = CHANCE / max(len(counts.symbols) - 1, 1)
        suits[key] = {
            word: {one for one in counts.predicted_by(word, 1) if (counts.symbols[one] / counts.rows) ** uses < chance}
            for word, uses in counts.words.items()
            if uses > 1
        }
    endings = Counter(map(_last_word, training.rows))
    announcing = Counter(slot.after for row in training.rows for slot in row.said)

    def test(new: Row, old: Row) -> bool:
        if endings[last := _last_word(new)] < 2 and announcing[last] >= ANNOUNCES:  # that one sentence was cut off
            return False
        have = {(slot.key, slot.text) for slot in new.said}
        wanted = ((key, text) for key, _ in have for word in new.words for text in suits.get(key, {}).get(word, ()))
        return all(one in have for one in wanted)

    return test


def _last_word(row: Row) -> str:
    return next((word for word in reversed(row.words) if not word or word[-1].isalnum()), "")


def function(training: Training) -> Tie:
    """A slot may decide the function: `move it to Friday` changes a date, and `move it` does something else.

    So when slots come or go, naive Bayes reads the function from the words, among the rows that agree in those slots.
    Likewise when a word comes in without a slot that it always has.
    """
    with_word: dict[str, int] = defaultdict(int)  # each set of rows is the bits of a number
    with_key: dict[str, int] = defaultdict(int)
    with_function: dict[tuple[str, ...], int] = defaultdict(int)
    for number, row in enumerate(training.rows):
        with_function[row.functions] |= 1 << number
        for index, own in ((with_word, set(row.words) - {""}), (with_key, _keys(row))):
            for one in own:
                index[one] |= 1 << number

    @functools.lru_cache(100_000)
    def log_chance(word: str, rows: int, agreeing: int) -> float:
        share = with_word[word].bit_count() / len(training.rows)
        for known in (rows, agreeing):  # each estimate is the prior of the next
            share = ((with_word[word] & known).bit_count() + share) / (known.bit_count() + 1)
        return math.log(share)

    @functools.lru_cache(100_000)
    def comes_with(word: str, functions: tuple[str, ...]) -> list[str]:
        rows = with_word.get(word, 0) & with_function.get(functions, 0)
        return [key for key, own in with_key.items() if rows and rows & own == rows]

    def test(new: Row, old: Row) -> bool:
        keys, agreeing = _keys(new), -1
        expected = {key for word in set(new.words) - set(old.words) for key in comes_with(word, new.functions)}
        for key in (keys ^ _keys(old)) | (expected - keys):
            agreeing &= with_key[key] if key in keys else ~with_key[key]
        if agreeing == -1 or len(new.functions) != 1:
            return True
        words = [word for word in dict.fromkeys(new.words) if with_word.get(word)]
        fit = {
            name: sum(log_chance(word, rows, rows & agreeing) for word in words)
            for name, rows in with_function.items()
            if len(name) == 1 and (rows & agreeing or name == new.functions)
        }
        return fit.get(new.functions, 0) + MARGIN >= max(fit.values(), default=0)

    return test


def _keys(row: Row) -> set[str]:
    return {slot.key for slot in row.said}
