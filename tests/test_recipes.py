import pytest

from fairseq_compgen.notations import calls_or_flat
from fairseq_compgen.pairs import Pair
from fairseq_compgen.pipeline.flags import generate_flags, parse_flags, train_flags
from fairseq_compgen.pipeline.recipes import MODELS, recipe_for


def calls(count):
    return [Pair(("find", f"name{n}"), ("find", "(", f"name{n}", ")")) for n in range(count)]


def recipe(pairs):
    return recipe_for("lstm", "small", (pairs, calls_or_flat(pairs)))


def flags(pairs, extra=""):
    return train_flags(recipe(pairs), "l2s2_augment", parse_flags(extra.split()))


@pytest.mark.parametrize(
    ("count", "updates", "beam"),
    [(1_999, "1800", "5"), (2_000, "5000", "5"), (9_999, "5000", "5"), (10_000, "4000", "3")],
)
def test_the_recipe_goes_by_the_number_of_distinct_pairs(count, updates, beam):
    pairs = calls(count) * 2
    assert flags(pairs)["--max-update"] == flags(pairs)["--total-num-update"] == [updates]
    assert generate_flags(recipe(pairs), "l2s2_augment", {})["--beam"] == [beam]


def test_flat_targets_are_commands_only_over_a_closed_vocabulary():
    closed = [Pair((a, b), (a.upper(), b.upper())) for a in "abc" for b in "abc"]
    named = [Pair(("find", f"name{n}"), ("FIND", f"name{n}")) for n in range(9)]
    assert recipe(closed) == MODELS["lstm"].small
    assert recipe(named) == recipe(calls(9)) != recipe(closed)


@pytest.mark.parametrize("count", [10, 2_000, 10_000])
def test_another_architecture_gets_no_flag_of_lstm_copy(count):
    own = {"--copy-dropout", "--rare-dropout", "--embed-spread", "--lexical", "--stem-backoff"}
    assert flags(calls(count), "--arch lstm").keys().isdisjoint(own)
    assert not flags(calls(count), "--arch lstm_copy_1x512").keys().isdisjoint(own)


def test_a_shorter_run_moves_the_schedule_and_another_scheduler_drops_it():
    short = flags(calls(9), "--max-update 50")
    assert (short["--warmup-updates"], short["--total-num-update"]) == (["5"], ["50"])
    assert flags(calls(9), "--lr-scheduler fixed").keys().isdisjoint({"--warmup-updates", "--end-learning-rate"})
