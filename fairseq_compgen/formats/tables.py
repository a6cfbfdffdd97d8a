"""Reads the rows of a table, below its title and header, and writes new rows with its separator and quoting."""

from __future__ import annotations

import logging
import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_compgen.core.files import write_lines
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.cells import MAX_TITLE_ROWS, SAMPLE, Table, in_quotes, read_table, tsv_cell, unquoted_table
from fairseq_compgen.formats.columns import (
    CHAT_NAMES,
    LONE_NAMES,
    TAG,
    Names,
    choose,
    could_be_names,
    each_named,
    is_header,
    named,
    plain,
)
from fairseq_compgen.formats.corpus import File, Record, Records, Save
from fairseq_compgen.formats.json_text import Style

logger = logging.getLogger(__name__)

TABS = (".tsv", ".tab")

_OVER_MARKS = {"intent", "label", "tags", *CHAT_NAMES}
"""Above chat messages or marked slots, one of these names is enough to make a header."""


class Header(NamedTuple):
    names: list[str]
    """As the file has them, or none."""
    keys: list[str]
    """One for each column, all different."""

    def grid(self, records: Iterable[Record]) -> Iterable[list[str]]:
        """Returns the header's cells and then each record's. An object or a list becomes JSON."""
        rows = ([_cell(record.get(key)) for key in self.keys] for record in records)
        return chain([self.names] if self.names else [], rows)

    @classmethod
    def of(cls, records: Sequence[Record]) -> Header:
        keys = list(dict.fromkeys(key for record in records for key in record)) or ["source", "target"]
        return cls(keys, keys)


def _cell(value: Any) -> str:
    return Style().write(value) if isinstance(value, dict | list | bool) else "" if value is None else str(value)


def read_delimited(file: File) -> Records | None:
    table = read_table(file.path, file.lines, file.layout.names) if file.needs_targets else _sentence_table(file)
    return table and table_records(file, _with_breaks(file, table), lambda header: _saver(file, table, header))


def _with_breaks(file: File, table: Table) -> Table:
    """Gives the cells back the line breaks that are unlike those between rows, such as a CR in a file of LFs."""

    def restored(line: int, row: list[str]) -> list[str]:
        own = ("\n" if end == file.ends[line - 2] else end for end in map(file.ends.__getitem__, count(line - 1)))
        return [re.sub("\n", lambda _: next(own), cell) if "\n" in cell else cell for cell in row]

    return table._replace(rows={line: restored(line, row) for line, row in table.rows.items()})


def wanted_names(file: File) -> Sequence[Names]:
    source, target = file.layout.names
    return (source, target) if file.needs_targets else ((*source, LONE_NAMES),)


def _sentence_table(file: File) -> Table | None:
    """Returns None if the input of `predict` is only lines: no header, no quotes, no second column in every row."""
    path, names, layout = file.path, wanted_names(file), file.layout
    has_flag = any(layout.columns)
    is_table = has_flag or file.ending in (".csv", *TABS) or all("\t" in line.strip() for line in file.filled)
    if not (file.filled and is_table):
        return None
    separators = re.compile("[,;|\t]" if has_flag or file.ending == ".csv" else "\t")
    has_one_name = named(file.filled[:1], names[0]) and not separators.search(file.filled[0])
    is_narrow = has_one_name or not separators.search(file.text)
    table = unquoted_table(file.lines, every_cell=True) if is_narrow else read_table(path, file.lines, names)
    widths = set(map(len, table.rows.values()))
    if layout.header or (layout.header is None and named_header(path, table, names, is_sure=True)):
        return table
    if 1 not in widths and table.rows and not layout.source_column:
        logger.warning(
            "warning: %s is read as pairs, whose first sentence is %.60r. --source-column chooses another column,"
            " and standard input is read as whole lines",
            *(path, next(iter(table.rows.values()))[0]),
        )
    is_quoted = widths == {1} and (has_flag or any(line.startswith('"') for line in file.lines))
    return table if is_quoted or 1 not in widths else None


def table_records(file: File, table: Table, saver: Callable[[Header], Save]) -> Records:
    """Gives each row below the header its keys, and refuses one with too few or too many cells."""
    _refuse_words_with_tags(file.path, table)
    usual = max(statistics.mode([*map(len, table.rows.values()), 0]), 2 if file.needs_targets else 1)
    start = _header_line(file, table, usual) if table.rows else 0
    names = table.rows.get(start, [])
    width = len(names) if names[1:] or named(names, [LONE_NAMES]) else usual
    below = {line: row for line, row in table.rows.items() if line > start}
    header = Header(names, _keys(names, max([width, *map(len, below.values())])))
    # A stray tab may add a cell beside other columns. Any other separator has cut a cell in two.
    used = {at for row in below.values() for at, cell in enumerate(row[:width]) if cell}
    fewest = 2 if file.needs_targets and width > 1 else 1
    most = width if table.separator.strip() or len(used) == 2 else len(header.keys)
    rows: dict[int, Record] = {line: {} for line in table.empty if line > start and not file.needs_targets}
    order = header.keys
    for line, row in below.items():
        if file.layout.header is not False and (again := _repeated_header(file, header, row)):
            order = again
        elif not fewest <= len(row) <= most:
            file.refuse(line, table.wrong_columns(file.path, line, width))
        else:
            rows[line] = dict(zip(order, row, strict=False))
    blank = dict.fromkeys(header.keys, "")
    placed = [(table.where(file.path, line), blank | rows[line]) for line in sorted(rows)]
    return Records(file, placed, lambda: saver(header), is_ordered=True)


