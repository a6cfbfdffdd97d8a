"""The phrases that say values, as rules for `chart.py`: those of every language, and each language's own.

`numerals.py` gives NUM, NTH (an ordinal), SCALE (`million`), COLON (`19:30`), DOTTED (`7.30`), PACKED (`0730`),
NUMERIC (`4.7.2027`), COMMON for a function word, and PLURAL for an English word that looks like one. CLDR gives MONTH,
WEEKDAY and the full names of each UNIT.

Some symbols are context, and never part of a value:

    AT, BY    stand before a bare hour: `at 7`, `until 7`
    NEAR      stands before a time that could be something else: `around 7.30`
    FROM, TO  open and join a range
    MEASURE   is a number's unit, other than one of time: `7 km`
    COUNTED   follows a number that is no hour, day or year: a MEASURE, money, `7 people`
    IDIOM     holds no date, time or duration: `good morning`

The flag `weak` marks a guess, `loose` a time that is a guess unless its context confirms it, `cued` a time only after
AT, and `ranged` one that is two times after FROM. A PART of the day is the twelve hours that start at its `part`.
"""

SHARED = """
    FRACTION: NUM / BELOW
    COUNT: NUM FRACTION|EXTRA?
    COUNT: FRACTION
    SIZE: COUNT SCALE?
    SCALE: k = scale:1000
    BELOW: NUM
    TWO: NUM
    NUMBER: MINUS? SIZE
    NUMBER: MINUS SIGN SIZE = shape:amount
    NUMBER: NTH = shape:ordinal
    NUMBER: NUM CURRENCY TWO = shape:amount
    NUMBER: NUM CURRENCY AND? CENTS CENT = shape:amount
    CENTS: NUM
    MINUS: −
    SIGN: $|£|€|¥|₹
    CURRENCY: €|euro|euros|dollar|dollars
    CENT: cent|cents|ct|¢
    MEASURE: % = unit:percent
    MEASURE: ° = unit:degrees
    MEASURE: °_c|celsius = unit:celsius
    MEASURE: °_f|fahrenheit = unit:fahrenheit
    MEASURE: km = unit:km
    MEASURE: kg = unit:kg
    COUNTED: MEASURE|CENT|CURRENCY

    UNIT: sec|secs = unit:seconds short
    UNIT: min|mins = unit:minutes short
    UNIT: h = unit:hours short
    UNIT: s = unit:seconds short weak
    UNIT: m = unit:minutes short weak
    UNIT: d = unit:days short weak
    PIECE: COUNT UNIT
    PIECE: NUM UNIT EXTRA
    SPAN: PIECE
    SPAN: PIECE TWO
    SPAN: PIECE AND TWO = added
    SPAN: PIECE ,|AND? PIECE
    SPAN: PIECE ,|AND? PIECE ,|AND? PIECE

    HOUR: NUM
    FEW: NUM
    CLOCK: HOUR = bare
    CLOCK: COLON
    CLOCK: DOTTED|PACKED = loose
    CLOCK: HOUR TWO = loose
    TIME: CLOCK HALF? PART?
    TO: -|–|—
    GLUE: ,|t|@|-|AT

    DAY: NUM
    NTHDAY: NTH
    YEAR: NUM
    FOUR: NUM
    FIRST: NUM
    SECOND: NUM
    LAST: NUM
    NUMERIC: FOUR -|/ FIRST -|/ SECOND = iso
    NUMERIC: FIRST / SECOND / LAST
    NUMERIC: FIRST - SECOND - LAST
    NUMERIC: FIRST / SECOND = weak
    YEARLY: THE? DAY|NTHDAY OF? MONTH
    DATED: YEARLY|NUMERIC
    DATED: YEARLY ,|.|OF? YEAR|INYEAR
    DATED: THE? NTHDAY
    DATED: THE? DAY|NTHDAY OF? INMONTH
    DATE: DATED|WEEKDAY|CLOSE|NOW
    DATE: WEEKDAY|CLOSE ,? DATED
    DATE: WEEKDAY OF? WEEK
    DATE: WEEK ON? WEEKDAY
    DATE: WEEK|INMONTH = weak
"""

