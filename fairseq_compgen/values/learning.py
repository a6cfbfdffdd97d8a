"""Learns which roles have values that are read from the sentence, and in which formats and ways."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime, time
from typing import Any, NamedTuple

from fairseq_compgen.core.copies import copies, folded
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import bare
from fairseq_compgen.values.chart import places
from fairseq_compgen.values.formats import COPY, FACTORS, PATTERNS, STYLES, UNITS, Format, formats_of
from fairseq_compgen.values.languages import languages_of
from fairseq_compgen.values.mention import KINDS, NUMBER, Mention, Reading
from fairseq_compgen.values.reader import find
from fairseq_compgen.values.roles import Leaf, Role, Roles, has_digits, is_day_alone, slot_of, way_key
from fairseq_compgen.values.today import ANY_DAY, days_that_may_give, find_now

Example = tuple[Words, Sequence[Leaf]]
"""A sentence's tokens, and the values of its target."""

SAMPLE = 200
"""A role's formats are learned from at most so many of its values."""

EXPLAINED = 0.5
"""A role is read if its sentences say this share of its distinct values."""

ENOUGH = 3
"""How many rows it takes to show that texts are in a format and not just copied, or that a value goes unsaid."""

MANY = 5
"""How many distinct times a role needs before its earliest and latest hour are learned."""

STRAY = 0.05
"""A role of numbers is not read if more than this share of its values are texts such as `"5b"`."""

IMPLIED = ("0", "1")
"""Grammar alone can say these, as `the cheapest room` and `without children` do, so they need no cue."""


class Use(NamedTuple):
    """One value of a role, with each format that gives it and the readings that it is then written from."""

    text: str
    formats: dict[Format, list[tuple[Mention, Reading]]]


