"""Sizes for fairseq's own Transformer."""

from __future__ import annotations

from argparse import Namespace

from fairseq.models import register_model_architecture
from fairseq.models.transformer import base_architecture


@register_model_architecture("transformer", "transformer_3x3")
def three_and_three(args: Namespace) -> None:
    """The three encoder and three decoder layers of appendix D.3. The paper gives no widths; these are ours."""
    for side in ("encoder", "decoder"):
        for name, value in {"layers": 3, "embed_dim": 256, "ffn_embed_dim": 512, "attention_heads": 4}.items():
            setattr(args, f"{side}_{name}", getattr(args, f"{side}_{name}", value))
    base_architecture(args)
