"""Finds the words of a sentence that a value copies or a name is made of, whatever their letter case."""

from __future__ import annotations

import re

from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.text import JOINER, bare, cut_text

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")
_CONTRACTIONS = ("s", "m", "d", "t", "ll", "re", "ve")


def folded(tokens: Words) -> Words:
    return tuple([bare(token).casefold() for token in tokens])


def copies(text: str, source: Words) -> list[range]:
    """Returns the places where the source has the text's characters."""
    wanted = folded(cut_text(text))
    return [range(start, start + len(wanted)) for start in occurrences(wanted, folded(source))] if wanted else []


def stretches(text: str, source: Words) -> list[Words]:
    """Returns the source's own tokens at each of those places."""
    return [source[place.start : place.stop] for place in copies(text, source)]


def splits_name(source: Words, at: int) -> bool:
    """Says whether this position is inside a name such as `O'Neil` or `d'arcy`. `Ana's` and `I'm` are two words."""
    if not (0 < at < len(source) and source[at].startswith((f"{JOINER}'", f"{JOINER}’"))):
        return False
    head, tail = bare(source[at - 1]), bare(source[at])[1:]
    is_name = head.isalpha() and tail.isalpha() and (len(head) == 1 or tail.istitle())
    return is_name and tail.casefold() not in _CONTRACTIONS


def is_part_of_name(text: str, source: Words) -> bool:
    """Says whether the sentence has this text only with the start of a name at its end: `Pat O` of `Pat O'Neil`."""
    inside = {at for at in range(len(source)) if splits_name(source, at)}
    stops = {place.stop for place in copies(text, source)} if inside else set()
    return bool(stops) and stops <= inside


def name_words(name: str) -> list[str]:
    """Splits an identifier into words in lower case: `living_room`, `FindBus`, `HTTPServer`."""
    return _WORD.findall(_HUMP.sub(" ", name).casefold())
