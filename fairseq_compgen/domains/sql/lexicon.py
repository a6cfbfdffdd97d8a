"""Learns which words name tables and columns, which are verbs, and which symbols come with each word."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from fairseq_compgen.core.counts import Counts
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.domains.sql import english
from fairseq_compgen.domains.sql.english import singular
from fairseq_compgen.domains.sql.rows import QueryRow, columns_in, table_of
from fairseq_compgen.notations.sql import Sql
from fairseq_compgen.notations.sql.items import DERIVED, is_literal, unescaped
from fairseq_compgen.notations.sql.literals import Query
from fairseq_compgen.notations.sql.schema import links

KEYS = ("name", "title")
"""A column whose name ends in one of these is its table's key: it says what each row is called."""

TRIGGER = 0.9
"""A word triggers a symbol if this share of its pairs have it."""
MIN_SHAPES = 3
"""A word triggers nothing unless this many shapes of query have it."""

AS_NOUN = 0.1
"""A word is a noun if this share of its uses follow a determiner or the like. `stock` may well be a verb."""

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_BEFORE_NOUN = english.DETERMINERS | {"what", "many", "each", "every", "of"}


class Lexicon:
    def __init__(self, rows: Sequence[QueryRow], sql: Sql) -> None:
        self.schema, self._style = sql.schema, sql.style
        columns = [column for column in self.schema.types if DERIVED not in column and "*" not in column]
        columns = [column for column in columns if not self.has_twin([column])]
        self.pieces = {column: self.pieces_of(column.partition(".")[2]) for column in columns}
        """The words of each column's name."""
        self.table_nouns = {table: (self.pieces_of(table) or ("",))[-1] for table in map(table_of, columns)}
        self.keys = {table_of(column): column for column in reversed(columns) if self._is_key(column)}
        """The column that has the names of a table's rows."""
        self.ids = {table_of(column): column for column in reversed(columns) if self.is_id(column)}
        self.linked = {column for row in rows for link in links(row.shape) for column in link}
        """The columns by which training matches rows. Two rows may share a name that is not among them."""

        used = _nouns(rows)
        self._nouns: dict[str, set[str]] = defaultdict(set)
        for column in columns:
            own = [piece for piece in self.pieces[column] if piece not in (*KEYS, "id", "code")]
            noun = self.table_nouns[table_of(column)] if self._is_key(column) or not own else own[-1]
            self._nouns[self.schema.type_of(column)] |= {noun} & used
        self.nouns = set().union(*self._nouns.values(), used.intersection(self.table_nouns.values()))
        self._verbs = {_stem(word) for word in self._verbs_in(rows)}
        self.triggers = _triggers(rows)

    def pieces_of(self, name: str) -> Words:
        spelled = self._style.spellings.get(name, unescaped(name))
        return tuple([singular(piece.lower()) for piece in _PIECE.findall(spelled)])

    def has_twin(self, items: Sequence[str]) -> bool:
        """Says whether an item stands for two columns. Only its own row's text says which, so it cannot move."""
        return any(not self._style.twins.isdisjoint(column.split(".")) for column in columns_in(items))

    def _is_key(self, column: str) -> bool:
        pieces = self.pieces[column]
        return any(pieces in ((key,), (self.table_nouns[table_of(column)], key)) for key in KEYS)

    def has_plural_name(self, column: str) -> bool:
        """Says whether the column's name is a plural, as `sales` is. Sentences then never use the singular."""
        return english.is_plural(re.split(r"[\W_]", unescaped(column))[-1])

    def is_key(self, column: str) -> bool:
        return self.keys.get(table_of(column)) == column

    def is_id(self, column: str) -> bool:
        """Says whether the column holds the ids of its own table's rows."""
        return self.pieces.get(column) in (("id",), (self.table_nouns.get(table_of(column)), "id"))

    def names_type(self, word: str, column: str) -> bool:
        """Says whether the word is a noun for what the column holds."""
        return singular(word) in self._nouns.get(self.schema.type_of(column), ())

    def names_table(self, word: str, table: str) -> bool:
        return singular(word) == self.table_nouns.get(table) or self.names_type(word, self.keys.get(table, ""))

    def is_noun(self, word: str) -> bool:
        return singular(word) in self.nouns

    def is_verb(self, word: str) -> bool:
        return _stem(word) in self._verbs and not self.is_noun(word)

    def _verbs_in(self, rows: Sequence[QueryRow]) -> set[str]:
        """Takes a word for a verb if it stands as in `shops that stock` or `which shops stock`."""
        values = {word for row in rows for literal in row.query.literals for word in map(str.lower, literal.value)}
        first_pieces = {pieces[0] for pieces in self.pieces.values() if pieces}
        found = set()
        for row in rows:
            for at, word in enumerate(row.words):
                after_relative = row.word(at - 1) in ("that", "who", "which") and self.is_noun(row.word(at - 2))
                after_subject = self.is_noun(row.word(at - 1)) and row.word(at - 2) in (*english.WH_WORDS, "many")
                is_column = singular(word) in first_pieces  # as in `which song titles`
                is_verb = after_relative or (after_subject and not is_column)
                if is_verb and word.isalpha() and not english.is_superlative(row.words, at):
                    found.add(word)
        return found - english.FUNCTION_WORDS - english.NAMING - values

    def spells(self, word: str, column: str) -> bool:
        return _stem(word) in map(_stem, self.pieces.get(column, ()))


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|e)$", "", singular(word))


def _nouns(rows: Sequence[QueryRow]) -> set[str]:
    uses: Counter[str] = Counter()
    as_noun: Counter[str] = Counter()
    for row in rows:
        first = english.lead_in(row.words) or int(row.word(0) == "which")
        for at, word in enumerate(row.words):
            uses[singular(word)] += 1
            if at and (at == first or row.words[at - 1] in _BEFORE_NOUN or english.is_superlative(row.words, at - 1)):
                as_noun[singular(word)] += 1
    return {word for word, count in as_noun.items() if count >= AS_NOUN * uses[word]}


def symbols(query: Query, places: Sequence[int]) -> set[str]:
    """Returns the keywords, columns, tables and literals at those places, which words may trigger."""
    items = [query.shape[at] for at in places]
    columns = columns_in(items)
    literals = (query.literal(at).core for at in places if is_literal(query.shape[at]))
    keywords = (item for item in items if item.isupper() and item not in ("SELECT", "WHERE", "AND", "IN", "DISTINCT"))
    return {*columns, *map(table_of, columns), *literals, *keywords}


def _triggers(rows: Sequence[QueryRow]) -> dict[str, set[str]]:
    """Finds the symbols that nearly always come with each word, apart from those that most rows have."""
    words = (set(row.words) - english.FUNCTION_WORDS for row in rows)
    counts = Counts(zip(words, (symbols(row.query, range(len(row.shape))) for row in rows), strict=True))
    return {
        word: {symbol for symbol in counts.predicted_by(word, TRIGGER) if 2 * counts.symbols[symbol] < len(rows)}
        for word, own in counts.rows_with.items()
        if len({rows[at].shape for at in own}) >= MIN_SHAPES
    }
