"""The training state of the task `lasp`: the trajectory memory, and the source of each question's first trajectory."""

from __future__ import annotations

import logging
from typing import Any

import torch

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.tokens import closed, opened
from fairseq_compgen.domains.programs.projection import project
from fairseq_compgen.models.lasp.composition import PLACEHOLDERS
from fairseq_compgen.models.lasp.pieces import Example, Memory, read_memory
from fairseq_compgen.models.lasp.pretraining import ByCooccurrence, ByParser, Finder, Found, by_derivation, for_a_share
from fairseq_compgen.notations import calls_or_flat
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.context_classes import learn_context_classes
from fairseq_compgen.stored.known import HEURISTIC, OWN_ALIGNERS
from fairseq_compgen.stored.prepared import Prepared
from fairseq_compgen.tasks.config import LASP_SETTINGS
from fairseq_compgen.tasks.training import Training, cached_analysis

logger = logging.getLogger(__name__)

HEURISTIC_SHARE = 0.2
"""The share of the questions that a heuristic splits, as in the paper."""


class LaspTraining(Training):
    KEY = "lasp"

    def __init__(self, task: Any, trainer: Any) -> None:
        super().__init__(task, trainer, LASP_SETTINGS)
        self.workers, self._group = trainer.data_parallel_world_size, trainer.data_parallel_process_group
        self._mix_in(task.forms.model, task.subwords)
        if trainer.cfg.common.fp16 and not trainer.cfg.common.fp16_no_flatten_grads:
            logger.warning("under --fp16 both modules move at every update, unless --fp16-no-flatten-grads is given")
        self.memory = Memory(task.cfg.memory_size)
        # A parser that finds the first splits must be trained first, and search must mend them before they stick.
        parser, splitter = (300, 300) if task.cfg.pretraining == "parser" else (50, 850)
        self.parser_updates = parser if task.cfg.parser_updates is None else task.cfg.parser_updates
        self.splitter_updates = splitter if task.cfg.splitter_updates is None else task.cfg.splitter_updates
        self.settings["--splitter-updates"] = str(self.splitter_updates)
        if self.model.splitter:
            self.pretraining = self._pretraining(task)
            self._warn_of_missed_stage()

    def _warn_of_missed_stage(self) -> None:
        starts = {"the splitter's training": self.parser_updates}
        if not self._cfg.no_trajectory_search:
            starts["trajectory search"] = self.parser_updates + self.splitter_updates
        for stage, start in starts.items():
            if 0 < self._max_update <= start:
                logger.warning(
                    "--max-update %d ends the run before %s, which starts after update %d;"
                    " see --parser-updates and --splitter-updates",
                    *(self._max_update, stage, start),
                )
                return

    def _pretraining(self, task: Any) -> Finder:
        kind, max_span = str(task.cfg.pretraining), self.model.splitter.max_span
        if kind == "auto":
            kind = "induced" if self.model.composition.name == PLACEHOLDERS else "heuristic"
        pairs = [Pair(source, closed(target)) for source, target in self.pairs]
        if kind == "parser":
            return ByParser(self.model.parser)
        stored = self._prepared_analysis(task)
        forms = task.forms if stored else Forms()
        if kind == "heuristic":
            own = stored and stored.aligner == HEURISTIC
            heuristic = _by_derivation(stored, forms) if stored and own else ByCooccurrence(pairs, max_span)
            return for_a_share(heuristic, HEURISTIC_SHARE, task.cfg.seed)
        if stored is None or stored.aligner in OWN_ALIGNERS:
            in_trees = (forms.to_trees(pair) for pair in pairs)
            stored = cached_analysis(task.folder, [pair for pair in in_trees if pair and all(pair)])
        return _by_derivation(_with_every_phrase(stored, task.prepared), forms)

    def share_memory(self) -> None:
        """Gives every worker what each has stored in this update, in one order, so that their memories stay equal."""
        changes = [self.memory.take_changes()] * self.workers
        if self.workers > 1:
            torch.distributed.all_gather_object(changes, changes[0], self._group)
            for entries in changes:
                self.memory.update(entries)

    def state_dict(self) -> dict[str, Any]:
        return self._state(memory=self.memory.state_dict())

    def check_resumable(self, task_state: dict[str, Any], filename: str) -> None:
        self._keep_stages(task_state)
        super().check_resumable(task_state, filename)

    def _keep_stages(self, task_state: dict[str, Any]) -> None:
        """Without --splitter-updates, a run that is resumed keeps the number that it began with."""
        if self.KEY in task_state and self._cfg.splitter_updates is None:
            self.settings["--splitter-updates"] = task_state[self.KEY]["settings"]["--splitter-updates"]
            self.splitter_updates = int(self.settings["--splitter-updates"])

    def restore(self, task_state: dict[str, Any], reset_optimizer: bool) -> None:
        if self.KEY in task_state and not reset_optimizer:
            self._keep_stages(task_state)  # only the first worker has checked it
            self.memory.update(read_memory(task_state[self.KEY]["memory"]))


def _with_every_phrase(analysis: Analysis, prepared: Prepared | None) -> Analysis:
    """Free-form sentences keep only the phrases that are safe to exchange. The splitter learns more from them all."""
    if not any(tree.rule.has_surroundings for tree in analysis.derivations):
        return analysis
    pairs = [tree.pair for tree in analysis.derivations]
    trees = project(pairs, prepared.notation() if prepared else calls_or_flat(pairs), is_careful=False)
    return Analysis(analysis.aligner, trees, learn_context_classes(trees), analysis.form)


def _by_derivation(analysis: Analysis, forms: Forms) -> Finder:
    def key(pair: Pair | None) -> Pair | None:
        return pair and Pair(pair.source, opened(pair.target))

    known = {key(forms.to_model(tree.pair)): tree for tree in analysis.derivations}

    def find(pair: Pair, example: Example) -> Found:
        tree = known.get(key(pair))
        if not tree and (in_trees := forms.to_trees(pair)):
            tree = analysis.bank.derive(in_trees)
        return by_derivation(tree, example)

    return find
