"""What `--as-published` and `--size paper` set: each paper's own method, without our additions."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.benchmarks.benchmark import Paper
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pipeline import lasp_recipes
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.settings import Run
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.spans.loops import PAPER_SAMPLER
from fairseq_compgen.stored.prepared import Prepared

SAMPLES = 4
"""T, from appendix B.4."""


def published_options(run: Run) -> dict[str, Any]:
    """The options of `run` that the paper fixes."""
    model, paper = MODELS.get(run.model, MODELS["lstm"]), _paper_of(run)
    if not run.follows_the_paper:
        return {}
    if not model.online:
        return {"--form": paper.form} if paper else {}
    if run.as_published and (paper is None or model.has_encoder):
        lacking = "--model encoder" if paper else run.data.name
        raise CompgenError(
            f"--as-published repeats the paper's experiments on SCAN, COGS and GeoQuery, and it has none with {lacking}"
        )
    if paper is None or model.has_encoder:
        return {"--method": "spansub+l2s2"}
    options = {"--method": paper.method, "-n": paper.count, "--depth": paper.depth, "--sampler": PAPER_SAMPLER}
    classes = paper.classes if run.data.aligner in (None, paper.aligner) else None
    return options | {"--form": paper.form, "--aligner": paper.aligner, "--classes": classes}


def published_recipe(run: Run, recipe: Recipe) -> Recipe:
    """Algorithm 2 changes every row, trains θ on a sample that is not chosen for its loss, and sums that loss."""
    model, paper = MODELS[run.model], _paper_of(run)
    if not model.online:
        return lasp_recipes.as_published(recipe)
    if paper is None or model.has_encoder:
        return recipe
    if run.size == "small" and run.model == "lstm":
        recipe = replace(recipe, **paper.training)
    if recipe.max_update:
        recipe = replace(recipe, augmenter_warmup=round(recipe.max_update * paper.warmup))
    return replace(recipe, clean_share=0, augmenter_samples=SAMPLES, augmenter_reward="sum", no_grammar=True)


def _paper_of(run: Run) -> Paper | None:
    """A prepared folder counts as its benchmark."""
    if not isinstance(name := run.data.source, str):
        return None
    prepared = None if name in BENCHMARKS else Prepared.find(Path(name))
    benchmark = BENCHMARKS.get(prepared.name if prepared else name)
    return benchmark.paper if benchmark else None
