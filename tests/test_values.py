"""Values are read from the sentence: what a role learns, what a model writes, and what substitution makes of it."""

import json
import re
from datetime import datetime, time, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_to_num import alpha2digit
from unread import spansub

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.notations import AUTO, learn_notation
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.validator import validator_of
from fairseq_compgen.values.formats import FACTORS, PATTERNS, STYLES, UNITS, Format, formats_of
from fairseq_compgen.values.mention import DURATION, NUMBER, TIME
from fairseq_compgen.values.misfits import misfits
from fairseq_compgen.values.roles import Roles


def rows(text):
    return [Pair.as_written(*line.strip().split(" → ")) for line in text.strip().splitlines()]


def model_of(text, **guide):
    train = rows(text)
    return learn_notation(AUTO, train, Guide(**guide)).forms(train).model


def written(form, sentence, tokens):
    return Pair(form.source(tuple(sentence.split())), tuple(tokens.split()))


def decoded(form, sentence, tokens):
    """What a model's tokens give, or None if a search may not write them."""
    pair, grammar = written(form, sentence, tokens), form.grammar()
    state = grammar.start(pair.source)
    for token in pair.target:
        if (state := grammar.after(state, token)) is None:
            return None
    return " ".join(form.decode(pair).target) if form.accepts(pair) else None


def value_for(examples, sentence, words, **guide):
    """Learns one role from `sentence → value` rows, and reads `words` as a model would copy them."""
    form = model_of("\n".join(f"{said} → set(to={value})" for said, value in examples), **guide)
    found = decoded(form, sentence, f'set ( to=" {words} /"')
    return found and found.removeprefix("set(to=").removesuffix(")")


MINUTES = [("wait 10 minutes", 10), ("wait 5 minutes", 5)]
MOMENTS = [("go 2 May 2027 at 7pm", '"2027-05-02T19:00"')]
CLOCK = [("ring at 7pm", '"19:00"'), ("ring at half past six", '"06:30"')]


