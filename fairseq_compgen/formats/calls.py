"""Reads a tool call in any provider's form, and writes a new call in the form of an old one."""

from __future__ import annotations

import itertools
import random
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.json_text import Spelled, Style, item_texts, one_line, parsed, shallow, structure

WRAPPERS = ("function", "toolUse", "toolSpec", "functionCall", "function_call")
"""The keys under which OpenAI, Bedrock and Gemini put the object that has the function's name."""

ARGUMENT_KEYS = ("arguments", "input", "parameters", "args")
ID_KEYS = ("id", "toolUseId", "call_id")

_CALL_KEYS = {"name", "type", "index", *ARGUMENT_KEYS, *ID_KEYS}
_TAGGED = re.compile(
    r"((?:<(tool_?calls?|function_?calls?)>|\[TOOL_CALLS\]|<\|python_tag\|>)(?:\s|\\n)*)"
    r"(\[?\s*\{.*?)((?:\s|\\n)*(?:</\2>|<\|\w+\|>|\Z))",
    re.DOTALL | re.IGNORECASE,
)
_FENCE = re.compile(r"```(?:[\w-]*[ \t\r]*\n|json\b)?\s*")
_NUMBERED = re.compile(r"(|[A-Za-z_-]*[_-]|call)([0-9]{1,18})")


class Call(NamedTuple):
    name: str
    arguments: str
    """A JSON object, spelled as in the file if the file has it as text."""
    form: dict[str, Any]
    """The call as the file has it."""


class Frame(NamedTuple):
    """A text, and the tags or the code fence around it."""

    opening: str
    body: str
    closing: str


def function_of(call: Any) -> Any:
    """Returns the part of a call, or of a tool's description, that has the name."""
    key = _wrapper(call)
    return call[key] if key else call


def _wrapper(call: Any) -> str | None:
    return next((key for key in WRAPPERS if isinstance(call.get(key), dict)), None) if isinstance(call, dict) else None


def _arguments_key(function: dict[str, Any]) -> str | None:
    return next((key for key in ARGUMENT_KEYS if key in function), None)


def is_call(value: Any) -> bool:
    function = function_of(value)
    if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
        return False
    is_marked = function is not value or value.get("type") == "tool_use"
    return is_marked or (_CALL_KEYS.issuperset(value) and isinstance(parsed(value.get(_arguments_key(value))), dict))


def call_of(form: Any, where: str) -> Call:
    function = function_of(form)
    if not (isinstance(function, dict) and isinstance(function.get("name"), str) and function["name"].strip()):
        raise CompgenError(f"{where}: a tool call has no function name")
    given = function.get(_arguments_key(function) or "")
    if isinstance(given, str) and isinstance(shallow(structure(given), where), dict):
        return Call(function["name"], given.strip(), form)
    arguments = {} if given in (None, "") else parsed(given)
    if not isinstance(arguments, dict):
        raise CompgenError(f"{where}: the arguments of {function['name']:.50} are not a JSON object: {given!s:.80}")
    return Call(function["name"], one_line(arguments, where), form)


def calls_in_json(text: str, where: str) -> list[Call]:
    """Returns the calls that a text spells, as one object or a list. It returns none if the text is anything else."""
    value = parsed(text)
    forms = value if isinstance(value, list) else [value]
    if not all(map(is_call, forms)):
        return []
    calls = [call_of(form, where) for form in forms]
    if structure(text) is None:
        return calls
    return list(map(_as_spelled, calls, item_texts(text) if isinstance(value, list) else [text]))


def _as_spelled(call: Call, text: str) -> Call:
    key, items = _arguments_key(call.form), item_texts(text)
    is_object = isinstance(call.form.get(key or ""), dict) and f'"{key}"' in items[::2]
    return call._replace(arguments=items[2 * items[::2].index(f'"{key}"') + 1]) if is_object else call


def as_target(calls: Sequence[Call]) -> str:
    listed = [{"name": call.name, "arguments": Spelled(call.arguments)} for call in calls]
    return Style().write(listed if listed[1:] else listed[0])


def tagged_frames(text: str) -> list[Frame]:
    """Finds each `<tool_call>{…}</tool_call>`, and the like."""
    return [Frame(found[1], found[3], found[4]) for found in _TAGGED.finditer(text)]


def unfenced(reply: str) -> Frame:
    """Splits off a code fence that goes around the whole reply."""
    text = reply.strip()
    opening = _FENCE.match(text)
    if not (opening and text.endswith("```") and text.count("```") > 1):
        return Frame("", reply, "")
    body = text[opening.end() : -3].rstrip()
    is_one_block = "```" not in body or structure(body) is not None
    return Frame(opening[0], body, text[opening.end() + len(body) :]) if is_one_block else Frame("", reply, "")


class CallWriter:
    """Writes calls with ids of the training file's form that it does not have."""

    def __init__(self, known: Iterable[Call]) -> None:
        parts = (part for call in known for part in (call.form, function_of(call.form)))
        ids = [part[key] for part in parts for key in ID_KEYS if isinstance(part.get(key), str)]
        self._ids = _new_ids(list(dict.fromkeys(ids)))

    def forms(self, calls: Sequence[Call], like: Call, in_text: bool = False) -> list[dict[str, Any]]:
        """With `in_text` they are about to become JSON text, so their arguments can keep their spelling."""
        old, wrapper = function_of(like.form), _wrapper(like.form)
        key = _arguments_key(old) or ("args" if wrapper in ("functionCall", "function_call") else "arguments")
        spell = str if isinstance(old.get(key), str) else Spelled if in_text else structure
        written = []
        for number, call in enumerate(calls):
            function = self._renewed(old, number) | {"name": call.name, key: spell(call.arguments)}
            written.append(self._renewed(like.form, number) | {wrapper: function} if wrapper else function)
        return written

    def _renewed(self, part: dict[str, Any], number: int) -> dict[str, Any]:
        ids = {key: next(self._ids) for key in ID_KEYS if isinstance(part.get(key), str)}
        return without_reasoning(part) | ids | ({"index": number} if "index" in part else {})


def without_reasoning(part: dict[str, Any]) -> dict[str, Any]:
    return {key: old for key, old in part.items() if not (old and key.startswith(("reasoning", "thinking", "thought")))}


def _new_ids(known: list[str]) -> Iterator[str]:
    """Counts on from numbered ids. Other ids keep their prefix, length and alphabet, on which some services insist."""
    numbered = [found for one in known if (found := _NUMBERED.fullmatch(one))]
    if len(numbered) == len(known):
        for number in itertools.count(max(int(found[2]) for found in numbered) + 1):
            yield numbered[0][1] + str(number).zfill(len(numbered[0][2]))
    taken, draw = set(known), random.Random(len(known))
    prefix = known[0][: known[0].find("_") + 1]
    rest = known[0].removeprefix(prefix).ljust(9, "0")
    alphabet = "0123456789abcdef" if re.fullmatch("[0-9a-f-]+", rest) else string.ascii_letters + string.digits
    while True:
        new = prefix + "".join("-" if old == "-" and len(rest) > 30 else draw.choice(alphabet) for old in rest)
        if new not in taken:
            taken.add(new)
            yield new
