"""The flags of the tasks."""

# fairseq reads these annotations at run time, with a parser that knows `Optional[str]` but not `str | None`.
# ruff: noqa: UP045, RUF009
from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.spans.loops import SAMPLERS

AugmenterChoice: Any = ChoiceEnum(["learned", "random", "none"])
SizeChoice: Any = ChoiceEnum(["small", "paper"])
SamplerChoice: Any = ChoiceEnum(list(SAMPLERS))
AutocastChoice: Any = ChoiceEnum(["off", "bf16", "auto"])
PretrainingChoice: Any = ChoiceEnum(["auto", "parser", "heuristic", "induced"])
PickChoice: Any = ChoiceEnum(["first", "hardest"])
RewardChoice: Any = ChoiceEnum(["mean", "sum"])


def _flag(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class WordsConfig(TranslationConfig):
    augmented: Optional[str] = _flag(None, "file of generated pairs, mixed one to one with the training pairs")

    seed: int = II("common.seed")
    max_tokens: Optional[int] = II("dataset.max_tokens")


@dataclass
class L2S2Config(WordsConfig):
    augmenter: AugmenterChoice = _flag("learned", "who chooses substitutions: φ (L2S2), chance (RandS2) or nobody")
    augmenter_warmup: int = _flag(100, "updates on unchanged batches before substitution begins")
    clean_share: float = _flag(0.5, "share of each batch that is left unchanged")
    sampler: SamplerChoice = _flag(SAMPLERS[0], "balanced also nests recursive spans; the others draw uniformly")
    no_read_back: bool = _flag(False, "do not check substitutions in real sentences with a trained model")
    reader: Optional[str] = _flag(None, "the encoder that reads them back (default: that of --arch encoder)")
    augmenter_criterion: str = _flag("adversarial_nll", "the criterion that trains φ")
    augmenter_samples: int = _flag(4, "T, the substitutions scored for φ on each example; 0 reuses θ's training loss")
    augmenter_pick: PickChoice = _flag("first", "which of an example's T substitutions θ trains on")
    augmenter_reward: RewardChoice = _flag("mean", "reward φ with θ's loss per token, or summed over the target")
    augmenter_size: SizeChoice = _flag("small", "size of φ; paper is that of appendix B.1")
    augmenter_lr: float = _flag(1e-3, "learning rate of φ's Adam")
    beam_margin: Optional[float] = _flag(None, "under a grammar, drop hypotheses this many nats behind the best")
    no_grammar: bool = _flag(False, "decode without the notation's grammar and the schema")
    autocast: AutocastChoice = _flag("off", "compute in bfloat16, on a CPU or a GPU; auto does if the hardware has it")


@dataclass
class LaspConfig(WordsConfig):
    pretraining: PretrainingChoice = _flag("auto", "who finds each question's first trajectory")
    parser_updates: Optional[int] = _flag(None, "updates of stage 1, in which the parser learns from whole questions")
    splitter_updates: Optional[int] = _flag(None, "updates of stage 2, in which both learn from the first trajectories")
    no_trajectory_search: bool = _flag(False, "stay in stage 2")
    plain_em: bool = _flag(False, "as in the paper, rank trajectories without counting spans, and merge none at random")
    search_threshold: float = _flag(0.1, "τ: a REDUCE that is likelier than this is searched too")
    memory_size: int = _flag(4, "trajectories that are searched, and that are remembered, for each question")
    label_smoothing: float = _flag(0.1, "label smoothing of the parser's loss")
    trajectory_beam: int = _flag(3, "in decoding, the most trajectories of a question; --beam also limits them")
    print_spans: bool = _flag(False, "in decoding, print each span with its sub-form")


LASP_SETTINGS = [
    "seed",
    *(name for name in LaspConfig.__annotations__ if name not in ("trajectory_beam", "print_spans")),
]
"""The flags of `lasp` that may not change on resuming."""


def l2s2_settings(cfg: L2S2Config) -> list[str]:
    """The flags of `l2s2_augment` that may not change on resuming."""
    names = ["seed", "augmenter"]
    if cfg.augmenter != "none":
        names += ["augmenter_warmup", "clean_share", "sampler"]
    if cfg.augmenter == "learned":
        names += ["augmenter_criterion", "augmenter_samples", "augmenter_reward", "augmenter_size", "augmenter_lr"]
        names += ["augmenter_pick"]
    return names


def check(cfg: WordsConfig) -> None:
    requirements = {
        "0 or more": (
            lambda value: value >= 0,
            "augmenter_warmup augmenter_lr augmenter_samples parser_updates splitter_updates",
        ),
        "above 0": (lambda value: value > 0, "beam_margin"),
        "1 or more": (lambda value: value >= 1, "memory_size trajectory_beam"),
        "at least 0 and below 1": (lambda value: 0 <= value < 1, "clean_share search_threshold label_smoothing"),
    }
    for requirement, (is_met, names) in requirements.items():
        for name in names.split():
            if (value := getattr(cfg, name, None)) is not None and not is_met(value):
                raise CompgenError(f"{flag_of(name)} must be {requirement}, not {value}")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
