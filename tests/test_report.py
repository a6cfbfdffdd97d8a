"""The report of two real runs, in a real browser."""

import base64
import json
import re
import shutil
from types import SimpleNamespace

import pytest
from commands import compgen, write_pairs
from languages import beads, split_off
from playwright.sync_api import sync_playwright

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.evaluation.training_log import Point
from fairseq_compgen.report.charts import learning_curves
from fairseq_compgen.report.examples import difference

HOSTILE = "<script>document.title=/$x^$/</script>"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = [Pair(tuple(HOSTILE if word == "ni" else word for word in row.source), row.target) for row in beads()]
    train, test = map(write_pairs, (folder / "train.tsv", folder / "test.tsv"), split_off(rows, HOSTILE))
    flags = ("--", "--max-update", 100, "--warmup-updates", 10, "--augmenter-warmup", 50, "--log-interval", 20)
    for name, method in (("_plain <b>", "none"), ("both", "spansub+l2s2")):
        compgen("run", train, *flags, "--batch-size", 16, test=test, method=method, out=folder / name)
    return folder / "_plain <b>", folder / "both"


@pytest.fixture(scope="module")
def page(runs):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not browser:
        pytest.skip("no Chromium or Chrome is on PATH")
    file = runs[0].parent / "report.html"
    compgen("report", *runs, out=file)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(viewport={"width": 420, "height": 800})
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto(file.as_uri())
        yield page


def test_it_shows_each_runs_scores(page, runs):
    results = [json.loads((run / "result.json").read_text()) for run in runs]
    assert page.locator("#summary b").all_inner_texts() == [f"{result['tree_match']:.2f}" for result in results]
    assert page.locator("#well_formed .number").all_inner_texts() == [f"{one['well_formed']:.2f}" for one in results]
    assert page.locator("#slot_f1").count() == 0
    assert page.locator("#summary tr").last.locator("td").last.inner_text() == "37 100.0% of the test set"
    assert sum(int(text[3:]) for text in page.locator("#lengths td:nth-child(2) small").all_inner_texts()) == 37


def test_it_points_to_suggest(page):
    assert page.locator("code", has_text="fairseq-compgen suggest RUN --input FILE").count() == 1


def test_it_stands_alone_and_fits_a_phone(page):
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_users_text_stays_text(page):
    assert page.locator("script, th b").count() == 0
    assert page.title() == "compgen report: _plain <b>, both"
    assert HOSTILE in page.locator("#spans").inner_text()


def test_differences_and_swaps_are_marked(page):
    page.locator("#mistakes summary").first.click()
    assert "BLACK" in page.locator("#mistakes details").first.locator("mark").first.inner_text()
    for swap in page.locator(".substitution").all():
        assert swap.locator("mark").count() >= 2
    assert page.locator(".substitution").count() == 6


def test_a_difference_marks_only_what_differs():
    assert difference('f(x="a  b")', 'f(x="c  b")') == (
        [('f(x="', False), ("a", True), ('  b")', False)],
        [('f(x="', False), ("c", True), ('  b")', False)],
    )


def test_bad_input_is_named_and_nothing_is_lost(runs, tmp_path):
    assert "is not a finished run" in compgen("report", tmp_path, out=tmp_path / "r.html", fails=True)
    assert "is no HTML file" in compgen("report", runs[0], out=runs[0] / "result.json", fails=True)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("losses", [[3.4, 1.9], [3.4, 0.001]])
def test_the_loss_axis_has_labels_however_narrow_its_range(losses):
    run = SimpleNamespace(name="run", points=[Point(1000 * at, "loss", loss) for at, loss in enumerate(losses, 1)])
    svg = base64.b64decode(learning_curves([run])[0].partition(",")[2]).decode()
    assert sum(float(label) < 10 for label in re.findall(r">([\d.]+)</text>", svg)) >= 2
