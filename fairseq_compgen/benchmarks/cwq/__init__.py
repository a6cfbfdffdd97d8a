"""ComplexWebQuestions."""

from dataclasses import replace
from functools import partial

from fairseq_compgen.benchmarks.benchmark import Benchmark, Gold
from fairseq_compgen.benchmarks.cwq import files, splits
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.stored.known import HEURISTIC


def recipe(recipe: Recipe, model: str, size: str) -> Recipe:
    if model == "lasp":
        recipe = replace(recipe.with_arch(max_span=24), pretraining="heuristic")
    if (model, size) == ("lasp", "small"):
        recipe = recipe.with_arch(splitter_updates=1750)
    if model.startswith("lasp") and size == "small":
        recipe = replace(recipe, max_update=4500, lr=5e-3)
    return recipe.with_decoding(beam=5, unnormalized=True)


BENCHMARKS = {
    name: Benchmark(
        partial(files.read, rows),
        recipe,
        Gold(partial(splits.HeuristicAligner.read, rows), name=HEURISTIC),
        forms=(splits.Tokens,),
        tree_form=splits.Tokens,
        sampler="uniform",
    )
    for name, rows in {"cwq": files.official, "cwq/resplit": files.resplit}.items()
}
