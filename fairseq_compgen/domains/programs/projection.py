"""Projects the target's tree onto the source: each term whose linked words are contiguous becomes a node."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.terms import Kind, outline
from fairseq_compgen.domains.programs.boundaries import Gap, Share, divide_gaps, give_openers
from fairseq_compgen.domains.programs.copies import with_copies
from fairseq_compgen.domains.programs.doubts import fold_doubtful, with_sure_links
from fairseq_compgen.domains.programs.links import Linker, Links
from fairseq_compgen.domains.programs.phrases import Explains, Phrase, PhraseFinder
from fairseq_compgen.domains.programs.repeats import untangled
from fairseq_compgen.domains.programs.statistics import LinkedPair, Statistics, find_implied, find_variables
from fairseq_compgen.domains.programs.surroundings import is_free_form, with_surroundings
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.spans.derivation import Node, Rule, opaque
from fairseq_compgen.spans.eligible import with_holes

MAX_SOURCE, MAX_TARGET = 100, 400
"""A pair with more tokens is left unexplained."""


def project(
    pairs: Sequence[Pair], notation: Notation, given: Sequence[Links] | None = None, is_careful: bool = True
) -> list[Node]:
    """Returns one derivation for each pair. It learns the links unless they are `given`."""
    within = (pair for pair in pairs if len(pair.source) <= MAX_SOURCE and len(pair.target) <= MAX_TARGET)
    tops = {pair: top for pair in within if (top := notation.parse(pair.target))}
    variables = find_variables(list(tops.items()))
    wordless = variables | (find_implied(list(tops.items())) if given is None else frozenset())
    words = {pair: [at for at in top.words() if pair.target[at] not in wordless] for pair, top in tops.items()}
    explains: Explains | None = None
    if given is None:
        bare = {pair: Pair(pair.source, tuple([pair.target[at] for at in words[pair]])) for pair in tops}
        constants = {pair.target[t.head] for pair, top in tops.items() for t in top.walk() if t.kind is Kind.WORD}
        linker = Linker(list(bare.values()), constants)
        linked = ((pair, linker.links(bare[pair])) for pair in progress(tops, "linking words"))
        links = {pair: {(word, words[pair][at]) for word, at in own} for pair, own in linked}
        links = {pair: with_copies(pair, top, untangled(pair, top, links[pair])) for pair, top in tops.items()}
        explains = linker.explains
    else:
        supplied = dict(zip(pairs, given, strict=True))
        links = {pair: {link for link in supplied[pair] if link[1] in words[pair]} for pair in tops}
    rows = [LinkedPair(pair, top, links[pair]) for pair, top in tops.items()]

    def sentences_of(rows: list[LinkedPair], statistics: Statistics) -> list[tuple[LinkedPair, Phrase]]:
        found = (
            (row, PhraseFinder(row, words[row.pair], statistics, variables, explains).sentence())
            for row in progress(rows, "finding phrases")
        )
        sentences = [(row, sentence) for row, sentence in found if sentence]
        _merge_unary_rules(sentences)
        return sentences

    sentences = sentences_of(rows, Statistics(rows))
    _attach_unlinked_words(sentences, divide_gaps)
    trees = _trees(pairs, sentences)
    if given is not None or not (is_careful and is_free_form(trees)):
        return trees
    # People's own wordings are too varied for all of those phrases to be right, so they are found again with care.
    rows = with_sure_links(rows)
    statistics = Statistics(rows)
    sentences = sentences_of(rows, statistics)
    fold_doubtful(sentences, statistics, linker)
    _attach_unlinked_words(sentences, give_openers)
    _pass_openers_to_names(sentences)
    return with_surroundings(_trees(pairs, sentences))


def _trees(pairs: Sequence[Pair], sentences: list[tuple[LinkedPair, Phrase]]) -> list[Node]:
    builder = _Builder()
    trees = {row.pair: builder.node(row.pair, sentence) for row, sentence in sentences}
    return [trees.get(pair) or opaque(pair) for pair in pairs]


def _merge_unary_rules(sentences: list[tuple[LinkedPair, Phrase]]) -> None:
    """A call with no word of its own is merged with the name inside it, if names of that type have different calls.

    As separate rules, they would let "buy cod" become `buy ( herb ( cod ) )`:

        buy dill → buy ( herb ( dill ) )
        sell cod → sell ( fish ( cod ) )
    """
    wrapped: dict[str, list[tuple[str, Phrase]]] = defaultdict(list)
    for row, sentence in sentences:
        waiting = list(sentence.parts)
        while waiting:
            outer = waiting.pop()
            waiting += outer.parts
            for name in outer.parts if outer.term.kind is Kind.CALL else ():
                if name.term.kind is not Kind.CALL and (name.start, name.stop) == (outer.start, outer.stop):
                    wrapped[name.type].append((row.pair.target[outer.term.head], outer))
    for calls in wrapped.values():
        if len({head for head, _ in calls}) > 1:
            for _, outer in calls:
                outer.label, outer.parts = outer.parts[0].label, []


_Located = tuple[Gap, list[Phrase], list[Phrase]]
"""A gap, with the phrases that end before it and that begin after it."""


def _gaps(row: LinkedPair, phrase: Phrase) -> Iterator[_Located]:
    """Yields the runs of unlinked words, empty ones included, at either end of each phrase below this one."""
    source, target = row.pair
    linked = {word for word, _ in row.links}

    def place(phrase: Phrase, *where: object) -> Hashable:
        return target[phrase.term.head] if phrase.term.head >= 0 else "", phrase.label, *where

    def nested(part: Phrase | None, end: int) -> list[Phrase]:
        """Lists the phrases that share this end, outermost first. A single word or a quoted text never grows."""
        chain = []
        while part and part.term.parts:
            chain.append(part)
            inner = part.parts[end] if part.parts else None
            part = inner if inner and (inner.stop == part.stop if end else inner.start == part.start) else None
        return chain

    waiting = [phrase]
    while waiting:
        outer = waiting.pop()
        waiting += outer.parts
        covered = {at for part in outer.parts for at in range(part.start, part.stop)}
        items = [(at, at + 1, None) for at in range(outer.start, outer.stop) if at in linked and at not in covered]
        row_of: list[tuple[int, int, Phrase | None]] = [*items, *((p.start, p.stop, p) for p in outer.parts)]
        row_of.sort(key=lambda item: item[0])
        if outer is phrase:
            row_of = [(0, 0, None), *row_of, (len(source), len(source), None)]
        for (first, start, left), (stop, last, right) in pairwise(row_of):
            if left or right:
                ending, beginning = nested(left, -1), nested(right, 0)
                inside = place(outer, bool(left), bool(right), first == start, stop == last)
                ends = (tuple([place(p, end) for p in side]) for side, end in ((ending, "end"), (beginning, "start")))
                at_end = first == start or stop == last
                yield Gap(next(ends), inside, next(ends), source[start:stop], at_end), ending, beginning


def _attach_unlinked_words(
    sentences: list[tuple[LinkedPair, Phrase]], divide: Callable[[Counter[Gap]], dict[Gap, Share]]
) -> None:
    gaps = [gap for row, sentence in sentences for gap in _gaps(row, sentence)]
    shares = divide(Counter(gap for gap, _, _ in gaps))
    for gap, ending, beginning in gaps:
        share = shares.get(gap, Share())
        for phrase in ending[: share.ending + 1]:
            phrase.stop += share.left
        for phrase in beginning[: share.beginning + 1]:
            phrase.start -= share.right


def _pass_openers_to_names(sentences: list[tuple[LinkedPair, Phrase]]) -> None:
    """In "the corner shop sells", the opener belongs to "corner shop": a name with its noun."""
    for row, sentence in sentences:
        linked = {word for word, _ in row.links}
        for outer in (phrase for part in sentence.parts for phrase in part.walk() if phrase.start not in linked):
            for inner in outer.parts[:1]:
                name = inner.parts[0] if inner.parts else inner
                if name is not inner and name.term.kind is Kind.TEXT and name.start == inner.start == outer.start + 1:
                    inner.start = outer.start


class _Builder:
    """Turns phrases into nodes. Equal rules and equal subtrees are one object, which saves time and memory."""

    def __init__(self) -> None:
        self._rules: dict[Rule, Rule] = {}
        self._node = functools.cache(Node)

    def node(self, pair: Pair, phrase: Phrase) -> Node:
        parts, term = list(enumerate(phrase.parts)), phrase.term
        source = with_holes(pair.source, (phrase.start, phrase.stop), [((p.start, p.stop), hole) for hole, p in parts])
        holes = sorted(((t.start, t.stop), hole) for hole, part in parts for t in (part.term, *part.again))
        target = with_holes(pair.target, (term.start, term.stop), holes)
        children = tuple([self.node(pair, part) for part in phrase.parts])
        if source == target == (0,):
            return children[0]
        rule = Rule(source, target, phrase.label, types=(phrase.type, *[part.type for part in phrase.parts]))
        if rule not in self._rules:
            self._rules[rule] = rule.outlined(outline(term, pair.target, holes))
        return self._node(self._rules[rule], children)
