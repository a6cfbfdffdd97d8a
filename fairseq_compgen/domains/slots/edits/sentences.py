"""Opens the top of a derivation for editing, as words and tokens with the parts standing among them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_compgen.core.trees import Tree, from_tokens
from fairseq_compgen.domains.slots.derivations import SENTENCE, owner_and_name
from fairseq_compgen.notations.schema import Argument, arguments
from fairseq_compgen.spans.derivation import Node, Rule

remembered = functools.lru_cache(20_000)

_tree, _arguments = remembered(from_tokens), remembered(arguments)


@dataclass(frozen=True, eq=False)
class Part:
    """A value or a phrase. Two equal ones in a sentence are still two parts."""

    node: Node
    role: str


Items = tuple[str | Part, ...]


class Unit(NamedTuple):
    """The stretch of the target that comes and goes with a part: `city = " Rome "`, or `from ( rome )`."""

    start: int
    stop: int
    holder: Tree
    owner: str
    name: str


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence and its target. It caches what is derived from it, since one example is edited many times."""

    words: Items
    tokens: Items

    @classmethod
    def of(cls, node: Node) -> Sentence:
        parts = list(map(Part, node.children, node.rule.roles))
        return cls(*(tuple([parts[s] if isinstance(s, int) else s for s in side]) for side in node.rule[:2]))

    @property
    def sides(self) -> tuple[Items, Items]:
        return self.words, self.tokens

    @property
    def node(self) -> Node:
        parts = [part for _, part in self.parts]
        source, target = (tuple([parts.index(s) if isinstance(s, Part) else s for s in side]) for side in self.sides)
        rule = Rule(source, target, opaque=True, types=(SENTENCE,), roles=tuple([part.role for part in parts]))
        return Node(rule, tuple([part.node for part in parts]))

    @functools.cached_property
    def parts(self) -> list[tuple[int, Part]]:
        """The parts, each with its position among the words."""
        return [(at, item) for at, item in enumerate(self.words) if isinstance(item, Part)]

    @functools.cached_property
    def function(self) -> str:
        """The first symbol of the target."""
        return next((token for token in self.tokens if isinstance(token, str) and token not in ("[", "{")), "")

    @functools.cached_property
    def tree(self) -> Tree:
        """The tree of the target, in which each part is one atom."""
        tree = _tree(tuple(["\t" if isinstance(token, Part) else token for token in self.tokens]))
        assert tree
        return tree

    @functools.cached_property
    def arguments(self) -> list[Argument]:
        return _arguments(self.tree)

    def units(self, part: Part) -> Iterator[Unit]:
        """Yields the part's own unit, and then each enclosing one that holds nothing else."""
        at = self.tokens.index(part)
        around = [one for one in self.arguments if one.tree.start <= at < one.tree.stop]
        for argument in reversed(around):
            name = owner_and_name(part.role)[1] if argument is around[-1] else argument.name
            yield Unit(argument.tree.start, argument.tree.stop, argument.parent, argument.owner, name)
            if len(argument.parent.children) > 1:
                return

    def without(self, start: int, stop: int, unit: Unit) -> Sentence:
        """Removes the words from `start` to `stop`, and the unit with one comma."""
        first = unit.start - (self.tokens[unit.start - 1] == ",")
        last = unit.stop + (first == unit.start and self.tokens[unit.stop] == ",")
        return Sentence(self.words[:start] + self.words[stop:], self.tokens[:first] + self.tokens[last:])

    def adding(self, at: int, words: Items, tokens: Items, holder: Tree) -> Sentence:
        """Inserts words at `at`, and the tokens as an argument of `holder`, in the order of the words."""
        later = [self.tokens.index(part) for position, part in self.parts if position >= at]
        following = [one.start for one in holder.children if any(one.start <= token < one.stop for token in later)]
        place = following[0] if following else holder.stop - 1
        tokens = (*tokens, ",") if following else (",", *tokens) if holder.children else tokens
        return Sentence(self.words[:at] + words + self.words[at:], self.tokens[:place] + tokens + self.tokens[place:])
