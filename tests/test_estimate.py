"""The estimate is high where generated pairs are right, and low with the cause where they are not."""

import json
import random

import pytest
from commands import ROOT, compgen, write_pairs
from fairseq_compgen.augment.estimate import Estimate, checks
from fairseq_compgen.augment.estimate.coverage import coverage
from fairseq_compgen.augment.estimate.rebuilt import rebuilt_rows
from fairseq_compgen.pipeline.estimate import with_warning

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.pipeline.augment import augment, new_pairs
from fairseq_compgen.pipeline.settings import Data, Draws
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.pipeline.survey import trial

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


def shuffled(pairs):
    targets = random.Random(0).sample([pair.target for pair in pairs], len(pairs))
    return [Pair(pair.source, target) for pair, target in zip(pairs, targets, strict=True)]


def estimate(pairs, notation="auto"):
    return trial(read_source(Data(tuple(pairs), notation=notation)), Draws(400))


@pytest.mark.parametrize(
    ("pair", "kind"),
    [
        (call("please fly to Rome", "fly", to="Rome"), None),
        (Pair.from_text("fly to Rome", '{"name": "fly", "arguments": {"to": "Rome"}'), checks.UNPARSED),
        (call("fly to Rome", "fly", city="Rome"), checks.OFF_SCHEMA),
        (call("fly to Rome", "fly", to="Oslo"), checks.VALUE_UNSAID),
        (call("fly to Rome today", "fly", to="Rome"), checks.WORD_LOST),
        (call("find a cheap hotel in Rome", "stay", city="Rome"), checks.UNLINKED),
        (call("find please a hotel in Rome", "stay", city="Rome"), checks.ODD_SEAM),
    ],
)
def test_each_kind_of_fault(pair, kind):
    fault = checks.Checks(TRAVEL, learn_notation("json", TRAVEL)).fault(pair)
    assert (fault and fault.kind) == kind


def test_a_mislabelled_row_does_not_get_its_target_from_the_others():
    odd = call("fly to Rome", "stay", city="Rome")
    source = read_source(Data((odd, *TRAVEL[1:])))
    rebuilt = {one.row: one for one in rebuilt_rows(source.analysis.bank, source.notation)}
    assert not rebuilt[odd].agrees and rebuilt[odd].target == TRAVEL[0].target
    assert rebuilt[TRAVEL[2]].agrees


def test_a_row_with_an_unaligned_value_is_not_fully_covered():
    rows = [call(f"fly to {city}", "fly", to=city, code=f"x{7 * at}") for at, city in enumerate(CITIES)]
    assert coverage(read_source(Data(tuple(rows))).analysis.bank) == (100, 50, "values")


def test_a_command_language_gets_a_high_estimate_and_no_warning(caplog):
    assert estimate(MAIL).percent > 90
    assert "seem right" not in caplog.text


def test_shuffled_targets_get_a_warning_from_augment(tmp_path, caplog):
    augment(Data(tuple(shuffled(MAIL))), "spansub", Draws(400), tmp_path / "new.tsv")
    assert "of the new pairs seem right" in caplog.text


def test_few_rows_are_too_little_evidence():
    rows = [row for at, row in enumerate(TRAVEL[:12]) if at % 5]
    assert any(line.startswith("Too little evidence: 9 rows") for line in estimate(rows).evidence())


def test_the_estimate_changes_no_pair():
    source = read_source(Data(tuple(MAIL)))
    plain = list(new_pairs(source, "spansub", Draws(400)))
    assert list(with_warning(source, "spansub", new_pairs(source, "spansub", Draws(400)))) == plain


def test_spans_prints_the_notation_coverage_and_estimate(tmp_path):
    output = compgen("spans", write_pairs(tmp_path / "train.tsv", TRAVEL[1:]))
    assert all(part in output for part in ("Notation: json", "of the targets' values", "Estimate: about", "cannot see"))


@pytest.mark.parametrize(
    ("file", "notation", "forced"), [("sgd/train.jsonl", "json", "calls"), ("snips/train-350.conll", "tags", "flat")]
)
def test_real_data_is_low_only_under_the_wrong_notation(benchmarks, caplog, file, notation, forced):
    pairs = read_pairs(benchmarks / file)
    assert estimate(pairs).percent > 80 and "seem right" not in caplog.text
    assert estimate(pairs, forced).percent < 50 and f"Try --notation {notation}" in caplog.text


def test_right_pairs_from_a_few_templates_raise_no_alarm():
    """`after` only ever comes with AND."""
    cities, years = CITIES * 2, range(2001, 2017)
    rows = [(f"Who is in {city}?", f"city = '{city}'") for city in CITIES]
    rows += [(f"Who was hired before {year}?", f"hired < {year}") for year in years]
    both = zip(cities, years, strict=True)
    rows += [(f"List the people in {c} hired after {y}", f"city = '{c}' AND hired > {y}") for c, y in both]
    train = [Pair.from_text(source, f"SELECT name FROM people WHERE {condition}") for source, condition in rows]
    new = Pair.from_text("Who was hired after 2001?", "SELECT name FROM people WHERE hired > 2001")
    found = Estimate.of([new], checks.Checks(train, learn_notation("sql", train)))
    assert not found.is_low and "the sentence has 'after', and the target lacks 'and'" in found.cause
    assert any("may well be right" in line for line in found.evidence())
