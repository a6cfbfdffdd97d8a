"""Targets in which one part depends on another. Each case is a small language, and what must hold of its pairs."""

import itertools
import json
import random
import re
from datetime import datetime

import pytest
from unread import new_pairs, quick_spansub, spansub

from fairseq_compgen.core.text import cut_text
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.values import DURATION, NUMBER, TIME, find

NAMES = ["Ana", "Bo", "Cy", "Dev", "Eli", "Fay", "Gus", "Hal", "Ivo", "Jo", "Kim", "Lea"]
CITIES = ["Oslo", "Rome", "Bern", "Riga", "Lima", "Kyiv", "Cork", "Nice", "Graz", "Faro"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
TASKS = ["call mom", "pay rent", "buy milk", "feed the cat", "water the roses", "walk the dog"]
LEADS = ["", "", "please ", "can you "]


def generated(row, rows=160, count=250, seed=1):
    rng = random.Random(seed)
    train = dict(row(rng) for _ in range(rows))
    new = quick_spansub(train.items(), count)
    assert len(new) > count / 4  # so that making nothing does not pass
    return new


def listed(items):
    return f"{', '.join(items[:-1])} and {items[-1]}" if items[1:] else items[0]


def among(words, sentence):
    return re.findall(rf"\b({'|'.join(words)})\b", sentence)


def calls(sentence_of, arguments_of, **options):
    """The generated pairs whose target is not what `arguments_of` reads in their sentence."""

    def target(sentence):
        return json.dumps({"name": "do", "arguments": {k: v for k, v in arguments_of(sentence).items() if v or v == 0}})

    def row(rng):
        day = f" on {rng.choice(DAYS)}" * (rng.random() < 0.5)
        sentence = rng.choice(LEADS) + sentence_of(rng).replace("{day}", day)
        return sentence, target(sentence)

    return [pair for pair in generated(row, **options) if json.loads(pair[1]) != json.loads(target(pair[0]))]


def test_a_value_inside_another():
    def arguments(text):
        title = re.search(r"(lunch|tea|dinner) with \w+", text)[0]
        return {"title": title, "guests": among(NAMES, text), "days": among(DAYS, text), "in": among(CITIES, text)}

    def sentence(rng):
        return f"book {rng.choice(['lunch', 'tea', 'dinner'])} with {rng.choice(NAMES)} in {rng.choice(CITIES)}{{day}}"

    assert calls(sentence, arguments) == []


def test_the_length_of_a_list():
    def arguments(text):
        return {"guests": among(NAMES, text), "seats": len(among(NAMES, text)), "days": among(DAYS, text)}

    assert calls(lambda rng: f"book for {listed(rng.sample(NAMES, rng.randint(1, 4)))}{{day}}", arguments) == []


def test_a_key_that_comes_with_another_in_most_rows():
    def arguments(text):
        heat = "".join(re.findall(r"\d+", text))
        return {"in": among(CITIES, text)[0], "heat": heat and int(heat), "unit": heat and "C", "on": among(DAYS, text)}

    def sentence(rng):
        heat = f" at {rng.randint(16, 26)} degrees" * (rng.random() < 0.8)
        return f"start the heating in {rng.choice(CITIES)}{heat}{{day}}"

    assert calls(sentence, arguments) == []


def read(text, kind):
    """New values come in any words, so the readers judge them. test_value_readers.py checks those."""
    (found,) = [one for one in find(cut_text(text), ("en",), datetime(2000, 1, 1)) if one.kind == kind and one.is_clear]
    return found.readings[0].value


def minutes(text):
    return int(read(text, DURATION).total_seconds()) // 60


def clock(text):
    return f"{read(text, TIME):%H:%M}"


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        (lambda r: f"in {r.randint(2, 4)} hours" if r.random() < 0.1 else f"in {r.randint(3, 15)} minutes", minutes),
        (lambda r: f"at {r.randint(7, 11)}:{r.choice(['00', '15', '30'])} {r.choice(['am', 'pm'])}", clock),
        (
            lambda r: f"at {r.randint(4, 11)} {r.choice(['am', 'pm', 'in the morning', 'in the evening'])}",
            lambda text: read(text, TIME).hour + read(text, TIME).minute / 60 if ":" in text else read(text, TIME).hour,
        ),
    ],
    ids=["a rare unit", "a time as text", "a unit of three words"],
)
def test_a_number_and_its_unit(said, meant):
    def arguments(text):
        return {"task": among(TASKS, text)[0], "when": meant(text), "days": among(DAYS, text)}

    assert calls(lambda rng: f"remind me to {rng.choice(TASKS)} {said(rng)}{{day}}", arguments) == []


