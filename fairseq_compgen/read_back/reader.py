"""The reader: a parser that is trained briefly on the training pairs, and says how far it doubts a new one.

It is the `encoder` model, without fairseq's trainer. Shapes: B pairs, S source and T target positions.
"""

from __future__ import annotations

import functools
import itertools
import math
import random
from argparse import Namespace
from collections.abc import Iterator, Sequence
from types import SimpleNamespace

import torch
from torch import Tensor
from torch.nn import functional

from fairseq_compgen.augment.online.layers import padded
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.progress import progress
from fairseq_compgen.decoding.vocabulary import OpenDictionary, Outputs
from fairseq_compgen.models.encoder.model import EncoderModel
from fairseq_compgen.models.encoder.reader import PRETRAINED
from fairseq_compgen.models.hardware import has_bf16
from fairseq_compgen.notations.forms import Form, Forms

MARGIN = 2.5
"""A pair passes if the reader's doubt is at most this many nats, which is odds of 12 to 1."""

ROOM, OWN_ROWS, OWN_SAMPLE = 2, 0.99, 600
"""The margin is at least ROOM times the doubt that OWN_ROWS of the reader's own rows stay within, in a sample."""

BATCH, READ_BATCH = 16, 48
RATE, PRETRAINED_RATE = 2e-3, 2e-4
FEWEST_UPDATES, MOST_UPDATES = 100, 800


class PairReader:
    def __init__(self, train: Sequence[Pair], form: Form, encoder: str) -> None:
        """Builds an untrained reader for pairs in the model's `form`. Call `learn` or `restore` next."""
        self._train = train
        self._source, self._target = OpenDictionary(), OpenDictionary()
        for pair in train:
            for dictionary, words in zip((self._source, self._target), pair, strict=True):
                for word in words:
                    dictionary.add_symbol(word)
        task = SimpleNamespace(source_dictionary=self._source, target_dictionary=self._target, subwords=None)
        task.forms, task.training_pairs = Forms(model=form), lambda: train
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            self._model = EncoderModel.build_model(Namespace(encoder=encoder), task).eval()
        self._weights = {name: weight for name, weight in self._model.named_parameters() if weight.requires_grad}
        self._autocast = torch.autocast("cpu", torch.bfloat16, enabled=has_bf16())

    def learn(self) -> None:
        """Trains as the `encoder`'s recipe does, for fewer updates."""
        updates = min(max(round(12 * math.sqrt(len(self._train))), FEWEST_UPDATES), MOST_UPDATES)
        groups: dict[float, list[Tensor]] = {RATE: [], PRETRAINED_RATE: []}
        for weight in self._weights.values():
            groups[PRETRAINED_RATE if getattr(weight, "param_group", None) == PRETRAINED else RATE].append(weight)
        optimizer = torch.optim.AdamW(
            [{"params": own, "lr": rate} for rate, own in groups.items()], betas=(0.9, 0.98), fused=True
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda done: min(10 * (done + 1), (updates - done) / 0.9) / updates
        )
        self._model.train()
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            for pairs in progress(
                itertools.islice(self._batches(), updates), "training the reader", "updates", updates
            ):
                self._loss(pairs).backward()
                torch.nn.utils.clip_grad_norm_(self._weights.values(), 1, foreach=True)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        self._model.eval()
        self.restore(self.state())  # so that it judges as it will when it comes from the cache

    def state(self) -> dict[str, Tensor]:
        return {name: weight.detach().half() for name, weight in self._weights.items()}

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor]) -> None:
        for name, weight in self._weights.items():
            weight.copy_(state[name])

    def passes(self, pairs: Sequence[Pair]) -> list[bool]:
        return [doubt <= self.margin for doubt in self.doubts(pairs)]

    @functools.cached_property
    def margin(self) -> float:
        """A reader that has not even learned its rows, as happens with long queries, would reject many right pairs."""
        own = self.doubts(self._train[:: len(self._train) // OWN_SAMPLE + 1])
        return max(MARGIN, ROOM * torch.tensor(own).quantile(OWN_ROWS, interpolation="lower").item())

    @torch.no_grad()
    def doubts(self, pairs: Sequence[Pair]) -> list[float]:
        """For each pair, by how many nats the reader prefers another target. It is 0 for its own first answer.

        The decoder judges the whole target, and so doubts any nesting that is new to it. The tagger judges each word
        and symbol, wherever it is nested. So that new combinations survive, the lesser doubt counts.
        """
        order = sorted(range(len(pairs)), key=lambda row: len(pairs[row].source))
        doubts: dict[int, float] = {}
        with self._autocast:
            for start in range(0, len(order), READ_BATCH):
                rows = order[start : start + READ_BATCH]
                doubts.update(zip(rows, self._doubts([pairs[row] for row in rows]).tolist(), strict=True))
        return [doubts[row] for row in range(len(pairs))]

    def _doubts(self, pairs: list[Pair]) -> Tensor:
        source, lengths, target = self._tensors(pairs)
        outputs = Outputs(source, self._source, self._target, len(self._target), copying=True)
        wanted = self._target.known(outputs.from_ids(target))
        log_probs, _, read = self._model(source, lengths, self._before(wanted), outputs.copy_ids)
        behind = log_probs.amax(dim=2) - log_probs.gather(2, wanted.unsqueeze(2)).squeeze(2)
        # A symbol that training lacks, such as a value of --values in other words, is beyond any reader.
        can_judge = wanted.ne(self._target.unk()).all(dim=1)
        targets = [ids[: len(pair.target)] for ids, pair in zip(wanted.tolist(), pairs, strict=True)]
        by_decoder = (behind * target.ne(self._target.pad())).sum(dim=1)
        return torch.minimum(by_decoder, self._model.encoder.tagger.doubt(read, targets)) * can_judge

    def _loss(self, pairs: Sequence[Pair]) -> Tensor:
        source, lengths, target = self._tensors(pairs)
        with self._autocast:
            output = self._model(source, lengths, self._before(target))
        wanted = self._model.get_targets({"target": target}, output)
        return -output[0].gather(2, wanted.unsqueeze(2)).squeeze(2)[target.ne(self._target.pad())].mean()

    def _batches(self) -> Iterator[Sequence[Pair]]:
        """Yields batches of similar length, epoch after epoch."""
        rng = random.Random(0)
        while True:
            rows = sorted(rng.sample(self._train, len(self._train)), key=lambda pair: max(map(len, pair)) // 8)
            count = -(-len(rows) // BATCH)
            for number in rng.sample(range(count), count):
                yield rows[number * len(rows) // count : (number + 1) * len(rows) // count]

    def _tensors(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor, Tensor]:
        """The B x S sources, their lengths, and the B x T targets."""
        sources, pad = [self._source.ids(pair.source) for pair in pairs], self._source.pad()
        targets = padded([self._target.ids(pair.target) for pair in pairs], pad)
        return padded(sources, pad), torch.tensor(list(map(len, sources))), targets

    def _before(self, target: Tensor) -> Tensor:
        """The decoder's input: </s>, and then the target without its own."""
        eos = self._target.eos()
        return functional.pad(target.masked_fill(target == eos, self._target.pad())[:, :-1], (1, 0), value=eos)
