"""The base parser (section 2.2): from a span to its vector and its sub-form.

Shapes: N spans, S items of a span, V target words. Output V + s copies item s: a placeholder if that is a span.
"""

from __future__ import annotations

from argparse import Namespace
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_compgen.augment.online.layers import padded
from fairseq_compgen.evaluation.exact_match import CUT_OFF
from fairseq_compgen.models.copy_head import reordered
from fairseq_compgen.models.lasp.encoder import WordEncoder
from fairseq_compgen.models.lasp.pieces import SpanPair
from fairseq_compgen.models.lasp.search import Beams
from fairseq_compgen.models.lasp.trajectory import Span
from fairseq_compgen.models.pointer import Encoded, GruPointerDecoder
from fairseq_compgen.models.word_vectors import WordVectors
from fairseq_compgen.spans.derivation import Pattern

Vectors = dict[Span, Tensor]
"""The vector of each span that has been encoded so far."""

MARGIN = 6.5
"""A beam drops a hypothesis that is this many nats behind its best."""

SIZES = (9, 22)
"""Spans are batched by their tokens, read and written: up to 9, up to 22, and more. That spares most padding."""


class Parse(NamedTuple):
    log_prob: float
    sub_form: Pattern


class BaseParser(nn.Module):
    def __init__(
        self, args: Namespace, source: Dictionary, target: Dictionary, vectors: WordVectors | None = None
    ) -> None:
        super().__init__()
        self.encoder = WordEncoder(args, source, args.encoder_embed_dim, args.encoder_hidden_size, vectors)
        size = args.encoder_embed_dim
        self.as_word = nn.Sequential(nn.Linear(2 * args.encoder_hidden_size, size), nn.Tanh(), nn.Linear(size, size))
        self.decoder = GruPointerDecoder(args, target)
        self._target, self._width, self._limit = target, len(target), 2 * args.longest_target
        self._vector_dropout = args.vector_dropout

    def add_vectors(self, spans: Iterable[Span], vectors: Vectors) -> None:
        """Adds the missing vectors of these spans and of all spans within them, the innermost first."""
        by_height: dict[int, dict[Span, None]] = defaultdict(dict)
        waiting = list(spans)
        while waiting:
            if (span := waiting.pop()) not in vectors:
                by_height[span.height][span] = None
                waiting += span.inner
        for _, level in sorted(by_height.items()):
            vectors.update(zip(level, self._encode(list(level), vectors).summary, strict=True))

    def _encode(self, spans: Sequence[Span], vectors: Vectors) -> Encoded:
        stand_ins = None
        if inner := [vectors[part] for span in spans for part in span.inner]:
            given = torch.stack(inner)
            if self.training and self._vector_dropout:
                given = given * (torch.rand_like(given[:, :1]) >= self._vector_dropout)
            stand_ins = self.as_word(given)
        words, states, summary = self.encoder(spans, stand_ins)
        copy_ids = padded([self._copy_ids(span) for span in spans], self._target.pad()).to(states.device)
        return Encoded(states, words, copy_ids.eq(self._target.pad()), summary, copy_ids, states.size(1))

    def _copy_ids(self, span: Span) -> list[int]:
        """Lists the output that copies each item. A word that either dictionary lacks gets one beyond V."""
        known, unk = self._target.indices, self._target.unk()
        return [
            self._width + at
            if isinstance(item, Span)
            else index
            if item.id != unk and (index := known.get(item.text, 0)) > unk
            else self._width + span.index(item)
            for at, item in enumerate(span)
        ]

    def _outputs(self, span: Span) -> dict[str | int, int]:
        """Maps each word of the span, and each placeholder's number, to the output that copies it."""
        holes = iter(range(len(span)))
        tokens = (next(holes) if isinstance(item, Span) else item.text for item in span)
        return dict(zip(tokens, self._copy_ids(span), strict=True))

    def loss(self, pairs: Sequence[SpanPair], smoothing: float = 0.0) -> tuple[Tensor, int]:
        """Returns the summed loss in nats and the number of tokens. Gradients reach inner spans by their vectors."""
        total = torch.stack([losses.sum() for _, losses in self._forced(pairs, smoothing)]).sum()
        return total, sum(len(sub_form) + 1 for _, sub_form in pairs)

    @torch.no_grad()
    def log_probs(self, pairs: Sequence[SpanPair]) -> list[list[float]]:
        """Returns the log probability of each token of each sub-form, and of its end."""
        found: dict[int, list[float]] = {}
        for rows, losses in self._forced(pairs):
            found.update(zip(rows, losses.neg().tolist(), strict=True))
        return [found[row][: len(sub_form) + 1] for row, (_, sub_form) in enumerate(pairs)]

    def _forced(self, pairs: Sequence[SpanPair], smoothing: float = 0.0) -> Iterator[tuple[list[int], Tensor]]:
        """Runs teacher forcing. Yields for each batch its rows, and the loss of each token."""
        vectors: Vectors = {}
        self.add_vectors((part for span, _ in pairs for part in span.inner), vectors)
        for rows in _by_size(len(span) + len(sub_form) for span, sub_form in pairs):
            encoded = self._encode([pairs[row][0] for row in rows], vectors)
            targets = [self._target_ids(*pairs[row]) for row in rows]
            target = padded(targets, self._target.pad()).to(encoded.states.device)
            previous = target.roll(1, dims=1).index_fill(1, target.new_zeros(1), self._target.eos())
            log_probs = self.decoder(previous, encoded)[0]
            right, spread = log_probs.gather(2, target.unsqueeze(2)).squeeze(2), log_probs[..., : self._width].mean(2)
            by_token = -((1 - smoothing) * right + smoothing * spread)
            yield rows, by_token.masked_fill(target.eq(self._target.pad()), 0)

    def _target_ids(self, span: Span, sub_form: Pattern) -> list[int]:
        outputs, known = self._outputs(span), self._target.indices
        return [*(outputs.get(token) or known.get(token, self._target.unk()) for token in sub_form), self._target.eos()]

    @torch.no_grad()
    def parse(self, spans: Iterable[Span], vectors: Vectors, beam: int = 1) -> dict[Span, list[Parse]]:
        """Finds the likeliest sub-forms of each distinct span, the best first."""
        distinct = list(dict.fromkeys(spans))
        self.add_vectors((part for span in distinct for part in span.inner), vectors)
        found: dict[Span, list[Parse]] = {}
        for rows in _by_size(2 * len(span) for span in distinct):
            batch = [distinct[row] for row in rows]
            for span, hypotheses in zip(batch, self._search(batch, vectors, beam), strict=True):
                tokens = {output: token for token, output in self._outputs(span).items()}
                found[span] = [
                    Parse(score, tuple(CUT_OFF if at < 0 else tokens.get(at, self._target[at]) for at in ids))
                    for score, ids in sorted(hypotheses, reverse=True)[:beam]
                ]
        return found

    def _search(self, spans: list[Span], vectors: Vectors, beam: int) -> list[list[tuple[float, tuple[int, ...]]]]:
        """Returns each span's hypotheses as (score, outputs). One that the length limit cut off ends in -1."""
        encoded, eos = self._encode(spans, vectors), self._target.eos()
        state: dict[str, Any] = {}
        beams = Beams(len(spans), eos, beam, MARGIN)
        for _ in range(self._limit + 1):
            previous = padded([ids[-1:] or (eos,) for _, _, ids in beams.live]).to(encoded.states.device)
            best = self.decoder(previous, encoded, state)[0][:, 0].topk(min(beam, self._width))
            if not (moves := beams.step(map(zip, best.values.tolist(), best.indices.tolist()))):
                break
            order = previous.new_tensor([parent for parent, _ in moves])
            encoded = reordered(encoded, order)
            self.decoder.reorder_incremental_state(state, order)
        for row, score, ids in beams.live:
            beams.ended[row].append((score, (*ids, -1)))
        return beams.ended


def _by_size(sizes: Iterable[int]) -> list[list[int]]:
    batches = defaultdict(list)
    for row, size in enumerate(sizes):
        batches[bisect_left(SIZES, size)].append(row)
    return list(batches.values())
