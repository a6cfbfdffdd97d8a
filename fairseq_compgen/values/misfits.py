"""Finds values that do not go with the words beside them: `at today`, `1 adults`, or a new `70 degrees celsius`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.values.languages import is_a, is_plural
from fairseq_compgen.values.mention import DATE, NUMBER, TIME, Mention
from fairseq_compgen.values.reader import find
from fairseq_compgen.values.roles import Leaf, Roles

ADVERBS = ("close", "offset", "period", "next_weekday", "last_weekday")
"""The shapes that take neither `at` nor `on`: `today`, `in 2 hours`, `next week`, `next Friday`, `last Friday`."""


def learn_fit(
    train: Iterable[Pair], leaves: Callable[[Pair], Sequence[Leaf]], roles: Roles
) -> Callable[[Pair, Pair], bool]:
    """Returns a test of whether a pair's values fit their places as well as those of the pair that it was made from."""

    def numbers(pair: Pair) -> Iterator[tuple[str, str, Decimal]]:
        for leaf in leaves(pair):
            for mention in (one.mention for one in roles.pointers(leaf, pair.source)[:1]):
                if mention and mention.unit and isinstance(number := mention.readings[0].value, Decimal):
                    yield leaf.role, mention.unit, number

    seen: dict[str, dict[str, set[Decimal]]] = defaultdict(lambda: defaultdict(set))
    for pair in train:
        for role, unit, number in numbers(pair):
            seen[role][unit].add(number)
    mixed = {role: by_unit for role, by_unit in seen.items() if len(by_unit) > 1}

    def fits(made: Pair, before: Pair) -> bool:
        if mixed and any(
            _suits_another_unit(number, unit, mixed.get(role, {})) for role, unit, number in numbers(made)
        ):
            return False
        return not (words := misfits(made.source, roles)) or words <= misfits(before.source, roles)

    return fits


def _suits_another_unit(number: Decimal, unit: str, by_unit: dict[str, set[Decimal]]) -> bool:
    """Whether a new number is within its role's range and not its unit's. Training's own may take any unit."""
    every, own = set().union(*by_unit.values()), by_unit.get(unit)
    return bool(own and number not in every and min(every) < number < max(every) and not min(own) <= number <= max(own))


def misfits(source: Words, roles: Roles) -> set[str]:
    """Returns the words that do not go with their value. A real sentence may seem to have one: `lights on tomorrow`."""
    words, found = (*folded(source), ""), set()
    starting: dict[int, list[Mention]] = defaultdict(list)
    for one in find(source, roles.languages, roles.now):
        if one.kind in (DATE, TIME) and (one.is_clear or one.shape in ADVERBS):
            starting[one.start].append(one)
        elif one.kind == NUMBER and one.shape == "cardinal" and one.readings[0].value == 1:
            found |= {words[one.stop]} if "en" in roles.languages and is_plural(words[one.stop]) else set()
    for start, mentions in starting.items():
        if words[start - 1].isalpha() and not any(_may_follow(words, one, roles.languages) for one in mentions):
            found.add(words[start - 1])
    return found


def _may_follow(words: Words, mention: Mention, languages: tuple[str, ...]) -> bool:
    before = words[mention.start - 1]
    for symbol, kind in ("AT", TIME), ("ON", DATE):
        if is_a(before, languages, symbol):
            return mention.kind == kind and mention.shape not in ADVERBS
    has_preposition = mention.shape == "offset" and words[mention.start] == "in"
    return not (has_preposition and is_a(before, languages, "FOR", "FROM", "BY", "TO"))
