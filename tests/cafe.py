"""A language of our own about orders in a café, in every notation that has slots, with a judge of any sentence."""

import json
import random
import re

from fairseq_compgen.core.pairs import Pair

LEAD_INS = ["", "", "please ", "can you ", "hello , "]
COUNTS = {"two": 2, "three": 3, "six": 6, "nine": 9, "12": 12}
WORDS = "two three four five six seven eight nine ten eleven twelve"
ALL_COUNTS = {said: n for n, word in enumerate(WORDS.split(), 2) for said in (word, str(n))}
"""Substitution says the numbers between those of training too."""
SIZES = {"small": "S", "big": "L", "regular": "M"}
FILLINGS = ["ham", "egg", "goat cheese", "olives", "tuna", "roast beef"]
NAMES = ["Ada", "Chen Wei", "O'Neill", "Mary Ann", "Ivo", "Noor", "Jean-Luc", "Olga", "Sam", "Zoë", "Bo", "Dr. Lund"]
TIMES = ["noon", "9:30", "7pm", "closing time", "11:15"]


def _one_of(words):
    return "|".join(map(re.escape, words))


_FILLING = f"(?:{_one_of(FILLINGS)})"
_SENTENCE = re.compile(
    f"(?:{_one_of(LEAD_INS)})(?:(?P<order>make|get me) (?P<count>{_one_of(ALL_COUNTS)}) "
    f"(?:(?P<size>{_one_of(SIZES)}) )?rolls"
    f"(?: with (?P<fillings>{_FILLING}(?:(?: , | and ){_FILLING})*))?|cancel the order)"
    f"(?: for (?P<name>[A-Z].*?))?(?: at (?P<time>{_one_of(TIMES)}))?"
)


def sentence(rng):
    words = "cancel the order"
    if rng.random() < 0.75:
        size = f"{rng.choice(list(SIZES))} " * (rng.random() < 0.6)
        *others, last = rng.sample(FILLINGS, rng.choice([1, 1, 2, 2, 3]))
        fillings = f" with {' , '.join(others)}{' and ' * bool(others)}{last}" * (rng.random() < 0.6)
        words = f"{rng.choice(['make', 'get me'])} {rng.choice(list(COUNTS))} {size}rolls{fillings}"
    name, time = f" for {rng.choice(NAMES)}", f" at {rng.choice(TIMES)}"
    return rng.choice(LEAD_INS) + words + name * (rng.random() < 0.6) + time * (rng.random() < 0.4)


def stretches(text):
    """(function, [(slot, start, stop)]), or None for a sentence outside the language."""
    if not (match := _SENTENCE.fullmatch(text)):
        return None
    found = [(slot, *match.span(slot)) for slot in ("count", "size", "name", "time") if match[slot]]
    start = match.start("fillings")
    found += [
        ("filling", start + one.start(), start + one.end()) for one in re.finditer(_FILLING, match["fillings"] or "")
    ]
    return "order" if match["order"] else "cancel", sorted(found, key=lambda one: one[1])


def arguments(text, found):
    values = {}
    for slot, start, stop in found:
        said = text[start:stop]
        if slot == "filling":
            values.setdefault("fillings", []).append(said)
        else:
            values[slot] = {"count": ALL_COUNTS, "size": SIZES}.get(slot, {}).get(said, said)
    return values


def tool_call(text, function, found):
    return json.dumps({"name": function, "arguments": arguments(text, found)}, ensure_ascii=False)


def flat_object(text, function, found):
    return json.dumps({"do": function, **arguments(text, found)}, separators=(",", ":"))


def python(text, function, found):
    return f"cafe.{function}({', '.join(f'{key}={value!r}' for key, value in arguments(text, found).items())})"


def tags(text, function, found):
    def tag(word):
        inside = (
            ("B-" if word.start() == start else "I-") + slot
            for slot, start, stop in found
            if start <= word.start() < stop
        )
        return next(inside, "O")

    return " ".join([function, *map(tag, re.finditer(r"\S+", text))])


def worded_tree(text, function, found):
    for slot, start, stop in reversed(found):
        text = f"{text[:start]}[SL:{slot.upper()} {text[start:stop]} ]{text[stop:]}"
    return f"[IN:{function.upper()} {text} ]"


def bare_tree(text, function, found):
    return f"[IN:{function.upper()}{''.join(f' [SL:{slot.upper()} {text[a:b]}]' for slot, a, b in found)}]"


def sorted_expression(text, function, found):
    symbols = {**ALL_COUNTS, **SIZES}
    items = (f"({slot} {symbols.get(text[a:b], text[a:b].upper().replace(' ', '_'))} )" for slot, a, b in found)
    return f"({' '.join([function, *sorted(items)])} )"


NOTATIONS = {
    tool_call: "json",
    flat_object: "json",
    python: "python",
    tags: "tags",
    worded_tree: "brackets",
    bare_tree: "brackets",
    sorted_expression: "brackets",
}


def target_of(text, written):
    return (found := stretches(text)) and written(text, *found)


def cafe(count, written=tool_call, seed=0):
    rng, sentences = random.Random(seed), {}
    while len(sentences) < count:
        sentences[sentence(rng)] = None
    return [Pair.from_text(text, target_of(text, written)) for text in sentences]
