"""A random BART of Hugging Face's, small enough to train in seconds, with a byte-level BPE of its own."""

import json
import random

import torch
from mail import mail


def write_hugging_face(folder, shard="1GB", **changes):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BartConfig, BartForConditionalGeneration

    folder.mkdir(parents=True, exist_ok=True)
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator([" ".join(side) for pair in mail(300) for side in pair], 480, show_progress=False)
    bpe.save_model(str(folder))
    # As in the real one, the rows are not in GPT-2's order.
    pieces = sorted(bpe.get_vocab())
    random.Random(0).shuffle(pieces)
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *pieces, "<mask>"]
    (folder / "vocab.json").write_text(json.dumps({piece: row for row, piece in enumerate(pieces)}))
    sizes = {"layers": 2, "ffn_dim": 64, "attention_heads": 4}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = {"vocab_size": len(pieces), "d_model": 32, "max_position_embeddings": 64, "init_std": 0.2} | sizes
    torch.manual_seed(0)
    model = BartForConditionalGeneration(BartConfig(**config | changes))
    for weight in model.parameters():
        if weight.dim() == 1:  # or a bias that was lost would go unnoticed
            weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder, max_shard_size=shard)
    return folder


def gpt2_flags(bart):
    return {"bpe": "gpt2", "gpt2_encoder_json": bart / "encoder.json", "gpt2_vocab_bpe": bart / "vocab.bpe"}


def model_flags(bart, arch="bart_base"):
    sizes = json.loads((bart / "bart.json").read_text())["sizes"]
    return {"arch": arch, "finetune_from_model": bart / "model.pt", **sizes}
