"""Grammars that judge a target token by token, while a model is still writing it.

A grammar refuses only what cannot become a well-formed target. That training never had a depth or a combination is no
reason. It may allow too much, since the whole target is parsed again at its end.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.terms import MAX_NESTING
from fairseq_compgen.core.tokens import BRACKETS, CLOSER, QUOTES

State = Any
"""A grammar's state is immutable, and never None."""


class Grammar:
    """The base grammar allows every token."""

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


class OrUnparsed(Grammar):
    """Allows any tokens after the mark of an unparsed target. A model has that mark only if training has it."""

    def __init__(self, grammar: Grammar, mark: str, only: Container[str] = ()) -> None:
        """With `only`, one of those tokens follows the mark, and nothing more."""
        self._grammar, self._mark, self._only = grammar, mark, only

    def start(self, source: Words) -> State:
        return True, self._grammar.start(source)

    def after(self, state: State, token: str) -> State | None:
        is_first, inner = state
        if inner is None and self._only:
            return (False, None) if is_first and token in self._only else None
        if inner is None or (is_first and token == self._mark):
            return True, None
        return None if (inner := self._grammar.after(inner, token)) is None else (False, inner)
