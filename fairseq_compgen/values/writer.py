"""Says a value in words. Templates propose wordings, and the first that `find` reads back as the value is taken."""

from __future__ import annotations

import functools
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from random import Random
from typing import TYPE_CHECKING, Any

from fairseq_compgen.core.text import cut_text, text_of
from fairseq_compgen.values.chart import Chart, Fields
from fairseq_compgen.values.durations import SECONDS
from fairseq_compgen.values.languages import LANGUAGES, UNITS, calendar_names, unit_name
from fairseq_compgen.values.mention import DATE, DURATION, MOMENT, NUMBER, TIME, Mention, Value
from fairseq_compgen.values.phrasings import ARTICLES, NIGHTS, ORDINALS, PARTS, PHRASINGS, SHARED, SHORT_UNITS
from fairseq_compgen.values.reader import find, parse

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

IN_WORDS = 0.4
"""The share of wordings whose numbers are spelled out."""

PLAIN_SHAPES = {
    NUMBER: {"cardinal"},
    DURATION: {"units"},
    TIME: {"exact"},
    DATE: {"full", "month_day", "weekday_month_day", "weekday", "close"},
}
"""The shapes that are preferred where there are no old words to follow."""


def say(
    kind: str, value: Value, language: str, now: datetime, rng: Random, like: Sequence[str] | None = None
) -> str | None:
    """Words that `find` reads whole, and by their first reading, as `value`; or None if there are none.

    With `like`, the tokens of a mention, they have that mention's shape and fit its place: `45 minute` gives
    `90 minute`, and `Friday` gives `Monday` or, for a date that is weeks away, None.
    """
    if language not in LANGUAGES:
        return None
    now = now.replace(tzinfo=None)
    old = None if like is None else _whole(kind, text_of(like), language, now)
    if like is not None and old is None:
        return None
    tokens = cut_text(text_of(like or ()))
    style = parse(tokens, (language,))[1]
    ambiguous = None
    for text in _Writer(language, now, rng, tokens, style).wordings(kind, value):
        new = _whole(kind, text, language, now)
        if new is None or new.readings[0].value != value:
            continue
        if old is None:
            if new.stands_alone and (new.shape.endswith("_exact") or new.shape in PLAIN_SHAPES.get(kind, ())):
                return text
            ambiguous = ambiguous or (text if new.stands_alone and new.is_clear else None)
        elif new.shape == old.shape and (text.split()[0] in ARTICLES) == (style.words[0] in ARTICLES):
            return text
    return ambiguous


def _whole(kind: str, text: str, language: str, now: datetime) -> Mention | None:
    tokens = cut_text(text)
    mentions = find(tokens, (language,), now)
    return next((one for one in mentions if (one.kind, one.start, one.stop) == (kind, 0, len(tokens))), None)


@functools.cache
def _speller(language: str) -> RbnfEngine:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)


@functools.lru_cache(10_000)
def _spelled(number: Decimal, language: str, rules: str = "spellout-numbering") -> str:
    return _speller(language).format_number(int(number), ruleset_names=[rules]).text.replace("\xad", "")


@dataclass(frozen=True)
class _Number:
    """A number in a template. `phrasings.py` describes its formats."""

    value: Decimal
    language: str
    in_words: bool

    def __format__(self, spec: str) -> str:
        number, is_whole = self.value, self.value % 1 == 0
        if "/" in spec:
            return spec.split("/")[number != 1]
        if spec.isdecimal():
            return format(int(number), spec)
        if spec in ("th", "dth"):
            if spec == "th" and self.in_words and self.language in ORDINALS and is_whole and 0 < number < 100:
                return _spelled(number, self.language, ORDINALS[self.language])
            return f"{number:f}{self._ending()}"
        # Outside English, a final `one` agrees with its noun.
        is_sayable = abs(number) < 10_000 and (self.language == "en" or (is_whole and abs(number) % 10 != 1))
        if spec == "w" or (not spec and self.in_words and is_sayable):
            whole, _, decimals = f"{number:f}".partition(".")
            digits = [_spelled(Decimal(digit), self.language) for digit in decimals]
            point = [LANGUAGES[self.language].point] if digits else []
            return " ".join([_spelled(Decimal(whole), self.language), *point, *digits])
        return f"{number:f}".replace(".", LANGUAGES[self.language].decimal_mark)

    def _ending(self) -> str:
        endings, number = LANGUAGES[self.language].ordinal_endings.split(), int(self.value)
        if self.language == "en":
            return endings[number % 10 - 1] if 0 < number % 10 < 4 and number // 10 % 10 != 1 else "th"
        return "e" if self.language == "fr" and number != 1 else endings[0]


