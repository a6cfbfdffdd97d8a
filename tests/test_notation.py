import pytest
from hypothesis import given
from hypothesis import strategies as st
from languages import pair
from mail import NOTATIONS, mail

from fairseq_compgen.data.readers import read_pairs
from fairseq_compgen.notations.spaced import ModelTokens, Tokens
from fairseq_compgen.notations.tokens import split_source, split_target
from fairseq_compgen.pairs import Pair


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Who's in St. Paul, at 7:30? → f(x, 'St. Paul')", "Who's in St . Paul , at 7:30 ? → f ( x , ' St . Paul ' )"),
        ("pay $3.50 → pay(sum=3.50,to=a.b)", "pay $3.50 → pay ( sum = 3.50 , to = a.b )"),
        ("¿Dónde? → [IN:A [SL:B x]]", "¿ Dónde ? → [ IN:A [ SL:B x ] ]"),
        ('打开灯 → (on "灯")', '打 开 灯 → ( on " 灯 " )'),
    ],
)
def test_tokens_and_the_way_back(text, tokens):
    notation = Tokens.learn([pair(text)])
    assert notation.encode(pair(text)) == pair(tokens)
    assert notation.decode(pair(tokens)) == pair(text)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_unseen_pairs_come_back_as_they_were(notation):
    pairs = mail(200, notation)
    trees = Tokens.learn(pairs[:50])
    model = ModelTokens.of(trees)
    for row in pairs[50:]:
        assert trees.decode(trees.encode(row)) == model.decode(model.encode(row)) == row
        assert model.converted(trees.encode(row), trees) == model.encode(row)
        assert trees.converted(model.encode(row), model) == trees.encode(row)


@pytest.mark.parametrize("name", ["funql", "lambda"])
def test_real_targets_come_back_as_they_were(benchmarks, name):
    train, dev = (read_pairs(benchmarks / f"atis/atis_{name}_{split}.tsv") for split in ("train", "dev"))
    model = ModelTokens.of(Tokens.learn(train))
    assert [model.decode(model.encode(row)).target for row in dev] == [row.target for row in dev]


def test_a_model_reads_names_as_targets_spell_them():
    model = ModelTokens.of(Tokens.learn([pair("Fly to Rome → fly(rome)")]))
    assert model.encode(pair("Fly to Oslo → fly(oslo)")) == pair("fly to oslo → fly ( oslo")


@given(st.lists(st.text("aB1_().,'\"=[]:é中 ", min_size=1), min_size=1, max_size=4))
def test_no_character_is_lost(texts):
    row = Pair.from_text(f"x{' '.join(texts)}", f"y{' '.join(texts)}")
    assert "".join(split_source(row.source)) == "".join(row.source)
    assert "".join(split_target(row.target)) == "".join(row.target)
    notation = Tokens.learn([row])
    assert "".join(notation.decode(notation.encode(row)).target) == "".join(row.target)