def test_two_roles_that_have_one_value_in_some_rows():
    def arguments(text):
        out, back = (re.findall(rf"{before} on (\w+)", text) for before in ("(?<!back)", "back"))
        return {"to": among(CITIES, text)[0], "out": out[0], "back": "".join(back)}

    def sentence(rng):
        back = f" and back on {rng.choice(DAYS)}" * (rng.random() < 0.45)
        return f"fly to {rng.choice(CITIES)} on {rng.choice(DAYS)}{back}"

    for seed in (1, 2, 3):
        assert calls(sentence, arguments, seed=seed) == []


def test_a_range_that_is_written_as_a_list():
    def arguments(text):
        days = among(DAYS, text)
        days = DAYS[DAYS.index(days[0]) : DAYS.index(days[-1]) + 1] if "from" in text else days
        return {"who": among(NAMES, text)[0], "days": days}

    def sentence(rng):
        first, last = rng.choice(DAYS[:3]), rng.choice(DAYS[4:])
        days = rng.choice([f"from {first} to {last}", f"on {listed(rng.sample(DAYS, rng.randint(1, 3)))}"])
        return f"wake {rng.choice(NAMES)} {days}"

    assert calls(sentence, arguments) == []


def test_a_list_whose_places_have_meanings():
    def arguments(text):
        start, end = (re.findall(rf"\b{word} ([A-Z]\w+)", text) for word in ("from", "to"))
        return {"stops": start[:1] + among(CITIES, text.partition("via")[2]) + end[:1]}

    def sentence(rng):
        start, end, *via = rng.sample(CITIES, rng.choice([2, 2, 3, 4]))
        way = rng.choice([f"from {start} to {end}", f"to {end} from {start}"])
        return f"drive {way}" + (f" via {listed(via)}" if via else "")

    assert calls(sentence, arguments) == []


def test_a_list_that_is_always_sorted():
    def arguments(text):
        return {"guests": sorted(among(NAMES, text)), "days": among(DAYS, text)}

    assert calls(lambda rng: f"invite {listed(rng.sample(NAMES, rng.randint(1, 3)))}{{day}}", arguments) == []


def test_a_negated_value():
    def arguments(text):
        word = "".join(among(["open", "closed", "done"], text))
        state = word and ("open" if (word == "open") != (" not " in text) else "closed")
        return {"who": among(NAMES, text)[0], "days": among(DAYS, text), "state": state}

    def sentence(rng):
        state = rng.choice(["open", "not closed", "not done", "closed", "closed", "done"])
        return f"list the bugs of {rng.choice(NAMES)}{{day}}" + f" that are {state}" * (rng.random() < 0.7)

    for seed in (1, 2, 3):
        assert calls(sentence, arguments, seed=seed) == []


@pytest.mark.parametrize(
    "bounds", [range(110, 300, 10), range(10**17, 10**17 + 20), [f"2027-03-{day}T10:00" for day in range(10, 30)]]
)
def test_values_keep_their_order_and_stay_apart(bounds):
    def row(rng):
        (low, high), (start, end) = sorted(rng.sample(bounds, 2)), rng.sample(["cash", "card", "fund"], 2)
        return f"move {low} to {high} from {start} into {end}", f"move({low=}, {high=}, {start=}, {end=})"

    found = [re.findall(r"=(\S+)[,)]", target) for _, target in generated(row)]
    assert [one for one in found if one[0] >= one[1] or one[2] == one[3]] == []


def test_values_that_are_joined_into_another():
    def arguments(text):
        (who,), (where,) = among(NAMES, text), among(CITIES, text)
        return {"who": who, "path": f"{where}/{who}.txt", "days": among(DAYS, text)}

    assert calls(lambda rng: f"file {rng.choice(NAMES)} under {rng.choice(CITIES)}{{day}}", arguments, rows=90) == []


