"""COGS."""

from dataclasses import replace

from fairseq_compgen.benchmarks.benchmark import Benchmark, Gold, Paper
from fairseq_compgen.benchmarks.cogs import files, forms, trees
from fairseq_compgen.recipe import Recipe, for_many_pairs
from fairseq_compgen.spans.end_classes import ENDS
from fairseq_compgen.stored.known import GOLD


def recipe(recipe: Recipe, model: str, size: str) -> Recipe:
    return for_many_pairs(recipe, model, size).keeping_the_last().with_decoding(beam=3, batch_size=128)


def official_recipe(general: Recipe, model: str, size: str) -> Recipe:
    """The model points at positions for variables, and copies lemmas. It learns an irregular lemma from the word."""
    adapted = recipe(general, model, size)
    if (model, size) != ("lstm", "small"):
        return adapted
    adapted = adapted.with_arch(position_tokens=forms.VARIABLE, copy_stems=True, lexical=True)
    return replace(adapted, max_update=2000).with_decoding(beam=1)


_CLASSES = {trees.CLASSES: trees.learn_frame_classes, ENDS: trees.learn_end_classes}
_GOLD = Gold(lambda root: trees, _CLASSES, trees.CLASSES, trees.derive)

BENCHMARKS = {
    "cogs": Benchmark(
        files.read,
        recipe,
        _GOLD,
        (forms.Official, forms.Bracketed),
        forms.Bracketed,
        paper=Paper(4, 400_000, GOLD, ENDS, forms.Official.name),
        form_recipes={forms.Official.name: official_recipe},
    )
}
