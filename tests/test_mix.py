"""The new pairs follow the training rows in their functions and sizes."""

import json
import random
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from unread import spansub

from fairseq_compgen.augment.mix import MOST_OVER, PER_ROW, Mix, at_random
from fairseq_compgen.core.pairs import Pair

THINGS = [f"{first}{last}" for first in ("ba", "do", "fe", "gi", "ku", "lo", "mu", "ne") for last in "mnprst"]


def request(rng):
    """Shopping is a tenth of the rows, but has nearly all the combinations."""
    one, two, three = rng.sample(THINGS, 3)
    if rng.random() < 0.1:
        items = [one, two, three][: rng.randint(2, 3)]
        return f"buy {', '.join(items[:-1])} and {items[-1]}", {"name": "shop", "arguments": {"items": items}}
    name, room = rng.choice(["play", "find"]), {"room": two} if rng.random() < 0.2 else {}
    sentence = f"{rng.choice(['', 'please ', 'now '])}{name} {one}" + f" in {two}" * bool(room)
    return sentence, {"name": name, "arguments": {"what": one, **room}}


def test_each_function_keeps_its_share_and_requests_their_size():
    rng = random.Random(0)
    rows = dict(request(rng) for _ in range(100))
    new = [json.loads(target) for _, target in spansub([(s, json.dumps(t)) for s, t in rows.items()], 150)]
    before, after = (Counter(call["name"] for call in calls) for calls in (rows.values(), new))
    assert len(new) == 150 and before["shop"] / len(rows) < after["shop"] / 150 < 2 * before["shop"] / len(rows)
    assert sum("room" in call["arguments"] for call in new) < 0.35 * 150  # without a mix, nine in ten have one


def pairs(function, count):
    return [Pair((function, str(number)), (function, "(", str(number), ")")) for number in range(count)]


def everything(batch):
    return [True] * len(batch)


def test_a_function_does_not_crowd_out_those_that_have_run_out():
    mix = Mix(pairs("f", 2) + pairs("g", 2) + pairs("h", 2), has_slots=True)
    picked = mix.picked(pairs("f", 2000) + pairs("g", 30) + pairs("h", 30), 1000, everything, random.Random(0))
    counts = Counter(map(mix.function, picked))
    assert (counts["g"], counts["h"]) == (30, 30) and 2 * PER_ROW < counts["f"] <= MOST_OVER / 3 * len(picked) + 1


def test_lists_of_calls_have_a_share_of_their_own():
    train = [Pair.from_text("a", "f ( x )"), Pair.from_text("b", "[ f ( x ) , f ( y ) ]")]
    assert len(set(map(Mix(train, has_slots=True).function, train))) == 2


def test_a_programs_function_is_what_follows_the_start_that_all_share():
    train = [Pair.from_text("a", "answer ( size ( x ) )"), Pair.from_text("b", "answer ( count ( y ) )")]
    assert list(map(Mix(train, has_slots=False).function, train)) == ["size", "count"]


@given(st.lists(st.integers(0, 15), min_size=1, max_size=4), st.integers(1, 40), st.integers(1, 4))
def test_as_many_distinct_passing_pairs_are_picked_as_there_are(sizes, count, step):
    pool = [pair for name, size in zip("fghi", sizes, strict=False) for pair in pairs(name, size)]
    right, mix = set(pool[::step]), Mix([pairs(name, 1)[0] for name in "fghi"], has_slots=False)
    for pick in (mix.picked, at_random):
        picked = pick(pool, count, lambda batch: [pair in right for pair in batch], random.Random(0))
        assert len(picked) == len(set(picked) & right) == min(count, len(right))


def test_half_of_the_pairs_can_be_given_to_new_shapes():
    def calls(inner, count):
        return [Pair.from_text(f"{inner} n{at}", f"f ( {inner} ( n{at} ) )") for at in range(count)]

    known = [f"g{number}" for number in range(9)]
    train = [pair for inner in known for pair in calls(inner, 2)] + pairs("e", 1)
    pool = [pair for inner in [*known, "h"] for pair in calls(inner, 60)]
    picked = Mix(train, has_slots=False, favours_new=True).picked(pool, 80, everything, random.Random(0))
    assert 25 <= sum("h" in pair.target for pair in picked) <= 40  # by shapes alone, it would be 8
