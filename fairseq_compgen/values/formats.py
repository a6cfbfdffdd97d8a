"""The formats in which targets write values: half past six in the evening is `18:30`, `6:30 PM` or `1830`."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from fairseq_compgen.values.mention import DATE, DURATION, MOMENT, NUMBER, TIME, Value

FACTORS = (
    *("1", "100", "1000", "-1", "0.01", "0.001", "0.1", "10", "1000000", "1000000000"),
    *("1024", "1048576", "1073741824", "-100", "-0.01"),
)
"""What a number may be multiplied by, as for cents, a fraction or `lower it by 3`. The commonest come first."""

UNITS = {"60": "minutes", "1": "seconds", "3600": "hours", "86400": "days", "604800": "weeks", "0.001": "milliseconds"}
UNITS |= {"2592000": "months", "31536000": "years"}
"""The units of a duration, by their seconds."""

STYLES = ("1", "1.0", "1.00", "01", "1,000")
"""How a number is spelled, each shown by an example."""

_CLOCKS = ("HH:mm", "H:mm", "HH:mm:ss", "h:mm a", "h:mm A", "hh:mm A", "h:mma", "h:mmA", "HHmm", "Hmm", "HH.mm")
_DAYS = ("YYYY-MM-DD", "DD/MM/YYYY", "MM/DD/YYYY", "D/M/YYYY", "M/D/YYYY", "DD.MM.YYYY", "D.M.YYYY", "YYYY/MM/DD")
PATTERNS = {
    TIME: (*_CLOCKS, "H", "m", "HH", "mm"),
    DATE: (*_DAYS, "DD-MM-YYYY", "MM-DD-YYYY", "YYYYMMDD", "MM-DD", "YYYY-MM", "D", "M", "YYYY"),
    MOMENT: tuple(day + gap + clock for day in _DAYS for gap in "T " for clock in ("HH:mm", "HH:mm:ss")),
    DURATION: ("ISO", "HH:mm:ss", "H:mm:ss", "HH:mm", "H:mm", "short"),
}
"""`ISO` is `PT1H30M`, and `short` is `1h30m`."""

_FIELD = re.compile(r"YYYY|MM?|DD?|HH?|hh?|mm?|ss|[aA]")
_NUMBER = re.compile(r"(\D*?)(-?(?:\d{1,3}(?:,\d{3})+|\d{1,18})(?:\.\d{1,18})?)(\D*)", re.ASCII)
_ZONE = re.compile(r"(?:\.0+)?(?:Z|[-+]\d\d:?\d\d)?")
_PLACES = Decimal("1e-6")


class Format(NamedTuple):
    kind: str
    pattern: str = STYLES[0]
    """One of STYLES, or of its kind's PATTERNS."""
    factor: str = "1"
    """One of FACTORS for a number, and of UNITS for a duration. That has a minus sign in `-30 days`."""
    prefix: str = ""
    suffix: str = ""

    @property
    def is_numeric(self) -> bool:
        return self.pattern in STYLES

    @property
    def is_partial(self) -> bool:
        """Whether it writes only one field of a date or a time, such as the hour."""
        return bool(_FIELD.fullmatch(self.pattern))

    def write(self, value: Value) -> str:
        if isinstance(value, timedelta):
            seconds = Decimal(str(value.total_seconds()))
            count = seconds / Decimal(self.factor)
            text = _number(count, self.pattern) if self.is_numeric else _span(value, self.pattern)
        elif isinstance(value, Decimal):
            text = _number(value * Decimal(self.factor), self.pattern)
        else:
            fields = _fields(value)
            text = _FIELD.sub(lambda field: fields[field[0]], self.pattern)
        return self.prefix + text + self.suffix

    def writes(self, value: Value, text: str) -> bool:
        """Whether the text is this value. The spelling of a number does not count: `4.50` is 4.5."""
        written = self.write(value)
        return written == text or (self.is_numeric and (parts := _parts(text)) is not None and parts == _parts(written))

    def amount(self, text: str) -> Decimal | timedelta | None:
        """The inverse of `write`, for a numeric format."""
        if not (self.is_numeric and (parts := _parts(text)) and parts[::2] == (self.prefix, self.suffix)):
            return None
        if self.kind == NUMBER:
            return parts[1] / Decimal(self.factor)
        seconds = parts[1] * Decimal(self.factor)
        return timedelta(seconds=float(seconds)) if abs(seconds) < 10**11 else None


