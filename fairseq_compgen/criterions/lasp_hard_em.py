"""Hard EM (LASP, section 3): the parser learns from every stored trajectory, and the splitter from the best."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import torch
from fairseq import metrics, utils
from fairseq.criterions import FairseqCriterion, register_criterion
from torch import Tensor

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.criterions.logs import log_ratio
from fairseq_compgen.models.lasp.base_parser import Vectors
from fairseq_compgen.models.lasp.composition import PLACEHOLDERS
from fairseq_compgen.models.lasp.model import LaspModel
from fairseq_compgen.models.lasp.pieces import Example, SpanPair, Split
from fairseq_compgen.models.lasp.repair import Verdict, repair
from fairseq_compgen.models.lasp.search import as_in_training, search
from fairseq_compgen.models.lasp.splitter import Splitter
from fairseq_compgen.models.lasp.trajectory import Trajectory, tree_of

Log = dict[str, float]

COUNTS = (
    *("loss", "sample_size", "parser_loss", "parser_size", "splitter_loss", "splitter_size"),
    *("stages", "split", "splittable", "searched", "correct", "changed"),
)
"""Every step logs all of these, since fairseq adds up the workers' logs by position."""

TURN = 3
"""One update in this many trains the splitter. The others train the parser."""


class Stage(IntEnum):
    PARSER = 1
    """The base parser learns from whole questions."""
    SPLITTER = 2
    """Both modules learn from each question's first trajectory."""
    SEARCH = 3
    """Both learn from what trajectory search has found."""


