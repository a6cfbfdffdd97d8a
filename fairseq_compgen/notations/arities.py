"""The grammar that gives each function of a program as many arguments as it takes."""

from __future__ import annotations

import math
from typing import NamedTuple

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.terms import SEPARATORS
from fairseq_compgen.core.tokens import BRACKETS, CLOSER, QUOTES
from fairseq_compgen.notations.expressions import CONSTANT
from fairseq_compgen.notations.grammar import Grammar, State
from fairseq_compgen.notations.types import Types


class Counted(NamedTuple):
    inner: State
    room: tuple[tuple[int, float], ...] = ()
    """For each open bracket, the fewest and the most commas that may still come."""
    last: str = ""
    quote: str = ""


class Arities(Grammar):
    """Adds to a grammar that `f ( a ,` and `a (` cannot be, if f takes one argument and a is a constant.

    A model leaves out the final closing brackets, so the calls that are open at its end must be judged then, by
    `Types.keeps_limits`. So must an S-expression, which has no commas to count.
    """

    def __init__(self, grammar: Grammar, types: Types) -> None:
        self._grammar, self._types = grammar, types

    def start(self, source: Words) -> Counted:
        return Counted(self._grammar.start(source))

    def after(self, state: Counted, token: str) -> Counted | None:
        inner, room, last, quote = state
        if (inner := self._grammar.after(inner, token)) is None:
            return None
        if quote or token in QUOTES:
            return Counted(inner, room, token, "" if token == quote else quote or token)
        if token in CLOSER and not last:
            return Counted(inner, quote=" ")  # an S-expression or a list: no token ends this quote
        if token in CLOSER:
            least, most = self._types.limits(last)
            return None if most == CONSTANT else Counted(inner, (*room, (least - 1, most - 1)), token)
        least, most = room[-1] if room else (0, math.inf)
        if token in BRACKETS:
            return Counted(inner, room[:-1], token) if least <= 0 else None
        if token in SEPARATORS and room:
            return Counted(inner, (*room[:-1], (least - 1, most - 1)), token) if most > 0 else None
        return Counted(inner, room, token)
