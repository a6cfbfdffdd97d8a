"""Substitution in targets that fill slots."""

import json
import random
import re
from itertools import pairwise, product

import pytest
from cafe import NAMES, NOTATIONS, cafe, python, sorted_expression, stretches, target_of, tool_call
from commands import compgen, write_pairs
from languages import pair
from unread import UNREAD, new_pairs, quick_spansub, spansub

from fairseq_compgen import CompgenError, NothingToSubstituteError
from fairseq_compgen.augment.online.stand_ins import StandIns
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.pipeline.survey import survey


def texts(pairs):
    return [(" ".join(source), " ".join(target)) for source, target in pairs]


def made(*rows, **options):
    try:
        return {" → ".join(new) for new in spansub(texts(map(pair, rows)), 500, **options)}
    except NothingToSubstituteError:
        return set()


def slots(source):
    return [slot for slot, _, _ in stretches(source)[1]]


@pytest.mark.parametrize("written", NOTATIONS)
def test_generated_pairs_are_right_and_in_the_files_style(written):
    new = quick_spansub(texts(cafe(150, written)), 600)
    wrong = [(source, target) for source, target in new if target_of(source, written) != target]
    assert len(new) == 600 and len(wrong) <= 6, wrong[:5]
    assert not [row for row in wrong if stretches(row[0])]  # a few are odd sentences, but none means something else


@pytest.mark.parametrize("written", [tool_call, python, sorted_expression])
def test_slots_come_and_go_lists_grow_and_filler_is_exchanged(written):
    def is_held_out(source):
        found = slots(source)
        return {"size", "time"} <= set(found) or found.count("filling") > 3 or source.startswith("please get")

    train = [row for row in texts(cafe(200, written)) if not is_held_out(row[0])]
    new = [source for source, _ in quick_spansub(train, 1500) if stretches(source)]
    assert any({"size", "time"} <= set(slots(source)) for source in new)
    assert any(slots(source).count("filling") == 4 for source in new)
    assert any(source.startswith("please get") for source in new)
    assert not any(map(is_held_out, (source for source, _ in quick_spansub(train, 300, sampler="uniform"))))


def test_an_optional_slot_goes_with_its_words_and_a_required_one_stays():
    rows = ["a bus to Oslo on Monday → bus(to='Oslo', day='Monday')", "a bus to Rome → bus(to='Rome')"]
    rows += [
        f"a bus to {city} on {day} → bus(to='{city}', day='{day}')"
        for city, day in [("Bern", "Friday"), ("Riga", "Sunday")]
    ]
    new = made(*rows)
    assert {"a bus to Oslo → bus(to='Oslo')", "a bus to Rome on Friday → bus(to='Rome', day='Friday')"} <= new
    assert all("to=" in row and ("day=" in row) == (" on " in row) for row in new)


FRAMES = {
    "digit groups": (["send {} home", "save {} today", "lend {} now"], ["1,000", "25,500.75", "7", "3,400,000"]),
    "quotes": (["find {} here", "is {} open", "ring {}"], ["Rock 'n' Roll", 'The "Best" Bar', "Joe's", "A&B (Ltd.)"]),
    "units": (["run {}km", "swim {}m today", "wait {}min"], ["5", "12", "0.5", "300"]),
    "possessives": (["call {}", "open {}'s mail", "read {}’s diary"], ["Ana", "Bo", "Mary Ann", "Li"]),
    "no-break spaces": (
        ["fly to {}", "rain in {}?", "map {} now"],
        ["St.\u00a0Louis", "Le\u202fMans", "Oslo", "La Paz"],
    ),
    "no spaces": (["打开{}吧", "请关{}", "{}在哪里"], ["台灯", "空调", "电视机", "TV"]),
}
WRITERS = {
    "json": lambda n, text, value: json.dumps({"name": f"f{n}", "arguments": {"x": value}}, ensure_ascii=False),
    "python": lambda n, text, value: f"f{n}(thing({json.dumps(value, ensure_ascii=False)}))",
    "brackets": lambda n, text, value: " ".join(
        filter(None, f"[IN:F{n} {text.format(f' [SL:X {value} ] ')} ]".split(" "))
    ),
}


