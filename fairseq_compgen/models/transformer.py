"""Sizes for fairseq's own Transformer."""

from __future__ import annotations

from argparse import Namespace

from fairseq.models import register_model_architecture
from fairseq.models.transformer import base_architecture

from fairseq_compgen.models import both_sides, set_defaults


@register_model_architecture("transformer", "transformer_3x3")
def three_and_three(args: Namespace) -> None:
    """The three encoder and three decoder layers of appendix D.3. The paper gives no widths; these are ours."""
    set_defaults(args, **both_sides(layers=3, embed_dim=256, ffn_embed_dim=512, attention_heads=4))
    base_architecture(args)
