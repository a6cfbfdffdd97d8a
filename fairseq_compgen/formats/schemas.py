"""Reads the file of `--schema`: tools, one JSON Schema, or a database's tables."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import extension, read_lines
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.calls import function_of
from fairseq_compgen.formats.json_schema import as_json_schema, schema_fault, with_numbers
from fairseq_compgen.formats.json_text import values
from fairseq_compgen.formats.tools import SCHEMA_KEYS, list_key, name_of, schema_of, tools_in
from fairseq_compgen.formats.yaml_text import yaml_value
from fairseq_compgen.notations.guide import Guide

_SQLITE = b"SQLite format 3\0"
_CREATE_TABLE = re.compile(r"(?:^|;)[ \t]*create\s+(?:\w+\s+){0,3}table\s", re.IGNORECASE | re.MULTILINE)
_KEYWORDS = {"type", "properties", "items", "$ref", "anyOf", "oneOf", "allOf", "enum"}


def read_schema(path: Path) -> Guide:
    ending = extension(path)
    if ending in (".sql", ".ddl", ".db", ".sqlite", ".sqlite3") or _is_database(path):
        return _tables(path)
    text = "\n".join(read_lines(path))
    is_yaml = ending in (".yml", ".yaml")
    if not is_yaml and (ending in (".json", ".jsonl") or text.lstrip()[:1] in ("[", "{")):
        found = [with_numbers(value, f"{path}, line {line}") for line, _, value in values(path, text)]
        content = found[0] if len(found) == 1 else found
    elif not is_yaml and _CREATE_TABLE.search(text):
        return _tables(path)
    else:
        try:
            # YAML also has dates, and keys that are numbers.
            content = json.loads(json.dumps(yaml_value(path, text), default=str))
        except TypeError as error:
            raise CompgenError(f"{path}: JSON Schema cannot hold this YAML ({error})") from None
    return Guide(tools=_schemas(path, text, content))


def _is_database(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(_SQLITE)) == _SQLITE
    except OSError as error:
        raise CompgenError(f"{path}: {error.strerror}") from None


def _tables(path: Path) -> Guide:
    from fairseq_compgen.notations.sql.tables import read_tables

    return Guide(tables=read_tables(path))


def _schemas(path: Path, text: str, content: Any) -> dict[str, Any]:
    if isinstance(content, dict):
        # OpenAI's response_format wraps a schema as {"json_schema": {"name": …, "schema": …}}.
        for key in ("response_format", "json_schema", "schema"):
            content = content[key] if isinstance(content.get(key), dict) else content
        if list_key(content):
            content = tools_in(content)
        elif name_of(content) and (function_of(content) is not content or any(key in content for key in SCHEMA_KEYS)):
            content = [content]
        elif _KEYWORDS & set(content):
            return {"": _checked(path, text, "", as_json_schema(content))}
    content = tools_in(content) if isinstance(content, list) else None
    if not content:
        raise CompgenError(
            f"{path}, line 1: expected a list of tools, a JSON Schema, a SQLite file or CREATE TABLE statements"
        )
    schemas: dict[str, Any] = {}
    for number, tool in enumerate(content, 1):
        name = name_of(tool) if isinstance(tool, dict) else None
        if name is None:
            raise CompgenError(f"{path}, line {_line(text, list(schemas))}: tool {number} has no name")
        if schemas.setdefault(name, _checked(path, text, name, schema_of(tool))) != schema_of(tool):
            raise CompgenError(f"{path}, line {_line(text, [name, name])}: two different tools are called {name:.50}")
    return schemas


def _checked(path: Path, text: str, name: str, schema: Any) -> Any:
    if fault := schema_fault(schema):
        keys, problem = fault
        owner = f"the schema of {name:.50}" if name else "this"
        raise CompgenError(f"{path}, line {_line(text, [name, *keys])}: {owner} {problem}")
    return schema


def _line(text: str, words: Sequence[str]) -> int:
    """Returns the line of the last of these names and keys. Each is looked for after the one before."""
    at = 0
    for word in filter(None, words):
        whole = rf"""(?:["']|(?<=: )|(?<=  )|^){re.escape(word)}(?=["':,]|$)"""
        found = re.compile(whole, re.MULTILINE).search(text, at)
        at = found.end() if found else at
    return text.count("\n", 0, at) + 1
