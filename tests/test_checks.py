"""The list of checks, its tally, and what the commands say of it."""

import json
import random

import pytest
from commands import ROOT, compgen, write_pairs

from fairseq_compgen import NothingToSubstituteError
from fairseq_compgen.augment.coverage import coverage
from fairseq_compgen.checks import CHECKS, FLUENCY, READ_BACK, Checks
from fairseq_compgen.checks.tally import Tally
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.pipeline import augment
from fairseq_compgen.pipeline.settings import Data, Draws
from fairseq_compgen.pipeline.source import read_source

MAIL = read_pairs(ROOT / "examples/mail.csv")[:120]
CITIES = ["Rome", "Oslo", "Lima", "Kiev", "Bern", "Riga", "Doha", "Baku"]


def call(sentence, name, **arguments):
    return Pair.from_text(sentence, json.dumps({"name": name, "arguments": arguments}))


TRAVEL = [
    row
    for city in CITIES
    for row in (
        call(f"fly to {city}", "fly", to=city),
        call(f"please fly to {city} today", "fly", to=city, day="today"),
        call(f"find a hotel in {city}", "stay", city=city),
        call(f"please find a cheap hotel in {city}", "stay", city=city, stars=2),
    )
]


@pytest.fixture(scope="module")
def travel():
    return read_source(Data(tuple(TRAVEL[1:])))


@pytest.mark.parametrize(
    ("pair", "check"),
    [
        (call("fly to Rome", "fly", to="Rome"), None),
        (call("fly to Oslo", "stay", city="Oslo"), "conflict"),
        (call("fly to Rome", "fly", city="Rome"), "schema"),
    ],
)
def test_a_pair_is_counted_for_the_first_check_that_it_fails(travel, pair, check):
    checks, made = Checks(travel.analysis.bank), travel.forms.trees.encode(pair)
    assert checks.failed(made, travel.forms.trees.encode(TRAVEL[4])) == check
    assert dict(checks.tally.rejected) == ({check: 1} if check else {}) and checks.tally.passing == (check is None)


def test_the_docs_list_every_check():
    page = (ROOT / "docs/checks.md").read_text()
    assert [check.name for check in CHECKS if f"\n| `{check.name}` |" not in page] == []


def test_a_trained_check_sees_a_pair_once_and_only_if_it_passed_those_before(travel):
    asked = {FLUENCY: [], READ_BACK: []}

    def without(word, name):
        return lambda pairs: asked[name].extend(pairs) or [word not in pair.source for pair in pairs]

    judges = {FLUENCY: without("Oslo", FLUENCY), READ_BACK: without("cheap", READ_BACK)}
    checks, pairs = Checks(travel.analysis.bank, lambda: judges), travel.tokens
    wanted = [{"Oslo", "cheap"}.isdisjoint(pair.source) for pair in pairs]
    assert checks.judged(pairs + pairs) == 2 * wanted and checks.judged(pairs) == wanted
    assert (len(asked[FLUENCY]), len(asked[READ_BACK])) == (31, 27)
    assert checks.tally.passing == pytest.approx(sum(wanted) / 31)


def test_a_tally_comes_back_from_its_file(tmp_path):
    tally = Tally()
    tally.seen.update(schema=40, types=30)
    for pair in TRAVEL[:10]:
        tally.reject("schema", pair)
    tally.save(tmp_path)
    again = Tally.find(tmp_path)
    assert again.passing == 0.75 and again.examples["schema"] == TRAVEL[:10:4]


@pytest.mark.parametrize("method", ["spansub", "subs", "geca"])
def test_where_few_pairs_pass_few_are_made_and_the_check_is_named(method, monkeypatch, caplog):
    def only(word):
        judges = {READ_BACK: lambda pairs: [word in pair.source for pair in pairs]}
        monkeypatch.setattr(augment, "checks_for", lambda source, bank, draws: Checks(bank, lambda: judges))
        return augment.draw(source, method, Draws(100))

    source = read_source(Data(tuple(random.Random(0).sample(TRAVEL, 20))))
    drawn = only("Oslo")
    assert drawn.pairs and all("Oslo" in pair.source for pair in drawn.pairs)
    assert "pass the checks" in drawn.shortfall and "`read-back` rejects" in caplog.text
    with pytest.raises(NothingToSubstituteError, match=r"0% of the new pairs pass the checks\. `read-back` rejects"):
        only("Paris")


def test_a_command_language_needs_no_reader_and_gets_no_warning(caplog):
    source = read_source(Data(tuple(MAIL)))
    assert len(augment.draw(source, "spansub", Draws(200, encoder="/no/such/encoder")).pairs) == 200
    assert "warning" not in caplog.text


def test_a_row_with_an_unaligned_value_is_not_fully_covered():
    rows = [call(f"fly to {city}", "fly", to=city, code=f"x{7 * at}") for at, city in enumerate(CITIES)]
    assert coverage(read_source(Data(tuple(rows))).analysis.bank) == (100, 50, "values")


def test_spans_shows_what_each_check_rejects(tmp_path):
    rows = [call(f"from {low} to {low + 15}", "find", least=low, most=low + 15) for low in range(10, 130, 10)]
    output = compgen("spans", write_pairs(tmp_path / "train.tsv", rows))
    assert "Notation: json" in output and "of the targets' values" in output and "schema: rejects 0 of" in output
    heading, example = output.partition("  dependence: ")[2].splitlines()[:2]
    arguments = json.loads(example.partition(" → ")[2])["arguments"]
    assert "since a part changed" in heading and arguments["least"] >= arguments["most"]


def test_spans_names_the_check_that_rejects_every_pair(tmp_path):
    rows = [call(f"{one} and {one + 2} more", "add", one=one, more=one + 2, total=2 * one + 2) for one in (1, 5, 9)]
    output = compgen("spans", write_pairs(tmp_path / "train.tsv", rows))
    assert "Checks: 0% of the new pairs" in output and "since a part changed" in output
