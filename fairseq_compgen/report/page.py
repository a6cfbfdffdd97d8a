"""Puts the page together."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files

import jinja2

from fairseq_compgen.report import charts, examples, tables, trees
from fairseq_compgen.report.runs import Run
from fairseq_compgen.report.weak_spots import weak_spots


def render(runs: Sequence[Run]) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    groups = {id(run.analysis): [other for other in runs if other.analysis is run.analysis] for run in runs}
    modules = {"charts": charts, "examples": examples, "tables": tables, "trees": trees}
    return template.render(runs=runs, groups=groups.values(), weak_spots=weak_spots, **modules)
