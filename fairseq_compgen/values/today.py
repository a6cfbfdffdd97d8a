"""Finds the moment from which the rows of a training file count `tomorrow` and `in 45 minutes`."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.values.formats import formats_of
from fairseq_compgen.values.mention import DATE, MOMENT, TIME, Mention, Value
from fairseq_compgen.values.reader import find

ANY_DAY = datetime(2000, 1, 1)

SAMPLE, TRIED = 60, 12
"""Up to SAMPLE rows are read again from each of the TRIED likeliest days."""

MOSTLY = 0.6
"""A day is taken if it explains this share of the dates that need one."""

Labelled = tuple[Words, str]
"""A sentence, and a value of its target."""


@functools.lru_cache(10_000)
def written_in(text: str, languages: tuple[str, ...], kinds: tuple[str, ...] = (MOMENT, DATE, TIME)) -> list[Value]:
    """The values that a target's text may stand for, as `2027-03-01` does. It has a year if it is a date."""
    tokens = cut_text(text.replace("T", " ") if text[10:11] == "T" else text)
    mentions = [one for one in find(tokens, languages, ANY_DAY) if one.is_clear and not one.uses_now]
    found = (
        (one.kind, reading.value) for kind in kinds for one in mentions if one.kind == kind for reading in one.readings
    )
    return [value for kind, value in found if any(formats_of(kind, value, text))]


def days_that_may_give(text: str, mention: Mention, languages: tuple[str, ...], now: datetime) -> Iterator[datetime]:
    """The moments from which a mention that was read at `now` may give a date: an exact guess, then the week before."""
    for value in written_in(text, languages, (MOMENT, DATE)):
        with suppress(OverflowError):
            if isinstance(read := mention.readings[0].value, date) and isinstance(value, date):
                yield now + (_moment(value) - _moment(read) if mention.shape == "offset" else _day(value) - _day(read))
                yield from (datetime.combine(_day(value), now.time()) - timedelta(days) for days in range(8))


def find_now(uses: Sequence[Labelled], languages: tuple[str, ...]) -> tuple[datetime | None, bool]:
    """Returns the moment, or None; and whether the rows have relative dates that no one day explains."""
    open_uses = [use for use in uses if _needs_now(*use, languages)]
    open_uses = open_uses[:: len(open_uses) // SAMPLE + 1]
    dated = [use for use in open_uses if written_in(use[1], languages, (MOMENT, DATE))]
    clock = _time_of_day(open_uses, languages)
    if not dated:
        return (None if clock is None else datetime.combine(ANY_DAY, clock)), False
    guesses = [
        list(days_that_may_give(text, mention, languages, ANY_DAY))
        for source, text in dated
        for mention in find(source, languages, ANY_DAY)
        if mention.uses_now and mention.kind in (DATE, MOMENT)
    ]
    votes = Counter(day.date() for own in guesses for day in (*own, *own[:1]))
    days = [day for day, _ in votes.most_common(TRIED)] + sorted(votes)[:1]

    def explained(day: date) -> tuple[int, int]:
        """How many values some reading gives, and how many the first one does."""
        ranks = [_rank(*use, languages, datetime.combine(day, clock or time())) for use in dated]
        return sum(rank is not None for rank in ranks), ranks.count(0)

    scores = {day: explained(day) for day in days}
    best = max(scores, key=lambda day: sum(scores[day]), default=None)
    if best is None or scores[best][0] < MOSTLY * len(dated):
        return None, bool(guesses)
    return datetime.combine(best, clock or time()), False


def _needs_now(source: Words, text: str, languages: tuple[str, ...]) -> bool:
    mentions = find(source, languages, ANY_DAY)
    kinds = tuple({one.kind: None for one in mentions if one.uses_now})
    if not (kinds and written_in(text, languages, kinds)):
        return False
    fixed = ((one.kind, reading.value) for one in mentions if not one.uses_now for reading in one.readings)
    return not any(not found.is_partial for kind, value in fixed for found in formats_of(kind, value, text))


def _rank(source: Words, text: str, languages: tuple[str, ...], now: datetime) -> int | None:
    """The place of the first reading that gives the text, among those of its mention."""
    mentions = (one for one in find(source, languages, now) if one.uses_now)
    readings = ((at, one.kind, reading.value) for one in mentions for at, reading in enumerate(one.readings))
    return min((at for at, kind, value in readings if any(formats_of(kind, value, text))), default=None)


def _time_of_day(uses: Sequence[Labelled], languages: tuple[str, ...]) -> time | None:
    """The clock that most rows such as `in 45 minutes` show, if there are any."""
    votes: Counter[time] = Counter()
    for source, text in uses:
        offsets = (one for one in find(source, languages, ANY_DAY) if (one.kind, one.shape) == (TIME, "offset"))
        for mention in offsets:
            for value in written_in(text, languages, (MOMENT, TIME))[:1]:
                votes[(ANY_DAY + (_moment(value) - _moment(mention.readings[0].value)) % timedelta(1)).time()] += 1
    return next((clock for clock, _ in votes.most_common(1)), None)


def _moment(value: Value) -> datetime:
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    return datetime.combine(ANY_DAY, value if isinstance(value, time) else time())


def _day(value: date) -> date:
    return value.date() if isinstance(value, datetime) else value
