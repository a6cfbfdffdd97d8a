"""Writes a new pair as a chat row, with the system prompt, tools and settings of the training row most like it."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fairseq_compgen.formats.calls import Call, CallWriter, calls_in_json, unfenced
from fairseq_compgen.formats.corpus import Record
from fairseq_compgen.formats.extras import Extras, Groups
from fairseq_compgen.formats.json_text import parsed, respelled, structure
from fairseq_compgen.formats.messages import Exchange, Message, is_message, is_messages, with_calls, with_text
from fairseq_compgen.formats.prompts import SYSTEM_KEYS, Supplied, mentions, offered_tools, prompt_of
from fairseq_compgen.formats.tools import (
    LIST_KEYS,
    accepts,
    name_of,
    prompt_with_tools,
    tools_in,
    tools_in_prompt,
    with_tools,
)

CHOICE_KEYS = ("tool_choice", "toolChoice", "function_call", "functionCallingConfig", "function_calling_config")
SETTINGS = (*LIST_KEYS, *SYSTEM_KEYS, *CHOICE_KEYS, "tool_config", "parallel_tool_calls", "response_format")
"""The keys that a new row takes from the training row that is most like it."""

_CALLED = re.compile(r"\b[\w.]+(?=\()")


class ChatWriter:
    """A pair's `model` is the first training row that shares a trait with it, and whose prompt and tools allow it."""

    def __init__(self, known: Sequence[Exchange], keys: tuple[str, ...]) -> None:
        self._keys, self._supplied = keys, Supplied(known)
        self._models: dict[object, Exchange] = {}
        self._listed: dict[str | None, Any] = {}
        self._prompted: dict[str | None, Any] = {}
        self._named: dict[str, bool] = {}
        """Whether the system message names a function in every row that calls it."""
        self._versions: dict[str | None, dict[str, Exchange]] = defaultdict(dict)
        """For each function, a row for each description of it. Data sets often give one name to unlike tools."""
        replies = []
        for one in known:
            prompt = prompt_of(one.row, one.opening)
            setup = repr((prompt, unfenced(one.answer.text).opening, [one.row.get(key) for key in SETTINGS]))
            replies += [] if one.calls else [(one.texts[2], setup)]
            names = _called(one.calls, one.texts[2])
            for trait in _traits(one.calls, setup, names, self._supplied.values(*one.texts[1:])):
                self._models.setdefault(trait, one)
            for tools, offered in ((self._listed, tools_in(one.row)), (self._prompted, tools_in_prompt(prompt))):
                for tool in offered:
                    tools.setdefault(name := name_of(tool), tool)
                    if name in names:
                        self._versions[name].setdefault(repr(tool), one)
            for name in names:
                self._named[name] = self._named.get(name, True) and mentions(prompt, name)
        self._setups = Groups(replies)
        self._calls = CallWriter(call for one in known for call in one.calls)
        self._extras = Extras([one.row for one in known], [one.texts for one in known], (*keys, *SETTINGS))

    def __call__(self, source: str, target: str) -> Record | None:
        calls = calls_in_json(target, "a new pair")
        listed, supplied = calls if "calls" in self._models else [], self._supplied.values(source, target)
        setup = None if listed else self._setups.guess(target, lead=0)
        traits = _traits(listed, setup, _called(calls, target), supplied)
        alike = (self._models[trait] for trait in traits if trait in self._models)
        models = itertools.chain(alike, *(self._versions[call.name].values() for call in calls))
        fitting = (one for one in models if self._supplied.are_in(prompt_of(one.row, one.opening), supplied))
        row = next(filter(None, (self._row(model, source, target, calls) for model in fitting)), None)
        return row and self._extras.filled(row, source, target)

    def _row(self, model: Exchange, source: str, target: str, calls: list[Call]) -> Record | None:
        names = _called(calls, target)
        row, opening = self._offering(model, names)
        prompt = prompt_of(row, opening)
        is_only_offer = tools_in_prompt(prompt) or not tools_in(row)
        if is_only_offer and any(self._named.get(name) and not mentions(prompt, name) for name in names):
            return None
        if model.calls:
            varied = (call for call in calls if len(self._versions[call.name]) > 1)
            both = itertools.product(varied, offered_tools(row, opening))
            if not all(accepts(tool, call.arguments) for call, tool in both if name_of(tool) == call.name):
                return None
            row, answers = _agreeing(row, model, calls), with_calls(model.answer, calls, self._calls)
        else:
            frame = unfenced(model.answer.text)
            answers = [with_text(model.answer, frame.opening + target + frame.closing)]
        if answers is None:
            return None
        asked = [*(message.form for message in opening), with_text(model.request, source)]
        held = [asked, answers] if self._keys[1:] else [asked + answers]
        if not self._keys[1:] and isinstance(old := parsed(model.row[self._keys[0]]), str):
            gap = re.findall(r"\s+(?=ASSISTANT: )", old)[0]
            return row | {self._keys[0]: gap.join(f"{form['role']}: {form['content']}" for form in held[0])}
        return row | {key: _holding(model.row[key], forms) for key, forms in zip(self._keys, held, strict=True)}

    def _offering(self, model: Exchange, names: list[str]) -> tuple[Record, list[Message]]:
        """Returns the model's row and opening, with the called tools added wherever it lists any."""

        def lacking(offered: list[Any], tools: dict[str | None, Any]) -> list[Any]:
            has = set(map(name_of, offered))
            return [tools[name] for name in names if offered and name not in has and name in tools]

        def longer(prompt: str) -> str:
            more = lacking(tools_in_prompt(prompt), self._prompted)
            return prompt_with_tools(prompt, more) if more else prompt

        more = lacking(tools_in(model.row), self._listed)
        row = with_tools(model.row, more) if more else model.row
        row = row | {key: longer(row[key]) for key in SYSTEM_KEYS if isinstance(row.get(key), str)}
        texts = ((message, longer(message.text)) for message in model.opening)
        return row, [
            one if text == one.text else one._replace(text=text, form=with_text(one, text)) for one, text in texts
        ]


