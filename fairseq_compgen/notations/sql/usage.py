"""Learns a style from the choices that queries make."""

from __future__ import annotations

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.text import cut
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.sql.aliases import COLUMN, FIELD, TABLE, Part, Reader
from fairseq_compgen.notations.sql.items import DERIVED, IllFormedError, column_parts, depths, is_literal, is_name
from fairseq_compgen.notations.sql.lexemes import Lexed, lex, name_in, opening_of
from fairseq_compgen.notations.sql.literals import Literal, mentions, uses
from fairseq_compgen.notations.sql.style import Style, alias_habit, case_habit, gap_habit

_NUMBERED = re.compile(r"(.*?)(\d+)")

Choice = TypeVar("Choice")


def learn_style(train: Sequence[Pair], guide: Guide) -> Style:
    """Queries that differ only in their literals count once."""
    usage, names = Usage(), _quoted_names(train)
    queries = (lex(" ".join(target), names) for _, target in train)
    for lexed in {one.layout: one for one in queries if one}.values():
        with contextlib.suppress(IllFormedError):
            usage.add(lexed, Reader(lexed.lexemes, (), lambda _: False).parts())
    for table, columns in guide.tables.items():
        usage.add_table(table, columns)
    quoted = [(key, one) for key, one in +usage.spellings if "." in key and one[0] == '"']
    counts = Counter(key for key, _ in quoted)
    return usage.style(names.union(one for key, one in quoted if counts[key] > 1))


def _quoted_names(train: Sequence[Pair]) -> frozenset[str]:
    """Decides which lexemes in double quotes are names although they stand where a value may, as in `a = "b"`.

    In a file that has no other use for double quotes and no other strings, none is. If sentences say several of them,
    the file has such strings, and only the unsaid ones beside strings in single quotes are names. Otherwise all are.
    """
    doubtful, sure, said, alone = set[str](), set[str](), set[str](), set[str]()
    has_single = False
    for source, target in train:
        if lexed := lex(" ".join(target), frozenset()):
            quoted = [(text, item) for text, item in zip(lexed.texts, lexed.lexemes, strict=True) if text[0] == '"']
            own = {text for text, item in quoted if is_literal(item) and text != '""'}
            sure.update(text for text, item in quoted if text == item)
            said.update(text for text in own if mentions(Literal.of(text[1:-1], is_string=True).value, cut(source)))
            is_beside = any(text[-1] == "'" for text in lexed.texts)
            has_single |= is_beside
            doubtful |= own
            alone.update(() if is_beside else own)
    if len(said - sure) < 2 and (sure or has_single):
        return frozenset(doubtful)
    return frozenset(doubtful - said - (alone - sure))


