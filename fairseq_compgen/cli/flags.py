"""A fairseq command line as a dictionary, so that one set of flags can be laid over another."""

from __future__ import annotations

Flags = dict[str, list[str]]
"""Each flag with its values."""


def parse_flags(words: list[str]) -> Flags:
    flags: Flags = {}
    values = flags[""] = []
    for word in words:
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            values = flags[name] = [value] if equals else []
        else:
            values.append(word)
    return {name: values for name, values in flags.items() if name or values}


def as_words(flags: Flags) -> list[str]:
    return [word for name, values in flags.items() for word in ([name] if name else []) + values]


def update_limit(flags: Flags) -> int | None:
    limit = "".join(flags.get("--max-update", [])).lstrip("0")
    return int(limit) if limit.isdecimal() else None
