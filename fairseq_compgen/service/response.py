"""Writes a reply in OpenAI's chat-completions protocol, whole or as a stream of events."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Iterator
from typing import Any

from fairseq_compgen.service.reply import Reply
from fairseq_compgen.service.request import Chat


def completion(chat: Chat, reply: Reply, model: str, no_action: str) -> dict[str, Any]:
    """A withheld answer says `no_action`, as a refusal if content must be JSON. The usage counts words."""
    message: dict[str, Any] = {"role": "assistant", "content": reply.content, "refusal": None}
    if reply.withheld:
        message["content" if chat.json_schema is None else "refusal"] = no_action
    functions = [
        {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)} for name, arguments in reply.calls
    ]
    if functions:
        message["tool_calls"] = [{"id": _id("call_"), "type": "function", "function": one} for one in functions]
    texts = [message["content"] or "", *(text for one in functions for text in one.values())]
    read, written = len(chat.sentence.split()), len(" ".join(texts).split())
    reason = "tool_calls" if functions else "stop"
    return {
        "id": _id("chatcmpl-"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def events(whole: dict[str, Any], include_usage: bool) -> Iterator[str]:
    """A completion as server-sent events: the role, the text or each call, and the reason for the end."""
    (choice,) = whole["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant"}]
    deltas += [{key: message[key]} for key in ("content", "refusal") if message[key] is not None]
    deltas += [{"tool_calls": [{"index": at, **call}]} for at, call in enumerate(message.get("tool_calls", ()))]  # type: ignore[dict-item]
    head = whole | {"object": "chat.completion.chunk", "usage": None}
    for delta, reason in [*((delta, None) for delta in deltas), ({}, choice["finish_reason"])]:
        yield _event(head | {"choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}]})
    if include_usage:
        yield _event(head | {"choices": [], "usage": whole["usage"]})
    yield "data: [DONE]\n\n"


def _event(chunk: dict[str, Any]) -> str:
    return f"data: {json.dumps(chunk)}\n\n"


def _id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)
