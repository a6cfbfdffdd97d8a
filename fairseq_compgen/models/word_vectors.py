"""`--word-vectors`: a small model also reads each word as a pre-trained encoder embeds it, out of its context.

So `purchase` is read much as `buy` is, even if training has only `buy`.
"""

from __future__ import annotations

import functools
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.models.encoder.reader import Reader, unpack_tokenizer
from fairseq_compgen.runtime.pieces import word_pieces

HELP = "also read each word as this pre-trained encoder embeds it, so that an unseen word is read like its synonyms"

LENGTH = 2.0
"""The norm of each vector. It sets how fast the layer that reads them learns, relative to the model's embeddings."""


class WordVectors(nn.Module):
    """Gives any word the mean embedding of its pieces. The table is frozen, and is saved in checkpoints."""

    pieces: Tensor
    """The embedding of each of the tokenizer's pieces."""
    tokenizer_file: Tensor

    def __init__(self, source: Dictionary, pieces: Tensor, tokenizer_file: Tensor) -> None:
        super().__init__()
        self._source, self.size = source, pieces.size(1)
        self.register_buffer("pieces", pieces.half())
        self.register_buffer("tokenizer_file", tokenizer_file)

    @classmethod
    def build(cls, args: Namespace, source: Dictionary) -> WordVectors | None:
        """Stores the sizes in `args`, so that a checkpoint can be loaded without the pre-trained files."""
        if not args.word_vectors:
            return None
        if sizes := getattr(args, "word_vector_sizes", None):
            pieces, units, length = map(int, sizes.split())
            return cls(source, torch.zeros(pieces, units), torch.zeros(length, dtype=torch.uint8))
        with torch.random.fork_rng(devices=[]):
            reader = Reader.pretrained(args.word_vectors, layers=1)
        table = reader.transformer.get_input_embeddings().weight.detach()
        args.word_vector_sizes = f"{table.size(0)} {table.size(1)} {len(reader.tokenizer_file)}"
        return cls(source, table, reader.tokenizer_file)

    def of_ids(self, ids: Tensor) -> Tensor:
        """Returns the vectors of source ids, which may be of unseen words. A special symbol gets zeros."""
        known, centre = (part.to(ids.device) for part in self._known)
        is_unseen = ids >= len(known)
        vectors = known[ids.masked_fill(is_unseen, 0)]
        if is_unseen.any():
            words = [self._source[index] for index in ids[is_unseen].tolist()]
            vectors[is_unseen] = LENGTH * functional.normalize(self._mean_pieces(words) - centre, dim=1)
        return vectors

    @functools.cached_property
    def _known(self) -> tuple[Tensor, Tensor]:
        """The vectors of the training words, and the mean that was subtracted from them."""
        special = self._source.nspecial
        with torch.inference_mode(False):
            means = self._mean_pieces(self._source.symbols[special:])
            centre = means.mean(dim=0)
            return functional.pad(LENGTH * functional.normalize(means - centre, dim=1), (0, 0, special, 0)), centre

    def _mean_pieces(self, words: Sequence[str]) -> Tensor:
        cut = (word_pieces(self._tokenizer, word) for word in words)
        return torch.stack([self.pieces[ids].float().mean(dim=0) for ids in cut])

    @functools.cached_property
    def _tokenizer(self) -> Any:
        return unpack_tokenizer(self.tokenizer_file)


class VectorLayer(nn.Module):
    """Turns word vectors into what is added to a model's own embeddings."""

    def __init__(self, vectors: WordVectors, size: int) -> None:
        super().__init__()
        self.vectors, self.project = vectors, nn.Linear(vectors.size, size, bias=False)

    def forward(self, ids: Tensor, hidden: Tensor) -> Tensor:
        """Shrinks the vectors of `hidden` words at random in training, as an unseen word only resembles a seen one."""
        vectors = self.vectors.of_ids(ids)
        if self.training:
            vectors = vectors * torch.where(hidden, torch.rand(ids.shape, device=ids.device), 1).unsqueeze(-1)
        return self.project(vectors.type_as(self.project.weight))
