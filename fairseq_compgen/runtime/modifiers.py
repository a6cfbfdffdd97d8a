"""Finds the words beside a used value that change what it means, as in `up by 6` and `monday through friday`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from fairseq_compgen.core.text import bare
from fairseq_compgen.runtime.outline import Outline
from fairseq_compgen.values import NUMBER

BEFORE = frozenset({"by", "up", "down"})
AFTER = frozenset(
    """warmer cooler colder hotter brighter dimmer darker louder quieter higher lower earlier f
    wärmer kälter heller dunkler lauter leiser""".split()  # noqa: SIM905
)
"""These make a number a change, or give it another scale. One other word may stand between: `6 degrees warmer`."""

THROUGH = frozenset({"through", "thru", "to", "till", "until", "-", "–", "bis", "au", "à", "a", "hasta"})


def modifiers(row: Outline) -> Iterator[int]:
    """Yields the place of each."""
    words = [bare(token).casefold() for token in row.tokens] + ["", ""]
    for one in (one for one in row.mentions if one.kind == NUMBER and one.start in row.used):
        is_fraction = one.shape == "ordinal" and words[one.start - 1] == "a"  # `a third`
        found = [one.start - 1] * (words[one.start - 1] in BEFORE or is_fraction)
        found += [at for at in (one.stop, one.stop + 1) if words[at] in AFTER]
        yield from (at for at in found if at not in row.used)
    items: dict[str, list[frozenset[int]]] = defaultdict(list)
    for argument in row.arguments:
        items[argument.key].append(argument.places)
    for first, last in (own for own in items.values() if len(own) == 2 and all(own)):
        if min(last) - max(first) == 2 and words[max(first) + 1] in THROUGH:  # a range, of which a list has the ends
            yield max(first) + 1
