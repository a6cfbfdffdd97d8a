"""The backend of an export. It reads only data from the export's folder, and never its code."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from fairseq_compgen.core.files import damaged
from fairseq_compgen.core.markers import CUT_OFF
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.types import Types
from fairseq_compgen.runtime.backend import Found, Hypothesis
from fairseq_compgen.runtime.beam import FORCED_END, Ended, joined, search
from fairseq_compgen.runtime.constraint import Constraint, Prefix, constraint_for
from fairseq_compgen.runtime.doubt import Doubt
from fairseq_compgen.runtime.graphs import EncoderNetwork, LstmNetwork
from fairseq_compgen.runtime.parser import Parser
from fairseq_compgen.runtime.symbols import EOS, PAD, UNK
from fairseq_compgen.stored.export import MANIFEST, Manifest, digest
from fairseq_compgen.subwords.codec import SentencePiece, Subwords


def open_export(folder: Path, forms: Iterable[type[Form]]) -> Parser:
    """`folder` holds the manifest, which must name one of the `forms`."""
    manifest = Manifest.read(folder)
    with damaged(folder / MANIFEST):
        form = {kind.name: kind for kind in forms}[manifest.form["name"]](**manifest.form["learned"])
        types = Types(**manifest.types) if manifest.types else None
        return Parser(OnnxBackend(folder, manifest, form, types), form, Doubt.load(folder), types)


class OnnxBackend:
    def __init__(self, folder: Path, manifest: Manifest, form: Form, types: Types | None) -> None:
        self._network = EncoderNetwork(folder, manifest, form) if manifest.symbols else LstmNetwork(folder, manifest)
        self._search, self._targets = manifest.search, manifest.targets
        self._ids = {word: index for index, word in enumerate(manifest.targets) if word}
        self._blank_ids = manifest.digests.get("targets", {})
        self._banned = np.array([0 if word else -math.inf for word in manifest.targets], dtype=np.float32)
        self._banned[PAD] = -math.inf
        record, self._subwords = manifest.subwords or {}, Subwords()
        if record:
            self._subwords = Subwords.stored(record, SentencePiece(folder) if record["bpe"] else None)
        self._constraint: Constraint | None = None
        if manifest.search.grammar:
            self._constraint = constraint_for(form, self._subwords, types, lambda: record["words"])

    def search(self, sources: Sequence[Words], beam: int = 0) -> list[Found]:
        return [self._found(self._subwords.source.split(source), beam) for source in sources]

    def _found(self, source: Words, beam: int) -> Found:
        settings, outputs = self._search, _Outputs(source, self._copy_ids(source), self._targets)
        if constraint := copy.copy(self._constraint):  # each search has its own state
            constraint.margin = math.inf if beam else settings.margin or math.inf
            constraint.begin(outputs)
        read = self._network.read(source, outputs.copy_ids)
        steps, banned = self._network.steps(read), np.pad(self._banned, (0, len(outputs.copy_ids)))
        banned[-1], banned[outputs.copy_ids] = -math.inf, 0
        limit = int(settings.length_ratio * len(outputs.copy_ids) + settings.length_more)
        beam = min(beam or settings.beam, len(self._targets) - 1)

        ended = search(lambda *asked: steps(*asked) + banned, constraint, beam, limit)
        best = max(ended, key=lambda one: one.score / self._length(one))
        if constraint and (len(best.outputs) == limit or not constraint.has_ended(0)):
            ended = [Ended(end[1], end[0], 0)] if (end := constraint.passed_end(0)) else ended
        hypotheses = []
        for one, added in zip(ended, self._network.rescore(read, [one.outputs for one in ended]), strict=True):
            is_cut_off = len(one.outputs) == limit and one.last < FORCED_END
            tokens = joined(outputs.words(0, one.outputs) + (CUT_OFF,) * is_cut_off, self._subwords.target)
            hypotheses.append(Hypothesis(tokens, one.score + added, self._length(one)))
        return Found(sorted(hypotheses, key=lambda one: -one.score / one.length), read.get("vector"))

    def _length(self, ended: Ended) -> int:
        return 1 if self._search.unnormalized else len(ended.outputs) + 1

    def _copy_ids(self, source: Words) -> list[int]:
        """The output that copies each word, and </s>. V + s is source word s, if the V targets lack it."""
        known = (self._ids.get(word) or self._blank_ids.get(digest(word)) for word in source)
        ids = zip(known, source, strict=True)
        return [*(index or len(self._targets) + source.index(word) for index, word in ids), EOS]


class _Outputs:
    """What a model's outputs stand for in one sentence, which is row 0."""

    def __init__(self, source: Words, copy_ids: list[int], targets: list[str]) -> None:
        self.sources, self.copy_ids, self._targets = [source], copy_ids, targets
        self._copied = dict(enumerate(source, len(targets))) | dict(zip(copy_ids, source, strict=False))

    def word(self, row: int, output: int) -> str | None:
        return self._copied.get(output) or self._targets[output] if output > UNK else None

    def words(self, row: int, outputs: Prefix | list[int]) -> Words:
        return tuple([self._copied.get(output) or self._targets[output] for output in outputs])
