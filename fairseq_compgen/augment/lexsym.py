"""LexSym (Akyürek and Andreas, 2022): exchange two entries of the lexicon wherever either stands in an example.

The lexicon is read off the derivations, and two entries are of one type where the classes let each take the
other's place.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

from fairseq_compgen.augment.new_pairs import NewPair, first_new, shuffled_options
from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.tokens import BRACKETS
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node, Pattern, Rule
from fairseq_compgen.spans.eligible import Hole, Site, Span, places


class Entry(NamedTuple):
    words: Words
    tokens: Words
    arity: int


def entry_of(rule: Rule) -> Entry | None:
    """Returns the entry of a leaf, or of an operator with adjacent words and one symbol. Other rules have none."""
    if rule.opaque:
        return None
    tokens = tuple(token for token in rule.target if isinstance(token, str))
    if not rule.arity:
        return Entry(rule.words, tokens, 0)
    symbols = tuple(token for token in tokens if token not in BRACKETS)
    lexical = len(symbols) == 1 and rule.wording and occurrences(rule.wording, rule.source)
    return Entry(rule.wording, symbols, rule.arity) if lexical else None


def swap_lexicon(bank: SpanBank, count: int, seed: int, checks: Checks | None = None) -> list[NewPair]:
    entry = functools.cache(entry_of)
    # One use of each entry shows which class it has.
    lexicon = {found: node for tree in bank.examples for node in tree.walk() if (found := entry(node.rule))}
    classes = {found: bank.classes.of_span(_operator(node)) for found, node in lexicon.items()}

    @functools.cache
    def alternatives(site_class: object, arity: int) -> list[Entry]:
        return [other for other in lexicon if other.arity == arity and bank.classes.fits(site_class, classes[other])]

    def options(node: Node, hole: Hole) -> list[Entry]:
        return alternatives(bank.classes.of_site(Site(_operator(node), (), hole)), node.rule.arity)

    def swapped(node: Node, hole: Hole, swap: dict[Entry, Entry]) -> Node | None:
        rule, old = node.rule, entry(node.rule)
        if old and old in swap:
            new = swap[old]
            if new not in options(node, hole):
                return None
            rule = Rule(_replaced(rule.source, old.words, new.words), _replaced(rule.target, old.tokens, new.tokens))
        children = [swapped(child, (node.rule, number), swap) for number, child in enumerate(node.children)]
        return Node(rule, tuple(filter(None, children))) if all(children) else None

    uses = []
    for example in bank.examples:
        present = {found: options(node, hole) for node, _, hole in places(example) if (found := entry(node.rule))}
        uses += [(example, found, others) for found, others in present.items()]

    def exchanged(use: int, other: int) -> NewPair | None:
        example, one, others = uses[use]
        new = swapped(example, None, {one: others[other], others[other]: one})
        return NewPair.of(*new.pair, example.pair) if new and bank.admitted(new, example) else None

    chosen = shuffled_options([len(others) for _, _, others in uses], count, seed)
    return first_new(bank, (exchanged(*option) for option in chosen), count, checks)


def _operator(node: Node) -> Span:
    """Returns the span of a node's rule alone."""
    return Span(node, node.rule.words or node.source, (), tuple(range(len(node.children))))


def _replaced(pattern: Pattern, old: Words, new: Words) -> Pattern:
    start = occurrences(old, pattern)[0] if old else 0
    return (*pattern[:start], *new, *pattern[start + len(old) :])
