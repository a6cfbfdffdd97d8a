"""Maps the chat messages of OpenAI, Anthropic, Bedrock, Gemini and ShareGPT to one type, and writes new ones."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.calls import (
    Call,
    CallWriter,
    call_of,
    calls_in_json,
    is_call,
    tagged_frames,
    unfenced,
    without_reasoning,
)
from fairseq_compgen.formats.columns import plain
from fairseq_compgen.formats.corpus import Record, Texts
from fairseq_compgen.formats.json_text import one_line, parsed, respelled, structure

CALLING = ("function_call", "tool_call")
"""The roles of an assistant's message whose text is a call."""

ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "chatbot", *CALLING), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "tool_response", "function_response", "ipython"), "tool"),
}

_RESULTS = frozenset(("toolResult", "functionResponse", "function_response"))
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_SPEAKER = re.compile(r"^(USER|ASSISTANT|FUNCTION RESPONSE): ", re.MULTILINE)


class Message(NamedTuple):
    role: str
    """`system`, `user`, `assistant` or `tool`."""
    text: str
    calls: list[Call]
    is_all_text: bool
    form: Record
    """The message as the file has it."""

    @property
    def is_call_alone(self) -> bool:
        """Whether the file's own role says that it is a call. Several such messages in a row are one answer."""
        return _role(self.form) in CALLING


class Exchange(NamedTuple):
    """A row's first request and the answer to it."""

    texts: Texts
    row: Record
    opening: list[Message]
    """The messages before the user's first."""
    request: Message
    answer: Message
    calls: list[Call]
    has_later_turns: bool


def is_message(value: Any) -> bool:
    """Whether a value is a chat message. A target such as {"role": "admin", "user": "Bo"} is not."""
    return isinstance(value, dict) and _role(value) in ROLES and bool(_content_key(value) in value or _calls_key(value))


def is_messages(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_message, value))


def is_result(message: Message) -> bool:
    """Whether a message holds only what a tool returned, as a user's may for Anthropic, Bedrock, Gemini and Hermes."""
    parts = [part for part in _parts(message.form) if isinstance(part, dict)]
    has_result = any(part.get("type") == "tool_result" or not _RESULTS.isdisjoint(part) for part in parts)
    return message.text.lstrip().startswith("<tool_response>") or (has_result and not message.text)


def turns_in(cell: Any) -> Any:
    """Returns the messages of a transcript such as `USER: …`, `ASSISTANT: …`. Any other cell is `parsed`."""
    before, *parts = _SPEAKER.split(cell.strip()) if isinstance(cell, str) else [cell]
    turns = [{"role": role, "content": text.strip()} for role, text in zip(parts[::2], parts[1::2], strict=True)]
    return turns if turns and not before else parsed(cell)


def message_of(form: Record, where: str, has_tools: bool) -> Message:
    """Reads a message. In a row that offers tools, a reply such as {"name": …, "parameters": …} is a call."""
    role = ROLES.get(_role(form))
    if role is None:
        raise CompgenError(f"{where}: a message's role must be one of {', '.join(ROLES)}, not {_role(form)!r:.50}")
    parts = _parts(form)
    texts = [part if isinstance(part, str) else part["text"] for part in parts if _is_text(part)]
    if role != "assistant":
        return Message(role, " ".join(texts), [], len(texts) == len(parts), form)
    text = one_line(parts[0], where) if _has_object(form) else _THINKING.sub("", " ".join(texts))
    calls = [call_of(call, where) for call in _listed_calls(form, where)]
    if not calls:
        calls = _calls_in_text(text, where, has_tools or _role(form) in CALLING)
    if not calls and _role(form) in CALLING:
        raise CompgenError(f'{where}: expected a call such as {{"name": …, "arguments": {{…}}}}, not {text!r:.80}')
    return Message(role, text, calls, True, form)


def _role(form: Record) -> str:
    """Gemini lets the user's role be left out."""
    role = form.get("role") or form.get("from") or ("user" if list(form) == ["parts"] else None)
    return plain(str(role)).replace(" ", "_")


def _content_key(form: Record) -> str:
    return next((key for key in ("content", "value", "parts", "text") if key in form), "content")


def _calls_key(form: Record) -> str | None:
    return next((key for key in ("tool_calls", "function_call") if parsed(form.get(key))), None)


def _parts(form: Record) -> list[Any]:
    content = form.get(_content_key(form))
    parts = content if isinstance(content, list) else [] if content is None else [content]
    return [part for part in parts if not (isinstance(part, dict) and (part.get("thought") or "cachePoint" in part))]


def _is_text(part: Any) -> bool:
    return isinstance(part, str) or (isinstance(part, dict) and isinstance(part.get("text"), str))


def _has_object(form: Record) -> bool:
    """Whether the content is a JSON object, in place of that object's text."""
    content = form.get(_content_key(form))
    return isinstance(content, dict) and not _is_text(content)


def _listed_calls(form: Record, where: str) -> list[Any]:
    """Returns the calls that stand under a key of their own, or among the parts."""
    key = _calls_key(form)
    calls = parsed(form[key]) if key else [] if _has_object(form) else list(filter(is_call, _parts(form)))
    if not isinstance(calls, dict | list):
        raise CompgenError(f"{where}: a tool call must be an object, not {calls!r:.50}")
    return calls if isinstance(calls, list) else [calls]


def _calls_in_text(text: str, where: str, may_be_bare: bool) -> list[Call]:
    calls = []
    for frame in tagged_frames(text):
        found = calls_in_json(frame.body, where)
        calls += found or ([call_of(value, where)] if isinstance(value := parsed(frame.body), dict) else [])
        if isinstance(parsed(frame.body), str):
            raise CompgenError(f"{where}: the call after {frame.opening.strip()} is not JSON: {frame.body:.80}")
    return calls or (calls_in_json(unfenced(text).body, where) if may_be_bare else [])


def with_text(like: Message, text: str) -> Record:
    form, key = without_reasoning(like.form), _content_key(like.form)
    if _has_object(form):
        return form | {key: structure(text) or text}
    part = next(filter(_is_text, _parts(form)), "")
    written = without_reasoning(part) | {"text": text} if isinstance(part, dict) else text
    return form | {key: [written] if isinstance(form.get(key), list) else written}


def with_calls(like: Message, calls: Sequence[Call], writer: CallWriter) -> list[Record] | None:
    """Returns the messages that make these calls as `like` makes its own, or None if that form holds only one.

    Words beside the old call, such as `Looking for buses to Fresno`, are about the old request, and are dropped.
    """
    form, content, key = without_reasoning(like.form), _content_key(like.form), _calls_key(like.form)
    if key:
        is_list = isinstance(parsed(form[key]), list)
        if calls[1:] and not is_list:
            return None
        forms = writer.forms(calls, like.calls[0])
        blank = {content: None} if form.get(content) else {}
        return [form | blank | {key: respelled(forms if is_list else forms[0], form[key])}]
    if _listed_calls(form, ""):
        return [form | {content: writer.forms(calls, like.calls[0])}]
    tags = tagged_frames(like.text)
    opening, body, closing = tags[0] if tags else unfenced(like.text)
    forms = writer.forms(calls, like.calls[0], in_text=True)
    stand_apart = bool(tags or _role(form) == "tool_call" or not calls[1:]) and isinstance(parsed(body), dict)
    texts = [opening + respelled(value, body) + closing for value in (forms if stand_apart else [forms])]
    return [with_text(like, text) for text in (["\n".join(texts)] if tags else texts)]
