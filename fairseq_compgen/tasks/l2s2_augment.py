"""The task `l2s2_augment`: fairseq's translation task with span substitution in its training batches."""

from __future__ import annotations

import contextlib
import gc
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from fairseq import metrics, utils
from fairseq.data import data_utils
from fairseq.data.encoders.gpt2_bpe import GPT2BPE
from fairseq.models.bart import BARTModel
from fairseq.search import BeamSearch
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationTask
from torch import Tensor

from fairseq_compgen.benchmarks import stored_forms
from fairseq_compgen.corpus.forms import Forms, encode_all
from fairseq_compgen.corpus.prepared import Prepared
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.evaluation.scorer import ExactMatchScorer
from fairseq_compgen.subwords.codec import Subwords, build_bpe
from fairseq_compgen.subwords.plan import stored_subwords
from fairseq_compgen.tasks import config, trainer_hook  # noqa: F401
from fairseq_compgen.tasks.batches import Batch
from fairseq_compgen.tasks.choosers import LearnedChooser
from fairseq_compgen.tasks.data_bin import LANGUAGES
from fairseq_compgen.tasks.decoding import Decoding, Hypotheses
from fairseq_compgen.tasks.hydra_model import with_defaults
from fairseq_compgen.tasks.precision import Autocast, overflowed
from fairseq_compgen.tasks.pretrained import TolerantGpt2, check_dictionary_on_loading, keep_first_token
from fairseq_compgen.tasks.search import PatientBeamSearch
from fairseq_compgen.tasks.training import Training
from fairseq_compgen.tasks.vocabulary import OpenDictionary

STOCK_LENGTH_LIMIT = (0, 200)

Step = tuple[Tensor, int, dict[str, Any]]


