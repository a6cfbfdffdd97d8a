"""Says values that no training row has, in words that fit where a row's own value stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from random import Random
from typing import NamedTuple

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import JOINER, bare, cut_text, text_of
from fairseq_compgen.values.formats import Format
from fairseq_compgen.values.languages import common_words, likeliest
from fairseq_compgen.values.mention import NUMBER, Value
from fairseq_compgen.values.roles import Leaf, Pointer, Roles
from fairseq_compgen.values.today import written_in
from fairseq_compgen.values.writer import say

OPEN = 4
"""A role gets new values if training has this many. With fewer it may be a closed set, such as 2.4 and 5."""

TRIES = 2
"""How many values are tried for each one that is wanted. Most dates cannot be said as a weekday, for example."""

WORDINGS = 4
"""A value of `--values` is said in up to this many ways."""

IN_ALL, FEWEST, MOST, MOST_STYLES = 600, 8, 30, 80
"""About IN_ALL wordings are made, from FEWEST to MOST for each of the commonest styles."""

READ = "read"
"""Starts the label of a rule whose words are new, and whose value is read from them."""


class Site(NamedTuple):
    """A value of a training row, and where its sentence says it."""

    leaf: Leaf
    source: Words
    pointer: Pointer

    @property
    def words(self) -> Words:
        return self.source[self.pointer.start : self.pointer.stop]

    @property
    def is_spelled(self) -> bool:
        """Whether the sentence has the value as the target writes it, but for the commas of `200,000`."""
        return text_of(self.words).replace(",", "") == self.leaf.text.replace(",", "")

    @property
    def stands_alone(self) -> bool:
        return not self.pointer.mention or self.pointer.mention.stands_alone

    @property
    def is_glued(self) -> bool:
        """Whether it touches a sign or a unit, as in `£5` or `80%`, and so must be in digits."""
        before, after = ("".join(self.source[at : at + 1]) for at in (self.pointer.start - 1, self.pointer.stop))
        return before.endswith(JOINER) or (after.startswith(JOINER) and bare(after) not in ".,;?!")

    @property
    def style(self) -> tuple[object, ...]:
        """A key that is equal for sites in which the same words fit."""
        mention = self.pointer.mention
        # `an hour`, `45 minute` and `45 minutes` fit different places.
        first, *rest = self.words
        form = rest and (first.isalpha() and len(first) < 3, rest[-1].endswith("s"))
        return self.leaf.role, mention and mention.shape, self.pointer.marks, self.is_glued, tuple(form)

    @property
    def value(self) -> Value | None:
        """What its words say, if other words may replace them. A `1` may not, as its noun agrees with it."""
        mention = self.pointer.mention
        if not (mention and mention.stands_alone) or (mention.kind == NUMBER and mention.readings[0].value in (0, 1)):
            return None
        return mention.readings[0].value


class Said(NamedTuple):
    words: Words
    text: str
    """The value as its role writes it."""


def for_each_style(styles: Sequence[Sequence[Site]], roles: Roles) -> list[list[Said]]:
    """New values for each group of sites. They are the same for every seed, as the dictionaries must have them.

    A role whose rows all spell their values as the target does, as with years or room numbers, keeps to its own.
    """
    worded = {site.leaf.role for sites in styles for site in sites if not site.is_spelled}
    seen: dict[str, list[Value]] = defaultdict(list)
    for site in (site for sites in styles for site in sites):
        if site.value is not None and site.leaf.role in worded:
            seen[site.leaf.role].append(site.value)
    commonest = sorted(range(len(styles)), key=lambda at: -len(styles[at]))[:MOST_STYLES]
    count, rng = min(max(IN_ALL // max(len(commonest), 1), FEWEST), MOST), Random(0)
    return [
        _new_values(sites, seen[sites[0].leaf.role], count, roles, rng) if at in commonest else []
        for at, sites in enumerate(styles)
    ]


def _new_values(sites: Sequence[Site], seen: Sequence[Value], count: int, roles: Roles, rng: Random) -> list[Said]:
    """Up to `count` wordings for sites of one style. Their values lie among those `seen` in the role."""
    found: dict[Said, None] = {}
    for _ in range(TRIES * count if len(set(seen)) >= OPEN else 0):
        site = rng.choice(sites)
        if len(found) < count and (old := site.value) is not None:
            alike = [one for one in seen if type(one) is type(old)]
            value = _near(old, alike, rng)
            if site.pointer.format.is_partial and isinstance(value, time) and isinstance(old, time):
                value = value.replace(minute=old.minute)  # the role has only the hour
            found |= dict.fromkeys(_said(value, site, roles, rng))
    return list(found)


def wordings(text: str, wording: str, sites: Sequence[Site], roles: Roles, rng: Random) -> list[Said]:
    """Words for a value that the user lists. Its own `wording` counts if that says it, unit and all."""
    site, given = sites[0], cut_text(wording)
    pointers = roles.pointers(site.leaf._replace(text=text), given)
    is_whole = any(one.stop - one.start == len(given) and (not one.mention or one.mention.is_clear) for one in pointers)
    is_own = wording != text and (is_whole or (not pointers and roles.supports(site.leaf._replace(text=text), given)))
    is_own = is_own or bool(pointers and all(one.is_spelled for one in sites))
    found = dict.fromkeys([Said(given, text)] * is_own)
    for value in _meant(text, site.pointer.format, roles) if not is_own else ():
        tried = (_said(value, rng.choice(sites), roles, rng) for _ in range(WORDINGS))
        found |= {
            Said(one.words, text): None
            for own in tried
            for one in own
            if one.text == text or (site.pointer.format.writes(value, one.text) and not site.leaf.is_text)
        }
    return list(found) or [Said(given, text)] * is_whole


def _meant(text: str, format: Format, roles: Roles) -> list[Value]:
    amount = format.amount(text)
    return written_in(text, roles.languages, (format.kind,))[:1] if amount is None else [amount]


def _said(value: Value | None, site: Site, roles: Roles, rng: Random) -> Iterator[Said]:
    """Yields the value in words like the site's, if it can be said so."""
    words = folded(site.source)
    language = likeliest(words, list(roles.languages))[0]
    if value is None or site.value is None:
        return
    if not (text := say(site.pointer.format.kind, value, language, roles.now, rng, site.words)):
        return
    new = cut_text(text)
    # A sentence that shows no sign of the language, as one in Italian or Japanese, gets no words of it.
    spelled = set(filter(str.isalpha, folded(new))).difference(words)
    is_foreign = common_words(language).isdisjoint(words) and not any(bare(word).isalpha() for word in site.words)
    if spelled and (is_foreign or site.is_glued):
        return
    if leaf := roles.read(site.leaf.role, new + site.pointer.marks, new):
        yield Said(new, leaf.text)


