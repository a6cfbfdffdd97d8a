"""COGS."""

from fairseq_compgen.benchmarks.benchmark import Benchmark, Gold
from fairseq_compgen.benchmarks.cogs import files, forms, trees
from fairseq_compgen.recipe import Recipe, for_many_pairs


def recipe(recipe: Recipe, model: str, size: str) -> Recipe:
    return for_many_pairs(recipe, model, size).keeping_the_last().with_decoding(beam=3, batch_size=128)


_GOLD = Gold(lambda root: trees, {trees.CLASSES: trees.learn_frame_classes}, trees.CLASSES, trees.derive)

BENCHMARKS = {"cogs": Benchmark(files.read, recipe, _GOLD, (forms.Bracketed, forms.Official), forms.Bracketed)}
