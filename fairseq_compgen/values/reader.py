"""Finds every mention of a value in a sentence."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from datetime import datetime

from fairseq_compgen.values import dates, durations, numbers, times
from fairseq_compgen.values.chart import Chart, folded, is_free, places
from fairseq_compgen.values.languages import LANGUAGES, common_words, grammar, likeliest
from fairseq_compgen.values.mention import KINDS, Mention
from fairseq_compgen.values.moments import read_moments
from fairseq_compgen.values.numerals import Word, numerals, words_in

BUILDERS = numbers.BUILDERS | durations.BUILDERS | times.BUILDERS | dates.BUILDERS


def find(tokens: Sequence[str], languages: Sequence[str], now: datetime) -> tuple[Mention, ...]:
    """The mentions among the tokens of `cut_text`, in order. Those of one kind do not overlap.

    Moments have no time zone: they are on the same clock as `now`.
    """
    return _find(tuple(tokens), tuple(languages), now.replace(tzinfo=None))


def parse(tokens: Sequence[str], languages: tuple[str, ...]) -> tuple[list[Word], Chart, tuple[str, ...]]:
    """A sentence's words, its phrases, and those of the languages that it may be in."""
    languages = tuple(one for one in languages if one in LANGUAGES) or ("en",)
    words = words_in(tokens, languages)
    texts = [folded(word.written) for word in words]
    languages = likeliest(texts, languages)
    return words, Chart(texts, numerals(words, languages), grammar(languages), BUILDERS), languages


@functools.lru_cache(4096)
def _find(tokens: tuple[str, ...], languages: tuple[str, ...], now: datetime) -> tuple[Mention, ...]:
    words, chart, languages = parse(tokens, languages)
    common = frozenset().union(*map(common_words, languages))
    counts = numbers.read_numbers(chart, common)
    try:
        found = counts + _read_calendar(chart, counts, now, common, is_english=languages[0] == "en")
    except (OverflowError, ValueError):  # a date would be before the year 1 or after 9999
        found = counts + durations.read_durations(chart, set())
    found.sort(key=lambda one: (one.start, KINDS.index(one.kind)))
    return tuple(one._replace(start=words[one.start].token, stop=words[one.stop - 1].token + 1) for one in found)


def _read_calendar(
    chart: Chart, counts: list[Mention], now: datetime, common: frozenset[str], is_english: bool
) -> list[Mention]:
    """The durations, times, dates and moments. A guess gives way to a clear mention of another of these kinds."""
    idioms = places(chart.all("IDIOM"))
    days = dates.read_dates(chart, now.date(), counts, common, month_first=is_english)
    # `May 5 10 am` is not at 5:10, but `10 tonight` is a time.
    dated = places(one for one in days if one.is_clear and one.shape not in ("close", "offset"))
    dated |= places(one for one in chart.all("NUMERIC") if "weak" not in one.fields)
    clocks = times.read_times(chart, now, dated | idioms, counts, has_24_hours=not is_english)
    spans = durations.read_durations(chart, dated | idioms)
    timed, lasting = places(one for one in clocks if one.is_clear), places(one for one in spans if one.is_clear)
    clocks = [one for one in clocks if one.is_clear or one.shape == "offset" or _may_be_time(chart, one, lasting)]
    busy = dated | timed | places(spans)
    days = [one for one in days if one.is_clear or one.shape != "bare" or is_free(one, busy)]
    bare = [one for one in counts if one.shape == "cardinal" and chart.starts(one.start, "NUM") and is_free(one, busy)]
    guesses = (durations.guess_duration(chart, one) for one in bare if not numbers.runs_into_count(chart, one))
    spans += filter(None, guesses)
    moments = read_moments(chart, now, days, clocks)
    return [*spans, *_apart(chart, clocks, days), *moments]


def _may_be_time(chart: Chart, guess: Mention, lasting: set[int]) -> bool:
    """Whether a guess is more than part of a duration. French `7 heures` is both."""
    return is_free(guess, lasting) or chart.starts(guess.start, "HOURS")


def _apart(chart: Chart, clocks: list[Mention], days: list[Mention]) -> list[Mention]:
    """Marks a date such as `tonight`, which bears on a time, and a time that holds it, as not standing alone."""
    close = places(one for one in days if one.shape == "close" and one.is_clear)
    parts = places(chart.all("PART")) if any(one.is_clear for one in clocks) else set()
    return [one._replace(stands_alone=one.stands_alone and is_free(one, close)) for one in clocks] + [
        one._replace(stands_alone=one.stands_alone and is_free(one, parts)) for one in days
    ]
