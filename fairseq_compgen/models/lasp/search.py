"""Trajectory search (section 3.1), and the beam over trajectories that decoding uses."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import torch

from fairseq_compgen.models.lasp.splitter import SpanVectors, Splitter
from fairseq_compgen.models.lasp.trajectory import FIN, SHIFT, Question, Trajectory

Proposal = Callable[[list[float]], list[int]]
"""The actions to try, from the log probability of each."""


def as_in_training(threshold: float) -> Proposal:
    """The likeliest action. Beside SHIFT or FIN, also a REDUCE that is likelier than τ. Of a REDUCE, two lengths."""

    def propose(log_probs: list[float]) -> list[int]:
        onward = SHIFT if log_probs[SHIFT] > log_probs[FIN] else FIN
        lengths = sorted(range(1, len(log_probs) - 1), key=lambda length: -log_probs[length])
        reduce = 1 - math.exp(log_probs[onward])
        if reduce > 0.5:
            return lengths[:2]
        return [onward, lengths[0]] if reduce > threshold else [onward]

    return propose


def within(margin: float) -> Proposal:
    """Every action that is at most this many nats behind the best."""

    def propose(log_probs: list[float]) -> list[int]:
        least = max(log_probs) - margin
        return [action for action in range(FIN, len(log_probs) - 1) if not log_probs[action] < least]

    return propose


@torch.no_grad()
def search(
    splitter: Splitter,
    questions: Sequence[Question],
    vectors: SpanVectors,
    propose: Proposal,
    width: int,
    margin: float = math.inf,
) -> list[dict[Trajectory, float]]:
    """For each question, up to `width` trajectories with their log probabilities, within `margin` of the best."""
    stacks = splitter.start(questions, range(len(questions)))
    scores = [0.0] * len(questions)
    ended: list[list[tuple[float, Trajectory]]] = [[] for _ in questions]
    while scores:
        options: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
        for number, log_probs in enumerate(splitter(stacks).nan_to_num(nan=0, neginf=-math.inf).tolist()):
            legal = (action for action in propose(log_probs) if log_probs[action] > -math.inf)
            options[stacks.rows[number]] += [(scores[number] + log_probs[action], number, action) for action in legal]
        moves, scores = [], []
        for row, choices in options.items():
            choices.sort(reverse=True)
            least = max([one[0] for one in choices[:1]] + [score for score, _ in ended[row]]) - margin
            for score, number, action in (choice for choice in choices[:width] if choice[0] >= least):
                if action == FIN:
                    ended[row].append((score, (*stacks.configurations[number].trajectory, FIN)))
                else:
                    moves.append((number, action))
                    scores.append(score)
        stacks = splitter.advance(stacks, moves, vectors) if moves else stacks
    return [{trajectory: score for score, trajectory in sorted(found, reverse=True)[:width]} for found in ended]
