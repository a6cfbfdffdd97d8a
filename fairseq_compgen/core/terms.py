"""The tree that brackets, commas and quotes give a row of tokens."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from fairseq_compgen.core.tokens import BRACKETS, CLOSER, QUOTES

SEPARATORS = (",", ";")
AFTER_LABEL = ("=", ":")

MAX_NESTING = 100

_BEFORE_ARGUMENT = frozenset((*CLOSER, *SEPARATORS, "="))
_OPERATOR = re.compile(r"[-+*/%^&|<>]+|[<>=!]=")

Tokens = Sequence[str]

Stretch = tuple[int, int]
"""Where some tokens start and stop."""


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


class Call(NamedTuple):
    """`f ( g ( a ) , b )` is ("f", 2, "g"). A number in place of a symbol is a hole."""

    function: str | int
    arity: int
    first_argument: str | int | None


class Outline(NamedTuple):
    """What the tree says about a term in which some parts have become numbered holes."""

    head: str | int | None
    roles: dict[int, str]
    """By hole: "argument 2 of f", "agent= in argument 1 of f", or "after a" among terms side by side."""
    calls: tuple[Call, ...]
    """The term itself if it is a call, and each call whose function is a hole."""


def outline(top: Term, tokens: Tokens, holes: Sequence[tuple[Stretch, int]]) -> Outline:
    """`holes` has the tokens that each hole stands for. One that repeats has the role of its first occurrence."""
    hole_at = {at: (hole, stretch) for stretch, hole in holes for at in range(*stretch)}
    roles: dict[int, str] = {}
    calls = []

    def is_hole(term: Term) -> bool:
        return term.start in hole_at and term.stop <= hole_at[term.start][1][1]

    def symbol(term: Term) -> str | int | None:
        if term.kind is Kind.SEQUENCE and term.parts and not is_hole(term):
            return symbol(term.parts[0])
        at = term.start if is_hole(term) else term.head
        return hole_at[at][0] if at in hole_at else tokens[at] if at >= 0 else None

    def name(term: Term) -> str:
        return f"slot {head + 1}" if isinstance(head := symbol(term), int) else str(head)

    def template() -> str:
        kept = (at for at in range(top.start, top.stop) if at not in hole_at or at == hole_at[at][1][0])
        return " ".join(f"${hole_at[at][0] + 1}" if at in hole_at else tokens[at] for at in kept)

    def visit(term: Term, role: str) -> None:
        head = symbol(term)
        if isinstance(head, int) and (is_hole(term) or term.kind is not Kind.SEQUENCE):
            roles.setdefault(head, role)
        if is_hole(term):
            return
        # A name of several words fills one hole, and counts as one argument.
        parts = [part for part in term.parts if not is_hole(part) or part.start == hole_at[part.start][1][0]]
        if term.kind is Kind.CALL and head is not None and (term is top or isinstance(head, int)):
            calls.append(Call(head, len(parts), symbol(parts[0]) if parts else None))
        for at, part in enumerate(parts):
            if term.kind is Kind.CALL:
                function = f"a slot in {template()}" if isinstance(head, int) else head
                visit(part, f"argument {1 if part.kind is Kind.LABELLED else at + 1} of {function}")
            elif term.kind is Kind.LABELLED:
                visit(part, f"{name(term)}= in {role}")
            else:
                visit(part, f"after {name(parts[at - 1])}" if at else role)

    visit(top, "")
    return Outline(symbol(top), roles, tuple(calls))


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
        elif token == '"' or (token[:1] == "'" and at and tokens[at - 1] in _BEFORE_ARGUMENT and not heads_inside):
            return None  # any other lone ' is an apostrophe, or Lisp's quote
        elif token in CLOSER:
            if len(levels) > MAX_NESTING:
                return None
            levels.append((at, []))
        elif token in BRACKETS:
            start, inside = levels.pop()
            if start < 0 or CLOSER[tokens[start]] != token:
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


@functools.lru_cache(10_000)
def _is_operator(token: str) -> bool:
    return bool(_OPERATOR.fullmatch(token))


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
    if len(items) == 1 and items[0].head >= 0:  # the commonest case, and much quicker
        return (items[0],)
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
