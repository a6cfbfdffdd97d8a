"""How a file writes its SQL: spaces, quotes, capitals, aliases and the final semicolon."""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from fairseq_compgen.notations.sql.items import AGGREGATES, COMPARISONS, DERIVED, Shape, is_literal, is_name, text_of
from fairseq_compgen.notations.sql.lexemes import RESERVED, is_quoted, lex, name_in, name_places, pieces, words_in

FIELD = "@field"
"""The kind of a result column's alias. That of any other alias is its table."""

_USUAL = {"as", "after ,", "comparison", "arithmetic", "capitals", "alias of a sub-query"}
"""The habits that are assumed until the file shows otherwise."""

_NUMBERED = re.compile(r"(.*?)(\d+)")

Choice = TypeVar("Choice")


@dataclass
class Usage:
    """What the training queries do, counted."""

    votes: Counter[tuple[str, bool]] = field(default_factory=Counter)
    aliases: Counter[tuple[str, str]] = field(default_factory=Counter)
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add_source(self, table: str, alias: str, has_as: bool, sources: int) -> None:
        self.votes[_alias_habit(table, sources), bool(alias)] += 1
        if alias:
            self.aliases[table, alias] += 1
            self.votes["as", has_as] += 1

    def add_names(self, names: Iterable[str]) -> None:
        """Of a given schema. They count only where no query has them."""
        known = {name for name, _ in self.spellings}
        self.spellings.update(
            (name_in(name), name) for name in names if name.isidentifier() and name_in(name) not in known
        )

    def add_text(self, text: str, quotes_names: bool) -> None:
        """Of a query that parses."""
        lexemes, found = lex(text, quotes_names).lexemes, pieces(text)
        names = name_places(lexemes) or ()
        for at, lexeme in enumerate(lexemes):
            if at in names or is_quoted(lexeme):
                self.spellings[name_in(lexeme), lexeme] += 1
            elif lexeme[0].isalpha():
                self.spellings[lexeme.upper(), lexeme] += 1
                self.votes[_case_habit(lexeme.upper()), lexeme.isupper()] += 1
        self.votes["semicolon", lexemes[-1] == ";"] += 1
        for left, right in itertools.pairwise(found):
            if left[0] != "-" and (gap := _gap(left[0], right[0])):
                self.votes[gap, left.end() < right.start()] += 1
            if right[0][0] in "'\"" and right[0] not in lexemes:
                self.votes["double quotes", right[0][0] == '"'] += 1


def _alias_habit(table: str, sources: int) -> str:
    return "alias of a sub-query" if table == DERIVED else "alias in a join" if sources > 1 else "alias of a lone table"


def _case_habit(keyword: str) -> str:
    return "capitals in functions" if keyword in AGGREGATES else "capitals"


def _gap(left: str, right: str) -> str:
    """The habit that says whether a space stands between two lexemes. With "" one always does."""
    if "." in (left, right) or "::" in (left, right):
        return "dot"
    if right in (",", ";", ")"):
        return f"before {right}"
    if left in (",", "("):
        return f"after {left}"
    if right == "(" and left[0].isalpha():
        return "" if left.upper() in RESERVED else "call"
    if left.upper() in RESERVED or right.upper() in RESERVED or right[0] == "-" == left[-1]:
        return ""
    marks = {lexeme for lexeme in (left, right) if not lexeme[0].isalpha()}
    return "comparison" if marks & COMPARISONS else "arithmetic" if marks & {"+", "-", "*", "/", "||"} else ""


def _commonest(counts: Iterable[tuple[tuple[str, Choice], int]]) -> dict[str, Choice]:
    by_key: dict[str, Counter[Choice]] = defaultdict(Counter)
    for (key, choice), count in counts:
        if count:
            by_key[key][choice] += count
    return {key: choices.most_common(1)[0][0] for key, choices in sorted(by_key.items())}


