"""Splits the lines of a table into cells: at tabs, or at commas, semicolons or bars with a spreadsheet's quoting."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_compgen.core.files import MAX_BYTES, extension
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.columns import Names, each_named

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}

csv.field_size_limit(MAX_BYTES)  # a chat row with its tools may well exceed the usual 128 KB

SAMPLE = 200
MAX_TITLE_ROWS = 10

_DECLARED = re.compile(r'"?sep=([\t,;|])"?[\t,;|]*', re.IGNORECASE)
_CELL = r'(?:"(?:[^"]|"")*"|[^"\t\n]*)'
_QUOTING = re.compile(rf"{_CELL}(?:[\t\n]{_CELL})*")
_TAB_CELL = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"(?=[\t\n])|[^\t\n]*)[\t\n]')
_BESIDE_TAB = re.compile(r'(?<=\t)"[^"]*(?:""[^"]*)*"(?=\t|$)|^"[^"]*(?:""[^"]*)*"(?=\t)', re.MULTILINE)
"""A quoted cell of a tab-separated table. Its line breaks start no row."""
_AFTER_QUOTE = re.compile(r'(?<=") +$')

Rows = dict[int, list[str]]
"""Cells by line number, without empty rows or the empty cells that end a row."""


class Table(NamedTuple):
    rows: Rows
    separator: str
    """It is "" in a workbook."""
    empty: Sequence[int] = ()
    """The lines of the rows whose cells are all empty, such as `,,` or `""`. An empty line is no row."""

    @classmethod
    def of(cls, rows: Rows, separator: str) -> Table:
        """Strips the cells. A tab inside one becomes a space."""
        filled = {}
        for number, row in rows.items():
            cells = [cell.strip().replace("\t", " ") for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                filled[number] = cells
        last = max(filled, default=0)  # below it, rows of bare separators are a spreadsheet's padding
        empty = [at for at, row in rows.items() if row and at not in filled and (at < last or len(row) == 1)]
        return cls(filled, separator, empty)

    def where(self, path: Path, line: int) -> str:
        return f"{path}, {'line' if self.separator else 'row'} {line}"

    def wrong_columns(self, path: Path, line: int, expected: object) -> CompgenError:
        found, name = len(self.rows[line]), SEPARATORS.get(self.separator)
        split = self.separator.strip() and isinstance(expected, int) and found > expected
        hint = f"; a cell that holds a {name} needs double quotes around it" if split else ""
        columns = f"{name}-separated columns" if name else "columns"
        return CompgenError(f"{self.where(path, line)}: expected {expected} {columns}, found {found}{hint}")


def in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def tsv_cell(text: str) -> str:
    """A tab becomes a space. Only a cell with a line break is put in quotes, as a spreadsheet does it."""
    text = text.replace("\t", " ")
    return in_quotes(text) if "\n" in text or "\r" in text else text


def read_table(path: Path, lines: list[str], names: Sequence[Names]) -> Table:
    """Guesses the separator, preferring one that gives a header with the expected column `names`."""
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        separator, lines = declared[1], ["", *lines[1:]]
    else:
        separator = _separator(path, lines, names)
    return _tab_table(lines) if separator == "\t" else _quoted_table(path, lines, separator)


def _separator(path: Path, lines: list[str], names: Sequence[Names]) -> str:
    head = "\n".join(lines[: 50 * SAMPLE]).replace("\0", "")  # Python 3.10's csv raises at a NUL
    rows = _BESIDE_TAB.sub(lambda cell: cell[0].replace("\n", " "), head).split("\n")
    sample = [line[:10_000] for line in rows if line.strip("".join(SEPARATORS) + " ")][:SAMPLE]
    cells = re.split("[,;|]", sample[0]) if sample and "\t" not in sample[0] else []
    # Below a header with another separator, a tab is part of a cell.
    has_other_header = len(cells) > 1 and all(each_named(cells, names))
    is_csv = extension(path) == ".csv" and _has_two_cells(sample)
    if not (has_other_header or is_csv) and 2 * sum("\t" in line for line in sample) >= len(sample):
        return "\t"

    def merit(separator: str) -> tuple[bool, float, bool]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in sample]
        has_header = any(len(row) > 1 and all(each_named(row, names)) for row in rows[: MAX_TITLE_ROWS + 1])
        whole = (row for row in rows if len(row) > 1 and all(map(_is_whole, row)))
        width, regular = max(Counter(map(len, whole)).items(), key=lambda item: item[1], default=(0, 0))
        split = sum(len(row) > 1 for row in rows)
        return has_header, regular + split / 2, width == len(names)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best, second = sorted(merits, key=merits.__getitem__, reverse=True)[:2]
    if merits[best] == merits[second] and merits[best][1]:
        raise CompgenError(
            f"{path}: either {best!r} or {second!r} could separate the columns; add a first line such as sep={best}"
        )
    return best


def _has_two_cells(sample: list[str]) -> bool:
    """Whether commas cut every line alike, and tabs do not."""
    rows = list(csv.reader(sample))
    by_comma = len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and all(_is_whole(c) for row in rows for c in row)
    return by_comma and not all("\t" in line for line in sample)


def _is_whole(cell: str) -> bool:
    return all(cell.count(opener) == cell.count(closer) for opener, closer in ("()", "[]", "{}"))


def _tab_table(lines: list[str]) -> Table:
    """Quotes are text, unless the file looks like a spreadsheet's export, or they enclose a line break."""
    table = Table.of({number: line.split("\t") for number, line in enumerate(lines, 1) if line}, "\t")
    text = "\n".join(lines)
    if '"' not in text:
        return table
    cells = [cell for row in table.rows.values() for cell in row if cell]
    quoted = [cell for cell in cells if '"' in cell]
    by_spreadsheet = _QUOTING.fullmatch(text) and (
        len(quoted) >= sum(not cell.isdecimal() for cell in cells)
        or any('""' in cell[1:-1] for cell in quoted)
        or all(("," in cell) == ('"' in cell) for cell in cells)
    )
    is_ragged = len(set(map(len, table.rows.values()))) > 1
    return unquoted_table(lines, bool(by_spreadsheet)) if by_spreadsheet or is_ragged else table


def unquoted_table(lines: list[str], every_cell: bool) -> Table:
    """Splits at tabs, and takes the quotes off every cell that has them, or only off those with a line break or tab."""
    rows: Rows = {}
    start = line = 1
    for found in _TAB_CELL.finditer("\n".join([*lines, ""])):
        is_quoted = found[1] is not None and (every_cell or "\n" in found[1] or "\t" in found[1])
        if lines[start - 1].strip(" "):
            rows.setdefault(start, []).append(found[1].replace('""', '"') if is_quoted else found[0][:-1])
        line += found[0].count("\n")
        start = line if found[0].endswith("\n") else start
    return Table.of(rows, "\t")


def _quoted_table(path: Path, lines: list[str], separator: str) -> Table:
    ended = (_AFTER_QUOTE.sub("", line) + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    rows, start = {}, 1
    try:
        for cells in reader:
            rows[start], start = cells if lines[start - 1].strip() else [], reader.line_num + 1
    except csv.Error as error:
        raise CompgenError(
            f"{path}, line {start}: {error}; a quoted cell must end at its closing quote, with quotes inside doubled"
        ) from None
    return Table.of(rows, separator)