ENGLISH = """
    AND: and
    MINUS: minus|negative
    EXTRA: and_a_half|and_half|and_one_half = extra:0.5
    EXTRA: and_a_quarter|and_one_quarter = extra:0.25
    EXTRA: and_three_quarters = extra:0.75
    EXTRA: and FRACTION
    COUNT: one third = n:0.333333
    COUNT: two thirds = n:0.666667
    COUNT: a|one? half = n:0.5 weak
    COUNT: a|one? quarter = n:0.25 weak
    COUNT: three quarters|quarter = n:0.75
    COUNT: a? couple of? = n:2 weak
    COUNT: a? dozen = n:12
    COUNT: half a? dozen = n:6
    SIZE: half a SCALE = n:0.5
    SCALE: dozen = scale:12
    SCALE: grand = scale:1000
    SCALE: m = scale:1000000 money
    SCALE: bn = scale:1000000000
    NUMBER: no|none|nil|nought = n:0 weak
    NUMBER: SIZE degrees? below zero = minus
    NUMBER: once = n:1 shape:times weak
    NUMBER: twice = n:2 shape:times
    NUMBER: SPOKEN TWO = shape:pair
    SPOKEN: NUM
    TWO: oh NUM = oh
    CURRENCY: pound|pounds|quid|buck|bucks
    CENT: p|pence|penny|pennies
    MEASURE: percent|per_cent = unit:percent
    MEASURE: degree|degrees = unit:degrees
    MEASURE: degree|degrees c|celsius = unit:celsius
    MEASURE: degree|degrees f|fahrenheit = unit:fahrenheit
    MEASURE: mile|miles = unit:miles
    MEASURE: kilometers|kilometres = unit:km
    MEASURE: meters|metres = unit:metres
    COUNTED: people|persons|adults|children|kids|guests|men|women|times|stars
    COUNTED: of us|them|you
    POINTER: the|this|that|which|no|any|some|every|each|another

    UNIT: hr|hrs = unit:hours short
    UNIT: wk|wks = unit:weeks short
    UNIT: yr|yrs = unit:years short
    UNIT: night|nights = unit:nights
    UNIT: fortnight|fortnights = unit:weeks times:2
    PIECE: a|an UNIT EXTRA? = n:1 article
    PIECE: COUNT more|extra|full|whole UNIT
    PIECE: half a|an UNIT = n:0.5
    PIECE: a|one? quarter of? an UNIT = n:0.25
    PIECE: a|one third of an UNIT = n:0.333333
    PIECE: three quarters of an UNIT = n:0.75
    SPAN: PIECE and five|5 = two:5 added
    LATER: in about|around? SPAN time|'_time?
    LATER: in SPAN 's time
    LATER: SPAN from_now
    LATER: SPAN ago = back
    FOR: for
    IDIOM: once|twice|times a|an UNIT
    IDIOM: good morning|afternoon|evening|night
    IDIOM: may i|we|be|not|have|need|want

    AT: at|at_about|at_around|@
    BY: until|till|til|before|after|since
    NEAR: around|about|by|from|to|between
    FROM: from|between
    TO: to|until|till|til|through|thru
    OR: and|or
    GLUE: on|around|about|by
    HALF: am|a.m|a.m.|a_m = half:0
    HALF: pm|p.m|p.m.|p_m = half:12
    PART: in_the? morning|mornings = part:0
    PART: in_the? afternoon|afternoons = part:11
    PART: in_the? evening|evenings = part:13
    PART: at|in_the? night = part:17
    PART: tonight|tonite = part:17
    PART: noon|midday = part:6
    PART: midnight = part:18
    HOUR: noon|midday = hour:12 half:12
    HOUR: midnight = hour:12 half:0
    OCLOCK: o'clock|oclock
    CLOCK: HOUR|COLON OCLOCK
    CLOCK: COLON h|hrs|hours = padded
    CLOCK: half past HOUR OCLOCK? = plus:30
    CLOCK: half HOUR = plus:30 loose
    CLOCK: a? quarter past|after HOUR OCLOCK? = plus:15
    CLOCK: a? quarter to|till|til|before HOUR OCLOCK? = plus:-15
    CLOCK: FEW minute|minutes|min|mins? past HOUR OCLOCK?
    CLOCK: FEW minute|minutes|min|mins to|till|before HOUR OCLOCK? = back loose
    CLOCK: FEW to HOUR OCLOCK? = back ranged loose
    CLOCK: FEW minute|minutes|min|mins? after HOUR OCLOCK? = cued
    CLOCK: FEW till|til|before HOUR OCLOCK? = back cued

    THE: the
    OF: of
    ON: on|,
    NOW: right? now = shift:0 weak
    CLOSE: today = shift:0
    CLOSE: this morning|afternoon|evening = shift:0
    CLOSE: tonight|tonite = shift:0 night
    CLOSE: tomorrow|tmrw|tmr|tomorow|tommorow|tommorrow = shift:1
    CLOSE: the? day after tomorrow = shift:2
    CLOSE: yesterday|last_night = shift:-1
    CLOSE: the? day before yesterday = shift:-2
    MONTH: sept = month:9
    WEEKDAY: mon = weekday:0 weak
    WEEKDAY: tue|tues = weekday:1 weak
    WEEKDAY: wed|weds = weekday:2 weak
    WEEKDAY: thu|thur|thurs = weekday:3 weak
    WEEKDAY: fri = weekday:4 weak
    WEEKDAY: sat = weekday:5 weak
    WEEKDAY: sun = weekday:6 weak
    WHICH: this|this_coming|coming = which:0
    WHICH: next = which:1
    WHICH: last|this_past = which:-1
    WEEK: WHICH week
    WEEK: the? week after next = which:2
    INMONTH: WHICH month
    INYEAR: WHICH year
    YEAR: SPOKEN TWO
    YEAR: '|’ TWO = hundreds:20
    YEARLY: MONTH .? the? DAY|NTHDAY
    YEARLY: christmas|xmas day? = month:12 day:25 weak
    YEARLY: christmas|xmas eve = month:12 day:24
    YEARLY: boxing day = month:12 day:26
    YEARLY: new year|years|year's eve = month:12 day:31
    YEARLY: new year|years|year's day = month:1 day:1
    YEARLY: valentine's|valentines day = month:2 day:14
    YEARLY: halloween = month:10 day:31 weak
    DATED: the? NTHDAY of the month
    DATED: the? end|last_day of INMONTH = day:31 end
    DATED: the? end|last_day of the? month = day:31 end which:0 within:month
    DATED: the? NTHDAY day of MONTH
    DATED: INMONTH on? the NTHDAY
    DATE: WHICH WEEKDAY
    DATE: WHICH|the weekend = weekday:5 weak
    DATE: the? WEEKDAY after next = days:7
    DATE: the? NTHDAY WEEKDAY of|in MONTH|INMONTH = counted
    DATE: the? last WEEKDAY of|in MONTH|INMONTH = counted day:0
    DATE: SPAN from|on CLOSE|WEEKDAY = onward
    BASE: CLOSE|DATED
    BASE: WHICH? WEEKDAY
    DATE: SPAN after BASE = onward
    DATE: SPAN before BASE = onward back
    DATE: the day after BASE = days:1
    DATE: the day before BASE = days:1 back
    DATE: WEEKS CLOSE = onward
    WEEKS: a week = weeks:1
    WEEKS: a fortnight = weeks:2
"""