@pytest.mark.parametrize("notation", WRITERS)
@pytest.mark.parametrize("kind", FRAMES)
def test_values_stay_whole(kind, notation):
    """Each value is missing from one sentence, and exactly those pairs are made."""
    frames, values = FRAMES[kind]
    rows = {
        (n, v): (frames[n].format(values[v]), WRITERS[notation](n, frames[n], values[v]))
        for n, v in product(range(3), range(4))
    }
    missing = {row for (n, v), row in rows.items() if v % 3 == n}
    assert set(spansub([row for row in rows.values() if row not in missing], 100)) == missing


def test_a_number_is_copied_without_its_digit_groups():
    assert "save 25,000 → save(sum=25000)" in made(
        "send 25,000 → send(sum=25000)", "send 7 → send(sum=7)", "save 7 → save(sum=7)"
    )


@pytest.mark.parametrize("target", ["trip(to='{1}', start='{0}')", "go(trip(city('{1}'), city('{0}')))"])
def test_a_row_with_one_value_twice_teaches_no_wrong_order(target):
    cities = [("Oslo", "Oslo"), ("Rome", "Bern"), ("Riga", "Oslo"), ("Bern", "Riga")]
    rows = [f"from {a} to {b} → {target.format(a, b)}" for a, b in cities]
    new = made(*rows, f"leave Rome for Rome → {target.format('Rome', 'Rome')}")
    assert new and all(row.endswith(target.format(*row.split()[1:4:2])) for row in new)


def test_nor_does_it_in_calls():
    cities = [("oslo", "oslo"), ("rome", "bern"), ("riga", "oslo"), ("bern", "riga")]
    rows = [f"from {a} to {b} → go(to({b}), start({a}))" for a, b in cities]
    new = made(*rows, "leave rome for rome → go(to(rome), start(rome))", notation="calls")
    assert new and all(row.endswith("go(to({1}), start({0}))".format(*row.split()[1:4:2])) for row in new)


def test_a_key_keeps_its_letter_case_under_another_function():
    rows = [f"fly {said} today → fly(cabin='{said.title()}')" for said in ("economy", "business", "first")]
    rows += [f"sail {said} now → sail(cabin='{said}', now=True)" for said in ("Business", "First")]
    rows += [f"ring {name} → ring(who='{name}')" for name in ("al", "bo", "cy", "di", "ed")]
    assert "sail economy now → sail(cabin='Economy', now=True)" in made(*rows)


def test_a_closed_set_stays_closed_and_names_are_shared():
    rows = [
        f"a {size} tea for {name} → tea(size='{size}', who='{name}')"
        for size, name in zip(["big", "small"] * 5, NAMES, strict=False)
        if "'" not in name
    ]
    rows += [f"a {size} soup for Ann → soup(size='{size}', who='Ann')" for size in ("big", "huge")]
    new = made(*rows)
    assert "a big tea for Ann → tea(size='big', who='Ann')" in new
    assert not any("huge tea" in row for row in new)


def test_a_value_is_left_alone_if_others_follow_from_it():
    lands = {"Oslo": "NO", "Rome": "IT", "Bern": "CH"}
    rows = [
        f"{verb} {city} → {verb}(city='{city}', land='{land}')"
        for verb in ("see", "map")
        for city, land in lands.items()
    ]
    assert not made(*rows, "leave Oslo → leave(city='Oslo', land='NO')")
    offsets = [
        f'see {city} now → {{"city": "{city}", "start": 4, "end": {4 + len(city)}}}' for city in ("Oslo", "Paris")
    ]
    assert not made(*offsets, 'map Oslo → {"city": "Oslo", "start": 4, "end": 8}')


@pytest.mark.parametrize("notation", ["calls", "brackets"])
def test_no_word_is_doubled(notation):
    sources = "open the window, lock the window, lock door, close door, open the door, open door, close the window"
    rows = [
        f"{source} → ({source.split()[0]} (it {source.split()[-1]}))" for source in [*sources.split(", "), "close gate"]
    ]
    new = made(*rows, notation=notation)
    assert new and not any("the the" in row for row in new)


