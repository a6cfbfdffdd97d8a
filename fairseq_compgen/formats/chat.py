"""Reads and writes chat rows. A row gives one pair: the user's first message, and the assistant's answer to it."""

from __future__ import annotations

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.calls import Call, CallWriter, as_target, calls_in_json, tagged_frames, unfenced
from fairseq_compgen.formats.columns import CALL_NAMES, CHAT_NAMES, plain
from fairseq_compgen.formats.corpus import Corpus, Record, Records, Texts
from fairseq_compgen.formats.extras import Extras, Groups
from fairseq_compgen.formats.json_text import one_line, parsed, respelled, structure
from fairseq_compgen.formats.messages import (
    Message,
    is_message,
    is_messages,
    is_result,
    message_of,
    turns_in,
    with_calls,
    with_text,
)
from fairseq_compgen.formats.tools import (
    LIST_KEYS,
    accepts,
    name_of,
    offered_schemas,
    prompt_with_tools,
    tools_in,
    tools_in_prompt,
    with_tools,
)
from fairseq_compgen.notations.guide import Guide

logger = logging.getLogger(__name__)

SYSTEM_KEYS = ("system", "system_prompt", "systemInstruction", "system_instruction")
CHOICE_KEYS = ("tool_choice", "toolChoice", "function_call", "functionCallingConfig", "function_calling_config")
SETTINGS = (*LIST_KEYS, *SYSTEM_KEYS, *CHOICE_KEYS, "tool_config", "parallel_tool_calls", "response_format")
"""The keys that a new row takes from the training row that is most like it."""

_CALLED = re.compile(r"\b[\w.]+(?=\()")

Keys = tuple[str, ...]
"""The keys that hold a row's conversation: one such as `messages`, or two such as `prompt` and `completion`."""


class Exchange(NamedTuple):
    texts: Texts
    row: Record
    opening: list[Message]
    """The messages before the user's first."""
    request: Message
    answer: Message
    calls: list[Call]
    has_later_turns: bool


def read_chat(records: Records) -> Corpus | None:
    """For rows that have their whole conversation under one key."""
    for key, cells in records.columns.items():
        is_chat = plain(key) in CHAT_NAMES and any(map(is_messages, map(turns_in, cells)))
        if is_chat and not records.file.layout.chooses_among(records.columns.keys() - {key}):
            return chat_corpus(records, (key,))
    return None


def is_exchange(records: Records, source: str, target: str) -> bool:
    """Whether rows with these two keys are chat too: they hold messages, offer tools, or answer with calls."""
    where, first = records.rows[0][0], records.fullest
    if any(is_messages(value) or is_message(value) for value in map(parsed, (first[source], first.get(target)))):
        return True
    texts = [cell if isinstance(cell, str) else one_line(cell, where) for cell in records.columns.get(target, ())]
    has_calls = plain(target) in CALL_NAMES and any(calls_in_json(text, where) for text in texts)
    return bool(target) and (has_calls or any(map(tagged_frames, texts)) or any(map(name_of, tools_in(first))))


def chat_corpus(records: Records, keys: Keys) -> Corpus:
    """Takes each row whose first answer depends on nothing but the user's words, and warns of the others."""
    rows = [(where, row, _messages(row, keys, where)) for where, row in records.rows]
    if not records.file.needs_targets:
        requests = ((where, _last_request(messages), "") for where, _, messages in rows)
        return records.corpus(requests, lambda: ChatWriter([], keys))
    found = [_exchange(*row) for row in rows]
    # A greeting that opens every row tells nothing of any one of them. A question (`Which city?`) does.
    greetings = {_greeting(one) for one in found if one}
    found = [one if one and (len(greetings) == 1 or not _greeting(one)) else None for one in found]
    kept = list(filter(None, found))
    _warn(
        (where for (where, _), one in zip(records.rows, found, strict=True) if not one),
        "left out, because it does not start with a user's text and an answer to train on",
    )
    _warn(
        (one.texts[0] for one in kept if one.has_later_turns),
        "only the first request and its answer are read, because later turns depend on earlier ones",
    )

    def guide() -> Guide:
        return Guide(offered_schemas((where, _offered(row, messages)) for where, row, messages in rows))

    return records.corpus((one.texts for one in kept), lambda: ChatWriter(kept, keys), guide)


