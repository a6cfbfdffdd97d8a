"""Reads and writes the rows of a JSON file: one on each line, in an array, under a key, or column by column."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import write_lines
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.columns import SOURCE_NAMES, Layout, has_pair, named, plain
from fairseq_compgen.formats.corpus import File, Record, Records, Save
from fairseq_compgen.formats.json_text import Style, parsed, shallow, values
from fairseq_compgen.formats.messages import is_messages
from fairseq_compgen.formats.tagged import tagged_keys

_START = re.compile(r'[\[ ]*(\{ *"[^"]*" *:|\[ *"[^"]*" *,|\{?$)')
_RASA = ("rasa_nlu_data", "common_examples")


def is_json(file: File) -> bool:
    if file.ending in (".json", ".jsonl", ".ndjson"):
        return True
    first = next(iter(file.filled), "\t").strip(" ")
    return "\t" not in first and bool(_START.match(first))


def read_json(file: File) -> Records | None:
    if not is_json(file):
        return None
    path, rows, is_array = file.path, [], False
    document = None
    keys: tuple[str, ...] = ()
    for line, start, value in file.json:
        if _is_rows(value):
            items = enumerate(values(path, file.text, start + 1, len(value)), 1)
            rows += [(f"{path}, line {line}, item {number}", item) for number, (line, _, item) in items]
            is_array = True
        elif held := _held(value, file, len(file.json) == 1):
            document, is_array, (keys, inner) = value, True, held
            rows += [(f"{path}, line {line}, item {number}", item) for number, item in enumerate(inner, 1)]
        elif value != []:
            rows.append((f"{path}, line {line}", value))
    first = rows[0][1] if rows else None
    is_list = isinstance(first, list)
    header = first if isinstance(first, list) and _is_header(first, file.layout) else None
    records, names = [], header
    for where, row in rows:
        if isinstance(row, list) and _is_header(row, file.layout):  # files that were joined repeat it
            names = row if header else None
        else:
            row = {"text": row} if isinstance(row, str | None) and not file.needs_targets else row
            records.append((where, as_record(_keyed(names, row) if names else row, where)))

    def saver() -> Save:
        style = Style.of(file.text)
        for where, record in records:
            shallow(record, where)

        def lines(made: Iterable[Any]) -> Iterable[str]:
            if is_list:
                made = itertools.chain([header] if header else [], (list(record.values()) for record in made))
            if keys:
                return [style.write(_replaced(shallow(document, str(path)), keys, list(made)))]
            if is_array:
                return [style.write(list(made))] if len(file.filled) == 1 else _array(made, style)
            return map(style.write, made)

        return file.saver(lines)

    return Records(file, records, saver, is_list, document)


def as_record(row: Any, where: str) -> Record:
    if isinstance(row, list):
        return {str(number): value for number, value in enumerate(row, 1)}
    if not (isinstance(row, dict) and row):
        raise CompgenError(f"{where}: expected an object or a list with a source and a target")
    return row


def save_lines(path: Path, records: Iterable[Record]) -> None:
    write_lines(path, map(Style().write, records))


def save_array(path: Path, records: Iterable[Record]) -> None:
    write_lines(path, _array(records, Style(indent=" ")))


def _array(records: Iterable[Any], style: Style) -> Iterator[str]:
    yield "[\n" + ",\n".join(style.indent + style.write(record, 1) for record in records) + "\n]"


def _replaced(document: Any, keys: tuple[str, ...], rows: list[Any]) -> Any:
    return document | {keys[0]: _replaced(document[keys[0]], keys[1:], rows)} if keys else rows


def _is_header(row: list[Any], layout: Layout) -> bool:
    return all(isinstance(name, str) and len(name) < 40 for name in row) and has_pair(row, layout)


def _keyed(names: list[str], row: Any) -> Any:
    return dict(zip(names, row, strict=False)) if isinstance(row, list) else row


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _is_row(value: Any) -> bool:
    """Whether this is plainly one row: it has chat messages, or words with their tags."""
    return isinstance(value, dict) and (any(map(is_messages, map(parsed, value.values()))) or bool(tagged_keys(value)))


def _held(value: Any, file: File, is_alone: bool) -> tuple[tuple[str, ...], list[Any]] | None:
    """For a value that holds many rows and is not itself one, returns the keys that lead to them, and the rows.

    There are no keys if the rows are stored by column. New rows are then written as an array.
    """
    layout = file.layout
    if not file.needs_targets and is_alone:  # a list of sentences, alone or as the one column
        (only,) = value.values() if isinstance(value, dict) and len(value) == 1 else [value]
        if isinstance(only, list) and not _is_rows(only):
            return (), only
    if not isinstance(value, dict) or _is_row(value):
        return None
    if isinstance(data := value.get(_RASA[0]), dict):
        return _RASA, data[_RASA[1]] if isinstance(data.get(_RASA[1]), list) else []
    if is_alone and (rows := by_column(value)):
        return (), rows
    keys = [key for key, inner in value.items() if _is_rows(inner)]
    if len(keys) != 1 or named(list(value), SOURCE_NAMES[1:]) or has_pair(value, layout):
        return None
    rows = value[keys[0]]
    if _is_row(rows[0]) or (isinstance(rows[0], dict) and has_pair(rows[0], layout)):
        return (keys[0],), rows
    # {"said": "…", "calls": [{…}, {…}]} is one row with two calls, if a flag says so or more rows follow.
    is_named = not {plain(given) for given in layout.columns if given}.isdisjoint(map(plain, value))
    may_be_rows = len(rows) > 1 and (is_alone or isinstance(rows[0], list) or any(layout.columns))
    return ((keys[0],), rows) if may_be_rows and not is_named else None


def by_column(value: dict[str, Any]) -> list[Any] | None:
    """Returns the rows of a table as pandas or Hugging Face's `to_dict` saves it, or None for any other object."""
    names, data = value.get("columns"), value.get("data")
    if isinstance(names, list) and _is_rows(data) and all(isinstance(name, str) for name in names):
        return [_keyed(names, row) for row in value["data"]]
    if isinstance(value.get("schema"), dict) and _is_rows(data):
        return list(value["data"])
    columns, names_pair = list(value.values()), has_pair(value, Layout())
    if len(columns) < 2:
        return None
    if not names_pair and all(isinstance(row, dict) and has_pair(row, Layout()) for row in columns):
        return columns  # each row under its index
    if all(isinstance(column, dict) and list(column) == list(columns[0]) for column in columns):
        are_numbered = all(map(str.isdecimal, columns[0]))
        if all(map(str.isdecimal, value)) and not are_numbered:
            return columns  # the same, with names that only a flag can choose from
        if not (are_numbered or (names_pair and all(isinstance(cell, str) for cell in columns[0].values()))):
            return None
        columns = [list(column.values()) for column in columns]
    elif not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return None
    elif not any(isinstance(cell, list) or (isinstance(cell, str) and " " in cell) for one in columns for cell in one):
        return None  # one pair, given as lists of words
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
