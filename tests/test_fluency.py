"""The fluency check, with the real default encoder where its knowledge of English matters."""

import io

import pytest
import torch
from tiny_encoder import write_encoder

from fairseq_compgen.core.text import cut_text
from fairseq_compgen.models.encoder.reader import Reader
from fairseq_compgen.models.fluency import Fluency
from fairseq_compgen.models.fluency_seams import KNOWN_SEAM, SeamCounts, Seams, broken
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER
from fairseq_compgen.pretrained.transformer import blank_transformer, takes_autocast

SHOP = """
buy an apple | buy an olive | buy an orange | buy an egg | order an onion for Ana | order an omelette for Ben
buy a pear | buy a lime | buy a fig | buy a plum | order a pizza for Cleo | order a salad for Dan | order a cake for Ana
order a pear for Ben | order an egg for Cleo | buy a salad | buy an onion
wrap my almond | wrap my lemon | wrap my cake | wrap my apple | wrap my pizza for Dan
get 1 ticket for Ana | get 2 tickets for Ben | get 3 tickets for Cleo | get 5 tickets | get 1 seat | get 4 seats for Dan
hold 2 seats | hold 1 table for Ben | hold 3 tables for Ana | hold 4 tickets for Cleo
gimme wines under 20 | gimme beers under 10 | gimme wines between 10 and 30 | gimme beers between 5 and 20
gimme teas between 20 and 40 | gimme teas over 30
"""


def cut(text):
    return [cut_text(one.strip()) for line in text.strip().splitlines() for one in line.split("|")]


@pytest.fixture(scope="module")
def shop():
    return Fluency.learn(cut(SHOP), DEFAULT_ENCODER)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("buy an almond", "buy a almond"),
        ("buy a lemon", "buy an lemon"),
        ("order an apple for Dan", "order a apple for Dan"),
        ("order a fig for Ben", "order an fig for Ben"),
        ("get 4 tickets for Ana", "get 1 tickets for Ana"),
        ("hold 1 seat for Cleo", "hold 3 seat for Cleo"),
        ("wrap my plum", "wrap my my plum"),
        ("wrap my egg", "wrap egg"),
        ("order a lime for Ana", "order a lime for"),
        ("buy a cake for Ben", "buy a hold 2 cake for Ben"),
        ("gimme teas between 10 and 40", "gimme teas between 10 and"),
    ],
)
def test_a_new_combination_passes_and_a_broken_seam_does_not(shop, right, wrong):
    assert shop.passes(cut(f"{right} | {wrong}")) == [True, False]


def test_an_article_agrees_with_the_next_word_in_a_file_of_ten_rows():
    rows = cut("buy an apple | buy an olive | buy an orange | buy an egg | buy a pear | buy a lime | buy a fig")
    fluency = Fluency.learn([*rows, *cut("buy a plum | buy my apricot | buy my melon")], DEFAULT_ENCODER)
    assert not any(fluency.passes(cut("buy a apricot | buy an melon | buy a egg | buy an fig")))
    assert all(fluency.passes(cut("buy an apricot | buy a melon | buy my egg")))


def test_words_that_training_lacks_pass_after_the_right_article(shop):
    assert all(shop.passes(cut("get 2 tickets for Mary Jo Krzyzewski | wrap my kumquat | buy a kumquat")))
    assert shop.passes(cut("buy an eggplant | buy a eggplant")) == [True, False]


def test_the_users_own_style_passes(shop):
    assert all(shop.passes(cut(f"{SHOP}gimme beers over 30 | gimme teas under 20")))


def test_learning_is_repeatable_leaves_the_random_state_and_can_be_stored(encoder):
    rows, asked = cut(SHOP)[:6], cut("buy an apple for Ana | buy buy | order for | an egg")
    before = torch.get_rng_state()
    with torch.no_grad():
        first, second = Fluency.learn(rows, str(encoder)), Fluency.learn(rows[::-1], str(encoder))
    torch.save(first.state(), file := io.BytesIO())
    restored = Fluency.restored(torch.load(io.BytesIO(file.getvalue()), weights_only=True), rows, str(encoder))
    assert first.oddness(asked) == second.oddness(asked) == restored.oddness(asked)
    assert len(set(first.oddness(asked))) == len(asked)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("rows", [[], [()], [("go",)], cut("打开门 | 关上窗  户 | \u200b | " + "a long one " * 40)])
def test_any_sentences_can_be_learned_and_judged(encoder, rows):
    fluency = Fluency.learn(rows, str(encoder))
    assert all(fluency.passes(list(filter(None, rows)))) and fluency.passes([]) == []
    assert len(fluency.passes([(), ("\u200b",), ("[SEP]",), cut_text("uncountable words " * 100)])) == 4


def test_only_seams_that_training_lacks_are_judged():
    counts = SeamCounts(cut("open the red door now | Close the red gate"))
    assert counts.new(cut_text("close the red gate")).places == []
    assert counts.new(cut_text("open the red door")).places == [3, 4]


def test_a_word_is_excused_where_one_like_it_stands():
    counts = SeamCounts(cut("lock the attic | lock the hall on Friday | open the hall on Monday"))
    assert counts.excuses(cut_text("lock the hall"), 3) and counts.excuses(cut_text("lock the shed"), 3)
    assert not counts.excuses(cut_text("lock the hall on"), 4) and not counts.excuses(cut_text("lock hall"), 1)


def test_a_training_sentence_is_counted_as_if_it_were_held_out():
    rows = cut("open the door | open the door now | open the gate")
    features = SeamCounts(rows).features(Seams(rows[2], [0, 2], origin=rows[2]))
    assert [one[KNOWN_SEAM] for one in features] == [1, 0]


def test_a_word_in_the_place_of_one_like_it_is_not_taught_as_a_fault():
    rows = cut("open the door | open the gate | open the hatch | lock the door | lock the gate")
    made = {" ".join(one.words) for one in broken(rows, {"gate": "gates"}, SeamCounts(rows), 2000)}
    assert {"lock the", "lock the the door", "lock gate", "lock the gates"} <= made and "lock the hatch" not in made


def test_an_encoder_that_fails_in_bfloat16_computes_in_full_precision(tmp_path, encoder):
    folder = str(write_encoder(tmp_path, "deberta"))
    reader = Reader.pretrained(folder)
    for one in (reader, Reader(blank_transformer(reader.config), reader.tokenizer.to_str())):
        wanted = one.eval()([("two", "rolls")])
        with torch.autocast("cpu", torch.bfloat16):
            assert torch.equal(one([("two", "rolls")]), wanted)
    assert Fluency([("two", "rolls")], folder).passes([("rolls", "two")]) == [True]  # as it is untrained
    assert takes_autocast(Reader.pretrained(str(encoder)).transformer)
