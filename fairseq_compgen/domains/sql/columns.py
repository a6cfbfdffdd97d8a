"""Finds the columns that a sentence calls by name: `the price of`, `with the highest rent`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.domains.sql import english
from fairseq_compgen.domains.sql.english import singular
from fairseq_compgen.domains.sql.lexicon import Lexicon
from fairseq_compgen.domains.sql.rows import Hole, QueryRow, columns_in, features, leaf, selects_in, table_of
from fairseq_compgen.notations.sql.items import COMPARISONS, column_of
from fairseq_compgen.notations.sql.shorthand import EXTREMES, join_of
from fairseq_compgen.spans.derivation import Node

_BEFORE = english.CONJUNCTIONS | {"the", "their", "its"}
_AFTER = english.PREPOSITIONS | english.CONJUNCTIONS | english.ENDS | {""}


def column_holes(row: QueryRow, words: Sequence[int], items: Sequence[int], lexicon: Lexicon) -> Iterator[Hole]:
    """Yields a hole for each column among `items` that `words` name.

    After a superlative or `by`, the name means the column that is measured, and otherwise the one that is selected.
    So in `the price of the cheapest tea`, only the selected price can change.
    """
    columns = dict.fromkeys(columns_in(row.shape))
    is_joined = any(map(join_of, row.shape))
    for column in columns:
        # A team may have a `total salary`, but not whatever else its members have.
        if is_joined and not any(lexicon.names_table(word, table_of(column)) for word in row.words):
            continue
        found = [one for one in _wordings(row, column, lexicon) if all(at in words for at in one)]
        places = [at for at in items if row.shape[at] == column]
        selected = [at for at in places if _is_selected(row, at)]
        measured = [at for at in places if is_measured(row, at)]
        others = [other for other in columns if other != column]
        for stretch in found:
            before = row.word(stretch.start - 1)
            is_measure = before in (*english.AGGREGATES, *english.OF_ANY_MEASURE, "by")
            meant = measured if is_measure else selected if before in _BEFORE else []
            # In `the highest bid in the auction`, `highest` also brings ARGMAX highest_amount.
            is_shared = any(lexicon.spells(row.words[at], other) for at in stretch[:-1] for other in others)
            is_unclear = len(meant) != 1 or len(found) > 1 or (is_measure and selected) or _is_grouped(row, column)
            # `love in the title` names the column that is tested, although the same one is selected.
            is_late = not is_measure and stretch.start > english.lead_in(row.words) + 1
            is_unclear = is_unclear or (is_late and any(_is_compared(row, at) for at in places))
            if is_unclear or is_shared or _is_echoed(row, meant[0]) or row.word(stretch.stop) not in _AFTER:
                continue
            said = row.source[stretch.start : stretch.stop]
            taken = [row.shape[at] for at in range(len(row.shape)) if _is_selected(row, at) or _is_compared(row, at)]
            is_plural = english.is_plural(row.words[stretch[-1]])
            if lexicon.has_plural_name(column):
                is_plural = row.word(stretch.start - 2) == "are"
            wants = features(
                "column",
                f"of:{table_of(column)}",
                "numeric" if is_measure else "selected",
                "plural" if is_plural else "singular",
                *(f"-{other}" for other in taken if other != column),
            )
            yield Hole([stretch], [range(meant[0], meant[0] + 1)], _leaf(said, column, lexicon), wants)


def _wordings(row: QueryRow, column: str, lexicon: Lexicon) -> Iterator[range]:
    """Finds the column's name in the sentence. `price level` names `level` as a whole if the query has no `price`."""
    if not (pieces := lexicon.pieces.get(column)):
        return
    unused = {
        other_pieces[0]
        for other, other_pieces in lexicon.pieces.items()
        if len(other_pieces) == 1 and table_of(other) == table_of(column) and other not in row.shape
    }
    for start in occurrences(pieces, tuple(map(singular, row.words))):
        yield range(start - (row.word(start - 1) in unused), start + len(pieces))


def _is_selected(row: QueryRow, at: int) -> bool:
    top = selects_in(row.shape)[:1]
    is_result = bool(top) and not top[0].start and at < top[0].tail and bool(column_of(row.shape[at]))
    return is_result and row.shape[at - 1] in ("SELECT", "DISTINCT", ",") and "(" not in row.shape[at - 2 : at]


def is_measured(row: QueryRow, at: int) -> bool:
    before = row.shape[at - 1]
    return before in (*EXTREMES, "ORDER_BY") or (before == "(" and row.shape[at - 2] in english.AGGREGATES.values())


def _is_compared(row: QueryRow, at: int) -> bool:
    return bool(column_of(row.shape[at])) and not COMPARISONS.isdisjoint(row.shape[at + 1 : at + 2])


def _is_echoed(row: QueryRow, meant: int) -> bool:
    """Says whether the query uses the column a second time although no word asks for it.

    It may test `price IS NOT NULL`, sort the whole list by it, or compare it with its own aggregate.
    """
    shape = row.shape
    return any(
        shape[at + 1 : at + 2] == ("IS",)
        or (shape[at - 1] == "ORDER_BY" and "LIMIT" not in shape)
        or (meant == at + 6 and shape[at + 2 : at + 4] == ("(", "SELECT"))
        for at, item in enumerate(shape)
        if item == shape[meant] and at != meant
    )


def _is_grouped(row: QueryRow, column: str) -> bool:
    return "GROUP_BY" in row.shape and any(
        item == column and "GROUP_BY" in row.shape[max(at - 3, 0) : at] for at, item in enumerate(row.shape)
    )


def _leaf(said: Words, column: str, lexicon: Lexicon) -> Node:
    is_plural = english.is_plural(said[-1].lower())
    kind = features(
        f"column of:{table_of(column)} {column} selected",
        column in lexicon.schema.numeric and "numeric",
        is_plural and "plural",
        (not is_plural or lexicon.has_plural_name(column)) and "singular",
    )
    return leaf(said, (column,), kind)


def named_columns(rows: Sequence[QueryRow], lexicon: Lexicon) -> Iterator[Node]:
    """Yields, in the singular and the plural, each column's name that follows `the`, `a` or a superlative."""
    for row in rows:
        for column in dict.fromkeys(columns_in(row.shape)):
            for stretch in _wordings(row, column, lexicon):
                *modifiers, head = row.words[stretch.start : stretch.stop]
                before = stretch.start - 1
                is_noun = row.word(before) in english.DETERMINERS or english.is_superlative(row.words, before)
                if is_noun and row.word(stretch.stop) in _AFTER and singular(head) not in lexicon.table_nouns.values():
                    forms = (singular(head), english.plural(singular(head)))
                    for form in (head,) if lexicon.has_plural_name(column) else forms:
                        yield _leaf((*modifiers, form), column, lexicon)
