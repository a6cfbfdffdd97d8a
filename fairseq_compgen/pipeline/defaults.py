"""Fills in the options that a command leaves out: from the run's own record, the paper, or the model."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.run_folder import read_record
from fairseq_compgen.pipeline.settings import Default, Run, check_choice
from fairseq_compgen.stored.prepared import Prepared


def with_defaults(run: Run) -> Run:
    check_choice("model", run.model, MODELS)
    model, data, draws = MODELS[run.model], run.data, run.draws
    usual: dict[str, Any] = {"--method": model.method, "-n": model.count, "--depth": draws.depth}
    recorded = read_record(run.out).settings
    usual |= _of_the_paper(run) | (recorded if recorded.get("--model") == run.model else {})
    is_settled = "-n" in recorded or "-n" in _of_the_paper(run)
    count = (int if is_settled else Default)(usual["-n"]) if isinstance(draws.count, Default) else draws.count
    depth = int(usual["--depth"]) if isinstance(draws.depth, Default) else draws.depth
    draws = replace(draws, count=count, depth=depth, sampler=draws.sampler or usual.get("--sampler"))
    draws = replace(draws, read_back=draws.read_back and recorded.get("the reader") != "none")
    benchmark = BENCHMARKS.get(data.name)
    if benchmark and benchmark.recipe and usual.get("--form") in (None, *(form.name for form in benchmark.forms)):
        data = replace(data, form=data.form or usual.get("--form"), aligner=data.aligner or usual.get("--aligner"))
    return replace(run, method=run.method or usual["--method"], data=data, draws=draws)


def _of_the_paper(run: Run) -> dict[str, Any]:
    """The options of SpanSub's paper, under `--size paper`. A prepared folder counts as its benchmark."""
    model, name = MODELS[run.model], run.data.source
    if run.size != "paper" or not model.online:
        return {}
    options: dict[str, Any] = {"--method": "spansub+l2s2"}
    if isinstance(name, str) and not model.has_encoder:
        prepared = None if name in BENCHMARKS else Prepared.find(Path(name))
        if (benchmark := BENCHMARKS.get(prepared.name if prepared else name)) and (paper := benchmark.paper):
            options |= {"-n": paper.count, "--depth": paper.depth, "--sampler": "uniform"}
            options |= {"--form": paper.form, "--aligner": paper.aligner}
    return options
