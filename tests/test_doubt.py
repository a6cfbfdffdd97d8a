"""What a target may leave unused, and what is too unlike training. The predictions are given, so nothing is trained."""

import json
import random

import numpy as np
import pytest
from cafe import cafe, target_of, tool_call
from hypothesis import given
from hypothesis import strategies as st
from languages import beads

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.runtime.doubt import Doubt
from fairseq_compgen.runtime.outline import stem

ROOMS, DOORS = ("kitchen", "office", "garage"), ("front", "back")
FRONT = 'lock(door="front", locked=False)'
JAZZ, MILK = 'play(music="jazz")', 'buy(item="milk")'
HOME = [
    *((f"turn on the {room} lights", f'light(room="{room}", on=True)') for room in ROOMS),
    *((f"switch the {room} light off please", f'light(room="{room}", on=False)') for room in ROOMS),
    *((f"play {music} in the {room}", f'play(music="{music}", room="{room}")') for music in "AB" for room in ROOMS),
    *((f"unlock the {door} door", f'lock(door="{door}", locked=False)') for door in DOORS),
    *((f"can you lock the {door} door", f'lock(door="{door}", locked=True)') for door in DOORS),
    *((f"a timer for {n} minutes", f"timer(minutes={n})") for n in (5, 12, 40)),
    *((f"will it rain in Oslo {day}", 'weather(city="Oslo")') for day in ("tomorrow", "on Friday", "on 3 May")),
    ("turn on the study lights", 'light(room="office", on=True)'),
    ("tell me when 20 minutes are up", "timer(minutes=20)"),
    ("play jazz", JAZZ),
    ("play soul, no shuffle", 'play(music="soul", shuffle=False)'),
    ("play funk on shuffle", 'play(music="funk", shuffle=True)'),
    ("buy eggs", 'buy(item="eggs")'),
    ("don't let me forget milk", MILK),
    ("say dinner is ready", 'say(text="dinner is ready")'),
    ("tell me a joke", "Sorry, I cannot do that."),
]


def vectors(sources):
    """Stands for an encoder: the sum of a fixed random vector for each word."""
    return np.array([sum(np.random.default_rng([*stem(w).encode(), 0]).normal(size=64) for w in s) for s in sources])


def learned(rows, read=lambda _: None):
    pairs = [Pair.as_written(*row) for row in rows]
    form = learn_notation("auto", pairs).forms(pairs).model
    return Doubt.learn(pairs, form, read), form


def judged(doubt_and_form, sentence, target):
    doubt, form = doubt_and_form
    pair = Pair.as_written(sentence, target)
    return doubt.judge(pair, form, vectors([form.source(pair.source)])[0])


@pytest.fixture(scope="module")
def home():
    return learned(HOME, vectors)


@pytest.mark.parametrize(
    ("sentence", "target", "unused"),
    [
        ("unlock the front door at 5pm", FRONT, ["5pm"]),
        ("unlock the front door in ten minutes", FRONT, ["in ten minutes"]),
        ("unlock the front door tomorrow", FRONT, ["tomorrow"]),
        ("Don’t unlock the front door", FRONT, ["Don’t"]),
        ("if it rains, unlock the front door", FRONT, ["if it rains"]),
        ("unlock the front door when Bo arrives", FRONT, ["when Bo arrives"]),
        ("is the front door unlocked?", FRONT, ["is"]),
        ("cancel the timer for 5 minutes", "timer(minutes=5)", ["cancel"]),
        ("a timer for minus five minutes", "timer(minutes=5)", ["minus five"]),
        ("heat up by 6 degrees", "heat(to=6)", ["by"]),
        ("heat 6 degrees warmer", "heat(to=6)", ["warmer"]),
        ("heat to 70 fahrenheit", "heat(to=70)", ["fahrenheit"]),
        ("play jazz in March", JAZZ, ["in March"]),
        ("ring monday through friday", 'ring(days=["mon", "fri"])', ["through"]),
        ("don't play jazz", JAZZ, ["don't"]),
        ("don't buy milk", MILK, ["don't"]),
        ("turn on the basement lights", 'light(room="garage", on=True)', ["basement"]),
        ("unlock the shed", FRONT, ["shed"]),
        ("play jazz in the attic", JAZZ, ["attic"]),
    ],
)
def test_what_a_target_ignores(home, sentence, target, unused):
    judgement = judged(home, sentence, target)
    assert judgement.unused == unused and judgement.share < 0.5


