"""Joins the values of a target to the words that say them, in both directions.

A model does not write `"18:30"`. It copies `half past six`, and the role's format writes the time. Where the words
have several readings, it adds a mark for one that is not the usual: `half past six <pm>`.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from typing import Any, NamedTuple

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.text import bare, cut_text, text_of
from fairseq_compgen.values.formats import COPY, UNITS, Format
from fairseq_compgen.values.mention import DATE, DURATION, MOMENT, TIME, Mention, Reading, Value
from fairseq_compgen.values.reader import find
from fairseq_compgen.values.today import days_that_may_give

_MARK = re.compile(r"<([a-z_]+)>|<format:([0-9]{1,3})>")

_CODE = re.compile(r"[0-9]{3,}|[0-9]+(\.[0-9]+)+")
"""As a text this is copied as it is, since the code `007` is not 7, nor the version `3.10` 3.1."""


class Leaf(NamedTuple):
    """A value of a target."""

    role: str
    text: str
    is_text: bool
    """Whether it is in quotes."""


class Pointer(NamedTuple):
    """The words that give a value."""

    start: int
    stop: int
    marks: Words
    mention: Mention | None
    """None for words that are only copied."""
    format: Format


@dataclass(frozen=True)
class Role:
    formats: Sequence[Format]
    """The usual one first."""
    is_text: bool
    ways: Mapping[str, str] = field(default_factory=dict)
    """By kind and shape, as `date weekday`, the usual way, where that is not the reader's first."""
    recalled: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values that training has with no words to read them from, each with its cues: `full` for 100.
    One without cues often goes unsaid, and needs none."""
    hours: Sequence[int] = ()
    """The earliest and the latest hour of training's times, if it has enough to tell."""
    takes_days: bool = False
    """Whether training has a day without a time as a moment, which is then its midnight."""

    def must_say(self, leaf: Leaf) -> bool:
        """False for a constant such as `null`. `"Easter"` is no date, though, unless the role also copies."""
        return has_digits(leaf.text) or (leaf.is_text and COPY not in self.formats)


def is_mark(token: str) -> bool:
    return token[:1] == "<" and bool(_MARK.fullmatch(token))


def slot_of(role: str) -> str:
    """Returns a role without its function: `city` for `book.city`. A position or a list item keeps its owner."""
    owner, _, name = role.rpartition(".")
    return f"{owner.rpartition('.')[2]}.{name}" if name == "*" or name.isdecimal() else name


def has_digits(text: str) -> bool:
    return any(map(str.isdecimal, text))


def is_day_alone(mention: Mention) -> bool:
    return mention.shape.endswith("_alone")


def _is_within(value: Value, hours: Sequence[int]) -> bool:
    return not isinstance(value, time | datetime) or hours[0] - 1 <= value.hour <= hours[1] + 1


def way_key(mention: Mention) -> str:
    return f"{mention.kind} {mention.shape}"


