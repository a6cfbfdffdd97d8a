"""Reads and writes records whose sentence has its slots marked in it: `at [time : six]`, or `at [six](time)`."""

from __future__ import annotations

import re
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.cells import SEPARATORS
from fairseq_compgen.formats.columns import SOURCE_NAMES, could_be, key_named, plain
from fairseq_compgen.formats.corpus import Corpus, Entry, File, Record, Records, Texts
from fairseq_compgen.formats.entities import (
    ANNOTATED,
    NO_INTENT,
    Entity,
    Stretch,
    annotated,
    marked_text,
    stretches_of,
    texts_of,
)
from fairseq_compgen.formats.extras import Extras
from fairseq_compgen.formats.nlu import Example, Nlu
from fairseq_compgen.formats.tagged import INTENT_NAMES

_SLOT = re.compile(r"\[(?!IN:|SL:)([\w./-][\w./ -]*?)(\s*:\s*)([^\[\]]*[^\[\]\s])\s*\](?![({])")
_UNCLOSED = re.compile(r"\[[\w./-]+ : ")


def read_marked_sentences(file: File) -> Records | None:
    """Reads a text file that is no table, and has a marked sentence on most lines."""
    half = len(file.filled) / 2
    is_table = file.ending not in (".txt", "") or any(sum(one in s for s in file.filled) > half for one in SEPARATORS)
    if is_table or not file.needs_targets or sum(map(_has_marks, file.filled)) <= half:
        return None
    rows = [(f"{file.path}, line {at}", {"text": line}) for at, line in enumerate(file.lines, 1) if line.strip()]
    return Records(file, rows, lambda: file.saver(lambda records: (record["text"] for record in records)))


def read_inline(records: Records) -> Corpus | None:
    """Reads records whose marked sentence repeats another column, or is the only text in its row."""
    columns, flag = records.columns, records.file.layout.target_column
    for number, key in enumerate(columns, 1):
        if (flag and plain(flag) not in (plain(key), str(number))) or not any(map(_has_marks, columns[key])):
            continue
        said = next((other for other in columns if other != key and _repeats(columns[key], columns[other])), None)
        others = [other for other in columns if other not in (key, said) and any(columns[other])]
        if records.has_names:
            intent = key_named(others, (*INTENT_NAMES, {"label"}))
            texts = [other for other in others if other != intent and could_be("target", other, columns[other])]
            fits = bool(said) or not (texts or key_named(others, SOURCE_NAMES[1:]))
        else:
            intent = next(iter(others), None)
            fits = len(others) < 2 and bool(said or (intent and _are_intents(columns[intent])))
        if fits:
            records.tell_columns(said or key, key)
            return _corpus(records, key, said, intent)
    return None


def _has_marks(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SLOT.search(cell) or ANNOTATED.search(cell))


def _are_intents(cells: list[Any]) -> bool:
    """Whether a column without a header holds single words, some of them more than once."""
    return not could_be("target", "", cells) and len(set(map(str, cells))) < len(cells)


def _repeats(marked: list[Any], cells: list[Any]) -> bool:
    """Whether most of the cells are the marked sentence without its marks."""
    both = [(ANNOTATED.sub(r"\1", _SLOT.sub(r"\3", a)), b) for a, b in zip(marked, cells, strict=True) if _has_marks(a)]
    same = sum(_packed(bare).casefold() == _packed(str(cell)).casefold() for bare, cell in both)
    return 2 * same > len(both)


def _packed(text: str) -> str:
    return "".join(text.split())


def _stretches(marked: str, where: str) -> list[Stretch]:
    stretches, parts = [], _SLOT.split(marked)
    for text, slot, words in zip(parts[::4], [*parts[1::4], ""], [*parts[3::4], ""], strict=True):
        if _UNCLOSED.search(text):
            raise CompgenError(f"{where}: a slot is not closed, or has no words; expected [slot : words]")
        stretches += stretches_of(text, where) + ([Stretch(words, (Entity(slot),))] if slot else [])
    return stretches


def _corpus(records: Records, key: str, said: str | None, intent: str | None) -> Corpus:
    nlu, texts = Nlu(), []
    for where, row in records.rows:
        if not isinstance(row.get(key), str) or not isinstance(row.get(intent or ""), str | None):
            raise CompgenError(f"{where}: {key!r} and the intent must be text")
        example = Example(where, (row.get(intent or "") or "").strip(), row[key].strip())
        nlu.examples.append((example, _stretches(example.text, where)))
        _, source, target = texts_of(where, example.name, nlu.examples[-1][1])
        # In a script without spaces, only the marked sentence has them around its slots.
        sentence = str(row.get(said or ""))
        texts.append((where, sentence if said and _packed(sentence) == _packed(source) else source, target))
    return records.corpus(texts, lambda: _entry(records, texts, nlu, key, said, intent))


def _entry(records: Records, texts: list[Texts], nlu: Nlu, key: str, said: str | None, intent: str | None) -> Entry:
    first, extras = records.fullest, Extras([row for _, row in records.rows], texts, (key, said, intent))
    names = filter(None, (row.get(intent or "") for _, row in records.rows))
    intents = {NO_INTENT: None} | {str(name).strip(): name for name in names}
    colon = next((found[2] for example, _ in nlu.examples if (found := _SLOT.search(example.text))), None)
    mark = nlu.marker() if colon is None else lambda one: f"[{one.entities[0].entity}{colon}{one.text}]"

    def entry(source: str, target: str) -> Record | None:
        found = annotated(source, target)
        marked = found and marked_text(found[1], mark, _stretches)
        if not (found and marked):
            return None
        own = {key: marked, said: source, intent: intents.get(found[0], found[0])}
        return extras.filled({name: own.get(name, old) for name, old in first.items()}, source, target)

    return entry
