"""A mention is a stretch of a sentence that says a value, with each way to read it."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

NUMBER, DURATION, TIME, DATE, MOMENT = KINDS = ("number", "duration", "time", "date", "moment")
"""Their values are a Decimal, a timedelta, a time, a date and a datetime."""

Value = Decimal | timedelta | time | date | datetime


class Reading(NamedTuple):
    way: str
    """One word for how the stretch is understood: `at 7` is 07:00 as `said`, and 19:00 as `pm`."""
    value: Value


class Mention(NamedTuple):
    kind: str
    start: int
    stop: int
    """Where it is among the sentence's tokens."""
    shape: str
    """How it is said, such as `weekday` or `ordinal`. Mentions of one shape have the same ways."""
    readings: tuple[Reading, ...]
    """The likeliest first."""
    stands_alone: bool = True
    """False if other words bear on it, as in `at 7 tomorrow evening`, or it bears on another mention."""
    is_clear: bool = True
    """False for a guess, such as a bare `7` as a time, or `one` in `the blue one`."""
    uses_now: bool = False
    """Whether its readings are counted from now, as those of `tomorrow` and `4 July` are."""
    unit: str = ""
    """For a number, the unit of time or of measure that follows it, such as `hours` or `percent`."""
