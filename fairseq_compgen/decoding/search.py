"""The step of fairseq's beam search, under masks and a grammar that say which tokens may come next.

Shapes: B sentences that are still searched, K hypotheses of each, N = B x K, t tokens so far, W outputs of the model.

A mask is a function that the task's `masks` method returns. This one allows only the source's words, and the end:

    def from_the_source(prefixes, rows, outputs):
        allowed = torch.zeros(len(rows), outputs.size, dtype=torch.bool, device=prefixes.device)
        return allowed.scatter(1, outputs.copy_ids[rows], True)

It does not change the scores of what it allows, except that a forced first token costs nothing. If no hypothesis can
obey the masks, the list holds only the best one, with a very low score.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import torch
from fairseq.search import BeamSearch
from torch import Tensor, nn

from fairseq_compgen.decoding.vocabulary import Outputs
from fairseq_compgen.runtime.constraint import TRIED, Constraint, Ranked
from fairseq_compgen.runtime.symbols import EOS

FORBIDDEN = -1e4
"""Added to a forbidden token's log probability. With -inf, fairseq would crash on a sentence that has no way to end."""

SAMPLED = 20
"""Under a grammar, sampling and fairseq's other searches choose among this many next tokens."""


class Mask(Protocol):
    def __call__(self, prefixes: Tensor, rows: Tensor, outputs: Outputs) -> Tensor:
        """True for the allowed next tokens: N x W, or W. `prefixes` is N x t, and `rows` has each one's batch row."""


class FirstToken(NamedTuple):
    """BART was pre-trained to begin with <s>. If its training targets do, <s> must come first. Elsewhere it is banned.

    Without this, a model that writes <s> in place of the first word goes on with the second, and the first is lost.
    """

    start: int
    forced: bool

    def __call__(self, prefixes: Tensor, rows: Tensor, outputs: Outputs) -> Tensor:
        is_start = torch.arange(outputs.size, device=prefixes.device) == self.start
        return is_start if self.forced and prefixes.size(1) == 0 else ~is_start


class MaskedSearch(nn.Module):
    """Wraps a generator's search `strategy`, such as fairseq's beam search or sampling, and applies the masks to it."""

    def __init__(self, strategy: Any, masks: Sequence[Mask] = (), constraint: Constraint | None = None) -> None:
        super().__init__()
        self.strategy, self.masks, self.constraint = strategy, masks, constraint

    @property
    def forbids(self) -> bool:
        return bool(self.masks or self.constraint)

    def __getattr__(self, name: str) -> Any:
        strategy = super().__getattr__("strategy")
        return strategy if name == "strategy" else getattr(strategy, name)

    def begin(self, outputs: Outputs, beam: int) -> None:
        """Resets the state for a new batch."""
        self._outputs, self.strategy.vocab_size = outputs, outputs.size
        self._rows = torch.arange(len(outputs.copy_ids), device=outputs.copy_ids.device)
        self._places = torch.full_like(self._rows, beam - 1, dtype=torch.float)
        if self.constraint:
            self.constraint.begin(outputs)

    def prune_sentences(self, unfinished: Tensor) -> None:
        self._rows, self._places = self._rows[unfinished], self._places[unfinished]
        self.strategy.prune_sentences(unfinished)

    def step(self, step: int, lprobs: Tensor, scores: Tensor, tokens: Tensor, ids: Tensor) -> tuple[Tensor, ...]:
        """From log probabilities, B x K x W, the best candidates of each sentence: scores, tokens and parents."""
        beam, flat = lprobs.size(1), lprobs.flatten(0, 1)
        for mask in self.masks:
            allowed = mask(tokens[:, 1:], self._rows.repeat_interleave(beam), self._outputs)
            if step == 0:  # a forced first token is shared by all hypotheses, so it does not count in their scores
                flat.masked_fill_(allowed & allowed.sum(dim=-1, keepdim=True).eq(1), 0)
            flat += torch.where(allowed, 0.0, FORBIDDEN)
        if self.constraint:
            self._constrain(self.constraint, step, lprobs, scores, tokens[:, 1:])
        candidates, words, parents = self.strategy.step(step, lprobs, scores, tokens, ids)
        if type(self.strategy) is BeamSearch and beam > 1:
            self._wait_for_leader(candidates[:, :beam], words[:, :beam].eq(self.eos))
        return candidates, words, parents

    def _constrain(self, constraint: Constraint, step: int, lprobs: Tensor, scores: Tensor, prefixes: Tensor) -> None:
        beam = lprobs.size(1)
        if type(self.strategy) is BeamSearch:
            totals = lprobs + scores[:, :, -1:] if step else lprobs[:, :1]  # at first all hypotheses are the same
            allowed = _allowed(constraint, totals, prefixes, self._rows.tolist(), beam)
        else:  # another search may choose any candidate of any hypothesis
            rows = self._rows.repeat_interleave(beam).tolist()
            allowed = _allowed(constraint, lprobs.flatten(0, 1).unsqueeze(1), prefixes, rows, SAMPLED).view_as(lprobs)
            allowed |= ~allowed.any(dim=2, keepdim=True)
        forbidden = torch.where(allowed, 0.0, FORBIDDEN)
        forbidden[..., self.eos] += torch.where(allowed[..., self.eos], 0.0, -FORBIDDEN / 4)  # so that dead ends end
        lprobs += forbidden

    def _wait_for_leader(self, scores: Tensor, ending: Tensor) -> None:
        """fairseq stops once K hypotheses have ended, so K short unlikely ones can crowd out a long likely one.

        This keeps the last place free until the best hypothesis ends. One that broke a mask waits for all that did not.
        """
        if self.forbids:
            scores.masked_fill_(ending & broke_mask(scores) & ~broke_mask(scores[:, :1]), -torch.inf)
        ending = ending & scores.isfinite()
        places = self._places.masked_fill(ending[:, 0], torch.inf)
        scores.masked_fill_(ending & (ending.cumsum(dim=1) > places.unsqueeze(1)), -torch.inf)
        self._places = places - ending.sum(dim=1)


def _allowed(constraint: Constraint, totals: Tensor, prefixes: Tensor, rows: list[int], wanted: int) -> Tensor:
    """The allowed candidates, B x K x W, given their total scores. Each sentence keeps `wanted` unfinished ones."""
    size, beam, width = totals.shape
    flat, histories = totals.flatten(1), prefixes.view(size, beam, -1 if prefixes.numel() else 0).tolist()
    first = [part.tolist() for part in flat.topk(min(TRIED * wanted, flat.size(1)))]

    def best(number: int, count: int) -> Ranked:
        if count == TRIED * wanted:
            return list(zip(*(part[number] for part in first), strict=True))
        return list(zip(*(part.tolist() for part in flat[number].topk(min(count, flat.size(1)))), strict=True))

    allowed = torch.zeros_like(flat, dtype=torch.bool)
    places: tuple[list[int], list[int]] = [], []
    for number, (row, end) in enumerate(zip(rows, totals[:, 0, EOS].tolist(), strict=True)):
        own = list(map(tuple, histories[number]))
        if (found := constraint.allowed(row, own, functools.partial(best, number), end, width, wanted)) is None:
            allowed[number] = True
        else:
            places[0].extend([number] * len(found))
            places[1].extend(candidate for _, candidate in found)
    allowed[places] = True
    return allowed.view_as(totals)


def broke_mask(log_probs: Tensor) -> Tensor:
    return log_probs < FORBIDDEN / 2
