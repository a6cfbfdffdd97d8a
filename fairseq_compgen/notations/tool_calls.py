"""Reads a target as tool calls: functions with named arguments, whose values are JSON data."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any, NamedTuple

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.trees import CALL, LIST, OBJECT, Tree
from fairseq_compgen.notations import schema
from fairseq_compgen.notations.brackets import Brackets
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.python import STATEMENTS, TUPLE
from fairseq_compgen.notations.tags import NO_INTENT, Tags
from fairseq_compgen.notations.typed import Typed


class ToolCall(NamedTuple):
    name: str
    arguments: dict[str, Any]


def tool_calls(form: Form, official: Pair) -> list[ToolCall]:
    """The calls of a target, or none if they would lose any part of it, as with `count(books("Austen"))`."""
    if not isinstance(form, Typed) or form.is_reply(official) or not (tree := form.tree(official)):
        return []
    tree = form.checked(tree)
    if tree.kind == OBJECT and len(tree.children) == 1:  # {"calls": […]}
        tree = tree.children[0]
    are_several = tree.kind == LIST or (tree.kind == CALL and tree.text in (STATEMENTS, TUPLE))
    try:
        return [_call(form, node) for node in (tree.children if are_several else [tree])]
    except (ValueError, TypeError):
        return []


def _call(form: Typed, node: Tree) -> ToolCall:
    if node.kind != CALL or node.text == NO_INTENT:
        raise ValueError("it is no call")
    arguments = _slots(node) if isinstance(form, Brackets | Tags) else form.arguments_of(node)
    if len(arguments) < len(node.children) and not isinstance(form, Brackets | Tags):
        raise ValueError("no schema names its positional arguments")
    return ToolCall(node.text, json.loads(json.dumps(arguments, allow_nan=False)))  # raises for a variable or a call


def _slots(call: Tree) -> dict[str, Any]:
    """`[SL:CITY Oslo ]` and `(size LARGE)` are named arguments. A name that comes several times has a list."""
    values = defaultdict(list)
    for slot in call.children:
        if slot.key is not None:
            values[slot.key].append(slot.text)
        elif slot.kind == CALL and len(slot.children) == 1 and _is_value(slot.children[0]):
            values[slot.text].append(schema.as_data(slot.children[0]))
        else:
            raise ValueError("an argument has no name, or is a program")
    return {name: own if own[1:] else own[0] for name, own in values.items()}


def _is_value(node: Tree) -> bool:
    return node.is_leaf and node.key is None and not node.is_variable
