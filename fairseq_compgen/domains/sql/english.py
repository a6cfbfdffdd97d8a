"""Finds where an English noun phrase starts and stops, with lists of function words. All are in lower case."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from fairseq_compgen.core.pairs import Words


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = _set("the a an all")
PREPOSITIONS = _set(
    "of in on at for from to by with without through into across within near than over under above below"
)
RELATIVES = _set("that which who whose where")
WH_WORDS = _set("what which")
COPULAS = _set("is are was were")
DO = _set("do does did")
HAVE = _set("has have had")
AUXILIARIES = COPULAS | DO | HAVE
CONJUNCTIONS = _set("and or but ,")
NAMING = _set("name named called title titled")
"""After these a value is a name, and no description can stand for it."""
EXCEEDING = _set("than above below over under exceeds exceeding")
FUNCTION_WORDS = (DETERMINERS | PREPOSITIONS | RELATIVES | WH_WORDS | AUXILIARIES | CONJUNCTIONS) | _set(
    "i you we it they them my your its their this these those each every any some no not there how when if as"
    " can could will would should may must be been next other"
)

ENDS = _set("? . !")

_LEAD_IN = re.compile(
    r"(?:(?:please|can you|could you) )*(?:(?:what|which|who) (?:is|are|was|were|'s)"
    r"|(?:give|show|tell|find|get) me|give|show|find|get|list|name|return|display) "
)
_NOT_SUPERLATIVES = _set("west northwest southwest midwest forest interest request test guest rest contest harvest")
_SUPERLATIVES = _set("most least worst top maximum minimum max min")
OF_ANY_MEASURE = _SUPERLATIVES | _set("largest biggest greatest highest smallest lowest")
"""These superlatives go with any column, unlike `longest` and `sparsest`."""

OPPOSITES = (
    *(("largest", "smallest"), ("biggest", "smallest"), ("highest", "lowest"), ("greatest", "lowest")),
    *(("longest", "shortest"), ("tallest", "shortest"), ("most", "least"), ("most", "fewest")),
    *(("oldest", "youngest"), ("latest", "earliest"), ("heaviest", "lightest"), ("maximum", "minimum")),
    *(("best", "worst"), ("fastest", "slowest"), ("hardest", "easiest"), ("descending", "ascending")),
)
COMPARATIVES = (
    *(("more", "less"), ("greater", "less"), ("higher", "lower"), ("larger", "smaller"), ("bigger", "smaller")),
    *(("longer", "shorter"), ("older", "younger"), ("above", "below"), ("over", "under"), ("after", "before")),
    ("more", "fewer"),
)
SIDES = _set("first last start end high low upper lower peak")
"""Like a superlative, these say in a column's name that it holds one end of a range."""
AGGREGATES = {"average": "AVG", "total": "SUM", "maximum": "MAX", "minimum": "MIN"}

MAX_MODIFIERS = 3


@functools.cache
def _inflector() -> Any:
    from unittest import mock

    # inflect has typeguard recompile its module for each method, which takes seconds.
    with mock.patch("typeguard.typechecked", lambda function: function):
        import inflect

    return inflect.engine()


@functools.lru_cache(100_000)
def singular(word: str) -> str:
    """Leaves a word alone unless it looks plural, since inflect would make `campu` of `campus`."""
    may_be_plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    if not (may_be_plural or word in ("people", "children", "men", "women")) or not word.isidentifier():
        return word
    return _inflector().singular_noun(word) or word


def is_plural(word: str) -> bool:
    return singular(word) != word


def plural(word: str) -> str:
    return str(_inflector().plural_noun(word))


def is_participle(word: str) -> bool:
    return len(word) > 4 and word.endswith(("ing", "ed"))


def is_superlative(words: Words, at: int) -> bool:
    word = words[at] if at >= 0 else ""
    if word in _SUPERLATIVES:
        return not at or words[at - 1] != "at"
    return word.endswith("est") and word not in _NOT_SUPERLATIVES


def lead_in(words: Words) -> int:
    """Counts the first words that only ask for what follows, such as `what is` or `show me`."""
    found = _LEAD_IN.match(" ".join(words))
    return len(found[0].split()) if found else 0


def content_stop(words: Words, start: int) -> int:
    """Finds the end of the adjectives and nouns at `start`."""
    stop = start
    while stop < len(words) and words[stop].isalpha() and words[stop] not in FUNCTION_WORDS:
        if stop > start and is_participle(words[stop]) and words[stop - 1] not in _SUPERLATIVES:
            break
        stop += 1
    return stop


class NounPhrase(NamedTuple):
    first: int
    """The first word after its determiners."""
    head: int
    is_plural: bool
    is_one: bool
    """Whether it speaks of one thing, as `the shop` does and `a shop` does not."""


def noun_phrase(words: Words) -> NounPhrase | None:
    """Reads `the oldest shop` or `shops that sell tea`. Returns None for other words, as `the oldest shop has`."""
    first = next((at for at, word in enumerate(words) if word not in DETERMINERS), len(words))
    stop = content_stop(words, first)
    if not 0 < stop - first <= MAX_MODIFIERS + 1 or any(map(is_plural, words[first : stop - 1])):
        return None
    head, rest = words[stop - 1], words[stop:]
    if not (first or is_plural(head)) or is_superlative(words, stop - 1) or not ENDS.isdisjoint(rest):
        return None
    modifiers = words[first:stop] if is_plural(head) else words[stop - 2 : stop]
    if not {"most", "least", "fewest"}.isdisjoint(modifiers):  # `the most shops` is an amount
        return None
    if rest:
        relative = next((at for at, word in enumerate(rest) if word in RELATIVES), len(rest))
        is_attached = rest[0] in PREPOSITIONS | RELATIVES or rest[0] == "next" or is_participle(rest[0])
        has_main_verb = not AUXILIARIES.isdisjoint(rest[:relative])
        dangles = relative == len(rest) and (rest[-1] in PREPOSITIONS or rest[-1] in NAMING or len(rest) == 1)
        if not is_attached or has_main_verb or dangles:
            return None
    return NounPhrase(first, stop - 1, is_plural(head), words[0] == "the" and not is_plural(head))
