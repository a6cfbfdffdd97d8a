"""Reads moments from a sentence's dates and times. A shape or way is the date's and the time's: `coming_pm`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import cast

from fairseq_compgen.values.chart import Chart, is_free, longest, places
from fairseq_compgen.values.dates import moved
from fairseq_compgen.values.durations import ends_well
from fairseq_compgen.values.mention import MOMENT, Mention, Reading
from fairseq_compgen.values.times import nearest

LONGEST_GAP = 5
"""The most words between the date and the time of one stretch: `Friday in the morning at 7`."""


def read_moments(chart: Chart, now: datetime, dates: Sequence[Mention], times: Sequence[Mention]) -> list[Mention]:
    dates = [one for one in dates if one.shape != "bare" or one.is_clear]
    clear = [one for one in dates if one.is_clear]
    starts, glue = [one.start for one in clear], places(chart.all("GLUE") + chart.all("PART"))
    nights = {one.start for one in chart.all("CLOSE") if "night" in one.fields}
    pairs = [(one, nearest(clear, starts, one)) for one in times if one.shape != "offset"]
    uses = Counter(day for clock, day in pairs if clock.is_clear)
    ranges = ((one, other) for one, other in pairwise(times) if chart.fills(one.stop, other.start, "TO"))
    opened = {other.start: cast(time, one.readings[0].value) for one, other in ranges}
    moments: list[Mention] = []
    taken: set[int] = set()

    def add(moment: Mention) -> None:
        if is_free(moment, taken):
            moments.append(moment)
            taken.update(range(moment.start, moment.stop))

    for clock, day in sorted(pairs, key=lambda pair: not pair[0].is_clear):
        if day is None:
            add(_time_alone(clock, now))
            continue
        gap = range(min(clock.stop, day.stop), max(clock.start, day.start))
        is_one = len(gap) <= LONGEST_GAP and glue.issuperset(gap) and is_free(day, taken)
        moment = _combined(day, clock, day.start in nights)
        if is_one and (clock.is_clear or not uses[day]):
            start, stop = min(clock.start, day.start), max(clock.stop, day.stop)
            has_hint = any(chart.starts(at, "PART") for at in range(start, stop))
            stands_alone = uses[day] <= 1 and (clock.shape != "hinted" or has_hint)
            moment = moment._replace(start=start, stop=stop, stands_alone=stands_alone)
        start_of_range = opened.get(clock.start)
        if start_of_range and cast(time, clock.readings[0].value) < start_of_range and day.start not in nights:
            later = (Reading(way, cast(datetime, at) + timedelta(1)) for way, at in moment.readings)
            moment = moment._replace(readings=tuple(later))  # `Friday from 11pm to 1am`
        add(moment)
    offsets = [one for one in chart.all("LATER") if ends_well(chart, one)]
    for _, start, stop, fields in longest(offsets + chart.all("NOW")):
        readings = (Reading("said", moved(now, fields)),)
        add(Mention(MOMENT, start, stop, "offset", readings, is_clear="weak" not in fields, uses_now=True))
    for day in dates:
        if not uses[day]:
            midnights = tuple(Reading(way, datetime.combine(cast(date, on), time())) for way, on in day.readings)
            add(day._replace(kind=MOMENT, shape=f"{day.shape}_alone", readings=midnights, is_clear=False))
    return moments


def _combined(day: Mention, clock: Mention, is_tonight: bool) -> Mention:
    readings = []
    for date_way, on in day.readings:
        for time_way, at in clock.readings:
            moment = datetime.combine(cast(date, on), cast(time, at))
            is_next_day = is_tonight and moment.hour < 5  # `tonight at 1`
            readings.append(Reading(f"{date_way}_{time_way}", moment + timedelta(is_next_day)))
    shape = f"{day.shape}_{clock.shape}"
    return Mention(MOMENT, clock.start, clock.stop, shape, tuple(readings), False, clock.is_clear, day.uses_now)


def _time_alone(clock: Mention, now: datetime) -> Mention:
    today = [(way, datetime.combine(now, cast(time, at))) for way, at in clock.readings]
    readings = [Reading(f"coming_{way}", moment + timedelta(moment < now)) for way, moment in today]
    readings += [Reading(f"today_{way}", moment) for way, moment in today]
    return clock._replace(kind=MOMENT, readings=tuple(readings), uses_now=True)
