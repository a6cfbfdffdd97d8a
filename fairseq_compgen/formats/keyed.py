"""Reads and writes records that have a source and a target under two keys."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.chat import chat_corpus, is_exchange
from fairseq_compgen.formats.columns import SOURCE_NAMES, Layout, has_pair, key_named, look_swapped, plain
from fairseq_compgen.formats.corpus import Corpus, Entry, Record, Records, Save, Texts
from fairseq_compgen.formats.extras import Extras
from fairseq_compgen.formats.json_text import one_line, structure
from fairseq_compgen.notations.guide import Guide

logger = logging.getLogger(__name__)

STOP = re.compile(r"(?:(?<=\s)(?:#{3,}|->|END)|<\|\w+\|>|</s>)$")
"""The marks with which a prompt or a completion ends, in data for fine-tuning."""

DATABASE_NAMES = ({"db", "db id", "db name", "database", "database id", "database name"},)


def read_keyed(records: Records) -> Corpus:
    records = _unnested(records)
    source, target = records.pair_keys()
    records.tell_columns(source, target)
    records = _without_padding(records, filter(None, (source, target)))
    if is_exchange(records, source, target):
        return chat_corpus(records, (source, target) if target else (source,))
    if not target:
        said = ((where, _text(_value(row, source) or "", source, where), "") for where, row in records.rows)
        return records.corpus(said, lambda: lambda *_: None)
    targets = [_value(row, target) for _, row in records.rows]
    are_objects = any(map(_is_object, targets))
    texts = []
    for (where, row), wanted in zip(records.rows, targets, strict=True):
        sentence, is_json = _text(_value(row, source), source, where), are_objects and isinstance(wanted, dict | list)
        texts.append((where, sentence, one_line(wanted, where) if is_json else _text(wanted, target, where)))
    if records.is_ordered and look_swapped([row[1:] for row in texts]):
        first, second = (list(records.columns).index(key) + 1 for key in (source, target))
        logger.warning(
            "warning: %s: column %d is read as the source, but it is the one with brackets."
            " --source-column %d --target-column %d swaps them",
            *(records.file.path, first, second, first),
        )
    return records.corpus(
        texts, lambda: _entry(records, texts, (source, target), targets), lambda: _guide(records, texts)
    )


def _guide(records: Records, texts: list[Texts]) -> Guide:
    key = key_named(records.fullest, DATABASE_NAMES)
    rows = zip(texts, records.rows, strict=True) if key else ()
    return Guide(databases={Pair.as_written(*own[1:]): str(row.get(key or "")) for own, (_, row) in rows})


def _without_padding(records: Records, keys: Iterable[str]) -> Records:
    """Takes off what all of a column's cells have around their text, such as a space and ` END`. New rows get it."""
    pads = {key: pad for key in keys if any(pad := _padding(key, records.columns[key]))}
    if not pads:
        return records

    def bare(row: Record) -> Record:
        return row | {key: row[key].removesuffix(pads[key][1]).strip() for key in pads if isinstance(row.get(key), str)}

    def padded(row: Record) -> Record:
        return row | {key: row[key].join(pads[key]) for key in pads if isinstance(row.get(key), str)}

    return replace(records, rows=[(where, bare(row)) for where, row in records.rows], finish=padded)


def _padding(key: str, cells: list[Any]) -> tuple[str, str]:
    texts = (str(cell).strip() for cell in cells)
    bare = (STOP.sub("", text).strip() if plain(key) in ("prompt", "completion") else text for text in texts)
    pads = {str(cell).partition(text)[::2] for cell, text in zip(cells, bare, strict=True) if text}
    return pads.pop() if len(pads) == 1 else ("", "")


def _entry(records: Records, texts: list[Texts], keys: tuple[str, str], targets: list[Any]) -> Entry:
    first, extras = records.fullest, Extras([row for _, row in records.rows], texts, keys)
    are_objects, has_texts = any(map(_is_object, targets)), any(isinstance(one, str) for one in targets)
    items = {item: item for one in targets if isinstance(one, list) and not are_objects for item in one}
    spaced = sorted((item for item in items if len(item.split()) > 1), key=len, reverse=True)
    item = re.compile("".join(rf"{re.escape(one)}(?!\S)|" for one in spaced) + r"\S+")

    def as_list(target: str) -> list[str] | None:
        """Where items have spaces, as in ["go", "New York"], only the known ones can be told apart again."""
        found = item.findall(target)
        return None if spaced and not items.keys() >= set(found) else [items.get(one, one) for one in found]

    def entry(source: str, target: str) -> Record | None:
        written: Any = target
        if are_objects or isinstance(first[keys[1]], list):
            written = structure(target) if are_objects else as_list(target)
        if written is None and not has_texts:
            return None
        said = source.split() if isinstance(first[keys[0]], list) else source
        own = {keys[0]: said, keys[1]: target if written is None else written}
        return extras.filled(first | own, source, target)

    return entry


def _value(row: Record, key: str) -> Any:
    """Files that were joined may spell a key in another letter case."""
    return row[key] if key in row else row.get(key_named(row, [{plain(key)}]) or "")


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(one, dict | list) for one in value))


def _text(value: Any, key: str, where: str) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return " ".join(value)
    if not isinstance(value, str):
        raise CompgenError(f"{where}: {key!r} is {'missing' if value is None else 'not text'}")
    return value


def _unnested(records: Records) -> Records:
    """Lifts a pair that is one object further down, as in {"id": 1, "translation": {"en": …, "de": …}}."""
    first = records.fullest
    key = _nesting_key(first, records.file.layout)
    if key is None:
        return records

    def lifted(row: Record) -> Record:
        return row[key] | {name: row[name] for name in row if name != key} if isinstance(row.get(key), dict) else row

    def lowered(row: Record) -> Record:
        return {name: {inner: row[inner] for inner in first[key]} if name == key else row[name] for name in first}

    def saver() -> Save:
        return lambda path, rows: records.saver()(path, map(lowered, rows))

    return replace(records, rows=[(where, lifted(row)) for where, row in records.rows], saver=saver)


def _nesting_key(row: Record, layout: Layout) -> str | None:
    """Returns the key of an object that holds the pair. An object beside a sentence is that sentence's target."""
    keys = [key for key, value in row.items() if isinstance(value, dict) and value]
    if len(keys) != 1 or len(row) > 2 or has_pair(row, layout):
        return None
    if flagged := {plain(given) for given in layout.columns if given and not given.isdecimal()}:
        return keys[0] if flagged.isdisjoint(map(plain, row)) else None
    if key_named(row, SOURCE_NAMES[1:]):
        return None
    has_sentence = key_named(row, SOURCE_NAMES) or any(" " in cell for cell in row.values() if isinstance(cell, str))
    return keys[0] if has_pair(row[keys[0]], layout) or not has_sentence else None
