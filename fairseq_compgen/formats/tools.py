"""Finds the tools that a row or a file offers, and gives each one's arguments as standard JSON Schema."""

from __future__ import annotations

import functools
import json
import logging
import re
from collections.abc import Iterable
from typing import Any

from fairseq_compgen.formats.calls import function_of
from fairseq_compgen.formats.json_schema import as_json_schema, schema_fault, with_numbers
from fairseq_compgen.formats.json_text import Style, parsed, respelled
from fairseq_compgen.notations.validator import validator_of

logger = logging.getLogger(__name__)

LIST_KEYS = ("tools", "functions", "available_tools", "toolConfig", "functionDeclarations", "function_declarations")
"""Under these stands a list of tools, or an object with another of these keys."""

SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")

_BLOCK = re.compile(r"<tools>\s*([\[{].*?)\s*</tools>", re.DOTALL)

_parsed_text = functools.lru_cache(1000)(parsed)


def list_key(holder: Any) -> str | None:
    return next((key for key in LIST_KEYS if holder.get(key)), None) if isinstance(holder, dict) else None


def tools_in(holder: Any) -> list[Any]:
    """Returns the tools of a row or a file. Data sets often store the list, or each tool, as JSON text."""
    holder = _parsed_text(holder) if isinstance(holder, str) else holder
    if isinstance(holder, list):
        return [tool for item in holder for tool in (tools_in(item) if list_key(item) else [parsed(item)])]
    return tools_in(holder[key]) if (key := list_key(holder)) else []


def with_tools(holder: Any, more: list[Any]) -> Any:
    """Returns a copy with `more` at the end of its list of tools."""
    if isinstance(holder, str):
        return respelled(with_tools(parsed(holder), more), holder)
    if key := list_key(holder):
        return holder | {key: with_tools(holder[key], more)}
    if group := next(filter(list_key, holder), None):
        return [with_tools(item, more) if item is group else item for item in holder]
    return holder + [respelled(tool, holder[0]) if isinstance(tool, dict) else tool for tool in more]


@functools.lru_cache(1000)
def tools_in_prompt(prompt: str) -> list[Any]:
    """Returns the tools between <tools> and </tools>, which are a list or one on each line."""
    block = _BLOCK.search(prompt)
    whole = parsed(block[1]) if block else []
    found = [parsed(line) for line in whole.splitlines()] if isinstance(whole, str) else whole
    return found if isinstance(found, list) else [found]


def without_tools(prompt: str) -> str:
    return _BLOCK.sub("", prompt)


def prompt_with_tools(prompt: str, more: list[Any]) -> str:
    def longer(block: re.Match[str]) -> str:
        if isinstance(parsed(block[1]), list):
            return block[0].replace(block[1], with_tools(block[1], more))
        return block[0].replace(block[1], "\n".join([block[1], *(respelled(tool, block[1]) for tool in more)]))

    return _BLOCK.sub(longer, prompt, 1)


def name_of(tool: Any) -> str | None:
    """Returns a tool's name. A list of tools may also hold bare names."""
    function = function_of(tool)
    name = function.get("name") if isinstance(function, dict) else function
    return name if name and isinstance(name, str) else None


def _given_schema(tool: Any) -> Any:
    function = function_of(tool)
    schema = parsed(next((function[key] for key in SCHEMA_KEYS if function.get(key) is not None), None))
    return schema["json"] if isinstance(schema, dict) and list(schema) == ["json"] and "toolSpec" in tool else schema


def schema_of(tool: Any) -> Any:
    """Returns the schema of a tool's arguments. A function without one takes none."""
    return as_json_schema(parsed(_given_schema(tool)) or {"type": "object", "properties": {}})


def required_arguments(row: Any) -> dict[str | None, list[Any]]:
    """Returns the `required` list of each tool of a row that has one."""
    schemas = {name_of(tool): _given_schema(tool) for tool in tools_in(row) if isinstance(tool, dict)}
    lists = {name: schema.get("required") for name, schema in schemas.items() if isinstance(schema, dict)}
    return {name: keys for name, keys in lists.items() if name and isinstance(keys, list)}


def _has_schema(tool: Any) -> bool:
    """False for a bare name, and for xLAM's list of arguments, which does not say reliably which are required."""
    schema = _given_schema(tool) if isinstance(tool, dict) else None
    listed = schema.values() if isinstance(schema, dict) else ()
    are_arguments = bool(listed) and all(isinstance(one, dict) and isinstance(one.get("type"), str) for one in listed)
    return isinstance(tool, dict) and not are_arguments


def accepts(tool: Any, arguments: str) -> bool:
    """Whether a tool declares all these arguments, and its schema allows them. One without a valid schema does."""
    validator = _closed_validator(Style().write(tool))
    return not validator or bool(validator.is_valid(json.loads(arguments)))


@functools.lru_cache(1000)
def _closed_validator(text: str) -> Any:
    if not isinstance(tool := json.loads(text), dict):
        return None
    schema = schema_of(tool) if _has_schema(tool) else {"properties": dict.fromkeys(_given_schema(tool), True)}
    return None if schema_fault(schema) else validator_of({"additionalProperties": "properties" not in schema} | schema)


def offered_schemas(offers: Iterable[tuple[str, list[Any]]]) -> dict[str, Any]:
    """Returns each function's schema, given each row's tools.

    A function is left to be learned from its calls if its schema is not valid, or is not the same in all rows.
    """
    first: dict[str, tuple[str, Any, Any]] = {}
    unusable: dict[str, str] = {}
    for where, tools in offers:
        for tool in tools:
            name = name_of(tool)
            if not (name and _has_schema(tool)) or name in unusable:
                continue
            if name not in first or first[name][1] != _given_schema(tool):
                schema = schema_of(with_numbers(tool, where))
                if _rules(first.setdefault(name, (where, _given_schema(tool), schema))[2]) != _rules(schema):
                    unusable[name] = f"{where}: the schema of {name} differs from that in an earlier row"
    for name, (where, _, schema) in first.items():
        if fault := schema_fault(schema):
            unusable[name] = f"{where}: the schema of {name} {fault[1]}"
    if unusable:
        more = f", nor are those of {len(unusable) - 1} more functions" if len(unusable) > 1 else ""
        logger.warning("warning: %s. It is not used%s", next(iter(unusable.values())), more)
    return {name: schema for name, (_, _, schema) in first.items() if name not in unusable}


def _rules(schema: Any) -> Any:
    """Returns the schema without its descriptions."""
    if not isinstance(schema, dict):
        return schema
    return {key: _rules(value) for key, value in schema.items() if key != "description" or isinstance(value, dict)}
