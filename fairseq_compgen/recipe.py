"""A recipe: how to train and decode, as typed data. `pipeline/flags.py` turns one into fairseq's flags.

A field is named after its flag, and None or False leaves that flag out.
"""

from __future__ import annotations

from dataclasses import dataclass, is_dataclass, replace
from typing import Any, ClassVar


@dataclass(frozen=True)
class Choice:
    """One value of a flag such as --optimizer, with the settings that only that value takes.

    If a user picks another value after `--`, the whole choice is dropped.
    """

    FLAG: ClassVar[str]
    FAMILY: ClassVar[tuple[str, ...]]
    """The prefixes of the flag's values that take these settings."""
    name: str


@dataclass(frozen=True)
class Lstm(Choice):
    FLAG, FAMILY = "--arch", ("lstm_copy",)
    name: str = "lstm_copy"
    copy_dropout: float | None = None
    rare_dropout: float | None = None
    embed_spread: float | None = None
    lexical: bool = False
    stem_backoff: bool = False
    word_shapes: bool = False
    copy_runs: bool = False
    copy_stems: bool = False
    position_tokens: str | None = None


@dataclass(frozen=True)
class Transformer(Choice):
    FLAG, FAMILY = "--arch", ("transformer",)
    name: str = "transformer_3x3"
    encoder_ffn_embed_dim: int | None = None
    decoder_ffn_embed_dim: int | None = None
    encoder_normalize_before: bool = False
    decoder_normalize_before: bool = False


@dataclass(frozen=True)
class Bart(Choice):
    FLAG, FAMILY = "--arch", ("bart_lean",)
    adapter_rank: int | None = None
    frozen_layers: int | None = None
    cut_vocabulary: bool = False


@dataclass(frozen=True)
class Encoder(Choice):
    FLAG, FAMILY = "--arch", ("encoder",)
    name: str = "encoder"


@dataclass(frozen=True)
class Lasp(Choice):
    FLAG, FAMILY = "--arch", ("lasp",)
    max_span: int | None = None
    parser_updates: int | None = None
    splitter_updates: int | None = None
    plain_em: bool = False


@dataclass(frozen=True)
class Adam(Choice):
    FLAG, FAMILY = "--optimizer", ("adam",)
    name: str = "adam"
    adam_betas: str | None = None


QUICK_ADAM = Adam(adam_betas="0.9,0.98")


@dataclass(frozen=True)
class TwoRateAdam(Choice):
    FLAG, FAMILY = "--optimizer", ("two_rate_adam",)
    name: str = "two_rate_adam"


@dataclass(frozen=True)
class Schedule(Choice):
    FLAG, FAMILY = "--lr-scheduler", ("polynomial_decay",)
    name: str = "polynomial_decay"
    warmup_updates: int | None = None
    end_learning_rate: float | None = None
    total_num_update: int | None = None


@dataclass(frozen=True)
class Smoothing(Choice):
    FLAG, FAMILY = "--criterion", ("label_smoothed",)
    name: str = "label_smoothed_cross_entropy"
    label_smoothing: float = 0.1


@dataclass(frozen=True)
class Best(Choice):
    FLAG, FAMILY = "--best-checkpoint-metric", ("exact_match", "tree_match", "num_updates")
    name: str = "exact_match"
    maximize_best_checkpoint_metric: bool = True


@dataclass(frozen=True)
class Decoding:
    """How the finished model searches. The fields mean what fairseq-generate's flags do."""

    beam: int = 1
    unnormalized: bool = False
    batch_size: int = 256


