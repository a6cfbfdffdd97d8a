"""Ties between values: one is computed from another, ordered with it, or decided by it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from decimal import Decimal
from itertools import pairwise

from fairseq_compgen.checks.dependence.rows import Row, Slot, Tie, Training
from fairseq_compgen.core.counts import decides
from fairseq_compgen.core.text import text_of
from fairseq_compgen.core.trees import LIST
from fairseq_compgen.values.roles import has_digits

SORTED_USES = 8
"""A list is kept sorted if this many are. By chance, 8 agree once in 128 times."""

CHANCE = 0.05
"""A range is kept if chance gives so narrow a one less often than this."""

LABEL_USES = 2
"""How many repeats show that a value decides a label."""

BEFORE, AFTER = "<before>", "<after>"
Question = tuple[Hashable, ...]

_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_TIME = re.compile(r"[0-9]{1,4}(?:[-:t ][0-9]{2})+z?")
_CLOCK = re.compile(r"([0-9]{1,2})(?:[:.]([0-9]{2}))? ?([ap])\.?m\.?")
_NO_VALUE = ("true", "false", "none", "null")


def unsaid(training: Training) -> Tie:
    """A value that no words account for, and that varies, is presumed to depend on the values that it resembles.

    It may be computed from those and from any number, as a weekday is from another and `for 2 days`.
    So an unsaid end keeps its start, a total its terms, and the path "docs/notes.txt" the words `docs` and `notes.txt`.
    """

    def depends_on(value: Slot, changed: Slot, row: Row) -> bool:
        if value.argument.owner == changed.argument.owner and value.call != changed.call:
            return False
        short, long = sorted((value.text, changed.text), key=len)
        is_inside = short in long and re.search(rf"(?<![^\W_]){re.escape(short)}(?![^\W_])", long)
        terms = row.said if has_digits(changed.text) else ()
        is_alike = any(training.resemble(value, one) for one in (changed, *terms))
        return bool(is_inside) or (len(training.values[value.key]) > 1 and is_alike)

    def test(new: Row, old: Row) -> bool:
        if not old.unsaid:
            return True
        ours, theirs = ({(one.key, one.text, one.after): one for one in row.said + _sizes(row)} for row in (new, old))
        changed = [(ours | theirs)[value] for value in ours.keys() ^ theirs.keys()]
        kept = {(one.key, one.text) for one in new.unsaid}
        stayed = [one for one in old.unsaid if (one.key, one.text) in kept]
        return not (_has_offsets(old) or any(depends_on(value, one, old) for value in stayed for one in changed))

    return test


def _sizes(row: Row) -> list[Slot]:
    return [one for one, _ in row.together if one.argument.tree.kind == LIST]


def _has_offsets(row: Row) -> bool:
    """Whether the target says at which characters a value starts and stops. Any change may then move it."""
    numbers = {one.text for one in row.unsaid}
    ends = ((len(text_of(row.source[: one.stop])), len(one.text)) for one in row.said)
    return len(numbers) > 1 and any({str(end - size), str(end)} <= numbers for end, size in ends)


def order(training: Training) -> Tie:
    """Two values stand only in a relation that training shows: a minimum stays below its maximum, two towns differ."""
    seen: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for row in training.rows:
        for roles, relation in set(_relations(row)):
            seen[roles][relation] += 1
    allowed = {roles: own for roles, own in seen.items() if len(roles) > 1 or own.total() >= SORTED_USES}
    return lambda new, old: all(relation in allowed.get(roles, "<>") for roles, relation in _relations(new))


def _relations(row: Row) -> Iterator[tuple[tuple[str, ...], str]]:
    for one, other in row.together:
        are_values = one.argument.tree.is_leaf and other.argument.tree.is_leaf and one.text not in _NO_VALUE
        if are_values and (relation := "=" if one.text == other.text else _order(one.text, other.text)):
            yield (one.argument.role, other.argument.role), relation
    for owner, own in row.holders:
        if len(own) > 1 and own[0].parent.kind == LIST and all(item.tree.is_leaf for item in own):
            for first, second in pairwise(item.tree.text.casefold() for item in own):
                yield (owner,), _order(first, second) or ("<" if first <= second else ">")


def _order(one: str, other: str) -> str:
    """Compares two numbers, dates or times. For anything else it returns ""."""
    one, other = (_CLOCK.sub(_on_24_hours, text) for text in (one, other))
    if _NUMBER.fullmatch(one) and _NUMBER.fullmatch(other):
        first, second = [Decimal(one)], [Decimal(other)]
    elif _TIME.fullmatch(one) and _TIME.fullmatch(other):
        first, second = (list(map(Decimal, re.findall("[0-9]+", text))) for text in (one, other))
    else:
        return ""
    return "<" if first < second else ">" if first > second else "="


def _on_24_hours(clock: re.Match[str]) -> str:
    return f"{int(clock[1]) % 12 + 12 * (clock[3] == 'p')}:{clock[2] or '00'}"


def decided(training: Training) -> Tie:
    """A value that decides something keeps its outcome: a city its country, `the song` the label of what follows.

    A number that stays in a narrow range beside some value, as beside `field="rating"`, keeps that range.
    """
    seen: dict[Question, list[tuple[str, str]]] = defaultdict(list)
    for row in training.rows:
        for question, value, outcome in _outcomes(row):
            seen[question].append((value, outcome))
    usual = {
        question: {value: outcome for (value, outcome), _ in reversed(Counter(rows).most_common())}
        for question, rows in seen.items()
        if (decides(rows, LABEL_USES) if question[1] in (BEFORE, AFTER) else decides(rows))
    }
    ranges = {(question, outcome): own for question, rows in seen.items() for outcome, own in _ranges(rows)}

    def holds(question: Question, value: str, outcome: str) -> bool:
        if (bounds := ranges.get((question, outcome))) and _NUMBER.fullmatch(value) and question not in usual:
            return bounds[0] <= Decimal(value) <= bounds[1]
        return question not in usual or usual[question].get(value) == outcome

    return lambda new, old: all(holds(*one) for one in _outcomes(new))


def _outcomes(row: Row) -> Iterator[tuple[Question, str, str]]:
    """Yields what each value might decide: another value of its call, or the label of the slot beside it."""
    yield from (((one.key, other.key), one.text, other.text) for one, other in row.together)
    for left, right in pairwise(row.said):
        between = row.words[left.stop : right.start]
        yield (left.argument.role, BEFORE, between), left.text, right.key
        yield (right.argument.role, AFTER, between), right.text, left.key


def _ranges(rows: list[tuple[str, str]]) -> Iterator[tuple[str, tuple[Decimal, Decimal]]]:
    """Yields each outcome whose numbers lie closer together than chance explains, with their least and greatest."""
    by_outcome: dict[str, list[Decimal]] = defaultdict(list)
    for value, outcome in rows:
        by_outcome[outcome] += [Decimal(value)] if _NUMBER.fullmatch(value) else []
    numbers = sorted(number for own in by_outcome.values() for number in own)
    for outcome, own in by_outcome.items():
        if len(own) > 2:
            share = (bisect_right(numbers, max(own)) - bisect_left(numbers, min(own))) / len(numbers)
            if share ** (len(own) - 1) < CHANCE:
                yield outcome, (min(own), max(own))
