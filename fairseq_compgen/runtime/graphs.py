"""Runs an export's ONNX graphs on one sentence. `export/graphs.py` says what each takes and gives.

No graph ever sees two sentences, so the scales of its int8 arithmetic, and with them an answer, depend on no other.
Shapes: S source positions with </s>, N open hypotheses, P pieces, E units of the pre-trained encoder.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.runtime.constraint import Prefix
from fairseq_compgen.runtime.lexicon import by_stem, shape_of
from fairseq_compgen.runtime.pieces import Window, pieces_of, word_pieces
from fairseq_compgen.runtime.symbols import EOS, PAD, UNK, SymbolTable
from fairseq_compgen.stored.export import ENCODE, PIECES, RESCORE, STEP, TOKENIZER, Manifest, digest

Arrays = dict[str, np.ndarray]

MEMORY, NEXT = "memory.", "next."
"""A step's output `next.x` is the following step's input `memory.x`. The second last axis of each is N."""


class Graph:
    def __init__(self, file: Path) -> None:
        # ONNX Runtime reports its use to Microsoft unless it is told not to, and reads this when it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # one sentence is too small to share out
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # they would keep the longest one's memory
        try:
            self._session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise CompgenError(f"{file} is damaged or missing ({error!s:.200})") from None
        self.inputs = [one.name for one in self._session.get_inputs()]
        self._outputs = [one.name for one in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        """Takes from `arrays` those that it needs."""
        results = self._session.run(self._outputs, {name: arrays[name] for name in self.inputs})
        return dict(zip(self._outputs, results, strict=True))


class Network:
    """What both models do. A subclass turns words into the inputs of the graphs."""

    def __init__(self, folder: Path) -> None:
        self._encode, self._step = Graph(folder / ENCODE), Graph(folder / STEP)
        self._pieces = Graph(folder / PIECES) if "vectors" in self._encode.inputs else None
        self._tokenizer: Any = _read_tokenizer(folder / TOKENIZER) if self._pieces else None

    def read(self, words: Words, copy_ids: list[int]) -> Arrays:
        """Encodes a sentence. The result has its `vector`, if the model gives one."""
        given = {"copy_ids": _ids([copy_ids]), "shapes": _ids([[*map(shape_of, words), 0]]), **self._inputs(words)}
        return given | self._encode(given)

    def steps(self, read: Arrays) -> Steps:
        return Steps(self, read)

    def rescore(self, read: Arrays, targets: Sequence[Prefix]) -> list[float]:
        """What the model adds to the score of each whole target."""
        return [0.0] * len(targets)

    def step(self, arrays: Arrays, prefixes: Sequence[Prefix]) -> Arrays:
        return self._step(arrays | {"history": _ids([(EOS, *prefix) for prefix in prefixes])})

    def _inputs(self, words: Words) -> Arrays:
        raise NotImplementedError

    def _means(self, windows: Sequence[Window], size: int) -> Arrays:
        """Returns `vectors`, 1 x S x E: the mean of each position's pieces. Other outputs are the first window's."""
        assert self._pieces
        results, counts = [], np.zeros((size, 1), dtype=np.float32)
        for ids, links in windows:
            shares = np.zeros((size, len(ids)), dtype=np.float32)
            shares[[word for _, word in links], [piece for piece, _ in links]] = 1
            results.append(self._pieces({"ids": _ids([ids]), "shares": shares}))
            counts += shares.sum(axis=1, keepdims=True)
        return results[0] | {"vectors": (sum(one["sums"] for one in results) / np.maximum(counts, 1))[None]}


class Steps:
    """Holds the decoder's memory during one search."""

    def __init__(self, network: Network, read: Arrays) -> None:
        self._network = network
        self._memory = {name: array for name, array in read.items() if name.startswith(MEMORY)}
        self._read = {1: {name: array for name, array in read.items() if name.startswith("read.")}}

    def __call__(self, prefixes: list[Prefix], parents: list[int]) -> np.ndarray:
        if (count := len(prefixes)) not in self._read:
            self._read[count] = {name: array.repeat(count, axis=0) for name, array in self._read[1].items()}
        order = _ids(parents)
        memory = {name: array.take(order, axis=-2) for name, array in self._memory.items()}
        after = self._network.step(self._read[count] | memory, prefixes)
        self._memory = {name: after[name.replace(MEMORY, NEXT)] for name in memory}
        return after["log_probs"]


class EncoderNetwork(Network):
    def __init__(self, folder: Path, manifest: Manifest, form: Form) -> None:
        super().__init__(folder)
        self._symbols = SymbolTable(manifest.targets, form, **manifest.symbols or {})
        self._rescore = Graph(folder / RESCORE)
        self._tokenizer.encode_special_tokens = True  # a user's `[SEP]` is text

    def _inputs(self, words: Words) -> Arrays:
        return self._means(pieces_of(self._tokenizer, words), len(words) + 1)

    def step(self, arrays: Arrays, prefixes: Sequence[Prefix]) -> Arrays:
        prior = self._symbols.prior[[self._symbols.owners(prefix, 1) for prefix in prefixes],]
        return super().step(arrays | {"prior": prior}, prefixes)

    def rescore(self, read: Arrays, targets: Sequence[Prefix]) -> list[float]:
        symbols, source, longest = self._symbols, [*read["copy_ids"][0, :-1].tolist(), None], max(map(len, targets))
        padded = [(*target, *[PAD] * (longest - len(target))) for target in targets]
        arrays = {
            "ids": _ids([(0, *target) for target in padded]),
            "wanted": _ids([symbols.tags(source, target) for target in targets]),
            "prior": symbols.prior[[symbols.owners(target, longest + 1) for target in padded],],
        }
        return list(self._rescore(read | arrays)["added"].tolist())


class LstmNetwork(Network):
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        super().__init__(folder)
        self._folds = "folded" in manifest.digests
        self._sources = manifest.digests["folded" if self._folds else "sources"]
        self._stems = manifest.digests.get("stems", {})

    def _inputs(self, words: Words) -> Arrays:
        inputs = {"ids": _ids([[*map(self._id, words), EOS]])}
        if self._pieces:
            cut = [(piece, at) for at, word in enumerate(words) for piece in word_pieces(self._tokenizer, word)]
            window = Window([piece for piece, _ in cut], list(enumerate(at for _, at in cut)))
            return self._means([window], len(words) + 1) | inputs
        return inputs

    def _id(self, word: str) -> int:
        found = self._sources.get(digest(word.casefold() if self._folds else word))
        return by_stem(word, lambda stem: self._stems.get(digest(stem)), UNK) if found is None else found


def _ids(rows: Any) -> np.ndarray:
    return np.array(rows, dtype=np.int64)


def _read_tokenizer(file: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_file(str(file))
    except Exception as error:  # it raises nothing more specific
        raise CompgenError(f"{file} is damaged or missing ({error!s:.200})") from None
