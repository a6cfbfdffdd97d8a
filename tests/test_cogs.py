import json
from collections import Counter
from dataclasses import replace

import pytest
from commands import TASK, call, compgen, generate, lines_of, logged, train
from hypothesis import given
from hypothesis import strategies as st
from languages import pair
from preprocessing import command_of

from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.benchmarks.cogs import trees as cogs_trees
from fairseq_compgen.benchmarks.cogs.forms import Bracketed, Official
from fairseq_compgen.cli.main import main
from fairseq_compgen.core.files import read_lines
from fairseq_compgen.core.pairs import Pair, Splits
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.notations.forms import Forms, encode_all
from fairseq_compgen.pipeline.prepare import write_prepared
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.stored.prepared import Prepared

TRAIN = [
    pair("The cat slept . → * cat ( x _ 1 ) ; sleep . agent ( x _ 2 , x _ 1 )"),
    pair("A vase broke . → vase ( x _ 1 ) AND break . theme ( x _ 2 , x _ 1 )"),
    pair(
        "Ann said that Bo slept . → say . agent ( x _ 1 , Ann ) AND say . ccomp ( x _ 1 , x _ 4 )"
        " AND sleep . agent ( x _ 4 , Bo )"
    ),
    pair(
        "Bo saw a cat on the TV . → * tv ( x _ 6 ) ; see . agent ( x _ 1 , Bo ) AND see . theme ( x _ 1 , x _ 3 )"
        " AND cat ( x _ 3 ) AND cat . nmod . on ( x _ 3 , x _ 6 )"
    ),
    pair("owl → LAMBDA a . owl ( a )"),
    pair("Cy → Cy"),
]
FORM = Bracketed.learn(TRAIN)


def bank_of(form, pairs):
    trees = cogs_trees.align(encode_all(form, pairs), Calls())
    return SpanBank(trees, cogs_trees.learn_frame_classes(trees))


@pytest.fixture(scope="module")
def cogs(benchmarks):
    splits = BENCHMARKS["cogs"].read(benchmarks)
    return splits, Bracketed.learn(splits.train)


def test_the_bracketed_form():
    assert FORM.encode(TRAIN[3]) == pair("Bo saw a cat on the TV . → saw ( agent = Bo , theme = a cat ( on = * TV ) )")
    assert Official(9).encode(TRAIN[0]).target == tuple("* cat ( x_1 ) ; sleep . agent ( x_2 , x_1 )".split())  # noqa: SIM905


def test_a_noun_with_capitals_keeps_each_forms_spelling_as_a_primitive():
    official, bracketed = pair("TV → LAMBDA a . tv ( a )"), pair("TV → LAMBDA a . TV ( a )")
    assert (FORM.encode(official), FORM.decode(bracketed)) == (bracketed, official)


def test_substitution_renumbers_hoists_and_takes_a_primitives_word():
    made = set(map(FORM.decode, substitute_spans(bank_of(FORM, TRAIN), 5000, depth=2, seed=1, sampler="uniform")))
    assert {
        pair("The owl slept . → * owl ( x _ 1 ) ; sleep . agent ( x _ 2 , x _ 1 )"),
        pair("Cy slept . → sleep . agent ( x _ 1 , Cy )"),
        pair(
            "A cat on the TV broke . → * tv ( x _ 4 ) ; cat ( x _ 1 ) AND cat . nmod . on ( x _ 1 , x _ 4 )"
            " AND break . theme ( x _ 5 , x _ 1 )"
        ),
        pair(
            "Ann said that the cat slept . → * cat ( x _ 4 ) ; say . agent ( x _ 1 , Ann )"
            " AND say . ccomp ( x _ 1 , x _ 5 ) AND sleep . agent ( x _ 5 , x _ 4 )"
        ),
    } <= made
    assert not any("sleep . theme" in str(new) or "break . agent" in str(new) for new in made)


@given(st.lists(st.sampled_from("saw cat Bo TV * a ( ) , = agent theme xcomp on".split()), max_size=14))  # noqa: SIM905
def test_no_prediction_stops_the_conversion(tokens):
    official = FORM.decode(Pair(TRAIN[3].source, tuple(tokens)))
    assert official is None or official.source == TRAIN[3].source


@pytest.mark.parametrize("target", ["saw ( agent = Bo", "saw ( agent = Ann )", "a cat", "saw ( on = Bo )", ""])
def test_an_ill_formed_prediction_converts_to_nothing(target):
    assert FORM.decode(Pair(TRAIN[3].source, tuple(target.split()))) is None


def test_both_forms_convert_back_on_every_row(benchmarks, cogs):
    names = ["train.tsv.gz", "train_100.tsv.gz", "dev.tsv", "test.tsv", "gen.tsv.gz"]
    texts = {tuple(line.split("\t")[:2]) for name in names for line in read_lines(benchmarks / "cogs" / name)}
    rows = [Pair.from_text(*text) for text in texts]
    for form in (cogs[1], Official.learn(cogs[0].train)):
        assert [row for row in rows if form.decode(form.encode(row)) != row] == []


