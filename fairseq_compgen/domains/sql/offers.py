"""Writes each phrase of training in every way that a hole may want it.

`which shops sell tea` gives `the shops that sell tea`, as a whole query, as a match and as rows of `shop`.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.domains.sql import english
from fairseq_compgen.domains.sql.derivations import FOUND, NAME
from fairseq_compgen.domains.sql.lexicon import Lexicon
from fairseq_compgen.domains.sql.phrases import rows_table
from fairseq_compgen.domains.sql.questions import COUNT, LIST, WHICH, as_clause, as_noun_phrase, subject_stop
from fairseq_compgen.domains.sql.rows import QueryRow, features, leaf, selects_in, table_of
from fairseq_compgen.notations.sql.items import AGGREGATES, EQUALITIES, column_of
from fairseq_compgen.notations.sql.literals import Query, folded
from fairseq_compgen.notations.sql.shorthand import EXTREMES, join_of
from fairseq_compgen.spans.derivation import Node, Rule

VARIANTS = 4
"""How many versions of each phrase are written, with other values, columns and operators."""

MAX_WORDS = 10
"""The longest phrase that may go inside another."""

USUAL_WRAPPER = 0.1
"""The share of a type's names that must have `the`, or lack it, for others to be written so."""

ALWAYS = 8
"""How many sorted lists of a table, and no unsorted one, show that its lists are always sorted."""

Fillers = Callable[[str], Sequence[Node]]
"""Returns the nodes that a hole of some type takes."""


def names(found: Sequence[Node], fillers: Fillers, lexicon: Lexicon) -> Iterator[Node]:
    """Puts every value in each wording that training has around values of its type, such as `the $1 branch`."""
    wrappers: dict[str, Counter[tuple[str | int, ...]]] = defaultdict(Counter)
    for name in (one for one in found if one.rule.type.startswith(NAME)):
        kind = next(feature for feature in name.rule.types[1].split() if feature.startswith("string:"))
        wrappers[kind.partition(":")[2]][name.rule.source] += 1
    for kind, counts in wrappers.items():
        keys = [key for key in lexicon.keys.values() if lexicon.schema.type_of(key) == kind]
        usual = [one for one, n in counts.items() if n >= USUAL_WRAPPER * counts.total() or len(one) > 2]
        for wrapper in usual:
            for value in fillers(f"value string:{kind}"):
                source, match = Node(Rule(wrapper, ()), (value,)).source, ("=", '"', *value.target, '"')
                yield leaf(source, match, f"match:{kind} name short one")
                for key in keys:
                    yield leaf(source, ("WHERE", key, *match), f"rows:{table_of(key)} name short one plain by:{key}")
                    yield leaf(source, (key, *match), f"row:{table_of(key)} name short one")


def variants(tree: Node, fillers: Fillers, rng: random.Random) -> Iterator[Node]:
    """Yields the phrase and others like it. The column that it selects stays, since that decides its type."""

    def varied(old: Node, wants: str) -> Node:
        if old.rule.type.startswith(FOUND):
            options = fillers(f"{wants} name")
            if options and (old.rule.type.startswith(NAME) or rng.random() < 0.5):
                return rng.choice(options)
            return refilled(old)
        return old if "selected" in wants.split() else rng.choice(fillers(f"{wants} -phrase") or [old])

    def refilled(old: Node) -> Node:
        return Node(old.rule, tuple(map(varied, old.children, old.rule.types[1:])))

    yield tree
    yield from (refilled(tree) for _ in range(VARIANTS - 1 if tree.children else 0))


class Things(NamedTuple):
    """What a noun phrase describes, as the two halves of a query."""

    results: Words
    """The tokens between SELECT and `tail`, or none if the phrase only showed which rows it means."""
    tail: Words
    table: str
    """The table whose rows `tail` chooses, or ""."""

    @property
    def column(self) -> str:
        return column_of(self.results[-1]) if len(set(self.results) - {"DISTINCT"}) == 1 else ""

    @property
    def query(self) -> Words:
        return ("SELECT", *self.results, *self.tail)


