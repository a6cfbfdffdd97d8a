"""Reads chat rows. A row gives one pair: the user's first message, and the assistant's answer to it."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterable, Sequence
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.calls import as_target, calls_in_json, tagged_frames, unfenced
from fairseq_compgen.formats.chat_writer import ChatWriter
from fairseq_compgen.formats.columns import CALL_NAMES, CHAT_NAMES, plain
from fairseq_compgen.formats.corpus import Corpus, Record, Records
from fairseq_compgen.formats.json_text import one_line, parsed
from fairseq_compgen.formats.messages import Exchange, Message, is_message, is_messages, is_result, message_of, turns_in
from fairseq_compgen.formats.prompts import offered_tools
from fairseq_compgen.formats.tools import name_of, offered_schemas, tools_in, tools_in_prompt
from fairseq_compgen.notations.guide import Guide

logger = logging.getLogger(__name__)

Keys = tuple[str, ...]
"""The keys that hold a row's conversation: one such as `messages`, or two such as `prompt` and `completion`."""


def read_chat(records: Records) -> Corpus | None:
    """Reads rows that have their whole conversation under one key."""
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
    # An answer may depend on what the assistant said first (`Which city?`), unless that is the same in every row.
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
        return Guide(offered_schemas((where, offered_tools(row, messages)) for where, row, messages in rows))

    return records.corpus((one.texts for one in kept), lambda: ChatWriter(kept, keys), guide)


def _last_request(messages: Sequence[Message]) -> str:
    """Returns what `predict` answers. Some providers give a tool's result the user's role, and that is no request."""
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
