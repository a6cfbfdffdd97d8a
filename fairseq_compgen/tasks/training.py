"""What the task holds in a training run only: the mixed data, the chooser, and their state in a checkpoint."""

from __future__ import annotations

import atexit
import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from fairseq import utils
from fairseq.criterions import CRITERION_REGISTRY

from fairseq_compgen.benchmarks import BENCHMARKS, GOLD
from fairseq_compgen.corpus.files import check_version
from fairseq_compgen.corpus.forms import Forms, encode_all
from fairseq_compgen.corpus.glued import Unglued
from fairseq_compgen.corpus.pairs import Pair, fingerprint
from fairseq_compgen.corpus.prepared import SPANS
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError, exit_on_error
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.subwords.found import find_subwords, refuse_numerals
from fairseq_compgen.tasks.augmented import read_augmented
from fairseq_compgen.tasks.batches import Batcher
from fairseq_compgen.tasks.choosers import LearnedChooser, RandomChooser, Trees
from fairseq_compgen.tasks.config import run_settings
from fairseq_compgen.tasks.mixed_dataset import MixedDataset
from fairseq_compgen.tasks.precision import Autocast
from fairseq_compgen.tasks.pretrained import cut_vocabulary
from fairseq_compgen.tasks.span_cache import cached_analysis

logger = logging.getLogger(__name__)

VERSION = 1
KEY = "l2s2_augment"


