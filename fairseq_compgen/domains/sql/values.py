"""Makes one hole of a value that the sentence says, with all its occurrences on both sides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from fairseq_compgen.core.pairs import Words, words_of
from fairseq_compgen.core.text import cut, text_of
from fairseq_compgen.domains.sql import english
from fairseq_compgen.domains.sql.rows import Hole, QueryRow, features, leaf, overlap
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.sql import Sql
from fairseq_compgen.notations.sql.items import ORDERINGS, is_literal
from fairseq_compgen.notations.sql.lexemes import is_number
from fairseq_compgen.notations.sql.literals import Literal, Use, folded, uses
from fairseq_compgen.notations.sql.schema import Schema, columns_called
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.values.fresh import READ, Site, for_each_style, wordings


def value_holes(row: QueryRow, schema: Schema) -> list[Hole]:
    """Longer values go first, so that `York` is not found in `New York`."""
    by_value: dict[Words, list[Use]] = defaultdict(list)
    for use in uses(row.shape):
        by_value[row.query.literal(use.at).value].append(use)
    holes: list[Hole] = []
    for value in sorted(by_value, key=len, reverse=True):
        words: list[range] = []
        for stretch in row.places(value):
            if not any(overlap(stretch, one) for one in (*words, *(one for hole in holes for one in hole.words))):
                words.append(stretch)
        said = {row.source[one.start : one.stop] for one in words}
        is_free = all(not (site := row.site(one)) or site.stands_alone for one in words)
        if len(said) == 1 and is_free and (meant := _meant(row, by_value[value], len(words), schema)):
            holes.append(_hole(row, words, meant, schema))
    return holes


def _meant(row: QueryRow, found: list[Use], times_said: int, schema: Schema) -> list[Use]:
    """Picks the uses that the words stand for. In `1 credit`, that is not the 1 of `LIMIT 1` or `student_id = 1`."""
    core = row.query.literal(found[0].at).core
    found = [use for use in found if use.role and row.shape[use.at - 1] not in ("+", "-")]
    if any(_has_unsaid_neighbour(row, use) for use in found):
        return []
    if len({schema.type_of(use.role) for use in found}) > 1:
        unsure = [use for use in found if core in schema.constants.get(use.role, ())]
        found = [use for use in found if use not in unsure]
    return found if len(found) >= times_said else []


def _has_unsaid_neighbour(row: QueryRow, use: Use) -> bool:
    """Says whether a list has an unsaid value beside this one. `Korea` cannot change in `IN ('KR', 'Korea')`."""
    places = (at for at in (use.at - 2, use.at + 2) if use.operator.endswith("IN") and 0 < at < len(row.shape))
    listed = (at for at in places if is_literal(row.shape[at]) and row.shape[(at + use.at) // 2] == ",")
    return any(not row.places(row.query.literal(at).value) for at in listed)


def _hole(row: QueryRow, words: list[range], found: list[Use], schema: Schema) -> Hole:
    said, value = row.source[words[0].start : words[0].stop], row.query.literal(found[0].at).value
    site = row.site(words[0])
    roles = [_role(row.query.literal(use.at), use, schema) + _shape(site) for use in found]
    kind = _kind(said, [*roles, *(f"{role}~" for role in roles if role.startswith("string:") and role[-1] not in "~%")])
    kind = "plain words" if schema.is_plain(said) and not site else kind
    before = {row.word(one.start - 1) for one in words}
    is_one = _is_one(said)
    takes_phrase = before <= english.EXCEEDING and words[0].stop == row.stop and not roles[0].startswith("string:")
    wants = features(
        "value",
        *roles,
        "one" if is_one else english.is_plural(row.word(words[0].stop)) and "-one",
        not takes_phrase and "-phrase",
        bool(site and site.is_glued) and "-words",
    )
    return Hole(words, [range(use.at, use.at + 1) for use in found], leaf(said, value, kind), wants, is_value=True)


def _role(literal: Literal, use: Use, schema: Schema) -> str:
    """Returns a value's feature. Bounds and exact numbers differ, as do whole strings and the `B` of `'B%'`."""
    if not literal.opening:
        return f"{'bound' if use.operator in ORDERINGS else 'number'}:{use.role}"
    wildcards = ("%" in literal.opening) + ("%" in literal.closing)
    return f"string:{schema.type_of(use.role)}{('', '%', '~')[wildcards]}"


def _kind(said: Words, roles: list[str]) -> str:
    is_spelled_out = text_of(said).lstrip()[:1].isalpha() and not all(role.startswith("string:") for role in roles)
    return features("value", *roles, _is_one(said) and "one", is_spelled_out and "words")


def _is_one(said: Words) -> bool:
    return folded(said[:1]) in (("1",), ("one",))


def _shape(site: Site | None) -> str:
    """Returns the feature that keeps `third` from replacing `three`. A plain number has none."""
    mention = site and site.pointer.mention
    return f"@{mention.kind}-{mention.shape}" if mention and mention.shape != "cardinal" else ""


def read_values(rows: Sequence[QueryRow], guide: Guide, sql: Sql) -> Iterator[Node]:
    """Yields new values for the roles that are read, and those of `--values` in words that fit."""
    styles: dict[tuple[str, object], list[Site]] = defaultdict(list)
    for row in rows:
        for use in uses(row.shape):
            literal = row.query.literal(use.at)
            for site in (site for value, site in row.read if value == literal.value):
                style = _role(literal, use, sql.schema) + _shape(site), site.style
                styles[style] += [site] if site.leaf.role == use.role else []
    groups, rng = {style: sites for style, sites in styles.items() if sites}, Random(0)
    new = for_each_style(list(groups.values()), sql.read_roles)
    for ((role, _), sites), found in zip(groups.items(), new, strict=True):
        name, is_text = sites[0].leaf.role, sites[0].leaf.is_text
        listed = (one for one in guide.values if name in columns_called(one.slot, sql.schema.types))
        given = [said for one in listed for said in wordings(one.value, one.wording, sites, sql.read_roles, rng)]
        for said, text in found + given:
            yield Node(Rule(said, Literal.of(text, is_text).value, READ, types=(_kind(said, [role]),)))


def given_values(guide: Guide, schema: Schema) -> Iterator[Node]:
    for slot, value, wording in guide.values:
        said = cut(words_of(wording))
        for column in columns_called(slot, schema.types):
            kind = schema.type_of(column)
            if is_number(value) and column in schema.numeric:
                yield leaf(said, (value,), _kind(said, [f"number:{column}", f"bound:{column}"]))
            if kind in schema.values or column not in schema.numeric:
                is_copied = kind in schema.cases and schema.cased(wording, column) == value
                target = said if is_copied else cut(words_of(value))
                yield leaf(said, target, _kind(said, [f"string:{kind}", f"string:{kind}~"]))
