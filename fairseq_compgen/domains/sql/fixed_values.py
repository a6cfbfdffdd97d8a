"""Marks a value as fixed if another literal, which the sentence does not say, depends on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from fairseq_compgen.core.counts import decides
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.domains.sql.rows import QueryRow
from fairseq_compgen.notations.sql.items import is_literal
from fairseq_compgen.notations.sql.literals import Use, uses


def fixed_values(rows: Sequence[QueryRow]) -> dict[QueryRow, set[Words]]:
    """Returns the fixed values of each row."""
    said = {row: [use for use in uses(row.shape) if _is_said(row, use)] for row in rows}
    unsaid = {row: [use for use in uses(row.shape) if use not in said[row]] for row in rows}
    deciding = _deciding_roles(said, unsaid)
    fixed = {
        row: {
            _value(row, one)
            for one in said[row]
            for other in unsaid[row]
            if (one.role, other.role) in deciding or _is_computed(row, one, other)
        }
        for row in rows
    }
    alike: dict[Hashable, list[QueryRow]] = defaultdict(list)
    for row in rows:
        alike[_wording(row, said[row])].append(row)
    for group in alike.values():
        for row, value in _deciding_values(group, said):
            fixed[row].add(value)
    return fixed


def _value(row: QueryRow, use: Use) -> Words:
    return row.query.literal(use.at).value


def _is_said(row: QueryRow, use: Use) -> bool:
    """An OFFSET never counts as said: on page 2 it equals the LIMIT, which is the number that the sentence has."""
    return row.shape[use.at - 1] != "OFFSET" and bool(row.places(_value(row, use)))


def _is_computed(row: QueryRow, said: Use, unsaid: Use) -> bool:
    """Says whether a number follows from a said one, as the 2020 of `growth in 2021` does, or a page's OFFSET."""
    is_constant = _value(row, unsaid) in (("0",), ("1",)) or row.shape[unsaid.at - 1] in ("+", "-")
    is_related = said.role == unsaid.role or (said.role, row.shape[unsaid.at - 1]) == ("LIMIT", "OFFSET")
    return bool(said.role) and is_related and not (is_constant or row.query.literal(unsaid.at).opening)


def _deciding_roles(said: dict[QueryRow, list[Use]], unsaid: dict[QueryRow, list[Use]]) -> set[tuple[str, str]]:
    """Finds pairs of roles in which the said value decides the unsaid one, as a city decides its state."""
    seen: dict[tuple[str, str], list[tuple[Words, Words]]] = defaultdict(list)
    for row, own in said.items():
        for one, other in ((one, other) for one in own for other in unsaid[row] if one.role and other.role):
            seen[one.role, other.role].append((_value(row, one), _value(row, other)))
    return {roles for roles, both in seen.items() if decides(both)}


def _wording(row: QueryRow, said: list[Use]) -> Hashable:
    """Returns the sentence with the roles of its values in their place."""
    roles: dict[int, str] = {}
    for use in reversed(said):
        for words in row.places(_value(row, use)):
            roles |= {words.start: use.role} | dict.fromkeys(words[1:], "")
    return tuple([(roles[at],) if at in roles else word for at, word in enumerate(row.words) if roles.get(at) != ""])


def _deciding_values(group: list[QueryRow], said: dict[QueryRow, list[Use]]) -> list[tuple[QueryRow, Words]]:
    """Finds the values that decide the unsaid literals of rows with one wording, as in `high or above`."""
    rest = {}
    for row in group:
        places = {use.at for use in said[row]}
        literals = (at for at, item in enumerate(row.shape) if is_literal(item) and at not in places)
        rest[row] = tuple(map(row.query.literal, literals))
    if len(set(rest.values())) == 1:
        return []
    outcomes: dict[tuple[str, Words], set[Hashable]] = defaultdict(set)
    for row in group:
        for use in said[row]:
            outcomes[use.role, _value(row, use)].add(rest[row])
    undeciding = {role for (role, _), own in outcomes.items() if len(own) > 1}
    return [(row, _value(row, use)) for row in group for use in said[row] if use.role not in undeciding]