@pytest.mark.parametrize(
    ("examples", "sentence", "words", "value"),
    [
        ([("dim to 40", 40)], "dim to thirty five percent", "thirty five", "35"),
        ([("dim to 40", 40)], "dim to thirty five percent", "five percent", "35"),
        ([("dim to 40", 40)], "dim to 05", "05", "5"),
        ([("dim to 40", 40)], "dim to ５", "５", "5"),
        ([("heat to 20", "20.0")], "heat to twenty two", "twenty two", "22.0"),
        ([("pay $4.50", 450)], "pay £3.75", "3.75", "375"),
        ([("dim to 40%", 0.4)], "dim to seventy percent", "seventy", "0.7"),
        ([("dim to forty", '"40%"')], "dim to five", "five", '"5%"'),
        (MINUTES, "wait an hour and a half", "an hour and a half", "90"),
        (MINUTES, "wait 2 to 3 hours", "2", "120"),
        ([("back 10 minutes", -10), ("back 5 minutes", -5)], "back two hours", "two hours", "-120"),
        (MINUTES, "wait seventeen", "seventeen", "17"),
        ([("wait 2 minutes", 120)], "wait 45", "45", "45"),
        ([("wait 2 minutes", '"PT2M"')], "wait 90 minutes", "90 minutes", '"PT1H30M"'),
        (CLOCK, "ring at 25 to 7 p.m.", "25 to 7", '"18:35"'),
        (CLOCK, "ring at 7", "7 <pm>", '"19:00"'),
        ([("ring at 19:00", '"7:00 PM"')], "ring at noon", "noon", '"12:00 PM"'),
        ([("ring at 7pm", 19), ("ring at 8am", 8)], "ring at 4pm", "4 ￭pm", "16"),
        ([("go on 13 May 2027", '"13/05/2027"')], "go on July 4 2028", "July 4 2028", '"04/07/2028"'),
        (
            [("go 2 May 2027 at 7pm", '"2027-05-02T19:00:00Z"')],
            "go 3 May 2027 at 9am",
            "3 May",
            '"2027-05-03T09:00:00Z"',
        ),
        ([("stell die Heizung auf 20", 20)], "stell sie auf zweiundzwanzig", "zweiundzwanzig", "22"),
        ([("règle le chauffage à 20 dans la chambre pour nous", 20)], "mets le four à quarante cinq", "cinq", "45"),
        ([("pon la luz al 20", 20)], "pon la luz al treinta y cinco", "treinta y cinco", "35"),
        ([("run 5 km", 5000), ("run 300 m", 300), ("run 80 m", 80)], "run 7 km", "7 <format:1>", "7000"),
        ([("for four", '"4"')], "for six", "six", '"6"'),
        ([("for four", '"4"')], "for 007", "007", '"007"'),
        ([("for four", '"4"')], "for AB-12", "AB ￭-￭ 12", '"AB-12"'),
        ([(f"at {hour} pm", f'"{hour} pm"') for hour in (5, 6, 7)], "at noon", "noon", '"noon"'),
        ([(f"get {one}", f'"{one}"') for one in ("1.2", "2.5", "3.1")], "get 3.10", "3.10", '"3.10"'),
        ([("pay $4.50", 4.5)], "pay fifty cents", "fifty", "0.5"),
        (MINUTES, "wait a third of an hour", "an hour", "20"),
        ([(f"at {n}:00", f'"{n}:00"') for n in (10, 13, 14, 15, 16)], "at 3", "3", '"15:00"'),
        ([("weck mich um sieben Uhr", '"19:00"')] * 2, "weck mich um 11:45", "11:45", '"11:45"'),
        (MOMENTS, "go on 3 May 2027", "3 May 2027", None),
        (MOMENTS, "go 3 May 2027 from 11pm to 1am", "1 ￭am", '"2027-05-04T01:00"'),
        (CLOCK, "ring from 9 to 5", "5", '"17:00"'),
        (CLOCK, "ring at dusk", "dusk", None),
        ([*CLOCK, ("ring whenever", '"any"')], "ring some time", "any", '"any"'),
        (MINUTES, "wait a bit", "a bit", None),
    ],
)
def test_a_role_learns_its_reader_and_format(examples, sentence, words, value):
    assert value_for(examples, sentence, words) == value


def test_a_number_whose_unit_is_a_value_is_not_converted():
    form = model_of('wait 10 minutes → wait(n=10, unit="minutes")\nwait 5 minutes → wait(n=5, unit="minutes")')
    assert decoded(form, "wait two hours", 'wait ( n=" two /" unit=" hours /"') == 'wait(n=2, unit="hours")'


def test_a_constant_or_a_variable_that_fits_by_chance_is_not_read():
    assert not model_of("at 10 → go(month=1)\nat 3 → go(month=1)\nlater → go(month=1)").values
    assert not model_of("0 left → (left $0 (loud YES))\n1 left → (left $1 (loud NO))").values


def test_a_role_that_only_the_schema_has_is_read_too():
    tools = {"set": {"properties": {"to": {"type": "integer"}, "delay_seconds": {"type": "integer"}}}}
    form = model_of("dim to 40 → set(to=40)", tools=tools)
    assert decoded(form, "in two minutes", 'set ( delay_seconds=" two minutes /"') == "set(delay_seconds=120)"


@pytest.mark.parametrize(
    ("target", "tokens", "answer"),
    [
        ('{"name": "t", "arguments": {"m": %d}}', 't ( m=" two hours /"', '{"name": "t", "arguments": {"m": 120}}'),
        ("t(%d)", 't ( =" two hours /"', "t(120)"),
        ("(t (m %d) (loud YES))", 't ( m ( =" two hours /" ) loud ( YES', "(t (m 120) (loud YES))"),
        ("SELECT a FROM t WHERE m > %d", 'SELECT t.a WHERE t.m > " two hours "', "SELECT a FROM t WHERE m > 120"),
    ],
)
def test_every_notation_points_at_the_words_and_gives_its_rows_back(target, tokens, answer):
    said = {"half an hour": 30, "one hour": 60, "twelve minutes": 12}
    text = "\n".join(f"after {words} → {target % minutes}" for words, minutes in said.items())
    form = model_of(text)
    for row, words in zip(rows(text), said, strict=True):
        assert words in " ".join(form.encode(row).target) and form.decode(form.encode(row)) == row
    assert decoded(form, "after two hours", tokens) == answer