def test_a_number_that_is_computed_from_another():
    def arguments(text):
        start, hours = map(int, re.findall(r"\d+", text))
        return {"who": among(NAMES, text)[0], "start": start, "end": start + hours}

    def sentence(rng):
        return f"meet {rng.choice(NAMES)} at {rng.randint(8, 18)} for {rng.randint(2, 5)} hours"

    assert calls(sentence, arguments) == []


def test_a_unit_that_is_a_value_too():
    def arguments(text):
        number, unit = read(text, NUMBER), text.split()[-1]
        return {"who": among(NAMES, text)[0], "sum": int(number) * (1 if unit == "yen" else 100), "unit": unit}

    def sentence(rng):
        return f"bill {rng.choice(NAMES)} {rng.randint(5, 400)} {rng.choice(['yen', 'euros', 'pounds'])}"

    assert calls(sentence, arguments) == []


def test_a_follower_with_two_outcomes_and_a_mislabelled_row():
    def row(rng):
        heat = rng.choice([18, 20, 22, 66, 68, 72])
        return f"set {rng.choice(CITIES)} to {heat} for {rng.choice(NAMES)}", heat

    rng = random.Random(1)
    rows = dict(row(rng) for _ in range(100))
    units = ["C" if (heat < 40) == bool(at) else "F" for at, heat in enumerate(rows.values())]
    train = [
        (text, f"set(city={text.split()[1]!r}, heat={heat}, unit={unit!r}, who={text.split()[-1]!r})")
        for (text, heat), unit in zip(rows.items(), units, strict=True)
    ]
    new = spansub(train, 150, depth=1)
    wrong = [target for text, target in new if (int(text.split()[3]) < 40) != ("'C'" in target)]
    assert len(new) == 150 and len(wrong) <= 5  # which only repeat that row


def test_calls_that_are_not_in_the_order_of_their_words():
    def target(text):
        found = [{"name": verb, "arguments": {"in": city}} for verb, city in re.findall(r"(\w+) the (\w+) door", text)]
        return json.dumps(found[::-1] if "after" in text else found)

    def row(rng):
        lead, joint = rng.choice(["can you ", ""]), rng.choice([" after you ", " and "])
        steps = (f"{rng.choice(['lock', 'open'])} the {rng.choice(CITIES)} door" for _ in range(rng.randint(1, 2)))
        text = lead + joint.join(steps)
        return text, target(text)

    assert [pair for pair in generated(row, rows=120) if pair[1] != target(pair[0])] == []


def trees(*templates):
    """`<to Oslo>` marks a slot."""

    def row(rng):
        values = {"city": rng.choice(CITIES), "name": rng.choice(NAMES), "time": rng.choice(["noon", "six", "ten"])}
        marked = rng.choice(templates).format(*rng.sample(DAYS, 2), **values)
        return re.sub(r"<\w+ (.*?)>", r"\1", marked), f"[IN:DO {re.sub('<(.*?)>', lambda m: f'[SL:{m[1]} ]', marked)} ]"

    return generated(row, rows=120)


def test_a_slot_called_end_is_not_the_end_of_the_sentence():
    def arguments(text):
        found = {"start": r"from (\w+day)", "end": r"to (\w+day)", "payee": r"to (\w+)\b(?<!day)", "in": r"in (\w+)"}
        assert not text.endswith(" to")
        return {key: "".join(re.findall(pattern, text)) for key, pattern in found.items()}

    def sentence(rng):
        payee, days = f" to {rng.choice(NAMES)}", " from {} to {}".format(*rng.sample(DAYS, 2))
        return f"list the bills in {rng.choice(CITIES)}{payee * (rng.random() < 0.7)}{days * (rng.random() < 0.3)}"

    assert calls(sentence, arguments) == []


def test_a_role_that_the_slot_before_decides():
    new = trees(
        "fly to <to {city}> leaving on <out {0}> at <out_time {time}>",
        "fly to <to {city}> arriving on <in {0}> at <in_time {time}>",
        "fly to <to {city}> arriving on <in {0}>",
        "fly to <to {city}> at <out_time {time}>",
        "fly to <to {city}> with <who {name}>",
    )
    wrong = r"SL:in \w+ \] at \[SL:out_time|(?<!day) \] at \[SL:in_time"
    assert [pair for pair in new if re.search(wrong, pair[1])] == []


