"""Reads dates. Where the words leave the week, month or year open, each convention for it is a way:

| Way | The date is |
|---|---|
| `coming`, `after_today`, `last` | the first from today on, the first after today, the last before today |
| `this_week`, `next_week`, `this_month`, `this_year`, … | in that week (from Monday), month or year |
| `from_this_month` | the first from the start of this month on |
| `following` | the first after the sentence's previous date |
| `matching` | the first that falls on the weekday that is said with it |
"""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import islice

from fairseq_compgen.values.chart import Builder, Chart, Fields, Phrase, is_free, longest, places
from fairseq_compgen.values.durations import SECONDS, length
from fairseq_compgen.values.mention import DATE, Mention, Reading
from fairseq_compgen.values.numbers import runs_into_count, whole, within_numbers
from fairseq_compgen.values.times import are_joined

ONE_DAY, ONE_WEEK = timedelta(1), timedelta(7)

Ways = dict[str, date]


def _year(fields: Fields) -> Fields | None:
    number = fields["n"] if "n" in fields else 100 * fields["hundreds"] + fields["two"]
    return whole("year", 1800, 2199)({**fields, "n": number})


def _last(fields: Fields) -> Fields | None:
    size = len(fields.get("digits", ""))
    return whole("year" if size == 4 else "short_year", 0, 9999)(fields) if size in (2, 4) else None


def _nth_day(fields: Fields) -> Fields | None:
    made = whole("day", 1, 99)(fields)
    return made and made | {"nth": True} | ({"weak": True} if "weak" in fields else {})


BUILDERS: dict[str, Builder] = {
    "DAY": whole("day", 1, 31, lambda fields: "weak" not in fields),
    "NTHDAY": _nth_day,
    "YEAR": _year,
    "LAST": _last,
    "FOUR": whole("year", 0, 9999, lambda fields: len(fields.get("digits", "")) == 4),
    "FIRST": whole("first", 0, 99, lambda fields: "digits" in fields),
    "SECOND": whole("second", 0, 99, lambda fields: "digits" in fields),
    "LATER": lambda fields: {**fields, "later": True},
    "WEEK": lambda fields: {**fields, "within": "week"},
    "INMONTH": lambda fields: {**fields, "within": "month"},
    "INYEAR": lambda fields: {**fields, "within": "year"},
}


def read_dates(
    chart: Chart, today: date, numbers: Sequence[Mention], common: frozenset[str], month_first: bool
) -> list[Mention]:
    """The dates of a sentence. An impossible one, such as `the 31st of February`, is none, nor is any part of it."""
    idioms = places(chart.all("IDIOM"))
    parts = {at for one in chart.all("PART") for at in range(one.start + 1, one.stop)}  # `por la mañana`
    inside = within_numbers(numbers)
    bare = [one._replace(fields={**one.fields, "bare": True}) for one in chart.all("DAY")]
    phrases = longest(
        one
        for one in chart.all("DATE") + chart.all("LATER") + bare
        if _fits(chart, one) and is_free(one, idioms) and one.start not in parts and not {one.start, one.stop} & inside
    )
    phrases = [one for one in phrases if _is_possible(one.fields)]
    joined = _joined(chart, phrases)
    for at in (*sorted(joined), *sorted(joined, reverse=True)):
        phrases[at - 1 : at + 1] = _sharing_month(phrases[at - 1], phrases[at])
    mentions: list[Mention] = []
    previous = None
    for at, phrase in enumerate(phrases):
        shape, ways = _ways(phrase.fields, today, previous, month_first)
        is_clear = _is_clear(chart, phrase, common)
        opens_range = at + 1 in joined and shape == "month_day" and not _is_list(chart, phrase, phrases[at + 1])
        if opens_range and _is_under_way(ways["last"], phrases[at + 1].fields, today):
            ways["coming"] = ways["after_today"] = ways["last"]
        if at in joined and "following" in ways:
            ways = {"following": ways["following"], **ways}
        is_bound = "shared" in phrase.fields or (at in joined and "following" in ways)
        if is_bound and at in joined:
            mentions[-1] = mentions[-1]._replace(stands_alone=False)
        readings = tuple(map(Reading._make, ways.items()))
        uses_now = "year" not in phrase.fields and "short_year" not in phrase.fields
        mentions.append(Mention(DATE, phrase.start, phrase.stop, shape, readings, not is_bound, is_clear, uses_now))
        previous = next(iter(ways.values())) if is_clear or at + 1 in joined else previous
    return mentions


