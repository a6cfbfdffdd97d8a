"""Puts rules of one type in one class, and lets each hole take the classes that have the features it asks for."""

from __future__ import annotations

import functools
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.domains.sql.columns import named_columns
from fairseq_compgen.domains.sql.derivations import FOUND, NAME, SENTENCE, rows_of
from fairseq_compgen.domains.sql.english import DETERMINERS, RELATIVES
from fairseq_compgen.domains.sql.lexicon import Lexicon
from fairseq_compgen.domains.sql.offers import Rewriter, names, variants
from fairseq_compgen.domains.sql.operators import other_operators
from fairseq_compgen.domains.sql.rows import fits, leaf
from fairseq_compgen.domains.sql.values import given_values, read_values
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.sql import Sql
from fairseq_compgen.notations.sql.items import Shape
from fairseq_compgen.notations.sql.literals import Query
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole


def learn_classes(derivations: Sequence[Node], notation: Sql, guide: Guide) -> SlotClasses:
    """Also adds rules that no derivation has: opposites, given values, and phrases rewritten for another use."""
    nodes = [node for tree in derivations if tree.explained for node in tree.walk()]
    rules = dict.fromkeys(node.rule for node in (*nodes, *_offered(derivations, nodes, notation, guide)))
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(rule.type for rule in rules))}
    offered = {number: frozenset(kind.split()) for kind, number in numbers.items() if not kind.startswith(FOUND)}

    @functools.cache
    def taken(wants: str) -> frozenset[int]:
        return frozenset(number for number, has in offered.items() if fits(wants, has))

    takes: dict[Hole, frozenset[int]] = {None: taken(SENTENCE)}
    takes.update(((rule, hole), taken(wants)) for rule in rules for hole, wants in enumerate(rule.types[1:]))
    takes.update(((rule, hole), frozenset()) for rule in _outvoted(nodes) for hole in range(rule.arity))
    return SlotClasses({rule: numbers[rule.type] for rule in rules}, takes)


def _offered(derivations: Sequence[Node], nodes: list[Node], sql: Sql, guide: Guide) -> list[Node]:
    rows = list(rows_of([tree.pair for tree in derivations], sql).values())
    lexicon = Lexicon(rows, sql)
    by_kind: dict[frozenset[str], list[Node]] = defaultdict(list)

    def add(new: Iterable[Node]) -> None:
        for one in dict.fromkeys(new):
            by_kind[frozenset(one.rule.type.split())].append(one)
        fillers.cache_clear()

    @functools.cache
    def fillers(wants: str) -> list[Node]:
        return [one for has, some in by_kind.items() if fits(wants, has) for one in some]

    leaves = [node for node in nodes if not node.rule.type.startswith((FOUND, SENTENCE))]
    operators = other_operators(leaves, [row.shape for row in rows])
    add((*leaves, *given_values(guide, sql.schema), *named_columns(rows, lexicon), *operators))
    add(read_values(rows, guide, sql))
    add(names(nodes, fillers, lexicon))

    rewriter = Rewriter([row for row in rows if not lexicon.has_twin(row.shape)], lexicon)
    rng, outvoted = random.Random(0), _outvoted(nodes)
    phrases = {
        (node.rule, *(child.rule for child in node.children if child.rule.type.startswith(f"{FOUND} "))): node
        for node in nodes
        if node.rule.type.startswith(f"{FOUND} ") and outvoted.isdisjoint(one.rule for one in node.walk())
    }
    versions = (one for phrase in phrases.values() for one in variants(phrase, fillers, rng))
    offers = [offer for one in versions for offer in rewriter.offers(one)]
    return [*(one for some in by_kind.values() for one in some), *_unanimous(offers)]


def _unanimous(offers: list[Node]) -> list[Node]:
    """Keeps only the shortest query for each wording. Wordings that differ in values or in `the` count as one."""
    keyed = []
    shortest: dict[tuple[str, Words], Shape] = {}
    for offer in offers:
        query = Query.of(offer.target)
        values = {token for literal in query.literals for token in literal.value} | DETERMINERS | RELATIVES
        key = (offer.rule.type.split()[0], tuple([word for word in offer.source if word not in values]))
        shortest[key] = min(shortest.get(key, query.shape), query.shape, key=len)
        keyed.append((offer, key, query.shape))
    return [offer for offer, key, shape in keyed if shape == shortest[key]]


def _outvoted(nodes: list[Node]) -> set[Rule]:
    """Finds the rules for whose words training mostly has another query, such as MAX in place of ORDER BY and LIMIT.

    Filling both kinds would give one sentence two targets.
    """
    rivals: dict[tuple[str, Words], Counter[Words]] = defaultdict(Counter)
    outlines = [(node.rule, _outline(node)) for node in nodes if node.children and not node.rule.type.startswith(NAME)]
    for rule, (source, target) in outlines:
        rivals[rule.type, source][target] += 1
    best = {key: max(counts, key=lambda target: (counts[target], -len(target))) for key, counts in rivals.items()}
    return {rule for rule, (source, target) in outlines if target != best[rule.type, source]}


def _outline(node: Node) -> Pair:
    """Returns a rule's pair with each phrase and value replaced by its type. Two opposites get one name."""

    def stand_in(child: Node, wants: str) -> Node:
        family, *others = wants.split()
        if family == "column":
            return child
        name = others[0].partition(":")[0] if family == "opposite" else others[0] if family == "value" else family
        return leaf((name,), (name,), "")

    return Node(node.rule, tuple(map(stand_in, node.children, node.rule.types[1:]))).pair
