"""Reads clock times.

| Shape | Example | Ways |
|---|---|---|
| `exact` | `7 pm`, `19:30`, `noon` | `said` |
| `clock`, `bare` | `half past six`, `7` | `said`, `pm`, `am`, and `daytime`, which is from 07:00 to 18:59 |
| `hinted` | `at 7 tomorrow evening`, `from 7 to 9 pm` | `hinted`, `other` |
| `offset` | `in 45 minutes`, `now` | `said` |
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from datetime import datetime, time
from typing import TypeVar

from fairseq_compgen.values.chart import Builder, Chart, Fields, Phrase, is_free, longest, places
from fairseq_compgen.values.durations import DAY, ends_well, length
from fairseq_compgen.values.mention import TIME, Mention, Reading
from fairseq_compgen.values.numbers import runs_into_count, whole, within_numbers

HOUR = 3600
HALF_DAY = 12 * HOUR

Stretch = TypeVar("Stretch", Phrase, Mention)


def _hour(fields: Fields) -> Fields | None:
    made = whole("hour", 0, 24)(fields)
    return made and (made | {"padded": True} if fields.get("digits", "").startswith("0") else made)


def _clock(fields: Fields) -> Fields | None:
    if fields["hour"] > 24 or fields.get("two", 0) > 59 or fields.get("second", 0) > 59:
        return None
    if "back" in fields and (fields["few"] > 30 or ("ranged" in fields and fields["few"] % 5)):  # `9 to 5`
        return None
    return fields


BUILDERS: dict[str, Builder] = {"HOUR": _hour, "FEW": whole("few", 1, 59), "CLOCK": _clock}


def read_times(
    chart: Chart, now: datetime, taken: set[int], numbers: Sequence[Mention], has_24_hours: bool
) -> list[Mention]:
    """The times that do not overlap the `taken` words. In a language with 24 hours, `11:45` is the morning."""
    inside = within_numbers(numbers)
    offsets = [one for one in chart.all("LATER") if abs(length(one.fields).total_seconds()) <= DAY]
    offsets = [one for one in offsets if not one.fields.keys() & {"days", "nights"} and ends_well(chart, one)]
    clocks = [one for one in chart.all("TIME") if _fits(chart, one) and not inside.intersection((one.start, one.stop))]
    phrases = longest(one for one in clocks + offsets + chart.all("NOW") if is_free(one, taken))
    phrases = [one for one in phrases if one.symbol != "TIME" or _is_possible(one.fields)]
    in_digits = {one.start for one in chart.all("COLON") if has_24_hours}
    phrases = [one._replace(fields=one.fields | {"padded": True}) if one.start in in_digits else one for one in phrases]
    busy = places(phrases) | places(chart.all("IDIOM")) | places(chart.all("SPAN"))
    parts = longest(one for one in chart.all("PART") if is_free(one, busy))
    starts = [one.start for one in parts]
    mentions = [_mention(chart, phrase, now, nearest(parts, starts, phrase)) for phrase in phrases]
    for at in range(1, len(phrases)):
        if phrases[at - 1].symbol == phrases[at].symbol == "TIME" and are_joined(chart, phrases[at - 1], phrases[at]):
            mentions[at - 1 : at + 1] = _as_range(chart, phrases[at - 1 : at + 1], mentions[at - 1 : at + 1])
    return mentions


def nearest(stretches: Sequence[Stretch], starts: Sequence[int], to: Phrase | Mention) -> Stretch | None:
    """The nearest of some stretches, which are in order and have these starts."""
    at = bisect(starts, to.start)
    around = stretches[max(at - 1, 0) : at + 1]
    return min(around, key=lambda one: max(one.start - to.stop, to.start - one.stop), default=None)


def are_joined(chart: Chart, first: Phrase, second: Phrase) -> bool:
    """Whether two phrases are the ends of a range, or alternatives."""
    return chart.fills(first.stop, second.start, "TO") or chart.fills(first.stop, second.start, "OR")


def _is_marked(fields: Fields) -> bool:
    return "half" in fields or "part" in fields


def _is_decided(fields: Fields) -> bool:
    return _is_marked(fields) or "padded" in fields or not 1 <= fields["hour"] <= 12


def _fits(chart: Chart, phrase: Phrase) -> bool:
    _, start, stop, fields = phrase
    if runs_into_count(chart, phrase) or chart.stops(start, "SIGN", "−"):
        return False
    if "ranged" in fields and fields["few"] <= 24 and chart.stops(start, "FROM"):
        return False
    if "cued" in fields or ("packed" in fields and "half" not in fields and "padded" not in fields):
        return chart.stops(start, "AT")
    return not ("loose" in fields and chart.stops(start, "FOR") and chart.fills(start, stop, "SPAN"))


def _is_possible(fields: Fields) -> bool:
    """False for `17 am` and `19 in the morning`. No part of those is a time either."""
    return fields["hour"] <= 12 or fields.get("half", fields.get("part")) != 0


def _is_clear(chart: Chart, phrase: Phrase) -> bool:
    _, start, stop, fields = phrase
    if "half" in fields or chart.stops(start, "AT", "BY"):
        return True
    if "bare" in fields and chart.starts(stop - 1, "CLOSE"):  # `10 tonight`, but not `a table for 4 tonight`
        return chart.stops(start, "NEAR") or not chart.stops(start, "FOR")
    if "bare" in fields:  # `8 in the evening`, but not `2 evening flights`
        return "part" in fields and (stop - start > 2 or chart.starts(stop - 1, "HOUR"))
    return "loose" not in fields or "part" in fields or chart.stops(start, "NEAR")


def _seconds(fields: Fields) -> int:
    """The time of day in seconds, as far as the phrase's own words tell it."""
    hour = fields["hour"]
    if "half" in fields and hour <= 12:
        hour = hour % 12 + fields["half"]
    minutes = fields.get("two", 0) + fields.get("plus", 0) + fields.get("few", 0) * (-1 if "back" in fields else 1)
    seconds = hour * HOUR + minutes * 60 + fields.get("second", 0)
    if "half" in fields or hour > 12 or (hour == 0 and fields.get("part") != 11):
        return seconds % DAY
    if "part" in fields:
        return _within(seconds, fields["part"] * HOUR)
    return seconds if "padded" in fields else _within(seconds, HOUR)  # `quarter to one` is 12:45


