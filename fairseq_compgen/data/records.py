"""The pairs of JSON Lines or of a JSON array."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairseq_compgen.data.columns import SOURCE_NAMES, TARGET_NAMES, Layout, choose, named, plain
from fairseq_compgen.data.tables import Texts
from fairseq_compgen.errors import CompgenError

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_BETWEEN = re.compile(r"[\s,]*")


def record_pairs(path: Path, lines: list[str], layout: Layout) -> Texts:
    """The first record settles the keys. One that is a list counts its items as columns."""
    keys: list[str] = []
    for where, record in _records(path, "\n".join(lines)):
        fields = _fields(record, where)
        keys = keys or _keys(fields, isinstance(record, list), layout, where)
        by_plain_name = {plain(key): value for key, value in fields.items()} if set(keys) - set(fields) else {}
        source, target = (_text(fields.get(key, by_plain_name.get(plain(key))), key, where) for key in keys)
        if not (isinstance(record, list) and named([source], SOURCE_NAMES) and named([target], TARGET_NAMES)):
            yield where, source, target


def _records(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    for line, start, value in _values(path, text, 0, len(text)):
        held = [inner for inner in value.values() if _is_records(inner)] if isinstance(value, dict) else []
        if _is_records(value):
            items = _values(path, text, start + 1, len(text), len(value))
            for number, (line, _, item) in enumerate(items, 1):
                yield f"{path}, line {line}, item {number}", item
        elif len(held) == 1 and not named(list(value), SOURCE_NAMES[1:]) and len(held[0]) > 1 and not _has_pair(value):
            yield from ((f"{path}, line {line}, item {number}", item) for number, item in enumerate(held[0], 1))
        elif value != []:
            yield f"{path}, line {line}", value


def _has_pair(record: dict[str, Any]) -> bool:
    return bool(named(list(record), SOURCE_NAMES) and named(list(record), TARGET_NAMES))


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _values(path: Path, text: str, at: int, stop: int, most: int = -1) -> Iterator[tuple[int, int, Any]]:
    """The line, offset and value of each JSON value from `at` on."""
    line, counted = 1, 0
    while most and (between := _BETWEEN.match(text, at)) and (start := between.end()) < stop:
        line, counted, most = line + text.count("\n", counted, start), start, most - 1
        try:
            value, at = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A record that lacks its end is noticed only on the next line.
            wrong = line if error.colno == 1 and error.lineno == line + 1 else error.lineno
            raise CompgenError(f"{path}, line {wrong}: this is not JSON ({error.msg})") from None
        except RecursionError:
            raise CompgenError(f"{path}, line {line}: the JSON is nested too deeply") from None
        yield line, start, value


def _fields(record: Any, where: str) -> dict[str, Any]:
    if isinstance(record, list):
        return {str(number): value for number, value in enumerate(record, 1)}
    if not isinstance(record, dict):
        raise CompgenError(f"{where}: expected an object or a list with a source and a target")
    inner = [value for value in record.values() if isinstance(value, dict)]
    # As in {"translation": {"en": …, "de": …}}
    return inner[0] if len(inner) == 1 and len(record) <= 2 and not _has_pair(record) else record


def _keys(fields: dict[str, Any], is_list: bool, layout: Layout, where: str) -> list[str]:
    names = list(fields)
    columns = choose(names, range(len(names)), layout, where)
    if is_list and len(names) == 2 and columns == (None, None):
        return names
    if None in columns:
        raise CompgenError(
            f"{where}: the keys are {', '.join(map(repr, names)):.200};"
            " choose two with --source-column and --target-column"
        )
    return [names[at] for at in columns if at is not None]


def _text(value: Any, key: str, where: str) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return " ".join(value)
    if not isinstance(value, str):
        raise CompgenError(f"{where}: {key!r} is {'missing' if value is None else 'not text'}")
    return value
