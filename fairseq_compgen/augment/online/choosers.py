"""Chooses the online substitutions, at random (RandS2) or with the augmenter φ (L2S2, Algorithm 2).

`cfg` holds the flags of the task `l2s2_augment`, and `criterion` is the one that --augmenter-criterion names.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from fairseq_compgen.augment.online.augmenter import SIZES, Actions, Augmenter
from fairseq_compgen.augment.online.batches import Batch, Batcher
from fairseq_compgen.augment.online.stand_ins import STAND_INS, StandIns
from fairseq_compgen.augment.online.watch import Watch
from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.reshaping import whole_phrases
from fairseq_compgen.domains.table import reshaper_for
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.notations.own import OwnForm
from fairseq_compgen.spans.bank import Choice, SpanBank
from fairseq_compgen.spans.derivation import Node, opaque
from fairseq_compgen.spans.eligible import Site

Log = dict[str, float]
Made = tuple[Pair | None, Node]  # a new pair, if the substitution made one, and the example that it was made from

CACHED_TREES = 20_000


class Trees:
    """Finds the derivation of a pair as the model sees it, and writes a generated pair as the model must see it."""

    def __init__(
        self, bank: SpanBank, forms: Forms, reader: Callable[[Pair], Node] | None = None, subwords: Any = None
    ) -> None:
        """`reader` gives a benchmark's gold tree. `subwords` can `split` a pair into pieces, and `merge` those."""
        self.bank, self._forms, self._subwords = bank, forms, subwords
        self.known = {self.render(example.pair): example for example in bank.examples}
        # Parses are slow, so they are cached. A reader's trees are quick to make and can be very large.
        self._derive = functools.lru_cache(0 if reader else CACHED_TREES)(lambda pair: bank.derive(pair, reader))

    def of(self, pair: Pair) -> Node:
        if known := self.known.get(pair):
            return known
        words = self._subwords.merge(pair) if self._subwords else pair
        converted = words and self._forms.to_trees(words)
        return self._derive(converted) if converted else opaque(pair)

    def render(self, pair: Pair) -> Pair | None:
        words = self._forms.to_model(pair)
        return self._subwords.split(words) if words and self._subwords else words


class RandomChooser:
    def __init__(self, trees: Trees, checks: Checks, batcher: Batcher, cfg: Any) -> None:
        self.trees, self.bank, self.batcher = trees, trees.bank, batcher
        self._clean_share, self._checks = cfg.clean_share, checks
        self._reshaper = reshaper_for(trees.bank, str(cfg.sampler))
        self._phrases = whole_phrases(trees.bank, str(cfg.sampler)) if cfg.augmenter == "random" else None
        can_stand_in = str(cfg.sampler) == "balanced" and batcher.fits(Pair(STAND_INS, STAND_INS))
        read = trees.bank.form.read_roles.by_name if isinstance(trees.bank.form, OwnForm) else {}
        self._stand_ins = StandIns(filter(None, trees.known) if can_stand_in else (), read)

    def substitute(self, pairs: list[Pair], model: Any, rng: np.random.Generator) -> tuple[list[Pair], Log]:
        """Makes one substitution in each row that is not left clean. Nesting and edits are drawn at random."""
        wanted = np.flatnonzero(rng.random(len(pairs)) >= self._clean_share).tolist()
        changed: dict[int, Pair | None] = {}
        examples, choices, edited = [], {}, {}
        stand_ins = self._stand_ins if getattr(model, "accepts_copy_ids", False) else None
        for row in wanted:
            if stand_ins and rng.random() < stand_ins.share and (new := stand_ins.replaced(pairs[row], rng)):
                changed[row] = new if self.batcher.fits(new) else None
                continue
            if self._phrases and rng.random() < self._phrases.share:
                new = self.trees.render(self._phrases.made(rng))
                changed[row] = new if new and self.batcher.fits(new) else None
                continue
            example = self.trees.of(pairs[row])
            reshaper = self._reshaper
            if reshaper and rng.random() < reshaper.share and (reshaped := reshaper.reshaped(example, rng)):
                edited[row] = reshaped, example
            elif found := self.bank.choices(example):
                examples.append(example)
                choices[row] = found
        changed.update(zip(edited, self._accepted(list(edited.values())), strict=True))
        rows = list(choices)
        generated, log = self._generate(rows, examples, list(choices.values()), model, rng) if choices else ([], {})
        changed.update(zip(choices, generated, strict=True))
        return [changed.get(row) or pair for row, pair in enumerate(pairs)], log

    @contextmanager
    def watching(self, model: Any, batches: list[Batch], log: Log) -> Iterator[None]:
        """The task trains θ within this context, on `batches` made of the pairs that `substitute` returned."""
        yield

    def _generate(
        self, rows: list[int], examples: list[Node], choices: list[list[Choice]], model: Any, rng: np.random.Generator
    ) -> tuple[list[Pair | None], Log]:
        """Returns a new pair for each example, or None where a check rejects the substitution."""
        made = []
        for example, options in zip(examples, choices, strict=True):
            site, pool = options[rng.integers(len(options))]
            spans = self.bank.pools[pool]
            made.append(self._swapped(example, site, spans[rng.integers(len(spans))]))
        return self._accepted(made), {}

    def _swapped(self, example: Node, site: Site, span: int) -> Made:
        new = self.bank.substituted(example, site, span)
        return new.pair if new else None, example

    def _accepted(self, made: list[Made]) -> list[Pair | None]:
        """Each new pair as the model must see it, or None if it fails a check or does not fit a batch."""
        rendered = {
            at: (new, pair)
            for at, (new, example) in enumerate(made)
            if new and self._checks.passes(new, example.pair)
            if (pair := self.trees.render(new)) and self.batcher.fits(pair)
        }
        unknown = [at for at, (_, pair) in rendered.items() if pair not in self.trees.known]
        verdicts = dict(zip(unknown, self._checks.judged([rendered[at][0] for at in unknown]), strict=True))
        return [rendered[at][1] if at in rendered and verdicts.get(at, True) else None for at in range(len(made))]