def _last_request(messages: Sequence[Message]) -> str:
    """What `predict` answers. Some providers give a tool's result the user's role, and that is no request."""
    texts = (one.text for one in reversed(messages) if one.role == "user" and not is_result(one))
    return next(texts, "")


def _messages(row: Record, keys: Keys, where: str) -> list[Message]:
    """A key holds a list of messages, one message, or either as JSON text. Each of two keys may hold bare content."""
    forms: list[Any] = []
    for key, role in zip(keys, ("user", "assistant"), strict=False):
        value = parsed(row.get(key)) if keys[1:] else turns_in(row.get(key))
        if is_messages(value) or is_message(value) or len(keys) == 1:
            forms += value if isinstance(value, list) else [value]
        elif value is not None:
            forms.append({"role": role, "content": row[key] if isinstance(row[key], str) else one_line(value, where)})
    if not all(isinstance(form, dict) for form in forms):
        raise CompgenError(f"{where}: expected {keys[0]!r}, a list of objects with a role and a content")
    has_tools = bool(tools_in(row)) or plain(keys[-1]) in CALL_NAMES
    messages: list[Message] = []
    for form in forms:
        messages.append(message_of(form, where, has_tools))
        has_tools = has_tools or (messages[-1].role == "system" and bool(tools_in_prompt(messages[-1].text)))
    return messages


def _holding(old: Any, forms: list[Record]) -> Any:
    """The inverse of `_messages` for one key, whose value was `old`."""
    value = parsed(old)
    if is_messages(value) or is_message(value):
        return respelled(forms if isinstance(value, list) else forms[-1], old)
    text = forms[-1]["content"]
    return text if isinstance(old, str) else parsed(text)


def _exchange(where: str, row: Record, messages: list[Message]) -> Exchange | None:
    roles = [message.role for message in messages]
    start = roles.index("user") if "user" in roles else len(roles)
    stop = next((at for at in range(start, len(roles)) if roles[at] not in ("user", "system")), None)
    if stop is None or roles[stop] != "assistant":
        return None
    if not messages[stop].calls and any(one.calls for one in messages[stop + 1 : stop + 2]):
        stop += 1  # `One moment.`, and then the call
    asked = [message for message in messages[start:stop] if message.role == "user"]
    answers = list(itertools.takewhile(lambda message: message.is_call_alone, messages[stop:])) or [messages[stop]]
    calls, later = [call for answer in answers for call in answer.calls], messages[stop + len(answers) :]
    if not all(message.is_all_text for message in asked) or answers[0].form.get("weight") in ("0", "0.0"):
        return None
    if not calls and later and later[0].role == "assistant":  # `One moment.`, and then the answer
        return None
    source = " ".join(message.text for message in asked)
    target = as_target(calls) if calls else unfenced(answers[0].text).body
    has_more = any(
        one.calls or (one.role == "user" and one.text and "<tool_response>" not in one.text) for one in later
    )
    return Exchange((where, source, target), row, messages[:start], asked[-1], answers[0], calls, has_more)


def _greeting(exchange: Exchange) -> str:
    return "".join(repr(message.form) for message in exchange.opening if message.role != "system")


def _warn(places: Iterable[str], message: str) -> None:
    if listed := list(places):
        more = f" (and {len(listed) - 1} more)" if listed[1:] else ""
        logger.warning("warning: %s%s: %s", listed[0], more, message)


def _prompt(row: Record, messages: Iterable[Message]) -> str:
    """Returns the text of a row's system messages, and of its system keys."""
    keyed = (row[key] if isinstance(row[key], str) else one_line(row[key], "") for key in SYSTEM_KEYS if row.get(key))
    return "\n".join([*keyed, *(message.text for message in messages if message.role == "system")])