class Training:
    def __init__(self, task: Any, trainer: Any) -> None:
        self._cfg = cfg = task.cfg
        self._max_update = trainer.cfg.optimization.max_update
        self.warming_up = False
        self._check_flags(task, trainer.cfg)
        self.group = trainer.data_parallel_process_group if trainer.data_parallel_world_size > 1 else None
        self.rank = trainer.data_parallel_rank
        self.model = trainer.get_model()
        """θ without the wrapper of several workers, which expects each of them to make the same forward passes."""
        self.autocast = Autocast(str(cfg.autocast), self.model, trainer.cfg.common.amp)

        task.load_dataset(cfg.train_subset, combine=True)
        self.dataset = dataset = task.dataset(cfg.train_subset)
        pairs = [
            Pair(task.src_dict.decode(dataset.src[row].tolist()), task.tgt_dict.decode(dataset.tgt[row].tolist()))
            for row in range(len(dataset))
        ]
        self.settings = {"the training data": fingerprint(pairs), "--augmented": "none", **run_settings(cfg)}
        self._subwords = task.subwords
        if not task.prepared and (cfg.augmented or cfg.augmenter != "none"):
            self._subwords = find_subwords(pairs, trainer.cfg.bpe, trainer.cfg.tokenizer)
        positions = utils.resolve_max_positions(task.max_positions(), self.model.max_positions())
        self.batcher = Batcher(dataset, positions, cfg.max_tokens)
        if cfg.augmented:
            augmented = read_augmented(Path(cfg.augmented), task.forms.model, self._subwords, self.batcher)
            self.settings["--augmented"] = augmented.fingerprint
            self.dataset = MixedDataset(dataset, augmented.rows, cfg.seed)
            logger.info("mixing %d generated pairs one to one with %d training pairs", len(augmented.rows), len(pairs))
        if getattr(trainer.cfg.model, "cut_vocabulary", False):
            symbols = task.tgt_dict.encode(self._subwords.target.split(task.forms.model.symbols))
            cut_vocabulary(self.model, dataset, [*self.dataset.tgt, task.tgt_dict.known(symbols)])
        self.chooser = None if cfg.augmenter == "none" else self._build_chooser(task, trainer, pairs)

    def _check_flags(self, task: Any, cfg: Any) -> None:
        if (
            cfg.checkpoint.best_checkpoint_metric == "exact_match"
            and not cfg.checkpoint.maximize_best_checkpoint_metric
        ):
            raise CompgenError("--best-checkpoint-metric exact_match needs --maximize-best-checkpoint-metric")
        if self._cfg.autocast == "bf16" and (cfg.common.fp16 or cfg.common.amp):
            raise CompgenError("--autocast bf16 cannot be used with --fp16 or --amp")
        if self._cfg.augmenter != "none" or self._cfg.augmented:
            if self._cfg.load_alignments:
                raise CompgenError("--load-alignments cannot be used with augmentation: new pairs have no alignments")
            if task.has_sharded_data(self._cfg.train_subset):
                raise CompgenError(f"augmentation needs one data folder, not the shards {self._cfg.data}")
        if self._cfg.augmenter != "none" and 0 < self._max_update <= self._cfg.augmenter_warmup:
            logger.warning(
                "nothing will be substituted in this run: --max-update %d is within --augmenter-warmup %d",
                self._max_update,
                self._cfg.augmenter_warmup,
            )
        elif self._cfg.augmenter != "none":
            atexit.register(self._warn_if_warming_up)  # when epochs, patience or time will end a run is not known yet

    def _warn_if_warming_up(self) -> None:
        if self.warming_up:
            logger.warning(
                "nothing was substituted: the run ended within --augmenter-warmup %d", self._cfg.augmenter_warmup
            )

    def _build_chooser(self, task: Any, trainer: Any, pairs: list[Pair]) -> RandomChooser:
        cfg = self._cfg
        stored = task.prepared and (cfg.train_subset, cfg.source_lang) == ("train", "src")
        folder = Path(utils.split_paths(cfg.data)[0])
        if stored:
            forms, analysis = task.forms, Analysis.load(folder / SPANS)
        else:
            # fairseq-preprocess keeps empty lines
            pairs = [pair for pair in map(self._subwords.merge, pairs) if pair and all(pair)]
            if not pairs:
                raise CompgenError(f"{cfg.data}: every training row has an empty side")
            if not (task.prepared or self._subwords):
                refuse_numerals(pairs)
            forms = Forms(trees=Unglued.learn(pairs))
            analysis = cached_analysis(folder, encode_all(forms.trees, pairs))
        try:
            analysis.bank.require_substitutions()
        except NothingToSubstituteError as error:
            raise NothingToSubstituteError(f"{cfg.data}: {error}. --augmenter none trains without it") from None
        logger.info("%d spans from the aligner %s", len(analysis.bank.spans), analysis.aligner)
        digest = hashlib.sha256(json.dumps(analysis.to_json()).encode()).hexdigest()
        self.settings["the spans and classes"] = digest[:12]
        gold = BENCHMARKS[task.prepared.name].gold if analysis.aligner == GOLD else None
        trees = Trees(analysis.bank, forms, gold.derive if gold else None, self._subwords)
        if cfg.augmenter == "random":
            return RandomChooser(trees, self.batcher, cfg)
        known: dict[str, Any] = {n: kind for n, kind in CRITERION_REGISTRY.items() if issubclass(kind, AdversarialNll)}
        if cfg.augmenter_criterion not in known:
            raise CompgenError(f"--augmenter-criterion must be {' or '.join(known)}, not {cfg.augmenter_criterion}")
        criterion = known[cfg.augmenter_criterion](task, per_token=cfg.augmenter_reward == "mean")
        criterion.nll = self.autocast(criterion.nll)  # θ's passes alone, so that φ stays in full precision
        return LearnedChooser(trees, self.batcher, cfg, criterion, trainer.device)

    def state_dict(self) -> dict[str, Any]:
        state: dict[str, Any] = {"format_version": VERSION, "settings": self.settings}
        if isinstance(self.chooser, LearnedChooser):
            state.update(augmenter=self.chooser.augmenter.state_dict(), optimizer=self.chooser.optimizer.state_dict())
            state["watched"] = self.chooser.watch.history
        return {KEY: state}

    @exit_on_error()
    def check_resumable(self, task_state: dict[str, Any], filename: str) -> None:
        """A checkpoint of another task has nothing to compare, and may be continued."""
        if KEY not in task_state:
            return
        check_version(filename, task_state[KEY]["format_version"], VERSION)
        before = task_state[KEY]["settings"]
        shared = [name for name in self.settings if name in before]
        if changed := [
            f"{n} (was {before[n]}, is {self.settings[n]})" for n in shared if before[n] != self.settings[n]
        ]:
            raise CompgenError(
                f"cannot resume from {filename}, since these have changed: {'; '.join(changed)}."
                " Put them back, or start a new run in another --save-dir"
            )

    def restore(self, task_state: dict[str, Any], reset_optimizer: bool) -> None:
        """φ comes along with θ if it was made for these spans. Its optimiser does so unless θ's is reset."""
        if not isinstance(self.chooser, LearnedChooser):
            return
        state = task_state.get(KEY, {})
        before = state["settings"] if state.get("format_version") == VERSION else {}
        if any(before.get(name) != self.settings[name] for name in ("the spans and classes", "--augmenter-size")):
            logger.info("the checkpoint has no augmenter for these spans, so a new one starts")
            return
        self.chooser.augmenter.load_state_dict(state["augmenter"])
        if not reset_optimizer:
            self.chooser.optimizer.load_state_dict(state["optimizer"])
            self.chooser.watch.history = state["watched"]

    def stop_if_finished(self, updates: int) -> None:
        """fairseq would train one update more at every rerun."""
        if 0 < self._max_update <= updates:
            logger.info(
                "done training: the checkpoint has %d updates, and --max-update is %d", updates, self._max_update
            )
            raise SystemExit(0)