def test_generated_pairs_are_well_formed_deep_and_give_rare_words_new_roles(cogs):
    splits, form = cogs
    assert [len(splits.train), len(splits.dev), *map(len, splits.cases.values())] == [24155, 3000] + [1000] * 21
    rare = [row for row in splits.train if {"shark", "hedgehog", "Paula"} & set(row.source)]
    bank = bank_of(form, splits.train[:3000] + rare)
    assert all(example.explained for example in bank.examples)
    made = substitute_spans(bank, 8000, depth=4, seed=1)
    assert all(form.encode(form.decode(new)) == new for new in made)
    assert len({new.source for new in made}) == 8000
    clauses = Counter(new.source.count("that") for new in made)
    assert min(clauses[depth] for depth in range(16)) >= 20
    assert sum(new.target.count("on") + new.target.count("in") > 8 for new in made) > 100
    for word in ("shark", "hedgehog", "Paula"):
        assert any(word in new.source[3:] for new in made)


def test_the_preprocess_script(benchmarks, cogs, tmp_path, monkeypatch):
    """On a sample of the rows, with one of each case."""
    whole = cogs[0]
    test, cases = (
        [whole.test[rows[0]] for rows in whole.cases.values()],
        {name: [at] for at, name in enumerate(whole.cases)},
    )
    sample = Splits(whole.train[::12], whole.train[::240], test, cases)
    monkeypatch.setitem(BENCHMARKS, "cogs", replace(BENCHMARKS["cogs"], read={benchmarks: sample}.get))
    main(command_of("cogs.sh", tmp_path, "--from", benchmarks))
    assert Prepared.find(tmp_path).read_forms().model.name == "official"
    assert len(Prepared.find(tmp_path).cases) == 21 and "ccomp" in (tmp_path / "dict.tgt.txt").read_text()
    unseen = {word for row in test for word in row.source} - {word for row in sample.train for word in row.source}
    assert unseen and unseen.isdisjoint((tmp_path / "dict.src.txt").read_text().split())


def prepared(folder, model):
    test = [pair("A cat slept . → cat ( x _ 1 ) AND sleep . agent ( x _ 2 , x _ 1 )"), TRAIN[3]]
    splits = Splits(TRAIN * 4, TRAIN, test, {"new": [0], "seen": [1]})
    write_prepared(Source("cogs", splits, Calls(), Forms(FORM, model), "gold", "frames"), folder)
    return test


def test_a_run_writes_and_scores_the_official_form(tmp_path):
    test = prepared(tmp_path / "data", FORM)
    flags = ("--max-update", 100, "--warmup-updates", 10, "--augmenter-warmup", 95, "--lr", 0.02, "--batch-size", 16)
    compgen("run", tmp_path / "data", "-n", 100, "--depth", 1, "--", *flags, sampler="uniform", out=tmp_path / "run")
    assert read_lines(tmp_path / "run/predictions.tsv") == [f"{row}\t{' '.join(row.target)}" for row in test]
    assert json.loads((tmp_path / "run/result.json").read_text())["by_case"]["new"]["exact_match"] == 100
    path = tmp_path / "run/checkpoints/checkpoint_best.pt"
    options = TASK | {"path": path, "stdin": "The cat slept .\n"}
    whole = call("fairseq-interactive", tmp_path / "data", **options)
    assert lines_of("D", whole)[0] == " ".join(TRAIN[0].target)
    cut = call("fairseq-interactive", tmp_path / "data", **options, beam=1, max_len_a=0, max_len_b=3)
    assert lines_of("D", cut)[0].startswith("<ill-formed> slept ( agent")


def test_the_official_form_trains_on_variables_beyond_those_of_training(tmp_path):
    test = prepared(tmp_path / "data", Official.learn(TRAIN))
    compgen("augment", tmp_path / "data", "-n", 100, out=tmp_path / "new.tsv")
    assert "x _ 15" in (tmp_path / "new.tsv").read_text()
    output = train(tmp_path / "data", tmp_path, augmented=tmp_path / "new.tsv", augmenter_warmup=0, max_update=3)
    assert float(logged(output, "train")[0]["train_substituted"]) > 0
    assert lines_of("T", generate(tmp_path / "data", tmp_path, max_len_b=5))[0] == " ".join(test[0].target)


def test_an_ill_formed_augmented_row_is_named(tmp_path):
    prepared(tmp_path / "data", FORM)
    (tmp_path / "new.tsv").write_text(f"{TRAIN[0]}\nBo slept .\tsleep . agent ( x _ 7 , Bo )\n")
    error = train(tmp_path / "data", tmp_path, augmented=tmp_path / "new.tsv", fails=True)
    assert "new.tsv, line 2: the target is not well-formed" in error
