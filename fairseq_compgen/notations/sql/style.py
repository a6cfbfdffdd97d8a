"""A style says how a file writes its SQL: spaces, line breaks, quotes, capitals, aliases and the final semicolon."""

from __future__ import annotations

import functools
import re
from collections import Counter
from dataclasses import dataclass, field, replace

from fairseq_compgen.notations.sql.aliases import FIELD
from fairseq_compgen.notations.sql.items import AGGREGATES, COMPARISONS, DERIVED, RESERVED, unescaped
from fairseq_compgen.notations.sql.lexemes import name_in

_USUAL = {"as", "after ,", "comparison", "arithmetic", "index", "capitals", "alias of a sub-query"}
"""The habits that are assumed until the file shows otherwise."""


def _lone_backslash(quotes: str) -> re.Pattern[str]:
    """Before a quote, or at the end, it would undo the escape and let the text out of its string."""
    return re.compile(rf"(?<!\\)(?:\\\\)*\\(?=[{quotes}]|\Z)")


def alias_habit(table: str, is_joined: bool) -> str:
    return "alias of a sub-query" if table == DERIVED else "alias in a join" if is_joined else "alias of a lone table"


def case_habit(keyword: str) -> str:
    return "capitals in functions" if keyword in AGGREGATES else "capitals"


def gap_habit(left: str, right: str) -> str:
    """Names the habit that says whether a space stands between two lexemes. With "" one always does."""
    if "." in (left, right) or "::" in (left, right):
        return "dot"
    if left == "[" or right in ("[", "]"):
        return "index"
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


@dataclass(frozen=True)
class Style:
    habits: dict[str, bool] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    """The lexeme of each name and keyword. Keys such as `city.` and `city.name` hold the exceptions for one use."""
    aliases: dict[str, str] = field(default_factory=dict)
    """By table, and under "" for any other: `c`, or `T{1}` or `{table}alias{0}` with the first number."""
    breaks: dict[str, str] = field(default_factory=dict)
    """By a word and its depth in brackets, the white space before it, where that is not one space."""
    prefixes: dict[str, str] = field(default_factory=dict)
    """By role, and under "" for any other, what stands before a string's quote: the `N` of `N'Lima'`."""
    columns: list[str] = field(default_factory=list)
    """The names of columns. SQLite would read a string with such a text as the column, if it had double quotes."""
    bare: list[str] = field(default_factory=list)
    """Names that never have a qualifier, even where others do. The `day` of `DATEADD(day, …)` must not get one."""
    quoted_names: list[str] = field(default_factory=list)
    """Lexemes in double quotes that are names although they stand where a value may, and the `twins`."""

    def like(self, row: Style) -> Style:
        """Returns the style of one row of the file, with the file's choices wherever the row shows none."""
        has_same_case = row.writes("capitals") == self.writes("capitals")
        spellings = {
            key: one
            for key, one in self.spellings.items()
            if not key.isupper() or (has_same_case and (key not in RESERVED or one.istitle()))
        }
        return replace(self, habits=self.habits | row.habits, spellings=spellings | row.spellings, breaks=row.breaks)

    def writes(self, habit: str) -> bool:
        return self.habits.get(habit, habit in _USUAL)

    @functools.cached_property
    def names(self) -> frozenset[str]:
        """The lexemes in double quotes that are never strings."""
        spelled = () if self.writes("double quotes") else self.spellings.values()
        return frozenset(name for name in (*self.quoted_names, *spelled) if name[0] == '"')

    @functools.cached_property
    def twins(self) -> frozenset[str]:
        """The items that stand for two columns of one table, such as `"city"` and `"City"`."""
        return frozenset(name for name, count in Counter(map(name_in, self.quoted_names)).items() if count > 1)

    def has_alias(self, table: str, is_joined: bool) -> bool:
        return self.writes(alias_habit(table, is_joined)) or (table == DERIVED and is_joined)

    def is_bare(self, name: str, is_joined: bool) -> bool:
        return name in self.bare or not (is_joined or self.writes("qualified"))

    def is_numbered(self, alias: str) -> bool:
        """Says whether the alias of a result column is one of a series, as `c1` and `c2` are."""
        stem = self.aliases.get(FIELD, "").partition("{")[0].lower()
        return bool(stem) and alias.startswith(stem) and alias[len(stem) :].isdecimal()

    def alias(self, kind: str, counts: Counter[str], taken: set[str]) -> str:
        """Returns the next alias of a query. `counts` and `taken` hold what it has so far, and are updated."""
        initial = next((letter for letter in unescaped(kind) if letter.isalpha()), "t")
        pattern = self.aliases.get(kind) or ("field{1}" if kind == FIELD else self.aliases.get("", initial))
        stem, _, first = pattern.replace("{table}", re.sub(r"\W", "", "".join(self.table(kind)))).partition("{")
        while True:
            number, counts[stem] = counts[stem], counts[stem] + 1
            alias = f"{stem}{int(first[:-1]) + number}" if first else f"{stem}{number + 1}" if number else stem
            if alias.lower() not in taken:
                taken.add(alias.lower())
                return alias

    def spelled(self, name: str, table: str = "") -> str:
        if spelled := self.spellings.get(f"{table}.{name}") or self.spellings.get(name):
            return spelled
        text, quote = unescaped(name), '"' if self.names else "`"
        return text if text == "*" or (text.isidentifier() and text.upper() not in RESERVED) else quote + text + quote

    def table(self, name: str) -> list[str]:
        """Returns the lexemes of a table: three for `shop:sales`."""
        spelled = self.spellings.get(f"{name}.")
        return [spelled] if spelled else [one for part in name.split(":") for one in (".", self.spelled(part))][1:]

    def keyword(self, word: str) -> str:
        has_capitals = self.habits.get(case_habit(word), self.writes("capitals"))
        return self.spellings.get(word) or (word.upper() if has_capitals else word.lower())

    def gap(self, left: str, right: str, depth: int) -> str:
        if left != "-" and (habit := gap_habit(left, right)):
            return " " * self.writes(habit)
        return self.breaks.get(f"{right.upper()} {depth}", " ")

    def is_unsafe(self, text: str) -> bool:
        """Whether only the dialect could say how to quote a text. MySQL reads `'a\\'` as unfinished, and SQLite not."""
        return not self.writes("backslash") and bool(_lone_backslash("'\"").search(text))

    def quoted(self, text: str, role: str, opening: str = "") -> str:
        """Writes a string. `opening` is that of the string whose place it takes."""
        prefix = self.prefixes.get(role or "?", self.prefixes.get("", ""))
        opening = opening or ('"' if self.writes("double quotes") and not prefix else f"{prefix}'")
        if opening == "'" and not text.isascii() and self.writes("national"):
            opening = "N'"
        if opening == "$$" and "$$" not in f"{text}$":
            return opening + text + opening
        if opening == "$$" or (opening == '"' and name_in(text) in self.columns):
            opening = "'"
        quote = opening[-1]
        if not self.writes("backslash"):
            return opening + text.replace(quote, 2 * quote) + quote
        paired = _lone_backslash(quote).sub(r"\g<0>\\", text)
        return opening + paired.replace(quote, f"\\{quote}") + quote