def _fits(chart: Chart, phrase: Phrase) -> bool:
    symbol, start, stop, fields = phrase
    if symbol == "LATER" or "onward" in fields:
        units = fields.keys() & SECONDS.keys()
        is_stay = "onward" in fields and chart.stops(start, "FOR")  # `for 3 days from Monday`
        return units <= {"years", "months", "weeks", "days"} and not is_stay
    if runs_into_count(chart, phrase) or (chart.stops(stop, "NUM") and chart.starts(stop, "HALF", "OCLOCK")):
        return False
    return not (chart.starts(start, "DAY") and "nth" not in fields and chart.stops(start, "AT", "−"))


def _is_clear(chart: Chart, phrase: Phrase, common: frozenset[str]) -> bool:
    _, start, stop, fields = phrase
    if "month" in fields and (stop > start + 1 or "shared" in fields):
        return True
    if "day" in fields and not fields.keys() & {"month", "within", "weekday", "shift"}:  # `the 3rd floor`
        after = chart.words[stop] if stop < len(chart.words) else ""
        is_vague = "weak" in fields or (chart.words[start].isalpha() and chart.starts(start, "NTH"))  # `I came fifth`
        is_guess = "bare" in fields or (is_vague and not chart.stops(start, "ON", "BY", "TO", "FROM"))
        return not is_guess and (not after.isalpha() or after in common)
    is_whole = "weekday" in fields and chart.words[stop - 1] != "weekend" and stop > start + 1  # `next sat`
    return "weak" not in fields or is_whole


def _is_possible(fields: Fields) -> bool:
    if "first" in fields:
        return bool(_orders(fields, True))
    if "counted" in fields:
        return fields["day"] <= 4
    if "day" not in fields or "end" in fields:
        return True
    year, month = fields.get("year", 2000), fields.get("month", 1)
    return year > 0 and 1 <= month <= 12 and 1 <= fields["day"] <= monthrange(year, month)[1]


def _orders(fields: Fields, month_first: bool) -> dict[str, Fields]:
    """The possible days and months of a date in digits, the likelier first."""
    year = {"year": fields["year"]} if "year" in fields else {}
    if "short_year" in fields:
        year = {"year": fields["short_year"] + (2000 if fields["short_year"] < 69 else 1900)}
    orders = {"month_first": {"month": fields["first"], "day": fields["second"], **year}}
    if "iso" not in fields:
        day_first = {"day_first": {"day": fields["first"], "month": fields["second"], **year}}
        orders = orders | day_first if month_first and "dots" not in fields else day_first | orders
    possible = [one for one in orders.values() if _is_possible(one)]
    return {way: one if one in possible else possible[0] for way, one in orders.items()} if possible else {}


def _joined(chart: Chart, phrases: Sequence[Phrase]) -> set[int]:
    """Finds the dates that go on a range or a list. A comma counts only as in `the 1st, 8th and 15th of May`."""
    joined: set[int] = set()
    for at in reversed(range(1, len(phrases))):
        first, second = phrases[at - 1 : at + 1]
        is_listed = at + 1 in joined and chart.words[first.stop : second.start] == [","]
        if _is_range(chart, first, second) or (is_listed and "nth" in first.fields and "nth" in second.fields):
            joined.add(at)
    return joined


def _is_under_way(start: date, end: Fields, today: date) -> bool:
    """Whether a range that began on `start` still lasts. On 10 March, `from 1 to 15 March` is of this year."""
    return "month" in end and "day" in end and "year" not in end and _next(end, start + ONE_DAY) >= today


