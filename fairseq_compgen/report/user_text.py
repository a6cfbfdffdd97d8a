"""Writes pairs, rules and spans as the user's file has them, and not in the tokens of derivations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.text import text_of
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import holes

_HOLE = re.compile(r"^\$(?=\d+$)")
_STAND_IN = "9071503"
"""While a target is written, the hole `$1` is this number followed by 1, since most notations have no `$1`."""

_SYNTAX = frozenset('()[]{},"')
_NAME = re.compile(r"[^\W\d]\w*")


class Text(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source} → {self.target}" if self.target else self.source


class UserText:
    def __init__(self, form: Form, train: Sequence[Pair]) -> None:
        """`form` is that of the tokens, and `train` is as the file has it."""
        self._form = form
        names = dict.fromkeys(name for pair in train for name in _NAME.findall(" ".join(pair.target)))
        self._spellings = {name.casefold(): name for name in names} | {name: name for name in names}

    def of(self, tokens: Pair) -> Text:
        """Writes a pair or a part of one. A part that is no target by itself is given as its names and values.

        `to $1 → book ( city = $1 )` is `{"name": "book", "arguments": {"city": $1}}` in JSON, and `city = " Oslo "` is
        `city = Oslo`.
        """
        numbered = Pair(*(tuple([_HOLE.sub(_STAND_IN, token) for token in side]) for side in tokens))
        if whole := tokens.target and (self._form.decode(tokens) or self._form.decode(numbered)):
            sides = whole.source, self._form.verbatim(whole)
            return Text(*(" ".join(side).replace(_STAND_IN, "$") for side in sides))
        return Text(text_of(tokens.source), self._names_and_values(tokens))

    def of_rule(self, rule: Rule) -> Text:
        return self.of(Node(rule, holes(rule.arity)).pair)

    def _names_and_values(self, tokens: Pair) -> str:
        """A name that no target of the file has, such as `ARGMAX` for a subquery, is left out with an ellipsis."""

        def spelling(name: re.Match[str]) -> str:
            return self._spellings.get(name[0]) or self._spellings.get(name[0].casefold(), "…")

        kept, is_quoted = [], False
        for token in self._form.spelled_out(tokens.target):
            is_quoted ^= token == '"'
            if token not in _SYNTAX:
                kept.append(token if is_quoted or token in tokens.source else _NAME.sub(spelling, unquote(token)))
        return text_of(kept)
