"""The shift-reduce splitter (section 2.3), run on many configurations at once.

Shapes: B questions of S words, N configurations, H hidden units, K the longest span.
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_compgen.models.lasp.encoder import WordEncoder
from fairseq_compgen.models.lasp.trajectory import FIN, SHIFT, Configuration, Question, Span, Trajectory
from fairseq_compgen.models.word_vectors import WordVectors

SpanVectors = Callable[[list[Span]], Tensor]
"""Gives the base parser's vector of each span."""

ILLEGAL = -1e4


class Stacks(NamedTuple):
    words: Tensor  # B x S x H, the vectors e of the questions
    rows: list[int]  # N, each configuration's question
    configurations: list[Configuration]
    elements: Tensor  # N x S x 2H: at each height the element's vector e, then the state s. Height 0 is the bottom.


class Splitter(nn.Module):
    def __init__(self, args: Namespace, source: Dictionary, vectors: WordVectors | None = None) -> None:
        super().__init__()
        self.max_span, self._hidden = args.max_span, 2 * (args.splitter_hidden_size // 2)
        hidden = self._hidden
        self.encoder = WordEncoder(args, source, args.splitter_embed_dim, hidden // 2, vectors)
        self.as_element = nn.Linear(2 * args.encoder_hidden_size, hidden)
        self.stack_gru = nn.GRUCell(hidden, hidden)
        self.choose = nn.Sequential(nn.Linear(3 * hidden, hidden), nn.Tanh(), nn.Linear(hidden, 3))
        self.key = nn.Linear(3 * hidden, 2 * hidden)
        self.dropout = nn.Dropout(args.dropout)

    def start(self, questions: Sequence[Question], rows: Sequence[int]) -> Stacks:
        words = self.encoder(questions)[1]
        elements = words.new_zeros(len(rows), words.size(1), 2 * self._hidden)
        return Stacks(words, list(rows), [Configuration(questions[row]) for row in rows], elements)

    def forward(self, stacks: Stacks) -> Tensor:
        """Returns log probabilities, N x (K + 2), indexed by action: SHIFT, REDUCE(1) to REDUCE(K), and FIN."""
        legal = [one.lengths(self.max_span) for one in stacks.configurations]
        facts = [
            (row, one.shifted, len(one.stack), one.buffer_is_empty, lengths.start, lengths.stop)
            for row, one, lengths in zip(stacks.rows, stacks.configurations, legal, strict=True)
        ]
        row, shifted, height, empty, least, beyond = torch.tensor(facts, device=stacks.words.device).T.unsqueeze(2)
        lengths = torch.arange(1, self.max_span + 1, device=row.device)
        can_take = (least <= lengths) & (lengths < beyond)
        can_do = torch.cat([empty == 0, can_take.any(dim=1, keepdim=True), empty == 1], dim=1)

        depths = (height + 1 - lengths).clamp(min=0).unsqueeze(2)
        top = stacks.elements.gather(1, depths.expand(-1, -1, stacks.elements.size(2)))
        state = self.dropout(torch.cat([top[:, 0], stacks.words[row[:, 0], shifted[:, 0]]], dim=1))
        # Stage 1 chooses the kind of action, and stage 2 attends to the element with which a span would start.
        shift, reduce, fin = self.choose(state).float().masked_fill(~can_do, ILLEGAL).log_softmax(dim=1).split(1, dim=1)
        attention = (top @ self.key(state).unsqueeze(2)).squeeze(2).float().masked_fill(~can_take, ILLEGAL)
        log_probs = torch.cat([shift, reduce + attention.log_softmax(dim=1), fin], dim=1)
        return log_probs.masked_fill(~torch.cat([can_do[:, :1], can_take, can_do[:, 2:]], dim=1), -torch.inf)

    def advance(self, stacks: Stacks, moves: Sequence[tuple[int, int]], vectors: SpanVectors) -> Stacks:
        """Applies the moves. Each is a configuration's number, which may repeat, and an action other than FIN."""
        after = [stacks.configurations[number].after(action) for number, action in moves]
        facts = [
            (number, stacks.rows[number], one.shifted - 1, len(one.stack), action != SHIFT)
            for (number, action), one in zip(moves, after, strict=True)
        ]
        number, row, word, height, reduced = torch.tensor(facts, device=stacks.words.device).T
        pushed = stacks.words[row, word]
        if spans := [one.stack[-1] for one in after if isinstance(one.stack[-1], Span)]:
            pushed = pushed.masked_scatter(
                reduced.bool().unsqueeze(1), self.as_element(vectors(spans)).tanh().type_as(pushed)
            )
        # Popped elements need no erasing: they lie above the new height. The GRU goes on from the element below.
        state = self.stack_gru(pushed, stacks.elements[number, height - 1, self._hidden :])
        elements = stacks.elements.index_select(0, number)
        elements[torch.arange(len(moves), device=row.device), height] = torch.cat([pushed, state], dim=1).type_as(
            elements
        )
        return Stacks(stacks.words, [stacks.rows[number] for number, _ in moves], after, elements)

    def log_probs(
        self, questions: Sequence[Question], trajectories: Sequence[tuple[int, Trajectory]], vectors: SpanVectors
    ) -> Tensor:
        """Returns the log probability of each (question's index, trajectory)."""
        stacks = self.start(questions, [row for row, _ in trajectories])
        totals = stacks.words.new_zeros(len(trajectories), dtype=torch.float32)
        live, step = list(range(len(trajectories))), 0
        while True:
            actions = [trajectories[number][1][step] for number in live]
            taken = self(stacks)[list(range(len(live))), actions]
            totals = totals.index_add(0, torch.tensor(live, device=totals.device), taken)
            if not (moves := [(number, action) for number, action in enumerate(actions) if action != FIN]):
                return totals
            stacks, live, step = self.advance(stacks, moves, vectors), [live[number] for number, _ in moves], step + 1
