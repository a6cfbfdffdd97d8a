"""Finds what a phrase is about, so that "the capital of $1" takes "the largest state" and not "the largest river"."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from fairseq_compgen.spans.derivation import Node, Path, Pattern

PASSES_ON = 0.7
"""A rule passes on the sort of a phrase inside it if that phrase could stand in its place in this share of its uses."""

COMMON = 5
"""A constant with fewer uses is known only by its role."""

_SLOT = re.compile(r"\bslot (\d+)")


class Sorts:
    """A phrase's sort is its head symbol, or that of the phrase that it modifies: `city` for "the largest city"."""

    def __init__(self, trees: Sequence[Node]) -> None:
        roots = Counter(tree.rule.target for tree in trees)
        self.wrappers = {(0,), *(target for target, count in roots.items() if 2 * count > len(trees))}
        """The targets, such as `answer ( $1 )`, that go around any phrase and so say nothing about its sort."""
        placed = {
            (role, child): None
            for tree in trees
            for node in tree.walk()
            for role, child in zip(roles_of(node), node.children, strict=False)
            if node.rule.target not in self.wrappers
        }
        self._uses = Counter(head(node) for tree in trees for node in tree.walk())
        seen = {(role, head(node)) for role, node in placed}
        uses = Counter(node.rule.target for _, node in placed)
        could_stand: dict[Pattern, Counter[Path]] = defaultdict(Counter)
        for role, node in placed:
            for path, inner in _below(node):
                could_stand[node.rule.target][path] += (role, head(inner)) in seen and not is_name(inner)
        self._cores = {
            target: next((path for path, count in paths.items() if count >= PASSES_ON * uses[target]), ())
            for target, paths in could_stand.items()
        }

    def core(self, node: Node) -> Path:
        """Returns the path to the phrase that this one modifies, or an empty path."""
        path = self._cores.get(node.rule.target, ())
        return path if path in dict(_below(node)) else ()

    def of(self, node: Node, role: str) -> Hashable:
        """A quoted text has the sort of its role, as nothing else tells the river "ohio" from the state.

        A constant's words are part of its sort, since `1` is both "one" and "January". So is a call's first argument if
        it has several, since `or ( $1 , $2 )` is a date or a time as its arguments are.
        """
        while path := self.core(node):
            node, role = node.at(path), roles_of(node.at(path[:-1]))[path[-1]]
        rule = node.rule
        if rule.calls and rule.calls[0].arity > 1 and not is_name(node):
            first = rule.calls[0].first_argument
            return head(node), self.of(node.children[first], roles_of(node)[first]) if isinstance(first, int) else first
        if node.children or rule.calls:
            return head(node)
        return role if node.rule.type == "text" or self._uses[head(node)] < COMMON else node.pair


def head(node: Node) -> Hashable:
    symbol = node.rule.target[node.rule.head]
    return head(node.children[symbol]) if isinstance(symbol, int) else symbol


def roles_of(node: Node) -> list[str]:
    """Returns the roles of its holes, in which a hole such as "slot 2" is named by the last token of what fills it."""
    last = {str(number): child.target[-1] for number, child in enumerate(node.children, 1)}
    return [_SLOT.sub(lambda slot: last.get(slot[1], slot[0]), role) for role in node.rule.roles]


def is_name(node: Node) -> bool:
    """Whether it is a constant, or a call that spells one out: `texas → state ( "texas" )`."""
    rule = node.rule
    if node.children or not rule.calls:
        return not node.children
    arguments = rule.target[rule.head + 1 :]
    return ('"' in arguments and arguments.count("(") < 2) or not set(rule.wording).isdisjoint(arguments)


def _below(node: Node) -> Iterator[tuple[Path, Node]]:
    """Yields the children, and then the only child of each."""
    yield from (((at,), child) for at, child in enumerate(node.children))
    yield from (((at, 0), child.children[0]) for at, child in enumerate(node.children) if len(child.children) == 1)
