"""Reads a request of OpenAI's chat-completions protocol."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

_KINDS = {str: "a string", bool: "true or false", int: "a whole number", list: "a list", dict: "an object"}
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


class RequestError(Exception):
    """A request that gets an error and no answer. `param` names the field that is at fault."""

    def __init__(self, message: str, param: str | None = None, status: int = 400, code: str | None = None) -> None:
        super().__init__(message)
        self.param, self.status, self.code = param, status, code


@dataclass(frozen=True)
class Chat:
    sentence: str
    """The last user message."""
    later: list[dict[str, Any]]
    """The assistant's and the tools' messages after it."""
    tools: dict[str, dict[str, Any]] | None
    """The functions that may be called, by name. None if the request does not speak of tools."""
    parallel: bool
    json_schema: dict[str, Any] | None
    """The schema that `response_format` gives the content, if that must be JSON."""
    stream: bool
    include_usage: bool


def json_object(body: bytes) -> dict[str, Any]:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        raise RequestError("the body is not valid JSON") from None
    if not isinstance(found, dict):
        raise RequestError("the body must be a JSON object")
    return found


def field(holder: Any, key: str, kind: type, default: Any = ..., inside: str = "") -> Any:
    """The value of a key, which is required unless it has a default. `inside` is the holder's name, for errors."""
    if not isinstance(holder, dict):
        raise RequestError(f"{inside} must be an object", inside)
    value, name = holder.get(key), f"{inside}.{key}".lstrip(".")
    if value is None and default is not ...:
        return default
    if type(value) is not kind:
        raise RequestError(f"{name} must be {_KINDS[kind]}", name)
    return value


def read_chat(body: dict[str, Any]) -> Chat:
    """Settings for sampling, such as `temperature`, mean nothing to a parser and are ignored."""
    for old, new in (("functions", "tools"), ("function_call", "tool_choice")):
        if body.get(old):
            raise RequestError(f"{old} is deprecated and not supported; use {new}", old)
    if field(body, "n", int, 1) != 1:
        raise RequestError("n must be 1", "n")
    messages = field(body, "messages", list)
    roles = [field(message, "role", str, inside=f"messages[{at}]") for at, message in enumerate(messages)]
    if not set(roles) <= set(_ROLES):
        raise RequestError(f"a message's role must be one of {', '.join(_ROLES)}", "messages")
    if "user" not in roles:
        raise RequestError("messages must hold a user message", "messages")
    last = max(at for at, role in enumerate(roles) if role == "user")
    return Chat(
        sentence=text_of(messages[last], f"messages[{last}]"),
        later=[message for message in messages[last + 1 :] if message["role"] not in ("system", "developer")],
        tools=_allowed_tools(body),
        parallel=field(body, "parallel_tool_calls", bool, True),
        json_schema=_json_schema(field(body, "response_format", dict, {"type": "text"})),
        stream=field(body, "stream", bool, False),
        include_usage=field(field(body, "stream_options", dict, {}), "include_usage", bool, False, "stream_options"),
    )


def text_of(message: dict[str, Any], name: str) -> str:
    """An image or a sound may change what the words mean, so it is refused and not skipped."""
    content = message.get("content")
    if isinstance(content, str):
        return content
    if isinstance(content, list) and all(isinstance(part, dict) and part.get("type") == "text" for part in content):
        return " ".join(field(part, "text", str, inside=f"{name}.content") for part in content)
    raise RequestError(f"{name}.content must be a string or a list of text parts", f"{name}.content")


def _allowed_tools(body: dict[str, Any]) -> dict[str, dict[str, Any]] | None:
    """`required` allows what `auto` does. It cannot make a call right."""
    listed, choice = field(body, "tools", list, None), body.get("tool_choice")
    offered = _functions(listed or [], "tools")
    if choice == "none":
        return {}
    if choice == "required" and not listed:
        raise RequestError("tool_choice is required, and there are no tools", "tool_choice")
    if choice in (None, "auto", "required"):
        return None if listed is None else offered
    if not isinstance(choice, dict):
        raise RequestError("tool_choice must be none, auto, required or an object", "tool_choice")
    chosen = [choice]
    if choice.get("type") == "allowed_tools":
        allowed = field(choice, "allowed_tools", dict, inside="tool_choice")
        chosen = field(allowed, "tools", list, inside="tool_choice.allowed_tools")
    names = _functions(chosen, "tool_choice")
    if unknown := names.keys() - offered.keys():
        raise RequestError(f"tool_choice names {min(unknown)!r:.80}, which is not among the tools", "tool_choice")
    return {name: offered[name] for name in names}


def _functions(tools: list[Any], param: str) -> dict[str, dict[str, Any]]:
    """Tools of other types, such as `custom`, are never called."""
    functions = {}
    for at, tool in enumerate(tools):
        place = f"{param}[{at}]" if param == "tools" else param
        if field(tool, "type", str, inside=place) == "function":
            function = field(tool, "function", dict, inside=place)
            field(function, "parameters", dict, None, f"{place}.function")
            functions[field(function, "name", str, inside=f"{place}.function")] = function
    return functions


def _json_schema(response_format: dict[str, Any]) -> dict[str, Any] | None:
    if field(response_format, "type", str, inside="response_format") == "text":
        return None
    given = field(response_format, "json_schema", dict, {}, "response_format")
    return dict(field(given, "schema", dict, {"type": "object"}, "response_format.json_schema"))
