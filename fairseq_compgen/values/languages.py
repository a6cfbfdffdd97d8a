"""The languages that values are read in, and which of them a text is in."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from fairseq_compgen.values import rules
from fairseq_compgen.values.chart import Node, compile_rules, folded

UNITS = ("years", "months", "weeks", "days", "hours", "minutes", "seconds")

SAMPLE = 2000
"""How many sentences `languages_of` reads."""

SHARE = 0.1
"""The share of them that a second language needs."""


@dataclass(frozen=True)
class Language:
    common: str
    """Frequent function words. They tell the language, and that `the 3rd` before one is not `the 3rd floor`."""
    ordinal_endings: str
    """What follows the digits of an ordinal."""
    rules: str = ""
    decimal_mark: str = ","
    point: str = ""
    """The word that starts `point five`."""
    article: str = ""
    """The `a` of `a hundred`."""
    between: str = ""
    """The two words of `between … and …`, where the second could also be part of a number."""
    respellings: tuple[tuple[str, str], ...] = ()
    """Patterns and replacements for words that text2num does not know. A space cuts a word in two."""


LANGUAGES = {
    "en": Language(
        "the a an i to for of and or is are it my me you we please what how on in at with from this that can until till"
        " by if but would will be have do set turn",
        "st nd rd th",
        rules.ENGLISH,
        decimal_mark=".",
        point="point",
        article="a",
        between="between and",
        respellings=(("^ninty$", "ninety"), ("^nineth$", "ninth"), ("^twelth$", "twelfth")),
    ),
    "de": Language(
        "der die das den dem ich und oder ist ein eine einen für mit bitte um auf mir mich wie nicht von vom bis zu im"
        " am an in es wir meine meinen was uhr",
        ". te ten ter",
        rules.GERMAN,
        article="eine",
        between="zwischen und",
        respellings=(
            ("fuenf", "fünf"),
            ("zwoelf", "zwölf"),
            (r"(?<=\w)einhalb$", " einhalb"),
            ("(tag|mittwoch)(morgen|vormittag|mittag|nachmittag|abend|nacht)$", r"\1 \2"),
            ("(?<=viertel)stunde$", " stunde"),
        ),
    ),
    "fr": Language(
        "le la les je et ou est un une pour avec de du des à au dans sur mon ma mes moi il vous nous que quel quelle ce"
        " pas en heures",
        "er re ère e ème eme",
        rules.FRENCH,
    ),
    "es": Language(
        "el la los las y o es un una para por con de del a al en mi me que qué cuál quiero favor hasta se lo hay pon",
        "º ª",
        rules.SPANISH,
        between="entre y",
        respellings=(("^veinti[uú]n$", "veintiuno"),),
    ),
    "it": Language("il lo la le gli e è un una per con di del della a al alle in mi che non sono vorrei", "º ª"),
    "pt": Language("o a os as e é um uma para por com de do da em no na às eu meu minha que não quero", "º ª"),
    "nl": Language("de het een ik en of is voor met van op om in mijn naar niet wat hoe je zet graag", "e ste de"),
    "da": Language("jeg og eller er en et til med af på i min mig det den ikke hvad hvor at for vil", "."),
}

_WORD = re.compile(r"[^\W\d_]+")
_PLURAL = re.compile(r"(?!(always|does|perhaps|sounds|starts|suits|thanks|works|\w*wards)$)[a-z]{2,}[^\W\dsui]s")


@functools.cache
def common_words(language: str) -> frozenset[str]:
    return frozenset(map(folded, LANGUAGES[language].common.split()))


def is_plural(word: str) -> bool:
    """Whether an English word in lower case looks like a regular plural."""
    return bool(_PLURAL.fullmatch(word))


def likeliest(words: Sequence[str], languages: Sequence[str]) -> tuple[str, ...]:
    """Those of the languages that have the most function words in a sentence."""
    counts = [sum(word in common for word in words) for common in map(common_words, languages)]
    return tuple(one for one, count in zip(languages, counts, strict=True) if count == max(counts))


def languages_of(sentences: Iterable[str | Sequence[str]]) -> tuple[str, ...]:
    """The languages of some texts or lists of tokens, the most frequent first. It is English if none shows."""
    votes: Counter[str] = Counter()
    every = list(sentences)
    sample = every[:: len(every) // SAMPLE + 1]
    for sentence in sample:
        words = [folded(word) for word in _WORD.findall(sentence if isinstance(sentence, str) else " ".join(sentence))]
        best = likeliest(words, list(LANGUAGES))
        if len(best) == 1:
            votes[best[0]] += 1
    return tuple(one for one, count in votes.most_common() if count >= SHARE * len(sample)) or ("en",)


@functools.cache
def grammar(languages: tuple[str, ...]) -> Node:
    lines = rules.SHARED.splitlines()
    for language in languages:
        lines += [*LANGUAGES[language].rules.splitlines(), *_calendar_rules(language)]
    return compile_rules(lines)


def is_a(word: str, languages: tuple[str, ...], *symbols: str) -> bool:
    """Whether this word alone is a phrase of one of these symbols, as `until` is of TO."""
    node = grammar(languages).after.get(folded(word))
    return node is not None and any(symbol in symbols for symbol, _ in node.rules)


@functools.cache
def calendar_names(language: str, width: str = "wide") -> tuple[dict[int, str], dict[int, str]]:
    """CLDR's names of the months and of the days of the week."""
    from babel.dates import get_day_names, get_month_names

    months, days = (names(width, locale=language) for names in (get_month_names, get_day_names))  # type: ignore[arg-type]
    return dict(months), dict(days)


@functools.cache
def unit_name(language: str, unit: str, is_plural: bool) -> str:
    """CLDR's name of a unit, such as `Stunden`."""
    from babel.units import format_unit

    return format_unit(1 + is_plural, f"duration-{unit[:-1]}", "long", locale=language).split(maxsplit=1)[1]


def _calendar_rules(language: str) -> Iterator[str]:
    months, days = calendar_names(language)
    for number, short in calendar_names(language, "abbreviated")[0].items():
        yield f"MONTH: {months[number].lower()}|{short.lower().rstrip('.')} = month:{number}"
    for number, name in days.items():
        yield f"WEEKDAY: {name.lower().replace('-', '_')} = weekday:{number}"
    for unit in UNITS:
        yield f"UNIT: {unit_name(language, unit, False).lower()} = unit:{unit} singular"
        yield f"UNIT: {unit_name(language, unit, True).lower()} = unit:{unit}"