def _within(seconds: int, start: int) -> int:
    """The time that looks the same on a clock face, in the twelve hours from `start`."""
    return (start + (seconds - start) % HALF_DAY) % DAY


def _readings(**ways: int) -> tuple[Reading, ...]:
    return tuple(Reading(way, time(at // HOUR, at // 60 % 60, at % 60)) for way, at in ways.items())


def _hinted(mention: Mention, seconds: int, start: int) -> Mention:
    hinted = _within(seconds, start)
    readings = _readings(hinted=hinted, other=(hinted + HALF_DAY) % DAY)
    return mention._replace(shape="hinted", readings=readings, stands_alone=False)


def _mention(chart: Chart, phrase: Phrase, now: datetime, part: Phrase | None) -> Mention:
    symbol, start, stop, fields = phrase
    if symbol != "TIME":
        later = Reading("said", (now + length(fields)).time())
        return Mention(TIME, start, stop, "offset", (later,), is_clear="weak" not in fields, uses_now=True)
    said = _seconds(fields)
    mention = Mention(TIME, start, stop, "exact", _readings(said=said), is_clear=_is_clear(chart, phrase))
    if _is_decided(fields):
        return mention
    if part is not None:
        return _hinted(mention, said, part.fields["part"] * HOUR)
    readings = _readings(said=said, pm=_within(said, HALF_DAY), am=_within(said, 0), daytime=_within(said, 7 * HOUR))
    return mention._replace(shape="bare" if "bare" in fields else "clock", readings=readings)


def _as_range(chart: Chart, phrases: list[Phrase], ends: list[Mention]) -> list[Mention]:
    """Where one end of a range tells the half of the day, the other end is the nearest such time."""
    (first, second), (opening, closing) = ends, (one.fields for one in phrases)
    if _is_decided(closing) and second.is_clear and not _is_decided(opening):
        first = _hinted(first, _seconds(opening), _seconds(closing) - HALF_DAY)
    elif _is_decided(opening) and first.is_clear and not _is_decided(closing):
        second = _hinted(second, _seconds(closing), _seconds(opening) + 1)
    elif not _is_decided(closing) and chart.stops(first.start, "FROM") and _seconds(closing) < _seconds(opening):
        return [first._replace(stands_alone=False), _hinted(second, _seconds(closing), _seconds(opening))]  # `9 to 5`
    else:
        return ends
    is_sure = chart.stops(first.start, "FROM") or not chart.words[first.stop].isalpha()  # not `for 4 to 8pm`
    return [one._replace(stands_alone=False, is_clear=one.is_clear or is_sure) for one in (first, second)]
