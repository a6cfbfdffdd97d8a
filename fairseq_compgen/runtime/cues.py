"""Finds the values, negations and conditions that a target ignores, and learns from training which are harmless.

`unlock the door at 5pm` leaves a time unused. If the training rows of a function ignore times too, that is harmless.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from fairseq_compgen.core.copies import folded
from fairseq_compgen.runtime import cue_words
from fairseq_compgen.runtime.cue_words import CONDITION, IDIOM, NEGATION, QUALIFIER
from fairseq_compgen.runtime.outline import Outline, common_stems, fact, name_stems
from fairseq_compgen.runtime.pieces import spelled
from fairseq_compgen.values import NUMBER
from fairseq_compgen.values.languages import is_a

SCOPE = 2
"""How many content words after a negation or a condition identify it: `let` and `forget` in `don't let me forget`."""

SHORT_CLAUSE = 3
"""The words that are taken for the condition in `if it rains close the blinds`, where no comma ends it."""

OFTEN = 0.1
"""Any negation or condition is harmless for a function if this share of its rows has one, in three wordings."""

_ANY, _OF_VALUE = "<any>", "<value>"
_FIRST_WORD = re.compile(r"[\W_]*")


class Cue(NamedTuple):
    kind: str
    start: int
    stop: int
    wordings: tuple[str, ...]
    """It is harmless if a training row of the same function ignores a cue of its kind with any of these."""


def ignored(row: Outline, languages: tuple[str, ...]) -> Iterator[Cue]:
    """Every cue that the target does not copy or read, harmless or not."""
    found = list(_cue_words(row, languages))
    for one in row.mentions:
        is_idiom = any(kind == IDIOM and start <= one.start and one.stop <= stop for kind, start, stop in found)
        # A number is unused if its start is, as with the `minus five` of `minus five minutes`.
        if not is_idiom and row.used.isdisjoint(range(one.start, one.start + 1 if one.kind == NUMBER else one.stop)):
            yield Cue(one.kind, one.start, one.stop, (row.text(one.start, one.stop).casefold(),))
    yield from (Cue(QUALIFIER, at, at + 1, (row.text(at, at + 1).casefold(),)) for at in _modifiers(row, languages))
    for kind, start, stop in found:
        if kind == IDIOM or start in row.used or row.stems[start] == "0":
            continue
        if kind == QUALIFIER:
            is_used = stop - 1 in row.used or row.stems[stop - 1] == "0"
            yield from [Cue(kind, start, stop, (row.text(start, stop).casefold(),))] * (not is_used)
        elif kind not in (NEGATION, CONDITION):
            yield Cue(kind, start, stop, (_ANY,))
        elif kind == NEGATION or not _is_preposition(row, stop):
            clause = _clause(row, start, stop, kind)
            wordings = _wordings(row, clause, languages) if row.has_slots else (row.text(start, stop).casefold(),)
            yield Cue(kind, start, stop + len(clause) * (kind == CONDITION), wordings)


def unexplained(row: Outline, languages: tuple[str, ...], facts: Container[str]) -> Iterator[Cue]:
    """The ignored cues that training does not show to be harmless, or to be what a symbol of the target expresses."""
    for cue in ignored(row, languages):
        reasons = [fact(cue.kind, function, wording) for function in row.functions for wording in (_ANY, *cue.wordings)]
        for symbol, is_named in _symbols(row).items():
            reasons += [fact("signals", cue.kind, symbol), *[fact("hints", cue.kind, symbol)] * is_named]
        if not any(reason in facts for reason in reasons):
            yield cue


def learn_cues(rows: Sequence[Outline], languages: tuple[str, ...]) -> set[str]:
    facts: set[str] = set()
    wordings: dict[tuple[str, str], list[tuple[str, ...]]] = defaultdict(list)
    with_cue: Counter[tuple[str, str]] = Counter()
    for row in rows:
        cues = list(ignored(row, languages))
        with_cue.update((kind, symbol) for kind in {cue.kind for cue in cues} for symbol in _symbols(row))
        for cue, function in ((cue, function) for cue in cues for function in row.functions):
            wordings[cue.kind, function].append(cue.wordings)
            facts.update(fact(cue.kind, function, wording) for wording in cue.wordings)

    said = Counter((one.kind, function) for row in rows for one in row.mentions for function in row.functions)
    sizes = Counter(function for row in rows for function in row.functions)
    for (kind, function), seen in wordings.items():
        fewest, least = (2, said[kind, function] / 2) if said[kind, function] else (3, OFTEN * sizes[function])
        if len(set(seen)) >= fewest and len(seen) >= least:
            facts.add(fact(kind, function, _ANY))

    # A symbol that mostly comes with a cue expresses it, as `shuffle=false` does a negation. One row is only a hint.
    counts = Counter(symbol for row in rows for symbol in _symbols(row))
    mostly = ((kind, symbol, count) for (kind, symbol), count in with_cue.items() if 2 * count >= counts[symbol])
    return facts | {fact("signals" if count > 1 else "hints", kind, symbol) for kind, symbol, count in mostly}


def _cue_words(row: Outline, languages: tuple[str, ...]) -> Iterator[tuple[str, int, int]]:
    """The kind, start and stop of each match of the languages' patterns."""
    text, token_at = spelled(row.tokens)
    skipped = len(text) - len(_FIRST_WORD.sub("", text, 1))
    for found in cue_words.cue_pattern(languages).finditer(text[skipped:].replace("’", "'")):
        yield str(found.lastgroup), token_at[skipped + found.start()], token_at[skipped + found.end() - 1] + 1


