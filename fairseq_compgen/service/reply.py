"""Decides what the assistant says: the parser's calls, its text, or that it does nothing."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from jsonschema import ValidationError

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.tool_calls import ToolCall, tool_calls
from fairseq_compgen.notations.validator import validator_of
from fairseq_compgen.service.request import Chat, RequestError, field, text_of

_NO_PARAMETERS = {"type": "object", "additionalProperties": False}
_MORE_PROPERTIES = {"patternProperties", "unevaluatedProperties", "$ref", "allOf", "anyOf", "oneOf", "if"}


class Reply(NamedTuple):
    content: str | None = None
    calls: Sequence[ToolCall] = ()
    withheld: str | None = None
    """Why there is neither: `unsure`, `not_offered`, `schema` or `answered`."""


def reply_to(chat: Chat, form: Form, target: str | None) -> Reply:
    """`target` is the parser's answer to the last user message, or None if it is unsure."""
    if target is None:
        return _after_calls(chat) if chat.later else Reply(withheld="unsure")
    calls = [] if chat.tools is None else tool_calls(form, Pair.as_written(chat.sentence, target))
    reply = _calling(calls, chat.tools or {}) if calls else _saying(target, chat.json_schema)
    if reply.calls and not chat.parallel and (call := _next_call(reply.calls, chat.later)):
        return Reply(calls=[call])
    return _after_calls(chat) if chat.later else reply


def _calling(calls: list[ToolCall], tools: dict[str, dict[str, Any]]) -> Reply:
    """Makes all of the calls or none, since half of a request is a wrong action too."""
    if any(call.name not in tools for call in calls):
        return Reply(withheld="not_offered")
    fit = all(_fits(call.arguments, tools[call.name]) for call in calls)
    return Reply(calls=calls) if fit else Reply(withheld="schema")


def _fits(arguments: dict[str, Any], function: dict[str, Any]) -> bool:
    """Checks the arguments against a function's schema, and adds the nulls that a strict one needs.

    A function that lists its parameters takes no others unless it says so: it would drop the `time` of an unlocking.
    """
    schema = _NO_PARAMETERS if function.get("parameters") is None else function["parameters"]
    if schema.get("properties") and _MORE_PROPERTIES.isdisjoint(schema):
        schema = {"additionalProperties": False} | schema
    errors = _errors(arguments, schema, "tools")
    if function.get("strict") and (lacking := [error for error in errors if error.validator == "required"]):
        for error in lacking:  # a strict schema requires every argument, and lets the optional ones be null
            holder: Any = error.instance
            holder.update({key: None for key in error.validator_value if key not in holder})  # type: ignore[union-attr]
        errors = _errors(arguments, schema, "tools")
    return not errors


def _saying(text: str, schema: dict[str, Any] | None) -> Reply:
    try:
        fits = schema is None or not _errors(json.loads(text), schema, "response_format")
    except (ValueError, RecursionError):
        fits = False
    return Reply(text) if fits else Reply(withheld="schema")


def _errors(data: Any, schema: dict[str, Any], param: str) -> list[ValidationError]:
    try:
        return list(validator_of(schema).iter_errors(data))
    except Exception:  # a validator raises many kinds for a faulty schema
        raise RequestError(f"a schema in {param} is not valid, or has a $ref to outside itself", param) from None


def _next_call(calls: Sequence[ToolCall], later: list[dict[str, Any]]) -> ToolCall | None:
    """Without parallel calls, each comes once the earlier ones have their results. None is made twice."""
    if [message["role"] for message in later] != ["assistant", "tool"] * (len(later) // 2):
        return None
    made = [call for message in later[::2] for call in field(message, "tool_calls", list, [], "messages")]
    functions = [field(call, "function", dict, {}, "tool_calls") for call in made]
    try:
        done = [ToolCall(function["name"], json.loads(function["arguments"])) for function in functions]
    except (LookupError, TypeError, ValueError, RecursionError):
        return None
    is_under_way = len(done) == len(later) // 2 < len(calls) and done == list(calls[: len(done)])
    return calls[len(done)] if is_under_way else None


def _after_calls(chat: Chat) -> Reply:
    """A parser cannot judge or sum up the tools' results, so it passes them on as they are."""
    results = [
        text_of(one, "a tool's message") for one in chat.later if one["role"] != "assistant" and one.get("content")
    ]
    if chat.later[-1]["role"] == "assistant":
        return Reply(withheld="answered")
    return _saying("\n".join(results), chat.json_schema)
