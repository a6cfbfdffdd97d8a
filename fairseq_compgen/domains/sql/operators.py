"""Exchanges an operator and its word: `largest` for `smallest`, `above` for `below`, `average` for `total`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.domains.sql import english
from fairseq_compgen.domains.sql.lexicon import Lexicon
from fairseq_compgen.domains.sql.rows import Hole, QueryRow, columns_in, features, leaf, table_of
from fairseq_compgen.notations.sql.items import is_literal
from fairseq_compgen.spans.derivation import Node

_EXTREMES = (("ARGMAX", "ARGMIN"), ("MAX", "MIN"), ("DESC", "ASC"), ("DESC LIMIT", "LIMIT"))
_COMPARISONS = ((">", "<"),)

_EITHER_WAY = ("oldest", "older")
"""These words go with either operator: the oldest has the largest age, but the smallest date of birth."""


def operator_holes(row: QueryRow, words: Sequence[int], items: Sequence[int], lexicon: Lexicon) -> Iterator[Hole]:
    """Yields a hole for each kind of operator that `items` have just once, and `words` name just once."""
    columns = columns_in(row.shape)
    free = [at for at in words if not any(lexicon.spells(row.words[at], column) for column in columns)]
    if aggregate := _aggregate_hole(row, free, items, lexicon):
        yield aggregate
        free.remove(aggregate.words[0].start)
        items = [at for at in items if at != 1]
    superlatives = [at for at in free if english.is_superlative(row.words, at) or row.words[at].endswith("scending")]
    yield from _opposed(row, superlatives, _extremes(row, items), english.OPPOSITES, _EXTREMES, lexicon)
    comparatives = [at for at in free if any(row.words[at] in pair for pair in english.COMPARATIVES)]
    comparisons = [range(at, at + 1) for at in items if row.shape[at] in ("<", ">", "<=", ">=")]
    if comparatives and _is_bound(row, comparatives[0], comparisons):
        yield from _opposed(row, comparatives, comparisons, english.COMPARATIVES, _COMPARISONS, lexicon)


def _aggregate_hole(row: QueryRow, words: list[int], items: Sequence[int], lexicon: Lexicon) -> Hole | None:
    """Finds `the average age` with `SELECT AVG ( age )`. In `the total number of`, no column follows the word."""
    named = [at for at in words if row.words[at] in english.AGGREGATES]
    if len(named) != 1 or [at for at in items if row.shape[at] in english.AGGREGATES.values()] != [1]:
        return None
    (at,), function = named, row.shape[1]
    if english.AGGREGATES[row.words[at]] != function or row.word(at - 1) != "the":
        return None
    if not lexicon.spells(row.word(at + 1), column := row.shape[3]):
        return None
    # A country has a `total area`, but only its parts have a `minimum area`.
    is_whole = not any(lexicon.names_table(word, table_of(column)) for word in row.words)
    wants = features("aggregate", is_whole and function == "SUM" and "-MIN -MAX")
    return Hole([range(at, at + 1)], [range(1, 2)], _aggregate(row.source[at], function), wants)


def _aggregate(word: str, function: str) -> Node:
    return leaf((word,), (function,), f"aggregate {function}")


def _is_bound(row: QueryRow, word: int, comparisons: list[range]) -> bool:
    """Says whether the literal after the operator is the one after the word, as it is not in `COUNT ( * ) > 0`.

    A bound such as `> '2019-12-31'` suits `after 2019` but not `before 2019`. So does an `OR days IS NULL`.
    """
    at = comparisons[0].stop if comparisons else len(row.shape)
    if at == len(row.shape) or occurrences((row.shape[at - 2], "IS", "NULL"), row.shape):
        return False
    if not is_literal(row.shape[at]):
        return row.shape[at] in ("(", *row.source[word + 1 : word + 4])
    return any(word < words.start <= word + 3 for words in row.places(row.query.literal(at).value))


def _extremes(row: QueryRow, items: Sequence[int]) -> list[range]:
    """Finds the items that a superlative may stand for. In an order without ASC or DESC, that is the LIMIT."""
    found = []
    for at in items:
        item, before = row.shape[at], row.shape[at - 1]
        if item == "DESC" and row.shape[at + 1 : at + 2] == ("LIMIT",):
            found.append(range(at, at + 2))
        elif item in ("ARGMAX", "ARGMIN", "MAX", "MIN", "DESC", "ASC") or (
            item == "LIMIT" and before not in ("ASC", "DESC") and "ORDER_BY" in row.shape[:at]
        ):
            found.append(range(at, at + 1))
    return found


def _is_one_sided(row: QueryRow, word: int, at: int, lexicon: Lexicon) -> bool:
    """Says whether the operator's word also chose its column, as `a song longer than` chooses `longest_song`."""
    is_prefix = row.shape[at] in ("ARGMAX", "ARGMIN", "MAX", "MIN")
    operand = columns_in(row.shape[at:])[:1] if is_prefix else columns_in(row.shape[:at])[-1:]
    pieces = [piece for column in operand for piece in lexicon.pieces.get(column, ())]
    sides = (one for one in pieces if one in english.SIDES or english.is_superlative((one,), 0))
    said = (*row.words[:word], row.word(word + 1))
    return not all(any(one.startswith(side) for one in said) for side in sides)


