"""Reads the members of a schema's `enum` from the words that name them: `Living room` is `living_room`.

A model copies the words, so it can give a member that no training row has. Where training shortens its members, as
with `mon` for `Monday` or `month` for `monthly`, a word that starts with one names it too.
"""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fairseq_compgen.core.copies import folded, name_words
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.core.trees import TEXT, Tree
from fairseq_compgen.notations import schema
from fairseq_compgen.notations.copying import each_leaf
from fairseq_compgen.values.roles import has_digits

Choices = Mapping[str, Mapping[str, Any]]
"""By role, its `members`, and whether they are `short`."""

SHORTEST, SHORTENED = 3, 2
"""A shortened member has this many letters, and this many members show that a role shortens them."""


class Named(NamedTuple):
    start: int
    stop: int
    member: str


def learn_choices(rows: Iterable[tuple[Words, Tree]], tools: Mapping[str, Any]) -> dict[str, Any]:
    choices = {
        role: {"members": members, "short": False}
        for role, own in schema.declared_roles(tools)
        if isinstance(own.get("enum"), list) and (members := [one for one in own["enum"] if isinstance(one, str)])
    }
    shortened = {
        (one.role, one.tree.text)
        for source, tree in (rows if choices else ())
        for one in schema.arguments(tree)
        if one.role in choices and one.tree.kind == TEXT
        if _named((one.tree.text,), True, source) and not _named((one.tree.text,), False, source)
    }
    counts = Counter(role for role, _ in shortened)
    return {role: own | {"short": counts[role] >= SHORTENED} for role, own in choices.items()}


def may_be_meant(text: str, choice: Mapping[str, Any]) -> bool:
    """Whether a user may mean this text as a member. `basement` may be meant as a room, and `5pm` is not."""
    return not has_digits(text) or any(map(has_digits, choice["members"]))


def named(choices: Choices, role: str, source: Words) -> tuple[Named, ...]:
    """The stretches of a sentence that name a member of the role."""
    own = choices.get(role)
    return _named(tuple(own["members"]), own["short"], source) if own else ()


@functools.lru_cache(4096)
def _named(members: Words, are_short: bool, source: Words) -> tuple[Named, ...]:
    pieces = [(at, piece) for at, word in enumerate(folded(source)) for piece in name_words(word)]
    found = []
    for member in members:
        wanted = _pieces(member)
        for first in range(len(pieces) - len(wanted) + 1 if wanted else 0):
            if all(
                word == piece or (are_short and len(piece) >= SHORTEST and piece.isalpha() and word.startswith(piece))
                for piece, (_, word) in zip(wanted, pieces[first:], strict=False)
            ):
                found.append(Named(pieces[first][0], pieces[first + len(wanted) - 1][0] + 1, member))
    # `C` would name both `C++` and `C#`, and so names neither.
    rivals = Counter(one[:2] for one in found)
    return tuple(one for one in found if rivals[one[:2]] == 1)


@functools.lru_cache(20_000)
def _pieces(member: str) -> list[str]:
    """The words of a member. One with signs that carry meaning, as `C++` or `-1` has, has none."""
    return name_words(member) if re.fullmatch(r"\w+([- ]\w+)*", member) else []


def pointed(tree: Tree, source: Words, choices: Choices) -> Tree:
    """Gives each member the words that name it, unless it is a plain copy."""

    def change(node: Tree, role: str) -> Tree:
        if node.kind != TEXT or not node.words or occurrences(node.words, source):
            return node
        found = (source[one.start : one.stop] for one in named(choices, role, source) if one.member == node.text)
        return next(
            (new for words in found if _member(new := node._replace(words=words), role, source, choices) == node.text),
            node,
        )

    return each_leaf(tree, change)


def resolved(tree: Tree, source: Words, choices: Choices) -> Tree:
    """The inverse of `pointed`."""
    return each_leaf(tree, lambda node, role: resolved_leaf(node, role, source, choices))


def resolved_leaf(node: Tree, role: str, source: Words, choices: Choices) -> Tree:
    if node.kind != TEXT or role not in choices or node.text in choices[role]["members"]:
        return node
    member = _member(node, role, source, choices)
    return node._replace(text=member, words=cut_text(member)) if member else node


def _member(node: Tree, role: str, source: Words, choices: Choices) -> str | None:
    """The member whose name holds the copied words: `warm` of `warm white`. `guest room` is not `room`."""
    starts = occurrences(node.words, source) if node.words else ()
    around = [
        one for one in named(choices, role, source) for at in starts if one.start <= at <= one.stop - len(node.words)
    ]
    return min(around, key=lambda one: one.stop - one.start).member if around else None