LIGHTS = """
    dim to forty → dim(to=40)
    dim to 75 → dim(to=75)
    lamp at ten → dim(to=10)
    full brightness → dim(to=100)
    brightness 20 → dim(to=20)
"""


def test_a_value_that_the_sentence_does_not_say_is_never_recalled():
    form = model_of(LIGHTS)
    assert decoded(form, "dim to thirty five", "dim ( to= 40") is None
    assert decoded(form, "more brightness", "dim ( to= 100") is None
    assert decoded(form, "lamp on full", "dim ( to= 100") == "dim(to=100)"
    assert form.faults(Pair.as_written("dim it", "dim(to=40)")) == ["dim.to: the sentence does not say 40"]


def test_a_search_cannot_start_to_copy_words_that_hold_no_value():
    grammar = model_of(LIGHTS).grammar()
    state = grammar.start(("dim", "the", "lamp", "to", "six"))
    for token in ("dim", "(", 'to="'):
        state = grammar.after(state, token)
    assert grammar.after(state, "lamp") is None and grammar.after(state, "six") is not None


def test_sql_recalls_no_value_that_the_question_does_not_say():
    form = model_of("top three → SELECT a FROM t LIMIT 3\ntop 5 → SELECT a FROM t LIMIT 5")
    assert decoded(form, "top six", "SELECT t.a LIMIT 3") is None
    assert decoded(form, "top six", 'SELECT t.a LIMIT " six "') == "SELECT a FROM t LIMIT 6"


@pytest.mark.parametrize(
    ("tail", "tokens"),
    [
        ("LIMIT 1 OFFSET {}", 'LIMIT 1 OFFSET " two weeks "'),
        ("WHERE d > date('now', '-{} days')", 'WHERE t.d > DATE ( " now " , " two weeks " )'),
        ("WHERE d > NOW() - INTERVAL {} DAY", 'WHERE t.d > NOW ( ) - INTERVAL " two weeks " DAY'),
        ("WHERE d > DATEADD(day, -{}, e)", 'WHERE t.d > DATEADD ( t.day , " two weeks " , t.e )'),
    ],
)
def test_sql_reads_a_value_that_is_compared_with_nothing(tail, tokens):
    said = {"thirty": 30, "7": 7, "ten": 10}
    text = "\n".join(f"past {words} days → SELECT a FROM t {tail.format(n)}" for words, n in said.items())
    form, meant = model_of(text), tail.format(14)
    assert all(form.decode(form.encode(row)) == row for row in rows(text))
    assert decoded(form, "past two weeks", f"SELECT t.a {tokens}") == f"SELECT a FROM t {meant}"
    assert form.faults(Pair.as_written("past two weeks", f"SELECT a FROM t {tail.format(30)}"))


@pytest.mark.parametrize(
    ("target", "tokens"),
    [("SELECT a FROM t WHERE b = '%s'", 'SELECT t.a WHERE t.b = " %s "'), ('call(who="%s")', 'call ( who=" %s /"')],
)
def test_the_start_of_a_name_with_an_apostrophe_is_no_value(target, tokens):
    form = model_of("\n".join(f"find {name} → {target % name}" for name in ("Ann", "Bo")))
    for sentence, part in [("find O'Neil", "O"), ("find pat d’arcy", "pat d")]:
        assert decoded(form, sentence, tokens % part) is None
        assert form.faults(Pair.as_written(sentence, target % part)) == [f"{part} is only a part of a name"]
    for sentence, value in [("find Ann's", "Ann"), ("all A's", "A"), ("Ankara'da", "Ankara"), ("O'Neil or O", "O")]:
        assert decoded(form, sentence, tokens % value) == target % value
    assert decoded(form, "find O'Neil", tokens % "O ￭'Neil")