COPY = Format("words")
"""Leaves the words as they are."""


def formats_of(kind: str, value: Value, text: str) -> Iterator[Format]:
    """Yields each format that writes this value as this text. A numeric one has the plainest style."""
    if isinstance(value, Decimal | timedelta) and (parts := _parts(text)):
        prefix, number, suffix = parts
        size = value if isinstance(value, Decimal) else Decimal(str(value.total_seconds()))
        for factor in FACTORS if kind == NUMBER else ("-" * (number < 0) + unit for unit in UNITS):
            if _rounded(size * Decimal(factor) if kind == NUMBER else size / Decimal(factor)) == number:
                yield Format(kind, STYLES[0], factor, prefix, suffix)
    for pattern in _patterns_like(kind, text):
        written = Format(kind, pattern).write(value)
        rest = text.removeprefix(written)
        if text.startswith(written) and (not rest or (":" in pattern and _ZONE.fullmatch(rest))):
            yield Format(kind, pattern, suffix=rest)


@functools.lru_cache(20_000)
def _patterns_like(kind: str, text: str) -> list[str]:
    """The patterns that have the text's separators. It spares writing a value in all the others."""
    outline = re.sub(r"\d+", "0", text)
    starts = ((one, re.sub(r"[YMDHhms]+", "0", one.rstrip("aA"))) for one in PATTERNS.get(kind, ()))
    return [one for one, start in starts if kind == DURATION or outline.startswith(start)]


@functools.lru_cache(20_000)
def _parts(text: str) -> tuple[str, Decimal, str] | None:
    found = _NUMBER.fullmatch(text)
    return (found[1], Decimal(found[2].replace(",", "")), found[3]) if found else None


def _rounded(number: Decimal) -> Decimal:
    """Cuts off a division that does not come out even, as that of 100 minutes into hours."""
    return number.quantize(_PLACES) if len(number.as_tuple().digits) > 20 and abs(number) < 10**18 else number


def _number(number: Decimal, style: str) -> str:
    whole, _, decimals = format(_rounded(number) + 0, ",f" if "," in style else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(len(style.partition(".")[2]), "0")
    return whole.zfill(2 if style == "01" else 1) + "." * bool(decimals) + decimals


def _span(span: timedelta, pattern: str) -> str:
    sign, total = "-" * (span < timedelta()), round(abs(span.total_seconds()))
    days, (hours, minutes, seconds) = total // 86400, (total // 3600, total // 60 % 60, total % 60)
    if ":" in pattern:
        fields = {"H": str(hours), "HH": f"{hours:02}", "mm": f"{minutes:02}", "ss": f"{seconds:02}"}
        return sign + _FIELD.sub(lambda field: fields[field[0]], pattern)
    day = f"{days}D" * bool(days)
    clock = "".join(
        f"{count}{unit}" for count, unit in zip((hours % 24, minutes, seconds), "HMS", strict=True) if count
    )
    clock = clock or ("" if days else "0S")
    return sign + (f"P{day}{'T' * bool(clock)}{clock}" if pattern == "ISO" else (day + clock).lower())


def _fields(value: time | date | datetime) -> dict[str, str]:
    numbers: dict[str, int] = {}
    fields = {}
    if isinstance(value, date):
        numbers |= {"M": value.month, "D": value.day}
        fields["YYYY"] = f"{value.year:04}"
    if isinstance(value, time | datetime):
        numbers |= {"H": value.hour, "h": (value.hour - 1) % 12 + 1, "m": value.minute, "s": value.second}
        fields |= {"a": "am", "A": "AM"} if value.hour < 12 else {"a": "pm", "A": "PM"}
    return fields | {name * width: f"{number:0{width}}" for name, number in numbers.items() for width in (1, 2)}
