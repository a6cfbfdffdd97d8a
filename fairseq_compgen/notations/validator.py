"""Makes the validators of JSON Schemas. jsonschema is slow to import, so it is loaded on first use."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from datetime import date, time
from typing import Any

import regex

PATIENCE = 0.1
"""The seconds that one of a schema's patterns may take on one text. After that it counts as not matching."""

_CLOCK = re.compile(r"(\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(?:[Zz]|[-+]\d\d:?\d\d)?", re.ASCII)


def validator_of(given: Any) -> Any:
    """Makes a validator that fetches nothing. A schema that names no draft may be of draft 7, as `"items": []` is."""
    from jsonschema import Draft7Validator, FormatChecker, SchemaError, validators
    from referencing import Registry

    kind = validators.validator_for(given)
    try:
        kind.check_schema(given)
    except SchemaError:
        kind = Draft7Validator
    formats = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])  # the others vary with what is installed
    formats.checks("time", ValueError)(_is_time)
    formats.checks("date-time", ValueError)(_is_date_time)
    if isinstance(given, dict):  # a `$ref` to a schema that names its draft would bring back the plain validator
        given = {key: value for key, value in given.items() if key != "$schema"}
    return _with_time_limit(kind)(given, registry=Registry(), format_checker=formats)


@functools.cache
def _with_time_limit(kind: Any) -> Any:
    """Replaces the keywords that match patterns. Python's `re` may backtrack for hours, and cannot be stopped."""
    from jsonschema import ValidationError, validators

    def pattern(validator: Any, wanted: str, text: Any, schema: Any) -> Iterator[Any]:
        if isinstance(text, str) and not _matches(wanted, text):
            yield ValidationError(f"{text!r} does not match {wanted!r}")

    def by_pattern(validator: Any, schemas: Any, data: Any, schema: Any) -> Iterator[Any]:
        for key, wanted in _matching_keys(data, schema):
            yield from validator.descend(data[key], schemas[wanted], path=key, schema_path=wanted)

    def additional(validator: Any, others: Any, data: Any, schema: Any) -> Any:
        known = [*schema.get("properties", ()), *(key for key, _ in _matching_keys(data, schema))]
        return kind.VALIDATORS["additionalProperties"](validator, others, data, {"properties": known})

    keywords = {"pattern": pattern, "patternProperties": by_pattern, "additionalProperties": additional}
    return validators.extend(kind, keywords)


def _matching_keys(data: Any, schema: Any) -> list[tuple[str, str]]:
    keys = data if isinstance(data, dict) else ()
    return [(key, wanted) for wanted in schema.get("patternProperties", ()) for key in keys if _matches(wanted, key)]


def _matches(pattern: str, text: str) -> bool:
    try:
        return bool(regex.search(pattern, text, timeout=PATIENCE))
    except TimeoutError:
        return False


def _is_time(text: object) -> bool:
    """A time may lack its seconds and its offset. The standard wants both, and hardly any tool call has them."""
    return not isinstance(text, str) or bool((found := _CLOCK.fullmatch(text)) and time.fromisoformat(found[1]))


def _is_date_time(text: object) -> bool:
    if not isinstance(text, str):
        return True
    return text[10:11] in ("T", "t", " ") and bool(date.fromisoformat(text[:10])) and _is_time(text[11:])