def test_a_value_outside_the_schema_is_a_fault_and_is_not_bent():
    form = model_of(LIGHTS, tools={"dim": {"properties": {"to": {"type": "integer", "maximum": 100}}}})
    assert decoded(form, "dim to 150 percent", 'dim ( to=" 150 /"') == "dim(to=150)"
    answer = Pair.as_written("dim to 150 percent", "dim(to=150)")
    assert form.penalty(answer) == 0 and "150 is greater than the maximum" in form.faults(answer)[0]
    assert form.used(answer) == {2}


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"pattern": r"^\d\d:\d\d$"}, "06:20", "6:20"),
        ({"format": "date"}, "2027-12-05", "2027-13-45"),
        ({"format": "time"}, "07:30", "25:00:00"),
        ({"format": "date-time"}, "2027-12-05T07:30:00+01:00", "2027-02-30T07:30"),
        ({"enum": ["hall"]}, "hall", "basement"),
    ],
)
def test_a_target_that_breaks_the_schema_is_a_fault_even_if_a_training_row_does(rule, good, bad):
    train = rows(f'use {good} → go(at="{good}")\nuse {bad} → go(at="{bad}")')
    form = learn_notation("python", train, Guide({"go": {"properties": {"at": rule}}})).forms(train).model
    assert [bool(form.for_decoding(lambda: train).faults(row)) for row in train] == [False, True]


