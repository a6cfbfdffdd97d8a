"""Finds the noun phrases of a question that stand for a part of its query. There are three kinds.

    rows     the area of [the largest town]          SELECT town.area [WHERE ARGMAX town.area]
    match    the shops in [the largest town]         … WHERE shop.town [IN ( SELECT town.name WHERE … )]
    row      the songs by [the oldest singer]        … WHERE [singer.id IN ( SELECT singer.id … )]

A name is such a phrase too: `[the town of Oslo]` is `WHERE town.name = " Oslo "`, or `= " Oslo "`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairseq_compgen.domains.sql import english
from fairseq_compgen.domains.sql.lexicon import Lexicon, symbols
from fairseq_compgen.domains.sql.rows import Hole, QueryRow, columns_in, covers, features, selects_in, table_of
from fairseq_compgen.notations.sql.clauses import Select
from fairseq_compgen.notations.sql.items import AGGREGATES, column_of
from fairseq_compgen.notations.sql.shorthand import EXTREMES

_EXTREME = frozenset({*EXTREMES, "MAX", "MIN", "LIMIT"})


class Phrase(NamedTuple):
    words: range
    items: Sequence[range]
    family: str
    """`rows:TABLE`, `match:TYPE` or `row:TABLE`."""
    is_plural: bool = False
    """It is False for a name, even one that ends in s."""


def name_phrase(row: QueryRow, value: Hole, lexicon: Lexicon) -> Phrase | None:
    """Adds to a value the words around it that only say what it is: `the Oslo branch`, `the town of Oslo`."""
    places = [one.start for one in value.items]
    column = column_of(row.shape[places[0] - 2])
    is_plain = all(row.shape[at - 1] == "=" and row.query.literal(at)[1:] == ('"', '"') for at in places)
    if len(value.words) > 1 or not (column and is_plain) or len(value.wants.split("string:")) > 2:
        return None
    start, stop = value.words[0].start, value.words[0].stop
    before = row.word(start - 1)
    if lexicon.names_type(row.word(stop), column) and not english.is_plural(row.word(stop)):
        stop += 1
    elif row.word(start - 3) == "the" and lexicon.names_type(row.word(start - 2), column) and before == "of":
        start -= 2
    words = range(start - (row.word(start - 1) == "the"), stop)
    if not _may_stand(row, words, lexicon):
        return None
    for select in selects_in(row.shape):
        is_whole = [select.stop - 1] == [select.tail + 3] == places
        if is_whole and lexicon.is_key(column) and rows_table(row, select) == table_of(column):
            return Phrase(words, [range(select.tail, select.stop)], f"rows:{table_of(column)}")
    if lexicon.is_key(column) and table_of(column) in lexicon.ids and all(row.shape[at - 2] == column for at in places):
        return Phrase(words, [range(at - 2, at + 1) for at in places], f"row:{table_of(column)}")
    return Phrase(words, [range(at - 1, at + 1) for at in places], f"match:{lexicon.schema.type_of(column)}")


def _may_stand(row: QueryRow, words: range, lexicon: Lexicon) -> bool:
    """Says whether any noun phrase could stand there. None could in `which Oslo shop` or `shops named Lux`."""
    before, after = row.word(words.start - 1), row.word(words.stop)
    is_subject = before in ("which", "that") and words.start > 1 and lexicon.is_verb(after)
    is_opened = before in english.PREPOSITIONS | english.AUXILIARIES or lexicon.is_verb(before) or is_subject
    is_closed = words.stop == row.stop or after in english.AUXILIARIES or lexicon.is_verb(after)
    is_name = not english.NAMING.isdisjoint(row.words[max(words.start - 2, 1) : words.start]) and before != "of"
    return is_opened and (is_closed or (after in english.PREPOSITIONS and words.stop + 1 == row.stop)) and not is_name


def rows_table(row: QueryRow, select: Select) -> str:
    """Returns the one table whose rows the SELECT chooses, or "" if its results are tied to its other clauses."""
    tables = {table_of(column) for column in columns_in(select.results)}
    tables = tables or {table_of(column) for column in columns_in(row.shape[select.tail : select.stop])}
    is_chosen = "WHERE" in select.clauses or "LIMIT" in select.clauses
    is_sorted = "ORDER_BY" in select.clauses and "LIMIT" not in select.clauses
    is_tied = any(item[0] == "@" or "#" in item[1:] for item in select.results)
    is_free = is_chosen and not (is_sorted or is_tied or "GROUP_BY" in select.clauses)
    return tables.pop() if len(tables) == 1 and is_free else ""


def described_phrase(
    row: QueryRow, words: range, items: range, values: Sequence[Hole], lexicon: Lexicon
) -> Phrase | None:
    """Finds the first noun phrase among `words` that surely stands for some of `items`, and is no mere name."""
    names = [name.words for value in values if (name := name_phrase(row, value, lexicon))]
    for start in words[1:]:
        opening = row.words[start : words.stop]
        first = next((at for at, word in enumerate(opening) if word not in english.DETERMINERS), 0)
        heads = (at for at in range(first, english.content_stop(opening, first)) if lexicon.is_noun(opening[at]))
        shortest = start + next(heads, -1) + 1
        is_definite = any(english.is_superlative(row.words, at) for at in range(start, shortest))
        # It runs to the end, unless a verb must follow it. With a superlative, it may also stop after its noun.
        stops = [] if row.word(start - 1) in english.DO else [words.stop]
        for stop in dict.fromkeys([*stops, shortest] if is_definite else stops):
            inner = range(start, stop)
            found = inner not in names and english.noun_phrase(row.words[start:stop])
            if not found or not _may_stand(row, inner, lexicon) or english.is_participle(row.word(stop)):
                continue
            for family, part in _parts(row, range(words.start, start), items, row.words[start + found.head], lexicon):
                if _belong_together(row, inner, part, values, lexicon):
                    return Phrase(inner, [part], family, found.is_plural)
    return None


def _parts(row: QueryRow, frame: range, items: range, noun: str, lexicon: Lexicon) -> Iterator[tuple[str, range]]:
    """Yields the items that the noun could stand for, outer ones first. `frame` is the words before its phrase."""
    earlier_nouns = {english.singular(row.words[at]) for at in frame}
    for select in selects_in(row.shape):
        results, match = select.results, range(select.start - 2, select.stop + 1)
        is_match = match.start > 0 and row.shape[match.start] in ("=", "IN") and covers(items, match) and match != items
        column = column_of(row.shape[match.start - 1]) if is_match else ""
        if column and len(results) == 1 and lexicon.names_type(noun, results[0]):
            yield f"match:{lexicon.schema.type_of(column)}", match
        tail, table = range(select.tail, select.stop), rows_table(row, select)
        is_rows = items.start <= select.start and covers(items, tail) and lexicon.names_table(noun, table)
        if is_rows and lexicon.table_nouns[table] not in earlier_nouns:
            yield f"rows:{table}", tail


def _belong_together(row: QueryRow, words: range, items: range, values: Sequence[Hole], lexicon: Lexicon) -> bool:
    """Says whether `items` hold all that `words` ask for, and the other items all that the other words ask for."""
    inside = row.shape[items.start : items.stop]
    if any(hole.touches(words, items) and not hole.is_within(words, items) for hole in values):
        return False
    nouns = sum(lexicon.is_noun(row.words[at]) for at in words)
    sub_queries = sum(map(_selects_column, inside, inside[1:], inside[2:], inside[3:]))
    if sub_queries > nouns or any("^" in item for item in inside):  # `^` marks a column of an outer query
        return False
    other_words = [at for at in range(len(row.words)) if at not in words]
    other_items = [at for at in range(len(row.shape)) if at not in items]
    said = {at for hole in values for one in hole.words for at in one}
    return all(
        _are_explained(row, [at for at in some_words if at not in said], some_items, lexicon)
        for some_words, some_items in ((words, items), (other_words, other_items))
    )


def _selects_column(*items: str) -> bool:
    return items[:3] in (("=", "(", "SELECT"), ("IN", "(", "SELECT")) and bool(column_of(items[3]))


def _are_explained(row: QueryRow, words: Sequence[int], items: Sequence[int], lexicon: Lexicon) -> bool:
    """Says whether the items have an extreme for each superlative, and what the other words spell or trigger."""
    here, anywhere = symbols(row.query, items), symbols(row.query, range(len(row.shape)))
    superlatives = [row.words[at] for at in words if english.is_superlative(row.words, at)]
    in_names = sum(any(lexicon.spells(word, symbol) for symbol in here) for word in superlatives)
    if not len(superlatives) - in_names <= sum(row.shape[at] in _EXTREME for at in items) <= len(superlatives):
        return False
    for word in (row.words[at] for at in words if not english.is_superlative(row.words, at)):
        is_entity = any(lexicon.names_table(word, table) for table in lexicon.keys)
        spelled = {symbol for symbol in anywhere if lexicon.spells(word, symbol)}
        triggered = lexicon.triggers.get(word, set()) & anywhere
        if not is_entity and ((spelled and not spelled & here) or not triggered <= here):
            return False
    return True


def wants(row: QueryRow, phrase: Phrase, depth: int, lexicon: Lexicon) -> str:
    """Returns the features of what may take a phrase's place. `depth` is the number of phrases around it."""
    before, is_last = row.word(phrase.words.start - 1), phrase.words.stop == row.stop
    around = [one for one in selects_in(row.shape) if one.start < phrase.items[0].start <= one.stop]
    results = around[-1].results if around else ()
    is_plural, is_rows = phrase.is_plural, phrase.family.startswith("rows:")
    is_measured = _is_one_of_each(row, phrase, lexicon)
    agrees = is_rows or is_measured or not is_last or before in english.COPULAS | english.DO
    # A count over several things may count a row twice, and a comparison needs one number.
    is_compared = any(row.shape[one.start - 2] in ("<", ">", "ALL") for one in around if one.start)
    # For `the age of [the oldest shop in Oslo]`, a sub-query on the same column may or may not be needed.
    column = column_of(row.shape[phrase.items[0].start - 1])
    is_alone = list(lexicon.schema.types.values()).count(lexicon.schema.type_of(column)) == 1
    return features(
        phrase.family,
        not (is_rows or lexicon.is_key(column)) and is_alone and "name",
        (not is_last or depth > 0 or before in english.HAVE) and "short",
        agrees and ("plural" if is_plural else "-plural"),
        (is_measured or is_compared or "COUNT" in results) and not is_plural and "one",
        before in (*english.HAVE, "with") and "-name",
        is_rows and ("*" in results or not AGGREGATES.isdisjoint(results)) and "plain",
        *(f"-by:{column}" for column in columns_in(results)),
    )


def _is_one_of_each(row: QueryRow, phrase: Phrase, lexicon: Lexicon) -> bool:
    """Says whether the query is only right for a phrase that means one thing.

    `the top price of` one shop needs no ARGMAX if a column holds it, but that of several shops does.
    """
    extremes = sum(item in _EXTREME for item in row.shape[: phrase.items[0].start] + row.shape[phrase.items[-1].stop :])
    superlatives = [row.words[at] for at in range(phrase.words.start) if english.is_superlative(row.words, at)]
    is_spelled = any(lexicon.spells(word, column) for word in superlatives for column in columns_in(row.shape))
    if is_spelled or len(superlatives) > extremes:
        return True
    noun = row.word(phrase.words.start - 2)
    is_owned = row.word(phrase.words.start - 1) in ("of", "in") and lexicon.is_noun(noun)
    is_amount = row.word(0) == "how" and row.shape[1] not in AGGREGATES  # `how many hours`, which several would add up
    return not extremes and (is_amount or (is_owned and not english.is_plural(noun)))
