"""What may stand in each role, how often, and of what type.

A role is an owner and a name. The owner is the function that holds an argument, or the role of the list or object that
does. The name is its key, else its own function, else its position: `book.city`, `order.size`, `book.seats.*`.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fairseq_compgen.core.trees import ATOM, CALL, LIST, TEXT, Tree

Schema = dict[str, dict[str, tuple[int, int, list[str]]]]
"""By owner and name: the least and the most times that it is there, and its types."""

ITEM = "*"

COMPUTED = object()
"""As data, a name or a call, whose value is known only when the program runs."""

VARIED = 0.3
"""Targets are made of slots if this share of them has a call whose arguments differ from one use to another."""

OFTEN_USED = 10

DEEP = 0.2
"""Otherwise they are programs if this share nests calls three deep."""

VERY_DEEP = 0.9
"""They are programs in any case if this share nests calls four deep."""


class Argument(NamedTuple):
    owner: str
    name: str
    tree: Tree
    parent: Tree

    @property
    def role(self) -> str:
        return f"{self.owner}.{self.name}"


def holders(tree: Tree, role: str = "") -> Iterator[tuple[str, list[Argument]]]:
    """Each call, list and object, parents first, as its owner's name and its arguments."""
    owner = tree.text if tree.kind == CALL else role
    own = [Argument(owner, name_of(child, tree, at), child, tree) for at, child in enumerate(tree.children)]
    yield owner, own
    for argument in own:
        if not argument.tree.is_leaf:
            yield from holders(argument.tree, argument.role)


def arguments(tree: Tree) -> list[Argument]:
    return [argument for _, own in holders(tree) for argument in own]


def name_of(child: Tree, parent: Tree, position: int) -> str:
    if child.key is not None:
        return child.key
    return child.text if child.kind == CALL else ITEM if parent.kind == LIST else str(position)


def type_of(tree: Tree) -> str:
    return "number" if tree.kind == ATOM and tree.text.lstrip("-+.")[:1].isdecimal() else tree.kind


def are_slots(trees: Sequence[Tree]) -> bool:
    """Whether targets fill optional slots, as `book(city=…)` does, or compose functions, as `count(reply(…))` does."""
    shapes: dict[str, set[object]] = defaultdict(set)
    for tree in trees:
        for owner, own in holders(tree):
            # `to(a, b)` and `to(a)` have two shapes. A call that only wraps another, as `count(reply(…))`, has none.
            if not (len(own) == 1 and own[0].tree.kind == CALL and own[0].tree.key is None):
                shapes[owner].add((len(own), frozenset(one.tree.key for one in own)))
    varied = sum(any(len(shapes[owner]) > 1 for owner, _ in holders(tree)) for tree in trees)
    depths = list(map(_depth, trees))
    if sum(depth >= 4 for depth in depths) > VERY_DEEP * len(trees):
        return False
    return varied >= VARIED * len(trees) or sum(depth >= 3 for depth in depths) < DEEP * len(trees)


def _depth(tree: Tree) -> int:
    return (tree.kind == CALL) + max(map(_depth, tree.children), default=0)


def learn_schema(trees: Iterable[Tree], tools: dict[str, Any]) -> Schema:
    """An argument that repeats may occur once more than training shows. A given schema decides what is required."""
    uses: dict[str, list[Counter[str]]] = defaultdict(list)
    types: dict[tuple[str, str], set[str]] = defaultdict(set)
    for tree in trees:
        for owner, own in holders(tree):
            uses[owner].append(Counter(argument.name for argument in own))
            for argument in own:
                types[owner, argument.name].add(type_of(argument.tree))
    schema: Schema = {owner: {} for owner in uses}
    for (owner, name), seen in types.items():
        least, most = (extreme(counts[name] for counts in uses[owner]) for extreme in (min, max))
        if name in properties(tools, owner):
            least = int(name in tools[owner].get("required", ()))
        schema[owner][name] = (least, most + (most > 1), sorted(seen))
    return schema


def never_empty(trees: Iterable[Tree]) -> list[str]:
    """The functions that always have an argument, in enough uses to tell, and "" if no whole target is empty."""
    sizes: dict[str, list[int]] = defaultdict(list)
    for tree in trees:
        sizes[""].append(len(tree.children) or tree.kind == CALL)
        for node in tree.walk():
            sizes[node.text] += [len(node.children)] * (node.kind == CALL)
    return sorted(name for name, own in sizes.items() if len(own) >= OFTEN_USED and all(own))


def properties(tools: Mapping[str, Any], function: str) -> dict[str, Any]:
    found = tools[function].get("properties") if isinstance(tools.get(function), dict) else None
    return found if isinstance(found, dict) else {}


def declared_roles(tools: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each role that some JSON Schemas describe, at any depth, with its own schema."""
    for owner, given in tools.items():
        inner = dict(properties(tools, owner))
        if isinstance(given, dict) and "items" in given:
            inner[ITEM] = given["items"]
        roles = {f"{owner}.{key}": own for key, own in inner.items() if isinstance(own, dict)}
        yield from roles.items()
        yield from declared_roles(roles)


def declared_keys(given: Any) -> Iterator[str]:
    """The properties of some JSON Schemas, at any depth."""
    if isinstance(given, dict) and isinstance(given.get("properties"), dict):
        yield from given["properties"]
    for inner in given.values() if isinstance(given, dict) else given if isinstance(given, list) else ():
        yield from declared_keys(inner)


def faults(tree: Tree, schema: Schema, only_keys: bool, lenient: bool = False) -> int:
    """How many arguments are unknown, of a wrong type, too many or, unless it is `lenient`, missing.

    Programs may compose their functions in new ways, so for them `only_keys` count.
    """
    count = 0
    for owner, own in holders(tree):
        if owner not in schema:
            count += not only_keys
            continue
        known, names = schema[owner], Counter(one.name for one in own if one.tree.key is not None or not only_keys)
        count += sum(name not in known or times > known[name][1] for name, times in names.items())
        if not only_keys:
            count += sum(type_of(one.tree) not in known[one.name][2] for one in own if one.name in known)
            count += 0 if lenient else sum(names[name] < least for name, (least, _, _) in known.items())
    return count


def _content(tree: Tree) -> object:
    return tree.key, tree.text, *map(_content, tree.children)


def repeats_itself(holder: Tree) -> bool:
    """Whether two children say the same, as in a trip from Rome to Rome or a list with one item twice."""
    if len(holder.children) < 2:
        return False
    said = [
        child.text.casefold() if child.kind == TEXT and child.text[:1].isupper() else _content(child)
        for child in holder.children
        if child.text not in ("True", "False")
    ]
    return len(set(said)) < len(said)


def as_data(tree: Tree) -> Any:
    """The tree as Python data. A call becomes the dict of its named arguments."""
    if tree.kind == TEXT:
        return tree.text
    if tree.kind == ATOM:
        try:
            return json.loads({"None": "null"}.get(tree.text, tree.text.lower()))
        except ValueError:
            return tree.text
    if tree.kind == LIST:
        return list(map(as_data, tree.children))
    return {child.key: as_data(child) for child in tree.children if child.key is not None}