def _offered(row: Record, messages: Iterable[Message]) -> list[Any]:
    return tools_in(row) + tools_in_prompt(_prompt(row, messages))


class ChatWriter:
    """Writes a pair after its model: the training row that is most like it, whose system message and tools it takes."""

    def __init__(self, known: Sequence[Exchange], keys: Keys) -> None:
        self._keys = keys
        self._models: dict[object, Exchange] = {}
        self._listed: dict[str | None, Any] = {}
        self._prompted: dict[str | None, Any] = {}
        self._named: dict[str, bool] = {}
        """Whether the system message names a function in every row that calls it."""
        self._versions: dict[str | None, dict[str, Exchange]] = defaultdict(dict)
        """For each function, a row for each description of it. Data sets often give one name to unlike tools."""
        replies = []
        for one in known:
            prompt = _prompt(one.row, one.opening)
            setup = repr((prompt, unfenced(one.answer.text).opening, [one.row.get(key) for key in SETTINGS]))
            replies += [] if one.calls else [(one.texts[2], setup)]
            names = _called(one.calls, one.texts[2])
            for trait in _traits(one.calls) if one.calls else (setup, frozenset(names), "reply"):
                self._models.setdefault(trait, one)
            for tools, offered in ((self._listed, tools_in(one.row)), (self._prompted, tools_in_prompt(prompt))):
                for tool in offered:
                    tools.setdefault(name := name_of(tool), tool)
                    if name in names:
                        self._versions[name].setdefault(repr(tool), one)
            for name in names:
                self._named[name] = self._named.get(name, True) and _names(prompt, name)
        self._setups = Groups(replies)
        self._calls = CallWriter(call for one in known for call in one.calls)
        self._extras = Extras([one.row for one in known], [one.texts for one in known], (*keys, *SETTINGS))

    def __call__(self, source: str, target: str) -> Record | None:
        calls = calls_in_json(target, "a new pair")
        makes_calls = bool(calls) and "calls" in self._models
        names = frozenset(_called(calls, target))
        traits = _traits(calls) if makes_calls else (self._setups.guess(target, lead=0), names, "reply")
        alike = (self._models[trait] for trait in traits if trait in self._models)
        models = itertools.chain(alike, *(self._versions[call.name].values() for call in calls))
        row = next(filter(None, (self._row(model, source, target, calls) for model in models)), None)
        return row and self._extras.filled(row, source, target)

    def _row(self, model: Exchange, source: str, target: str, calls: list[Call]) -> Record | None:
        names = _called(calls, target)
        row, opening = self._offering(model, names)
        prompt = _prompt(row, opening)
        is_only_offer = tools_in_prompt(prompt) or not tools_in(row)
        if is_only_offer and any(self._named.get(name) and not _names(prompt, name) for name in names):
            return None
        if model.calls:
            for call in (call for call in calls if len(self._versions[call.name]) > 1):
                if not all(
                    accepts(tool, call.arguments) for tool in _offered(row, opening) if name_of(tool) == call.name
                ):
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


def _names(prompt: str, name: str) -> bool:
    return name in prompt and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", prompt))


def _traits(calls: list[Call]) -> Iterator[object]:
    """Yields what a row shares with rows like it, the most telling first."""
    names, are_several = [call.name for call in calls], len(calls) > 1
    yield frozenset((call.name, frozenset(structure(call.arguments) or ())) for call in calls), are_several
    yield frozenset(names), are_several
    yield from ((name, are_several) for name in names)
    yield from ((name,) for name in names)
    yield from (are_several, "calls")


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
    """A choice that names the model's function allows only the functions that it names, and as many calls."""
    is_forced = _names(choice, model.calls[0].name)
    return is_forced and (bool(calls[1:] and not model.calls[1:]) or not all(_names(choice, c.name) for c in calls))