GERMAN = """
    AND: und
    MINUS: minus
    EXTRA: einhalb|und_ein_halb = extra:0.5
    NUM: eine|einen|einem|einer = n:1 weak
    COUNT: anderthalb = n:1.5
    COUNT: eine|einer|ein|einen|einem? halb|halbe|halben|halbes = n:0.5 weak
    COUNT: eine|einer|ein? viertel = n:0.25 weak
    COUNT: eine|einer? dreiviertel|drei_viertel = n:0.75
    COUNT: ein? dutzend = n:12
    NUMBER: kein|keine|keinen = n:0 weak
    CURRENCY: franken
    MEASURE: prozent = unit:percent
    MEASURE: grad = unit:degrees
    COUNTED: personen|leute|mal

    UNIT: sek = unit:seconds short
    UNIT: std = unit:hours short
    UNIT: tagen = unit:days
    UNIT: nacht|nächte|nächten = unit:nights
    UNIT: monaten = unit:months
    UNIT: jahren = unit:years
    LATER: in SPAN
    LATER: vor SPAN = back
    IDIOM: guten|gute morgen|abend|nacht

    AT: um|gegen
    BY: bis|ab
    FROM: von|vom|zwischen
    TO: bis|bis_zum
    OR: und|oder
    GLUE: am|den
    PART: morgens|früh|vormittags|vormittag|am_morgen|am_vormittag|in_der_früh|heute_morgen = part:0
    PART: mittags|mittag = part:6
    PART: am? nachmittag|nachmittags = part:11
    PART: am? abend|abends = part:13
    PART: in_der? nacht|nachts = part:17
    PART: WEEKDAY morgen = part:0
    PART: WEEKDAY PART
    HOUR: mittag = hour:12 half:12
    HOUR: mitternacht = hour:12 half:0
    OCLOCK: uhr
    CLOCK: HOUR uhr TWO?
    CLOCK: HOUR uhr FEW minuten
    CLOCK: COLON|DOTTED uhr
    CLOCK: halb HOUR uhr? = plus:-30
    CLOCK: viertel nach HOUR uhr? = plus:15
    CLOCK: viertel_vor|dreiviertel HOUR uhr? = plus:-15
    CLOCK: FEW minuten? nach HOUR uhr?
    CLOCK: FEW minuten? vor HOUR uhr? = back
    CLOCK: FEW nach halb HOUR = plus:-30
    CLOCK: FEW vor halb HOUR = plus:-30 back

    ON: am|,
    NOW: jetzt = shift:0 weak
    CLOSE: heute|heute_morgen = shift:0
    CLOSE: morgen = shift:1
    CLOSE: übermorgen|uebermorgen = shift:2
    CLOSE: gestern|gestern_morgen = shift:-1
    CLOSE: vorgestern = shift:-2
    MONTH: jänner = month:1
    MONTH: maerz = month:3
    WEEKDAY: sonnabend = weekday:5
    WHICH: diesen|diese|dieser|dieses|diesem|kommenden|kommender = which:0
    WHICH: nächsten|nächste|nächster|nächstes|kommende = which:1
    WHICH: letzten|letzte|letzter|letztes|vergangenen|vergangene = which:-1
    WEEK: WHICH woche
    INMONTH: WHICH monat|monats
    INYEAR: WHICH jahr|jahres
    YEARLY: heiligabend = month:12 day:24
    YEARLY: silvester = month:12 day:31
    DATE: WHICH WEEKDAY
    DATE: WEEKDAY ,? den|dem|der DATED
"""

