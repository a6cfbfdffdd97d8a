"""The recipe of the pre-trained encoder."""

import math
from collections.abc import Sequence
from dataclasses import replace

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.recipe import Decoding, Encoder, Recipe, Schedule, TwoRateAdam

ENCODER = Recipe(
    Encoder(),
    lr=2e-3,
    schedule=Schedule(warmup_updates=40, end_learning_rate=2e-5),
    optimizer=TwoRateAdam(),
    decoding=Decoding(5, unnormalized=True, batch_size=64),
    batch_size=16,
    batch_size_valid=64,
    weight_decay=0.01,
    autocast="auto",
    augmenter_warmup=40,
    augmenter_samples=0,
    clean_share=0.7,
    beam_margin=10,
).keeping_the_last()


def for_encoder(recipe: Recipe, data: str | tuple[Sequence[Pair], Notation], pairs: int) -> Recipe:
    """The updates grow with the square root of the number of pairs. Slots need fewer of them than programs do."""
    has_slots = not isinstance(data, str) and domain_of(data[1]).is_intent_with_values
    updates = min(max(round((20 if has_slots else 45) * math.sqrt(pairs) / 50) * 50, 400), 2500)
    recipe = replace(recipe, max_update=updates)
    return replace(recipe.with_decoding(beam=3), beam_margin=5) if has_slots else recipe
