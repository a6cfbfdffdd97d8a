"""SCAN."""

from dataclasses import replace
from functools import partial

from fairseq_compgen.benchmarks.benchmark import Benchmark, Paper
from fairseq_compgen.benchmarks.scan import files
from fairseq_compgen.recipe import Recipe

TRAINING = {"batch_size": 128, "dropout": 0.3, "lr": 5e-3, "max_update": 3000}
"""The paper's batch size. With smaller batches, the model sees too few examples to count repeats in new places."""


def mcd_recipe(recipe: Recipe, model: str, size: str) -> Recipe:
    return recipe.with_arch(name="lstm_copy_1x512") if (model, size) == ("lstm", "paper") else recipe


def _benchmark(split: str) -> Benchmark:
    is_mcd = split in files.MCD_SPLITS
    paper = Paper(depth=2 if is_mcd else 1, count=100_000, aligner="simple-align", training=TRAINING)
    return Benchmark(
        partial(files.read_mcd_split if is_mcd else files.read_text_split, split),
        mcd_recipe if is_mcd else lambda recipe, model, size: recipe,
        fragment=2,
        paper=replace(paper, warmup=80 / 150) if split == "mcd2" else paper,
    )


BENCHMARKS = {f"scan/{split}": _benchmark(split) for split in (*files.TEXT_SPLITS, *files.MCD_SPLITS)}
