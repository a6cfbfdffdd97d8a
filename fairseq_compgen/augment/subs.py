"""SUBS (Yang et al., 2022): exchange one whole subtree for another of the same class."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from fairseq_compgen.augment.new_pairs import NewPair, first_new, shuffled_options
from fairseq_compgen.checks import Checks
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.spans.eligible import Site, Span, places


def substitute_subtrees(bank: SpanBank, count: int, seed: int, checks: Checks | None = None) -> list[NewPair]:
    subtrees: dict[Hashable, dict[Node, None]] = defaultdict(dict)
    sites = []
    # Where targets fill slots a class can be as narrow as one value, so there any subtree that fits is taken.
    has_slots = domain_of(bank.form).is_intent_with_values
    for example in bank.examples:
        for node, path, slot in places(example):
            if path and not node.rule.opaque:
                span = Span(node, node.source)
                kind = bank.pool_at(Site(span, path, slot)) if has_slots else bank.classes.of_span(span)
                if has_slots and isinstance(kind, int) and kind not in subtrees:
                    subtrees[kind] = dict.fromkeys(bank.spans[index].top for index in bank.pools[kind])
                subtrees[kind][node] = None
                sites.append((example, path, kind))
    members = {kind: list(nodes) for kind, nodes in subtrees.items()}

    def exchanged(site: int, member: int) -> NewPair | None:
        example, path, kind = sites[site]
        new = bank.admitted(example.replaced(path, members[kind][member]), example)
        return NewPair.of(*new.pair, example.pair) if new else None

    options = shuffled_options([len(members[kind]) for _, _, kind in sites], count, seed)
    return first_new(bank, (exchanged(*option) for option in options), count, checks)