class Rewriter:
    """Rewrites phrases as training would: what it selects to list rows, how it counts, and when it writes `=`."""

    def __init__(self, rows: Sequence[QueryRow], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._counts: dict[str, Counter[Words]] = defaultdict(Counter)
        self._lists: dict[str, Counter[Words]] = defaultdict(Counter)
        self._operators: Counter[tuple[str, str]] = Counter()
        self._has_named_counts = any(row.shape[1:2] == ("COUNT",) and "AS" in row.shape[:8] for row in rows)
        self._selected_plainly = {row.shape[1] for row in rows if row.shape[2:3] == ("WHERE",)}
        """The columns that are listed without DISTINCT."""
        self._people = {row.shape[1] for row in rows if row.word(0) == "who"} - {"DISTINCT"}
        is_arranged: dict[str, list[bool]] = defaultdict(list)
        for row in rows:
            for select in selects_in(row.shape):
                written, table = row.query.tokens(select.start + 1, select.tail), rows_table(row, select)
                if select.start:
                    self._operators[written[0], row.shape[select.start - 2]] += 1
                elif written[0] == "COUNT" and written[-1] == ")" and len(written) <= 5:
                    self._counts[column_of(written[-2]) or table][written] += 1
                elif table and (written == ("*",) or lexicon.keys.get(table) in written) and "(" not in written:
                    self._lists[table][written] += 1
                    is_arranged[table].append(not {"ORDER_BY", "LIMIT"}.isdisjoint(select.clauses))
        self._arranged = {table for table, own in is_arranged.items() if len(own) >= ALWAYS and all(own)}
        """The tables whose every list is sorted or cut, as by `ORDER BY id LIMIT 100`. They get no new lists."""

    def offers(self, phrase: Node) -> Iterator[Node]:
        family, source, words = phrase.rule.type.split()[1], phrase.source, folded(phrase.source)
        clause: Words | None = source
        said: Words | None = source
        if family in (WHICH, COUNT):
            yield leaf(source, phrase.target, family)
            said, noun = as_noun_phrase(source, words, self._lexicon), words[subject_stop(words, self._lexicon) - 1]
        elif found := english.noun_phrase(words):
            if family == LIST:
                yield self._list(source, phrase.target, found)
            clause, noun = as_clause(source, words, self._lexicon), words[found.head]
        else:
            return
        things = self._things(family, phrase.target)
        if not things:
            return
        is_of_table = self._lexicon.names_table(noun, things.table)
        if not (is_of_table or self._lexicon.names_type(noun, things.column)):
            yield from self._measure(said, things)
            return
        things = things._replace(table=things.table if is_of_table else "")
        if clause and things.results:
            yield leaf(clause, things.query, WHICH)
            if english.is_plural(noun) and (count := self._count(things)):
                yield leaf(clause, ("SELECT", *count, *things.tail), COUNT)
        if said and (found := english.noun_phrase(folded(said))):
            yield from self._uses(said, found, things)

    def _list(self, said: Words, query: Words, found: english.NounPhrase) -> Node:
        is_amount = query[1] in AGGREGATES or query[1] in self._lexicon.schema.numeric
        kind = "people" if query[1] in self._people else is_amount and "amount"
        return leaf(said, query, features(LIST, found.is_plural and "plural", kind))

    def _things(self, family: str, target: Words) -> Things | None:
        if family.startswith("rows:"):
            table = family.partition(":")[2]
            if target[:2] == ("WHERE", self._lexicon.keys.get(table)) and target[2] in ("=", "IN"):
                shape = Query.of(target).shape
                if any((select.start, select.stop) == (4, len(shape) - 1) for select in selects_in(shape)):
                    return self._things(LIST, target[4:-1])
            return Things(self._listed(table), target, table)
        row = QueryRow.of((), Query.of(target[2:-1] if family.startswith("match:") else target))
        select = next(iter(selects_in(row.shape)), None)
        if not select or select.start:
            return None
        things = Things(row.query.tokens(1, select.tail), row.query.tokens(select.tail), rows_table(row, select))
        if family != COUNT:
            return things
        if "GROUP_BY" in select.clauses or len(things.results) > 5 or things.results[-1] != ")":
            return None
        column = column_of(things.results[-2])
        is_own = column and not (self._lexicon.is_key(column) and things.table)
        if is_own and "DISTINCT" in things.results and column not in self._selected_plainly:
            return things._replace(results=("DISTINCT", column))
        return things._replace(results=(column,) if is_own else self._listed(things.table))

    def _listed(self, table: str) -> Words:
        if table in self._arranged:
            return ()
        usual = self._lists[table].most_common(1)
        return usual[0][0] if usual else (self._lexicon.keys[table],) if table in self._lexicon.keys else ()

    def _count(self, things: Things) -> Words | None:
        """Returns the results that count the things, or None if a join or a sub-query may give one thing twice."""
        if things.tail[:1] != ("WHERE",) or not _is_plain(things.tail) or "SELECT" in things.tail:
            return None
        column = things.column
        is_rows = things.table and (not column or self._lexicon.is_key(column) or self._lexicon.is_id(column))
        for counted in (column, things.table if is_rows else ""):
            if counted and self._counts[counted]:
                return self._counts[counted].most_common(1)[0][0]
        counts = sum(self._counts.values(), Counter[Words]())
        if self._has_named_counts and not counts:  # as `COUNT(*) AS order_count`
            return None
        if is_rows and (not column or 2 * counts["COUNT", "(", "*", ")"] >= counts.total()):
            return ("COUNT", "(", "*", ")")
        return ("COUNT", "(", *(() if is_rows else ("DISTINCT",)), column, ")") if column else None

    def _measure(self, said: Words | None, things: Things) -> Iterator[Node]:
        """Offers an aggregate as a bound: `the average salary of managers` can follow `a salary above`."""
        is_one_number = len(things.results) == 4 and things.results[0] in ("AVG", "MAX", "MIN")
        if said and len(said) <= MAX_WORDS and is_one_number and "GROUP_BY" not in things.tail:
            yield leaf(said, ("(", *things.query, ")"), f"value phrase bound:{things.results[2]}")

    def _uses(self, said: Words, found: english.NounPhrase, things: Things) -> Iterator[Node]:
        """Offers a noun phrase as a list, and as each of the three kinds of phrase in `phrases.py`."""
        lexicon, number = self._lexicon, found.is_plural and "plural"
        if things.results and said[0] in ("the", "all"):
            yield self._list(said, things.query, found)
        is_sorted = "ORDER_BY" in things.tail and "LIMIT" not in things.tail
        if len(said) > MAX_WORDS or is_sorted or not things.tail or not AGGREGATES.isdisjoint(things.results):
            return
        is_short = found.head + 1 == len(said)
        kind = features(number, found.is_one and "one", is_short and "short")
        if things.table:
            matched = (f"by:{one}" for one, after in pairwise(things.tail) if column_of(one) and after in EQUALITIES)
            rows = features(f"rows:{things.table}", kind, _is_plain(things.tail) and "plain", *matched)
            yield leaf(said, things.tail, rows)
        column = things.column or lexicon.keys.get(things.table, "")
        if not lexicon.names_type(folded(said)[found.head], column):
            return
        own = table_of(column)
        if lexicon.is_key(column) and own in lexicon.ids:  # a match by name would take in namesakes
            by = column if occurrences(("GROUP_BY", column), things.tail) else lexicon.ids[own]
            yield leaf(said, (by, "IN", "(", "SELECT", by, *things.tail, ")"), features(f"row:{own}", kind))
        if lexicon.is_key(column) and column not in lexicon.linked:
            return
        is_equal = found.is_one and self._operators[column, "="] > 2 * self._operators[column, "IN"] + 1
        match = ("=" if is_equal else "IN", "(", "SELECT", column, *things.tail, ")")
        yield leaf(said, match, features(f"match:{lexicon.schema.type_of(column)}", kind))
        for table, key in lexicon.keys.items():
            if table != things.table and lexicon.schema.type_of(key) == lexicon.schema.type_of(column):
                yield leaf(said, ("WHERE", key, *match), features(f"rows:{table}", kind, "plain", f"by:{key}"))


def _is_plain(tail: Words) -> bool:
    """Says whether the tail chooses rows by a condition alone, so that they can be counted or summed."""
    return not any(item in ("FROM", "GROUP_BY", "LIMIT", *EXTREMES) or join_of(item) for item in tail)
