"""The task `l2s2_augment`: fairseq's translation task with span substitution in its training batches."""

from __future__ import annotations

import contextlib
import functools
import logging
import math
from collections import Counter
from typing import Any

import numpy as np
from fairseq.data.encoders.gpt2_bpe import GPT2BPE
from fairseq.models.bart import BARTModel
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_compgen.augment.online.batches import Batch
from fairseq_compgen.augment.online.choosers import LearnedChooser
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll
from fairseq_compgen.criterions.logs import log_ratio
from fairseq_compgen.decoding.decoder import Hypotheses
from fairseq_compgen.decoding.search import FirstToken, Mask, MaskedSearch
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.notations.forms import encode_all
from fairseq_compgen.runtime.constraint import Constraint, constraint_for
from fairseq_compgen.subwords.bpe import build_bpe
from fairseq_compgen.tasks import config
from fairseq_compgen.tasks.l2s2_training import L2S2Training
from fairseq_compgen.tasks.precision import Autocast, overflowed
from fairseq_compgen.tasks.pretrained import TolerantGpt2, check_dictionary_on_loading
from fairseq_compgen.tasks.words_task import Step, WordsTask

logger = logging.getLogger(__name__)

STOCK_LENGTH_LIMIT = (0, 200)


@register_task("l2s2_augment", dataclass=config.L2S2Config)
class L2S2AugmentTask(WordsTask):
    TRAINING = L2S2Training

    def __init__(self, cfg: config.L2S2Config, src_dict: OpenDictionary, tgt_dict: OpenDictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self._last_micro_batch = (-1, 0)
        self._seed, self._warmup = cfg.seed, cfg.augmenter_warmup  # omegaconf is too slow to ask at every step

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        check_dictionary_on_loading(model, self.cfg.data)
        return model

    def build_tokenizer(self, args: Any) -> Any:
        return None if self.subwords else super().build_tokenizer(args)

    @exit_on_error()
    def build_bpe(self, args: Any) -> Any:
        bpe = None if self.subwords else build_bpe(args)
        return TolerantGpt2(bpe) if isinstance(bpe, GPT2BPE) else bpe

    @exit_on_error()
    def build_criterion(self, cfg: Any) -> Any:
        criterion = super().build_criterion(cfg)
        if isinstance(criterion, AdversarialNll):
            raise CompgenError(
                f"--criterion {cfg._name} would make the model worse. It trains φ: see --augmenter-criterion"
            )
        return criterion

    def train_step(
        self, sample: Batch, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> Step:
        if (training := self.training) is None:
            raise RuntimeError(
                "call plugin.load and then Trainer.load_checkpoint before training, as fairseq-train does"
            )
        criterion = training.autocast(criterion.__call__)
        if training.chooser is None:
            return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)
        # Workers sum their logs by position, so each must have every key, even for a dummy batch.
        log: Any = Counter(dict.fromkeys(AdversarialNll.LOGGED, 0))
        log.update(substituted=0, substitutable=sample["nsentences"])
        batches = [sample]
        training.warming_up = update_num < self._warmup
        if not training.warming_up and not ignore_grad:
            originals = training.batcher.pairs(sample)
            rng = self._rng(update_num, training.rank)
            pairs, chooser_log = training.chooser.substitute(originals, training.model, rng)
            log.update({**chooser_log, "substituted": sum(a != b for a, b in zip(pairs, originals, strict=True))})
            batches = list(training.batcher.batches(pairs, sample["target"].device))
        losses, size, arguments = [], 0, (model, criterion, optimizer, update_num, ignore_grad)
        with training.chooser.watching(training.model, batches, log):
            for batch in batches:
                # Workers may split their batches differently, so only the last part may exchange gradients.
                alone = batch is not batches[-1] and training.group is not None and hasattr(model, "no_sync")
                with model.no_sync() if alone else contextlib.nullcontext():
                    loss, part_size, part_log = super().train_step(batch, *arguments)
                losses.append(loss.detach())
                size += part_size
                log.update(part_log)
        return sum(losses[1:], losses[0]), size, dict(log)

    def _rng(self, update: int, rank: int) -> np.random.Generator:
        """A generator for this update, micro-batch and worker, so that a resumed run draws as an unbroken one does."""
        last_update, micro_batch = self._last_micro_batch
        self._last_micro_batch = (update, micro_batch + 1 if update == last_update else 0)
        return np.random.default_rng([self._seed, *self._last_micro_batch, rank])

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        skipped = overflowed(optimizer)
        super().optimizer_step(optimizer, model, update_num)
        if self.training and isinstance(self.training.chooser, LearnedChooser) and not skipped:
            self.training.chooser.step(self.training.group)
            self.training.chooser.watch.record(update_num + 1)

    def zero_grad(self) -> None:
        """Called from `patches.py`, so that φ learns nothing from a step that θ drops."""
        if self.training and isinstance(self.training.chooser, LearnedChooser):
            self.training.chooser.zero_grad()

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> Step:
        autocast = Autocast(str(self.cfg.autocast), model)
        loss, size, log = autocast(super().valid_step)(self._decoding.known(sample), model, criterion)
        matched = autocast(self._decoding.count_correct)(sample, model)
        return (
            loss,
            size,
            {**log, "matched": matched, "same": self.count_same(sample, model, matched), "decoded": len(sample["id"])},
        )

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        AdversarialNll.reduce_metrics(logging_outputs)
        log_ratio(logging_outputs, "substituted", "substituted", "substitutable")

    def build_generator(self, models: list[Any], args: Any, *more: Any, **kwargs: Any) -> Any:
        generator = super().build_generator(models, args, *more, **kwargs)
        if (getattr(generator, "max_len_a", None), getattr(generator, "max_len_b", None)) == STOCK_LENGTH_LIMIT:
            generator.max_len_a, generator.max_len_b = self._length_limit()
        if hasattr(generator, "search"):
            if (constraint := self.constraint()) and self.cfg.beam_margin:
                constraint.margin = self.cfg.beam_margin
            generator.search = MaskedSearch(generator.search, self.masks(models), constraint)
        return generator

    def constraint(self) -> Constraint | None:
        """The form's grammar and schema. A folder from fairseq-preprocess has neither."""
        if self.cfg.no_grammar:
            return None
        return constraint_for(self._decoded_form, self.subwords, self.types, lambda: self._target_words)

    @functools.cached_property
    def _target_words(self) -> set[str]:
        form = self.forms.model
        return {word for pair in encode_all(form, self._stored_pairs()) for word in pair.target}.union(form.symbols)

    def masks(self, models: list[Any]) -> list[Mask]:
        if not all(isinstance(model, BARTModel) for model in models):
            return []
        if self.prepared:
            return [FirstToken(self.tgt_dict.bos(), self.subwords.target.start)]
        if (targets := self._training_side(self.cfg.target_lang)) is None:
            logger.warning("%s has no training targets to show whether <s> comes first", self.cfg.data)
            return []
        return [FirstToken(self.tgt_dict.bos(), bool(targets[0][0] == self.tgt_dict.bos()))]

    def _length_limit(self) -> tuple[int, int]:
        """--max-len-a and -b: training's largest ratio of target to source length, and twice its longest target."""
        sources, targets = map(self._training_side, (self.cfg.source_lang, self.cfg.target_lang))
        if sources is None or targets is None:
            return STOCK_LENGTH_LIMIT
        ratio = math.ceil(np.max(targets.sizes / sources.sizes))
        return ratio, max(STOCK_LENGTH_LIMIT[1], 2 * int(np.max(targets.sizes)))

    def inference_step(
        self,
        generator: Any,
        models: list[Any],
        sample: Batch,
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> Hypotheses:
        generate = Autocast(str(self.cfg.autocast), models[0])(self._decoding.generate)
        return generate(generator, models, sample, prefix_tokens, constraints)
