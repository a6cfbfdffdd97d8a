"""Grammars that judge a target token by token, while a model is still writing it.

A grammar refuses only what cannot become a well-formed target. That training never had a depth or a combination is no
reason. It may allow too much, since the whole target is parsed again at its end.
"""

from __future__ import annotations

from typing import Any

from fairseq_compgen.notations.terms import MAX_NESTING
from fairseq_compgen.notations.tokens import BRACKETS, CLOSER, QUOTES
from fairseq_compgen.pairs import Words

State = Any
"""Immutable, and never None."""


class Grammar:
    """This one allows every token."""

    def start(self, source: Words) -> State:
        return ()

    def after(self, state: State, token: str) -> State | None:
        """None if the token cannot come next."""
        return state


class Balanced(Grammar):
    """Each closing bracket matches the last open one. The state is the closers and the quote that are awaited."""

    def after(self, state: Words, token: str) -> Words | None:
        if state and state[-1] in QUOTES:
            return state[:-1] if token == state[-1] else state
        if token in QUOTES or token in CLOSER:
            return (*state, CLOSER.get(token, token)) if len(state) < MAX_NESTING else None
        if token in BRACKETS:
            return state[:-1] if state[-1:] == (token,) else None
        return state
