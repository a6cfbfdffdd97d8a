"""The training state of the task `l2s2_augment`: it builds the chooser, and saves and restores φ."""

from __future__ import annotations

import atexit
import logging
from typing import Any

from fairseq.criterions import CRITERION_REGISTRY

from fairseq_compgen.augment.online.choosers import LearnedChooser, RandomChooser, Trees
from fairseq_compgen.augment.online.stand_ins import STAND_INS
from fairseq_compgen.checks import Checks
from fairseq_compgen.checks.closed import has_real_sentences
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.notations.forms import Forms, encode_all
from fairseq_compgen.notations.glued import Unglued
from fairseq_compgen.read_back.judges import trained_judges
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.stored.checkpoints import SPANS_SETTING
from fairseq_compgen.stored.known import GOLD
from fairseq_compgen.subwords.found import find_subwords, refuse_numerals
from fairseq_compgen.tasks.config import l2s2_settings
from fairseq_compgen.tasks.precision import Autocast
from fairseq_compgen.tasks.pretrained import cut_vocabulary
from fairseq_compgen.tasks.training import Training, cached_analysis

logger = logging.getLogger(__name__)


class L2S2Training(Training):
    KEY = "l2s2_augment"

    def __init__(self, task: Any, trainer: Any) -> None:
        cfg = task.cfg
        super().__init__(task, trainer, l2s2_settings(cfg))
        self.warming_up = False
        self._check_flags(trainer.cfg)
        self.group = trainer.data_parallel_process_group if trainer.data_parallel_world_size > 1 else None
        self.rank = trainer.data_parallel_rank
        self.autocast = Autocast(str(cfg.autocast), self.model, trainer.cfg.common.amp, trainer.device)
        self._subwords = task.subwords
        if not task.prepared and (cfg.augmented or cfg.augmenter != "none"):
            self._subwords = find_subwords(self.pairs, trainer.cfg.bpe, trainer.cfg.tokenizer)
        self._mix_in(task.forms.model, self._subwords)
        if getattr(trainer.cfg.model, "cut_vocabulary", False):
            symbols = task.tgt_dict.encode(self._subwords.target.split(task.forms.model.symbols))
            cut_vocabulary(self.model, self.batcher.dataset, [*self.dataset.tgt, task.tgt_dict.known(symbols)])
        if getattr(getattr(self.model, "decoder", None), "generated", None) is not None:
            self.model.decoder.only_copy(_always_copied(self.dataset, self.model.encoder.as_target.tolist()))
        self.chooser = None if cfg.augmenter == "none" else self._build_chooser(task, trainer)

    def _check_flags(self, cfg: Any) -> None:
        if self._cfg.autocast == "bf16" and (cfg.common.fp16 or cfg.common.amp):
            raise CompgenError("--autocast bf16 cannot be used with --fp16 or --amp")
        if self._cfg.augmenter != "none" and 0 < self._max_update <= self._cfg.augmenter_warmup:
            logger.warning(
                "nothing will be substituted online in this run: --max-update %d is within --augmenter-warmup %d",
                self._max_update,
                self._cfg.augmenter_warmup,
            )
        elif self._cfg.augmenter != "none":
            atexit.register(self._warn_if_warming_up)  # epochs, patience or a time limit may also end the run early

    def _warn_if_warming_up(self) -> None:
        if self.warming_up:
            logger.warning(
                "nothing was substituted online: the run ended within --augmenter-warmup %d", self._cfg.augmenter_warmup
            )

    def _build_chooser(self, task: Any, trainer: Any) -> RandomChooser:
        cfg, forms, analysis = self._cfg, task.forms, self._prepared_analysis(task)
        if analysis is None:
            # fairseq-preprocess keeps empty lines
            pairs = [pair for pair in map(self._subwords.merge, self.pairs) if pair and all(pair)]
            if not pairs:
                raise CompgenError(f"{cfg.data}: every training row has an empty side")
            if not (task.prepared or self._subwords.has_bpe):
                refuse_numerals(pairs)
            forms = Forms(trees=Unglued.learn(pairs))
            analysis = cached_analysis(task.folder, encode_all(forms.trees, pairs))
        try:
            analysis.bank.require_substitutions()
        except NothingToSubstituteError as error:
            raise NothingToSubstituteError(f"{cfg.data}: {error}. --augmenter none trains without it") from None
        logger.info("%d spans from the aligner %s", len(analysis.bank.spans), analysis.aligner)
        self.analysis, self.settings[SPANS_SETTING] = analysis, analysis.digest()
        reader = task.prepared.data_set.derive if analysis.aligner == GOLD else None
        trees = Trees(analysis.bank, forms, reader, self._subwords)
        checks = self._checks(analysis, forms, cfg.reader or getattr(trainer.cfg.model, "encoder", None))
        if cfg.augmenter == "random":
            return RandomChooser(trees, checks, self.batcher, cfg)
        known: dict[str, Any] = {n: kind for n, kind in CRITERION_REGISTRY.items() if issubclass(kind, AdversarialNll)}
        if cfg.augmenter_criterion not in known:
            raise CompgenError(f"--augmenter-criterion must be {' or '.join(known)}, not {cfg.augmenter_criterion}")
        criterion = known[cfg.augmenter_criterion](task, per_token=cfg.augmenter_reward == "mean")
        criterion.nll = self.autocast(criterion.nll)  # only θ's passes: φ stays in full precision
        return LearnedChooser(trees, checks, self.batcher, cfg, criterion, trainer.device)

    def _checks(self, analysis: Analysis, forms: Forms, encoder: object) -> Checks:
        train = [tree.pair for tree in analysis.derivations]
        if not has_real_sentences(train, forms.trees):
            return Checks(analysis.bank)
        self.settings["--no-read-back"] = str(self._cfg.no_read_back)
        if self._cfg.no_read_back:
            logger.info("with --no-read-back, no model checks the substitutions")
            return Checks(analysis.bank)
        judges = trained_judges(
            train, forms, encoder if isinstance(encoder, str) else None
        )  # a transformer's is a config
        return Checks(analysis.bank, lambda: judges)

    def state_dict(self) -> dict[str, Any]:
        if not isinstance(chooser := self.chooser, LearnedChooser):
            return self._state()
        augmenter, optimizer = chooser.augmenter.state_dict(), chooser.optimizer.state_dict()
        return self._state(augmenter=augmenter, optimizer=optimizer, watched=chooser.watch.history)

    def restore(self, task_state: dict[str, Any], reset_optimizer: bool) -> None:
        """Restores φ if it was trained on the same spans, and also its optimiser unless θ's is being reset."""
        if not isinstance(self.chooser, LearnedChooser):
            return
        state = task_state.get(self.KEY, {})
        before = state.get("settings", {})
        if any(before.get(name) != self.settings[name] for name in (SPANS_SETTING, "--augmenter-size")):
            logger.info("the checkpoint has no augmenter for these spans, so a new one starts")
            return
        self.chooser.augmenter.load_state_dict(state["augmenter"])
        if not reset_optimizer:
            self.chooser.optimizer.load_state_dict(state["optimizer"])
            self.chooser.watch.history = state["watched"]


def _always_copied(dataset: Any, as_target: list[int]) -> list[int]:
    """The target words that never come without a source word that is copied as them."""
    copied, generated = set(map(dataset.tgt_dict.index, STAND_INS)), set(range(dataset.tgt_dict.nspecial))
    for row in range(len(dataset)):
        target, source = set(dataset.tgt[row].tolist()), {as_target[word] for word in dataset.src[row].tolist()}
        copied |= target & source
        generated |= target - source
    return sorted(copied - generated)
