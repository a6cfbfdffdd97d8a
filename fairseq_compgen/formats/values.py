"""Reads the file of `--values`: a slot, a value, and the wording if that differs."""

from __future__ import annotations

from pathlib import Path

from fairseq_compgen.core.limits import fault
from fairseq_compgen.core.pairs import words_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.cells import MAX_TITLE_ROWS, Table, read_table
from fairseq_compgen.formats.columns import Layout, Names, named
from fairseq_compgen.formats.corpus import File
from fairseq_compgen.formats.workbooks import ENDINGS, sheets_of
from fairseq_compgen.notations.guide import Value

NAMES: tuple[Names, ...] = (
    ({"slot", "slots", "slot name"}, {"entity", "key", "label", "column", "argument", "parameter", "field", "name"}),
    ({"value", "values", "slot value"},),
    ({"wording", "wordings"}, {"synonym", "phrase", "text", "words", "surface"}),
)
_REMARKS: Names = ({"note", "notes", "comment", "comments", "description", "id", "count", "source"},)
"""A third column by any other name is the wording."""


def read_values(path: Path) -> tuple[Value, ...]:
    file = File(path, Layout())
    if file.ending in ENDINGS:
        table = next(iter(sheets_of(file).values()))
    elif file.text.lstrip().startswith(("[", "{")):
        raise CompgenError(f"{path}, line 1: expected rows of slot<TAB>value, not JSON")
    else:
        table = read_table(path, file.lines, NAMES[:2])
    start, columns, width = _layout(table)
    values = []
    for line, row in table.rows.items():
        if line <= start or row == table.rows.get(start):
            continue
        if not max(columns[:2]) < len(row) <= width:
            raise table.wrong_columns(path, line, width if start else "2 or 3")
        slot, value, *wording = (" ".join(words_of(row[at])) for at in columns if at < len(row))
        values.append(checked_value(Value(slot, value, "".join(wording) or value), table.where(path, line)))
    if not values:
        raise CompgenError(f"{path}: there are no values in this file")
    return tuple(dict.fromkeys(values))


def checked_value(value: Value, where: str) -> Value:
    for name, text in zip(Value._fields, value, strict=True):
        if found := fault("source", words_of(text)):
            raise CompgenError(f"{where}: the {name} {found}")
    return value


def _layout(table: Table) -> tuple[int, list[int], int]:
    """Returns the header's line or 0, the columns of the slot, the value and any wording, and a row's most cells."""
    rows = list(table.rows.items())
    for at, (line, row) in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        slot, value, wording = (named(row, names)[:1] for names in NAMES)
        has_title = at == 0 or line - 1 not in table.rows or all(len(above) == 1 for _, above in rows[:at])
        if slot and value and has_title:
            third = [2] if (slot, value, len(row)) == ([0], [1], 3) and not named(row[2:], _REMARKS) else []
            return line, slot + value + (wording or third), len(row)
    margin = min((next(at for at, cell in enumerate(row) if cell) for _, row in rows), default=0)
    return 0, [margin, margin + 1, margin + 2], margin + 3
