"""The words that can change what a request asks for, in each language, and the idioms in which they do not."""

from __future__ import annotations

import functools
import re

NEGATION, CONDITION, UNDOING, QUESTION = "negation", "condition", "undoing", "question"

QUALIFIER = "qualifier"
"""A unit that would need converting, or a time that no reader can place."""

IDIOM = "idiom"
"""It is tried first, so that the `if` of `if you could` is not also a condition."""

_ASKS = "see|check|know|wonder|wondering|ask|find out|tell me|show me"
_AUXILIARY = "am|is|are|was|were|do|does|did|will|would|can|could|shall|should|has|have"

PATTERNS = {
    "en": {
        IDIOM: rf"(if|when) (you|u) (can|could|would|will|please|don'?t mind|do not mind)|if (at all )?possible"
        rf"|when you (get|have) a (chance|moment|minute|second|sec)|({_ASKS}) (if|when)|when('s| ({_AUXILIARY}))"
        r"|why (don'?t|not)|(can|won|couldn|wouldn)'t you|or not|^no(?= ?,)|no (problem|worries)|a while|at once"
        r"|once (more|again)|^(how|what) about|^is it possible|^is there (a|any) (way|chance)|^are you able|^do you"
        r"|(non|one|bus)[- ]stop|(do|does)( not|n'?t) (really )?(mind|care|matter)|(before|after) that|today",
        NEGATION: r"not|no|never|none|neither|nor|without|except|apart from|other than|cannot|\w+n't"
        r"|(do|does|did|ca|wo|is|should)nt",
        CONDITION: "if|unless|when|whenever|once|while|until|till|after|before|as soon as|as long as|in case"
        "|provided|every time|each time|later",
        UNDOING: "cancel|delete|remove|erase|undo|stop|pause",
        QUALIFIER: "fahrenheit|kelvin|yen|yuan|rupees?|francs?|pesos?|kronor|kroner|miles?|feet|inches|ounces?|gallons?"
        "|easter|halloween|thanksgiving|in (january|february|march|april|may|june|july|august)"
        "|in (septem|octo|novem|decem)ber",
        QUESTION: "^(is|are|was|were|did|does|has|have i|have you|what|whats|which|who|why|where|how)",
    },
    "de": {
        IDIOM: r"(wenn|falls) (es geht|möglich|du kannst|sie können)|oder nicht|warum nicht|^wie wäre|^wie wär's|heute",
        NEGATION: r"nicht|nichts|kein(e[mnrs]?)?|nie|niemals|ohne|außer|ausser|weder",
        CONDITION: "wenn|falls|sobald|sofern|solange|während|nachdem|bevor|es sei denn|später",
        UNDOING: r"lösche?n?|entferne?n?|storniere?n?|abbrechen|stoppe?n?|pausiere?n?|rückgängig",
        QUESTION: "^(ist|sind|war|waren|habe ich|hat|was|welche[mnrs]?|wer|warum|wo|wie)",
    },
    "fr": {
        IDIOM: r"s'il (te|vous) pla[iî]t|si (c'est )?possible|si (tu peux|vous pouvez)|pourquoi pas|ou pas"
        r"|(savoir|voir|vérifier?|dis-moi) (si|s'il|quand)|quand (est|sera)|^est-ce que (tu|vous)|aujourd'hui",
        NEGATION: r"pas|jamais|rien|aucune?|sans|sauf|ni|(ne |n')\w+ plus",
        CONDITION: "si|s'ils?|quand|lorsque?|dès que?|à moins|tant que?|pendant que?|après|avant|au cas où|plus tard",
        UNDOING: r"(annul|supprim|effac|enl[eè]v|retir|arr[eê]t)e[rz]?",
        QUESTION: "^(est-ce|quel(le)?s?|qui|pourquoi|où|comment|combien)",
    },
    "es": {
        IDIOM: r"si (es posible|puedes|puede)|por qué no|o no|^no(?= ?,)|(saber|ver|dime|comprueba) si|hoy",
        NEGATION: r"no|nunca|jamás|nada|ning[uú]n[oa]?|sin|ni|excepto|salvo",
        CONDITION: "si|cuando|en cuanto|a menos que|mientras|después|antes|hasta que|siempre que|en caso de|más tarde",
        UNDOING: r"(cancel|borr|elimin|quit|anul|paus)a[r]?|det[eé]n(er)?",
        QUESTION: "^(está|están|qué|cuál|cuáles|quién|por qué|dónde|cómo|cuánt[oa]s?)",
    },
}

BEFORE_CHANGE = frozenset({"by", "up", "down"})
AFTER_CHANGE = frozenset(
    "warmer cooler colder hotter brighter dimmer darker louder quieter higher lower earlier f"  # noqa: SIM905
    " wärmer kälter heller dunkler lauter leiser".split()
)
"""Beside a number these make it a change, or give it another scale: `up by 6`, `6 degrees warmer`, `70 F`."""


@functools.cache
def cue_pattern(languages: tuple[str, ...]) -> re.Pattern[str]:
    """The name of the group that matches is the kind. `^` is the first word, whatever marks stand before it."""
    tables = [PATTERNS[one] for one in languages if one in PATTERNS]
    kinds = (
        f"(?P<{kind}>{'|'.join(table[kind] for table in tables if kind in table) or '(?!)'})" for kind in PATTERNS["en"]
    )
    return re.compile(rf"(?<![\w'])(?:{'|'.join(kinds)})(?!\w)", re.IGNORECASE)
