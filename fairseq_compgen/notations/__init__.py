"""A notation is a way of writing targets. Nothing outside this package parses one."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from typing import Any, cast

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.tokens import mostly_bracketed
from fairseq_compgen.notations import sql
from fairseq_compgen.notations.brackets import Brackets
from fairseq_compgen.notations.calls import Calls, Flat
from fairseq_compgen.notations.forms import Form, Forms
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.json import Json
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.notations.python import Python
from fairseq_compgen.notations.replies import are_prose, may_be_reply
from fairseq_compgen.notations.spaced import ModelTokens, Tokens
from fairseq_compgen.notations.tags import Tags

AUTO = "auto"

PARSED: dict[str, Any] = {"python": Python, "json": Json, "brackets": Brackets, "tags": Tags, "sql": sql.Sql}
"""The notations that have a real parser. Each is also the form of its own tokens."""

NOTATIONS = (AUTO, "calls", *PARSED, "flat")

OWN_FORMS: Sequence[type[Form]] = (Tokens, ModelTokens, *PARSED.values())
"""The forms that a prepared folder of a user's pairs may have."""

SAMPLE = 300
MOSTLY = 0.8
"""`auto` takes the first notation that parses this share of the targets."""

NEARLY_ALL = 0.97

_LITERAL = re.compile(r"""["'=]|[(,] ?-?\d""")
_TAG = re.compile(r"(^| )(O($| )|[BSU][-_]\S|I-\S)", re.IGNORECASE)


def learn_notation(title: str, train: Sequence[Pair], guide: Guide | None = None) -> Notation:
    title = detect(train) if title == AUTO else title
    if title in PARSED:
        notation: Notation = PARSED[title].learn(train, guide or Guide())
        return notation
    return (Calls if title == "calls" else Flat).learn(train)


def calls_or_flat(train: Sequence[Pair]) -> Notation:
    """The notation for targets that no real parser reads. The pairs may be in words or in tokens."""
    return (Calls if mostly_bracketed(pair.target for pair in train) else Flat).learn(train)


def stored_notation(forms: Forms | None, train: Sequence[Pair]) -> Notation:
    """A notation that has a parser is stored as the form of a prepared folder."""
    return cast(Notation, forms.trees) if forms and forms.trees.name in PARSED else calls_or_flat(train)


def detect(train: Sequence[Pair]) -> str:
    sample = train[:: len(train) // SAMPLE + 1]
    return _parsed(sample, PARSED) or _among_replies(train) or calls_or_flat(train).title


def _among_replies(train: Sequence[Pair]) -> str | None:
    """The notation of tool calls that are mixed with any share of plain replies."""
    replies = [text for pair in train if may_be_reply(text := " ".join(pair.target))]
    calls = [pair for pair in train if not may_be_reply(" ".join(pair.target))]
    titles = ("json", "python") if are_prose(replies) else ("json",)
    return _parsed(calls[:: len(calls) // SAMPLE + 1], titles) if calls and replies else None


def _parsed(sample: Sequence[Pair], titles: Container[str]) -> str | None:
    texts = [" ".join(pair.target) for pair in sample]

    def share(found: list[Any]) -> float:
        return sum(map(bool, found)) / len(sample)

    # A quick look at the targets rules most notations out, so that no parser is loaded in vain.
    # `f(a, g(b))` is Python too, but with no literal there is nothing that `calls` would misread.
    possible = {
        "json": share([text[0] in "{[" for text in texts]) >= MOSTLY,
        "sql": share([sql.looks_like(pair.target) for pair in sample]) >= MOSTLY,
        "tags": share([_TAG.search(text) for text in texts]) > 0,
        "python": share([_LITERAL.search(text) for text in texts]) > 0 and share([t[0] == "(" for t in texts]) < 0.5,
        "brackets": share([text[0] == "[" for text in texts]) >= MOSTLY or bool(Calls.learn(sample).s_expressions),
    }
    for title in (title for title, is_possible in possible.items() if is_possible and title in titles):
        # Calls that are only now and then no Python, such as `not(a)` or `at(9:30)`, are not faulty rows of it.
        least = max(MOSTLY, NEARLY_ALL * share(list(map(Calls().well_formed, sample)))) if title == "python" else MOSTLY
        notation = PARSED[title].learn(sample, Guide(reads_values=False))
        if share([notation.well_formed(pair) and not notation.is_reply(pair) for pair in sample]) >= least:
            return title
    return None
