"""The sampler that balances over depth, on a recursive language of our own."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from commands import ROOT
from languages import beads, chains

from fairseq_compgen.augment.online.batches import Batcher
from fairseq_compgen.augment.online.choosers import RandomChooser, Trees
from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains import analyse
from fairseq_compgen.domains.table import reshaper_for
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.spans.loops import Loops
from fairseq_compgen.tasks.config import L2S2Config

TRAIN = chains()[:8] + chains()[8::3]
COMPASS = {"nord": "N", "sud": "S", "est": "E", "ouest": "W"}


def meaning(words):
    size = 2 if words[1:2] == ("encore",) else 1
    move = (COMPASS[words[0]],) * size
    if len(words) == size:
        return move
    rest = meaning(words[size + 1 :])
    return move + rest if words[size] == "puis" else rest + move


def depths(pairs):
    return Counter(pair.source.count("puis") + pair.source.count("apres") for pair in pairs)


@pytest.fixture(scope="module")
def bank():
    return analyse(TRAIN).bank


def test_offline_every_depth_is_reached_and_every_pair_is_right(bank):
    balanced, uniform = (substitute_spans(bank, 3000, 1, 1, sampler) for sampler in ("balanced", "uniform"))
    assert all(new.target == meaning(new.source) for new in balanced)
    assert min(depths(balanced)[depth] for depth in range(5, 11)) > 20
    assert max(depths(uniform)) < 7
    assert max(len(new.source) for new in balanced) <= 4 * max(len(old.source) for old in TRAIN)


def test_online_too(bank):
    class Roomy(Batcher):
        def fits(self, pair):
            return True

    def deepest(sampler):
        chooser = RandomChooser(
            Trees(bank, Forms()), Checks(bank), Roomy(None, None, None), L2S2Config(sampler=sampler)
        )
        return max(depths(chooser.substitute(TRAIN, None, np.random.default_rng(0))[0]))

    assert deepest("uniform") < 7 < 9 < deepest("balanced")


def test_without_recursion_the_samplers_are_one():
    bank = analyse(beads()[::2]).bank
    assert substitute_spans(bank, 30, 2, 1, "balanced") == substitute_spans(bank, 30, 2, 1, "uniform")


def test_sentences_that_nest_into_nonsense_are_not_nested():
    """Each wrapper is a whole request, so no wrapper ever follows another in training."""
    asks = {"show me": "show", "how many": "count", "cheapest": "least", "list all": "list", "rate": "rate"}
    things = [f"thing{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    rows = [(f"{ask} {thing}", f"{function}({thing})") for ask, function in asks.items() for thing in things]
    rows = [*rows[3:], *((thing, thing) for thing in things)]
    rows += [(f"rate cheapest {thing}", f"rate(least({thing}))") for thing in things[:9]]
    rows += [(f"cheapest rate {thing}", f"least(rate({thing}))") for thing in things[:9]]
    bank = read_source(Data(tuple(Pair.from_text(*row) for row in rows))).analysis.bank
    new = substitute_spans(bank, 300, 2, 1)
    assert Loops(bank) and not any(one == other for pair in new for one, other in pairwise(pair.source))
    assert reshaper_for(read_source(Data(str(ROOT / "examples/mail.csv"))).analysis.bank, "balanced")