def _is_list(chart: Chart, first: Phrase, second: Phrase) -> bool:
    """True for `on 1 and 15 May`, and not for `between 1 and 15 May`."""
    return not (chart.fills(first.stop, second.start, "TO") or chart.stops(first.start, "FROM"))


def _is_range(chart: Chart, first: Phrase, second: Phrase) -> bool:
    has_bare = "bare" in first.fields or "bare" in second.fields
    is_count = "bare" in second.fields and chart.starts(second.stop, "PLURAL")  # `on May 5 and 2 rooms`
    if has_bare and _is_list(chart, first, second) and (is_count or not chart.stops(first.start, "ON")):
        return False
    return are_joined(chart, first, second)


def _sharing_month(first: Phrase, second: Phrase) -> tuple[Phrase, Phrase]:
    """The ends of a range, where one takes its month and year from the other: `from 5 to 23 January`."""
    ends = [first.fields, second.fields]
    if not all("day" in one and not one.keys() & {"within", "counted", *SECONDS} for one in ends):
        return first, second
    for taker, giver, step in (0, 1, -1), (1, 0, 1):
        own, given = ends[taker], ends[giver]
        if "month" not in given or "year" in own or ("month" in own and "year" not in given):
            continue
        month = (given | own)["month"]
        wraps = step * (32 * (month - given["month"]) + own["day"] - given["day"]) < 0  # `28 to 3 March`
        years, month = divmod(month - 1 + wraps * step * (12 if "month" in own else 1), 12)
        taken = {**own, "month": month + 1, **({"year": given["year"] + years} if "year" in given else {})}
        if _is_possible(taken):
            ends[taker], ends[giver] = {**taken, "shared": True}, {**given, "shared": True}
    return first._replace(fields=ends[0]), second._replace(fields=ends[1])


def _ways(fields: Fields, today: date, previous: date | None, month_first: bool) -> tuple[str, Ways]:
    """A date's shape, and its value in each way, the likeliest first."""
    if fields.keys() & SECONDS.keys():
        base = {"shift": 0} if "later" in fields else {name: fields[name] for name in fields.keys() - SECONDS.keys()}
        start = next(iter(_ways(base, today, None, month_first)[1].values()))
        return "offset", {"said": moved(start, fields)}
    if "first" in fields:
        return _numeric(_orders(fields, month_first), today)
    if "year" in fields:
        return "full", {"said": date(fields["year"], fields["month"], fields["day"])}
    if "counted" in fields:
        return "counted", {"said": _counted(fields, today)}
    if "shift" in fields and "day" not in fields:
        return "close", {"said": today + fields["shift"] * ONE_DAY}
    if "within" in fields:
        return _within(fields, today)
    shape, ways = _day(fields, today) if "day" in fields else _weekday(fields, today)
    ways["following"] = next(iter(ways.values())) if previous is None else _next(fields, previous + ONE_DAY)
    return shape, ways


def _numeric(orders: dict[str, Fields], today: date) -> tuple[str, Ways]:
    if any("year" in one for one in orders.values()):
        ways = {way: date(one["year"], one["month"], one["day"]) for way, one in orders.items()}
        return ("numeric", ways) if len(ways) > 1 else ("full", {"said": ways["month_first"]})
    ways = {way: _next(one, today) for way, one in orders.items()}
    new_year = today.replace(month=1, day=1)
    return "numeric_day", ways | {f"{way}_this_year": _next(one, new_year) for way, one in orders.items()}


def _day(fields: Fields, today: date) -> tuple[str, Ways]:
    first = today.replace(day=1)
    ways = {"coming": _next(fields, today), "after_today": _next(fields, today + ONE_DAY)}
    if "month" in fields:
        ways |= {"this_year": _next(fields, first.replace(month=1)), "from_this_month": _next(fields, first)}
    else:
        ways |= {"this_month": _next(fields, first), "next_month": _next(fields, _add_months(first, 1))}
    ways["last"] = next(_occurrences(fields, today - ONE_DAY, -1))
    shape = "month_day" if "month" in fields else "bare" if "bare" in fields else "day"
    if "weekday" not in fields:
        return shape, ways
    matching = (one for one in islice(_occurrences(fields, today, 1), 28) if one.weekday() == fields["weekday"])
    return f"weekday_{shape}", ways | {"matching": next(matching, ways["coming"])}


