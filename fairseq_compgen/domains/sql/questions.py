"""Recognizes three ways to ask: `list [the shops in Oslo]`, `which [shops are in Oslo]` and `how many […]`."""

from __future__ import annotations

from typing import NamedTuple

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.domains.sql import english
from fairseq_compgen.domains.sql.lexicon import Lexicon
from fairseq_compgen.domains.sql.rows import QueryRow, features

LIST, WHICH, COUNT = "ask:list", "ask:which", "ask:count"


class Question(NamedTuple):
    family: str
    words: range
    """The words in the brackets above, which stand for the whole query."""
    wants: str


def question(row: QueryRow, lexicon: Lexicon) -> Question | None:
    words = row.words[: row.stop]
    if start := english.lead_in(words):
        if not english.noun_phrase(words[start:]):
            return None
        number = {"is": "-plural", "was": "-plural", "'s": "-plural", "are": "plural", "were": "plural"}
        wants = features(LIST, number.get(words[start - 1], ""), words[start - 1] in ("list", "name") and "plural")
        wants = features(wants, "what" in words[:start] and "-people", "which" in words[:start] and "-amount")
        return Question(LIST, range(start, row.stop), wants) if "who" not in words[:start] else None
    is_count = words[:2] == ("how", "many") and row.shape[1:2] == ("COUNT",)
    start = 2 if is_count else 1
    if (is_count or row.word(0) in english.WH_WORDS) and subject_stop(words[start:], lexicon):
        return Question(COUNT if is_count else WHICH, range(start, row.stop), COUNT if is_count else WHICH)
    return None


def subject_stop(words: Words, lexicon: Lexicon) -> int:
    """Finds the verb in words such as `large shops sell tea`. Returns 0 if the words are not of that kind."""
    run = range(min(english.content_stop(words, 0), len(words) - 1, english.MAX_MODIFIERS))
    for at in run if english.ENDS.isdisjoint(words) else ():
        verb = words[at + 1]
        is_verb = verb in english.AUXILIARIES or lexicon.is_verb(verb)
        if lexicon.is_noun(words[at]) and is_verb and not english.is_participle(verb):
            return at + 1
    return 0


def as_noun_phrase(source: Words, words: Words, lexicon: Lexicon) -> Words | None:
    """`shops are in Oslo` gives `the shops in Oslo`, and `shops sell tea` gives `the shops that sell tea`."""
    verb = subject_stop(words, lexicon)
    if not verb or words[verb] in english.DO:
        return None
    if words[verb] not in english.COPULAS:
        return ("the", *source[:verb], "that", *source[verb:])
    rest = verb + 1 + (words[verb + 1 : verb + 2] == ("there",))
    following = words[rest] if rest < len(words) else ""
    is_place = following in english.PREPOSITIONS or following == "next" or english.is_participle(following)
    return ("the", *source[:verb], *source[rest:]) if is_place else None


def as_clause(source: Words, words: Words, lexicon: Lexicon) -> Words | None:
    """Undoes `as_noun_phrase`. A superlative needs its `the`, so `the oldest shop in Oslo` gives none."""
    found = english.noun_phrase(words)
    if not found or any(english.is_superlative(words, at) for at in range(found.head)):
        return None
    subject, rest = source[found.first : found.head + 1], words[found.head + 1 :]
    if len(rest) > 1 and rest[0] in ("that", "which", "who"):
        has_verb = rest[1] in english.COPULAS | english.HAVE or lexicon.is_verb(rest[1])
        return (*subject, *source[found.head + 2 :]) if has_verb else None
    if rest[:1] in (("in",), ("from",)):
        return (*subject, "are" if found.is_plural else "is", *source[found.head + 1 :])
    return None