@dataclass(frozen=True)
class Recipe:
    arch: Choice
    lr: float
    schedule: Schedule
    optimizer: Adam | TwoRateAdam = Adam()
    criterion: Smoothing | None = None
    best: Best = Best()
    decoding: Decoding = Decoding()

    max_update: int | None = None
    max_epoch: int | None = None
    batch_size: int | None = None
    max_tokens: int | None = None
    batch_size_valid: int = 256
    save_interval_updates: int = 500

    encoder_embed_dim: int | None = None
    decoder_embed_dim: int | None = None
    dropout: float | None = None
    attention_dropout: float | None = None
    weight_decay: float | None = None
    clip_norm: float = 1
    truncate_source: bool = False
    fp16: bool = False
    autocast: str | None = None

    augmenter_samples: int | None = None
    augmenter_pick: str | None = None
    augmenter_reward: str | None = None
    augmenter_lr: float | None = None
    augmenter_warmup: int | None = None
    augmenter_size: str | None = None
    clean_share: float | None = None
    beam_margin: float | None = None
    no_grammar: bool = False
    pretraining: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Each part, such as the architecture, is an object with its `kind`."""
        parts = {name: part for name, part in vars(self).items() if is_dataclass(part)}
        return vars(self) | {name: {"kind": type(part).__name__, **vars(part)} for name, part in parts.items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Recipe:
        kinds: dict[str, Any] = {kind.__name__: kind for kind in (*Choice.__subclasses__(), Decoding)}
        parts = {name: dict(part) for name, part in stored.items() if isinstance(part, dict)}
        return cls(**stored | {name: kinds[part.pop("kind")](**part) for name, part in parts.items()})

    def with_arch(self, **settings: Any) -> Recipe:
        return replace(self, arch=replace(self.arch, **settings))

    def with_decoding(self, **settings: Any) -> Recipe:
        return replace(self, decoding=replace(self.decoding, **settings))

    @property
    def keeps_the_last(self) -> bool:
        return self.best.name == "num_updates"

    def keeping_the_last(self) -> Recipe:
        """Takes the last checkpoint as the best, since a dev set that is unlike the test set would choose badly."""
        return replace(self, best=Best("num_updates"), save_interval_updates=1000)


def for_few_pairs(recipe: Recipe, model: str, size: str) -> Recipe:
    """A small LSTM learns a few hundred real sentences by heart unless it is regularised this strongly."""
    if (model, size) != ("lstm", "small"):
        return recipe
    return replace(
        recipe.with_arch(copy_dropout=0, rare_dropout=0.5, stem_backoff=True),
        encoder_embed_dim=64,
        decoder_embed_dim=64,
        dropout=0.3,
        batch_size=64,
        max_update=1800,
        criterion=Smoothing(),
        weight_decay=0.1,
        clean_share=0.8,
    )


def for_some_pairs(recipe: Recipe, model: str, size: str) -> Recipe:
    """Adapts a recipe to a few thousand pairs."""
    if (model, size) != ("lstm", "small"):
        return for_many_pairs(recipe, model, size)
    recipe = for_few_pairs(recipe, model, size).with_arch(embed_spread=0.1, lexical=True)
    return replace(recipe, dropout=0.2, batch_size=32, max_update=5000, lr=5e-3, weight_decay=0.03)


def for_values(recipe: Recipe, model: str, size: str) -> Recipe:
    """Adapts a recipe to targets that mostly copy values. It is applied after the one for the number of pairs."""
    if (model, size) != ("lstm", "small"):
        return recipe
    recipe = recipe.with_arch(word_shapes=True, copy_runs=True, lexical=True, embed_spread=0.1)
    schedule, updates = replace(recipe.schedule, warmup_updates=100), max(2500, recipe.max_update or 0)
    return replace(recipe, schedule=schedule, batch_size=32, max_update=updates, clean_share=0.6)


def for_many_pairs(recipe: Recipe, model: str, size: str) -> Recipe:
    """Adapts a recipe to tens of thousands of pairs."""
    match model, size:
        case "lstm", "small":
            return replace(recipe.with_arch(embed_spread=0.1), max_update=4000)
        case "lasp", "small":
            return replace(recipe.with_arch(splitter_updates=1150), max_update=3000, lr=5e-3)
        case "lasp-base", "small":
            return replace(recipe, max_update=3000, lr=5e-3)
    return recipe
