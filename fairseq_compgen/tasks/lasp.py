"""The task `lasp`, which supplies LASP's criterion and its generator."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from fairseq.optim import FP16Optimizer
from fairseq.tasks import register_task

from fairseq_compgen.augment.online.batches import Batch
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.tokens import closed
from fairseq_compgen.criterions.lasp_hard_em import LaspHardEm
from fairseq_compgen.decoding.decoder import Hypotheses
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.evaluation.splits import Shown
from fairseq_compgen.models.lasp.composition import WHOLE
from fairseq_compgen.models.lasp.generator import Reading, decode
from fairseq_compgen.models.lasp.model import LaspModel
from fairseq_compgen.tasks.config import LaspConfig, flag_of
from fairseq_compgen.tasks.lasp_training import LaspTraining
from fairseq_compgen.tasks.words_task import Step, WordsTask

UNSUPPORTED = ("score_reference", "sampling", "prefix_size", "constraints", "print_alignment", "lm_path")


class Generator(NamedTuple):
    beam: int
    trajectories: int
    eos: int


@register_task("lasp", dataclass=LaspConfig)
class LaspTask(WordsTask):
    TRAINING = LaspTraining

    def __init__(self, cfg: LaspConfig, src_dict: OpenDictionary, tgt_dict: OpenDictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        if self.subwords:
            raise CompgenError(f"LASP splits words, and {cfg.data} is in subwords; prepare it without them")
        # A plain copy, since omegaconf is too slow to ask at every step.
        self.settings = SimpleNamespace(**{name: getattr(cfg, name) for name in LaspConfig.__annotations__})

    def training_targets(self) -> list[Words]:
        if (rows := self._training_side(self.cfg.target_lang)) is None:
            raise CompgenError(f"{self.cfg.data} has no split {self.cfg.train_subset!r}")
        return [self.tgt_dict.decode(rows[row].tolist()) for row in range(len(rows))]

    @exit_on_error()
    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> LaspModel:
        model = super().build_model(cfg, from_checkpoint)
        if not isinstance(model, LaspModel):
            raise CompgenError("--task lasp needs --arch lasp, lasp_base, lasp_512 or lasp_base_512")
        return model

    @exit_on_error()
    def build_criterion(self, cfg: Any) -> LaspHardEm:
        if cfg._name not in ("cross_entropy", "lasp_hard_em"):  # the former is fairseq's default
            raise CompgenError(f"--task lasp supplies its criterion, so leave out --criterion {cfg._name}")
        return LaspHardEm(self)

    def _sources(self, sample: Batch) -> list[Words]:
        return list(map(self.src_dict.decode, sample["net_input"]["src_tokens"].tolist()))

    def _with_pairs(self, sample: Batch, model: Any) -> Batch:
        targets = map(self.tgt_dict.decode, sample["target"].tolist())
        targets = targets if model.composition.name == WHOLE else map(closed, targets)
        return {**sample, "pairs": list(map(Pair, self._sources(sample), targets))}

    def train_step(
        self, sample: Batch, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> Step:
        # At the end of an epoch a worker may get a dummy batch, which must leave the memory alone.
        sample = self._with_pairs(sample, model) | ({} if ignore_grad else {"update": update_num})
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        """Several workers and --fp16 give the idle module zero gradients. This drops them, or Adam would move it."""
        self.training.share_memory()
        if self.training.workers > 1:
            weights = [weight for weight in model.parameters() if weight.grad is not None]
            for weight, used in zip(weights, torch.stack([one.grad.any() for one in weights]).tolist(), strict=True):
                weight.grad = weight.grad if used else None
        if isinstance(optimizer, FP16Optimizer) and not optimizer.has_flat_params:
            for half, single in zip(optimizer.fp16_params, optimizer.fp32_params, strict=True):
                single.grad = None if half.grad is None else single.grad
        super().optimizer_step(optimizer, model, update_num)

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> Step:
        sample = self._with_pairs(sample, model)
        loss, size, log = super().valid_step(sample, model, criterion)
        best = [readings[0] for readings in decode(model, self._sources(sample), beam=1, trajectories=1)]
        matched = sum(reading.meaning == pair.target for reading, pair in zip(best, sample["pairs"], strict=True))
        split = sum(bool(reading.tree.inner) for reading in best)
        return (
            loss,
            size,
            log
            | {
                "matched": matched,
                "same": self.count_same(sample, model, matched),
                "decoded": len(best),
                "split": split,
                "splittable": len(best),
            },
        )

    @exit_on_error()
    def build_generator(self, models: list[Any], args: Any, *more: Any, **kwargs: Any) -> Generator:
        if len(models) > 1:
            raise CompgenError("--task lasp decodes with one checkpoint, not an ensemble")
        for name in (name for name in UNSUPPORTED if getattr(args, name, None)):
            raise CompgenError(f"--task lasp does not take {flag_of(name)}")
        beam = max(1, args.beam)
        return Generator(beam, min(beam, self.settings.trajectory_beam), self.tgt_dict.eos())

    def inference_step(self, generator: Generator, models: list[Any], sample: Batch, **unused: Any) -> Hypotheses:
        readings = decode(models[0], self._sources(sample), generator.beam, generator.trajectories)
        found = [list(map(self._hypothesis, row)) for row in readings]
        self._decoding.make_official(sample, found, length_penalty=0)
        for best, *_ in found:
            best["spans"] = _shown(best["reading"])
        if self.settings.print_spans:
            ids = [f"-{row}" for row in sample["id"].tolist()] if "id" in sample else [""] * len(found)
            for row, hypotheses in zip(ids, found, strict=True):
                print(*(f"L{row}\t{span}" for span in hypotheses[0]["spans"]), sep="\n")
        return found

    def _hypothesis(self, reading: Reading) -> dict[str, Any]:
        """A reading in fairseq's format. Its score sums over trajectories, so it is not divided among positions."""
        score = torch.tensor(reading.log_prob)
        fields = {"tokens": self.tgt_dict.encode(reading.meaning), "positional_scores": score.clone().unsqueeze(0)}
        return fields | {"score": score, "alignment": None, "attention": None, "reading": reading}


def _shown(reading: Reading) -> list[Shown]:
    shown = []
    for (start, span), sub_form in zip(reading.tree.walk(), reading.sub_forms, strict=True):
        words = [word.text for word in (span.words[:-1] if span is reading.tree else span.words)]
        tokens = (f"${token + 1}" if isinstance(token, int) else token for token in sub_form)
        shown.append(Shown(start, start + len(words), " ".join(words), " ".join(tokens)))
    return shown
