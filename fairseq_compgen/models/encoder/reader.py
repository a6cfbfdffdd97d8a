"""Runs a pre-trained transformer over sentences of words, and gives back one vector for each word.

The model keeps its own words, so a value that it copies comes back as typed, whatever the tokenizer makes of it.
Shapes: B sentences, S words, R rows of at most P pieces (a long sentence takes several), E units.
"""

from __future__ import annotations

import functools
import zlib
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.augment.online.layers import padded
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.models.packed import Packing
from fairseq_compgen.pretrained import failing_as
from fairseq_compgen.pretrained.transformer import blank_transformer, load_transformer, stored_config
from fairseq_compgen.runtime.pieces import pieces_of

PRETRAINED = "pretrained"
"""The `param_group` of the transformer's weights."""

SPARE_POSITIONS = 2
"""RoBERTa's positions start at 2."""


class Reader(nn.Module):
    tokenizer_file: Tensor
    """The bytes of tokenizer.json, so that a checkpoint needs no other file."""

    def __init__(self, transformer: Any, tokenizer: str = "") -> None:
        super().__init__()
        self.transformer, self.size = transformer, transformer.config.hidden_size
        self.register_buffer("tokenizer_file", torch.tensor(list(zlib.compress(tokenizer.encode())), dtype=torch.uint8))
        self.register_load_state_dict_pre_hook(_make_room_for_tokenizer)
        transformer.pooler = nn.Identity()  # it is not needed, but some models always call it
        transformer.get_input_embeddings().requires_grad_(False)
        self._packing: Packing | None = None
        for parameter in transformer.parameters():
            parameter.param_group = PRETRAINED
        for layer in transformer.modules():
            if type(layer) is nn.Linear:
                layer.forward = functools.partial(self._linear, layer)  # type: ignore[method-assign]

    @classmethod
    def pretrained(cls, name: str, layers: int | None = None) -> Reader:
        """Loads the lowest `layers` of an encoder, and tries them on two sentences."""
        reader = cls(*load_transformer(name, layers))
        with failing_as(f"the encoder {name} cannot read a sentence"), torch.no_grad():
            reader([("a",), ("a", "b", "c")])
        return reader

    @classmethod
    def blank(cls, config: dict[str, Any]) -> Reader:
        """Builds a reader with random weights, for a checkpoint to be loaded into."""
        return cls(blank_transformer(config))

    @property
    def config(self) -> dict[str, Any]:
        return stored_config(self.transformer.config)

    @functools.cached_property
    def tokenizer(self) -> Any:
        tokenizer = unpack_tokenizer(self.tokenizer_file)
        tokenizer.encode_special_tokens = True  # a user's `[SEP]` is text
        positions = getattr(self.transformer.config, "max_position_embeddings", 0)  # XLNet has -1, for no limit
        tokenizer.enable_truncation((positions if positions > 0 else 512) - SPARE_POSITIONS)
        return tokenizer

    def freeze(self, layers: int | None) -> None:
        """Freezes the embeddings and the lowest layers, which shortens the backward pass.

        Weights that layers share, as all of ALBERT's do, learn unless each of those layers is frozen.
        """
        depth = self.transformer.config.num_hidden_layers
        layers = max(0, depth // 2 - 2) if layers is None else layers
        lists = (module for module in self.transformer.modules() if isinstance(module, nn.ModuleList))
        stack = max(lists, key=lambda module: sum(weight.numel() for weight in module.parameters()))
        self.transformer.requires_grad_(False)
        stack[layers * len(stack) // depth :].requires_grad_(True)

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        """Returns B x (S + 1) x E, padded on the right: the mean of each word's pieces, then of the sentence's."""
        width = max(map(len, sentences)) + 1
        rows: list[list[int]] = []
        links: list[tuple[int, int, int]] = []  # a row, a piece in it, and the vector that the piece goes into
        for number, words in enumerate(sentences):
            for part in pieces_of(self.tokenizer, words):
                links += [(len(rows), piece, number * width + word) for piece, word in part.links]
                rows.append(part.ids)
        device = self.tokenizer_file.device
        row, place, vector = padded(links or [(0, 0, 0)]).to(device).unbind(dim=1)
        pieces = self._run(padded(rows, -1).to(device))[row, place]
        counts = torch.bincount(vector, minlength=len(sentences) * width).clamp(min=1).unsqueeze(1)
        sums = pieces.new_zeros(len(counts), self.size).index_add_(0, vector, pieces)
        return (sums / counts).unflatten(0, (-1, width))

    def _run(self, ids: Tensor) -> Tensor:
        """Turns R x P ids, with -1 as padding, into R x P x E states."""
        packing = Packing(ids, -1)
        ids = ids.masked_fill(~packing.real, getattr(self.transformer.config, "pad_token_id", None) or 0)
        # Some models put the pieces first and the rows second, which the shape of a square batch would hide.
        self._packing = packing if ids.size(0) != ids.size(1) else None
        try:
            states: Tensor = self.transformer(input_ids=ids, attention_mask=packing.real.long())[0]
        finally:
            self._packing = None
        return states

    def _linear(self, layer: nn.Linear, inputs: Tensor) -> Tensor:
        """Applies a linear layer to the real pieces alone. Padding is a third of an augmented batch."""
        packing = self._packing
        if packing is None or inputs.dim() != 3 or inputs.shape[:2] != packing.real.shape:
            return functional.linear(inputs, layer.weight, layer.bias)
        return packing.pad(functional.linear(packing.pack(inputs), layer.weight, layer.bias))


def unpack_tokenizer(file: Tensor) -> Any:
    """Builds the tokenizer from the compressed tokenizer.json that a checkpoint holds."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(zlib.decompress(file.cpu().numpy().tobytes()).decode())
    tokenizer.no_padding()
    return tokenizer


def _make_room_for_tokenizer(reader: Reader, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    if (stored := state.get(f"{prefix}tokenizer_file")) is not None:
        reader.tokenizer_file = reader.tokenizer_file.new_empty(len(stored))
        vars(reader).pop("tokenizer", None)