def _modifiers(row: Outline, languages: tuple[str, ...]) -> Iterator[int]:
    """Finds the words beside a used value that change what it means, as in `up by 6` and `monday through friday`."""
    words = (*folded(row.tokens), "", "")
    for one in (one for one in row.mentions if one.kind == NUMBER and one.start in row.used):
        is_fraction = one.shape == "ordinal" and words[one.start - 1] == "a"  # `a third`
        found = [one.start - 1] * (words[one.start - 1] in cue_words.BEFORE_CHANGE or is_fraction)
        found += [at for at in (one.stop, one.stop + 1) if words[at] in cue_words.AFTER_CHANGE]
        yield from (at for at in found if at not in row.used)
    items: dict[str, list[frozenset[int]]] = defaultdict(list)
    for argument in row.arguments:
        items[argument.key].append(argument.places)
    for first, last in (own for own in items.values() if len(own) == 2 and all(own)):
        if min(last) - max(first) == 2 and is_a(words[max(first) + 1], languages, "TO"):  # a list has a range's ends
            yield max(first) + 1


def _symbols(row: Outline) -> dict[str, bool]:
    """The keys, and the values that are not named, alone and with their keys. True if the sentence names that key."""
    symbols = {one.key: False for one in row.arguments}
    for one in (one for one in row.arguments if not one.places):
        symbols |= {f"={one.text}": False, f"{one.key}={one.text}": not name_stems(one.key).isdisjoint(row.stems)}
    return symbols


def _is_preposition(row: Outline, after: int) -> bool:
    """Whether a value follows at once, as in `before 5pm`. That is then the cue, unless the target uses it."""
    return after in row.used or row.stems[after : after + 1] == ["0"]


def _clause(row: Outline, start: int, stop: int, kind: str) -> list[int]:
    """The places of the words from a cue to the next mark."""
    rest = range(stop, len(row.tokens))
    clause = list(takewhile(lambda at: row.stems[at] or at in row.used, rest))
    has_no_end = kind == CONDITION and not any(row.stems[:start]) and not any(row.stems[stop + len(clause) :])
    return clause[:SHORT_CLAUSE] if has_no_end else clause


def _wordings(row: Outline, clause: Sequence[int], languages: tuple[str, ...]) -> tuple[str, ...]:
    """The clause's first content words, and whether it gives a value, as `if we spend more than 30 euros` does."""
    common = common_stems(languages)
    words = [row.stems[at] for at in clause if at not in row.used and row.stems[at] not in common]
    has_value = any(row.stems[at] == "0" and at in row.used for at in clause)
    return (*words[:SCOPE], *[_OF_VALUE] * has_value)
