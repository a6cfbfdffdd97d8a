"""Reads durations. A month is 30 days and a year 365; `dates.py` counts them on the calendar."""

from __future__ import annotations

from datetime import timedelta
from decimal import Decimal

from fairseq_compgen.values.chart import Builder, Chart, Fields, Phrase, is_free, longest
from fairseq_compgen.values.mention import DURATION, Mention, Reading
from fairseq_compgen.values.numbers import runs_into_count

DAY = 86_400
SECONDS = {
    "years": 365 * DAY,
    "months": 30 * DAY,
    "weeks": 7 * DAY,
    "days": DAY,
    "nights": DAY,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
}

LONGEST = 1000 * SECONDS["years"]


def length(fields: Fields) -> timedelta:
    """The length of a SPAN, which is negative after `ago`."""
    seconds = sum(fields.get(unit, 0) * size for unit, size in SECONDS.items())
    return timedelta(seconds=round(float(-seconds if "back" in fields else seconds), 2))


def _piece(fields: Fields) -> Fields | None:
    unit, count = fields["unit"], (fields["n"] + fields.get("extra", 0)) * fields.get("times", 1)
    is_letter = "short" in fields and "weak" in fields
    if count * SECONDS[unit] > LONGEST or ("article" in fields and is_letter):
        return None
    is_weak = (is_letter and "digits" in fields) or (unit == "seconds" and count == 1 and "digits" not in fields)
    if is_letter and not is_weak:
        return None
    return {unit: Decimal(count), **({"weak": True} if is_weak else {})}


def _span(fields: Fields) -> Fields | None:
    units = [name for name in fields if name in SECONDS]
    sizes = [SECONDS[unit] for unit in units]
    if sizes != sorted(set(sizes), reverse=True) or ("nights" in fields and len(units) > 1):
        return None
    if "two" in fields:  # `one hour fifteen`
        smaller = {"hours": "minutes", "minutes": "seconds"}.get(units[0])
        if smaller is None or fields["two"] > 59 or fields[units[0]] % 1:
            return None
        if "added" in fields and smaller != "minutes":  # `timers for 10 minutes and 15`
            return None
        fields[smaller] = fields["two"]
    if len(units) > 1:
        fields.pop("weak", None)
    return fields


BUILDERS: dict[str, Builder] = {"PIECE": _piece, "SPAN": _span}


def read_durations(chart: Chart, taken: set[int]) -> list[Mention]:
    """The durations with a unit, and `1:30` as a guess. None overlaps the `taken` words."""
    spans = [one for one in chart.all("SPAN") if ends_well(chart, one)]
    mentions = []
    for symbol, start, stop, fields in longest(one for one in spans + chart.all("COLON") if is_free(one, taken)):
        if symbol == "SPAN":
            is_time = chart.stops(start, "AT", "NEAR") and chart.fills(start, stop, "CLOCK")  # `à 7 heures`
            readings = (Reading("said", length(fields)),)
            is_clear = "weak" not in fields and not is_time
            mentions.append(Mention(DURATION, start, stop, "units", readings, is_clear=is_clear))
        elif fields["two"] < 60 and not chart.stops(start, "AT") and not chart.starts(stop, "HALF", "OCLOCK"):
            hours = timedelta(hours=fields["hour"], minutes=fields["two"], seconds=fields.get("second", 0))
            ways = Reading("hours", hours), Reading("minutes", hours if "second" in fields else hours / 60)
            mentions.append(Mention(DURATION, start, stop, "colon", ways, is_clear=False))
    return mentions


def ends_well(chart: Chart, span: Phrase) -> bool:
    """False if the last number of a span such as `an hour and twenty` may start something else, or end a range."""
    goes_on = "".join(chart.words[span.stop : span.stop + 1]).isalpha() and not chart.starts(span.stop, "COMMON")
    is_other = goes_on or chart.starts(span.stop, "HALF") or chart.stops(span.start, "FROM")
    return not runs_into_count(chart, span) and not ("added" in span.fields and is_other)


def guess_duration(chart: Chart, number: Mention) -> Mention | None:
    """A number without a unit as a duration: `snooze for ten`. It has the other end's unit in `2 to 3 hours`."""
    count = number.readings[0].value
    if not (isinstance(count, Decimal) and 0 <= count * DAY <= LONGEST):
        return None
    if (link := chart.longest_from(number.stop, "TO", "OR")) and (end := chart.longest_from(link.stop, "PIECE")):
        unit = next(name for name in end.fields if name in SECONDS)
        is_range = chart.stops(number.start, "FROM") or not chart.starts(number.stop, "AND")
        if is_range and count < end.fields[unit]:
            said = (Reading("said", length({unit: count})),)
            return Mention(DURATION, number.start, number.stop, "range", said, stands_alone=False, is_clear=False)
    readings = tuple(Reading(unit, length({unit: count})) for unit in ("minutes", "seconds", "hours", "days"))
    return Mention(DURATION, number.start, number.stop, "bare", readings, is_clear=False)
