"""Finds the values of a typed tree, and exchanges them for the words that say them.

set_alarm ( time = " 06:30 " )        set_alarm ( time = " half past six " )
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from fairseq_compgen.core.copies import name_words
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.core.trees import ATOM, CALL, TEXT, Tree
from fairseq_compgen.notations import schema
from fairseq_compgen.notations.copying import each_leaf
from fairseq_compgen.values.formats import UNITS, Format
from fairseq_compgen.values.mention import DATE, DURATION, MOMENT, NUMBER, TIME
from fairseq_compgen.values.roles import Leaf, Role, Roles

_BY_FORMAT = {
    "date": Format(DATE, "YYYY-MM-DD"),
    "time": Format(TIME, "HH:mm:ss"),
    "date-time": Format(MOMENT, "YYYY-MM-DDTHH:mm:ss"),
    "duration": Format(DURATION, "ISO"),
}


def leaf_of(node: Tree, role: str) -> Leaf:
    return Leaf("" if node.is_variable else role, node.text, node.kind == TEXT)


def leaves(tree: Tree) -> list[Leaf]:
    """The values of a target, in the order in which it has them."""
    found: list[Leaf] = []

    def note(node: Tree, role: str) -> Tree:
        found.append(leaf_of(node, role))
        return node

    each_leaf(tree, note)
    return found


def role_at(path: tuple[Tree, ...], node: Tree) -> str:
    """The role of the next child of the last of `path`, whose nodes have only their earlier children."""
    role = ""
    for parent, child in pairwise((*path, node)):
        role = f"{parent.text if parent.kind == CALL else role}.{schema.name_of(child, parent, len(parent.children))}"
    return role


def pointed(tree: Tree, source: Words, roles: Roles) -> Tree:
    """Puts the sentence's words, as a text, in place of each value that they give."""
    pointers = iter(roles.pointed(leaves(tree), source))

    def change(node: Tree, _: str) -> Tree:
        found = next(pointers)
        return Tree(TEXT, key=node.key, words=source[found.start : found.stop] + found.marks) if found else node

    return each_leaf(tree, change)


def resolved(tree: Tree, source: Words, roles: Roles) -> Tree:
    """The inverse of `pointed`. Raises ValueError if some words give no value."""
    return each_leaf(tree, lambda node, role: resolved_leaf(node, role, source, roles))


def resolved_leaf(node: Tree, role: str, source: Words, roles: Roles) -> Tree:
    if node.kind != TEXT or role not in roles:
        return node
    if (leaf := roles.read(role, node.words, source)) is None:
        raise ValueError
    words = (node.words if leaf.text == node.text else cut_text(leaf.text)) if leaf.is_text else ()
    return Tree(TEXT if leaf.is_text else ATOM, leaf.text, key=node.key, words=words)


def declared(tools: Mapping[str, Any]) -> dict[str, Role]:
    """The roles that JSON Schemas describe as numbers, dates or times. A key such as `delay_seconds` names its unit."""
    roles = {}
    for name, own in schema.declared_roles(tools):
        if own.get("type") in ("integer", "number"):
            unit = next((size for size, unit in UNITS.items() if [unit] == name_words(name)[-1:]), None)
            roles[name] = Role([Format(DURATION, factor=unit) if unit else Format(NUMBER)], False)
        elif format := _BY_FORMAT.get(str(own.get("format"))):
            roles[name] = Role([format], True)
    return roles
