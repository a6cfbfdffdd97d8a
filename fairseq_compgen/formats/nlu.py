"""Holds the examples, synonyms and lookup tables of an assistant's training data, whichever file they came from."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fairseq_compgen.formats.corpus import Texts
from fairseq_compgen.formats.entities import ANNOTATED, INTENT, NO_INTENT, SLOT, Stretch, escaped, texts_of
from fairseq_compgen.formats.json_text import Style
from fairseq_compgen.formats.values import checked_value
from fairseq_compgen.notations.guide import Guide, Value


class Example(NamedTuple):
    where: str
    name: str
    """Of its intent, synonym or lookup table."""
    text: str


@dataclass(frozen=True)
class Nlu:
    examples: list[tuple[Example, list[Stretch]]] = field(default_factory=list)
    synonyms: list[Example] = field(default_factory=list)
    lookups: list[Example] = field(default_factory=list)

    def texts(self) -> list[Texts]:
        return [texts_of(example.where, example.name, stretches) for example, stretches in self.examples]

    def meanings(self) -> dict[tuple[str, str], Any]:
        """Maps an entity and a wording in lower case to its value, where the file gives one."""
        found: dict[tuple[str, str], Any] = {}
        for entity, synonym in self._synonyms():
            found[entity, synonym.text.casefold()] = synonym.name
        given = Counter(
            (entity.entity, one.wording.casefold(), entity.value)
            for one in self._annotated()
            for entity in one.entities
            if entity.value is not None
        )
        return found | {(entity, wording): value for (entity, wording, value), _ in reversed(given.most_common())}

    def guide(self) -> Guide:
        """Lists the wordings of lookup tables and synonyms as values, also for each role or group of their entity.

        A synonym is listed again for each intent that has its value, since the value may be what decides the intent.
        """
        labels = defaultdict(list)
        for entity in dict.fromkeys(entity for one in self._annotated() for entity in one.entities):
            labels[entity.entity].append(entity.label)
        listed = [(one.name, one) for one in self.lookups] + self._synonyms()
        found = (
            checked_value(Value(slot, one.text, one.text), one.where)
            for entity, one in listed
            for slot in dict.fromkeys([entity, *labels[entity]])
        )
        meanings = self.meanings()
        roles: dict[str, dict[str, None]] = defaultdict(dict)
        for example, stretches in self.examples:
            for one in (one for one in stretches if one.entities):
                meant = str(meanings.get((one.entities[0].entity, one.wording.casefold()), one.wording)).casefold()
                roles[meant][f"{INTENT[1:]}{escaped(example.name or NO_INTENT)}.{SLOT[1:]}{one.label}"] = None
        again = (Value(role, one.text, one.text) for one in self.synonyms for role in roles[one.name.casefold()])
        has_intents = len({example.name for example, _ in self.examples}) > 1
        return Guide(values=tuple(dict.fromkeys([*found, *(again if has_intents else ())])))

    def marker(self) -> Callable[[Stretch], str]:
        """Returns a function that marks an entity as the examples do: `[NYC](city)` or `[NYC]{"entity": "city"}`."""
        meanings = self.meanings()
        seen = [found for example, _ in self.examples for found in ANNOTATED.finditer(example.text)]
        style = Style.of("\n".join(found["json"] or "" for found in seen))
        # By whether it has a value, and whether it is JSON. A role or a group leaves no choice.
        habits = Counter(
            (bool(found["value"]) or '"value"' in (found["json"] or ""), bool(found["json"]))
            for found in seen
            if not re.search('"role"|"group"', found["json"] or "")
        )

        def marked(stretch: Stretch) -> str:
            wording = stretch.wording.casefold()
            entities = [one._replace(value=meanings.get((one.entity, wording))) for one in stretch.entities]
            fields = [{key: value for key, value in one._asdict().items() if value is not None} for one in entities]
            name, role, group, value = entities[0]
            has_value = value is not None
            is_short = habits[has_value, False] >= habits[has_value, True] + has_value and type(value or "") is str
            if is_short and not (role or group or entities[1:] or re.search("[:()]", f"{name}{value}")):
                return f"[{stretch.text}]({name}:{value})" if has_value else f"[{stretch.text}]({name})"
            return f"[{stretch.text}]{style.write(fields if fields[1:] else fields[0])}"

        return marked

    def _annotated(self) -> Iterator[Stretch]:
        return (one for _, stretches in self.examples for one in stretches if one.entities)

    def _synonyms(self) -> list[tuple[str, Example]]:
        """Pairs each synonym with the entities that have its value or one of its wordings. The file does not say."""
        having: dict[str, dict[str, None]] = defaultdict(dict)
        for one in self._annotated():
            for entity in one.entities:
                having[str(entity.value or one.wording).casefold()][entity.entity] = None
        for example in self.lookups:
            having[example.text.casefold()][example.name] = None
        owners: dict[str, dict[str, None]] = defaultdict(dict)
        for synonym in self.synonyms:
            owners[synonym.name] |= having[synonym.name.casefold()] | having[synonym.text.casefold()]
        return [(entity, synonym) for synonym in self.synonyms for entity in owners[synonym.name]]
