"""What a user tells us of their targets beyond the pairs: `--schema` and `--values`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fairseq_compgen.core.pairs import Pair


class Value(NamedTuple):
    slot: str
    """A key, label or column, alone or after its function or table and a full stop."""
    value: str
    wording: str
    """How a sentence says it."""


@dataclass(frozen=True)
class Guide:
    tools: dict[str, Any] = field(default_factory=dict)
    """The JSON Schema of each function's arguments. Under the name "" is that of a whole target."""
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each table's columns, with their SQL types."""
    values: tuple[Value, ...] = ()
    databases: dict[Pair, str] = field(default_factory=dict)
    """The database that each row is about, where its file says so."""
