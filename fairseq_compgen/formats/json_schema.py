"""Translates the dialects of JSON Schema that providers use, and finds what is wrong with a schema."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.json_text import as_python, shallow
from fairseq_compgen.notations.validator import validator_of

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}

Fault = tuple[list[str], str]
"""The keys that lead to what is wrong, and what it is."""


def as_json_schema(schema: Any) -> Any:
    """Translates the dialects: types such as `STRING` or `dict`, and OpenAPI's `nullable`.

    OpenAI marks an optional argument with the type `["string", "null"]`, and leaves null out of its `enum`.
    """
    if not isinstance(schema, dict):
        return list(map(as_json_schema, schema)) if isinstance(schema, list) else schema
    own = dict(schema)
    for key, inner in schema.items():
        if key in ("properties", "$defs", "definitions") and isinstance(inner, dict):
            own[key] = {name: as_json_schema(one) for name, one in inner.items()}
        elif key in ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"):
            own[key] = as_json_schema(inner)
    if isinstance(kind := own.get("type"), str):
        kind = _TYPES.get(kind.lower(), kind.lower())
        own["type"] = [kind, "null"] if own.get("nullable") is True and kind != "null" else kind
    elif own.pop("nullable", None) is True:
        return {"anyOf": [own, {"type": "null"}]}
    is_nullable = isinstance(own.get("type"), list) and "null" in own["type"]
    if is_nullable and isinstance(own.get("enum"), list) and None not in own["enum"]:
        own["enum"] = [*own["enum"], None]
    return own


def with_numbers(value: Any, where: str) -> Any:
    """A schema's bounds must be numbers, and not their spelling."""
    try:
        return as_python(shallow(value, where))
    except ValueError:
        raise CompgenError(f"{where}: a number has too many digits") from None


def schema_fault(schema: Any) -> Fault | None:
    from jsonschema import SchemaError

    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        return [], 'is not a JSON Schema, which is an object such as {"type": "object", "properties": …}'
    try:
        validator_of(schema).check_schema(schema)
    except SchemaError as error:
        keys = [key for key in error.absolute_path if isinstance(key, str)]
        return keys, f"is not a valid JSON Schema (at {'.'.join(keys) or 'the top'}: {error.message:.200})"
    except RecursionError:
        return [], "is nested too deeply"
    return next(filter(None, (_reference_fault(schema, reference) for reference in _references(schema))), None)


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[key] for key in ("$ref", "$dynamicRef", "$recursiveRef") if isinstance(value.get(key), str))
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _references(inner)


def _reference_fault(schema: dict[str, Any], first: str) -> Fault | None:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    reference: Any = first
    seen = set()
    while isinstance(reference, str):
        if not reference.startswith("#"):
            return [reference], f"refers to {reference:.200}, and nothing is fetched; copy that schema under $defs"
        if reference in seen:
            return [first], f"has a $ref to {first:.200}, which only leads back to itself"
        seen.add(reference)
        try:
            found = resolver.lookup(reference).contents
        except (Unresolvable, ValueError, TypeError, AttributeError):
            return [reference], f"has a $ref to {reference:.200}, which it does not define"
        reference = found.get("$ref") if isinstance(found, dict) else None
    return None
