"""Learns what the heads of S-expressions do: hold a text, apply another function, or hold a set."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from fairseq_compgen.core.copies import folded, stretches
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.core.trees import ATOM, CALL, Tree
from fairseq_compgen.notations.order import Order, learn_order
from fairseq_compgen.notations.schema import Argument, holders, type_of

SORTED_USES = 5
"""Training shows that a function's arguments are a set only after this many distinct uses with several."""

CHANCE = 0.001
"""Arguments count as sorted by their text only if chance would sort them all less often than this."""

MOSTLY = 0.8
"""A head holds a text if the sentence has its words in this share of its uses."""

USES_OF_NAME = 5
"""Names are a few if each has this many uses on average."""

_VARIABLE = re.compile(r"[$?]\w+|[a-z]\d*")


def of_texts(calls: Sequence[tuple[Words, Tree]]) -> list[str]:
    """In `(city new york)` the two words are one text, if the sentence mostly has such words side by side."""
    uses: dict[str, list[bool]] = defaultdict(list)
    for source, call in calls:
        if call.children and all(child.kind == ATOM for child in call.children):
            uses[call.text].append(bool(stretches(" ".join(child.text for child in call.children), source)))
    return sorted(label for label, said in uses.items() if sum(said) >= MOSTLY * len(said))


def applied(calls: Sequence[tuple[Words, Tree]]) -> dict[str, str]:
    """Each function that is introduced by another head, with that head: `apply` in `(apply size (apply first a))`.

    Such a head nests in itself, and is always followed by one of a few names that sentences seldom spell out.
    """
    uses: dict[str, list[tuple[Words, Tree]]] = defaultdict(list)
    for source, call in calls:
        uses[call.text].append((source, call))

    def is_applier(head: str) -> bool:
        firsts = [(source, call.children[0]) for source, call in uses[head] if call.children]
        names = {first.text for _, first in firsts}
        return (
            len(firsts) == len(uses[head]) >= USES_OF_NAME * len(names) > USES_OF_NAME
            and names.isdisjoint(uses)
            and all(type_of(first) == ATOM and not _VARIABLE.fullmatch(first.text) for _, first in firsts)
            and any(child.text == head for _, call in uses[head] for child in call.children)
            and 2 * sum(bool(stretches(first.text, source)) for source, first in firsts) < len(firsts)
        )

    return {call.children[0].text: head for head in filter(is_applier, uses) for _, call in uses[head]}


def sets(rows: Sequence[tuple[Words, Tree]], write: Callable[[Tree], str]) -> tuple[Order, dict[str, str]]:
    """The heads whose arguments are a set, as in `(order (size L) (topping HAM) (topping EGG))`.

    All their arguments have labels, their number varies, and yet every use has them in one order. Steps that are
    always done in one order would look the same, so the file must also reorder what sentences say, or repeat a label
    a varying number of times. It returns the order of each head's labels, and whether it sorts by "name" or by "text".
    """
    order, strict = learn_order(tree for _, tree in rows)
    uses: dict[str, dict[tuple[str, ...], list[Argument]]] = defaultdict(dict)
    reordered: Counter[str] = Counter()
    for source, tree in rows:
        for owner, own in holders(tree):
            uses[owner][tuple([write(one.tree) for one in own])] = own
            reordered[owner] += owner in strict and _is_reordered(own, source)
    by: dict[str, str] = {}
    for owner, used in uses.items():
        several = [texts for texts in used if len(texts) > 1]
        is_varied = len(several) >= SORTED_USES and len(set(map(len, used))) > 1
        if not (is_varied and all(is_labelled(one.tree) for own in used.values() for one in own)):
            continue
        times = defaultdict[str, set[int]](set)
        for name, count in (item for own in used.values() for item in Counter(one.name for one in own).items()):
            times[name].add(count)
        if any(len(counts) == 1 and counts != {1} for counts in times.values()):
            continue  # always two, as in `(move (town A) (town B))`: their positions tell them apart
        is_by_name = owner in strict and (reordered[owner] > 1 or any(len(counts) > 1 for counts in times.values()))
        is_no_chance = math.prod(1 / math.factorial(len(texts)) for texts in several) < CHANCE
        is_sorted = all(list(texts) == sorted(texts) for texts in several)
        if is_sorted and (is_by_name or (is_no_chance and owner not in strict)):
            by[owner] = "text"
        elif is_by_name:
            by[owner] = "name"
    return {owner: order.get(owner, []) for owner in by}, by


def _is_reordered(own: Sequence[Argument], source: Words) -> bool:
    """Whether the sentence spells out two of the arguments in the other order."""
    said = folded(source)
    values = ([node.text for node in one.tree.walk() if node.is_leaf][:1] for one in own)
    starts = [occurrences(folded(cut_text(text)), said) for first in values for text in first if text]
    places = [found[0] for found in starts if len(found) == 1]
    return places != sorted(places)


def is_labelled(tree: Tree) -> bool:
    return tree.kind == CALL or tree.key is not None
