"""Each model: its recipes, and what it needs of a run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq_compgen.augment.spansub import DEFAULT_COUNT
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.checks.closed import used_once
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.table import FLAT, domain_of
from fairseq_compgen.evaluation.holdout import DEV_SHARE
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.pipeline import lasp_recipes
from fairseq_compgen.pipeline.encoder_recipe import ENCODER, for_encoder
from fairseq_compgen.recipe import (
    QUICK_ADAM,
    Bart,
    Best,
    Choice,
    Decoding,
    Lstm,
    Recipe,
    Schedule,
    Smoothing,
    Transformer,
    for_few_pairs,
    for_many_pairs,
    for_some_pairs,
    for_values,
)


@dataclass(frozen=True)
class Model:
    small: Recipe
    paper: Recipe
    task: str = "l2s2_augment"
    method: str = "spansub+rands2"
    """The default method. After SpanSub, learning φ gains less than longer training would in the same time."""
    pretrained: bool = False
    """Whether it starts from a BART's weights, and so reads that BART's subwords."""
    has_encoder: bool = False
    """Whether it starts from the weights that --encoder names. It reads whole words."""
    count: int = DEFAULT_COUNT
    """The default of -n. It is lower for a model whose training is too short to read more pairs."""
    dev_share: float = DEV_SHARE
    """The share of the training rows that is held out where there is no dev set."""
    splits: bool = False
    """Whether it splits a question into spans, for which the targets must have parts."""

    @property
    def online(self) -> bool:
        """Whether its task can substitute during training. LASP's cannot, reads whole words and needs no gold tree."""
        return self.task == "l2s2_augment"


def _paper(arch: Choice, lr: float, schedule: Schedule) -> Recipe:
    recipe = Recipe(arch, lr, schedule, batch_size=128, max_update=4800)
    return replace(recipe, augmenter_warmup=160, augmenter_size="paper", clean_share=0)


_LSTM = Recipe(
    Lstm(),
    lr=8e-3,
    schedule=Schedule(warmup_updates=250, end_learning_rate=5e-5),
    optimizer=QUICK_ADAM,
    batch_size=32,
    max_update=2500,
    augmenter_samples=2,
)

_TRANSFORMER = Recipe(
    Transformer("transformer_3x3", 128, 128, encoder_normalize_before=True, decoder_normalize_before=True),
    lr=3e-3,
    schedule=Schedule(warmup_updates=400, end_learning_rate=3e-5),
    batch_size=32,
    max_update=4000,
    encoder_embed_dim=64,
    decoder_embed_dim=64,
    dropout=0,
)

# The recipe of the paper's authors, which runs by epochs at one rate.
_PAPER_BART = Recipe(
    Bart("bart_base"),
    lr=1e-5,
    schedule=Schedule("fixed"),
    criterion=Smoothing(),
    max_epoch=8,
    max_tokens=1024,
    batch_size_valid=64,
    dropout=0.1,
    attention_dropout=0.1,
    weight_decay=0.01,
    clip_norm=0.1,
    truncate_source=True,
    fp16=True,
    augmenter_size="paper",
    clean_share=0,
)

_BART = Recipe(
    Bart("bart_lean", adapter_rank=32, frozen_layers=2, cut_vocabulary=True),
    lr=1e-3,
    schedule=Schedule(warmup_updates=100, end_learning_rate=1e-5),
    criterion=Smoothing(),
    max_update=2000,
    batch_size=16,
    batch_size_valid=64,
    dropout=0.1,
    weight_decay=0.01,
    autocast="auto",
    augmenter_samples=2,
    clean_share=0.8,
)

MODELS = {
    "lstm": Model(_LSTM, _paper(Lstm("lstm_copy_2x512"), 1e-3, Schedule(end_learning_rate=5e-5))),
    "transformer": Model(_TRANSFORMER, _paper(Transformer(), 5e-4, _TRANSFORMER.schedule)),
    "encoder": Model(ENCODER, ENCODER, has_encoder=True, count=5_000, dev_share=0.15),
    "bart": Model(_BART, _PAPER_BART, method="spansub", pretrained=True),
    "lasp": Model(lasp_recipes.SMALL, lasp_recipes.PAPER, task="lasp", method="none", splits=True),
    "lasp-base": Model(lasp_recipes.SMALL_BASE, lasp_recipes.PAPER_BASE, task="lasp", method="none"),
}

SOME_PAIRS = 2_000
MANY_PAIRS = 10_000
RARE_WORDS = 0.2
"""In a command language, fewer than this share of the source words occur in one pair only."""


def recipe_for(
    model: str, size: str, data: str | tuple[Sequence[Pair], Notation], pairs: int = 0, form: str = ""
) -> Recipe:
    """Chooses by `data`: a benchmark's name, or a user's pairs in tokens with their notation. `pairs` counts them."""
    needs = MODELS[model]
    recipe: Recipe = getattr(needs, size)
    if needs.has_encoder:
        return for_encoder(recipe, data, pairs)
    if not isinstance(data, str):
        recipe = _for_own(model, size, *data)
    elif adapted := BENCHMARKS[data].form_recipes.get(form, BENCHMARKS[data].recipe):
        recipe = adapted(recipe, model, size)
    if needs.pretrained:  # a pre-trained model gets worse if it is trained too long, so the dev set always chooses
        recipe = replace(recipe, best=Best(), save_interval_updates=500).with_decoding(batch_size=16)
    if recipe.best == Best() and not isinstance(data, str) and domain_of(data[1]) is not FLAT:
        recipe = replace(recipe, best=Best("tree_match"))
    return recipe


def _for_own(model: str, size: str, train: Sequence[Pair], notation: Notation) -> Recipe:
    """Flat commands over a closed vocabulary get the plain recipe. Any other data gets one by its number of pairs."""
    recipe: Recipe = getattr(MODELS[model], size)
    pairs = set(train)
    once, words = used_once(pair.source for pair in pairs)
    if domain_of(notation) is FLAT and once < RARE_WORDS * words:
        return recipe
    adapted = (
        for_few_pairs if len(pairs) < SOME_PAIRS else for_some_pairs if len(pairs) < MANY_PAIRS else for_many_pairs
    )
    decoding = Decoding(5, unnormalized=True) if len(pairs) < MANY_PAIRS else Decoding(3, batch_size=128)
    recipe = replace(adapted(recipe, model, size), decoding=decoding).keeping_the_last()
    return for_values(recipe, model, size) if domain_of(notation).is_intent_with_values else recipe


def for_online_alone(recipe: Recipe) -> Recipe:
    """Adapts the recipe for a command language to a run without offline pairs.

    Every new combination must then come from a batch, so every row is changed, and θ trains on the hardest sample.
    """
    if recipe != _LSTM:
        return recipe
    recipe = replace(recipe, clean_share=0, dropout=0.1, lr=5e-3, max_update=3000)
    return replace(recipe, augmenter_samples=10, augmenter_pick="hardest", augmenter_lr=3e-3)


def covering(recipe: Recipe, originals: int, generated: int) -> Recipe:
    """Adds epochs until as many pairs are seen as in the paper, whose epoch holds every generated pair."""
    if not (recipe.max_epoch and generated):
        return recipe
    return replace(recipe, max_epoch=math.ceil(recipe.max_epoch * (originals + generated) / (2 * originals)))