def _near(old: Value, seen: Sequence[Value], rng: Random) -> Value | None:
    """A value within the range of those seen, and as round as one of them."""
    if isinstance(old, Decimal):
        number = _between([one for one in seen if isinstance(one, Decimal)], Decimal(1), rng)
        return None if number in (0, 1) else number
    if isinstance(old, timedelta):
        seconds = [Decimal(str(one.total_seconds())) for one in seen if isinstance(one, timedelta)]
        like = rng.choice(seconds)
        unit = next((size for size in (86400, 3600, 60) if like % size == 0), 1)
        return timedelta(seconds=float(_between(seconds, Decimal(unit), rng, like))) or None
    if isinstance(old, time):
        return _clock(old, rng)
    if not 1900 < old.year < 3000:
        return None
    moved: date = old + timedelta(rng.randint(-3, 3) if rng.random() < 0.4 else rng.randint(-30, 200))
    return datetime.combine(moved, _clock(old.time(), rng)) if isinstance(old, datetime) else moved


def _between(seen: Sequence[Decimal], unit: Decimal, rng: Random, like: Decimal | None = None) -> Decimal:
    like = rng.choice(seen) if like is None else like
    steps = (Decimal(step) * unit for step in ("1000", "100", "10", "5", "1", "0.5", "0.25", "0.1", "0.01", "0.001"))
    fitting = [step for step in steps if like % step == 0 and (step <= unit or step * 3 <= abs(like))] or [unit]
    step = rng.choice([one for one in fitting if one >= min(unit, fitting[0])][:3])
    number = (like * Decimal(str(round(rng.uniform(0.4, 2), 3))) / step).to_integral_value() * step
    return number if min(seen) <= number <= max(seen) else like


def _clock(old: time, rng: Random) -> time:
    """A time within three hours of the old one. It stays on the hour more often if that was."""
    minute = 0 if rng.random() < (0.6 if old.minute == 0 else 0.15) else rng.choice((15, 30, 30, 45, *range(5, 60, 5)))
    return time((old.hour + rng.randint(-3, 3)) % 24, minute)