def _weekday(fields: Fields, today: date) -> tuple[str, Ways]:
    this_week, after_today = today + (fields["weekday"] - today.weekday()) * ONE_DAY, _next(fields, today + ONE_DAY)
    ways = {"after_today": after_today, "coming": _next(fields, today), "this_week": this_week}
    ways |= {"next_week": this_week + ONE_WEEK, "last": _next(fields, today - ONE_WEEK)}
    if "which" not in fields:
        return "weekday", ways
    if fields["which"] == 0:
        return "this_weekday", {"coming": ways["coming"], **ways}
    if fields["which"] < 0:
        return "last_weekday", {"last": ways["last"], "last_week": this_week - ONE_WEEK}
    next_week, second = ways["next_week"], after_today + ONE_WEEK
    return "next_weekday", {"after_today": after_today, "next_week": next_week, "second": second}


def _within(fields: Fields, today: date) -> tuple[str, Ways]:
    """A date in a week, month or year that is named from today: `Sunday next week`, `the 3rd of next month`."""
    which = fields["which"]
    if fields["within"] == "week":
        same_day = today + which * ONE_WEEK
        monday = same_day - today.weekday() * ONE_DAY
        if "weekday" not in fields:
            return "period", {"same_day": same_day, "start": monday}
        sunday = same_day - today.isoweekday() % 7 * ONE_DAY
        return "in_week", {"said": _next(fields, monday), "from_sunday": _next(fields, sunday)}
    if fields["within"] == "year":
        return "in_year", {"said": _next(fields, date(today.year + which, 1, 1))}
    same_day = _add_months(today, which)
    if "day" not in fields:
        return "period", {"same_day": same_day, "start": same_day.replace(day=1)}
    return "in_month", {"said": same_day.replace(day=min(fields["day"], monthrange(same_day.year, same_day.month)[1]))}


def _counted(fields: Fields, today: date) -> date:
    """`the second Monday of May`. The last one is counted as 0."""
    first = today.replace(day=1)
    months = fields["which"] if "within" in fields else (fields["month"] - today.month) % 12
    for start in _add_months(first, months), _add_months(first, months + 12):
        found = _next({"weekday": fields["weekday"]}, start if fields["day"] else _add_months(start, 1))
        found += (fields["day"] - 1) * ONE_WEEK
        if found >= today or "within" in fields:
            break
    return found


def moved(start: date, span: Fields) -> date:
    """The date or moment that is a SPAN after `start`. Whole months and years are counted on the calendar."""
    months = 12 * span.get("years", 0) + span.get("months", 0)
    rest = length({**span, "years": 0, "months": months % 1})
    return _add_months(start, -int(months) if "back" in span else int(months)) + rest


def _add_months(start: date, months: int) -> date:
    year, month = divmod(12 * start.year + start.month - 1 + months, 12)
    return start.replace(year=year, month=month + 1, day=min(start.day, monthrange(year, month + 1)[1]))


def _next(fields: Fields, start: date) -> date:
    """The first date from `start` on that has this day and month, or else this weekday."""
    if "day" in fields:
        return next(_occurrences(fields, start, 1))
    return start + (fields["weekday"] - start.weekday()) % 7 * ONE_DAY


def _occurrences(fields: Fields, start: date, step: int) -> Iterator[date]:
    months = 12 * start.year + fields.get("month", start.month) - 1
    while True:
        year, month = divmod(months, 12)
        if fields["day"] <= monthrange(year, month + 1)[1]:
            found = date(year, month + 1, fields["day"])
            if (found - start).days * step >= 0:
                yield found
        months += step * (12 if "month" in fields else 1)
