"""Gives penalties, in nats, to a query that parses but is unlikely. A beam is ranked again with them."""

from __future__ import annotations

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.notations.sql.items import DERIVED, PATTERNS, Shape, column_of, is_name
from fairseq_compgen.notations.sql.literals import Query, mentions, uses
from fairseq_compgen.notations.sql.schema import Schema, links, unjoined
from fairseq_compgen.notations.sql.shorthand import expanded
from fairseq_compgen.values.roles import Leaf, Roles

SURE = 10
"""The penalty for what the schema rules out."""

LIKELY = 4
"""The penalty for what training makes unlikely. It may not have shown every type that a value has."""

PERHAPS = 2


def of_shape(shape: Shape, schema: Schema) -> float:
    """Penalizes unknown names, tables that are not joined, and `=` between columns of two types."""
    long = expanded(shape)
    columns = {column for item in long if (column := column_of(item)) and column[0] != DERIVED and column[-1] != "*"}
    unknown = len(columns - schema.types.keys()) + len(set(filter(is_name, long)).difference(schema.names))
    clashes = sum(not schema.may_equal(*link) for link in links(shape))
    return SURE * (unknown + sum(tables not in schema.unjoined for tables in unjoined(long))) + LIKELY * clashes


def of_literals(query: Query, source: Words, schema: Schema, read: Roles) -> float:
    """Penalizes literals that the sentence lacks, or that belong to another column."""
    cost = 0
    for literal, role, operator in {(query.literal(use.at), *use[1:]) for use in uses(query.shape)}:
        core = literal.core
        if not role or core in schema.constants.get(role, ()):
            continue
        if read.pointers(Leaf(role, core, bool(literal.opening)), source):
            continue
        if not mentions(literal.value, source):
            cost += SURE
        elif not literal.opening:
            cost += LIKELY * (schema.type_of(role) in schema.values and role not in schema.numeric)
        elif operator not in PATTERNS and (known := schema.types_of_value.get(core.casefold())):
            cost += LIKELY * (schema.type_of(role) not in known)
    return cost


def of_copying(query: Query, source: Words, schema: Schema) -> float:
    """Penalizes leaving out a known value, copying an ordinary word, and copying only half of a new value."""
    copied = [
        range(start, start + len(literal.value))
        for literal in query.literals
        for start in mentions(literal.value, source)
        if literal.opening
    ]
    used = {at for stretch in copied for at in stretch}
    lacks_value = not set(schema.omitted(query, source)).issubset(schema.optional)
    constants = {constant for found in schema.constants.values() for constant in found}
    has_plain = any(schema.is_plain(one.value) and one.core not in constants for one in query.literals)
    neighbours = {at for stretch in copied for at in (stretch.start - 1, stretch.stop) if 0 <= at < len(source)} - used
    is_half = any(source[at].isalpha() and not schema.is_plain(source[at : at + 1]) for at in neighbours)
    return LIKELY * (lacks_value + has_plain) + PERHAPS * is_half
