"""The work on many rows with distinct values stays in proportion, and shows its progress."""

import io
import sys

import pytest
from speed.tool_calls import tool_calls
from unread import few_spare, new_pairs

from fairseq_compgen.core import progress
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.slots import classes
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.spans.eligible import places


def source_of(pairs):
    return read_source(Data(tuple(pairs)))


def test_distinct_numbers_add_no_comparisons(monkeypatch):
    fits, compared = classes._Fitting.fits, []
    monkeypatch.setattr(classes._Fitting, "fits", lambda *arguments: compared.append(1) or fits(*arguments))

    def comparisons(count):
        compared.clear()
        source_of(Pair.from_text(f"track order {n}", f"track(order={n})") for n in range(count)).analysis  # noqa: B018
        return len(compared)

    assert 0 < comparisons(30) == comparisons(300)


@few_spare
def test_a_value_of_a_rare_kind_still_fits_its_own_hole(monkeypatch):
    monkeypatch.setattr(classes, "MAX_KINDS", 1)
    source = source_of(tool_calls(100))
    uses = [(hole, node.rule) for tree in source.analysis.derivations for node, _, hole in places(tree)]
    assert all(source.analysis.classes.allows(*use) for use in uses)
    assert len(list(new_pairs(source, 50))) == 50


@pytest.mark.parametrize("is_terminal", [True, False])
@few_spare
def test_long_stages_draw_a_bar_only_on_a_terminal(is_terminal, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(sys, "stderr", errors := io.StringIO())
    errors.isatty = lambda: is_terminal
    list(new_pairs(source_of(tool_calls(100)), 50))
    for stage in ("finding values", "learning classes", "preparing edits"):
        assert (stage in errors.getvalue()) == is_terminal
