import json

import pytest
from commands import checkpoint
from make_samples import SAMPLES

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations import calls_or_flat
from fairseq_compgen.pipeline.defaults import with_defaults
from fairseq_compgen.pipeline.flags import parse_flags, train_flags
from fairseq_compgen.pipeline.recipes import MODELS, for_online_alone, recipe_for
from fairseq_compgen.pipeline.run_folder import RunFolder
from fairseq_compgen.pipeline.settings import Data, Draws, Run
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.stored.checkpoints import recovered_recipe


def calls(count):
    return [Pair(("find", f"name{n}"), ("find", "(", f"name{n}", ")")) for n in range(count)]


def recipe(pairs):
    return recipe_for("lstm", "small", (pairs, calls_or_flat(pairs)))


def flags(pairs, extra=""):
    return train_flags(recipe(pairs), "l2s2_augment", parse_flags(extra.split()))


@pytest.mark.parametrize(
    ("count", "updates", "beam"),
    [(1_999, "1800", 5), (2_000, "5000", 5), (9_999, "5000", 5), (10_000, "4000", 3)],
)
def test_the_recipe_goes_by_the_number_of_distinct_pairs(count, updates, beam):
    pairs = calls(count) * 2
    assert flags(pairs)["--max-update"] == flags(pairs)["--total-num-update"] == [updates]
    assert recipe(pairs).decoding.beam == beam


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


def test_no_takes_a_flag_out_of_the_recipe_and_leaves_fairseqs_own_alone():
    assert "--stem-backoff" in flags(calls(9))
    changed = flags(calls(9), "--no-stem-backoff --no-rare-dropout --no-save")
    assert flags(calls(9)).keys() ^ changed.keys() == {"--stem-backoff", "--rare-dropout", "--no-save"}


@pytest.mark.parametrize(
    ("model", "size", "method"),
    [
        ("lstm", "small", "spansub+rands2"),
        ("transformer", "small", "spansub+rands2"),
        ("bart", "small", "spansub"),
        ("encoder", "small", "spansub+rands2"),
        ("lstm", "paper", "spansub+l2s2"),
        ("lasp", "paper", "none"),
    ],
)
def test_the_default_method(model, size, method, tmp_path):
    assert with_defaults(Run(tmp_path, Data("pairs.csv"), model=model, size=size)).method == method


def test_a_recipe_has_one_worker_and_the_same_batch_for_any_number_of_them():
    assert (flags(calls(9))["--distributed-world-size"], flags(calls(9))["--batch-size"]) == (["1"], ["64"])
    assert flags(calls(9), "--distributed-world-size 8")["--batch-size"] == ["8"]
    assert flags(calls(9), "--distributed-world-size 3 --batch-size 20")["--batch-size"] == ["20"]
    by_tokens = train_flags(MODELS["bart"].paper, "l2s2_augment", parse_flags(["--distributed-world-size=4"]))
    assert by_tokens["--max-tokens"] == ["256"]
    with pytest.raises(CompgenError, match="3 workers cannot share the recipe's batch of 64 evenly"):
        flags(calls(9), "--distributed-world-size 3")
    with pytest.raises(CompgenError, match="several workers only on GPUs"):
        flags(calls(9), "--distributed-world-size 2 --cpu")


def test_a_run_that_has_begun_keeps_the_defaults_that_it_began_with(tmp_path):
    before = {
        "--model": "lstm",
        "--method": "spansub+l2s2",
        "-n": "100000",
        "--depth": "4",
        "--sampler": "balanced",
        "--form": "bracketed",
    }
    RunFolder(tmp_path, before).save()
    run = with_defaults(Run(tmp_path, Data("cogs"), size="paper"))
    assert (run.draws, run.data.form) == (Draws(100_000, 4, "balanced"), "bracketed")
    assert with_defaults(Run(tmp_path, Data("cogs"))).method == "spansub+l2s2"


def test_a_run_that_stored_no_recipe_gets_that_of_its_checkpoint():
    changed = for_online_alone(MODELS["lstm"].small)
    kept = recovered_recipe(changed, checkpoint(SAMPLES / "lstm/checkpoints")["cfg"])
    assert (changed.augmenter_samples, changed.augmenter_pick, changed.clean_share) == (10, "hardest", 0)
    assert (kept.augmenter_samples, kept.augmenter_pick, kept.clean_share) == (2, None, 0.8)
    assert (kept.lr, kept.batch_size) == (8e-3, 64) != (changed.lr, changed.batch_size)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("size", ["small", "paper"])
def test_a_recipe_comes_back_from_json(model, size):
    recipe = recipe_for(model, size, "cogs")
    assert Recipe.from_json(json.loads(json.dumps(recipe.to_json()))) == recipe
