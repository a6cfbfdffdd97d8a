"""What both tasks add to fairseq's translation task: raw words, a prepared folder's forms, and exact match."""

from __future__ import annotations

import functools
import gc
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
from fairseq import utils
from fairseq.data import data_utils
from fairseq.dataclass.configs import GenerationConfig
from fairseq.models import ARCH_CONFIG_REGISTRY, MODEL_DATACLASS_REGISTRY
from fairseq.tasks.translation import TranslationTask
from omegaconf import DictConfig, OmegaConf, open_dict
from torch import Tensor

from fairseq_compgen.augment.online.batches import Batch
from fairseq_compgen.core.pairs import Pair, words_of
from fairseq_compgen.criterions.logs import log_ratio
from fairseq_compgen.decoding.decoder import Decoding
from fairseq_compgen.decoding.vocabulary import OpenDictionary
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.evaluation.scorer import ExactMatchScorer
from fairseq_compgen.notations import PARSED
from fairseq_compgen.notations.forms import Form, Forms, encode_all
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.stored.prepared import Prepared
from fairseq_compgen.subwords.codec import Subwords
from fairseq_compgen.subwords.plan import stored_subwords
from fairseq_compgen.tasks import config, patches
from fairseq_compgen.tasks.data_bin import LANGUAGES
from fairseq_compgen.tasks.training import Training

Step = tuple[Tensor, int, dict[str, Any]]


class WordsTask(TranslationTask):
    TRAINING: type[Training]

    def __init__(self, cfg: Any, src_dict: OpenDictionary, tgt_dict: OpenDictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        patches.apply()  # for a program that has imported the plugin, and loads a checkpoint itself
        self.folder = Path(utils.split_paths(cfg.data)[0])
        self.prepared = Prepared.find(self.folder)
        self.training: Any = None
        self.forms = self.prepared.read_forms() if self.prepared else Forms()
        self.subwords = stored_subwords(self.prepared) if self.prepared else Subwords()
        self.types = self.prepared.types if self.prepared else None
        self._decoding = Decoding(src_dict, tgt_dict, self.forms.model, self.subwords, self.types)

    def keep_model_form(self) -> None:
        """Makes `inference_step` only join subwords, for a `Parser`, which decodes and reranks the targets itself."""
        self._decoding = Decoding(self.src_dict, self.tgt_dict, Form(), self.subwords)

    @functools.cached_property
    def _decoded_form(self) -> Form:
        return self.forms.model.for_decoding(self._stored_pairs)

    def _stored_pairs(self) -> list[Pair]:
        """The training pairs, or none if the run was shipped without its train.tsv."""
        return self.prepared.pairs("train") if self.prepared and (self.folder / "train.tsv").exists() else []

    @classmethod
    @exit_on_error()
    def setup_task(cls, cfg: Any, **kwargs: Any) -> WordsTask:
        config.check(cfg)
        folder = Path(utils.split_paths(cfg.data)[0])
        if not any(folder.glob("dict.*.txt")):
            raise CompgenError(f"{folder} is not a data folder; fairseq-compgen prepare makes one")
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

    def _training_side(self, language: str) -> Any:
        """One side of the training split, or None if the folder has none."""
        name = f"{self.cfg.train_subset}.{self.cfg.source_lang}-{self.cfg.target_lang}.{language}"
        dictionary = self.src_dict if language == self.cfg.source_lang else self.tgt_dict
        return data_utils.load_indexed_dataset(str(self.folder / name), dictionary, self.cfg.dataset_impl)

    def training_pairs(self) -> list[Pair]:
        """The training pairs in the model's tokens."""
        sources, targets = map(self._training_side, (self.cfg.source_lang, self.cfg.target_lang))
        if sources is None or targets is None:
            raise CompgenError(f"{self.cfg.data} has no split {self.cfg.train_subset!r}")
        rows = range(len(sources))
        return [
            Pair(self.src_dict.decode(sources[i].tolist()), self.tgt_dict.decode(targets[i].tolist())) for i in rows
        ]

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        """Fills in the defaults when a hydra config names an argparse architecture, such as ours or fairseq's BART.

        Such an architecture gets its defaults from `getattr`, and omegaconf answers None for whatever is not set.
        """
        if isinstance(cfg, DictConfig) and cfg.get("_name") in ARCH_CONFIG_REGISTRY.keys() - MODEL_DATACLASS_REGISTRY:
            args = Namespace(**cfg)
            ARCH_CONFIG_REGISTRY[cfg._name](args)
            model = super().build_model(args, from_checkpoint)
            with open_dict(cfg):
                cfg.update(vars(args))  # so that the checkpoint has them
            OmegaConf.set_struct(cfg, True)  # the trainer also relies on `getattr`
            return model
        return super().build_model(cfg, from_checkpoint)

    @exit_on_error()
    def begin_training(self, trainer: Any) -> Training:
        """Called from `patches.py`, just before the trainer looks for a checkpoint."""
        self.training = self.training or self.TRAINING(self, trainer)
        gc.freeze()  # spares the garbage collector the span bank: millions of objects that live as long as the run
        return self.training

    def state_dict(self) -> dict[str, Any]:
        return self.training.state_dict() if self.training else {}

    def count_same(self, sample: Batch, model: Any, matched: int) -> int:
        """Counts the greedy predictions that are tree matches. Without a parser those are the `matched` ones."""
        if self.forms.trees.name not in PARSED:
            return matched
        sample = {**sample, "net_input": dict(sample["net_input"])}
        model = self.training.model if self.training else model
        found = self.inference_step(self.build_generator([model], GenerationConfig(beam=1)), [model], sample)
        sources = map(self.src_dict.decode, sample["net_input"]["src_tokens"].tolist())
        references = map(Pair, sources, map(self.tgt_dict.decode, sample["target"].tolist()))
        predictions = (best.get("words") or self.tgt_dict.decode(best["tokens"].tolist()) for best, *_ in found)
        return sum(map(cast(Notation, self.forms.trees).same, references, predictions))

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        log_ratio(logging_outputs, "exact_match", "matched", "decoded", 100)
        log_ratio(logging_outputs, "tree_match", "same", "decoded", 100)

    def filter_indices_by_size(self, indices: np.ndarray, dataset: Any, *args: Any, **kwargs: Any) -> np.ndarray:
        kept = super().filter_indices_by_size(indices, dataset, *args, **kwargs)
        ExactMatchScorer.skipped = len(indices) - len(kept)
        return kept

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        sources = (self.forms.model.source(words_of(encode_fn(line))) for line in lines)
        tokens = [self.src_dict.encode(self.subwords.source.split(words) if words else ()) for words in sources]
        return tokens, [len(ids) for ids in tokens]
