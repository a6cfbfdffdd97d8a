"""Who chooses the online substitutions: chance (RandS2) or the augmenter φ (L2S2, Algorithm 2)."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from fairseq_compgen.corpus.forms import Forms
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll
from fairseq_compgen.models.augmenter import SIZES, Augmenter
from fairseq_compgen.spans.bank import Choice, SpanBank
from fairseq_compgen.spans.derivation import Node, opaque
from fairseq_compgen.spans.eligible import Site
from fairseq_compgen.spans.loops import DEEP_SHARE, Loops
from fairseq_compgen.tasks.batches import Batcher
from fairseq_compgen.tasks.config import L2S2Config
from fairseq_compgen.tasks.watch import Watch

Log = dict[str, float]

CACHED_TREES = 20_000


class Trees:
    """Between the model's pairs and derivations."""

    def __init__(self, bank: SpanBank, forms: Forms, reader: Callable[[Pair], Node] | None = None) -> None:
        self.bank, self._forms = bank, forms
        self._known = {forms.to_model(example.pair): example for example in bank.examples}
        # Parsing is slow. A reader is not, and its trees can be very large.
        self._derive = functools.lru_cache(0 if reader else CACHED_TREES)(lambda pair: bank.derive(pair, reader))

    def of(self, pair: Pair) -> Node:
        if known := self._known.get(pair):
            return known
        converted = self._forms.to_trees(pair)
        return self._derive(converted) if converted else opaque(pair)

    def render(self, pair: Pair) -> Pair | None:
        return self._forms.to_model(pair)


class RandomChooser:
    def __init__(self, trees: Trees, batcher: Batcher, cfg: L2S2Config) -> None:
        self.trees, self.bank, self.batcher = trees, trees.bank, batcher
        self._clean_share = cfg.clean_share
        self._loops = Loops(trees.bank, str(cfg.sampler))

    def substitute(self, pairs: list[Pair], model: Any, rng: np.random.Generator) -> tuple[list[Pair], Log]:
        """The batch with one substitution in each row that is not left clean. How deep to nest is left to chance."""
        wanted = np.flatnonzero(rng.random(len(pairs)) >= self._clean_share).tolist()
        changed: dict[int, Pair | None] = {}
        examples, choices = [], {}
        for row in wanted:
            example = self.trees.of(pairs[row])
            if self._loops and rng.random() < DEEP_SHARE and (deep := self._loops.deepened(example, rng)):
                changed[row] = self._rendered(deep)
            elif found := self.bank.choices(example):
                examples.append(example)
                choices[row] = found
        generated, log = self._generate(examples, list(choices.values()), model, rng) if choices else ([], {})
        changed.update(zip(choices, generated, strict=True))
        return [changed.get(row) or pair for row, pair in enumerate(pairs)], log

    def _generate(
        self, examples: Sequence[Node], choices: Sequence[list[Choice]], model: Any, rng: np.random.Generator
    ) -> tuple[list[Pair], Log]:
        generated = []
        for example, options in zip(examples, choices, strict=True):
            site, pool = options[rng.integers(len(options))]
            spans = self.bank.pools[pool]
            generated.append(self._apply(example, site, spans[rng.integers(len(spans))]))
        return generated, {}

    def _apply(self, example: Node, site: Site, span: int) -> Pair:
        new = self.bank.substituted(example, site, span)
        return (new and self._rendered(new.pair)) or self.trees.render(example.pair) or example.pair

    def _rendered(self, made: Pair) -> Pair | None:
        pair = self.trees.render(made)
        return pair if pair and self.batcher.fits(pair) else None


class LearnedChooser(RandomChooser):
    def __init__(
        self, trees: Trees, batcher: Batcher, cfg: L2S2Config, criterion: AdversarialNll, device: torch.device
    ) -> None:
        super().__init__(trees, batcher, cfg)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(cfg.seed)
            self.augmenter = Augmenter(self.bank, SIZES[str(cfg.augmenter_size)]).to(device)
        self.optimizer = torch.optim.Adam(self.augmenter.parameters(), lr=cfg.augmenter_lr, foreach=True)
        self._criterion, self._samples, self._device = criterion, cfg.augmenter_samples, device
        self._examples_since_step = 0
        self.watch = Watch(self.augmenter)

    def _generate(
        self, examples: Sequence[Node], choices: Sequence[list[Choice]], model: Any, rng: np.random.Generator
    ) -> tuple[list[Pair], Log]:
        """Algorithm 2, lines 10 to 17. φ learns from T samples of each example, and θ will train on the first."""
        actions = self.augmenter(examples, choices, self._samples, rng)
        generated = [
            self._apply(example, site, span)
            for example, substitutions in zip(examples, actions.substitutions, strict=True)
            for site, span in substitutions
        ]
        sample = {"actions": actions, "batches": self.batcher.batches(generated, self._device)}
        loss, count, log = self._criterion(model, sample)
        loss.backward()
        self._examples_since_step += count
        return generated[:: self._samples], log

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
        self.optimizer.zero_grad()
        self._examples_since_step = 0