def _keys(names: list[str], width: int) -> list[str]:
    """A column without a name gets its number. A name that comes again gets a space more."""
    keys: list[str] = []
    for number, name in zip_longest(range(1, width + 1), names):
        key = name or str(number)
        keys.append(key + " " * sum(known.rstrip() == key for known in keys))
    return keys


def _header_line(file: File, table: Table, width: int) -> int:
    """Returns the line of the header, or 0 if there is none."""
    layout = file.layout
    if layout.header is False:
        return 0
    if line := named_header(file.path, table, wanted_names(file), bool(layout.header)):
        return line
    filled = (line for line, row in islice(table.rows.items(), MAX_TITLE_ROWS + 1) if sum(map(bool, row)) > 1)
    line = next(filled, min(table.rows))
    first, *below = (row + [""] * width for at, row in table.rows.items() if at >= line)
    is_over_marks = could_be_names(first) and named(first, [_OVER_MARKS]) and any("[" in "".join(r) for r in below)
    if layout.header or is_over_marks or any(one and not one.isdecimal() for one in layout.columns):
        return line
    columns = {str(at + 1): cells for at in range(width) if any(cells := [row[at] for row in (first, *below)])}
    if len(columns) < 2 or (len(columns) > 2 and not all(layout.columns)):
        return line if len(columns) > 2 and below and could_be_names(first) and not any(layout.columns) else 0
    where, numbered = table.where(file.path, line), {str(at + 1): columns.get(str(at + 1), []) for at in range(width)}
    pairs = list(zip(*(numbered[key] for key in choose(numbered, layout, where, True, True)), strict=False))
    return line if pairs and is_header(pairs[0], [both for both in pairs[1:] if all(both)], where) else 0


def named_header(path: Path, table: Table, names: Sequence[Names], is_sure: bool = False) -> int | None:
    """Returns the line of a header that names every wanted column. What stands above it must look like a title."""
    for line, row in islice(table.rows.items(), MAX_TITLE_ROWS + 1):
        if all(each_named(row, names)):
            above = [cells for before, cells in table.rows.items() if before < line]
            is_below_data = line - 1 in table.rows and min(sum(map(bool, above[-1])), len(above[0])) >= len(row)
            if is_below_data and not is_sure:
                raise CompgenError(
                    f"{table.where(path, line)}: this looks like a header, and the rows above it like data."
                    " --header skips them, and --no-header reads every row as a pair"
                )
            return line
    return None


def _repeated_header(file: File, header: Header, row: list[str]) -> list[str] | None:
    """Files that were joined repeat their header, maybe in another order. Returns the keys of its columns."""
    if len(row) < 2 or max(map(len, row)) > 40 or not could_be_names(row):
        return None
    by_name = {plain(name): key for name, key in zip(header.names, header.keys, strict=False)}
    if by_name.keys() == set(map(plain, row)):
        return [by_name[plain(cell)] for cell in row]
    if not all(found := each_named(row, file.layout.names)):
        return None
    old = each_named(header.names, file.layout.names)
    if not all(old):  # the first file had no header, or one of unknown names
        return header.keys[::-1] if len(row) == 2 and found[0] == [1] else header.keys
    by_place = {now[0]: header.keys[before[0]] for now, before in zip(found, old, strict=True)}
    return [by_name.get(plain(cell)) or by_place.get(at, cell) for at, cell in enumerate(row)]


def _refuse_words_with_tags(path: Path, table: Table) -> None:
    """A spreadsheet's copy of a CoNLL file would give a pair for each word."""
    rows = list(islice(table.rows.values(), SAMPLE))
    tags = [row[-1] for row in rows if row[1:] and " " not in row[-2] and TAG.fullmatch(row[-1])]
    if 3 * len(tags) > 2 * len(rows) and "O" in tags and len(set(tags)) > 1:
        raise CompgenError(
            f"{table.where(path, min(table.rows))}: these rows are words with their tags. Save them as CoNLL,"
            " with a tab between the columns and an empty line after each sentence"
        )


def _saver(file: File, table: Table, header: Header) -> Save:
    written = [(file.lines[line - 1], row) for line, row in table.rows.items() if "\n" not in "".join(row)]
    can_quote = table.separator != "\t" or any(
        row != [cell.strip() for cell in line.split("\t")][: len(row)] for line, row in written
    )
    # Some programs quote every cell, and others every cell but a number.
    below = [(line, row) for line, row in written if row != header.names and row[1:]]
    always = [
        can_quote and bool(quoted := [in_quotes(row[at]) in line for line, row in below if row[at:]]) and all(quoted)
        for at in range(len(header.keys))
    ]
    top = next((line for line, row in written if row == header.names), "")

    def line_of(cells: list[str]) -> str:
        wanted = [in_quotes(name) in top for name in cells] if cells is header.names else always
        return _line(cells, table.separator, wanted) if can_quote else "\t".join(map(tsv_cell, cells))

    return file.saver(lambda records: map(line_of, header.grid(records)), has_cells=True)


def _line(cells: list[str], separator: str, always: Sequence[bool] = ()) -> str:
    both = zip_longest((cell.replace("\t", " ") for cell in cells), always)
    return separator.join(
        in_quotes(cell) if must or re.search(f'["\r\n{separator}]', cell) else cell for cell, must in both
    )


def save_table(path: Path, records: Iterable[Record], separator: str) -> None:
    """Writes a header and rows, where there is no table to follow."""
    rows = list(records)
    write_lines(path, (_line(cells, separator) for cells in Header.of(rows).grid(rows)))