@dataclass(frozen=True)
class Style:
    habits: dict[str, bool] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    """Of names and keywords."""
    aliases: dict[str, str] = field(default_factory=dict)
    """By kind, and under "" for any other table: `c`, or `T{1}` or `{table}alias{0}` with the first number."""

    @classmethod
    def learn(cls, usage: Usage) -> Style:
        spellings = _commonest(usage.spellings.items())
        patterns: Counter[tuple[str, str]] = Counter()
        first: dict[str, int] = {}
        series: set[str] = set()  # it starts at 0 or 1, as `sales_2024` does not
        for (kind, alias), count in usage.aliases.items():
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
        aliases = {
            kind: pattern.replace("{}", f"{{{first.get(pattern)}}}")
            for kind, pattern in _commonest(patterns.items()).items()
            if pattern and (kind != FIELD or pattern in series)
        }
        named = {alias for kind, alias in usage.aliases if kind != FIELD and _NUMBERED.fullmatch(alias)}
        kept = {key: spelled for key, spelled in spellings.items() if key not in named}
        return cls(_commonest(usage.votes.items()), kept, aliases)

    def writes(self, habit: str) -> bool:
        return self.habits.get(habit, habit in _USUAL)

    @functools.cached_property
    def quotes_names(self) -> bool:
        """Whether strings have single quotes and names double ones, as in standard SQL."""
        return not self.writes("double quotes") and any(name[0] == '"' for name in self.spellings.values())

    def has_alias(self, table: str, sources: int) -> bool:
        return self.writes(_alias_habit(table, sources)) or (table == DERIVED and sources > 1)

    def is_numbered(self, alias: str) -> bool:
        """Whether a result column's alias is one of the file's series."""
        stem = self.aliases.get(FIELD, "").partition("{")[0].lower()
        return bool(stem) and alias.startswith(stem) and alias[len(stem) :].isdecimal()

    def alias(self, kind: str, counts: Counter[str], taken: set[str]) -> str:
        """The next alias of a query. `counts` and `taken` hold what it has so far, and are updated."""
        initial = next((letter for letter in text_of(kind) if letter.isalpha()), "t")
        pattern = self.aliases.get(kind) or ("field{1}" if kind == FIELD else self.aliases.get("", initial))
        stem, _, first = pattern.replace("{table}", re.sub(r"\W", "", self.spelled(kind))).partition("{")
        while True:
            number, counts[stem] = counts[stem], counts[stem] + 1
            alias = f"{stem}{int(first[:-1]) + number}" if first else f"{stem}{number + 1}" if number else stem
            if alias.lower() not in taken:
                taken.add(alias.lower())
                return alias

    def spelled(self, name: str) -> str:
        if name in self.spellings:
            return self.spellings[name]
        if ":" in name:
            return ".".join(map(self.spelled, name.split(":")))
        text = text_of(name)
        return (
            text
            if text.isidentifier() and text.upper() not in RESERVED
            else "{1}{0}{1}".format(text, '"' if self.quotes_names else "`")
        )

    def lexemes(self, shape: Shape) -> Shape:
        """Of items with aliases."""
        lexemes: list[str] = []
        for item in shape:
            if item[0] == " " or is_name(item):
                lexemes.append(item[1:] if item[0] == " " else self.spelled(item))
            elif item[0].isalpha():
                usual = str.upper if self.habits.get(_case_habit(item), self.writes("capitals")) else str.lower
                lexemes += [self.spellings.get(word) or usual(word) for word in words_in(item)]
            else:
                lexemes.append(item)
        return (*lexemes, ";") if self.writes("semicolon") else tuple(lexemes)

    def template(self, lexemes: Shape) -> str:
        """The text, in which `str.format` puts the literals."""
        parts = []
        for before, lexeme in zip(("", *lexemes), lexemes, strict=False):
            if before and (not (gap := _gap(before, lexeme)) or self.writes(gap) or before == "-"):
                parts.append(" ")
            parts.append(f"{{{lexeme[1:]}}}" if is_literal(lexeme) else lexeme.replace("{", "{{").replace("}", "}}"))
        return "".join(parts)

    def quoted(self, text: str) -> str:
        quote = '"' if self.writes("double quotes") else "'"
        return quote + text.replace(quote, quote * 2) + quote
