"""The paper's own method: `--as-published`, Algorithm 1 to the letter, and equation 1 on trees."""

import pytest
from commands import checkpoint, compgen
from hypothesis import given
from hypothesis import strategies as st
from languages import beads, drums, pair, split_off
from test_spans import CITY, POPULATION, chain, sites

from fairseq_compgen import CompgenError
from fairseq_compgen.augment.published import algorithm_1
from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.checks import Checks
from fairseq_compgen.domains import analyse
from fairseq_compgen.evaluation.result import read_result
from fairseq_compgen.pipeline.defaults import with_defaults
from fairseq_compgen.pipeline.published import published_recipe
from fairseq_compgen.pipeline.recipes import recipe_for
from fairseq_compgen.pipeline.run_folder import RunFolder
from fairseq_compgen.pipeline.settings import Data, Draws, Run
from fairseq_compgen.pipeline.signature import fixed_settings
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.class_file import class_file_lines
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.end_classes import EndClasses, with_ends

BANK = analyse(split_off(beads(), "ni")[0]).bank


def drawn(bank, draws, depth, seed=1):
    return algorithm_1(bank, draws, depth, seed, Checks(bank))


@given(st.integers(1, 40), st.integers(1, 3), st.integers(0, 99))
def test_a_round_makes_at_most_one_right_new_pair_for_each_draw(draws, depth, seed):
    made = drawn(BANK, draws, depth, seed)
    assert len(set(made)) == len(made) <= draws and set(made) <= set(split_off(beads(), "ni")[1])


def test_a_later_round_substitutes_in_the_pairs_of_an_earlier_one():
    twice = pair("ni et ni → BLACK BLACK")
    assert twice not in drawn(BANK, 20_000, 1) and twice in drawn(BANK, 20_000, 2)


def test_each_round_has_all_the_draws():
    bank = analyse(split_off(drums(), "shan", 200)[0]).bank
    assert len(drawn(bank, 300, 4)) > 0.8 * len(drawn(bank, 300, 1)) > 50


def test_equation_1_compares_the_two_ends_or_the_root_of_a_subtree():
    trees = [POPULATION, CITY, chain("population of the $1 → population_1 ( $1 )", "city → city ( all )")]
    rules = {node.rule for tree in trees for node in tree.walk()}
    holes = [None, *((rule, number) for rule in rules for number in range(rule.arity))]
    kinds = {"largest": "size", "smallest": "size", "city": "noun", "state": "noun", "loc_2": "in"}
    bank = SpanBank(trees, with_ends(SlotClasses(dict.fromkeys(rules, 0), dict.fromkeys(holes, frozenset([0]))), kinds))

    def fitting(words):
        return {" ".join(bank.spans[at].words) for at in bank.pools[bank.pool_at(sites(POPULATION)[words])]}

    assert fitting("largest") >= {"largest", "smallest", "largest city in the smallest"}
    assert not fitting("largest") & {"largest city", "city", "in the smallest"}
    assert fitting("state") >= {"state", "city", "city in the smallest state"} and "smallest state" not in fitting(
        "state"
    )
    assert not fitting("population of the")


def test_geoquerys_classes_have_the_filters_and_are_stored_whole(benchmarks, tmp_path):
    analysis = read_source(Data("geoquery/query", benchmarks, classes="ends")).analysis
    made = [str(new) for new in drawn(analysis.bank, 20_000, 1)]
    assert any("longest ( state" in new for new in made)
    assert not any("largest river" in new and "largest ( river" in new for new in made)
    assert len(substitute_spans(analysis.bank, 50, 2, 1, "balanced")) == 50
    with pytest.raises(CompgenError, match="a class file lists rules, and the classes 'ends' are of words"):
        list(class_file_lines(analysis.derivations, analysis.classes, "calls"))
    analysis.save(tmp_path / "spans.json")
    assert Analysis.load(tmp_path / "spans.json") == analysis


def test_given_values_keep_equation_1_and_the_run_can_be_resumed(benchmarks, tmp_path):
    (values := tmp_path / "values.tsv").write_text("stateid\tnarnia\n")
    run = Run(tmp_path, Data("geoquery/query", benchmarks, values=values), as_published=True)
    source = read_source((begun := with_defaults(run)).data)
    assert isinstance(source.analysis.classes, EndClasses)
    RunFolder(tmp_path, fixed_settings(begun, source)).save()
    assert with_defaults(run).data == begun.data


@pytest.mark.parametrize("how", [{"as_published": True}, {"size": "paper"}], ids=str)
@pytest.mark.parametrize(
    ("name", "method", "depth", "aligner", "classes", "form"),
    [
        ("scan/jump", "spansub+l2s2", 1, "simple-align", None, None),
        ("scan/mcd2", "spansub+l2s2", 2, "simple-align", None, None),
        ("geoquery/query", "spansub", 1, "gold", "ends", "official"),
        ("cogs", "spansub+l2s2", 4, "gold", "ends", "official"),
    ],
)
def test_the_papers_settings_hold_unless_others_are_given(how, name, method, depth, aligner, classes, form, tmp_path):
    run = with_defaults(Run(tmp_path, Data(name), **how))
    assert (run.model, run.method, run.draws.depth, run.draws.sampler) == ("lstm", method, depth, "paper")
    assert (run.data.aligner, run.data.classes, run.data.form) == (aligner, classes, form)
    recipe = published_recipe(run, recipe_for("lstm", run.size, name))
    assert (recipe.clean_share, recipe.augmenter_samples, recipe.augmenter_pick) == (0, 4, None)
    assert round(150 * recipe.augmenter_warmup / recipe.max_update) == (80 if name == "scan/mcd2" else 5)
    own = with_defaults(Run(tmp_path, Data(name, aligner="induced"), draws=Draws(7, 3), **how))
    assert (own.draws.count, own.draws.depth, own.data.aligner, own.data.classes) == (7, 3, "induced", None)


@pytest.mark.parametrize(
    ("name", "model", "lacking"), [("mine.tsv", "lstm", "mine.tsv"), ("cogs", "encoder", "--model")]
)
def test_what_the_paper_did_not_run_is_refused(name, model, lacking, tmp_path):
    with pytest.raises(CompgenError, match=f"--as-published repeats .* and it has none with {lacking}"):
        with_defaults(Run(tmp_path, Data(name), model=model, as_published=True))


def test_a_run_says_that_it_is_as_published_and_must_stay_so(benchmarks, tmp_path):
    arguments = ["geoquery/query", "--from", benchmarks, "-n", 300, "--method", "spansub+l2s2", "--out", tmp_path]
    flags = ["--", "--max-update", 60, "--augmenter-warmup", 58, "--lr", 0.02, "--batch-size", 16]
    compgen("run", *arguments, *flags, as_published=True)
    signature, task = read_result(tmp_path)["signature"], checkpoint(tmp_path / "checkpoints")["cfg"]["task"]
    assert signature.items() >= {"as-published": True, "classes": "ends", "form": "official", "depth": 1}.items()
    assert (task["clean_share"], task["augmenter_reward"], task["no_grammar"]) == (0, "sum", True)
    assert "--as-published (was True, is not set)" in compgen("run", *arguments, *flags, classes="ends", fails=True)
