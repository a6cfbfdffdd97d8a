"""The flags of the task."""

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
RewardChoice: Any = ChoiceEnum(["mean", "sum"])


def _flag(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class L2S2Config(TranslationConfig):
    augmenter: AugmenterChoice = _flag("learned", "who chooses substitutions: φ (L2S2), chance (RandS2) or nobody")
    augmented: Optional[str] = _flag(None, "file of generated pairs, mixed one to one with the training pairs")
    augmenter_warmup: int = _flag(100, "updates on unchanged batches before substitution begins")
    clean_share: float = _flag(0.5, "share of each batch that is left unchanged")
    sampler: SamplerChoice = _flag(SAMPLERS[0], "balanced also nests recursive spans; uniform is the paper's")
    augmenter_criterion: str = _flag("adversarial_nll", "the criterion that trains φ")
    augmenter_samples: int = _flag(4, "T, the substitutions that φ tries on each example")
    augmenter_reward: RewardChoice = _flag("mean", "reward φ with θ's loss per token, or summed over the target")
    augmenter_size: SizeChoice = _flag("small", "size of φ; paper is that of appendix B.1")
    augmenter_lr: float = _flag(1e-3, "learning rate of φ's Adam")
    autocast: AutocastChoice = _flag("off", "compute in bfloat16, on a CPU or a GPU; auto does if the hardware has it")

    seed: int = II("common.seed")
    max_tokens: Optional[int] = II("dataset.max_tokens")


def check(cfg: L2S2Config) -> None:
    requirements = {
        "augmenter_warmup": (cfg.augmenter_warmup >= 0, "0 or more"),
        "clean_share": (0 <= cfg.clean_share < 1, "at least 0 and below 1"),
        "augmenter_samples": (cfg.augmenter_samples >= 1, "1 or more"),
        "augmenter_lr": (cfg.augmenter_lr >= 0, "0 or more"),
    }
    for name, (met, requirement) in requirements.items():
        if not met:
            raise CompgenError(f"{flag_of(name)} must be {requirement}, not {getattr(cfg, name)}")


def run_settings(cfg: L2S2Config) -> dict[str, str]:
    """The flags that shape this run, which a resumed run must keep."""
    names = ["seed", "augmenter"]
    if cfg.augmenter != "none":
        names += ["augmenter_warmup", "clean_share", "sampler"]
    if cfg.augmenter == "learned":
        names += ["augmenter_criterion", "augmenter_samples", "augmenter_reward", "augmenter_size", "augmenter_lr"]
    return {flag_of(name): str(getattr(cfg, name)) for name in names}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
