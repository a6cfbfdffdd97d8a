"""The structure that a target's own brackets, commas and quotes give it, whatever its notation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

CLOSER = {"(": ")", "[": "]", "{": "}"}
BRACKETS: dict[str | int, int] = {**dict.fromkeys(CLOSER, 1), **dict.fromkeys(CLOSER.values(), -1)}
"""Each with what it adds to the depth."""

QUOTES = ("'", '"')
SEPARATORS = (",", ";")
AFTER_LABEL = ("=", ":")

MAX_NESTING = 100

Tokens = Sequence[str | int]
"""A target, or a rule's, whose slots count as words."""


class Kind(Enum):
    WORD = auto()
    TEXT = auto()
    """What stands between quotes."""
    CALL = auto()
    """`f ( a , b )` or `( f a b )`"""
    LABELLED = auto()
    """`role = a`"""
    SEQUENCE = auto()
    """Terms side by side, or a list of them."""
    MARK = auto()


class Term(NamedTuple):
    kind: Kind
    start: int
    stop: int
    head: int
    """Where its first word is."""
    parts: tuple[Term, ...] = ()

    def walk(self) -> Iterator[Term]:
        """Every term, parents first."""
        waiting = [self]
        while waiting:
            yield (term := waiting.pop())
            waiting += reversed(term.parts)

    def words(self) -> list[int]:
        """Where its tokens are, other than the marks of the notation."""
        spoken = (range(t.start, t.stop) if t.kind is Kind.TEXT else (t.head,) for t in self.walk() if t.head >= 0)
        return sorted({at for places in spoken for at in places})


def parse(tokens: Tokens) -> Term | None:
    """None if the brackets do not match or nest too deeply."""
    levels: list[tuple[int, list[Term]]] = [(-1, [])]
    at = 0
    while at < len(tokens):
        token, items = tokens[at], levels[-1][1]
        if token in QUOTES and token in tokens[at + 1 :]:
            stop = tokens.index(token, at + 1)
            text = (Term(Kind.TEXT, at + 1, stop, at + 1),) if stop > at + 1 else ()
            items.append(Term(Kind.SEQUENCE, at, stop + 1, at + 1 if text else -1, text))
            at = stop
        elif token in CLOSER:
            if len(levels) > MAX_NESTING:
                return None
            levels.append((at, []))
        elif token in BRACKETS:
            start, inside = levels.pop()
            if start < 0 or CLOSER[str(tokens[start])] != token:
                return None
            _close(tokens, start, at + 1, inside, levels[-1][1])
        else:
            is_mark = token in SEPARATORS or token in AFTER_LABEL
            items.append(Term(Kind.MARK, at, at + 1, -1) if is_mark else Term(Kind.WORD, at, at + 1, at))
        at += 1
    if len(levels) > 1:
        return None
    arguments = _arguments(tokens, levels[0][1])
    if len(arguments) == 1 and (arguments[0].start, arguments[0].stop) == (0, len(tokens)):
        return arguments[0]
    return _sequence(0, len(tokens), arguments)


def _close(tokens: Tokens, start: int, stop: int, inside: list[Term], before: list[Term]) -> None:
    """Adds a bracket to the terms before it. In a target that starts with such a bracket, heads stand inside."""
    if tokens[0] != tokens[start] and before and before[-1].kind is Kind.WORD:
        head = before.pop().head
        before.append(Term(Kind.CALL, head, stop, head, _arguments(tokens, inside)))
    elif inside and inside[0].kind is Kind.WORD and all(item.kind is not Kind.MARK for item in inside[1:2]):
        before.append(Term(Kind.CALL, start, stop, inside[0].head, _unmarked(inside[1:])))
    else:
        before.append(_sequence(start, stop, _arguments(tokens, inside)))


def _arguments(tokens: Tokens, items: list[Term]) -> tuple[Term, ...]:
    runs = groupby(items, lambda item: tokens[item.start] in SEPARATORS)
    return _unmarked([_argument(tokens, list(run)) for separates, run in runs if not separates])


def _argument(tokens: Tokens, items: list[Term]) -> Term:
    if len(items) > 2 and tokens[items[1].start] in AFTER_LABEL:
        value = _unmarked([_side_by_side(items[2:])])
        return Term(Kind.LABELLED, items[0].start, items[-1].stop, items[0].head, value)
    return _side_by_side(items)


def _side_by_side(items: list[Term]) -> Term:
    return items[0] if len(items) == 1 else _sequence(items[0].start, items[-1].stop, _unmarked(items))


def _sequence(start: int, stop: int, parts: tuple[Term, ...]) -> Term:
    return Term(Kind.SEQUENCE, start, stop, parts[0].head if parts else -1, parts)


def _unmarked(items: list[Term]) -> tuple[Term, ...]:
    return tuple([item for item in items if item.kind is not Kind.MARK])
