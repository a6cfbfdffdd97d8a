"""`compgen spans` and the report show the user's own text, in every notation."""

import html
import json
import re
from itertools import product

import pytest
from commands import ROOT, compgen, write_pairs
from unread import UNREAD

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.survey import survey

CITIES = ["Le Mans", "St. John's", "Shin 東京 Eki", "Bad Ems", "Oslo", "Aix-les-Bains", "Lima", "Doha"]
VERBS = {"book": "book a room in", "visit": "plan a tour of", "leave": "get me out of"}


def tags(verb, city, before):
    return " ".join([verb, *["O"] * len(before.split()), "B-city", *["I-city"] * city.count(" "), "O"])


TARGETS = {
    "json": lambda verb, city, _: json.dumps({"name": verb, "arguments": {"city": city}}, ensure_ascii=False),
    "python": lambda verb, city, _: f'{verb}(city="{city}")',
    "brackets": lambda verb, city, _: f"[IN:{verb.upper()} [SL:CITY {city} ] ]",
    "tags": tags,
    "sql": lambda verb, city, _: f'select T1.name from {verb}s as T1 where T1.city = "{city}"',
    "calls": lambda verb, city, _: f"{verb}(place({CITIES.index(city)}))",
    "flat": lambda verb, city, _: f"{verb.upper()} CITY{CITIES.index(city)}",
}

TOKENS = re.compile(r'￭|\\u[0-9a-f]{4}|\\[",;:=()]|= " |\( " | " \)|/"|<unparsed>|9071503')


def pairs_in(notation):
    for (verb, words), city, lead_in in product(VERBS.items(), CITIES, ("", "well, ")):
        before = lead_in + words
        yield Pair.from_text(f"{before} {city} (today)!", TARGETS[notation](verb, city, before))


def described(notation, tmp_path):
    rows = [pair for number, pair in enumerate(pairs_in(notation)) if number % 5]
    return "\n".join(survey(Data(str(write_pairs(tmp_path / "train.tsv", rows)), notation=notation), UNREAD))


@pytest.mark.parametrize("notation", TARGETS)
def test_spans_shows_pairs_as_a_file_would_have_them(notation, tmp_path):
    output = described(notation, tmp_path)
    assert not TOKENS.findall(output)
    whole = re.findall(r"^(?:  from  |  to    |One example: )(.*)", re.sub("[«»]", "", output), re.MULTILINE)
    assert len(whole) == 13
    assert set(whole) <= {" → ".join(map(" ".join, pair)) for pair in pairs_in(notation)}


@pytest.mark.parametrize(
    ("notation", "pattern"),
    [
        ("json", r'\$1 \(today\)! → {"name": "\w+", "arguments": {"city": \$1}}'),
        ("json", r"St\. John's → St\. John's"),
        ("python", r"\$1 \(today\)! → \w+\(city=\$1\)"),
        ("brackets", r"\$1 \(today\)! → IN:\w+ SL:CITY = \$1"),
        ("tags", "Aix-les-Bains → city = Aix-les-Bains"),
    ],
)
def test_a_rule_is_shown_with_its_holes_or_as_its_names_and_values(notation, pattern, tmp_path):
    assert re.search(pattern, described(notation, tmp_path))


@pytest.mark.parametrize("run", ["json", "encoder", "positions", "lasp", "lstm"])
def test_the_report_of_a_stored_run_has_no_tokens(run, tmp_path):
    compgen("report", ROOT / "tests/samples" / run, out=tmp_path / "report.html")
    page = html.unescape(re.sub("<[^>]*>", "", (tmp_path / "report.html").read_text()))
    assert "The most used spans" in page and not TOKENS.findall(page)
