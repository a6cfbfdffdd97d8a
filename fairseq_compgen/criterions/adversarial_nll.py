"""The augmenter's criterion (equation 6): make θ's negative log-likelihood large."""

from __future__ import annotations

from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from torch import Tensor

from fairseq_compgen.criterions.logs import log_ratio


@register_criterion("adversarial_nll")
class AdversarialNll(FairseqCriterion):
    """`--augmenter-criterion` selects this class. Its gradient reaches φ alone: θ only scores, without dropout."""

    LOGGED = ("augmenter_examples", "augmenter_reward", "augmenter_entropy")

    def __init__(self, task: Any, per_token: bool = True) -> None:
        super().__init__(task)
        self.per_token = per_token

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> tuple[Tensor, int, dict[str, float]]:
        """Scores the generated examples with θ, stores the B x T `rewards` in `sample`, and returns φ's loss.

        `sample` holds φ's `actions` for B examples, and `batches` of the B x T generated ones, numbered by `id`.
        """
        probability = sample["actions"].probability
        rewards = probability.new_zeros(probability.numel())
        training = model.training
        model.eval()
        for batch in sample["batches"]:
            rewards[batch["id"]] = self.nll(model, batch)
        model.train(training)
        sample["rewards"] = rewards.view_as(probability)
        return self.rewarded(sample["actions"], rewards)

    def rewarded(self, actions: Any, rewards: Tensor) -> tuple[Tensor, int, dict[str, float]]:
        """Returns φ's loss, given θ's loss on each of the B x T generated examples."""
        probability, entropy = actions.probability, actions.entropy
        rewards = rewards.view_as(probability)
        # The baseline is the mean over an example's samples, or with one sample each the mean over the batch.
        baseline = rewards.mean(dim=1, keepdim=True) if rewards.size(1) > 1 else rewards.mean()
        loss = -(probability * (rewards - baseline)).mean(dim=1).sum()
        log = {
            "augmenter_examples": len(rewards),
            "augmenter_reward": rewards.mean(dim=1).sum().item(),
            "augmenter_entropy": entropy.sum().item(),
        }
        return loss, len(rewards), log

    @torch.no_grad()
    def nll(self, model: Any, batch: dict[str, Any], output: Any = None) -> Tensor:
        """Returns each row's loss in nats, without padding. `output` is the model's, if it has run already."""
        output = model(**batch["net_input"]) if output is None else output
        log_probs, target = model.get_normalized_probs(output, log_probs=True), model.get_targets(batch, output)
        real = batch["target"].ne(self.padding_idx)
        nll = -log_probs.gather(2, target.unsqueeze(2)).squeeze(2).masked_fill(~real, 0).sum(dim=1)
        return nll / real.sum(dim=1) if self.per_token else nll

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        for name in ("augmenter_reward", "augmenter_entropy"):
            log_ratio(logging_outputs, name, name, "augmenter_examples", digits=4)