def _opposed(
    row: QueryRow,
    words: list[int],
    items: list[range],
    wordings: Sequence[tuple[str, str]],
    operators: Sequence[tuple[str, str]],
    lexicon: Lexicon,
) -> Iterator[Hole]:
    if len(words) != 1 or len(items) != 1 or _is_one_sided(row, words[0], items[0].start, lexicon):
        return
    word, operator = row.words[words[0]], " ".join(row.shape[items[0].start : items[0].stop])
    compares_count = operator in ("<", ">") and "COUNT" in row.shape[: items[0].start][-5:]
    is_counted = compares_count or english.is_plural(row.word(words[0] + 1))  # `fewer` then suits it, and not `less`
    fitting = sorted((pair for pair in wordings if word in pair), key=lambda pair: ("few" in pair[1]) != is_counted)
    wording = next(iter(fitting), None)
    pair = next((pair for pair in operators if operator in pair), None)
    if not (wording and pair) or row.source[words[0]] != word:
        return
    if wording.index(word) != pair.index(operator):
        if wording[0] not in _EITHER_WAY:
            return
        pair = pair[::-1]
    kind = features("opposite", *(f"{one}:{its.replace(' ', '+')}" for one, its in zip(wording, pair, strict=True)))
    yield Hole([range(words[0], words[0] + 1)], items, leaf((word,), tuple(operator.split()), kind), kind)


def other_operators(fillers: Sequence[Node], shapes: Sequence[Words]) -> Iterator[Node]:
    """Yields the opposite of each filler, and the aggregates. ASC is written if the file mostly does.

    An aggregate is left out if the file only selects it inside another function, as in `ROUND(AVG(price), 2)`.
    """
    wrapped = {shape[3] for shape in shapes if shape[2:3] == ("(",) == shape[4:5]} - {shape[1] for shape in shapes}
    orders = Counter(shape[at - 1] for shape in shapes for at, item in enumerate(shape) if item == "LIMIT")
    writes_asc = 2 * orders["ASC"] > orders.total() - orders["DESC"]
    for kind in dict.fromkeys(filler.rule.type for filler in fillers):
        if kind.startswith("aggregate"):
            yield from (_aggregate(word, one) for word, one in english.AGGREGATES.items() if one not in wrapped)
        elif kind.startswith("opposite "):
            for word, _, operator in (name.partition(":") for name in kind.split()[1:]):
                target = ("ASC", "LIMIT") if operator == "LIMIT" and writes_asc else tuple(operator.split("+"))
                yield leaf((word,), target, kind)
