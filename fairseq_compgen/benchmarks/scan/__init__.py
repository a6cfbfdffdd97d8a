"""SCAN."""

from functools import partial

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.scan import files
from fairseq_compgen.recipe import Recipe


def mcd_recipe(recipe: Recipe, model: str, size: str) -> Recipe:
    return recipe.with_arch(name="lstm_copy_1x512") if (model, size) == ("lstm", "paper") else recipe


BENCHMARKS = {
    f"scan/{split}": Benchmark(partial(read, split), recipe, fragment=2)
    for splits, read, recipe in [
        (files.TEXT_SPLITS, files.read_text_split, lambda recipe, model, size: recipe),
        (files.MCD_SPLITS, files.read_mcd_split, mcd_recipe),
    ]
    for split in splits
}
