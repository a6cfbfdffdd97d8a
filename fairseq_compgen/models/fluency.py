"""Judges whether a person might say a generated sentence, by a discriminator on a frozen, pre-trained encoder.

It scores each seam that training lacks, having learned to tell the seams of the training sentences from those of
sentences broken on purpose. Shapes: N seams, E units of the encoder, F count features, K heads.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.augment.online.layers import padded
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.models.encoder.reader import Reader
from fairseq_compgen.models.fluency_seams import FEATURES, KNOWN_SEAM, SeamCounts, Seams, broken
from fairseq_compgen.models.hardware import has_bf16
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER, MASKED_ENCODER
from fairseq_compgen.pretrained.transformer import takes_autocast
from fairseq_compgen.runtime.pieces import spelled

REACH = 12
"""How many words the encoder reads on each side of the seams in question."""

COUNTED_WORDS, REAL_WORDS, BROKEN_WORDS = 150_000, 9_000, 50_000
"""Limits on the words whose runs are counted, and on the real and the broken words that the encoder reads."""

BREAKS_PER_SENTENCE, MOST_BREAKS = 40, 5_000
HEADS, UNITS, STEPS, REAL_BATCH, BROKEN_BATCH, READ_BATCH = 4, 32, 300, 96, 48, 32

LOWEST = -0.5
"""The lowest threshold, in logits. It rises if too many new seams of held-out real sentences are above it."""

KEPT = 0.85
"""The share of those seams that must pass."""

DOUBTFUL, MUCH_BETTER = 3.0, 2.0
"""In logits: how near the threshold a word is compared with its other form, and by how much that must win."""


class Fluency:
    def __init__(self, sentences: Sequence[Words], encoder: str) -> None:
        """Builds an untrained check. Use `learn` or `restored`."""
        distinct = sorted(set(map(tuple, filter(None, sentences))))
        random.Random(0).shuffle(distinct)
        self._sentences = [one.words for one in _limited((Seams(one, ()) for one in distinct), COUNTED_WORDS)]
        self._counts = SeamCounts(self._sentences)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            # The default encoder's states hardly tell `a apple` from `an apple`.
            name, layers = (MASKED_ENCODER, 3) if encoder == DEFAULT_ENCODER else (encoder, 4)
            self._reader = Reader.pretrained(name, layers).requires_grad_(False).eval()
            self._heads = _Heads(self._reader.size).eval()
        self._half = has_bf16() and takes_autocast(self._reader.transformer)
        self._forms = self._find_forms()
        words = {word for sentence in self._sentences for word in sentence}
        self._rivals = {word: form for word, form in self._forms.items() if form in words}
        for layer in self._reader.modules():
            if self._half and isinstance(layer, nn.Linear):
                layer.bfloat16()

    @classmethod
    def learn(cls, sentences: Sequence[Words], encoder: str) -> Fluency:
        fluency = cls(sentences, encoder)
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            fluency._train()
        return fluency

    @classmethod
    def restored(cls, state: dict[str, Tensor], sentences: Sequence[Words], encoder: str) -> Fluency:
        fluency = cls(sentences, encoder)
        fluency._heads.load_state_dict(state)
        return fluency

    def state(self) -> dict[str, Tensor]:
        return dict(self._heads.state_dict())

    def passes(self, sentences: Sequence[Words]) -> list[bool]:
        return [score <= 0 for score in self.oddness(sentences)]

    def oddness(self, sentences: Sequence[Words]) -> list[float]:
        """For each sentence, by how much its worst new seam is above the threshold, in logits."""
        scores = self._scores([self._counts.new(tuple(one)) for one in sentences])
        worst = [
            max((own[at] for at in own if not self._counts.excuses(words, at)), default=-math.inf)
            for words, own in zip(sentences, scores, strict=True)
        ]
        # A doubtful word is wrong if its other form fits much better: `an fig` by `a fig`.
        doubts = [
            (number, score, Seams((*words[:at], self._rivals[word], *words[at + 1 :]), (at, at + 1)))
            for number, (words, own) in enumerate(zip(sentences, scores, strict=True))
            for at, word in enumerate(words)
            if word in self._rivals and worst[number] <= 0 and not self._counts.fits(tuple(words), at)
            if (score := max(own.get(at, -math.inf), own.get(at + 1, -math.inf))) > -DOUBTFUL
        ]
        for (number, score, _), rival in zip(doubts, self._scores([one for *_, one in doubts]), strict=True):
            worst[number] = max(worst[number], score - max(rival.values()) - MUCH_BETTER)
        return worst

    @torch.no_grad()
    def _scores(self, seams: Sequence[Seams]) -> list[dict[int, float]]:
        """For each sentence, how far each of these seams is above the threshold."""
        found: list[dict[int, float]] = [{} for _ in seams]
        for places, states, features in self._read(seams):
            scores = self._heads(states, features).sum(dim=0).mean(dim=1) - self._heads.threshold
            for (number, at), score in zip(places, scores.tolist(), strict=True):
                found[number][at] = score
        return found

    def _train(self) -> None:
        """Trains each head without one fold of the real sentences, and sets the threshold on those that it left out."""
        sentences, heads = self._sentences, self._heads
        tries = min(BREAKS_PER_SENTENCE * len(sentences), MOST_BREAKS)
        wrong = _limited(broken(sentences, self._forms, self._counts, tries), BROKEN_WORDS)
        if not wrong:
            return
        real = _limited((Seams(one, range(len(one) + 1), one) for one in sentences), REAL_WORDS)
        (owner, *good), (edit, *bad) = self._table(real), self._table(wrong)
        # The rows of an edit's first and last seam, which may be the same.
        order, sizes = edit.argsort(stable=True), edit.bincount()
        ends = torch.stack([order[sizes.cumsum(0) - sizes], order[sizes.cumsum(0) - 1]], dim=1)
        held_out, is_new = functional.one_hot(owner % HEADS, HEADS).bool(), good[1][:, KNOWN_SEAM] == 0
        heads.standardize(*good)
        optimizer = torch.optim.AdamW(heads.train().parameters(), lr=2e-3, weight_decay=1.0, fused=True)
        steps = min(STEPS, 60 + len(wrong) // 8)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
        for _ in range(steps):
            kept = torch.multinomial(0.2 + 0.8 * is_new, REAL_BATCH, replacement=True)
            made = ends[torch.randint(len(ends), (BROKEN_BATCH,))].flatten()
            with torch.autocast("cpu", torch.bfloat16, enabled=self._half):
                scores = heads(*(torch.cat([one[kept], other[made]]) for one, other in zip(good, bad, strict=True)))
            false_alarms = functional.softplus(scores[:, :REAL_BATCH]) * ~held_out[kept]
            misses = functional.softplus(-scores[:, REAL_BATCH:].unflatten(1, (-1, 2)).logsumexp(dim=2))
            optimizer.zero_grad()
            (3 * false_alarms.mean() + misses.mean()).backward()
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            scores = heads.eval()(*(one[is_new] for one in good)).sum(dim=0)[held_out[is_new]]
        share = KEPT - 3 * math.sqrt(KEPT * (1 - KEPT) / max(1, len(scores)))  # a few odd rows prove nothing
        heads.threshold.fill_(max(LOWEST, scores.quantile(share).item()) if share > 0.5 else LOWEST)

    def _find_forms(self) -> dict[str, str]:
        """For each common word, the nearest in the embeddings of those that differ from it only in the last letter."""
        tokenizer, vectors = self._reader.tokenizer, self._reader.transformer.get_input_embeddings().weight
        words = Counter(word for sentence in self._sentences for word in sentence if word.isalpha())
        endings = ["", *sorted({word[-1].lower() for word in words} | set("abcdefghijklmnopqrstuvwxyz"))[:100]]
        forms = {}
        for word, _ in words.most_common(1000):
            pieces = tokenizer.encode(f" {word}", add_special_tokens=False).ids
            if len(pieces) != 1:
                continue
            piece = tokenizer.id_to_token(pieces[0])
            near = {
                row: word[:cut] + ending
                for cut in (None, -1)
                for ending in endings
                if word[:cut] and (row := tokenizer.token_to_id(piece[:cut] + ending)) not in (None, pieces[0])
            }
            if near:
                forms[word] = [*near.values()][torch.cosine_similarity(vectors[[*near]], vectors[pieces]).argmax()]
        return forms

    def _table(self, seams: Sequence[Seams]) -> tuple[Tensor, Tensor, Tensor]:
        places, states, features = zip(*self._read(seams), strict=True)
        return torch.tensor([number for some in places for number, _ in some]), torch.cat(states), torch.cat(features)

    def _read(self, seams: Sequence[Seams]) -> Iterator[tuple[list[tuple[int, int]], Tensor, Tensor]]:
        """Yields batches of seams: each one's sentence and place, the N x 2 x E states beside it, and N x F."""
        rows = []
        for number, one in enumerate(seams):
            for _, group in groupby(one.places, lambda at: at // (3 * REACH)):
                places = list(group)
                start = max(0, places[0] - REACH)
                ids, sides = self._pieces(one.words[start : places[-1] + REACH], [at - start for at in places])
                features = self._counts.features(one._replace(places=places))
                rows.append((ids, sides, [(number, at) for at in places], features))
        rows.sort(key=lambda row: len(row[0]))
        for first in range(0, len(rows), READ_BATCH):
            batch = rows[first : first + READ_BATCH]
            pieces = padded([row[0] for row in batch], -1)
            with torch.autocast("cpu", torch.bfloat16, enabled=self._half):
                states = self._reader.transformer(pieces.clamp(min=0), attention_mask=(pieces >= 0).long())[0]
            yield (
                [place for row in batch for place in row[2]],
                torch.cat([own[torch.tensor(row[1])] for own, row in zip(states, batch, strict=True)]).bfloat16(),
                torch.tensor([features for row in batch for features in row[3]]),
            )

    def _pieces(self, words: Words, places: Sequence[int]) -> tuple[list[int], list[tuple[int, int]]]:
        """The encoder's ids, and for each seam the last piece before it and the first after it."""
        text, word_at = spelled(words)
        encoded = self._reader.tokenizer.encode(text)
        ids = encoded.ids or [0]
        owners = [(piece, max(word_at[a:b])) for piece, (a, b) in enumerate(encoded.offsets) if word_at[a:b]]
        return ids, [
            (
                max((piece for piece, word in owners if 0 <= word < at), default=0),
                min((piece for piece, word in owners if word >= at), default=len(ids) - 1),
            )
            for at in places
        ]


class _Heads(nn.Module):
    """Small networks that each give a seam two logits for being wrong: one from its states, one from its counts."""

    threshold: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(nn.Linear(inputs, HEADS * UNITS) for inputs in (3 * size, FEATURES))
        self.weight = nn.Parameter(torch.randn(2, 1, HEADS, UNITS) / UNITS)
        self.bias = nn.Parameter(torch.zeros(2, 1, HEADS))
        self.register_buffer("threshold", torch.tensor(torch.inf))
        self.register_buffer("centre", torch.zeros(2 * size + FEATURES))
        self.register_buffer("spread", torch.ones(2 * size + FEATURES))

    def standardize(self, states: Tensor, features: Tensor) -> None:
        inputs = torch.cat([states.flatten(1), features], dim=1)
        self.centre, self.spread = inputs.mean(dim=0), inputs.std(dim=0, correction=0) + 0.1

    def forward(self, states: Tensor, features: Tensor) -> Tensor:
        """Returns 2 x N x K. The two logits are trained apart, so that neither leans on the other."""
        inputs, size = (torch.cat([states.flatten(1), features], dim=1) - self.centre) / self.spread, states.shape[2]
        left, right, features = inputs.split([size, size, FEATURES], dim=1)
        sides = functional.dropout(torch.cat([left, right, left * right], dim=1), 0.5, self.training)
        hidden = torch.stack([self.hidden[0](sides), self.hidden[1](features)]).unflatten(2, (HEADS, UNITS))
        return (functional.gelu(hidden) * self.weight).sum(dim=3) + self.bias


def _limited(seams: Iterable[Seams], words: int) -> list[Seams]:
    """The first sentences, until they have so many words."""
    kept = []
    for one in seams:
        kept.append(one)
        if (words := words - len(one.words)) <= 0:
            break
    return kept