class LearnedChooser(RandomChooser):
    def __init__(
        self, trees: Trees, checks: Checks, batcher: Batcher, cfg: Any, criterion: Any, device: torch.device
    ) -> None:
        super().__init__(trees, checks, batcher, cfg)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(cfg.seed)
            self.augmenter = Augmenter(self.bank, SIZES[str(cfg.augmenter_size)]).to(device)
        self.optimizer = torch.optim.Adam(self.augmenter.parameters(), lr=cfg.augmenter_lr, foreach=True)
        self._criterion, self._samples, self._device = criterion, cfg.augmenter_samples, device
        self._picks_hardest = str(cfg.augmenter_pick) == "hardest"
        self._examples_since_step = 0
        self._unrewarded: tuple[Actions, list[int], list[bool]] | None = None
        self.watch = Watch(self.augmenter)

    def _generate(
        self, rows: list[int], examples: list[Node], choices: list[list[Choice]], model: Any, rng: np.random.Generator
    ) -> tuple[list[Pair | None], Log]:
        """Algorithm 2, lines 10 to 17. φ learns from T samples of each example, and θ will train on one of them.

        A sample that fails a check earns φ nothing, so φ seeks pairs that are both hard and right.
        """
        actions = self.augmenter(examples, choices, self._samples or 1, rng)
        own = zip(examples, actions.substitutions, strict=True)
        generated = self._accepted([self._swapped(example, *swap) for example, swaps in own for swap in swaps])
        if not self._samples:
            self._unrewarded = actions, rows, [pair is not None for pair in generated]
            return generated, {}
        sample = {"actions": actions, "batches": self._to_score(generated)}
        loss, count, log = self._criterion(model, sample)
        picked = sample["rewards"].argmax(dim=1).tolist() if self._picks_hardest else [0] * len(examples)
        return [generated[row * self._samples + at] for row, at in enumerate(picked)], self._learn(loss, count, log)

    def _to_score(self, generated: list[Pair | None]) -> Iterator[Batch]:
        """Batches the pairs for θ to score. When picking the hardest, it skips training pairs: they earn φ nothing."""
        known = self.trees.known if self._picks_hardest else ()
        pairs = {row: pair for row, pair in enumerate(generated) if pair and pair not in known}
        rows = list(pairs)
        ids = torch.tensor(rows, device=self._device)
        for batch in self.batcher.batches(list(pairs.values()), self._device) if rows else ():
            yield batch | {"id": ids[batch["id"]]}

    @contextmanager
    def watching(self, model: Any, batches: list[Batch], log: Log) -> Iterator[None]:
        """With T = 0, φ's reward is read from the passes that train θ."""
        if not self._unrewarded:
            yield
            return
        (actions, rows, passed), self._unrewarded = self._unrewarded, None
        rewards = actions.probability.new_zeros(sum(batch["nsentences"] for batch in batches))

        def record(model: Any, positional: Any, net_input: dict[str, Any], output: Any) -> None:
            for batch in batches:
                if net_input.get("src_tokens") is batch["net_input"]["src_tokens"]:
                    rewards[batch["id"]] = self._criterion.nll(model, batch, output).float()

        with model.register_forward_hook(record, with_kwargs=True):
            yield
        log.update(self._learn(*self._criterion.rewarded(actions, rewards[rows] * rewards.new_tensor(passed))))

    def _learn(self, loss: torch.Tensor, count: int, log: Log) -> Log:
        loss.backward()
        self._examples_since_step += count
        return log

    def step(self, group: Any = None) -> None:
        """Updates φ from the micro-batches since the last step. Every worker of `group` must call this."""
        parameters = list(self.augmenter.parameters())
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        count = torch.tensor([float(self._examples_since_step)], device=self._device)
        summed = torch.cat([count, *(gradient.flatten() for gradient in gradients)])
        if group is not None:
            torch.distributed.all_reduce(summed, group=group)
        if summed[0] > 0 and summed.isfinite().all():
            means = (summed[1:] / summed[0]).split([parameter.numel() for parameter in parameters])
            for parameter, mean in zip(parameters, means, strict=True):
                parameter.grad = mean.view_as(parameter)
            self.optimizer.step()
        self.zero_grad()

    def zero_grad(self) -> None:
        self.optimizer.zero_grad()
        self._examples_since_step = 0