@pytest.mark.parametrize(
    ("sentence", "target"),
    [
        *HOME,
        ("unlock the front door now", FRONT),
        ("unlock the front door if you can", FRONT),
        ("will it rain in Oslo next Monday", 'weather(city="Oslo")'),
        ("play jazz without shuffle", 'play(music="jazz", shuffle=False)'),
        ("don't forget milk", MILK),
        ("say do not come before 5pm", 'say(text="do not come before 5pm")'),
        ("a timer for half an hour", "timer(minutes=30)"),
        ("ring when 7 minutes have gone", "timer(minutes=7)"),
        ("turn on the ceiling lights in the kitchen", 'light(room="kitchen", on=True)'),
        ("turn on the big lights in the study", 'light(room="office", on=True)'),
        ("don't book a flight at 5pm", "Sorry, I cannot do that."),
    ],
)
def test_what_training_shows_to_be_harmless_or_meant(home, sentence, target):
    assert not judged(home, sentence, target).unused


@pytest.mark.parametrize(
    ("plain", "changed"),
    [
        ("öffne bitte die {}", ["öffne die {} nicht", "wenn es regnet, öffne die {}", "öffne die {} um 17 Uhr"]),
        ("ouvre moi la {}", ["n'ouvre pas la {}", "ouvre la {} s'il pleut", "ouvre la {} demain"]),
        ("abre la {} por favor", ["no abras la {}", "abre la {} si llueve", "abre la {} a las cinco y media"]),
    ],
)
def test_other_languages(plain, changed):
    own = learned([(plain.format(word), f'open(what="{word}")') for word in ("Box", "Bar", "Sauna")])
    found = [judged(own, one.format("Box"), 'open(what="Box")').unused for one in (plain, *changed)]
    assert list(map(bool, found)) == [False, True, True, True]


CAFE = [(" ".join(source), " ".join(target)) for source, target in cafe(80)]
ORDER, CANCEL = (target_of(one, tool_call) for one in ("make two rolls", "cancel the order"))


@pytest.mark.parametrize("read", [vectors, lambda _: None], ids=["encoder", "words"])
def test_a_strange_sentence_is_doubted_and_a_new_value_is_not(read):
    own, sentence = learned(CAFE, read), "make two rolls for Wolfgang Amadeus Theophilus Mozart"
    assert judged(own, "giraffes sleep standing upright", CANCEL).share < 0.1
    assert judged(own, sentence, target_of(sentence, tool_call)).share == 1


def test_a_word_that_training_has_only_inside_values_is_unknown(home):
    inside, unseen, known = (judged(home, f"{word} milk", MILK).share for word in ("ready", "spill", "buy"))
    assert max(inside, unseen) < known == 1


def test_the_distance_is_from_the_rows_of_the_predicted_function():
    own = learned(CAFE, vectors)
    assert judged(own, "kindly cancel the order", CANCEL).share > 0.9
    assert judged(own, "kindly cancel the order", ORDER).share < 0.5


def test_a_closed_language_may_combine_its_words_freely():
    rows = [(" ".join(pair.source), " ".join(pair.target)) for pair in beads()]
    own, words, rng = (
        learned(rows, vectors),
        sorted({word for row in rows for word in row[0].split()}),
        random.Random(0),
    )
    assert {judged(own, " ".join(rng.choices(words, k=12)), rows[0][1]).share for _ in range(20)} == {1}
    assert not Doubt.learn([Pair.from_text(*row) for row in rows], Form(), vectors).languages


def test_it_is_stored_without_the_sentences_words(home, tmp_path):
    home[0].save(tmp_path)
    text, again = (tmp_path / "confidence.json").read_text(), (Doubt.load(tmp_path), home[1])
    assert json.loads(text)["format_version"] == 2
    assert not any(word in text for word in ("unlock", "forget", "dinner", "study", "please"))
    for sentence in ("unlock the shed at 5pm", "unlock my own front gate", "don't let me forget"):
        one, other = (judged(own, sentence, FRONT) for own in (home, again))
        assert one.unused == other.unused and one.share == pytest.approx(other.share, abs=1e-3)


WORDS = st.sampled_from(["don't", "if", "when", "5pm", "the", "is", ",", "?", "￭", "İ", "'", "no", "two"])


@given(st.lists(WORDS | st.text(st.characters(exclude_categories=["Cs"]), max_size=4), max_size=8).map(" ".join))
def test_any_sentence_is_judged_and_its_unused_stretches_are_its_own(home, sentence):
    share, unused = judged(home, sentence + " x", FRONT)
    assert 0 <= share <= 1 and all("".join(one.split()) in "".join(f"{sentence} x".split()) for one in unused)
