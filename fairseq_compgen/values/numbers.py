"""Reads numbers: cardinals, fractions, ordinals and amounts of money."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal

from fairseq_compgen.values.chart import Builder, Chart, Fields, Phrase, longest
from fairseq_compgen.values.mention import NUMBER, Mention, Reading


def whole(name: str, low: int, high: int, test: Callable[[Fields], bool] = bool) -> Builder:
    """A builder that takes a whole number within bounds as the field `name`."""

    def build(fields: Fields) -> Fields | None:
        if "n" not in fields:
            return fields
        if not (low <= fields["n"] <= high and fields["n"] % 1 == 0 and fields.get("digits", "0").isdecimal()):
            return None
        return {name: int(fields["n"])} if test(fields) else None

    return build


def _has_two_digits(fields: Fields) -> bool:
    """Whether a number can be the minutes of `seven thirty`, `7 05` or `seven oh five`."""
    if "oh" in fields:
        return fields["n"] < 10
    return len(fields["digits"]) == 2 if "digits" in fields else fields["n"] >= 10 or "padded" in fields


def _fraction(fields: Fields) -> Fields | None:
    top, below = fields["n"], fields["below"]
    return {"extra": round(top / below, 6).normalize(), "top": top} if 0 < top < below and top % 1 == 0 else None


def _count(fields: Fields) -> Fields:
    if "n" in fields:
        fields.pop("top", None)
    if "extra" in fields:
        fields.pop("weak", None)
    fields["n"] = Decimal(fields.get("n", 0) + fields.pop("extra", 0))
    return fields


def _size(fields: Fields) -> Fields:
    if "scale" not in fields:
        return fields
    return {"n": fields["n"] * fields["scale"], **({"money": True} if "money" in fields else {})}


BUILDERS: dict[str, Builder] = {
    "BELOW": whole("below", 2, 100, lambda fields: "digits" in fields),
    "TWO": whole("two", 0, 99, _has_two_digits),
    "CENTS": whole("two", 0, 99),
    "SPOKEN": whole("hundreds", 1, 99, lambda fields: "digits" not in fields),
    "FRACTION": _fraction,
    "COUNT": _count,
    "SIZE": _size,
    "MINUS": lambda _: {"minus": True},
}


def runs_into_count(chart: Chart, phrase: Phrase | Mention) -> bool:
    """Whether a phrase ends in a number that counts something else, as in `May 7 people`."""
    if not chart.stops(phrase.stop, "COUNT") or chart.starts(phrase.stop, "HALF"):
        return False
    # `2 hours 12 tickets`. Round minutes stay: `the seven thirty flights`.
    is_odd = isinstance(phrase, Phrase) and phrase.fields.get("two") not in (None, 15, 30, 45)
    if is_odd and chart.starts(phrase.stop, "PLURAL") and chart.stops(phrase.stop, "TWO", "FEW"):
        return True
    is_unit = chart.starts(phrase.stop, "UNIT") and not chart.starts(phrase.stop, "PART")
    return is_unit or chart.starts(phrase.stop, "COUNTED") or chart.stops(phrase.start, "SIGN")


def within_numbers(numbers: Sequence[Mention]) -> set[int]:
    """The places between two words of one number, where no date or time starts or stops. `seven thirty` may be cut."""
    return {at for one in numbers if one.shape != "pair" for at in range(one.start + 1, one.stop)}


def read_numbers(chart: Chart, common: frozenset[str]) -> list[Mention]:
    return [_mention(chart, one, common) for one in longest(p for p in chart.all("NUMBER") if _fits(chart, p))]


def _fits(chart: Chart, phrase: Phrase) -> bool:
    _, start, stop, fields = phrase
    if "minus" in fields and chart.stops(start, "NUM", "HOURS") and chart.words[start] != "−":  # `ten minus five`
        return False
    if "money" in fields:  # `£2m`
        return chart.stops(start, "SIGN") or chart.starts(stop, "CURRENCY")
    if "top" in fields:  # 3/4/2027
        return not chart.stops(start, "/") and not chart.starts(stop, "/")
    if fields.get("shape") == "pair":
        return chart.words[stop - 1].isalpha() and not chart.starts(stop, "UNIT", "MONTH")
    return not ("two" in fields and runs_into_count(chart, phrase))


def _mention(chart: Chart, phrase: Phrase, common: frozenset[str]) -> Mention:
    _, start, stop, fields = phrase
    shape = fields.get("shape", "cardinal")
    if shape == "pair":  # `three fifty`
        number = Decimal(100 * fields["hundreds"] + fields["two"])
        ways = {"hundreds": number, "decimal": number / 100}
    else:
        number = fields["n"] + Decimal(fields["two"]) / 100 if "two" in fields else Decimal(fields["n"])
        ways = {"said": 0 - number if "minus" in fields else number}
    if "top" in fields:  # `4/5 stars`
        shape, ways["top"] = "fraction", fields["top"]
    elif shape == "cardinal" and chart.starts(stop, "CENT") and not chart.starts(stop, "HALF"):
        shape, ways = "cents", {"whole": ways["said"] / 100} | ways
    is_clear = "weak" not in fields
    if number == 1 and stop == start + 1 and chart.words[start].isalpha() and shape == "cardinal":
        after = chart.words[stop] if stop < len(chart.words) else ""
        is_pronoun = chart.stops(start, "POINTER") or not after.isalpha() or after in common
        is_clear = chart.starts(stop, "COUNTED") or (is_clear and not is_pronoun)
    readings, unit = tuple(map(Reading._make, ways.items())), chart.longest_from(stop, "MEASURE", "UNIT")
    return Mention(NUMBER, start, stop, shape, readings, is_clear=is_clear, unit=unit.fields["unit"] if unit else "")
