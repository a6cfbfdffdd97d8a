import pytest

from fairseq_compgen.cli import recipes
from fairseq_compgen.corpus.pairs import Pair


def calls(count):
    return [Pair(("find", f"name{n}"), ("find", "(", f"name{n}", ")")) for n in range(count)]


@pytest.mark.parametrize(
    ("count", "updates", "beam"),
    [(1_999, "1800", "5"), (2_000, "5000", "5"), (9_999, "5000", "5"), (10_000, "4000", "3")],
)
def test_the_recipe_goes_by_the_number_of_distinct_pairs(count, updates, beam):
    kind = recipes.kind_of(calls(count) * 2)
    flags = recipes.train_flags(kind, "lstm", "small", {})
    assert flags["--max-update"] == flags["--total-num-update"] == [updates]
    assert recipes.generate_flags(kind, "lstm")["--beam"] == [beam]


def test_flat_targets_are_commands_only_over_a_closed_vocabulary():
    closed = [Pair((a, b), (a.upper(), b.upper())) for a in "abc" for b in "abc"]
    named = [Pair(("find", f"name{n}"), ("FIND", f"name{n}")) for n in range(9)]
    assert recipes.kind_of(closed) == "commands"
    assert recipes.kind_of(named) == "language/few"


@pytest.mark.parametrize("count", [10, 2_000, 10_000])
def test_another_architecture_gets_no_flag_of_lstm_copy(count):
    flags = recipes.train_flags(recipes.kind_of(calls(count)), "lstm", "small", {"--arch": ["lstm"]})
    assert flags.keys().isdisjoint(
        {"--copy-dropout", "--rare-dropout", "--embed-spread", "--lexical", "--stem-backoff"}
    )
