"""Reads and writes Snips' JSON, which has each intent's utterances as lists of chunks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.corpus import Corpus, File, Record, Writer
from fairseq_compgen.formats.entities import Entity, Stretch, annotated
from fairseq_compgen.formats.json_files import is_json
from fairseq_compgen.formats.json_text import Style, shallow
from fairseq_compgen.formats.nlu import Example, Nlu


def read_snips(file: File) -> Corpus | None:
    """A data set has its intents under `intents`. A benchmark's file is only the intents, each with its list."""
    document = file.json[0][2] if is_json(file) and len(file.json) == 1 else None
    intents = document.get("intents", document) if isinstance(document, dict) else None
    if not isinstance(intents, dict):
        return None
    lists = {name: one.get("utterances") if isinstance(one, dict) else one for name, one in intents.items()}
    if not any(isinstance(one, list) and any(map(_chunks, one)) for one in lists.values()):
        return None
    nlu, forms = Nlu(), dict[Any, Record]()
    for name, utterances in lists.items():
        for number, utterance in enumerate(utterances if isinstance(utterances, list) else [None], 1):
            where, chunks = f"{file.path}, intent {name:.50}, utterance {number}", _chunks(utterance)
            if not chunks:
                raise CompgenError(f"{where}: expected 'data', a list of chunks that each have a 'text'")
            for chunk in filter(_slot, chunks):
                forms[_slot(chunk)] = forms[name, _slot(chunk)] = chunk
            stretches = [Stretch(one["text"], (Entity(_slot(one)),) if _slot(one) else ()) for one in chunks]
            nlu.examples.append((Example(where, name, ""), stretches))
    for slot, entity in dict.fromkeys((_slot(chunk), str(chunk.get("entity"))) for chunk in forms.values()):
        nlu.lookups.extend(Example(str(file.path), slot, text) for text in _values(file, document, entity))
    return Corpus(nlu.texts(), lambda: _writer(file, document, forms), nlu.guide, {file.ending, ".json"})


def _chunks(utterance: Any) -> list[Record]:
    match utterance:
        case {"data": list(chunks)} if all(isinstance(c, dict) and isinstance(c.get("text"), str) for c in chunks):
            return chunks
    return []


def _slot(chunk: Record) -> str:
    return str(chunk.get("slot_name") or chunk.get("entity") or "") if chunk["text"].strip() else ""


def _values(file: File, document: Any, entity: str) -> list[str]:
    """Returns an entity's listed values and their synonyms."""
    try:
        listed = document.get("entities", {}).get(entity, {}).get("data", ())
        return [text.strip() for one in listed for text in (one["value"], *one.get("synonyms", ())) if text.strip()]
    except (TypeError, KeyError, AttributeError):
        raise CompgenError(
            f"{file.path}: the entity {entity:.50} needs 'data', a list of values and synonyms"
        ) from None


def _writer(file: File, document: Any, forms: dict[Any, Record]) -> Writer:
    """`forms` has an old chunk for each slot, and for each intent with each of its slots."""

    def entry(source: str, target: str) -> tuple[str, Record] | None:
        found = annotated(source, target)
        if found is None:
            return None
        intent, chunks = found[0], []
        for text, entities in filter(lambda one: one.text, found[1]):
            like = forms.get((intent, entities[0].entity)) or forms.get(entities[0].entity) if entities else {}
            if like is None or entities[1:]:
                return None
            chunks.append({"text": text} | {key: like[key] for key in like if key in ("entity", "slot_name")})
        return intent, {"data": chunks}

    def lines(entries: Iterable[tuple[str, Record]]) -> Iterator[str]:
        lists = defaultdict(list)
        for intent, utterance in entries:
            lists[intent].append(utterance)
        intents = {intent: {"utterances": own} for intent, own in lists.items()}
        whole = document | {"intents": intents} if "intents" in document else lists
        yield Style.of(file.text).write(shallow(whole, str(file.path)))

    return Writer(entry, file.saver(lines))