FRENCH = """
    AND: et
    MINUS: moins
    EXTRA: et demi|demie = extra:0.5
    EXTRA: et quart = extra:0.25
    COUNT: un|une? demi = n:0.5 weak
    COUNT: une douzaine de|d? = n:12
    NUMBER: aucun|aucune = n:0 weak
    CENT: centime|centimes
    MEASURE: pour_cent|pourcent = unit:percent
    MEASURE: degrés|degré = unit:degrees
    COUNTED: personnes|fois

    UNIT: mn = unit:minutes short
    UNIT: nuit|nuits = unit:nights
    UNIT: année|années = unit:years
    PIECE: un quart d'heure = n:15 unit:minutes
    PIECE: trois quarts d'heure = n:45 unit:minutes
    LATER: dans|d'ici SPAN
    LATER: il y a SPAN = back
    FOR: pendant|durant

    NEAR: à|vers|avant|après|dès
    FROM: de|du|entre
    TO: à|au|jusqu'à|jusqu'au
    OR: et|ou
    GLUE: à|vers
    PART: du|le? matin = part:0
    PART: de? l? après_midi = part:11
    PART: du|le? soir = part:13
    PART: de_la? nuit = part:17
    HOURS: HOUR h|heure|heures = loose
    HOURS: midi = hour:12 half:12
    HOURS: minuit = hour:12 half:0
    CLOCK: HOURS FEW|TWO?
    CLOCK: HOURS et demi|demie = plus:30
    CLOCK: HOURS et quart = plus:15
    CLOCK: HOURS moins le? quart = plus:-15
    CLOCK: HOURS moins FEW = back

    THE: le
    OF: de|du
    ON: ,
    NOW: maintenant = shift:0 weak
    CLOSE: aujourd'hui|ce_matin|ce_soir|cet_après_midi = shift:0
    CLOSE: demain = shift:1
    CLOSE: après_demain = shift:2
    CLOSE: hier = shift:-1
    CLOSE: avant_hier = shift:-2
    WHICH: prochain|prochaine = which:1
    WHICH: dernier|dernière = which:-1
    WEEK: la semaine WHICH
    WEEK: cette semaine = which:0
    INMONTH: le? mois WHICH
    INYEAR: l'année|l'an WHICH
    DATED: le DAY
    DATE: WEEKDAY WHICH
    DATE: WEEKDAY DAY
    DATE: ce WEEKDAY = which:0
"""