@dataclass(frozen=True)
class _Writer:
    language: str
    now: datetime
    rng: Random
    like: tuple[str, ...]
    style: Chart
    """The old words, if any, and their phrases."""

    def wordings(self, kind: str, value: Any) -> Iterator[str]:
        """The kind's templates in random order, filled in. Most say another value."""
        source = f"{SHARED.get(kind, '')};{PHRASINGS.get(self.language, {}).get(kind, '')}"
        templates = [one.strip() for one in re.split("[;\n]", source) if one.strip()]
        if kind == MOMENT:
            yield from self._moments(value, templates)
            return
        fill: Fields = {NUMBER: self._number, DURATION: self._duration, TIME: self._time, DATE: self._date}
        fields = fill[kind](value)
        templates = fields.pop("templates", templates)
        for in_words in (True, False) if self.rng.random() < IN_WORDS else (False,):
            numbers = {name: self._wrapped(one, in_words) for name, one in fields.items() if one is not None}
            for template in self.rng.sample(templates, len(templates)):
                with suppress(KeyError):
                    text = template.format_map(numbers)
                    yield text.replace("-", " ") if in_words and self._drops_hyphen(text) else text

    def _drops_hyphen(self, text: str) -> bool:
        return self.language == "en" and "ty-" in text and self.rng.random() < 0.7  # `twenty two`

    def _wrapped(self, field: Any, in_words: bool) -> Any:
        if isinstance(field, str):
            return field
        return _Number(Decimal(format(Decimal(field).normalize(), "f")), self.language, in_words)

    def _old(self, symbol: str) -> str | None:
        """The old words' last phrase of this symbol."""
        return next((" ".join(self.style.words[one.start : one.stop]) for one in self.style.all(symbol)), None)

    def _number(self, number: Decimal) -> Fields:
        number = Decimal(number)
        if not number.is_finite() or abs(number) >= 10**15 or number != round(number, 9):
            return {"templates": []}
        if number == round(number, 2) and re.fullmatch(r"\d[\d.,]*[.,]\d\d", text_of(self.like)):  # a price: `4.50`
            price = f"{number:.{2 if number % 1 else 0}f}".replace(".", LANGUAGES[self.language].decimal_mark)
            return {"price": price, "templates": ["{price}"]}
        whole, cents = divmod(100 * number, 100)
        top, below = number.as_integer_ratio()
        return {
            "n": number,
            "halves": whole if cents == 50 and whole > 0 else None,
            "grouped": f"{number:,f}" if number >= 1000 else None,
            **({"whole": whole, "cents": cents} if cents else {}),
            **({"hundreds": whole // 100, "cents_of": whole % 100} if 100 < whole < 10_000 else {}),
            **({"top": top, "below": below} if top < below <= 10 else {}),
            "currency": self._old("CURRENCY"),
            "cent": self._old("CENT"),
        }

    def _duration(self, span: timedelta) -> Fields:
        seconds = Decimal(str(span.total_seconds()))
        units = [unit for unit in UNITS[2:] if seconds >= SECONDS[unit]] or ["minutes" if not seconds else "seconds"]
        exact = next((unit for unit in units if seconds % SECONDS[unit] == 0), units[-1])
        fields: Fields = {"count": seconds / SECONDS[exact], "unit": self._unit(exact, seconds / SECONDS[exact])}
        old = self.style.all("UNIT")[0].fields if self.style.all("UNIT") else {}
        if old.get("unit") == "nights":
            nights = f"{{count}} {{count:{NIGHTS[self.language]}}}"
            is_before_noun = self.language == "en" and self._is_before_noun()
            templates = ["{count} night" if is_before_noun else nights] if span % timedelta(1) == timedelta() else []
            return {"count": span.days, "templates": templates}
        if "short" in old and exact in SHORT_UNITS:
            return {**fields, "unit": SHORT_UNITS[exact], "templates": ["{count} {unit}"]}
        if self.language == "en" and "singular" in old and self._is_before_noun():
            return {**fields, "unit": self._unit(exact, 1), "templates": ["{count} {unit}", "{count:d}-{unit}"]}
        fields["bare"] = seconds / 60 if seconds % 30 == 0 else None
        if seconds % 60 == 0 and seconds <= 3 * 3600:
            fields |= {"minutes": seconds / 60, "minutes_unit": self._unit("minutes", seconds / 60)}
        if exact != units[0] and units[0] != "weeks":
            large, rest = divmod(seconds, SECONDS[units[0]])
            small = rest / SECONDS[exact]
            fields |= {"large": large, "large_unit": self._unit(units[0], large)}
            fields |= {"small": small, "small_unit": self._unit(exact, small)}
            fields["halves"] = large if rest == 1800 else None
            if seconds > 180 * SECONDS[exact] and small < 60 and self.language in PHRASINGS:  # not `241 minutes`
                del fields["count"]
        return fields

    def _is_before_noun(self) -> bool:
        """Whether the old words are like those of `a 45 minute timer`: a singular unit after a number other than 1."""
        last = len(self.style.words) - 1
        counts = [one.fields["n"] for one in self.style.all("NUM") if one.stop == last]
        return bool(counts) and counts[-1] != 1 and not self.style.words[last].endswith("s")

    def _unit(self, unit: str, count: Decimal | int) -> str:
        return unit_name(self.language, unit, count != 1)

    def _span(self, span: timedelta) -> str | None:
        return say(DURATION, span, self.language, self.now, self.rng) if span else None

    def _time(self, at: time) -> Fields:
        minute, parts = at.minute, PARTS.get(self.language)
        ahead = (datetime.combine(self.now, at) - self.now) % timedelta(1)
        return {
            "h24": at.hour,
            "h": (at.hour - 1) % 12 + 1,
            "next": at.hour % 12 + 1,
            "m": minute,
            "s": at.second or None,
            "mm": minute or None,
            "tens": minute if minute >= 10 else None,
            "ones": minute if 0 < minute < 10 else None,
            "past": minute if minute in (5, 10, 20, 25) else None,
            "to": 60 - minute if minute in (35, 40, 50, 55) else None,
            "half": "am" if at.hour < 12 else "pm",
            "dotted": "a.m." if at.hour < 12 else "p.m.",
            "part": parts and parts[bisect((4, 12, 18), at.hour)],
            "span": self._span(ahead) if self._old("LATER") or self._old("NOW") else None,
        }

    def _date(self, day: date) -> Fields:
        (months, weekdays), short = calendar_names(self.language), calendar_names(self.language, "abbreviated")[0]
        days = abs((day - self.now.date()).days)
        return {
            "year": day.year,
            "month": day.month,
            "day": day.day,
            "Month": months[day.month],
            "Mon": short[day.month],
            "Weekday": weekdays[day.weekday()],
            "days": days if days > 1 else None,
            "span": self._span(timedelta(days)) if self.like and days <= 60 else None,
        }

    def _moments(self, moment: datetime, templates: list[str]) -> Iterator[str]:
        """Joins a date and a time, each like that of the old words, and in the same order."""
        old = {one.kind: one for one in find(self.like, (self.language,), self.now) if one.is_clear or one.kind == TIME}
        is_time_first = DATE in old and TIME in old and old[TIME].start < old[DATE].start
        templates = [one for one in templates if one.startswith("{time}") == is_time_first] + ["{date}, {time}"]
        parts: Fields = {}
        for kind, value in (DATE, moment.date()), (TIME, moment.time()):
            like = self.like[old[kind].start : old[kind].stop] if kind in old else None
            if words := say(kind, value, self.language, self.now, self.rng, like):
                parts[kind] = words
                yield words
        if day := _whole(DATE, parts.get(DATE, ""), self.language, self.now):
            takes_on = day.shape.endswith(("day", "full", "numeric")) and not day.shape.startswith(("next", "last"))
            parts["day" if takes_on else "close"] = parts[DATE]
        if parts.get(TIME, "").startswith(ARTICLES):
            parts["time_with_article"] = parts[TIME]
        if self._old("LATER") and (span := self._span(moment - self.now)):
            parts["span"] = span
        for template in templates:
            with suppress(KeyError):
                yield template.format_map(parts)