@pytest.mark.parametrize("place", ["pattern", "patternProperties"])
def test_a_pattern_that_backtracks_without_end_does_not_match(place):
    slow, text = "^(a|aa)+$", "a" * 80 + "!"
    rule = {"patternProperties": {slow: {"type": "integer"}}, "additionalProperties": False}
    rule = {"pattern": slow} if place == "pattern" else rule
    given = {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#"}, **rule}
    good, bad = ("aaa", text) if place == "pattern" else ({"aaa": 1}, {text: 1})
    assert [validator_of(given).is_valid([one]) for one in (good, bad)] == [True, False]
    assert place == "pattern" or not validator_of(given).is_valid({"aaa": "1"})


def test_an_enum_takes_the_words_that_name_a_member_and_lets_an_unknown_name_through_as_a_fault():
    tools = {"go": {"properties": {"to": {"enum": ["living_room", "hall"]}, "on": {"enum": ["mon", "tue", "wed"]}}}}
    form = model_of('hall Monday → go(to="hall", on="mon")\nhall Tuesday → go(to="hall", on="tue")', tools=tools)
    tokens = 'go ( to=" Living /" on=" Wednesday /"'
    assert decoded(form, "Living room Wednesday", tokens) == 'go(to="living_room", on="wed")'
    assert decoded(form, "the attic at 5", 'go ( to=" attic /"') == 'go(to="attic")'
    assert form.faults(Pair.as_written("the attic", 'go(to="attic")'))
    assert decoded(form, "the attic at 5", 'go ( to=" 5 /"') is None


def test_two_requests_are_joined_as_training_joins_them():
    calls = {f"play {one}": f'play(what="{one}")' for one in ("jazz", "soul", "funk")}
    calls |= {f"call {one}": f'call(who="{one}")' for one in ("Ann", "Bob", "Cy")}
    calls |= {f"buy {one}": f'buy(item="{one}")' for one in ("tea", "figs", "oil")}
    both = [("play jazz", "call Ann"), ("play soul", "buy tea"), ("call Bob", "buy figs")]
    train = [*calls.items(), *((f"{a} and {b}", f"[{calls[a]}, {calls[b]}]") for a, b in both)]
    made = [(said.split(" and "), target) for said, target in spansub(train, 100) if " and " in said]
    assert all(target == f"[{calls[a]}, {calls[b]}]" for (a, b), target in made)
    assert any(a.startswith("buy") for (a, _), _ in made)


DAYS = """
    come tomorrow → come(on="2022-03-16")
    come on Friday → come(on="2022-03-18")
    come in 5 days → come(on="2022-03-20")
    come on 2 April → come(on="2022-04-02")
"""


def test_the_day_of_a_training_file_is_found_and_a_prediction_has_its_own():
    form = model_of(DAYS)
    assert decoded(form, "come today", 'come ( on=" today /"') == 'come(on="2022-03-15")'
    later = form.at(datetime(2030, 12, 31, 9))
    assert decoded(later, "come tomorrow", 'come ( on=" tomorrow /"') == 'come(on="2031-01-01")'
    assert decoded(form, "come tomorrow", 'come ( on=" tomorrow /"') == 'come(on="2022-03-16")'
    assert model_of(LIGHTS).at(datetime(2030, 1, 1)).values["now"] is None


def test_a_given_day_decides():
    assert model_of('come Friday → come(on="2022-03-18")', now=datetime(2022, 3, 14)).values["now"][:10] == "2022-03-14"


def test_rows_of_many_days_still_teach_which_words_to_copy():
    text = "\n".join(f'{verb} tomorrow → come(on="2022-0{n}-1{n}")' for n, verb in enumerate("abcde", 1))
    form = model_of(text)
    assert form.values["drifts"] and all("tomorrow" in form.encode(row).target for row in rows(text))
    assert decoded(form.at(datetime(2030, 5, 1)), "a today", 'come ( on=" today /"') == 'come(on="2030-05-01")'


def test_a_file_has_its_own_convention():
    evenings = [(f"dinner at {hour}", f'"{hour + 12}:00"') for hour in (6, 7, 8)]
    assert value_for(evenings, "dinner at 9", "9") == '"21:00"'
    day_first = [("on 3/4/2027", '"2027-04-03"'), ("on 5/1/2027", '"2027-01-05"')]
    assert value_for(day_first, "on 2/6/2027", "2 ￭/￭ 6 ￭/￭ 2027") == '"2027-06-02"'


@given(
    st.one_of(
        st.tuples(st.just(NUMBER), st.sampled_from(FACTORS), st.decimals(-(10**6), 10**6, places=2)),
        st.tuples(
            st.just(DURATION), st.sampled_from(list(UNITS)), st.integers(1, 10**6).map(lambda n: timedelta(0, n))
        ),
    ),
    st.sampled_from(STYLES),
)
def test_whatever_a_numeric_format_writes_is_found_to_be_in_it(drawn, style):
    kind, factor, value = drawn
    assert Format(kind, factor=factor) in formats_of(kind, value, Format(kind, style, factor).write(value))


@given(st.times().map(lambda one: time(one.hour, one.minute)), st.sampled_from(PATTERNS[TIME]))
def test_and_so_is_a_time(value, pattern):
    assert Format(TIME, pattern) in formats_of(TIME, value, Format(TIME, pattern).write(value))


def texts(text):
    return [(" ".join(source), " ".join(target)) for source, target in rows(text)]


TIMERS = """
    set a timer for 10 minutes → timer(minutes=10)
    set a timer for two hours → timer(minutes=120)
    count down twenty five minutes → timer(minutes=25)
    count down 3 hours → timer(minutes=180)
    start a 2 hour timer → timer(minutes=120)
    snooze for 5 minutes → snooze(seconds=300)
    snooze for forty seconds → snooze(seconds=40)
"""


def seconds_in(sentence):
    """An oracle of its own, for the wordings that have whole numbers and units."""
    found = re.findall(r"(\d+)[ -](h|m|s)", alpha2digit(re.sub(r"\ban? (?=hour|min)", "1 ", sentence), "en", 0))
    is_plain = not re.search(r"half|quarter|\d[.:h]\d|hours? \w+$", sentence)
    return is_plain and sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in found)


