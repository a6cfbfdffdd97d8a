"""The templates that `writer.py` fills in, by language and kind. `;` and line breaks part them.

A number is written in digits or in words, unless its field says otherwise: `{n:d}` and `{n:02}` are digits, `{n:w}` is
words, `{n:th}` an ordinal, `{n:dth}` one in digits, and `{n:la/las}` is `la` for 1 and `las` for other numbers.
A template is passed over if it has a field that the value lacks, such as `{past}` at 7:40.
"""

from fairseq_compgen.values.mention import DATE, DURATION, MOMENT, NUMBER, TIME

SHARED = {
    NUMBER: "{n}; {n:th}",
    DURATION: "{count} {unit}; {count} {unit}; {minutes} {minutes_unit}; {bare}",
    TIME: "{h24:d}:{m:02}; {h24:02}:{m:02}; {h24:02}:{m:02}:{s:02}; {h}",
    DATE: "{year:04}-{month:02}-{day:02}; {day:d}/{month:d}/{year:d}; {day:d}/{month:d}; {Weekday}; {day:d}",
}

ARTICLES = ("the", "le", "el", "la", "las")
"""New words start with one of these only if the old words did."""

SHORT_UNITS = {"hours": "h", "minutes": "min", "seconds": "sec"}

PHRASINGS = {
    "en": {
        NUMBER: """
            {halves} and a half; {grouped}; a hundred; a thousand; {whole} {currency} {cents}; {hundreds:w} {cents_of:w}
            {top:d}/{below:d}; once; twice; {whole} {currency} and {cents} {cent}
        """,
        DURATION: """
            {large} {large_unit} and {small} {small_unit}; {large} {large_unit} {small} {small_unit}
            {halves} and a half hours; an hour and a half; half an hour; a quarter of an hour; an hour; a minute
            a day; a week; a fortnight; {large:d}:{small:02}
        """,
        TIME: """
            {h:d}{half}; {h} {half}; {h:d} {dotted}; {h} {part}; {h} o'clock; {h} o'clock {part}; noon; midnight
            {h:d}:{m:02}{half}; {h:d}:{mm:02} {half}; {h:d}:{mm:02} {dotted}; {h:d}:{mm:02} {part}; {h:d}.{mm:02}{half}
            {h:d}:{mm:02}; {h:w} {tens:w}; {h:w} {tens:w} {half}; {h:w} {tens:w} {part}; {h:w} oh {ones:w} {half}
            {h:w} oh {ones:w}; half past {h}; half past {h} {part}; quarter past {h}; quarter past {h} {part}
            quarter to {next}; quarter to {next} {part}; {past} past {h}; {past} past {h} {part}
            {to} to {next}; {to} to {next} {part}; in {span}
        """,
        DATE: """
            today; tomorrow; yesterday; the day after tomorrow; the day before yesterday; in {span}; {span} ago
            this {Weekday}; next {Weekday}; last {Weekday}; {Weekday} next week; {Weekday} this week
            the {day:th}; {day:th}; {Weekday} the {day:th}; the {day:th} of this month; the {day:th} of next month
            {Month} {day:d}; {Month} {day:th}; {Mon} {day:th}; {day:d} {Month}; {day:th} of {Month}
            the {day:th} of {Month}; {Month} the {day:th}; {Weekday} {day:th} {Month}; {Weekday}, {Month} {day:d}
            {Month} {day:d}, {year:d}; {day:d} {Month} {year:d}; the {day:dth} of {Month} {year:d}
            {Mon} {day:dth} {year:d}; {month:d}/{day:d}/{year:d}; {month:d}/{day:d}; {Month} {day:th} next year
        """,
        MOMENT: "{date} at {time}; {time} {close}; {time} on {day}; in {span}",
    },
    "de": {
        DURATION: "{large} {large_unit} und {small} {small_unit}; eine halbe Stunde; anderthalb Stunden; eine Stunde",
        TIME: """
            {h24} Uhr; {h24} Uhr {tens}; {h24:d}:{mm:02} Uhr; {h} Uhr {part}; halb {next}; halb {next} {part}
            Viertel nach {h}; Viertel vor {next}; {past} nach {h}; {to} vor {next}; Mitternacht; in {span}
            {h:d}:{mm:02} Uhr {part}
        """,
        DATE: """
            heute; morgen; übermorgen; gestern; vorgestern; in {days} Tagen; vor {days} Tagen; diesen {Weekday}
            nächsten {Weekday}; letzten {Weekday}; {Weekday} nächster Woche; {day:th}; {day:th} {Month}
            {day:d}. {Month} {year:d}; {day:d}.{month:d}.{year:d}; {day:d}.{month:d}.; {Weekday}, {day:d}. {Month}
        """,
        MOMENT: "{date} um {time}; {time} {close}; {time} am {day}; in {span}",
    },
    "fr": {
        DURATION: "{large} {large_unit} et {small} {small_unit}; une demi-heure; un quart d'heure; une heure",
        TIME: """
            {h24:d}h; {h24:d}h{mm:02}; {h24} {h24:heure/heures}; {h24} {h24:heure/heures} {tens}; midi; minuit
            {h} {h:heure/heures} {part}; {h} {h:heure/heures} et demie; {h} {h:heure/heures} et demie {part}
            {h} {h:heure/heures} et quart; {next} {next:heure/heures} moins le quart; dans {span}
            {h:d}h{mm:02} {part}
        """,
        DATE: """
            aujourd'hui; demain; après-demain; hier; avant-hier; dans {span}; il y a {span}; ce {Weekday}
            {Weekday} prochain; {Weekday} dernier; le {day:d}; le {day:d} {Month}; {day:d} {Month}
            {Weekday} {day:d} {Month}; le {day:d} {Month} {year:d}; {day:d} {Month} {year:d}
        """,
        MOMENT: "{date} à {time}; {time} {date}; dans {span}",
    },
    "es": {
        DURATION: "{large} {large_unit} y {small} {small_unit}; media hora; un cuarto de hora; una hora; hora y media",
        TIME: """
            {h:la/las} {h}; {h:la/las} {h} {part}; {h24:la/las} {h24:d}:{m:02}; {h:la/las} {h} y media
            {h:la/las} {h} y media {part}; {h:la/las} {h} y cuarto; {h:la/las} {h} y {past}
            {next:la/las} {next} menos cuarto; {next:la/las} {next} menos {to}; mediodía; medianoche; en {span}
            {h:la/las} {h:d}:{mm:02} {part}
        """,
        DATE: """
            hoy; mañana; pasado mañana; ayer; anteayer; dentro de {span}; hace {span}; el {Weekday}; este {Weekday}
            el próximo {Weekday}; el {Weekday} pasado; el {day:d}; el {day} de {Month}; {day:d} de {Month}
            el {Weekday} {day:d} de {Month}; el {day:d} de {Month} de {year:d}; {day:d} de {Month} de {year:d}
        """,
        MOMENT: "{date} a {time_with_article}; {time} {date}; dentro de {span}",
    },
}

PARTS = {
    "en": ("at night", "in the morning", "in the afternoon", "in the evening"),
    "de": ("nachts", "morgens", "nachmittags", "abends"),
    "fr": ("du matin", "du matin", "de l'après-midi", "du soir"),
    "es": ("de la madrugada", "de la mañana", "de la tarde", "de la noche"),
}
"""The parts of the day that start at 0:00, 4:00, 12:00 and 18:00."""

NIGHTS = {"en": "night/nights", "de": "Nacht/Nächte", "fr": "nuit/nuits", "es": "noche/noches"}

ORDINALS = {"en": "spellout-ordinal", "de": "spellout-ordinal-n", "nl": "spellout-ordinal"}
"""CLDR's rules for ordinals in words. Where an ordinal shows its noun's gender, only digits are written."""
