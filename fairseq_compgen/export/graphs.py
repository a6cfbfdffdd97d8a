"""Traces a model's own modules into the graphs that `runtime/graphs.py` runs.

| Graph | Takes | Gives |
|---|---|---|
| pieces | `ids`, 1 x P; `shares`, S x P, 1 where a piece is of a word | `sums`, S x E; the doubt's `vector` |
| encode | one sentence's `copy_ids`, `shapes`, and `ids` or `vectors` | `read.*` and `memory.*` |
| step | `history`, N x T; `read.*` for each of the N; `memory.*`; `prior` | `log_probs`, N x W; `next.*` |
| rescore | N targets' `ids`, `wanted` tags and `prior`; the sentence's tags | `added`, N |
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.export.tracing import Tensors, trace
from fairseq_compgen.models.encoder.decoder import Hints, Memory
from fairseq_compgen.models.encoder.model import TAGGER_WEIGHT, EncoderModel
from fairseq_compgen.models.encoder.tagger import Read
from fairseq_compgen.models.lstm_copy import LstmCopyModel
from fairseq_compgen.models.pointer import Encoded
from fairseq_compgen.models.word_vectors import LENGTH
from fairseq_compgen.runtime.graphs import MEMORY, NEXT
from fairseq_compgen.runtime.symbols import EOS, UNK
from fairseq_compgen.stored.export import ENCODE, PIECES, RESCORE, STEP, TOKENIZER

TRACEABLE = (EncoderModel, LstmCopyModel)


class Sizes(NamedTuple):
    """The sizes of the examples that are traced."""

    N: int
    T: int
    S: int
    P: int

    @classmethod
    def unlike(cls, model: Any) -> Sizes:
        """Takes sizes that no weight has, so that a size tells which axis it is."""
        taken = {size for tensor in (*model.parameters(), *model.buffers()) for size in tensor.shape}
        taken |= {model.decoder.lstm.num_layers, *(2 * size + 1 for size in taken)}  # as the tags have
        return cls(*[size for size in range(3, 100) if size not in taken][:4])

    @property
    def axes(self) -> dict[int, str]:
        return {size: name for name, size in self._asdict().items()}


def write_graphs(model: Any, folder: Path) -> None:
    write, device = _write_encoder if isinstance(model, EncoderModel) else _write_lstm, next(model.parameters()).device
    try:
        write(model.cpu(), Sizes.unlike(model), folder)
    finally:
        model.to(device)


def _write_encoder(model: EncoderModel, sizes: Sizes, folder: Path) -> None:
    encoder, decoder, reader = model.encoder, model.decoder, model.encoder.reader

    def pieces(given: Tensors) -> Tensors:
        # A mask costs a tenth of the time. Without one, heads that share keys take a shortcut that ONNX lacks.
        mask = torch.ones_like(given["ids"]) if hasattr(reader.transformer.config, "num_key_value_heads") else None
        states = reader.transformer(input_ids=given["ids"], attention_mask=mask, output_hidden_states=True)
        middle = states.hidden_states[reader.transformer.config.num_hidden_layers // 2]
        return {"sums": given["shares"] @ states.last_hidden_state[0], "vector": middle[0].mean(dim=0)}

    def encode(given: Tensors) -> Tensors:
        copy_ids, words = given["copy_ids"], given["vectors"]
        padding, is_word = torch.zeros_like(copy_ids, dtype=torch.bool), copy_ids.ne(EOS)
        states = encoder.states(words, given["shapes"], (~padding).sum(dim=1))
        scores, tags, present = encoder.tagger(words, states, padding)
        read = Read(states, scores, tags, present, padding, is_word, copy_ids, 0, copy_ids)
        kept = {"states": states, "padding": padding, "is_word": is_word, "copy_ids": copy_ids}
        kept |= Hints.of(read, decoder.symbols.is_label)._asdict()
        return _named("read.", kept.items()) | _memory(MEMORY, decoder.begin(read)) | {"tags": tags, "present": present}

    def step(given: Tensors) -> Tensors:
        read, before, token = _rebuilt(Read, given), Memory(*_memory_in(given)), given["history"][:, -1].unsqueeze(1)
        here = decoder.chosen(token, read, before)
        log_probs, _, memory = decoder.step(token, here, given["prior"], read, _rebuilt(Hints, given), before)
        return {"log_probs": log_probs[:, 0]} | _memory(NEXT, memory)

    def rescore(given: Tensors) -> Tensors:
        present = given["present"].expand(given["ids"].size(0), -1)
        own = (given[name] for name in ("read.is_word", "ids", "wanted", "prior"))
        return {"added": TAGGER_WEIGHT * encoder.tagger.judge(given["tags"], present, *own).log_prob()}

    trace(reader, pieces, _pieces(sizes), sizes.axes, folder / PIECES)
    (folder / TOKENIZER).write_text(reader.tokenizer.to_str(), "utf-8")
    sentence = _sentence(sizes) | {"vectors": torch.zeros(1, sizes.S, reader.size)}
    read = trace(model, encode, sentence, sizes.axes, folder / ENCODE)
    prior = torch.zeros(sizes.N, sizes.T, len(decoder.symbols))
    trace(model, step, _searched(read, sizes) | {"prior": prior[:, :1]}, sizes.axes, folder / STEP)
    targets = {"ids": _ids(sizes.N, sizes.T), "wanted": _ids(sizes.N, sizes.S), "prior": prior}
    tagged = {name: read[name] for name in ("tags", "present", "read.is_word")}
    trace(model, rescore, tagged | targets, sizes.axes, folder / RESCORE)


def _write_lstm(model: Any, sizes: Sizes, folder: Path) -> None:
    encoder, decoder = model.encoder, model.decoder
    vectors = encoder.vectors and encoder.vectors.vectors
    table = vectors and nn.Embedding.from_pretrained(vectors.pieces.float())

    def pieces(given: Tensors) -> Tensors:
        return {"sums": given["shares"] @ table(given["ids"][0])}

    def encode(given: Tensors) -> Tensors:
        ids = given["ids"]
        words, padding = encoder.embedded(ids, given["shapes"]), torch.zeros_like(ids, dtype=torch.bool)
        if vectors:
            centred = LENGTH * functional.normalize(given["vectors"] - vectors._known[1].cpu(), dim=2)
            words = words + encoder.vectors.project(centred * ids.ne(EOS).unsqueeze(2))
        states, summary = encoder.lstm(words, (~padding).sum(dim=1))
        copy_ids = encoder.copied_as(ids, given["copy_ids"])
        kept = {"states": states, "words": words, "padding": padding, "copy_ids": copy_ids}
        return _named("read.", kept.items()) | _memory(MEMORY, decoder.begin(summary))

    def step(given: Tensors) -> Tensors:
        state: dict[str, Any] = {}
        decoder.set_incremental_state(state, "memory", _memory_in(given))
        log_probs = decoder(given["history"], _rebuilt(Encoded, given), state)[0]
        return {"log_probs": log_probs[:, 0]} | _memory(NEXT, decoder.get_incremental_state(state, "memory"))

    sentence = _sentence(sizes) | {"ids": _ids(1, sizes.S)}
    if vectors:
        trace(table, pieces, _pieces(sizes), sizes.axes, folder / PIECES)
        (folder / TOKENIZER).write_text(vectors._tokenizer.to_str(), "utf-8")
        sentence["vectors"] = torch.zeros(1, sizes.S, vectors.size)
    read = trace(model, encode, sentence, sizes.axes, folder / ENCODE)
    trace(model, step, _searched(read, sizes), sizes.axes, folder / STEP)


def _pieces(sizes: Sizes) -> Tensors:
    return {"ids": _ids(1, sizes.P), "shares": torch.zeros(sizes.S, sizes.P)}


def _ids(*shape: int) -> Tensor:
    return torch.full(shape, UNK)


def _sentence(sizes: Sizes) -> Tensors:
    return {"copy_ids": functional.pad(_ids(1, sizes.S - 1), (0, 1), value=EOS), "shapes": _ids(1, sizes.S)}


def _searched(read: Tensors, sizes: Sizes) -> Tensors:
    """The inputs of a step, for N hypotheses of one sentence."""
    axes = {name: -2 if name.startswith(MEMORY) else 0 for name in read if "." in name}
    repeated = {name: read[name].repeat_interleave(sizes.N, dim=axis) for name, axis in axes.items()}
    return repeated | {"history": _ids(sizes.N, sizes.T)}


def _named(prefix: str, tensors: Iterable[tuple[object, Tensor]]) -> Tensors:
    return {f"{prefix}{name}": tensor for name, tensor in tensors}


def _memory(prefix: str, memory: Iterable[Tensor]) -> Tensors:
    return _named(prefix, enumerate(memory))


def _memory_in(given: Tensors) -> tuple[Tensor, ...]:
    return tuple(tensor for name, tensor in given.items() if name.startswith(MEMORY))


def _rebuilt(kind: Any, given: Tensors) -> Any:
    """Fills a named tuple from the `read.*` tensors. What a step does not use is None."""
    known = given | {"read.spare_ids": given["read.copy_ids"].size(1)}
    return kind(*(known.get(f"read.{name}") for name in kind._fields))
