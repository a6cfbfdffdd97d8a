"""Records the surroundings of each phrase in training, and tells apart the uses of a rule that differ in them.

"shops $1" goes on with "sell emma" after "which", and with "that sell emma" after "the". As one rule, it would
allow "which shops that sell emma". So each use becomes a rule of its own, with a hole of its own.
"""

from __future__ import annotations

import functools
import hashlib
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from fairseq_compgen.domains.programs.sorts import Sorts, head, is_name, roles_of
from fairseq_compgen.spans.derivation import Node, Path, Rule

NEW_WORDINGS, MIN_NEW = 0.03, 5
"""Sentences are free-form if this share of them, and this many, have a pattern of words that no other has."""

BEFORE = 2
"""How many words before a phrase are part of its setting."""

OPENING = 3
"""How many words are a phrase's opening."""

Wording = tuple[Hashable, ...]


class Name(NamedTuple):
    """Stands in a wording for a name that the target spells out."""

    sort: Hashable


class Setting(NamedTuple):
    """The words before and after a phrase. An empty word stands for either end of the sentence."""

    before: Wording
    after: Hashable


WHOLE = Setting(("",) * BEFORE, "")
"""The setting of a whole sentence."""


class Use(NamedTuple):
    """One node of a training derivation, with its surroundings."""

    node: Node
    setting: Setting
    wording: Wording
    """Its words. All names of one sort read alike in them."""
    sort: Hashable
    noun: str
    """The words that give it its sort: "shop" in "the oldest shop"."""
    is_core: bool
    """Whether the phrase around it has its sort, which must then stay the same."""
    parts: tuple[Use, ...]

    @property
    def opening(self) -> Wording:
        return self.wording[:OPENING]

    def walk(self) -> Iterator[Use]:
        yield self
        for part in self.parts:
            yield from part.walk()


def is_free_form(trees: Sequence[Node]) -> bool:
    """Whether people worded the sentences freely. A command language soon runs out of new wordings."""
    pattern = functools.cache(_pattern)
    rules = [
        {pattern(node.rule) for node in tree.walk() if node.children or node is tree}
        for tree in trees
        if tree.rule.types
    ]
    rows = Counter(rule for own in rules for rule in own)
    with_new = sum(any(rows[rule] == 1 for rule in own) for own in rules)
    return with_new >= max(MIN_NEW, NEW_WORDINGS * len(trees))


def _pattern(rule: Rule) -> Hashable:
    """Blanks the words that express a symbol, so that a new noun in an old pattern is no new wording."""
    blank = {*rule.label.split(), *(symbol.casefold() for symbol in rule.target if isinstance(symbol, str))}
    return tuple([None if isinstance(word, str) and blank & {word, word.casefold()} else word for word in rule.source])


def uses_of(trees: Sequence[Node], sorts: Sorts) -> list[Use]:
    @functools.cache
    def wording(node: Node, role: str) -> Wording:
        source, target, roles = node.rule.source, node.rule.target, roles_of(node)
        if (
            is_name(node)
            and not node.rule.is_bare
            and (spelled := [at for at, word in enumerate(source) if word in target])
        ):
            return (*source[: spelled[0]], Name(sorts.of(node, role)), *source[spelled[-1] + 1 :])
        pieces = (wording(node.children[at], roles[at]) if isinstance(at, int) else (at,) for at in source)
        return tuple([word for piece in pieces for word in piece])

    def use(node: Node, role: str, before: Wording, after: Wording, core: Path | None) -> Use:
        """`core` leads to the node whose sort a phrase above has, if this node is on the way."""
        rule, path, words = node.rule, core or sorts.core(node), wording(node, role)
        parts: list[Use] = []
        start, roles = 0, roles_of(node)
        for at in rule.source:
            size = len(wording(node.children[at], roles[at])) if isinstance(at, int) else 1
            if at == len(parts):
                around = before + words[:start], words[start + size :] + after
                parts.append(use(node.children[at], roles[at], *around, path[1:] if path[:1] == (at,) else None))
            start += size
        sort = (head(node), parts[core[0]].sort) if core else sorts.of(node, role)
        noun = parts[path[0]].noun if path else sorts.noun(node)
        setting = Setting(before[-BEFORE:], "" if _is_end(after) else after[0])
        return Use(node, setting, words, sort, noun, core is not None, tuple(parts))

    return [use(tree, "", ("",) * BEFORE, (), None) for tree in trees]


def _is_end(rest: Wording) -> bool:
    return all(isinstance(word, str) and not any(map(str.isalnum, word)) for word in rest)


def with_surroundings(trees: Sequence[Node]) -> list[Node]:
    """Adds a digest of its surroundings to the types of each rule, after those of its holes."""
    shared = functools.cache(Node)

    def marked(use: Use) -> Node:
        rule = use.node.rule
        if rule.opaque:
            return use.node
        parts = [(part.setting, part.sort, part.noun, part.is_core) for part in use.parts]
        around = (use.setting, use.opening, use.wording[-1], parts) if parts else ()
        mark = hashlib.sha256(repr((use.sort, around)).encode()).hexdigest()[:8]
        return shared(rule._replace(types=(*rule.types, mark)), tuple(map(marked, use.parts)))

    return list(map(marked, uses_of(trees, Sorts(trees))))