def learn_roles(
    rows: Sequence[Example],
    now: datetime | None = None,
    declared: Mapping[str, Role] | None = None,
    given: Iterable[Example] = (),
) -> dict[str, Any]:
    """Returns what `Roles.of` opens, as plain data. It is empty if no role is read.

    `declared` has the roles as a schema describes them, and `given` the wordings that a user lists for values.
    """
    names = {leaf.role for _, leaves in rows for leaf in leaves if leaf.role and has_digits(leaf.text)}
    if not names:
        return {}
    languages, declared = _languages([source for source, _ in rows]), declared or {}
    by_role: dict[str, list[tuple[Example, Leaf]]] = defaultdict(list)
    for row in rows:
        for leaf in row[1]:
            by_role[leaf.role] += [(row, leaf)] * (leaf.role in names)
    samples = {name: own[:: len(own) // SAMPLE + 1] for name, own in by_role.items() if own}
    drifts = False
    if now is None:
        now, drifts = find_now([(row[0], leaf.text) for own in samples.values() for row, leaf in own], languages)
    uses = {
        name: [use for row, leaf in own if (use := _use(row, leaf, languages, now, drifts))]
        for name, own in samples.items()
    }
    by_key: dict[str, list[Use]] = defaultdict(list)
    for name, own in uses.items():
        by_key[slot_of(name)] += own
    roles = {}
    for name, own in uses.items():
        is_text = 2 * sum(leaf.is_text for _, leaf in samples[name]) > len(samples[name])
        # A text among numbers would be taken for a number's words, unless it is a constant such as "auto".
        texts = (leaf for row, leaf in samples[name] if leaf.is_text and not is_text)
        if sum(has_digits(leaf.text) or not leaf.text.isalpha() for leaf in texts) > STRAY * len(samples[name]):
            continue
        if formats := _formats(own, by_key[slot_of(name)], is_text, declared.get(name)):
            roles[name] = _with_bounds(Role(formats, is_text), own)
    if not roles:
        return {}
    trained = {leaf.role for _, leaves in rows for leaf in leaves}
    roles |= {name: role for name, role in declared.items() if name not in trained}
    roles, preferred = _with_ways(roles, uses)
    found = Roles(roles, languages, now or ANY_DAY, preferred, drifts)
    recalled = _recalled(found, rows, given)
    stored = {name: asdict(replace(role, recalled=recalled.get(name, {}))) for name, role in roles.items()}
    settings = {"languages": languages, "now": now and now.isoformat(), "preferred": preferred, "drifts": drifts}
    return dict(json.loads(json.dumps({"roles": stored, **settings})))


def _languages(sources: Sequence[Words]) -> tuple[str, ...]:
    """Chooses the languages in which most words are read as values. Short requests share their function words."""
    likely, sample = languages_of(sources), set(sources[:: len(sources) // SAMPLE + 1])

    def read(languages: tuple[str, ...]) -> int:
        return sum(len(places(one for one in find(source, languages, ANY_DAY) if one.is_clear)) for source in sample)

    candidates = list(dict.fromkeys([likely, *((one,) for one in (*likely, "en"))]))
    return max(candidates, key=read) if candidates[1:] else likely


def _use(row: Example, leaf: Leaf, languages: tuple[str, ...], now: datetime | None, drifts: bool) -> Use | None:
    """Returns None for a constant such as `null`, which says nothing of the role's format."""
    source, leaves = row
    formats: dict[Format, list[tuple[Mention, Reading]]] = defaultdict(list)
    if leaf.is_text and copies(leaf.text, source):
        formats[COPY] = []
    if not has_digits(leaf.text):
        return Use(leaf.text, formats) if formats else None
    # The unit of `{"count": 10, "unit": "minutes"}` is a value of its own, so the count is no duration.
    others = {one.text.casefold() for one in leaves if not has_digits(one.text)}
    for at, mention in enumerate(find(source, languages, now or ANY_DAY)):
        if mention.kind != NUMBER and bare(source[mention.stop - 1]).casefold() in others:
            continue
        variants = [mention] if now or not mention.uses_now else []
        if drifts and mention.uses_now:
            days = days_that_may_give(leaf.text, mention, languages, ANY_DAY)
            again = (one for day in days for one in find(source, languages, day)[at : at + 1])
            variants = [one._replace(readings=one.readings[:1]) for one in again]
        for one in variants:
            for reading in one.readings:
                for format in formats_of(one.kind, reading.value, leaf.text):
                    formats[format] += [(one, reading)] if leaf.is_text or not format.prefix else []  # `x1` is a name
    return Use(leaf.text, {one: found for one, found in formats.items() if found or one == COPY})


def _formats(uses: list[Use], of_key: list[Use], is_text: bool, declared: Role | None) -> list[Format]:
    """Returns the format that gives the most values, then those that the rest need; or none if the role is not read."""
    first = _best(uses, of_key, declared)
    if first is None:
        return []
    formats = [first]
    rest = [use for use in uses if first not in use.formats]
    while more := _best([_beside(use, first) for use in rest], [], None):
        formats.append(more)
        rest = [use for use in rest if more not in use.formats]
    said = {use.text for use in uses if not use.formats.keys().isdisjoint(formats)}
    # One value may fit by chance, as the month 1 fits a tenth of `10 am`.
    may_be_chance = len(said) < 2 and (first.is_partial or len(rest) > EXPLAINED * len(uses))
    if len(said) < EXPLAINED * len({use.text for use in uses}) or may_be_chance:
        return []
    if is_text:
        read, copied = (sum(one in use.formats for use in of_key) for one in (first, COPY))
        has_words = any(map(str.isalpha, first.prefix + first.suffix)) and first.is_numeric  # as `4th of March` has
        if read < copied or (read == copied and (has_words or (read < ENOUGH and not declared))):
            return []
        is_plain_number = first == Format(NUMBER)  # a text may also hold `A12`
        formats += [COPY] * (is_plain_number or any(COPY in use.formats for use in rest))
    return [_styled(format, uses) for format in formats]


def _beside(use: Use, first: Format) -> Use:
    """Keeps the formats that may join the first. One of another kind must be too intricate to fit by chance."""

    def may_join(one: Format) -> bool:
        if one.is_numeric or one.is_partial:
            return one.kind == first.kind and first.is_numeric and any(m.is_clear for m, _ in use.formats[one])
        return True

    return use._replace(formats={one: found for one, found in use.formats.items() if may_join(one)})


def _best(uses: list[Use], of_key: list[Use], declared: Role | None) -> Format | None:
    """Finds the format that gives the most values. In a tie, `10 minutes` is a duration rather than the number 10."""

    def evidence(format: Format, some: list[Use]) -> tuple[int, bool]:
        """Counts the values that it gives, and says whether most are clear mentions of more than a number."""
        found = [use.formats[format] for use in some if format in use.formats]
        is_clear = 2 * sum(any(mention.is_clear for mention, _ in own) for own in found) > len(found)
        is_chance = format.is_partial and not is_clear  # any small number could be an hour
        return 0 if is_chance else len(found), is_clear and format.kind != NUMBER

    def merit(format: Format) -> tuple[Any, ...]:
        (count, is_clear), (shared, _) = evidence(format, uses), evidence(format, of_key)
        is_declared = bool(declared and format in declared.formats and not format.is_numeric)
        patterns, factors = [*PATTERNS.get(format.kind, ()), format.pattern], [*FACTORS, *UNITS, format.factor]
        plainness = (-KINDS.index(format.kind), -patterns.index(format.pattern), -factors.index(format.factor))
        return count, shared, is_declared, is_clear, plainness

    candidates = [one for one in dict.fromkeys(one for use in uses for one in use.formats) if one != COPY]
    return max((one for one in candidates if evidence(one, uses)[0]), key=merit, default=None)


def _styled(format: Format, uses: list[Use]) -> Format:
    """Gives a numeric format the spelling that most of its values have, as `4.50` or `20.0`."""
    if format == COPY or not format.is_numeric:
        return format
    known = [(use.formats[format][0][1].value, use.text) for use in uses if format in use.formats]
    styled = (format._replace(pattern=style) for style in STYLES)
    return max(styled, key=lambda one: sum(one.write(value) == text for value, text in known))


def _with_bounds(role: Role, uses: list[Use]) -> Role:
    first = role.formats[0]
    found = [use.formats[first][0] for use in uses if use.formats.get(first)]
    hours = [reading.value.hour for _, reading in found if isinstance(reading.value, time | datetime)]
    texts = {use.text for use in uses}
    return replace(
        role,
        hours=[min(hours), max(hours)] if hours and len(texts) >= MANY and first.pattern not in ("m", "mm") else [],
        takes_days=any(is_day_alone(mention) for mention, _ in found),
    )


def _with_ways(roles: dict[str, Role], uses: dict[str, list[Use]]) -> tuple[dict[str, Role], list[str]]:
    """Finds each role's usual way for each shape. A file has one convention, unless a role clearly has its own."""
    votes: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for name, role in roles.items():
        first = role.formats[0]._replace(pattern=STYLES[0]) if role.formats[0].is_numeric else role.formats[0]
        for found in (use.formats.get(first, ()) for use in uses.get(name, ())):
            firsts = ((way_key(mention), "") for mention, reading in found if reading == mention.readings[0])
            votes[name].update({*firsts, *((way_key(mention), reading.way) for mention, reading in found)})
    everywhere = sum(votes.values(), Counter[tuple[str, str]]())

    def ways(name: str) -> dict[str, str]:
        # The unit of a bare duration is each role's own.
        shared = Counter({vote: count for vote, count in everywhere.items() if not vote[0].startswith("duration")})
        ranked = sorted(
            shared + votes[name] + votes[name],
            key=lambda vote: (shared[vote] + 2 * votes[name][vote], not vote[1], vote),
        )
        kinds = {format.kind for format in roles[name].formats}
        return {key: way for key, way in dict(ranked).items() if way and key.split()[0] in kinds}

    times = Counter(way for (_, way), count in sorted(everywhere.items()) for _ in range(count) if way)
    preferred = [way for way, _ in times.most_common()]
    return {name: replace(role, ways=ways(name)) for name, role in roles.items()}, preferred


def _recalled(roles: Roles, rows: Sequence[Example], given: Iterable[Example]) -> dict[str, dict[str, list[str]]]:
    """Returns, by role, the values that rows leave unsaid, each with its cues: `full` for 100.

    A cue is a word, outside any mention, that mostly comes with the value. Failing that, it is the word that most does.
    """

    def unsaid(row: Example) -> set[Leaf]:
        return {
            one
            for one in row[1]
            if one.role in roles and roles.by_name[one.role].must_say(one) and not roles.pointers(one, row[0])
        }

    def words(source: Words) -> set[str]:
        taken = places(one for one in find(source, roles.languages, roles.now) if one.is_clear)
        return {word for at, word in enumerate(folded(source)) if at not in taken}

    unsaid_in: dict[Leaf, list[Words]] = defaultdict(list)
    for row in rows:
        for leaf in sorted(unsaid(row)):
            unsaid_in[leaf].append(row[0])
    uses = Counter(word for source, _ in rows for word in words(source)) if unsaid_in else Counter()
    recalled: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for leaf, sources in unsaid_in.items():
        together = Counter(word for source in sources for word in words(source))
        shares = {word: count / uses[word] for word, count in together.items()}
        cues = sorted(word for word, share in shares.items() if share > 0.5 or share == max(shares.values()))
        recalled[leaf.role][leaf.text] = (
            [] if len(sources) >= ENOUGH or leaf.text in IMPLIED or not has_digits(leaf.text) else cues
        )
    for source, leaf in ((row[0], leaf) for row in given for leaf in unsaid(row)):
        if (cues := recalled[leaf.role].get(leaf.text, [""])) and (own := words(source)):
            recalled[leaf.role][leaf.text] = sorted({*cues, *own} - {""})
    return recalled
