"""Picking sentences to label."""

import json
import shutil
from itertools import islice

import pytest
from commands import ROOT, compgen
from hypothesis import given
from hypothesis import strategies as st
from service import ROWS, TOOLS, hub  # noqa: F401

from fairseq_compgen import load, read_pairs
from fairseq_compgen.evaluation.picking import by_worth, plain_words

NEW = ["lock the shed", "there there", "secure the hall hall"]


@pytest.fixture
def unlabelled(tmp_path):
    lines = [NEW[0], "", "Light the  kitchen!", "Lock the shed.", *NEW[1:], "lock " * 2000]
    (path := tmp_path / "new.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return path


def test_new_sentences_are_written_as_training_rows_with_their_guesses(hub, unlabelled, tmp_path):  # noqa: F811
    said = compgen("suggest", hub, input=unlabelled, out=(out := tmp_path / "rows.jsonl"), errors=True)
    assert "picked 3 of 3" in said and "guesses, unmarked" in said and "new.txt, line 7: the sentence has 2000" in said
    answers = sorted(load(hub).parse(NEW), key=lambda answer: answer.confidence)
    assert sorted(read_pairs(out)) == sorted((answer.source, answer.target) for answer in answers)
    for row in map(json.loads, out.read_text().splitlines()):
        assert row["tools"] == TOOLS and row["messages"][0] == ROWS[0]["messages"][0]
    (first,) = compgen("suggest", hub, "-n", 1, input=unlabelled).splitlines()
    assert json.loads(first)["messages"][1]["content"] == answers[0].source


def test_without_its_training_file_a_run_writes_pairs_or_the_rows_of_like(tmp_path):
    run = shutil.copytree(ROOT / "tests/samples/tags-run", tmp_path / "run")
    (sentences := tmp_path / "new.csv").write_text("id,text\n1,mail Ann\n2,mail Flo\n")
    said = compgen("suggest", run, input=sentences, out=tmp_path / "rows.tsv", errors=True)
    assert "Pass --like FILE" in said and (tmp_path / "rows.tsv").read_text() == "mail Flo\tmail O B-who\n"
    (like := tmp_path / "like.conll").write_text("# intent = phone\nphone\tO\nBob\tB-who\n\n")
    assert compgen("suggest", run, input=sentences, like=like) == "# intent = mail\nmail\tO\nFlo\tB-who\n\n"


def test_no_file_is_replaced(hub, unlabelled, tmp_path):  # noqa: F811
    (corrected := tmp_path / "corrected.tsv").write_text("hi\tHello\n")
    for out in (unlabelled, hub.with_name("hub.jsonl"), hub / "result.json", corrected):
        before = out.read_bytes()
        assert f"--out {out}" in compgen("suggest", hub, input=unlabelled, out=out, fails=True)
        assert out.read_bytes() == before
    assert "no sentence that training lacks" in compgen("suggest", hub, input=hub.with_name("hub.jsonl"), fails=True)


def test_wordings_of_one_request_do_not_crowd_out_the_others():
    alike = [f"order me a large pizza from {town}" for town in ("Rome", "Oslo", "Graz", "Lima", "Bonn", "Pisa")]
    sentences = [*alike, "feed the cat", "明日の天気", "lock the hall"]
    assert list(islice(by_worth(sentences, [0.1] * 6 + [0.4, 0.45, 0.99]), 3)) == [0, 6, 7]


def test_capitals_and_punctuation_make_no_new_sentence_but_symbols_do():
    assert plain_words("Pay Bo,  £5!") == plain_words("pay bo £5") != plain_words("pay bo $5")


@given(st.lists(st.tuples(st.text("ab 1!", max_size=6), st.sampled_from([0, 0.3, 0.9, 1])), min_size=1, max_size=8))
def test_every_sentence_has_one_turn_and_the_least_sure_is_first(rows):
    sentences, confidences = zip(*rows, strict=True)
    order = list(by_worth(sentences, confidences))
    assert sorted(order) == list(range(len(rows))) and confidences[order[0]] == min(confidences)
