"""Who chooses the online substitutions: chance (RandS2) or the augmenter φ (L2S2, Algorithm 2)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll
from fairseq_compgen.models.augmenter import SIZES, Augmenter
from fairseq_compgen.spans.bank import Choice, SpanBank
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.spans.eligible import Site
from fairseq_compgen.tasks.batches import Batcher
from fairseq_compgen.tasks.config import L2S2Config

Log = dict[str, float]


class RandomChooser:
    def __init__(self, bank: SpanBank, batcher: Batcher, cfg: L2S2Config) -> None:
        self.bank, self.batcher = bank, batcher
        self._clean_share = cfg.clean_share
        self._derivations = {example.pair: example for example in bank.examples}

    def substitute(self, pairs: list[Pair], model: Any, rng: np.random.Generator) -> tuple[list[Pair], Log]:
        """The batch with one substitution in each row that is not left clean."""
        wanted = np.flatnonzero(rng.random(len(pairs)) >= self._clean_share).tolist()
        examples = {row: self._derivation(pairs[row]) for row in wanted}
        choices = {row: found for row, example in examples.items() if (found := self.bank.choices(example))}
        if not choices:
            return pairs, {}
        generated, log = self._generate([examples[row] for row in choices], list(choices.values()), model, rng)
        changed = dict(zip(choices, generated, strict=True))
        return [changed.get(row, pair) for row, pair in enumerate(pairs)], log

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
        return new.pair if new and self.batcher.fits(new.pair) else example.pair

    def _derivation(self, pair: Pair) -> Node:
        if pair not in self._derivations:
            self._derivations[pair] = self.bank.derive(pair)
        return self._derivations[pair]


class LearnedChooser(RandomChooser):
    def __init__(
        self, bank: SpanBank, batcher: Batcher, cfg: L2S2Config, criterion: AdversarialNll, device: torch.device
    ) -> None:
        super().__init__(bank, batcher, cfg)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(cfg.seed)
            self.augmenter = Augmenter(bank, SIZES[str(cfg.augmenter_size)]).to(device)
        self.optimizer = torch.optim.Adam(self.augmenter.parameters(), lr=cfg.augmenter_lr, foreach=True)
        self._criterion, self._samples, self._device = criterion, cfg.augmenter_samples, device
        self._examples_since_step = 0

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
