"""Programs over real sentences: the lexicon that ranks a model's hypotheses, and whole questions nested in others."""

import itertools
import json
import math
import random
import re
from dataclasses import asdict

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_compgen.augment.online.batches import Batcher
from fairseq_compgen.augment.online.choosers import RandomChooser, Trees
from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.decoding.decoder import Decoding
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.domains.programs.projection import project
from fairseq_compgen.domains.programs.ranking import learn_types
from fairseq_compgen.domains.programs.whole_phrases import WholePhrases
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.types import Types
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.runtime.backend import Hypothesis
from fairseq_compgen.runtime.ranking import ranked
from fairseq_compgen.subwords.codec import Subwords
from fairseq_compgen.tasks.config import L2S2Config

TOWNS, LAKES = (
    ["ayr", "bath", "cork", "derby", "ely", "frome", "goole", "hull"],
    ["ness", "tay", "erne", "neagh", "bala", "awe"],
)
ASKING = ["what is", "tell me", "give me", "do you know", "i want", "look up", "please find", "i forgot"]


def atlas():
    """Questions in many wordings. No phrase with a name in it is ever nested."""
    rows = []
    for at, town in enumerate(TOWNS):
        name, lake = f"townid('{town}')", LAKES[at % len(LAKES)]
        for shift, what in enumerate(["mayor", "height", "postcode"]):
            rows.append((f"{ASKING[(at + shift) % len(ASKING)]} the {what} of {town} ?", f"{what}({name})"))
        rows.append((f"{['which', 'what'][at % 2]} towns adjoin {town} ?", f"town(adjoin({name}))"))
        rows.append((f"{['which', 'what'][at % 2]} lakes touch {town} ?", f"lake(touch({name}))"))
        rows.append((f"{ASKING[at]} the depth of {lake} ?", f"depth(lakeid('{lake}'))"))
    for asking, noun, how in zip(
        ASKING, itertools.cycle(["town", "town", "lake"]), itertools.cycle(["oldest", "best"])
    ):
        rows.append((f"{asking} the {how} {noun} ?", f"{how}({noun}(all))"))
    rows += [
        ("who is the mayor of the best town ?", "mayor(best(town(all)))"),
        ("the postcode of the oldest town , please", "postcode(oldest(town(all)))"),
        ("height of the best town ?", "height(best(town(all)))"),
        ("how about the depth of the oldest lake ?", "depth(oldest(lake(all)))"),
        ("do any lakes touch the oldest town ?", "lake(touch(oldest(town(all))))"),
        ("now , towns that adjoin the best town", "town(adjoin(best(town(all))))"),
    ]
    return [Pair.from_text(sentence, f"ask({target})") for sentence, target in rows]


def learned(train, has_real_sentences=True):
    form = learn_notation("python", train).forms(train).model
    types = learn_types(form, list(map(form.encode, train)), has_real_sentences)
    return form, Types(**json.loads(json.dumps(asdict(types))))


def ranking(form, types, sentence, scores):
    source = tuple(sentence.split())
    found = [Hypothesis(form.encode(Pair.from_text(sentence, one)).target, score) for one, score in scores.items()]
    return {one.target: one.score for one in ranked(sentence, source, found, form, types)}


@pytest.fixture(scope="module")
def of_the_atlas():
    return learned(atlas())


ONCE, TWICE = "ask(town(adjoin(townid('ely'))))", "ask(town(adjoin(town(adjoin(townid('ely'))))))"


@pytest.mark.parametrize(
    ("sentence", "wrong", "right"),
    [
        ("the mayor of the oldest town ?", "ask(oldest(town(all)))", "ask(mayor(oldest(town(all))))"),
        ("the height of ely ?", "ask(mayor(townid('ely')))", "ask(height(townid('ely')))"),
        ("which towns adjoin towns that adjoin ely ?", ONCE, TWICE),
        ("the oldest town ?", "ask(mayor(oldest(town(all))))", "ask(oldest(town(all)))"),
    ],
)
def test_a_program_that_says_each_word_once_overtakes_a_likelier_one(of_the_atlas, sentence, wrong, right):
    scores = {wrong: -0.2, right: -2.0}
    assert list(ranking(*of_the_atlas, sentence, scores)) == [right, wrong]
    assert list(ranking(*learned(atlas(), has_real_sentences=False), sentence, scores)) == [wrong, right]


def test_the_lexicon_leaves_numbered_functions_to_the_types():
    rows = [Pair.from_text(" ".join(words), "".join(target).replace("touch", "touch_1")) for words, target in atlas()]
    rows.append(Pair.from_text("towns by tay", "ask(town(touch_2(lakeid('tay'))))"))
    form, types = learned(rows)
    sentence = "which towns touch awe ?"
    written = [form.encode(Pair.from_text(sentence, f"ask(town(touch_{n}(lakeid('awe'))))")) for n in (1, 2)]
    assert types.lexical_penalty(written[0], ()) == types.lexical_penalty(written[1], ())


