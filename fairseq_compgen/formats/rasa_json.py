"""Reads and writes records whose entities are given by offsets, as in Rasa's JSON."""

from __future__ import annotations

import itertools
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.corpus import Corpus, Entry, Record, Records
from fairseq_compgen.formats.entities import NO_INTENT, Stretch, annotated, entities_of
from fairseq_compgen.formats.extras import Extras
from fairseq_compgen.formats.json_text import one_line, parsed, respelled
from fairseq_compgen.formats.nlu import Example, Nlu

_KEYS = {"start", "end", "entity"}


def read_offsets(records: Records) -> Corpus | None:
    cells = map(parsed, records.columns.get("entities", ()))
    entities = [one for listed in cells if isinstance(listed, list) for one in listed]
    has_offsets = entities and all(isinstance(one, dict) and one.keys() >= _KEYS for one in entities)
    is_rasa = "rasa_nlu_data" in (records.document or ()) or (has_offsets and "text" in records.columns)
    if not is_rasa or records.file.layout.chooses_among(records.columns):
        return None
    nlu = add_json(Nlu(), records)
    return records.corpus(nlu.texts(), lambda: _entry(records, nlu, entities), nlu.guide)


def add_json(nlu: Nlu, records: Records) -> Nlu:
    """A lookup table that names a file in place of its elements is passed over."""
    for where, row in records.rows:
        text, intent, entities = row.get("text"), row.get("intent") or "", parsed(row.get("entities")) or []
        if not (isinstance(text, str) and isinstance(intent, str) and isinstance(entities, list)):
            raise CompgenError(f"{where}: expected an example with a 'text', an 'intent' and a list of 'entities'")
        nlu.examples.append((Example(where, intent.strip(), text), _stretches(text, entities, where)))
    data, where = (records.document or {}).get("rasa_nlu_data", {}), str(records.file.path)
    try:
        nlu.synonyms.extend(_listed(data.get("entity_synonyms"), "value", "synonyms", where))
        nlu.lookups.extend(_listed(data.get("lookup_tables"), "name", "elements", where))
    except (TypeError, KeyError, AttributeError):
        raise CompgenError(f"{where}: each synonym needs a value and texts, and each lookup a name and texts") from None
    return nlu


def _listed(entries: Any, name: str, key: str, where: str) -> list[Example]:
    lists = (entry for entry in entries or () if isinstance(entry.get(key), list))
    return [Example(where, entry[name].strip(), text.strip()) for entry in lists for text in entry[key] if text.strip()]


def _stretches(text: str, entities: list[Any], where: str) -> list[Stretch]:
    def place(entity: Any) -> tuple[int, int]:
        try:
            return int(float(entity["start"])), int(float(entity["end"]))
        except (TypeError, KeyError, ValueError, OverflowError):
            raise CompgenError(f"{where}: an entity needs the numbers 'start' and 'end'") from None

    stretches, at = [], 0
    for (start, end), same in itertools.groupby(sorted(entities, key=place), place):
        if not (at <= start < end <= len(text) and text[start:end].strip()):
            raise CompgenError(f"{where}: the entity from {start} to {end} overlaps another, or is outside the text")
        listed, words = list(same), text[start:end]
        found = entities_of(listed, one_line(listed, where), where)
        if shifted := next((one.value for one in found if _is_shifted(text, start, end, one.value)), None):
            raise CompgenError(
                f"{where}: the entity from {start} to {end} has the words {words!r:.50}, and not {shifted!r:.50};"
                " offsets count characters from 0, and an emoji is one"
            )
        own = tuple(one._replace(value=None) if one.value == words else one for one in found)
        stretches += [Stretch(text[at:start]), Stretch(words, own)]
        at = end
    return [*stretches, Stretch(text[at:])]


def _is_shifted(text: str, start: int, end: int, value: Any) -> bool:
    """Whether offsets cut a word, while the text has their value elsewhere. Some tools count bytes, or UTF-16."""
    cuts_word = any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in (start, end))
    is_elsewhere = isinstance(value, str) and value in text and value.casefold() != text[start:end].casefold()
    return cuts_word and is_elsewhere and len(value) == end - start


def _entry(records: Records, nlu: Nlu, known: list[Record]) -> Entry:
    first, meanings = records.fullest, nlu.meanings()
    extras = Extras([row for _, row in records.rows], nlu.texts(), ("text", "intent", "entities"))
    order = [*(known[0] if known else ()), "start", "end", "value", "entity", "role", "group"]

    def entry(source: str, target: str) -> Record | None:
        found = annotated(source, target)
        if found is None:
            return None
        entities, start = [], 0
        for one in found[1]:
            for entity in one.entities:
                value = meanings.get((entity.entity, one.wording.casefold()), one.text)
                own = entity._asdict() | {"start": start, "end": start + len(one.text), "value": value}
                entities.append({key: own[key] for key in order if own.get(key) is not None})
            start += len(one.text)
        row = first | {"text": source, "intent": found[0], "entities": respelled(entities, first.get("entities"))}
        if found[0] == NO_INTENT:
            del row["intent"]
        return extras.filled(row, source, target)

    return entry