def _called(calls: list[Call], target: str) -> list[str]:
    """Returns the functions of these calls, or else those that a reply such as `[pay(to="Bo")]` calls."""
    return list(dict.fromkeys([call.name for call in calls] or _CALLED.findall(target)))


def _traits(calls: list[Call], setup: str | None, names: list[str], supplied: frozenset[str]) -> list[object]:
    """Lists what a row shares with rows like it, the most telling first. `setup` is a reply's prompt and settings."""
    traits: list[object] = [setup, frozenset(names), "reply"]
    if calls:
        are_several = len(calls) > 1
        keys = frozenset((call.name, frozenset(structure(call.arguments) or ())) for call in calls)
        traits = [(keys, are_several), (frozenset(names), are_several), *((name, are_several) for name in names)]
        traits += [*((name,) for name in names), are_several, "calls"]
    return [(traits[0], supplied), *traits, *((bool(calls), one) for one in sorted(supplied))] if supplied else traits


def _agreeing(settings: Record, model: Exchange, calls: list[Call]) -> Record:
    """Returns the settings without what forbids these calls: a choice of another function, or a ban on several."""
    agreed = dict(settings)
    for key, value in settings.items():
        if key in CHOICE_KEYS and _forbids(repr(value), model, calls):
            del agreed[key]
        elif key in (*CHOICE_KEYS, "toolConfig", "tool_config") and isinstance(value, dict):
            agreed[key] = _agreeing(value, model, calls)
        elif key in ("parallel_tool_calls", "disable_parallel_tool_use") and calls[1:] and isinstance(value, bool):
            agreed[key] = key == "parallel_tool_calls"
    return agreed


def _forbids(choice: str, model: Exchange, calls: list[Call]) -> bool:
    """Whether the model's `tool_choice` forces its function, and so rules out another function or a second call."""
    is_forced = mentions(choice, model.calls[0].name)
    return is_forced and (bool(calls[1:] and not model.calls[1:]) or not all(mentions(choice, c.name) for c in calls))


def _holding(old: Any, forms: list[Record]) -> Any:
    """Returns the messages in the form of `old`, the value that their key has in a training row."""
    value = parsed(old)
    if is_messages(value) or is_message(value):
        return respelled(forms if isinstance(value, list) else forms[-1], old)
    text = forms[-1]["content"]
    return text if isinstance(old, str) else parsed(text)
