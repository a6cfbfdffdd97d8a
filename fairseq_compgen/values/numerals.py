"""Cuts a sentence into the words that the rules match, and reads its numerals: digits here, and words by text2num."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from text_to_num import find_numbers  # type: ignore[import-untyped]

from fairseq_compgen.core.text import bare, touch
from fairseq_compgen.values.chart import Phrase, folded
from fairseq_compgen.values.languages import LANGUAGES, Language, calendar_names, common_words, is_plural, unit_name

LONGEST = 40
"""A word of more characters is no numeral."""

_SIGNS = str.maketrans("−٫٬：．，／", "-.,:.,/")
_COLON = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?")
_DOTTED = re.compile(r"(\d\d?)\.(\d\d)")
_PACKED = re.compile(r"(\d\d?)([0-5]\d)")
_DATE = re.compile(r"(\d\d?)\.(\d\d?)(?:\.(\d{4}|\d\d))?")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})|\d+)(\.\d+)?")


class Word(NamedTuple):
    written: str
    """In lower case, with ASCII digits."""
    token: int
    touches: bool
    """Whether it touches the word before it."""

    # text2num's protocol for a token
    def text(self) -> str:
        return self.written if self.written.isalpha() and len(self.written) <= LONGEST else ","

    def nt_separated(self, previous: Word) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return False


def words_in(tokens: Sequence[str], languages: Sequence[str]) -> list[Word]:
    """The words of a sentence. White space and the hyphen of `45-minute` are dropped, and a minus sign is `−`."""
    texts = [unicodedata.normalize("NFC", bare(token)).lower().translate(_SIGNS) for token in tokens] + [""]
    touches = [at > 0 and touch(tokens[at - 1], token) for at, token in enumerate(tokens)] + [False]
    respellings = [pair for language in languages for pair in LANGUAGES[language].respellings]
    words: list[Word] = []
    for at, text in enumerate(texts):
        if text in ("-", "‐", "‑") and touches[at + 1]:
            if not (touches[at] and texts[at - 1][-1:].isalnum()):
                text = "−"
            elif texts[at - 1][-1:].isalpha() or texts[at + 1][:1].isalpha():
                continue
        elif text[-1:].isdecimal():
            text = "".join(str(unicodedata.decimal(one, one)) for one in text).replace("-", "− ")
        elif text[:1] in ("'", "’") and text[1:].isalpha():
            text = folded(text)
        for pattern, replacement in respellings:
            text = re.sub(pattern, replacement, text)
        is_glued = touches[at] and bool(words) and words[-1].token == at - 1
        words += [Word(part, at, is_glued or number > 0) for number, part in enumerate(text.split())]
    return words


def numerals(words: Sequence[Word], languages: Sequence[str]) -> Iterator[Phrase]:
    for at, word in enumerate(words):
        if word.written[0].isdecimal() and len(word.written) <= LONGEST:
            yield from _clock_and_date(word.written, at)
            yield from _digits(words, at, languages)
        elif len(word.written) == 1 and "<fraction>" in unicodedata.decomposition(word.written):
            yield Phrase("FRACTION", at, at + 1, {"extra": round(Decimal(unicodedata.numeric(word.written)), 6)})
        elif any(folded(word.written) in common_words(language) for language in languages):
            yield Phrase("COMMON", at, at + 1, {})
        elif "en" in languages and is_plural(word.written):
            yield Phrase("PLURAL", at, at + 1, {})
    for language in languages:
        yield from _spelled(words, language)


def _clock_and_date(text: str, at: int) -> Iterator[Phrase]:
    for symbol, pattern in ("COLON", _COLON), ("DOTTED", _DOTTED), ("PACKED", _PACKED):
        if found := pattern.fullmatch(text):
            fields = dict(zip(("hour", "two", "second"), map(int, filter(None, found.groups())), strict=False))
            flags = ["padded"] * text.startswith("0") + ["packed"] * (symbol == "PACKED")
            yield Phrase(symbol, at, at + 1, fields | dict.fromkeys(flags, True))
    if (found := _DATE.fullmatch(text)) and found[3]:
        year = {"year" if len(found[3]) == 4 else "short_year": int(found[3])}
        yield Phrase("NUMERIC", at, at + 1, {"first": int(found[1]), "second": int(found[2]), "dots": True, **year})


def _digits(words: Sequence[Word], at: int, languages: Sequence[str]) -> Iterator[Phrase]:
    language, text, start, stop = LANGUAGES[languages[0]], words[at].written, at, at + 1
    before = words[at - 1].written if words[at].touches else ""
    after = words[stop].written if stop < len(words) and words[stop].touches else ""
    if after == "." and "." in language.ordinal_endings and (found := _DATE.fullmatch(text)) and not found[3]:
        yield Phrase("NUMERIC", at, at + 2, {"first": int(found[1]), "second": int(found[2]), "dots": True})
    if before == "." and text.isdecimal() and not (words[at - 1].touches and words[at - 2].written[-1] not in "−$£€("):
        text, start = f"0.{text}", at - 1
    elif language.decimal_mark == "," and re.fullmatch(r"[1-9]\d{0,2}", text):  # 1 200 000
        while stop < min(len(words), at + 5) and "," not in text and re.fullmatch(r"\d{3}(,\d+)?", words[stop].written):
            text, stop = text + words[stop].written, stop + 1
    if (number := _decimal(text, language)) is None:
        return
    is_code = before.isalpha() and before not in ("x", "h")  # B12
    yield Phrase("NUM", start, stop, {"n": number, "digits": text, **({"weak": True} if is_code else {})})
    is_ending = any(after in LANGUAGES[one].ordinal_endings.split() for one in languages)
    ends_sentence = after == "." and stop + 1 == len(words) and words[at - 1].written not in ("am", "den", "zum", "dem")
    if text.isdecimal() and is_ending and not ends_sentence:
        yield Phrase("NTH", start, stop + 1, {"n": number, "digits": text})


def _decimal(text: str, language: Language) -> Decimal | None:
    """Reads digits with the language's own marks if they fit, and else with the two marks exchanged."""
    spellings = [text, text.translate(str.maketrans(",.", ".,"))]
    for spelling in spellings if language.decimal_mark == "." else reversed(spellings):
        if _GROUPED.fullmatch(spelling):
            return Decimal(spelling.replace(",", ""))
    return None


