"""The sampler that balances over depth, on a recursive language of our own."""

from collections import Counter

import numpy as np
import pytest
from languages import beads, chains

from fairseq_compgen.aligners import analyse
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.offline.spansub import substitute_spans
from fairseq_compgen.online.batches import Batcher
from fairseq_compgen.online.choosers import RandomChooser, Trees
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
        chooser = RandomChooser(Trees(bank, Forms()), Roomy(None, None, None), L2S2Config(sampler=sampler))
        return max(depths(chooser.substitute(TRAIN, None, np.random.default_rng(0))[0]))

    assert deepest("uniform") < 7 < 9 < deepest("balanced")


def test_without_recursion_the_samplers_are_one():
    bank = analyse(beads()[::2]).bank
    assert substitute_spans(bank, 30, 2, 1, "balanced") == substitute_spans(bank, 30, 2, 1, "uniform")