def test_a_converted_number_moves_with_its_unit():
    said = {"30 minutes": 1800, "45 seconds": 45, "30 seconds": 30, "2 minutes": 120}
    labels = ["tea", "eggs", "rice", "nap", "yoga"]
    rows = [
        f"time {words} for {label} → time(s={said[words]}, label='{label}')"
        for words, label in zip([*said, "30 minutes"], labels, strict=True)
    ]
    new = made(*rows)
    assert "time 45 seconds for tea → time(s=45, label='tea')" in new
    known = [(row, said[words]) for row in new if (words := row[5:].partition(" for ")[0]) in said]
    assert all(f"(s={seconds}," in row for row, seconds in known)  # test_values.py judges the new durations


def test_a_sign_that_another_word_says_stays_with_that_word():
    new = made("lower hall by 3 → set(room='hall', by=-3)", "raise den by 4 → set(room='den', by=4)")
    assert new == {"lower den by 3 → set(room='den', by=-3)", "raise hall by 4 → set(room='hall', by=4)"}


def order_of(sentence):
    """The target of `get 2 tea, 3 buns and 4 figs without salt for Bo`, or None for another sentence."""
    item = r"(\d) ([a-z]+)"
    if not (
        found := re.fullmatch(
            rf"get {item}(?:(?:,| and) {item})*(?: without (salt|oil))?(?: for ([A-Z]\w+))?", sentence
        )
    ):
        return None
    items = [{"n": int(n), "what": what} for n, what in re.findall(item, sentence)]
    return json.dumps({"items": items} | {k: v for k, v in (("no", found[5]), ("who", found[6])) if v})


def test_a_list_of_objects_grows_and_no_slot_is_added_inside_it_or_takes_an_item_along():
    rng, sentences = random.Random(0), set()
    while len(sentences) < 80:
        *others, last = [f"{rng.randint(2, 5)} {rng.choice(['tea', 'buns', 'figs'])}" for _ in range(rng.randint(1, 3))]
        items = f"{', '.join(others)} and {last}" if others else last
        sentences.add(
            f"get {items}{rng.choice(['', ' without salt', ' without oil'])}{rng.choice(['', ' for Bo', ' for Li'])}"
        )
    new = quick_spansub([(sentence, order_of(sentence)) for sentence in sorted(sentences)], 600)
    assert [row for row in new if order_of(row[0]) != row[1]] == []
    assert max(target.count('"what"') for _, target in new) == 4


