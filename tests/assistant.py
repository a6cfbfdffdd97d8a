"""The grammar of `examples/assistant.jsonl`, and a reader that judges any sentence. Run it to write that file."""

import json
import random
import re
from datetime import datetime

from fairseq_compgen.core.text import cut_text
from fairseq_compgen.values import DURATION, NUMBER, TIME, find

LEAD_INS = ["", "", "", "Please ", "Can you ", "Could you ", "Hi, can you "]
CITIES = (
    "Oslo, New York, Lisbon, Cape Town, Kyoto, St. Louis, Lima, São Paulo, Leeds, Tunis, Le Mans, Perth, Graz, Quito"
)
PEOPLE = "Ada, Chen Wei, Noor, Jean-Luc, Olga, Sam, Mary Ann, Ivo, Dr. Lund, Farah, Emil, Zoë"
VALUES = {
    "city": CITIES,
    "day": "today, tomorrow, on Friday, on Monday, on Sunday, next week, this weekend",
    "time": "noon, 7pm, 8:30 pm, quarter past six pm, 9am, 12:45 pm, eight in the evening, 19:00",
    "place": "Lo's Deli, Casa Verde, Tiffin, Salt & Smoke, Noma Bar, Mamma Rosa, Pho 88, Ember, Kin Khao",
    "people": "two, three, four, six, 5, 8, 12",
    "minutes": "two minutes, half an hour, four minutes, two hours, 10 minutes, 15 minutes, twenty five minutes,"
    " 45 minutes, an hour and a half",
    "to": PEOPLE,
    "text": "I am late, dinner is ready, call me back, the train was cancelled, see you soon, happy birthday,"
    " bring a coat",
    "label": "tea, pasta, laundry, yoga, bread",
    "items": "milk, eggs, olive oil, rice, apples, dish soap, coffee, green beans, butter",
}
READ = {"people": NUMBER, "minutes": DURATION, "time": TIME}
"""The slots that take any value of a kind. test_value_readers.py checks the readers that judge those."""

REFUSAL = "Sorry, I cannot help with that."
REFUSED = [
    *("Who won the match last night", "Translate good morning into Dutch", "What is the capital of Peru"),
    *("Tell me a joke", "Can you order a taxi", "How do I fix a flat tyre", "Play some jazz", "Please pay my gas bill"),
    *("What is 15 percent of 80", "Turn off the lights", "Could you read my horoscope", "How are my shares doing"),
]

GRAMMAR = {
    # function: (its openings, the optional parts that follow)
    "get_weather": (["check the weather", "tell me the forecast", "look up the weather"], [" in {city}", " {day}"]),
    "book_table": (
        ["book a table", "reserve a table", "get us a table"],
        [" at {place}", " for {people} people", " in {city}", " {day}", " around {time}"],
    ),
    "set_timer": (["set a timer for {minutes}", "count down {minutes}"], [" called {label}"]),
    "send_message": (["text {to}", "write to {to}", "message {to}"], [" saying {text}"]),
    "add_to_list": (["add {items} to my list", "put {items} on the shopping list"], []),
}


def sentence(rng):
    def value(match):
        *others, last = rng.sample(VALUES[match[1]].split(", "), rng.randint(1, 3) if match[1] == "items" else 1)
        return f"{', '.join(others)} and {last}" if others else last

    openings, optional = GRAMMAR[rng.choice([*GRAMMAR, "book_table"])]
    words = rng.choice(LEAD_INS) + rng.choice(openings) + "".join(part for part in optional if rng.random() < 0.5)
    return re.sub(r"\{(\w+)\}", value, words[0].upper() + words[1:])


def _pattern(wording):
    def value(match):
        if match[1] in READ:
            return f"(?P<{match[1]}>.+?)"
        one = f"(?:{'|'.join(map(re.escape, VALUES[match[1]].split(', ')))})"
        return f"(?P<{match[1]}>{one}(?:(?:, | and ){one})*)" if match[1] == "items" else f"(?P<{match[1]}>{one})"

    return re.sub(r"\{(\w+)\}", value, wording)


def call_of(text):
    """None for a sentence outside the language. Its optional parts may come in any order."""
    if text in REFUSED:
        return REFUSAL
    for name, (openings, optional) in GRAMMAR.items():
        for opening in openings:
            parts = "|".join(map(_pattern, optional)) or "$^"
            if match := re.fullmatch(f"(?:{'|'.join(LEAD_INS)}){_pattern(opening)}(?:{parts})*", text, re.IGNORECASE):
                return {"name": name, "arguments": {k: _meant(k, v) for k, v in match.groupdict().items() if v}}
    return None


def _meant(slot, said):
    if slot in READ:
        words = cut_text(said)
        whole = (one for one in find(words, ("en",), datetime(2000, 1, 1)) if one.stop - one.start == len(words))
        value = next(one.readings[0].value for one in whole if one.kind == READ[slot])
        return f"{value:%H:%M}" if slot == "time" else int(value if slot == "people" else value.total_seconds() / 60)
    return re.split(", | and ", said) if slot == "items" else said


if __name__ == "__main__":
    rng, sentences = random.Random(0), {}
    while len(sentences) < 200 - len(REFUSED):
        sentences[sentence(rng)] = None
    for number, text in enumerate([*sentences, *REFUSED], 1):
        reply = {"role": "assistant", "content": REFUSAL}
        if (call := call_of(text)) != REFUSAL:
            function = {"name": call["name"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
            calls = [{"id": f"call_{number}", "type": "function", "function": function}]
            reply = {"role": "assistant", "tool_calls": calls}
        print(json.dumps({"messages": [{"role": "user", "content": text}, reply]}, ensure_ascii=False))
