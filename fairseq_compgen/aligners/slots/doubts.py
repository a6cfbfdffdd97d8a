"""Takes the anchor from a value that cannot change alone."""

from __future__ import annotations

from collections import defaultdict

from fairseq_compgen.aligners.slots.values import Value, free_words, overlap
from fairseq_compgen.notations.copying import folded
from fairseq_compgen.notations.text import text_of
from fairseq_compgen.notations.trees import LIST
from fairseq_compgen.pairs import Words

FOLLOWS = 3
"""One role follows from another once this many values of the other have come again, each time with the same."""


def drop_doubtful(found: list[list[Value]], sources: list[Words]) -> None:
    _drop_those_that_others_follow(found, sources)
    _drop_those_beside_another_value(found, list(map(folded, sources)))
    for values in found:
        for value in [one for one in values if _holds_another(one, values) or _has_unsaid_sibling(one, values)]:
            value.anchor = None


def _holds_another(value: Value, values: list[Value]) -> bool:
    """The title `lunch with Ana` cannot change while the guest `Ana` has no other words."""
    others = (one for one in values if one.places and not one.anchor)
    return any(all(overlap(place, value.anchor) for place in one.places) for one in others)


def _has_unsaid_sibling(value: Value, values: list[Value]) -> bool:
    """`from Monday to Wednesday` also brings Tuesday into a list."""
    parent = value.argument.parent
    return parent.kind == LIST and any(one.argument.parent is parent and not one.places for one in values)


def _drop_those_beside_another_value(found: list[list[Value]], sources: list[Words]) -> None:
    """In `not closed`, the word `not` alone does not say "open", as it seems to."""
    rows = list(zip(found, sources, strict=True))
    meant: dict[tuple[str, Words], set[str]] = defaultdict(set)
    for value, source in ((one, source) for values, source in rows for one in values if not one.is_number):
        if value.anchor:
            meant[value.argument.role, source[slice(*value.anchor)]].add(value.argument.tree.text)
    for values, source in rows:
        free = free_words(source, values)
        for value in values:
            beside = (free[at : at + 1] for at in (value.anchor[0] - 1, value.anchor[1])) if value.anchor else ()
            if any(meant[value.argument.role, word] - {value.argument.tree.text} for word in beside):
                value.anchor = None


def _drop_those_that_others_follow(found: list[list[Value]], sources: list[Words]) -> None:
    """Another city would make a wrong pair beside a `country` that no word says, or beside character offsets."""
    followers: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for values in found:
        for said, unsaid in ((a, b) for a in values if a.anchor for b in values if not b.places):
            followers[said.name, unsaid.name][said.argument.tree.text].append(unsaid.argument.tree.text)
    follows = {
        names
        for names, seen in followers.items()
        if all(len(set(texts)) == 1 for texts in seen.values())
        and len({texts[0] for texts in seen.values() if len(texts) > 1}) >= FOLLOWS
    }
    for values, source in zip(found, sources, strict=True):
        numbers = {value.argument.tree.text for value in values if not value.places}
        ends = ((len(text_of(source[: a.anchor[1]])), len(a.argument.tree.text)) for a in values if a.anchor)
        has_offsets = len(numbers) > 1 and any({str(end - size), str(end)} <= numbers for end, size in ends)
        for value in values:
            if has_offsets or any((value.name, other.name) in follows for other in values if not other.places):
                value.anchor = None