def filled(fields, *templates, rows=40, rare=(), extra=(), count=150):
    """The new pairs that no template gives. Each template is a sentence and a target, whose fields are drawn.

    `fields(rng)` draws them, and a new pair is right if some draw gives it. Training has each `rare` template twice,
    and the `extra` rows as they are.
    """

    def row(*choices):
        own = fields(rng)
        return tuple(side.format(**own) for side in rng.choice(choices))

    rng = random.Random(1)
    train = dict([*(row(*templates) for _ in range(rows)), *map(row, [*rare, *rare]), *extra])
    language = {row(*templates, *rare) for _ in range(4000)}
    new = spansub(train.items(), count)
    assert len(new) >= 20  # so that making nothing does not pass
    return [pair for pair in new if pair not in language]


def people(rng):
    return {"who": rng.choice(NAMES[:6]), "city": rng.choice(CITIES[:5]), "day": rng.choice(DAYS[:5])}


@pytest.mark.parametrize("rows", [14, 40])
def test_a_date_that_is_computed_from_another(rows):
    def fields(rng):
        start, days = rng.randint(10, 15), rng.randint(2, 4)
        return people(rng) | {"start": f"2031-07-{start}", "days": days, "end": f"2031-07-{start + days}"}

    assert not filled(
        fields,
        ("{who} fehlt ab {start} für {days} Tage", "away(who='{who}', start='{start}', end='{end}')"),
        ("{who} fehlt ab {start}", "away(who='{who}', start='{start}')"),
        ("{who} fehlt", "away(who='{who}')"),
        rows=rows,
    )


@pytest.mark.parametrize("kids_too", [False, True])
def test_a_sum(kids_too):
    def row(city, adults, kids):
        said, meant = f" and {kids} kids" * bool(kids), f", kids={kids}" * bool(kids and kids_too)
        return f"in {city} for {adults} adults{said}", f"table(city='{city}', guests={adults + kids}{meant})"

    parties = [(2, 3), (4, 3), (6, 2), (7, 2), (8, 0), (9, 0)] * 2
    new = spansub([row(city, *party) for city, party in zip(NAMES, parties, strict=True)], 100)
    numbers = ((pair, [*map(int, re.findall(r"\d+", pair[0])), 0]) for pair in new)
    assert len(new) > 30 and [pair for pair, own in numbers if pair != row(pair[0].split()[1], *own[:2])] == []


@pytest.mark.parametrize("words", ["between {low} and {high}", "von {low} bis {high}"])
def test_a_range_comes_and_goes_whole(words):
    def fields(rng):
        low, high = sorted(rng.sample([20, 35, 50, 80, 95], 2))
        return people(rng) | {"low": low, "high": high, "any": rng.choice([20, 35, 50, 80, 95])}

    template = (f"rooms in {{city}} {words}", "rooms(city='{city}', low={low}, high={high})")
    wrong = filled(
        fields,
        ("rooms in {city} below {any}", "rooms(city='{city}', high={any})"),
        ("rooms in {city} above {any}", "rooms(city='{city}', low={any})"),
        ("rooms in {city}", "rooms(city='{city}')"),
        rare=[template],
        rows=16,
    )
    assert [pair for pair in wrong if not ("above" in pair[0] and "below" in pair[0])] == []


def test_a_slot_that_two_calls_share():
    def fields(rng):
        return dict(zip("abcd", [*rng.sample(NAMES[:4], 2), *rng.sample(DAYS[:3], 2)], strict=True))

    wrong = filled(
        fields,
        ("ring {a}", "ring(who='{a}')"),
        ("ring {a} on {c}", "ring(who='{a}', day='{c}')"),
        ("ring {a} and {b} on {c}", "ring(who='{a}', day='{c}'); ring(who='{b}', day='{c}')"),
        ("ring {a} on {c} and {d}", "ring(who='{a}', day='{c}'); ring(who='{a}', day='{d}')"),
        ("ring {a} on {c} and {b} on {d}", "ring(who='{a}', day='{c}'); ring(who='{b}', day='{d}')"),
        rows=25,
        count=60,
    )
    in_full = ("ring {} on {} and {} on {}", "ring(who='{}', day='{}'); ring(who='{}', day='{}')")  # may repeat a value
    assert [pair for pair in wrong if pair != tuple(one.format(*pair[0].split()[1::2] * 2) for one in in_full)] == []