def searches(conditions, count=80):
    """Training rows, and the target of every sentence that these conditions allow."""
    kinds, names = ["books", "films", "songs", "games", "maps"], ["Bo", "Li", "Al", "Ed", "Jo", "Ty", ""]
    language = {
        f"{verb} {kind}{words}{f' for {name}' * bool(name)}": json.dumps(
            {"do": verb, "kind": kind} | ({"filter": value} if words else {}) | ({"who": name} if name else {})
        )
        for verb, kind, (words, value), name in product(["find", "count"], kinds, conditions, names)
    }
    rows = [row for row in language.items() if "filter" in row[1]]
    train = random.Random(0).sample(rows, count)
    return train + random.Random(0).sample([row for row in language.items() if row not in rows], count // 4), language


TOPICS = [(f" about {topic}", {"any": topic}) for topic in ("cats", "dogs", "war", "love", "trains")]
YEARS = [(f" until {year}", {"last": year}) for year in (1950, 1972, 1990, 2004)]


@pytest.mark.parametrize(
    "conditions",
    [
        TOPICS + YEARS,
        TOPICS + YEARS + [(a + b, first | second) for (a, first), (b, second) in product(TOPICS, YEARS)],
        [(f" from years {a} and {b}", [a, b]) for a, b in product((1950, 1972, 1990, 2004), repeat=2)],
    ],
    ids=["one key or the other", "never empty", "always two items"],
)
def test_an_edit_gives_no_object_or_list_a_size_that_training_rules_out(conditions):
    train, language = searches([("", None), *conditions])
    reordered = {frozenset(source.split()): target for source, target in language.items()}
    new = spansub(train, 150)
    wrong = [row for row in new if row[1] != language.get(row[0], reordered.get(frozenset(row[0].split())))]
    assert len(new) == 150 and wrong == []


def test_a_logical_form_gets_other_values_and_no_other_terms():
    def row(city, day):
        terms = f"(bus $0) (to $0 {city})" + f" (day $0 {day})" * bool(day)
        return f"a bus to {city}{f' on {day}' * bool(day)} → (lambda $0 (and {terms}))"

    cities, days = ["oslo", "rome", "bern", "riga"], ["monday", "friday", "sunday", ""]
    new = made(*map(row, cities, days))
    assert row("riga", "monday") in new and row("oslo", "") in new
    train = [*map(row, cities, days[:3]), row("riga", "").replace("a bus", "any bus")]
    assert not [one for one in made(*train) if one.startswith("any") == (" on " in one)]


def test_n_pairs_are_made_although_no_edit_applies():
    rows = [
        (f"from {a} to {b}", f"go(start='{a}', to='{b}')") for a, b in pairwise(f"City{n}x" for n in "abcdefghijkl")
    ]
    assert len(spansub(rows, 80)) == 80


def test_methods_of_a_chain_keep_their_order():
    steps = {"in": "where", "by": "sort", "top": "limit"}
    rows = []
    for at in range(12):
        kept = {word: 10 * step + at % 4 for step, word in enumerate(steps) if step != at % 5}
        words = " ".join(f"{word} {value}" for word, value in kept.items())
        rows.append(f"list {words} → db()" + "".join(f".{steps[word]}({value})" for word, value in kept.items()))
    chains = [re.findall(r"\.(\w+)", row) for row in made(*rows)]
    assert chains and all(chain == [name for name in steps.values() if name in chain] for chain in chains)


@pytest.fixture
def tools(tmp_path):
    properties = {"count": {"type": "integer", "maximum": 6}, "name": {"type": "string"}}
    tool = {"name": "order", "parameters": {"type": "object", "properties": properties, "required": ["name"]}}
    (tmp_path / "tools.json").write_text(json.dumps([{"type": "function", "function": tool}]))
    return tmp_path / "tools.json"


def test_a_given_schema_narrows(tools):
    calls = [json.loads(target) for _, target in quick_spansub(texts(cafe(150)), 400, schema=tools)]
    orders = [call["arguments"] for call in calls if call["name"] == "order"]
    assert len(orders) > 200 and all(order["count"] <= 6 and "name" in order for order in orders)


def test_and_widens(tmp_path):
    """Training always has a day, which the schema does not require."""
    rows = [
        f"a bus to {c} on {d} → bus(to='{c}', day='{d}')"
        for c, d in [("Bern", "Friday"), ("Riga", "Sunday"), ("Oslo", "Monday")]
    ]
    rows += ["on Friday a bus to Rome → bus(to='Rome', day='Friday')"]
    tool = {"name": "bus", "parameters": {"properties": {"to": {}, "day": {}}, "required": ["to"]}}
    (tmp_path / "tools.json").write_text(json.dumps([tool]))
    assert "a bus to Bern → bus(to='Bern')" in made(*rows, schema=tmp_path / "tools.json") - made(*rows)


@pytest.mark.parametrize("written", NOTATIONS)
def test_given_values_are_drawn_on(written, tmp_path):
    symbol = "TARIQ\tTariq" if written is sorted_expression else "Tariq"
    (tmp_path / "values.tsv").write_text(f"name\t{symbol}\n")
    drawn = quick_spansub(texts(cafe(100, written)), 300, values=tmp_path / "values.tsv")
    new = [row for row in drawn if "Tariq" in row[0]]
    assert new and all(target_of(source, written) in (target, None) for source, target in new)


def test_a_given_value_may_have_its_own_wording_and_an_unknown_slot_is_named(tmp_path, caplog):
    (tmp_path / "values.tsv").write_text("order.size\tXL\tgiant\ncolour\tred\n")
    drawn = quick_spansub(texts(cafe(100)), 300, values=tmp_path / "values.tsv")
    new = [target for source, target in drawn if "giant" in source]
    assert new and all('"size": "XL"' in target for target in new)
    assert "'colour'" in caplog.text


def test_a_given_wording_may_be_longer_than_its_value(tmp_path):
    rows = [f"fly {cabin} → fly(cabin='{cabin.upper()}')" for cabin in ("economy", "first")]
    (tmp_path / "values.tsv").write_text("cabin\tPREMIUM\tpremium economy\n")
    assert made(*rows, values=tmp_path / "values.tsv") == {"fly premium economy → fly(cabin='PREMIUM')"}


def test_a_schema_that_does_not_suit_the_notation_is_refused(tools):
    with pytest.raises(CompgenError, match="goes with json or python, and the notation is brackets"):
        spansub(texts(cafe(20, sorted_expression)), schema=tools)


@pytest.mark.parametrize(("given", "read"), [("auto", "python"), ("calls", "calls")])
def test_a_class_file_is_applied_in_the_notation_that_it_was_written_in(given, read, tmp_path, caplog):
    file = write_pairs(tmp_path / "train.tsv", cafe(40, python))
    survey(Data(str(file), notation=given), UNREAD, out=tmp_path / "classes.txt")
    caplog.clear()
    source = read_source(Data(str(file), classes=str(tmp_path / "classes.txt")))
    assert source.notation.title == read and source.analysis.bank.spans and "no such rule" not in caplog.text


def test_tokens_are_written_as_alignments_count_them(tmp_path):
    file = write_pairs(tmp_path / "train.tsv", cafe(20, tool_call))
    survey(Data(str(file)), UNREAD, tokens=tmp_path / "tokens.txt")
    (tmp_path / "links.txt").write_text("0-0\n" * 20)
    linked = read_source(Data(str(file), alignments=tmp_path / "links.txt")).tokens
    assert (tmp_path / "tokens.txt").read_text().splitlines() == [" ||| ".join(row) for row in texts(linked)]


def test_a_row_that_does_not_parse_is_named_trained_on_and_never_recombined(tmp_path):
    pairs = cafe(40)
    pairs.insert(6, pair('bake two rolls for Ada → {"name": "order", "arguments": {"name": "Ada"'))
    file = write_pairs(tmp_path / "train.tsv", pairs)
    error = compgen("augment", file, "-n", 200, out=tmp_path / "new.tsv", errors=True)
    assert "train.tsv, line 7: the target does not parse as json" in error and "--notation json" in error
    assert not any("bake" in row.source for row in read_pairs(tmp_path / "new.tsv"))
    compgen("prepare", file, out=tmp_path / "data")
    assert (
        pairs[6] in read_pairs(tmp_path / "data/train.tsv") and "bake" in (tmp_path / "data/dict.src.txt").read_text()
    )


def test_a_notation_that_fits_no_row_is_refused(tmp_path):
    file = write_pairs(tmp_path / "train.tsv", cafe(10))
    assert "line 1: this target is not tags" in compgen("spans", file, notation="tags", fails=True)


@pytest.mark.parametrize("written", NOTATIONS)
def test_the_baselines_make_pairs_that_parse(written):
    source = read_source(Data(tuple(cafe(150, written))))
    for method in ("geca", "lexsym", "subs"):
        new = new_pairs(source, 50, method)
        assert len(new) > 10 and all(map(source.notation.well_formed, new)), method


def test_stand_ins_replace_an_open_value_on_both_sides_and_leave_a_closed_one():
    source = read_source(Data(tuple(cafe(100))))
    form, rng = source.forms.model, random.Random(0)
    rows = [form.encode(row) for row in source.splits.train]
    stand_ins = StandIns(rows)
    new = [form.decode(made) for row in rows * 3 if (made := stand_ins.replaced(row, rng))]
    calls = [(" ".join(words), json.loads(" ".join(target))["arguments"]) for words, target in new]
    names = [(sentence, call["name"]) for sentence, call in calls if "Qzx" in sentence]
    assert all(f"for {name}" in sentence and name.startswith("Qzx") for sentence, name in names)
    assert {len(name.split()) for _, name in names} == set(range(1, 8))
    assert not any("zx" in str(call.get(key)) for _, call in calls for key in ("size", "count", "time"))


def test_a_label_with_a_dot_is_one_name():
    towns = ["hull", "york", "leeds", "bath", "dover", "derby", "ely", "rye", "deal"]
    rows = [(f"ship from {town}", "send O O B-from.town") for town in towns[:6]]
    rows += [(f"send it to {town}", "send O O O B-to.town") for town in towns[3:]]
    rows += [(f"a van from {a} to {b}", "send O O O B-from.town O B-to.town") for a, b in pairwise(towns)]
    new = spansub(rows, 30)
    assert len(new) > 10
    for source, target in new:
        tagged = pairwise(zip(source.split(), target.split()[1:], strict=True))
        assert all(tag in ("O", f"B-{before}.town") for (before, _), (_, tag) in tagged), (source, target)


LABELS = {
    "tags": [["from.town", "to.town", "a.b.day"], ["50%2E", "50.", "x:y"], ["1", "2", "*"], ["start", "end", "<end>"]],
    "json": [["from.town", "to.town", "a b"], ["a\tb", "%", "x = y"], ["0", "1", "*"], ["[", '"', "$day"]],
}


@pytest.mark.parametrize(("notation", "labels"), [(name, one) for name, own in LABELS.items() for one in own])
def test_renaming_labels_changes_nothing_else(notation, labels):
    towns, days = ["hull", "york", "leeds", "bath", "ely"], ["monday", "friday", "sunday"]

    def target(sentence, names):
        key_after = dict(zip(["from", "to", "on"], names, strict=True))
        verb, words = f"{names[2]}{sentence[0]}", list(pairwise(["", *sentence.split()]))
        if notation == "tags":
            return " ".join([verb, *(f"B-{key_after[left]}" if left in key_after else "O" for left, _ in words)])
        found = {key_after[left]: word if left == "on" else [word] for left, word in words if left in key_after}
        return json.dumps({"name": verb, "arguments": found})

    def sentences(names):
        rng, rows = random.Random(0), []
        for at in range(24):
            start, end = rng.sample(towns[:3], 1) + rng.sample(towns[3 * (at % 2) :], 1)
            slots = [
                f" from {start}" * (start != end and at % 3 > 0),
                f" to {end}",
                f" on {days[at % 3]}" * (at % 4 > 1),
            ]
            rows.append(rng.choice(["ship it", "quote a van"]) + "".join(slots))
        new = quick_spansub([(row, target(row, names)) for row in rows], 40)
        read = json.loads if notation == "json" else str
        assert len(new) == 40 and all(read(made) == read(target(source, names)) for source, made in new)
        return [source for source, _ in new]

    assert sentences(labels) == sentences(["origin", "goal", "day"])


@pytest.mark.parametrize(
    ("frames", "values"),
    [
        (["sää [{}]ssa", "juna [{}]sta", "lento [{}]sta tänään"], ["Oulu", "Vaasa", "Kotka"]),
        (["מזג האוויר ב[{}]", "רכבת ל[{}]", "טיסה ל[{}] היום"], ["חיפה", "עכו", "תל אביב"]),
        (["[{}]은 추워", "[{}]으로 가자", "오늘 [{}]은 더워"], ["강릉", "포항", "춘천"]),
    ],
    ids=["suffixes", "prefixes", "particles"],
)
def test_an_entity_that_ends_inside_a_word(frames, values):
    def row(frame, value):
        marked = frame.replace("[{}]", f" [SL:city {value} ] ")
        return frame.replace("[{}]", value), " ".join(f"[IN:ask {marked} ]".split())

    missing = set(map(row, frames, values))
    train = [one for frame, value in product(frames, values) if (one := row(frame, value)) not in missing]
    assert set(spansub(train, 50)) == missing


def test_a_particle_agrees_with_the_last_syllable():
    rows = [("강릉", "은", "추워"), ("포항", "은", "더워"), ("여수", "는", "맑아"), ("경주", "는", "흐려")]
    new = made(*(f"{city}{end} {verb} → [IN:ask [SL:city {city} ] {end} {verb} ]" for city, end, verb in rows))
    assert {one.split()[0] for one in new} == {city + end for city, end, _ in rows}


def test_a_position_takes_the_values_of_a_role_that_has_all_its_own():
    rows = [f"{verb} the {it} → {verb}('{it}')" for verb, it in product(["wash", "dry"], ["cup", "pan", "jug"])]
    assert made(*rows[:-1]) == {rows[-1]}
