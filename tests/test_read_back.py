"""The trained checks, with the real default encoder. One file serves all, since its reader takes half a minute."""

import itertools
import json
import random

import pytest
from commands import compgen, train, write_pairs

from fairseq_compgen import read_pairs, spansub
from fairseq_compgen.checks import READ_BACK
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.read_back import judges

ROOMS = ["kitchen", "garage", "attic", "study", "hall", "cellar"]
ACTIONS = {"warm up the": "heat", "cool down the": "cool", "lock the": "lock", "unlock the": "unlock"}
DAYS = ["Monday", "Friday", "Sunday"]


def call(words, room, day=None, name=None):
    arguments = {"room": room} | ({"day": day} if day else {})
    target = {"name": name or ACTIONS[words], "arguments": arguments}
    return Pair.from_text(f"{words} {room}" + f" on {day}" * bool(day), json.dumps(target))


LANGUAGE = [call(*parts) for parts in itertools.product(ACTIONS, ROOMS, [None, *DAYS])]
ROWS = random.Random(0).sample(LANGUAGE, 32)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("read_back")
    write_pairs(folder / "rows.tsv", ROWS)
    return folder


def augment(folder, out, **options):
    variables = {"XDG_CACHE_HOME": str(folder / "cache")} | options.pop("variables", {})
    options = {"no_read_back": None, "errors": True} | options
    return compgen("augment", folder / "rows.tsv", out=folder / out, variables=variables, **options)


@pytest.fixture(scope="module")
def first(folder):
    return augment(folder, "first.tsv")


@pytest.fixture
def cached(first, folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))


def test_right_pairs_are_kept_and_a_second_start_trains_nothing(first, folder, cached, caplog):
    new = read_pairs(folder / "first.tsv")
    unseen = {tuple(map(" ".join, pair)) for pair in LANGUAGE if pair not in ROWS}
    assert "training a reader on 32 pairs" in first and "warning" not in first
    assert set(new) <= unseen and len(new) > 0.75 * len(unseen)
    with caplog.at_level("INFO", "fairseq_compgen"):
        assert spansub(read_pairs(folder / "rows.tsv")) == new and "training a reader" not in caplog.text


def test_the_reader_rejects_each_kind_of_wrong_target_and_passes_a_new_value(cached):
    source = read_source(Data(tuple(ROWS)))
    passes = judges.trained_judges(source.tokens, source.forms, None)[READ_BACK]
    wrong = [
        call("lock the", "attic", name="unlock"),
        Pair(call("cool down the", "hall", "Friday").source, call("cool down the", "hall").target),
        Pair(call("cool down the", "hall").source, call("cool down the", "hall", "Friday").target),
        Pair(call("lock the", "study", "Sunday").source, call("lock the", "Sunday", "study").target),
    ]
    right = [call("lock the", "pantry", "Tuesday"), call("warm up the", "nursery")]
    assert passes([source.forms.trees.encode(pair) for pair in wrong + right]) == [False] * 4 + [True] * 2


def test_without_an_encoder_it_stops_and_names_the_flag(folder):
    offline = {"HF_HOME": str(folder / "no-models"), "HF_HUB_OFFLINE": "1"}
    error = augment(folder, "none.tsv", variables=offline, fails=True, afresh=True)
    assert "intfloat/e5-small-v2" in error and "--no-read-back" in error and not (folder / "none.tsv").exists()
    warning = augment(folder, "unread.tsv", no_read_back=True, encoder="/no/such/folder")
    assert "warning: with --no-read-back" in warning and read_pairs(folder / "unread.tsv")


def test_fairseq_train_needs_the_reader_too(folder, tmp_path):
    compgen("prepare", folder / "rows.tsv", out=tmp_path / "data")
    error = train(tmp_path / "data", tmp_path / "model", reader="/no/such/folder", no_read_back=None, fails=True)
    assert "--no-read-back" in error and "/no/such/folder" in error


def test_a_damaged_reader_is_trained_again_and_old_ones_are_dropped(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(judges, "KEPT", 1)
    monkeypatch.setattr(judges.PairReader, "learn", lambda reader: None)
    for rows in (ROWS[:5], ROWS[:6]):
        source = read_source(Data(tuple(rows)))
        judges.trained_judges(source.tokens, source.forms, str(encoder))
    (kept,) = tmp_path.rglob("*.pt")
    whole = kept.read_bytes()
    kept.write_bytes(whole[:100])
    judges.trained_judges(source.tokens, source.forms, str(encoder))
    assert len(kept.read_bytes()) == len(whole)
