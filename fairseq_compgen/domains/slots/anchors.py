"""Finds the words of each value. A value whose words are in doubt gets none, and so is never exchanged."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.terms import Stretch
from fairseq_compgen.core.text import cut_text, text_of, touch
from fairseq_compgen.core.trees import TEXT, Tree
from fairseq_compgen.domains.slots.values import Value, free_words, overlap
from fairseq_compgen.domains.slots.wordings import Wordings, drop_doubtful
from fairseq_compgen.notations.pointing import leaf_of
from fairseq_compgen.notations.schema import Argument, arguments
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.values.roles import has_digits

MAX_ENDING = 2
"""A word of four letters or more may differ from a symbol by this many at its end, as `olives` from OLIVE."""

_PIECE = re.compile(r"[^\W_]+")


def find_anchors(rows: Sequence[tuple[Words, Tree]], notation: Typed) -> list[list[Value]]:
    """Returns the values of each (source, tree). Those with a learned wording get their words last."""
    sources = [folded(source) for source, _ in rows]
    found = [
        [_value(one, source, words, notation) for one in arguments(tree) if _is_value(one.tree)]
        for words, (source, tree) in zip(progress(sources, "finding values"), rows, strict=True)
    ]
    _drop_parts_of_words(found, [source for source, _ in rows])
    _settle(found, sources)

    free = [free_words(words, values) for words, values in zip(sources, found, strict=True)]
    wordings = Wordings(free, found, [tree for _, tree in rows])
    for words, values in zip(free, found, strict=True):
        for value in values:
            value.is_spelled = bool(value.places)
            value.places = value.places or wordings.find(value, words)
    _settle(found, sources)
    drop_doubtful(found, sources)
    for values, words in zip(found, sources, strict=True):
        for value in values:
            # Digits that stand for another number, as `3` for the 4.8 km of `3 miles`, depend on their unit.
            if value.is_fixed or (not value.is_spelled and any(map(has_digits, value.words_in(words)))):
                value.anchor = None
    return found


def _value(argument: Argument, source: Words, words: Words, notation: Typed) -> Value:
    leaf = leaf_of(argument.tree, argument.role)
    if leaf.role not in notation.read_roles or not has_digits(leaf.text):
        return Value(argument, _spelled(argument.tree, words) or notation.places(leaf, source))
    found = notation.read_roles.pointers(leaf, source)
    plainest = [one for one in found if len(one.marks) == len(found[0].marks)]
    is_fixed = any(one.mention and (one.marks or not one.mention.stands_alone) for one in plainest)
    return Value(argument, list(dict.fromkeys((one.start, one.stop) for one in plainest)), is_fixed=is_fixed)


def _is_value(tree: Tree) -> bool:
    return tree.is_leaf and bool(tree.words) and not tree.is_variable


def _spelled(value: Tree, source: Words) -> list[Stretch]:
    """Finds where the source has the value itself, or else the words of a symbol such as `new_york:city`."""
    words = folded(value.words if value.kind == TEXT else cut_text(text_of(value.words)))
    if starts := occurrences(words, source):
        return [(start, start + len(words)) for start in starts]
    if value.text.startswith("-"):
        return []
    pieces = _PIECE.findall(re.sub(r"(?<=\w):[^\W\d]+$", "", value.text).casefold())
    return [
        (start, start + len(pieces))
        for start in range(len(source) - len(pieces) + 1)
        if pieces and all(map(_alike, pieces, source[start:]))
    ]


def _alike(piece: str, word: str) -> bool:
    short, long = sorted((piece, word), key=len)
    is_inflected = len(short) > 3 and short.isalpha() and long.startswith(short)
    return piece == word or (is_inflected and len(long) - len(short) <= MAX_ENDING)


def _drop_parts_of_words(found: list[list[Value]], sources: list[Words]) -> None:
    """Drops a place inside a word, such as the 3 of `3d`, unless the role has that ending again, as with `3km`."""

    def glued(value: Value, source: Words, place: Stretch) -> Hashable:
        joints = [source[at - 1 : at + 1] for at in place if 0 < at < len(source)]
        rest = [folded(joint) for joint in joints if touch(*joint) and text_of(joint).isalnum() and joint[0].isascii()]
        return (value.name, *(word for joint in rest for word in joint if not word.isdecimal())) if rest else None

    rows = list(zip(found, sources, strict=True))
    uses = Counter(glued(one, source, place) for values, source in rows for one in values for place in one.places)
    for values, source in rows:
        for value in values:
            value.places = [at for at in value.places if not (rest := glued(value, source, at)) or uses[rest] > 1]


def _settle(found: list[list[Value]], sources: list[Words]) -> None:
    """Gives each value one of its places as its anchor.

    Values with a single place go first. The others, as in `from Rome to Rome`, are placed by the words that usually
    stand beside their role.
    """
    beside: Counter[Hashable] = Counter()

    def neighbours(value: Value, place: Stretch, source: Words) -> list[Hashable]:
        return [(value.name, "after", source[: place[0]][-1:]), (value.name, "before", source[place[1] :][:1])]

    def merit(value: Value, place: Stretch, source: Words) -> tuple[int, ...]:
        return tuple([beside[key] for key in neighbours(value, place, source)])

    for by_neighbours in (False, True):
        for values, source in zip(progress(found, "placing values"), sources, strict=True):
            for value in sorted(values, key=lambda one: min((start - stop for start, stop in one.places), default=0)):
                places = [place for place in value.places if not any(overlap(place, one.anchor) for one in values)]
                rivals = [one for one in values if not one.anchor and set(one.places) & set(places)]
                if value.anchor or not places or ((len(places) > 1 or len(rivals) > 1) and not by_neighbours):
                    continue
                # A value that the sentence has twice and the target once stays fixed, unless it is a number.
                if len(places) != len(rivals) and not (len(rivals) == 1 and isinstance(value.meaning, str)):
                    continue
                best = max(places, key=lambda place: merit(value, place, source))
                others = [(value, place) for place in places if place != best]
                others += [(one, best) for one in rivals if one is not value]
                # In `on Friday and back on Friday`, both values prefer the last place, so neither gets it.
                is_wanted = any(
                    merit(one, best, source) > max(merit(one, place, source) for place in places if place != best)
                    for one in rivals
                    if one is not value
                )
                if not is_wanted and all(merit(*other, source) < merit(value, best, source) for other in others):
                    value.anchor = best
                    beside.update(() if by_neighbours else neighbours(value, best, source))