@dataclass(frozen=True, eq=False)
class Roles:
    """The roles whose values are read. It is falsy if there are none."""

    by_name: Mapping[str, Role] = field(default_factory=dict)
    languages: tuple[str, ...] = ("en",)
    now: datetime = field(default_factory=datetime.now)
    preferred: Sequence[str] = ()
    """The ways, the commonest in training first. It decides the mark where several ways give one value."""
    drifts: bool = False
    """Whether the training rows count `tomorrow` from different days."""

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Roles:
        """Opens what `learn_roles` gave. Where the rows show no `now`, it is the clock."""
        if not stored:
            return cls()
        roles = {
            name: Role(**{**own, "formats": [Format(*one) for one in own["formats"]]})
            for name, own in stored["roles"].items()
        }
        clock = datetime.now().replace(second=0, microsecond=0)
        now = datetime.fromisoformat(stored["now"]) if stored["now"] else clock
        return cls(roles, tuple(stored["languages"]), now, stored["preferred"], stored["drifts"])

    def __bool__(self) -> bool:
        return bool(self.by_name)

    def __contains__(self, role: str) -> bool:
        return role in self.by_name

    @property
    def need_now(self) -> bool:
        return any(one.kind in (TIME, DATE, MOMENT) for role in self.by_name.values() for one in role.formats)

    def mentions(self, source: Words, kind: str, role: Role | None = None) -> list[Mention]:
        found = (one for one in find(source, self.languages, self.now) if one.kind == kind)
        return [one for one in found if not (role and is_day_alone(one)) or role.takes_days]

    def usual(self, role: Role, mention: Mention, format: Format) -> Reading:
        """The reading that needs no mark. A number without a unit is in the role's own."""
        own = UNITS.get(format.factor.lstrip("-")) if mention.kind == DURATION and format.is_numeric else None
        way = role.ways.get(way_key(mention), own if mention.shape == "bare" else None)
        usual = next((one for one in mention.readings if one.way == way), mention.readings[0])
        if role.hours and "hinted" not in mention.shape and not _is_within(usual.value, role.hours):
            # Where meetings are from 8 to 17, `at 3` is in the afternoon.
            return next((one for one in mention.readings if _is_within(one.value, role.hours)), usual)
        return usual

    @functools.lru_cache(4096)  # noqa: B019
    def pointers(self, leaf: Leaf, source: Words) -> Sequence[Pointer]:
        """Every stretch that gives the value, the plainest first."""
        role = self.by_name.get(leaf.role)
        if role is None or role.is_text != leaf.is_text:
            return []
        found = [
            one
            for one in self._candidates(role, leaf.text, source)
            if self._gives(role, source[one.start : one.stop] + one.marks, source, leaf.text)
        ]
        found = found or (list(self._on_another_day(role, leaf.text, source)) if self.drifts else [])
        return sorted(found, key=lambda one: (len(one.marks), bool(one.mention and not one.mention.is_clear)))

    def _candidates(self, role: Role, text: str, source: Words) -> Iterator[Pointer]:
        for number, format in enumerate(role.formats):
            marks: Words = (f"<format:{number}>",) * bool(number)
            if format == COPY and (words := cut_text(text)):
                for start in occurrences(tuple(map(bare, words)), tuple(map(bare, source))):
                    yield from (Pointer(start, start + len(words), own, None, COPY) for own in ((), marks))
            for mention in self.mentions(source, format.kind, role):
                ways = [one.way for one in mention.readings if format.writes(one.value, text)]
                if self.usual(role, mention, format).way in ways:
                    yield Pointer(mention.start, mention.stop, marks, mention, format)
                elif ways:
                    way = min(ways, key=lambda way: [*self.preferred, way].index(way))
                    yield Pointer(mention.start, mention.stop, (*marks, f"<{way}>"), mention, format)

    def _on_another_day(self, role: Role, text: str, source: Words) -> Iterator[Pointer]:
        """Finds words that give the date if today is another day. Such a row still teaches what to copy."""
        format = role.formats[0]
        for mention in (one for one in self.mentions(source, format.kind) if one.uses_now):
            words = source[mention.start : mention.stop]
            days = days_that_may_give(text, mention, self.languages, self.now)
            if any(replace(self, now=day)._gives(role, words, source, text) for day in days):
                yield Pointer(mention.start, mention.stop, (), mention._replace(stands_alone=False), format)

    def _gives(self, role: Role, tokens: Words, source: Words, text: str) -> bool:
        if (found := self._read(role, tokens, source)) is None:
            return False
        written, reading, format = found
        return written == text or (reading is not None and format.writes(reading.value, text))

    def pointed(self, leaves: Sequence[Leaf], source: Words) -> list[Pointer | None]:
        """A pointer for each value of a target. Two equal values get two stretches, if the sentence has two."""
        chosen: list[Pointer | None] = []
        for leaf in leaves:
            taken = {one.start for one in chosen if one}
            found = self.pointers(leaf, source)
            chosen.append(min(found, key=lambda one: (len(one.marks), one.start in taken), default=None))
        return chosen

    def read(self, name: str, tokens: Words, source: Words) -> Leaf | None:
        """The value for the tokens that a model wrote between quotes, or None if they give none."""
        role = self.by_name[name]
        if found := self._read(role, tokens, source):
            return Leaf(name, found[0], role.is_text)
        text = text_of(tokens)
        is_own = role.is_text or text.casefold() in map(str.casefold, role.recalled)
        return Leaf(name, text, True) if is_own and not any(map(is_mark, tokens)) else None

    def _read(self, role: Role, tokens: Words, source: Words) -> tuple[str, Reading | None, Format] | None:
        """Returns the value's text, reading and format. Words that overlap a mention stand for all of it."""
        marks = [found for token in tokens if token[:1] == "<" and (found := _MARK.fullmatch(token))]
        words = tokens[: len(tokens) - len(marks)]
        number = next((int(one[2]) for one in marks if one[2]), 0)
        if not words or number >= len(role.formats) or not (starts := occurrences(words, source)):
            return None
        format, may_copy, said = role.formats[number], COPY in role.formats, text_of(words)
        places = [(start, start + len(words)) for start in starts]

        def fit(mention: Mention) -> tuple[bool, int, bool]:
            shared = max(min(stop, mention.stop) - max(start, mention.start) for start, stop in places)
            return (mention.start, mention.stop) in places, shared, mention.is_clear

        is_code = may_copy and _CODE.fullmatch(said) and format.factor == "1"
        mention = max(self.mentions(source, format.kind, role), key=fit, default=None)
        if mention is None or is_code or fit(mention)[1] < 1 or (may_copy and not fit(mention)[0]):
            return (said, None, COPY) if may_copy else None
        ways = {one[1] for one in marks}
        reading = next((one for one in mention.readings if one.way in ways), self.usual(role, mention, format))
        return format.write(reading.value), reading, format

    def may_start(self, name: str, word: str, source: Words) -> bool:
        """Whether a model may open the role's quotes with this word. A search skips words that give no value."""
        role = self.by_name[name]
        if COPY in role.formats or any(text.casefold().startswith(bare(word).casefold()) for text in role.recalled):
            return True
        mentions = (one for format in role.formats for one in self.mentions(source, format.kind, role))
        return any(word in source[one.start : one.stop] for one in mentions)

    def supports(self, leaf: Leaf, source: Words) -> bool:
        """Whether a sentence says this value, or training shows that it goes without saying."""
        role = self.by_name.get(leaf.role)
        if role is None or not role.must_say(leaf) or self.pointers(leaf, source):
            return True
        cues = role.recalled.get(leaf.text)
        return cues is not None and (not cues or any(word in cues for word in folded(source)))
