"""GeoQuery."""

from dataclasses import replace
from functools import partial

from fairseq_compgen.benchmarks.benchmark import Benchmark, Gold, Paper
from fairseq_compgen.benchmarks.geoquery import classes, files, forms, trees
from fairseq_compgen.recipe import Recipe, for_few_pairs
from fairseq_compgen.spans.end_classes import ENDS
from fairseq_compgen.stored.known import GOLD

EVERY_PAIR = 1_000_000
"""The paper lists every pair that one substitution makes. So many draws find nearly all of them."""


def recipe(recipe: Recipe, model: str, size: str) -> Recipe:
    if (model, size) == ("lstm", "paper"):
        recipe = replace(recipe.with_arch(name="lstm_copy_1x512"), batch_size=64)
    return for_few_pairs(recipe, model, size).keeping_the_last().with_decoding(beam=10, unnormalized=True)


BENCHMARKS = {
    f"geoquery/{split}": Benchmark(
        partial(files.read, split),
        recipe,
        Gold(partial(trees.SpanTreeAligner.read, split), {ENDS: classes.learn_end_classes}),
        forms=(forms.Compact, forms.Official),
        tree_form=forms.Official,
        sampler="uniform",
        paper=Paper(1, EVERY_PAIR, GOLD, ENDS, forms.Official.name, method="spansub"),
    )
    for split in files.SUFFIXES
}