def test_a_word_is_not_held_to_the_company_that_training_gives_its_symbol(of_the_atlas):
    """In training, "lakes" always comes with `touch`."""
    right, usual = "ask(lake(adjoin(townid('ely'))))", "ask(lake(touch(townid('ely'))))"
    assert next(iter(ranking(*of_the_atlas, "which lakes border ely ?", {right: -0.7, usual: -1.0}))) == right


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.floats(-20, -1.2), min_size=3, max_size=3), st.sampled_from(atlas()))
def test_the_lexicon_keeps_the_total_probability_that_confidence_rests_on(of_the_atlas, scores, row):
    targets = [f"ask({what}(townid('ely')))" for what in ("mayor", "height", "postcode")]
    sentence = " ".join([*row.source, "ely"])
    after = ranking(*of_the_atlas, sentence, dict(zip(targets, scores, strict=True)))
    assert sum(map(math.exp, after.values())) == pytest.approx(sum(map(math.exp, scores)))


def test_fairseqs_own_commands_rank_as_predict_does(of_the_atlas):
    form, types = of_the_atlas
    sentence, scores, words = "which towns adjoin towns that adjoin ely ?", {ONCE: -0.25, TWICE: -3.0}, OpenDictionary()
    found = [
        {"tokens": words.encode(form.encode(Pair.from_text(sentence, one)).target), "score": torch.tensor(score)}
        for one, score in scores.items()
    ]
    batch = {"net_input": {"src_tokens": words.encode(sentence.split()).unsqueeze(0)}}
    Decoding(words, words, form, Subwords(), types).make_official(batch, [found], 0)
    printed = {" ".join(one["words"]): float(one["score"]) for one in found}
    assert printed == pytest.approx(ranking(form, types, sentence, scores))


def test_a_known_target_is_preferred_only_where_targets_mostly_recur():
    """No word tells the two orders apart, so only the targets that training has can."""
    known, new = (f"ask(both({one}(all), {other}(all)))" for one, other in itertools.permutations(["lake", "town"]))
    rows = [*atlas(), Pair.from_text("lakes and towns", known)]
    reworded = [Pair((word, *source), target) for source, target in rows for word in ("so", "well", "now")]
    for train, best in ((rows, new), (reworded, known)):
        assert next(iter(ranking(*learned(train), "towns and lakes", {new: -0.5, known: -2.0}))) == best


def test_the_stored_lexicon_holds_no_word_of_a_sentence_and_no_name(of_the_atlas):
    stored = json.dumps(of_the_atlas[1].lexicon)
    assert "mayor" in stored and not re.search("forgot|towns|frome", stored)


def meaning(words):
    """The symbols that the atlas's words stand for, in their order."""
    for word in words:
        if word in (*TOWNS, *LAKES):
            yield from ("townid" if word in TOWNS else "lakeid", word)
        elif re.fullmatch("mayor|height|postcode|depth|adjoin|touch|oldest|best|(town|lake)s?", word):
            yield word.removesuffix("s")


def test_whole_questions_nest_where_a_name_of_their_sort_stood():
    notation = learn_notation("python", train := atlas())
    phrases, rng = WholePhrases(project(list(map(notation.encode, train)), notation)), random.Random(0)
    made = [phrases.made(rng) for _ in range(400)]
    for source, target in made:
        assert [token for token in target[1:] if token.isalpha() and token != "all"] == list(meaning(source))
    written = {"".join(notation.decode(pair).target) for pair in made}
    for nested in ("mayor(town(adjoin(", "depth(lake(touch(town(adjoin(", "touch(oldest(town(adjoin("):
        assert any(nested in target for target in written)
    assert not any(
        re.search(r"depth\((oldest\(|best\()?town|(mayor|adjoin)\((oldest\(|best\()?lake", t) for t in written
    )


@pytest.mark.parametrize(
    ("augmenter", "sampler", "nests"),
    [("random", "balanced", True), ("random", "uniform", False), ("learned", "balanced", False)],
)
def test_only_balanced_random_substitution_trains_on_them(tmp_path, augmenter, sampler, nests):
    class Roomy(Batcher):
        def fits(self, pair):
            return True

    (file := tmp_path / "atlas.tsv").write_text(
        "".join(f"{' '.join(one)}\t{' '.join(other)}\n" for one, other in atlas())
    )
    source = read_source(Data(str(file)))
    bank, cfg = source.analysis.bank, L2S2Config(augmenter=augmenter, sampler=sampler, clean_share=0.0)
    chooser = RandomChooser(trees := Trees(bank, source.forms), Checks(bank), Roomy(None, None, None), cfg)
    rows, _ = chooser.substitute(list(trees.known), None, np.random.default_rng(0))
    assert any(re.search("(towns|lakes) (which|what) ", " ".join(row.source)) for row in rows) == nests


def test_a_nested_question_gets_an_article_and_never_a_preposition(benchmarks):
    phrases, rng = WholePhrases(read_source(Data("shaw/tmcd", benchmarks)).analysis.derivations), random.Random(0)
    made = [" ".join(phrases.made(rng).source) for _ in range(400)]
    assert sum(" of the " in one for one in made) > 40 > 4 > sum(" of of " in one for one in made)


def test_nothing_nests_without_nouns():
    notation = learn_notation(
        "python", train := [pair for pair in atlas() if "all" not in str(pair) and "of" in pair.source]
    )
    assert not WholePhrases(project(list(map(notation.encode, train)), notation))
    assert not WholePhrases(())