@dataclass
class Usage:
    """Counts the choices that queries make."""

    votes: Counter[tuple[str, bool]] = field(default_factory=Counter)
    aliases: Counter[tuple[str, str]] = field(default_factory=Counter)
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)
    breaks: Counter[tuple[str, str]] = field(default_factory=Counter)
    prefixes: Counter[tuple[str, str]] = field(default_factory=Counter)
    qualifiers: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For the name of each column, whether it stands `qualified`, `bare` or `bare in a join`."""

    def add(self, lexed: Lexed, parts: Sequence[Part]) -> Usage:
        lexemes = lexed.lexemes
        for part in parts:
            self._add_part(part, [lexemes[at] for at in part.places])
        for at, role, _ in uses(tuple([part.item for part in parts])):
            if opening := opening_of(text := lexed.texts[parts[at].places[0]]):
                self.votes["double quotes", opening == '"'] += 1
                value = lexed.values[int(parts[at].item[1:])]
                self.votes["backslash", text.count("\\") > value.count("\\")] += opening in value  # not in E'…'
                self.votes["national", opening.upper() == "N'"] += not value.isascii()
                self.prefixes.update((key, opening.rstrip("'\"$")) for key in (role or "?", ""))
        for at, depth in enumerate(depths(lexemes[:-1]), 1):
            if lexemes[at - 1] != "-" and (habit := gap_habit(lexemes[at - 1], lexemes[at])):
                self.votes[habit, bool(lexed.gaps[at])] += 1
            elif lexed.gaps[at].isspace() and lexemes[at].isalpha():
                self.breaks[f"{lexemes[at].upper()} {depth}", lexed.gaps[at]] += 1
        self.votes["semicolon", lexemes[-1] == ";"] += 1
        return self

    def add_table(self, table: str, columns: Iterable[str]) -> None:
        """Adds the names of a given schema. Their spellings count only where no query has them."""
        known = {name for name, _ in self.spellings}
        names = [name for name in (table, *columns) if name.isidentifier()]
        self.spellings.update((name_in(name), name) for name in names if name_in(name) not in known)
        for column in columns:
            self.qualifiers.setdefault(name_in(column), set())

    def style(self, quoted_names: Iterable[str] = ()) -> Style:
        habits, spellings = _commonest(self.votes.items()), _commonest(self.spellings.items())
        numbered = {alias for kind, alias in self.aliases if kind != FIELD and _NUMBERED.fullmatch(alias)}
        usual = {key for key, one in spellings.items() if "." in key and spellings.get(name_in(one)) == one}
        prefixes, unusual = _commonest(self.prefixes.items()), {"bare in a join", habits.get("qualified") and "bare"}
        return Style(
            habits,
            {key: spelled for key, spelled in spellings.items() if key not in numbered and key not in usual},
            _alias_patterns(self, spellings),
            {word: gap for word, gap in _commonest(self.breaks.items()).items() if gap != " "},
            prefixes if any(prefixes.values()) else {},
            sorted(self.qualifiers),
            sorted(name for name, ways in self.qualifiers.items() if "qualified" not in ways and ways & unusual),
            sorted(quoted_names),
        )

    def _add_part(self, part: Part, lexemes: list[str]) -> None:
        column = column_parts(part.item)
        is_keyword = part.item[0].isalpha() and not (column or is_name(part.item))
        for at, lexeme in enumerate(lexemes):
            if is_keyword or (part.kind == TABLE and at == len(lexemes) - 2 and lexeme.upper() == "AS"):
                self.spellings[lexeme.upper(), lexeme] += 1
                self.votes[case_habit(lexeme.upper()), lexeme.isupper()] += 1
            elif (column or part.kind or is_name(part.item)) and lexeme not in ".)*" and not is_literal(lexeme):
                self.spellings[name_in(lexeme), lexeme] += 1
        if part.kind == TABLE:
            table = DERIVED if part.item == ")" else part.item
            self.spellings[f"{table}.", lexemes[0]] += is_name(table) and ":" not in table
            self.votes[alias_habit(table, part.is_joined), bool(part.alias)] += 1
            self.votes["as", "AS" in map(str.upper, lexemes)] += bool(part.alias)
            self.aliases[table, name_in(part.alias)] += bool(part.alias)
        elif part.kind == FIELD:
            self.aliases[FIELD, name_in(part.alias)] += 1
        elif part.kind == COLUMN:
            way = "qualified" if part.alias else "bare in a join" if part.is_joined else "bare"
            self.qualifiers[name_in(lexemes[-1])].add(way)
            if column:
                self.spellings[f"{column[2]}.{column[3]}", lexemes[-1]] += is_name(column[3])
                self.votes["qualified", bool(part.alias)] += not (part.is_joined or column[0] or column[1] == DERIVED)


def _commonest(counts: Iterable[tuple[tuple[str, Choice], int]]) -> dict[str, Choice]:
    by_key: dict[str, Counter[Choice]] = defaultdict(Counter)
    for (key, choice), count in counts:
        if count:
            by_key[key][choice] += count
    return {key: choices.most_common(1)[0][0] for key, choices in sorted(by_key.items())}


def _alias_patterns(usage: Usage, spellings: dict[str, str]) -> dict[str, str]:
    patterns: Counter[tuple[str, str]] = Counter()
    first: dict[str, int] = {}
    series: set[str] = set()  # it starts at 0 or 1, as `sales_2024` does not
    for (kind, alias), count in (+usage.aliases).items():
        pattern = spellings.get(alias, alias)
        if numbered := _NUMBERED.fullmatch(pattern):
            table = spellings.get(kind, kind)
            stem = numbered[1].replace(table, "{table}", 1) if len(table) > 1 else numbered[1]
            pattern = stem + "{}"
            first[pattern] = min(first.get(pattern, 1), int(numbered[2]))
            series |= {pattern} if int(numbered[2]) <= 1 else set()
        patterns[kind, pattern] += count
        if kind != FIELD:
            patterns["", pattern if numbered else ""] += count
    return {
        kind: pattern.replace("{}", f"{{{first.get(pattern)}}}")
        for kind, pattern in _commonest(patterns.items()).items()
        if pattern and (kind != FIELD or pattern in series)
    }
