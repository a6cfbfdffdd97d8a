"""Cuts each pair into a question, its noun phrases, and their values, columns and operators."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise, permutations

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.domains.sql.columns import column_holes
from fairseq_compgen.domains.sql.doubts import doubted, may_be_doubted
from fairseq_compgen.domains.sql.english import singular
from fairseq_compgen.domains.sql.fixed_values import fixed_values
from fairseq_compgen.domains.sql.lexicon import Lexicon
from fairseq_compgen.domains.sql.operators import operator_holes
from fairseq_compgen.domains.sql.phrases import described_phrase, name_phrase, wants
from fairseq_compgen.domains.sql.questions import question
from fairseq_compgen.domains.sql.rows import Hole, QueryRow, leaf, node, table_of
from fairseq_compgen.domains.sql.values import value_holes
from fairseq_compgen.notations.sql import Sql
from fairseq_compgen.notations.sql.items import column_of
from fairseq_compgen.spans.derivation import Node, opaque

SENTENCE = "question with a query"

FOUND = "found"
NAME = "found-name"
"""The type of a phrase starts with one of these. No hole takes such a type: `offers` rewrites phrases for each use."""


def rows_of(pairs: Sequence[Pair], sql: Sql) -> dict[Pair, QueryRow]:
    return {
        pair: QueryRow.of(pair.source, query, sql.read_roles) for pair in pairs if (query := sql.query(pair.target))
    }


def align(pairs: Sequence[Pair], notation: Sql) -> list[Node]:
    """Returns a derivation for each pair. It is opaque if nothing in the pair can be exchanged."""
    rows = rows_of(pairs, notation)
    lexicon = Lexicon(list(rows.values()), notation)
    fixed, odd = fixed_values(list(rows.values())), doubted(rows.values())
    trees = {pair: _derivation(row, fixed[row], lexicon) for pair, row in rows.items()}
    trees |= {pair: _frame_alone(trees[pair]) for pair, row in rows.items() if row in odd}
    return [
        tree if (tree := trees.get(pair)) and tree.children and tree.pair == pair else opaque(pair) for pair in pairs
    ]


def _frame_alone(tree: Node) -> Node:
    """Keeps of a doubted row only the question around its one phrase, if that phrase holds all that is in doubt.

    Every new pair then has another phrase, as `how big is …` has without `the smallest town` for MAX.
    """
    has_one_phrase = len(tree.children) == 1 and tree.children[0].rule.type.startswith(f"{FOUND} ")
    if not has_one_phrase or may_be_doubted(tree.rule.words, tree.rule.target):
        return opaque(tree.pair)
    return Node(tree.rule, (leaf(*tree.children[0].pair, "doubted"),))


def _derivation(row: QueryRow, fixed: set[Words], lexicon: Lexicon) -> Node:
    words, items = range(len(row.source)), range(len(row.shape))
    values = [one for one in value_holes(row, lexicon.schema) if one.filler.target not in fixed]
    values = [one for one in values if not _is_in_alias(row, one, lexicon)]
    whole = [one for two in permutations(values, 2) if _is_one_name(*two, row, lexicon) for one in two]
    values = [one for one in values if one not in whole]
    if lexicon.has_twin(row.shape):
        return node(row, words, items, SENTENCE, values)
    asked = question(row, lexicon)
    if not asked or not all(value.is_within(asked.words, items) for value in values):
        return node(row, words, items, SENTENCE, _holes(row, range(row.stop), items, values, 0, lexicon))
    inside = _holes(row, asked.words, items, values, 0, lexicon)
    inner = node(row, asked.words, items, f"{FOUND} {asked.family}", inside)
    return node(row, words, items, SENTENCE, [Hole([asked.words], [items], inner, asked.wants)])


def _holes(
    row: QueryRow, words: range, items: range, values: Sequence[Hole], depth: int, lexicon: Lexicon
) -> list[Hole]:
    """Finds the holes of one rule: at most one phrase, then values, columns and operators outside that phrase."""
    holes = []
    if phrase := described_phrase(row, words, items, values, lexicon):
        inside = _holes(row, phrase.words, phrase.items[0], values, depth + 1, lexicon)
        filler = node(row, phrase.words, phrase.items[0], f"{FOUND} {phrase.family}", inside)
        holes.append(Hole([phrase.words], phrase.items, filler, wants(row, phrase, depth, lexicon)))

    def is_free(hole: Hole) -> bool:
        others = ((some_words, some_items) for one in holes for some_words in one.words for some_items in one.items)
        return hole.is_within(words, items) and not any(hole.touches(*other) for other in others)

    for value in filter(is_free, values):
        if name := name_phrase(row, value, lexicon):
            filler = node(row, name.words, name.items[0], f"{NAME} {name.family}", [value])
            named = Hole([name.words], name.items, filler, wants(row, name, depth, lexicon))
            value = named if is_free(named) and name.items[0] != items else value
        holes.append(value)
    own_words = [at for at in words if not any(at in one for hole in holes for one in hole.words)]
    own_items = [at for at in items if not any(at in one for hole in holes for one in hole.items)]
    for find in (column_holes, operator_holes):
        for hole in filter(is_free, find(row, own_words, own_items, lexicon)):
            if not _is_in_alias(row, hole, lexicon):
                holes.append(hole)
    return holes


def _is_one_name(name: Hole, after: Hole, row: QueryRow, lexicon: Lexicon) -> bool:
    """Says whether the second value only tells the first from its namesakes, as in `Paris, Texas`."""
    column, other = (column_of(row.shape[one.items[0].start - 2]) for one in (name, after))
    stop = name.words[0].stop
    is_next = after.words[0].start == stop + (row.word(stop) == ",")
    return is_next and lexicon.is_key(column) and table_of(other) == table_of(column) and other != column


def _is_in_alias(row: QueryRow, hole: Hole, lexicon: Lexicon) -> bool:
    """Says whether an alias spells the filler. Swapping it could give `SUM(tax) AS max_price`."""
    aliases = (name for before, name in pairwise(row.shape) if before == "AS")
    pieces = {piece for name in aliases for piece in (*lexicon.pieces_of(name), *re.findall(r"\d\d+", name))}
    return any(singular(token.lower()) in pieces for token in (*hole.filler.source, *hole.filler.target))