@register_criterion("lasp_hard_em")
class LaspHardEm(FairseqCriterion):
    """Trains LASP. The task holds the settings, the trajectory memory and the pre-training."""

    def __init__(self, task: Any) -> None:
        super().__init__(task)
        self._cfg = task.settings

    def forward(self, model: LaspModel, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, int, Log]:
        """`sample` holds `pairs`, and in training the number of the `update`. Validation scores whole questions."""
        pairs: list[Pair] = sample["pairs"]
        examples = [Example(model.question(pair.source), pair.target, model.composition) for pair in pairs]
        log: Log = dict.fromkeys(COUNTS, 0) | {"nsentences": len(pairs), "ntokens": sample["ntokens"]}
        if "update" not in sample:
            return _logged("parser", *model.parser.loss(_span_pairs(examples, [])), log)

        stage = self._stage(model, sample["update"])
        log["stages"] = stage * len(pairs)
        splitter = model.splitter if stage > Stage.PARSER else None
        is_splitters_turn = sample["update"] % TURN == 0
        if splitter:
            with torch.no_grad(), utils.model_eval(model):
                self._pretrain(splitter, pairs, examples)
                if is_splitters_turn and stage is Stage.SEARCH:
                    log |= self._search(model, splitter, pairs, examples)

        rng = random.Random(int(torch.randint(2**62, ())))  # fairseq seeds torch at each update
        examples = [one._replace(question=model.with_rare_words_hidden(one.question, rng)) for one in examples]
        stored = [(one, self.task.training.memory.get(pair) or []) for pair, one in zip(pairs, examples, strict=True)]
        best = [(example, splits[0]) for example, splits in stored if splits]
        log.update(split=sum(bool(split) for _, split in best), splittable=len(pairs))
        if splitter and is_splitters_turn and best:
            return _logged("splitter", *_splitter_loss(model, splitter, best), log)
        taught = [(example, split) for example, splits in stored for split in splits]
        if not self._cfg.plain_em:
            # The splitter will sometimes miss a REDUCE, so the parser also learns the best split without half of them.
            taught += [(example, tuple(piece for piece in split if rng.random() < 0.5)) for example, split in best]
        return _logged("parser", *model.parser.loss(_span_pairs(examples, taught), self._cfg.label_smoothing), log)

    def _stage(self, model: LaspModel, update: int) -> Stage:
        start, length = self.task.training.parser_updates, self.task.training.splitter_updates
        if model.splitter is None or update < start:
            return Stage.PARSER
        is_searching = update >= start + length and not self._cfg.no_trajectory_search
        return Stage.SEARCH if is_searching else Stage.SPLITTER

    def _pretrain(self, splitter: Splitter, pairs: Sequence[Pair], examples: Sequence[Example]) -> None:
        """Gives the questions that the memory lacks their first trajectory."""
        training = self.task.training
        for pair, example in zip(pairs, examples, strict=True):
            if training.memory.get(pair) is None:
                pieces = training.pretraining(pair, example)
                training.memory.store(pair, [] if pieces is None else [example.fitted(pieces, splitter.max_span)])

    def _search(self, model: LaspModel, splitter: Splitter, pairs: Sequence[Pair], examples: Sequence[Example]) -> Log:
        """The E step: ranks the trajectories found now and before. It returns counts of questions, for the log."""
        memory, questions = self.task.training.memory, [example.question for example in examples]
        known: Vectors = {}
        vectors = model.span_vectors(known)
        found = search(splitter, questions, vectors, as_in_training(self._cfg.search_threshold), self._cfg.memory_size)
        remembered = [
            {example.trajectory(split) or (): split for split in reversed(memory.get(pair) or [])}
            for pair, example in zip(pairs, examples, strict=True)
        ]
        if missed := [(row, old) for row, splits in enumerate(remembered) for old in splits if old not in found[row]]:
            for (row, old), score in zip(missed, splitter.log_probs(questions, missed, vectors).tolist(), strict=True):
                found[row][old] = score

        trees = [{one: tree_of(question, one) for one in row} for question, row in zip(questions, found, strict=True)]
        parses = model.parser.parse((span for row in trees for tree in row.values() for _, span in tree.walk()), known)
        predicted = {span: options[0].sub_form for span, options in parses.items()}
        finest_first = model.composition.name == PLACEHOLDERS and not self._cfg.plain_em
        log: Log = {"searched": len(pairs), "correct": 0, "changed": 0}
        for row, example in enumerate(examples):
            judged = []
            for trajectory, log_prob in found[row].items():
                verdict, split = repair(trees[row][trajectory], predicted, example.gold, example.composition)
                before = remembered[row].get(trajectory)
                # A new trajectory needs a match to be kept. A remembered one changes only if it is now correct.
                is_better = (
                    verdict > Verdict.WRONG if before is None else verdict is Verdict.CORRECT and split != before
                )
                if is_better and example.allows(split, splitter.max_span):
                    judged.append((verdict, log_prob, split))
                elif before is not None:
                    judged.append((verdict, log_prob, before))
            was, now = memory.get(pairs[row]) or [], ranked(judged, example.gold, finest_first)
            memory.store(pairs[row], now)
            log["correct"] += any(verdict is Verdict.CORRECT for verdict, _, _ in judged)
            log["changed"] += list(map(set, now[:1])) != list(map(set, was[:1]))
        return log

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        for name, size in (("loss", "sample_size"), ("parser_loss", "parser_size"), ("splitter_loss", "splitter_size")):
            log_ratio(logging_outputs, name, name, size, 1 / math.log(2))
        log_ratio(logging_outputs, "split_share", "split", "splittable", 100)
        log_ratio(logging_outputs, "correct_share", "correct", "searched", 100)
        log_ratio(logging_outputs, "changed_share", "changed", "searched", 100)
        if stages := sum(log["stages"] for log in logging_outputs):
            metrics.log_scalar("stage", int(stages / sum(log["nsentences"] for log in logging_outputs)), weight=0)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def ranked(judged: Sequence[tuple[Verdict, float, Split]], gold: Words, finest_first: bool) -> list[Split]:
    """Sorts the splits by verdict, the correct ones first, and then by probability.

    A parser soon knows long spans by heart, and fewer actions are likelier, so by probability alone the splits grow
    coarser. `finest_first` prefers the split that has a span for more parts of the gold form.
    """

    def rank(one: tuple[Verdict, float, Split]) -> tuple[Verdict, int, float]:
        verdict, log_prob, split = one
        return verdict, sum(piece.meaning != gold for piece in split) if finest_first else 0, log_prob

    return [split for _, _, split in sorted(judged, key=rank, reverse=True)]


def _logged(module: str, loss: Tensor, size: int, log: Log) -> tuple[Tensor, int, Log]:
    value = loss.item()
    return loss, size, log | {"loss": value, "sample_size": size, f"{module}_loss": value, f"{module}_size": size}


def _span_pairs(examples: Sequence[Example], splits: Sequence[tuple[Example, Split]]) -> list[SpanPair]:
    """Lists the parser's training pairs, without repeats: the whole questions, and the spans of these splits."""
    found = [example.span_pairs(()) for example in examples] + [one.span_pairs(split) for one, split in splits if split]
    return list(dict.fromkeys(pair for pairs in found for pair in pairs))


def _splitter_loss(model: LaspModel, splitter: Splitter, known: Sequence[tuple[Example, Split]]) -> tuple[Tensor, int]:
    """Returns the negative log-likelihood of the best trajectories, and their number of actions."""
    questions = [example.question for example, _ in known]
    trajectories: list[Trajectory] = [example.trajectory(split) or () for example, split in known]
    vectors = model.span_vectors({})
    if spans := [span for pair in zip(questions, trajectories, strict=True) for span in tree_of(*pair).inner]:
        vectors(spans)  # caches them level by level, which takes fewer calls than action by action
    return -splitter.log_probs(questions, list(enumerate(trajectories)), vectors).sum(), sum(map(len, trajectories))
