"""The readers and writers of values. Now is Tuesday, 15 March 2022, at 09:00."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_compgen.core.text import cut_text, text_of
from fairseq_compgen.values import DATE, DURATION, KINDS, MOMENT, NUMBER, TIME, find, languages_of
from fairseq_compgen.values.writer import say

NOW = datetime(2022, 3, 15, 9)

# Each line is a sentence and the first reading of each mention in brackets. `?` marks a guess, and `~` a mention that
# does not stand alone. There may be other guesses, but no other clear mention of the kind.
READINGS = {
    (NUMBER, "en"): """
        channel [05], [５] or [٤٢] = 5, 5, 42
        [1,200] and [1,200.50] and [12,00,000] and [1.200,50] = 1200, 1200.5, 1200000, 1200.5
        add [.5], [point five] or [two point five] = 0.5, 0.5, 2.5
        wait...[5] more = 5
        [2k], [1.5 million], [two and a half thousand], [half a million] = 2000, 1500000, 2500, 500000
        [3/4], [½], [1½], [2 1/4], [three quarters] = 0.75, 0.5, 1.5, 2.25, 0.75
        [-3], ([-4]), [minus five], [-£6] = -3, -4, -5, -6
        [ten] minus [five] = 10, 5
        pages [5]-[7] = 5, 7
        [twenty two and a half] degrees, [Twenty-Two], [thirty five] percent = 22.5, 22, 35
        [a hundred and fifty], [a thousand], [two thousand and five], [nineteen hundred] = 150, 1000, 2005, 1900
        between [one hundred] and [two hundred] = 100, 200
        between [one hundred and ten] and [two hundred] = 110, 200
        [a dozen] eggs, [half a dozen] buns, [two dozen] rolls, [a couple of] pies = 12, 6, 24, 2?
        [zero], [none], [no] pets, [twice] = 0, 0?, 0?, 2
        the [3rd], the [twenty-first], the [twelfth], a [second] = 3, 21, 12, 2?
        [two pounds fifty], [5 dollars and 20 cents], [three euros five cents] = 2.5, 5.2, 3.05
        £[3.75], [40]%, [50]p = 3.75, 40, 0.5
        [10] dollars [12] times = 10, 12
        oven to [three fifty], room [one oh five] = 350, 105
        [two] [twenty] minute timers = 2, 20
        a [twenty] second timer = 20
        [one] ticket, but not this [one] or the blue [one] = 1, 1?, 1?
        £[2m], but [2]m long = 2000000, 2
        [2 and 1/2], [two thirds], [20 degrees below zero] = 2.5, 0.666667, -20
        gate B[12] = 12?
        hundreds of people at 19:30 =
    """,
    (NUMBER, "de"): """
        [1.200,50] oder [3,5] oder [1.200] oder [2.5] = 1200.5, 3.5, 1200, 2.5
        [fünf], [fuenf], [zweiundzwanzig], [zwei Komma fünf], [eine Million] = 5, 5, 22, 2.5, 1000000
        [einundzwanzigeinhalb] Grad, [anderthalb] Liter, [minus drei] = 21.5, 1.5, -3
        [ein] Zimmer im [dritten] oder [4.] Stock = 1?, 3, 4
        zwischen [fünf] und [zwanzig] = 5, 20
        [zwei Euro fünfzig] = 2.5
    """,
    (NUMBER, "fr"): """
        [quatre-vingt-dix-neuf], [vingt et une], [deux cents], [deux virgule cinq] = 99, 21, 200, 2.5
        [trente] pour cent de [1 200,50] = 30, 1200.5
        [une] table au [2e] ou au [troisième] étage = 1?, 2, 3
    """,
    (NUMBER, "es"): """
        [treinta y cinco] por ciento, [veintiún] días, [doscientas] = 35, 21, 200
        [un] taxi por [tres euros con cincuenta] al [quinto] piso = 1?, 3.5, 5
    """,
    (NUMBER, "it"): "[ventidue] e il [terzo] = 22, 3",
    (NUMBER, "pt"): "[vinte e dois] = 22",
    (NUMBER, "nl"): "[tweeëntwintig] = 22",
    (DURATION, "en"): """
        [90 min] or [1h30] or [1h 30m] or [an hour and a half] = 90m, 90m, 90m, 90m
        [one and a half hours] or [2.5 hours] or [1 1/2 hrs] = 90m, 150m, 90m
        [half an hour] or [a half hour] or [a quarter of an hour] or [three quarters of an hour] = 30m, 30m, 15m, 45m
        [one hour fifteen] or [1 hour and 10 minutes] or [2 hours, 5 minutes and 30 seconds] = 75m, 70m, 125.5m
        a [45-minute] nap, a [thirty second] timer, [ten more minutes] = 45m, 0.5m, 10m
        [3 days] or [two weeks] or [4 nights] or [a fortnight] or [a couple of days] = 3d, 14d, 4d, 14d, 2d
        [2 hours] 12 people, [2 hours] 12 tickets, [2 hours] and 30 chairs = 120m, 120m, 120m
        [an hour and twenty] or [two hours and five] please = 80m, 125m
        [two hours] and 10 staff; [an hour] and 30 other things = 120m, 60m
        [3 hours] and 10 am; [10 minutes] and 15; between [8 hours] and 10 = 180m, 10m, 480m
        from [2] to [3 hours]; [1] or [2 days] = 120m?~, 180m, 1d?~, 2d
        [5 minutes] and [10 minutes] = 5m, 10m
        snooze for [ten], wait [a second], run [5m], brew [1:30] = 10m?, 1s?, 5m?, 90m?
        twice a day =
    """,
    (DURATION, "de"): """
        [eine halbe Stunde] oder [eine Viertelstunde] oder [zweieinhalb Stunden] = 30m, 15m, 150m
        in [drei Tagen] für [eine Stunde und zehn Minuten] = 3d, 70m
    """,
    (
        DURATION,
        "fr",
    ): "[une demi-heure] ou [un quart d'heure] ou [deux heures et demie] ou [3 nuits] = 30m, 15m, 150m, 3d",
    (DURATION, "es"): "[media hora] o [una hora y media] o [veinte segundos] o [dos semanas] = 30m, 90m, 20s, 14d",
    (TIME, "en"): """
        [7pm], [7 P.M.], [19:30], [07:05:09], [12am], [12:15 pm] = 19:00, 19:00, 19:30, 07:05:09, 00:00, 12:15
        at [7.30] or at [730], but not £7.30 = 07:30, 07:30
        [6 20 in the evening], [12:25 night], [2 at night] = 18:20, 00:25, 02:00
        at [seven thirty], at [seven oh five], at [twenty one fifteen] = 07:30, 07:05, 21:15
        [half past six], [quarter to 9], [a quarter after two], [ten past 4] = 06:30, 08:45, 02:15, 04:10
        [25 to 7 p.m.], [quarter to one], [ten to midnight] = 18:35, 12:45, 23:50
        [quarter to twelve at night], [quarter to 12 in the morning] = 23:45, 11:45
        [7 o'clock], [five o’clock], [noon], [12 noon], [midnight] = 07:00, 05:00, 12:00, 12:00, 00:00
        [10 tonight] = 22:00~
        a table for [6 tonight] = 18:00?~
        [in 45 minutes], [half an hour ago], [2 hours from now] = 09:45, 08:30, 11:00
        at [quarter to six] tomorrow evening = 17:45~
        good evening, wake me at [6] = 06:00
        from [7] to [9 pm] = 19:00~, 21:00~
        [11]-[1pm] = 11:00~, 13:00~
        from [10pm] until [6] = 22:00~, 06:00~
        from [5] to [7] = 05:00?, 07:00?
        between [8] and [9] = 08:00?, 09:00?
        open [9] to [5] = 09:00?, 05:00?
        at [5 to 7] = 06:55
        for [4] after [6] = 04:00?, 06:00
        move the table for [4] to [8pm] = 16:00?~, 20:00~
        [in an hour's time] = 10:00
        May 5 [10 am] = 10:00
        at [7] May 5 = 07:00
        at [7] 12 guests; at [seven thirty] meds = 07:00, 07:30
        [in an hour and twenty]; [in 2 hours] and 20 seats = 10:20, 11:00
        at 7 percent, at 25:00, at 7:75, after 5 minutes, 19 am =
        at 17 am, at 13:30 am, at quarter past 17 am, at 19 in the morning =
    """,
    (TIME, "de"): """
        [halb acht], [19 Uhr 30], [Viertel vor neun], [fünf vor halb acht] = 07:30, 19:30, 08:45, 07:25
        um [7] am Montag = 07:00
        morgen um [sieben Uhr abends], [7.30 Uhr] = 19:00, 07:30
        Montagabend um [acht] = 20:00~
        heute Abend um [acht] = 20:00~
    """,
    (TIME, "fr"): """
        à [7h30], à [sept heures et demie], à [huit heures moins le quart] = 07:30, 07:30, 07:45
        [midi et quart], [3 heures de l'après-midi], à [une heure] = 12:15, 15:00, 01:00
        pendant deux heures =
    """,
    (TIME, "es"): """
        a [las siete y media], a [la una menos cuarto], [las 8 de la noche] = 07:30, 12:45, 20:00
        mañana por la tarde a [las cinco y diez] = 17:10~
        enciende [las 3] luces = 03:00?
    """,
    (DATE, "en"): """
        [2027-01-31], [3/4/2027], [25/12/27], [4.7.2027] = 2027-01-31, 2027-03-04, 2027-12-25, 2027-07-04
        [July 4 2027]; [4th of July, 2027]; [May first twenty twenty seven] = 2027-07-04, 2027-07-04, 2027-05-01
        [the 3rd of May]; [Aug the 18th]; [Sept. 2]; [10 Jan] = 2022-05-03, 2022-08-18, 2022-09-02, 2023-01-10
        on [the twelfth]; [the 15th]; [the twenty second] = 2022-04-12, 2022-03-15, 2022-03-22
        [the 3rd] floor; [the second] one = 2022-04-03?, 2022-04-02?
        [February 29th] = 2024-02-29
        [Friday]; [next Friday]; [last Friday]; [this Tuesday] = 2022-03-18, 2022-03-18, 2022-03-11, 2022-03-15
        [Sunday next week]; [Thursday 30th June]; [Friday the 25th] = 2022-03-27, 2022-06-30, 2022-03-25
        [today]; [tonight]; [tomorrow]; [the day after tomorrow] = 2022-03-15, 2022-03-15, 2022-03-16, 2022-03-17
        [in 3 days]; [two weeks ago]; [in a month]; [a week on Friday] = 2022-03-18, 2022-03-01, 2022-04-15, 2022-03-25
        [the 5th of next month]; [the end of next month]; [Christmas Eve] = 2022-04-05, 2022-04-30, 2022-12-24
        [the first Monday of May]; [the last Friday in March]; [Jan 5 '27] = 2022-05-02, 2022-03-25, 2027-01-05
        [the day before Christmas]; [2 days after next Friday]; [Monday after next] = 2022-12-24, 2022-03-20, 2022-03-28
        for 3 days from [tomorrow] = 2022-03-16
        from [5] to [23 January] = 2023-01-05~, 2023-01-23~
        between [1] and [15 March] = 2022-03-01~, 2022-03-15~
        from [1 March] to [20 April] = 2022-03-01~, 2022-04-20~
        between [1] and [14 March] = 2023-03-01~, 2023-03-14~
        on [November 2] and [June 5] = 2022-11-02~, 2023-06-05~
        on [January 15] or [April 2] = 2023-01-15~, 2023-04-02~
        on [May 13] and 2 rooms = 2022-05-13
        in May 2 adults =
        on [1] and [15 May] = 2022-05-01~, 2022-05-15~
        [the 1st], [8th] and [15th of May] = 2022-05-01~, 2022-05-08~, 2022-05-15~
        [May 5]-[9] = 2022-05-05~, 2022-05-09~
        [the 28th] to [the 3rd of January 2027] = 2026-12-28~, 2027-01-03~
        [Monday] till [Wednesday] = 2022-03-21~, 2022-03-23~
        [May 5] to 7 pm = 2022-05-05
        [5 May] 7 pm = 2022-05-05
        [July 4] 2000 dollars = 2022-07-04
        the [sun] is out; these 2 may be late; in May 7 people came = 2022-03-20?
        the 31st of February; 2027-13-45; 0000-01-01; 29 Feb 2027; 31/31/2027 =
    """,
    (DATE, "de"): """
        am [3. Mai]; [übermorgen]; [nächsten Freitag]; am [4.7.] = 2022-05-03, 2022-03-17, 2022-03-18, 2022-07-04
        guten Morgen, [3/4/2027] oder [vor zwei Tagen] = 2027-04-03, 2022-03-13
    """,
    (DATE, "fr"): """
        [le 1er août 2027]; [après-demain]; [lundi prochain] = 2027-08-01, 2022-03-17, 2022-03-21
        [aujourd'hui]; [dans trois jours] = 2022-03-15, 2022-03-18
    """,
    (DATE, "es"): """
        [mañana] por la mañana; [el tres de mayo de 2027]; [el sábado] = 2022-03-16, 2027-05-03, 2022-03-19
        [pasado mañana]; [hace dos días] = 2022-03-17, 2022-03-13
    """,
    (MOMENT, "en"): """
        [tomorrow at 7pm]; [8:15 am on the 3rd of May] = 2022-03-16T19:00, 2022-05-03T08:15
        [2027-01-01T19:00:00] = 2027-01-01T19:00
        [Friday evening at 7] = 2022-03-18T19:00
        at [7 tomorrow] evening = 2022-03-16T19:00~
        [tonight at 1] = 2022-03-16T01:00
        at [8am] or [10am] = 2022-03-16T08:00, 2022-03-15T10:00
        [in 2 hours]; [in 3 days] = 2022-03-15T11:00, 2022-03-18T09:00
        on Friday remind me to call at [6pm] = 2022-03-18T18:00~
    """,
    (MOMENT, "de"): "[morgen um 19 Uhr] = 2022-03-16T19:00",
}

PARSERS = {
    NUMBER: Decimal,
    DURATION: lambda text: timedelta(seconds=float(text[:-1]) * {"s": 1, "m": 60, "d": 86400}[text[-1]]),
    TIME: time.fromisoformat,
    DATE: date.fromisoformat,
    MOMENT: datetime.fromisoformat,
}


def mentions(kind, sentence, language="en", now=NOW):
    tokens = cut_text(sentence)
    found = find(tokens, tuple(language.split()), now)
    return [(text_of(tokens[one.start : one.stop]), one) for one in found if one.kind == kind]


@pytest.mark.parametrize(
    ("kind", "language", "line"),
    [(*key, line.strip()) for key, lines in READINGS.items() for line in lines.strip().splitlines()],
)
def test_a_sentence_is_read(kind, language, line):
    marked, _, values = line.partition(" =")
    stretches = [part.partition("]")[0] for part in marked.split("[")[1:]]
    expected = [
        (stretch, PARSERS[kind](value.strip(",?~")), "?" not in value, "~" not in value)
        for stretch, value in zip(stretches, values.split(), strict=True)
    ]
    found = mentions(kind, marked.replace("[", "").replace("]", ""), language)
    guesses = [stretch for stretch, _, is_clear, _ in expected if not is_clear]
    assert expected == [
        (text, one.readings[0].value, one.is_clear, one.stands_alone)
        for text, one in found
        if one.is_clear or text in guesses
    ]


@pytest.mark.parametrize(
    ("kind", "sentence", "ways"),
    [
        (NUMBER, "50 cents", "whole=0.5 said=50"),
        (NUMBER, "4/5 stars", "said=0.8 top=4"),
        (NUMBER, "nine ninety nine", "hundreds=999 decimal=9.99"),
        (DURATION, "7", "minutes=7m seconds=7s hours=420m days=7d"),
        (TIME, "5", "said=05:00 pm=17:00 am=05:00 daytime=17:00"),
        (TIME, "12:30", "said=12:30 pm=12:30 am=00:30 daytime=12:30"),
        (TIME, "this evening at 7", "hinted=19:00 other=07:00"),
        (DATE, "3/4/2027", "month_first=2027-03-04 day_first=2027-04-03"),
        (DATE, "Tuesday", "coming=2022-03-15 after_today=2022-03-22 last=2022-03-08"),
        (DATE, "Monday", "this_week=2022-03-14 next_week=2022-03-21"),
        (DATE, "next Friday", "after_today=2022-03-18 next_week=2022-03-25"),
        (DATE, "March 3", "coming=2023-03-03 this_year=2022-03-03 from_this_month=2022-03-03"),
        (DATE, "the 31st", "this_month=2022-03-31 next_month=2022-05-31 last=2022-01-31"),
        (DATE, "Friday the 13th", "coming=2022-04-13 matching=2022-05-13"),
        (DATE, "in on 5 May, out on the 9th", "coming=2022-04-09 following=2022-05-09"),
        (MOMENT, "Friday at 7", "coming_said=2022-03-18T07:00 next_week_pm=2022-03-25T19:00"),
    ],
)
def test_an_ambiguous_mention_has_a_way_for_each_convention(kind, sentence, ways):
    expected = {way: PARSERS[kind](value) for way, value in (one.split("=") for one in ways.split())}
    assert expected.items() <= dict(mentions(kind, sentence)[-1][1].readings).items()


def test_a_file_tells_its_languages_and_a_sentence_is_read_in_its_own():
    german, english = ["stelle die Heizung auf 20", "mach das Licht aus"], ["turn on the lights", "what is it"]
    assert languages_of(german) == ("de",)
    assert languages_of(map(cut_text, 2 * english + german)) == ("en", "de")
    assert languages_of(["pon una alarma para las 7"]) == ("es",)
    assert languages_of(["jump twice", "東京"]) == languages_of([]) == ("en",)
    assert mentions(NUMBER, "ich zahle 1.200 für die Miete", "en de")[0][1].readings[0].value == 1200
    assert mentions(NUMBER, "the elf is in the box", "en de") == []


PIECES = """
    0 1 5 07 12 19 30 31 45 60 2027 9999 0000 7.30 1,200 19:30 24:00 3/4 4.7.2027 31.2. 1e9 ５ ½ ↉ ⅟ ² - − / . , : ' £ %
    k day before after 99999999999999999999999999999999999999
    a the of and to from at in on past ago next last this point minus oh half
    quarter one two twenty hundred million billion first second thirtieth dozen pounds cents h m min hours days nights
    weeks months years week month year am pm o'clock noon midnight morning tonight today now Friday February May end
    weekend Christmas 3rd 99th halb Uhr vor nach ein zwei einhalb Komma morgen heures et demie moins le las y de mañana
"""
SENTENCES = st.lists(
    st.tuples(st.sampled_from(PIECES.split()), st.sampled_from("    -") | st.just("")), max_size=9
).map(lambda pairs: "".join(map("".join, pairs)))


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(SENTENCES | st.text(max_size=12), st.sampled_from(["en", "de", "fr", "es"]), st.integers(1, 3000))
def test_any_text_has_the_same_mentions_on_any_day(sentence, language, days):
    for kind in KINDS:
        first, later = (
            [one for _, one in mentions(kind, sentence, language, now)] for now in (NOW, NOW + timedelta(days, 7777))
        )
        assert all(one.stop <= other.start for one, other in pairwise(first))
        for one, other in zip(first, later, strict=True):
            assert one._replace(readings=()) == other._replace(readings=())
            assert one.uses_now or one.readings == other.readings


def test_long_and_huge_input_is_read():
    assert len(mentions(NUMBER, "seven, " * 1000)) == 1000
    assert mentions(NUMBER, "9" * 5000) == mentions(DATE, "in 99999999 years") == []
    assert mentions(NUMBER, "point five " * 50)
    assert mentions(DATE, "tomorrow", now=datetime.max) == []


VALUES = st.one_of(
    st.tuples(st.just(NUMBER), st.decimals(-(10**7), 10**7, places=2) | st.integers(0, 2000).map(Decimal)),
    st.tuples(
        st.just(DURATION),
        st.builds(lambda n, unit: timedelta(0, n * unit), st.integers(0, 400), st.sampled_from([1, 60, 1800, 86400])),
    ),
    st.tuples(st.just(TIME), st.builds(time, st.integers(0, 23), st.integers(0, 59))),
    st.tuples(st.just(DATE), st.dates(date(2022, 3, 1), date(2022, 4, 1)) | st.dates()),
    st.tuples(st.just(MOMENT), st.integers(-5000, 50000).map(lambda n: NOW + timedelta(minutes=5 * n))),
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(VALUES, st.sampled_from(["en", "de", "fr", "es", "nl"]), st.integers(0, 99))
def test_what_is_said_reads_back(pair, language, seed):
    kind, value = pair
    words = say(kind, value, language, NOW, Random(seed))
    assert [(text, one.readings[0].value) for text, one in mentions(kind, words, language)] == [(words, value)]


@pytest.mark.parametrize(
    ("kind", "like", "value", "wordings"),
    [
        (NUMBER, "7", "22", "22; twenty two; twenty-two"),
        (NUMBER, "third", "12", "12th; twelfth"),
        (NUMBER, "third", "2.5", None),
        (NUMBER, "two pounds fifty", "3.2", "3 pounds 20; three pounds twenty"),
        (DURATION, "45 minute", "120m", "2 hour; two hour; 2-hour"),
        (NUMBER, "6.25", "3.5", "3.50"),
        (DURATION, "half an hour", "40m", "40 minutes; forty minutes"),
        (DURATION, "three quarters of an hour", "40m", "40 minutes; forty minutes"),
        (DURATION, "45 min", "20m", "20 min; twenty min"),
        (DURATION, "2 days", "60m", "1 hour; one hour; an hour; 60 minutes; sixty minutes"),
        (DURATION, "4 nights", "1d", "1 night; one night"),
        (DURATION, "4 nights", "90m", None),
        (TIME, "7", "09:00", "9; nine"),
        (TIME, "half past six", "21:00", None),
        (DATE, "Friday", "2022-03-21", "Monday"),
        (DATE, "Friday", "2022-05-21", None),
        (DATE, "the 12th", "2022-04-02", "the 2nd; the second"),
        (DATE, "in 3 days", "2022-03-20", "in 5 days; in five days"),
        (MOMENT, "Friday at 7", "2022-03-21T09:00", "Monday at 9; Monday at nine"),
    ],
)
def test_new_words_keep_the_style_of_the_old(kind, like, value, wordings):
    rng = Random(1)
    said = {say(kind, PARSERS[kind](value), "en", NOW, rng, cut_text(like)) for _ in range(40)}
    assert said == (set(wordings.split("; ")) if wordings else {None})
