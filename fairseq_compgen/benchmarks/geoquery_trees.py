"""Derivations for GeoQuery: a node for each sub-program whose words are one stretch of the question."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_compgen.benchmarks import geoquery
from fairseq_compgen.benchmarks.geoquery_anchors import GoldSpans, Leaf, Lexicon, anchors, stretch
from fairseq_compgen.benchmarks.geoquery_forms import Call, Official, parse
from fairseq_compgen.corpus.pairs import Pair, Words
from fairseq_compgen.spans.derivation import Node, Pattern, Rule

CLASSES = "contexts"

ARTICLES = frozenset({"the", "a"})

Stretch = tuple[int, int]


class SpanTreeAligner:
    CLASSES = CLASSES

    def __init__(self, trees: Mapping[Pair, GoldSpans]) -> None:
        self._trees = {Official().encode(pair) or pair: spans for pair, spans in trees.items()}

    @classmethod
    def read(cls, split: str, root: Path | None) -> SpanTreeAligner:
        return cls(geoquery.read_span_trees(split, root))

    def align(self, pairs: Sequence[Pair]) -> list[Node]:
        lexicon = Lexicon({pair: self._trees[pair] for pair in pairs if pair in self._trees})
        return [_Builder(pair, anchors(pair, self._trees.get(pair), lexicon)).tree() for pair in pairs]


class _Part(NamedTuple):
    words: Stretch
    tokens: Stretch
    node: Node


class _Builder:
    """A rule's label is the words that express its first predicate. Words that express nothing stay in the rule."""

    def __init__(self, pair: Pair, found: dict[int, Leaf | None]) -> None:
        self._source, self._target = pair
        self._found = found

    def tree(self) -> Node:
        return self._node(parse(self._target), (0, len(self._source)))

    def _node(self, call: Call, words: Stretch) -> Node:
        parts = sorted(self._parts(call, words), key=lambda part: part.words)
        source = _pattern(self._source, words, [part.words for part in parts])
        target = _pattern(self._target, (call.start, call.stop), [part.tokens for part in parts])
        return Node(Rule(source, target, self._wording(call)), tuple(part.node for part in parts))

    def _parts(self, call: Call, outer: Stretch) -> Iterator[_Part]:
        for argument in call.arguments:
            if argument.start not in self._found:
                continue
            if words := stretch(argument, self._found):
                words = self._with_article(words, outer)
                yield _Part(words, (argument.start, argument.stop), self._node(argument, words))
                continue
            # Other words part this sub-program, so only its predicate can be exchanged: "$1 with the largest area".
            if leaf := self._found[argument.start]:
                rule = Rule(
                    self._source[leaf.start : leaf.stop], (self._target[argument.start],), self._wording(argument)
                )
                yield _Part((leaf.start, leaf.stop), (argument.start, argument.start + 1), Node(rule))
            yield from self._parts(argument, outer)

    def _with_article(self, words: Stretch, outer: Stretch) -> Stretch:
        """An article goes with the largest phrase that it stands before."""
        before = words[0] - 1
        taken = any(leaf and leaf.start <= before < leaf.stop for leaf in self._found.values())
        free = before > outer[0] and self._source[before] in ARTICLES and not taken
        return (before, words[1]) if free else words

    def _wording(self, call: Call) -> str:
        leaf = self._found.get(call.start)
        return " ".join(self._source[leaf.start : leaf.stop]) if leaf else ""


def _pattern(words: Words, whole: Stretch, slots: list[Stretch]) -> Pattern:
    pattern: Pattern = ()
    at = whole[0]
    for slot in sorted(range(len(slots)), key=slots.__getitem__):
        pattern += (*words[at : slots[slot][0]], slot)
        at = slots[slot][1]
    return pattern + words[at : whole[1]]
