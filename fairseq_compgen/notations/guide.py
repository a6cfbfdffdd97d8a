"""What a user tells us of their targets beyond the pairs: `--schema` and `--values`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.values.roles import Leaf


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
    now: datetime | None = None
    """What the rows count `tomorrow` from, if `--now` says."""
    reads_values: bool = True
    """False on a trial of whether a notation parses the rows, which is quicker without the values' readers."""

    def rows_for(self, is_text: Mapping[str, bool]) -> Iterator[tuple[Words, list[Leaf]]]:
        """Yields each listed wording with its value, for every one of these roles that its slot may name."""
        names = {role: {role.casefold(), *re.split(r"[.:]", role.casefold())[-2:]} for role in is_text}
        for slot, value, wording in self.values:
            if wording != value:
                roles = (role for role, own in names.items() if slot.casefold() in own)
                yield cut_text(wording), [Leaf(role, value, is_text[role]) for role in roles]
