"""Finds the words that do not go with the value beside them, as in `at today`, `for in 3 days` and `1 adults`."""

from __future__ import annotations

from collections import defaultdict

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.values.languages import is_a, is_plural
from fairseq_compgen.values.mention import DATE, NUMBER, TIME, Mention
from fairseq_compgen.values.reader import find
from fairseq_compgen.values.roles import Roles

ADVERBS = ("close", "offset", "period", "next_weekday", "last_weekday")
"""The shapes that take neither `at` nor `on`: `today`, `in 2 hours`, `next week`, `next Friday`, `last Friday`."""


def misfits(source: Words, roles: Roles) -> set[str]:
    """Returns those words. A real sentence may seem to have one too: `turn the lights on tomorrow`."""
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