@register_task("l2s2_augment", dataclass=config.L2S2Config)
class L2S2AugmentTask(TranslationTask):
    def __init__(self, cfg: config.L2S2Config, src_dict: OpenDictionary, tgt_dict: OpenDictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self.prepared = Prepared.find(Path(utils.split_paths(cfg.data)[0]))
        self.training: Training | None = None
        self.forms = stored_forms(self.prepared) if self.prepared else Forms()
        self.subwords = stored_subwords(self.prepared) if self.prepared else Subwords()
        """Those of a prepared folder, which the task makes and undoes itself."""
        self._decoding = Decoding(src_dict, tgt_dict, self.forms.model, self.subwords)
        self._last_micro_batch = (-1, 0)
        self._seed, self._warmup = cfg.seed, cfg.augmenter_warmup  # omegaconf is too slow to ask at every step

    @classmethod
    @exit_on_error()
    def setup_task(cls, cfg: config.L2S2Config, **kwargs: Any) -> L2S2AugmentTask:
        config.check(cfg)
        folder = Path(utils.split_paths(cfg.data)[0])
        if not any(folder.glob("dict.*.txt")):
            raise CompgenError(f"{folder} is not a data folder; compgen prepare makes one")
        return super().setup_task(cfg, **kwargs)

    @classmethod
    def load_dictionary(cls, filename: str) -> OpenDictionary:
        return OpenDictionary.load(filename)

    @exit_on_error()
    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any) -> None:
        is_train = split == self.cfg.train_subset
        if is_train and self.training and not self.has_sharded_data(split):
            self.datasets[split] = self.training.dataset
            return
        try:
            super().load_dataset(split, epoch, combine, **kwargs)
        except FileNotFoundError:
            raise CompgenError(f"{self.cfg.data} has no split {split!r}") from None
        dataset = self.datasets[split]
        pairs = encode_all(self.forms.model, self.prepared.pairs(split)) if self.prepared and not is_train else []
        if len(pairs) == len(dataset) and self.cfg.source_lang == LANGUAGES[0]:
            pairs = list(map(self.subwords.split, pairs))
            # Binarising lost the unseen words. Rows may also have been truncated, and must stay so.
            dataset.src = [
                self.src_dict.encode(p.source[: n - 1]) for p, n in zip(pairs, dataset.src_sizes, strict=True)
            ]
            dataset.tgt = [self.tgt_dict.encode(pair.target) for pair in pairs]

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(with_defaults(cfg), from_checkpoint)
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

    @exit_on_error()
    def begin_training(self, trainer: Any) -> Training:
        """Called by trainer_hook, just before the trainer looks for a checkpoint."""
        self.training = self.training or Training(self, trainer)
        gc.freeze()  # the bank is millions of objects that live as long as the run
        return self.training

    def state_dict(self) -> dict[str, Any]:
        return self.training.state_dict() if self.training else {}

    def train_step(
        self, sample: Batch, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> Step:
        training = self.training or self._not_begun()
        criterion = training.autocast(criterion.__call__)
        if training.chooser is None:
            return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)
        # Workers sum their logs by position, so each must have every key, even for a dummy batch.
        log: Counter[str] = Counter(dict.fromkeys(AdversarialNll.LOGGED, 0))
        log.update(substituted=0, substitutable=sample["nsentences"])
        batches = [sample]
        training.warming_up = update_num < self._warmup
        if not training.warming_up and not ignore_grad:
            originals = training.batcher.pairs(sample)
            rng = self._rng(update_num, training.rank)
            pairs, chooser_log = training.chooser.substitute(originals, training.model, rng)
            log.update({**chooser_log, "substituted": sum(a != b for a, b in zip(pairs, originals, strict=True))})
            batches = list(training.batcher.batches(pairs, sample["target"].device))
        losses, size = [], 0
        for batch in batches:
            # Workers may split their batches differently, so only the last part may exchange gradients.
            alone = batch is not batches[-1] and training.group is not None and hasattr(model, "no_sync")
            with model.no_sync() if alone else contextlib.nullcontext():
                loss, part_size, part_log = super().train_step(
                    batch, model, criterion, optimizer, update_num, ignore_grad
                )
            losses.append(loss.detach())
            size += part_size
            log.update(part_log)
        return sum(losses[1:], losses[0]), size, dict(log)

    def _not_begun(self) -> Training:
        raise RuntimeError("call Trainer.load_checkpoint before training, as fairseq-train does")

    def _rng(self, update: int, rank: int) -> np.random.Generator:
        """A function of the seed, update, micro-batch and worker alone, so a resumed run draws what it would have."""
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
        """Called by trainer_hook, so that φ learns nothing from a step that θ drops."""
        if self.training and isinstance(self.training.chooser, LearnedChooser):
            self.training.chooser.zero_grad()

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> Step:
        autocast = Autocast(str(self.cfg.autocast), model)
        loss, size, log = autocast(super().valid_step)(self._decoding.known(sample), model, criterion)
        matched = autocast(self._decoding.count_correct)(sample, model)
        return loss, size, {**log, "matched": matched, "decoded": len(sample["id"])}

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        AdversarialNll.reduce_metrics(logging_outputs)
        shares = [("substituted", "substituted", "substitutable", 1), ("exact_match", "matched", "decoded", 100)]
        for name, part, whole, scale in shares:
            if total := float(sum(log.get(whole, 0) for log in logging_outputs)):
                count = float(sum(log.get(part, 0) for log in logging_outputs))
                metrics.log_scalar(name, scale * count / total, total, round=3)

    def filter_indices_by_size(self, indices: np.ndarray, dataset: Any, *args: Any, **kwargs: Any) -> np.ndarray:
        kept = super().filter_indices_by_size(indices, dataset, *args, **kwargs)
        ExactMatchScorer.skipped = len(indices) - len(kept)
        return kept

    def build_generator(self, models: list[Any], args: Any, *more: Any, **kwargs: Any) -> Any:
        generator = super().build_generator(models, args, *more, **kwargs)
        if (getattr(generator, "max_len_a", None), getattr(generator, "max_len_b", None)) == STOCK_LENGTH_LIMIT:
            generator.max_len_a, generator.max_len_b = self._length_limit()
        if type(getattr(generator, "search", None)) is BeamSearch and generator.beam_size > 1:
            generator.search = PatientBeamSearch(self.tgt_dict)
        if hasattr(generator, "search") and all(isinstance(model, BARTModel) for model in models):
            targets = self._training_side(self.cfg.target_lang)
            if targets is not None:
                keep_first_token(generator.search, self.tgt_dict.bos(), forced=targets[0][0] == self.tgt_dict.bos())
        return generator

    def _training_side(self, language: str) -> Any:
        """None if the folder is only for decoding."""
        name = f"{self.cfg.train_subset}.{self.cfg.source_lang}-{self.cfg.target_lang}.{language}"
        dictionary = self.src_dict if language == self.cfg.source_lang else self.tgt_dict
        path = Path(utils.split_paths(self.cfg.data)[0], name)
        return data_utils.load_indexed_dataset(str(path), dictionary, self.cfg.dataset_impl)

    def _length_limit(self) -> tuple[int, int]:
        """Room for twice the longest training target, and beyond that for what long sources gave in training."""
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

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        sources = (self.forms.model.source(tuple(encode_fn(line).split())) for line in lines)
        tokens = [self.src_dict.encode(self.subwords.source.split(words) if words else ()) for words in sources]
        return tokens, [len(ids) for ids in tokens]