def test_a_verb_is_no_wording_of_a_value():
    verbs = {"enable": "on", "disable": "off"}
    templates = [
        (f"{lead}{verb} {{room}}", f"{name}(kind=['lamp'], room='{{room}}')")
        for verb, name in verbs.items()
        for lead in ("", "", "please ")
    ]
    assert not filled(lambda rng: {"room": rng.choice(CITIES + NAMES)}, *templates, rows=20)


def test_a_value_whose_range_depends_on_another():
    def fields(rng):
        return people(rng) | {"stars": rng.randint(1, 5), "price": rng.choice([40, 90, 150, 260, 370])}

    assert not filled(
        fields,
        ("inns in {city} with rating over {stars}", "inns(city='{city}', field='rating', value={stars})"),
        ("inns in {city} with price over {price}", "inns(city='{city}', field='price', value={price})"),
        rows=16,
    )


def test_filler_that_suits_one_value():
    assert not filled(
        lambda rng: people(rng) | {"at": rng.choice([30, 50, 70])},
        ("buy for {who} at {at} or lower", "trade(side='buy', who='{who}', at={at})"),
        ("sell for {who} at {at} or higher", "trade(side='sell', who='{who}', at={at})"),
        ("buy for {who} at {at}", "trade(side='buy', who='{who}', at={at})"),
        ("sell for {who} at {at}", "trade(side='sell', who='{who}', at={at})"),
        rows=30,
    )


def test_a_word_that_comes_twice_with_one_value_by_chance():
    extra = [
        ("ring Ana asap for boss", "ring(who='Ana', rank='urgent')"),
        ("ring Bo at once via boss", "ring(who='Bo', rank='urgent')"),
    ]
    wrong = filled(
        lambda rng: {"who": rng.choice(NAMES), "rank": rng.choice(["low", "normal", "high"])},
        ("ring {who} for {rank}", "ring(who='{who}', rank='{rank}')"),
        ("ring {who}", "ring(who='{who}')"),
        rows=20,
        extra=extra,
    )
    assert [pair for pair in wrong if ("urgent" in pair[1]) != bool(re.search("asap|at once", pair[0]))] == []


@pytest.mark.parametrize(
    "mistake",
    [
        ("fly Ana to Rome on", "fly(who='Ana', to='Rome')"),
        ("fly Ana on Monday", "fly(who='Ana', day='Monday')"),
    ],
    ids=["cut off", "without a required slot"],
)
def test_one_bad_row_is_not_multiplied(mistake):
    assert not filled(
        people,
        ("fly {who} to {city} on {day}", "fly(who='{who}', to='{city}', day='{day}')"),
        ("fly {who} to {city}", "fly(who='{who}', to='{city}')"),
        extra=[mistake],
    )


def test_a_function_that_one_slot_decides():
    assert not filled(
        lambda rng: people(rng) | {"who": rng.choice(NAMES)},
        ("is the call with {who} on {day}", "check_date(who='{who}', day='{day}')"),
        ("date the call with {who} on {day}", "check_date(who='{who}', day='{day}')"),
        ("date the call with {who}", "check_date(who='{who}')"),
        ("is the call with {city}", "check_guest(city='{city}')"),
        rows=24,
    )


def test_a_slot_that_decides_the_label_of_another():
    def fields(rng):
        return people(rng) | {"one": rng.choice(["song", "track"]), "many": rng.choice(["album", "record"])}

    assert not filled(
        fields,
        ("play the {one} {city} by {who}", "play O O B-item B-track O B-artist"),
        ("play the {many} {city} by {who}", "play O O B-item B-album O B-artist"),
        rows=20,
    )


def test_two_slots_that_are_alternatives():
    def fields(rng):
        return people(rng) | {"every": rng.choice(["day", "week", "month"]), "hour": rng.randint(6, 8)}

    rows = [("", ""), (" every {every}", ", every='{every}'"), (" on {day}", ", day='{day}'")]
    hours = [("", ""), (" at {hour}", ", hour={hour}")]
    templates = [(f"wake {{who}}{a}{b}", f"wake(who='{{who}}'{x}{y})") for a, x in hours for b, y in rows]
    assert [pair for pair in filled(fields, *templates) if "every" in pair[0] and " on " in pair[0]] == []


