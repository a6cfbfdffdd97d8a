"""Finds a chat row's system prompt, and the values of its target that come from there."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from fairseq_compgen.formats.corpus import Record
from fairseq_compgen.formats.json_text import one_line
from fairseq_compgen.formats.messages import Exchange, Message
from fairseq_compgen.formats.tools import tools_in, tools_in_prompt, without_tools

SYSTEM_KEYS = ("system", "system_prompt", "systemInstruction", "system_instruction")

_VALUE = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|\b(\d+(?:\.\d+)?)\b)(\s*:)?""")
_DATE_OR_TIME = re.compile(r"\d[-:/]\d|\b20\d\d\b")


def prompt_of(row: Record, messages: Iterable[Message]) -> str:
    """Returns the text of a row's system messages, and of its system keys."""
    keyed = (row[key] if isinstance(row[key], str) else one_line(row[key], "") for key in SYSTEM_KEYS if row.get(key))
    return "\n".join([*keyed, *(message.text for message in messages if message.role == "system")])


def offered_tools(row: Record, messages: Iterable[Message]) -> list[Any]:
    return tools_in(row) + tools_in_prompt(prompt_of(row, messages))


def mentions(text: str, words: str) -> bool:
    return words in text and bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text))


class Supplied:
    """The values that no sentence says, but that a system prompt supplies. A new row needs such a prompt.

    Either the prompt has the value itself, as a user's id, or it is a date or time, which may be counted from the
    prompt's `Today is 2024-03-01`. Where all rows have the same prompt, there are none.
    """

    def __init__(self, known: Sequence[Exchange]) -> None:
        prompts = [without_tools(prompt_of(one.row, one.opening)).casefold() for one in known]
        seen: dict[str, set[str]] = defaultdict(set)
        for one, prompt in zip(known, prompts, strict=True):
            for value in _unsaid(*one.texts[1:]) - {call.name.casefold() for call in one.calls}:
                seen[value].add(prompt)
        distinct = set(prompts)
        quoted = (value for value, own in seen.items() if all(mentions(prompt, value) for prompt in own))
        self._quoted = {value for value in quoted if not all(mentions(prompt, value) for prompt in distinct)}
        dates = filter(_DATE_OR_TIME.search, seen) if len(set(map(_numbers, distinct))) > 1 else ()
        self._counted = {value: set(map(_numbers, seen[value])) for value in dates}
        """For each date or time, the numbers of each prompt that it came with."""

    def values(self, source: str, target: str) -> frozenset[str]:
        return frozenset(one for one in _unsaid(source, target) if one in self._quoted or one in self._counted)

    def are_in(self, prompt: str, values: Iterable[str]) -> bool:
        text = without_tools(prompt).casefold()
        return all(_numbers(text) in self._counted[v] if v in self._counted else mentions(text, v) for v in values)


def _unsaid(source: str, target: str) -> set[str]:
    """The strings and numbers of a target that its sentence lacks, in lower case. A key is none."""
    found = ("".join(kinds) for *kinds, colon in _VALUE.findall(target.casefold()) if not colon)
    return {value for value in found if value and not mentions(source.casefold(), value)}


def _numbers(prompt: str) -> tuple[str, ...]:
    """The numbers of a prompt that has a date or time, however that is written."""
    return tuple(re.findall(r"\d+", prompt)) if _DATE_OR_TIME.search(prompt) else ()
