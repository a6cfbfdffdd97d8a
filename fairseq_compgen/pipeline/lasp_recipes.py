"""The recipes of LASP and of its base parser."""

from dataclasses import replace

from fairseq_compgen.recipe import QUICK_ADAM, Lasp, Recipe, Schedule


def _small(arch: Lasp) -> Recipe:
    schedule = Schedule(warmup_updates=100, end_learning_rate=5e-5)
    return Recipe(arch, 8e-3, schedule, QUICK_ADAM, batch_size=32, max_update=1500, weight_decay=0.1)


def _paper(arch: Lasp, updates: int) -> Recipe:
    return Recipe(arch, 1e-3, Schedule(end_learning_rate=1e-5), batch_size=64, max_update=updates)


SMALL = _small(Lasp("lasp"))
SMALL_BASE = _small(Lasp("lasp_base"))
PAPER = _paper(Lasp("lasp_512", parser_updates=1000, splitter_updates=3000), 10000)
PAPER_BASE = _paper(Lasp("lasp_base_512"), 5500)


def as_published(recipe: Recipe) -> Recipe:
    """Restricts a recipe to the paper's method: its pre-training, its hard EM, and one action at a time.

    The parser finds the first splits, unless the benchmark's recipe has the paper's heuristic.
    """
    recipe = replace(recipe, pretraining=recipe.pretraining or "parser")
    return recipe.with_arch(plain_em=True).with_decoding(beam=1)
