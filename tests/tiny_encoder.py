"""A random, uncased encoder of Hugging Face's, small enough to train in seconds, with its own WordPiece vocabulary."""

import string

import torch
from cafe import cafe


def write_encoder(folder, kind="bert", dtype=torch.float32, shard="1GB", **changes):
    from transformers import AutoConfig, AutoModel, BertTokenizer

    words = sorted({word.lower() for pair in cafe(200) for word in pair.source if word.isascii() and word.isalpha()})
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *string.punctuation]
    pieces += [f"##{letter}" for letter in letters]
    BertTokenizer({piece: row for row, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    sizes |= {"vocab_size": len(pieces), "max_position_embeddings": 40, "pad_token_id": 0}
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(kind, **sizes | changes))
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    return folder