SPANISH = """
    AND: y|con
    MINUS: menos
    EXTRA: y medio|media = extra:0.5
    EXTRA: y cuarto = extra:0.25
    COUNT: medio|media = n:0.5 weak
    COUNT: un par de = n:2 weak
    COUNT: una docena de? = n:12
    NUMBER: ningún|ninguno|ninguna = n:0 weak
    NUMBER: NUM CURRENCY con TWO = shape:amount
    CURRENCY: dólar|dólares|peso|pesos
    CENT: céntimo|céntimos|centavo|centavos
    MEASURE: por_ciento = unit:percent
    MEASURE: grados|grado = unit:degrees
    COUNTED: personas|veces

    UNIT: seg = unit:seconds short
    UNIT: noche|noches = unit:nights
    PIECE: un cuarto de hora = n:15 unit:minutes
    PIECE: tres cuartos de hora = n:45 unit:minutes
    PIECE: hora y media = n:90 unit:minutes
    LATER: en|dentro_de SPAN
    LATER: hace SPAN = back

    NEAR: a|hasta|desde|sobre|para|hacia|antes_de|después_de
    FROM: de|del|desde|entre
    TO: a|al|hasta
    OR: y|o
    GLUE: a|del|de|sobre
    HALF: am|a.m|a.m. = half:0
    HALF: pm|p.m|p.m. = half:12
    PART: de|por|en? la|esta mañana|madrugada = part:0
    PART: del mediodía = part:6
    PART: de|por|en? la|esta tarde = part:11
    PART: de|por|en? la|esta noche = part:17
    HOURS: la|las HOUR = loose
    HOURS: el? mediodía = hour:12 half:12
    HOURS: la? medianoche = hour:12 half:0
    CLOCK: HOURS en_punto|horas|h|TWO?
    CLOCK: la|las COLON|DOTTED horas|h?
    CLOCK: HOURS y media = plus:30
    CLOCK: HOURS y cuarto = plus:15
    CLOCK: HOURS menos cuarto = plus:-15
    CLOCK: HOURS y FEW = ranged
    CLOCK: HOURS menos FEW = back

    THE: el|el_día
    OF: de|del
    ON: ,|el
    NOW: ahora = shift:0 weak
    CLOSE: hoy|esta_mañana|esta_tarde = shift:0
    CLOSE: esta_noche = shift:0 night
    CLOSE: mañana = shift:1
    CLOSE: pasado_mañana = shift:2
    CLOSE: ayer|anoche = shift:-1
    CLOSE: anteayer|antes_de_ayer = shift:-2
    MONTH: setiembre = month:9
    WHICH: este|esta = which:0
    WHICH: próximo|próxima|que_viene = which:1
    WHICH: pasado|pasada = which:-1
    WEEK: la? WHICH semana
    WEEK: la semana WHICH
    INMONTH: el? WHICH mes
    INMONTH: el? mes WHICH
    INYEAR: el? WHICH año
    INYEAR: el? año WHICH
    DATED: THE DAY
    DATE: el WEEKDAY DAY|DATED?
    DATE: el WEEKDAY OF? WEEK
    DATE: el? WHICH WEEKDAY
    DATE: el? WEEKDAY WHICH
"""