def test_a_value_that_decides_the_intent_stays_with_it(tmp_path):
    wordings = {"fruit": ["pear", "quince", "fig"], "fish": ["cod", "sole", "hake"]}
    frames = ["price of [{}](item)", "any [{}](item) on [Monday](day)", "order [{}](item) for [Friday](day)"]
    lines = ["nlu:"]
    for intent, (first, second, unseen) in wordings.items():
        examples = [frames[at % 3].format(one) for at, one in enumerate([first, first, second, second])]
        lines += [f"- intent: {intent}", "  examples: |", *(f"    - {one}" for one in examples)]
        lines += [f"- synonym: {first}", "  examples: |", f"    - {second}", f"    - {unseen}"]
    (tmp_path / "nlu.yml").write_text("\n".join(lines))
    new = new_pairs(read_source(Data(str(tmp_path / "nlu.yml"))), 100)
    found = {re.match(r"\[IN:(\w+) .*SL:item (\w+)", " ".join(pair.target)).groups() for pair in new}
    assert found == {(intent, one) for intent, own in wordings.items() for one in own}


def queries(*templates):
    """Each template has a sentence and a query, in which the same fields are filled."""

    def row(rng):
        year, size, city = rng.randint(2001, 2024), rng.choice([10, 20, 25, 50]), rng.choice(CITIES)
        word, function = rng.choice([("average", "AVG"), ("total", "SUM"), ("maximum", "MAX")])
        fields = {"year": year, "last": year - 1, "size": size, "city": city, "land": city[::-1]}
        fields |= {"name": " ".join(rng.sample(NAMES, 2)), "column": rng.choice(["price", "tax", "weight"])}
        fields |= {"word": word, "function": function, "short": function.lower()}
        return tuple(side.format(**fields) for side in rng.choice([*templates, *PLAIN]))

    return generated(row, rows=100, count=150)


PLAIN = [
    ("What is the {column} of order {year}?", "SELECT {column} FROM orders WHERE id = {year}"),
    ("Show the {column} of the orders of {name}.", "SELECT {column} FROM orders WHERE buyer = '{name}'"),
]