def test_substitution_says_new_values_in_varied_words_with_the_right_unit():
    made = [
        (said, seconds_in(said), int(re.search(r"\d+", call)[0]), call) for said, call in spansub(texts(TIMERS), 300)
    ]
    judged = [
        (said, seconds, value * (60 if "minutes" in call else 1)) for said, seconds, value, call in made if seconds
    ]
    assert len(judged) > 60 and [said for said, seconds, meant in judged if seconds != meant] == []
    assert len({seconds for _, seconds, _ in judged}) > 20
    assert any(re.search(r"\d", said) for said, *_ in judged) and any("teen" in said for said, *_ in judged)


def test_a_new_number_stays_within_the_range_of_its_unit():
    seen = {"celsius": (17, 20, 25), "fahrenheit": (62, 70, 80)}
    said = [(n, {20: "twenty", 70: "seventy"}.get(n, n), unit) for unit in seen for n in seen[unit]]
    train = [(f"heat to {words} degrees {unit}", f"heat(to={n})") for n, words, unit in said]
    made = {(int(call[8:-1]), sentence.split()[-1]) for sentence, call in spansub(train, 200)}
    new = {(n, unit) for n, unit in made if n not in (*seen["celsius"], *seen["fahrenheit"])}
    assert {unit for _, unit in new} == set(seen)
    assert all(min(seen[unit]) < n < max(seen[unit]) for n, unit in new)


def test_a_date_that_takes_no_preposition_is_not_put_after_one():
    said = {"on Friday": 18, "on 21 March": 21, "tomorrow": 16, "today": 15, "in 5 days": 20, "until tomorrow": 16}
    made = spansub([(f"stay {words}", f'stay(day="2022-03-{day}")') for words, day in said.items()], 100)
    assert any(sentence.startswith("stay on") for sentence, _ in made)
    assert [sentence for sentence, _ in made if re.search("on (to|yes|in |the day)|until in ", sentence)] == []


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("come at today, or on next Friday", {"at", "on"}),
        ("come at Friday at 7, or on 5pm tomorrow", {"at", "on"}),
        ("book for in 3 days for 1 adults", {"for", "adults"}),
        ("come on Friday at 7 for 2 nights, or at noon tomorrow, from today, for 1 night", set()),
    ],
)
def test_a_word_that_does_not_go_with_its_value_is_found(sentence, words):
    assert misfits(cut_text(sentence), Roles()) == words


def test_a_listed_value_is_said_with_its_unit(tmp_path):
    (tmp_path / "values.tsv").write_text("minutes\t217\nminutes\t307\tthree hundred seven\n")
    made = [
        pair for pair in spansub(texts(TIMERS), 2000, values=tmp_path / "values.tsv") if re.search("217|307", pair[1])
    ]
    assert {call for _, call in made} == {"timer(minutes=217)", "timer(minutes=307)"}
    assert all(seconds_in(said) in (False, 60 * int(call[14:-1])) for said, call in made)


def test_new_values_in_sql_are_what_their_questions_say():
    said = {"three": 3, "5": 5, "ten": 10, "twenty": 20}
    made = spansub(
        [(f"list the top {words} songs", f"SELECT name FROM song LIMIT {n}") for words, n in said.items()], 20
    )
    assert len(made) > 9 and all(alpha2digit(q, "en", 0).split()[3] == sql.split()[-1] for q, sql in made)


def test_a_sentence_in_another_language_gets_no_english_words():
    made = spansub([(f"音量を {n}% にして", f"volume(to={n / 100})") for n in (10, 25, 40, 80)], 50)
    assert len(made) > 5 and all(said == f"音量を {Decimal(call[10:-1]) * 100:.0f}% にして" for said, call in made)


