"""Runs the search on a batch: copies unseen words, marks what was cut off, undoes subwords and forms, and reranks."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_compgen.augment.online.batches import Batch
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.decoding.search import broke_mask
from fairseq_compgen.decoding.vocabulary import OpenDictionary, Outputs
from fairseq_compgen.evaluation.exact_match import CUT_OFF, ILL_FORMED, NEVER_RIGHT
from fairseq_compgen.evaluation.lines import UNSURE
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.types import Types
from fairseq_compgen.runtime.beam import FORCED_END, joined
from fairseq_compgen.runtime.ranking import judged
from fairseq_compgen.subwords.codec import Subwords

Hypothesis = dict[str, Any]
Hypotheses = list[list[Hypothesis]]
"""For each sentence an n-best list in fairseq's format, sorted by `score`, the best first."""


class Decoding:
    def __init__(
        self, source: OpenDictionary, target: OpenDictionary, form: Form, subwords: Subwords, types: Types | None = None
    ) -> None:
        self._source, self._target, self._form, self._subwords = source, target, form, subwords
        self._types = types
        self._width = len(target)  # fairseq-generate may add words to the dictionary later

    def known(self, batch: Batch) -> Batch:
        """The batch as a model may see it, with <unk> for unseen words."""
        hide = self._target.known
        net_input = {name: hide(ids) if name.endswith("_tokens") else ids for name, ids in batch["net_input"].items()}
        target = batch.get("target")
        return {**batch, "net_input": net_input, "target": None if target is None else hide(target)}

    def _for_models(self, batch: Batch, models: list[Any]) -> tuple[Batch, Outputs]:
        known, src_tokens = self.known(batch), batch["net_input"]["src_tokens"]
        copying = all(getattr(model, "accepts_copy_ids", False) for model in models)
        outputs = Outputs(src_tokens, self._source, self._target, self._width, copying)
        if copying:
            known["net_input"]["copy_ids"] = outputs.copy_ids
            if all(getattr(model, "reads_any_word", False) for model in models):
                known["net_input"]["src_tokens"] = src_tokens
            if all(getattr(model, "stem_backoff", False) for model in models):
                known["net_input"]["src_tokens"] = self._source.by_stem(src_tokens)
            if all(getattr(model, "word_vectors", False) for model in models):
                known["net_input"]["open_ids"] = src_tokens
            if all(getattr(model, "word_shapes", False) for model in models):
                words = [[self._source[index] for index in row] for row in src_tokens.tolist()]
                read = models[0].encoder.shapes.read(words, known["net_input"]["src_tokens"])
                known["net_input"]["src_tokens"], known["net_input"]["shapes"] = read
        return known, outputs

    @torch.no_grad()
    def count_correct(self, batch: Batch, model: Any) -> int:
        """Counts the rows that greedy decoding gets right: each reference word is the best after the ones before it."""
        known, outputs = self._for_models(batch, [model])
        output = model(**known["net_input"])
        best = model.get_normalized_probs(output, log_probs=True).argmax(dim=2)
        target = outputs.from_ids(model.get_targets(batch, output))
        right = (best.eq(target) & target.ne(self._target.unk())) | target.eq(self._target.pad())
        return int(right.all(dim=1).sum())

    @torch.no_grad()
    def generate(
        self, generator: Any, models: list[Any], batch: Batch, prefix_tokens: Tensor | None, constraints: Tensor | None
    ) -> Hypotheses:
        if not hasattr(generator, "search"):  # --score-reference
            narrows = any(getattr(model, "narrows", False) for model in models)
            return generator.generate(
                models, self._for_models(self.known(batch), models)[0] if narrows else self.known(batch)
            )
        known, outputs = self._for_models(batch, models)
        generator.vocab_size = outputs.size
        generator.search.begin(outputs, generator.beam_size)
        if prefix_tokens is not None:
            prefix_tokens = self._target.known(outputs.from_ids(prefix_tokens))
        found: Hypotheses = generator.generate(models, known, prefix_tokens=prefix_tokens, constraints=constraints)

        length_penalty = generator.len_penalty if generator.normalize_scores else 0
        source_width = batch["net_input"]["src_tokens"].size(1)
        limit = min(int(generator.max_len_a * source_width + generator.max_len_b), generator.max_len - 1)
        for row, hypotheses in enumerate(found):
            if generator.search.forbids:  # if every hypothesis broke a mask, the best one stays
                allowed = [one for one in hypotheses if not broke_mask(one["positional_scores"]).any()]
                hypotheses[:] = allowed or hypotheses[:1]
            constraint = generator.search.constraint
            is_lost = constraint and (len(hypotheses[0]["tokens"]) > limit or not constraint.has_ended(row))
            if is_lost and (end := constraint.passed_end(row)):
                hypotheses[:] = [self._ended(hypotheses[0], end[0], end[1], length_penalty)]
        if all(hasattr(model, "rescore") for model in models):
            _rescore(models, found, length_penalty)

        for row, hypotheses in enumerate(found):
            for hypothesis in hypotheses:
                ids = outputs.to_ids(row, hypothesis["tokens"].tolist())
                if len(ids) > limit and hypothesis["positional_scores"][-1] < FORCED_END:
                    ids[-1] = self._target.open_index(CUT_OFF)
                hypothesis["tokens"] = hypothesis["tokens"].new_tensor(ids)
        self.make_official(batch, found, length_penalty)
        return found

    def _ended(self, like: Hypothesis, score: float, prefix: Sequence[int], length_penalty: float) -> dict[str, Any]:
        """A hypothesis for an end that the search did not take. Only its total score is known."""
        tokens = like["tokens"].new_tensor([*prefix, self._target.eos()])
        each = like["positional_scores"].new_full(tokens.shape, score / len(tokens))
        attention = like["attention"][..., : len(tokens)]
        total = each.sum() / len(tokens) ** length_penalty
        return like | {"tokens": tokens, "score": total, "positional_scores": each, "attention": attention}

    def make_official(self, batch: Batch, found: Hypotheses, length_penalty: float) -> None:
        """Rewrites the predictions, and the sources and references that fairseq will print, as the data set has them.

        Each score loses its penalties, and each list is sorted again. An ill-formed prediction scores -inf. One that
        must not be acted on is printed after `<unsure>`. Each hypothesis gains its `words`, which have no such mark.
        """
        form, subwords = self._form, self._subwords
        if type(form) is Form and not subwords:
            for hypothesis in itertools.chain(*found):
                hypothesis["words"] = self._target.decode(hypothesis["tokens"].tolist())
            return
        pieces = map(self._source.decode, batch["net_input"]["src_tokens"].tolist())
        sources = [subwords.source.merge(source) or source for source in pieces]

        def official(
            source: Words, scored: list[tuple[Tensor, float]], types: Types | None
        ) -> list[tuple[float, Words]]:
            written = [(joined(self._target.decode(ids.tolist()), subwords.target), score) for ids, score in scored]
            return [
                (penalty, pair.target if pair else words if words[:1] == (ILL_FORMED,) else (ILL_FORMED, *words))
                for (words, _), (penalty, pair) in zip(written, judged(source, written, form, types), strict=True)
            ]

        for source, hypotheses in zip(sources, found, strict=True):
            scored = [(one["tokens"], float(one["score"]) * len(one["tokens"]) ** length_penalty) for one in hypotheses]
            for hypothesis, (penalty, words) in zip(hypotheses, official(source, scored, self._types), strict=True):
                tokens = hypothesis["tokens"]
                is_faulty = NEVER_RIGHT.isdisjoint(words) and form.faults(Pair(form.sentence(source), words))
                printed = self._target.encode((UNSURE.strip(), *words) if is_faulty else words)
                hypothesis.update(words=words, tokens=printed.to(tokens.device))
                if penalty:
                    hypothesis["score"] = hypothesis["score"].double() - penalty / len(tokens) ** length_penalty
            hypotheses.sort(key=lambda hypothesis: -float(hypothesis["score"]))
            if self._types:  # a mended prediction may repeat another
                best = {hypothesis["words"]: hypothesis for hypothesis in reversed(hypotheses)}
                hypotheses[:] = [one for one in hypotheses if one is best[one["words"]]]
        if (target := batch.get("target")) is not None:
            decoded = (official(source, [(ids, 0)], None) for source, ids in zip(sources, target, strict=True))
            references = [self._target.encode(words) for [(_, words)] in decoded]
            batch["target"] = pad_sequence(references, batch_first=True, padding_value=self._target.pad()).to(target)
        rows = [self._source.encode(form.sentence(source)) for source in sources]
        batch["net_input"]["src_tokens"] = pad_sequence(rows, batch_first=True, padding_value=self._source.pad())


def _rescore(models: list[Any], found: Hypotheses, length_penalty: float) -> None:
    """Adds what the models can say only of a whole target, and sorts each list again."""
    rows = [row for row, hypotheses in enumerate(found) for _ in hypotheses]
    flat = [hypothesis for hypotheses in found for hypothesis in hypotheses]
    targets = [hypothesis["tokens"].tolist()[:-1] for hypothesis in flat]
    added = torch.stack([model.rescore(rows, targets) for model in models]).mean(dim=0)
    for hypothesis, more in zip(flat, added.tolist(), strict=True):
        hypothesis["score"] = hypothesis["score"] + more / len(hypothesis["tokens"]) ** length_penalty
    for hypotheses in found:
        hypotheses.sort(key=lambda hypothesis: -float(hypothesis["score"]))