@pytest.mark.parametrize(
    ("templates", "is_wrong"),
    [
        pytest.param(
            [
                (
                    "Compare {name} in {year} with before.",
                    "SELECT * FROM orders WHERE buyer = '{name}' AND year BETWEEN {last} AND {year}",
                )
            ],
            lambda _, query: any(int(a) + 1 != int(b) for a, b in re.findall(r"BETWEEN (\d+) AND (\d+)", query)),
            id="the year before",
        ),
        pytest.param(
            [
                (
                    "Show page two for {name}, {size} to a page.",
                    "SELECT * FROM orders WHERE buyer = '{name}' LIMIT {size} OFFSET {size}",
                )
            ],
            lambda _, query: any(a != b for a, b in re.findall(r"LIMIT (\d+) OFFSET (\d+)", query)),
            id="an offset",
        ),
        pytest.param(
            [
                (
                    "Count the sales to {name} near {city}.",
                    "SELECT COUNT(*) FROM orders WHERE buyer = '{name}' AND city = '{city}' AND land = '{land}'",
                )
            ],
            lambda _, query: any(a != b[::-1] for a, b in re.findall(r"city = '(\w+)' AND land = '(\w+)'", query)),
            id="a city's land",
        ),
        pytest.param(
            [
                (
                    "Which orders of {name} came after {year}?",
                    "SELECT id FROM orders WHERE buyer = '{name}' AND day > '{year}-12-31'",
                ),
                (
                    "Which orders of {name} came before {year}?",
                    "SELECT id FROM orders WHERE buyer = '{name}' AND day < '{year}-01-01'",
                ),
            ],
            lambda _, query: re.search(r"< '\d+-12|> '\d+-01", query),
            id="the end of a year",
        ),
        pytest.param(
            [
                (
                    "What is the {word} {column} in {city}?",
                    "SELECT {function}({column}) FROM orders WHERE city = '{city}' AND {column} IS NOT NULL",
                ),
                (
                    "Show the {column} of the orders in {city}.",
                    "SELECT {column} FROM orders WHERE city = '{city}' ORDER BY {column}",
                ),
                (
                    "Show the orders with the lowest {column} in each city.",
                    "SELECT id FROM orders o WHERE {column} ="
                    " (SELECT MIN({column}) FROM orders p WHERE p.city = o.city)",
                ),
            ],
            lambda text, query: not set(re.findall("price|tax|weight", query)) <= set(re.findall(r"\w+", text)),
            id="a column that is there twice",
        ),
        pytest.param(
            [
                (
                    "What is the {word} {column} in {city}?",
                    "SELECT {function}({column}) AS {short}_{column} FROM orders WHERE city = '{city}'",
                )
            ],
            lambda _, query: any(
                f"{f.lower()}_{c}" != name for f, c, name in re.findall(r"(\w+)\((\w+)\) AS (\w+)", query)
            ),
            id="an alias",
        ),
        pytest.param(
            [
                ("What is the total {column} in {city}?", "SELECT SUM({column}) FROM orders WHERE city = '{city}'"),
                (
                    "What is the average {column} in {city}?",
                    "SELECT ROUND(AVG({column}), 2) FROM orders WHERE city = '{city}'",
                ),
            ],
            lambda _, query: "SELECT AVG" in query,
            id="rounding",
        ),
        pytest.param(
            [
                ("List the orders from {name}.", "SELECT * FROM orders WHERE buyer = '{name}' ORDER BY id LIMIT 100"),
                ("How many orders are from {city}?", "SELECT COUNT(*) FROM orders WHERE city = '{city}'"),
            ],
            lambda _, query: query.startswith("SELECT *") and "LIMIT" not in query,
            id="lists that are always cut",
        ),
        pytest.param(
            [
                ("List the orders from {name}.", "SELECT id FROM orders WHERE buyer = '{name}'"),
                ("How many orders are from {city}?", "SELECT COUNT(*) FROM orders WHERE city = '{city}'"),
                ("Which orders have a tax above {year}?", "SELECT id FROM orders WHERE tax > {year}"),
            ],
            lambda _, query: "COUNT" in query and "COUNT(*)" not in query,
            id="rows that are listed by their id",
        ),
        pytest.param(
            [
                ("How many buyers are in {city}?", "SELECT COUNT(DISTINCT buyer) FROM orders WHERE city = '{city}'"),
                ("List the orders from {name}.", "SELECT id FROM orders WHERE buyer = '{name}'"),
            ],
            lambda _, query: query.startswith("SELECT buyer"),
            id="what was counted as distinct",
        ),
        pytest.param(
            [
                (
                    "Sum up {name} for {year}.",
                    "SELECT SUM(tax) AS tax_{year} FROM orders WHERE buyer = '{name}' AND year = {year}",
                )
            ],
            lambda _, query: len(set(re.findall(r"\d+", query))) > 1,
            id="an alias with a year",
        ),
    ],
)
def test_sql(templates, is_wrong):
    assert [pair for pair in queries(*templates) if is_wrong(*pair)] == []


def do(**arguments):
    return json.dumps({"name": "do", "arguments": arguments})


@pytest.mark.parametrize(
    ("say", "write"), [(str, lambda hour: {"h": hour}), *[(lambda hour: f"{hour % 12}{'ap'[hour // 12]}m",) * 2]]
)
def test_a_range_of_objects_or_of_clock_times_stays_whole_and_in_order(say, write):
    def row(who, *ends):
        said = f" between {say(ends[0])} and {say(ends[1])}" if ends else ""
        return f"a shift for {who}{said}", do(who=who, **dict(zip(("start", "end"), map(write, ends), strict=False)))

    ranges = [(7, 9), (7, 15), (8, 15), (13, 15), ()]
    right = {row(who, *ends) for who in NAMES for ends in [(), *itertools.combinations(range(24), 2)]}
    new = spansub([row(who, *ends) for who, ends in zip(NAMES, ranges, strict=False)], 100)
    assert len(new) > 12 and set(new) <= right


def test_a_weekday_that_is_computed_keeps_its_number_of_days():
    def row(who, out, days):
        return f"lend to {who} on {DAYS[out]} for {days} days", do(
            who=who, out=DAYS[out], days=days, back=DAYS[out + days]
        )

    new = spansub([row("Ana", 0, 2), row("Bo", 2, 3), row("Cy", 1, 4)], 100)
    assert new and set(new) <= {row(who, out, days) for who in NAMES for out in range(7) for days in range(7 - out)}