def _spelled(words: Sequence[Word], code: str) -> Iterator[Phrase]:
    language, texts = LANGUAGES[code], ["", *(word.written for word in words), ""]
    shown = [
        word._replace(written=",") if _only_seems_numeral(texts, at + 1, code) else word
        for at, word in enumerate(words)
    ]
    for found in find_numbers(shown, code, 0):
        start, stop, first = found.start, found.end, texts[found.start + 1]
        if len(found.text) > LONGEST:
            continue
        if found.is_ordinal and not found.text.endswith("s"):
            weak = {"weak": True} if found.value < 3 or texts[start] == language.article else {}
            yield Phrase("NTH", start, stop, {"n": Decimal(int(found.value)), **weak})
        elif re.fullmatch(r"\d+([.,]\d+)?", found.text):
            number = Decimal(found.text.replace(",", "."))
            is_round = re.fullmatch(r"1(000)+", found.text) or first == "hundred"
            if is_round and stop == start + 1:
                yield Phrase("SCALE", start, stop, {"scale": number})
            if language.point and texts[start] == language.point and found.text.isdecimal():
                yield Phrase("NUM", start - 1, stop, {"n": Decimal(f"0.{found.text}")})
            if number >= 100 and language.article and texts[start] == language.article:
                yield Phrase("NUM", start - 1, stop, {"n": number})
            is_padded = found.text[0] == "0" and number > 0  # `oh five`
            is_article = folded(first) in common_words(code)  # `un`, `ein`
            flags = ["padded"] if is_padded else ["weak"] * is_article
            yield Phrase("NUM", start, stop, {"n": number, **dict.fromkeys(flags, True)})


def _only_seems_numeral(texts: Sequence[str], at: int, code: str) -> bool:
    """Whether text2num would wrongly take a word for part of a number."""
    before, word, after = texts[at - 1 : at + 2]
    if code == "en" and word == "o":
        return after == "clock" or not (before.isalpha() and after.isalpha())
    if word in ("hundreds", "thousands", "millions", "billions"):
        return code == "en"
    if word in ("cent", "ciento"):
        return before in ("pour", "por")
    if word == unit_name(code, "seconds", False) and before.endswith("ty"):  # `a twenty second timer`
        months = [name.lower() for name in calendar_names(code)[0].values()]
        is_day = after in ("of", *months) or (before == "twenty" and texts[at - 2] in ("the", *months))
        return after.isalpha() and not is_day
    if between := LANGUAGES[code].between.split():  # `between one hundred and two hundred`
        return word == between[1] and between[0] in texts[max(at - 4, 0) : at] and word not in texts[at + 1 : at + 4]
    return False