def test_an_hour_that_its_words_leave_open_keeps_its_half_of_the_day():
    train = [(f"wake me at {hour}", f'at(time="0{hour}:00")') for hour in (5, 6, 7, 8)]
    train += [(f"dinner at {hour}", f'at(time="{hour + 12}:00")') for hour in (6, 7)] + [
        ("tea at 4pm", 'at(time="16:00")')
    ]
    made = [(said, int(call[9:11])) for said, call in spansub(train, 200) if said.split()[-1].isdecimal()]
    bare = [(said, hour) for said, hour in made if len(said.split()) < 5 and int(said.split()[-1]) < 12]
    assert bare and all((hour < 12) == said.startswith("wake") for said, hour in bare)


CHAT = [json.dumps({"name": "lock", "arguments": {"door": door}}) for door in ("front", "back")]


@pytest.mark.parametrize("calls", [CHAT, ['lock(door="front")', 'lock(door="back")']])
def test_calls_keep_their_notation_among_any_share_of_replies(calls, caplog):
    replies = [(f"tell me joke {n}", f"Sorry, I can't ({'no' if n % 2 else 'never'}).") for n in range(30)]
    train = [("lock the front", calls[0]), ("lock the back", calls[1]), ("shut the back", calls[1]), *replies]
    assert spansub(train, 5) == [("shut the front", calls[0])] and "does not parse" not in caplog.text
    assert "unexplained" not in caplog.text
    pairs = [Pair.as_written(*pair) for pair in train]
    form = learn_notation(AUTO, pairs).forms(pairs).model
    tokens = form.encode(pairs[-1])
    assert len(tokens.target) == 2 and form.accepts(tokens) and form.decode(tokens) == pairs[-1]
    assert form.is_reply(pairs[-1]) and form.penalty(pairs[-1]) == 0 and not form.faults(pairs[-1])
    assert not form.accepts(Pair(tokens.source, (tokens.target[0], "Sorry", "door")))


@pytest.mark.parametrize("count", [1, 8, 100])
@pytest.mark.parametrize("reply", ["Sorry, no.", "[Sorry] I can't.", "(laughs) no."])
def test_json_stays_json_whatever_the_replies(reply, count):
    train = rows(
        "\n".join([f"lock {n} → {CHAT[n % 2]}" for n in range(16)] + [f"hi {n} → {reply}" for n in range(count)])
    )
    assert learn_notation(AUTO, train).title == "json"


def test_a_sign_that_a_verb_says_is_not_lost():
    said = [
        (f"{verb} the heat by {n} degrees", f"adjust({sign}{n})")
        for verb, sign in (("raise", ""), ("lower", "-"))
        for n in range(2, 8)
    ]
    train = [
        *said[1:],
        ("please raise the heat by nine degrees", "adjust(9)"),
        ("now lower the heat by ten degrees", "adjust(-10)"),
    ]
    assert all(("lower" in sentence) == ("-" in call) for sentence, call in spansub(train, 100))


def test_a_listed_code_is_not_said_as_a_number(tmp_path):
    (tmp_path / "values.tsv").write_text("zip\t00501\n")
    made = spansub(
        [(f"ship to {n}", f'ship(zip="{n}")') for n in (10115, 20095, 80331)], 9, values=tmp_path / "values.tsv"
    )
    assert made == [("ship to 00501", 'ship(zip="00501")')]


def test_a_faulty_call_is_no_reply(caplog):
    spansub([("lock the front", CHAT[0]), *[("shut the back", CHAT[1])] * 9, ("lock it", CHAT[0][:-1])], 5)
    assert "pair 11: the target does not parse as json" in caplog.text


def test_one_call_in_a_list_is_that_call():
    train = rows(f"front → {CHAT[0]}\nback → {CHAT[1]}\nthe back → [{CHAT[1]}]\nboth → [{', '.join(CHAT)}]")
    notation = learn_notation(AUTO, train)
    form = notation.forms(train).model
    assert notation.same(train[1], train[2].target) and not notation.same(train[0], train[3].target)
    assert form.encode(train[2]).target == form.encode(train[1]).target
    assert decoded(form, "side", '[ lock ( door=" side /"') == CHAT[0].replace("front", "side")
