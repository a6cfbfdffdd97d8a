"""Finds what a phrase is about, so that "the author of $1" takes "the oldest book" and not "the oldest shop"."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from fairseq_compgen.core.tokens import BRACKETS
from fairseq_compgen.spans.derivation import Node, Path, Pattern

PASSES_ON = 0.7
"""A rule passes on the sort of a phrase inside it if that phrase could stand in its place in this share of its uses."""

COMMON = 5
"""A constant with fewer uses is known only by its role."""

SEVERAL = 3
"""An article begins the phrases of at least this many functions."""

_SLOT = re.compile(r"\bslot (\d+)")


class Sorts:
    """A phrase's sort is its head symbol, or that of the phrase that it modifies: `shop` for "the oldest shop"."""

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
        nodes = [node for tree in trees for node in tree.walk() if node.rule.target not in self.wrappers]
        self.articles = _articles(nodes)
        nouns = {head(node) for node in nodes if node.rule.calls and not node.children and not is_name(node)}
        self.relations = {head(node) for node in nodes if has_one_argument(node) and is_name(node.children[0])}
        """The functions that take a name, as `price` does."""
        self._modifiers = _modifiers(nodes, self.articles) - nouns - self.relations
        for node in nodes:  # "the $1 with the lowest $2" modifies the noun that follows its article
            if node.rule.source[0] in self.articles and node.rule.source[1:2] == (0,):
                first = node.children[0].rule
                if head(node.children[0]) in nouns and first.source[0] == first.label:
                    self._cores[node.rule.target] = self._cores.get(node.rule.target) or (0,)

    def core(self, node: Node) -> Path:
        """Returns the path to the phrase that this one modifies, or an empty path."""
        if len(node.children) == 1 and self._head_noun(node) == 0:
            return (0,)
        path = self._cores.get(node.rule.target, ())
        return path if path in dict(_below(node)) else ()

    def of(self, node: Node, role: str) -> Hashable:
        """A quoted text has the sort of its role, as nothing else tells the book "emma" from the author.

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
            return noun if isinstance(noun := self._head_noun(node), str) else head(node)
        return role if node.rule.type == "text" or self._uses[head(node)] < COMMON else node.pair

    def noun(self, node: Node) -> str:
        """Returns the words of the rule that give it its sort: "book" in "the oldest book in $1"."""
        rule = node.rule
        if self._head_noun(node) and rule.label in rule.words[:-1]:
            return rule.words[rule.words.index(rule.label) + 1]
        return "" if is_name(node) else rule.label

    def modifies(self, function: Hashable) -> bool:
        return function in self._modifiers

    def _head_noun(self, node: Node) -> str | int | None:
        """Returns the symbol or hole below the modifiers that a rule's target begins with, if it has any."""
        symbols = [one for one in node.rule.target[node.rule.head :] if one not in BRACKETS]
        below = next((one for one in symbols if one not in self._modifiers), None)
        return below if node.rule.label and self._modifiers.intersection(symbols[:1]) else None


def _articles(nodes: Sequence[Node]) -> set[Hashable]:
    """Finds the unlinked words that begin the phrases of several functions, and that can stand where a name does."""
    begun = {
        (rule.source[0], head(node))
        for node in nodes
        if (rule := node.rule).label and rule.source[0] not in rule.label.split()
    }
    counts = Counter(word for word, _ in begun)
    placed = {(node.rule.target, node.children[0]) for node in nodes if has_one_argument(node)}
    with_names = {hole for hole, child in placed if is_name(child) and child.rule.calls}
    firsts = {child.source[0] for hole, child in placed if hole in with_names and not is_name(child)}
    return {word for word in firsts if counts[word] >= SEVERAL}


def _modifiers(nodes: Sequence[Node], articles: set[Hashable]) -> set[Hashable]:
    """Finds the functions that are said as "oldest" is: between an article and their argument."""
    votes: dict[Hashable, list[bool]] = defaultdict(list)
    for node in nodes:
        source, _, label, *_ = node.rule
        if has_one_argument(node):
            votes[head(node)].append(source[0] in articles and source[1:] == (*label.split(), 0))
    return {function for function, own in votes.items() if 2 * sum(own) > len(own)}


def has_one_argument(node: Node) -> bool:
    return len(node.children) == 1 and [call[1:] for call in node.rule.calls] == [(1, 0)]


def head(node: Node) -> Hashable:
    symbol = node.rule.target[node.rule.head]
    return head(node.children[symbol]) if isinstance(symbol, int) else symbol


def roles_of(node: Node) -> list[str]:
    """Returns the roles of its holes, in which a hole such as "slot 2" is named by the last token of what fills it."""
    last = {str(number): child.target[-1] for number, child in enumerate(node.children, 1)}
    return [_SLOT.sub(lambda slot: last.get(slot[1], slot[0]), role) for role in node.rule.roles]


def is_name(node: Node) -> bool:
    """Whether it is a constant, or a call that spells one out: `emma → book ( "emma" )`."""
    rule = node.rule
    if node.children or not rule.calls:
        return not node.children
    arguments = rule.target[rule.head + 1 :]
    return ('"' in arguments and arguments.count("(") < 2) or not set(rule.wording).isdisjoint(arguments)


def _below(node: Node) -> Iterator[tuple[Path, Node]]:
    """Yields the children, and then the only child of each."""
    yield from (((at,), child) for at, child in enumerate(node.children))
    yield from (((at, 0), child.children[0]) for at, child in enumerate(node.children) if len(child.children) == 1)
