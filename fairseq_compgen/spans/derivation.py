"""A derivation: a tree of rules that renders to one (source, target) pair."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fairseq_compgen.core.pairs import Pair, Words, occurrences
from fairseq_compgen.core.terms import Call, Outline, outline
from fairseq_compgen.core.tokens import BRACKETS
from fairseq_compgen.notations.protocol import Notation

Pattern = tuple[str | int, ...]
"""Words, and the numbers of holes."""

BINDS = "binds"
"""Part of the type of a term that introduces a variable. Its head, such as `lambda`, is never exchanged alone."""

Path = tuple[int, ...]
"""The holes that lead from one node down to another."""


def bare_type(arguments: int) -> str:
    """The type of a bare head: a function that is exchanged without its arguments."""
    return f"head of {arguments}"


class Rule(NamedTuple):
    """What one node adds to each side. Holes are numbered in source order; in the target they may repeat or move."""

    source: Pattern
    target: Pattern
    label: str = ""
    """Tells apart rules that read alike. In a projected rule, it is the words that are linked to the head."""
    opaque: bool = False
    """An opaque rule is the part of an example that its aligner could not explain. No span includes it."""
    types: tuple[str, ...] = ()
    """Of a rule that was projected from a target's tree: its own type, then each hole's. A hole takes no other."""
    roles: tuple[str, ...] = ()
    """Where each hole stands in the target's tree, such as "argument 2 of f". A flat grammar's rules have none."""
    head: int = 0
    """The position in the target of its function, label or first word."""
    calls: tuple[Call, ...] = ()
    """The target itself if it is a call, and each call in it whose function is a hole."""

    def outlined(self, found: Outline) -> Rule:
        """This rule with what the tree of its target says."""
        roles = tuple([found.roles.get(slot, "") for slot in range(self.arity)])
        head = 0 if found.head is None else self.target.index(found.head)
        return self._replace(roles=roles, head=head, calls=found.calls)

    @property
    def type(self) -> str:
        return self.types[0] if self.types else ""

    @property
    def is_bare(self) -> bool:
        return self.type.startswith("head of ")

    @property
    def has_surroundings(self) -> bool:
        """Whether it is a rule of free-form sentences in certain surroundings. Its last type is then their digest."""
        return len(self.types) > self.arity + 1

    @property
    def arity(self) -> int:
        return len({symbol for symbol in self.source if isinstance(symbol, int)})

    @property
    def words(self) -> Words:
        return tuple(symbol for symbol in self.source if isinstance(symbol, str))

    @property
    def wording(self) -> Words:
        """The words that carry the rule's meaning: its label if that is some of its words, else all of them."""
        label = tuple(self.label.split())
        return label if label and occurrences(label, self.source) else self.words

    def __str__(self) -> str:
        def show(pattern: Pattern) -> str:
            return " ".join(f"${symbol + 1}" if isinstance(symbol, int) else symbol for symbol in pattern)

        return f"{show(self.source)} → {show(self.target)}"


def with_roles(rule: Rule, notation: Notation) -> Rule:
    """For a rule that was made without the target's tree. The notation reads its target, with a word for each hole."""
    if not rule.types and BRACKETS.keys().isdisjoint(rule.target):
        return rule
    tokens = tuple(["slot" if isinstance(symbol, int) else symbol for symbol in rule.target])
    slots = [((at, at + 1), symbol) for at, symbol in enumerate(rule.target) if isinstance(symbol, int)]
    top = notation.parse(tokens)
    return rule.outlined(outline(top, tokens, slots)) if top else rule


class Node:
    """A rule with a child in each hole. It is immutable, and renders both sides once, when it is made."""

    __slots__ = ("_hash", "children", "rule", "source", "target")

    def __init__(self, rule: Rule, children: tuple[Node, ...] = ()) -> None:
        self.rule = rule
        self.children = children
        self._hash = 0
        if not children:
            self.source: Words = rule.source  # type: ignore[assignment]
            self.target: Words = rule.target  # type: ignore[assignment]
            return
        # Every method spends most of its time here, which is why the two sides do not share a function.
        source: list[str] = []
        target: list[str] = []
        for symbol in rule.source:
            if isinstance(symbol, str):
                source.append(symbol)
            else:
                source += children[symbol].source
        for symbol in rule.target:
            if isinstance(symbol, str):
                target.append(symbol)
            else:
                target += children[symbol].target
        self.source, self.target = tuple(source), tuple(target)

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash((self.rule, self.children))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.rule == other.rule and self.children == other.children

    def __repr__(self) -> str:
        return f"Node({self.rule}, {self.children})"

    @property
    def pair(self) -> Pair:
        return Pair(self.source, self.target)

    @property
    def explained(self) -> bool:
        """Whether the aligner made anything of this example."""
        return bool(self.children) or not self.rule.opaque

    def walk(self) -> Iterator[Node]:
        """Every node, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def at(self, path: Path) -> Node:
        node = self
        for slot in path:
            node = node.children[slot]
        return node

    def replaced(self, path: Path, new: Node) -> Node:
        """This tree with `new` at `path`."""
        if not path:
            return new
        children = list(self.children)
        children[path[0]] = children[path[0]].replaced(path[1:], new)
        return Node(self.rule, tuple(children))


def opaque(pair: Pair) -> Node:
    """The derivation of an example that nothing explains."""
    return Node(Rule(pair.source, pair.target, opaque=True))
