"""The tree that brackets, commas and quotes give a row of tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from fairseq_compgen.notations.tokens import BRACKETS, CLOSER, QUOTES

SEPARATORS = (",", ";")
AFTER_LABEL = ("=", ":")

MAX_NESTING = 100

_OPERATOR = re.compile(r"[-+*/%^&|<>]+|[<>=!]=")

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
    """The position of its function, label or first word, or -1 if it has none."""
    parts: tuple[Term, ...] = ()

    def walk(self) -> Iterator[Term]:
        """Every term, parents first."""
        waiting = [self]
        while waiting:
            yield (term := waiting.pop())
            waiting += reversed(term.parts)

    def words(self) -> list[int]:
        """The positions of its tokens, other than brackets, commas and quotes."""
        spoken = (range(t.start, t.stop) if t.kind is Kind.TEXT else (t.head,) for t in self.walk() if t.head >= 0)
        return sorted({at for places in spoken for at in places})


def parse_terms(tokens: Tokens, s_expressions: bool | None = None) -> Term | None:
    """None if the brackets do not match or nest too deeply, or if a quote is never closed.

    `( f ( a ) b )` is f with two arguments as an S-expression, and otherwise `f(a)` beside `b`. If `s_expressions`
    is None, a target is taken for one unless it has an infix operator.
    """
    heads_inside = tokens[0] if tokens and tokens[0] in CLOSER else None
    if heads_inside == "(" and (has_infix(tokens) if s_expressions is None else not s_expressions):
        heads_inside = None
    levels: list[tuple[int, list[Term]]] = [(-1, [])]
    at = 0
    while at < len(tokens):
        token, items = tokens[at], levels[-1][1]
        if token in QUOTES and token in tokens[at + 1 :]:
            stop = tokens.index(token, at + 1)
            text = (Term(Kind.TEXT, at + 1, stop, at + 1),) if stop > at + 1 else ()
            items.append(Term(Kind.SEQUENCE, at, stop + 1, at + 1 if text else -1, text))
            at = stop
        elif token == '"' or (token == "'" and at and tokens[at - 1] in (*CLOSER, *SEPARATORS, "=")):
            return None  # any other lone ' is an apostrophe
        elif token in CLOSER:
            if len(levels) > MAX_NESTING:
                return None
            levels.append((at, []))
        elif token in BRACKETS:
            start, inside = levels.pop()
            if start < 0 or CLOSER[str(tokens[start])] != token:
                return None
            _close(tokens, start, at + 1, inside, levels[-1][1], tokens[start] == heads_inside)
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


def has_infix(tokens: Tokens) -> bool:
    """Whether an operator stands between two operands, as in `a + b` and not in `( + a b )`."""
    is_quoted = False
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_quoted ^= token in QUOTES
        if not is_quoted and _is_operator(token) and before not in CLOSER and after not in CLOSER.values():
            return True
    return False


def _is_operator(token: str | int) -> bool:
    return bool(_OPERATOR.fullmatch(str(token)))


def _close(tokens: Tokens, start: int, stop: int, inside: list[Term], before: list[Term], head_inside: bool) -> None:
    """Makes a term of a bracket and what it holds, and adds it to the terms before it."""
    is_infix = not head_inside and len(inside) > 2 and _is_operator(tokens[inside[1].start])
    if not head_inside and before and before[-1].kind is Kind.WORD and not _follows_operand(tokens, before):
        head = before.pop().head
        before.append(Term(Kind.CALL, head, stop, head, _arguments(tokens, inside)))
    elif inside and inside[0].kind is Kind.WORD and not is_infix and all(t.kind is not Kind.MARK for t in inside[1:2]):
        before.append(Term(Kind.CALL, start, stop, inside[0].head, _unmarked(inside[1:])))
    else:
        before.append(_sequence(start, stop, _arguments(tokens, inside)))


def _follows_operand(tokens: Tokens, items: list[Term]) -> bool:
    """Whether the last item is an infix operator, so that in `a * ( b + c )` the `*` is no function."""
    return len(items) > 1 and _is_operator(tokens[items[-1].start]) and items[-2].kind is not Kind.MARK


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
