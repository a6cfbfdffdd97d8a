"""Finds a pre-trained encoder's files, by its name on the Hugging Face hub or in a folder."""

from __future__ import annotations

import contextlib
import functools
import hashlib
from pathlib import Path

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pretrained.hub import CONFIG, WEIGHTS, download, weights_in

DEFAULT_ENCODER = "intfloat/e5-small-v2"

MASKED_ENCODER = "distilbert/distilbert-base-uncased"
"""The English masked language model that the fluency check reads with, in place of the default encoder."""

PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DEFAULT_ENCODER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MASKED_ENCODER: "12040accade4e8a0f71eabdb258fecc2e7e948be",
}
"""The revisions behind the documented figures. Any other name is taken at its main branch."""

_TOKENIZER = ("tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model")


def fetch_encoder(name: str) -> Path:
    """Returns the encoder's folder. A name is downloaded once, and after that needs no network."""
    folder = Path(name) if Path(name).is_dir() else _from_hub(name)
    if not ((folder / CONFIG).is_file() and weights_in(folder)):
        raise CompgenError(f"the encoder {name} needs {CONFIG} and {WEIGHTS[0]}, as save_pretrained writes them")
    return folder


@functools.cache
def weights_fingerprint(folder: Path) -> str:
    return hashlib.sha256((weights_in(folder) or folder / WEIGHTS[0]).read_bytes()).hexdigest()[:12]


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download  # it is slow to import

    if name.startswith((".", "/", "~")):
        raise CompgenError(f"--encoder {name}: no such folder")
    with contextlib.suppress(Exception):  # it is not in the cache
        cached = snapshot_download(name, revision=PINNED.get(name), allow_patterns=[CONFIG], local_files_only=True)
        if weights_in(Path(cached)):
            return Path(cached)
    return download(name, _TOKENIZER, f"the encoder {name}", PINNED.get(name))
